//! The file of `--html`: whether it can be written, and writing it.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::{Error, Result};
use crate::plan::Overwrite;

/// Fails if the page would overwrite the trace, which must exist.
pub fn check_apart(page: Option<&Path>, trace: &Path) -> Result<()> {
    let page = page.and_then(|page| page.canonicalize().ok());
    if page.is_some() && page == trace.canonicalize().ok() {
        let cause = format!("the page {} is also the trace", trace.display());
        return Err(Error::new(cause).fix("give --html another name"));
    }
    Ok(())
}

/// Fails before a long build if its page could not be written afterwards.
pub fn check_directory(page: &Path) -> Result<()> {
    let place = match page.exists() {
        true => page.to_owned(),
        // The dot makes it an error if the parent is a plain file.
        false => page.parent().unwrap_or(page).join("."),
    };
    let checked = match page.is_dir() || page.as_os_str().as_encoded_bytes().ends_with(b"/") {
        true => Err(rustix::io::Errno::ISDIR),
        false => rustix::fs::access(&place, rustix::fs::Access::WRITE_OK),
    };
    checked.map_err(|error| Error::cannot_write(page, &error.into()))
}

/// Writes the page whole or not at all.
pub fn write_page(path: &Path, page: &str) -> Result<()> {
    check_directory(&std::path::absolute(path)?)?;
    let mut staged = tempfile::Builder::new()
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile()?;
    staged.write_all(page.as_bytes())?;
    crate::run::publish(staged.path(), path, Overwrite::Content)
}
