//! What an override says under a name with `*`.
//!
//! Such a name is written for many tools, of which some lack the parameter or the field that a key
//! speaks of. It does not apply to those, and is a mistake only if it applies to none.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::located::Located;
use crate::check::Context;
use crate::diagnostic::Diagnostic;

/// A value in an overrides file, and whether it stands under a pattern.
#[derive(Clone)]
pub struct OverrideValue<'a> {
    pub entry: Located<'a>,
    pub is_for_many: bool,
}

/// For each value under a pattern, its errors for the first tool, until it fits one.
#[derive(Default)]
pub struct PatternErrors(BTreeMap<(PathBuf, String), Vec<Diagnostic>>);

impl PatternErrors {
    /// Applies a value to one tool. `apply` gives `None`, and changes nothing, if it reports an error.
    pub fn attempt<T>(
        &mut self,
        cx: &mut Context<'_>,
        OverrideValue { entry, is_for_many }: &OverrideValue<'_>,
        apply: impl FnOnce(&mut Context<'_>) -> Option<T>,
    ) -> Option<T> {
        if !is_for_many {
            return apply(cx);
        }
        let (applied, errors) = cx.capture(apply);
        let first = self.0.entry((entry.document.path().to_owned(), entry.pointer.clone()));
        let errors = first.or_insert(errors);
        applied.inspect(|_| errors.clear())
    }

    /// Reports the values that fit no tool.
    pub fn report(self, cx: &mut Context<'_>) {
        self.0.into_values().flatten().for_each(|error| cx.report(error));
    }
}
