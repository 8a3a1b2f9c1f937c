//! `x-approve`

use std::future::ready;
use std::sync::Arc;

use agentbind::__private::{Recipe, run_for_json};
use agentbind::history::{History, RunStatus};
use agentbind::recipe::{Approval, Cause, Decision, Outcome};
use serde_json::json;

use super::{Bench, Job, data, failure, output, read, recipe, runs, write};
use crate::describe::assert_says;

fn job() -> Arc<Recipe> {
    recipe([read("look"), write("add").each("$input.names").approved("Add to {look.id}?")], &[])
}

async fn waiting(job: Job<'_>) -> Approval {
    let Outcome::Waiting(approval) = job.or_waiting().await.unwrap() else {
        panic!("it has finished")
    };
    approval
}

#[tokio::test]
async fn a_run_waits_with_the_exact_calls_and_goes_on_once_they_are_approved() {
    let (job, bench) = (job(), Bench::new());
    let approval = waiting(bench.saved(&job, &["a", "b"])).await;
    let calls: Vec<_> =
        approval.calls.iter().map(|it| (it.element, it.arguments.as_str())).collect();
    assert_eq!(calls, [(Some(0), r#"{"name":"a"}"#), (Some(1), r#"{"name":"b"}"#)]);
    assert_eq!((&*approval.text, bench.server.calls()), ("Add to look?", vec!["look".to_owned()]));

    let before = std::fs::read(&bench.state).unwrap();
    assert_eq!(waiting(bench.saved(&job, &["a", "b"])).await, approval);
    assert_eq!(std::fs::read(&bench.state).unwrap(), before);
    assert_eq!(History::open(&bench.state).unwrap().waiting(), Some(&approval));

    approval.decide(&bench.state, &Decision::approve("first").because("planned")).unwrap();
    let second = approval.decide(&bench.state, &Decision::reject("second")).unwrap_err();
    assert_says(&second, "approved already, by first");
    output(bench.saved(&job, &["a", "b"])).await;
    assert_eq!(bench.server.calls(), ["add a", "add b"]);
    let decision = History::open(&bench.state).unwrap().approvals.remove(0).decision.unwrap();
    assert_eq!((&*decision.by, decision.comment.as_deref()), ("first", Some("planned")));
}

#[tokio::test]
async fn other_arguments_are_asked_about_again() {
    let (job, bench) = (job(), Bench::new());
    let stale = waiting(bench.saved(&job, &["a"])).await;
    let shown = waiting(bench.saved(&job, &["b"])).await;
    assert_says(
        &stale.decide(&bench.state, &Decision::approve("late")).unwrap_err(),
        "other calls",
    );
    shown.decide(&bench.state, &Decision::approve("someone")).unwrap();
    for names in [&["c"][..], &["b", "c"]] {
        assert_eq!(waiting(bench.saved(&job, names)).await.calls.len(), names.len());
    }
    assert_eq!(bench.server.calls(), ["look"]);
}

#[tokio::test]
async fn a_rejection_fails_the_run_for_good() {
    let (job, bench) = (job(), Bench::new());
    let rejection = Decision::reject("someone").because("not today");
    waiting(bench.saved(&job, &["a"])).await.decide(&bench.state, &rejection).unwrap();
    assert_eq!(History::open(&bench.state).unwrap().status, RunStatus::Failed);
    let eager = bench.saved(&job, &["a"]).approve_with(|_| ready(Some(Decision::approve("other"))));
    let error = failure(eager).await;
    assert!(
        matches!(error.cause(), Cause::Rejected(it) if it.comment == rejection.comment),
        "{error}"
    );
    assert_eq!(bench.server.calls(), ["look"]);
}

#[tokio::test]
async fn without_a_state_file_a_handler_decides_or_the_run_is_refused_at_once() {
    let (job, bench) = (job(), Bench::new());
    assert!(matches!(failure(bench.run(&job, &["a"])).await.cause(), Cause::NoApprover));
    assert!(bench.server.calls().is_empty());
    let silent = bench.run(&job, &["a"]).approve_with(|_| ready(None));
    assert!(matches!(failure(silent).await.cause(), Cause::NoApprover));
    output(bench.run(&job, &["a"]).approve_with(|_| ready(Some(Decision::approve("someone")))))
        .await;
    assert_eq!(bench.server.calls(), ["look", "look", "add a"]);
}

#[tokio::test]
async fn each_run_of_an_inner_recipe_needs_its_own_approval_even_for_equal_calls() {
    let inner = recipe([data("ok").maps("name", "$input.name").approved("Go?"), write("add")], &[]);
    let (job, bench) = (recipe([runs("all", &inner).each("$input.names")], &[]), Bench::new());
    for (place, sent) in [("all[0]/ok", 0), ("all[1]/ok", 1)] {
        let approval = waiting(bench.saved(&job, &["a", "a"])).await;
        assert_eq!((&*approval.place, bench.server.calls().len()), (place, sent));
        approval.decide(&bench.state, &Decision::approve("someone")).unwrap();
    }
    output(bench.saved(&job, &["a", "a"])).await;
    assert_eq!(bench.server.calls(), ["add"]);
}

#[tokio::test]
async fn a_secret_is_not_shown_and_only_one_that_is_fetched_again_may_differ() {
    let add = |path| {
        write("add").tool(|it| it.secrets.push("key".into())).maps("key", path).approved("Add?")
    };
    let (job, bench) = (recipe([add("$input.name")], &[]), Bench::new());
    let given =
        |key| run_for_json(&bench.client, &job, json!({ "name": key })).state_file(&bench.state);
    let approval = waiting(given("first-long-secret")).await;
    assert!(!approval.calls[0].arguments.as_str().contains("long"));
    approval.decide(&bench.state, &Decision::approve("someone")).unwrap();
    waiting(given("second-long-secret")).await;

    let (job, bench) =
        (recipe([read("login"), add("login.word")], &[("id", "add.id")]), Bench::new());
    bench.server.answers("login", Ok(json!({ "word": "first-long-secret" })));
    bench.server.answers("login", Ok(json!({ "word": "second-long-secret" })));
    waiting(bench.saved(&job, &[]))
        .await
        .decide(&bench.state, &Decision::approve("someone"))
        .unwrap();
    output(bench.saved(&job, &[])).await;
    assert_eq!(bench.server.calls(), ["login", "login", "add second-long-secret"]);
    assert!(!std::fs::read_to_string(&bench.state).unwrap().contains("long"));
}

#[tokio::test]
async fn a_fan_out_with_no_element_needs_no_text() {
    let job = recipe(
        [write("add").each("$input.names").approved("Add {join($input.names, \", \")}?")],
        &[],
    );
    assert_eq!(output(Bench::new().saved(&job, &[])).await, json!({ "add": [] }));
}

#[tokio::test]
async fn a_second_request_marks_the_writes_that_were_made() {
    let (job, bench) = (job(), Bench::new());
    bench.server.refuses("add typo");
    failure(
        bench
            .saved(&job, &["a", "typo"])
            .approve_with(|_| ready(Some(Decision::approve("someone")))),
    )
    .await;
    let calls = waiting(bench.saved(&job, &["a", "b"])).await.calls;
    assert_eq!(Vec::from_iter(calls.iter().map(|it| it.is_sent)), [true, false]);
}

#[tokio::test]
async fn the_write_that_made_a_secret_is_named_when_that_is_needed_after_the_wait() {
    let add = write("add")
        .tool(|it| it.secrets.push("key".into()))
        .maps("key", "make.word")
        .approved("Add?");
    let (job, bench) = (recipe([write("make"), add], &[("id", "add.id")]), Bench::new());
    bench.server.answers("make", Ok(json!({ "word": "first-long-secret" })));
    bench.server.answers("make", Ok(json!({ "word": "second-long-secret" })));
    waiting(bench.saved(&job, &[]))
        .await
        .decide(&bench.state, &Decision::approve("someone"))
        .unwrap();
    assert_eq!(failure(bench.saved(&job, &[]).allow_stand_ins()).await.step(), Some("make"));
    output(bench.saved(&job, &[]).allow_stand_ins().repeat("make")).await;
    assert_eq!(bench.server.calls(), ["make", "make", "add second-long-secret"]);
}
