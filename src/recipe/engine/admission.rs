//! Checks the arguments of a step, as far as they are known, before they may be sent.

use std::borrow::Cow;

use agentbind_core::recipe::route::Route;
use agentbind_core::{pointer, remove_key};
use serde_json::{Map, Value, json};

use super::Job;
use crate::exact;
use crate::exact::__support::Violation;
use crate::recipe::{Cause, Mapping, Method, Place, StepInfo};
use crate::transport::layout::{Layout, hides};

/// A step that is to run.
#[derive(Clone, Copy)]
pub(super) struct Admission<'a> {
    pub job: &'a Job<'a>,
    pub step: &'a StepInfo,
    pub route: Option<Route<'a>>,
    pub read_only: bool,
}

impl Admission<'_> {
    /// Checks the caller's share of the parameters.
    pub fn check_input(self, input: &Value, fixed: &Map<String, Value>) -> Result<(), Cause> {
        let mapped = self.step.input_map.iter().map(|mapping| (mapping.keys()[0], "input_map"));
        let mapped =
            mapped.chain(self.step.text.iter().map(|mapping| (mapping.keys()[0], "x-text")));
        let mut owned = mapped.chain(fixed.keys().map(|name| (name.as_str(), "fixed_params")));
        if let Some((name, owner)) = owned.find(|(name, _)| input.get(name).is_some()) {
            return Err(wrong(
                "",
                format!("`{name}` is set by the step's `{owner}`, not by the caller"),
            ));
        }
        let mut given = input.as_object().into_iter().flat_map(Map::keys);
        if let Some(name) = given.find(|name| !self.step.is_open(name)) {
            let message = format!(
                "the recipe has `x-input`, and `{}` is not in the step's `x-open`, so the caller cannot set it",
                name.escape_debug()
            );
            return Err(wrong("", message));
        }
        let Some(check) = self.step.check_input else { return Ok(()) };
        // The path is looked at once the recipe's share is in place.
        let in_path = self.route.iter().flat_map(Route::parameters);
        let in_path: Vec<_> = in_path.map(|it| Place::path_parameter(self.step.tool, it)).collect();
        self.check_as_sent(input, self.layout(input, &in_path), check)
    }

    /// Checks the arguments, of which the `pending` ones are not known yet.
    pub fn check(self, arguments: &Value, pending: &[&str]) -> Result<(), Cause> {
        if let Some(limit) = self.job.recipe.and_then(|recipe| recipe.max_symbols) {
            check_symbols(arguments, limit)?;
        }
        if let Some(route) = self.route {
            let mut names = route.parameters().map(|it| Place::path_parameter(self.step.tool, it));
            if let Some(name) = names.find(|name| arguments.get(name).is_none()) {
                return Err(wrong("", format!("the route `{}` needs `{name}`", route.path)));
            }
        }
        let left_out = self.layout(arguments, pending);
        match self.step.tool.check_arguments {
            Some(check) if pending.is_empty() => self.check_as_sent(arguments, left_out, check),
            _ => left_out.map(drop),
        }
    }

    /// Where the value of a mapping would go, if it or a part of it would not show there.
    pub fn hides(self, mapping: &Mapping, value: &Value) -> Option<&'static str> {
        let items = match value {
            Value::Array(items) => Some(items),
            Value::Null | Value::Object(_) => None,
            _ => return None,
        };
        let is_blank = items.is_some_and(|it| it.is_empty() || it.contains(&Value::Null));
        let (parameter, fields) = mapping.keys().split_first()?;
        let place = self.route.and_then(|route| {
            let nest = |inner, key: &&str| Cow::Owned(json!({ *key: inner }));
            let whole = fields.iter().rfold(Cow::Borrowed(value), nest);
            hides(self.step.tool, route, parameter, &whole)
        });
        place.or((mapping.joined && is_blank).then_some("a list in a string"))
    }

    /// Whether an array may be joined into a string for this parameter: in the query of a GET
    /// request, or of one whose route the build did not know.
    pub fn joins_arrays(self, parameter: &str) -> bool {
        let tool = self.step.tool;
        let mut places = tool.places.iter().filter(|(name, _)| *name == parameter);
        let in_query = |route: Route<'_>| {
            route.method == Method::Get && route.parameters().all(|name| name != parameter)
        };
        tool.route.is_none()
            || places
                .next()
                .map_or(self.route.is_none_or(in_query), |(_, it)| matches!(it, Place::Query(_)))
    }

    /// The arguments that a request would leave out, or why there can be no request.
    fn layout<'v>(self, arguments: &'v Value, pending: &[&str]) -> Result<Vec<&'v str>, Cause> {
        let layout = self.route.map(|route| Layout::of(self.step.tool, route, arguments, pending));
        Ok(layout.transpose().map_err(Cause::Call)?.unwrap_or_default().left_out)
    }

    /// Holds what the server will get against a schema. Its refusal says more than the layout's.
    fn check_as_sent(
        self,
        arguments: &Value,
        left_out: Result<Vec<&str>, Cause>,
        check: &dyn Fn(&Value) -> Result<(), exact::Error>,
    ) -> Result<(), Cause> {
        let names = left_out.as_deref().unwrap_or_default();
        let (nulls, empty): (Vec<&str>, _) =
            names.iter().partition(|name| arguments[**name].is_null());
        let mut removed = Vec::new();
        loop {
            let checked = check(&without(arguments, &removed));
            let Err(error) = checked else {
                // An empty array is held to its own rules first, and then seen not to be required.
                if empty.iter().all(|name| removed.contains(name)) {
                    break;
                }
                removed.extend(&empty);
                continue;
            };
            let is_here = |name: &&&str| error.pointer() == pointer::join("", name);
            match (nulls.iter().find(is_here), error.violation()) {
                // Where the schema allows `null`, leaving it out is how it is written.
                (Some(name), _) if !removed.contains(name) => removed.push(name),
                (_, Violation::MissingProperty { name })
                    if error.pointer().is_empty() && removed.contains(&&**name) =>
                {
                    let message = "it is required, and `null` or `[]` leaves it out of the request";
                    return Err(wrong(&pointer::join("", name), message.to_owned()));
                }
                _ => return Err(self.refusal(&error)),
            }
        }
        left_out.map(drop)
    }

    /// The keys inside a secret parameter may be secrets too, so none is named.
    fn refusal(self, error: &exact::Error) -> Cause {
        let mut segments = error.pointer().split('/').skip(1);
        let parameter = segments.next().unwrap_or_default();
        let name = pointer::unescape(parameter);
        if segments.next().is_none() || !self.job.client.is_secret(self.step.tool, &name) {
            return wrong(error.pointer(), error.message());
        }
        let message = match error.violation() {
            Violation::UnknownProperty { .. } | Violation::PropertyName { .. } => {
                "it has a property that is not allowed".to_owned()
            }
            _ => format!("a value inside it is wrong: {}", error.message()),
        };
        wrong(&format!("/{parameter}"), message)
    }
}

/// Refuses a value from a result that holds a whole number too long to have been read exactly.
pub(crate) fn check_digits(parameter: &str, value: &Value) -> Result<(), Cause> {
    match value {
        Value::Array(items) => items.iter().try_for_each(|item| check_digits(parameter, item)),
        Value::Object(fields) => fields.values().try_for_each(|it| check_digits(parameter, it)),
        Value::Number(number) if number.is_f64() && number.as_f64().is_some_and(is_rounded) => {
            let message = "it holds a whole number that has lost digits, as 64 bits cannot hold it";
            Err(wrong(&pointer::join("", parameter), message.to_owned()))
        }
        _ => Ok(()),
    }
}

/// JavaScript gives no number below `1e21` an exponent, so a float that large was an integer.
/// Above that, so was one that uses all its digits, and `6.02e23` was not.
fn is_rounded(number: f64) -> bool {
    let digits = || {
        format!("{number:e}")
            .bytes()
            .take_while(|&it| it != b'e')
            .filter(u8::is_ascii_digit)
            .count()
    };
    (2_f64.powi(53)..1e80).contains(&number.abs()) && (number.abs() < 1e21 || digits() >= 15)
}

fn without<'a>(arguments: &'a Value, names: &[&str]) -> Cow<'a, Value> {
    let mut rest = Cow::Borrowed(arguments);
    for name in names {
        rest.to_mut().as_object_mut().and_then(|fields| remove_key(fields, name));
    }
    rest
}

fn check_symbols(arguments: &Value, limit: usize) -> Result<(), Cause> {
    for (name, value) in arguments.as_object().into_iter().flatten() {
        let count = match value {
            Value::Array(symbols) => symbols.len(),
            Value::String(list) => list.split(',').filter(|it| !it.trim().is_empty()).count(),
            _ => 0,
        };
        if count > limit && name.to_ascii_lowercase().ends_with("symbols") {
            return Err(Cause::TooManySymbols { parameter: name.clone(), count, limit });
        }
    }
    Ok(())
}

pub(super) fn wrong(pointer: &str, message: String) -> Cause {
    Cause::Arguments { pointer: pointer.to_owned(), message }
}
