//! A file by whose date the compiles of a build show each other that something is going on.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, SystemTime};

use tokio::time::sleep;

use crate::system::make_private_dir;

const LOCK_POLL: Duration = Duration::from_millis(50);

/// `None` where the file cannot be made. Each compile is then on its own.
pub struct Pulse(Option<File>);

impl Pulse {
    pub fn at(path: &Path) -> Self {
        let _ = path.parent().map(make_private_dir);
        Self(File::options().create(true).append(true).open(path).ok())
    }

    pub fn beat(&self) {
        let _ = (self.0.as_ref()).map(|file| file.set_modified(SystemTime::now()));
    }

    /// When the last beat was. Only a change of this means anything, so no clock need be right.
    pub fn last_beat(&self) -> Option<SystemTime> {
        self.0.as_ref()?.metadata().ok()?.modified().ok()
    }

    /// Does `work` while no other compile does. One that shows no life for `patience`, as after
    /// Ctrl-Z, is not waited for.
    pub async fn alone<T>(self, patience: Duration, work: impl Future<Output = T>) -> T {
        let (mut seen, mut left) = (self.last_beat(), patience);
        let is_taken = |file: &File| matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        while self.0.as_ref().is_some_and(is_taken) && !left.is_zero() {
            sleep(LOCK_POLL).await;
            left = match std::mem::replace(&mut seen, self.last_beat()) == seen {
                true => left.saturating_sub(LOCK_POLL),
                false => patience,
            };
        }
        let beats = async {
            loop {
                self.beat();
                sleep(patience / 4).await;
            }
        };
        tokio::select! {
            result = work => result,
            never = beats => never,
        }
    }
}
