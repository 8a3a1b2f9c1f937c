//! JSON text that is parsed into a tree only if something needs one.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use agentbind_core::exact::parse;
use agentbind_core::recipe::path::Part;
use agentbind_core::recipe::reach::Reach;
use agentbind_core::recipe::skim::skim;
use serde_json::Value;

use crate::exact::__support::Origin;
use crate::exact::{self, Exact};

/// After this many paths the tree is built. Each element of a fan-out may follow one in the same text.
const MAX_WALKS: usize = 8;

/// JSON as text or as a tree.
///
/// Building and dropping a tree costs more than a call on loopback. Text can go straight into a
/// generated type, and a path needs only what is at its end.
#[derive(Debug)]
pub struct LazyJson {
    text: Option<String>,
    tree: OnceLock<Value>,
    /// How many more paths may be followed in the text. None may until it has been read as JSON.
    walks_left: AtomicUsize,
}

impl LazyJson {
    /// Text that claims to be JSON. [`Self::read`] and [`Self::parse`] find out.
    #[cfg(any(feature = "mcp", feature = "model", feature = "rest"))]
    pub(crate) fn unparsed(text: String) -> Self {
        Self { text: Some(text), ..Self::unmade() }
    }

    /// JSON that [`Self::value_or`] makes, if anything asks.
    pub(crate) fn unmade() -> Self {
        Self { text: None, tree: OnceLock::new(), walks_left: AtomicUsize::new(0) }
    }

    pub(crate) fn value_or(&self, make: impl FnOnce() -> Value) -> &Value {
        self.tree.get_or_init(make)
    }

    pub(crate) fn is_text(&self) -> bool {
        self.text.is_some()
    }

    /// As a result, also if `T` is a type that arguments have too.
    pub(crate) fn read<T: Exact>(&self, status: Option<u16>) -> Result<T, exact::Error> {
        match &self.text {
            Some(text) => exact::__support::read_str(text, Origin::Server(status))
                .inspect(|_| self.walks_left.store(MAX_WALKS, Ordering::Relaxed)),
            None => exact::__support::read_value(self.value(), Origin::Server(status)),
        }
    }

    pub(crate) fn parse(self) -> Result<Value, BrokenJson> {
        let is_parsed = self.tree.get().is_some_and(|tree| !tree.is_null());
        match self.text {
            Some(text) if !is_parsed => parse(&text).map_err(|error| BrokenJson { text, error }),
            _ => Ok(self.into_value()),
        }
    }

    /// The tree. It is `null` for broken text, which the engine then refuses.
    pub fn value(&self) -> &Value {
        self.tree
            .get_or_init(|| parse(self.text.as_deref().unwrap_or_default()).unwrap_or_default())
    }

    pub(crate) fn into_value(self) -> Value {
        self.value();
        self.tree.into_inner().unwrap_or_default()
    }

    /// How far a path of these parts gets.
    pub(crate) fn reach(&self, parts: &[Part<'_>]) -> Reach {
        let take_one = || {
            self.walks_left
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |it| it.checked_sub(1))
        };
        let text = self.text.as_deref().filter(|_| self.tree.get().is_none() && take_one().is_ok());
        let reach = text.and_then(|text| skim(parts, text));
        reach.unwrap_or_else(|| Reach::of(parts, self.value()))
    }
}

impl Clone for LazyJson {
    fn clone(&self) -> Self {
        let walks_left = self.walks_left.load(Ordering::Relaxed).into();
        Self { text: self.text.clone(), tree: self.tree.clone(), walks_left }
    }
}

impl From<Value> for LazyJson {
    fn from(value: Value) -> Self {
        Self { tree: value.into(), ..Self::unmade() }
    }
}

/// Text that claimed to be JSON and does not parse.
pub(crate) struct BrokenJson {
    pub text: String,
    pub error: serde_json::Error,
}

pub(crate) fn is_too_deep(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("recursion limit")
}

#[cfg(all(test, feature = "rest"))]
mod tests {
    use agentbind_core::recipe::path::Path;
    use serde_json::json;

    use super::*;

    #[test]
    fn text_that_many_paths_are_followed_in_is_parsed_once() {
        let json = LazyJson::unparsed(r#"{"a":[1,2]}"#.to_owned());
        json.read::<Value>(None).unwrap();
        let parts = Path::parse("s.a[1]").unwrap().parts;
        for walk in 1..=2 * MAX_WALKS {
            assert_eq!(json.reach(&parts), Reach::End(json!(2)));
            assert_eq!(json.tree.get().is_some(), walk > MAX_WALKS);
        }
    }

    #[test]
    fn no_path_gets_anywhere_in_text_that_is_not_json() {
        let json = LazyJson::unparsed(r#"{"a":1,"b":oops}"#.to_owned());
        assert!(json.read::<Value>(None).is_err());
        assert_eq!(json.reach(&Path::parse("s.a").unwrap().parts), Reach::Null(1));
    }
}
