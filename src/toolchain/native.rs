//! What `-arch=native` means.

use std::borrow::Cow;
use std::ffi::OsString;

use super::{Machine, Toolchain};
use crate::args::{Item, Opt, Request};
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
        if request.value(Opt::Arch).is_none_or(|arch| arch != "native") {
            return Ok(Cow::Borrowed(request));
        }
        let entries = self.native_entries(machine)?;
        if entries.is_empty() {
            return Ok(Cow::Borrowed(request));
        }
        // When compiling, nvcc takes -dlto only beside -arch. `code=lto_NN` is its other spelling.
        let is_lto = [Opt::Dlto, Opt::Lto].iter().any(|&opt| request.has(opt))
            && self.front_end() == FrontEndKind::Nvidia;
        let replaced: &[Opt] = match is_lto && !request.mode().links() {
            true => &[Opt::Arch, Opt::Dlto, Opt::Lto],
            false => &[Opt::Arch],
        };
        let targets = match entries.as_slice() {
            [only] if is_lto => {
                return Ok(Cow::Owned(with(
                    request,
                    &[Opt::Arch],
                    [option(Opt::Arch, only.target.to_string())],
                )));
            }
            _ if replaced.contains(&Opt::Dlto) => entries
                .iter()
                .map(|entry| entry.target.lto_gencode())
                .collect(),
            _ => entries.iter().map(ListEntry::gencode).collect::<Vec<_>>(),
        };
        Ok(Cow::Owned(with(
            request,
            replaced,
            targets.into_iter().map(|value| option(Opt::Gencode, value)),
        )))
    }

    fn native_entries(&self, machine: &Machine) -> Result<Vec<ListEntry>> {
        let is_clang = self.front_end() == FrontEndKind::Clang;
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
            _ if is_clang => Ok(gpus.into_iter().map(ListEntry::cubin_for).collect()),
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

/// `request` with `added` in place of the options `replaced`.
fn with(request: &Request, replaced: &[Opt], added: impl IntoIterator<Item = Item>) -> Request {
    let others = request
        .items()
        .iter()
        .filter(|item| !matches!(item, Item::Option { opt, .. } if replaced.contains(opt)));
    Request::new(added.into_iter().chain(others.cloned()).collect())
}

fn option(opt: Opt, value: String) -> Item {
    Item::Option {
        opt,
        spelling: vec![opt.to_string().into(), value.clone().into()],
        value: value.into(),
    }
}
