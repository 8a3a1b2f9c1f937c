//! Filters, functions, `$index` and indexed parameters, in whole runs.

use std::fs;

use agentbind::Client;
use agentbind::recipe::{Cause, Error, Tolerated};
use agentbind::testing::Mock;
use agentbind::transport;
use agentbind_core::plan::{Key, Plan};
use serde_json::{Value, json};

use crate::describe::*;

/// A step that reads any of `list` and `each`. It comes first, so that a run gives its result.
fn sending(mappings: &[Mapping]) -> StepInfo {
    StepInfo { input_map: mappings.to_vec().leak(), has_gaps: true, ..write("send") }.after("each")
}

/// `each` is called for the issues, and fails for the second, which is tolerated.
async fn triage(
    each: &'static str,
    step: StepInfo,
    change: impl FnOnce(&mut Plan),
) -> Result<(Vec<Value>, String), Error> {
    let each = StepInfo {
        for_each: Some(each),
        input_map: vec![Mapping::required("n", "$item.n")].leak(),
        tolerate: &[Tolerated::Refused],
        has_gaps: true,
        ..read("each").after("list")
    };
    let list = json!({
        "issues": [{ "n": 1, "by": "ann" }, { "n": 2, "by": "bo" }, { "n": 3, "by": "ann" }, { "n": 4 }],
        "labels": [{ "id": 10, "name": "bug" }, { "id": 11, "name": "task" }],
    });
    let mock = Mock::new().on_json("list", move |_| Ok(list.clone()));
    let mock =
        mock.on_json("send", |_| Ok(json!({}))).on_json("each", |it| match it["n"].as_u64() {
            Some(2) => Err(transport::Error::refused("no")),
            n => Ok(json!({ "n": n, "kind": if n == Some(1) { "bug" } else { "task" } })),
        });
    let (client, recipe) =
        (Client::new(mock.clone()), recipe_with([step, each, read("list")], change));
    let (_, replies) = run(&client, recipe, Value::Null).with_replies().await?;
    let sent = mock.calls().into_iter().filter(|it| it.0 == "send").map(|it| it.1);
    Ok((sent.collect(), replies["send"].left_out().to_string()))
}

async fn sent(step: StepInfo) -> Result<Vec<Value>, Error> {
    triage("list.issues", step, |_| {}).await.map(|it| it.0)
}

#[tokio::test]
async fn an_element_is_paired_with_its_result_and_looks_up_a_row() {
    let label = "value(list.labels[?@.name == each[$index].kind].id)";
    let mappings = [Mapping::required("n", "$item.n"), Mapping::required("label", label)];
    let text = vec![Mapping::required("of", "{$item.n} of {length(list.issues)}")].leak();
    let step = StepInfo { for_each: Some("list.issues"), text, ..sending(&mappings) };
    let call = |n, label| json!({ "n": n, "label": label, "of": format!("{n} of 4") });
    let all = triage("list.issues", step, |_| {}).await.unwrap();
    assert_eq!(all, (vec![call(1, 10), call(3, 11), call(4, 11)], "1 skipped".to_owned()));

    let when = conditions(&["each[$index].kind == \"task\" && $item.by == list.issues[0].by"]);
    let some = triage("list.issues", StepInfo { when, ..step }, |_| {}).await.unwrap();
    assert_eq!(
        some,
        (vec![call(3, 11)], "2 skipped, 1 skipped on an unknown condition".to_owned())
    );
}

#[tokio::test]
async fn what_a_filter_leaves_out_on_an_unknown_test_is_counted_and_decides_no_condition() {
    let by_ann = "list.issues[?@.by == \"ann\"]";
    let fan_out =
        StepInfo { for_each: Some(by_ann), ..sending(&[Mapping::required("n", "$item.n")]) };
    let (calls, left_out) = triage(by_ann, fan_out, |_| {}).await.unwrap();
    assert_eq!((calls.len(), &*left_out), (2, "1 skipped on an unknown condition"));

    let step = sending(&[Mapping::required("n", "list.issues[?@.by == \"ann\"].n")]);
    let (calls, left_out) = triage(by_ann, step, |_| {}).await.unwrap();
    assert_eq!(calls, [json!({ "n": [1, 3] })]);
    assert_says(&left_out, "1 filtered with a test that was unknown");

    for (each, calls) in [(by_ann, 0), ("list.issues[?@.n != 2]", 1)] {
        let step = StepInfo { when: conditions(&["length(each[*]) > 1"]), ..sending(&[]) };
        assert_eq!(triage(each, step, |_| {}).await.unwrap().0.len(), calls, "{each}");
    }
}

#[tokio::test]
async fn a_function_with_no_value_stops_the_run_unless_the_recipe_says_otherwise() {
    for (path, expected) in [
        (
            "value(list.labels[?@.id == 9].id)",
            Err("with `value(list.labels[?@.id == 9].id)?` the call"),
        ),
        ("value(list.labels[?@.id == 9].id?)", Err("has no element")),
        ("value(list.labels[?@.id == 9].id)?", Ok(json!([{}]))),
        ("value(list.labels[*].id)?", Err("has 2 elements")),
        ("value(list.labels[?@.name == each[1].kind].id)?", Ok(json!([]))),
        ("join(list.issues[*].by, \"+\")?", Err("with `list.issues[*].by?` it would be sent")),
        ("join(list.issues[*].by?, \"+\")", Ok(json!([{ "p": "ann+bo+ann" }]))),
        ("length(each[*])", Ok(json!([{ "p": 3 }]))),
        ("length(each)", Err("with `each[*]` such elements would be left out")),
    ] {
        // The limit is for arrays that are sent.
        let step = StepInfo { max_items: Some(1), ..sending(&[Mapping::optional("p", path)]) };
        match expected {
            Ok(calls) => assert_eq!(json!(sent(step).await.unwrap()), calls, "{path}"),
            Err(words) => assert_says(&sent(step).await.unwrap_err(), words),
        }
    }
}

#[tokio::test]
async fn arrays_that_are_read_with_the_same_filter_keep_the_same_elements() {
    for (each, one, other, is_aligned) in [
        ("list.issues", "list.issues[?@.n < 4].n", "list.issues[?@.n < 4].by?", true),
        ("list.issues", "list.issues[?@.n > 1].n", "list.issues[?(@[\"n\"]>1)].by?", false),
        ("list.issues", "list.issues[?@.n > 1].n", "list.issues[?@.n > 2].by?", true),
        ("list.issues[?@.n > 2]", "list.issues[?@.n > 2].n", "each[*].kind", true),
        ("list.issues[?@.n > 1]", "list.issues[?@.n > 1].n", "each[*].kind", false),
        ("list.issues", "each[?@.n > 1].n", "each[?@.n > 1].kind", true),
    ] {
        let step = sending(&[Mapping::required("a", one), Mapping::required("b", other)]);
        match triage(each, step, |_| {}).await {
            Ok(_) => assert!(is_aligned, "{other}"),
            Err(error) => {
                assert!(!is_aligned && matches!(error.cause(), Cause::Misaligned { .. }), "{error}")
            }
        }
    }
}

#[tokio::test]
async fn indexes_in_a_name_build_arrays_in_which_no_element_is_missing() {
    let run = |first| {
        let mappings =
            [Mapping::required("e[1].n", "$item.n"), Mapping::optional("e[0].by", first)];
        let fixed_params = r#"{ "e": [null, { "tags": ["new"] }] }"#;
        let step =
            StepInfo { for_each: Some("list.issues[:1]"), fixed_params, ..sending(&mappings) };
        triage("list.issues", step, |plan| {
            for (setter, (index, field)) in
                plan.steps[0].setters.iter_mut().zip([(1, "n"), (0, "by")])
            {
                setter.nested =
                    vec![Key::Name("e".into()), Key::Index(index), Key::Name(field.into())];
            }
        })
    };
    let expected = json!({ "e": [{ "by": "bo" }, { "tags": ["new"], "n": 1 }] });
    assert_eq!(run("list.issues[1].by").await.unwrap().0, [expected]);
    assert_says(&run("list.issues[3].by?").await.unwrap_err(), "would lack an element");
}

#[tokio::test]
async fn a_poll_ends_on_a_condition_between_its_own_paths() {
    let until = conditions(&["length(job.tasks[?@.done]) == job.total"]);
    let polls = std::sync::atomic::AtomicUsize::new(0);
    let mock = Mock::new().on_json("job", move |_| {
        let done = polls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) > 0;
        Ok(json!({ "total": 2, "tasks": [{ "done": true }, { "done": done }] }))
    });
    let client = Client::new(mock.clone()).poll_every(std::time::Duration::from_millis(1));
    call(&client, StepInfo { until, ..read("job") }, json!({})).await.unwrap();
    assert_eq!(mock.calls().len(), 2);
}

fn vault() -> Mock {
    let rows = json!([{ "name": "first", "v": "hunter-one", "all": [{ "v": "hunter-two" }] }]);
    Mock::new().on_json("vault", move |_| Ok(json!({ "rows": rows })))
}

#[tokio::test]
async fn a_secret_that_passes_a_filter_or_a_function_is_in_no_file() {
    for (each, path, secret) in [
        (None, "vault.rows[?@.name == \"first\"].v", "hunter-one"),
        (None, "value(vault.rows[?@.name == \"first\"].v)", "hunter-one"),
        (None, "join(vault.rows[*].all[*].v, \":\")", "hunter-two"),
        (Some("vault.rows"), "value(vault.rows[?@.name == $item.name].v)", "hunter-one"),
        (Some("vault.rows[?@.name]"), "value($item.all[?@.v].v)", "hunter-two"),
        (Some("value(vault.rows[?@.name].all)"), "$item.v", "hunter-two"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let (state, recording) = (folder.path().join("state"), folder.path().join("calls"));
        let step = StepInfo {
            for_each: each,
            input_map: vec![Mapping::required("key", path)].leak(),
            ..write("use")
        };
        let step = step.after("vault").tool(|it| it.secrets = names(&["key"]));
        let mock = vault().on_json("use", |_| Ok(json!({})));
        let client = Client::new(mock.clone()).record(&recording);
        run(&client, recipe([step, read("vault")]), Value::Null).state_file(&state).await.unwrap();
        assert_says(&mock.calls()[1].1, secret);
        for text in [state, recording].map(|file| fs::read_to_string(file).unwrap()) {
            // What a filter only compares is no secret.
            assert!(!text.contains(secret) && text.contains("first"), "{path}: {text}");
        }
    }
}

#[tokio::test]
async fn a_filter_that_compares_a_lost_secret_has_it_read_again() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state");
    let login =
        write("login").maps("key", "vault.rows[0].v").tool(|it| it.secrets = names(&["key"]));
    let find =
        read("find").maps("names", "vault.rows[?search(@.v, \"hunter\")].name").after("login");
    let recipe = recipe([find, login, read("vault")]);
    let mock = vault().on_json("login", |_| Ok(json!({})));
    let failing = Client::new(mock.on_json("find", |_| Err(transport::Error::refused("no"))));
    run(&failing, recipe, Value::Null).state_file(&state).await.unwrap_err();

    let mock = vault().on_json("login", |_| Ok(json!({}))).on_json("find", |it| Ok(it.clone()));
    let found =
        run(&Client::new(mock.clone()), recipe, Value::Null).state_file(&state).await.unwrap();
    assert_eq!((found, called(&mock)), (json!({ "names": ["first"] }), vec!["vault", "find"]));
}
