//! Hands one file to the reader for its kind.

use super::region::Region;
use super::state::ReadState;
use super::{cubin, hip, host, ptx, row};
use crate::binary::{Binary, BinaryKind, Fatbin, Location};
use crate::error::Result;

/// Reads anything but a container.
pub fn read_binary(
    location: &Location,
    kind: BinaryKind,
    region: Region,
    state: &mut ReadState,
) -> Result<Binary> {
    let mut binary = Binary::empty(location.clone(), kind);
    binary.size = region.len();
    match kind {
        BinaryKind::Cubin => cubin::add(binary.fatbins.push_mut(Fatbin::default()), region)?,
        BinaryKind::Ptx => ptx::add(binary.fatbins.push_mut(Fatbin::default()), region)?,
        BinaryKind::Fatbin => binary.fatbins.extend(
            row::read(region, state)?
                .into_iter()
                .map(|(fatbin, _)| fatbin),
        ),
        BinaryKind::HipBundle => binary.fatbins = hip::read_all(region, state)?,
        _ => host::read(&mut binary, region, state)?,
    }
    binary.unreadable = std::mem::take(&mut state.unreadable);
    binary.fatbins.retain(|fatbin| !fatbin.images.is_empty());
    binary.images_unopened = !state.open_images && !binary.fatbins.is_empty();
    Ok(binary)
}
