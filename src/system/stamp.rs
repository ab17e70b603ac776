//! File times, and when they can be trusted to show a change.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

const SECOND: i64 = 1_000_000_000;
/// The coarsest step of any file system's times.
const COARSEST: i64 = 2 * SECOND;

/// Nanoseconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Moment(i64);

impl Moment {
    fn new(seconds: i64, nanoseconds: i64) -> Self {
        Self(seconds.saturating_mul(SECOND).saturating_add(nanoseconds))
    }

    pub fn second(self) -> i64 {
        self.0.div_euclid(SECOND)
    }

    fn on(clock: libc::clockid_t) -> Self {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: the pointer is to a live value, which the call only fills in.
        unsafe { libc::clock_gettime(clock, &mut time) };
        Self::new(time.tv_sec, time.tv_nsec)
    }

    /// The kernel's clock for file times, which ticks every few milliseconds. Whatever changes
    /// from now on is dated no earlier than this.
    pub fn now() -> Self {
        Self::on(libc::CLOCK_REALTIME_COARSE)
    }

    /// The exact time. Nothing that has changed so far is dated later than this.
    pub fn exact() -> Self {
        Self::on(libc::CLOCK_REALTIME)
    }

    /// Waits, for one tick at most, until every change up to this moment counts as settled.
    /// That is what makes a source cacheable which a build writes and compiles at once.
    pub fn let_settle(self) {
        const POLL: Duration = Duration::from_micros(250);
        const LONGEST_TICK: u32 = 44;
        for _ in (0..LONGEST_TICK).take_while(|_| Self::now() <= self) {
            std::thread::sleep(POLL);
        }
    }
}

/// The CPU time that the calling thread has used so far.
pub fn thread_cpu() -> Duration {
    Duration::from_nanos(Moment::on(libc::CLOCK_THREAD_CPUTIME_ID).0.cast_unsigned())
}

/// What `stat` says of a file. It stands in for the content only if it was settled when the
/// content was read; a different stamp proves nothing, and sends the reader to the content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub modified: Moment,
    changed: Moment,
}

impl Stamp {
    pub fn of(meta: &Metadata) -> Self {
        Self {
            inode: meta.ino(),
            size: meta.size(),
            modified: Moment::new(meta.mtime(), meta.mtime_nsec()),
            changed: Moment::new(meta.ctime(), meta.ctime_nsec()),
        }
    }

    /// Follows links. `None` if nothing is there.
    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }

    /// Whether the last change came before `moment`, so that any later one alters the stamp.
    pub fn settled_by(&self, moment: Moment) -> bool {
        self.is_before(self.changed.max(self.modified), moment)
    }

    /// The same, whatever date the file was given.
    pub fn untouched_since(&self, moment: Moment) -> bool {
        self.is_before(self.changed, moment)
    }

    fn is_before(&self, time: Moment, moment: Moment) -> bool {
        let whole_seconds = self.changed.0 % SECOND == 0;
        let margin = if whole_seconds { COARSEST } else { 0 };
        time.0.saturating_add(margin) < moment.0
    }

    pub fn if_settled_by(self, moment: Moment) -> Option<Self> {
        self.settled_by(moment).then_some(self)
    }

    /// Whether a directory was put in its place since `moment`. A change among its entries sets
    /// both of its times; a rename sets only one.
    pub fn moved_since(&self, moment: Moment) -> bool {
        self.changed >= moment && self.changed > self.modified
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stamp(modified: i64, changed: i64) -> Stamp {
        Stamp {
            inode: 1,
            size: 1,
            modified: Moment(modified),
            changed: Moment(changed),
        }
    }

    #[test]
    fn both_times_must_be_older_than_the_moment() {
        assert!(stamp(5, 5).settled_by(Moment(6)));
        assert!(!stamp(5, 6).settled_by(Moment(6)));
        assert!(!stamp(7, 5).settled_by(Moment(6)));
    }

    #[test]
    fn times_in_whole_seconds_settle_later() {
        assert!(!stamp(SECOND, SECOND).settled_by(Moment(2 * SECOND)));
        assert!(stamp(SECOND, SECOND).settled_by(Moment(4 * SECOND)));
    }

    #[test]
    fn a_file_just_written_settles_within_a_tick() {
        let file = tempfile::tempfile().unwrap();
        Moment::exact().let_settle();
        assert!(Stamp::of(&file.metadata().unwrap()).settled_by(Moment::now()));
    }
}
