//! The data-flow check: a path must exist in a tool's result, and fit the parameter that it feeds.

use std::ops::Range;

use agentbind_core::exact::{Value, equal};
use agentbind_core::recipe::path::{Facet, INPUT, Path, Selector};
use agentbind_schema::meet::{self, Clash, Reason};

use super::target::Target;
use super::{Scope, request};
use crate::check::Context;
use crate::check::follow::{DeadEnd, Found, follow};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Code, Diagnostic, quoted};
use crate::model::{Kinds, Outline, Tool};

/// A path, and what it starts at.
pub struct Feed<'a> {
    pub scope: &'a Scope<'a>,
    /// That of the text which holds the path.
    pub pointer: &'a str,
    pub path: Path,
    pub start: Outline<'a>,
    /// The step whose reply it reads, also by way of `$item`.
    pub source: Option<usize>,
    /// The way to its start from that step's result. `None` if it starts at another part of the reply.
    pub start_in_reply: Option<Vec<Selector>>,
    /// The paths that are known to have a value.
    pub guards: Vec<PresenceTest>,
    /// That of the step which reads.
    pub max_items: Option<usize>,
}

/// The path of a condition that holds only if it finds a value.
#[derive(Clone)]
pub struct PresenceTest {
    pub path: Path,
    pub is_never_null: bool,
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
        self.scope.tools[self.source?].as_deref()
    }

    /// What the path finds. `None` if it has an error, which is reported.
    pub fn follow(&self, cx: &mut Context<'_>) -> Option<Found<'a>> {
        follow(&self.path, self.start.clone())
            .map_err(|end| self.report(cx, self.dead_end(*end)))
            .ok()
    }

    /// Reports what keeps the path from feeding a parameter of the step `reader`. `None` if it has an error.
    pub fn check(
        &self,
        cx: &mut Context<'_>,
        found: &Found,
        target: &Target,
        reader: usize,
    ) -> Option<Flow> {
        let as_text = self.check_sendable(found, target).and_then(|()| self.fit(found, target));
        let as_text = as_text.and_then(|as_text| self.check_limit(found, target).map(|()| as_text));
        let as_text = as_text.map_err(|error| self.report(cx, error)).ok()?;
        let is_described = self.count(cx, found);
        if is_described && !target.is_listed && !self.scope.is_tool_in_doubt(reader) {
            let (tool, name) = (quoted(&self.scope.step(reader).tool), quoted(target.name));
            let help = format!("give {tool} an `inputSchema` that does, in an overrides file");
            self.unchecked(cx, format!("no schema of {tool} lists {name}"), help);
        }
        Some(Flow { as_text, is_checked: is_described && target.is_listed })
    }

    pub fn report(&self, cx: &mut Context<'_>, diagnostic: Diagnostic) {
        cx.report(match self.tool().filter(|it| it.inferred && diagnostic.help().is_none()) {
            Some(tool) => diagnostic.with_help(format!(
                "the schema of {} is inferred; if it is too narrow, record another run and learn from it",
                quoted(&tool.name)
            )),
            None => diagnostic,
        });
    }

    /// Whether a schema says what the path finds. If none does, a note shows the way to give it a type.
    pub fn count(&self, cx: &mut Context<'_>, found: &Found) -> bool {
        let is_listed = found.is_listed || self.path.facet == Facet::Headers;
        let is_known = !found.outline.is_unknown() || self.path.step == INPUT && found.is_listed;
        // A tool that lacks a schema because of an error has been reported.
        if is_listed && is_known || self.source.is_some_and(|it| self.scope.is_tool_in_doubt(it)) {
            return is_listed && is_known;
        }
        let source = self.source.map(|it| quoted(&self.scope.step(it).tool));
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
                format!("{} is not checked", quoted(&self.path.text)),
            );
            cx.report(note.with_label(label).with_help(help));
        }
    }

    /// Where some bytes of the path are in the text that holds it.
    pub fn within(&self, range: Range<usize>) -> Range<usize> {
        self.path.offset + range.start..self.path.offset + range.end
    }

    pub fn diagnostic(
        &self,
        code: &'static Code,
        range: Range<usize>,
        message: String,
    ) -> Diagnostic {
        Diagnostic::new(code, self.scope.document.within(self.pointer, self.within(range)), message)
    }

    /// A diagnostic that points at the whole path.
    pub fn whole(&self, code: &'static Code, message: String) -> Diagnostic {
        self.diagnostic(code, 0..self.path.text.len(), message)
    }

    fn cannot_feed(&self, code: &'static Code, target: &Target) -> Diagnostic {
        let message = format!("{} cannot feed {}", quoted(&self.path.text), quoted(target.name));
        self.whole(code, message)
    }

    fn dead_end(
        &self,
        DeadEnd { code, range, message, label, help, meant }: DeadEnd,
    ) -> Diagnostic {
        let error = self.diagnostic(code, range.clone(), message).with_label(label);
        match meant {
            Some(meant) => error.with_replacement(&self.path.text[range], &meant),
            None => help.into_iter().fold(error, Diagnostic::with_help),
        }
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
        let label = match reason {
            Reason::Types { found, wanted } => format!("{place} takes {wanted}, and gets {found}"),
            Reason::Lacks(field) => format!("{place} needs {}, and gets none", quoted(&field)),
            Reason::Brings(field) => format!("{place} refuses {}, and gets it", quoted(&field)),
        };
        let error = self.cannot_feed(&recipe::TYPE_MISMATCH, target).with_label(label);
        Err(match has_wildcard {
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
