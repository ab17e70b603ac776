//! `cudrive env`.

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use super::output::{print, warn};
use crate::clients::{Shell, Variables, variables};
use crate::config::{BaseDir, Environment, Options, Settings};
use crate::error::{Error, Result};
use crate::provision::View;
use crate::toolchain::{HostOptions, Machine, Toolchain};

/// Make any build use cudrive: eval "$(cudrive env)", or cudrive env -- COMMAND
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The shell for which to print the variables
    #[arg(
        long,
        value_enum,
        default_value_t,
        ignore_case = true,
        conflicts_with = "command"
    )]
    shell: Shell,
    /// Run this command with the variables set, and print nothing
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    options: Options,
}

impl Args {
    pub fn run(self, env: &Environment) -> Result<ExitCode> {
        let settings = Settings::resolve(&self.options, None, env)?;
        let (view, mut variables) = adopt(&Machine::new(env, &settings))?;
        variables.extend(for_compiles(&self.options, &settings));
        if let Some((program, args)) = self.command.split_first() {
            return Ok(exec(Command::new(program).args(args), variables));
        }
        let script = self.shell.script(&variables);
        match (self.shell, env.var("GITHUB_ENV"), env.var("GITHUB_PATH")) {
            (Shell::Github, Some(variables_file), path_file) => {
                append(variables_file.into(), &script)?;
                // The runner puts this file's entries in front of any PATH that a step sets.
                if let Some(file) = path_file {
                    append(
                        file.into(),
                        &[view.bin().as_os_str().as_bytes(), b"\n"].concat(),
                    )?;
                }
            }
            _ => print(script)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The view of the selected toolchain, and the variables that make a build use it.
pub(super) fn adopt(machine: &Machine) -> Result<(View, Variables)> {
    let env = machine.env;
    super::install::on_demand(machine)?;
    // CMake's name for the host compiler. If that is a cross compiler, so are the build's links.
    let host = HostOptions {
        ccbin: (env.var("CUDAHOSTCXX").and_then(|name| machine.which(name))).map(Into::into),
        ..HostOptions::default()
    };
    let toolchain = Toolchain::resolve(machine, &host)?;
    if let Some(note) = machine.lock_note(&toolchain.toolkit) {
        warn(format!("cudrive: note: {note}\n"));
    }
    let view = View::ensure(machine, &toolchain)?;
    let variables = variables(machine, &toolchain, &view)?;
    Ok((view, variables))
}

/// The variables that stand for the options which concern each compile, and which no view keeps.
/// Their paths are absolute, since a build runs its compiles in other directories.
pub(super) fn for_compiles(options: &Options, settings: &Settings) -> Variables {
    let base_dir = (options.base_dir.as_ref()).and(settings.base_dir.as_ref());
    let base_dir = base_dir.map(|setting| match &setting.value {
        BaseDir::Auto => "auto".into(),
        BaseDir::Fixed(dir) => dir.into(),
    });
    let trace = options.trace.as_ref().and(settings.trace.as_ref());
    let mut variables = vec![
        ("CUDRIVE_BASE_DIR", base_dir),
        ("CUDRIVE_CACHE", options.no_cache.then(|| "off".into())),
        ("CUDRIVE_EXPLAIN", options.explain.then(|| "1".into())),
        ("CUDRIVE_TRACE", trace.map(Into::into)),
    ];
    variables.retain(|(_, value)| value.is_some());
    variables
}

pub(super) fn set_variables(command: &mut Command, variables: Variables) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// Runs the command in cudrive's place. It returns only if that cannot be started.
fn exec(command: &mut Command, variables: Variables) -> ExitCode {
    set_variables(command, variables);
    let error = command.exec();
    not_started(command, &error)
}

/// Says why a user's command could not be started, and gives the status that env(1) would.
pub(super) fn not_started(command: &Command, error: &std::io::Error) -> ExitCode {
    let program = command.get_program().display();
    warn(
        Error::new(format!("cannot run `{program}`: {error}"))
            .fix("name an installed program after --")
            .render(),
    );
    ExitCode::from(if error.kind() == ErrorKind::NotFound {
        127
    } else {
        126
    })
}

fn append(file: OsString, text: &[u8]) -> Result<()> {
    let mut file = fs_err::File::options()
        .append(true)
        .create(true)
        .open(file)?;
    Ok(file.write_all(text)?)
}
