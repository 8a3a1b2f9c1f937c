//! What flows from one step to the next.

use agentbind::__private::run_step;
use agentbind::Client;
use agentbind::recipe::{Cause, Error};
use serde_json::{Value, json};

use crate::describe::*;

/// The arguments that a step with this one mapping is sent, after `a` gives `result`.
async fn sent(mapping: Mapping, max_items: Option<usize>, result: Value) -> Result<Value, Error> {
    let recipe = recipe([read("a"), StepInfo { max_items, ..read("b").mapping(mapping) }]);
    let mock = answering(recipe).on_json("a", move |_| Ok(result.clone()));
    run(&Client::new(mock.clone()), recipe, Value::Null).await?;
    Ok(mock.calls().remove(1).1)
}

#[tokio::test]
async fn paths_follow_the_rules() {
    let rows = json!([{ "n": 1, "t": ["x", "y"] }, { "n": null, "t": [] }, 7, { "n": 3, "t": [null, "z"] }]);
    let result = json!({ "rows": rows, "none": [], "no": false, "Market Cap": 0, "0": "key", "@odata.nextLink": { "": 1, "a\"]": 2 } });
    for (path, max_items, expected) in [
        ("a", None, result.clone()),
        ("a.no", None, json!(false)),
        ("a.Market Cap", None, json!(0)),
        ("a.0", None, json!("key")),
        (r#"a["@odata.nextLink"][""]"#, None, json!(1)),
        (r#"a["@odata.nextLink"]["a\"]"]"#, None, json!(2)),
        (r#"a["rows"][*]["\u006e"]?"#, None, json!([1, 3])),
        ("a.rows[3].t[1]", None, json!("z")),
        ("a.rows[-1].t[-1]", None, json!("z")),
        ("a.rows[:1].n", None, json!([1])),
        ("a.rows[-1:].n", None, json!([3])),
        ("a.rows[1:9].n?", None, json!([3])),
        ("a.rows[9:]", None, json!([])),
        ("a.rows[*].n?", None, json!([1, 3])),
        ("a.rows[*].t[*]?", None, json!(["x", "y", "z"])),
        ("a.rows[*].t[0]?", None, json!(["x"])),
        ("a.rows[*].t?", None, json!([["x", "y"], [], [null, "z"]])),
        ("a.none[*].n", None, json!([])),
        ("a.gone ?? a.rows[1].n ?? a.no", None, json!(false)),
        (r#"a.gone ?? { "a": [] }"#, None, json!({ "a": [] })),
        ("a.rows[*].n?", Some(2), json!([1, 3])),
        ("a.rows[*].t[*]", Some(1), json!(["x"])),
        ("a.rows[*].t", Some(1), json!([["x", "y"]])),
        ("a.rows", Some(1), rows.clone()),
    ] {
        let arguments = sent(Mapping::required("p", path), max_items, result.clone()).await;
        assert_eq!(arguments.unwrap(), json!({ "p": expected }), "{path}");
    }
    let empties = sent(Mapping::required("p", "a[*].t[*]?"), None, json!([{ "t": [] }, {}])).await;
    assert_eq!(empties.unwrap(), json!({ "p": [] }));
}

#[tokio::test]
async fn a_missing_value_stops_the_run_unless_a_mark_leaves_it_out() {
    let result = json!({ "null": null, "rows": [{}, { "n": null }], "text": "x", "mixed": [{ "t": ["x"] }, { "t": "y" }] });
    for (path, reason, with_mark) in [
        ("a.gone", "`a.gone` is absent", Some(json!({}))),
        ("a.null", "it is null, and no schema", Some(json!({}))),
        ("a.gone[*].n", "`a.gone` is absent", Some(json!({}))),
        ("a.null.deeper", "`a.null` is null", Some(json!({}))),
        ("a.rows[2]", "`a.rows[2]` is absent", Some(json!({}))),
        ("a.rows[-3]", "`a.rows[-3]` is absent", Some(json!({}))),
        ("a.rows[*].n", "`a.rows[0].n` is absent", Some(json!({ "p": [] }))),
        ("a.rows[1:].n", "`a.rows[1].n` is null", Some(json!({ "p": [] }))),
        ("a.text[*]", "`a.text` is a string, not an array", None),
        ("a.mixed[*].t[*]", "`a.mixed[1].t` is a string, not an array", None),
        ("a.mixed[*].t[0]", "`a.mixed[1].t` is a string, not an array", None),
        ("a.rows.n", "`a.rows` is an array, not an object", None),
    ] {
        for mapping in [Mapping::required("p", path), Mapping::optional("p", path)] {
            let error = sent(mapping, None, result.clone()).await.unwrap_err();
            assert_eq!(error.step(), Some("b"));
            assert_says(&error, &format!("`{path}` has no value for `p`: {reason}"));
        }
        let marked = Mapping::optional("p", format!("{path}?").leak());
        assert_eq!(sent(marked, None, result.clone()).await.ok(), with_mark, "{path}");
    }
}

#[tokio::test]
async fn a_fallback_does_not_cover_up_what_is_damaged() {
    for path in ["a.rows[*].n ?? []", "a.rows.n ?? 1"] {
        let result = json!({ "rows": [{ "n": 1 }, {}] });
        let error = sent(Mapping::optional("p", path), None, result).await.unwrap_err();
        assert!(matches!(error.cause(), Cause::NoValue { .. }), "{error}");
    }
}

#[tokio::test]
async fn an_array_feeds_a_string_in_a_query_as_text() {
    let arguments = sent(Mapping::required("p", "a[*]").joined(), None, json!(["x", 1.0])).await;
    assert_eq!(arguments.unwrap(), json!({ "p": "x,1" }));
    for (array, words) in
        [(json!([]), "is empty"), (json!(["a,b"]), "delimiter"), (json!([1, null]), "null")]
    {
        let error = sent(Mapping::optional("p", "a").joined(), None, array).await.unwrap_err();
        assert_says(&error, words);
    }
}

#[tokio::test]
async fn the_caller_the_map_and_the_fixed_parameters_meet_in_one_object() {
    let second = StepInfo { fixed_params: r#"{"f":null}"#, ..write("b").maps("m", "a.from") };
    let recipe = recipe([second, read("a")]);
    let mock = answering(recipe);
    run(&Client::new(mock.clone()), recipe, json!({ "b": { "c": 1 } })).await.unwrap();
    assert_eq!(mock.calls(), [("a", json!({})), ("b", json!({ "c": 1, "m": "a", "f": null }))]);
}

#[tokio::test]
async fn a_result_that_dooms_a_later_step_stops_the_run_before_another_is_paid_for() {
    let numbers = schema(json!({ "properties": { "p": { "type": "number" } } }));
    for (first, last, failed) in [
        (returning(write("a"), json!({ "required": ["rows"] })), write("c"), "a"),
        (write("a"), write("c").maps("p", "a.rows"), "c"),
        (write("a"), write("c").maps("p", "a.from").tool(|it| it.check_arguments = numbers), "c"),
    ] {
        let steps = [first, write("paid"), last.after("paid")];
        let recipe = recipe_with(steps, |it| it.terms.fallback = Some("Ask a person.".into()));
        let mock = answering(recipe);
        let error = run(&Client::new(mock.clone()), recipe, Value::Null).await.unwrap_err();
        assert_eq!((error.step(), called(&mock)), (Some(failed), vec!["a"]), "{error}");
        assert_eq!(Value::from(error.results().clone()), json!({ "a": { "from": "a" } }));
        assert_eq!(error.not_run()[0], "paid");
        assert_eq!(error.fallback(), Some("Ask a person."));
        assert_says(&error, "(fallback: Ask a person.)");
    }
}

#[tokio::test]
async fn a_lone_step_reads_the_outputs_that_it_is_handed() {
    let recipe = recipe([read("a"), read("b").maps("p", "a[*].n"), read("c").maps("p", "a.gone")]);
    let mock = answering(recipe);
    let client = Client::new(mock.clone());
    let step = |edited| {
        run_step::<Value, String>(
            &client,
            recipe,
            1,
            vec![(0, agentbind::transport::Reply::new(edited))],
            Default::default(),
            |it| it.take(1),
        )
    };
    assert_eq!(step(json!([{ "n": 2 }])).await.unwrap(), json!({ "from": "b" }));
    assert!(matches!(step(json!([{}])).await.unwrap_err().cause(), Cause::NoValue { .. }));
    assert_eq!(mock.calls(), [("b", json!({ "p": [2] }))]);
}
