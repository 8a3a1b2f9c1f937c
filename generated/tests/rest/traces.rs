//! The spans and events of runs, and what must never be in them.

use std::cell::RefCell;
use std::sync::Once;
use std::time::Duration;

use agentbind::Client;
use agentbind::exact::{Value, json};
use agentbind::recipe::Decision;
use agentbind::testing::Mock;
use agentbind::transport::{ClientCredentials, Error, Model, Rest};
use agentbind::workflow::ModelHandler;
use agentbind_demo::agents::analyst;
use agentbind_demo::recipes::{provision, release_notes};
use agentbind_demo::tools::depot::{Api, get_vehicle, get_version};
use agentbind_demo::workflows::work;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::{LookupSpan, Scope};
use tracing_subscriber::{Layer, filter};

use crate::http::{Reply, Server};
use crate::model::{calls, says, scripted};

thread_local! {
    /// The fields of each span that has closed and of each event, with the spans around it under `in`.
    static HEARD: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
}

struct Fields(Value);

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
        self.0[field.name()] = format!("{value:?}").into();
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0[field.name()] = value.into();
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.0[field.name()] = value.into();
    }
}

struct Listener;

fn inside<'a, S: LookupSpan<'a>>(scope: Option<Scope<'a, S>>) -> Fields {
    let names = scope.into_iter().flat_map(Scope::from_root).map(|span| span.name());
    Fields(json!({ "in": Vec::from_iter(names).join("/") }))
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Listener {
    fn on_new_span(&self, span: &Attributes<'_>, id: &Id, cx: Context<'_, S>) {
        let mut fields = inside(cx.span_scope(id));
        span.record(&mut fields);
        cx.span(id).unwrap().extensions_mut().insert(fields);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, cx: Context<'_, S>) {
        values.record(cx.span(id).unwrap().extensions_mut().get_mut::<Fields>().unwrap());
    }

    fn on_event(&self, event: &Event<'_>, cx: Context<'_, S>) {
        let mut fields = inside(cx.event_scope(event));
        event.record(&mut fields);
        HEARD.with_borrow_mut(|all| all.push(fields.0));
    }

    fn on_close(&self, id: Id, cx: Context<'_, S>) {
        let Fields(fields) = cx.span(&id).unwrap().extensions_mut().remove().unwrap();
        HEARD.with_borrow_mut(|all| all.push(fields));
    }
}

struct Trace(Vec<Value>);

impl Trace {
    async fn of<T>(work: impl IntoFuture<Output = T>) -> (T, Self) {
        static LISTENING: Once = Once::new();
        LISTENING.call_once(|| {
            let ours = filter::filter_fn(|it| it.target() == "agentbind");
            tracing_subscriber::registry().with(Listener.with_filter(ours)).init();
            // Another test may have asked just before there was a subscriber.
            tracing::callsite::rebuild_interest_cache();
        });
        HEARD.take();
        (work.await, Self(HEARD.take()))
    }

    /// These fields of each span of this name, in the order in which they closed.
    fn spans(&self, name: &str, fields: &str) -> Vec<String> {
        let is_named = |it: &&Value| it["in"].as_str().unwrap().rsplit('/').next() == Some(name);
        let spans = self.0.iter().filter(|it| it["message"].is_null()).filter(is_named);
        spans.map(|it| line(it, fields)).collect()
    }

    fn events(&self, fields: &str) -> Vec<String> {
        self.0.iter().filter(|it| it["message"].is_string()).map(|it| line(it, fields)).collect()
    }
}

fn line(all: &Value, fields: &str) -> String {
    let values = fields.split(' ').map(|name| &all[name]).filter(|it| !it.is_null());
    Vec::from_iter(values.map(|it| it.as_str().map_or(it.to_string(), String::from))).join(", ")
}

fn client(rest: Rest) -> Client {
    Client::new(rest).max_retry_wait(Duration::ZERO)
}

#[tokio::test]
async fn each_request_of_a_call_has_a_span_by_the_conventions_for_http() {
    let server = scripted([
        Reply::json(json!({ "access_token": "issued-token" })),
        Reply::text(503, ""),
        Reply::text(302, "").header("Location", "/v1/parked/7"),
        Reply::json(json!({})),
    ]);
    let api = Api::at(format!("{}/v1", server.url)).robot(ClientCredentials::new("id", "secret"));
    let client = client(Rest::for_api(api).unwrap());
    let (outcome, trace) = Trace::of(get_vehicle::call(&client, get_vehicle::Args::new(7))).await;
    outcome.unwrap();

    let (url, port) = (&server.url, server.url.rsplit(':').next().unwrap().parse::<u16>().unwrap());
    let failed = json!({
        "in": "run/call/attempt/http",
        "otel.name": "GET /vehicles/{id}",
        "otel.kind": "client",
        "otel.status_code": "ERROR",
        "error.type": "503",
        "http.request.method": "GET",
        "http.response.status_code": 503,
        "url.full": format!("{url}/v1/vehicles/REDACTED"),
        "url.template": "/vehicles/{id}",
        "server.address": "127.0.0.1",
        "server.port": port,
    });
    assert!(trace.0.contains(&failed), "{:#?}", trace.0);
    assert_eq!(
        trace.spans("http", "otel.name url.full http.request.resend_count otel.status_code"),
        [
            format!("POST, {url}/oauth/token"),
            format!("GET /vehicles/{{id}}, {url}/v1/vehicles/REDACTED, ERROR"),
            format!("GET /vehicles/{{id}}, {url}/v1/vehicles/REDACTED, 1"),
            format!("GET, {url}/v1/REDACTED/REDACTED, 2"),
        ]
    );
    assert_eq!(
        trace.spans("attempt", "attempt error.type cause"),
        ["1, 503, the server failed", "2"]
    );
    assert_eq!(
        trace.spans("call", "otel.name protocol error.type"),
        ["execute_tool getVehicle, rest"]
    );
    assert_eq!(trace.spans("run", "otel.name error.type"), ["run getVehicle"]);
    let events = ["response", "response", "retrying, 503", "response", "response", "run finished"];
    assert_eq!(trace.events("message error.type"), events);
}

#[tokio::test]
async fn a_request_without_a_response_says_why() {
    let server = scripted([Reply::Drop]);
    let dropped = client(Rest::new(&server.url).unwrap()).retries(0);
    let (_, trace) = Trace::of(get_version::call(&dropped, get_version::Args::new())).await;
    for span in ["http", "attempt", "call", "run"] {
        let expected = ["ERROR, disconnected, the connection was lost"];
        assert_eq!(trace.spans(span, "otel.status_code error.type cause"), expected);
    }

    let server = Server::start(|_| Reply::Stall);
    let slow =
        client(Rest::new(&server.url).unwrap()).retries(0).timeout(Duration::from_millis(20));
    let (_, trace) = Trace::of(get_version::call(&slow, get_version::Args::new())).await;
    assert_eq!(trace.spans("http", "error.type"), ["cancelled"]);
    assert_eq!(trace.spans("attempt", "error.type"), ["timed_out"]);
}

#[tokio::test]
async fn no_secret_argument_or_result_is_in_a_trace() {
    let page = |items| Reply::json(json!({ "total": 1, "items": items }));
    let start = || {
        vec![
            Reply::text(302, "").header("Location", "/planted/place?planted=value"),
            page(json!([{ "id": 1, "number": 424242, "kind": "bug" }])),
            page(json!([])),
        ]
    };
    let endings = [
        (vec![Reply::text(503, "planted in a body"), Reply::text(400, "planted")], "400"),
        (vec![Reply::json(json!({ "id": "planted", "number": 1, "kind": "bug" }))], "Result"),
    ];
    for (ending, kind) in endings {
        let server = scripted(start().into_iter().chain(ending));
        let rest = Rest::new(format!("{}/planted0f3a9c1e5b8d?key=planted", server.url)).unwrap();
        let client = client(rest.header("X-Key", "planted-header").unwrap());
        let run = release_notes::run(&client, release_notes::Input::new("planted"));
        let (_, trace) = Trace::of(run.header("Cookie", "planted=cookie")).await;
        let steps = ["list".to_owned(), format!("detail, {kind}")];
        assert_eq!(trace.spans("step", "step error.type"), steps);
        assert_eq!(trace.spans("run", "recipe error.type"), [format!("release_notes, {kind}")]);
        let all = json!(trace.0).to_string();
        assert!(!all.contains("planted") && !all.contains("424242"), "{all}");
    }
}

#[tokio::test]
async fn the_steps_of_an_inner_recipe_are_inside_the_step_that_runs_it() {
    let created = |_: &Value| Ok(json!({ "id": 1, "name": "zoo", "html_url": "url" }));
    let hooks = |page| match page {
        Some(1) => json!([{ "type": "gitea", "config": { "url": "hook" } }]),
        _ => json!([]),
    };
    let mock = Mock::new()
        .on_json("orgCreate", created)
        .on_json("orgCreateTeam", created)
        .on_json("repoListHooks", move |arguments| Ok(hooks(arguments["page"].as_i64())))
        .on_json("createOrgRepo", move |arguments| match arguments["name"].as_str() {
            Some("api") => created(arguments),
            _ => Err(Error::http(409, "taken")),
        });
    let (client, names) = (Client::new(mock), ["api", "web"].map(String::from));
    let input = provision::Input::builder().name("zoo").repo_names(names).hook_url("hook").build();
    let run = provision::run(&client, input).approve_with(async |_| Some(Decision::approve("ann")));
    let (_, trace) = Trace::of(run).await;
    let expected = [
        "run/step, plan",
        "run/step, org",
        "run/step, team",
        "run/step/step, repos[0]/create",
        "run/step/step, repos[0]/hooks",
        "run/step/step, repos[1]/create, 409",
        "run/step, repos, 409",
    ];
    assert_eq!(trace.spans("step", "in step error.type"), expected);
    assert_eq!(trace.spans("call", "in error.type").last().unwrap(), "run/step/step/call, 409");
    assert!(trace.events("message step").contains(&"step skipped, repos/hook".to_owned()));
}

fn model(server: &Server) -> Client {
    Client::new(Model::at(&server.url).unwrap().name("small")).allow_byo_key()
}

#[tokio::test]
async fn each_turn_of_an_agent_has_its_own_tokens() {
    let pick = r#"{"symbol":"planted","confidence":"low","risks":[]}"#;
    let client = model(&scripted([says("planted prose"), says(pick)]));
    let (outcome, trace) = Trace::of(analyst::ask(&client, "planted question")).await;
    outcome.unwrap();
    let fields = "in otel.name otel.kind gen_ai.operation.name gen_ai.provider.name gen_ai.request.model \
                  gen_ai.response.model gen_ai.usage.input_tokens gen_ai.usage.output_tokens";
    let turn = "run/call/attempt/chat, chat small, client, chat, openai_compatible, small, scripted, 10, 3";
    assert_eq!(trace.spans("chat", fields), [turn; 2]);
    // A correction is a new request.
    assert_eq!(
        trace.spans("http", "otel.name http.request.resend_count"),
        ["POST /chat/completions"; 2]
    );
    assert_eq!(
        trace.spans("call", "otel.name gen_ai.agent.name"),
        ["invoke_agent analyst, analyst"]
    );
    assert!(!json!(trace.0).to_string().contains("planted"));
}

#[tokio::test]
async fn the_turns_of_a_workflow_are_inside_its_step() {
    let report =
        json!({ "outcome": "ready", "summary": "planted", "artifact": "## Goal\nplanted" });
    let mut handler =
        ModelHandler::new(model(&scripted([says("planted"), calls("report", report)])));
    let (outcome, trace) = Trace::of(work::Run::new("planted").drive(&mut handler)).await;
    outcome.unwrap();
    let turn = "workflow/step/run/call/attempt/chat, 10";
    assert_eq!(trace.spans("chat", "in gen_ai.usage.input_tokens"), [turn; 2]);
    assert_eq!(trace.spans("step", "workflow step error.type"), ["work, plan"]);
    assert_eq!(trace.spans("workflow", "otel.name error.type"), ["invoke_workflow work"]);
    assert_eq!(trace.events("message outcome").last().unwrap(), "step finished, ready");
    assert!(!json!(trace.0).to_string().contains("planted"));
}
