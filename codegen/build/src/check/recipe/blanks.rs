//! The values that fill in the required keys of a recipe or a step, which the author left out.

use agentbind_core::exact::{Value, json};
use agentbind_core::recipe::is_local;

use crate::check::catalog::ToolIndex;
use crate::check::schema::Format;
use crate::diagnostic::codes::schema;
use crate::diagnostic::{Diagnostic, listed};
use crate::load::{Document, Kind};

/// Adds the fix to a diagnostic about missing keys.
pub fn offer(document: &Document, toolbox: &ToolIndex, diagnostic: Diagnostic) -> Diagnostic {
    let owner = diagnostic.pointer().to_owned();
    let is_missing = diagnostic.code() == schema::MISSING_PROPERTY.id;
    let entries =
        is_missing.then(|| entries(document, toolbox, &owner)).flatten().unwrap_or_default();
    let Some(fix) = document.insertion(&owner, &entries).filter(|_| !entries.is_empty()) else {
        return diagnostic;
    };
    let keys = listed(entries.iter().filter_map(|(key, _)| *key));
    match diagnostic.help() {
        Some(_) => diagnostic,
        None => diagnostic.with_help(format!("`agentbind check --fix` fills in {keys}")),
    }
    .with_fix(Some(fix))
}

/// The keys that the object at `owner` lacks and that leave no choice, with their values.
fn entries(
    document: &Document,
    toolbox: &ToolIndex,
    owner: &str,
) -> Option<Vec<(Option<&'static str>, Value)>> {
    let (object, format) = (document.value().pointer(owner)?, Format::of(Kind::Recipes)?);
    let (outline, known) = (format.outline_at(owner)?, format.keys(owner));
    // A key that the format does not name may be a missing one by another name.
    if object.as_object()?.keys().any(|key| !known.contains(&key.as_str())) {
        return None;
    }
    let missing =
        known.into_iter().filter(|key| outline.requires(key) && object.get(key).is_none());
    Some(missing.filter_map(|key| Some((Some(key), blank(key, owner, object, toolbox)?))).collect())
}

/// The value that says the least. What is called, what it waits for and who pays are the author's to say.
fn blank(key: &str, owner: &str, object: &Value, toolbox: &ToolIndex) -> Option<Value> {
    Some(match key {
        "description" | "output_contract" => "".into(),
        "title" => object["id"].as_str()?.into(),
        "market" => Value::Null,
        "async" => false.into(),
        "status" => "complete".into(),
        // A later step may be meant to follow those above it.
        "depends_on" if owner.ends_with("/steps/0") => json!([]),
        "input_map" => json!({}),
        "transport" => match toolbox.named(object["tool"].as_str()?) {
            [tool] if tool.usual_protocol() == tool.protocol => tool.protocol.as_str().into(),
            [] if is_local(object["tool"].as_str()?) => "mcp".into(),
            _ => return None,
        },
        _ => return None,
    })
}
