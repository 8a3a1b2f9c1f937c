//! The data-flow check: a path must exist in a tool's result, and fit the parameter that it feeds.

use std::ops::Range;

use agentbind_core::exact::{Value, equal};
use agentbind_core::recipe::path::Path;
use agentbind_schema::meet::{self, Clash, Reason};

use super::follow::{DeadEnd, Found, follow};
use super::request;
use super::target::Target;
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Code, Diagnostic, quoted};
use crate::load::Document;
use crate::model::{Kinds, Outline, Tool};

/// A path into the result of a tool.
pub struct Feed<'a> {
    pub document: &'a Document,
    pub pointer: &'a str,
    pub text: &'a str,
    pub path: Path<'a>,
    pub tool: Option<&'a Tool>,
    /// That of the step which reads.
    pub max_items: Option<usize>,
}

/// How a sound path feeds its parameter.
pub struct Flow {
    /// Whether the parameter has a value in every call.
    pub is_certain: bool,
    /// Whether the value is written as text before it is checked.
    pub as_text: bool,
    /// Whether a schema says what the path finds.
    pub is_described: bool,
}

impl Feed<'_> {
    /// Reports what is wrong with the path. `None` if it has an error.
    pub fn check(&self, cx: &mut Context<'_>, target: &Target) -> Option<Flow> {
        let result = self.tool.and_then(|tool| tool.output.as_ref());
        let found = follow(&self.path, self.text, result.map_or_else(Outline::any, Outline::of));
        let outcome = found.map_err(|end| self.dead_end(*end)).and_then(|found| {
            self.check_sendable(&found, target)?;
            let as_text = self.fit(&found, target)?;
            self.check_limit(&found, target)?;
            let flow = Flow {
                is_certain: found.is_promised || target.required,
                as_text,
                is_described: found.is_listed && !found.outline.is_unknown(),
            };
            Ok((flow, self.doubt(&found, target)))
        });
        let (flow, diagnostic) = match outcome {
            Ok((flow, warning)) => (Some(flow), warning),
            Err(error) => (None, Some(error)),
        };
        if let Some(mut diagnostic) = diagnostic {
            if let Some(tool) = self.tool.filter(|it| it.inferred && diagnostic.help().is_none()) {
                diagnostic = diagnostic.with_help(format!(
                    "the schema of {} is inferred; if it is too narrow, record another run and \
                     learn from it",
                    quoted(&tool.name)
                ));
            }
            cx.report(diagnostic);
        }
        flow
    }

    /// The note for a path that could not be checked, with the way to give it a type.
    ///
    /// `tools` names the tool that it reads and the one that it feeds.
    pub fn unchecked(&self, flow: &Flow, tools: [&str; 2], parameter: &str) -> Diagnostic {
        let ([source, target], parameter) = (tools.map(quoted), quoted(parameter));
        let (label, help) = match self.tool.map(|tool| tool.output.is_some()) {
            _ if flow.is_described => (
                format!("no schema of {target} lists {parameter}"),
                format!("give {target} an `inputSchema` that does, in an overrides file"),
            ),
            None => (
                format!("no catalog describes {source}"),
                "save a catalog beside this file with `agentbind catalog pull`".to_owned(),
            ),
            Some(false) => (
                format!("{source} has no output schema"),
                "record a run with `agentbind run --record FILE` and infer one with `agentbind \
                 catalog learn FILE`, or write an `outputSchema` in an overrides file"
                    .to_owned(),
            ),
            Some(true) => (
                format!("the output schema of {source} does not say what is there"),
                "describe that part in an `outputSchema`, in an overrides file".to_owned(),
            ),
        };
        let message = format!("{} is not checked", quoted(self.text));
        let note = self.diagnostic(&recipe::UNCHECKED_PATH, 0..self.text.len(), message);
        note.with_label(label).with_help(help)
    }

    fn diagnostic(&self, code: &'static Code, range: Range<usize>, message: String) -> Diagnostic {
        Diagnostic::new(code, self.document.within(self.pointer, range), message)
    }

    fn cannot_feed(&self, code: &'static Code, target: &Target) -> Diagnostic {
        let message = format!("{} cannot feed {}", quoted(self.text), quoted(target.name));
        self.diagnostic(code, 0..self.text.len(), message)
    }

    fn dead_end(
        &self,
        DeadEnd { code, range, message, label, help, meant }: DeadEnd,
    ) -> Diagnostic {
        let error = self.diagnostic(code, range.clone(), message).with_label(label);
        match meant {
            Some(meant) => error.with_replacement(&self.text[range], &meant),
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

    fn doubt(&self, found: &Found, target: &Target) -> Option<Diagnostic> {
        if let Some((range, help)) = found.split_key.clone() {
            let message = format!("the schema lists no {}", quoted(&self.text[..range.end]));
            return Some(self.diagnostic(&recipe::MAY_BE_ABSENT, range, message).with_help(help));
        }
        let (range, why) = found.doubt.clone().filter(|_| target.required)?;
        let (path, name) = (quoted(&self.text[..range.end]), quoted(target.name));
        let message = format!("{path} may be {why}, but {name} is required");
        let warning = self.diagnostic(&recipe::MAY_BE_ABSENT, range, message);
        Some(warning.with_label("when it is, the run stops before this step"))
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
