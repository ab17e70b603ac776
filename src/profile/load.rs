//! How much of something, such as cores or memory, is in use over time.

use super::build::{Span, seconds};

/// Stretches of time in their order, each with the amount in use. Nothing is in use between them.
#[derive(Debug)]
pub struct Load(Vec<(Span, f64)>);

impl Load {
    /// The sum of `uses`, each of which takes its amount for its span.
    pub fn of<'a>(uses: impl Iterator<Item = (&'a Span, f64)>) -> Self {
        let lasting = uses.filter(|(span, _)| !span.is_empty());
        let changes = lasting.flat_map(|(span, it)| [(span.start, 1, it), (span.end, -1, -it)]);
        let mut changes = Vec::from_iter(changes);
        changes.sort_unstable_by_key(|&(time, ..)| time);
        let (mut stretches, mut users, mut level) = (Vec::new(), 0, 0.0);
        for (&(time, user, amount), &(next, ..)) in changes.iter().zip(changes.iter().skip(1)) {
            (users, level) = (users + user, level + amount);
            if users > 0 && time < next {
                stretches.push((time..next, f64::max(level, 0.0)));
            }
        }
        Self(stretches)
    }

    /// The CPU time of each span, spread evenly over it, as a number of cores.
    pub fn of_cpu<'a>(uses: impl Iterator<Item = (&'a Span, f64)>) -> Self {
        Self::of(uses.map(|(span, cpu)| (span, cpu / seconds(span))))
    }

    #[must_use]
    pub fn capped(mut self, most: f64) -> Self {
        (self.0.iter_mut()).for_each(|(_, level)| *level = level.min(most));
        self
    }

    pub fn peak(&self) -> f64 {
        self.0.iter().map(|(_, level)| *level).fold(0.0, f64::max)
    }

    /// The seconds in which anything was in use.
    pub fn busy_seconds(&self) -> f64 {
        self.0.iter().map(|(span, _)| seconds(span)).sum()
    }

    pub fn average(&self, within: &Span) -> f64 {
        let first = self.0.partition_point(|(span, _)| span.end <= within.start);
        let touching = (self.0[first..].iter()).take_while(|(span, _)| span.start < within.end);
        let used = touching.map(|(span, level)| {
            level * seconds(&(span.start.max(within.start)..span.end.min(within.end)))
        });
        match within.is_empty() {
            true => 0.0,
            false => used.fold(0.0, |sum, part| sum + part) / seconds(within),
        }
    }

    /// The average in each of `count` equal parts of `whole`.
    pub fn averages(&self, whole: &Span, count: u32) -> Vec<f64> {
        let length = u128::from(whole.end - whole.start);
        let edge = |part: u32| whole.start + (length * u128::from(part) / u128::from(count)) as u64;
        Vec::from_iter((0..count).map(|part| self.average(&(edge(part)..edge(part + 1)))))
    }
}
