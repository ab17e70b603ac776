//! A plan's edges, which follow from the files that its steps read and write.

use std::collections::HashMap;

use super::{File, Step, StepKind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Graph {
    /// For each step, the earlier steps that it waits for. An ordered step waits for all of them
    /// besides.
    pub after: Vec<Vec<usize>>,
}

#[derive(Default)]
struct Uses {
    writer: Option<usize>,
    readers: Vec<usize>,
}

impl Graph {
    pub fn of(steps: &[Step]) -> Self {
        let mut uses: HashMap<&File, Uses> = HashMap::new();
        let mut barrier = None;
        let mut after = Vec::with_capacity(steps.len());
        for (index, step) in steps.iter().enumerate() {
            let mut edges = Vec::from_iter(barrier);
            for file in &step.inputs {
                let uses = uses.entry(file).or_default();
                edges.extend(uses.writer);
                uses.readers.push(index);
            }
            for file in &step.outputs {
                let uses = uses.entry(file).or_default();
                edges.extend(uses.writer.replace(index));
                edges.append(&mut uses.readers);
            }
            edges.retain(|&other| other != index);
            edges.sort_unstable();
            edges.dedup();
            after.push(edges);
            if step.kind == StepKind::Unknown {
                barrier = Some(index);
            }
        }
        Self { after }
    }
}
