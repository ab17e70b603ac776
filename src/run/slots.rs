//! How many tools run at once: as the shared cores, a jobserver and `-t` allow.

use std::num::NonZeroUsize;
use std::path::Path;

use super::cores::{Core, Cores};
use super::jobserver::{Jobserver, Token, Tokens};
use super::readiness::Priority;

/// The most steps that are under way at once, each on a thread of its own.
const MAX_WORKERS: usize = 256;

/// The limits on the tools that one compile runs at once.
pub struct JobSlots {
    /// How many steps may be under way. A step that is looked up in the cache holds no slot, so this
    /// is never more than the slots that the compile could get.
    pub workers: usize,
    /// The most tools of all compiles together. `None` where only the build tool limits them.
    shared_limit: Option<usize>,
    cores: Cores,
    tokens: Option<Tokens>,
    jobserver_is_withheld: bool,
}

/// The right to run one tool, which is held while it runs.
pub struct JobSlot<'a> {
    _core: Core<'a>,
    _token: Option<Token<'a>>,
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
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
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
        Self {
            workers: limits.fold(offered, usize::min),
            shared_limit,
            cores: Cores::new(dir),
            tokens,
            jobserver_is_withheld: matches!(jobserver, Jobserver::Withheld),
        }
    }

    pub fn describe(&self) -> String {
        let mut text = match self.tokens {
            Some(_) => "as the jobserver allows".into(),
            None => format!("{} at once", self.workers),
        };
        if let Some(limit) = self.shared_limit {
            text += &format!(", of {limit} for all compiles");
        }
        if self.jobserver_is_withheld {
            text += ": make's jobserver is closed to recipes that do not start with +";
        }
        text
    }

    /// Waits for a slot. A token is never held while a core is awaited, since the build's other jobs could use it.
    pub fn take(&self, priority: Priority) -> JobSlot<'_> {
        let core = || self.cores.take(priority, self.shared_limit);
        let awaited = self.shared_limit.map(|_| core());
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
