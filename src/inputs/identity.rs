//! A tool's identity: its own file, and everything that it runs or loads.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::call::ToolCall;
use super::files::{Files, to_path};
use super::manifest::{DependencyGroup, DependencyKind, Manifest};
use super::places::Spelling;
use super::reason::Uncacheable;
use super::record::Record;
use super::recorder::Recorder;
use super::tool::refuse_wrapper;
use super::verbose::{VerboseReport, Watches};
use crate::plan::{Action, Arg, Command, Step, StepKind, Vars};
use crate::store::{Digest, Key};
use crate::system::Moment;

/// What probes have found out about a tool.
pub struct ToolIdentity {
    /// The program, its libraries, and the same for each program that it runs.
    pub files: DependencyGroup,
    /// Where a compiler looks for headers, whether those directories exist or not.
    pub search_path: Vec<PathBuf>,
}

/// A run of a program that only shows something about it.
enum Probe {
    /// The loader lists the program's libraries.
    Libraries(PathBuf),
    /// A compiler compiles nothing under `-v`, which lists its programs and its search path.
    Verbose,
}

/// The work of identifying one call's tool. It hands out probes as steps, and reads what they print.
pub struct Identification<'a> {
    call: &'a ToolCall<'a>,
    files: &'a Files,
    /// When the step began whose result will rest on the identity.
    started: Moment,
    /// The flags that a compiler is probed with.
    flags: Vec<OsString>,
    key: Digest,
    /// The probes that have yet to be read.
    probes: VecDeque<Probe>,
    watches: Watches,
    search_path: Vec<PathBuf>,
}

impl<'a> Identification<'a> {
    pub fn new(call: &'a ToolCall<'a>, files: &'a Files, started: Moment) -> Self {
        let mut probes = VecDeque::from([Probe::Libraries(call.tool.path.clone())]);
        let mut flags = Vec::new();
        if call.tool.is_compiler {
            probes.push_back(Probe::Verbose);
            flags = call.probe_flags();
        }
        let mut key = Key::new("tool identity");
        call.tool.describe(&Spelling::default(), &mut key);
        flags
            .iter()
            .for_each(|word| key.add("argument", word.as_bytes()));
        Self {
            call,
            files,
            started,
            flags,
            key: key.digest(),
            probes,
            watches: Watches::new(),
            search_path: Vec::new(),
        }
    }

    /// The identity from the store, if one there still holds.
    pub fn recall(&self) -> Option<Result<ToolIdentity, Uncacheable>> {
        let (mut record, _) = Record::<Vec<OsString>>::find(self.files, self.key, |_| true).ok()?;
        let confirmed = Recorder::confirm(&record.manifest.0.pop()?, self.files, self.started);
        Some(confirmed.map(|files| ToolIdentity {
            files,
            search_path: record.value.into_iter().map(PathBuf::from).collect(),
        }))
    }

    /// The step whose output [`Self::read`] needs next. `None` once all is known.
    pub fn next_probe(&self) -> Result<Option<Step>, Uncacheable> {
        let (command, (name, value)) = match self.probes.front() {
            None => return Ok(None),
            Some(Probe::Libraries(program)) => {
                refuse_wrapper(program, self.files)?;
                (
                    Command::new(self.files.absolute(program), Vec::new()),
                    ("LD_TRACE_LOADED_OBJECTS", "1"),
                )
            }
            Some(Probe::Verbose) => (self.verbose_command(), ("LC_ALL", "C")),
        };
        let vars = self
            .call
            .step
            .env
            .iter()
            .cloned()
            .chain([(name.into(), value.into())]);
        Ok(Some(Step {
            env: Vars::new(vars.collect()),
            ..Step::new(StepKind::Probe, Action::Spawn(command))
        }))
    }

    /// Takes in all that the last probe printed.
    pub fn read(&mut self, text: &[u8]) -> Result<(), Uncacheable> {
        match self.probes.pop_front() {
            Some(Probe::Libraries(program)) => self.read_libraries(program, text),
            Some(Probe::Verbose) => {
                self.read_report(VerboseReport::parse(text).ok_or(Uncacheable::UnknownTool)?)
            }
            None => {}
        }
        Ok(())
    }

    /// Hashes the files that the probes have named, and stores the identity.
    pub fn finish(self) -> Result<ToolIdentity, Uncacheable> {
        let mut recorder = Recorder::of_tool(self.files, self.started);
        for (path, kind) in &self.watches {
            recorder.watch(path, *kind)?;
        }
        let files = recorder.finish();
        let record = Record {
            manifest: Manifest(vec![files.clone()]),
            value: Vec::from_iter(self.search_path.iter().map(OsString::from)),
        };
        self.files.store.add(self.key, &record);
        Ok(ToolIdentity {
            files,
            search_path: self.search_path,
        })
    }

    /// The command that compiles nothing. For CUDA even that is slow, so clang is told to stop early.
    fn verbose_command(&self) -> Command {
        let is_cuda = self
            .call
            .flags
            .values("-x")
            .any(|language| language == "cuda");
        let early = ["-Xclang", "-init-only"].into_iter().filter(|_| is_cuda);
        let rest = early
            .chain(["-v", "/dev/null", "-o", "/dev/null"])
            .map(Arg::text);
        Command {
            program: self.call.command.program.clone(),
            args: self.flags.iter().map(Arg::text).chain(rest).collect(),
        }
    }

    /// Watches the program, its libraries, and the places in `LD_LIBRARY_PATH` where others could turn up.
    fn read_libraries(&mut self, program: PathBuf, listing: &[u8]) {
        let mut paths = vec![program];
        for library in listing.lines().filter_map(loaded_library) {
            let dirs = self
                .call
                .tool
                .var("LD_LIBRARY_PATH")
                .into_iter()
                .flat_map(std::env::split_paths);
            paths.extend(dirs.filter_map(|dir| Some(dir.join(library.file_name()?))));
            paths.push(library);
        }
        self.watch_contents(paths);
    }

    fn read_report(&mut self, report: VerboseReport) {
        let call = self.call;
        let programs = report
            .programs
            .iter()
            .filter_map(|name| call.tool.look_up(name));
        self.probes.extend(programs.map(Probe::Libraries));
        self.watches.extend(report.watches(&call.flags, self.files));
        // An option file can hold directories to search.
        self.watch_contents(call.undeclared_files().map(Path::to_owned));
        self.search_path = report.search_path;
    }

    fn watch_contents(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.watches.extend(
            paths
                .into_iter()
                .map(|path| (path, DependencyKind::Content)),
        );
    }
}

/// The file in a line of the loader's: `libm.so.6 => /lib/libm.so.6 (0x7f00)`, or the same
/// without its first part.
pub fn loaded_library(line: &[u8]) -> Option<PathBuf> {
    let (entry, _) = line.strip_prefix(b"\t")?.rsplit_once_str(" (0x")?;
    let file = entry.split_once_str(" => ").map_or(entry, |(_, file)| file);
    (!file.starts_with(b"linux-vdso")).then(|| to_path(file))
}
