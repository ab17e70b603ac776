//! A strict limit that all of a user's running cudrives share, and the queue for it.
//!
//! A build for a farm starts far more compiles than the machine has cores, so here not even a compile's
//! only step may pass the limit. The oldest compile goes first, which ends compiles early and keeps few
//! scratch files on the disk. A compile far back in the queue looks seldom, so that waiting costs little.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use super::readiness::Priority;
use super::tickets::{Line, OwnTicket, Ticket};
use super::waiting::Waiting;
use crate::system::{lock, thread_cpu};

/// How often the first compile in the queue looks for a free seat, and how often the last one does at least.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// The first compile in the queue rests this many times as long as its look took, the second twice
/// that, and so on. All of them together then take a small share of one core, however many wait.
const REST_PER_LOOK: usize = 50;
/// One look in this many asks whether each seat's process is running. The others only count names.
const LOOKS_PER_CHECK: usize = 10;

/// One compile's access to a number of seats.
pub struct Queue {
    seated: Line,
    /// A ticket here has its compile's `seniority` for an amount.
    queued: Line,
    seniority: u64,
    /// The seats of all compiles together, and the most that this one takes.
    seats: usize,
    own_seats: usize,
    state: Mutex<State>,
    changed: Condvar,
}

/// How many of this compile's steps have a seat, and which want one.
#[derive(Default)]
struct State {
    in_use: usize,
    waiting: Waiting,
    in_queue: Option<OwnTicket>,
}

/// One step's share of the limit, which is held while it runs.
pub struct Seat<'a> {
    queue: &'a Queue,
    /// `None` for a step that has given up, and where the file system has no locks.
    ticket: Option<OwnTicket>,
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.ticket = None;
        lock(&self.queue.state).in_use -= 1;
        self.queue.changed.notify_all();
    }
}

impl Queue {
    /// The seats are the tickets in `dir` that begin with `prefix`.
    pub fn new(dir: &Path, prefix: &str, seats: usize, own_seats: usize) -> Self {
        Self {
            seated: Line::new(dir, prefix),
            queued: Line::new(dir, format!("next-{prefix}")),
            seniority: UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64,
            seats,
            own_seats,
            state: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// Waits for a seat, or until `give_up` says so.
    pub fn take(&self, priority: Priority, give_up: impl Fn() -> bool) -> Seat<'_> {
        let mut state = lock(&self.state);
        let place = state.waiting.join(priority);
        let mut looks = 0;
        let ticket = loop {
            let must_wait = |state: &mut State| {
                !state.waiting.is_first(place) || state.in_use >= self.own_seats
            };
            state =
                (self.changed.wait_while(state, must_wait)).unwrap_or_else(PoisonError::into_inner);
            if give_up() {
                break None;
            }
            let before = thread_cpu();
            let pause = match self.look(&mut state, looks % LOOKS_PER_CHECK == 0) {
                Ok(ControlFlow::Continue(ahead)) => self.pause(ahead, thread_cpu() - before),
                seated => break seated.ok().and_then(ControlFlow::break_value),
            };
            looks += 1;
            (state, _) =
                (self.changed.wait_timeout(state, pause)).unwrap_or_else(PoisonError::into_inner);
        };
        state.waiting.leave(place);
        state.in_use += 1;
        if state.waiting.count() == 0 || state.in_use >= self.own_seats {
            state.in_queue = None;
        }
        self.changed.notify_all();
        Seat {
            queue: self,
            ticket,
        }
    }

    /// Takes a seat if one is left for this compile. Otherwise joins the queue, and says how many are ahead.
    fn look(&self, state: &mut State, check: bool) -> io::Result<ControlFlow<OwnTicket, usize>> {
        let older = (self.queued.tickets()?).filter(|ticket| ticket.amount < self.seniority);
        let older = Vec::from_iter(older);
        let active = older.iter().filter(|ticket| ticket.is_active());
        let ahead = active.take(self.seats).count();
        let seats = self.seats - ahead;
        if seats > 0 && (check || self.seated.tickets()?.count() < seats) {
            let turn = self.seated.turn()?;
            if self.seated.tickets()?.filter(Ticket::is_active).count() < seats {
                return turn.join(1).map(ControlFlow::Break);
            }
        }
        if state.in_queue.is_none() {
            state.in_queue = Some(self.queued.turn()?.join(self.seniority)?);
        }
        Ok(ControlFlow::Continue(match seats {
            0 => older.len(),
            _ => ahead,
        }))
    }

    /// The time until the next look, after one that took `look`. The more seats there are, the faster the queue moves.
    fn pause(&self, ahead: usize, look: Duration) -> Duration {
        let times = |time: Duration, factor: usize| {
            time.saturating_mul(factor.try_into().unwrap_or(u32::MAX))
        };
        let usual = times(SHORTEST_PAUSE, 1 + ahead * 4 / self.seats);
        (usual.max(times(look, REST_PER_LOOK * (1 + ahead)))).min(LONGEST_PAUSE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compile(dir: &Path, seniority: u64) -> Queue {
        Queue {
            seniority,
            ..Queue::new(dir, "seat-", 1, 1)
        }
    }

    fn gets_a_seat(queue: &Queue) -> bool {
        let seated = queue.look(&mut lock(&queue.state), true);
        seated.unwrap().is_break()
    }

    #[test]
    fn no_compile_passes_the_limit_and_the_oldest_goes_first() {
        let dir = tempfile::tempdir().unwrap();
        let [first, older, younger] = [1, 2, 3].map(|age| compile(dir.path(), age));
        let seat = first.take(Priority::default(), || false);
        assert!(!gets_a_seat(&younger) && !gets_a_seat(&older));
        drop(seat);
        assert!(!gets_a_seat(&younger));
        drop(older.take(Priority::default(), || false));
        assert!(gets_a_seat(&younger));
    }

    #[test]
    fn two_hundred_waiting_compiles_take_less_than_a_third_of_a_core() {
        let queue = Queue::new("".as_ref(), "seat-", 64, 64);
        let look = Duration::from_millis(1);
        let share = |ahead| look.div_duration_f64(queue.pause(ahead, look));
        assert!((0..200).map(share).sum::<f64>() < 1.0 / 3.0);
    }

    #[test]
    fn a_dead_compile_holds_nobody_back() {
        let dir = tempfile::tempdir().unwrap();
        for name in ["seat-1-1-1-dead", "next-seat-1-1-1-dead"] {
            fs_err::write(dir.path().join(name), "").unwrap();
        }
        assert!(gets_a_seat(&compile(dir.path(), 2)));
    }

    #[test]
    fn a_step_that_gives_up_leaves_the_queue() {
        let dir = tempfile::tempdir().unwrap();
        let [first, second] = [1, 2].map(|age| compile(dir.path(), age));
        let _seat = first.take(Priority::default(), || false);
        let is_queued = || second.queued.tickets().unwrap().count() > 0;
        assert!(second.take(Priority::default(), is_queued).ticket.is_none());
        assert!(!is_queued());
    }
}
