//! What flows from one step to the next.

use agentbind::__private::run_step;
use agentbind::Client;
use agentbind::recipe::{Cause, Error, Mapping, StepInfo};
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
        (r#"a["rows"][*]["\u006e"]"#, None, json!([1, 3])),
        ("a.rows[3].t[1]", None, json!("z")),
        ("a.rows[*].n", None, json!([1, 3])),
        ("a.rows[*].t[*]", None, json!(["x", "y", "z"])),
        ("a.rows[*].t[0]", None, json!(["x"])),
        ("a.rows[*].t", None, json!([["x", "y"], [], [null, "z"]])),
        ("a.none[*].n", None, json!([])),
        ("a.rows[*].n", Some(2), json!([1, 3])),
        ("a.rows[*].t[*]", Some(1), json!(["x"])),
        ("a.rows[*].t", Some(1), json!([["x", "y"]])),
        ("a.rows", Some(1), rows.clone()),
    ] {
        let arguments = sent(Mapping::required("p", path), max_items, result.clone()).await;
        assert_eq!(arguments.unwrap(), json!({ "p": expected }), "{path}");
    }
    let empties = sent(Mapping::required("p", "a[*].t[*]"), None, json!([{ "t": [] }, {}])).await;
    assert_eq!(empties.unwrap(), json!({ "p": [] }));
}

#[tokio::test]
async fn no_value_omits_an_optional_parameter_and_fails_a_required_one() {
    let result = json!({ "null": null, "rows": [{}, { "n": null }], "text": "x", "mixed": [{ "t": ["x"] }, { "t": "y" }] });
    for (path, reason, may_omit) in [
        ("a.gone", "`a.gone` is absent", true),
        ("a.gone[*].n", "`a.gone` is absent", true),
        ("a.null.deeper", "`a.null` is null", true),
        ("a.rows[2]", "`a.rows[2]` is absent", true),
        ("a.rows[*].n", "no element of `a.rows`", false),
        ("a.text[*]", "`a.text` is a string, not an array", false),
        ("a.mixed[*].t[*]", "`a.mixed[*].t` is a string, not an array", false),
        ("a.mixed[*].t[0]", "`a.mixed[*].t` is a string, not an array", false),
        ("a.rows.n", "`a.rows` is an array, not an object", false),
    ] {
        let error = sent(Mapping::required("p", path), None, result.clone()).await.unwrap_err();
        assert_eq!(error.step(), Some("b"));
        assert_says(&error, &format!("`{path}` has no value: {reason}"));
        let optional = sent(Mapping::optional("p", path), None, result.clone()).await;
        assert_eq!(optional.ok(), may_omit.then(|| json!({})), "{path}");
    }
}

#[tokio::test]
async fn an_array_feeds_a_string_in_a_query_as_text() {
    let arguments = sent(Mapping::required("p", "a[*]").joined(), None, json!(["x", 1.0])).await;
    assert_eq!(arguments.unwrap(), json!({ "p": "x,1" }));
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
        let recipe = recipe_with(steps, |it| it.failure_fallback = Some("Ask a person."));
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
    let step = |edited| run_step::<Value>(&client, recipe, 1, vec![(0, edited)], Value::Null);
    assert_eq!(step(json!([{ "n": 2 }])).await.unwrap(), json!({ "from": "b" }));
    assert!(matches!(step(json!([{}])).await.unwrap_err().cause(), Cause::NoValue { .. }));
    assert_eq!(mock.calls(), [("b", json!({ "p": [2] }))]);
}
