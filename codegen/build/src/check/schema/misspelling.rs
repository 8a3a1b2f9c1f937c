//! Keys that the format does not name, and what they may have meant.

use std::sync::LazyLock;

use agentbind_core::pointer;
use serde_json::Value;

use super::Format;
use crate::check::Context;
use crate::diagnostic::codes::schema;
use crate::diagnostic::{Diagnostic, closest, quoted};
use crate::load::{Document, Kind};

/// A near spelling, or else a word that one holds within the other: `model` for `modelId`.
pub(super) fn likeliest<'a>(
    typed: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    closest(typed, known.clone()).or_else(|| {
        let typed = typed.to_lowercase();
        let holds = |long: &str, short: &str| short.len() >= 3 && long.contains(short);
        let overlaps = |word: &&str| {
            let word = word.to_lowercase();
            holds(&word, &typed) || holds(&typed, &word)
        };
        known.filter(overlaps).min_by_key(|word| word.len().abs_diff(typed.len()))
    })
}

/// The recipes format allows any key, so a `when` or a misspelt `max_items` would be ignored in
/// silence.
pub(super) fn warn(cx: &mut Context<'_>, document: &Document) {
    static KEYS: LazyLock<[Vec<&str>; 3]> = LazyLock::new(|| {
        let keys = |owner| Format::of(Kind::Recipes).map(|format| format.keys(owner));
        ["", "/recipes/0", "/recipes/0/steps/0"].map(|owner| keys(owner).unwrap_or_default())
    });
    let [file_keys, recipe_keys, step_keys] = &*KEYS;
    warn_in(cx, document, document.value(), file_keys, &String::new);
    for (r, recipe) in items(&document.value()["recipes"]) {
        if !cx.options.selects(recipe["id"].as_str().unwrap_or("")) {
            continue;
        }
        warn_in(cx, document, recipe, recipe_keys, &|| format!("/recipes/{r}"));
        for (s, step) in items(&recipe["steps"]) {
            warn_in(cx, document, step, step_keys, &|| format!("/recipes/{r}/steps/{s}"));
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

fn warn_in(
    cx: &mut Context<'_>,
    document: &Document,
    object: &Value,
    known: &[&str],
    owner: &dyn Fn() -> String,
) {
    let Some(object) = object.as_object() else { return };
    for key in object.keys().filter(|key| !known.contains(&key.as_str())) {
        let absent = || known.iter().filter(|key| !object.contains_key(**key));
        let meant = closest(key, absent()).or_else(|| closest(&format!("x-{key}"), absent()));
        let owner = owner();
        // The top of a file is where `$schema` and YAML anchors go, and it sets nothing in a run.
        if owner.is_empty() && meant.is_none() {
            continue;
        }
        let at = document.key(&pointer::join(&owner, key));
        let message = format!("{} is not part of the format, and is ignored", quoted(key));
        let warning = Diagnostic::new(&schema::IGNORED_PROPERTY, at, message);
        cx.report(match meant {
            Some(meant) => warning.with_replacement(key, meant).certain_among(key, known),
            None => warning.with_help("the recipe runs as if it were not there, so remove it"),
        });
    }
}
