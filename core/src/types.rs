//! The Rust types of a JSON object, and of a schema that accepts nothing.

use serde_json::Value;

/// A JSON object with values of one type. It keeps the order of its entries.
pub type Map<T = Value> = indexmap::IndexMap<String, T>;

/// The type of a schema that accepts nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Never {}

/// Takes an entry out of an object, and leaves the others in their order.
///
/// With serde_json's `preserve_order`, `remove` moves the last one. Without it there is no `shift_remove`.
pub fn remove_key(object: &mut serde_json::Map<String, Value>, key: &str) -> Option<Value> {
    let value = object.get_mut(key)?.take();
    object.retain(|other, _| other != key);
    Some(value)
}
