//! Translates an nvcc command into one that clangd reads.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::database::NvccCall;
use crate::args::{CommandLine, InputKind, Request};
use crate::config::{Environment, Origin, Setting, Settings};
use crate::cuda::FrontEndKind;
use crate::error::Result;
use crate::frontend::clang::{ClangFacts, editor_flags};
use crate::provision::View;
use crate::system::files;
use crate::toolchain::{HostOptions, Machine, Toolchain, Toolkit};

/// What decides an entry's toolchain: its compiler, its own `--toolkit`, and its host compiler.
type ToolchainChoice = (PathBuf, Option<OsString>, Option<OsString>);

/// An entry's command for clangd, or why this one cannot be translated. Other entries may still be sound.
pub type Translated = Result<Vec<OsString>>;

/// Translates the entries of one compilation database.
pub struct Translator<'a> {
    machine: Machine<'a>,
    /// The toolchains found so far. A database has thousands of entries, and seldom more than one.
    resolved: HashMap<ToolchainChoice, (Toolchain, View)>,
}

impl<'a> Translator<'a> {
    /// The settings to translate under. Quirks depend on the release of clang, which here is that
    /// of clangd, unless `--clang` names another.
    pub fn settings(machine: &Machine) -> Settings {
        let origin = || Origin::Option("compdb");
        let clangd = || {
            Some(Setting {
                value: machine.clangd()?.into(),
                origin: origin(),
            })
        };
        let named = (machine.settings.clang.clone())
            .filter(|clang| matches!(clang.origin, Origin::Option(_)));
        Settings {
            front_end: Some(Setting {
                value: FrontEndKind::Clang,
                origin: origin(),
            }),
            clang: named
                .or_else(clangd)
                .or_else(|| machine.settings.clang.clone()),
            ..machine.settings.clone()
        }
    }

    pub fn new(machine: Machine<'a>) -> Self {
        Self {
            machine,
            resolved: HashMap::new(),
        }
    }

    /// Translates one entry, whose absolute `directory` is given. The outer error holds for the
    /// whole database.
    pub fn translate(&mut self, nvcc: NvccCall, directory: &Path) -> Result<Translated> {
        let env = Environment {
            cwd: directory.to_owned(),
            ..self.machine.env.clone()
        };
        let CommandLine { own, request } = match CommandLine::parse(nvcc.args, &env) {
            Ok(line) => line,
            Err(error) => return Ok(Err(error)),
        };
        let machine = &self.machine;
        let choice = (
            files::program_from(directory, &nvcc.compiler),
            own.options.toolkit,
            HostOptions::of(&request).ccbin,
        );
        let (toolchain, view) = match self.resolved.entry(choice) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let resolved = resolve(machine, new.key(), directory)?;
                new.insert(resolved)
            }
        };
        let kind = kind_of(&request);
        let flags = editor_flags(
            &request,
            &ClangFacts::probe(machine, toolchain, view, &request)?,
            kind,
        )?;
        let driver = if kind == InputKind::C {
            "clang"
        } else {
            "clang++"
        };
        Ok(Ok([
            vec![driver.into()],
            flags,
            vec!["-c".into(), nvcc.file.into()],
        ]
        .concat()))
    }
}

/// The toolchain and the view for an entry. A database may come from a container, so the default
/// replaces whatever it names that this machine lacks.
fn resolve(
    machine: &Machine,
    (compiler, toolkit, ccbin): &ToolchainChoice,
    directory: &Path,
) -> Result<(Toolchain, View)> {
    let toolkit = match (&machine.settings.toolkit, toolkit) {
        (
            Some(Setting {
                origin: Origin::Option(_),
                ..
            }),
            _,
        ) => machine.select()?,
        (_, Some(named)) => select_named(machine, named, directory)?,
        (_, None) => toolkit_of(machine, compiler).map_or_else(|| machine.select(), Ok)?,
    };
    let ccbin = ccbin
        .as_ref()
        .map(|ccbin| files::program_from(directory, ccbin.as_ref()).into_os_string());
    let ccbin = ccbin.filter(|ccbin| machine.named_host(&toolkit, Some(ccbin)).is_ok());
    let toolchain = Toolchain::for_toolkit(
        machine,
        toolkit,
        &HostOptions {
            ccbin,
            ..HostOptions::default()
        },
    )?;
    let view = View::ensure(machine, &toolchain)?;
    Ok((toolchain, view))
}

/// The toolkit that an entry's own `--toolkit` names.
fn select_named(machine: &Machine, named: &OsString, directory: &Path) -> Result<Toolkit> {
    let env = Environment {
        cwd: directory.to_owned(),
        ..machine.env.clone()
    };
    let toolkit = Some(Setting {
        value: named.clone(),
        origin: Origin::Option("--toolkit"),
    });
    Machine::new(
        &env,
        &Settings {
            toolkit,
            ..machine.settings.clone()
        },
    )
    .select()
}

/// The toolkit that an entry's compiler belongs to.
fn toolkit_of(machine: &Machine, compiler: &Path) -> Option<Toolkit> {
    machine
        .on_path(machine.which(compiler)?)
        .into_iter()
        .flatten()
        .next()
}

/// The language to read an entry in. One for a header has no input that nvcc knows, and reads best as CUDA.
fn kind_of(request: &Request) -> InputKind {
    match request.inputs().map(|input| input.kind).next() {
        Some(kind @ (InputKind::C | InputKind::Cxx))
            if request.inputs().all(|input| input.kind != InputKind::Cuda) =>
        {
            kind
        }
        _ => InputKind::Cuda,
    }
}
