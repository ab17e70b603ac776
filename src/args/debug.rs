//! How much debug information device code gets.

use super::item::ItemList;
use super::table::Opt;

/// What `-G`, `-dopt` and `-lineinfo` come to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeviceDebug {
    None,
    Lines,
    Full,
}

impl DeviceDebug {
    pub(super) fn of(items: &ItemList) -> Self {
        match (items.has(Opt::DeviceDebug), items.has(Opt::Dopt)) {
            (true, false) => Self::Full,
            (true, true) => Self::Lines,
            (false, _) if items.has(Opt::LineInfo) => Self::Lines,
            (false, _) => Self::None,
        }
    }
}
