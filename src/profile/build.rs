//! A build as its trace shows it: steps, and the files that they work for.

use std::ops::Range;
use std::path::PathBuf;

use super::event::Place;
use super::tool::Tool;
use super::verdict::Verdict;
use crate::cuda::Target;
use crate::remote::Traffic;

/// A stretch of time, in microseconds since the first step began. Long pauses do not count.
pub type Span = Range<u64>;

pub fn seconds(span: &Span) -> f64 {
    span.end.saturating_sub(span.start) as f64 / 1e6
}

/// Every step of a trace.
#[derive(Debug, Default)]
pub struct Build {
    /// In the order in which they began.
    pub steps: Vec<Step>,
    pub files: Vec<File>,
    /// When each run of cudrive was at work, in the order in which they began.
    pub compiles: Vec<Span>,
    pub cores: Option<u32>,
    pub pauses: Vec<Pause>,
}

/// A long time without any step, as between two builds that share a trace.
#[derive(Debug)]
pub struct Pause {
    /// The moment at which it is left out of the build's time.
    pub at: u64,
    pub seconds: f64,
}

/// A source with all the steps that compile it, or the steps of one link.
#[derive(Debug)]
pub struct File {
    /// The source, or what a link writes. It is absolute if the trace has the compile's directory.
    pub path: Option<PathBuf>,
    pub is_link: bool,
    /// One source that is compiled to two outputs counts as two files.
    pub output: Option<PathBuf>,
    /// Indices into the build's steps, in order.
    pub steps: Vec<usize>,
    /// When each compile of it was at work.
    pub runs: Vec<Span>,
}

/// One step. Its times are in seconds.
#[derive(Debug)]
pub struct Step {
    pub file: usize,
    pub kind: String,
    pub tool: Tool,
    pub target: Option<Target>,
    pub span: Span,
    /// Whether it only stands for other steps, or waits for them, and so keeps no core busy itself.
    pub is_frame: bool,
    /// The steps that it had to wait for, in its own compile or in another.
    pub after: Vec<usize>,
    pub has_failed: bool,
    pub verdict: Option<Verdict>,
    /// Whether a base directory would have made it a hit.
    pub wants_base_dir: bool,
    /// That directory, where the trace names it.
    pub base_dir: Option<PathBuf>,
    pub place: Place,
    /// What it used on this machine, in its tool and in cudrive.
    pub cpu: f64,
    /// For a hit, the CPU time of the run that made its result.
    pub saved: Option<f64>,
    pub queued: Option<f64>,
    pub worker: Option<f64>,
    pub peak_bytes: Option<u64>,
    pub traffic: Traffic,
}

impl Step {
    /// Its CPU time, with that of a farm's worker.
    pub fn work(&self) -> f64 {
        self.cpu + self.worker.unwrap_or_default()
    }

    pub fn is_hit(&self) -> bool {
        self.verdict.as_ref().is_some_and(Verdict::is_hit)
    }

    /// Whether it kept a core of this machine while it lasted.
    pub fn holds_a_core(&self) -> bool {
        !self.is_frame && self.place == Place::Local
    }
}

impl File {
    pub fn wall(&self) -> f64 {
        self.runs.iter().map(seconds).sum()
    }
}

impl Build {
    pub fn steps_of<'a>(&'a self, file: &'a File) -> impl Iterator<Item = &'a Step> + Clone {
        file.steps.iter().map(|&at| &self.steps[at])
    }

    /// Whether a pause is left out at this moment.
    pub fn resumes_at(&self, moment: u64) -> bool {
        (self.pauses.binary_search_by_key(&moment, |pause| pause.at)).is_ok()
    }

    pub fn sources(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| !file.is_link)
    }
}
