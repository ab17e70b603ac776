//! The program that a step's command leads to, and the variables that it reads.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::files::Files;
use super::places::Spelling;
use super::reason::Uncacheable;
use crate::config::Environment;
use crate::flags::{Tool, VariableUse, tool_reads_variable};
use crate::plan::{Caching, Step};
use crate::store::Key;
use crate::system::is_wrapper;

/// A step's program, with the variables that it runs under.
pub struct ResolvedTool<'a> {
    called: &'a Path,
    pub path: PathBuf,
    /// For a step that assembles, the `as` on its `PATH`.
    assembler: Option<PathBuf>,
    family: Tool,
    /// Whether it is gcc or clang, which finds headers as it goes.
    pub is_compiler: bool,
    step: &'a Step,
    env: &'a Environment,
}

impl<'a> ResolvedTool<'a> {
    pub fn find(
        called: &'a Path,
        family: Tool,
        step: &'a Step,
        env: &'a Environment,
    ) -> Result<Self, Uncacheable> {
        let is_compiler = step.policy.caching == Caching::Headers;
        let mut tool = Self {
            called,
            path: PathBuf::new(),
            assembler: None,
            family,
            is_compiler,
            step,
            env,
        };
        tool.path = tool.look_up(called).ok_or(Uncacheable::UnknownTool)?;
        if step.policy.assembles {
            tool.assembler = tool.look_up(Path::new("as"));
        }
        match VariableUse::CompilerWritesFile
            .names()
            .find(|name| is_compiler && tool.var(name).is_some())
        {
            Some(name) => Err(Uncacheable::Flag(name.to_owned())),
            None => Ok(tool),
        }
    }

    pub fn var(&self, name: &str) -> Option<&'a OsStr> {
        let own = self
            .step
            .env
            .iter()
            .rfind(|(set, _)| set == name)
            .map(|(_, value)| value);
        own.or_else(|| self.env.vars.get(OsStr::new(name)))
            .map(OsString::as_os_str)
    }

    pub(super) fn look_up(&self, program: &Path) -> Option<PathBuf> {
        if program.as_os_str().as_bytes().contains(&b'/') {
            return Some(program.to_owned());
        }
        which::which_in(program, self.var("PATH"), &self.env.cwd).ok()
    }

    /// Adds the tool and its variables to `key`. `PATH` differs between shells
    /// that run the same tools, so what it leads to stands for it.
    pub fn describe(&self, spelling: &Spelling, key: &mut Key) {
        key.add("tool", spelling.of_tool(self.called.as_os_str()));
        for path in [&self.path].into_iter().chain(&self.assembler) {
            key.add("file", spelling.of_tool(path.as_os_str()));
        }

        let inherited = self
            .env
            .vars
            .iter()
            .filter(|(name, _)| tool_reads_variable(self.family, name));
        let own = self.step.env.iter().map(|(name, value)| (name, value));
        let vars: BTreeMap<_, _> = inherited
            .chain(own.filter(|(name, _)| *name != "PATH"))
            .collect();
        // `PWD` counts only with debug information, and an English locale only with messages.
        let may_translate = self.may_translate();
        let counts =
            |name: &OsStr| name != "PWD" && (may_translate || !VariableUse::Locale.covers(name));
        for (name, value) in vars.into_iter().filter(|(name, _)| counts(name)) {
            let value = match VariableUse::CompilerSearch.names().any(|it| it == name) {
                true => value.as_bytes().to_vec(),
                false => spelling.of_tool(value),
            };
            key.add_named("variable", name.as_bytes(), value);
        }
    }

    /// Whether the locale may be one of another language. gcc then translates even `<built-in>` in its
    /// line markers. The English ones differ only in the characters of messages.
    fn may_translate(&self) -> bool {
        let values = VariableUse::Locale.names().filter_map(|it| self.var(it));
        let mut locales = values.flat_map(|value| value.as_bytes().split_str(":"));
        locales.any(|locale| {
            let language = locale.split(|byte| b"_.".contains(byte)).next();
            !matches!(language, Some(b"" | b"C" | b"POSIX" | b"en"))
        })
    }

    pub fn refuse_wrapper(&self, files: &Files) -> Result<(), Uncacheable> {
        refuse_wrapper(&self.path, files)
    }
}

/// Fails if the program is a script, or a launcher such as ccache. Hashing its file would not show
/// which compiler it runs.
pub fn refuse_wrapper(path: &Path, files: &Files) -> Result<(), Uncacheable> {
    if is_wrapper(&files.absolute(path)) {
        return Err(Uncacheable::Wrapper(path.to_owned()));
    }
    Ok(())
}
