//! Runs the toolkit's own nvcc, and remembers its dry runs.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::args::CommandLine;
use crate::config::Environment;
use crate::error::{Error, Result};
use crate::flags::nvcc_reads_variable;
use crate::frontend::Compilation;
use crate::store::Memo;
use crate::system::{Stamp, is_wrapper};
use crate::text::shell::double_quoted;
use crate::toolchain::{HostOrigin, Part, probe};

/// How long a dry run may take. It needs a tenth of a second, so this leaves
/// room for a machine that is far overloaded.
const DRY_RUN_TIMEOUT: Duration = Duration::from_secs(120);

/// Whether a variable can change a dry run. `profile` is the text of `nvcc.profile`, which may name
/// any. Only these are part of a remembered dry run's key, so a new terminal or CI job finds it.
fn affects_dry_run(name: &OsStr, profile: &[u8]) -> bool {
    let mut named_in_profile = profile.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    nvcc_reads_variable(name) || named_in_profile.any(|word| word == name.as_bytes())
}

/// The toolkit's nvcc, with what cudrive adds to each command for it.
pub struct Nvcc<'a> {
    program: &'a Path,
    pub env: &'a Environment,
    /// The options that pass on cudrive's choices. They go before the user's.
    added_options: Vec<OsString>,
    /// A directory to search before those of `nvcc.profile`, in which a wheel's nvcc finds no runtime.
    library_dir: Option<PathBuf>,
}

/// What a successful `nvcc --dryrun` printed.
#[derive(Debug, Serialize, Deserialize)]
pub struct DryRun {
    pub text: Vec<u8>,
    /// The directory in which the text places scratch files.
    pub temp_dir: OsString,
}

impl<'a> Nvcc<'a> {
    /// An nvcc to whose commands nothing is added.
    pub fn bare(program: &'a Path, env: &'a Environment) -> Self {
        Self {
            program,
            env,
            added_options: Vec::new(),
            library_dir: None,
        }
    }

    /// An nvcc that uses the compilation's host compiler, and the headers and libraries of its view.
    pub fn for_compilation(compilation: &Compilation<'a>) -> Result<Self> {
        let (toolkit, host) = (&compilation.toolchain.toolkit, &compilation.toolchain.host);
        let program = (toolkit.path(Part::Nvcc))
            .ok_or_else(|| Error::new(format!("{toolkit} has no nvcc")))?;
        let mut added_options: Vec<OsString> = Vec::new();
        // CUDA 12.0 does not read NVCC_CCBIN itself.
        if matches!(host.origin, HostOrigin::Variable | HostOrigin::Substitute) {
            added_options.extend(["-ccbin".into(), host.program.clone().into()]);
        }
        if let Some(dir) = compilation.view.include_first() {
            let escaped = dir.as_os_str().as_bytes().replace(",", "\\,");
            added_options.extend(["-I".into(), OsStr::from_bytes(&escaped).into()]);
        }
        Ok(Self {
            program,
            env: compilation.machine.env,
            added_options,
            library_dir: Some(compilation.view.lib()),
        })
    }

    /// The command that gives nvcc `words`.
    pub fn command(&self, words: &[OsString]) -> Command {
        self.with_arguments(&[&self.added_options, words].concat())
    }

    /// The command with exactly these arguments. They already hold what the flag variables add.
    fn with_arguments(&self, words: &[OsString]) -> Command {
        let env = self.env;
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
            command.env("LIBRARIES", OsStr::from_bytes(&libraries));
        }
        command
    }

    /// Runs nvcc on `words`, with both streams captured.
    pub fn output(&self, words: &[OsString], stdin: Stdio) -> Result<Output> {
        self.command(words)
            .stdin(stdin)
            .output()
            .map_err(|error| Error::cannot_run(self.program, &error))
    }

    /// Runs a dry run, and kills it after [`DRY_RUN_TIMEOUT`].
    fn output_in_time(&self, command: &Command) -> Result<Output> {
        let vars = command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?)));
        let command = duct::cmd(self.program, command.get_args())
            .dir(&self.env.cwd)
            .full_env(vars);
        probe::run(&command.stdin_null(), DRY_RUN_TIMEOUT).map_err(|error| match error.kind() {
            ErrorKind::TimedOut => {
                Error::new(format!("{} --dryrun gave {error}", self.program.display())).fix(
                    "check that the host compiler answers `--version`, and run `cudrive doctor`",
                )
            }
            _ => Error::cannot_run(self.program, &error),
        })
    }

    /// Asks nvcc what it would do for `words`. The inner error is its output if it refuses. The
    /// answer is remembered only if `host`, the compiler that nvcc probes, is given.
    pub fn dry_run(
        &self,
        memo: &Memo,
        words: &[OsString],
        temp_dir: &Path,
        host: Option<&Path>,
    ) -> Result<Result<DryRun, Output>> {
        let words = [&["--dryrun".into()], &self.added_options[..], words].concat();
        let ask = || {
            let mut command = self.with_arguments(&words);
            command.env("TMPDIR", temp_dir);
            match self.output_in_time(&command) {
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
                let vars: Vec<_> = self
                    .env
                    .vars
                    .iter()
                    .filter(|(name, _)| affects_dry_run(name, &profile))
                    .collect();
                let depends_on = (
                    &words,
                    vars,
                    self.library_dir.as_deref().map(Path::as_os_str),
                    host.as_os_str(),
                    Stamp::at(host),
                    &profile,
                );
                memo.remember_resting_on(self.program, &depends_on, || {
                    ask().map(|answer| (answer, Vec::new()))
                })
            }
            None => ask(),
        };
        answer.map_or_else(|refusal| refusal.map(Err), |answer| Ok(Ok(answer)))
    }
}
