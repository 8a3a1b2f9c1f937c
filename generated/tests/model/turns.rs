//! Conversations with tools, in each API.

use agentbind::Client;
use agentbind::testing::Replay;
use agentbind::transport::{Model, Provider};
use agentbind::workflow::{ModelError, ModelHandler};
use agentbind_demo::workflows::work::Run;
use serde_json::{Value, json};

use crate::agents::client_of;
use crate::http::{Reply, Request, Server};
use crate::model::{calls, completion, last_messages, scripted};
use crate::providers::model_of;

fn blocked() -> Value {
    json!({ "outcome": "blocked", "summary": "No." })
}

/// Its tool `read` answers with its arguments, and has a schema that no provider takes as it is.
fn handler(client: Client) -> ModelHandler {
    let by = |key: &str, schema: Value| json!({ "properties": { key: schema }, "required": [key] });
    let schema = json!({
        "oneOf": [by("filter[id]", json!({ "type": "string" })), by("paths", json!({ "type": "array" }))],
    });
    ModelHandler::new(client).tool("read", "Reads.", schema, |call| async move {
        Ok::<_, String>(call.arguments().to_string())
    })
}

async fn first_step(mut handler: ModelHandler) -> Result<(), ModelError> {
    let mut run = Run::new("fix it");
    run.advance(&mut handler).await?;
    assert!(run.history().next().unwrap().to_string().starts_with("plan: blocked"));
    Ok(())
}

/// The requests of a step in which the model reads twice and reports. Its recording must replay.
pub async fn conversation(provider: Provider, name: &str) -> Vec<Request> {
    let mut turn = 0;
    let server = Server::start(move |request| {
        turn += 1;
        let key = if provider == Provider::Anthropic { "filter_id_" } else { "filter[id]" };
        let (tool, arguments) =
            if turn < 3 { ("read", json!({ key: "7" })) } else { ("report", blocked()) };
        let id = format!("call_{turn}");
        match request.line.rsplit('/').next().unwrap() {
            "messages" => Reply::json(json!({
                "stop_reason": "tool_use",
                "content": [
                    { "type": "thinking", "thinking": "Hm.", "signature": "signed" },
                    { "type": "text", "text": "I will look.", "citations": null },
                    { "type": "tool_use", "id": id, "name": tool, "input": arguments },
                ],
            })),
            "responses" => Reply::json(json!({
                "status": "completed", "error": null, "incomplete_details": null,
                "output": [
                    { "type": "reasoning", "id": format!("rs_{turn}"), "summary": [], "encrypted_content": "sealed", "status": null },
                    {
                        "type": "message", "id": format!("msg_{turn}"), "role": "assistant", "status": "completed",
                        "content": [{ "type": "output_text", "text": "I will look.", "annotations": [] }],
                    },
                    { "type": "function_call", "id": format!("fc_{turn}"), "call_id": id, "name": tool, "arguments": arguments.to_string() },
                ],
            })),
            _ => calls(tool, arguments),
        }
    });
    let model = model_of(provider, name, &server).max_tokens(900);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("calls.json");
    first_step(handler(Client::new(model).allow_byo_key().record(&file))).await.unwrap();
    first_step(handler(Client::new(Replay::open(&file).unwrap()).allow_byo_key())).await.unwrap();
    server.requests()
}

#[tokio::test]
async fn anthropic_gets_keys_that_it_takes_its_reasoning_and_a_mark_for_its_cache() {
    let sent = conversation(Provider::Anthropic, "claude-opus-4-6").await.remove(1).body;
    let schema = &sent["tools"][0]["input_schema"];
    assert!(schema["type"] == "object" && schema.get("oneOf").is_none(), "{schema}");
    assert_eq!(schema["properties"]["filter_id_"]["description"], "This is `filter[id]`.");
    let (said, result) = (&sent["messages"][1]["content"], &sent["messages"][2]["content"][0]);
    assert_eq!(
        (&said[0]["signature"], &said[2]["input"]),
        (&json!("signed"), &json!({ "filter_id_": "7" }))
    );
    assert_eq!(result["content"], r#"{"filter[id]":"7"}"#);
    assert_eq!(result["cache_control"]["type"], "ephemeral");
}

#[tokio::test]
async fn a_model_that_needs_the_responses_api_gets_it_with_its_reasoning() {
    for name in ["gpt-5.6", "gpt-6-astra", "gpt-5-codex", "o3-pro"] {
        let Request { line, body, .. } = conversation(Provider::OpenAi, name).await.remove(1);
        assert_eq!((&*line, &body["store"]), ("POST /v1/responses", &json!(false)));
        assert_eq!(body["include"], json!(["reasoning.encrypted_content"]));
        assert_eq!(body["input"][1]["encrypted_content"], "sealed");
        assert_eq!(body["input"][3]["arguments"], body["input"][4]["output"]);
        assert_eq!(body["tools"][0]["strict"], false);
        assert_eq!(body["tools"][0]["parameters"]["properties"]["paths"]["items"], json!({}));
        assert!(body.get("prompt_cache_options").is_none());
    }
}

#[tokio::test]
async fn a_compatible_server_gets_its_extras_back_and_the_effort_that_tools_need() {
    let function = json!({ "name": "read", "arguments": r#"{"paths":[]}"# });
    let call = json!({ "id": "a", "function": function, "extra_content": { "google": "signed" } });
    let message = json!({ "reasoning_content": "Hm.", "tool_calls": [call] });
    let server = scripted([completion(message, "tool_calls"), calls("report", blocked())]);
    let model = Model::at(&server.url).unwrap().name("gpt-5.6");
    first_step(handler(Client::new(model).allow_byo_key())).await.unwrap();
    let sent = server.requests().remove(1).body;
    assert_eq!(sent["messages"][2]["reasoning_content"], "Hm.");
    assert_eq!(
        sent["messages"][2]["tool_calls"][0]["extra_content"],
        json!({ "google": "signed" })
    );
    assert_eq!(sent["reasoning_effort"], "none");
    assert!(sent.get("prompt_cache_options").is_none());
}

#[tokio::test]
async fn broken_arguments_go_back_to_the_model_and_a_long_result_is_cut() {
    let writes = |arguments: &str| {
        let call = json!({ "id": "a", "function": { "name": "read", "arguments": arguments } });
        completion(json!({ "tool_calls": [call] }), "tool_calls")
    };
    let server = scripted([
        writes(r#"{"paths": ["#),
        writes(r#"{"paths": [1], "paths": [2]}"#),
        calls("read", json!({ "paths": ["é".repeat(60_000)] })),
        calls("report", blocked()),
    ]);
    let client = client_of(&server);
    first_step(handler(client.clone())).await.unwrap();
    let said = last_messages(&server);
    assert!(said[1].starts_with("Error: the arguments are not JSON"), "{}", said[1]);
    assert!(said[2].contains(r#"the key "paths" twice"#), "{}", said[2]);
    assert!(said[3].len() < 100_200 && said[3].contains("the first 99999 of its 120014 bytes"));
    assert_eq!(
        server.requests()[1].body["messages"][2]["tool_calls"][0]["function"]["arguments"],
        "{}"
    );
    assert_eq!(client.usage().output_tokens, 12);
}

/// Sends one turn that offers tools of these names.
async fn offer(model: Model, names: Vec<String>) -> Result<(), ModelError> {
    let mut handler = ModelHandler::new(Client::new(model).allow_byo_key());
    for name in names {
        handler =
            handler.tool(name, "Reads.", json!({}), |_| async { Ok::<_, String>(String::new()) });
    }
    first_step(handler).await
}

#[tokio::test]
async fn too_many_tools_are_refused_before_the_first_turn() {
    let server = scripted([calls("report", blocked())]);
    let model = model_of(Provider::OpenAi, "gpt-4.1", &server);
    let error = offer(model.clone(), vec!["read".to_owned(); 128]).await.unwrap_err();
    assert!(error.to_string().contains("129 tools") && server.requests().is_empty(), "{error}");
    offer(model, vec!["read".to_owned(); 127]).await.unwrap();
}

#[tokio::test]
async fn a_tool_named_web_search_stays_the_users() {
    use agentbind::tool::Tool;
    static MODEL: Tool<Value, Value> = Tool::new(r#"{"name": "model", "protocol": "model"}"#);
    let tool = json!({ "name": "web_search", "description": "Mine.", "schema": {} });
    let turn = json!({ "system": "Go.", "tools": [tool], "messages": [{ "role": "user", "text": "Go." }] });
    for (provider, name, description) in [
        (Provider::Anthropic, "claude-opus-4-6", "/tools/0/description"),
        (Provider::OpenAi, "gpt-5.6", "/tools/0/description"),
        (Provider::OpenAi, "gpt-4.1", "/tools/0/function/description"),
    ] {
        let server = scripted([]);
        let client = Client::new(model_of(provider, name, &server)).allow_byo_key();
        MODEL.call(&client, &turn).await.unwrap_err();
        let sent = server.requests().remove(0).body;
        assert_eq!(sent.pointer(description).unwrap(), "Mine.");
        assert!(sent["tools"][0].get("type").is_none_or(|it| it == "function"));
    }
}

#[tokio::test]
async fn a_secret_that_an_own_tool_reads_is_not_saved() {
    let mut report = blocked();
    report["summary"] = "It is otter-77.".into();
    let read = calls("read", json!({ "paths": ["DB_PASSWORD=otter-77"] }));
    let (server, mut run) = (scripted([read, calls("report", report)]), Run::new("Go."));
    run.advance(&mut handler(client_of(&server))).await.unwrap();
    let saved = json!(run).to_string();
    assert!(saved.contains("It is [secret read.DB_PASSWORD]."), "{saved}");
}

#[tokio::test]
async fn a_report_beside_another_call_counts_as_refused() {
    let call = |name: &str| json!({ "id": name, "function": { "name": name, "arguments": "{}" } });
    let both = || completion(json!({ "tool_calls": [call("report"), call("read")] }), "tool_calls");
    let server = scripted([both(), both(), both(), both()]);
    let error = first_step(handler(client_of(&server))).await.unwrap_err();
    assert!(error.to_string().contains("4 turns in a row"), "{error}");
}

#[tokio::test]
async fn a_text_whose_end_is_null_is_broken_off() {
    let choice = json!({ "finish_reason": null, "message": { "content": "First, you" } });
    let server = scripted([crate::http::Reply::json(json!({ "choices": [choice] }))]);
    let error = first_step(handler(client_of(&server).retries(0))).await.unwrap_err();
    assert!(format!("{error:?}").contains("ended early"), "{error:?}");
}
