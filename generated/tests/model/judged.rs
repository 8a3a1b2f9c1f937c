//! What we send, judged by the official SDKs and by llama.cpp's server.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agentbind::Client;
use agentbind::transport::{Model, Provider};
use agentbind::workflow::ModelHandler;
use agentbind_demo::agents::analyst;
use agentbind_demo::workflows::work::Run;
use serde_json::{Value, json};

use crate::downstream::checkout;
use crate::http::Server;
use crate::programs::{Running, free_port};
use crate::providers::{claude_says, model_of, responds};
use crate::turns::conversation;

fn installed(path: &str) -> PathBuf {
    let path = checkout().join("target/models").join(path);
    assert!(path.exists(), "this test needs {}, which .ci/run installs", path.display());
    path
}

fn own(name: &str) -> PathBuf {
    checkout().join("generated/tests/model/programs").join(name)
}

#[tokio::test]
#[ignore = "needs the official Python SDKs"]
async fn the_official_sdks_accept_every_request() {
    let mut requests = Vec::new();
    for (provider, name) in [
        (Provider::OpenAi, "gpt-4.1"),
        (Provider::OpenAi, "gpt-5.6"),
        (Provider::Anthropic, "claude-opus-4-6"),
        (Provider::Xai, "grok-4"),
    ] {
        requests.extend(conversation(provider, name).await);
        // An agent with its schema, and one correction.
        let server = Server::start(|request| match request.line.rsplit('/').next().unwrap() {
            "messages" => claude_says("{}"),
            "responses" => responds("{}"),
            _ => crate::model::says("{}"),
        });
        let client = Client::new(model_of(provider, name, &server)).allow_byo_key().corrections(1);
        analyst::ask(&client, "Pick.").await.unwrap_err();
        requests.extend(server.requests());
    }
    let mut all: Vec<_> = requests.into_iter().map(|it| (it.line, it.body)).collect();
    assert_eq!(all.len(), 20);
    // The judge must be able to say no, also deep in a request.
    for index in [2, 7, 12] {
        let (line, mut body) = all[index].clone();
        let list = if line.ends_with("responses") { "input" } else { "messages" };
        body[list][3]["invented"] = true.into();
        all.push((line, body));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, &all).unwrap();
    let judged = Command::new(installed("bin/python"))
        .arg(own("judge.py"))
        .arg(file.path())
        .output()
        .unwrap();
    let verdicts: Value = serde_json::from_slice(&judged.stdout).unwrap_or_default();
    let expected: Value = (0..all.len()).map(|index| index < 20).collect();
    assert_eq!(verdicts, expected, "{}", String::from_utf8_lossy(&judged.stderr));
}

/// A model this small follows no plan, so it is told each call.
fn dictate(tool: &str, arguments: &str) -> String {
    let call = format!(r#"{{"name": "{tool}", "arguments": {arguments}}}"#);
    format!("Reply with exactly this call:\n<tool_call>\n{call}\n</tool_call>")
}

#[tokio::test]
#[ignore = "needs llama.cpp and a small model"]
async fn a_small_model_on_llama_cpp_calls_tools_over_several_turns() {
    let port = free_port();
    let mut command = Command::new(installed("bin/llama-server"));
    command.arg("--model").arg(installed("smollm2.gguf"));
    command.arg("--chat-template-file").arg(own("chat.jinja"));
    command.args(
        "--jinja --offline --temp 0 --ctx-size 4096 --parallel 1 --threads 1 --log-disable"
            .split(' '),
    );
    let _server =
        Running::start(command.args(["--host", "127.0.0.1", "--port", &port.to_string()]), port);

    // It answers 503 while it loads the model.
    let model =
        Model::at(format!("http://127.0.0.1:{port}/v1")).unwrap().name("smollm2").max_tokens(150);
    let client =
        Client::new(model).allow_byo_key().retries(60).max_retry_wait(Duration::from_secs(1));
    let read = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&read);
    let schema = json!({ "type": "object", "properties": { "path": { "type": "string" } }, "required": ["path"] });
    let mut handler = ModelHandler::new(client.clone()).max_turns(6).tool(
        "read",
        "Reads a file.",
        schema,
        move |call| {
            let mut paths = log.lock().unwrap();
            paths.push(call.text("path").to_owned());
            let text = match paths.len() {
                1 => dictate("read", r#"{"path": "walrus"}"#),
                _ => dictate("report", r#"{"outcome": "blocked", "summary": "pelican"}"#),
            };
            async move { Ok::<_, String>(text) }
        },
    );
    let mut run = Run::new(dictate("read", r#"{"path": "notes"}"#));
    let outcome = run.advance(&mut handler).await;
    // The walrus and the pelican reached the model only in a tool's result.
    assert_eq!(*read.lock().unwrap(), ["notes", "walrus"], "{outcome:?}");
    outcome.unwrap();
    let saved = serde_json::to_string(&run).unwrap();
    assert!(saved.contains("pelican"), "{saved}");
    assert!(client.usage().output_tokens > 0);
}
