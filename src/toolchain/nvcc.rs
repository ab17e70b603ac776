//! The toolkit's own nvcc, and its dry run.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Machine, probe};
use crate::args::CommandLine;
use crate::config::Environment;
use crate::error::{Error, Result};
use crate::system::Stamp;
use crate::system::is_wrapper;
use crate::text::shell::double_quoted;
use crate::text::starts_with_any;

/// A dry run takes a tenth of a second. This leaves room for a machine that is far overloaded.
const PATIENCE: Duration = Duration::from_secs(120);

/// The variables that nvcc, or the host compiler that it probes, reads: by how their names start
/// and end. So a new terminal or CI job, which changes others, finds its dry run remembered.
const READ_IF_STARTS: &[&str] = &[
    "NV",
    "_NV",
    "__NV",
    "_TARGET_",
    "_CUDA",
    "CUDA",
    "CICC",
    "GCC_",
    "CCC_",
    "COMPILER_PATH",
    "PATH",
    "CPATH",
    "LD_",
    "LC_",
    "LANG",
];
const READ_IF_ENDS: &[&str] = &["_FLAGS", "INCLUDES", "LIBRARIES", "INCLUDE_PATH"];

fn is_read(name: &[u8], profile: &[u8]) -> bool {
    let mut named_in_profile = profile.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    starts_with_any(OsStr::from_bytes(name), READ_IF_STARTS)
        || READ_IF_ENDS
            .iter()
            .any(|end| name.ends_with(end.as_bytes()))
        || named_in_profile.any(|word| word == name)
}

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
            let flag = [b"-L", dir.as_os_str().as_bytes()].concat();
            let mut libraries = [b" ", &double_quoted(&flag)[..]].concat();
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
        command
            .output()
            .map_err(|error| Error::cannot_run(self.program, &error))
    }

    fn output_in_time(&self, command: &Command, cwd: &Path) -> Result<Output> {
        let vars = command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?)));
        let command = duct::cmd(self.program, command.get_args())
            .dir(cwd)
            .full_env(vars);
        probe::run(&command.stdin_null(), PATIENCE).map_err(|error| match error.kind() {
            ErrorKind::TimedOut => {
                Error::new(format!("{} --dryrun gave {error}", self.program.display())).fix(
                    "check that the host compiler answers `--version`, and run `cudrive doctor`",
                )
            }
            _ => Error::cannot_run(self.program, &error),
        })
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
            command.env("TMPDIR", temp_dir);
            match self.output_in_time(&command, &machine.env.cwd) {
                Ok(output) if output.status.success() => Ok(DryRun {
                    text: output.stderr,
                    temp_dir: temp_dir.into(),
                }),
                refused_or_broken => Err(refused_or_broken),
            }
        };
        let answer = match host.filter(|host| !is_wrapper(host)) {
            Some(host) => {
                let profile =
                    std::fs::read(self.program.with_file_name("nvcc.profile")).unwrap_or_default();
                let vars: Vec<_> = machine
                    .env
                    .vars
                    .iter()
                    .filter(|(name, _)| is_read(name.as_bytes(), &profile))
                    .collect();
                let question = (
                    &words,
                    vars,
                    &self.library_dir,
                    host,
                    Stamp::at(host),
                    &profile,
                );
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
