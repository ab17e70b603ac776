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
pub use self::walk::{BinaryReader, Detail, FoundBinaries};
use super::model::Unreadable;
use super::{Binary, BinaryKind, Fatbin, Location};
use crate::cuda::{Target, Variant};
use crate::error::{Error, Result};

const REBUILD_FIX: &str = "build or download the file again";

/// What the readers of one file share.
#[derive(Default)]
struct ReadState {
    /// Whether to look inside images, and not only at their headers.
    open_images: bool,
    unpacker: unpack::Unpacker,
    unreadable: BTreeSet<Unreadable>,
}

/// Reads anything but a container.
fn read_binary(
    location: &Location,
    kind: BinaryKind,
    region: Region,
    state: &mut ReadState,
) -> Result<Binary> {
    let mut binary = Binary::empty(location.clone(), kind);
    match kind {
        BinaryKind::Cubin => cubin::add(binary.fatbins.push_mut(Fatbin::default()), region)?,
        BinaryKind::Ptx => ptx::add(binary.fatbins.push_mut(Fatbin::default()), region)?,
        BinaryKind::Fatbin => binary.fatbins = fatbin::read_all(region, state)?,
        BinaryKind::HipBundle => binary.fatbins = hip::read_all(region, state)?,
        _ => host::read(&mut binary, region, state)?,
    }
    binary.unreadable = std::mem::take(&mut state.unreadable);
    binary.fatbins.retain(|fatbin| !fatbin.images.is_empty());
    binary.images_unopened = !state.open_images && !binary.fatbins.is_empty();
    Ok(binary)
}

fn target_of(number: u32, variant: Variant) -> Result<Target> {
    let target = Target::from_bare(&number.to_string());
    let target = target.ok_or_else(|| damaged(format!("{number} is no GPU target")))?;
    Ok(Target { variant, ..target })
}

fn damaged(why: impl Display) -> Error {
    Error::new(format!("damaged: {why}")).fix(REBUILD_FIX)
}

fn unknown_version(what: &str, version: u32) -> Error {
    Error::new(format!("cannot read version {version} of {what}"))
        .fix("if it comes from a recent clang, update cudrive")
}

#[cfg(test)]
mod samples;
#[cfg(test)]
mod tests;
