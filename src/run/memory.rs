//! The memory budget that all of a user's running cudrives share.
//!
//! A step takes its place in line with a ticket for the memory that it expects to use. It runs when it
//! fits beside those before it, so small steps cannot starve a large one.

use std::io;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use super::tickets::{Line, OwnTicket, Ticket};

const POLL: Duration = Duration::from_millis(20);
/// A claim that no other fits beside.
pub const EVERYTHING: u64 = u64::MAX;

/// The memory that all of one user's running tools may take together.
pub struct Budget {
    line: Line,
    limit: OnceLock<u64>,
}

/// One step's share of the budget, which is held while its tool runs.
pub struct Claim {
    _ticket: OwnTicket,
    /// Other steps were running when this one began.
    pub had_company: bool,
}

impl Budget {
    pub fn new(dir: &Path, limit: Option<u64>) -> Self {
        Self {
            line: Line::new(dir, "memory-"),
            limit: limit.map(OnceLock::from).unwrap_or_default(),
        }
    }

    /// The size of the budget. By default it is four fifths of what the cgroup or the machine has.
    pub fn limit(&self) -> u64 {
        *self.limit.get_or_init(|| {
            let info = rustix::system::sysinfo();
            let machine = info.totalram.saturating_mul(info.mem_unit.into());
            let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
            cgroup_limit(Path::new("/sys/fs/cgroup"), &groups)
                .map_or(machine, |limit| limit.min(machine))
                / 5
                * 4
        })
    }

    /// Waits until `bytes` fit, or no step is ahead, or `give_up` says so.
    pub fn claim(&self, bytes: u64, give_up: impl Fn() -> bool) -> io::Result<Claim> {
        let own = self.line.turn()?.join(bytes)?;
        loop {
            let mut ahead = (self.line.tickets()?)
                .filter(|ticket| ticket.number < own.number && ticket.is_active())
                .peekable();
            let had_company = ahead.peek().is_some();
            let add = |total: u64, ticket: Ticket| {
                Some(total.saturating_add(ticket.amount)).filter(|&total| total <= self.limit())
            };
            if ahead.try_fold(bytes, add).is_some() || give_up() {
                drop(ahead);
                return Ok(Claim {
                    _ticket: own,
                    had_company,
                });
            }
            std::thread::sleep(POLL);
        }
    }

    /// Whether any step runs or waits beside the caller's own.
    pub fn is_shared_now(&self) -> bool {
        (self.line.tickets()).is_ok_and(|line| line.filter(Ticket::is_active).count() > 1)
    }
}

/// The lowest limit on this process's cgroup or any above it, in version 2 or 1. `groups` is the
/// text of `/proc/self/cgroup`.
fn cgroup_limit(root: &Path, groups: &str) -> Option<u64> {
    let limits = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => ("", "memory.max"),
            "memory" => ("memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit = |group: &Path| {
            std::fs::read_to_string(root.join(mount).join(group).join(file))
                .ok()?
                .trim()
                .parse()
                .ok()
        };
        Path::new(group).ancestors().filter_map(limit).min()
    });
    limits.min()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_claim_waits_only_for_live_claims_that_leave_no_room() {
        let dir = tempfile::tempdir().unwrap();
        fs_err::write(dir.path().join("memory-1-1-90-dead"), "").unwrap();
        let budget = Budget::new(dir.path(), Some(100));
        let claim = |bytes| {
            let waited = Cell::new(false);
            let claim = budget.claim(bytes, || !waited.replace(true)).unwrap();
            (waited.get(), claim)
        };
        assert!(!claim(500).0, "a lone step is always admitted");
        let (first, second) = (claim(60), claim(40));
        assert!(!first.0 && !second.0 && second.1.had_company);
        assert!(claim(1).0);
    }

    #[test]
    fn the_tightest_enclosing_cgroup_counts() {
        let root = tempfile::tempdir().unwrap();
        fs_err::create_dir_all(root.path().join("ci/job")).unwrap();
        fs_err::write(root.path().join("ci/memory.max"), "4096\n").unwrap();
        fs_err::write(root.path().join("ci/job/memory.max"), "max\n").unwrap();
        assert_eq!(cgroup_limit(root.path(), "0::/ci/job\n"), Some(4096));
        assert_eq!(cgroup_limit(root.path(), "0::/\n"), None);
    }
}
