//! The memory budget that all of a user's running cudrives share.
//!
//! A step takes its place in line with a ticket:
//! an empty file whose name has the time, its process and the
//! memory that it expects to use. It runs when it fits beside those before it, so small steps cannot
//! starve a large one. The file counts only while it is locked, and the kernel drops the lock when
//! the process dies: a killed cudrive holds nothing back.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, UNIX_EPOCH};

use tempfile::NamedTempFile;

use super::cleanup::Pending;

const PREFIX: &str = "memory-";
const POLL: Duration = Duration::from_millis(20);
/// A claim that no other fits beside.
pub const EVERYTHING: u64 = u64::MAX;

/// The memory that all of one user's running tools may take together.
pub struct Budget {
    dir: PathBuf,
    limit: OnceLock<u64>,
}

/// One step's share of the budget, which is held while its tool runs.
pub struct Claim {
    _file: NamedTempFile,
    _pending: Pending,
    /// Other steps were running when this one began.
    pub had_company: bool,
}

impl Budget {
    pub fn new(dir: &Path, limit: Option<u64>) -> Self {
        Self {
            dir: dir.to_owned(),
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
        let (number, mut claim) = self.join_line(bytes)?;
        loop {
            let mut ahead = self
                .line()?
                .filter(|ticket| ticket.number < number && ticket.is_active())
                .peekable();
            claim.had_company = ahead.peek().is_some();
            let add = |total: u64, ticket: Ticket| {
                Some(total.saturating_add(ticket.bytes)).filter(|&total| total <= self.limit())
            };
            if ahead.try_fold(bytes, add).is_some() || give_up() {
                return Ok(claim);
            }
            std::thread::sleep(POLL);
        }
    }

    fn join_line(&self, bytes: u64) -> io::Result<(u128, Claim)> {
        // Whoever takes a later ticket must see this one. The wait is bounded, since the lock's
        // holder may have been suspended.
        let dir_lock = File::open(&self.dir)?;
        for _ in 0..1000 {
            match dir_lock.try_lock() {
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
                _ => break,
            }
        }
        let number = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let prefix = format!("{PREFIX}{number}-{}-{bytes}-", std::process::id());
        let (file, pending) = Pending::make(|| {
            tempfile::Builder::new()
                .prefix(&prefix)
                .tempfile_in(&self.dir)
        })?;
        file.as_file().lock()?;
        Ok((
            number,
            Claim {
                _file: file,
                _pending: pending,
                had_company: false,
            },
        ))
    }

    /// Whether any step runs or waits beside the caller's own.
    pub fn is_shared_now(&self) -> bool {
        self.line()
            .is_ok_and(|line| line.filter(Ticket::is_active).count() > 1)
    }

    fn line(&self) -> io::Result<impl Iterator<Item = Ticket>> {
        Ok(self
            .dir
            .read_dir()?
            .flatten()
            .filter_map(|entry| Ticket::of(entry.path())))
    }
}

/// A step's place in the line for memory.
struct Ticket {
    file: PathBuf,
    number: u128,
    process: u32,
    bytes: u64,
}

impl Ticket {
    fn of(file: PathBuf) -> Option<Self> {
        let mut fields = file.file_name()?.to_str()?.strip_prefix(PREFIX)?.split('-');
        Some(Self {
            number: fields.next()?.parse().ok()?,
            process: fields.next()?.parse().ok()?,
            bytes: fields.next()?.parse().ok()?,
            file,
        })
    }

    /// Whether the ticket's process is running. A dead one's ticket is removed.
    /// A suspended one's is passed over, or Ctrl-Z in one
    /// terminal would stop the builds in all others.
    fn is_active(&self) -> bool {
        let Ok(file) = File::open(&self.file) else {
            return false;
        };
        if file.try_lock_shared().is_ok() {
            let _ = std::fs::remove_file(&self.file);
            return false;
        }
        let status =
            std::fs::read_to_string(format!("/proc/{}/stat", self.process)).unwrap_or_default();
        !status
            .rsplit_once(") ")
            .is_some_and(|(_, state)| state.starts_with('T'))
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
