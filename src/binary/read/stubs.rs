//! Which host function launches each kernel, going by the names that the compilers give stubs.

use std::collections::{BTreeMap, HashMap};

use bstr::ByteSlice;
use object::elf::STT_FUNC;

use super::elf::Elf;
use crate::binary::KernelSymbol;
use crate::binary::kernel_name::template_of;
use crate::binary::unit_name::without_unit;
use crate::error::Result;

/// The stub's symbol for each of `kernels` that still has one.
pub fn find(elf: &Elf, kernels: &[&str]) -> Result<BTreeMap<String, String>> {
    let mut pairing = StubPairing {
        stubs: kernels
            .iter()
            .map(|kernel| (without_unit(kernel), None))
            .collect(),
        leftovers: HashMap::new(),
    };
    if !kernels.is_empty() {
        elf.each_symbol(
            |symbol| symbol.st_type() == STT_FUNC,
            |_, _, name| pairing.add(&name.to_str_lossy()),
        )?;
    }
    pairing.pair_leftovers();
    let pair = |kernel: &&str| {
        Some((
            kernel.to_string(),
            pairing.stubs[without_unit(kernel)].clone()?,
        ))
    };
    Ok(kernels.iter().filter_map(pair).collect())
}

/// The stub that has been found so far for each kernel.
struct StubPairing<'a> {
    stubs: HashMap<&'a str, Option<String>>,
    /// Stubs that name no kernel, by the template that they instantiate.
    leftovers: HashMap<String, Vec<String>>,
}

impl StubPairing<'_> {
    fn add(&mut self, function: &str) {
        // gcc moves the unlikely paths of a function under a symbol of their own.
        if function.ends_with(".cold") {
            return;
        }
        let symbol = KernelSymbol::parse(function);
        let is_stub = matches!(symbol, KernelSymbol::Stub { .. });
        let candidates = symbol.possible_kernels();
        for kernel in &candidates {
            if let Some(stub) = self.stubs.get_mut(kernel.as_str()) {
                if is_stub || stub.is_none() {
                    *stub = Some(function.to_owned());
                }
                return;
            }
        }
        for template in candidates
            .iter()
            .filter(|_| is_stub)
            .filter_map(|kernel| template_of(kernel))
        {
            self.leftovers
                .entry(template.to_owned())
                .or_default()
                .push(function.to_owned());
        }
    }

    /// Pairs the kernels and stubs whose names did not match. The two sides spell a lambda's type
    /// differently. Where one kernel and one stub of a template are left they belong together;
    /// among several, a name tells nothing.
    fn pair_leftovers(&mut self) {
        let mut unpaired: HashMap<&str, Vec<&mut Option<String>>> = HashMap::new();
        for (kernel, stub) in self.stubs.iter_mut().filter(|(_, stub)| stub.is_none()) {
            if let Some(template) = template_of(kernel) {
                unpaired.entry(template).or_default().push(stub);
            }
        }
        for (template, mut kernels) in unpaired {
            let leftovers = self.leftovers.get(template).map(Vec::as_slice);
            if let ([stub], Some([function])) = (kernels.as_mut_slice(), leftovers) {
                **stub = Some(function.clone());
            }
        }
    }
}
