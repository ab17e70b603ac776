//! Taking a mutex.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Goes on after another thread's panic, so that tools are still ended and files removed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
