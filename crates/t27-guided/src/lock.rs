//! Locking what the workers of a run share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a worker left behind when it panicked is still worth saving.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
