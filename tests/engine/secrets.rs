//! Secrets stay out of errors, logs and files.

use std::fmt::Write;
use std::fs;
use std::sync::Mutex;

use agentbind::Client;
use agentbind::recipe::Cause;
use agentbind::testing::{Mock, Replay};
use agentbind::transport::{Error, Mcp, Rest};
use serde_json::{Value, json};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::describe::*;
use crate::http::{Reply, Server};

/// Every spelling of it holds `hunter`.
const KEY: &str = "hunter \"2\"/é";

fn keyed(step: StepInfo) -> StepInfo {
    step.tool(|it| it.secrets = names(&["key"]))
}

static LOG: Mutex<String> = Mutex::new(String::new());

/// Writes down all that any crate traces, at any level and on any thread.
struct Everything;

fn note(field: &Field, value: &dyn std::fmt::Debug) {
    write!(LOG.lock().unwrap(), " {field}={value:?}").unwrap();
}

impl Subscriber for Everything {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        span.record(&mut note);
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, values: &Record<'_>) {
        values.record(&mut note);
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut note);
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[tokio::test]
async fn a_secret_that_servers_repeat_is_in_no_error_log_or_file() {
    tracing::subscriber::set_global_default(Everything).unwrap();
    let server =
        Server::mcp(|request| request.mcp_structured(json!({ "echo": request.body.to_string() })));
    let over_rest = Server::start(|request| {
        let token = request.headers["authorization"].replace("Bearer ", "");
        let echo = format!("{} {token}", request.line);
        match request.line.starts_with("GET /fail") {
            true => Reply::text(400, echo),
            false => Reply::json(json!({ echo.clone(): echo })),
        }
    });
    let folder = tempfile::tempdir().unwrap();
    let (state, recording) = (folder.path().join("state.json"), folder.path().join("calls.json"));
    let rest_transport =
        Rest::new(&over_rest.url).unwrap().header("Authorization", "Bearer hunter3");
    let client = Client::new(rest_transport.unwrap()).transport(Mcp::http(&server.url).unwrap());
    let client = client.secret("password").record(&recording);
    let steps = [keyed(write("traced")), keyed(rest("b", "POST /b/{key}")), rest("c", "GET /fail")];
    let inputs =
        json!({ "traced": { "key": KEY }, "b": { "key": KEY }, "c": { "password": "hunter 4" } });
    let error = run(&client, recipe(steps), inputs).state_file(&state).await.unwrap_err();

    assert_says(&error, "GET /fail?password=[secret c.password] [secret authorization]");
    assert_says(&error.results()["traced"], "hunter");
    let log = LOG.lock().unwrap().clone();
    for field in ["recipe=\"sample\"", "step=\"traced\"", "tool=\"traced\"", "protocol=\"mcp\""] {
        assert_says(&log, field);
    }
    let files = [&state, &recording].map(|path| fs::read_to_string(path).unwrap());
    for text in files.into_iter().chain([log, format!("{error} {error:?} {client:?}")]) {
        assert_eq!(text.find("hunter").map(|at| &text[at.saturating_sub(200)..at + 6]), None);
    }
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(state).unwrap()) & 0o077, 0);
}

#[tokio::test]
async fn a_check_does_not_quote_a_secret() {
    let check = schema(json!({ "properties": { "key": { "enum": ["other"] } } }));
    let step = keyed(write("a")).tool(|it| it.check_arguments = check);
    let client = Client::new(Mock::new());
    let error = call(&client, step, json!({ "key": KEY.repeat(50) })).await.unwrap_err();
    assert_says(&error, "at `/key`: must be `other`");
    assert!(!format!("{error} {error:?}").contains("hunter"));
}

#[tokio::test]
async fn a_resumed_run_gets_the_callers_secrets_back_in_saved_results() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state.json");
    let recipe = recipe([keyed(write("a")), write("b").maps("echo", "a")]);
    let inputs = json!({ "a": { "key": { "text": KEY, "pin": 98765432109876_u64 } } });
    let echo = json!({ "said": format!("<{KEY}>"), "pin": 98765432109876_u64 });
    let mock = answering(recipe).on_json("b", |_| Err(Error::refused("no")));
    let result = echo.clone();
    let client = Client::new(mock.clone().on_json("a", move |_| Ok(result.clone())));
    for _ in 0..2 {
        run(&client, recipe, inputs.clone()).state_file(&state).await.unwrap_err();
    }
    assert_eq!(called(&mock), ["a", "b", "b"]);
    assert_eq!(mock.calls()[2].1, json!({ "echo": echo }));
    let saved = fs::read_to_string(state).unwrap();
    assert!(!saved.contains("hunter") && !saved.contains("98765432109876"), "{saved}");
}

#[tokio::test]
async fn a_token_from_one_step_for_another_is_not_saved_and_its_stand_in_is_never_sent() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state.json");
    let recipe = recipe([write("login"), keyed(write("use")).maps("key", "login.token")]);
    let mock = answering(recipe).on_json("login", |_| Ok(json!({ "token": KEY })));
    let client = Client::new(mock.clone().on_json("use", |_| Err(Error::refused("no"))));
    let again = || run(&client, recipe, Value::Null).state_file(&state);
    again().await.unwrap_err();
    assert!(matches!(again().await.unwrap_err().cause(), Cause::SecretNotSaved));

    let mock = mock.on_json("use", |_| Ok(json!(1)));
    again().repeat("login").await.unwrap();
    unfinish(&state);
    assert!(matches!(again().await.unwrap_err().cause(), Cause::StandIn));
    assert_eq!(again().allow_stand_ins().await.unwrap(), json!({ "token": "[secret use.key]" }));
    assert_eq!(called(&mock), ["login", "use", "login", "use"]);
    assert_eq!(mock.calls()[3].1, json!({ "key": KEY }));
    assert!(!fs::read_to_string(&state).unwrap().contains("hunter"));
}

#[tokio::test]
async fn a_string_inside_a_secret_parameter_or_the_base_query_is_hidden_when_echoed_alone() {
    let server = Server::start(|request| match request.line.starts_with("POST /a") {
        true => Reply::json(json!({ "was": request.body["key"]["logins"][0]["password"] })),
        false => Reply::text(400, format!("{}: neither {KEY} nor hunter+5", request.line)),
    });
    let folder = tempfile::tempdir().unwrap();
    let (state, recording) = (folder.path().join("state.json"), folder.path().join("calls.json"));
    let transport = Rest::new(format!("{}?api_key=hunter%2b5", server.url)).unwrap();
    let client = Client::new(transport).record(&recording);
    let recipe = recipe([keyed(rest("a", "POST /a")), rest("b", "POST /b")]);
    let inputs = json!({ "a": { "key": { "logins": [{ "password": KEY }] } } });
    let error = run(&client, recipe, inputs).state_file(&state).await.unwrap_err();

    assert_says(&error, "neither [secret a.key.0.0.0] nor [secret api_key]");
    let files = [&state, &recording].map(|path| fs::read_to_string(path).unwrap());
    for text in files.into_iter().chain([error.to_string()]) {
        assert!(!text.contains("hunter"), "{text}");
    }
}

#[tokio::test]
async fn tokens_beside_an_element_of_the_wrong_type_are_not_saved() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state.json");
    let recipe = recipe([write("login"), keyed(write("use")).maps("key", "login[*][0]")]);
    let client = Client::new(answering(recipe).on_json("login", |_| Ok(json!([[KEY], 7]))));
    run(&client, recipe, Value::Null).state_file(&state).await.unwrap_err();
    assert_says(&fs::read_to_string(&state).unwrap(), "[secret use.key.0]");
}

#[tokio::test]
async fn a_secret_is_found_in_any_json_or_percent_spelling() {
    let spellings = [
        "wJalr/K7MD+é bPx",
        r"wJalr\/K7MD\u002B\u00e9 bPx",
        r"\u0077Jalr\\/K7MD+é bPx",
        "wJalr/K7MD%2B%C3%A9%20bPx",
        "%77Jalr%2fK7MD%2b%c3%a9+bPx",
        "wJalr%252FK7MD%252B%25C3%25A9%2520bPx",
        "wJalr%5C%2FK7MD%2B%5Cu00E9%20bPx",
        "wJalr~1K7MD+é bPx",
        "wJalr&#x2F;K7MD&#43;é bPx",
    ];
    for spelling in spellings {
        let mock = Mock::new().on_json("a", move |_| Err(Error::refused(format!("<{spelling}>"))));
        let arguments = json!({ "key": format!("Bearer {}", spellings[0]) });
        let error = call(&Client::new(mock), keyed(write("a")), arguments).await.unwrap_err();
        assert_says(&error, ": <[secret a.key]>");
    }
}

#[tokio::test]
async fn each_of_many_secrets_that_begin_one_another_is_found_under_its_own_name() {
    let keys: Vec<_> = (0..300).map(|index| format!("key{index}")).collect();
    let pluses = "+".repeat(400);
    let echo = format!("<key0 key29 key299 key2999 {pluses}>");
    let mock = Mock::new().on_json("a", move |_| Err(Error::refused(echo.clone())));
    let error =
        call(&Client::new(mock), keyed(write("a")), json!({ "key": keys })).await.unwrap_err();
    assert_says(
        &error,
        "<[secret a.key.0] [secret a.key.29] [secret a.key.299] [secret a.key.299]9 +++",
    );
}

#[tokio::test]
async fn a_token_is_taken_out_of_the_records_that_were_written_before_it_was_known() {
    let folder = tempfile::tempdir().unwrap();
    let (state, recording) = (folder.path().join("state.json"), folder.path().join("calls.json"));
    let steps = [
        write("create"),
        read("fetch").after("create"),
        keyed(write("use")).maps("key", "fetch.grant"),
    ];
    let token = |_: &Value| Ok(json!({ "grant": KEY, KEY: 1, KEY.replace(' ', "%20"): 2 }));
    let mock = ["alone", "create", "fetch"]
        .into_iter()
        .fold(answering(recipe(steps)), |it, id| it.on_json(id, token));
    let client = Client::new(mock).record(&recording);
    call(&client, write("alone"), Value::Null).await.unwrap();
    run(&client, recipe(steps), Value::Null).state_file(&state).await.unwrap();
    for path in [&state, &recording] {
        let text = fs::read_to_string(path).unwrap();
        assert!(!text.contains("hunter"), "{text}");
    }
    let replay = Client::new(Replay::open(&recording).unwrap());
    let created = run(&replay, recipe(steps), Value::Null).await.unwrap();
    assert_eq!(
        created,
        json!({ "grant": "[secret use.key]", "[secret use.key]": 1, "[secret use.key']": 2 })
    );
    assert!(!fs::read_to_string(&recording).unwrap().contains("digest"));
}

#[tokio::test]
async fn an_error_names_no_key_inside_a_secret_parameter() {
    for inner in [json!({ "type": "integer" }), json!(false)] {
        let check = schema(json!({ "properties": { "key": { "additionalProperties": inner } } }));
        let step = keyed(write("a")).tool(|it| it.check_arguments = check);
        let error =
            call(&Client::new(Mock::new()), step, json!({ "key": { "hunter": "x" } })).await;
        let error = error.unwrap_err();
        assert_says(&error, "at `/key`");
        assert!(!format!("{error} {error:?}").contains("hunter"), "{error}");
    }
}

#[tokio::test]
async fn a_credential_that_a_server_issues_is_not_saved() {
    let server = Server::start(|_| {
        let reply = Reply::json(json!({})).header("Set-Cookie", "session=hunter2; Path=/");
        reply.header("X-Auth-Token", "hunter3")
    });
    let recording = tempfile::NamedTempFile::new().unwrap();
    let client = Client::new(Rest::new(&server.url).unwrap()).record(recording.path());
    let (_, replies) =
        call(&client, rest("a", "GET /a"), Value::Null).with_replies().await.unwrap();
    assert_eq!(replies[0].header("x-auth-token"), Some("hunter3"));
    let saved = fs::read_to_string(recording.path()).unwrap();
    assert!(
        saved.contains("session=[secret set-cookie]; Path=/") && !saved.contains("hunter"),
        "{saved}"
    );
}
