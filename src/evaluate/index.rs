//! Finds the rows that may equal a probe in some columns, without a look at the others.
//!
//! A key that is unknown may equal any other, so such a row or probe is looked up by its other columns.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::memo::Memo;

/// For each column its key, or `None` if that is unknown.
pub(super) type Keys = Vec<Option<String>>;

/// For each column, whether its key is known.
type Known = Vec<bool>;

pub(super) struct Index {
    /// Each with its number.
    rows: Vec<(usize, Keys)>,
    /// By the columns that a probe knows.
    maps: Memo<Known, Arc<Map>>,
}

struct Map {
    rows: HashMap<Keys, Vec<usize>>,
    /// Each way in which keys of those are known.
    shapes: BTreeSet<Known>,
}

impl Index {
    pub fn new(rows: Vec<(usize, Keys)>) -> Self {
        Self { rows, maps: Memo::default() }
    }

    /// Gives `visit` the rows that differ from the probe in no column, group by group, and says of each
    /// group whether all its keys, and the probe's, are known.
    pub fn look_up(&self, probe: &Keys, mut visit: impl FnMut(&[usize], bool)) {
        let columns = known(probe);
        let map = self.maps.get(columns.clone(), || {
            let mut rows = HashMap::<_, Vec<_>>::new();
            for (row, keys) in &self.rows {
                rows.entry(only(keys, &columns)).or_default().push(*row);
            }
            Arc::new(Map { shapes: rows.keys().map(known).collect(), rows })
        });
        for shape in &map.shapes {
            if let Some(rows) = map.rows.get(&only(probe, shape)) {
                visit(rows, !shape.contains(&false));
            }
        }
    }
}

fn known(keys: &Keys) -> Known {
    keys.iter().map(Option::is_some).collect()
}

fn only(keys: &Keys, columns: &Known) -> Keys {
    keys.iter().zip(columns).map(|(key, is_kept)| key.clone().filter(|_| *is_kept)).collect()
}
