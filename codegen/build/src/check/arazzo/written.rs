//! Moves through an Arazzo document, and reports at its parts.

use std::ops::Range;

use agentbind_core::exact::Value;
use agentbind_core::pointer;
use agentbind_core::recipe::SyntaxError;

use crate::check::Context;
use crate::check::written::Written;
use crate::diagnostic::codes::arazzo;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::load::Location;

/// Extensions with which other tools send something else than the document says without them.
const ACTING_KEYS: [&str; 3] = ["x-operation", "x-security", "x-parameters"];

impl<'a> Written<'a> {
    /// The value at a key, which is `null` if there is none.
    pub(super) fn get(&self, key: &str) -> Self {
        let pointer = pointer::join(&self.pointer, key);
        Self { document: self.document, pointer, value: &self.value[key] }
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.value.get(key).is_some()
    }

    /// The elements of the array at a key.
    pub(super) fn list(&self, key: &str) -> Vec<Self> {
        let list = self.get(key);
        list.parts().filter(|_| list.value.is_array()).map(|(_, item)| item).collect()
    }

    /// Its string, which is empty if it is none.
    pub(super) fn text(&self) -> &'a str {
        self.value.as_str().unwrap_or_default()
    }

    pub(super) fn at(&self) -> Location {
        self.document.at(&self.pointer)
    }

    pub(super) fn at_key(&self) -> Location {
        self.document.key(&self.pointer)
    }

    pub(super) fn within(&self, range: Range<usize>) -> Location {
        self.document.within(&self.pointer, range)
    }

    /// What was parsed of its string. An error is reported.
    pub(super) fn parsed<T>(
        &self,
        cx: &mut Context<'_>,
        parsed: Result<T, SyntaxError>,
    ) -> Option<T> {
        let error =
            |it: SyntaxError| Diagnostic::new(&arazzo::SYNTAX, self.within(it.range), it.message);
        parsed.map_err(|it| cx.report(error(it))).ok()
    }

    /// Warns that a part of its string is read as `right`, and offers that as the fix.
    pub(super) fn loose(&self, cx: &mut Context<'_>, range: Range<usize>, rule: &str, right: &str) {
        let (text, at) = (self.text(), self.within(range.clone()));
        let (part, whole) = (at.span(), self.at().span());
        // Any other character may need an escape or quotes, so the whole string is written anew.
        let is_bare = right.chars().all(|it| it.is_alphanumeric() || "_-.$/#~=".contains(it));
        let line = whole.source.text()[..whole.range.start].rsplit('\n').next().unwrap_or_default();
        let fix = match is_bare && part.text() == &text[range.clone()] {
            true => Some((part, right.to_owned())),
            false if line.trim().is_empty() || whole.text().contains('\n') => None,
            false => {
                let text = [&text[..range.start], right, &text[range.end..]].concat();
                Some((whole, Value::from(text).to_string()))
            }
        };
        let help = format!("it is read as {}, so write that", quoted(right));
        cx.report(
            Diagnostic::new(&arazzo::LOOSE_EXPRESSION, at, rule).with_help(help).with_fix(fix),
        );
    }

    /// The component of this sort that it refers to, or else itself. An unknown one is reported.
    pub(super) fn reused(&self, cx: &mut Context<'_>, sort: &str) -> Option<Self> {
        if !self.has("reference") {
            return Some(self.clone());
        }
        let root = Self { pointer: String::new(), value: self.document.value(), ..*self };
        let (reference, all) = (self.get("reference"), root.get("components").get(sort));
        let (text, start) = (reference.text(), format!("$components.{sort}."));
        let Some(name) = text.strip_prefix(&start) else {
            let message = format!("a reference in this list starts with `{start}`");
            cx.report(Diagnostic::new(&arazzo::UNKNOWN_COMPONENT, reference.at(), message));
            return None;
        };
        if !all.has(name) {
            let message = format!("`components` has no {} under `{sort}`", quoted(name));
            let at = reference.within(start.len()..text.len());
            let known: Vec<_> = all.parts().map(|(name, _)| name).collect();
            report_unknown(
                cx,
                Diagnostic::new(&arazzo::UNKNOWN_COMPONENT, at, message),
                name,
                &known,
            );
        }
        all.has(name).then(|| all.get(name))
    }

    /// Refuses each of its extensions that cannot be ignored.
    pub(super) fn refuse_acting_keys(&self, cx: &mut Context<'_>) {
        for key in ACTING_KEYS.into_iter().filter(|key| self.has(key)) {
            let help = "describe the request in an OpenAPI source, and give credentials for its security schemes";
            cx.report(unsupported(self.get(key).at_key(), &quoted(key)).with_help(help));
        }
    }
}

/// The error for something that may be right, and that agentbind cannot run.
pub fn unsupported(at: Location, what: &str) -> Diagnostic {
    Diagnostic::new(&arazzo::UNSUPPORTED, at, format!("{what} is not supported"))
}

/// Reports a name that is none of the `known`.
pub fn report_unknown<S: AsRef<str>>(
    cx: &mut Context<'_>,
    error: Diagnostic,
    name: &str,
    known: &[S],
) {
    cx.report_unknown(error, |error| {
        let has = if known.is_empty() { "none".to_owned() } else { listed(known) };
        error.with_label(format!("it has {has}")).with_suggestion(name, known)
    });
}
