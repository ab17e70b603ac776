//! The names by which a user called GPUs, kept so that answers can repeat them.

use std::collections::BTreeMap;

use super::Target;
use crate::text::joined;

/// The GPU names of one LIST, as they were written, by capability.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct GpuNames(BTreeMap<Target, Vec<String>>);

impl GpuNames {
    pub(super) fn add(&mut self, capability: Target, name: &str) {
        let names = self.0.entry(capability).or_default();
        if !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
    }

    pub fn of(&self, target: Target) -> &[String] {
        self.0.get(&target).map_or(&[], Vec::as_slice)
    }

    /// The target, with its names if it has any: `sm_86 (A10, A40)`.
    pub fn label(&self, target: Target) -> String {
        match self.of(target) {
            [] => target.to_string(),
            names => format!("{target} ({})", joined(names, ", ")),
        }
    }
}
