//! One event of a trace, as any release has written it.

use std::path::PathBuf;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::cuda::Target;

/// A step that ran or was a hit. Fields that a later release adds are ignored.
#[derive(Debug, Deserialize)]
#[serde(expecting = "an event")]
pub struct Event {
    name: String,
    #[serde(rename = "cat")]
    pub kind: String,
    pub ts: Micros,
    pub dur: Micros,
    #[serde(default)]
    pub pid: u64,
    #[serde(default)]
    pub args: Args,
}

/// What cudrive itself says about a step. docs/profile.md describes each field.
#[derive(Debug, Default, Deserialize)]
#[serde(default, expecting = "the `args` of an event")]
pub struct Args {
    pub compile: Option<String>,
    pub directory: Option<PathBuf>,
    pub cores: Option<u32>,
    pub step: Option<u64>,
    pub after: Vec<u64>,
    pub parent: Option<u64>,
    pub source: Option<PathBuf>,
    /// It stays text here, since a later release may know other targets.
    target: Option<String>,
    pub objects: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub status: i32,
    pub cache: Option<String>,
    pub base_dir_to_hit: Option<PathBuf>,
    pub place: Place,
    pub cpu_us: Option<Micros>,
    pub own_cpu_us: Option<Micros>,
    pub saved_cpu_us: Option<Micros>,
    pub queued_us: Option<Micros>,
    pub worker_us: Option<Micros>,
    pub peak_bytes: Option<u64>,
    pub sent_bytes: u64,
    pub received_bytes: u64,
}

/// Where a step's result came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    SharedCache,
    Farm,
    #[default]
    #[serde(other)]
    Local,
}

/// A time in microseconds that is small enough to be added to another.
#[derive(Debug, Clone, Copy)]
pub struct Micros(pub u64);

impl<'de> Deserialize<'de> for Micros {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        /// The largest whole number that JSON's readers keep exactly. As a date, it is in 2255.
        const MAX: f64 = (1u64 << 53) as f64;
        match f64::deserialize(deserializer)? {
            time @ 0.0..=MAX => Ok(Self(time as u64)),
            time => Err(D::Error::custom(format!("{time:e} is not a time"))),
        }
    }
}

impl Event {
    /// The bytes of its title or of one of its own paths, whichever is longest.
    pub fn longest_name(&self) -> usize {
        let Args {
            directory,
            source,
            output,
            ..
        } = &self.args;
        let paths = [directory, source, output].into_iter().flatten();
        (paths.map(|path| path.as_os_str().len())).fold(self.name.len(), usize::max)
    }

    /// The source and the target that the step works for.
    pub fn subject(&self) -> (Option<PathBuf>, Option<Target>) {
        let Args { source, target, .. } = &self.args;
        match self.args.compile {
            Some(_) => (
                source.clone(),
                target.as_ref().and_then(|name| name.parse().ok()),
            ),
            None => self.subject_in_title(),
        }
    }

    /// Before 0.2.0 only the title names them, as in `module-id my file.cu sm_80 (PTX)`.
    fn subject_in_title(&self) -> (Option<PathBuf>, Option<Target>) {
        const PARTS: [&str; 6] = [
            " (placeholder)",
            " (fingerprint)",
            " (id)",
            " (stub)",
            " (PTX)",
            " (host text)",
        ];
        let rest = self.name.strip_prefix(&self.kind).unwrap_or_default();
        let rest = (PARTS.iter().find_map(|part| rest.strip_suffix(part))).unwrap_or(rest);
        let with_target = rest
            .rsplit_once(' ')
            .and_then(|(source, word)| Some((source, Some(word.parse().ok()?))));
        let (source, target) = with_target.unwrap_or((rest, None));
        (source.strip_prefix(' ').map(PathBuf::from), target)
    }
}
