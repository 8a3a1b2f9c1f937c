//! `builtin:data`: the tool that stands for it in one step, whose result is that step's arguments.

use std::sync::Arc;

use agentbind_core::exact::{Value, json};
use agentbind_core::pointer;
use agentbind_core::recipe::DATA_TOOL;
use agentbind_core::recipe::expression::Expression;
use agentbind_schema::Schema;
use indexmap::IndexMap;

use super::Scope;
use super::expression::Type;
use super::reader::PathResolver;
use super::target::Target;
use crate::check::Context;
use crate::diagnostic::codes::{limit, recipe};
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Key, Step, Tool};
use crate::plan::schemas::Room;

/// The most fields and elements that one name may lead through.
const DEEPEST_NAME: usize = 40;

/// A tool that takes any value for just the names that the step sets. Its result has no schema yet.
pub fn tool(cx: &mut Context<'_>, scope: &Scope, index: usize) -> Option<Arc<Tool>> {
    let (name, at) = (&scope.step(index).tool, scope.at(index, "tool"));
    if name != DATA_TOOL {
        let message = format!("there is no built-in tool {}", quoted(name));
        cx.report(
            Diagnostic::new(&recipe::UNKNOWN_TOOL, at, message).with_replacement(name, DATA_TOOL),
        );
        return None;
    }
    let mut input = json!({ "type": "object", "properties": {}, "additionalProperties": false });
    for name in scope.set_names(index) {
        let keys = keys(name);
        if keys.len() > DEEPEST_NAME {
            cx.report(too_large(scope, index));
            return None;
        }
        keys.iter().fold(&mut input, |holder, key| {
            let kind = if key.is_some() { "object" } else { "array" };
            // Names that disagree on what holds them have their own error.
            let is_both = holder.get("type").is_some_and(|it| it != kind);
            holder["type"] = if is_both { json!(["object", "array"]) } else { kind.into() };
            let inner = match key {
                Some(name) => &mut holder["properties"][*name],
                None => &mut holder["items"],
            };
            if inner.is_null() {
                *inner = json!({});
            }
            inner
        });
    }
    Some(Arc::new(Tool {
        description: Some("Makes no call. Its result is its arguments.".to_owned()),
        input: Some(Schema::of_canonical(&input)),
        read_only: true,
        ..Tool::named(DATA_TOOL, "", at)
    }))
}

/// The fields that a name such as `rows[0].id` leads through, with `None` for each index.
fn keys(name: &str) -> Vec<Option<&str>> {
    let mut keys = Vec::new();
    for mut field in name.split('.') {
        let mut indexes = 0;
        while let Some((before, digits)) =
            field.strip_suffix(']').and_then(|it| it.rsplit_once('['))
            && digits.bytes().all(|it| it.is_ascii_digit())
            && digits.parse::<usize>().is_ok()
        {
            (field, indexes) = (before, indexes + 1);
        }
        if field.is_empty() {
            return vec![Some(name)];
        }
        keys.extend([Some(field)].into_iter().chain(vec![None; indexes]));
    }
    keys
}

/// One name that the step sets.
struct Part {
    keys: Vec<Key>,
    schema: Schema,
    is_required: bool,
}

/// The tool of a checked step, with the schema of its result.
pub fn typed(
    cx: &mut Context<'_>,
    reader: &mut PathResolver<'_, '_>,
    index: usize,
    step: &Step,
) -> Option<Arc<Tool>> {
    let (scope, tool, count) = (reader.scope, step.tool.as_deref()?, reader.count);
    let part = |name: &str, schema, is_required| {
        let keys = Target::of(scope, index, name).unwrap_or_else(|| Target::unknown(name)).keys;
        Part { keys, schema, is_required }
    };
    let mut parts = Vec::new();
    for (name, text) in step.manifest.input_map.iter() {
        let pointer = pointer::join(&scope.pointer(index, "input_map"), name);
        // Whatever is wrong with it has been reported.
        let (found, _) = cx.capture(|cx| {
            let expression = Expression::parse(text).ok()?;
            Some(Type::of(&expression, &reader.feeds(cx, &pointer, &expression)))
        });
        parts.push(match found {
            Some(Type { schema, may_be_left_out }) => part(name, schema, !may_be_left_out),
            None => part(name, Schema::any(), true),
        });
    }
    reader.count = count;
    for (name, _) in scope.texts(index) {
        let mapping = step.mappings.iter().find(|it| it.is_text && it.parameter == *name);
        let mut expressions = mapping.into_iter().flat_map(|it| it.expressions());
        let is_required = expressions.all(|it| scope.leaves_out(&it).is_none());
        parts.push(part(name, Schema::of_canonical(&json!({ "type": "string" })), is_required));
    }
    for (name, value) in step.manifest.fixed_params.iter().flat_map(|all| all.iter()) {
        parts.push(part(name, Schema::of_canonical(&type_of(value)), true));
    }
    let mut room = Room::default();
    if parts.iter().try_for_each(|it| room.take(&it.schema)).is_none() {
        cx.report(too_large(scope, index));
        return None;
    }
    Some(Arc::new(Tool { output: Some(holder(parts, 0)), ..tool.clone() }))
}

/// The schema of what holds these parts, which share their first `depth` keys.
fn holder(mut parts: Vec<Part>, depth: usize) -> Schema {
    if let Some(whole) = parts.iter().position(|it| it.keys.len() == depth) {
        return parts.swap_remove(whole).schema;
    }
    let mut by_key = IndexMap::<_, Vec<_>>::new();
    for part in parts {
        by_key.entry(part.keys[depth].clone()).or_default().push(part);
    }
    let (mut fields, mut elements) = (Vec::new(), Vec::new());
    for (key, inside) in by_key {
        let is_required = inside.iter().any(|it| it.is_required);
        match (key, holder(inside, depth + 1)) {
            (Key::Name(name), schema) => fields.push((name, schema, is_required)),
            (Key::Index(_), schema) => {
                elements.extend((!elements.contains(&schema)).then_some(schema))
            }
        }
    }
    match elements.len() {
        0 => Schema::object(fields, false),
        1 => elements[0].in_array(),
        _ => Schema::any_of(elements).in_array(),
    }
}

/// The schema of the values that are like this one, so that to edit it changes no generated type.
fn type_of(value: &Value) -> Value {
    match value {
        Value::Null => json!({ "type": "null" }),
        Value::Bool(_) => json!({ "type": "boolean" }),
        Value::Number(_) => json!({ "type": if value.is_i64() { "integer" } else { "number" } }),
        Value::String(_) => json!({ "type": "string" }),
        Value::Array(all) => {
            let mut types = all.iter().map(type_of);
            let common = types.next().filter(|first| types.all(|it| it == *first));
            json!({ "type": "array", "items": common.unwrap_or_else(|| json!({})) })
        }
        Value::Object(all) => {
            let properties: Value = all.iter().map(|(name, it)| (name, type_of(it))).collect();
            json!({ "type": "object", "properties": properties, "required": Vec::from_iter(all.keys()) })
        }
    }
}

fn too_large(scope: &Scope, index: usize) -> Diagnostic {
    let message = format!("the type of what {} builds is too large", quoted(&scope.step(index).id));
    Diagnostic::new(&limit::RECIPE_SIZE, scope.at(index, "tool"), message)
        .with_help("keep only the values that later steps read, and nest them less deeply")
}
