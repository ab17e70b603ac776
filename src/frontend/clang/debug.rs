//! How much debug information device code gets.

use crate::args::{Opt, Request};

/// What `-G`, `-dopt` and `-lineinfo` come to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeviceDebug {
    None,
    Lines,
    Full,
}

impl DeviceDebug {
    pub fn of(request: &Request) -> Self {
        match (request.has(Opt::DeviceDebug), request.has(Opt::Dopt)) {
            (true, false) => Self::Full,
            (true, true) => Self::Lines,
            (false, _) if request.has(Opt::LineInfo) => Self::Lines,
            (false, _) => Self::None,
        }
    }
}
