//! What each provider is sent, and where its key goes.

use agentbind::Client;
use agentbind::transport::{Model, Provider};
use agentbind_demo::agents::analyst;
use serde_json::{Value, json};

use crate::agents::PICK;
use crate::http::{Reply, Request, Server};
use crate::model::{says, scripted};

/// A provider whose requests go to `server`.
pub fn model_of(provider: Provider, name: &str, server: &Server) -> Model {
    let model = Model::new().name(name).key(provider, "invented-key").unwrap();
    model.provider_url(provider, format!("{}/v1", server.url)).unwrap()
}

async fn request(provider: Provider, name: &str, reply: Reply) -> Request {
    let server = scripted([reply]);
    let model = model_of(provider, name, &server);
    let pick = analyst::ask(&Client::new(model).allow_byo_key(), "Pick.").await.unwrap();
    assert_eq!(pick.symbol, "BOLT");
    server.requests().remove(0)
}

pub fn responds(text: &str) -> Reply {
    let message = |phase, text| json!({ "type": "message", "phase": phase, "content": [{ "type": "output_text", "text": text }] });
    let output = [message("commentary", "Let me see."), message("final_answer", text)];
    Reply::json(json!({ "status": "completed", "output": output }))
}

pub fn claude_says(text: &str) -> Reply {
    Reply::json(json!({
        "type": "message", "role": "assistant", "model": "claude", "stop_reason": "end_turn",
        "content": [{ "type": "text", "text": text }],
        "usage": { "input_tokens": 10, "output_tokens": 3 },
    }))
}

fn risks(schema: &Value) -> &Value {
    &schema["properties"]["risks"]
}

#[tokio::test]
async fn openai_and_xai_get_a_strict_schema() {
    for (provider, name, most) in
        [(Provider::OpenAi, "gpt-4.1", json!(3)), (Provider::Xai, "grok-4", Value::Null)]
    {
        let sent = request(provider, name, says(PICK)).await;
        assert_eq!(sent.line, "POST /v1/chat/completions");
        assert_eq!(sent.headers["authorization"], "Bearer invented-key");
        assert_eq!(sent.body["model"], name);
        assert_eq!(sent.body["messages"][0]["content"], analyst::PROMPT);
        let format = &sent.body["response_format"]["json_schema"];
        assert_eq!(
            (&format["strict"], &risks(&format["schema"])["maxItems"]),
            (&json!(true), &most)
        );
    }
}

#[tokio::test]
async fn anthropic_is_told_in_words_of_a_rule_that_it_lacks() {
    let sent = request(Provider::Anthropic, "claude-opus-4-6", claude_says(PICK)).await;
    assert_eq!(sent.line, "POST /v1/messages");
    assert_eq!(sent.headers["x-api-key"], "invented-key");
    let risks = risks(&sent.body["output_config"]["format"]["schema"]);
    assert_eq!(risks["description"], r#"It must also meet {"maxItems":3}."#, "{}", sent.body);
    assert!(risks.get("maxItems").is_none());
}

#[tokio::test]
async fn an_older_model_gets_the_schema_in_its_prompt() {
    let sent = request(Provider::OpenAi, "gpt-4-turbo", says(PICK)).await;
    assert!(sent.body.get("response_format").is_none());
    let system = sent.body["messages"][0]["content"].as_str().unwrap();
    assert!(system.ends_with(analyst::RESPONSE_SCHEMA), "{system}");
}

#[tokio::test]
async fn a_key_follows_no_redirect_and_a_url_of_its_own_gets_none() {
    let elsewhere = scripted([says(PICK)]);
    let target = elsewhere.url.clone();
    let moved = Server::start(move |_| Reply::text(307, "").header("Location", &target));
    let model = Model::at(&moved.url).unwrap().name("gpt-4.1");
    analyst::ask(&Client::new(model).allow_byo_key(), "Pick.").await.unwrap_err();
    assert!(!moved.requests()[0].headers.contains_key("authorization"));
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn the_responses_api_gets_a_strict_schema_and_its_cut_off_reply_is_no_answer() {
    let sent = request(Provider::OpenAi, "gpt-5-pro", responds(PICK)).await;
    assert_eq!(
        (&*sent.line, &sent.body["text"]["format"]["strict"]),
        ("POST /v1/responses", &json!(true))
    );
    let cut =
        json!({ "status": "incomplete", "incomplete_details": { "reason": "max_output_tokens" } });
    let server = scripted([Reply::json(cut)]);
    let model = Model::at(format!("{}/responses", server.url)).unwrap().name("any");
    let error = analyst::ask(&Client::new(model).allow_byo_key(), "Pick.").await.unwrap_err();
    assert!(error.to_string().contains("cut off"), "{error}");
}

#[tokio::test]
async fn usage_counts_the_cache_and_reasoning() {
    for (usage, expected) in [
        (
            json!({ "input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300, "output_tokens": 4 }),
            (321, 4),
        ),
        (json!({ "prompt_tokens": 10, "completion_tokens": 4, "total_tokens": 64 }), (10, 54)),
    ] {
        let server = scripted([Reply::json(json!({ "usage": usage }))]);
        let client = crate::agents::client_of(&server);
        analyst::ask(&client, "Pick.").await.unwrap_err();
        assert_eq!((client.usage().input_tokens, client.usage().output_tokens), expected);
    }
}
