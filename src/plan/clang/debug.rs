//! How much debug information device code gets.

use crate::args::{Invocation, Opt};

/// What `-G`, `-dopt` and `-lineinfo` come to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeviceDebug {
    None,
    Lines,
    Full,
}

impl DeviceDebug {
    pub fn of(call: &Invocation) -> Self {
        match (call.has(Opt::DeviceDebug), call.has(Opt::Dopt)) {
            (true, false) => Self::Full,
            (true, true) => Self::Lines,
            (false, _) if call.has(Opt::LineInfo) => Self::Lines,
            (false, _) => Self::None,
        }
    }
}
