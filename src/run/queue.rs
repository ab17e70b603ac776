//! A strict limit that all of a user's running cudrives share, and the queue for it.
//!
//! A build for a farm starts far more compiles than the machine has cores, so here not even a compile's
//! only step may pass the limit. The oldest compile goes first, which ends compiles early and keeps few
//! scratch files on the disk. A compile far back in the queue looks seldom, so that waiting costs little.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::seats::{Admission, Look};
use super::tickets::{Line, OwnTicket, Ticket};
use crate::system::thread_cpu;

/// How often the first compile in the queue looks for a free seat, and how often the last one does at least.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// The first compile in the queue rests this many times as long as its look took, the second twice
/// that, and so on. All of them together then take a small share of one core, however many wait.
const REST_PER_LOOK: usize = 50;

/// It admits a step if a seat is left once the older compiles in the queue have theirs.
pub struct Queue {
    seated: Line,
    /// A ticket here has its compile's `seniority` for an amount.
    queued: Line,
    seniority: u64,
    /// The seats of all compiles together, and the most that this one takes.
    seats: usize,
    own_seats: usize,
    in_queue: Option<OwnTicket>,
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
            in_queue: None,
        }
    }

    /// Takes a seat if one is left for this compile. Otherwise joins the queue, and says how many are ahead.
    fn sit_or_queue(&mut self, check: bool) -> io::Result<ControlFlow<OwnTicket, usize>> {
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
        if self.in_queue.is_none() {
            self.in_queue = Some(self.queued.turn()?.join(self.seniority)?);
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

impl Admission for Queue {
    fn look(&mut self, _in_use: usize, check: bool) -> Look {
        let before = thread_cpu();
        let seated = self.sit_or_queue(check)?;
        Ok(seated.map_continue(|ahead| self.pause(ahead, thread_cpu() - before)))
    }

    fn own_seats(&self) -> usize {
        self.own_seats
    }

    fn stop_looking(&mut self) {
        self.in_queue = None;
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

    fn seat(queue: &mut Queue) -> Option<OwnTicket> {
        queue.look(0, true).unwrap().break_value()
    }

    #[test]
    fn no_compile_passes_the_limit_and_the_oldest_goes_first() {
        let dir = tempfile::tempdir().unwrap();
        let [mut first, mut older, mut younger] = [1, 2, 3].map(|age| compile(dir.path(), age));
        let taken = seat(&mut first).unwrap();
        assert!(seat(&mut younger).is_none() && seat(&mut older).is_none());
        drop(taken);
        assert!(seat(&mut younger).is_none());
        assert!(seat(&mut older).is_some());
        older.stop_looking();
        assert!(seat(&mut younger).is_some());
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
        assert!(seat(&mut compile(dir.path(), 2)).is_some());
    }
}
