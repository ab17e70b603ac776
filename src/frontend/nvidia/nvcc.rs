//! Runs the toolkit's own nvcc, and remembers its dry runs.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::args::{CommandLine, Opt};
use crate::config::Environment;
use crate::error::{Error, Result};
use crate::flags::nvcc_reads_variable;
use crate::frontend::Compilation;
use crate::store::Memo;
use crate::system::{Stamp, is_wrapper};
use crate::text::shell::double_quoted;
use crate::toolchain::{HostOrigin, Layout, Part, probe};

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
    /// The variables of `nvcc.profile` that get directories of the view, each with its flags.
    added_dirs: Vec<(&'static str, Vec<OsString>)>,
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
            added_dirs: Vec::new(),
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
        added_options.extend(target_dir_option(compilation).into_iter().flatten());
        Ok(Self {
            program,
            env: compilation.machine.env,
            added_options,
            added_dirs: view_dirs(compilation),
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
        for (name, flags) in &self.added_dirs {
            // The profile adds its own value to this one, and the shell reads the result.
            let mut words = vec![Vec::new()];
            words.extend(flags.iter().map(|flag| double_quoted(flag.as_bytes())));
            words.extend(env.var(name).map(|more| more.as_bytes().to_vec()));
            command.env(name, OsStr::from_bytes(&words.join(&b' ')));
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
                    &self.added_dirs,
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

/// The option that leads nvcc to the files of a cross compiler's platform. Left alone, nvcc takes
/// `targets/aarch64-linux` even where that is absent, and conda's then finds none of its tools.
fn target_dir_option(compilation: &Compilation) -> Option<[OsString; 2]> {
    let toolkit = &compilation.toolchain.toolkit;
    let files = toolkit.cross_files(&compilation.toolchain.host)?;
    let platform = match files.is_in_targets {
        true => &files.platform,
        false => &toolkit.platform,
    };
    (!toolkit.layout.is_wheels() && !compilation.request.has(Opt::TargetDir))
        .then(|| ["-target-dir".into(), platform.dir_name().into()])
}

/// The directories that the view has and nvcc's profile lacks. Libraries are searched before the
/// profile's, in which a wheel's nvcc finds no runtime, and headers after them.
fn view_dirs(compilation: &Compilation) -> Vec<(&'static str, Vec<OsString>)> {
    let (view, toolkit) = (compilation.view, &compilation.toolchain.toolkit);
    let flag = |flag: &str, dir: &Path| OsString::from_iter([flag.as_ref(), dir.as_os_str()]);
    let lib = match compilation.request.value(Opt::TargetDir) {
        Some(name) => view.root.join("targets").join(name).join("lib"),
        None => view.lib(),
    };
    let libraries = vec![flag("-L", &lib), flag("-L", &lib.join("stubs"))];
    let mut dirs = vec![("LIBRARIES", libraries)];
    let cross = toolkit.cross_files(&compilation.toolchain.host);
    if cross.is_some_and(|files| !files.is_in_targets) {
        dirs.push(("INCLUDES", vec![flag("-I", &view.include())]));
    } else if toolkit.layout == Layout::Wheels && toolkit.include_dirs.len() > 1 {
        // nvcc itself does not see cuDNN's or NCCL's wheel, so the user's `-isystem` must come first.
        dirs.push((
            "SYSTEM_INCLUDES",
            vec!["-isystem".into(), view.include().into()],
        ));
    }
    dirs
}
