//! The values that fill in the required keys of a recipe or a step, which the author left out.

use agentbind_core::exact::{Value, json};
use agentbind_core::recipe::Protocol;

use crate::check::catalog::Toolbox;
use crate::check::schema::Format;
use crate::diagnostic::codes::schema;
use crate::diagnostic::{Diagnostic, closest};
use crate::load::{Document, Kind};

/// Adds the fix to a diagnostic about missing keys.
pub fn offer(document: &Document, toolbox: &Toolbox, diagnostic: Diagnostic) -> Diagnostic {
    let owner = diagnostic.pointer().to_owned();
    let fix = || {
        let (object, format) = (document.value().pointer(&owner)?, Format::of(Kind::Recipes)?);
        let (outline, known) = (format.outline_at(&owner)?, format.keys(&owner));
        // A key that is only misspelt has a fix of its own, which comes first.
        let strays = object.as_object()?.keys().filter(|key| !known.contains(&key.as_str()));
        let meant: Vec<_> = strays.filter_map(|key| closest(key, &known)).collect();
        let missing = known.iter().filter(|key| {
            outline.requires(key) && object.get(key).is_none() && !meant.contains(key)
        });
        let entries: Vec<_> =
            missing.filter_map(|key| Some((Some(*key), blank(key, object, toolbox)?))).collect();
        document.insertion(&owner, &entries).filter(|_| !entries.is_empty())
    };
    match (diagnostic.code() == schema::MISSING_PROPERTY.id).then(fix).flatten() {
        Some(fix) if diagnostic.help().is_none() => {
            diagnostic.with_help("`agentbind check --fix` fills them in").with_fix(Some(fix))
        }
        Some(fix) => diagnostic.with_fix(Some(fix)),
        None => diagnostic,
    }
}

/// The value that says the least. A name, a tool and the steps are the author's to give.
fn blank(key: &str, object: &Value, toolbox: &Toolbox) -> Option<Value> {
    Some(match key {
        "description" | "output_contract" => "".into(),
        "title" => object["id"].as_str()?.into(),
        "market" => Value::Null,
        "required_tier" => "free".into(),
        "async" | "llm_required" => false.into(),
        "status" => "complete".into(),
        "depends_on" => json!([]),
        "input_map" => json!({}),
        "transport" => {
            let tool = toolbox.named(object["tool"].as_str()?).first();
            tool.map_or(Protocol::Mcp, |tool| tool.usual_protocol()).as_str().into()
        }
        "external_call" => "none".into(),
        _ => return None,
    })
}
