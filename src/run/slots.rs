//! How many tools run at once: as the shared cores, a jobserver and `-t` allow.

use std::num::NonZeroUsize;
use std::path::Path;

use super::cores::{CORE_TICKET, Cores};
use super::jobserver::{Jobserver, Token, Tokens};
use super::queue::Queue;
use super::readiness::Priority;
use super::seats::{Seat, Seats};

/// The most steps that are under way at once, each on a thread of its own.
const MAX_WORKERS: usize = 256;

/// The limits on the tools that one compile runs at once.
pub struct JobSlots {
    /// How many steps may be under way. A step that is looked up in the cache holds no slot, so this
    /// is never more than the slots that the compile could get, unless steps may run on a farm.
    pub workers: usize,
    /// The most tools of this compile.
    own_limit: usize,
    /// The most tools of all compiles together. `None` where only the build tool limits them.
    shared_limit: Option<usize>,
    cores: Seats,
    /// Whether a tool takes its core before its token. A token is not held while a core is awaited, since
    /// the build's other jobs could use it. Beside a farm, though, tokens abound and cores are scarce.
    core_comes_first: bool,
    tokens: Option<Tokens>,
    jobserver_is_withheld: bool,
}

/// The right to run one tool, which is held while it runs.
pub struct JobSlot<'a> {
    _core: Seat<'a>,
    _token: Option<Token<'a>>,
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl JobSlots {
    /// `jobs` is the user's limit for all compiles that share `dir`, and `cap` is that of `-t` for this one.
    pub fn new(
        dir: &Path,
        jobserver: &Jobserver,
        jobs: Option<NonZeroUsize>,
        cap: Option<usize>,
    ) -> Self {
        let jobs = jobs.map(usize::from);
        let (offered, shared_limit, tokens) = match jobserver {
            Jobserver::Absent => {
                let limit = jobs.unwrap_or_else(cores);
                (limit, Some(limit), None)
            }
            Jobserver::Withheld => (cap.unwrap_or(1), jobs, None),
            Jobserver::Open { client, size } => {
                let guess = || cores().max(1 + client.available().unwrap_or(0));
                (
                    size.or(jobs).unwrap_or_else(guess),
                    jobs,
                    Some(Tokens::new(client)),
                )
            }
        };
        let limits = [jobs, cap, Some(MAX_WORKERS)].into_iter().flatten();
        let own_limit = limits.fold(offered, usize::min);
        Self {
            workers: own_limit,
            own_limit,
            shared_limit,
            cores: Seats::new(Cores::new(dir, shared_limit)),
            core_comes_first: shared_limit.is_some(),
            tokens,
            jobserver_is_withheld: matches!(jobserver, Jobserver::Withheld),
        }
    }

    /// The limits for a compile whose steps may run on a farm. Its build asks for as many jobs as the farm
    /// can take, so only the cores say how many tools may run here. A remote step needs just a thread.
    pub fn beside_farm(self, dir: &Path) -> Self {
        let limit = self.shared_limit.unwrap_or_else(cores);
        Self {
            workers: MAX_WORKERS,
            shared_limit: Some(limit),
            cores: Seats::new(Queue::new(dir, CORE_TICKET, limit, self.own_limit)),
            core_comes_first: false,
            ..self
        }
    }

    pub fn describe(&self) -> String {
        let mut text = match self.tokens {
            Some(_) => "as the jobserver allows".into(),
            None => format!("{} at once", self.own_limit),
        };
        if let Some(limit) = self.shared_limit {
            text += &format!(", of {limit} for all compiles");
        }
        if self.jobserver_is_withheld {
            text += ": make's jobserver is closed to recipes that do not start with +";
        }
        text
    }

    /// Waits for a slot. `give_up` ends the wait for a core.
    pub fn take(&self, priority: Priority, give_up: impl Fn() -> bool) -> JobSlot<'_> {
        let core = || self.cores.take(priority, &give_up);
        let awaited = self.core_comes_first.then(core);
        let token = self.tokens.as_ref().map(|tokens| tokens.take(priority));
        JobSlot {
            _core: awaited.unwrap_or_else(core),
            _token: token,
        }
    }
}

#[cfg(test)]
mod tests {
    use jobserver::Client;

    use super::*;

    #[test]
    fn no_more_steps_are_under_way_than_could_get_a_slot() {
        let open = |size| Jobserver::Open {
            client: Client::new(0).unwrap(),
            size,
        };
        let cores = std::thread::available_parallelism().unwrap().get();
        let cores = cores.min(MAX_WORKERS);
        for (jobserver, jobs, cap, workers) in [
            (Jobserver::Absent, 0, None, cores),
            (Jobserver::Absent, 70, None, 70),
            (Jobserver::Absent, 70, Some(3), 3),
            (Jobserver::Absent, usize::MAX, None, MAX_WORKERS),
            (Jobserver::Withheld, 70, None, 1),
            (Jobserver::Withheld, 2, Some(3), 2),
            (open(Some(7)), 0, None, 7),
            (open(Some(7)), 5, None, 5),
            (open(Some(7)), 70, None, 7),
            (open(None), 0, None, cores),
            (
                Jobserver::Open {
                    client: Client::new(200).unwrap(),
                    size: None,
                },
                0,
                None,
                cores.max(201),
            ),
        ] {
            let slots = JobSlots::new("".as_ref(), &jobserver, NonZeroUsize::new(jobs), cap);
            assert_eq!(slots.workers, workers, "{jobserver:?} {jobs} {cap:?}");
        }
    }
}
