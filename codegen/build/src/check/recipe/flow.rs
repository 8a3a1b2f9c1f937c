//! The data-flow check: a path must exist in a tool's result, and fit the parameter that it feeds.

use std::ops::Range;

use agentbind::__private::{Part, Path, Selector};

use super::meet::{self, Clash, Reason};
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Code, Diagnostic, closest, listed, quoted};
use crate::load::Document;
use crate::model::{Kinds, Shape, Tool};

/// A parameter that a path feeds.
pub struct Target<'a> {
    pub name: &'a str,
    pub shape: Shape<'a>,
    pub required: bool,
    /// It is a string in the query of a GET request, where an array is written as text.
    pub joined: bool,
}

/// A path into the result of a tool.
pub struct Feed<'a> {
    pub document: &'a Document,
    pub pointer: &'a str,
    pub text: &'a str,
    pub path: Path<'a>,
    pub tool: &'a Tool,
}

/// What a path finds.
struct Found<'a> {
    /// Of the value, or under a wildcard of each of the values.
    shape: Shape<'a>,
    has_wildcard: bool,
    /// The first part of the path that may find no value, and why.
    doubt: Option<(Range<usize>, &'static str)>,
}

/// A key that a path takes apart, as `a.@odata.nextLink` does.
struct SplitKey {
    /// The position of its last part.
    last: usize,
    help: String,
}

impl<'a> Feed<'a> {
    /// Reports what is wrong with the path. Returns false if it has an error.
    pub fn check(&self, cx: &mut Context<'_>, target: Option<&Target>) -> bool {
        let Some(result) = self.tool.output.as_ref().map(Shape::of) else { return true };
        let outcome = self.follow(result).and_then(|found| {
            target.map_or(Ok(None), |target| {
                self.fit(&found, target).map(|()| self.doubt(&found, target))
            })
        });
        let is_right = outcome.is_ok();
        if let Some(mut diagnostic) = outcome.unwrap_or_else(Some) {
            if self.tool.inferred && diagnostic.help().is_none() {
                diagnostic = diagnostic.with_help(format!(
                    "the schema of {} is inferred; if it is too narrow, record another run and \
                     learn from it",
                    quoted(&self.tool.name)
                ));
            }
            cx.report(diagnostic);
        }
        is_right
    }

    fn diagnostic(&self, code: &'static Code, range: Range<usize>, message: String) -> Diagnostic {
        Diagnostic::new(code, self.document.within(self.pointer, range), message)
    }

    fn follow(&self, result: Shape<'a>) -> Result<Found<'a>, Diagnostic> {
        let mut found = Found { shape: result, has_wildcard: false, doubt: None };
        found.arrive(0..self.path.step.len(), false);
        let mut split_key = None;
        for (position, part) in self.path.parts.iter().enumerate() {
            let parent = &found.shape;
            split_key = self.split_key(position, parent).or(split_key);
            let Some(child) = parent.select(&part.selector) else {
                let error = self.dead_end(position, parent);
                return Err(match split_key.filter(|key| key.last >= position) {
                    Some(key) => error.with_help(key.help),
                    None => error,
                });
            };
            // Any array may be too short for an index. A warning for each would say nothing.
            let optional = match &part.selector {
                Selector::Key(key) => !parent.requires(key) && parent.fields().contains(&&**key),
                Selector::Index(_) | Selector::Each => false,
            };
            found.shape = child;
            found.has_wildcard |= part.selector == Selector::Each;
            found.arrive(part.range.clone(), optional);
        }
        Ok(found)
    }

    /// A field of `parent` whose name is the text of several parts, from the one at `position`.
    fn split_key(&self, position: usize, parent: &Shape) -> Option<SplitKey> {
        let start = self.path.parts[position].range.start;
        let before = self.text[..start].strip_suffix('.')?;
        let fields = parent.fields();
        let mut later = self.path.parts.iter().enumerate().skip(position + 1);
        let (last, part) =
            later.rfind(|(_, it)| fields.contains(&&self.text[start..it.range.end]))?;
        let (name, after) = (&self.text[start..part.range.end], &self.text[part.range.end..]);
        let meant = format!("{before}{}{after}", Selector::Key(name.into()));
        let help = format!("{} is one key, so write {}", quoted(name), quoted(&meant));
        Some(SplitKey { last, help })
    }

    /// The error for the part at `position`, which finds nothing.
    fn dead_end(&self, position: usize, parent: &Shape) -> Diagnostic {
        let (before, part) = (&self.path.parts[..position], &self.path.parts[position]);
        let so_far = &self.text[..before.last().map_or(self.path.step.len(), |p| p.range.end)];
        let at = |code, message| self.diagnostic(code, part.range.clone(), message);
        let step = quoted(self.path.step);
        let is_key = matches!(part.selector, Selector::Key(_));
        let needed = if is_key { Kinds::OBJECT } else { Kinds::ARRAY };
        match (&part.selector, parent.kinds().meets(needed)) {
            (Selector::Key(key), true) => {
                let known = parent.fields();
                let has = if known.is_empty() { "no fields".into() } else { listed(&known) };
                let message = format!("{step} returns no field {}", quoted(key));
                let error = at(&recipe::UNKNOWN_FIELD, message)
                    .with_label(format!("{} {has}", owner(before)));
                let Some(meant) = closest(key, known) else { return error };
                let spelled = Selector::Key(meant.into()).to_string();
                if spelled.starts_with('.') && self.text[..part.range.start].ends_with('.') {
                    return error.with_replacement(key, meant);
                }
                error.with_help(format!("did you mean {}?", quoted(&format!("{so_far}{spelled}"))))
            }
            (key @ Selector::Key(_), false) => {
                let message = format!("{} is not an object, so it has no fields", quoted(so_far));
                let error =
                    at(&recipe::NOT_AN_OBJECT, message).with_label(format!("its type is {parent}"));
                if !parent.kinds().meets(Kinds::ARRAY) {
                    return error;
                }
                let [each, first] = ["*", "0"].map(|n| quoted(&format!("{so_far}[{n}]{key}")));
                error.with_help(format!("{each} reads each element, and {first} the first"))
            }
            (_, true) => {
                let selector = quoted(&self.text[part.range.clone()]);
                at(&recipe::UNKNOWN_FIELD, format!("{} has no element {selector}", quoted(so_far)))
                    .with_label("its schema allows no array that long")
            }
            (_, false) => {
                let fields = parent.fields();
                let label = match fields.as_slice() {
                    [] => format!("its type is {parent}"),
                    _ => format!("it is an object with {}", listed(&fields)),
                };
                at(&recipe::NOT_AN_ARRAY, format!("{} is not an array", quoted(so_far)))
                    .with_label(label)
            }
        }
    }

    fn fit(&self, found: &Found, target: &Target) -> Result<(), Diagnostic> {
        let Found { shape, has_wildcard, .. } = found;
        let has_text = |each: &Shape| each.kinds().meets(Kinds::SCALAR);
        let clash = match has_wildcard {
            true if target.joined && has_text(shape) => None,
            true => meet::clash_of_array(shape, &target.shape),
            false if target.joined && shape.elements().is_some_and(|e| has_text(&e)) => None,
            false => meet::clash(shape, &target.shape),
        };
        let Some(Clash { at, reason }) = clash else { return Ok(()) };
        let place = quoted(&format!("{}{at}", target.name));
        let label = match reason {
            Reason::Types { found, wanted } => format!("{place} takes {wanted}, and gets {found}"),
            Reason::Lacks(field) => format!("{place} needs {}, and gets none", quoted(&field)),
            Reason::Brings(field) => format!("{place} refuses {}, and gets it", quoted(&field)),
        };
        let message = format!("{} cannot feed {}", quoted(self.text), quoted(target.name));
        let error = self.diagnostic(&recipe::TYPE_MISMATCH, 0..self.text.len(), message);
        let error = error.with_label(label);
        Err(match has_wildcard {
            true if meet::clash(shape, &target.shape).is_none() => error.with_help(
                "`[*]` gives an array, which only the query of a GET route writes as text; \
                 `[0]` picks one element",
            ),
            _ => error,
        })
    }

    fn doubt(&self, found: &Found, target: &Target) -> Option<Diagnostic> {
        let (range, why) = found.doubt.clone().filter(|_| target.required)?;
        let (path, name) = (quoted(&self.text[..range.end]), quoted(target.name));
        let message = format!("{path} may be {why}, but {name} is required");
        let warning = self.diagnostic(&recipe::MAY_BE_ABSENT, range, message);
        Some(warning.with_label("when it is, the run stops before this step"))
    }
}

impl Found<'_> {
    /// Takes in that the part at `range` led to `shape`. A `null` there counts as no value.
    fn arrive(&mut self, range: Range<usize>, optional: bool) {
        let kinds = self.shape.kinds();
        let nullable = kinds.meets(Kinds::NULL) && !self.shape.is_unknown();
        // Under a wildcard, an element with no value is only left out.
        if (optional || nullable) && !self.has_wildcard {
            self.doubt.get_or_insert((range, if optional { "absent" } else { "`null`" }));
        }
        if kinds != Kinds::NULL {
            self.shape.exclude_null();
        }
    }
}

/// The subject and verb for the fields at the end of these parts: `rows have`.
fn owner(parts: &[Part]) -> String {
    let key = parts.iter().enumerate().rev().find_map(|(position, part)| match &part.selector {
        Selector::Key(key) => Some((key, position + 1 == parts.len())),
        Selector::Index(_) | Selector::Each => None,
    });
    match key {
        Some((key, true)) => format!("{key} has"),
        Some((key, false)) => format!("{key} have"),
        None if parts.is_empty() => "the result has".into(),
        None => "its elements have".into(),
    }
}
