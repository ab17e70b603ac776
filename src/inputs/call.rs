//! A step's command, with its program found and its flags understood.

use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::command_flags::{self, CommandFlags};
use super::context::InputContext;
use super::reason::Uncacheable;
use super::tool::ResolvedTool;
use crate::plan::{Action, Arg, Command, File, Piece, RootedPath, Step};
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

    /// Adds to `key` the tool, `args`, and what those stand for on this machine.
    pub fn describe(&self, args: &[Arg], key: &mut Key) {
        let debug = self.flags.has_debug_info();
        self.tool.describe(key);
        let mut roots = Vec::new();
        for arg in args {
            key.add("argument", spell(arg, debug, &mut roots));
        }
        // A tool may write any path that it is given into its output.
        for path in roots {
            key.add_named(
                "directory",
                format!("of the {}", path.root()),
                path.split().0.as_bytes(),
            );
        }
        if debug {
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

/// A word with a mark in place of each root's directory. Marks begin with a NUL, which no argument
/// can hold. `roots` gains a path for each directory that is left out.
fn spell<'a>(arg: &'a Arg, debug: bool, roots: &mut Vec<&'a RootedPath>) -> Vec<u8> {
    let mut rooted = |path: &'a RootedPath| match path.split() {
        (_, name) if path.scratch_name().is_some() => [b"\0scratch/", name.as_bytes()].concat(),
        (dir, whole) if dir.is_empty() => whole.as_bytes().to_vec(),
        (_, rest) => {
            if !roots.iter().any(|known| known.root() == path.root()) {
                roots.push(path);
            }
            [format!("\0{}", path.root()).as_bytes(), rest.as_bytes()].concat()
        }
    };
    let piece = |piece: &'a Piece| match piece {
        Piece::Text(text) => text.as_bytes().to_vec(),
        Piece::File(file) => rooted(&file.path),
        Piece::Path(path) => rooted(path),
        Piece::ScratchDir => b"\0scratch".to_vec(),
        Piece::SteadyPath(name) => [b"\0steady/", name.as_os_str().as_bytes()].concat(),
        Piece::Location(path) if debug => path.as_os_str().as_bytes().to_vec(),
        Piece::Location(_) => b"\0location".to_vec(),
    };
    arg.0.iter().flat_map(piece).collect()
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
