//! Reading the parts of a catalog that we need, each of the type that it must have.

use agentbind_core::pointer;
use serde_json::Value;

use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::{Document, Location};

/// A value in a document, which knows its place.
#[derive(Clone)]
pub struct Located<'a> {
    pub document: &'a Document,
    pub pointer: String,
    pub value: &'a Value,
}

impl<'a> Located<'a> {
    pub fn root(document: &'a Document) -> Self {
        Self { document, pointer: String::new(), value: document.value() }
    }

    pub fn at(&self) -> Location {
        self.document.at(&self.pointer)
    }

    pub fn at_key(&self) -> Location {
        self.document.key(&self.pointer)
    }

    fn child(&self, key: &str, value: &'a Value) -> Self {
        Self { document: self.document, pointer: pointer::join(&self.pointer, key), value }
    }

    /// A property. Servers write `null` for one that they do not have.
    pub fn get(&self, key: &str) -> Option<Self> {
        Some(self.child(key, self.value.get(key).filter(|value| !value.is_null())?))
    }

    /// A property that must be there.
    pub fn need(&self, cx: &mut Context<'_>, key: &str) -> Option<Self> {
        self.expect(cx, "an object", self.value.as_object())?;
        let found = self.get(key);
        if found.is_none() {
            let message = format!("{} has no `{key}`", self.name());
            cx.report(Diagnostic::new(&catalog::INVALID, self.at_key(), message));
        }
        found
    }

    pub fn string(&self, cx: &mut Context<'_>) -> Option<&'a str> {
        self.expect(cx, "a string", self.value.as_str())
    }

    pub fn boolean(&self, cx: &mut Context<'_>) -> Option<bool> {
        self.expect(cx, "`true` or `false`", self.value.as_bool())
    }

    /// An optional property of text.
    pub fn text(&self, cx: &mut Context<'_>, key: &str) -> Option<String> {
        Some(self.get(key)?.string(cx)?.to_owned())
    }

    /// An optional property that is `true` or `false`.
    pub fn flag(&self, cx: &mut Context<'_>, key: &str) -> Option<bool> {
        self.get(key)?.boolean(cx)
    }

    /// The strings of a list. Whatever else is there is passed over.
    pub fn texts(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.value.as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn items(&self, cx: &mut Context<'_>) -> Option<Vec<Self>> {
        let items = self.expect(cx, "an array", self.value.as_array())?.iter().enumerate();
        Some(items.map(|(index, item)| self.child(&index.to_string(), item)).collect())
    }

    pub fn properties(&self, cx: &mut Context<'_>) -> Option<Vec<(&'a str, Self)>> {
        let properties = self.expect(cx, "an object", self.value.as_object())?.iter();
        Some(properties.map(|(key, value)| (key.as_str(), self.child(key, value))).collect())
    }

    fn expect<T>(&self, cx: &mut Context<'_>, wanted: &str, found: Option<T>) -> Option<T> {
        if found.is_none() {
            let message = format!("{} must be {wanted}", self.name());
            cx.report(Diagnostic::new(&catalog::INVALID, self.at(), message));
        }
        found
    }

    fn name(&self) -> String {
        match pointer::split_last(&self.pointer) {
            None => "the file".into(),
            Some((_, last)) if last.parse::<usize>().is_ok() => "this entry".into(),
            Some((_, last)) => quoted(&last),
        }
    }
}
