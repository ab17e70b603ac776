//! A step's command, with its program found and its flags understood.

use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::command_flags::{self, CommandFlags};
use super::context::InputContext;
use super::places::Spelling;
use super::reason::Uncacheable;
use super::tool::ResolvedTool;
use crate::flags::FlagEffect;
use crate::plan::{Action, Arg, Command, File, RootedPath, Step};
use crate::store::Key;
use crate::text::{joined, starts_with_any};

/// A step that starts a program, as it would run on this machine.
pub struct ToolCall<'a> {
    pub step: &'a Step,
    pub command: &'a Command,
    pub tool: ResolvedTool<'a>,
    pub flags: CommandFlags,
    cwd: &'a Path,
}

impl<'a> ToolCall<'a> {
    /// The step's call, or why what it reads cannot be known.
    pub fn of(step: &'a Step, inputs: &InputContext<'a>) -> Result<Self, Uncacheable> {
        let (command, family) = match (&step.action, step.policy.tool) {
            (Action::Spawn(command), Some(family)) => (command, family),
            (Action::Shell(_), _) => return Err(Uncacheable::Shell),
            _ => return Err(Uncacheable::UnknownTool),
        };
        Ok(Self {
            step,
            command,
            tool: ResolvedTool::find(command.program.spelling(), family, step, inputs.env)?,
            flags: CommandFlags::of(command, family, &inputs.files)?,
            cwd: &inputs.env.cwd,
        })
    }

    /// The files that flags name, and that are not among the step's inputs.
    pub fn undeclared_files(&self) -> impl Iterator<Item = &Path> {
        let named = self.flags.named_files.iter().map(Path::new);
        named.filter(|path| !self.is_input(path.as_os_str()))
    }

    /// The flags that can change which programs a compiler runs, and where it looks for headers.
    pub(super) fn probe_flags(&self) -> Vec<OsString> {
        command_flags::for_probe(self.command, |word| self.is_input(word))
    }

    fn is_input(&self, word: &OsStr) -> bool {
        let mut inputs = self.step.inputs.iter().filter_map(File::outside_scratch);
        inputs.any(|path| path == word)
    }

    /// Adds to `key` the tool, `args`, and what those stand for on this machine, with every path in full.
    pub fn describe(&self, args: &[Arg], key: &mut Key) {
        self.describe_in(&mut Spelling::default(), args, key);
    }

    /// The same, but without the places that `spelling` leaves out.
    pub fn describe_in(&self, spelling: &mut Spelling, args: &[Arg], key: &mut Key) {
        self.tool.describe(spelling, key);
        let is_mention = |path: &RootedPath| self.step.inputs.iter().all(|it| it.path != *path);
        let is_idle = |dir: &Path| {
            let effects = [
                FlagEffect::SearchesHeaders,
                FlagEffect::NamesUnreadDirectory,
            ];
            let mut values = effects
                .into_iter()
                .flat_map(|it| self.flags.values_with(it));
            values.any(|value| value.as_bytes().starts_with(dir.as_os_str().as_bytes()))
        };
        for arg in args {
            key.add("argument", spelling.of_arg(arg, is_mention, is_idle));
        }
        // cicc's intermediate code names its directory even with no debug information.
        let records_cwd =
            self.flags.has_debug_info() || self.flags.has_effect(FlagEffect::WritesIr);
        if records_cwd && !spelling.has_steady_cwd {
            // Compilers take the directory from PWD where that leads to the same place.
            key.add_named(
                "directory",
                "of the compile",
                self.cwd.as_os_str().as_bytes(),
            );
            key.add_named(
                "variable",
                "PWD",
                self.tool.var("PWD").unwrap_or_default().as_bytes(),
            );
        }
        if self.flags.is_for_this_processor() {
            key.add("processor", processor());
        }
    }
}

/// The kernel's account of the first processor, which is what `native` is worked out from.
fn processor() -> String {
    const IDENTIFYING_LINES: [&str; 9] = [
        "vendor_id",
        "cpu family",
        "model",
        "stepping",
        "cache size",
        "flags",
        "Features",
        "CPU ",
        "cpuid",
    ];
    let lines = std::fs::File::open("/proc/cpuinfo").map(|file| BufReader::new(file).lines());
    let first = lines
        .into_iter()
        .flatten()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    joined(
        first.filter(|line| starts_with_any(line.as_ref(), &IDENTIFYING_LINES)),
        "\n",
    )
}
