use std::time::Duration;

use agentbind::Client;
use agentbind::recipe::{ExternalCall, Market, Status, Tier};
use agentbind::tool::RequestPart;
use agentbind::testing::Mock;
use agentbind::transport::Error;
use recipe_user::recipes::{self, screen_then_rate as recipe};
use recipe_user::tools::market::screen_stocks::{self, output::rows::Row};
use recipe_user::tools::{awkward, shop};
use serde_json::json;

fn market() -> Mock {
    let rows = [("A", 150.0), ("B", 20.0), ("C", 30.0)];
    let rows = rows.map(|(symbol, price)| Row { symbol: symbol.into(), price, ..Default::default() });
    Mock::new()
        .on(&screen_stocks::TOOL, move |_| Ok(screen_stocks::Output { rows: rows.to_vec(), ..Default::default() }))
        .on(&recipe::rate::TOOL, |args| Ok(json!(args.symbols)))
}

fn sendable<T: Send>(future: T) -> T {
    future
}

#[tokio::test]
async fn whole_and_a_step_at_a_time() {
    let mock = market();
    let client = Client::new(mock.clone());
    let screen = recipe::screen::Input { preset: "value".into() };

    let input = recipe::Input::new(screen.clone());
    let output: recipe::Output = sendable(recipe::run(&client, input)).await.unwrap();
    assert_eq!(*output.rate, json!(["A", "B"]));
    let args = screen_stocks::Args::builder().preset("value").market("us").build();
    assert_eq!(mock.calls_of(&screen_stocks::TOOL), [args]);

    let mut screened: recipe::screen::Output = recipe::screen::run(&client, screen).await.unwrap();
    screened.rows.retain(|row| row.price < 100.0);
    let rated = sendable(recipe::rate::run(&client, &screened, recipe::rate::Input::new()));
    assert_eq!(*rated.await.unwrap(), json!(["B", "C"]));
}

#[test]
fn steps_and_metadata() {
    let steps = recipe::Step::ALL.map(|step| format!("{step} calls {}", step.tool()));
    assert_eq!(steps, ["screen calls screen_stocks", "rate calls rate_stocks"]);
    assert!("rat".parse::<recipe::Step>().is_err());
    for step in recipes::awkward::Step::ALL {
        assert_eq!(step.id().parse(), Ok(step));
        assert_eq!(json!(step), step.id());
        assert_eq!(serde_json::from_value::<recipes::awkward::Step>(json!(step)).unwrap(), step);
    }

    let info = &recipes::research::RECIPE;
    assert_eq!((info.market, info.required_tier), (Some(Market::India), Tier::ApiPro));
    assert_eq!((info.status, info.is_async, info.llm_required), (Status::Partial, true, true));
    assert_eq!((info.max_symbols, info.guardrail), (Some(10), Some("Not advice.")));
    assert_eq!(recipes::research::Step::Launch.info().external_call, ExternalCall::ByoKey);
}

#[tokio::test]
async fn every_id_names_its_own_step() {
    use recipes::awkward as recipe;

    let mock = Mock::new()
        .on_json("echo", |args| Ok(args.clone()))
        .on(&awkward::r#type::TOOL, |args| Ok(json!(args)));
    let (ids, _) = recipe::Step::ALL.split_at(recipe::Step::ALL.len() - 2);
    let input = ids.iter().map(|step| (step.id(), json!({ "text": step.id() }))).collect();
    let input: recipe::Input = serde_json::from_value(input).unwrap();
    let output = recipe::run(&Client::new(mock), input).await.unwrap();
    assert_eq!((&*output.self_.text, &*output.r#type.text), ("self", "type"));
    assert_eq!(*output.reads, serde_json::Value::from_iter(ids.iter().map(|s| (s.id(), s.id()))));
    assert_eq!(output.waits.text, recipe::TITLE);
}

#[tokio::test]
async fn with_no_catalog_values_are_json_and_a_step_can_be_polled() {
    use recipes::research as recipe;

    let mut polls = 0;
    let mock = Mock::new().on(&recipe::launch::TOOL, |args| Ok(json!({ "id": args["preset"] }))).on(
        &recipe::poll::TOOL,
        move |args| {
            polls += 1;
            Ok(json!({ "job": args["job"], "polls": polls }))
        },
    );
    let client = Client::new(mock).allow_byo_key().route("get_job", "GET /jobs/{job}");
    let input = recipe::Input::new().launch(json!({ "preset": "deep" }));
    let third = recipe::poll::until(|job| job["polls"] == 3).every(Duration::from_millis(1));
    let output = recipe::run(&client, input).polling(third).await.unwrap();
    assert_eq!(*output.poll, json!({ "job": "deep", "polls": 3 }));
}

#[tokio::test]
async fn a_failed_run_resumes_with_typed_results() {
    let state = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("recipe-user.state.json");
    std::fs::remove_file(&state).ok();
    let input = recipe::Input::new(recipe::screen::Input::new("value"));

    let failing = Client::new(market().on(&recipe::rate::TOOL, |_| Err(Error::refused("closed"))));
    let error = recipe::run(&failing, input.clone()).state_file(&state).await.unwrap_err();
    assert_eq!(error.step(), Some(recipe::Step::Rate.id()));

    let mock = market();
    let client = Client::new(mock.clone());
    let output = recipe::run(&client, input).state_file(&state).repeat(recipe::Step::Rate).await;
    assert_eq!(output.unwrap().screen.rows.len(), 3);
    assert_eq!(mock.calls(), [("rate_stocks", json!({ "symbols": ["A", "B"] }))]);
}

#[tokio::test]
async fn an_operation_is_called_with_its_route_and_places() {
    let info = shop::amend_order::TOOL.info();
    assert_eq!((info.route.as_deref(), &*info.secrets), (Some("POST /orders/{id}"), &["pin".to_owned()][..]));
    let note = info.wire.placements.iter().find(|it| it.parameter == "body_note").unwrap();
    assert_eq!((note.part, &*note.wire_name), (RequestPart::Field, "note"));

    let mock = Mock::new().on_json("amendOrder", |args| Ok(json!({ "id": 7, "item": args["item"] })));
    let args = shop::amend_order::Args::builder().id(7).item("tea").pin("hunter2").build();
    assert!(!format!("{args:?}").contains("hunter2"));
    assert_eq!(shop::amend_order::call(&Client::new(mock), args).await.unwrap().item, "tea");
}

#[test]
fn null_in_an_optional_field_is_absent_in_a_result_and_wrong_in_arguments() {
    use agentbind::exact::{convert, from_value, to_value};
    use recipe_user::tools::people::greet::{Args, Output};

    let nameless = json!({ "name": null });
    let result = json!({ "id": 1, "person": nameless, "age": null, "note": null, "either": nameless });
    let output: Output = serde_json::from_str(&result.to_string()).unwrap();
    assert_eq!(to_value(&output), json!({ "id": 1, "person": {}, "either": {} }));
    assert!(from_value::<Output>(&json!({ "id": null })).is_err());

    let args = Args { person: Some(convert(&output.person.unwrap()).unwrap()), ..Args::default() };
    assert_eq!(to_value(&args), json!({ "person": {} }));
    let refused = from_value::<Args>(&json!({ "person": nameless })).unwrap_err();
    assert_eq!(refused.to_string(), "`/person/name`: must be a string, not null");
}
