//! A served recipe with `x-input`: what a host may give, and what it is told was left out.

use serde_json::{Value, json};

use super::{ask, order};
use crate::http::Server;
use crate::run::shop::{recipes, step};
use crate::sandbox::Sandbox;

const TOOLS: &str = "
tools:
  - name: members
    annotations: { readOnlyHint: true }
    inputSchema:
      type: object
      properties: { team: &text { type: string }, hidden: &flag { type: boolean } }
    outputSchema:
      type: object
      required: [rows]
      properties: { rows: { type: array, items: { type: object, properties: { name: *text } } } }
  - name: grant
    inputSchema:
      type: object
      required: [user, role]
      properties: { user: *text, role: *text, note: *text, admin: *flag }
";

fn team() -> (Sandbox, Server) {
    let find = json!({ "depends_on": [], "input_map": { "team": "$input.team" } });
    let give = json!({
        "depends_on": ["find"], "x-for-each": "find.rows[*].name?", "x-when": "$item != \"bot\"",
        "input_map": { "user": "$item" }, "x-open": ["note"],
    });
    let steps = [step("find", "members", find), step("give", "grant", give)];
    let team = json!({ "team": { "type": "string" } });
    let input = json!({ "type": "object", "required": ["team"], "properties": team });
    let sandbox = Sandbox::new();
    sandbox.file("a.tools.yaml", TOOLS);
    sandbox.file("a.recipes.json", recipes(&steps, json!({ "x-input": input })));
    let server = Server::mcp(|request| {
        request.mcp_structured(match request.body["params"]["arguments"]["team"].as_str() {
            Some("red") => json!({ "rows": [{ "name": "ann" }] }),
            Some(_) => json!({ "rows": [{ "name": "ann" }, {}, { "name": "bot" }] }),
            None => json!({}),
        })
    });
    (sandbox, server)
}

fn result((sandbox, server): &(Sandbox, Server), request: Value) -> Value {
    ask(sandbox, &format!("--mcp-url {}", server.url), &[request]).0[0]["result"].take()
}

#[test]
fn the_schema_has_the_inputs_the_required_parameters_and_those_of_x_open() {
    let schema = &result(&team(), json!({}))["tools"][0]["inputSchema"];
    let names = |schema: &Value| {
        assert_eq!(schema["additionalProperties"], false, "{schema}");
        let mut names = Vec::from_iter(schema["properties"].as_object().unwrap().keys().cloned());
        names.sort();
        names
    };
    assert_eq!(names(schema), ["give", "team"]);
    assert_eq!(names(&schema["properties"]["give"]), ["note", "role"]);
    assert_eq!(schema["properties"]["give"]["required"], json!(["role"]));
}

#[test]
fn a_parameter_that_is_not_open_is_refused_before_any_call() {
    let team = team();
    for (name, arguments) in [
        ("admin", json!({ "team": "red", "give": { "role": "read", "admin": true } })),
        ("user", json!({ "team": "red", "give": { "role": "read", "user": "eve" } })),
        (
            "hidden",
            json!({ "team": "red", "give": { "role": "read" }, "find": { "hidden": true } }),
        ),
    ] {
        let result = result(&team, order(arguments));
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!(result["isError"] == true && text.contains(name), "{result}");
    }
    assert!(team.1.tool_calls().is_empty());

    result(&team, order(json!({ "team": "red", "give": { "role": "read", "note": "Hi" } })));
    let sent = json!({ "user": "ann", "role": "read", "note": "Hi" });
    assert_eq!(team.1.tool_calls()[1]["arguments"], sent);
}

#[test]
fn a_second_block_tells_what_was_left_out() {
    let team = team();
    let notes = |name: &str| {
        let result = result(&team, order(json!({ "team": name, "give": { "role": "read" } })));
        assert_eq!(result["isError"], false, "{result}");
        Value::from_iter(
            result["content"].as_array().unwrap()[1..].iter().map(|it| it["text"].clone()),
        )
    };
    assert_eq!(notes("red"), json!([]));
    assert_eq!(notes("blue"), json!(["Step `give` left out: 1 without a value, 1 skipped."]));
}

#[test]
fn a_stand_in_is_not_written() {
    let team = team();
    let give = json!({ "role": "read", "note": "url = https://me:[secret a.password]@db" });
    let result = result(&team, order(json!({ "team": "red", "give": give })));
    assert!(result["content"][0]["text"].to_string().contains("only stands for"), "{result}");
    assert!(team.1.tool_calls().is_empty());
}
