//! Finds what each path of a step, or of `x-output`, starts at.

use std::ops::Range;

use agentbind_core::exact::Map;
use agentbind_core::recipe::SyntaxError;
use agentbind_core::recipe::path::{Facet, INPUT, ITEM, Path, Selector};

use super::Scope;
use super::dependencies::{self, Dependencies};
use super::flow::{Feed, PresenceTest};
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::Location;
use crate::model::{Outline, PathCount, Tested};

/// The paths of one step, or those of the recipe's output.
pub struct PathResolver<'s, 'a> {
    pub scope: &'s Scope<'a>,
    /// The step and its `depends_on`.
    pub step: Option<(usize, Dependencies<'a>)>,
    /// In a fan-out, what `$item` is for each path of `x-for-each`.
    pub items: Vec<Start<'s>>,
    /// The paths that `x-when` has shown to have a value.
    pub guards: Vec<PresenceTest>,
    /// What the schemas say of the value that each condition reads.
    pub tested: Map<Tested>,
    pub count: PathCount,
    /// False once a path has an error.
    pub is_sound: bool,
}

/// What a path starts at. Each field is documented at [`Feed`].
#[derive(Clone)]
pub struct Start<'a> {
    pub outline: Outline<'a>,
    pub source: Option<usize>,
    pub in_reply: Option<Vec<Selector>>,
}

impl<'s, 'a> PathResolver<'s, 'a> {
    pub fn new(scope: &'s Scope<'a>, step: Option<(usize, Dependencies<'a>)>) -> Self {
        Self {
            scope,
            step,
            items: Vec::new(),
            guards: Vec::new(),
            tested: Map::new(),
            count: PathCount::default(),
            is_sound: true,
        }
    }

    /// What the text at `pointer` parsed as. An error is reported.
    pub fn parsed<T>(
        &mut self,
        cx: &mut Context<'_>,
        pointer: &str,
        parsed: Result<T, SyntaxError>,
    ) -> Option<T> {
        self.is_sound &= parsed.is_ok();
        let at = |range| self.scope.document.within(pointer, range);
        parsed
            .map_err(|it| {
                cx.report(Diagnostic::new(&recipe::PATH_SYNTAX, at(it.range), it.message))
            })
            .ok()
    }

    /// Each path of an expression in the text at `pointer`, with what it starts at. One that has
    /// an error is reported and left out.
    pub fn feeds<'f>(
        &mut self,
        cx: &mut Context<'_>,
        pointer: &'f str,
        paths: &[Path],
    ) -> Vec<Feed<'f>>
    where
        's: 'f,
    {
        let mut feeds = Vec::new();
        for path in paths {
            let starts = self.starts(cx, pointer, path);
            self.is_sound &= !starts.is_empty();
            feeds.extend(starts.into_iter().map(|start| self.feed(pointer, path, start)));
        }
        feeds
    }

    pub fn feed<'f>(&self, pointer: &'f str, path: &Path, start: Start<'f>) -> Feed<'f>
    where
        's: 'f,
    {
        Feed {
            scope: self.scope,
            pointer,
            path: path.clone(),
            start: start.outline,
            source: start.source,
            start_in_reply: start.in_reply,
            guards: self.guards.clone(),
            max_items: None,
        }
    }

    /// `$item` may start at several things.
    pub fn starts(&mut self, cx: &mut Context<'_>, pointer: &str, path: &Path) -> Vec<Start<'s>> {
        let scope = self.scope;
        let at = |range: Range<usize>| {
            scope.document.within(pointer, path.offset + range.start..path.offset + range.end)
        };
        let at_start = at(0..path.step.len());
        let start = match (path.step.as_str(), &mut self.step) {
            (INPUT, _) => scope.input_outline(cx, path, at_start).map(|outline| (outline, None)),
            (ITEM, _) if !self.items.is_empty() => {
                let fault = mark_fault(scope, None, path, &at).map(|error| cx.report(error));
                return if fault.is_none() { self.items.clone() } else { Vec::new() };
            }
            (ITEM, _) => {
                let error =
                    Diagnostic::new(&recipe::UNKNOWN_START, at_start, "there is no `$item` here");
                cx.report(
                    error.with_help("`$item` is the element of a step that has `x-for-each`"),
                );
                None
            }
            (id, reader) => match reader {
                Some((index, dependencies)) => dependencies.source(cx, scope, *index, id, at_start),
                None => dependencies::any_step(cx, scope, id, at_start),
            }
            .map(|source| (scope.reply(source, path.facet), Some(source))),
        };
        let start = start.filter(|&(_, source)| {
            let fault = source.and_then(|source| facet_fault(scope, source, path, &at));
            fault.or_else(|| mark_fault(scope, source, path, &at)).map(|it| cx.report(it)).is_none()
        });
        let in_reply = (path.facet == Facet::Value).then(Vec::new);
        Vec::from_iter(start.map(|(outline, source)| Start { outline, source, in_reply }))
    }
}

/// A `?` in the middle of a path is about a call, and would be misread after anything else.
fn mark_fault(
    scope: &Scope,
    source: Option<usize>,
    path: &Path,
    at: &dyn Fn(Range<usize>) -> Location,
) -> Option<Diagnostic> {
    let mark = path.optional_step.filter(|&mark| Some(mark) != path.optional_value)?;
    let before = path.parts.iter().filter(|part| part.range.end <= mark).count();
    source.is_none_or(|source| before > scope.controls[source].depth()).then(|| {
        let message = "this `?` follows no step, and no call of one";
        Diagnostic::new(&recipe::PATH_SYNTAX, at(mark..mark + 1), message)
            .with_help("for a value that may be missing, put the `?` at the end of the path")
    })
}

/// Why a part of a reply can never be there.
pub fn facet_fault(
    scope: &Scope,
    source: usize,
    path: &Path,
    at: &dyn Fn(Range<usize>) -> Location,
) -> Option<Diagnostic> {
    let error =
        |range, message: String| Diagnostic::new(&recipe::UNKNOWN_FIELD, at(range), message);
    if path.facet == Facet::Content && scope.is_rest(source) {
        let message =
            format!("{} is called over REST, and only MCP has content blocks", quoted(&path.step));
        return Some(error(path.facet_range.clone(), message));
    }
    path.parts.iter().filter(|_| path.facet == Facet::Headers).find_map(|part| {
        match &part.selector {
            Selector::Key(name) if name.contains(|c: char| c.is_ascii_uppercase()) => {
                let error = error(
                    part.range.clone(),
                    "the name of a header is written in lower case".to_owned(),
                );
                Some(error.with_suggestion(name, [name.to_ascii_lowercase()]))
            }
            _ => None,
        }
    })
}
