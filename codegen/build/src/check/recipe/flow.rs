//! The data-flow check: a path must exist in a tool's result, and fit the parameter that it feeds.

use std::ops::Range;

use agentbind_core::exact::{Value, equal};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, INPUT, Operand, Path, Selector};
use agentbind_schema::meet::{self, Clash, Reason};

use super::presence::{self, Presence};
use super::target::Target;
use super::{Scope, request};
use crate::check::Context;
use crate::check::follow::Found;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Code, Diagnostic, quoted};
use crate::model::{Kinds, Outline, Tool};

/// An operand, what it starts at, and what it finds from there.
pub struct Feed<'a> {
    pub scope: &'a Scope<'a>,
    /// That of the text which holds the operand.
    pub pointer: String,
    pub operand: Operand,
    pub start: Start<'a>,
    /// Its types are those of the function, if there is one. All else is of the path.
    pub found: Found<'a>,
    /// What the path finds before any function, or under a wildcard each element, with `null`.
    pub argument: Outline<'a>,
    /// That of the step which reads.
    pub max_items: Option<usize>,
}

/// What a path starts at.
#[derive(Clone)]
pub struct Start<'a> {
    pub outline: Outline<'a>,
    /// The step whose reply it is in, also by way of `$item` or `@`.
    pub source: Option<usize>,
    /// The part of that reply.
    pub facet: Facet,
    /// The way to it from there, or from the input.
    pub way: Vec<Selector>,
    /// The places from here on that are known to have a value.
    pub guards: Vec<Presence>,
}

impl<'a> Start<'a> {
    /// All of one part of a step's reply, or else all of the input.
    pub fn new(outline: Outline<'a>, source: Option<usize>, facet: Facet) -> Self {
        Self { outline, source, facet, way: Vec::new(), guards: Vec::new() }
    }

    /// Adds the help for a mistake that may be one of the schema.
    pub fn advise(&self, scope: &Scope<'_>, diagnostic: Diagnostic) -> Diagnostic {
        let tool = self.source.and_then(|source| scope.tools[source].as_deref());
        match tool.filter(|it| it.inferred && diagnostic.help().is_none()) {
            Some(tool) => diagnostic.with_help(format!(
                "the schema of {} is inferred; if it is too narrow, record another run and learn from it",
                quoted(&tool.name)
            )),
            None => diagnostic,
        }
    }
}

/// How a sound path feeds its parameter.
pub struct Flow {
    /// Whether the value is written as text before it is checked.
    pub as_text: bool,
    /// Whether schemas say both what the path finds and what the parameter takes.
    pub is_checked: bool,
}

impl<'a> Feed<'a> {
    pub fn tool(&self) -> Option<&'a Tool> {
        self.scope.tools[self.start.source?].as_deref()
    }

    pub fn path(&self) -> &Path {
        &self.operand.path
    }

    /// Whether it has the last word in its expression.
    pub fn is_last(&self, expression: &Expression) -> bool {
        expression.last().is_some_and(|last| last.offset == self.operand.offset)
    }

    /// The start for `$item` or `@`, which is an element that the first `count` parts of the path
    /// lead to. One more than it has stands for a `[*]` at its end.
    pub fn start_inside(&self, count: usize, outline: Outline<'a>) -> Start<'a> {
        let parts = presence::way(self.path()).chain([Selector::ALL]);
        let parts: Vec<_> = parts.take(count).collect();
        let guards = self.start.guards.iter().filter_map(|it| it.from(&parts)).collect();
        Start { outline, guards, way: [&self.start.way[..], &parts].concat(), ..self.start }
    }

    /// Reports what keeps the path from feeding a parameter of the step `reader`. `None` if it has an error.
    pub fn check(&self, cx: &mut Context<'_>, target: &Target, reader: usize) -> Option<Flow> {
        let found = &self.found;
        let as_text = self.check_sendable(found, target).and_then(|()| self.fit(found, target));
        let as_text = as_text.and_then(|as_text| self.check_limit(found, target).map(|()| as_text));
        let as_text = as_text.map_err(|error| self.report(cx, error)).ok()?;
        let is_described = self.count(cx);
        if is_described && !target.is_listed && !self.scope.is_tool_in_doubt(reader) {
            let (tool, name) = (quoted(&self.scope.step(reader).tool), quoted(target.name));
            let help = format!("give {tool} an `inputSchema` that does, in an overrides file");
            self.unchecked(cx, format!("no schema of {tool} lists {name}"), help);
        }
        Some(Flow { as_text, is_checked: is_described && target.is_listed })
    }

    pub fn report(&self, cx: &mut Context<'_>, diagnostic: Diagnostic) {
        cx.report(self.start.advise(self.scope, diagnostic));
    }

    /// Whether a schema says what the path finds. If none does, a note shows the way to give it a type.
    pub fn count(&self, cx: &mut Context<'_>) -> bool {
        let (found, source) = (&self.found, self.start.source);
        let is_listed = found.is_listed || self.path().facet == Facet::Headers;
        let is_known = !self.argument.is_unknown() || self.path().step == INPUT && found.is_listed;
        // A tool that lacks a schema because of an error has been reported.
        if is_listed && is_known || source.is_some_and(|it| self.scope.is_tool_in_doubt(it)) {
            return is_listed && is_known;
        }
        let source = source.map(|it| quoted(&self.scope.step(it).tool));
        let (label, help) = match (source, self.tool().map(|tool| tool.output.is_some())) {
            (None, _) => {
                ("no schema says what is there".to_owned(), "describe that part in `x-input`")
            }
            (Some(source), None) => (
                format!("no catalog describes {source}"),
                "save a catalog beside this file with `agentbind catalog pull`",
            ),
            (Some(source), Some(false)) => (
                format!("{source} has no output schema"),
                "record a run with `agentbind run --record FILE` and infer one with `agentbind \
                 catalog learn FILE`, or write an `outputSchema` in an overrides file",
            ),
            (Some(source), Some(true)) => (
                format!("the output schema of {source} does not say what is there"),
                "describe that part in an `outputSchema`, in an overrides file",
            ),
        };
        self.unchecked(cx, label, help.to_owned());
        false
    }

    fn unchecked(&self, cx: &mut Context<'_>, label: String, help: String) {
        if cx.denies(recipe::UNCHECKED_PATH.id) {
            let note = self.whole(
                &recipe::UNCHECKED_PATH,
                format!("{} is not checked", quoted(&self.operand.text)),
            );
            cx.report(note.with_label(label).with_help(help));
        }
    }

    /// Where some bytes of the path are in the text that holds it.
    pub fn within(&self, range: Range<usize>) -> Range<usize> {
        self.path().offset + range.start..self.path().offset + range.end
    }

    pub fn diagnostic(
        &self,
        code: &'static Code,
        range: Range<usize>,
        message: String,
    ) -> Diagnostic {
        Diagnostic::new(
            code,
            self.scope.document.within(&self.pointer, self.within(range)),
            message,
        )
    }

    /// A diagnostic that points at the whole operand.
    pub fn whole(&self, code: &'static Code, message: String) -> Diagnostic {
        Diagnostic::new(
            code,
            self.scope.document.within(&self.pointer, self.operand.range()),
            message,
        )
    }

    /// The error for a value that a function cannot take, with the rule that it breaks.
    pub fn wrong_argument(&self, rule: &str) -> Diagnostic {
        let message = format!("{rule}, and {} is none", quoted(&self.path().text));
        let error = self.diagnostic(&recipe::WRONG_ARGUMENT, 0..self.path().text.len(), message);
        error.with_label(self.found.label())
    }

    fn cannot_feed(&self, code: &'static Code, target: &Target) -> Diagnostic {
        let message = format!("{} cannot feed {}", quoted(&self.operand.text), quoted(target.name));
        self.whole(code, message)
    }

    fn check_sendable(&self, found: &Found, target: &Target) -> Result<(), Diagnostic> {
        let Some(place) = target.text_place() else { return Ok(()) };
        let help = if request::is_objects(&found.outline) {
            "end the path at a string, a number or a boolean inside the object"
        } else if request::is_objects(&target.outline) {
            request::USE_A_BODY
        } else {
            return Ok(());
        };
        let error = self.cannot_feed(&recipe::UNSENDABLE_VALUE, target);
        Err(error.with_label(format!("an object cannot go in {place}")).with_help(help))
    }

    /// Whether the value has to be written as text.
    fn fit(&self, found: &Found, target: &Target) -> Result<bool, Diagnostic> {
        let Found { outline, has_wildcard, .. } = found;
        let label = match fit(found, target) {
            Ok(as_text) => return Ok(as_text),
            Err(label) => label,
        };
        let error = self.cannot_feed(&recipe::TYPE_MISMATCH, target).with_label(label);
        let has_filter = self.path().filters().next().is_some();
        Err(match has_wildcard {
            true if has_filter && meet::clash(outline, &target.outline).is_none() => {
                error.with_help("a filter gives an array, and `value(…)` around it its one element")
            }
            true if meet::clash(outline, &target.outline).is_none() => error.with_help(
                "`[*]` gives an array, which only the query of a GET route writes as text; \
                 `[0]` picks one element",
            ),
            _ => error,
        })
    }

    fn check_limit(&self, found: &Found, target: &Target) -> Result<(), Diagnostic> {
        let least = *target.outline.lengths().start();
        let Some(limit) = self.max_items.filter(|&limit| found.has_wildcard && limit < least)
        else {
            return Ok(());
        };
        let name = quoted(target.name);
        Err(self
            .cannot_feed(&recipe::TYPE_MISMATCH, target)
            .with_label(format!(
                "{name} takes at least {least} elements, and `max_items` is {limit}"
            ))
            .with_help(format!("raise `max_items` to {least} or more")))
    }
}

/// Whether what is found has to be written as text for its parameter, or else why it cannot meet that.
pub fn fit(found: &Found, target: &Target) -> Result<bool, String> {
    let Found { outline, has_wildcard, .. } = found;
    let clash = match has_wildcard {
        true => meet::clash_of_array(outline, &target.outline),
        false => meet::clash(outline, &target.outline),
    };
    let Some(Clash { at, reason }) = clash else {
        return Ok(may_need_text(outline, *has_wildcard, target));
    };
    if fits_as_text(found, target) {
        return Ok(true);
    }
    let place = quoted(&format!("{}{at}", target.name));
    Err(match reason {
        Reason::Types { found, wanted } => format!("{place} takes {wanted}, and gets {found}"),
        Reason::Lacks(field) => format!("{place} needs {}, and gets none", quoted(&field)),
        Reason::Brings(field) => format!("{place} refuses {}, and gets it", quoted(&field)),
    })
}

fn fits_as_text(Found { outline, has_wildcard, .. }: &Found, target: &Target) -> bool {
    let elements = if *has_wildcard { Some(outline.clone()) } else { outline.elements() };
    let is_list = elements.is_some_and(|each| each.kinds().meets(Kinds::SCALAR));
    (target.joins_arrays && is_list)
        || (target.takes_text && !has_wildcard && has_text_in_common(outline, &target.outline))
}

/// Whether the text of a number or a boolean of `source` can be a string of `target`.
fn has_text_in_common(source: &Outline, target: &Outline) -> bool {
    let kinds = source.kinds() & (Kinds::SCALAR - Kinds::STRING);
    let spells_a_source = |text: &&Value| {
        let value = text.as_str().and_then(|text| text.parse::<Value>().ok()).unwrap_or_default();
        let may_be_it = |values: Vec<&Value>| values.iter().any(|it| equal(it, &value));
        kinds.contains(Kinds::of(&value))
            && source.alternatives().any(|(case, _)| case.values().is_none_or(may_be_it))
    };
    let mut strings = target.alternatives().filter(|(case, _)| case.kinds().meets(Kinds::STRING));
    kinds != Kinds::NONE
        && strings.any(|(case, _)| case.values().is_none_or(|all| all.iter().any(spells_a_source)))
}

/// For a source of which some values fit as they are: whether text lets more of them through.
///
/// It must refuse none, as it would a number that feeds "a number, or the word `latest`".
fn may_need_text(source: &Outline, has_wildcard: bool, target: &Target) -> bool {
    let refused = source.kinds() - target.outline.kinds() - Kinds::NULL - Kinds::OBJECT;
    let is_harmless = target.outline.kinds() - Kinds::NULL == Kinds::STRING
        || target.text_place().is_some() && !target.outline.restricts_text();
    target.takes_text && !has_wildcard && refused != Kinds::NONE && is_harmless
}
