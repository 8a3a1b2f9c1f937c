//! Keys that the format does not name, and what they may have meant.

use std::sync::LazyLock;

use agentbind_core::pointer;
use serde_json::Value;

use super::Format;
use crate::check::Context;
use crate::diagnostic::codes::schema;
use crate::diagnostic::{Diagnostic, closest, quoted};
use crate::load::{Document, Kind, Location};
use crate::model::Kinds;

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

/// What other formats call the keys that keep a call from reaching too far.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("x-when", &["if", "unless", "condition", "guard", "onlyif", "runif", "skipif"]),
    ("x-approve", &["approval", "confirm"]),
    ("x-undo", &["rollback", "compensate"]),
    ("fixed_params", &["params", "parameters", "args", "arguments"]),
];

/// The objects of a recipes file that may have any key.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    File,
    Recipe,
    Step,
}

impl Level {
    /// The pointer of one such object.
    fn pointer(self) -> &'static str {
        ["", "/recipes/0", "/recipes/0/steps/0"][self as usize]
    }

    /// The keys that are read there, with those that agentbind adds.
    fn keys(self) -> &'static [&'static str] {
        static KEYS: LazyLock<[Vec<&str>; 3]> = LazyLock::new(|| {
            let keys = |level: Level| Format::of(Kind::Recipes).map(|it| it.keys(level.pointer()));
            [Level::File, Level::Recipe, Level::Step].map(|level| keys(level).unwrap_or_default())
        });
        &KEYS[self as usize]
    }

    /// The key that decides what a run does, of a recipe or of a step, that `typed` is nearer to
    /// than to any other.
    fn near_miss(self, typed: &str) -> Option<&'static str> {
        // The `x` is left out on both sides, so it neither costs nor allows an edit.
        let typed = typed.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
        let bare = typed.strip_prefix('x').unwrap_or(&typed);
        if let Some((meant, _)) = SYNONYMS.iter().find(|(_, words)| words.contains(&bare)) {
            return Some(meant);
        }
        let added = [Self::Step, Self::Recipe].into_iter().flat_map(Self::keys);
        let keys = || self.keys().iter().chain(added.clone().filter(|it| it.starts_with("x-")));
        let stem = |key: &'static str| key.strip_prefix('x').unwrap_or(key);
        let nearest = closest(bare, keys().map(|it| stem(it)))?;
        let meant = keys().copied().find(|key| stem(key) == nearest)?;
        // A required key that is mistyped is missing, which has its own error.
        let is_optional = ["fixed_params", "max_items", "max_symbols"].contains(&meant);
        (meant.starts_with("x-") || is_optional).then_some(meant)
    }

    /// Whether a key holds only words for people.
    fn is_prose(self, key: &str) -> bool {
        let at = pointer::join(self.pointer(), key);
        let outline = Format::of(Kind::Recipes).and_then(|format| format.outline_at(&at));
        outline.is_some_and(|it| it.kinds().meets(Kinds::STRING)) && !key.starts_with("x-")
    }
}

/// The recipes format allows any key, so a `when` or a misspelt `max_items` would be ignored in
/// silence.
pub(super) fn report_unread(cx: &mut Context<'_>, document: &Document) {
    report_in(cx, document, document.value(), Level::File, &String::new);
    for (r, recipe) in items(&document.value()["recipes"]) {
        if !cx.selection.needs(recipe["id"].as_str().unwrap_or("")) {
            continue;
        }
        report_in(cx, document, recipe, Level::Recipe, &|| format!("/recipes/{r}"));
        for (s, step) in items(&recipe["steps"]) {
            report_in(cx, document, step, Level::Step, &|| format!("/recipes/{r}/steps/{s}"));
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

fn report_in(
    cx: &mut Context<'_>,
    document: &Document,
    object: &Value,
    level: Level,
    owner: &dyn Fn() -> String,
) {
    let (Some(object), known) = (object.as_object(), level.keys()) else { return };
    for key in object.keys().filter(|key| !known.contains(&key.as_str())) {
        let at = document.key(&pointer::join(&owner(), key));
        if let Some(meant) = level.near_miss(key).filter(|_| level != Level::File) {
            cx.report(mistyped(at, key, meant, level, object.contains_key(meant)));
            continue;
        }
        let meant = closest(key, known.iter().filter(|key| !object.contains_key(**key)));
        // The top of a file is where `$schema` and YAML anchors go, and it sets nothing in a run.
        if level == Level::File && meant.is_none() {
            continue;
        }
        let message = format!("{} is not part of the format, and is ignored", quoted(key));
        let warning = Diagnostic::new(&schema::IGNORED_PROPERTY, at, message);
        cx.report(match meant {
            Some(meant) if level.is_prose(meant) => {
                warning.with_replacement(key, meant).certain_among(key, known)
            }
            Some(meant) => warning.with_replacement(key, meant),
            None => warning.with_help("the recipe runs as if it were not there, so remove it"),
        });
    }
}

fn mistyped(at: Location, key: &str, meant: &str, level: Level, is_taken: bool) -> Diagnostic {
    let (here, other) = if level == Level::Step { ("step", "recipe") } else { ("recipe", "step") };
    let message = format!("a {here} has no key {}, and would run without it", quoted(key));
    let error = Diagnostic::new(&schema::MISTYPED_KEY, at, message);
    if !level.keys().contains(&meant) {
        error.with_help(format!("{} is a key of a {other}, so move it there", quoted(meant)))
    } else if key.contains("unless") || key.contains("skip") {
        error.with_help(format!("write the opposite condition under {}", quoted(meant)))
    } else if is_taken {
        error.with_help(format!("merge it into this {here}'s {}", quoted(meant)))
    } else {
        error.with_replacement(key, meant)
    }
}
