//! Making the groups of a manifest, after a step has run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::files::{FileStatus, Files};
use super::manifest::{
    Dependency, DependencyGroup, DependencyKind, DependencyRole, DirEntry, IncludedNames, observe,
};
use super::reason::Uncacheable;
use super::routes::Routes;
use super::twins::Twins;
use crate::system::{Moment, Stamp};

/// Gathers facts after a step, and refuses any that may not have held while it ran.
pub struct Recorder<'a> {
    files: &'a Files,
    started: Moment,
    group: DependencyGroup,
    routes: Routes<'a>,
}

impl<'a> Recorder<'a> {
    /// A recorder of the files that a tool consists of.
    pub fn of_tool(files: &'a Files, started: Moment) -> Self {
        Self::new(
            files,
            started,
            DependencyRole::Tool,
            IncludedNames::default(),
        )
    }

    /// A recorder of files that a step has read under names of their own.
    pub fn of_sources(files: &'a Files, started: Moment) -> Self {
        Self::of_headers(files, started, IncludedNames::default())
    }

    /// A recorder of headers, and of the directories in which `names` were looked for.
    pub fn of_headers(files: &'a Files, started: Moment, names: IncludedNames) -> Self {
        Self::new(files, started, DependencyRole::Source, names)
    }

    /// The same facts as in `group`, if they have held since `started`.
    pub fn confirm(
        group: &DependencyGroup,
        files: &'a Files,
        started: Moment,
    ) -> Result<DependencyGroup, Uncacheable> {
        let mut recorder = Self::new(files, started, group.role, group.names.clone());
        for fact in &group.facts {
            let stamp = files.status(&fact.path).map(|status| status.stamp);
            if stamp == fact.stamp && stamp.is_some_and(|stamp| stamp.settled_by(started)) {
                recorder.check_route(&fact.path)?;
                recorder.group.facts.push(fact.clone());
                continue;
            }
            recorder.watch(&fact.path, fact.kind)?;
            if recorder
                .group
                .facts
                .last()
                .is_none_or(|now| now.value != fact.value)
            {
                return Err(Uncacheable::TooNew(fact.path.clone()));
            }
        }
        if let Some(path) = group.changed_twin(files) {
            return Err(Uncacheable::TooNew(path));
        }
        recorder.group.twins.clone_from(&group.twins);
        Ok(recorder.finish())
    }

    fn new(files: &'a Files, started: Moment, role: DependencyRole, names: IncludedNames) -> Self {
        let group = DependencyGroup {
            role,
            names,
            facts: Vec::new(),
            twins: Vec::new(),
        };
        Self {
            files,
            started,
            group,
            routes: Routes::new(&files.before, started),
        }
    }

    fn check_route(&mut self, path: &Path) -> Result<(), Uncacheable> {
        let held = self.routes.held(&self.files.absolute(path));
        held.then_some(())
            .ok_or_else(|| Uncacheable::TooNew(path.to_owned()))
    }

    /// Records how these equal files, which are recorded already, are related.
    pub fn watch_twins(&mut self, paths: &[PathBuf]) {
        let paths = paths.iter().map(OsString::from).collect();
        self.group.twins.push(Twins::new(paths, self.files));
    }

    /// Refuses a directory that may have lost an entry since the step started. A header that is
    /// gone would be missed in any case, but one that `__has_include` found leaves no other trace.
    pub fn check_for_losses(&self, dir: &Path, is_probed: bool) -> Result<(), Uncacheable> {
        let stamp = self.files.status(dir).map(|status| status.stamp);
        if stamp.is_some_and(|stamp| stamp.untouched_since(self.started)) {
            return Ok(());
        }
        let is_gone = |name: &OsString| {
            self.files
                .absolute(&dir.join(name))
                .symlink_metadata()
                .is_err()
        };
        let may_have_lost = match self.files.before.listing(&self.files.absolute(dir)) {
            Some(before) => before
                .iter()
                .any(|(name, _)| self.group.names.contains(name) && is_gone(name)),
            None => is_probed && stamp.is_some(),
        };
        (!may_have_lost)
            .then_some(())
            .ok_or_else(|| Uncacheable::TooNew(dir.to_owned()))
    }

    /// Records a file that the step has read.
    pub fn require(&mut self, path: &Path) -> Result<(), Uncacheable> {
        let status = self
            .files
            .status(path)
            .ok_or_else(|| Uncacheable::TooNew(path.to_owned()))?;
        self.record(path, status, DependencyKind::Content).map(drop)
    }

    /// Records a path, or that nothing is there. Returns a directory's entries that count.
    pub fn watch(
        &mut self,
        path: &Path,
        kind: DependencyKind,
    ) -> Result<Vec<DirEntry>, Uncacheable> {
        let is_listed = matches!(
            kind,
            DependencyKind::NamedEntries
                | DependencyKind::ConfigEntries
                | DependencyKind::AllEntries
        );
        match self
            .files
            .status(path)
            .filter(|status| status.kind.is_dir() || !is_listed)
        {
            Some(status) => self.record(path, status, kind),
            None => {
                self.check_route(path)?;
                self.group.facts.push(Dependency {
                    path: path.to_owned(),
                    kind,
                    stamp: None,
                    value: None,
                    leads_to: None,
                });
                Ok(Vec::new())
            }
        }
    }

    fn record(
        &mut self,
        path: &Path,
        status: FileStatus,
        kind: DependencyKind,
    ) -> Result<Vec<DirEntry>, Uncacheable> {
        let seen = observe(self.files, path, status, kind, &self.group.names);
        self.check_route(path)?;
        let entries = seen.as_ref().map_or(&[][..], |(_, entries)| entries);
        if !self.held_throughout(status, entries) {
            return Err(Uncacheable::TooNew(path.to_owned()));
        }
        let (value, entries) = seen.ok_or_else(|| Uncacheable::SpecialInput(path.to_owned()))?;
        let stamp = kind.vouching_stamp(status.stamp, self.started);
        self.group.facts.push(Dependency {
            path: path.to_owned(),
            kind,
            stamp,
            value: Some(value),
            leads_to: (kind == DependencyKind::RealPath)
                .then(|| self.files.real_path(path).map(OsString::from))
                .flatten(),
        });
        Ok(entries)
    }

    /// Whether a file or directory has stayed the same since the step started. Builds write into the
    /// directories that they search, so a directory may change as long as
    /// the entries that count were there before. Its subdirectories answer for themselves.
    fn held_throughout(
        &self,
        FileStatus { stamp, kind }: FileStatus,
        entries: &[DirEntry],
    ) -> bool {
        let was_there = |entry: &DirEntry| {
            let meta = self.files.absolute(&entry.path).symlink_metadata();
            (entry.is_dir == Some(true) && !entry.is_link)
                || meta.is_ok_and(|meta| Stamp::of(&meta).settled_by(self.started))
        };
        stamp.settled_by(self.started)
            || (kind.is_dir() && !stamp.moved_since(self.started) && entries.iter().all(was_there))
    }

    pub fn finish(self) -> DependencyGroup {
        self.group
    }
}
