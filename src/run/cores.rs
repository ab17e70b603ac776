//! The cores that all of a user's running cudrives share.
//!
//! Every running tool has a ticket. A compile's only tool gets one at once, so no compile ever waits
//! for another. A further tool gets one when there are fewer tickets than the limit.

use std::io;
use std::path::Path;
use std::sync::{Condvar, Mutex, Once, PoisonError};
use std::time::Duration;

use super::readiness::Priority;
use super::tickets::{Line, OwnTicket, Ticket};
use super::waiting::Waiting;
use crate::system::lock;

/// The beginning of the name of each running tool's ticket.
pub const CORE_TICKET: &str = "core-";
/// How often the most urgent waiting step looks for a core that another compile has left.
const POLL: Duration = Duration::from_millis(50);
/// One look in this many asks whether each ticket's process is running. The others only count names,
/// since on a large machine a hundred compiles may be looking at a hundred tickets.
const LOOKS_PER_CHECK: usize = 10;

/// One compile's access to the shared cores.
pub struct Cores {
    line: Line,
    cleared_abandoned: Once,
    state: Mutex<State>,
    changed: Condvar,
}

/// How many of this compile's tools have a core, and which want one.
#[derive(Default)]
struct State {
    in_use: usize,
    waiting: Waiting,
}

/// One tool's share of the cores, which is held while it runs.
pub struct Core<'a> {
    cores: &'a Cores,
    /// `None` where the file system has no locks. Nothing is shared there, which must not stop a compile.
    ticket: Option<OwnTicket>,
}

impl Drop for Core<'_> {
    fn drop(&mut self) {
        self.ticket = None;
        lock(&self.cores.state).in_use -= 1;
        self.cores.changed.notify_all();
    }
}

impl Cores {
    pub fn new(dir: &Path) -> Self {
        Self {
            line: Line::new(dir, CORE_TICKET),
            cleared_abandoned: Once::new(),
            state: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// Waits until this compile runs no tool, or all compiles together run fewer than `limit`.
    /// With no limit, the tool is only shown to the others.
    pub fn take(&self, priority: Priority, limit: Option<usize>) -> Core<'_> {
        let mut state = lock(&self.state);
        let place = state.waiting.join(priority);
        let mut looks = 0;
        let ticket = loop {
            state = (self.changed)
                .wait_while(state, |state| !state.waiting.is_first(place))
                .unwrap_or_else(PoisonError::into_inner);
            let limit = limit.filter(|_| state.in_use > 0);
            match self.try_join(limit, looks % LOOKS_PER_CHECK == 0) {
                Ok(None) => looks += 1,
                joined => break joined.ok().flatten(),
            }
            (state, _) = (self.changed)
                .wait_timeout(state, POLL)
                .unwrap_or_else(PoisonError::into_inner);
        };
        state.waiting.leave(place);
        state.in_use += 1;
        self.changed.notify_all();
        Core {
            cores: self,
            ticket,
        }
    }

    /// Takes a ticket, unless there are `limit` already.
    fn try_join(&self, limit: Option<usize>, check: bool) -> io::Result<Option<OwnTicket>> {
        if let Some(limit) = limit.filter(|_| !check)
            && self.line.tickets()?.count() >= limit
        {
            return Ok(None);
        }
        let turn = self.line.turn()?;
        let active = || io::Result::Ok(self.line.tickets()?.filter(Ticket::is_active).count());
        self.cleared_abandoned.call_once(|| drop(active()));
        match limit {
            Some(limit) if active()? >= limit => Ok(None),
            _ => turn.join(1).map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(cores: &Cores, limit: usize) -> Core<'_> {
        cores.take(Priority::default(), Some(limit))
    }

    /// Whether a further tool of this compile would have to wait.
    fn is_full(cores: &Cores, limit: usize) -> bool {
        let [quick, checked] =
            [false, true].map(|check| cores.try_join(Some(limit), check).unwrap().is_none());
        assert_eq!(quick, checked);
        checked
    }

    #[test]
    fn compiles_share_the_limit_and_each_may_run_one_tool() {
        let dir = tempfile::tempdir().unwrap();
        let [one, other] = [(); 2].map(|()| Cores::new(dir.path()));
        let (first, second) = (take(&one, 2), take(&one, 2));
        assert!(is_full(&one, 2));
        let _beyond_the_limit = take(&other, 2);
        drop(first);
        assert!(is_full(&one, 2) && is_full(&other, 2) && !is_full(&other, 3));
        drop(second);
        assert!(!is_full(&other, 2));
    }

    #[test]
    fn a_waiting_tool_gets_a_core_from_its_own_compile_or_another() {
        let dir = tempfile::tempdir().unwrap();
        let compiles = [(); 2].map(|()| Cores::new(dir.path()));
        for leaving in 0..2 {
            let mut held = compiles.each_ref().map(|cores| Some(take(cores, 2)));
            std::thread::scope(|scope| {
                scope.spawn(|| drop(take(&compiles[0], 2)));
                while lock(&compiles[0].state).waiting.count() == 0 {
                    std::thread::yield_now();
                }
                held[leaving] = None;
            });
        }
    }

    #[test]
    fn a_ticket_that_is_not_locked_holds_nothing_back() {
        let dir = tempfile::tempdir().unwrap();
        let cores = Cores::new(dir.path());
        let dead = dir.path().join("core-1-1-1-dead");
        let mut held = Vec::new();
        for _ in 0..2 {
            fs_err::write(&dead, "").unwrap();
            held.push(take(&cores, 2));
            assert!(!dead.exists());
        }
    }

    #[test]
    fn where_no_ticket_can_be_made_no_tool_waits() {
        let dir = tempfile::tempdir().unwrap();
        let cores = Cores::new(&dir.path().join("absent"));
        let _all = [take(&cores, 1), take(&cores, 1)];
    }
}
