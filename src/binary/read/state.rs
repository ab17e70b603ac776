//! The state that is kept while one file is read.

use std::collections::BTreeSet;

use super::unpack::Unpacker;
use crate::binary::Unreadable;

/// What the readers of one file share.
#[derive(Default)]
pub struct ReadState {
    /// Whether to look inside images, and not only at their headers.
    pub open_images: bool,
    pub unpacker: Unpacker,
    pub unreadable: BTreeSet<Unreadable>,
}
