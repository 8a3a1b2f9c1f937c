//! `x-undo`

use std::sync::Arc;

use agentbind::__private::Recipe;
use agentbind::history::{History, RunStatus};
use agentbind::recipe::Cause;
use agentbind::tool::Protocol;
use agentbind::transport;
use serde_json::json;

use super::{Bench, Part, failure, output, read, recipe, runs, write};
use crate::describe::assert_says;

fn remove() -> Part {
    write("remove").maps("id", "$result.id")
}

fn repository() -> Arc<Recipe> {
    let create = write("create").maps("name", "$input.name").undone_by(remove());
    recipe([create, write("hook").maps("name", "$input.name")], &[])
}

fn job() -> Arc<Recipe> {
    recipe(
        [write("org").undone_by(remove()), runs("repos", &repository()).each("$input.names")],
        &[],
    )
}

fn statuses(history: &History) -> Vec<String> {
    history.calls.iter().filter_map(|it| Some(format!("{} {}", it.place(), it.undo?))).collect()
}

#[tokio::test]
async fn each_write_that_took_effect_is_taken_back_latest_first_and_once() {
    let (job, bench, names) = (job(), Bench::new(), ["a", "b", "c"]);
    bench.server.refuses("create c");
    failure(bench.saved(&job, &names)).await;
    bench.server.calls();
    for expected in [&["remove create b", "remove create a", "remove org"][..], &[]] {
        let history = bench.saved(&job, &names).undo().await.unwrap();
        assert_eq!(bench.server.calls(), expected);
        let repos = [
            "repos[0]/create done",
            "repos[0]/hook missing",
            "repos[1]/create done",
            "repos[1]/hook missing",
        ];
        assert_eq!(statuses(&history), [&["org done"][..], &repos].concat());
    }
    let error = failure(bench.saved(&job, &names)).await;
    assert!(matches!(error.cause(), Cause::Undone { is_complete: true, .. }), "{error}");
    output(bench.saved(&job, &["a"]).again()).await;
    assert_eq!(bench.server.calls(), ["org", "create a", "hook a"]);
}

#[tokio::test]
async fn a_finished_run_has_no_output_once_an_undo_has_had_an_effect() {
    let (job, bench) = (job(), Bench::new());
    output(bench.saved(&job, &["a"])).await;
    for (refused, status) in
        [("remove create a", RunStatus::Finished), ("remove org", RunStatus::Failed)]
    {
        bench.server.refuses(refused);
        let error = bench.saved(&job, &["a"]).undo().await.unwrap_err();
        assert!(error.step().unwrap().ends_with(":undo"), "{error}");
        let history = History::open(&bench.state).unwrap();
        assert_eq!(
            (history.status, history.output.is_some()),
            (status, status == RunStatus::Finished)
        );
    }
    let error = failure(bench.saved(&job, &["a"]).again().reuse_output()).await;
    assert!(matches!(error.cause(), Cause::Undone { is_complete: false, .. }), "{error}");
    bench.server.calls();
    bench.saved(&job, &["a"]).undo().await.unwrap();
    assert_eq!(bench.server.calls(), ["remove org"]);
}

#[tokio::test]
async fn a_write_in_doubt_is_reported_and_taken_back_once_it_is_assumed_done() {
    let (job, bench) = (job(), Bench::new());
    bench.server.loses("create a");
    failure(bench.saved(&job, &["a"])).await;
    let error = bench.saved(&job, &["a"]).undo().await.unwrap_err();
    assert!(matches!(error.cause(), Cause::NotAllUndone { unknown: 1, .. }), "{error}");
    assert_eq!(statuses(error.history()), ["org done"]);

    bench.server.calls();
    let error = bench.saved(&job, &["a"]).assume_done("repos", None).undo().await.unwrap_err();
    assert_says(&error, "`$result.id` has no value");
    let result = Some(json!({ "id": 7 }).into());
    bench.saved(&job, &["a"]).assume_done("repos", result).undo().await.unwrap();
    assert_eq!(bench.server.calls(), ["remove 7"]);
}

#[tokio::test]
async fn a_write_in_doubt_that_had_no_effect_is_passed_over() {
    let (job, bench) = (job(), Bench::new());
    bench.server.loses("create a");
    failure(bench.saved(&job, &["a"])).await;
    bench.server.calls();
    bench.saved(&job, &["a"]).repeat("repos/create").undo().await.unwrap();
    bench.saved(&job, &["a"]).undo().await.unwrap();
    assert_eq!(bench.server.calls(), ["remove org"]);
}

#[tokio::test]
async fn an_undo_in_doubt_is_not_sent_again_unless_that_is_safe() {
    let (job, bench) = (job(), Bench::new());
    output(bench.saved(&job, &["a"])).await;
    bench.server.loses("remove create a");
    bench.saved(&job, &["a"]).undo().await.unwrap_err();
    bench.server.calls();
    let error = bench.saved(&job, &["a"]).undo().await.unwrap_err();
    assert!(matches!(error.cause(), Cause::UnknownOutcome), "{error}");
    bench.saved(&job, &["a"]).assume_done("repos/create:undo", None).undo().await.unwrap();
    assert_eq!(bench.server.calls(), ["remove org"]);
}

#[tokio::test]
async fn a_delete_that_finds_nothing_has_worked_only_if_one_was_in_doubt() {
    let mut delete =
        remove().tool(|it| (it.route, it.idempotent) = (Some("DELETE /all".into()), true));
    delete.0.protocol = Protocol::Rest;
    let (job, bench) = (recipe([write("org").undone_by(delete)], &[]), Bench::new());
    output(bench.saved(&job, &[])).await;
    let gone = || bench.server.answers("remove org", Err(transport::Error::http(404, "gone")));
    gone();
    bench.server.loses("remove org");
    gone();
    bench.saved(&job, &[]).undo().await.unwrap_err();
    bench.saved(&job, &[]).undo().await.unwrap_err();
    assert_eq!(statuses(&bench.saved(&job, &[]).undo().await.unwrap()), ["org done"]);
}

#[tokio::test]
async fn an_undo_that_is_written_later_needs_the_input_of_its_write() {
    let add = || write("add").each("$input.names");
    let (before, after) = (recipe([add()], &[]), recipe([add().undone_by(remove())], &[]));
    let bench = Bench::new();
    output(bench.saved(&before, &["a", "b"])).await;
    bench.server.calls();
    let error = bench.saved(&after, &["a", "c"]).undo().await.unwrap_err();
    assert_says(&error, "at element 1: its write cannot be taken back");
    assert_eq!(
        (History::open(&bench.state).unwrap().status, bench.server.calls().len()),
        (RunStatus::Finished, 0)
    );
    let history = bench.saved(&after, &["a"]).assume_done("add:undo", None).undo().await.unwrap();
    assert_eq!(
        (statuses(&history), bench.server.calls()),
        (vec!["add[0] done".into(), "add[1] done".into()], vec!["remove add a".into()])
    );
}

#[tokio::test]
async fn an_undo_has_the_values_that_its_write_saw_although_they_were_read_again() {
    let set = write("set").undone_by(write("restore").maps("to", "old.id"));
    let job = recipe(
        [write("first").maps("names", "$input.names"), read("old"), set, write("last")],
        &[],
    );
    let bench = Bench::new();
    bench.server.answers("old", Ok(json!({ "id": "before" })));
    bench.server.refuses("last");
    failure(bench.saved(&job, &["a"])).await;
    output(bench.saved(&job, &["b"]).repeat("first")).await;
    assert!(bench.server.calls().ends_with(&["old".into(), "last".into()]));
    bench.saved(&job, &[]).undo().await.unwrap();
    assert_eq!(bench.server.calls(), ["restore before"]);
}

#[tokio::test]
async fn a_write_whose_undo_is_known_to_lack_a_value_is_not_made() {
    let job =
        recipe([read("old"), write("set").undone_by(remove().maps("to", "old.missing"))], &[]);
    let bench = Bench::new();
    assert_says(
        &failure(bench.run(&job, &[])).await,
        "its `x-undo` could not be made: `old.missing` has no value",
    );
    assert_eq!(bench.server.calls(), ["old"]);
}

#[tokio::test]
async fn the_undo_of_a_recipe_that_finished_stands_for_all_inside_it() {
    let repos = runs("repos", &repository()).each("$input.names");
    let job = recipe(
        [repos.undone_by(write("purge").maps("name", "$item").maps("of", "$result.hook.id"))],
        &[],
    );
    let bench = Bench::new();
    bench.server.refuses("hook b");
    failure(bench.saved(&job, &["a", "b"])).await;
    bench.server.calls();
    let history = bench.saved(&job, &["a", "b"]).undo().await.unwrap();
    assert_eq!(bench.server.calls(), ["remove create b", "purge a hook a"]);
    assert!(statuses(&history).iter().all(|it| it.ends_with("done")));
}
