//! The job slots of make or cargo, which a compile borrows for its further tools.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

use jobserver::{Acquired, Client, FromEnvErrorKind, HelperThread};

use super::cleanup::registry;
use super::readiness::Priority;
use super::waiting::Waiting;
use crate::system::lock;

/// The variables that can announce a jobserver. The first that is set counts.
const FLAG_VARIABLES: [&str; 3] = ["CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS"];

/// The build tool's pool of job slots, as this process has inherited it.
#[derive(Debug, Clone, Default)]
pub enum Jobserver {
    #[default]
    Absent,
    /// Announced, but closed: make before 4.4 opens it only to recipes that start with `+`.
    Withheld,
    Open {
        client: Client,
        /// The number of slots that the build has in all, if its `-j` says so.
        size: Option<usize>,
    },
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
            Ok(client) => {
                let flags = FLAG_VARIABLES.into_iter().find_map(std::env::var_os);
                let size = flags.and_then(|flags| stated_size(&flags.to_string_lossy()));
                Self::Open { client, size }
            }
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

/// The number in the last `-jN` of make's flags. The words after `--` are variables.
fn stated_size(flags: &str) -> Option<usize> {
    let options = flags.split(' ').take_while(|&word| word != "--");
    let sizes = options.filter_map(|word| word.strip_prefix("-j")?.parse().ok());
    sizes.last().filter(|&size| size > 0)
}

/// One compile's access to an open jobserver.
pub struct Tokens {
    client: Client,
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
    waiting: Waiting,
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
        let wanted = (state.in_use + state.waiting.count()).saturating_sub(1);
        let kept = if state.is_closed { 0 } else { wanted };
        state.tokens.truncate(kept);
        self.changed.notify_all();
    }

    fn close(&self) {
        self.update(|state| state.is_closed = true);
    }
}

/// One of the jobserver's slots, which is held while a tool runs.
pub struct Token<'a>(&'a Pool);

impl Drop for Token<'_> {
    fn drop(&mut self) {
        self.0.update(|state| state.in_use -= 1);
    }
}

impl Tokens {
    pub fn new(client: &Client) -> Self {
        Self {
            client: client.clone(),
            pool: Arc::default(),
            helper: OnceLock::new(),
        }
    }

    /// Waits for a slot.
    pub fn take(&self, priority: Priority) -> Token<'_> {
        let mut state = self.pool.lock();
        let place = state.waiting.join(priority);
        if state.in_use + state.waiting.count() > 1 + state.tokens.len() + state.requested {
            state.requested += 1;
            // A signal's handler takes the registry and then the pool.
            drop(state);
            lock(self.helper())
                .iter()
                .for_each(HelperThread::request_token);
            state = self.pool.lock();
        }
        let must_wait = |state: &mut PoolState| {
            state.in_use > state.tokens.len() || !state.waiting.is_first(place)
        };
        let mut state = self
            .pool
            .changed
            .wait_while(state, must_wait)
            .unwrap_or_else(PoisonError::into_inner);
        state.waiting.leave(place);
        state.in_use += 1;
        self.pool.changed.notify_all();
        Token(&self.pool)
    }

    /// The thread that fetches tokens. Without it, or if the jobserver breaks, the steps share the one slot already held.
    fn helper(&self) -> &TokenThread {
        let pool = self.pool.clone();
        let receive = move |token: std::io::Result<Acquired>| {
            pool.update(|state| {
                state.requested -= 1;
                state.tokens.extend(token);
            });
        };
        self.helper.get_or_init(|| {
            let mut registry = registry();
            let helper = Arc::new(Mutex::new(
                self.client.clone().into_helper_thread(receive).ok(),
            ));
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
    use super::*;

    #[test]
    fn waiters_of_equal_priority_each_get_the_one_slot() {
        let tokens = Tokens::new(&Client::new(0).unwrap());
        let held = tokens.take(Priority::default());
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| drop(tokens.take(Priority::default())));
            }
            while tokens.pool.lock().waiting.count() < 2 {
                std::thread::yield_now();
            }
            drop(held);
        });
    }

    #[test]
    fn the_size_is_that_of_makes_own_option() {
        assert_eq!(
            stated_size("ks -j12 --jobserver-auth=3,4 -- A=\\ -j2"),
            Some(12)
        );
        assert_eq!(stated_size("-j --jobserver-fds=3,4"), None);
        assert_eq!(stated_size("-j0"), None);
    }
}
