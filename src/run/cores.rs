//! The usual rule for the cores that all of a user's running cudrives share.
//!
//! Every running tool has a ticket. A compile's only tool gets one at once, so no compile ever waits
//! for another. A further tool gets one when there are fewer tickets than the limit.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use super::seats::{Admission, Look};
use super::tickets::{Line, Ticket};

/// The beginning of the name of each running tool's ticket.
pub const CORE_TICKET: &str = "core-";
/// How often the most urgent waiting step looks for a core that another compile has left.
const POLL: Duration = Duration::from_millis(50);

/// It admits a tool if its compile runs no other, or all compiles together run fewer than the limit.
pub struct Cores {
    line: Line,
    /// With no limit, the tools are only shown to other compiles.
    limit: Option<usize>,
    cleared_abandoned: Once,
}

impl Cores {
    pub fn new(dir: &Path, limit: Option<usize>) -> Self {
        Self {
            line: Line::new(dir, CORE_TICKET),
            limit,
            cleared_abandoned: Once::new(),
        }
    }
}

impl Admission for Cores {
    fn look(&mut self, in_use: usize, check: bool) -> Look {
        let limit = self.limit.filter(|_| in_use > 0);
        if let Some(limit) = limit.filter(|_| !check)
            && self.line.tickets()?.count() >= limit
        {
            return Ok(ControlFlow::Continue(POLL));
        }
        let turn = self.line.turn()?;
        let active = || io::Result::Ok(self.line.tickets()?.filter(Ticket::is_active).count());
        self.cleared_abandoned.call_once(|| drop(active()));
        match limit {
            Some(limit) if active()? >= limit => Ok(ControlFlow::Continue(POLL)),
            _ => turn.join(1).map(ControlFlow::Break),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::readiness::Priority;
    use super::super::seats::{Seat, Seats};
    use super::*;

    fn take(cores: &Seats) -> Seat<'_> {
        cores.take(Priority::default(), || false)
    }

    /// Whether a compile's second tool would have to wait.
    fn is_full(dir: &Path, limit: usize) -> bool {
        let mut cores = Cores::new(dir, Some(limit));
        let [quick, checked] =
            [false, true].map(|check| cores.look(1, check).unwrap().is_continue());
        assert_eq!(quick, checked);
        checked
    }

    #[test]
    fn compiles_share_the_limit_and_each_may_run_one_tool() {
        let dir = tempfile::tempdir().unwrap();
        let dir = dir.path();
        let [one, other] = [(); 2].map(|()| Seats::new(Cores::new(dir, Some(2))));
        let (first, second) = (take(&one), take(&one));
        assert!(is_full(dir, 2));
        let _beyond_the_limit = take(&other);
        drop(first);
        assert!(is_full(dir, 2) && !is_full(dir, 3));
        drop(second);
        assert!(!is_full(dir, 2));
    }

    #[test]
    fn a_ticket_that_is_not_locked_holds_nothing_back() {
        let dir = tempfile::tempdir().unwrap();
        let cores = Seats::new(Cores::new(dir.path(), Some(2)));
        let dead = dir.path().join("core-1-1-1-dead");
        let mut held = Vec::new();
        for _ in 0..2 {
            fs_err::write(&dead, "").unwrap();
            held.push(take(&cores));
            assert!(!dead.exists());
        }
    }
}
