//! Finding a precompiled prefix in the store, and building one.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cuts::{Cut, Cuts, FIRST_LINE};
use crate::flags::{Tool, ValueKind};
use crate::frontend::pch_files::PchFiles;
use crate::inputs::scan::Scan;
use crate::inputs::{
    InputContext, Manifest, Record, Recorder, ToolCall, ToolIdentity, listed_files, record_headers,
};
use crate::plan::{Action, Arg, Command, File, Step, StepKind, header_list_args, parse_flags};
use crate::run::{Runner, Task};
use crate::store::{Digest, Key};
use crate::system::Moment;

/// What is stored about a prefix.
#[derive(Serialize, Deserialize)]
pub struct StoredPrefix {
    /// The digest of its file. `None` if gcc cannot precompile it, which is worth remembering too.
    pub file: Option<Digest>,
    /// The headers that it includes.
    pub headers: Vec<OsString>,
}

/// A prefix that a compile has found or built.
pub struct Prefix {
    pub cut: Cut,
    pub record: Record<StoredPrefix>,
    pub is_new: bool,
}

/// The prefixes of one host compile's text.
pub struct Prefixes<'a> {
    pub inputs: &'a InputContext<'a>,
    pub call: &'a ToolCall<'a>,
    pub text: &'a File,
    pub cuts: &'a Cuts,
    /// The compile's flags, without its input and its output.
    flags: Vec<Arg>,
    /// The key of the tool and those flags.
    pub key: Key,
}

impl<'a> Prefixes<'a> {
    pub fn new(
        inputs: &'a InputContext<'a>,
        call: &'a ToolCall<'a>,
        text: &'a File,
        cuts: &'a Cuts,
    ) -> Self {
        let args = &call.command.args;
        let parsed = parse_flags(Tool::Compiler, args);
        let shared = parsed
            .iter()
            .filter(|it| !it.is_operand() && it.value_kind() != ValueKind::Output);
        let flags = Vec::from_iter(shared.flat_map(|flag| &args[flag.span()]).cloned());
        let mut key = Key::new("precompiled host text");
        call.describe(&flags, &mut key);
        Self {
            inputs,
            call,
            text,
            cuts,
            flags,
            key,
        }
    }

    fn key_of(&self, cut: &Cut) -> Digest {
        let mut key = self.key.clone();
        key.add("prefix", cut.digest.as_bytes());
        key.digest()
    }

    pub fn find(&self, cut: &Cut) -> Option<Prefix> {
        let found = Record::<StoredPrefix>::find(&self.inputs.files, self.key_of(cut), |_| true);
        let (record, slot) = found.ok()?;
        if (record.value.file).is_some_and(|file| !PchFiles(self.inputs).is_intact(file)) {
            self.inputs.store().remove(slot);
            return None;
        }
        Some(Prefix {
            cut: *cut,
            record,
            is_new: false,
        })
    }

    /// Builds a prefix in the scratch directory `dir`, on behalf of `helper`. While another compile is
    /// at it, this one goes without: waiting would leave a core idle for longer.
    pub fn build(
        &self,
        cut: &Cut,
        dir: &File,
        identity: &ToolIdentity,
        helper: &Task,
        runner: &dyn Runner,
    ) -> Option<Prefix> {
        let (files, key) = (PchFiles(self.inputs), self.key_of(cut));
        let _turn = files.turn(key, Duration::ZERO)?;
        if let Some(prefix) = self.find(cut) {
            return Some(prefix);
        }
        let [header, output, list] =
            ["built.h", "built.gch", "built.d"].map(|it| within(dir, it.as_ref()));
        let path = |file: &File| file.path(self.inputs.scratch);
        self.copy(FIRST_LINE, self.cuts.start, cut.offset, &path(&header))
            .ok()?;
        let started = Moment::now();
        let outcome = runner.run(&helper.child(self.build_step(&header, &output, &list)));
        outcome.exit_code()?;

        let scan = Scan::of_reader(fs::File::open(path(&header)).ok()?).ok()?;
        let is_fit =
            outcome.is_success() && outcome.messages.stderr.is_empty() && scan.hazard.is_none();
        let mut headers = listed_files(&list, self.inputs.scratch).unwrap_or_default();
        headers.retain(|header| !header.starts_with(self.inputs.scratch));
        let (inputs, call) = (self.inputs, self.call);
        let manifest = Manifest(vec![
            record_headers(
                inputs,
                call,
                identity,
                &headers,
                Vec::new(),
                vec![scan],
                started,
            )
            .ok()?,
            Recorder::confirm(&identity.files, &inputs.files, started).ok()?,
        ]);
        let keep = || {
            let digest = Digest::of_reader(fs::File::open(path(&output))?)?;
            files.keep(&path(&output), digest).map(|()| digest)
        };
        let value = StoredPrefix {
            file: is_fit.then(keep).transpose().ok()?,
            headers: headers.into_iter().map(PathBuf::into_os_string).collect(),
        };
        let record = Record { manifest, value };
        inputs.store().add(key, &record)?;
        Some(Prefix {
            cut: *cut,
            record,
            is_new: true,
        })
    }

    fn build_step(&self, header: &File, output: &File, list: &File) -> Step {
        let own = ["-x", "c++-header"].map(Arg::text).into_iter();
        let files = [
            Arg::file(header.clone()),
            Arg::text("-o"),
            Arg::file(output.clone()),
        ];
        let args = self
            .flags
            .iter()
            .cloned()
            .chain(own)
            .chain(files)
            .chain(header_list_args(list));
        let command = Command {
            program: self.call.command.program.clone(),
            args: args.collect(),
        };
        let mut step = Step::new(StepKind::PchBuild, Action::Spawn(command));
        step.policy.tool = self.call.step.policy.tool;
        Step {
            env: self.call.step.env.clone(),
            source: self.call.step.source.clone(),
            ..step
        }
    }

    /// Writes `first_lines` and then a stretch of the text to `copy`.
    pub fn copy(&self, first_lines: &[u8], start: u64, end: u64, copy: &Path) -> io::Result<()> {
        let mut text = fs::File::open(self.text.path(self.inputs.scratch))?;
        text.seek(SeekFrom::Start(start))?;
        let mut copy = fs::File::create(copy)?;
        copy.write_all(first_lines)?;
        io::copy(&mut text.take(end - start), &mut copy).map(drop)
    }
}

/// A file in a directory below the scratch directory.
pub fn within(dir: &File, name: &Path) -> File {
    File::scratch(dir.path.spelling().join(name))
}
