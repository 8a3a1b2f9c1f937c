//! What a path can find in a step's reply, and what a function makes of that.

use std::sync::LazyLock;

use agentbind_core::exact::json;
use agentbind_core::recipe::path::{Facet, Function};
use agentbind_schema::Schema;

use super::Tool;

/// The schema of one part of the reply to one call.
pub fn of_call(tool: Option<&Tool>, facet: Facet) -> Schema {
    let text = || json!({ "type": "string" });
    Schema::of_canonical(&match facet {
        Facet::Value => return tool.and_then(|it| it.output.clone()).unwrap_or_else(Schema::any),
        Facet::Status => json!({ "type": "integer", "description": "The HTTP status." }),
        Facet::Url => json!({ "type": "string", "description": "The URL of the request." }),
        Facet::Headers => json!({
            "type": "object",
            "description": "The headers of the response, by their names in lower case.",
            "properties": { "set-cookie": { "type": "array", "items": text() } },
            "additionalProperties": text(),
        }),
        Facet::Content => json!({
            "type": "array",
            "description": "MCP's content blocks.",
            "items": {
                "type": "object",
                "required": ["type"],
                "properties": {
                    "type": { "enum": ["text", "image", "audio", "resource_link", "resource"] },
                    "text": text(), "data": text(), "mimeType": text(), "uri": text(), "name": text(),
                    "title": text(), "description": text(), "size": { "type": "integer" },
                    "resource": {
                        "type": "object",
                        "required": ["uri"],
                        "properties": { "uri": text(), "mimeType": text(), "text": text(), "blob": text(), "_meta": {} },
                    },
                    "icons": {}, "annotations": {}, "_meta": {},
                },
            },
        }),
    })
}

/// The schema of what a function gives. `None` for `value`, which gives what its path finds.
pub fn of_function(function: &Function) -> Option<&'static Schema> {
    static SCHEMAS: LazyLock<[Schema; 4]> = LazyLock::new(|| {
        let [integer, string, array] =
            ["integer", "string", "array"].map(|it| Schema::of_canonical(&json!({ "type": it })));
        [integer, string, array, Schema::any()]
    });
    match function {
        Function::Length => Some(&SCHEMAS[0]),
        Function::Join(_) => Some(&SCHEMAS[1]),
        Function::Pick { takes_all, .. } => Some(&SCHEMAS[if *takes_all { 2 } else { 3 }]),
        Function::Value => None,
    }
}
