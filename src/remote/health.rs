//! The memory of a server's faults, which all of a user's compiles share through a file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::fault::Access;
use crate::system::{files, lock, lock_within, make_private_dir};

/// Faults of one kind that are closer together than this get one warning.
const QUIET: Duration = Duration::from_secs(15 * 60);

/// What a server is left out of: one kind of access, or with `None` all of them.
pub type Scope = Option<Access>;

/// Faults that a user would see as the same trouble.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Trouble {
    Silence,
    Refusal,
    Damage,
    Size,
}

/// A time in which a server is left out.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pause {
    pub scope: Scope,
    pub cause: String,
    pub since: SystemTime,
    pub length: Duration,
    /// Whether finding the fault again means a long wait. One compile then tries for all.
    pub is_costly: bool,
}

impl Pause {
    fn covers(&self, access: Access) -> bool {
        // What cannot be read back is not worth writing.
        let follows = self.scope == Some(Access::Read) && access == Access::Write;
        follows || self.scope.is_none_or(|scope| scope == access)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Record {
    pauses: Vec<Pause>,
    last_seen: BTreeMap<Trouble, SystemTime>,
}

/// Whether less than `length` has passed. A clock that was set back does not stretch that for ever.
fn is_within(since: SystemTime, length: Duration) -> bool {
    since.elapsed().unwrap_or_else(|ahead| ahead.duration()) < length
}

/// One server's record.
pub struct Health {
    file: PathBuf,
    /// The record, where it could not be written. It then serves this process alone.
    unsaved: Mutex<Option<Record>>,
}

/// Leave to ask a server.
#[derive(Debug, PartialEq)]
pub enum Turn {
    Usual,
    /// The others stay away until this request has shown whether the server is back.
    Trial,
}

impl Health {
    pub fn new(file: PathBuf) -> Self {
        let unsaved = Mutex::default();
        Self { file, unsaved }
    }

    /// The cause for which the server is left out now, if it is.
    pub fn paused(&self, access: Access) -> Option<String> {
        self.load().paused(access)
    }

    /// Asks for leave, or gives the cause of the pause. A trial may last `trial_length`.
    pub fn admit(&self, access: Access, trial_length: Duration) -> Result<Turn, String> {
        let needs_trial = |pause: &Pause| {
            pause.covers(access) && pause.is_costly && is_within(pause.since, QUIET)
        };
        let record = self.load();
        record.paused(access).map_or(Ok(()), Err)?;
        if !record.pauses.iter().any(needs_trial) {
            return Ok(Turn::Usual);
        }
        self.change(|record| {
            record.paused(access).map_or(Ok(()), Err)?;
            for pause in record.pauses.iter_mut().filter(|pause| needs_trial(pause)) {
                (pause.since, pause.length) = (SystemTime::now(), trial_length);
            }
            Ok(Turn::Trial)
        })
    }

    /// Ends every pause of this access.
    pub fn resume(&self, access: Access) {
        if self.load().pauses.iter().any(|pause| pause.covers(access)) {
            self.change(|record| record.pauses.retain(|pause| !pause.covers(access)));
        }
    }

    /// Notes a fault, and says whether it is news. Of compiles that meet it together, it is so to one.
    pub fn note(&self, trouble: Trouble, pause: Option<Pause>) -> bool {
        self.change(|record| {
            if let Some(pause) = pause {
                record.pauses.retain(|old| old.scope != pause.scope);
                record.pauses.push(pause);
            }
            let before = record.last_seen.insert(trouble, SystemTime::now());
            !before.is_some_and(|before| is_within(before, QUIET))
        })
    }

    fn load(&self) -> Record {
        lock(&self.unsaved).clone().unwrap_or_else(|| self.read())
    }

    fn read(&self) -> Record {
        let text = files::text(&self.file).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }

    fn change<T>(&self, change: impl FnOnce(&mut Record) -> T) -> T {
        let mut unsaved = lock(&self.unsaved);
        let _others_wait = self.lock_directory();
        let mut record = unsaved.take().unwrap_or_else(|| self.read());
        let result = change(&mut record);
        *unsaved = self.write(&record).is_err().then_some(record);
        result
    }

    /// Gives up after a while, since the holder may have been stopped with Ctrl-Z.
    fn lock_directory(&self) -> Option<File> {
        let dir = self.file.parent()?;
        make_private_dir(dir).ok()?;
        let dir = File::open(dir).ok()?;
        lock_within(&dir, Duration::from_secs(2));
        Some(dir)
    }

    fn write(&self, record: &Record) -> io::Result<()> {
        let draft = self.file.with_extension("new");
        std::fs::write(&draft, serde_json::to_vec(record)?)?;
        std::fs::rename(draft, &self.file)
    }
}

impl Record {
    fn paused(&self, access: Access) -> Option<String> {
        let holds = |pause: &&Pause| pause.covers(access) && is_within(pause.since, pause.length);
        (self.pauses.iter().find(holds)).map(|pause| pause.cause.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    fn pause(scope: Scope, age: Duration) -> Option<Pause> {
        Some(Pause {
            scope,
            cause: "slept".to_owned(),
            since: SystemTime::now() - age,
            length: 5 * MINUTE,
            is_costly: true,
        })
    }

    #[test]
    fn after_a_pause_one_compile_tries_for_all_and_none_warns_again() {
        let dir = tempfile::tempdir().unwrap();
        let [one, other] = [(); 2].map(|()| Health::new(dir.path().join("servers/a")));
        assert!(one.note(Trouble::Silence, pause(None, Duration::ZERO)));
        assert_eq!(other.admit(Access::Read, MINUTE), Err("slept".to_owned()));
        assert!(!other.note(Trouble::Silence, pause(None, 6 * MINUTE)));
        assert_eq!(one.admit(Access::Read, MINUTE), Ok(Turn::Trial));
        assert!(other.admit(Access::Read, MINUTE).is_err());
        one.resume(Access::Read);
        assert_eq!(other.admit(Access::Write, MINUTE), Ok(Turn::Usual));
        one.note(Trouble::Silence, pause(None, 60 * MINUTE));
        assert_eq!(other.admit(Access::Read, MINUTE), Ok(Turn::Usual));
    }

    #[test]
    fn a_process_that_cannot_write_the_record_still_remembers() {
        let health = Health::new("/dev/null/servers/a".into());
        assert!(health.note(Trouble::Refusal, pause(Some(Access::Write), Duration::ZERO)));
        assert!(!health.note(Trouble::Refusal, None));
        assert!(health.paused(Access::Write).is_some() && health.paused(Access::Read).is_none());
    }
}
