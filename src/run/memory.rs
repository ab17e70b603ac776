//! The memory budget that all of a user's running cudrives share.
//!
//! A running step holds a lock on an empty file whose name says how much it expects to use. The
//! kernel drops the lock when the process dies, so a killed cudrive holds nothing back.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use tempfile::NamedTempFile;

use super::cleanup::Pending;

const PREFIX: &str = "memory-";
const POLL: Duration = Duration::from_millis(10);
/// A claim that no other fits beside.
pub const EVERYTHING: u64 = u64::MAX;

pub struct Budget {
    dir: PathBuf,
    limit: OnceLock<u64>,
}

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

    /// By default, four fifths of what the cgroup or the machine has.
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

    /// Waits until `bytes` fit, or nothing else runs, or `give_up` says so.
    pub fn claim(&self, bytes: u64, give_up: impl Fn() -> bool) -> io::Result<Claim> {
        // The first in line keeps this lock while it waits, so small steps cannot starve it.
        let line = File::open(&self.dir)?;
        line.lock()?;
        loop {
            let others = self.claims()?;
            let total = others
                .iter()
                .fold(bytes, |total, &other| total.saturating_add(other));
            if others.is_empty() || total <= self.limit() || give_up() {
                let prefix = format!("{PREFIX}{bytes}-");
                let (file, pending) = Pending::make(|| {
                    tempfile::Builder::new()
                        .prefix(&prefix)
                        .tempfile_in(&self.dir)
                })?;
                file.as_file().lock()?;
                return Ok(Claim {
                    _file: file,
                    _pending: pending,
                    had_company: !others.is_empty(),
                });
            }
            std::thread::sleep(POLL);
        }
    }

    /// Whether any step runs beside the caller's own.
    pub fn is_shared_now(&self) -> bool {
        self.claims().is_ok_and(|claims| claims.len() > 1)
    }

    /// The live claims. Those of dead processes are removed on the way.
    fn claims(&self) -> io::Result<Vec<u64>> {
        let live = |entry: std::fs::DirEntry| {
            let bytes = entry
                .file_name()
                .to_str()?
                .strip_prefix(PREFIX)?
                .split_once('-')?
                .0
                .parse()
                .ok()?;
            if File::open(entry.path()).ok()?.try_lock_shared().is_err() {
                return Some(bytes);
            }
            let _ = std::fs::remove_file(entry.path());
            None
        };
        Ok(self.dir.read_dir()?.flatten().filter_map(live).collect())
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
        fs_err::write(dir.path().join("memory-90-dead"), "").unwrap();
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
