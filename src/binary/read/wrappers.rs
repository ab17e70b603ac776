//! The wrappers by which a host file registers its fatbins. Only they say which a device link made.

use std::collections::{HashMap, HashSet};

use object::LittleEndian as LE;
use object::endian::U64;

use super::elf::Elf;
use crate::binary::format::section;
use crate::error::Result;

/// The first word of a device link's wrapper: the magic number, then version 2. The second word
/// points to the fatbin.
const OF_A_DEVICE_LINK: u64 = 2 << 32 | 0x4662_43B1;

/// Where the fatbins of device links start, counted from the start of their section.
pub fn link_outputs(elf: &Elf) -> Result<HashSet<u64>> {
    let (Some(wrappers), Some(fatbins)) =
        (elf.mapped(section::WRAPPERS)?, elf.mapped(section::FATBIN)?)
    else {
        return Ok(HashSet::new());
    };
    let mut pointers = HashMap::new();
    let (mut address, mut previous) = (wrappers.address, 0);
    wrappers.data.each_record(|word: &U64<LE>| {
        if previous == OF_A_DEVICE_LINK {
            pointers.insert(address, word.get(LE));
        }
        (address, previous) = (address.wrapping_add(8), word.get(LE));
        Ok(())
    })?;
    // In an object, and where lld links position-independent code, only the relocation has the value.
    elf.each_relocation(&wrappers, |address, addend| {
        pointers
            .entry(address)
            .and_modify(|pointer| *pointer = addend);
    })?;
    Ok(pointers
        .into_values()
        .map(|pointer| pointer.wrapping_sub(fatbins.address))
        .collect())
}
