//! The fields that a step sets, taken together: none is set twice, no object is left incomplete,
//! and no rule across them, such as `oneOf`, is certain to be broken.

use agentbind_core::exact::{Map, Value};
use agentbind_core::pointer;
use agentbind_schema::Partial;

use super::Scope;
use super::target::Target;
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::model::{Caller, Mapping, Step};

/// A key of `input_map`, `x-text` or `fixed_params`.
struct Assignment<'a> {
    owner: &'static str,
    target: Target<'a>,
}

fn setters<'a>(scope: &'a Scope, index: usize) -> Vec<Assignment<'a>> {
    let step = scope.step(index);
    let mapped = step.input_map.keys().map(|name| ("input_map", name));
    let texts = scope.texts(index).map(|(name, _)| ("x-text", name));
    let fixed =
        step.fixed_params.iter().flat_map(|all| all.keys()).map(|name| ("fixed_params", name));
    let setter = |(owner, name): (_, &'a String)| Assignment {
        owner,
        target: Target::of(scope, index, name).unwrap_or_else(|| Target::unknown(name)),
    };
    mapped.chain(texts).chain(fixed).map(setter).collect()
}

/// Reports what is wrong, and says whether all is well. It also settles what a nested field that
/// has no value means, and gives `fixed` each object that must be there without it.
pub fn check(
    cx: &mut Context<'_>,
    scope: &Scope,
    index: usize,
    mappings: &mut [Mapping],
    fixed: &mut Map,
) -> bool {
    let mut setters = setters(scope, index);
    let at = |it: &Assignment| {
        scope.document.key(&pointer::join(&scope.pointer(index, it.owner), it.target.name))
    };
    // A field then follows each that holds it, and the sort keeps the order of equals.
    setters.sort_by(|a, b| a.target.keys.cmp(&b.target.keys));
    let mut errors = Vec::new();
    let mut holder: Option<&Assignment> = None;
    for setter in &setters {
        let Some(first) = holder.filter(|it| setter.target.keys.starts_with(&it.target.keys))
        else {
            holder = Some(setter);
            continue;
        };
        let name = quoted(setter.target.name);
        let message = match first.target.keys == setter.target.keys {
            true => format!("both `{}` and `{}` set {name}", first.owner, setter.owner),
            false => format!("{name} is inside {}, which is set whole", quoted(first.target.name)),
        };
        let error = Diagnostic::new(&recipe::SET_TWICE, at(setter), message);
        errors.push(error.with_related(at(first), "also set here").with_help("remove one of them"));
    }
    let under = |keys: &[&str]| {
        let start = setters.partition_point(|it| it.target.keys[..] < *keys);
        &setters[start..][..setters[start..].partition_point(|it| it.target.keys.starts_with(keys))]
    };
    let tool = scope.tools[index].as_ref().filter(|_| scope.controls[index].max_pages.is_some());
    let paging = tool.and_then(|tool| tool.paging.as_ref()).filter(|it| it.turn.start().is_some());
    let counter = paging.map_or(&[][..], |paging| &paging.parameter);
    let has_unknown = setters.iter().any(|it| it.target.holders.is_empty());
    for setter in setters.iter().filter(|_| errors.is_empty() && !has_unknown).collect::<Vec<_>>() {
        let Target { keys, holders, .. } = &setter.target;
        for depth in
            (1..keys.len()).filter(|&depth| std::ptr::eq(&under(&keys[..depth])[0], setter))
        {
            let object = &holders[depth];
            let is_lacking = |name: &&str| {
                let field = [&keys[..depth], &[name]].concat();
                let is_counted = counter.len() >= field.len() && counter[..field.len()] == field;
                object.requires(name) && under(&field).is_empty() && !is_counted
            };
            let lacking: Vec<_> = object.fields().into_iter().filter(is_lacking).collect();
            if let Some(first) = lacking.first() {
                let whole = keys[..depth].join(".");
                let message = format!("{} also needs {}", quoted(&whole), listed(&lacking));
                let help = format!(
                    "a step that sets one field sets the whole object, so set {} too",
                    quoted(&format!("{whole}.{first}"))
                );
                errors.push(
                    Diagnostic::new(&recipe::INCOMPLETE_PARAMETER, at(setter), message)
                        .with_help(help),
                );
            }
        }
    }
    let is_sound = errors.is_empty();
    errors.into_iter().for_each(|error| cx.report(error));
    for mapping in mappings.iter_mut().filter(|it| is_sound && it.keys.len() > 1) {
        let keys: Vec<_> = mapping.keys.iter().map(String::as_str).collect();
        let is_required =
            |depth: usize| under(&keys)[0].target.holders[depth].requires(keys[depth]);
        // An optional object is left out with the only field that is set in it.
        mapping.optional |=
            (0..keys.len()).any(|depth| !is_required(depth) && under(&keys[..=depth]).len() == 1);
        let needed = (0..keys.len() - 1).take_while(|&depth| is_required(depth)).count();
        if let Some(place) = place(fixed, &keys[..needed]).filter(|it| it.is_null()) {
            *place = Value::Object(Default::default());
        }
    }
    is_sound
}

/// The place of a field among parameters, which is made if it is not there.
pub fn place<'m>(parameters: &'m mut Map, keys: &[&str]) -> Option<&'m mut Value> {
    let (first, rest) = keys.split_first()?;
    rest.iter().try_fold(parameters.entry((*first).to_owned()).or_default(), |place, key| {
        (place.is_null() || place.is_object()).then(|| &mut place[*key])
    })
}

/// `certain` names the mapped parameters that have a value in every call.
pub fn check_combination(
    cx: &mut Context<'_>,
    scope: &Scope,
    index: usize,
    step: &Step,
    certain: &[&str],
) {
    let Some(schema) = step.tool.as_ref().and_then(|tool| tool.input.as_ref()) else { return };
    let left = if let Caller::Listed(left) = &step.caller { &left[..] } else { &[] };
    let possible = (step.is_closed || step.caller == Caller::Nothing)
        .then(|| step.set_parameters().chain(left.iter().map(|it| it.name.as_str())).collect());
    // An object of which a path sets a field is not known yet.
    let mut fixed = step.fixed_params.clone();
    fixed.retain(|name, _| step.mappings.iter().all(|it| it.keys[0] != *name));
    let parameters = Partial { fixed: &fixed, certain, possible };
    let Some(broken) = parameters.broken_rules(schema) else { return };
    let keys =
        [("fixed_params", step.fixed_params.len()), ("input_map", step.manifest.input_map.len())];
    let key = keys.iter().find(|(_, count)| *count > 0).map_or("tool", |(key, _)| key);
    let message = format!("{} refuses every call of this step", quoted(&step.manifest.tool));
    let label = format!("with any input, the parameters break {}", listed(broken));
    cx.report(
        Diagnostic::new(
            &recipe::REFUSED_COMBINATION,
            scope.document.key(&scope.pointer(index, key)),
            message,
        )
        .with_label(label)
        .with_help(match step.is_closed {
            true => "set parameters that the tool's schema allows together, or list under `x-open` those that the caller chooses among",
            false => "set only parameters that the tool's schema allows together",
        }),
    );
}
