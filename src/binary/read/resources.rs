//! What a cubin's sections say of its kernels' sizes, registers, stack and shared memory.

use std::collections::HashMap;

use object::LittleEndian as LE;
use object::elf::SHT_NOBITS;

use super::elf::Elf;
use super::limits;
use crate::binary::contents::{Makeup, Resources, Stack};
use crate::error::Result;

/// The format of a record whose value is the length of the data after it.
const SIZED: u8 = 4;
/// Attributes in `.nv.info`, by the names that `cuobjdump -elf` gives them after `EIATTR_`. The data
/// of each is a function's index in the symbol table, and a number.
const FRAME_SIZE: u8 = 0x11;
const MIN_STACK_SIZE: u8 = 0x12;
const REGCOUNT: u8 = 0x2f;
/// In `sh_info` of a function's section: the bits below this are the function's index in the symbol
/// table. Older cubins have the number of registers above, and may have no attribute for it.
const REGISTERS_SHIFT: u32 = 24;

/// The functions of a cubin, and what the rest of it is spent on.
#[derive(Default)]
pub struct CubinUsage {
    /// The size and the resources of each function, by its index in the symbol table.
    pub functions: HashMap<u32, (u64, Resources)>,
    /// All code counts as `functions` here, since only the symbols say which are kernels.
    pub makeup: Makeup,
}

impl CubinUsage {
    pub fn read(elf: &Elf) -> Result<Self> {
        let mut usage = Self::default();
        usage.read_sections(elf)?;
        for section in elf.sections_named(".nv.info")? {
            records(&section.bytes()?).for_each(|(head, data)| usage.add_attribute(head[1], data));
        }
        Ok(usage)
    }

    fn read_sections(&mut self, elf: &Elf) -> Result<()> {
        // Each kernel's shared memory has a section, which names that of the kernel's code.
        let is_shared = |name: &[u8]| name.starts_with(b".nv.shared.");
        let shared = elf.headers().filter(|(name, _)| is_shared(name));
        let shared: HashMap<u32, u64> = shared
            .map(|(_, header)| (header.sh_info.get(LE), header.sh_size.get(LE)))
            .collect();
        let Makeup {
            functions,
            variables,
            debug,
            ..
        } = &mut self.makeup;
        for (index, (name, header)) in (0..).zip(elf.headers()) {
            let (size, info) = (header.sh_size.get(LE), header.sh_info.get(LE));
            let starts = |start: &str| name.starts_with(start.as_bytes());
            let sum = if header.sh_type.get(LE) == SHT_NOBITS {
                continue;
            } else if starts(".text.") {
                let shared = shared.get(&index).copied().unwrap_or(0);
                let resources = Resources {
                    registers: info >> REGISTERS_SHIFT,
                    shared: shared.try_into().unwrap_or(u32::MAX),
                    ..Resources::default()
                };
                let symbol = info % (1 << REGISTERS_SHIFT);
                self.functions.insert(symbol, (size, resources));
                &mut *functions
            } else if starts(".nv.global.init") || starts(".nv.constant3") {
                &mut *variables
            } else if starts(".nv_debug") || (starts(".debug_") && !starts(".debug_frame")) {
                &mut *debug
            } else {
                continue;
            };
            *sum = sum.saturating_add(size);
        }
        let sizes = [*functions, *variables, *debug];
        limits::check_disjoint("sections", sizes.into_iter(), elf.len())
    }

    fn add_attribute(&mut self, attribute: u8, data: &[u8]) {
        let ([symbol, number], []) = data.as_chunks() else {
            return;
        };
        let Some((_, resources)) = self.functions.get_mut(&u32::from_le_bytes(*symbol)) else {
            return;
        };
        match (attribute, u32::from_le_bytes(*number)) {
            (REGCOUNT, count) => resources.registers = count,
            (FRAME_SIZE, bytes) => resources.frame = bytes,
            (MIN_STACK_SIZE, u32::MAX) => resources.stack = Stack::Unknown,
            (MIN_STACK_SIZE, bytes) => resources.stack = Stack::Bytes(bytes),
            _ => {}
        }
    }
}

/// The records of `.nv.info` or `.nv.compat`, each with its data. A record is a format, an attribute
/// and a 16-bit value.
pub fn records(mut rest: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    std::iter::from_fn(move || {
        let (&head, after) = rest.split_first_chunk()?;
        let length = match head {
            [SIZED, _, low, high] => u16::from_le_bytes([low, high]).into(),
            _ => 0,
        };
        let data;
        (data, rest) = after.split_at_checked(length)?;
        Some((head, data))
    })
}
