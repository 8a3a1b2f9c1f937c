//! Keeps the tokens that were issued until they expire or are refused.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use crate::transport::Error;

/// A token is replaced this long before it expires, or after half of a shorter life.
const MARGIN: Duration = Duration::from_secs(30);

/// By scope. Calls wait here for one fetch, and share its outcome.
#[derive(Default)]
pub(super) struct TokenCache(Mutex<HashMap<String, Kept>>);

#[derive(Default)]
struct Kept {
    token: Option<String>,
    /// Counts the tokens, since an issuer may give the same text again.
    serial: u64,
    until: Option<Instant>,
    is_refused: bool,
    /// How the latest fetch failed, and when.
    failure: Option<(Error, Instant)>,
}

impl TokenCache {
    /// A good token and its serial number. `fetch` is told of one that was refused, and gives
    /// another with its lifetime.
    pub async fn get<F>(
        &self,
        scope: &str,
        fetch: impl FnOnce(Option<String>) -> F,
    ) -> Result<(String, u64), Error>
    where
        F: Future<Output = Result<(String, Option<Duration>), Error>>,
    {
        let came = Instant::now();
        let mut all = self.0.lock().await;
        let (kept, now) = (all.entry(scope.to_owned()).or_default(), Instant::now());
        let is_good = !kept.is_refused && kept.until.is_none_or(|until| now < until);
        if let Some(token) = kept.token.as_ref().filter(|_| is_good) {
            return Ok((token.clone(), kept.serial));
        } else if let Some((error, _)) = kept.failure.as_ref().filter(|(_, at)| *at > came) {
            return Err(error.clone());
        }
        let fetched = fetch(kept.token.clone().filter(|_| kept.is_refused)).await;
        let (token, life) =
            fetched.inspect_err(|error| kept.failure = Some((error.clone(), Instant::now())))?;
        let until = life.and_then(|life| now.checked_add(life - MARGIN.min(life / 2)));
        let serial = kept.serial + 1;
        *kept = Kept { token: Some(token.clone()), serial, until, ..Kept::default() };
        Ok((token, serial))
    }

    /// Of the calls that are refused with one token, only the first has it replaced.
    pub async fn refuse(&self, scope: &str, serial: u64) {
        if let Some(kept) = self.0.lock().await.get_mut(scope) {
            kept.is_refused |= kept.serial == serial;
        }
    }
}
