//! `ask`, and an agent as a step of a recipe.

use std::time::Duration;

use agentbind::Client;
use agentbind::recipe::Cause;
use agentbind::testing::{Mock, Replay};
use agentbind::transport::{Call, Error, ErrorKind, Model};
use agentbind_demo::agents::analyst;
use agentbind_demo::recipes::pick_one;
use agentbind_demo::tools::market::save_watchlist;
use serde_json::json;

use crate::http::{Reply, Server};
use crate::model::{completion, last_messages, says, scripted};

pub const PICK: &str = r#"{"symbol":"BOLT","confidence":"low","risks":[]}"#;
const WRONG: &str = r#"{"symbol":"BOLT","confidence":"certain","risks":[]}"#;

pub fn client_of(server: &Server) -> Client {
    let model = Model::at(&server.url).unwrap().name("scripted");
    Client::new(model).allow_byo_key().max_retry_wait(Duration::ZERO)
}

async fn failure(server: &Server) -> ErrorKind {
    match analyst::ask(&client_of(server), "Pick.").await.unwrap_err().cause() {
        Cause::Call(error) => error.kind(),
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn a_refused_reply_goes_back_with_its_mistakes_and_all_tokens_count() {
    let server = scripted([says(WRONG), says(PICK)]);
    let client = client_of(&server);
    assert_eq!(analyst::ask(&client, "Pick.").await.unwrap().symbol, "BOLT");
    let said = last_messages(&server);
    assert!(said[0] == "Pick." && said[1].contains("/confidence"), "{said:?}");
    assert_eq!((client.usage().input_tokens, client.usage().output_tokens), (20, 6));
}

#[tokio::test]
async fn corrections_are_bounded() {
    let server = Server::start(|_| says(WRONG));
    assert_eq!(failure(&server).await, ErrorKind::InvalidResponse);
    assert_eq!(server.requests().len(), 3);
    analyst::ask(&client_of(&server).corrections(0), "Pick.").await.unwrap_err();
    assert_eq!(server.requests().len(), 4);
}

#[tokio::test]
async fn a_refusal_a_cut_off_reply_and_a_rate_limit_are_distinct() {
    let refusing = scripted([completion(json!({ "content": null, "refusal": "No." }), "stop")]);
    assert_eq!(failure(&refusing).await, ErrorKind::Declined);
    let cut = scripted([completion(json!({ "content": "{\"symbol\":" }), "length")]);
    assert_eq!(failure(&cut).await, ErrorKind::CutOff);
    let aborted = Server::start(|_| completion(json!({ "content": PICK }), "abort"));
    assert_eq!(failure(&aborted).await, ErrorKind::Server);
    let busy = Server::start(|_| Reply::text(429, r#"{"error":{"message":"Slow down."}}"#));
    assert_eq!(failure(&busy).await, ErrorKind::RateLimited);
}

#[tokio::test]
async fn nothing_is_sent_without_consent_or_without_a_model_for_auto() {
    let server = scripted([]);
    let model = Model::at(&server.url).unwrap();
    let error = analyst::ask(&Client::new(model.clone().name("m")), "Pick.").await.unwrap_err();
    assert!(matches!(error.cause(), Cause::NoConsent), "{error}");
    let error = analyst::ask(&Client::new(model).allow_byo_key(), "Pick.").await.unwrap_err();
    assert!(error.to_string().contains("`auto`"), "{error}");
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn a_recording_replays_with_no_model_and_holds_no_key() {
    let (server, folder) = (scripted([says(WRONG), says(PICK)]), tempfile::tempdir().unwrap());
    let file = folder.path().join("calls.json");
    let model = Model::at(&server.url).unwrap().name("m").bearer("invented-key-1").unwrap();
    let live = Client::new(model).allow_byo_key().record(&file);
    let recorded = analyst::ask(&live, "Pick, and mind invented-key-1.").await.unwrap();
    assert_eq!(server.requests()[0].headers["authorization"], "Bearer invented-key-1");
    assert!(!std::fs::read_to_string(&file).unwrap().contains("invented-key-1"));

    let offline = Client::new(Replay::open(&file).unwrap()).allow_byo_key();
    assert_eq!(analyst::ask(&offline, "Pick, and mind invented-key-1.").await.unwrap(), recorded);
}

#[tokio::test]
async fn a_mock_answers_with_the_response_or_with_a_models_words() {
    let typed = Mock::new().on(&analyst::TOOL, |_| Ok(analyst::parse(PICK).unwrap()));
    let prose = Mock::new().on_json("agent:analyst", |_| Ok(format!("Well: {PICK}").into()));
    for mock in [typed, prose] {
        let client = Client::new(mock.clone()).allow_byo_key();
        assert_eq!(analyst::ask(&client, json!({ "n": 1 })).await.unwrap().symbol, "BOLT");
        assert_eq!(mock.calls_of(&analyst::TOOL)[0].input, json!({ "n": 1 }));
    }
}

#[tokio::test]
async fn a_recipe_feeds_a_result_to_an_agent_and_its_answer_to_a_tool() {
    let market = Server::mcp(|request| {
        let row = |symbol| json!({ "symbol": symbol, "price": 1, "sector": "tools" });
        request.mcp_structured(json!({ "rows": [row("ACME"), row("BOLT")], "url": "/1" }))
    });
    let model = scripted([says(PICK)]);
    let client = client_of(&model).transport(agentbind::transport::Mcp::http(&market.url).unwrap());
    let output = pick_one::run(&client, pick_one::Input::new()).await.unwrap();
    assert_eq!(output.pick.symbol, "BOLT");
    assert_eq!(last_messages(&model), ["Choose ACME or BOLT."]);
    let saved = &market.tool_calls()[1];
    assert_eq!(saved["name"], save_watchlist::TOOL.info().name);
    assert_eq!(saved["arguments"]["name"], "BOLT");
}

#[tokio::test]
async fn a_reply_that_did_not_end_well_is_no_answer_and_each_attempt_counts() {
    for (reason, kind, attempts) in [
        ("network_error", ErrorKind::Server, 4),
        ("sensitive", ErrorKind::Declined, 1),
        ("model_length", ErrorKind::CutOff, 1),
    ] {
        let server = Server::start(move |_| completion(json!({ "content": PICK }), reason));
        let client = client_of(&server);
        let error = analyst::ask(&client, "Pick.").await.unwrap_err();
        assert!(matches!(error.cause(), Cause::Call(it) if it.kind() == kind), "{error}");
        assert_eq!(client.usage().output_tokens, 3 * attempts);
    }
    let choice = json!({ "message": { "content": PICK }, "error": { "message": "lost" } });
    let lost = Server::start(move |_| Reply::json(json!({ "choices": [choice] })));
    assert_eq!(failure(&lost).await, ErrorKind::Server);
}

#[tokio::test]
async fn a_quoted_example_and_a_repeated_key_go_back_to_the_model() {
    let twice = PICK.replace('{', r#"{"symbol":"ACME","#);
    let server =
        scripted([says(&format!("No. A pick has this form: {PICK}")), says(&twice), says(PICK)]);
    analyst::ask(&client_of(&server), "Pick.").await.unwrap();
    let said = last_messages(&server);
    assert!(said[1].contains("in doubt") && said[2].contains("twice"), "{said:?}");
}

#[tokio::test]
async fn a_slow_reply_is_asked_for_once() {
    let server = Server::start(|_| Reply::Stall);
    let client = client_of(&server).timeout(Duration::from_millis(50));
    let retried = std::sync::atomic::AtomicBool::new(false);
    let run = analyst::ask(&client, "Pick.").observe(|event| {
        if matches!(event, agentbind::recipe::Event::Retrying { .. }) {
            retried.store(true, std::sync::atomic::Ordering::Relaxed);
        }
    });
    assert!(run.await.unwrap_err().to_string().contains("timed out"));
    assert!(!retried.into_inner());
    let gateway = Server::start(|_| Reply::text(504, ""));
    assert_eq!((failure(&gateway).await, gateway.requests().len()), (ErrorKind::Server, 1));
}

#[tokio::test]
async fn a_model_is_waited_for_ten_minutes() {
    struct Limit;
    impl agentbind::transport::Transport for Limit {
        async fn call(&self, call: Call<'_>) -> Result<agentbind::transport::Reply, Error> {
            Err(Error::refused(format!("{:?}", call.limits().timeout)))
        }

        fn server(&self) -> agentbind::transport::Server {
            agentbind::transport::Server::anonymous()
        }
    }
    let error = analyst::ask(&Client::new(Limit).allow_byo_key(), "Pick.").await.unwrap_err();
    assert!(error.to_string().contains("600s"), "{error}");
}

#[tokio::test]
async fn no_credit_is_final_and_a_wait_in_milliseconds_comes_first() {
    let broke = Server::start(|_| Reply::text(429, r#"{"error":{"code":"insufficient_quota"}}"#));
    assert_eq!((failure(&broke).await, broke.requests().len()), (ErrorKind::Refused, 1));
    let busy = scripted([Reply::text(429, "")
        .header("retry-after", "9")
        .header("retry-after-ms", "1500")]);
    let error = analyst::ask(&client_of(&busy), "Pick.").await.unwrap_err();
    let Cause::Call(error) = error.cause() else { panic!("{error}") };
    assert_eq!(error.retry_after(), Some(Duration::from_millis(1500)));
}

#[tokio::test]
async fn a_reply_is_held_to_the_size_limit() {
    let server = Server::start(|_| Reply::Endless("application/json"));
    let error =
        analyst::ask(&client_of(&server).max_response_bytes(999), "Pick.").await.unwrap_err();
    assert!(error.to_string().contains("too large"), "{error}");
}
