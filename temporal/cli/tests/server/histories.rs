//! What histories hold, and that they replay.

use std::fs;
use std::path::Path;

use agentbind_temporal::client::{WorkflowExecutionInfo, WorkflowHistory};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::TryStreamExt;
use serde_json::Value;

use crate::scene::{CREDENTIAL, KEY, PASSWORD, TOKEN, has};
use crate::server::Server;

/// Each history on the server, as JSON.
pub async fn all(server: &Server) -> Vec<Value> {
    let (client, mut histories) = (server.client().await, Vec::new());
    // A workflow is listed a moment after it has begun.
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    let listed: Vec<_> = client.list_workflows("", Default::default()).try_collect().await.unwrap();
    for run in listed {
        let info = WorkflowExecutionInfo::builder().namespace("default").workflow_id(run.id());
        let handle = info.run_id(run.run_id()).build().bind_untyped(client.clone());
        let json = handle.fetch_history(Default::default()).to_json().await.unwrap();
        histories.push(serde_json::from_slice(&json).unwrap());
    }
    histories
}

/// All that can be read in a history without the key.
pub fn readable(history: &Value) -> String {
    match history {
        Value::String(text) => {
            let bytes = STANDARD.decode(text).unwrap_or_default();
            let bytes = miniz_oxide::inflate::decompress_to_vec(&bytes).unwrap_or(bytes);
            let inner = serde_json::from_slice(&bytes).map(|it| readable(&it)).unwrap_or_default();
            format!("{text}\n{}\n{inner}", String::from_utf8_lossy(&bytes))
        }
        Value::Array(items) => items.iter().map(readable).collect(),
        Value::Object(fields) => fields.values().map(readable).collect(),
        _ => String::new(),
    }
}

async fn replay(json: &str) -> Result<(), agentbind_temporal::Error> {
    agentbind_temporal::replay(
        WorkflowHistory::from_json(json.as_bytes()).unwrap(),
        KEY.parse().ok(),
    )
    .await
}

/// Asserts that each history replays, and has no planted secret. Gives them.
pub async fn audit(server: &Server) -> Vec<Value> {
    let histories = all(server).await;
    assert!(!histories.is_empty());
    for history in &histories {
        let text = readable(history);
        for secret in [CREDENTIAL, PASSWORD, TOKEN] {
            assert!(!text.contains(secret), "a history has {secret}");
        }
        replay(&history.to_string()).await.unwrap();
    }
    if let Some(folder) = std::env::var_os("SAVE_HISTORIES") {
        let test = std::thread::current().name().unwrap().replace("::", "-");
        for (index, history) in histories.iter().enumerate() {
            fs::write(Path::new(&folder).join(format!("{test}-{index}.json")), history.to_string())
                .unwrap();
        }
    }
    histories
}

fn saved() -> Vec<String> {
    let files =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/histories")).unwrap();
    files.map(|it| fs::read_to_string(it.unwrap().path()).unwrap()).collect()
}

/// Runs in flight outlive a release, so these files are never made again. Add others beside them.
#[tokio::test]
async fn saved_histories_replay() {
    assert!(saved().len() >= 5);
    for history in saved() {
        replay(&history).await.unwrap();
    }
}

#[tokio::test]
async fn a_replay_notices_another_course() {
    let history = saved().into_iter().find(|it| it.contains("agentbind-call")).unwrap();
    let changed = history.replace("agentbind-call", "agentbind-load");
    has(replay(&changed).await.unwrap_err(), "Nondeterminism");
}
