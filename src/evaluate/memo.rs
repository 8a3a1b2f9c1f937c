//! Values that are worked out once.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Mutex;

use crate::lock::lock;

pub(super) struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// `make` may use this memo too.
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let known = lock(&self.0).get(&key).cloned();
        known.unwrap_or_else(|| {
            let value = make();
            lock(&self.0).insert(key, value.clone());
            value
        })
    }
}
