//! The toolkit's own nvcc, and its dry run.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde::{Deserialize, Serialize};

use super::{Machine, Stamp, is_wrapper};
use crate::args::CommandLine;
use crate::config::Environment;
use crate::error::{Error, Result};

/// Variables that change from call to call and that nvcc does not read. A remembered dry run is
/// keyed on all others, since a profile can name any.
const VOLATILE: &[&str] = &[
    "_",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "TMPDIR",
    "MAKEFLAGS",
    "MFLAGS",
    "MAKELEVEL",
    "CARGO_MAKEFLAGS",
];

pub struct Nvcc<'a> {
    pub program: &'a Path,
    /// Searched before the profile's directories, in which a wheel's nvcc finds no runtime.
    pub library_dir: Option<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DryRun {
    pub text: Vec<u8>,
    /// The directory in which the text places scratch files.
    pub temp_dir: OsString,
}

impl Nvcc<'_> {
    /// `words` already hold what the flag variables add.
    pub fn command(&self, words: &[OsString], env: &Environment) -> Command {
        let mut command = Command::new(self.program);
        command
            .args(words)
            .current_dir(&env.cwd)
            .env_clear()
            .envs(&env.vars);
        for name in CommandLine::FLAG_VARIABLES {
            command.env_remove(name);
        }
        if let Some(dir) = &self.library_dir {
            // The profile adds its own value to this one, and the shell reads the result.
            let mut libraries = b" \"-L".to_vec();
            for &byte in dir.as_os_str().as_bytes() {
                libraries.extend(
                    b"\"\\$`"
                        .contains(&byte)
                        .then_some(b'\\')
                        .into_iter()
                        .chain([byte]),
                );
            }
            libraries.push(b'"');
            libraries.extend(
                env.var("LIBRARIES")
                    .map(|more| [b" ", more.as_bytes()].concat())
                    .unwrap_or_default(),
            );
            command.env("LIBRARIES", std::ffi::OsStr::from_bytes(&libraries));
        }
        command
    }

    pub fn output(&self, command: &mut Command) -> Result<Output> {
        command.output().map_err(|error| self.cannot_run(&error))
    }

    pub fn cannot_run(&self, error: &std::io::Error) -> Error {
        let fix = match error.kind() {
            std::io::ErrorKind::ArgumentListTooLong => {
                "move macros into a header for -include, or objects into an archive"
            }
            _ => "check that the toolkit is for this machine, with `cudrive doctor`",
        };
        Error::new(format!("cannot run {}: {error}", self.program.display())).fix(fix)
    }

    /// What nvcc would do, or its refusal. The answer is remembered if `host`, the compiler that
    /// nvcc probes, is given.
    pub fn dry_run(
        &self,
        machine: &Machine,
        words: &[OsString],
        temp_dir: &Path,
        host: Option<&Path>,
    ) -> Result<Result<DryRun, Output>> {
        let words = [&["--dryrun".into()], words].concat();
        let ask = || {
            let mut command = self.command(&words, machine.env);
            match self.output(command.env("TMPDIR", temp_dir).stdin(Stdio::null())) {
                Ok(output) if output.status.success() => Ok(DryRun {
                    text: output.stderr,
                    temp_dir: temp_dir.into(),
                }),
                refused_or_broken => Err(refused_or_broken),
            }
        };
        let answer = match host.filter(|host| !is_wrapper(host)) {
            Some(host) => {
                let is_steady = |name: &OsString| {
                    !VOLATILE.iter().any(|volatile| name == volatile)
                        && !name.as_bytes().starts_with(b"CUDRIVE_")
                };
                let vars: Vec<_> = machine
                    .env
                    .vars
                    .iter()
                    .filter(|(name, _)| is_steady(name))
                    .collect();
                let stamps = [host, &self.program.with_file_name("nvcc.profile")].map(Stamp::of);
                let question = (&words, vars, &self.library_dir, host, stamps);
                machine
                    .memo
                    .remember_resting_on(self.program, &question, || {
                        ask().map(|answer| (answer, Vec::new()))
                    })
            }
            None => ask(),
        };
        answer.map_or_else(|refusal| refusal.map(Err), |answer| Ok(Ok(answer)))
    }
}
