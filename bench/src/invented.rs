//! Invented manifests of any size.

use serde_json::{Value, json};

/// A result with rules of the kinds that zod and pydantic write.
pub fn rows_schema() -> Value {
    let row = json!({
        "type": "object",
        "required": ["symbol", "name", "price", "volume", "sector", "tags"],
        "properties": {
            "symbol": { "type": "string", "minLength": 1, "maxLength": 12 },
            "name": { "type": "string" },
            "price": { "type": "number", "minimum": 0 },
            "volume": { "type": "integer" },
            "sector": { "type": "string", "enum": ["energy", "health", "software"] },
            "tags": { "type": "array", "items": { "type": "string" }, "maxItems": 8 },
            "note": { "type": ["string", "null"] },
        },
    });
    json!({ "type": "object", "required": ["rows"], "properties": { "rows": { "type": "array", "items": row } } })
}

pub fn rows(count: usize) -> Value {
    let row = |index: usize| {
        json!({
            "symbol": format!("SYM{index}"),
            "name": format!("Invented Company {index}"),
            "price": index as f64 + 0.25,
            "volume": index * 1000,
            "sector": (["energy", "health", "software"][index % 3]),
            "tags": ["listed", "invented"],
            "note": null,
        })
    };
    json!({ "rows": (0..count).map(row).collect::<Value>() })
}

/// Read-only tools called `tool0` and so on.
pub fn catalog(tools: usize) -> Value {
    let symbols = json!({ "type": "array", "items": { "type": "string" } });
    let tool = |index| {
        json!({
            "name": format!("tool{index}"),
            "description": "Looks symbols up.",
            "inputSchema": { "type": "object", "properties": { "symbols": symbols } },
            "outputSchema": rows_schema(),
            "annotations": { "readOnlyHint": true },
        })
    };
    json!({ "tools": (0..tools).map(tool).collect::<Value>() })
}

/// With `chained`, each step reads the one before it.
pub fn recipe(id: &str, steps: usize, chained: bool, transport: &str) -> Value {
    let step = |index: usize| {
        let parent = index.checked_sub(1).filter(|_| chained).map(|parent| format!("step{parent}"));
        let mapping = parent.iter().map(|parent| ("symbols", format!("{parent}.rows[*].symbol")));
        json!({
            "id": format!("step{index}"),
            "tool": "tool0",
            "description": "Look up what the step before found.",
            "depends_on": Vec::from_iter(&parent),
            "input_map": mapping.collect::<Value>(),
            "transport": transport,
            "external_call": "none",
        })
    };
    json!({
        "id": id,
        "title": "An invented recipe",
        "description": "Looks symbols up, again and again.",
        "market": "us",
        "required_tier": "free",
        "async": false,
        "llm_required": false,
        "status": "complete",
        "steps": (0..steps).map(step).collect::<Value>(),
        "output_contract": "The last step holds the rows.",
    })
}

/// A fan-out over the array `all` of its input.
pub fn each(id: &str) -> Value {
    let mut each = recipe(id, 1, false, "rest");
    let all =
        json!({ "type": "array", "items": { "type": "array", "items": { "type": "string" } } });
    each["x-input"] =
        json!({ "type": "object", "required": ["all"], "properties": { "all": all } });
    each["steps"][0]["x-for-each"] = "$input.all".into();
    each["steps"][0]["input_map"] = json!({ "symbols": "$item" });
    each
}

pub fn overrides() -> Value {
    json!({ "tools": { "tool0": { "route": "POST /rows" } } })
}

pub fn recipes_file(recipes: impl IntoIterator<Item = Value>) -> Value {
    json!({ "version": "1", "generated_at": "2026-01-01T00:00:00Z", "recipes": Value::from_iter(recipes) })
}

/// An OpenAPI document with an upload and a download.
pub fn store() -> Value {
    let content = json!({ "application/octet-stream": {} });
    let get = json!({ "operationId": "getBlob", "responses": { "200": { "description": "It.", "content": content } } });
    let put = json!({
        "operationId": "putBlob",
        "requestBody": { "required": true, "content": content },
        "responses": { "204": { "description": "It is stored." } },
    });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Store", "version": "1" },
        "paths": { "/blob": { "get": get, "put": put } },
    })
}
