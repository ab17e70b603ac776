//! A compile's share of `cudrive cache stats`.

use super::events::Place;
use super::timeline::Timeline;
use crate::cache::Verdict;
use crate::inputs::Uncacheable;
use crate::store::Counts;

/// The steps by their verdicts. Those that are never stored do not count.
pub fn count(timeline: &Timeline) -> Counts {
    let mut counts = Counts::default();
    for report in timeline.0.values() {
        counts.shared_hits += u64::from(report.place == Place::SharedCache);
        counts.remote_steps += u64::from(report.place == Place::Farm);
        counts.sent_bytes += report.traffic.sent;
        counts.received_bytes += report.traffic.received;
    }
    for verdict in timeline.0.values().filter_map(|it| it.verdict.as_ref()) {
        match verdict {
            Verdict::Hit => counts.hits += 1,
            Verdict::Miss(miss) => *counts.misses.entry(miss.reason().0.into()).or_default() += 1,
            Verdict::Uncacheable(Uncacheable::NeverStored | Uncacheable::Helper) => {}
            Verdict::Uncacheable(refusal) => {
                *counts
                    .uncacheable
                    .entry(refusal.reason().0.into())
                    .or_default() += 1
            }
        }
    }
    counts
}
