//! Finds the paths in a string that may be half written, and the schema at one.

use std::ops::Range;

use agentbind_build::internal::model::{Outline, facet};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{INPUT, ITEM, Path, outside_keys};
use agentbind_schema::{Resolver, Schema};
use serde_json::Value;

use super::workspace::Focus;

/// What a string of a recipe is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StringKind {
    Path,
    Condition,
    Text,
}

impl StringKind {
    /// That of the strings under a key of a step.
    pub fn of(key: &str) -> Option<Self> {
        match key {
            "input_map" | "x-for-each" => Some(Self::Path),
            "x-when" | "x-until" => Some(Self::Condition),
            "x-text" => Some(Self::Text),
            _ => None,
        }
    }

    /// The bytes of each path in it.
    pub fn paths(self, text: &str) -> Vec<Range<usize>> {
        let from = |start: usize, ends: &str| {
            let start = text.len() - text[start..].trim_start_matches([' ', '!']).len();
            start
                ..outside_keys(text, start)
                    .find(|(_, c)| ends.contains(*c))
                    .map_or(text.len(), |it| it.0)
        };
        // Each path with `??` before it, up to a literal. Only in a text does a space end one.
        let alternatives = |start: usize, ends: &str| {
            let one = |start: usize| {
                let path = from(start, ends);
                let end =
                    outside_keys(text, path.start).find(|(at, _)| text[*at..].starts_with("??"));
                let end = end.map_or(path.end, |(at, _)| at.min(path.end));
                path.start..path.start + text[path.start..end].trim_end().len()
            };
            let next = |path: &Range<usize>| {
                let rest = text[path.end..].trim_start().strip_prefix("??")?;
                let is_literal = rest
                    .trim_start()
                    .starts_with(|c: char| !c.is_alphabetic() && !"$}".contains(c));
                (!is_literal).then(|| one(text.len() - rest.len()))
            };
            std::iter::successors(Some(one(start)), next).collect::<Vec<_>>()
        };
        let (mut paths, mut done) = (Vec::new(), 0);
        match self {
            Self::Path if !text.contains("??") => paths.push(0..text.len()),
            Self::Path => paths = alternatives(0, ""),
            Self::Condition => paths.push(from(0, " =!<>")),
            Self::Text => {
                while let Some(open) = text[done..].find('{').map(|length| done + length + 1) {
                    let hole = (!text[open..].starts_with('{')).then(|| alternatives(open, " {}"));
                    done = hole.iter().flatten().last().map_or(open + 1, |path| path.end);
                    paths.extend(hole.into_iter().flatten());
                }
            }
        }
        paths
    }
}

/// What a path starts at, whether or not the rest of it parses.
pub fn head(path: &str) -> &str {
    path.split(['.', '[', '#', '?']).next().unwrap_or(path)
}

/// The recipe and the step that a path is written in.
#[derive(Clone, Copy)]
pub struct PathScope<'a> {
    pub recipe: &'a Value,
    pub step: &'a Value,
}

impl<'a> PathScope<'a> {
    /// The step whose reply a path reads, also by way of `$item`.
    pub fn source(self, path: &str) -> Option<&'a Value> {
        let id = head(if head(path) == ITEM { self.step["x-for-each"].as_str()? } else { path });
        self.recipe["steps"].as_array()?.iter().find(|step| step["id"] == id)
    }

    /// The schema of what a path finds. `[*]` gives that of one element.
    pub fn schema(self, focus: &Focus<'_>, text: &str) -> Option<Schema> {
        let path = Path::parse(text).ok()?;
        let start = match path.step.as_str() {
            INPUT => Resolver::new(self.recipe.get("x-input")?).schema("").ok()?,
            ITEM => {
                let each = self.step["x-for-each"].as_str().filter(|each| head(each) != ITEM)?;
                let each = Expression::parse(each).ok()?.paths.remove(0);
                let wildcard = if each.has_wildcard() { "" } else { "[*]" };
                self.schema(focus, &format!("{}{wildcard}", each.text.trim_end_matches('?')))?
            }
            _ => {
                let source = self.source(text)?;
                let call = facet::of_call(
                    source["tool"].as_str().and_then(|it| focus.tool(it)),
                    path.facet,
                );
                // Only `x-until` reads its own step, and it sees one call.
                let arrays =
                    ["x-for-each", "x-pages"].iter().filter(|key| source.get(key).is_some());
                arrays
                    .filter(|_| !std::ptr::eq(source, self.step))
                    .fold(call, |schema, _| schema.in_array())
            }
        };
        path.parts.iter().try_fold(start, |schema, part| {
            let outline = Outline::of(&schema);
            outline.select(&part.selector).map(|_| outline.selected_schema(&part.selector))
        })
    }
}
