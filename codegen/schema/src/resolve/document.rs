//! One JSON document of a schema, and the name of its file.

use std::ops::Deref;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

/// A document that can be read while the index is changed.
#[derive(Clone)]
pub(super) enum Contents<'a> {
    Given(&'a Value),
    Loaded(Rc<Value>),
}

impl Deref for Contents<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        match self {
            Self::Given(value) => value,
            Self::Loaded(value) => value,
        }
    }
}

pub(super) struct Document<'a> {
    pub contents: Contents<'a>,
    pub file: Option<PathBuf>,
    /// Its references are then URIs too, and never paths from its file.
    pub found_by_uri: bool,
}

/// The path without `.` and `..`, so that one file has one name.
pub fn tidy(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}
