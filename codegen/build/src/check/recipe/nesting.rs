//! The fields that a step sets, taken together: none is set twice, no object is left incomplete,
//! no array has a gap, and no rule across them, such as `oneOf`, is certain to be broken.

use std::collections::BTreeMap;
use std::ops::Range;

use agentbind_core::exact::{Map, Value, json};
use agentbind_core::pointer;
use agentbind_schema::Partial;

use super::Scope;
use super::target::Target;
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::model::{Caller, Key, Mapping, Step};

/// A key of `input_map`, `x-text` or `fixed_params`.
struct Assignment<'a> {
    owner: &'static str,
    target: Target<'a>,
}

impl Assignment<'_> {
    fn pointer(&self, scope: &Scope, index: usize) -> String {
        pointer::join(&scope.pointer(index, self.owner), self.target.name)
    }
}

impl Scope<'_> {
    /// How many names a step sets. An array that they build is no longer.
    pub fn setter_count(&self, index: usize) -> usize {
        let (step, texts) =
            (self.step(index), self.keys_of(index).and_then(|it| it.x_text.as_ref()));
        let fixed = step.fixed_params.as_ref().map_or(0, |all| all.len());
        step.input_map.len() + fixed + texts.map_or(0, |all| all.len())
    }
}

/// Those of the sorted `setters` that set this place, or something inside it.
fn under<'s, 'a>(setters: &'s [Assignment<'a>], keys: &[Key]) -> &'s [Assignment<'a>] {
    let rest = &setters[setters.partition_point(|it| it.target.keys[..] < *keys)..];
    &rest[..rest.partition_point(|it| it.target.keys.starts_with(keys))]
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
/// has no value means, and gives `fixed` each object or array that must be there without it.
pub fn check(
    cx: &mut Context<'_>,
    scope: &Scope,
    index: usize,
    mappings: &mut [Mapping],
    fixed: &mut Map,
) -> bool {
    let mut setters = setters(scope, index);
    let at = |it: &Assignment| scope.document.key(&it.pointer(scope, index));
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
    let under = |keys: &[Key]| under(&setters, keys);
    let tool = scope.tools[index].as_ref().filter(|_| scope.controls[index].max_pages.is_some());
    let paging = tool.and_then(|tool| tool.paging.as_ref()).filter(|it| it.turn.start().is_some());
    let counter = paging.iter().flat_map(|paging| &paging.parameter);
    let counter: Vec<_> = counter.cloned().map(Key::Name).collect();
    let has_unknown = setters.iter().any(|it| it.target.holders.is_empty());
    if errors.is_empty() && !has_unknown {
        errors.extend(setters.iter().filter_map(|it| misplaced(scope, index, &setters, it)));
    }
    for setter in setters.iter().filter(|_| errors.is_empty() && !has_unknown).collect::<Vec<_>>() {
        let Target { keys, holders, .. } = &setter.target;
        for depth in
            (1..keys.len()).filter(|&depth| std::ptr::eq(&under(&keys[..depth])[0], setter))
        {
            let (holder, whole) = (&holders[depth], setter.target.prefix(depth));
            let is_lacking = |key: &Key| {
                let field = [&keys[..depth], std::slice::from_ref(key)].concat();
                holder.always_has(key) && under(&field).is_empty() && !counter.starts_with(&field)
            };
            let (kind, parts) = match keys[depth] {
                Key::Name(_) => {
                    ("object", holder.fields().into_iter().map(|it| Key::Name(it.into())).collect())
                }
                Key::Index(_) => {
                    ("array", Vec::from_iter((0..=under(&keys[..depth]).len()).map(Key::Index)))
                }
            };
            let lacking: Vec<_> = parts.into_iter().filter(is_lacking).collect();
            if let Some(first) = lacking.first() {
                let word =
                    |key: &Key| key.name().map_or_else(|| key.selector().to_string(), Into::into);
                let message =
                    format!("{} also needs {}", quoted(whole), listed(lacking.iter().map(word)));
                let first = first.name().map_or_else(|| word(first), |name| format!(".{name}"));
                let help = format!(
                    "a step that sets one part sets the whole {kind}, so set {} too",
                    quoted(&format!("{whole}{first}"))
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
        let keys = &mapping.keys;
        let is_required =
            |depth: usize| under(keys)[0].target.holders[depth].always_has(&keys[depth]);
        // An optional object is left out with the only field that is set in it.
        mapping.optional |=
            (0..keys.len()).any(|depth| !is_required(depth) && under(&keys[..=depth]).len() == 1);
        let needed = (0..keys.len() - 1).take_while(|&depth| is_required(depth)).count();
        if let Some(place) = place(fixed, &keys[..needed], setters.len()).filter(|it| it.is_null())
        {
            *place = empty(&keys[needed]);
        }
    }
    let gaps = possible_gaps(scope, index, &setters, if is_sound { mappings } else { &[] });
    gaps.into_iter().for_each(|error| cx.report(error));
    is_sound
}

/// The error for the first name with an index that follows no other, or that is in no array.
fn misplaced(
    scope: &Scope,
    index: usize,
    all: &[Assignment],
    setter: &Assignment,
) -> Option<Diagnostic> {
    let Target { keys, ranges, .. } = &setter.target;
    (1..keys.len()).filter(|&depth| std::ptr::eq(&under(all, &keys[..=depth])[0], setter)).find_map(
        |depth| {
            let Key::Index(position) = keys[depth] else { return None };
            let at =
                scope.document.within_key(&setter.pointer(scope, index), ranges[depth].clone());
            let (array, first) = (setter.target.prefix(depth), &under(all, &keys[..depth])[0]);
            if first.target.keys[depth].name().is_some() {
                let message = format!("{} cannot be both an array and an object", quoted(array));
                let error = Diagnostic::new(&recipe::SET_TWICE, at, message);
                return Some(error.with_related(
                    scope.document.key(&first.pointer(scope, index)),
                    "it has a field here",
                ));
            }
            let before = position.checked_sub(1)?;
            under(all, &[&keys[..depth], &[Key::Index(before)]].concat()).is_empty().then(|| {
                let message = format!("nothing sets {}", quoted(&format!("{array}[{before}]")));
                Diagnostic::new(&recipe::ARRAY_GAP, at, message)
                    .with_help("number the elements from 0, and leave out no index")
            })
        },
    )
}

/// An error for each element that may be left out although a later one is set.
fn possible_gaps(
    scope: &Scope,
    index: usize,
    all: &[Assignment],
    mappings: &[Mapping],
) -> Vec<Diagnostic> {
    let mark = |it: &Mapping| it.expressions().iter().find_map(|it| scope.leaves_out(it));
    let optional = mappings.iter().filter(|it| it.optional && it.keys.len() > 1);
    let marks: BTreeMap<_, _> = optional.filter_map(|it| Some((&it.keys, mark(it)?))).collect();
    let gap = |(keys, mark): (&&Vec<Key>, &Range<usize>)| {
        (1..keys.len()).find_map(|depth| {
            let Key::Index(position) = keys[depth] else { return None };
            let (inside, next) = (
                under(all, &keys[..=depth]),
                [&keys[..depth], &[Key::Index(position + 1)]].concat(),
            );
            let (first, later) = (&inside[0], under(all, &next).first()?);
            let may_vanish = first.target.keys == **keys
                && inside.iter().all(|it| marks.contains_key(&it.target.keys));
            may_vanish.then(|| {
                let [element, array] = [depth + 1, depth].map(|it| quoted(first.target.prefix(it)));
                let message = format!("to leave out {element} would leave a gap in {array}");
                let at = scope.document.within(&first.pointer(scope, index), mark.clone());
                Diagnostic::new(&recipe::ARRAY_GAP, at, message)
                    .with_related(
                        scope.document.key(&later.pointer(scope, index)),
                        "this comes after it",
                    )
                    .with_help("give it another value with `??`, or make it the last element")
            })
        })
    };
    marks.iter().filter_map(gap).collect()
}

/// What holds this key, with nothing in it.
fn empty(key: &Key) -> Value {
    if key.name().is_some() { json!({}) } else { json!([]) }
}

/// The place of a field or an element among parameters, which is made if it is not there. An
/// element before it is `null` until it is set. No array grows past `longest`.
pub fn place<'m>(parameters: &'m mut Map, keys: &[Key], longest: usize) -> Option<&'m mut Value> {
    let (first, rest) = keys.split_first()?;
    rest.iter().try_fold(parameters.entry(first.name()?.to_owned()).or_default(), |place, key| {
        if place.is_null() {
            *place = empty(key);
        }
        match (place, key) {
            (Value::Object(fields), Key::Name(name)) => {
                Some(fields.entry(name).or_insert(Value::Null))
            }
            (Value::Array(elements), &Key::Index(index)) if index < longest => {
                elements.resize(elements.len().max(index + 1), Value::Null);
                elements.get_mut(index)
            }
            _ => None,
        }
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
    fixed.retain(|name, _| step.mappings.iter().all(|it| it.name() != name));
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
        .with_help(match step.is_closed && scope.undo(index).is_none() {
            true => "set parameters that the tool's schema allows together, or list under `x-open` those that the caller chooses among",
            false => "set only parameters that the tool's schema allows together",
        }),
    );
}
