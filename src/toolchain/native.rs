//! What `-arch=native` means.

use std::borrow::Cow;
use std::ffi::OsString;

use super::{Machine, Toolchain};
use crate::args::{Gencode, Opt, Request};
use crate::cuda::{FrontEndKind, ListEntry, Target, parse_list};
use crate::error::Result;

impl Toolchain {
    /// Spells `-arch=native` out as `-gencode` options, where the front end would not find the
    /// targets by itself: `CUDRIVE_NATIVE` where there is no GPU, and the GPUs' own for clang.
    pub fn resolve_native<'a>(
        &self,
        machine: &Machine,
        request: &'a Request,
    ) -> Result<Cow<'a, Request>> {
        if !request.targets().is_native() {
            return Ok(Cow::Borrowed(request));
        }
        let entries = self.native_entries(machine)?;
        if entries.is_empty() {
            return Ok(Cow::Borrowed(request));
        }
        // When compiling, nvcc takes -dlto only beside -arch. `code=lto_NN` is its other spelling.
        let is_lto = [Opt::Dlto, Opt::Lto].iter().any(|&opt| request.has(opt))
            && self.front_end() == FrontEndKind::Nvidia;
        let targets = entries.iter().map(|entry| entry.target);
        Ok(Cow::Owned(match entries.as_slice() {
            [only] if is_lto => request.with_arch(only.target),
            _ if is_lto && !request.mode().links() => request.with_gencodes(
                targets.map(Gencode::for_lto).collect(),
                &[Opt::Dlto, Opt::Lto],
            ),
            all => {
                request.with_gencodes(all.iter().copied().map(Gencode::for_entry).collect(), &[])
            }
        }))
    }

    fn native_entries(&self, machine: &Machine) -> Result<Vec<ListEntry>> {
        let named = self.named_gpus(machine)?;
        Ok(match self.front_end() {
            FrontEndKind::Clang if named.is_empty() => {
                (visible_gpus(machine).into_iter().map(ListEntry::cubin_for)).collect()
            }
            _ => named,
        })
    }

    /// The targets of `CUDRIVE_NATIVE`. There are none where a GPU can speak for itself.
    pub fn named_gpus(&self, machine: &Machine) -> Result<Vec<ListEntry>> {
        match &machine.settings.native {
            Some(list) if visible_gpus(machine).is_empty() => {
                parse_list(&list.value, &self.toolkit.targets(machine))
                    .map_err(|error| error.within(&list.origin))
            }
            _ => Ok(Vec::new()),
        }
    }
}

fn visible_gpus(machine: &Machine) -> Vec<Target> {
    let visible = machine
        .env
        .vars
        .get(&OsString::from("CUDA_VISIBLE_DEVICES"));
    if visible.is_some_and(|list| list.is_empty() || list == "-1") {
        return Vec::new();
    }
    machine.driver().capabilities()
}
