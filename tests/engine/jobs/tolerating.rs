//! `x-tolerate: [failed]`

use agentbind::history::History;
use agentbind::recipe::Cause;
use serde_json::json;

use super::{Bench, failure, output, read, recipe, runs, write};
use crate::describe::assert_says;

#[tokio::test]
async fn any_failure_of_a_read_is_listed_with_its_cause_also_after_a_resume() {
    let ask = read("ask").each("$input.names").tolerant().gives(json!({ "required": ["id"] }));
    let (job, bench) = (recipe([ask, write("report").maps("ids", "ask[*].id")], &[]), Bench::new());
    let names = ["a", "b", "c"];
    bench.server.loses("ask a");
    bench.server.answers("ask b", Ok(json!({ "wrong": 1 })));
    bench.server.refuses(r#"report ["ask c"]"#);
    let first = failure(bench.saved(&job, &names)).await.history().tolerated.clone();
    assert_eq!(first.iter().map(|it| &*it.place).collect::<Vec<_>>(), ["ask[0]", "ask[1]"]);
    assert_says(&first[0].cause, "lost");
    assert_says(&first[1].cause, "does not fit the output schema");

    bench.server.calls();
    let (result, tolerated) = bench.saved(&job, &names).with_tolerated().await.unwrap();
    assert_eq!(bench.server.calls(), [r#"report ["ask c"]"#]);
    let history = History::open(&bench.state).unwrap();
    assert_eq!((&tolerated, &history.tolerated), (&first, &first));
    assert_eq!(result["ask"], json!([null, null, { "id": "ask c" }]));
    assert_eq!(history.output.unwrap().get("ask").as_ref(), Some(&result["ask"]));
}

#[tokio::test]
async fn a_write_is_tolerated_only_if_it_cannot_have_had_an_effect() {
    let add = write("add").each("$input.names").tolerant().gives(json!({ "required": ["id"] }));
    let (job, bench) = (recipe([add], &[]), Bench::new());
    bench.server.answers("add a", Ok(json!({})));
    assert!(matches!(failure(bench.run(&job, &["a"])).await.cause(), Cause::Result { .. }));

    bench.server.refuses("add a");
    bench.server.loses("add b");
    assert_eq!(failure(bench.saved(&job, &["a", "b"])).await.element(), Some(1));
    // The refusal of the repeat says nothing of the attempt before it.
    bench.server.refuses("add b");
    assert_eq!(failure(bench.saved(&job, &["a", "b"]).repeat("add")).await.element(), Some(1));
}

#[tokio::test]
async fn a_recipe_is_tolerated_only_until_it_has_written() {
    let named = |step: super::Part| step.maps("name", "$input.name");
    let inner = recipe(
        [named(read("look")), write("create").maps("id", "look.id"), named(read("check"))],
        &[("id", "create.id")],
    );
    let (job, bench) =
        (recipe([runs("repos", &inner).each("$input.names").tolerant()], &[]), Bench::new());
    let names = ["a", "b", "c", "d"];
    bench.server.loses("look a");
    bench.server.answers("look b", Ok(json!({})));
    bench.server.refuses("create look c");
    bench.server.refuses("check d");
    let error = failure(bench.saved(&job, &names)).await;
    assert_eq!(error.place().as_deref(), Some("repos[3]/check"));
    let tolerated = &error.history().tolerated;
    assert_eq!(
        tolerated.iter().map(|it| &*it.place).collect::<Vec<_>>(),
        ["repos[0]", "repos[1]", "repos[2]"]
    );
    assert_says(&tolerated[1].cause, "`repos[1]/create` failed: `look.id` has no value");

    bench.server.calls();
    assert_eq!(
        output(bench.saved(&job, &names)).await["repos"],
        json!([null, null, null, { "id": "create look d" }])
    );
    assert_eq!(bench.server.calls(), ["check d"]);
}
