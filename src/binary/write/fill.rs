//! Finishes a host object from NVIDIA's front end that was compiled against an empty fatbin.

use object::pod::from_bytes;

use super::elf::RelocatableObject;
use crate::binary::format::{FatbinHeader, section};
use crate::error::{Error, Result};

/// The object, with the names that `rename` has for its symbols and sections.
pub fn rename_all(object: &[u8], rename: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Result<Vec<u8>> {
    let mut object = RelocatableObject::parse(object)?;
    object.rename_all(rename);
    Ok(object.write())
}

/// Puts `fatbin` in place of the empty one in a host object. The fatbin is alone in its section and
/// nothing records its size, so it can grow in place.
pub fn fill_fatbin(host_object: &[u8], fatbin: &[u8]) -> Result<Vec<u8>> {
    let unexpected =
        |error: Error| error.fix("let nvcc run this command, with CUDRIVE_HANDOFF=always");
    let mut object = RelocatableObject::parse(host_object).map_err(unexpected)?;
    // The linker would compile such an object's code again, with the empty fatbin in it.
    if [".gnu.lto_.opts", ".llvm.lto"]
        .iter()
        .any(|name| object.section(name).is_some())
    {
        return Err(unexpected(Error::new(
            "the host compiler optimises at link time though no flag says so",
        )));
    }
    for name in [section::FATBIN, section::RELOCATABLE_FATBIN] {
        if let Some(contents) = object.section(name)
            && matches!(from_bytes::<FatbinHeader>(contents), Ok((_, [])))
        {
            *contents = fatbin.into();
            return Ok(object.write());
        }
    }
    Err(unexpected(Error::new(
        "the host object has no section that holds only its fatbin",
    )))
}
