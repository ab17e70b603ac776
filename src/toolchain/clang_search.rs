//! Finding the clang that serves as a front end.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::machine::split_suffix;
use super::{Clang, Machine};
use crate::cuda::ClangRelease;
use crate::error::{Error, Result};
use crate::system::files;
use crate::text::shell::pasteable;

impl Machine<'_> {
    /// The clang of the clang front end: the one that `--clang` names, else the newest on PATH.
    pub fn clang(&self) -> Result<Clang> {
        let Some(named) = &self.settings.clang else {
            return self.clangs().into_iter().next().ok_or_else(|| {
                Error::new("the clang front end needs clang, and there is none on PATH")
                    .fix("install clang (`apt install clang`), or name one with --clang=PROGRAM")
            });
        };
        let wrong = |what: &str| {
            let fix = match self.clangs().first() {
                Some(other) => format!(
                    "name an installed one, such as --clang={}",
                    pasteable(&other.program)
                ),
                None => "install clang (`apt install clang`)".to_owned(),
            };
            Error::new(format!(
                "{} (from {}) {what}",
                named.value.display(),
                named.origin
            ))
            .fix(fix)
        };
        let program = self
            .which(&named.value)
            .ok_or_else(|| wrong("is not an installed program"))?;
        self.clang_at(program).ok_or_else(|| wrong("is not clang"))
    }

    /// The clangs on PATH, one of each major version, newest first.
    pub fn clangs(&self) -> Vec<Clang> {
        self.clangs.get_or_init(|| self.find_clangs()).clone()
    }

    fn find_clangs(&self) -> Vec<Clang> {
        let mut programs = self.versioned_programs(&["clang++", "clang"]);
        programs.sort_by_key(|(program, _)| !files::name(program).contains("++"));
        let mut seen = std::collections::HashSet::new();
        let mut clangs: Vec<Clang> = programs
            .into_iter()
            .filter(|(program, _)| seen.insert(program.canonicalize().ok()))
            .filter_map(|(program, _)| self.clang_at(program))
            .collect();
        clangs.sort_by_key(|clang| Reverse(clang.release));
        clangs.dedup_by_key(|clang| clang.release);
        clangs
    }

    /// The clangd that an editor would start: the one without a version in its name, else the newest.
    pub fn clangd(&self) -> Option<PathBuf> {
        let programs = self.versioned_programs(&["clangd"]).into_iter();
        let best = programs.min_by_key(|(_, major)| major.map(Reverse));
        best.map(|(program, _)| program)
    }

    /// `program` as a clang, if it is one. A version in the name saves starting clang, which takes
    /// as long as several cache hits.
    fn clang_at(&self, program: PathBuf) -> Option<Clang> {
        let major = match split_suffix(files::name(&program)) {
            ("clang" | "clang++" | "clangd", Some(major)) => major,
            _ => self.memo.remember(&program, &"clang version", || {
                let banner = self.ask(&program, &["--version"])?;
                banner
                    .split_once("clang version ")
                    .or(banner.split_once("clangd version "))?
                    .1
                    .split('.')
                    .next()?
                    .parse()
                    .ok()
            })?,
        };
        Some(Clang {
            program,
            release: ClangRelease(major),
        })
    }
}
