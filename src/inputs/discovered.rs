//! What a step turns out to have read, worked out once it has run.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::call::ToolCall;
use super::command_flags::definitions;
use super::context::InputContext;
use super::files::to_path;
use super::headers::{self, HeaderSearch};
use super::identity::ToolIdentity;
use super::manifest::{DependencyGroup, DependencyKind, Manifest};
use super::mentions::{self, SourceDate::Absent, SourceDate::Real};
use super::reason::Uncacheable;
use super::recorder::Recorder;
use super::scan::Scan;
use crate::flags::FlagEffect;
use crate::plan::{File, PtxRole, STEADY_DIR, Step, prerequisites, scratch_names};
use crate::system::Moment;

/// The headers that a compiler got through precompiled ones, and what those rest on.
#[derive(Debug, Clone, Default)]
pub struct PrecompiledHeaders {
    pub headers: Vec<PathBuf>,
    pub dependencies: Vec<DependencyGroup>,
}

/// A tool's run that has succeeded.
pub struct FinishedRun<'a> {
    pub call: &'a ToolCall<'a>,
    pub identity: ToolIdentity,
    pub started: Moment,
    pub stderr: &'a [u8],
    pub precompiled: &'a PrecompiledHeaders,
}

impl FinishedRun<'_> {
    /// All that the run depended on beyond its key. The groups that are likeliest to change come first.
    pub fn manifest(self, inputs: &InputContext) -> Result<Manifest, Uncacheable> {
        let mut groups = vec![self.consulted_sources(inputs)?];
        if self.call.tool.is_compiler {
            groups.push(self.headers(inputs)?);
            // clang goes back to a precompiled header's sources, for the text of literals.
            for group in &self.precompiled.dependencies {
                groups.push(Recorder::confirm(group, &inputs.files, self.started)?);
            }
        }
        groups.push(self.identity.files);
        Ok(Manifest(groups))
    }

    fn headers(&self, inputs: &InputContext) -> Result<DependencyGroup, Uncacheable> {
        let step = self.call.step;
        let list = step.on_miss.header_list.as_ref();
        let (in_scratch, listed): (Vec<_>, Vec<_>) = list
            .and_then(|list| listed_files(list, inputs.scratch))
            .ok_or(Uncacheable::UnknownTool)?
            .into_iter()
            .partition(|path| path.starts_with(inputs.scratch));
        let scan = |path: &PathBuf| {
            let name = Path::new(path.file_name().unwrap_or_default());
            let is_input = scratch_names(&step.inputs).any(|input| input == name);
            let scan = std::fs::File::open(path)
                .and_then(Scan::of_reader)
                .ok()
                .filter(|_| is_input);
            let scan = scan.ok_or_else(|| Uncacheable::Unresolved(name.to_owned()))?;
            headers::refuse(&scan, name).map(|()| scan)
        };
        let defined = Scan::of(&definitions(self.call.flags.values("-D")));
        headers::refuse(&defined, "-D".as_ref())?;
        let generated = in_scratch
            .iter()
            .map(scan)
            .chain([Ok(defined)])
            .collect::<Result<_, _>>()?;
        let precompiled = self.precompiled.headers.iter().map(Path::new).collect();
        record_headers(
            inputs,
            self.call,
            &self.identity,
            &listed,
            precompiled,
            generated,
            self.started,
        )
    }

    /// The sources that a tool goes back to, though its input is made from them: a compiler to
    /// quote a line, ptxas for their dates, and cicc for either.
    fn consulted_sources(&self, inputs: &InputContext) -> Result<DependencyGroup, Uncacheable> {
        let ToolCall {
            step, tool, flags, ..
        } = self.call;
        let mut recorder = Recorder::of_sources(&inputs.files, self.started);
        if tool.is_compiler {
            for path in mentions::in_messages(self.stderr) {
                recorder.watch(&path, DependencyKind::Content)?;
            }
        }
        let ptx_files = match step.policy.ptx {
            // ptxas heeds the line information in its PTX, whatever its flags.
            PtxRole::Assembles => &step.inputs[..],
            PtxRole::Writes if flags.has_debug_info() => &step.outputs[..],
            _ => &[],
        };
        for file in ptx_files {
            let path = inputs.files.absolute(&file.path(inputs.scratch));
            let sources = std::fs::File::open(&path).and_then(mentions::in_ptx);
            for source in sources.map_err(|_| Uncacheable::SpecialInput(path))? {
                let is_looked_up = step.policy.ptx == PtxRole::Assembles && source.date == Absent;
                if is_looked_up || source.date == Real {
                    recorder.watch(&source.path, DependencyKind::Date)?;
                }
                if flags.has_effect(FlagEffect::QuotesSources) {
                    recorder.watch(&source.path, DependencyKind::Content)?;
                }
            }
        }
        Ok(recorder.finish())
    }
}

/// The files that a compiler has listed in the Make rule `list`.
pub fn listed_files(list: &File, scratch: &Path) -> Option<Vec<PathBuf>> {
    let rule = std::fs::read(list.path(scratch)).ok()?;
    let real = |path: PathBuf| match path.strip_prefix(STEADY_DIR) {
        Ok(name) => scratch.join(name),
        Err(_) => path,
    };
    Some(
        prerequisites(&rule)
            .iter()
            .map(|name| real(to_path(name)))
            .collect(),
    )
}

/// Whether a compiler's messages object to the flag that asks it to list its headers. Under `-v` it only repeats it.
pub fn objects_to_listing(step: &Step, inputs: &InputContext, stderr: &[u8]) -> bool {
    let quotes = ["'", "\u{2018}", ": "];
    quotes
        .iter()
        .any(|mark| stderr.contains_str(format!("{mark}-MD")))
        && !ToolCall::of(step, inputs)
            .is_ok_and(|call| call.flags.has_effect(FlagEffect::EchoesCommand))
}

/// Records the headers among `listed`, but for the `precompiled` ones, which have a record of their own.
/// `generated` is the text that was read besides.
pub fn record_headers<'a>(
    inputs: &InputContext,
    call: &ToolCall,
    identity: &ToolIdentity,
    listed: &'a [PathBuf],
    precompiled: Vec<&'a Path>,
    generated: Vec<Scan>,
    started: Moment,
) -> Result<DependencyGroup, Uncacheable> {
    let mut seen: HashSet<&OsStr> = precompiled.iter().map(|path| path.as_os_str()).collect();
    let read = listed
        .iter()
        .map(PathBuf::as_path)
        .filter(|path| seen.insert(path.as_os_str()));
    HeaderSearch {
        read: read.collect(),
        precompiled,
        search_path: &identity.search_path,
        elsewhere: generated,
        forced: &call.flags.forced_includes(),
    }
    .record(&inputs.files, started)
}
