//! The readers. No input makes one panic, and the cost of each is linear below [`limits`].

mod archive;
mod cubin;
mod elf;
mod entries;
mod fatbin;
mod hip;
mod host;
mod limits;
mod offloading;
mod ptx;
mod region;
mod sniff;
mod stubs;
mod unpack;
mod walk;
mod wheel;
mod wrappers;

use std::collections::BTreeSet;
use std::fmt::Display;

use self::region::Region;
pub use self::walk::{Detail, Found, Reader};
use super::model::Unreadable;
use super::{Binary, Fatbin, FileKind, Place};
use crate::cuda::{Target, Variant};
use crate::error::{Error, Result};

const REBUILD: &str = "build or download the file again";

/// What the readers of one file share.
#[derive(Default)]
struct Scan {
    /// Whether to look inside images, and not only at their headers.
    open_images: bool,
    unpacker: unpack::Unpacker,
    unreadable: BTreeSet<Unreadable>,
}

/// Reads anything but a container.
fn read_binary(place: &Place, kind: FileKind, region: Region, scan: &mut Scan) -> Result<Binary> {
    let mut binary = Binary::empty(place.clone(), kind);
    match kind {
        FileKind::Cubin => cubin::add(binary.fatbins.push_mut(Fatbin::default()), region)?,
        FileKind::Ptx => ptx::add(binary.fatbins.push_mut(Fatbin::default()), region)?,
        FileKind::Fatbin => binary.fatbins = fatbin::read_all(region, scan)?,
        FileKind::HipBundle => binary.fatbins = hip::read_all(region, scan)?,
        _ => host::read(&mut binary, region, scan)?,
    }
    binary.unreadable = std::mem::take(&mut scan.unreadable);
    binary.fatbins.retain(|fatbin| !fatbin.images.is_empty());
    binary.glanced_over = !scan.open_images && !binary.fatbins.is_empty();
    Ok(binary)
}

fn target_of(number: u32, variant: Variant) -> Result<Target> {
    let target = Target::from_bare(&number.to_string());
    let target = target.ok_or_else(|| damaged(format!("{number} is no GPU target")))?;
    Ok(Target { variant, ..target })
}

fn damaged(why: impl Display) -> Error {
    Error::new(format!("damaged: {why}")).fix(REBUILD)
}

fn unknown_version(what: &str, version: u32) -> Error {
    Error::new(format!("cannot read version {version} of {what}"))
        .fix("if it comes from a recent clang, update cudrive")
}

#[cfg(test)]
mod samples;
#[cfg(test)]
mod tests;
