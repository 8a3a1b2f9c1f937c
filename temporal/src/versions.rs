//! What a worker's workflows and activities share: its client, its key, and the versions of recipes.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use agentbind::Client;
use agentbind::durable::Version;

use crate::key::Key;

pub(crate) struct Shared {
    pub client: Client,
    pub key: Option<Key>,
    pub versions: Versions,
    /// How long a worker may be silent before its call counts as lost.
    pub lost_after: Duration,
    /// How long a run that has ended can be resumed or undone.
    pub keep_for: Duration,
}

#[derive(Default)]
pub(crate) struct Versions {
    /// Those that new runs follow, by the id of their recipe.
    pub current: BTreeMap<String, Arc<Version>>,
    /// Those, and those of older runs that it has met, by their digest.
    known: Mutex<HashMap<String, Arc<Version>>>,
}

impl Versions {
    fn known(&self) -> MutexGuard<'_, HashMap<String, Arc<Version>>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the one that it replaces.
    pub fn add(&mut self, version: Version) -> Option<Arc<Version>> {
        let version = Arc::new(version);
        self.known().insert(version.digest().to_owned(), version.clone());
        self.current.insert(version.id().to_owned(), version)
    }

    pub fn get(&self, digest: &str) -> Option<Arc<Version>> {
        self.known().get(digest).cloned()
    }

    pub fn read(&self, text: &str) -> Result<Arc<Version>, String> {
        let current = self.current.values().find(|it| it.text() == text).cloned();
        if let Some(known) = current.or_else(|| self.get(&Version::digest_of(text))) {
            return Ok(known);
        }
        let version = Arc::new(Version::parse(text.to_owned())?);
        self.known().insert(version.digest().to_owned(), version.clone());
        Ok(version)
    }
}
