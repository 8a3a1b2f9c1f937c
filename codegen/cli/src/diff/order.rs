//! Changes to the order in a schema that reach the arguments of a generated `new`.

use agentbind::exact;
use agentbind_build::internal::emit::constructors;
use agentbind_schema::{Mode, Schema};

use super::changes::{Changes, is_reordered};

/// `root` is the name of the schema's own type.
pub fn compare(changes: &mut Changes<'_>, root: &str, mode: Mode, schemas: [&Schema; 2]) {
    // Only the text shows order. Most schemas are unchanged, and need no types worked out.
    let [old_text, new_text] = schemas.map(|schema| schema.as_value().to_string());
    if old_text == new_text {
        return;
    }
    // Order can also decide which of two structs gets a name.
    let is_only_order = exact::equal(schemas[0].as_value(), schemas[1].as_value());
    let [old, new] = schemas.map(|schema| constructors::of_schema(root, schema, mode));
    for (name, after) in &new {
        let Some(before) = old.get(name).filter(|before| *before != after) else { continue };
        let [was, is] = [before, after].map(|all| all.iter().map(String::as_str));
        if is_only_order || is_reordered(was, is) {
            changes.constructor(name, [before, after]);
        }
    }
}
