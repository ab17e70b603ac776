//! What the caches and the farm did for a build, and why steps had to run.

use std::collections::BTreeMap;

use super::build::Step;
use super::event::Place;
use crate::inputs::{MISSES, REFUSALS};
use crate::remote::Traffic;

/// Where the results of a build's steps came from.
#[derive(Debug)]
pub struct CacheUse {
    /// Whether the cache took part in any step.
    pub is_on: bool,
    pub local: Served,
    pub shared: Served,
    pub farm: Served,
    /// The bytes that went for steps which ran here: uploads, and tries that came to nothing.
    pub other_traffic: Traffic,
    /// The seconds for which all steps together waited for the farm's workers.
    pub queued: f64,
    /// Why steps ran, costliest first.
    pub causes: Vec<Cause>,
}

/// The steps that one place has taken off this machine's tools.
#[derive(Debug)]
pub struct Served {
    pub steps: usize,
    /// What their runs cost, earlier or on the farm. `None` if the trace does not say.
    pub seconds: Option<f64>,
    pub traffic: Traffic,
}

/// The steps that ran for one reason.
#[derive(Debug)]
pub struct Cause {
    /// The reason's name in `--explain` and `cache stats`.
    pub reason: String,
    pub meaning: Option<&'static str>,
    /// Whether these were misses. Otherwise their results could not be stored.
    pub is_miss: bool,
    pub steps: usize,
    pub seconds: f64,
    /// The file or flag behind the costliest part of them.
    pub culprit: Option<String>,
}

impl CacheUse {
    pub fn of(steps: &[Step]) -> Self {
        let at = |place| steps.iter().filter(move |step| step.place == place);
        let hits = |place| at(place).filter(|step| step.is_hit());
        Self {
            is_on: steps.iter().any(|step| step.verdict.is_some()),
            local: Served::of(hits(Place::Local), |step| step.saved),
            shared: Served::of(hits(Place::SharedCache), |step| step.saved),
            farm: Served::of(at(Place::Farm), |step| step.worker),
            other_traffic: traffic(at(Place::Local).filter(|step| !step.is_hit())),
            queued: (steps.iter().filter_map(|step| step.queued)).fold(0.0, |sum, it| sum + it),
            causes: causes(steps),
        }
    }

    /// How many steps were misses, or else how many could not be stored.
    pub fn ran(&self, is_miss: bool) -> usize {
        let causes = self.causes.iter().filter(|cause| cause.is_miss == is_miss);
        causes.map(|cause| cause.steps).sum()
    }
}

impl Served {
    fn of<'a>(
        steps: impl Iterator<Item = &'a Step> + Clone,
        seconds: fn(&Step) -> Option<f64>,
    ) -> Self {
        Self {
            steps: steps.clone().count(),
            seconds: steps.clone().filter_map(seconds).reduce(|a, b| a + b),
            traffic: traffic(steps),
        }
    }
}

fn traffic<'a>(steps: impl Iterator<Item = &'a Step>) -> Traffic {
    steps.fold(Traffic::default(), |sum, step| Traffic {
        sent: sum.sent.saturating_add(step.traffic.sent),
        received: sum.received.saturating_add(step.traffic.received),
    })
}

fn causes(steps: &[Step]) -> Vec<Cause> {
    let mut causes = BTreeMap::new();
    for step in steps {
        if let Some(verdict) = &step.verdict
            && let Some((reason, culprit)) = verdict.reason()
        {
            let (cause, culprits) = (causes.entry((reason, verdict.is_miss())))
                .or_insert_with(|| (Cause::new(reason, verdict.is_miss()), BTreeMap::new()));
            cause.steps += 1;
            cause.seconds += step.work();
            if let Some(culprit) = culprit {
                *culprits.entry(culprit).or_insert(0.0) += step.work();
            }
        }
    }
    let mut causes = Vec::from_iter(causes.into_values().map(|(cause, culprits)| {
        let costliest = culprits
            .into_iter()
            .max_by(|a, b| f64::total_cmp(&a.1, &b.1));
        let culprit = costliest.map(|(name, _)| name.to_owned());
        Cause { culprit, ..cause }
    }));
    causes.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    causes
}

impl Cause {
    fn new(reason: &str, is_miss: bool) -> Self {
        let known = if is_miss { MISSES } else { REFUSALS };
        Self {
            reason: reason.to_owned(),
            meaning: known.iter().find(|it| it.0 == reason).map(|it| it.1),
            is_miss,
            steps: 0,
            seconds: 0.0,
            culprit: None,
        }
    }
}
