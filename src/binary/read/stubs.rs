//! Which host function launches each kernel.

use std::collections::{BTreeMap, HashMap};

use bstr::ByteSlice;
use object::elf::STT_FUNC;

use super::elf::Elf;
use crate::binary::KernelSymbol;
use crate::binary::demangle::without_unit;
use crate::error::Result;

/// The stub's symbol for each of `kernels` that still has one.
pub fn find<'a>(
    elf: &Elf,
    kernels: impl Iterator<Item = &'a str>,
) -> Result<BTreeMap<String, String>> {
    let kernels: Vec<&str> = kernels.collect();
    let mut stubs: HashMap<&str, Option<String>> = kernels
        .iter()
        .map(|kernel| (without_unit(kernel), None))
        .collect();
    if !kernels.is_empty() {
        elf.each_symbol(
            |symbol| symbol.st_type() == STT_FUNC,
            |_, name| record(&mut stubs, &name.to_str_lossy()),
        )?;
    }
    let pair = |kernel: &str| Some((kernel.to_owned(), stubs[without_unit(kernel)].clone()?));
    Ok(kernels.into_iter().filter_map(pair).collect())
}

fn record(stubs: &mut HashMap<&str, Option<String>>, function: &str) {
    let symbol = KernelSymbol::parse(function);
    if let Some(kernel) = launched(symbol).find(|kernel| stubs.contains_key(kernel.as_str()))
        && let Some(stub) = stubs.get_mut(kernel.as_str())
        && (stub.is_none() || matches!(symbol, KernelSymbol::Stub { .. }))
    {
        *stub = Some(function.to_owned());
    }
}

/// The names that the kernel behind a host function may have, the likeliest first.
fn launched(symbol: KernelSymbol) -> impl Iterator<Item = String> {
    let by_nvcc = match symbol {
        // nvcc's stubs hold the kernel's mangled name, or what that would be without `extern "C"`.
        KernelSymbol::Stub { identifier, .. } => {
            [Some(format!("_{identifier}")), unmangled(identifier)]
        }
        // Where a stub was inlined, the host function of the kernel's own name does its work.
        KernelSymbol::Kernel(name) => [
            Some(name.to_owned()),
            name.strip_prefix("_ZL").map(|rest| format!("_Z{rest}")),
        ],
    };
    symbol
        .launches()
        .into_iter()
        .chain(by_nvcc.into_iter().flatten())
}

/// `ck` for `Z2ckPi`.
fn unmangled(mangled: &str) -> Option<String> {
    let rest = mangled.strip_prefix('Z')?;
    let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    rest.get(..length.parse().ok()?).map(str::to_owned)
}
