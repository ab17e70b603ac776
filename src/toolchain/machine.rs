//! The machine as a value: what every lookup and probe starts from.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::search_root::SearchRoot;
use super::{Clang, Part, probe};
use crate::config::{Environment, Lock, Origin, Setting, Settings};
use crate::error::{Error, Limit, Result};
use crate::store::{CacheDir, Memo};
use crate::system::{files, lock};

/// How long a tool may take to describe itself.
const ANSWER_TIME_LIMIT: Duration = Duration::from_secs(5);

/// A variable that is set for every probe, so that a cudrive behind a wrapper script does not probe
/// that script again.
pub(super) const PROBING_VARIABLE: &str = "CUDRIVE_PROBING";

/// The machine as cudrive sees it: its environment and settings, and the means to find and ask its
/// tools.
pub struct Machine<'a> {
    pub env: &'a Environment,
    pub settings: &'a Settings,
    /// `None` if the cache is off.
    pub cache_dir: Option<Arc<CacheDir>>,
    pub memo: Memo,
    pub root: SearchRoot,
    /// Tools that ran out of time, and are not asked again.
    hung: Mutex<HashSet<PathBuf>>,
    /// The first probe that a limit of the system kept from answering.
    limited: OnceLock<Error>,
    /// The clangs on PATH, once they are found. Finding them reads every directory on PATH, and
    /// `list` needs them for each toolkit.
    pub(super) clangs: OnceLock<Vec<Clang>>,
    /// The directory that `python3` imports PyTorch from, once it has been asked.
    pub(super) torch_site: OnceLock<Option<PathBuf>>,
    lock: OnceLock<Result<Option<Setting<Lock>>>>,
}

impl<'a> Machine<'a> {
    pub fn new(env: &'a Environment, settings: &'a Settings) -> Self {
        let cache_dir = CacheDir::of(settings);
        Self {
            env,
            settings,
            memo: Memo::new(cache_dir.as_ref()),
            cache_dir,
            root: SearchRoot::new(settings.search_root.as_ref().map(|dir| env.cwd.join(dir))),
            hung: Mutex::default(),
            limited: OnceLock::new(),
            clangs: OnceLock::new(),
            torch_site: OnceLock::new(),
            lock: OnceLock::new(),
        }
    }

    /// The project's `cudrive.lock`, if it has one.
    pub fn lock_path(&self) -> Option<PathBuf> {
        Lock::find(&self.env.cwd, self.settings.project_dir.as_deref())
    }

    /// What the project's `cudrive.lock` pins.
    pub fn project_lock(&self) -> Result<Option<&Setting<Lock>>> {
        let read = |path: PathBuf| {
            Ok(Setting {
                value: Lock::read(&path)?,
                origin: Origin::File(path),
            })
        };
        let found = (self.lock).get_or_init(|| self.lock_path().map(read).transpose());
        found.as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    /// The first program of this name on PATH; a name with a slash is taken as a path.
    pub fn which(&self, name: impl AsRef<OsStr>) -> Option<PathBuf> {
        self.which_all(name.as_ref().to_owned()).next()
    }

    pub fn which_all(&self, name: OsString) -> impl Iterator<Item = PathBuf> {
        which::which_in_all(name, self.env.var("PATH"), &self.env.cwd)
            .into_iter()
            .flatten()
            .map(|program| self.env.cwd.join(program))
    }

    /// The programs on PATH called `stem` or `stem-N`, each with its `N`.
    pub(super) fn versioned_programs(&self, stems: &[&str]) -> Vec<(PathBuf, Option<u32>)> {
        let mut seen = HashSet::new();
        std::env::split_paths(self.env.var("PATH").unwrap_or_default())
            .map(|dir| self.env.cwd.join(dir))
            .filter(|dir| dir.canonicalize().is_ok_and(|real| seen.insert(real)))
            .flat_map(|dir| {
                files::children_where(&dir, |name| stems.contains(&split_suffix(name).0))
            })
            .filter(|program| self.which(program).is_some())
            .map(|program| {
                let suffix = split_suffix(files::name(&program)).1;
                (program, suffix)
            })
            .collect()
    }

    /// Whether `program` is cudrive itself, by a link or under its own name.
    pub fn is_cudrive(&self, program: &Path) -> bool {
        program
            .canonicalize()
            .is_ok_and(|real| real == self.env.exe || files::name(&real) == "cudrive")
    }

    /// A tool in this environment, with no input and with untranslated messages.
    fn command(&self, program: &Path, args: &[&str]) -> duct::Expression {
        duct::cmd(program, args)
            .env("LC_ALL", "C")
            .env(PROBING_VARIABLE, "1")
            .full_env(&self.env.vars)
            .dir(&self.env.cwd)
            .stdin_null()
    }

    /// What a tool prints on both streams, whatever its status. `None` if it cannot be run or hangs.
    pub fn ask(&self, program: &Path, args: &[&str]) -> Option<String> {
        self.ask_within(ANSWER_TIME_LIMIT, program, args)
    }

    pub(super) fn ask_within(
        &self,
        limit: Duration,
        program: &Path,
        args: &[&str],
    ) -> Option<String> {
        if lock(&self.hung)
            .iter()
            .any(|hung| would_hang_too(hung, program))
        {
            return None;
        }
        let error = match probe::run(&self.command(program, args), limit) {
            Ok(output) => {
                let text =
                    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
                match text.lines().find(|line| Limit::named_in(line).is_some()) {
                    Some(line) => io::Error::other(line),
                    None => return Some(text),
                }
            }
            Err(error) => error,
        };
        if error.kind() == io::ErrorKind::TimedOut {
            lock(&self.hung).insert(program.to_owned());
        } else if Limit::behind(&error).is_some() {
            let _ = self.limited.set(Error::cannot_run(program, &error));
        }
        None
    }

    /// `found`, unless a probe ran into a limit of the system. Nothing follows from its silence.
    pub fn unless_limited<T>(&self, found: Result<T>) -> Result<T> {
        self.limited.get().cloned().map_or(found, Err)
    }

    /// Whether `program` has been asked something, and did not answer in time.
    pub fn has_hung(&self, program: &Path) -> bool {
        lock(&self.hung).contains(program)
    }
}

/// Whether `program` is not worth asking, now that `hung` has not answered. What hangs one tool of
/// a toolkit, such as a dead file server, hangs its neighbours too.
fn would_hang_too(hung: &Path, program: &Path) -> bool {
    let is_cuda_tool = |path| {
        Part::TOOLS
            .iter()
            .any(|part| part.name() == files::name(path))
    };
    hung == program
        || (hung.parent() == program.parent() && is_cuda_tool(hung) && is_cuda_tool(program))
}

/// Splits the major version off a program's name: `clang++-19` is `clang++` and 19; `g++-4.9` is
/// `g++` and 4.
pub(super) fn split_suffix(name: &str) -> (&str, Option<u32>) {
    name.rsplit_once('-')
        .filter(|(_, suffix)| suffix.chars().all(|c| c.is_ascii_digit() || c == '.'))
        .and_then(|(stem, suffix)| Some((stem, Some(suffix.split('.').next()?.parse().ok()?))))
        .unwrap_or((name, None))
}
