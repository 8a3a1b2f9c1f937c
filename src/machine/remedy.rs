//! What would accept a result that its catalog refuses.

use agentbind_core::plan::ToolInfo;
use agentbind_core::pointer;
use agentbind_core::recipe::path::{Path, Selector};
use serde_json::Value;

use crate::exact::__support::Violation;
use crate::exact::Error;

/// The override or the setting to write, for a tool of a catalog.
pub(crate) fn remedy(tool: &ToolInfo, error: &Error, result: &Value) -> Option<String> {
    let (catalog, name) = (tool.catalog.as_deref()?, Value::from(&*tool.name));
    let overrides = format!("`{catalog}.overrides.yaml`");
    Some(match optional_path(error, result).map(Value::from) {
        Some(path) => {
            format!("write `tools: {{ {name}: {{ optional: [{path}] }} }}` in {overrides}")
        }
        None if is_in_a_field(error.pointer(), result) => {
            format!("write `lenient: [{}]` in `agentbind.yaml`", Value::from(catalog))
        }
        None => format!("write `tools: {{ {name}: {{ outputSchema: {{}} }} }}` in {overrides}"),
    })
}

/// The path of the field that is missing or `null` in `result`, as the override `optional` takes it.
pub fn optional_path(error: &Error, result: &Value) -> Option<String> {
    let mut path = selectors(error.pointer(), result);
    match error.violation() {
        Violation::MissingProperty { name } => path.push(Selector::Key(name.into())),
        _ if result.pointer(error.pointer())?.is_null()
            && matches!(path.last()?, Selector::Key(_)) => {}
        _ => return None,
    }
    Some(Path::inside(&path))
}

fn is_in_a_field(pointer: &str, result: &Value) -> bool {
    selectors(pointer, result).iter().any(|it| matches!(it, Selector::Key(_)))
}

fn selectors(at: &str, mut value: &Value) -> Vec<Selector> {
    let selector = |segment: std::borrow::Cow<'_, str>| match value {
        Value::Array(elements) => {
            value = segment
                .parse()
                .ok()
                .and_then(|index: usize| elements.get(index))
                .unwrap_or(&Value::Null);
            Selector::ALL
        }
        _ => {
            value = &value[&*segment];
            Selector::Key(segment.into_owned())
        }
    };
    pointer::segments(at).map(selector).collect()
}
