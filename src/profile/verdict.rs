//! The cache's verdict on a step, read back from the words of `--explain`.

use std::path::PathBuf;

use crate::inputs::{Miss, Uncacheable};

/// Such as `hit` or `miss (file-changed: a.h)`.
#[derive(Debug)]
pub struct Verdict(pub String);

impl Verdict {
    pub fn is_hit(&self) -> bool {
        self.0 == "hit"
    }

    /// Whether the step's result was not found, though it could be stored.
    pub fn is_miss(&self) -> bool {
        self.0.starts_with("miss")
    }

    /// The name of the reason why the step ran, and the file or flag behind it. `None` for a hit, and
    /// for a step that is never stored.
    pub fn reason(&self) -> Option<(&str, Option<&str>)> {
        let within = self.0.split_once(" (")?.1.strip_suffix(')')?;
        let (name, culprit) =
            (within.split_once(": ")).map_or((within, None), |(name, rest)| (name, Some(rest)));
        let routine = [Uncacheable::NeverStored, Uncacheable::Helper];
        (routine.iter().all(|it| it.reason().0 != name)).then_some((name, culprit))
    }

    /// Whether nothing was stored for the step's inputs and flags.
    pub fn is_new(&self) -> bool {
        self.reason().is_some_and(|it| it.0 == Miss::New.reason().0)
    }

    /// Whether a base directory would have made it a hit.
    pub fn wants_base_dir(&self) -> bool {
        let (name, _) = Miss::Elsewhere(PathBuf::new()).reason();
        self.reason().is_some_and(|reason| reason.0 == name)
    }
}
