//! Locks, between threads and between processes.

use std::fs::{File, TryLockError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Goes on after another thread's panic, so that tools are still ended and files removed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Locks `file`, and returns false if another process holds it for longer than `patience`.
/// Where the file system has no locks, everyone gets it.
pub fn lock_within(file: &File, patience: Duration) -> bool {
    let start = Instant::now();
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        if start.elapsed() >= patience {
            return false;
        }
        // A lock that is worth a longer wait is tried less often.
        std::thread::sleep((patience / 1000).min(Duration::from_millis(5)));
    }
    true
}
