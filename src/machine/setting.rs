//! What becomes of a parameter that a recipe maps, also where its path finds nothing.
//!
//! A mapped parameter is part of its request. It is left out only where the recipe says that it may be.

use crate::json::Json;
use crate::select::{Found, Gap, Gather, Nothing};
use agentbind_core::Kinds;
use agentbind_core::plan::{Action, Setter, Source};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Function, Operand, Path};
use agentbind_core::recipe::query::Unwritable;
use agentbind_core::recipe::template::Template;
use serde_json::json;

use super::checks::Checks;
use super::results::Scope;
use crate::cause::Cause;
use crate::evaluate::{Resolved, embedded};

/// What a setter makes of its parameter.
pub(super) enum Setting<'p> {
    /// It has this value, from this path unless a literal, a function or a text gave it.
    Value(Found, Option<&'p Path>),
    LeftOut,
    /// There is no call, since this path reads a step or an element that has no result.
    Skip(Gap, &'p Path),
}

pub(super) fn evaluate<'p>(
    setter: &'p Setter,
    scope: Scope<'_>,
    step: Checks<'_>,
) -> Result<Setting<'p>, Cause> {
    let mut setting = match &setter.source {
        Source::Value(expression) => value(setter, expression, scope, step),
        Source::Text(template) => text(setter, template, scope),
    }
    .map_err(|mut cause| {
        // Only a recipe can write what a remedy advises.
        if let (Cause::NoValue { remedy, .. }, Some(_)) = (&mut cause, &step.step.flow) {
            *remedy = None;
        }
        cause
    })?;
    if let Setting::Value(found, _) = &mut setting
        && let Some(text) = found.value.text().filter(|_| setter.parsed)
        && let Ok(typed) = Json::parse(text.to_string())
        && typed.as_str() == text
        && typed.kind().meets(Kinds::NUMBER | Kinds::BOOLEAN)
    {
        found.value = typed;
    }
    Ok(setting)
}

fn value<'p>(
    mapping: &Setter,
    expression: &'p Expression,
    scope: Scope<'_>,
    step: Checks<'_>,
) -> Result<Setting<'p>, Cause> {
    let refuses_null =
        !mapping.nullable_elements || step.hides(mapping, &json!([null]).into()).is_some();
    let gather = Gather { refuses_null, limit: step.step.limit_of_paths(), ..Gather::default() };
    let Resolved { operand, path, outcome } = scope.resolve(expression, gather, !refuses_null);
    let missing = Missing { mapping, expression, operand, path };
    let mut found = match outcome {
        Ok(found) => found,
        Err(nothing) => return missing.nothing(nothing, scope),
    };
    missing.refuse_gaps(scope)?;
    let whole = operand.filter(|it| matches!(it.function, None | Some(Function::Value)));
    if let Some(Operand { path, .. }) = whole.filter(|_| step.step.action != Action::Data)
        && let Some(hole) = scope.inner_ends(path, &found).iter().find_map(|it| it.1.hole(it.2))
    {
        let reason = format!(
            "its `{}` is nothing, which would be sent as `null`",
            hole.trim_start_matches('.')
        );
        return Err(
            missing.stop(reason, Some("map the fields that are needed one by one".to_owned()))
        );
    }
    let path = operand.and_then(Operand::plain);
    let value = &found.value;
    if value.is_null() && !mapping.nullable {
        return missing.value("it is null, and no schema of the parameter allows that".to_owned());
    }
    if let Some(place) = step.hides(mapping, value) {
        let is_empty = matches!(value.as_str(), "[]" | "{}");
        // That `?` is there for the elements, and must not take a filter away in passing.
        let is_for_elements =
            path.is_some_and(Path::has_wildcard) && (found.lacking > 0 || !step.read_only);
        let fault = |what| format!("it {what}, which {place} cannot carry");
        return match value {
            _ if value.is_null() => missing.value(fault("is null")),
            _ if !is_empty => Err(missing.stop(fault("holds a null or an empty value"), None)),
            _ if !is_for_elements => missing.value(fault("is empty")),
            _ => {
                let remedy = "an `x-when` on that path would skip the step".to_owned();
                Err(missing.stop(fault("is empty"), Some(remedy)))
            }
        };
    }
    if mapping.joined && (!value.is_array() || step.joins_arrays(&mapping.parameter)) {
        match value.joined() {
            Ok(text) => found.value = Json::string(&text),
            // It stays as it is, for the checks to refuse.
            Err(Unwritable::Object) => {}
            Err(fault) => return Err(missing.stop(format!("it {fault}"), None)),
        }
    }
    Ok(Setting::Value(found, path))
}

fn text<'p>(
    mapping: &Setter,
    template: &'p Template,
    scope: Scope<'_>,
) -> Result<Setting<'p>, Cause> {
    let (mut texts, mut otherwise, mut undecided) = (Vec::new(), None, 0);
    for (expression, embedding) in template.expressions().zip(&template.embeddings) {
        let Resolved { operand, path, outcome } =
            scope.resolve(expression, Gather::default(), false);
        let missing = Missing { mapping, expression, operand, path };
        undecided += outcome.as_ref().map_or(0, |found| found.undecided);
        let setting = match outcome.map(|found| found.value) {
            Err(nothing) => missing.nothing(nothing, scope),
            Ok(value) if value.is_null() => missing.value("it is null".to_owned()),
            Ok(value) => match (embedded(&value, *embedding), missing.refuse_gaps(scope)) {
                (Err(reason), _) => Err(missing.stop(reason, None)),
                (_, Err(cause)) => Err(cause),
                (Ok(text), _) => {
                    texts.push(text);
                    continue;
                }
            },
        };
        // A skip goes before a stop, and a stop before leaving the parameter out.
        match setting {
            Ok(Setting::Skip(..)) => return setting,
            _ if matches!(otherwise, Some(Err(_))) => {}
            _ => otherwise = Some(setting),
        }
    }
    let filled =
        || Found { value: Json::string(&template.fill(texts)), undecided, ..Found::default() };
    otherwise.unwrap_or_else(|| Ok(Setting::Value(filled(), None)))
}

/// An expression that gives its parameter no value.
struct Missing<'m, 'p> {
    mapping: &'m Setter,
    expression: &'p Expression,
    operand: Option<&'p Operand>,
    path: Option<&'p Path>,
}

impl<'p> Missing<'_, 'p> {
    /// In a fan-out that is read whole, the `null` of an element with no result would pass for one,
    /// and might clear what a server holds.
    fn refuse_gaps(&self, scope: Scope<'_>) -> Result<(), Cause> {
        let first = self.path.and_then(|path| Some((&path.step, scope.gaps_within(path).next()?)));
        let Some((step, (index, gap))) = first else { return Ok(()) };
        let remedy = format!("with `{step}[*]` such elements would be left out");
        Err(self.stop(format!("`{step}[{index}]` {}", gap.words()), Some(remedy)))
    }

    fn nothing(&self, nothing: Nothing, scope: Scope<'_>) -> Result<Setting<'p>, Cause> {
        let (path, optional) = (self.path.expect("a literal is a value"), self.mapping.optional);
        let is_not_given = |name| scope.results.input.json.get(name).is_none();
        match nothing {
            Nothing::Gap(_) if optional && path.optional_step.is_some() => Ok(Setting::LeftOut),
            Nothing::Gap(reason) => Ok(Setting::Skip(reason, path)),
            Nothing::Absent(_) if optional && path.input().is_some_and(is_not_given) => {
                Ok(Setting::LeftOut)
            }
            Nothing::Absent(reason) => self.value(reason),
            Nothing::Incomplete(reason) => {
                let remedy =
                    format!("with `{}?` it would be sent without such elements", path.text);
                Err(self.stop(reason, Some(remedy)))
            }
            Nothing::Misfit(reason) => Err(self.stop(reason, None)),
        }
    }

    /// The run stops, unless a `?` has the parameter left out.
    fn value(&self, reason: String) -> Result<Setting<'p>, Cause> {
        let (parameter, optional) = (&self.mapping.parameter, self.mapping.optional);
        let remedy = match self.operand {
            Some(operand) if optional && operand.is_optional => return Ok(Setting::LeftOut),
            Some(operand) if optional => {
                format!("with `{}?` the call would be sent without `{parameter}`", operand.text)
            }
            Some(_) => format!(
                "`{parameter}` is required, so `?` cannot leave it out, but `??` can give it another value"
            ),
            None => return Err(self.stop(reason, None)),
        };
        Err(self.stop(reason, Some(remedy)))
    }

    fn stop(&self, reason: String, remedy: Option<String>) -> Cause {
        let (path, parameter) =
            (self.expression.text.clone(), Some(self.mapping.parameter.clone()));
        Cause::NoValue { path, parameter, reason, remedy }
    }
}
