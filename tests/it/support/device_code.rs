//! The machine code and PTX in a file, in a form that two compilers' outputs can be compared in.
//!
//! Images are extracted by NVIDIA's cuobjdump, so that cudrive's own readers do not judge cudrive.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fmt;
use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol};

use super::{Sandbox, mask_module_ids};

/// Equal for two files if they have the same images with the same instructions, module ids aside.
#[derive(Debug, Default, PartialEq)]
pub struct DeviceCode {
    pub cubins: Vec<Cubin>,
    pub ptx: Vec<Ptx>,
}

#[derive(Debug)]
pub struct Cubin {
    /// Such as `sm_80`.
    pub target: String,
    /// Each kernel's and function's instruction encodings, by its name with the module id masked.
    pub functions: BTreeMap<String, blake3::Hash>,
    symbols: BTreeSet<String>,
}

impl PartialEq for Cubin {
    fn eq(&self, other: &Self) -> bool {
        (&self.target, &self.functions) == (&other.target, &other.functions)
    }
}

/// PTX text without the debug information at its end, which holds paths and spells names out byte by byte.
pub struct Ptx(String);

impl PartialEq for Ptx {
    fn eq(&self, other: &Self) -> bool {
        mask_module_ids(&self.0) == mask_module_ids(&other.0)
    }
}

impl fmt::Debug for Ptx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", blake3::hash(mask_module_ids(&self.0).as_bytes()))
    }
}

impl DeviceCode {
    /// Whether there is an image, and every one has a symbol of exactly this name.
    pub fn defines(&self, name: &str) -> bool {
        *self != Self::default()
            && self.cubins.iter().all(|cubin| cubin.symbols.contains(name))
            && self.ptx.iter().all(|ptx| ptx.0.contains(name))
    }
}

impl Sandbox {
    /// Reads PTX, a cubin, a fatbin, or a host object, archive, library or program.
    ///
    /// It also asserts that `cudrive inspect` finds in the file what cuobjdump does.
    #[track_caller]
    pub fn device_code(&self, file: impl AsRef<Path>) -> DeviceCode {
        let file = self.path(file);
        let images = tempfile::tempdir_in(self.root()).unwrap();
        if file.extension() == Some(OsStr::new("ptx")) {
            fs_err::copy(&file, images.path().join("image.ptx")).unwrap();
        } else {
            let output = self
                .cuobjdump("-all -xelf all -xptx all")
                .arg(&file)
                .cwd(images.path())
                .run();
            assert!(
                output.status == 0 || output.stderr.contains("does not contain device code"),
                "{output:?}"
            );
        }
        self.assert_inspect_agrees(&file, images.path());
        let mut code = DeviceCode::default();
        for name in self.files(images.path()) {
            let image = images.path().join(&name);
            if name.extension() == Some(OsStr::new("ptx")) {
                code.ptx.push(read_ptx(&self.text(image)));
            } else {
                code.cubins.push(read_cubin(&name, &self.read(image)));
            }
        }
        code
    }
}

fn read_ptx(text: &str) -> Ptx {
    let is_code =
        |line: &&str| !matches!(line.split_whitespace().next(), Some(".file" | ".section"));
    Ptx(text.split_inclusive('\n').take_while(is_code).collect())
}

/// cuobjdump names an image `FILE.NUMBER.TARGET.cubin`.
fn read_cubin(name: &Path, bytes: &[u8]) -> Cubin {
    let elf = object::File::parse(bytes).unwrap();
    let functions = elf.sections().filter_map(|section| {
        let function = section.name().unwrap().strip_prefix(".text.")?;
        Some((
            mask_module_ids(function),
            blake3::hash(section.data().unwrap()),
        ))
    });
    let symbols = elf.symbols().filter(|symbol| !symbol.is_undefined());
    Cubin {
        target: name
            .with_extension("")
            .extension()
            .unwrap()
            .display()
            .to_string(),
        functions: functions.collect(),
        symbols: symbols
            .map(|symbol| symbol.name().unwrap().into())
            .collect(),
    }
}
