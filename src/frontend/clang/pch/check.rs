//! The check that a layer's definitions compile to the same code as without it.
//!
//! A plain compile emits a definition as soon as it has read it. With a layer, clang emits it when it
//! has loaded all the headers, so what is defined further down may change its code, and the functions
//! that it calls may come in another order. That happens before the source is read, so one comparison holds for every source.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::ast::Definitions;
use super::layer::{Layer, Layers};
use super::precompiler::Precompiler;
use crate::plan::{Arg, StepKind};
use crate::store::Digest;

impl Precompiler<'_> {
    /// Whether there is a definition among those of `headers` that needs the check. The one with which
    /// libstdc++'s `<iostream>` sets up the streams does not, since it uses nothing that a header defines.
    pub(super) fn need_check(&self, definitions: Definitions, headers: &[PathBuf]) -> bool {
        let offset = match definitions {
            Definitions::None => return false,
            Definitions::One(offset) => offset,
            Definitions::Any => return true,
        };
        let sets_up_streams = |path: &PathBuf| {
            let text = fs::read(self.files().absolute(path)).unwrap_or_default();
            let line = text
                .get(offset..)
                .and_then(|rest| rest.lines().next())
                .unwrap_or_default();
            line == b"__ioinit;"
                || line.starts_with(b"__asm") && line.contains_str("ios_base_library_init")
        };
        !headers
            .iter()
            .filter(|path| path.ends_with("iostream"))
            .any(sets_up_streams)
    }

    /// Whether the text of `layer` gives the same code when it is read on top of `below` as when the
    /// layer is loaded from `file`. `None` if a run came to no end.
    pub(super) fn gives_the_same_code(
        &self,
        below: &Layers,
        layer: &Layer,
        file: &Path,
        names: &[OsString],
    ) -> Option<bool> {
        let code = |loading: Vec<OsString>| {
            let (output, path) = self.new_file();
            let flags = "-w -g0 -S -emit-llvm -Xclang -disable-llvm-passes -o"
                .split(' ')
                .map(Arg::text);
            let rest = (flags.chain([Arg::file(output)]))
                .chain(loading.iter().chain(names).map(Arg::text))
                .chain([Arg::text(&layer.text)]);
            let outcome = self.run_clang(StepKind::PchTrial, &layer.macros.used, rest);
            let digest = File::open(&path).and_then(Digest::of_reader).ok();
            let _ = fs::remove_file(path);
            outcome.exit_code().map(|code| digest.filter(|_| code == 0))
        };
        let skipping = format!("-preamble-bytes={},1", layer.text.metadata().ok()?.len());
        let loading = ["-include-pch".into(), file.into(), skipping.into()];
        let loaded = code(
            loading
                .into_iter()
                .flat_map(|flag| ["-Xclang".into(), flag])
                .collect(),
        )?;
        Some(loaded.is_some() && loaded == code(self.loading(below))?)
    }
}
