//! Invented manifests for `run` and `catalog`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// `fields` replace the defaults. The step depends on those that its `input_map` reads.
pub fn step(id: &str, tool: &str, fields: Value) -> Value {
    let paths = fields["input_map"].as_object().into_iter().flat_map(|map| map.values());
    let parents: Vec<_> = paths.map(|it| it.as_str().unwrap().split(['.', '[']).next()).collect();
    let defaults = json!({
        "id": id, "tool": tool, "description": "A step.", "depends_on": parents, "input_map": {},
        "transport": "mcp", "external_call": "none",
    });
    merged(defaults, fields)
}

/// A recipes file with the one recipe `order`.
pub fn recipes(steps: &[Value], fields: Value) -> String {
    let defaults = json!({
        "id": "order", "title": "Order stock", "description": "Invented.", "market": null,
        "required_tier": "free", "async": false, "llm_required": false, "status": "complete",
        "steps": steps, "output_contract": "buy holds the receipt.",
    });
    let recipes = [merged(defaults, fields)];
    format!(
        "{:#}",
        json!({ "version": "1", "generated_at": "2026-01-05T09:00:00Z", "recipes": recipes })
    )
}

fn merged(mut defaults: Value, fields: Value) -> Value {
    defaults.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    defaults
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required })
}

pub fn tools() -> Value {
    let (text, texts) =
        (json!({ "type": "string" }), json!({ "type": "array", "items": { "type": "string" } }));
    let row = object(json!({ "sku": text, "state": { "enum": ["new", "used"] } }), &["sku"]);
    json!([
        {
            "name": "search",
            "inputSchema": object(json!({ "shelf": text, "limit": { "type": "integer", "minimum": 1 } }), &["shelf"]),
            "outputSchema": object(json!({ "rows": { "type": "array", "items": row } }), &["rows"]),
        },
        {
            "name": "rank",
            "inputSchema": object(json!({ "skus": texts }), &["skus"]),
            "annotations": { "readOnlyHint": true },
        },
        { "name": "purchase", "inputSchema": object(json!({ "sku": text, "card": text }), &["sku", "card"]) },
    ])
}

pub const OVERRIDES: &str = "\
# Routes of the shop.
tools:
  search:
    route: GET /shelves/{shelf} # by name
  purchase:
    route: POST /orders
    secret: [card]
";

/// `find` over REST, `best` over MCP and the paid `buy` over REST, with `input.json` for them.
pub fn sandbox() -> Sandbox {
    let steps = [
        step("find", "search", json!({ "transport": "rest", "fixed_params": { "limit": 5 } })),
        step(
            "best",
            "rank",
            json!({ "input_map": { "skus": "find.rows[*].sku" }, "max_items": 2 }),
        ),
        step(
            "buy",
            "purchase",
            json!({
                "transport": "rest", "external_call": "byo_key", "input_map": { "sku": "best.top.sku" },
            }),
        ),
    ];
    let terms = json!({
        "required_tier": "api_pro", "async": true, "llm_required": true, "status": "partial",
        "quota": "3 calls", "guardrail": "Buy once.", "failure_fallback": "Ring the shop.",
    });
    let sandbox = Sandbox::new();
    sandbox
        .file("m/shop.recipes.json", recipes(&steps, terms))
        .file("m/shop.tools.json", json!({ "tools": tools() }).to_string())
        .file("m/shop.overrides.yaml", OVERRIDES)
        .file(
            "input.json",
            r#"{ "find": { "shelf": "top left" }, "buy": { "card": "hunter2-card" } }"#,
        );
    sandbox
}

/// A server for both protocols, whose `purchase` repeats the card and the API key.
pub fn server() -> crate::http::Server {
    use crate::http::{Reply, Server};

    let mut polls = 1..;
    Server::start(move |request| match request.line.split(['/', '?']).nth(1) {
        Some("shelves") => Reply::json(json!({
            "rows": [{ "sku": "a" }, { "sku": "b", "state": "refurbished" }, { "sku": "c" }],
            "added": true,
        })),
        Some("orders") => {
            Reply::json(json!({ "got": request.body, "key": request.headers.get("x-api-key") }))
        }
        _ => request.mcp_preamble().unwrap_or_else(|| {
            request
                .mcp_structured(json!({ "top": { "sku": "b", "score": 1 }, "poll": polls.next() }))
        }),
    })
}

/// The arguments that run the recipe of [`sandbox`] against [`server`].
pub fn run_at(url: &str) -> String {
    format!(
        "run m/shop.recipes.json order --input input.json --base-url {url} --mcp-url {url}/mcp --allow byo_key"
    )
}
