//! What kind of file something is, from its first bytes.

use bstr::ByteSlice;
use object::LittleEndian as LE;
use object::archive::{MAGIC as ARCHIVE_MAGIC, THIN_MAGIC};
use object::elf::{EM_AMDGPU, EM_CUDA, ET_DYN, ET_EXEC, ET_REL};

use super::{elf, hip, ptx};
use crate::binary::BinaryKind;
use crate::binary::format::FATBIN_MAGIC;

/// How many bytes are read to recognise PTX, which may start with a long comment.
pub const TEXT_HEAD: u64 = 64 << 10;
const BINARY_HEAD: u64 = size_of::<elf::ElfHeader>() as u64;
/// The start of LLVM's IR, which clang writes in place of an object under `-flto`.
pub const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// How a file came to be read.
#[derive(Debug, Clone, Copy)]
pub enum Provenance<'a> {
    /// The user named it: its content decides, and a foreign file is an error.
    Named,
    /// It was met under this name, among others. Text and zip files are many, and few of them are
    /// PTX or wheels, so for these the name must fit too.
    Discovered(&'a [u8]),
}

impl Provenance<'_> {
    /// How much of a file [`Self::kind`] needs.
    pub fn head_size(self) -> u64 {
        if self.may_be(&[".ptx"]) {
            TEXT_HEAD
        } else {
            BINARY_HEAD
        }
    }

    /// The kind of the file that starts with `head`. `None` for one that no reader knows.
    pub fn kind(self, head: &[u8]) -> Option<BinaryKind> {
        if head.starts_with(&ARCHIVE_MAGIC) || head.starts_with(&THIN_MAGIC) {
            Some(BinaryKind::Archive)
        } else if head.starts_with(ZIP_MAGIC) {
            self.may_be(&[".whl"]).then_some(BinaryKind::Wheel)
        } else if head.starts_with(BITCODE_MAGIC) && matches!(self, Self::Discovered(_)) {
            self.may_be(&[".o"]).then_some(BinaryKind::Object)
        } else {
            image(head).filter(|&kind| kind != BinaryKind::Ptx || self.may_be(&[".ptx"]))
        }
    }

    /// Whether a file of this name is suspect when it is empty, as after a link that was killed.
    pub fn must_hold_code(self) -> bool {
        let is_versioned = matches!(self, Self::Discovered(name) if name.rsplit_once_str(".so.").is_some_and(|(_, version)| version.find_not_byteset("0123456789.").is_none()));
        is_versioned || self.may_be(&[".o", ".a", ".so", ".cubin", ".fatbin", ".whl"])
    }

    /// Whether a file of this name may have members.
    pub fn may_be_container(self) -> bool {
        self.may_be(&[".a", ".whl"])
    }

    fn may_be(self, extensions: &[&str]) -> bool {
        let Self::Discovered(name) = self else {
            return true;
        };
        let name = name.to_ascii_lowercase();
        extensions.iter().any(|end| name.ends_with(end.as_bytes()))
    }
}

/// The kind of anything that is no container. A program may pass for a shared library here.
pub fn image(head: &[u8]) -> Option<BinaryKind> {
    if head.starts_with(elf::MAGIC) {
        elf_kind(head)
    } else if head.starts_with(&FATBIN_MAGIC.to_le_bytes()) {
        Some(BinaryKind::Fatbin)
    } else if head.starts_with(hip::MAGIC) || head.starts_with(hip::COMPRESSED_MAGIC) {
        Some(BinaryKind::HipBundle)
    } else {
        ptx::is_ptx(head).then_some(BinaryKind::Ptx)
    }
}

fn elf_kind(head: &[u8]) -> Option<BinaryKind> {
    // The reader is the one to say that a header is cut short.
    let Ok((header, _)) = object::pod::from_bytes::<elf::ElfHeader>(head) else {
        return Some(BinaryKind::Object);
    };
    if header.e_shoff.get(LE) == 0 {
        return None;
    }
    match (header.e_machine.get(LE), header.e_type.get(LE)) {
        (EM_CUDA, _) => Some(BinaryKind::Cubin),
        (EM_AMDGPU, _) => None,
        (_, ET_REL) => Some(BinaryKind::Object),
        (_, ET_EXEC) => Some(BinaryKind::Program),
        (_, ET_DYN) => Some(BinaryKind::SharedLibrary),
        _ => None,
    }
}
