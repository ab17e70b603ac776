//! The files through which all of a user's running cudrives see what each other's tools take.
//!
//! A ticket is an empty file whose name has the time, its process and an amount. It counts only while
//! it is locked, and the kernel drops the lock when the process dies: a killed cudrive holds nothing back.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use tempfile::NamedTempFile;

use super::cleanup::Pending;
use crate::system::lock_within;

/// The tickets for one resource.
pub struct Line {
    dir: PathBuf,
    prefix: String,
}

/// The sole right to add a ticket, so that whoever adds a later one sees it.
pub struct Turn<'a> {
    line: &'a Line,
    _dir_lock: File,
}

/// A ticket of this process, which is removed with this value.
pub struct OwnTicket {
    pub number: u128,
    _file: NamedTempFile,
    _pending: Pending,
}

/// A ticket of any process, as its name describes it.
pub struct Ticket {
    file: PathBuf,
    /// A later ticket has a greater number.
    pub number: u128,
    process: u32,
    pub amount: u64,
}

impl Line {
    pub fn new(dir: &Path, prefix: impl Into<String>) -> Self {
        Self {
            dir: dir.to_owned(),
            prefix: prefix.into(),
        }
    }

    /// Waits for the turn, but not for long, since its holder may have been suspended.
    pub fn turn(&self) -> io::Result<Turn<'_>> {
        let dir_lock = File::open(&self.dir)?;
        lock_within(&dir_lock, Duration::from_secs(1));
        Ok(Turn {
            line: self,
            _dir_lock: dir_lock,
        })
    }

    /// All tickets, with those of dead and suspended processes.
    pub fn tickets(&self) -> io::Result<impl Iterator<Item = Ticket>> {
        let entries = self.dir.read_dir()?.flatten();
        Ok(entries.filter_map(|entry| Ticket::of(entry.path(), &self.prefix)))
    }
}

impl Turn<'_> {
    /// Adds a ticket. This fails where the file system has no locks.
    pub fn join(self, amount: u64) -> io::Result<OwnTicket> {
        let Line { dir, prefix } = self.line;
        let number = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let prefix = format!("{prefix}{number}-{}-{amount}-", std::process::id());
        let (file, pending) =
            Pending::make(|| tempfile::Builder::new().prefix(&prefix).tempfile_in(dir))?;
        file.as_file().lock()?;
        Ok(OwnTicket {
            number,
            _file: file,
            _pending: pending,
        })
    }
}

impl Ticket {
    fn of(file: PathBuf, prefix: &str) -> Option<Self> {
        let mut fields = file.file_name()?.to_str()?.strip_prefix(prefix)?.split('-');
        Some(Self {
            number: fields.next()?.parse().ok()?,
            process: fields.next()?.parse().ok()?,
            amount: fields.next()?.parse().ok()?,
            file,
        })
    }

    /// Whether the ticket's process is running. A dead one's ticket is removed. A suspended one's is
    /// passed over, or Ctrl-Z in one terminal would stop the builds in all others.
    pub fn is_active(&self) -> bool {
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
