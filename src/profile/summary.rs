//! A build, added up.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::assemble::assemble;
use super::build::{Build, File, Span, Step, seconds};
use super::cache_use::CacheUse;
use super::critical_path::critical_path;
use super::load::Load;
use super::reader::Trace;
use super::tool::Tool;
use crate::cuda::Target;

/// Where a build's time went. Each list of totals begins with the costliest.
#[derive(Debug)]
pub struct Profile {
    pub build: Build,
    /// Whether the trace ends before its closing bracket.
    pub is_cut: bool,
    /// From the start of the first step to the end of the last.
    pub span: Span,
    pub total: Total,
    /// By their indices in the build.
    pub files: Vec<(usize, Total)>,
    pub tools: Vec<(Tool, Total)>,
    /// `None` stands for the work that all targets share, such as the host's code.
    pub targets: Vec<(Option<Target>, Total)>,
    /// The cores of this machine that the steps have used.
    pub cores_in_use: Load,
    /// The cores on which a step was under way. On a busy machine that is more than those in use.
    pub cores_held: Load,
    pub most_compiles_at_once: usize,
    pub critical_path: Vec<usize>,
    /// The largest sum of the peaks of steps that ran together. They need not have peaked together.
    pub most_bytes_at_once: Option<u64>,
    pub cache: CacheUse,
    /// The command of the build, if `profile` has run it.
    pub command: Option<CommandRun>,
    /// The directory from which paths are shown.
    cwd: PathBuf,
}

/// What a build's command has taken, with all that did not go through cudrive. Times are in seconds.
#[derive(Debug, Clone, Copy)]
pub struct CommandRun {
    /// Its exit status, as a shell would give it.
    pub status: u8,
    pub wall: f64,
    pub cpu: f64,
}

/// What some steps have used together. Times are in seconds.
#[derive(Debug, Clone, Copy, Default)]
pub struct Total {
    pub steps: usize,
    pub hits: usize,
    /// The CPU time on this machine.
    pub cpu: f64,
    /// The same, with that of a farm's workers.
    pub work: f64,
    /// That of the largest step.
    pub peak_bytes: Option<u64>,
}

impl Total {
    fn add(&mut self, step: &Step) {
        self.steps += 1;
        self.hits += usize::from(step.is_hit());
        self.cpu += step.cpu;
        self.work += step.work();
        self.peak_bytes = self.peak_bytes.max(step.peak_bytes);
    }
}

impl Profile {
    pub fn of(trace: Trace, cwd: &Path) -> Self {
        let is_cut = trace.is_cut;
        let build = assemble(trace);
        let steps = &build.steps;
        let mut total = Total::default();
        steps.iter().for_each(|step| total.add(step));
        let peaks = (steps.iter()).filter_map(|it| Some((&it.span, it.peak_bytes? as f64)));
        let compiles = Load::of(build.compiles.iter().map(|span| (span, 1.0)));
        let cores_in_use = Load::of_cpu(steps.iter().map(|step| (&step.span, step.cpu)));
        let holding = steps.iter().filter(|step| step.holds_a_core());
        let cores = build.cores.map_or(f64::MAX, f64::from);
        Self {
            is_cut,
            span: 0..steps.iter().map(|step| step.span.end).max().unwrap_or(0),
            files: totals(steps, |step| step.file),
            tools: totals(steps, |step| step.tool),
            targets: totals(steps, |step| step.target),
            cores_in_use: cores_in_use.capped(cores),
            cores_held: Load::of(holding.map(|step| (&step.span, 1.0))).capped(cores),
            most_compiles_at_once: compiles.peak().round() as usize,
            critical_path: critical_path(steps),
            most_bytes_at_once: (total.peak_bytes).map(|it| it.max(Load::of(peaks).peak() as u64)),
            cache: CacheUse::of(steps),
            command: None,
            cwd: cwd.to_owned(),
            total,
            build,
        }
    }

    pub fn wall(&self) -> f64 {
        seconds(&self.span)
    }

    pub fn critical_steps(&self) -> impl Iterator<Item = &Step> {
        self.critical_path.iter().map(|&at| &self.build.steps[at])
    }

    pub fn critical_seconds(&self) -> f64 {
        (self.critical_steps()).fold(0.0, |sum, step| sum + seconds(&step.span))
    }

    /// The part of the cores' time in which they had no step, from 0 to 1.
    pub fn idle_share(&self) -> Option<f64> {
        let cores = f64::from(self.build.cores.filter(|_| !self.span.is_empty())?);
        Some((1.0 - self.cores_held.average(&self.span) / cores).max(0.0))
    }

    /// The step that took the most memory.
    pub fn largest_step(&self) -> Option<&Step> {
        let measured = self.build.steps.iter().filter(|it| it.peak_bytes.is_some());
        measured.max_by_key(|step| step.peak_bytes)
    }

    /// A path for a reader: relative if it lies below the working directory.
    pub fn shown(&self, path: &Path) -> String {
        let below = path.strip_prefix(&self.cwd).ok();
        let below = below.filter(|_| self.cwd.parent().is_some());
        below.unwrap_or(path).display().to_string()
    }

    /// A file's path for a reader. A trace from before 0.2.0 does not say what a link wrote.
    pub fn name_of(&self, file: &File) -> String {
        (file.path.as_ref()).map_or_else(|| "(link)".into(), |path| self.shown(path))
    }
}

fn totals<K: Ord>(steps: &[Step], key: impl Fn(&Step) -> K) -> Vec<(K, Total)> {
    let mut totals: BTreeMap<K, Total> = BTreeMap::new();
    for step in steps {
        totals.entry(key(step)).or_default().add(step);
    }
    let mut totals = Vec::from_iter(totals);
    totals.sort_by(|(_, a), (_, b)| b.work.total_cmp(&a.work));
    totals
}
