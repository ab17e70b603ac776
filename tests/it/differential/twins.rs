//! Two copies of a working directory, one built by nvcc and one by cudrive.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol};

use crate::support::{DeviceCode, KERNEL, Output, Sandbox, Toolkit, mask_module_ids, repository};

const SIDES: [&str; 2] = ["nvcc", "cudrive"];

pub struct Twins {
    pub sandbox: Sandbox,
}

/// What of an output file must be equal on both sides.
#[derive(Debug, PartialEq)]
enum Essence {
    Code(DeviceCode),
    Host {
        code: DeviceCode,
        symbols: BTreeSet<String>,
    },
    Text(String),
    /// A format that holds the module id and that no public tool reads.
    Opaque {
        is_empty: bool,
    },
}

impl Twins {
    /// Both directories start with `k.cu`, `main.cpp` and the files of `tests/programs`.
    pub fn on(toolkit: Toolkit) -> Self {
        let mut sandbox = Sandbox::on(toolkit);
        sandbox.set("CUDRIVE_CACHE", "off");
        for side in SIDES {
            sandbox.copy(repository("tests/programs"), side);
        }
        let twins = Self { sandbox };
        twins.write("k.cu", KERNEL);
        twins.write("main.cpp", "int main() {}\n");
        twins
    }

    pub fn write(&self, name: &str, content: &str) {
        for side in SIDES {
            self.sandbox.write(Path::new(side).join(name), content);
        }
    }

    /// Asserts that `line` succeeds, with the same text and files on both sides. Returns cudrive's output.
    #[track_caller]
    pub fn agree(&self, line: &str) -> Output {
        let (theirs, ours) = self.run(line);
        assert!(theirs.status == 0, "{theirs:?}");
        self.assert_same_text(&theirs.stderr, &ours.stderr, line);
        ours
    }

    /// Asserts that `line` fails alike. cudrive may add a cause and a cure below the tool's text.
    #[track_caller]
    pub fn fail_alike(&self, line: &str) -> Output {
        let (theirs, ours) = self.run(line);
        assert!(theirs.status != 0, "{theirs:?}");
        let top: String = ours
            .stderr
            .split_inclusive('\n')
            .take(theirs.stderr.lines().count())
            .collect();
        self.assert_same_text(&theirs.stderr, &top, line);
        ours
    }

    /// Runs both, and compares everything but standard error.
    #[track_caller]
    pub fn run(&self, line: &str) -> (Output, Output) {
        let [their_old, our_old] = SIDES.map(|side| self.contents(side));
        let theirs = self.sandbox.nvcc(line).cwd("nvcc").run();
        let ours = self.sandbox.cudrive(line).cwd("cudrive").run();
        assert!(theirs.status == ours.status, "{theirs:?}\n{ours:?}");
        self.assert_same_text(&theirs.stdout, &ours.stdout, line);

        let written = self.written_since("nvcc", &their_old);
        let context = format!("on {}, `{line}`", self.sandbox.toolkit());
        assert_eq!(
            written,
            self.written_since("cudrive", &our_old),
            "{context} wrote other files"
        );
        for file in &written {
            match SIDES.map(|side| self.essence(&Path::new(side).join(file))) {
                [Essence::Text(theirs), Essence::Text(ours)] => {
                    self.assert_same_text(&theirs, &ours, line)
                }
                [theirs, ours] => assert_eq!(theirs, ours, "{context}: {file:?} differs"),
            }
        }
        (theirs, ours)
    }

    fn contents(&self, side: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let files = self.sandbox.files(side).into_iter();
        files
            .map(|file| (file.clone(), self.sandbox.read(Path::new(side).join(file))))
            .collect()
    }

    /// nvcc's objects differ on every run and cudrive's do not, so a test never writes one name twice.
    fn written_since(&self, side: &str, old: &BTreeMap<PathBuf, Vec<u8>>) -> Vec<PathBuf> {
        let files = self.contents(side).into_iter();
        files
            .filter(|(file, bytes)| old.get(file) != Some(bytes))
            .map(|(file, _)| file)
            .collect()
    }

    fn essence(&self, file: &Path) -> Essence {
        match file.extension().unwrap_or_default().to_str().unwrap() {
            "ptx" | "cubin" | "fatbin" | "a" => Essence::Code(self.sandbox.device_code(file)),
            "o" | "so" | "out" => Essence::Host {
                code: self.sandbox.device_code(file),
                symbols: global_symbols(&self.sandbox.read(file)),
            },
            "d" | "txt" => Essence::Text(self.sandbox.text(file)),
            _ => Essence::Opaque {
                is_empty: self.sandbox.read(file).is_empty(),
            },
        }
    }

    #[track_caller]
    pub fn assert_same_text(&self, theirs: &str, ours: &str, line: &str) {
        let [theirs, ours] = [theirs, ours].map(|text| self.comparable(text));
        let differing =
            (0..theirs.len().max(ours.len())).find(|&at| theirs.get(at) != ours.get(at));
        if let Some(at) = differing {
            let (toolkit, theirs, ours) = (self.sandbox.toolkit(), theirs.get(at), ours.get(at));
            panic!(
                "on {toolkit}, `{line}`, line {}:\n   nvcc: {theirs:?}\ncudrive: {ours:?}",
                at + 1
            );
        }
    }

    /// The lines of `text` without what may differ: timings, module ids, the side, and the way to a toolkit file.
    fn comparable(&self, text: &str) -> Vec<String> {
        let lines = text.lines().filter(|line| !line.contains("Compile time ="));
        lines
            .map(|line| {
                mask_module_ids(
                    &line
                        .split_inclusive([' ', '"'])
                        .map(resolve)
                        .collect::<String>(),
                )
            })
            .map(|line| {
                SIDES.iter().fold(line, |line, side| {
                    line.replace(&format!("/work/{side}"), "/work")
                })
            })
            .collect()
    }
}

/// Follows the links of an absolute path, which may lead through cudrive's view, and shortens a scratch file's name as cudrive does.
fn resolve(word: &str) -> String {
    let path = word.trim_end_matches([' ', '"', ',', ':']);
    match Path::new(path).canonicalize() {
        Ok(real) if path.starts_with('/') => format!("{}{}", real.display(), &word[path.len()..]),
        _ if word.contains("/tmpxft_") => word.rsplit('_').next().unwrap().into(),
        _ => word.into(),
    }
}

/// What a host file offers to and needs from others. Symbols that end in the module id keep only their start.
fn global_symbols(bytes: &[u8]) -> BTreeSet<String> {
    let elf = object::File::parse(bytes).unwrap();
    let symbols = elf.symbols().filter(ObjectSymbol::is_global).map(|symbol| {
        let name = symbol.name().unwrap();
        let stem = ["__cudaRegisterLinkedBinary", "__fatbinwrap"]
            .into_iter()
            .find(|stem| name.starts_with(stem));
        let relation = if symbol.is_undefined() {
            "needs"
        } else {
            "has"
        };
        format!("{relation} {}", mask_module_ids(stem.unwrap_or(name)))
    });
    symbols.collect()
}
