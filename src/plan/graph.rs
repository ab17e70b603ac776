//! A plan's edges, which follow from the files that its steps read and write.

use std::collections::{BTreeMap, HashMap};

use super::builtin::Builtin;
use super::file::File;
use super::policy::Order;
use super::step::{Action, Step, StepId};

/// Which steps of a plan wait for which.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Graph {
    /// For each step, the steps that it waits for. An ordered step waits for all earlier ones besides.
    /// Only a unit's fingerprint waits for later steps: the passes that write its content.
    pub after: Vec<Vec<usize>>,
}

/// The steps so far that have touched one file.
#[derive(Default)]
struct Uses {
    writer: Option<usize>,
    readers: Vec<usize>,
    /// Readers that come before the first writer, and wait for it.
    awaited_by: Vec<usize>,
}

impl Graph {
    pub fn of(steps: &[Step]) -> Self {
        let mut uses: HashMap<&File, Uses> = HashMap::new();
        let mut barrier = None;
        let mut after: Vec<Vec<usize>> = Vec::with_capacity(steps.len());
        for (index, step) in steps.iter().enumerate() {
            let mut edges = Vec::from_iter(barrier);
            for file in &step.inputs {
                let uses = uses.entry(file).or_default();
                edges.extend(uses.writer);
                let looks_ahead =
                    matches!(step.action, Action::Builtin(Builtin::Fingerprint { .. }));
                match uses.writer {
                    None if looks_ahead && file.is_scratch() => uses.awaited_by.push(index),
                    _ => uses.readers.push(index),
                }
            }
            for file in &step.outputs {
                let uses = uses.entry(file).or_default();
                edges.extend(uses.writer.replace(index));
                edges.append(&mut uses.readers);
                for earlier in uses.awaited_by.drain(..) {
                    after[earlier].push(index);
                }
            }
            edges.retain(|&other| other != index);
            edges.sort_unstable();
            edges.dedup();
            after.push(edges);
            if step.policy.order == Order::Barrier {
                barrier = Some(index);
            }
        }
        Self { after }
    }

    /// The edges between the steps' ids, which are `ids`.
    pub fn by_id(&self, ids: &[StepId]) -> BTreeMap<StepId, Vec<StepId>> {
        let edges = self
            .after
            .iter()
            .map(|after| after.iter().map(|&at| ids[at]).collect());
        ids.iter().copied().zip(edges).collect()
    }
}
