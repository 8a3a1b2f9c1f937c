//! Undoes in a reply what adapting its schema did: the wrapper, and `null` for a field that is absent.

use agentbind_core::Kinds;
use agentbind_core::schema::{Canonical, List, Named, Node, One};
use serde_json::Value;

use super::format::{Format, WRAPPER};
use crate::json::{Json, repeated_key};

/// `None` if the text is not JSON or has a key twice, which is for the engine to judge.
pub(super) fn response(format: &Format, text: &str) -> Option<String> {
    let written: Json = text.parse().ok().filter(|_| repeated_key(text).is_none())?;
    let is_wrapped = format.is_wrapped && written.fields().is_some_and(|it| it.len() == 1);
    let inner = written.get(WRAPPER).filter(|_| is_wrapped).unwrap_or_else(|| written.clone());
    let mut value = inner.to_value();
    drop_nulls(&format.schema, &format.schema.root, &mut value);
    let restored = inner.restore_digits(&value);
    (restored != written).then(|| restored.to_string())
}

fn drop_nulls(schema: &Canonical, node: &Node, value: &mut Value) {
    let inner =
        schema.target(node).or_else(|| branches(node).find(|it| resembles(schema, it, value)));
    if let Some(inner) = inner {
        return drop_nulls(schema, inner, value);
    }
    match (value, node.named(Named::Properties), node.one(One::Items)) {
        (Value::Object(fields), Some(known), _) => fields.retain(|name, field| {
            let Some(known) = known.get(name) else { return true };
            drop_nulls(schema, known, field);
            !field.is_null() || node.required().contains(name) || resembles(schema, known, field)
        }),
        (Value::Array(items), _, Some(each)) => {
            items.iter_mut().for_each(|it| drop_nulls(schema, each, it))
        }
        _ => {}
    }
}

fn branches(node: &Node) -> impl Iterator<Item = &Node> {
    node.list(List::AnyOf).iter().chain(node.list(List::OneOf))
}

/// Whether a value has the type, the keys and the tags of a schema. It looks no deeper.
fn resembles(schema: &Canonical, node: &Node, value: &Value) -> bool {
    let is_listed = |node: &Node, value: &Value| node.value_lists().all(|all| all.contains(value));
    let has_keys = match (value, node.named(Named::Properties)) {
        (Value::Object(fields), Some(known)) => {
            node.required().iter().all(|name| {
                fields
                    .get(name)
                    .is_some_and(|it| known.get(name).is_none_or(|known| is_listed(known, it)))
            }) && fields.keys().all(|name| known.contains_key(name))
        }
        _ => true,
    };
    node.kinds().meets(Kinds::of(value))
        && is_listed(node, value)
        && has_keys
        && schema.target(node).is_none_or(|target| resembles(schema, target, value))
        && (branches(node).next().is_none()
            || branches(node).any(|it| resembles(schema, it, value)))
}
