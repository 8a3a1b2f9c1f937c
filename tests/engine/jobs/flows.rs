//! Plans whose steps run one at a time, with criteria and branches.

use std::sync::Arc;

use agentbind::__private::Recipe;
use agentbind::history::History;
use agentbind::recipe::Cause;
use agentbind::transport::{self, Reply};
use agentbind_core::plan::{Assertion, Branch, Criterion, Flow, Then};
use agentbind_core::recipe::condition::Condition;
use serde_json::json;

use super::{Bench, Part, failure, output, read, recipe, runs, write};
use crate::describe::assert_says;

fn criteria(texts: &[&str]) -> Vec<Criterion> {
    let criterion = |text: &&str| Criterion {
        written: (*text).to_owned(),
        assertion: Assertion::Simple(Condition::parse(text).unwrap()),
    };
    texts.iter().map(criterion).collect()
}

fn branch(texts: &[&str], then: Then) -> Branch {
    let statuses = texts.iter().filter_map(|it| it.split_once("#status == ")?.1.parse().ok());
    Branch { name: "way".to_owned(), criteria: criteria(texts), statuses: statuses.collect(), then }
}

pub fn retry(limit: u32, first: Option<usize>) -> Then {
    Then::Retry { after_ms: 0, limit, first }
}

impl Part {
    fn flow(mut self, change: impl FnOnce(&mut Flow)) -> Self {
        change(self.0.flow.get_or_insert_default());
        self
    }

    fn succeeds(self, text: &str) -> Self {
        self.flow(|it| it.success.extend(criteria(&[text])))
    }

    fn on_success(self, texts: &[&str], then: Then) -> Self {
        self.flow(|it| it.on_success.push(branch(texts, then)))
    }

    pub fn on_failure(self, texts: &[&str], then: Then) -> Self {
        self.flow(|it| it.on_failure.push(branch(texts, then)))
    }
}

/// Each step is followed by the next.
pub fn flow<const N: usize>(parts: [Part; N], outputs: &[(&str, &str)]) -> Arc<Recipe> {
    let mut next = 1..;
    let parts = parts.map(|part| part.flow(|it| it.next = next.next().filter(|&it| it < N)));
    let mut recipe = Arc::into_inner(recipe(parts, outputs)).unwrap();
    recipe.plan.start = Some(0);
    recipe.plan.steps.iter_mut().for_each(|step| step.depends_on.clear());
    Arc::new(recipe)
}

pub fn status(bench: &Bench, call: &str, status: u16) {
    let reply = Reply::new(json!({ "why": "busy" })).with_status(status);
    bench.server.answers(call, Err(transport::Error::http(status, "no").with_reply(reply)));
}

#[tokio::test]
async fn a_success_ends_jumps_or_goes_on_and_the_output_has_only_its_fields() {
    let look = read("look").succeeds("look#status == 201");
    let look = look
        .on_success(&["look.id == \"END\""], Then::End)
        .on_success(&["look.id == \"jump\""], Then::Goto(2));
    let (job, bench) =
        (flow([look, write("middle"), write("last")], &[("middle", "middle.id")]), Bench::new());
    for (id, calls, middle) in
        [("end", 1, json!(null)), ("jump", 2, json!(null)), ("on", 3, json!("middle"))]
    {
        bench.server.answers("look", Ok(json!({ "id": id })));
        assert_eq!(output(bench.run(&job, &[])).await, json!({ "middle": middle }));
        assert_eq!(bench.server.calls().len(), calls);
    }
    assert_eq!(output(bench.run(&flow([read("look")], &[]), &[])).await, json!({}));
}

#[tokio::test]
async fn retries_are_spent_before_later_branches_get_their_turn() {
    let look = read("look")
        .on_failure(&["look#status == 503"], retry(2, None))
        .on_failure(&["look.why == \"busy\""], Then::Goto(2));
    let (job, bench) = (flow([look, read("skipped"), write("report")], &[]), Bench::new());
    (0..3).for_each(|_| status(&bench, "look", 503));
    let client = bench.client.clone().retries(3);
    let run = agentbind::__private::run_for_json(&client, &job, json!({}));
    let (_, tolerated) = run.with_tolerated().await.unwrap();
    assert_eq!(bench.server.calls(), ["look", "look", "look", "report"]);
    assert_eq!(Vec::from_iter(tolerated.iter().map(|it| &*it.place)), ["look[2]"]);
}

#[tokio::test]
async fn a_write_that_may_have_had_an_effect_is_retried_only_for_a_status_that_is_named() {
    let job = |texts| {
        flow([write("book").succeeds("book.id == \"book\"").on_failure(texts, retry(3, None))], &[])
    };
    let bench = Bench::new();
    bench.server.answers("book", Ok(json!({ "id": "other" })));
    assert_says(
        &failure(bench.run(&job(&[]), &[])).await,
        "does not meet `book.id == \"book\"`; the action `way` would repeat",
    );
    status(&bench, "book", 503);
    assert!(matches!(failure(bench.saved(&job(&[]), &[])).await.cause(), Cause::NotRetried { .. }));
    assert!(matches!(failure(bench.saved(&job(&[]), &[])).await.cause(), Cause::UnknownOutcome));
    bench.server.loses("book");
    assert!(matches!(failure(bench.run(&job(&[]), &[])).await.cause(), Cause::Call(_)));
    assert_eq!(bench.server.calls().len(), 3);

    for (code, texts) in [(429, &[][..]), (503, &["book#status == 503"])] {
        status(&bench, "book", code);
        output(bench.run(&job(texts), &[])).await;
        assert_eq!(bench.server.calls().len(), 2);
    }
}

#[tokio::test]
async fn nor_does_a_jump_back_repeat_an_earlier_write_without_that() {
    let job = |texts| flow([write("book"), write("pay").on_failure(texts, Then::Goto(0))], &[]);
    let bench = Bench::new();
    status(&bench, "pay", 402);
    assert_eq!(failure(bench.run(&job(&[]), &[])).await.step(), Some("book"));
    assert_eq!(bench.server.calls(), ["book", "pay"]);
    status(&bench, "pay", 402);
    output(bench.run(&job(&["pay#status == 402"]), &[])).await;
    assert_eq!(bench.server.calls(), ["book", "pay", "book", "pay"]);
}

#[tokio::test]
async fn nor_does_the_success_of_a_step_in_between_but_a_retry_does_not_end_a_loop() {
    let book = write("book").succeeds("book.id == \"other\"").on_failure(&[], Then::Goto(1));
    let (job, bench) =
        (flow([book, read("refresh").on_success(&[], Then::Goto(0))], &[]), Bench::new());
    assert!(matches!(failure(bench.run(&job, &[])).await.cause(), Cause::NotRetried { .. }));
    assert_eq!(bench.server.calls(), ["book", "refresh"]);

    let look = read("look")
        .on_failure(&[], retry(1, None))
        .on_success(&["look.id == \"more\""], Then::Goto(0));
    status(&bench, "look", 503);
    bench.server.answers("look", Ok(json!({ "id": "more" })));
    output(bench.run(&flow([write("add"), look], &[]), &[])).await;
    assert_eq!(bench.server.calls(), ["add", "look", "look", "add", "look"]);
}

#[tokio::test]
async fn the_client_does_not_retry_a_status_that_the_step_expects() {
    let bench = Bench::new();
    let client = bench.client.clone().retries(1).max_retry_wait(std::time::Duration::ZERO);
    for (expected, calls) in [("book#status == 429", 1), ("book#status == 200", 2)] {
        status(&bench, "book", 429);
        let job = flow([write("book").succeeds(expected)], &[]);
        _ = agentbind::__private::run_for_json(&client, &job, json!({})).await;
        assert_eq!(bench.server.calls().len(), calls, "{expected}");
    }
}

#[tokio::test]
async fn a_retry_runs_another_step_first_and_comes_back() {
    let fetch = read("fetch")
        .on_failure(&["fetch#status == 401"], retry(1, Some(1)))
        .on_success(&[], Then::End);
    let (job, bench) = (
        flow([fetch, write("login").on_success(&[], Then::End)], &[("id", "fetch.id")]),
        Bench::new(),
    );
    status(&bench, "fetch", 401);
    assert_eq!(output(bench.run(&job, &[])).await["id"], "fetch");
    assert_eq!(bench.server.calls(), ["fetch", "login", "fetch"]);
}

#[tokio::test]
async fn a_failing_status_succeeds_only_if_a_criterion_looks_at_it() {
    let bench = Bench::new();
    let job = |text| flow([read("look").succeeds(text)], &[("why", "look.why")]);
    (0..2).for_each(|_| status(&bench, "look", 404));
    assert_eq!(output(bench.run(&job("look#status == 404"), &[])).await["why"], "busy");
    assert!(matches!(
        failure(bench.run(&job("look.why == \"busy\""), &[])).await.cause(),
        Cause::Call(_)
    ));
}

#[tokio::test]
async fn a_loop_resumes_at_its_visit_and_has_a_limit() {
    let add =
        write("add").maps("after", "add?.id").on_success(&["length(add.id) < 12"], Then::Goto(0));
    let (job, bench) = (flow([add], &[("id", "add.id")]), Bench::new());
    bench.server.refuses("add add add");
    assert_says(&failure(bench.saved(&job, &[])).await, "failed at visit 3");
    bench.server.calls();
    assert_eq!(output(bench.saved(&job, &[])).await["id"], "add add add add");
    assert_eq!(bench.server.calls(), ["add add add", "add add add add"]);
    assert_eq!(History::open(&bench.state).unwrap().calls.last().unwrap().place(), "add[3]");

    let endless = flow([read("look").on_success(&[], Then::Goto(0))], &[]);
    assert!(matches!(
        failure(bench.run(&endless, &[])).await.cause(),
        Cause::TooManyVisits { limit: 1000, .. }
    ));
}

#[tokio::test]
async fn an_edited_write_stops_a_resumed_flow_by_name_and_so_does_another_way() {
    let add = || write("add").maps("names", "$input.names");
    let (job, bench) = (flow([read("look"), add(), read("check")], &[]), Bench::new());
    bench.server.refuses("check");
    failure(bench.saved(&job, &["a"])).await;
    bench.server.calls();
    assert_says(&failure(bench.saved(&job, &["b"])).await, "with another `names`");
    let other = flow([read("look").on_success(&[], Then::Goto(2)), add(), read("check")], &[]);
    assert!(matches!(failure(bench.saved(&other, &["a"])).await.cause(), Cause::Outdated { .. }));
    assert_eq!(bench.server.calls(), ["check"]);
}

#[tokio::test]
async fn an_inner_flow_that_fails_takes_a_branch_and_is_retried_only_if_it_has_not_written() {
    let inner = flow([read("look"), write("add"), read("check")], &[("id", "add.id")]);
    let sub = runs("sub", &inner)
        .succeeds("sub#status == 200")
        .on_failure(&["sub#status == 503"], retry(1, None));
    let (job, bench) = (
        flow(
            [sub.on_success(&[], Then::End).on_failure(&[], Then::Goto(1)), write("report")],
            &[("id", "sub.id")],
        ),
        Bench::new(),
    );
    status(&bench, "look", 503);
    assert_eq!(output(bench.saved(&job, &[])).await["id"], "add");
    assert_eq!(History::open(&bench.state).unwrap().calls[2].place(), "sub[1]/add");
    status(&bench, "check", 503);
    assert!(matches!(failure(bench.run(&job, &[])).await.cause(), Cause::NotRetried { .. }));
    bench.server.calls();
    status(&bench, "check", 404);
    assert_eq!(output(bench.run(&job, &[])).await["id"], json!(null));
    assert_eq!(bench.server.calls(), ["look", "add", "check", "report"]);
}

#[tokio::test]
async fn what_the_input_decides_is_checked_before_the_first_call_and_a_step_that_never_ran_is_not_sent()
 {
    let add = write("add")
        .maps("names", "$input.names")
        .takes(json!({ "properties": { "names": { "minItems": 1 } } }));
    let bench = Bench::new();
    assert_eq!(
        failure(bench.run(&flow([write("first"), add], &[]), &[])).await.step(),
        Some("add")
    );
    let job = flow(
        [
            read("look").on_success(&[], Then::Goto(2)),
            read("find"),
            write("add").maps("id", "find.id"),
        ],
        &[],
    );
    assert_says(&failure(bench.run(&job, &[])).await, "it reads `find.id`, which was skipped");
    assert_eq!(bench.server.calls(), ["look"]);
}
