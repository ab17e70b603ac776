//! What `-arch=native` means.

use std::borrow::Cow;
use std::ffi::OsString;

use super::{Machine, Toolchain};
use crate::args::{Invocation, Item, Opt};
use crate::cuda::{FrontEnd, ListEntry, Target, parse_list};
use crate::error::Result;

impl Toolchain {
    /// Spells `-arch=native` out as `-gencode` options, where the front end would not find the
    /// targets by itself: `CUDRIVE_NATIVE` where there is no GPU, and the GPUs' own for clang.
    pub fn resolve_native<'a>(
        &self,
        machine: &Machine,
        invocation: &'a Invocation,
    ) -> Result<Cow<'a, Invocation>> {
        if invocation
            .value(Opt::Arch)
            .is_none_or(|arch| arch != "native")
        {
            return Ok(Cow::Borrowed(invocation));
        }
        let entries = self.native_entries(machine)?;
        if entries.is_empty() {
            return Ok(Cow::Borrowed(invocation));
        }
        let others = (invocation.items().iter())
            .filter(|item| !matches!(item, Item::Option { opt: Opt::Arch, .. }));
        let items = entries.iter().map(gencode).chain(others.cloned());
        Ok(Cow::Owned(Invocation::new(items.collect())))
    }

    fn native_entries(&self, machine: &Machine) -> Result<Vec<ListEntry>> {
        let is_clang = self.front_end == FrontEnd::Clang;
        let setting = machine.settings.native.as_ref();
        if setting.is_none() && !is_clang {
            return Ok(Vec::new());
        }
        let gpus = visible_gpus(machine);
        match setting {
            Some(list) if gpus.is_empty() => {
                parse_list(&list.value, &self.toolkit.targets(machine))
                    .map_err(|error| error.within(&list.origin))
            }
            _ if is_clang => Ok(gpus.into_iter().map(cubin_for).collect()),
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

fn cubin_for(target: Target) -> ListEntry {
    ListEntry {
        target,
        cubin: true,
        ptx: false,
    }
}

fn gencode(entry: &ListEntry) -> Item {
    let value = OsString::from(entry.gencode());
    Item::Option {
        opt: Opt::Gencode,
        spelling: vec!["-gencode".into(), value.clone()],
        value,
    }
}
