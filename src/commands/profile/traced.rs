//! Runs a build command with tracing on, and outlives an interrupt so that its profile can be shown.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::page::check_apart;
use crate::commands::env::{adopt, for_compiles, not_started, set_variables};
use crate::commands::output::warn;
use crate::config::{Environment, Options, Pin, Settings};
use crate::error::{Error, Result};
use crate::profile::{CommandRun, Trace};
use crate::run::check_trace;
use crate::system::is_ignored;
use crate::toolchain::Machine;

/// A build that is to be profiled.
pub struct Build<'a> {
    /// The program and its arguments.
    pub words: &'a [OsString],
    pub options: &'a Options,
    /// The file of `--html`.
    pub page: Option<&'a Path>,
    /// Whether its standard output may go where the report goes. Otherwise it joins standard error.
    pub shares_stdout: bool,
}

pub enum Outcome {
    Ran {
        trace: Result<Trace>,
        ending: Ending,
    },
    /// The reason has been shown.
    NotStarted(ExitCode),
}

/// How a build's command has ended.
pub struct Ending {
    pub run: CommandRun,
    /// The signal that ended it, if cudrive got the same.
    interrupt: Option<libc::c_int>,
}

impl Ending {
    /// The command's exit status. After an interrupt cudrive ends by it too, so that a calling script stops.
    pub fn pass_on(self) -> ExitCode {
        if let Some(signal) = self.interrupt {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
        self.run.status.into()
    }
}

impl Build<'_> {
    pub fn run(&self, env: &Environment) -> Result<Outcome> {
        let settings = Settings::resolve(self.options, None, env)?;
        let mut command = self.command(env, &settings)?;
        let temporary;
        let path = match &settings.trace {
            Some(path) => path.as_path(),
            None => {
                temporary = tempfile::NamedTempFile::with_prefix("cudrive-trace-")?;
                temporary.path()
            }
        };
        if path.exists() && !path.is_file() {
            let cause = format!("the trace {} could not be read back", path.display());
            return Err(Error::new(cause).fix("give --trace a plain file"));
        }
        // A long build should not run for a trace that will be refused, or overwritten.
        if path.exists() {
            Trace::read(path)?;
        }
        check_trace(path)?;
        check_apart(self.page, path)?;
        command.env("CUDRIVE_TRACE", path);

        let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter();
        let caught = fatal.filter(|&signal| !is_ignored(signal)).chain([SIGCHLD]);
        let mut signals = SignalsInfo::<WithRawSiginfo>::new(caught)?;
        let (date, start, cpu_before) = (SystemTime::now(), Instant::now(), children_cpu());
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(error) => return Ok(Outcome::NotStarted(not_started(&command, &error))),
        };
        let (status, interrupts) = wait(&mut child, &mut signals)?;
        let by_signal = status.signal().map(|signal| 128 + signal);
        let ending = Ending {
            run: CommandRun {
                status: status.code().or(by_signal).unwrap_or(1) as u8,
                wall: start.elapsed().as_secs_f64(),
                cpu: children_cpu() - cpu_before,
            },
            interrupt: status.signal().filter(|it| interrupts.contains(it)),
        };
        // A trace of the user's may hold earlier builds, and a build may clean away the file.
        let mut trace = match path.exists() {
            true => Trace::read(path),
            false => Ok(Trace::default()),
        };
        if let Ok(trace) = &mut trace {
            trace.keep_from(
                date.duration_since(UNIX_EPOCH)
                    .unwrap_or_default()
                    .as_micros() as u64,
            );
        }
        Ok(Outcome::Ran { trace, ending })
    }

    /// The command as `cudrive env -- COMMAND` would run it, with the options that reach compiles by variables.
    fn command(&self, env: &Environment, settings: &Settings) -> Result<Command> {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        if !self.shares_stdout {
            command.stdout(io::stderr());
        }
        let options = self.options;
        let chooses = options.toolkit.is_some()
            || options.frontend.is_some()
            || options.clang.is_some()
            || options.sysroot_for_search.is_some()
            || options.install_toolkit;
        let home = env.var("CUDA_HOME").map(Path::new);
        let is_adopted = home.is_some_and(|home| home.join(Pin::FILE).is_file());
        if chooses || !is_adopted {
            match adopt(&Machine::new(env, settings)) {
                Ok((_, variables)) => set_variables(&mut command, variables),
                Err(error) if chooses => return Err(error),
                // A build that was configured with cudrive has its own way to a toolkit.
                Err(error) => warn(format!(
                    "cudrive: note: the build runs without `cudrive env`: {}\n",
                    error.cause.lines().next().unwrap_or_default()
                )),
            }
        }
        set_variables(&mut command, for_compiles(options, settings));
        Ok(command)
    }
}

/// Waits for the command, and passes signals on to it. Returns its status, and those signals.
fn wait(
    child: &mut Child,
    signals: &mut SignalsInfo<WithRawSiginfo>,
) -> io::Result<(ExitStatus, Vec<libc::c_int>)> {
    let mut interrupts = Vec::new();
    loop {
        for info in signals.wait().filter(|info| info.si_signo != SIGCHLD) {
            interrupts.push(info.si_signo);
            // Ctrl-C reaches the command by itself, and a second one would cut its clean-up short.
            let is_typed = info.si_code == libc::SI_KERNEL && info.si_signo != SIGHUP;
            if let Some(signal) = Signal::from_named_raw(info.si_signo).filter(|_| !is_typed) {
                let _ = kill_process(Pid::from_child(child), signal);
            }
        }
        if let Some(status) = child.try_wait()? {
            interrupts.extend(signals.pending().map(|info| info.si_signo));
            return Ok((status, interrupts));
        }
    }
}

/// The CPU seconds of all the processes that this one has waited for, with those that they waited for.
fn children_cpu() -> f64 {
    // SAFETY: all zeroes is a valid `rusage`, and the call only fills it in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}
