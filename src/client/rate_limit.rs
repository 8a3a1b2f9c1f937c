//! The client's own limit on how often it calls.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::lock::lock;

/// A sliding window: no span of `period` holds more than `calls` calls.
pub(crate) struct RateLimit {
    pub calls: usize,
    pub period: Duration,
    recent: Mutex<VecDeque<Instant>>,
}

impl RateLimit {
    pub fn new(calls: usize, period: Duration) -> Self {
        Self { calls, period, recent: Mutex::default() }
    }

    /// Counts a call that is made now, or says how long to wait before asking again.
    pub fn acquire(&self) -> Option<Duration> {
        let mut recent = lock(&self.recent);
        let now = Instant::now();
        while recent.front().is_some_and(|&made| now - made >= self.period) {
            recent.pop_front();
        }
        if recent.len() < self.calls {
            recent.push_back(now);
            return None;
        }
        recent.front().map(|&oldest| self.period - (now - oldest))
    }
}
