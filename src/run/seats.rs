//! Waiting for a share of something that all of a user's running cudrives use, such as the cores.
//!
//! A step holds a *seat* while it runs, and other compiles see the seat as a ticket. Only a compile's
//! most urgent waiting step looks for one. An [`Admission`] decides whether it gets it.

use std::io;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::readiness::Priority;
use super::tickets::OwnTicket;
use super::waiting::Waiting;
use crate::system::lock;

/// One look in this many asks whether each ticket's process is running. The others only count names,
/// since on a large machine a hundred compiles may be looking at a hundred tickets.
const LOOKS_PER_CHECK: usize = 10;

/// What a look for a seat gives: its ticket, or the time until the next look.
pub type Look = io::Result<ControlFlow<OwnTicket, Duration>>;

/// The rule by which a compile gets a seat.
pub trait Admission: Send {
    /// Looks for a seat for a compile that has `in_use` already. Without `check`, it may take every
    /// ticket for that of a running process.
    fn look(&mut self, in_use: usize, check: bool) -> Look;

    /// The most seats that this compile takes.
    fn own_seats(&self) -> usize {
        usize::MAX
    }

    /// Notes that this compile wants no further seat for now.
    fn stop_looking(&mut self) {}
}

/// One compile's access to the seats.
pub struct Seats {
    state: Mutex<State>,
    changed: Condvar,
}

/// How many of this compile's steps have a seat, and which want one.
struct State {
    rule: Box<dyn Admission>,
    in_use: usize,
    waiting: Waiting,
}

impl State {
    fn has_its_share(&self) -> bool {
        self.in_use >= self.rule.own_seats()
    }
}

/// One step's seat, which is held while it runs.
pub struct Seat<'a> {
    seats: &'a Seats,
    /// `None` for a step that has given up, and where the file system has no locks. Nothing is shared
    /// there, which must not stop a compile.
    ticket: Option<OwnTicket>,
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.ticket = None;
        lock(&self.seats.state).in_use -= 1;
        self.seats.changed.notify_all();
    }
}

impl Seats {
    pub fn new(rule: impl Admission + 'static) -> Self {
        Self {
            state: Mutex::new(State {
                rule: Box::new(rule),
                in_use: 0,
                waiting: Waiting::default(),
            }),
            changed: Condvar::new(),
        }
    }

    /// Waits for a seat, or until `give_up` says so.
    pub fn take(&self, priority: Priority, give_up: impl Fn() -> bool) -> Seat<'_> {
        let mut state = lock(&self.state);
        let place = state.waiting.join(priority);
        let must_wait = |state: &mut State| !state.waiting.is_first(place) || state.has_its_share();
        let mut looks = 0;
        let ticket = loop {
            state =
                (self.changed.wait_while(state, must_wait)).unwrap_or_else(PoisonError::into_inner);
            if give_up() {
                break None;
            }
            let in_use = state.in_use;
            let pause = match state.rule.look(in_use, looks % LOOKS_PER_CHECK == 0) {
                Ok(ControlFlow::Continue(pause)) => pause,
                seated => break seated.ok().and_then(ControlFlow::break_value),
            };
            looks += 1;
            (state, _) =
                (self.changed.wait_timeout(state, pause)).unwrap_or_else(PoisonError::into_inner);
        };
        state.waiting.leave(place);
        state.in_use += 1;
        if state.waiting.count() == 0 || state.has_its_share() {
            state.rule.stop_looking();
        }
        self.changed.notify_all();
        Seat {
            seats: self,
            ticket,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::cores::Cores;
    use super::super::queue::Queue;
    use super::*;

    fn take(seats: &Seats) -> Seat<'_> {
        seats.take(Priority::default(), || false)
    }

    #[test]
    fn a_waiting_tool_gets_a_core_from_its_own_compile_or_another() {
        let dir = tempfile::tempdir().unwrap();
        let compiles = [(); 2].map(|()| Seats::new(Cores::new(dir.path(), Some(2))));
        for leaving in 0..2 {
            let mut held = compiles.each_ref().map(|seats| Some(take(seats)));
            std::thread::scope(|scope| {
                scope.spawn(|| drop(take(&compiles[0])));
                while lock(&compiles[0].state).waiting.count() == 0 {
                    std::thread::yield_now();
                }
                held[leaving] = None;
            });
        }
    }

    #[test]
    fn where_no_ticket_can_be_made_no_tool_waits() {
        let dir = tempfile::tempdir().unwrap();
        let seats = Seats::new(Cores::new(&dir.path().join("absent"), Some(1)));
        let all = [take(&seats), take(&seats)];
        assert!(all.iter().all(|seat| seat.ticket.is_none()));
    }

    #[test]
    fn a_step_that_gives_up_leaves_the_queue() {
        let dir = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| Seats::new(Queue::new(dir.path(), "seat-", 1, 1)));
        let _seat = take(&first);
        let is_queued = || dir.path().read_dir().unwrap().count() > 1;
        assert!(second.take(Priority::default(), is_queued).ticket.is_none());
        assert!(!is_queued());
    }
}
