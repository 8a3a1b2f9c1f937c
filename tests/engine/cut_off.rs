//! A reply that is cut off or broken gives no secret away.

use std::fs;

use agentbind::Client;
use agentbind::recipe::Cause;
use agentbind::transport::{Mcp, Rest};
use serde_json::{Value, json};

use crate::describe::*;
use crate::http::{Reply, Server};

const JSON: &str = "application/json";

/// Runs steps that must fail, and sees that `hunter` is in neither file and not in the error.
/// Gives the text of the state file.
async fn saved_without_the_secret(client: Client, steps: Vec<StepInfo>) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (state, recording) = (folder.path().join("state.json"), folder.path().join("calls.json"));
    let client = client.retries(0).record(&recording);
    let error = run(&client, recipe(steps), Value::Null).state_file(&state).await.unwrap_err();
    let data = if let Cause::Call(error) = error.cause() { error.data() } else { None };
    let told = format!("{error} {:?} {data:?}", error.cause());
    let [state, recording] = [state, recording].map(|path| fs::read_to_string(path).unwrap());
    for text in [&state, &recording, &told] {
        assert_eq!(text.find("hunter").map(|at| &text[at.saturating_sub(80)..at + 6]), None);
    }
    state
}

fn answered_with(status: u16, media_type: &'static str, body: String) -> Client {
    let server =
        Server::start(move |_| Reply::text(status, &body).header("Content-Type", media_type));
    let rest = Rest::new(&server.url).unwrap().header("X-Api-Key", "hunter \"2\" of old");
    Client::new(rest.unwrap())
}

fn using_its_token(login: StepInfo) -> Vec<StepInfo> {
    let user = StepInfo { protocol: login.protocol, ..rest("use", "POST /use") };
    vec![login, user.tool(|it| it.secrets = names(&["key"])).maps("key", "login.token")]
}

#[tokio::test]
async fn json_that_ends_within_a_secret_is_quoted_without_its_last_value() {
    for status in [200, 400, 500] {
        for end in ["hunter", r#"hunter \"2\" of ol"#, r#"hunter \"2\"#, "hunter \\u00", "hunter\n"]
        {
            let client = answered_with(status, JSON, format!(r#"{{"id":7,"key":"{end}"#));
            let state = saved_without_the_secret(client, vec![rest("a", "GET /a")]).await;
            assert_says(&state, r#""{\"id\":7,\"key\":\"…""#);
        }
    }
}

#[tokio::test]
async fn a_failure_that_is_too_long_to_read_is_quoted_without_its_last_word() {
    // The first 64 KiB end with `hunter`.
    let body = format!("{}no key hunter \"2\" of old", " ".repeat((64 << 10) - 13));
    let client = answered_with(400, "text/plain", body);
    let state = saved_without_the_secret(client, vec![rest("a", "GET /a")]).await;
    assert_says(&state, r#""no key …""#);
}

#[tokio::test]
async fn a_token_for_a_later_step_is_not_saved_from_a_body_that_cannot_be_read() {
    let long = format!(r#"{{"token":"hunter3","rest":"{}","n":"#, "x".repeat(1 << 20));
    for body in [r#"{"token":"hunter3""#, r#"{"token":"hunter3","n":NaN}"#, &long] {
        for (media_type, is_typed) in [(JSON, false), ("text/plain", false), ("text/plain", true)] {
            let login = rest("login", "POST /login");
            let login =
                if is_typed { returning(login, json!({ "type": "object" })) } else { login };
            let client = answered_with(200, media_type, body.to_owned());
            let state = saved_without_the_secret(client, using_its_token(login)).await;
            assert_says(&state, "[secret use.key]");
        }
    }
}

#[tokio::test]
async fn nor_is_it_saved_from_the_text_blocks_of_an_mcp_result() {
    let whole = r#"{"token":"hunter3"}"#;
    for texts in [vec![r#"{"token":"hunter3""#], vec![whole, "and a note on it"]] {
        let blocks: Value = texts.iter().map(|it| json!({ "type": "text", "text": it })).collect();
        let server = Server::mcp(move |request| request.mcp_result(json!({ "content": blocks })));
        let client = Client::new(Mcp::http(&server.url).unwrap());
        let state = saved_without_the_secret(client, using_its_token(write("login"))).await;
        assert_says(&state, "[secret use.key]");
    }
}

#[tokio::test]
async fn plain_words_in_place_of_a_token_stay_readable() {
    let client = answered_with(200, "text/plain", "No such user".to_owned());
    let steps = using_its_token(rest("login", "POST /login"));
    assert_says(&saved_without_the_secret(client, steps).await, "No such user");
}
