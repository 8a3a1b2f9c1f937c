//! Locks a mutex even if a thread panicked while it held it.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in a caller's closure leaves our data whole, so it need not fail every later run.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
