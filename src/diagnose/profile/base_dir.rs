//! Misses that a base directory would have cured.

use std::collections::BTreeMap;
use std::path::Path;

use crate::diagnose::{Code, Finding};
use crate::profile::Profile;
use crate::text::shell::pasteable;
use crate::text::{counted, duration, percent};

/// The least part of the CPU time, and the fewest seconds, that such misses must have cost. Both are
/// low, since the cache has proved each miss, and the cure is one setting.
const LEAST_SHARE: f64 = 0.1;
const LEAST_SECONDS: f64 = 0.1;

pub fn advise(profile: &Profile) -> Option<Finding> {
    let mut by_dir: BTreeMap<Option<&Path>, (usize, f64)> = BTreeMap::new();
    for step in &profile.build.steps {
        if step.wants_base_dir {
            let (steps, seconds) = by_dir.entry(step.base_dir.as_deref()).or_default();
            (*steps, *seconds) = (*steps + 1, *seconds + step.work());
        }
    }
    let (dir, (steps, seconds)) = by_dir.into_iter().max_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
    let whole = profile.total.work;
    if seconds < LEAST_SECONDS.max(LEAST_SHARE * whole) {
        return None;
    }
    let message = format!(
        "{} ran only because the results were stored in another checkout\n\
         measured saving with a base directory: {} of CPU time ({})",
        counted(steps, "step"),
        duration(seconds),
        percent(seconds, whole),
    );
    // A trace from before 0.2.0 does not name the directory.
    let dir = dir.map_or_else(|| "\"$PWD\"".into(), pasteable);
    Some(Finding::warning(Code::OtherCheckout, message).fix(format!(
        "export CUDRIVE_BASE_DIR={dir}\n\
         Name each checkout's own top directory. The first such build fills the cache for the others."
    )))
}
