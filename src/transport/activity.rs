//! When a call last moved data, so that a stream or a file is limited by its silences and not by its length.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::lock::lock;

/// Clones share it, since a request's body is read in its connection's task.
#[derive(Clone, Default)]
pub(crate) struct Activity(Arc<Mutex<Option<Instant>>>);

impl Activity {
    /// Starts the call's time-out again.
    pub fn note(&self) {
        *lock(&self.0) = Some(Instant::now());
    }

    /// How long ago that was last done.
    pub fn silence(&self) -> Option<Duration> {
        lock(&self.0).map(|it| it.elapsed())
    }
}
