//! Checks the recipe's input, and the arguments of a step as far as they are known, before they may be sent.

use std::borrow::Cow;

use agentbind_core::plan::{Plan, RequestPart, Setter, Step};
use agentbind_core::recipe::Method;
use agentbind_core::recipe::route::Route;
use agentbind_core::{pointer, remove_key};
use serde_json::{Map, Value};

use super::setup::Setup;
use crate::cause::Cause;
use crate::exact;
use crate::exact::__support::Violation;
use crate::hooks::Hooks;
use crate::json::Json;
use crate::select::kind;
use crate::transport::layout::{Layout, hides};

/// `null` is the input of a step that runs alone and reads none.
pub(super) fn check_input(plan: &Plan, input: &Json) -> Result<(), Cause> {
    if input.is_null() {
        return Ok(());
    }
    let fields = object(input)?;
    if let Some(name) = fields.keys().find(|name| !plan.input_names().contains(name)) {
        return Err(wrong("", format!("it has no step or input `{}`", name.escape_debug())));
    }
    let Some(schema) = plan.input.as_ref().and_then(|it| it.schema.as_ref()) else { return Ok(()) };
    let errors = schema.validator().errors(&input.to_value());
    errors.first().map_or(Ok(()), |error| Err(wrong(error.pointer(), error.message())))
}

pub(super) fn object(given: &Json) -> Result<exact::Map<Json>, Cause> {
    given.fields().ok_or_else(|| wrong("", format!("they must be an object, not {}", kind(given))))
}

/// The checks of a step that is to run.
#[derive(Clone, Copy)]
pub(super) struct Checks<'a> {
    pub setup: &'a Setup<'a>,
    pub step: &'a Step,
    hooks: &'a Hooks,
    max_symbols: Option<usize>,
    route: Option<Route<'a>>,
    pub read_only: bool,
    has_stand_ins: bool,
}

impl<'a> Checks<'a> {
    pub fn new(setup: &'a Setup<'a>, index: usize) -> Self {
        let ((step, own), hooks) = (setup.step(index), setup.all.hooks(index));
        let max_symbols = setup.all.run_by(setup.all.caller(index)).0.plan.terms.max_symbols;
        let (route, read_only) = (own.sending.route, own.sending.read_only);
        Self { setup, step, hooks, max_symbols, route, read_only, has_stand_ins: own.has_stand_ins }
    }

    /// Checks the caller's share of the parameters.
    pub fn check_parameters(self, input: &Value) -> Result<(), Cause> {
        let key = |it: &Setter| if it.is_text() { "x-text" } else { "input_map" };
        let mapped = self.step.setters.iter().map(|it| (it.name(), key(it)));
        let mut owned = mapped.chain(self.step.fixed.keys().map(|name| (&**name, "fixed_params")));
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
        // A step of a flow takes nothing from its caller.
        let check = self.hooks.check_input.as_ref().filter(|_| self.step.flow.is_none());
        let Some(check) = check else { return Ok(()) };
        // The path is looked at once the recipe's share is in place.
        let in_path = self.route.iter().flat_map(Route::parameters);
        let in_path: Vec<_> = in_path.map(|it| self.step.tool.wire.path_parameter(it)).collect();
        self.check_as_sent(input, self.layout(&input.into(), &in_path), &**check)
    }

    /// Checks the arguments, of which the `pending` ones are not known yet.
    pub fn check(self, exact: &Json, pending: &[&str]) -> Result<(), Cause> {
        if self.has_stand_ins {
            return Ok(());
        }
        let arguments = &self.step.tool.declared(exact.to_value());
        if let Some(limit) = self.max_symbols {
            check_symbols(arguments, limit)?;
        }
        if let Some(route) = self.route {
            let names = route.parameters().map(|it| self.step.tool.wire.path_parameter(it));
            let missing = Vec::from_iter(names.filter(|name| arguments.get(name).is_none()));
            if !missing.is_empty() {
                let names = missing.join("`, `");
                return Err(wrong("", format!("the route `{}` needs `{names}`", route.path)));
            }
        }
        let left_out = self.layout(exact, pending);
        match &self.hooks.check_arguments {
            Some(check) if pending.is_empty() => self.check_as_sent(arguments, left_out, &**check),
            _ => left_out.map(drop),
        }
    }

    /// Where the value of a mapping would go, if it or a part of it would not show there.
    pub fn hides(self, mapping: &Setter, value: &Json) -> Option<&'static str> {
        if !value.is_null() && !value.is_array() && !value.is_object() {
            return None;
        }
        let is_blank =
            || value.elements().is_some_and(|it| it.is_empty() || it.iter().any(Json::is_null));
        // What a form cannot carry at a target is refused with the whole body.
        let place = self.route.filter(|_| mapping.target.is_none()).and_then(|route| {
            let whole = Json::null().with_at(mapping.inner_keys(), value.clone());
            hides(&self.step.tool, route, mapping.name(), &whole)
        });
        place.or((mapping.joined && is_blank()).then_some("a list in a string"))
    }

    /// Whether an array may be joined into a string for this parameter: in the query of a GET
    /// request, or of one whose route the build did not know.
    pub fn joins_arrays(self, parameter: &str) -> bool {
        let tool = &self.step.tool;
        let mut places = tool.wire.placements.iter().filter(|it| it.parameter == parameter);
        let in_query = |route: Route<'_>| {
            route.method == Method::Get && route.parameters().all(|name| name != parameter)
        };
        tool.route.is_none()
            || places
                .next()
                .map_or(self.route.is_none_or(in_query), |it| it.part == RequestPart::Query)
    }

    /// The arguments that a request would leave out, or why there can be no request.
    fn layout(self, arguments: &Json, pending: &[&str]) -> Result<Vec<String>, Cause> {
        let layout = self.route.map(|route| Layout::of(&self.step.tool, route, arguments, pending));
        Ok(layout.transpose().map_err(Cause::Call)?.unwrap_or_default().left_out)
    }

    /// Holds what the server will get against a schema. Its refusal says more than the layout's.
    fn check_as_sent(
        self,
        arguments: &Value,
        left_out: Result<Vec<String>, Cause>,
        check: &dyn Fn(&Value) -> Result<(), exact::Error>,
    ) -> Result<(), Cause> {
        let names = left_out.as_deref().unwrap_or_default();
        let (nulls, empty): (Vec<&str>, _) =
            names.iter().map(String::as_str).partition(|name| arguments[*name].is_null());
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
        let is_secret =
            self.step.tool.secrets.iter().chain(self.setup.secrets).any(|it| *it == *name);
        if segments.next().is_none() || !is_secret {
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

fn wrong(pointer: &str, message: String) -> Cause {
    Cause::Arguments { pointer: pointer.to_owned(), message }
}
