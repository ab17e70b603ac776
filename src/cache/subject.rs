//! A step as the cache sees it: whether its result may be stored, and under which key.

use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::digest::{Digest, Key};
use super::files::Files;
use super::flags::CommandFlags;
use super::intermediates::Intermediates;
use super::tool::Tool;
use super::verdict::Uncacheable;
use crate::config::Environment;
use crate::plan::{Action, Arg, Builtin, Command, File, Piece, Step, StepKind};
use crate::text::{joined, starts_with_any};

/// How much of what a step reads is known beforehand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Reads {
    ItsInputs,
    /// gcc or clang, which find headers as they go.
    Headers,
}

fn reads(kind: StepKind) -> Result<Reads, Uncacheable> {
    use StepKind as K;
    match kind {
        K::Preprocess | K::HostCompile | K::ClangDevice | K::ClangHost => Ok(Reads::Headers),
        K::ModuleId | K::Depfile | K::Cudafe | K::Cicc | K::Ptxas | K::Fatbinary | K::Rewrite => {
            Ok(Reads::ItsInputs)
        }
        K::Stdin | K::Nvlink | K::Link | K::Archive | K::Publish | K::Run => {
            Err(Uncacheable::Final)
        }
        K::Unknown => Err(Uncacheable::UnknownTool),
    }
}

/// A step that starts a program.
pub struct Call<'a> {
    pub command: &'a Command,
    pub tool: Tool<'a>,
    pub flags: CommandFlags,
}

pub struct Subject<'a> {
    pub step: &'a Step,
    /// `None` for a step that cudrive does itself.
    pub call: Option<Call<'a>>,
    env: &'a Environment,
}

impl<'a> Subject<'a> {
    pub fn of(step: &'a Step, env: &'a Environment, files: &Files) -> Result<Self, Uncacheable> {
        let is_compiler = reads(step.kind)? == Reads::Headers;
        let call = match &step.action {
            // It takes less than a lookup, and would miss in every other directory.
            Action::Builtin(Builtin::ModuleId { .. }) => return Err(Uncacheable::Final),
            Action::Shell(_) => return Err(Uncacheable::Shell),
            Action::Builtin(_) => None,
            Action::Spawn(command) => Some(Call {
                command,
                tool: Tool::find(command.program.spelling(), step, is_compiler, env)?,
                flags: CommandFlags::of(
                    command,
                    step.policy.tool.ok_or(Uncacheable::UnknownTool)?,
                    files,
                )?,
            }),
        };
        let is_scratch = |file: &File| file.is_scratch();
        // Preprocessing a scratch file puts its random path into the text.
        let names_scratch = step.kind == StepKind::Preprocess && step.inputs.iter().any(is_scratch);
        let prints_its_text = step.kind == StepKind::Preprocess && step.outputs.is_empty();
        if names_scratch || prints_its_text || !step.outputs.iter().all(is_scratch) {
            return Err(Uncacheable::DirectOutput);
        }
        Ok(Self { step, call, env })
    }

    pub fn compiler(&self) -> Option<&Call<'a>> {
        self.call.as_ref().filter(|call| call.tool.is_compiler)
    }

    /// The files outside the scratch directory whose content is in the key.
    pub fn user_files(&self) -> impl Iterator<Item = &Path> {
        let inputs = self.step.inputs.iter().filter_map(File::outside_scratch);
        let named = self.call.iter().flat_map(|call| &call.flags.named_files);
        let is_new = |path: &&_| {
            !self
                .step
                .inputs
                .contains(&File::workspace(Path::to_owned(path)))
        };
        inputs.chain(named.map(|path| path.as_path()).filter(is_new))
    }

    /// The directories that the command names, or whose files it does.
    pub fn searched_dirs(&self) -> impl Iterator<Item = &Path> {
        let named = self.compiler().into_iter().flat_map(|call| {
            let flags = ["-I", "-iquote", "-isystem", "-idirafter"];
            flags.into_iter().flat_map(|flag| call.flags.values(flag))
        });
        let holders = self.user_files().filter_map(Path::parent);
        named.map(Path::new).chain(holders).chain([Path::new("")])
    }

    pub fn key(&self, files: &Files, scratch: &Intermediates) -> Result<Key, Uncacheable> {
        let mut key = Key::new("step");
        key.add("kind", self.step.kind.to_string());
        if let Action::Builtin(builtin) = &self.step.action {
            key.add("builtin", format!("{builtin:?}"));
            key.add(
                "source",
                self.step
                    .source
                    .as_deref()
                    .unwrap_or("".as_ref())
                    .as_os_str()
                    .as_bytes(),
            );
        }
        if let Some(call) = &self.call {
            call.describe(&call.command.args, self.env, &mut key);
        }
        let mut add_input = |name: &Path, digest: Option<Digest>| {
            let digest = digest.ok_or_else(|| Uncacheable::SpecialInput(name.to_owned()))?;
            key.add(
                "input",
                [name.as_os_str().as_bytes(), digest.to_string().as_bytes()].join(&b'='),
            );
            Ok(())
        };
        for path in self.user_files() {
            add_input(
                path,
                files
                    .status(path)
                    .and_then(|status| files.digest(path, status)),
            )?;
        }
        for name in scratch_names(&self.step.inputs) {
            add_input(name.as_ref(), scratch.digest(name))?;
        }
        scratch_names(&self.step.outputs).for_each(|name| key.add("output", name.as_bytes()));
        Ok(key)
    }
}

pub use crate::plan::scratch_names;

impl Call<'_> {
    /// Adds the tool, `args`, and what those stand for on this machine.
    pub fn describe<'a>(
        &self,
        args: impl IntoIterator<Item = &'a Arg>,
        env: &Environment,
        key: &mut Key,
    ) {
        let debug = self.flags.has_debug_info();
        self.tool.describe(key);
        args.into_iter()
            .for_each(|arg| key.add("argument", spell(arg, debug)));
        if debug {
            // Compilers take the directory from PWD where that leads to the same place.
            key.add("directory", env.cwd.as_os_str().as_bytes());
            key.add(
                "directory",
                self.tool.var("PWD").unwrap_or_default().as_bytes(),
            );
        }
        if self.flags.is_for_this_processor() {
            key.add("processor", processor());
        }
    }
}

/// A word with marks for what varies. They begin with a NUL, which no argument can hold.
fn spell(arg: &Arg, debug: bool) -> Vec<u8> {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => text.as_bytes().to_vec(),
        Piece::File(File { path, .. }) | Piece::Path(path) => path
            .resolve("\0scratch".as_ref())
            .as_os_str()
            .as_bytes()
            .to_vec(),
        Piece::ScratchDir => b"\0scratch".to_vec(),
        Piece::SteadyPath(name) => [b"\0steady/", name.as_os_str().as_bytes()].concat(),
        Piece::Location(path) if debug => path.as_os_str().as_bytes().to_vec(),
        Piece::Location(_) => b"\0location".to_vec(),
    };
    arg.0.iter().flat_map(piece).collect()
}

/// The kernel's account of the first processor, which is what `native` is worked out from.
fn processor() -> String {
    const TELLING: [&str; 9] = [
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
        first.filter(|line| starts_with_any(line.as_ref(), &TELLING)),
        "\n",
    )
}
