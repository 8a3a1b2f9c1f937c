//! `builtin:data`, and recipes that run other recipes.

use std::sync::Arc;

use agentbind::__private::Recipe;
use agentbind::history::History;
use agentbind::recipe::Cause;
use serde_json::json;

use super::{Bench, data, failure, output, read, recipe, runs, write};
use crate::describe::assert_says;

fn repository() -> Arc<Recipe> {
    let create = write("create").maps("name", "$input.name");
    recipe([create, write("hook").maps("repo", "create.id")], &[("id", "create.id")])
}

fn repositories() -> Arc<Recipe> {
    let report = write("report").maps("ids", "repos[*].id");
    recipe([runs("repos", &repository()).each("$input.names"), report], &[("repos", "repos")])
}

#[tokio::test]
async fn data_maps_and_filters_without_a_call() {
    let rows = data("rows").each("$input.names").when("$item != \"b\"").maps("all", "$input.names");
    let (job, bench) =
        (recipe([rows], &[("kept", "rows[*].name"), ("rows", "rows")]), Bench::new());
    let row = json!({ "name": "a", "all": ["a", "b"] });
    assert_eq!(
        output(bench.saved(&job, &["a", "b"])).await,
        json!({ "kept": ["a"], "rows": [row, null] })
    );
    assert!(bench.server.calls().is_empty());
    assert_eq!(History::open(&bench.state).unwrap().output.unwrap().to_value()["rows"][0], row);
}

#[tokio::test]
async fn recipes_that_write_run_one_after_the_other() {
    let bench = Bench::new();
    let repos = json!([{ "id": "create a" }, { "id": "create b" }]);
    assert_eq!(output(bench.run(&repositories(), &["a", "b"])).await, json!({ "repos": repos }));
    let report = r#"report ["create a","create b"]"#;
    assert_eq!(
        bench.server.calls(),
        ["create a", "hook create a", "create b", "hook create b", report]
    );
}

#[tokio::test]
async fn an_inner_recipe_resumes_in_its_middle() {
    let (job, bench) = (repositories(), Bench::new());
    bench.server.refuses("hook create b");
    let error = failure(bench.saved(&job, &["a", "b"])).await;
    assert_eq!(
        (error.step(), error.place().as_deref()),
        (Some("repos/hook"), Some("repos[1]/hook"))
    );
    assert_says(&error, "step `repos[1]/hook` of recipe `job` failed");
    assert_eq!(error.not_run(), ["report"]);
    bench.server.calls();

    let left = bench.saved(&job, &["a", "b"]).dry_run().unwrap();
    assert_eq!((&*left[0].step, left[0].answered, left[0].to_send), ("repos", 3, Some(1)));
    output(bench.saved(&job, &["a", "b"])).await;
    assert_eq!(bench.server.calls(), ["hook create b", r#"report ["create a","create b"]"#]);
}

#[tokio::test]
async fn correcting_the_element_that_failed_goes_on_and_changing_a_finished_one_stops() {
    let (job, bench) = (repositories(), Bench::new());
    bench.server.refuses("create b d");
    failure(bench.saved(&job, &["a", "b d", "c"])).await;
    bench.server.calls();

    let error = failure(bench.saved(&job, &["z", "b", "c"])).await;
    assert!(matches!(error.cause(), Cause::Outdated { .. }), "{error}");
    assert_eq!(
        (error.place().as_deref(), bench.server.calls().len()),
        (Some("repos[0]/create"), 0)
    );

    output(bench.saved(&job, &["a", "b", "c"])).await;
    assert_eq!(
        bench.server.calls()[..4],
        ["create b", "hook create b", "create c", "hook create c"]
    );
}

#[tokio::test]
async fn a_write_in_doubt_inside_is_settled_by_either_name() {
    for name in ["repos", "repos/hook"] {
        let (job, bench) = (repositories(), Bench::new());
        bench.server.loses("hook create a");
        failure(bench.saved(&job, &["a"])).await;
        let error = failure(bench.saved(&job, &["a"])).await;
        assert!(matches!(error.cause(), Cause::UnknownOutcome), "{error}");
        bench.server.calls();
        output(bench.saved(&job, &["a"]).assume_done(name, None)).await;
        assert_eq!(bench.server.calls(), [r#"report ["create a"]"#]);
    }
}

#[tokio::test]
async fn a_bad_input_for_any_element_is_found_before_the_first_call() {
    let name = json!({ "properties": { "name": { "maxLength": 1 } } });
    let inner = recipe([write("create").maps("name", "$input.name").takes(name)], &[]);
    let (job, bench) = (recipe([runs("repos", &inner).each("$input.names")], &[]), Bench::new());
    let error = failure(bench.run(&job, &["a", "b", "long"])).await;
    assert_eq!(
        (error.place().as_deref(), bench.server.calls().len()),
        (Some("repos[2]/create"), 0)
    );
}

#[tokio::test]
async fn recipes_nest_and_each_run_has_its_own_place() {
    let inner = recipe([write("add").each("$input.names")], &[]);
    let middle = recipe([runs("teams", &inner).maps("names", "$input.names")], &[]);
    let job =
        recipe([runs("orgs", &middle).each("$input.names").maps("names", "$input.names")], &[]);
    let bench = Bench::new();
    let all = json!({ "teams": { "add": [{ "id": "add a" }, { "id": "add b" }] } });
    assert_eq!(output(bench.saved(&job, &["a", "b"])).await, json!({ "orgs": [all, all] }));
    let places: Vec<_> =
        History::open(&bench.state).unwrap().calls.iter().map(|it| it.place()).collect();
    let expected = [
        "orgs[0]/teams/add[0]",
        "orgs[0]/teams/add[1]",
        "orgs[1]/teams/add[0]",
        "orgs[1]/teams/add[1]",
    ];
    assert_eq!(places, expected);
}

#[tokio::test]
async fn nothing_stays_nothing_through_an_output() {
    let outputs = [("skipped", "never.id"), ("absent", "find.missing")];
    let inner = recipe([read("find"), read("never").when("find.missing")], &outputs);
    let reader = |path| recipe([runs("sub", &inner), write("send").maps("x", path)], &[]);
    let bench = Bench::new();
    assert_eq!(output(bench.run(&reader("sub.skipped"), &[])).await["send"], json!(null));
    assert_says(&failure(bench.run(&reader("sub.absent"), &[])).await, "`sub.absent` is absent");
    assert_eq!(bench.server.calls(), ["find", "find"]);
}

#[tokio::test]
async fn a_secret_that_passes_through_data_and_recipes_is_never_saved() {
    let source = recipe([read("login")], &[("key", "login.word")]);
    let secret = write("use").tool(|it| it.secrets.push("with".into()));
    let sink = recipe([write("first"), secret.maps("with", "$input.name")], &[]);
    let steps = [
        runs("in", &source),
        data("kept").maps("x", "in.key"),
        runs("out", &sink).maps("name", "kept.x"),
    ];
    let (job, bench) = (recipe(steps, &[("done", "out.first")]), Bench::new());
    bench
        .server
        .answers("login", Ok(json!({ "word": "correct-horse-battery", "user": "someone-plain" })));
    bench.server.refuses("first");
    failure(bench.saved(&job, &[])).await;
    let saved = std::fs::read_to_string(&bench.state).unwrap();
    assert!(!saved.contains("horse") && saved.contains("someone-plain"), "{saved}");

    bench.server.calls();
    bench.server.answers("login", Ok(json!({ "word": "another-long-word" })));
    output(bench.saved(&job, &[]).allow_stand_ins()).await;
    assert_eq!(bench.server.calls(), ["login", "first", "use another-long-word"]);
}

#[tokio::test]
async fn an_element_that_is_missing_inside_an_output_is_never_sent_as_null() {
    let ask = read("ask").each("$input.names").tolerant();
    let inner =
        recipe([ask], &[("ids", "ask[*].id"), ("count", "length(ask[*])"), ("first", "ask[0].id")]);
    let sub = || runs("sub", &inner).maps("names", "$input.names");
    let sends = |path| recipe([sub(), write("send").maps("x", path)], &[]);
    let bench = Bench::new();
    for (path, says) in [
        ("sub.ids[*]", "`sub.ids[0]` is absent"),
        ("sub.ids", "its `[0]` is nothing"),
        ("sub", "its `ids[0]` is nothing"),
    ] {
        bench.server.answers("ask a", Ok(json!({})));
        assert_says(&failure(bench.run(&sends(path), &["a", "b"])).await, says);
    }
    bench.server.answers("ask a", Ok(json!({})));
    assert_eq!(
        output(bench.run(&sends("sub.ids[*]?"), &["a", "b"])).await["send"]["id"],
        r#"send ["ask b"]"#
    );

    for condition in ["sub.ids", "sub.ids[*]", "sub.count > 0"] {
        let job = recipe([sub(), write("send").when(condition)], &[]);
        assert_eq!(output(bench.run(&job, &["a", "b"])).await["send"]["id"], "send");
        bench.server.refuses("ask a");
        assert_eq!(output(bench.run(&job, &["a", "b"])).await["send"], json!(null), "{condition}");
    }
}

#[tokio::test]
async fn a_fan_out_over_the_outputs_of_recipes_keeps_their_gaps() {
    let inner = recipe([read("find").when("$input.name != \"a\"")], &[("id", "find.id")]);
    for elements in ["subs", "subs[*]"] {
        let mut send = write("send").each(elements);
        send.0.setters.clear();
        let job =
            recipe([runs("subs", &inner).each("$input.names"), send.maps("x", "$item.id")], &[]);
        let sent = output(Bench::new().run(&job, &["a", "b"])).await["send"].clone();
        assert_eq!(sent, json!([null, { "id": "send find" }]));
    }
}

#[tokio::test]
async fn a_run_of_a_recipe_keeps_its_own_calls_when_its_element_moves() {
    let steps = [
        read("look").maps("name", "$input.name"),
        write("set").maps("to", "look.id"),
        write("receipt"),
    ];
    let job =
        recipe([runs("each", &recipe(steps, &[("id", "receipt.id")])).each("$input.names")], &[]);
    let bench = Bench::new();
    bench.server.answers("look a", Ok(json!({ "id": "before" })));
    bench.server.answers("receipt", Ok(json!({ "id": "of a" })));
    bench.server.refuses("look typo");
    failure(bench.saved(&job, &["a", "typo"])).await;
    bench.server.calls();
    let receipts = output(bench.saved(&job, &["new", "a"])).await["each"].clone();
    assert_eq!(receipts, json!([{ "id": "receipt" }, { "id": "of a" }]));
    assert_eq!(bench.server.calls(), ["look new", "set look new", "receipt"]);
}

#[tokio::test]
async fn a_write_inside_that_a_new_read_changes_stops_before_it_is_sent() {
    let inner =
        recipe([read("look").maps("name", "$input.name"), write("set").maps("to", "look.id")], &[]);
    let steps = [
        write("first").maps("names", "$input.names"),
        runs("each", &inner).each("$input.names"),
        write("last"),
    ];
    let (job, bench) = (recipe(steps, &[]), Bench::new());
    bench.server.answers("look a", Ok(json!({ "id": "before" })));
    bench.server.refuses("last");
    failure(bench.saved(&job, &["a"])).await;
    bench.server.calls();
    let error = failure(bench.saved(&job, &["a", "new"]).repeat("first")).await;
    assert!(matches!(error.cause(), Cause::Outdated { .. }), "{error}");
    assert_eq!(bench.server.calls()[1..], ["look a"]);
}

#[tokio::test]
async fn a_list_that_has_lost_an_element_leaves_a_condition_unknown_wherever_it_is_passed() {
    let keep = || read("keep").each("$input.names").tolerant();
    let named = || data("named").maps("all", "keep[*]").maps("other", "length($input.names)");
    let inner = recipe([write("delete").when("!$input.names[?@.id == \"keep a\"]")], &[]);
    let jobs = [
        recipe([keep(), named(), write("delete").when("!named.all[?@.id == \"keep a\"]")], &[]),
        recipe(
            [
                keep(),
                named(),
                data("again").maps("n", "length(named.all)"),
                write("delete").when("again.n < 2"),
            ],
            &[],
        ),
        recipe([keep(), runs("sub", &inner).maps("names", "keep[*]")], &[]),
    ];
    let bench = Bench::new();
    for job in &jobs {
        bench.server.refuses("keep a");
        output(bench.run(job, &["a", "b"])).await;
        assert_eq!(bench.server.calls(), ["keep a", "keep b"]);
        output(bench.run(job, &["b"])).await;
        assert_eq!(bench.server.calls(), ["keep b", "delete"]);
    }
    bench.server.refuses("keep a");
    output(
        bench.run(&recipe([keep(), named(), write("other").when("named.other")], &[]), &["a", "b"]),
    )
    .await;
    assert_eq!(bench.server.calls()[2], "other");
}
