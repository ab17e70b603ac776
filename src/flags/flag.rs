//! One flag of a command, with its value.

use std::ffi::{OsStr, OsString};
use std::ops::Range;

use super::effect::{EffectSet, FlagEffect, ValueKind};

/// A flag together with its value, or an operand such as a source's path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flag {
    pub(super) name: &'static str,
    pub(super) words: Vec<OsString>,
    pub(super) start: usize,
    pub(super) value: Option<OsString>,
    pub(super) value_kind: ValueKind,
    pub(super) effects: EffectSet,
    pub(super) nested: Vec<Flag>,
}

impl Flag {
    /// The table's spelling without its value, such as `-I` or `-std`. It is empty for an operand,
    /// and for a flag that no row spells.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The words that gave it, unchanged. There is at least one.
    pub fn words(&self) -> &[OsString] {
        &self.words
    }

    /// Where its words stand among those that were parsed. The last one holds the value.
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.words.len()
    }

    /// Its value, which is always the end of its last word. An operand is its own value.
    pub fn value(&self) -> Option<&OsStr> {
        self.value.as_deref()
    }

    pub fn value_kind(&self) -> ValueKind {
        self.value_kind
    }

    pub fn is_operand(&self) -> bool {
        self.name.is_empty() && self.value() == Some(&self.words[0])
    }

    /// Whether it has the effect. A flag that holds others has their hazards too.
    pub fn has(&self, effect: FlagEffect) -> bool {
        self.effects.has(effect)
    }

    /// The flags that it hands on, as `-Wp,` and `-Xclang` do. Their spans count within it.
    pub fn nested(&self) -> &[Flag] {
        &self.nested
    }

    /// Whether a tool given this flag must write its output in place, not into scratch space.
    pub fn needs_real_output(&self) -> bool {
        use FlagEffect::{HidesFlags, ReadsBesideOutput, WritesBesideOutput};
        self.has(WritesBesideOutput) || self.has(ReadsBesideOutput) || self.has(HidesFlags)
    }
}
