//! The client, its transports, and how a run fails.

use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agentbind::Client;
use agentbind::exact::{Value, json};
use agentbind::recipe::{self, Cause, Event, Method, Protocol, Tier, ToolInfo, Until};
use agentbind::testing::{Mock, Replay};
use agentbind::transport::{Call, Error, ErrorKind, Limits, Mcp, Rest, Transport};

use crate::recipes::{export, find_and_read, share};
use crate::server::Server;
use crate::tools::notes::{announce, export_state, publish, read_note, search_notes};
use crate::tools::shop::{delete_item, get_motto};
use crate::{KEY, Outcome, client_of, scratch, share_input};

/// A transport with only the method that is required.
struct Constant(Value);

impl Transport for Constant {
    async fn call(&self, _: Call<'_>) -> Result<Value, Error> {
        Ok(self.0.clone())
    }
}

/// A transport with every method, which wraps another.
struct Watched(Rest, Arc<Mutex<Vec<&'static str>>>);

impl Transport for Watched {
    async fn call(&self, call: Call<'_>) -> Result<Value, Error> {
        let tool: &'static ToolInfo = call.tool();
        assert_eq!(call.arguments(), &json!({ "id": "a" }));
        assert_eq!(call.route(), Some((Method::Delete, "/items/{id}")));
        let Limits { timeout, max_response_bytes, .. } = call.limits();
        assert_eq!((timeout, max_response_bytes), (Duration::from_secs(90), 4096));
        self.1.lock().unwrap().push(tool.name);
        self.0.call(call).await
    }

    fn serves(&self, protocol: Protocol) -> bool {
        protocol == Protocol::Rest
    }

    async fn connect(&self, limits: Limits) -> Result<(), Error> {
        self.1.lock().unwrap().push("connect");
        self.0.connect(limits).await
    }

    async fn close(&self) {
        self.1.lock().unwrap().push("close");
    }

    fn secrets(&self) -> Vec<String> {
        vec![KEY.to_owned()]
    }
}

fn tea() -> read_note::Args {
    read_note::Args::new("Tea")
}

#[tokio::test]
async fn a_transport_of_the_user() -> Outcome {
    let (server, seen) = (Server::start(), Arc::default());
    let client = Client::default()
        .transport(Watched(Rest::new(&server.url)?, Arc::clone(&seen)))
        .catalog("notes", Constant(json!({ "text": "Constant." })))
        .timeout(Duration::from_secs(90))
        .max_response_bytes(4096)
        .rate_limit(100, Duration::from_secs(1))
        .overlap(2);
    delete_item::call(&client, delete_item::Args::new("a")).await?;
    assert_eq!(read_note::call(&client, tea()).await?.text, "Constant.");
    client.close().await;
    assert_eq!(*seen.lock().unwrap(), ["connect", "deleteItem", "close"]);
    assert_eq!(server.names(), ["DELETE /items/a"]);
    Ok(())
}

#[tokio::test]
async fn headers_routes_and_protocols() -> Outcome {
    let server = Server::start();
    let rest = Rest::new(&server.url)?.header("X-Key", KEY)?.public_header("X-App", "one")?;
    let mcp = Mcp::http(server.mcp_url())?.header("X-Key", KEY)?.public_header("X-App", "one")?;
    let client = Client::new(rest).transport(mcp);
    assert!(!format!("{client:?}").contains(KEY));
    share::run(&client.clone().route("publishNote", "POST /elsewhere"), share_input(KEY)).await?;
    share::run(&client.over_mcp("publishNote"), share_input(KEY)).await?;
    assert_eq!(
        server.names(),
        ["read_note", "POST /elsewhere", "announce", "read_note", "publishNote", "announce"]
    );
    for request in server.received() {
        assert!(request.headers.contains(&format!("x-key: {KEY}")));
        assert!(request.headers.contains(&"x-app: one".to_owned()));
    }
    assert!(Rest::new("no URL").is_err());
    Ok(())
}

#[tokio::test]
async fn a_child_process() -> Outcome {
    let client = Client::new(Mcp::command(Command::new(env!("CARGO_BIN_EXE_released"))));
    assert_eq!(read_note::call(&client, tea()).await?.text, "Let it steep.");
    client.close().await;
    Ok(())
}

fn _over_any_stream(io: impl tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + 'static) -> Mcp {
    Mcp::stream(io)
}

#[tokio::test]
async fn refusals_of_a_server() {
    let server = Server::start();
    let client = client_of(&server);
    let error = delete_item::call(&client, delete_item::Args::new("z")).await.unwrap_err();
    let Cause::Call(error) = error.cause() else { panic!("{error}") };
    assert_eq!((error.kind(), error.status()), (ErrorKind::Refused, Some(404)));

    let error = read_note::call(&client, read_note::Args::new("Mate")).await.unwrap_err();
    let Cause::Call(error) = error.cause() else { panic!("{error}") };
    assert_eq!(error.kind(), ErrorKind::Refused);
    assert!(error.message().contains("no such note"));
    assert_eq!(server.received().len(), 2);

    let error = get_motto::call(&client.max_response_bytes(4), get_motto::Args::new()).await;
    assert!(
        matches!(error.unwrap_err().cause(), Cause::Call(it) if it.kind() == ErrorKind::TooLarge)
    );
}

#[tokio::test]
async fn a_failed_run_says_what_was_done() -> Outcome {
    let mock = Mock::new()
        .on(&read_note::TOOL, |_| Ok(read_note::Output::new("Text.")))
        .on(&publish::TOOL, |args| Err(Error::refused(format!("{} is wrong", args.key))));
    let error: recipe::Error =
        share::run(&Client::new(mock.clone()), share_input(KEY)).await.unwrap_err();
    assert_eq!((error.recipe().unwrap().id, error.step()), ("share", Some("publish")));
    let results: &serde_json::Map<String, Value> = error.results();
    assert_eq!(results["read"], json!({ "text": "Text." }));
    assert_eq!((error.not_run(), error.fallback()), (&["announce"][..], None));
    assert!(!format!("{error} {error:?}").contains(KEY));
    let calls: Vec<(&'static str, Value)> = mock.calls();
    assert_eq!(calls[1], ("publishNote", json!({ "text": "Text.", "key": KEY })));

    let mock = Mock::new().on_json("read_note", |args| Err(Error::refused(args.to_string())));
    let client = Client::new(mock).secret("title");
    let error = read_note::call(&client, read_note::Args::new(KEY)).await.unwrap_err();
    assert!(!error.to_string().contains(KEY));
    Ok(())
}

/// Names each variant with the types of its fields.
fn name(error: recipe::Error) -> &'static str {
    match error.cause().clone() {
        Cause::Tier { required: Tier::ApiPro, held: Tier::Free, .. } => "tier",
        Cause::NoConsent => "consent",
        Cause::NoRoute => "route",
        Cause::NoTransport { protocol: Protocol::Mcp, .. } => "transport",
        Cause::Options { message, .. } if !String::is_empty(&message) => "options",
        Cause::Arguments { pointer, message, .. } if pointer != message => "arguments",
        Cause::TooManySymbols { parameter, count: 3, limit: 2, .. } if parameter == "symbols" => {
            "symbols"
        }
        Cause::Call(_) => "call",
        Cause::Result { pointer, message: _, .. } if pointer == "/text" => "result",
        Cause::NoValue { path: "find.matches[0].title", reason: _, .. } => "value",
        Cause::Deadline { deadline, .. } if deadline < Duration::from_secs(1) => "deadline",
        Cause::File { path, reason: _, .. } if path.is_absolute() => "file",
        Cause::UnknownOutcome | Cause::SecretNotSaved => "resume",
        _ => panic!("{error}"),
    }
}

#[tokio::test]
async fn each_cause() -> Outcome {
    let answering = |value| Client::new(Constant(value));
    let running = || answering(json!({ "state": "running" }));
    let (paying, input) = (running().allow_byo_key(), export::Input::default);

    let error = export::run(&running(), input()).await.unwrap_err();
    assert_eq!(name(error), "consent");
    let error = export::run(&paying.clone().tier(Tier::Free), input()).await.unwrap_err();
    assert_eq!(name(error), "tier");
    let status = export_state::Args::new().symbols(["a", "b", "c"]);
    assert_eq!(name(export::run(&paying, export::Input { status }).await.unwrap_err()), "symbols");
    let pause = Duration::from_millis(5);
    let never = export::status::until(|_| false).every(pause).deadline(pause * 4);
    assert_eq!(name(export::run(&paying, input()).polling(never).await.unwrap_err()), "deadline");
    let error = export::run(&paying, input()).repeat("absent").await.unwrap_err();
    assert_eq!(name(error), "options");
    let file = scratch("damaged.json");
    std::fs::write(&file, "[1]\n[2]\n")?;
    assert_eq!(name(export::run(&paying, input()).state_file(&file).await.unwrap_err()), "file");

    assert_eq!(name(read_note::call(&Client::default(), tea()).await.unwrap_err()), "transport");
    let error = read_note::call(&answering(json!({ "text": 1 })), tea()).await.unwrap_err();
    assert_eq!(name(error), "result");
    let find = find_and_read::find::Input::new("tea".parse()?, search_notes::Sort::Newest);
    let empty = answering(json!({ "matches": [] }));
    let error = find_and_read::run(&empty, find_and_read::Input { find }).await.unwrap_err();
    assert_eq!(error.fallback(), Some("Search by hand."));
    assert_eq!(name(error), "value");
    Ok(())
}

#[tokio::test]
async fn retries_polling_and_events() -> Outcome {
    use export_state::{Output, State};

    let mut answers = [Err(Error::http(429, "")), Ok(State::Running), Ok(State::Done)].into_iter();
    let mock =
        Mock::new().on(&export_state::TOOL, move |_| answers.next().unwrap().map(Output::new));
    let client = Client::new(mock)
        .allow_byo_key()
        .tier(Tier::ApiMax)
        .retries(1)
        .max_retry_wait(Duration::ZERO);
    let until: Until = export::status::until(|it| it.state == State::Done).every(Duration::ZERO);
    let mut seen = Vec::new();
    let run: recipe::Run<'_, export::Output> = export::run(&client, export::Input::default());
    let run = run.polling(until).observe(|event| match event {
        Event::Started { step, .. } => seen.push(format!("started {}", step.id)),
        Event::Retrying { step: _, error, wait: _, .. } => seen.push(error.as_str().to_owned()),
        Event::Pending { step: _, result, .. } => seen.push(format!("pending {}", result["state"])),
        Event::Finished { step: _, result, .. } => seen.push(format!("got {}", result["state"])),
        Event::Throttled { step, wait, .. } => panic!("{} waits {}", step.id, wait.as_secs()),
        Event::Restored { step, result, .. } => panic!("{} was {result}", step.id),
        _ => {}
    });
    fn sendable<T: Future + Send>(future: T) -> T {
        future
    }
    assert_eq!(sendable(run).await?.status.state, State::Done);
    seen.dedup();
    assert_eq!(seen, ["started status", "rate_limited", "pending \"running\"", "got \"done\""]);

    let mock = Mock::new().on(&announce::TOOL, |_| Err(Error::http(500, "")));
    assert!(announce::call(&Client::new(mock.clone()), announce::Args::new("u")).await.is_err());
    assert_eq!(mock.calls().len(), 1);
    Ok(())
}

#[tokio::test]
async fn a_run_is_saved_and_recorded() -> Outcome {
    let server = Server::start();
    let (state, calls) = (scratch("new.state.json"), scratch("new.calls.json"));
    let client = client_of(&server).record(&calls);
    let first = share::run(&client, share_input(KEY)).state_file(&state).await?;
    assert_eq!(share::run(&client, share_input(KEY)).state_file(&state).await?, first);
    assert_eq!(server.received().len(), 3);
    for file in [&state, &calls] {
        assert!(!std::fs::read_to_string(file)?.contains(KEY));
    }

    let replay: std::io::Result<Replay> = Replay::open(&calls);
    let replay = replay?;
    assert_eq!(share::run(&Client::new(replay.clone()), share_input(KEY)).await?, first);
    assert_eq!(replay.remaining(), 0);
    Ok(())
}

#[test]
fn errors_and_words() {
    use ErrorKind::*;

    let wait = Duration::from_secs(3);
    let error = Error::http(429, "slow down").with_retry_after(wait);
    assert_eq!(
        (error.kind(), error.status(), error.retry_after()),
        (RateLimited, Some(429), Some(wait))
    );
    assert_eq!(Error::new(Refused, "no"), Error::refused("no"));
    assert_eq!(Error::http(503, "").kind(), Server);
    for kind in [Refused, RateLimited, Unreachable, NotSent] {
        assert!(!kind.may_have_taken_effect());
    }
    for kind in [Server, TimedOut, Disconnected, TooLarge, InvalidResponse] {
        assert!(kind.may_have_taken_effect());
    }

    assert!(Tier::Free < Tier::ApiPro && "api_max".parse() == Ok(Tier::ApiMax));
    assert!(Method::Get.is_read_only() && Method::Put.is_idempotent() && Method::Post.has_body());
    let methods = [Method::Head, Method::Options, Method::Patch];
    assert_eq!(methods.map(Method::as_str), ["HEAD", "OPTIONS", "PATCH"]);
    let markets = [recipe::Market::India, recipe::Market::Us, recipe::Market::Both];
    assert_eq!(markets.map(|it| it.to_string()), ["india", "us", "both"]);
    let _ = [recipe::Status::Partial, recipe::Status::Prerequisite];
    let _ = [recipe::ExternalCall::FinmagineFreeTier, recipe::ExternalCall::ByoKey];
    assert_eq!(Limits::default().timeout, Duration::from_secs(60));
}

#[test]
fn public_types_keep_their_traits() {
    use std::fmt::Debug;

    use agentbind::{agent, exact, workflow};

    fn shared<T: Clone + Debug + Send + Sync + Unpin + 'static>() {}
    fn plain<T: Copy + Debug + Send + Sync>() {}
    fn error<T: std::error::Error + Send + Sync + 'static>() {}
    fn comparable<T: Clone + Eq>() {}

    shared::<(Client, Rest, Mcp, Mock, Replay, Cause, recipe::Error, exact::Error)>();
    shared::<(share::Input, share::Output, crate::workflows::review::Run)>();
    plain::<(Call<'_>, Event<'_>, Limits, ToolInfo, recipe::RecipeInfo, recipe::StepInfo)>();
    plain::<(ErrorKind, recipe::Place, recipe::Mapping, exact::Integer)>();
    plain::<(workflow::Context<'_>, workflow::Review<'_>, workflow::Permissions, workflow::Gate)>();
    comparable::<(Error, Limits, recipe::Place, agent::ReplyError, workflow::Denied)>();
    comparable::<(workflow::Verdict, workflow::Event, workflow::Status, workflow::Variables)>();
    error::<Error>();
    error::<recipe::Error>();
    error::<exact::Error>();
    error::<agent::ReplyError>();
    error::<agentbind::UnknownWord>();
    error::<workflow::Error>();
    error::<workflow::Denied>();
    error::<workflow::ArtifactError>();
}
