//! How many tools run at once: a jobserver's slots, or else the cores.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

use jobserver::{Acquired, Client, FromEnvErrorKind, HelperThread};

use super::cleanup::registry;
use super::readiness::Priority;
use crate::system::lock;

/// The most steps that wait for a jobserver's slots at once.
const MAX_WORKERS: usize = 256;

/// The build tool's pool of job slots, as this process has inherited it.
#[derive(Debug, Clone, Default)]
pub enum Jobserver {
    #[default]
    Absent,
    /// Announced, but closed: make before 4.4 opens it only to recipes that start with `+`.
    Withheld,
    Open(Client),
}

impl Jobserver {
    /// The jobserver of make, ninja or cargo.
    ///
    /// # Safety
    ///
    /// No file may have been opened yet: it could have taken the number of a descriptor that the
    /// environment announces but the parent has closed.
    pub unsafe fn inherit() -> Self {
        // SAFETY: the caller's duty is the one that `from_env_ext` asks for.
        match unsafe { Client::from_env_ext(true) }.client {
            Ok(client) => Self::Open(client),
            Err(error)
                if matches!(
                    error.kind(),
                    FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver
                ) =>
            {
                Self::Absent
            }
            Err(_) => Self::Withheld,
        }
    }
}

/// The limit on the tools that one compile runs at once.
pub struct JobSlots {
    /// How many steps may be under way, running or waiting for a slot.
    pub workers: usize,
    jobserver: Jobserver,
    pool: Arc<Pool>,
    /// Started when a second slot is first wanted.
    helper: OnceLock<Arc<TokenThread>>,
}

/// The thread that waits for tokens. `None` if it could not start, or was stopped.
type TokenThread = Mutex<Option<HelperThread>>;

/// The jobserver's slots that this process holds.
#[derive(Default)]
struct Pool {
    state: Mutex<PoolState>,
    changed: Condvar,
}

/// Who has a slot, and who wants one.
#[derive(Default)]
struct PoolState {
    /// The jobserver's tokens. Beyond these there is one slot that the parent took for this process.
    tokens: Vec<Acquired>,
    requested: usize,
    in_use: usize,
    /// The steps that want a slot. A step and its helpers share a priority, so each has its number of arrival too.
    waiting: BTreeSet<(Priority, Reverse<u64>)>,
    arrivals: u64,
    is_closed: bool,
}

impl Pool {
    fn lock(&self) -> MutexGuard<'_, PoolState> {
        lock(&self.state)
    }

    /// Applies a change, and gives back at once the tokens that no step wants.
    fn update(&self, change: impl FnOnce(&mut PoolState)) {
        let mut state = self.lock();
        change(&mut state);
        let wanted = (state.in_use + state.waiting.len()).saturating_sub(1);
        let kept = if state.is_closed { 0 } else { wanted };
        state.tokens.truncate(kept);
        self.changed.notify_all();
    }

    fn close(&self) {
        self.update(|state| state.is_closed = true);
    }
}

/// The right to run one tool, which is held while it runs.
pub struct JobSlot<'a>(&'a Pool);

impl Drop for JobSlot<'_> {
    fn drop(&mut self) {
        self.0.update(|state| state.in_use -= 1);
    }
}

impl JobSlots {
    pub fn new(jobserver: &Jobserver, cap: Option<usize>) -> Self {
        let workers = match jobserver {
            Jobserver::Absent => std::thread::available_parallelism().map_or(1, usize::from),
            Jobserver::Withheld => cap.unwrap_or(1),
            Jobserver::Open(_) => MAX_WORKERS,
        };
        Self {
            workers: cap.map_or(workers, |cap| workers.min(cap)),
            jobserver: jobserver.clone(),
            pool: Arc::default(),
            helper: OnceLock::new(),
        }
    }

    pub fn describe(&self) -> String {
        match self.jobserver {
            Jobserver::Absent => format!("{} at once", self.workers),
            Jobserver::Withheld => format!(
                "{} at once: make's jobserver is closed to recipes that do not start with +",
                self.workers
            ),

            Jobserver::Open(_) => "as the jobserver allows".into(),
        }
    }

    /// Waits for a slot. `None` where there is no jobserver, and the number of workers is the only limit.
    pub fn take(&self, priority: Priority) -> Option<JobSlot<'_>> {
        let Jobserver::Open(client) = &self.jobserver else {
            return None;
        };
        let mut state = self.pool.lock();
        state.arrivals += 1;
        let place = (priority, Reverse(state.arrivals));
        state.waiting.insert(place);
        if state.in_use + state.waiting.len() > 1 + state.tokens.len() + state.requested {
            state.requested += 1;
            // A signal's handler takes the registry and then the pool.
            drop(state);
            lock(self.helper(client))
                .iter()
                .for_each(HelperThread::request_token);
            state = self.pool.lock();
        }
        let must_wait = |state: &mut PoolState| {
            state.in_use > state.tokens.len() || state.waiting.last() != Some(&place)
        };
        let mut state = self
            .pool
            .changed
            .wait_while(state, must_wait)
            .unwrap_or_else(PoisonError::into_inner);
        state.waiting.remove(&place);
        state.in_use += 1;
        self.pool.changed.notify_all();
        Some(JobSlot(&self.pool))
    }

    /// The thread that fetches tokens. Without it, or if the jobserver breaks, the steps share the one slot already held.
    fn helper(&self, client: &Client) -> &TokenThread {
        let pool = self.pool.clone();
        let receive = move |token: std::io::Result<Acquired>| {
            pool.update(|state| {
                state.requested -= 1;
                state.tokens.extend(token);
            });
        };
        self.helper.get_or_init(|| {
            let mut registry = registry();
            let helper = Arc::new(Mutex::new(client.clone().into_helper_thread(receive).ok()));
            let held = (Arc::downgrade(&helper), Arc::downgrade(&self.pool));
            registry.refunds.push(Box::new(move || {
                // The helper stops first, or it would take a token that was just given back.
                held.0
                    .upgrade()
                    .iter()
                    .for_each(|helper| *lock(helper) = None);
                held.1.upgrade().iter().for_each(|pool| pool.close());
            }));
            helper
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn waiters_of_equal_priority_each_get_the_one_slot() {
        let no_tokens = Jobserver::Open(Client::new(0).unwrap());
        let slots = Arc::new(JobSlots::new(&no_tokens, None));
        let held = slots.take(Priority::default());
        let (sender, served) = mpsc::channel();
        for _ in 0..2 {
            let (slots, sender) = (slots.clone(), sender.clone());
            std::thread::spawn(move || sender.send(slots.take(Priority::default()).is_some()));
        }
        while slots.pool.lock().arrivals < 3 {
            std::thread::yield_now();
        }
        drop(held);
        for _ in 0..2 {
            assert_eq!(served.recv_timeout(Duration::from_secs(60)), Ok(true));
        }
    }
}
