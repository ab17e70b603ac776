//! Stubs of the driver's libraries, made from the toolkit's own headers.
//!
//! These libraries come with the driver, so a machine without one has nothing to link against.
//! NVIDIA's tree has stubs of them, and the wheels and a minimal conda do not.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::PathBuf;

use bstr::ByteSlice;
use memchr::memmem;

use crate::binary::link_stub;
use crate::cuda::DRIVER_SONAME;
use crate::error::Result;
use crate::system::files;
use crate::toolchain::Platform;

/// A library of the driver's, and where the toolkit declares its functions.
pub struct DriverLibrary {
    /// The name that the linker looks for.
    pub file: &'static str,
    /// The name that a program records, and that the loader looks for.
    pub soname: &'static str,
    headers: &'static [&'static str],
    /// How the names of its functions begin.
    prefix: &'static str,
    /// The macro that stands before the name in each declaration.
    marker: &'static str,
}

pub const DRIVER_LIBRARIES: [DriverLibrary; 2] = [
    DriverLibrary {
        file: "libcuda.so",
        soname: DRIVER_SONAME,
        headers: &[
            "cuda.h",
            "cudaEGL.h",
            "cudaGL.h",
            "cudaProfiler.h",
            "cudaProfilerTypedefs.h",
            "cudaVDPAU.h",
        ],
        prefix: "cu",
        marker: "CUDAAPI",
    },
    DriverLibrary {
        file: "libnvidia-ml.so",
        soname: "libnvidia-ml.so.1",
        headers: &["nvml.h"],
        prefix: "nvml",
        marker: "DECLDIR",
    },
];

/// Names in the headers that no Linux driver has: one is for Windows, and one is an inline function.
const NOT_EXPORTED: [&str; 2] = ["cuWGLGetDevice", "cuGetProcAddress_v2_ptsz"];

/// The macros that name a function's variant for per-thread default streams, with their suffixes.
const PER_THREAD: [(&str, &str); 2] =
    [("__CUDA_API_PTDS(", "_ptds"), ("__CUDA_API_PTSZ(", "_ptsz")];

impl DriverLibrary {
    /// The stub for `platform`, from the headers that `find` gives. `None` if they declare nothing.
    pub fn stub(
        &self,
        platform: &Platform,
        find: impl Fn(&str) -> Option<PathBuf>,
    ) -> Result<Option<Vec<u8>>> {
        let mut functions = BTreeSet::new();
        for mut header in self.headers.iter().filter_map(|it| files::open(&find(it)?)) {
            let mut text = Vec::new();
            header.read_to_end(&mut text)?;
            functions.extend(self.functions(&text));
        }
        (platform.elf_machine().filter(|_| !functions.is_empty()))
            .map(|machine| link_stub(machine, self.soname, &functions))
            .transpose()
    }

    /// The functions that a header can make a program call, under any macros: every version of
    /// each, and the per-thread variants. So the text is read as it stands, with no preprocessor.
    fn functions(&self, header: &[u8]) -> Vec<String> {
        let after = |marker: &'static str| {
            memmem::find_iter(header, marker).map(move |at| &header[at + marker.len()..])
        };
        let declared = after(self.marker).filter_map(|text| {
            let head = text[..text.find_byteset("(;#")?].trim_ascii_end();
            let start = head.rfind_byteset(" \t\n*")?;
            Some(identifier(&head[start + 1..]).0)
        });
        // `#define cuMemAlloc cuMemAlloc_v2`. A name that ends in `_t` is a type.
        let versioned = after("define ").filter_map(|text| {
            let (old, rest) = identifier(text);
            let (new, _) = identifier(rest.trim_ascii_start());
            let base = old.split("_v").next()?;
            (new.starts_with(base) && !new.ends_with("_t")).then_some(new)
        });
        // Only the types of the profiler's functions come with the runtime: `PFN_cuProfilerStop_v4000`.
        let typed = after("*PFN_").filter_map(|text| Some(identifier(text).0.rsplit_once("_v")?.0));
        let mut names: Vec<String> = (declared.chain(versioned).chain(typed))
            .map(str::to_owned)
            .collect();
        for (wrapper, suffix) in PER_THREAD {
            let wrapped = after(wrapper).map(|text| identifier(text).0);
            names.extend(wrapped.flat_map(|name| [name.to_owned(), format!("{name}{suffix}")]));
        }
        names.retain(|name| name.starts_with(self.prefix) && !NOT_EXPORTED.contains(&&**name));
        names
    }
}

/// The C identifier at the start of `text`, which may be empty, and what follows it.
fn identifier(text: &[u8]) -> (&str, &[u8]) {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let (name, rest) = text.split_at(text.iter().take_while(is_part).count());
    (name.to_str().unwrap_or_default(), rest)
}

#[test]
fn every_spelling_of_a_function_is_found() {
    let header = "#define CUDAAPI\r\n#define __CUDA_API_PTSZ(api) api ## _ptsz\r\n\
        #define cuA  cuA_v3\r\n#define cuB_v2 __CUDA_API_PTSZ(cuB_v2)\r\n#define cuType cuOther\r\n\
        CUresult CUDAAPI\r\n cuA (int);\r\nCUresult CUDAAPI cuWGLGetDevice(int);\r\n\
        typedef CUresult (CUDAAPI *PFN_cuC_v4000)(void);\r\ntypedef void (CUDAAPI *CUhook)(void);";
    assert_eq!(
        DRIVER_LIBRARIES[0].functions(header.as_bytes()),
        ["cuA", "cuA_v3", "cuC", "cuB_v2", "cuB_v2_ptsz"]
    );
}
