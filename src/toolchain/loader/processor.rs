//! What the loader does differently on each kind of processor.

use std::io::Read;
use std::path::{Path, PathBuf};

use object::elf::{EM_AARCH64, EM_X86_64};

use crate::system::files;
use crate::toolchain::search_root::SearchRoot;

const X86_64: Processor = Processor {
    machine: EM_X86_64.0,
    cache_flags: 0x0303,
    multiarch: "x86_64-linux-gnu",
};
const AARCH64: Processor = Processor {
    machine: EM_AARCH64.0,
    cache_flags: 0x0a03,
    multiarch: "aarch64-linux-gnu",
};

/// A kind of processor that CUDA runs on.
#[derive(Clone, Copy)]
pub struct Processor {
    /// Its number in an ELF header.
    machine: u16,
    /// What marks its libraries in `ld.so.cache`.
    pub cache_flags: u32,
    /// The name of its library directory on Debian and Ubuntu.
    multiarch: &'static str,
}

/// What the start of a file says about it.
enum Header {
    Elf64 { machine: u16 },
    OtherElf,
    NoElf,
}

impl Processor {
    /// The processor of the system under `root`. An image's is that of its shell.
    pub fn of(root: &SearchRoot) -> Self {
        let shell = root.is_image().then(|| root.file(&root.system("bin/sh")));
        let is_arm = match shell.flatten().and_then(|shell| header(&shell)) {
            Some(Header::Elf64 { machine }) => machine == AARCH64.machine,
            _ => cfg!(target_arch = "aarch64"),
        };
        if is_arm { AARCH64 } else { X86_64 }
    }

    /// Whether the loader's search ends at `file`. It passes over a library for another processor,
    /// such as the driver's 32-bit one, but gives up at a file that is no library at all.
    pub fn stops_at(self, file: &Path) -> bool {
        match header(file) {
            Some(Header::Elf64 { machine }) => machine == self.machine,
            Some(Header::NoElf) => true,
            Some(Header::OtherElf) | None => false,
        }
    }

    /// The directories that are built into the loader. Debian's has no `lib64`.
    pub fn default_dirs(self, root: &SearchRoot) -> Vec<PathBuf> {
        let both = |dir: &str| [root.system(dir), root.system("usr").join(dir)];
        let multiarch = both(&format!("lib/{}", self.multiarch));
        let has_libc = |dir: &PathBuf| root.file(&dir.join("libc.so.6")).is_some();
        let lib64 = (!multiarch.iter().any(has_libc)).then(|| both("lib64"));
        let groups = [Some(multiarch), lib64, Some(both("lib"))];
        groups.into_iter().flatten().flatten().collect()
    }
}

fn header(file: &Path) -> Option<Header> {
    let mut bytes = [0; 20];
    let is_whole = files::open(file)?.read_exact(&mut bytes).is_ok();
    Some(match bytes {
        _ if !is_whole => Header::NoElf,
        [0x7f, b'E', b'L', b'F', 2, 1, .., low, high] => Header::Elf64 {
            machine: u16::from_le_bytes([low, high]),
        },
        [0x7f, b'E', b'L', b'F', ..] => Header::OtherElf,
        _ => Header::NoElf,
    })
}
