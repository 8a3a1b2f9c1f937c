//! What is refused before the first call.

use agentbind::Client;
use agentbind::recipe::{ExternalCall, Tier};
use agentbind::tool::Protocol;
use agentbind::transport::{Mcp, Rest};
use serde_json::{Value, json};

use crate::describe::*;
use crate::http::{Reply, Server};

/// Asserts that the first step is never called, and that it is once the client is `mended`.
async fn assert_refused(
    recipe: &'static RecipeInfo,
    input: Value,
    words: &str,
    mend: Option<fn(Client) -> Client>,
) {
    let mock = answering(recipe);
    let client = Client::new(mock.clone()).tier(Tier::ApiPro);
    let inputs = json!({ "last": input });
    let error = run(&client, recipe, inputs.clone()).await.unwrap_err();
    assert_says(&error, words);
    assert_eq!((called(&mock), &*error.not_run()[0]), (vec![], "first"));
    if let Some(mend) = mend {
        run(&mend(client), recipe, inputs).await.unwrap();
        assert_eq!(called(&mock), ["first", "last"]);
    }
}

fn ending(last: StepInfo) -> [StepInfo; 2] {
    [write("first"), last.after("first")]
}

#[tokio::test]
async fn tier_and_consent_are_checked() {
    let dear = recipe_with(ending(write("last")), |it| it.terms.tier = Some(Tier::ApiMax));
    assert_refused(dear, Value::Null, "needs the `api_max` tier", Some(|it| it.tier(Tier::ApiMax)))
        .await;
    let paid = recipe(ending(StepInfo { external_call: ExternalCall::ByoKey, ..write("last") }));
    assert_refused(paid, Value::Null, "needs your consent", Some(Client::allow_byo_key)).await;
}

#[tokio::test]
async fn a_rest_step_needs_a_route_or_a_move_to_mcp() {
    let lost = recipe(ending(StepInfo { protocol: Protocol::Rest, ..write("last") }));
    let server = Server::start(|_| Reply::json(json!({})));
    let mock = answering(lost);
    let client = Client::new(Rest::new(&server.url).unwrap()).transport(mock.clone());
    assert_says(&run(&client, lost, Value::Null).await.unwrap_err(), "no route");
    assert!(called(&mock).is_empty());
    run(&client.clone().route("last", "GET /x"), lost, Value::Null).await.unwrap();
    run(&client.over_mcp("last"), lost, Value::Null).await.unwrap();
    // A mock sends no request, so it needs no route.
    run(&Client::new(mock.clone()), lost, Value::Null).await.unwrap();
    assert_eq!(called(&mock), ["first", "first", "last", "first", "last"]);

    let unfilled = recipe(ending(rest("last", "GET /x/{id}")));
    assert_refused(unfilled, Value::Null, "needs `id`", None).await;

    let client = Client::new(answering(lost)).route("last", "/x");
    assert_says(&run(&client, lost, Value::Null).await.unwrap_err(), "route of `last` is wrong");
}

#[tokio::test]
async fn the_callers_input_is_checked_for_every_step() {
    let short = schema(json!({ "properties": { "q": { "maxLength": 2 } } }));
    let plain = recipe(ending(write("last").tool(|it| it.check_arguments = short)));
    assert_refused(plain, json!({ "q": "long" }), "wrong at `/q`", None).await;
    assert_refused(plain, json!([1]), "must be an object", None).await;

    let last = write("last").maps("m", "first.from");
    let mapped =
        recipe(ending(StepInfo { check_input: short, fixed_params: r#"{"f":1}"#, ..last }));
    assert_refused(mapped, json!({ "q": "long" }), "wrong at `/q`", None).await;
    assert_refused(mapped, json!({ "m": 1 }), "`m` is set by the step's `input_map`", None).await;
    assert_refused(mapped, json!({ "f": 1 }), "`f` is set by the step's `fixed_params`", None)
        .await;
}

#[tokio::test]
async fn max_symbols_holds_for_given_and_for_mapped_symbols() {
    let given = recipe_with(ending(write("last")), |it| it.terms.max_symbols = Some(2));
    assert_refused(given, json!({ "symbols": ["A", "B", "C"] }), "names 3 symbols", None).await;
    assert_refused(given, json!({ "peerSymbols": "A,B,C" }), "names 3 symbols", None).await;
    let within = json!({ "last": { "symbols": ["A", "B"], "fields": [1, 2, 3] } });
    run(&Client::new(answering(given)), given, within).await.unwrap();

    let steps = ending(write("last").maps("symbols", "first[*]"));
    let mapped = recipe_with(steps, |it| it.terms.max_symbols = Some(2));
    let mock = answering(mapped).on_json("first", |_| Ok(json!(["A", "B", "C"])));
    let error = run(&Client::new(mock.clone()), mapped, Value::Null).await.unwrap_err();
    assert_says(&error, "`max_symbols` is 2");
    assert_eq!(called(&mock), ["first"]);
}

#[tokio::test]
async fn every_transport_is_there_and_reachable_before_any_is_used() {
    let server = Server::start(|_| Reply::json(json!({})));
    let mixed = recipe([rest("first", "POST /pay"), write("last").after("first")]);
    let client = Client::new(Rest::new(&server.url).unwrap());
    assert_says(&run(&client, mixed, Value::Null).await.unwrap_err(), "no `mcp` transport");

    let folder = tempfile::tempdir().unwrap();
    let client =
        client.transport(Mcp::command(std::process::Command::new(folder.path().join("none"))));
    let error = run(&client, mixed, Value::Null).await.unwrap_err();
    assert_says(&error, "step `last` of recipe `sample` failed: nothing was sent: cannot start");
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn a_catalogs_own_transport_comes_before_the_general_one() {
    let of = |catalog, id| write(id).tool(|it| it.catalog = Some(String::from(catalog)));
    let recipe = recipe([of("one", "a"), of("two", "b"), write("c")]);
    let (general, special) = (answering(recipe), answering(recipe));
    let client = Client::new(general.clone()).catalog("two", special.clone());
    run(&client, recipe, Value::Null).await.unwrap();
    assert_eq!((called(&general), called(&special)), (vec!["a", "c"], vec!["b"]));
}
