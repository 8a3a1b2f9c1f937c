//! Agents as steps, and the schemas that are adapted for a model.

use serde_json::{Value, json};

use super::shop::{recipes, step};
use crate::http::Reply;
use crate::model::{last_messages, says, scripted};
use crate::sandbox::Sandbox;

fn folder(schema: Value, later: &[Value]) -> Sandbox {
    let id = "00000000-0000-4000-8000-000000000001";
    let agent = json!({
        "standardId": id, "universalIdentifier": id, "name": "clerk", "label": "Clerk",
        "prompt": "Answer briefly.", "modelId": "gpt-4o", "responseFormat": { "type": "json", "schema": schema },
    });
    let fields = json!({ "external_call": "byo_key", "fixed_params": { "input": "Well?" } });
    let steps = [&[step("ask", "agent:clerk", fields)], later].concat();
    let sandbox = Sandbox::new();
    sandbox.file("m/clerk.agent.json", agent.to_string());
    sandbox.file("m/a.recipes.json", recipes(&steps, json!({ "llm_required": true })));
    sandbox
}

/// The schema that the model was sent, and the step's result.
fn exchange(schema: Value, reply: Value) -> (Value, Value) {
    let model = scripted([says(&reply.to_string())]);
    let run = format!("run m/a.recipes.json order --allow byo_key --model-url {}", model.url);
    let output = folder(schema, &[]).command(&run).env("OPENAI_API_KEY", "invented").output();
    let finished = crate::sandbox::Finished::from(output.unwrap()).exits(0).says("Tokens");
    let sent = model.requests().remove(0);
    assert!(!sent.headers.contains_key("authorization"));
    assert_eq!((&sent.body["model"], &last_messages(&model)[0][..]), (&json!("gpt-4o"), "Well?"));
    let result = finished.stdout.parse::<Value>().unwrap()["ask"].clone();
    (sent.body["response_format"]["json_schema"]["schema"].clone(), result)
}

#[test]
fn an_optional_field_is_sent_as_nullable_and_its_null_is_taken_back() {
    let fields = json!({ "a": { "type": "string" }, "b": { "type": ["string", "null"] } });
    let schema = json!({ "type": "object", "properties": fields });
    let (sent, result) = exchange(schema, json!({ "a": null, "b": null }));
    assert_eq!(
        (&sent["required"], &sent["additionalProperties"]),
        (&json!(["a", "b"]), &json!(false))
    );
    assert_eq!(result, json!({ "b": null }));
}

#[test]
fn a_response_that_is_no_object_is_wrapped_and_a_map_is_left_to_the_prompt() {
    let list = json!({ "type": "array", "items": { "enum": [1, 2] } });
    let (sent, result) = exchange(list, json!({ "value": [2] }));
    assert_eq!((&sent["required"], result), (&json!(["value"]), json!([2])));
    let map = json!({ "type": "object", "additionalProperties": { "type": "integer" } });
    assert_eq!(exchange(map, json!({ "x": 1 })), (Value::Null, json!({ "x": 1 })));
}

#[test]
fn an_agents_name_its_marks_and_paths_into_its_reply_are_checked() {
    let schema = json!({ "type": "object", "required": ["answer"], "properties": { "answer": { "type": "string" } } });
    let again = json!({ "depends_on": ["ask"], "input_map": { "input": "ask.anwser" } });
    let later = [step("again", "agent:clerk", again), step("third", "agent:clrek", json!({}))];
    let finished = folder(schema, &later).run("check m").exits(1);
    finished.says("`answer`").says("recipe/unmarked-agent").says("there is no agent `clrek`");
}

#[test]
fn a_resumed_run_may_try_another_model_but_keeps_no_answer_to_another_prompt() {
    let model = scripted([says("\"one\""), says("1"), says("2")]);
    let sandbox = folder(json!({ "type": "integer" }), &[]);
    let run = |name: &str| {
        let flags = format!("--state s --corrections 0 --model {name} --model-url {}", model.url);
        sandbox.run(&format!("run m/a.recipes.json order --allow byo_key {flags}"))
    };
    run("weak").exits(1).says("reply 1 of the model is no answer");
    run("strong").exits(0);
    sandbox.unfinish("s");
    run("weak").exits(1).says("another server");
    sandbox.edit("m/clerk.agent.json", "briefly", "at length");
    assert!(run("strong").exits(0).stdout.contains('2'));
}

#[test]
fn a_schema_that_a_provider_would_refuse_or_misread_goes_into_the_prompt() {
    let fields = |count: usize, field: Value| -> Value {
        (0..count).map(|it| (format!("f{it}"), field.clone())).collect()
    };
    let nullable = json!({ "type": ["string", "null"] });
    let listed = json!({ "type": ["string", "null"], "enum": ["a", null] });
    for (name, fields, is_strict) in [
        ("gpt-4o", fields(1, json!({ "type": "object", "properties": {} })), false),
        ("gpt-4o", fields(1, json!({ "enum": ["13\" screen"] })), false),
        ("gpt-4o", fields(1, json!({ "enum": ["two\nlines"] })), false),
        ("gpt-4o", fields(1, json!({ "enum": (0..1001).collect::<Value>() })), false),
        ("gpt-4o", fields(1, json!({ "enum": (0..1000).collect::<Value>() })), true),
        ("gpt-4o", fields(1, listed.clone()), true),
        ("anthropic/claude-opus-4-6", fields(1, listed), false),
        ("anthropic/claude-opus-4-6", fields(17, nullable), false),
    ] {
        let model = scripted([says("{}")]);
        let flags = format!("--allow byo_key --model {name} --model-url {}", model.url);
        let sandbox = folder(json!({ "type": "object", "properties": fields }), &[]);
        sandbox.run(&format!("run m/a.recipes.json order {flags}")).exits(0);
        let sent = model.requests().remove(0).body;
        let is_in_prompt = sent["messages"][0]["content"].as_str().unwrap().contains("\"f0\"");
        assert_eq!(
            (sent.get("response_format").is_some(), is_in_prompt),
            (is_strict, !is_strict),
            "{fields}"
        );
    }
}

#[test]
fn a_retired_model_points_to_the_setting_which_names_another() {
    let gone = r#"{"error":{"type":"not_found_error","message":"model: gpt-4o"}}"#;
    let model = scripted([Reply::text(404, gone), says("1"), says("1")]);
    let sandbox = folder(json!({ "type": "integer" }), &[]);
    let run = format!("run m/a.recipes.json order --allow byo_key --model-url {}", model.url);
    sandbox.run(&run).exits(1).says("under `models`");
    sandbox.file("m/agentbind.yaml", "models: { gpt-4o: newer, auto: other }");
    sandbox.run(&run).exits(0);
    sandbox.run(&format!("{run} --model flag")).exits(0);
    let names: Value = model.requests().iter().map(|it| it.body["model"].clone()).collect();
    assert_eq!(names, json!(["gpt-4o", "newer", "flag"]));
    assert!(sandbox.run("generate m").exits(0).stdout.contains(r#"Some("newer")"#));

    sandbox.file("m/agentbind.yaml", "models: { gpt4o: newer, auto: '' }");
    sandbox.run("check m").exits(1).says("did you mean `gpt-4o`").says("not the name of a model");
}

#[test]
fn a_models_error_names_its_request() {
    for (reply, words) in [
        (Reply::text(400, "no"), "the server refused the call (HTTP 400)"),
        (Reply::text(200, "{"), "the response cannot be read (HTTP 200)"),
        (Reply::Drop, "the connection was lost"),
    ] {
        let model = scripted([reply]);
        let flags =
            format!("--allow byo_key --retries 0 --model-url {}/k3Jx9QpL2mZ8/v1", model.url);
        let run = folder(json!({ "type": "integer" }), &[])
            .run(&format!("run m/a.recipes.json order {flags}"));
        let request = format!("`POST {}/…/v1/chat/completions`: {words}", model.url);
        run.exits(1).says(&request);
    }
}
