//! Finds what each path of a step, or of `x-output`, starts at.

use std::collections::HashSet;
use std::ops::Range;

use agentbind_core::recipe::SyntaxError;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{CURRENT, Facet, INPUT, ITEM, Operand, Path, RESULT, Selector};

use super::Scope;
use super::dependencies::{self, Dependencies};
use super::flow::{Feed, Start};
use super::presence::Presence;
use crate::check::Context;
use crate::check::follow::Found;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::Location;
use crate::model::{Expectations, Outline, PathCount};

/// The paths of one step, or those of the recipe's output.
pub struct PathResolver<'s, 'a> {
    pub scope: &'s Scope<'a>,
    /// The step and its `depends_on`.
    pub step: Option<(usize, Dependencies<'a>)>,
    /// The part of that step that is being read.
    pub part: StepPart,
    /// In a fan-out, what `$item` is for each path of `x-for-each`.
    pub items: Vec<Start<'s>>,
    /// In a filter, what `@` may be.
    pub tested: Vec<Start<'s>>,
    /// What `x-when` has shown to have a value, by the start and the facet of its path.
    pub guards: Vec<(String, Facet, Presence)>,
    /// Whether it is in `x-until`, where the step's own id stands for the reply to one call.
    pub is_polling: bool,
    pub expectations: Expectations,
    pub count: PathCount,
    /// False once a path has an error.
    pub is_sound: bool,
    /// The steps into which `$index` does not lead. Each is one mistake, however often it is read.
    misaligned: HashSet<usize>,
}

/// The parts of a step that differ in what their paths may start at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepPart {
    Call,
    Approval,
    Undo,
}

impl<'s, 'a> PathResolver<'s, 'a> {
    pub fn new(scope: &'s Scope<'a>, step: Option<(usize, Dependencies<'a>)>) -> Self {
        Self {
            scope,
            step,
            part: StepPart::Call,
            items: Vec::new(),
            guards: Vec::new(),
            tested: Vec::new(),
            is_polling: false,
            expectations: Expectations::default(),
            misaligned: HashSet::new(),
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

    /// Whether this is the step that is being polled.
    pub fn is_polled(&self, source: Option<usize>) -> bool {
        self.is_polling && source == self.step.as_ref().map(|it| it.0)
    }

    /// The feed of an operand whose path has been followed.
    pub fn feed(
        &self,
        pointer: &str,
        operand: &Operand,
        mut start: Start<'s>,
        found: Found<'s>,
    ) -> Feed<'s> {
        let path = &operand.path;
        let guards = self.guards.iter().filter(|it| it.0 == path.step && it.1 == path.facet);
        start.guards.extend(guards.map(|it| it.2.clone()).chain(Presence::in_filters(path)));
        Feed {
            scope: self.scope,
            pointer: pointer.to_owned(),
            operand: operand.clone(),
            start,
            argument: found.with_null.clone(),
            found,
            max_items: None,
        }
    }

    /// `$item` and `@` may start at several things. There are none if the start has an error.
    pub fn starts(&mut self, cx: &mut Context<'_>, pointer: &str, path: &Path) -> Vec<Start<'s>> {
        let scope = self.scope;
        let at = |range: Range<usize>| {
            scope.document.within(pointer, path.offset + range.start..path.offset + range.end)
        };
        let at_start = at(0..path.step.len());
        let start = match (path.step.as_str(), &mut self.step) {
            (CURRENT, _) => return self.tested.clone(),
            (id, Some((index, _))) if self.is_polling && id == scope.step(*index).id.as_str() => {
                let mut arrays = 0..scope.controls[*index].depth();
                let call = arrays.try_fold(scope.reply(*index, path.facet), |it, _| it.elements());
                Some((call.unwrap_or_else(Outline::any), Some(*index)))
            }
            (INPUT, _) => scope.input_outline(cx, path, at_start).map(|outline| (outline, None)),
            (ITEM, _) if !self.items.is_empty() => {
                let fault = mark_fault(scope, None, path, &at).map(|error| cx.report(error));
                self.is_sound &= fault.is_none();
                return if fault.is_none() { self.items.clone() } else { Vec::new() };
            }
            (ITEM, _) => {
                let error =
                    Diagnostic::new(&recipe::UNKNOWN_START, at_start, "there is no `$item` here");
                cx.report(error.with_help(match self.part {
                    StepPart::Approval => ALL_AT_ONCE,
                    _ => "`$item` is the element of a step that has `x-for-each`",
                }));
                None
            }
            (RESULT, &mut Some((index, _))) if self.part == StepPart::Undo => {
                let fault = facet_fault(scope, index, path, &at);
                let fault = fault.or_else(|| mark_fault(scope, None, path, &at));
                let is_sound = fault.map(|error| cx.report(error)).is_none();
                self.is_sound &= is_sound;
                return Vec::from_iter(is_sound.then(|| self.result(index, path.facet)));
            }
            (RESULT, _) => {
                let error =
                    Diagnostic::new(&recipe::UNKNOWN_START, at_start, "there is no `$result` here");
                cx.report(error.with_help("only the paths of an `x-undo` read `$result`"));
                None
            }
            (id, &mut Some((index, _)))
                if self.part == StepPart::Undo && id == scope.step(index).id.as_str() =>
            {
                let message = "an undo reads the result of its own call as `$result`";
                let error = Diagnostic::new(&recipe::UNKNOWN_START, at_start, message);
                cx.report(error.with_replacement(id, RESULT));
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
        let start = start.filter(|&(_, source)| {
            let source = source.filter(|_| path.has_position());
            source.is_none_or(|it| self.lines_up(cx, it, at(path.parts[0].range.clone())))
        });
        self.is_sound &= start.is_some();
        Vec::from_iter(start.map(|(outline, source)| Start::new(outline, source, path.facet)))
    }

    /// What `$result` is in the undo of a step: the reply to any one of its calls.
    fn result(&self, index: usize, facet: Facet) -> Start<'s> {
        let way = vec![Selector::ALL; self.scope.controls[index].depth()];
        let call = way.iter().try_fold(self.scope.reply(index, facet), |it, _| it.elements());
        Start { way, ..Start::new(call.unwrap_or_else(Outline::any), Some(index), facet) }
    }

    /// Whether `$index` finds in this step the result for the reader's own element.
    fn lines_up(&mut self, cx: &mut Context<'_>, source: usize, at: Location) -> bool {
        let (scope, id) = (self.scope, quoted(&self.scope.step(source).id));
        let error = |message: String| Diagnostic::new(&recipe::BAD_INDEX, at, message);
        let reader = self
            .step
            .as_ref()
            .map(|it| it.0)
            .filter(|_| !self.items.is_empty() && !self.is_polling);
        let error = match (reader, &scope.controls[source].for_each) {
            (None, _) if self.part == StepPart::Approval => {
                error("there is no `$index` here".to_owned()).with_help(ALL_AT_ONCE)
            }
            (None, _) => error("there is no `$index` here".to_owned())
                .with_help("`$index` is the position of `$item`, in a step that has `x-for-each`"),
            (Some(_), None) => {
                error(format!("{id} does not fan out, so it has no result for each element"))
                    .with_help(
                        "look the element up with a filter, as in `value(rows[?@.id == $item.id])`",
                    )
            }
            (Some(reader), Some(_)) => {
                let [own, other] = [reader, source].map(|it| scope.controls[it].each());
                let is_read =
                    [reader, source].iter().all(|&it| scope.is_sound(cx, it, "x-for-each"));
                if !is_read
                    || own
                        .zip(other)
                        .is_none_or(|(a, b)| elements(scope, &a) == elements(scope, &b))
                {
                    return true;
                }
                error(format!("{id} fans out over something else"))
                    .with_label("this would be its result for another element")
                    .with_related(scope.at(source, "x-for-each"), "its elements")
                    .with_help(
                        "give both steps the same `x-for-each`, and narrow one with `x-when`",
                    )
            }
        };
        if self.misaligned.insert(source) {
            cx.report(error);
        }
        false
    }
}

/// The array of an `x-for-each`, in one spelling for all that have the same elements in the same places.
fn elements(scope: &Scope, each: &Expression) -> Vec<String> {
    let spelled = |operand: &Operand| {
        let path = &operand.path;
        let source = scope.steps.get(&*path.step).copied().flatten();
        // A fan-out that is read whole keeps the places of the elements that have no result.
        let is_whole =
            path.parts.is_empty() && source.is_some_and(|it| scope.controls[it].for_each.is_some());
        let end = match path.has_wildcard() {
            true if path.optional_value.is_some() => "?",
            false if !is_whole => "[*]",
            _ => "",
        };
        format!("{operand}{end}")
    };
    each.operands.iter().map(spelled).collect()
}

const ALL_AT_ONCE: &str = "one approval is for all the calls of a step, and shows each of them";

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
fn facet_fault(
    scope: &Scope,
    source: usize,
    path: &Path,
    at: &dyn Fn(Range<usize>) -> Location,
) -> Option<Diagnostic> {
    let error =
        |range, message: String| Diagnostic::new(&recipe::UNKNOWN_FIELD, at(range), message);
    if path.facet != Facet::Value && scope.is_local(source) {
        let (tool, facet) = (&scope.step(source).tool, &path.text[path.facet_range.clone()]);
        let message = format!("{} is no call, so it has no {}", quoted(tool), quoted(facet));
        return Some(error(path.facet_range.clone(), message));
    }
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
