//! Turning the outcome of a pass on top of layers into that of a plain one.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::choice::Choice;
use super::fallback::PchFallback;
use super::layer::Layers;
use super::messages::Replay;
use super::precompiler::Precompiler;
use super::run::Holder;
use super::spelling::{HERE, as_listed};
use crate::inputs::scan::is_word;
use crate::inputs::{PrecompiledHeaders, listed_files};
use crate::plan::{Arg, FileType, escape_for_make};
use crate::run::Outcome;

impl Precompiler<'_> {
    /// The outcome with the layers' messages, and with their headers in the pass's list. Or why the pass must run again.
    pub(super) fn as_if_plain(
        &self,
        choice: &Choice,
        mut outcome: Outcome,
    ) -> Result<Outcome, PchFallback> {
        let Choice { layers, run, .. } = choice;
        let held = &run.statements[..layers.covered()];
        let is_unchanged = |holder: &Holder| {
            self.files()
                .status(&holder.path)
                .is_some_and(|now| now.stamp == holder.stamp)
        };
        let descent = held.last().map_or(Vec::new(), |last| last.holder.descent());
        let mut holders = std::iter::successors(held.last(), |statement| {
            statement.holder.included_by.as_ref()
        });
        if !holders.all(|statement| is_unchanged(&statement.holder)) {
            return Err(PchFallback::SourceChanged);
        }
        PchFallback::after(outcome.exit_code(), &outcome.messages.stderr).map_or(Ok(()), Err)?;
        let replay = Replay::new(layers, run, self.wraps_messages());
        outcome.messages.stderr = replay
            .before(&outcome.messages.stderr)
            .ok_or(PchFallback::Messages)?;
        if outcome.is_success() {
            self.check_outputs(choice)?;
            self.complete_list(choice, &descent)
                .ok_or(PchFallback::Names)?;
        }
        outcome.precompiled = PrecompiledHeaders {
            headers: self.real_headers(layers).map(Path::to_owned).collect(),
            dependencies: layers.dependencies().cloned().collect(),
        };
        Ok(outcome)
    }

    fn check_outputs(&self, Choice { layers, .. }: &Choice) -> Result<(), PchFallback> {
        // With that as its own directory, the pass's debug information may hold the name rightly.
        let is_here = self.call.flags.has_debug_info()
            && self.call.tool.var("PWD").is_some_and(|dir| dir == HERE);
        let may_leak_names = !is_here && layers.renamed().next().is_some();
        let is_whole =
            layers.covered() > 0 && !self.call.command.args.contains(&Arg::text("-fgpu-rdc"));
        let mut outputs = self
            .call
            .step
            .outputs
            .iter()
            .filter(|file| file.file_type != FileType::MakeRule);
        let fallback = outputs.find_map(|file| {
            let has = |sign: fn(&[u8]) -> bool| file_has(&file.path(self.inputs.scratch), sign);
            if may_leak_names && has(|text| text.contains_str(HERE)) {
                return Some(PchFallback::Names);
            }
            if has(numbers_a_type) {
                return Some(PchFallback::UnnamedType);
            }
            let is_whole_ptx = is_whole && file.file_type == FileType::Ptx;
            (is_whole_ptx && has(calls_undefined)).then_some(PchFallback::UndefinedCall)
        });
        fallback.map_or(Ok(()), Err)
    }

    /// Whether the pass has read one of the layers' headers again under another name. A plain compile
    /// keeps a file's first name. Under `#pragma once` nothing is read again.
    fn renames_a_header(&self, layers: &Layers, own: &[PathBuf]) -> bool {
        let files = self.files();
        let stamp = |path: &Path| Some(files.first_status(path.as_os_str())?.stamp);
        let is_once = |path: &Path| {
            stamp(path)
                .and_then(|it| files.scan(path, it))
                .is_some_and(|scan| scan.once)
        };
        let is_renamed = |path: &&Path| {
            let (own, mut held) = (stamp(path), layers.headers());
            held.any(|held| {
                held.file_name() == path.file_name()
                    && held.as_os_str() != path.as_os_str()
                    && stamp(held) == own
            })
        };
        (own.iter().map(PathBuf::as_path).filter(is_renamed)).any(|path| !is_once(path))
    }

    /// Rewrites the pass's list of headers as a plain compile would have written it.
    fn complete_list(&self, Choice { layers, .. }: &Choice, descent: &[&Holder]) -> Option<()> {
        let (step, scratch) = (self.call.step, self.inputs.scratch);
        let (source, list) = (step.source.as_deref()?, step.on_miss.header_list.as_ref()?);
        let mut own = layers.beyond(listed_files(list, scratch)?, source)?;
        own.retain(|path| !path.starts_with(&self.dir));
        // The headers of the descent must be the very ones that the pass went on to read.
        let opened = Vec::from_iter(descent.iter().map(|holder| as_listed(&holder.path)));
        if !own.starts_with(&opened) || own.iter().any(|path| path.starts_with(HERE)) {
            return None;
        }
        if self.renames_a_header(layers, &own[opened.len()..]) {
            return None;
        }
        let mut opened = opened.iter().map(PathBuf::as_path);
        let held = layers
            .headers()
            .filter_map(|path| match path.starts_with(&self.dir) {
                true => opened.next(),
                false => Some(path),
            });
        let (source, mut seen) = (as_listed(source), HashSet::new());
        let all = [&*source]
            .into_iter()
            .chain(held)
            .chain(own.iter().map(PathBuf::as_path));
        let names = all
            .map(Path::as_os_str)
            .filter(|name| seen.insert(*name))
            .map(escape_for_make);
        let names = Vec::from_iter(names).join(OsStr::new(" "));
        std::fs::write(
            list.path(scratch),
            [b"headers: ", names.as_bytes(), b"\n"].concat(),
        )
        .ok()
    }
}

/// Whether an output has a mangled name with a part such as `3$_0`.
fn numbers_a_type(output: &[u8]) -> bool {
    output.find_iter("$_").any(|at| {
        let name = output[..at]
            .rsplit(|&byte| !is_word(byte) && byte != b'$')
            .next()
            .unwrap_or_default();
        let is_digit = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_digit);
        is_digit(name.last()) && is_digit(output.get(at + 2)) && name.contains_str("_Z")
    })
}

/// Whether PTX declares a function of C++ that it does not define. ptxas supplies only a few of C's.
fn calls_undefined(ptx: &[u8]) -> bool {
    let mut declarations = ptx
        .split_str("\n")
        .filter(|line| line.starts_with(b".extern .func"));
    declarations.any(|line| line.contains_str(" _Z") || line.contains_str(" __cxa_"))
}

/// Whether some piece of a file shows `sign`, or the file cannot be read. A piece ends with a line.
fn file_has(path: &Path, sign: fn(&[u8]) -> bool) -> bool {
    const PIECE: u64 = 1 << 20;
    let search = || {
        let (mut reader, mut piece) = (BufReader::new(File::open(path)?), Vec::new());
        while reader.by_ref().take(PIECE).read_to_end(&mut piece)? > 0 {
            reader.read_until(b'\n', &mut piece)?;
            if sign(&piece) {
                return Ok(true);
            }
            piece.clear();
        }
        std::io::Result::Ok(false)
    };
    search().unwrap_or(true)
}
