//! The state that is kept while one file is read.

use std::collections::BTreeSet;

use super::limits::UnpackBudget;
use super::unpack::Unpacker;
use crate::binary::Unreadable;

/// What the readers of one file share.
#[derive(Default)]
pub struct ReadState {
    /// Whether to look inside images, and not only at their headers.
    pub open_images: bool,
    pub find_stubs: bool,
    pub unpacker: Unpacker,
    pub unreadable: BTreeSet<Unreadable>,
}

impl ReadState {
    /// The state of one of several threads that open the images of a file.
    pub fn for_thread(budget: &UnpackBudget) -> Self {
        let mut state = Self {
            open_images: true,
            ..Self::default()
        };
        state.unpacker.budget = budget.clone();
        state
    }
}
