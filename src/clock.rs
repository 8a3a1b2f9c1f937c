//! The time and the randomness that a run goes by.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use crate::digest::sha256;
use crate::lock::lock;

/// The system's by default. A durable engine gives its own, so that its replay of a run does the same.
#[derive(Clone, Default)]
pub(crate) struct Clock(Option<Arc<Mutex<Given>>>);

struct Given {
    now: SystemTime,
    /// The last random text, from which the next follows.
    random: String,
}

impl Clock {
    /// One that stands still until it is [set](Self::set).
    pub fn given(seed: &str) -> Self {
        Self(Some(Arc::new(Mutex::new(Given { now: UNIX_EPOCH, random: seed.to_owned() }))))
    }

    pub fn set(&self, now: SystemTime) {
        self.0.iter().for_each(|it| lock(it).now = now);
    }

    /// The time, unless it is the system's.
    pub fn given_time(&self) -> Option<SystemTime> {
        self.0.as_ref().map(|it| lock(it).now)
    }

    pub fn now(&self) -> SystemTime {
        self.given_time().unwrap_or_else(SystemTime::now)
    }

    /// For measuring how long something takes. The system's never goes back.
    pub fn ticks(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        self.given_time().map_or_else(|| START.elapsed(), since_epoch)
    }

    /// 32 hexadecimal digits.
    pub fn random(&self) -> String {
        let Some(given) = &self.0 else { return new_salt() };
        let last = &mut lock(given).random;
        *last = sha256(last.as_bytes());
        last[..32].to_owned()
    }
}

pub(crate) fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The standard library seeds its hashers from the system's source of randomness.
pub(crate) fn new_salt() -> String {
    let hasher = RandomState::new();
    format!("{:016x}{:016x}", hasher.hash_one(0), hasher.hash_one(1))
}
