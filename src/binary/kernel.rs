//! The kernels of a file, each with its code in all the file's fatbins.

use std::collections::{BTreeMap, BTreeSet};

use super::contents::{KernelImage, Resources};
use super::model::{Binary, Fatbin, Image, ImageTarget};
use super::unit_name::source_in;

/// All that one file has under a kernel's symbol. Each source that instantiates a template has its
/// own copy, and `static` kernels of several sources can share a symbol.
#[derive(Debug)]
pub struct Kernel<'a> {
    pub symbol: &'a str,
    pub copies: Vec<KernelCopy<'a>>,
}

/// A kernel in one fatbin.
#[derive(Debug, Clone, Copy)]
pub struct KernelCopy<'a> {
    pub symbol: &'a str,
    pub fatbin: &'a Fatbin,
    pub fatbin_index: usize,
    /// It went into a device link whose output the file has too, so it takes room but is not what
    /// the GPU gets.
    pub is_link_input: bool,
    images: &'a [KernelImage],
}

/// A kernel's machine code for one target.
#[derive(Debug, Clone, Copy)]
pub struct MachineCode<'a> {
    pub target: &'a ImageTarget,
    pub fatbin_index: usize,
    pub size: u64,
    pub resources: Resources,
}

impl<'a> Kernel<'a> {
    /// The kernels of `binary`, in the order of their symbols.
    pub fn all_in(binary: &'a Binary) -> Vec<Self> {
        let mut by_symbol: BTreeMap<&str, Vec<KernelCopy>> = BTreeMap::new();
        for (fatbin_index, fatbin) in binary.fatbins.iter().enumerate() {
            for (symbol, images) in fatbin.contents.iter().flat_map(|it| &it.kernels) {
                let copies = by_symbol.entry(symbol);
                copies
                    .or_insert_with(|| Vec::with_capacity(1))
                    .push(KernelCopy {
                        symbol,
                        fatbin,
                        fatbin_index,
                        is_link_input: false,
                        images,
                    });
            }
        }
        let kernel = |(symbol, mut copies): (&'a str, Vec<KernelCopy<'a>>)| {
            let is_linked = copies.iter().any(|copy| copy.fatbin.is_link_output);
            for copy in &mut copies {
                copy.is_link_input = is_linked && copy.fatbin.relocatable;
            }
            Self { symbol, copies }
        };
        by_symbol.into_iter().map(kernel).collect()
    }

    /// The copies that are no input of a finished device link.
    pub fn final_copies(&self) -> impl Iterator<Item = &KernelCopy<'a>> {
        self.copies.iter().filter(|copy| !copy.is_link_input)
    }

    pub fn code(&self) -> impl Iterator<Item = MachineCode<'a>> {
        self.final_copies().flat_map(|copy| copy.code())
    }

    /// The bytes of its machine code for all targets, unpacked.
    pub fn size(&self) -> u64 {
        self.code().map(|code| code.size).sum()
    }

    /// Its estimated share of the file's bytes.
    pub fn stored_size(&self) -> u64 {
        self.copies.iter().map(KernelCopy::stored_size).sum()
    }

    /// The most that it takes of each resource on any target. `None` if it is in no cubin.
    pub fn peak(&self) -> Option<Resources> {
        let all = self.code().map(|code| code.resources);
        all.reduce(|a, b| Resources {
            registers: a.registers.max(b.registers),
            stack: a.stack.max(b.stack),
            shared: a.shared.max(b.shared),
            frame: a.frame.max(b.frame),
        })
    }

    pub fn targets(&self) -> BTreeSet<&'a ImageTarget> {
        let images = self.copies.iter().flat_map(|copy| copy.images());
        images.map(|(image, _)| &image.target).collect()
    }

    pub fn sources(&self) -> BTreeSet<String> {
        self.copies.iter().filter_map(KernelCopy::source).collect()
    }
}

impl<'a> KernelCopy<'a> {
    /// Each image that has it, with its code there.
    pub fn images(self) -> impl Iterator<Item = (&'a Image, &'a KernelImage)> {
        (self.images.iter()).map(|code| (&self.fatbin.images[code.image], code))
    }

    pub fn code(self) -> impl Iterator<Item = MachineCode<'a>> {
        self.images().filter_map(move |(image, code)| {
            Some(MachineCode {
                target: &image.target,
                fatbin_index: self.fatbin_index,
                size: code.size,
                resources: code.resources?,
            })
        })
    }

    pub fn stored_size(&self) -> u64 {
        let shares = self.images().map(|(image, code)| image.share(code.size));
        shares.sum()
    }

    /// The file that it was compiled from, if the binary tells. A device link mixes units, so there
    /// only the kernel's own symbol can.
    pub fn source(&self) -> Option<String> {
        let stated = (self.fatbin.name.as_deref()).filter(|_| !self.fatbin.is_link_output);
        (stated.map(str::to_owned))
            .or_else(|| source_in(self.symbol))
            .or_else(|| self.fatbin.source().map(str::to_owned))
    }
}
