//! Idempotency keys.

use std::fs;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agentbind::__private::Recipe;
use agentbind::Client;
use agentbind::history::{Effect, History};
use agentbind::recipe::{Cause, Decision, Tolerated};
use agentbind::testing::Replay;
use agentbind::tool::{Protocol, RequestPart};
use agentbind::transport::{self, Call, Reply, Rest, Transport};
use serde_json::{Value, json};

use super::flows::{flow, retry, status};
use super::{Bench, Part, Server, failure, output, recipe, runs, write};
use crate::describe::{assert_says, conditions, placed};
use crate::http;

const MINUTE: i64 = 60_000;

fn keyed(id: &str) -> Part {
    let mut part = write(id).tool(|it| {
        it.route = Some(format!("POST /{id}"));
        it.wire.idempotency_key = Some("Idempotency-Key".into());
        it.wire.placements.push(placed("key", RequestPart::Header, "idempotency-key"));
    });
    part.0.protocol = Protocol::Rest;
    part
}

fn with_key(mut part: Part) -> Part {
    part.0.fixed.insert("key".into(), "mine".into());
    part
}

fn tolerating_a_conflict(mut part: Part) -> Part {
    part.0.tolerate.push(Tolerated::Status(409));
    part
}

fn payments() -> Arc<Recipe> {
    recipe([keyed("pay").each("$input.names")], &[])
}

/// Notes the key that each call is sent with.
#[derive(Clone)]
struct Keys(Server, Arc<Mutex<Vec<String>>>);

impl Transport for Keys {
    fn server(&self) -> transport::Server {
        self.0.server()
    }

    async fn call(&self, call: Call<'_>) -> Result<Reply, transport::Error> {
        let key = call.headers().find(|it| it.0 == "idempotency-key").map_or("", |it| it.1);
        self.1.lock().unwrap().push(key.to_owned());
        self.0.call(call).await
    }
}

impl Keys {
    /// A letter for each call so far, which is the same for the same key. `-` is no key.
    fn letters(&self) -> String {
        let (all, mut seen) = (self.1.lock().unwrap(), Vec::new());
        let letter = |key: &String| {
            seen.extend((!key.is_empty() && !seen.contains(key)).then(|| key.clone()));
            seen.iter().position(|it| it == key).map_or('-', |at| char::from(b'A' + at as u8))
        };
        all.iter().map(letter).collect()
    }
}

fn bench(retries: u32) -> (Bench, Keys) {
    let mut bench = Bench::new();
    let keys = Keys(bench.server.clone(), Arc::default());
    let client = Client::new(keys.clone()).retries(retries).max_retry_wait(Duration::ZERO);
    bench.client = client.poll_every(Duration::ZERO);
    (bench, keys)
}

/// Changes each record of an attempt in the state file.
fn edit_attempts(bench: &Bench, edit: impl Fn(&mut Value)) {
    let line = |line: &str| match line.strip_prefix(',').and_then(|it| it.parse::<Value>().ok()) {
        Some(mut record) if record["record"] == "sent" => {
            edit(&mut record);
            format!(",{record}\n")
        }
        _ => line.to_owned(),
    };
    let text = fs::read_to_string(&bench.state).unwrap();
    let edited: String = text.split_inclusive('\n').map(line).collect();
    assert_ne!(edited, text);
    fs::write(&bench.state, edited).unwrap();
}

fn wait(bench: &Bench, minutes: i64) {
    edit_attempts(bench, |it| it["at"] = json!(it["at"].as_i64().unwrap() - minutes * MINUTE));
}

#[track_caller]
fn assert_unknown(error: &agentbind::Error) {
    assert!(matches!(error.cause(), Cause::UnknownOutcome), "{error}");
}

#[tokio::test]
async fn each_call_has_its_own_key_which_its_retries_share() {
    let (bench, keys) = bench(2);
    bench.server.loses("pay b");
    status(&bench, "pay b", 503);
    output(bench.saved(&payments(), &["a", "a", "b"])).await;
    output(bench.saved(&payments(), &["a"]).again()).await;
    output(
        bench.run(&recipe([runs("all", &payments()).maps("names", "$input.names")], &[]), &["a"]),
    )
    .await;
    assert_eq!(keys.letters(), "ABCCCDE");
    let key = keys.1.lock().unwrap()[0].clone();
    assert_eq!(Vec::from_iter(key.split('-').map(str::len)), [8, 4, 4, 4, 12]);
}

#[tokio::test]
async fn a_write_in_doubt_is_resumed_with_its_key() {
    let ((bench, keys), job) = (bench(0), payments());
    bench.server.loses("pay b");
    failure(bench.saved(&job, &["a", "b", "c"])).await;
    let left = bench.saved(&job, &["a", "b", "c"]).dry_run().unwrap();
    assert_eq!((left[0].answered, left[0].to_send), (1, Some(2)));
    wait(&bench, 59);
    output(bench.saved(&job, &["a", "b", "c"])).await;
    assert_eq!(keys.letters(), "ABBC");
    let call = &History::open(&bench.state).unwrap().calls[1];
    assert_eq!((call.effect, call.is_repeated), (Effect::Done, false));
    assert_eq!(call.idempotency_key.as_ref(), keys.1.lock().unwrap().get(1));
}

#[tokio::test]
async fn the_hour_runs_from_the_first_attempt() {
    let ((bench, keys), job) = (bench(0), payments());
    for _ in 0..2 {
        bench.server.loses("pay a");
        failure(bench.saved(&job, &["a"])).await;
        wait(&bench, 31);
    }
    assert_unknown(&failure(bench.saved(&job, &["a"])).await);
    output(bench.saved(&job, &["a"]).repeat("pay")).await;
    assert_eq!(keys.letters(), "AAA");
    assert!(History::open(&bench.state).unwrap().calls[0].is_repeated);
}

#[tokio::test]
async fn a_clock_that_went_back_or_an_attempt_without_that_key_leaves_it_in_doubt() {
    let edits: [fn(&mut Value); 3] = [
        |it| it["at"] = json!(it["at"].as_i64().unwrap() + 10 * MINUTE),
        |it| _ = it.as_object_mut().unwrap().remove("key"),
        |it| it["key"]["header"] = "x-other".into(),
    ];
    for edit in edits {
        let (bench, keys) = bench(0);
        bench.server.loses("pay a");
        failure(bench.saved(&payments(), &["a"])).await;
        edit_attempts(&bench, edit);
        assert_unknown(&failure(bench.saved(&payments(), &["a"])).await);
        assert_eq!(keys.letters(), "A");
    }
}

#[tokio::test]
async fn a_failure_that_the_server_may_have_kept_is_left_behind_with_its_key() {
    let ((bench, keys), job) = (bench(0), payments());
    bench.server.refuses("pay a");
    (0..2).for_each(|_| status(&bench, "pay a", 500));
    for _ in 0..3 {
        failure(bench.saved(&job, &["a"])).await;
    }
    output(bench.saved(&job, &["a"]).repeat("pay")).await;
    assert_eq!(keys.letters(), "ABBC");
}

#[tokio::test]
async fn corrected_arguments_need_the_callers_word_and_get_another_key() {
    let ((bench, keys), job) = (bench(0), payments());
    bench.server.loses("pay a");
    failure(bench.saved(&job, &["a"])).await;
    let error = failure(bench.saved(&job, &["b"])).await;
    assert!(matches!(error.cause(), Cause::Outdated { .. }), "{error}");
    output(bench.saved(&job, &["b"]).repeat("pay")).await;
    assert_eq!(keys.letters(), "AB");
}

#[tokio::test]
async fn two_writes_of_a_step_that_are_in_doubt_are_both_resumed() {
    let ((bench, keys), job) = (bench(0), payments());
    bench.server.loses("pay a");
    failure(bench.saved(&job, &["a"])).await;
    bench.server.loses("pay b");
    failure(bench.saved(&job, &["b", "a"])).await;
    output(bench.saved(&job, &["b", "a"])).await;
    assert_eq!(keys.letters(), "ABBA");
}

#[tokio::test]
async fn a_conflict_after_a_lost_attempt_is_retried_and_never_tolerated() {
    let ((bench, keys), job) = (bench(2), recipe([tolerating_a_conflict(keyed("pay"))], &[]));
    bench.server.loses("pay");
    (0..3).for_each(|_| status(&bench, "pay", 409));
    let error = failure(bench.saved(&job, &[])).await;
    assert_says(&error, "may still be under way");
    assert!(matches!(error.cause(), Cause::Call(it) if it.may_have_taken_effect()));
    assert_eq!(error.history().calls[0].effect, Effect::Unknown);
    assert_eq!(output(bench.saved(&job, &[])).await, json!({ "pay": { "id": "pay" } }));

    // No request can be under way with a key that is new.
    status(&bench, "pay", 409);
    assert_eq!(output(bench.run(&job, &[])).await, json!({ "pay": null }));
    assert_eq!(keys.letters(), "AAAAAB");
}

#[tokio::test]
async fn another_process_may_have_sent_a_given_key() {
    let (bench, _) = bench(0);
    (0..2).for_each(|_| status(&bench, "pay mine", 409));
    let error = failure(bench.run(&recipe([with_key(keyed("pay"))], &[]), &[])).await;
    assert_eq!(error.history().calls[0].effect, Effect::Unknown);
    output(bench.run(&recipe([tolerating_a_conflict(with_key(keyed("pay")))], &[]), &[])).await;
}

#[tokio::test]
async fn a_given_key_makes_a_write_safe_to_repeat_too() {
    let ((bench, keys), job) = (bench(1), recipe([with_key(keyed("pay"))], &[]));
    (0..2).for_each(|_| bench.server.loses("pay mine"));
    failure(bench.saved(&job, &[])).await;
    output(bench.saved(&job, &[])).await;
    assert_eq!((keys.letters(), bench.server.calls().len()), ("---".into(), 3));
}

#[tokio::test]
async fn so_does_one_in_a_header_of_the_run_while_it_stays_the_same() {
    let ((bench, keys), job) = (bench(0), payments());
    let run = |key| bench.saved(&job, &["a"]).public_header("Idempotency-Key", key);
    bench.server.loses("pay a");
    failure(run("first")).await;
    assert_unknown(&failure(run("second")).await);
    assert_unknown(&failure(bench.saved(&job, &["a"])).await);
    output(run("first")).await;
    assert_eq!(*keys.1.lock().unwrap(), ["first", "first"]);
}

#[tokio::test]
async fn a_key_of_the_transport_is_not_replaced() {
    let (server, mut bench) = (http::Server::start(|_| http::Reply::json(json!({}))), Bench::new());
    let rest = Rest::new(&server.url).unwrap().public_header("Idempotency-Key", "mine");
    bench.client = Client::new(rest.unwrap());
    output(bench.run(&payments(), &["a"])).await;
    assert_eq!(server.requests()[0].headers["idempotency-key"], "mine");
}

#[tokio::test]
async fn a_given_key_is_not_sent_with_other_arguments() {
    let ((bench, _), job) = (bench(0), recipe([with_key(keyed("pay")).each("$input.names")], &[]));
    for calls in [2, 0] {
        let error = failure(bench.saved(&job, &["a", "a", "b"])).await;
        assert_says(&error, "has been sent with other arguments");
        assert_eq!(bench.server.calls().len(), calls);
    }
}

#[tokio::test]
async fn a_call_over_mcp_or_with_an_empty_key_is_not_retried() {
    let (mut over_mcp, mut empty) = (keyed("pay"), keyed("pay"));
    over_mcp.0.protocol = Protocol::Mcp;
    empty.0.fixed.insert("key".into(), "".into());
    for (part, call) in [(over_mcp, "pay"), (empty, "pay ")] {
        let (bench, keys) = bench(2);
        bench.server.loses(call);
        failure(bench.run(&recipe([part], &[]), &[])).await;
        assert_eq!(keys.letters(), "-");
    }
}

#[tokio::test]
async fn each_round_of_a_poll_has_another_key() {
    let ((bench, keys), mut part) = (bench(1), keyed("look").tool(|it| it.read_only = true));
    part.0.until = conditions(&["look.id == \"look\""]).to_vec();
    bench.server.answers("look", Ok(json!({ "id": "not yet" })));
    bench.server.loses("look");
    output(bench.run(&recipe([part], &[]), &[])).await;
    assert_eq!(keys.letters(), "ABB");
}

#[tokio::test]
async fn an_undo_in_doubt_is_resumed_with_its_own_key() {
    let (bench, keys) = bench(0);
    let job = recipe([keyed("pay").undone_by(keyed("refund"))], &[]);
    output(bench.saved(&job, &[])).await;
    bench.server.refuses("refund");
    bench.server.loses("refund");
    for is_undone in [false, false, true] {
        assert_eq!(bench.saved(&job, &[]).undo().await.is_ok(), is_undone);
    }
    assert_eq!(keys.letters(), "ABCC");
}

#[tokio::test]
async fn an_approval_holds_for_the_resumed_write() {
    let ((bench, keys), job) = (bench(0), recipe([keyed("pay").approved("Pay?")], &[]));
    bench.server.loses("pay");
    let approve = |_| std::future::ready(Some(Decision::approve("keeper")));
    failure(bench.saved(&job, &[]).approve_with(approve)).await;
    output(bench.saved(&job, &[])).await;
    assert_eq!(keys.letters(), "AA");
}

#[tokio::test]
async fn a_flow_retries_a_write_in_doubt_with_its_key_and_a_refused_one_with_another() {
    let ((bench, keys), pay) = (bench(0), keyed("pay"));
    let pay = pay.on_failure(&["pay#status == 503"], retry(3, None));
    let job = flow([pay.on_failure(&["pay#status == 402"], retry(3, None))], &[]);
    [402, 503, 402].into_iter().for_each(|it| status(&bench, "pay", it));
    bench.server.refuses("pay");
    failure(bench.saved(&job, &[])).await;
    output(bench.saved(&job, &[])).await;
    assert_eq!(keys.letters(), "ABBBB");
}

#[tokio::test]
async fn the_client_retries_where_no_branch_of_a_flow_names_the_status() {
    let (bench, keys) = bench(2);
    [503, 409].into_iter().for_each(|it| status(&bench, "pay", it));
    output(bench.run(&flow([keyed("pay").on_failure(&[], retry(1, None))], &[]), &[])).await;
    assert_eq!(keys.letters(), "AAA");
}

#[tokio::test]
async fn a_recording_has_no_key_and_answers_a_run_that_has_others() {
    let (mut bench, keys) = bench(0);
    let recording = bench.state.with_file_name("calls.json");
    bench.client = Client::new(keys.clone()).record(&recording);
    let recorded = output(bench.run(&payments(), &["a", "b"])).await;
    assert!(!fs::read_to_string(&recording).unwrap().contains(&keys.1.lock().unwrap()[0]));
    bench.client = Client::new(Replay::open(&recording).unwrap());
    assert_eq!(output(bench.run(&payments(), &["a", "b"])).await, recorded);
}
