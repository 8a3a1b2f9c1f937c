use zoo_user::agentbind::exact::{self, json};
use zoo_user::agentbind::testing::Mock;
use zoo_user::agentbind::{Client, transport};
use zoo_user::recipes::{research, screen_then_rate as recipe};
use zoo_user::tools::market::screen_stocks;
use zoo_user::tools::zoo::types::{self, request};
use zoo_user::tools::zoo::{animals_list, pens_fill};

const PEN: &str = "123e4567-e89b-42d3-a456-426614174000";

fn zoo(animal: exact::Value) -> (Mock, Client) {
    let mock = Mock::new()
        .on_json("animals/list", move |_| Ok(json!([animal])))
        .on(&pens_fill::TOOL, |_| Ok(None));
    (mock.clone(), Client::new(mock))
}

#[tokio::test]
async fn a_result_becomes_an_argument() {
    let keeper = json!({ "name": "A", "badge": u64::MAX, "deputy": null });
    let born = "2026-01-31T10:30:00.1234567891+01:00";
    let (mock, client) = zoo(json!({ "name": "Ibex", "diet": "plants", "born": born, "keeper": keeper }));
    let animal = animals_list::call(&client, animals_list::Args::new()).await.unwrap().remove(0);
    let _: Option<exact::jiff::Timestamp> = animal.born;

    // A keeper is one type in results and arguments, and an animal is two.
    let keeper: request::Keeper = *animal.keeper.clone().unwrap();
    let args = pens_fill::Args::builder()
        .animals([request::Animal::try_from(animal).unwrap()])
        .keeper(keeper)
        .pen(PEN.parse().unwrap())
        .build()
        .from(exact::chrono::NaiveDate::from_ymd_opt(2026, 2, 1).unwrap());
    assert_eq!(args.size_or_default(), 3);
    assert_eq!(pens_fill::call(&client, args).await.unwrap(), None);

    let keeper = json!({ "name": "A", "badge": u64::MAX });
    let born = "2026-01-31T09:30:00.123456789Z";
    let animal = json!({ "name": "Ibex", "diet": "plants", "born": born, "keeper": keeper });
    let sent = json!({ "pen": PEN, "animals": [animal], "keeper": keeper, "from": "2026-02-01" });
    assert_eq!(mock.calls()[1].1, sent);
}

#[tokio::test]
async fn what_a_schema_refuses_is_not_sent() {
    let unlisted = types::Animal { diet: "stones".parse().unwrap(), ..Default::default() };
    assert_eq!(request::Animal::try_from(unlisted).unwrap_err().pointer(), "/diet");

    let (mock, client) = zoo(json!({ "name": "Ibex", "diet": "plants", "born": "yesterday" }));
    let long = request::Animal::builder().name("Hippopotamus").diet(request::animal::Diet::Plants);
    let args = pens_fill::Args::builder().pen(PEN.parse().unwrap()).animals([long.build()]).build();
    let error = pens_fill::call(&client, args).await.unwrap_err();
    assert!(error.to_string().contains("/animals/0/name") && mock.calls().is_empty(), "{error}");

    let error = animals_list::call(&client, Default::default()).await.unwrap_err();
    assert!(error.to_string().contains("must be a date-time"), "{error}");
}

#[test]
fn a_tag_chooses_the_variant_and_is_a_field() {
    use pens_fill::output::{ResultValue, result};
    let open: ResultValue = exact::from_value(&json!({ "kind": "open" })).unwrap();
    assert_eq!(open, result::Open::default().into());
    let other = exact::from_value(&json!({ "kind": "shut" })).unwrap();
    assert!(matches!(other, ResultValue::Other(_)));
}

#[test]
fn settings_add_derives() {
    fn is_eq<T: Eq>() {}
    is_eq::<(types::Animal, request::Animal)>();
}

#[tokio::test]
async fn a_failed_run_holds_typed_results() {
    let row = screen_stocks::output::rows::Row { symbol: "A".into(), ..Default::default() };
    let mock = Mock::new()
        .on(&screen_stocks::TOOL, move |_| {
            Ok(screen_stocks::Output { rows: vec![row.clone()], ..Default::default() })
        })
        .on_json("rate_stocks", |_| Err(transport::Error::refused("closed")));
    let input = recipe::Input::new(recipe::screen::Input::new("value"));
    let error = recipe::run(&Client::new(mock), input).await.unwrap_err();
    let finished = recipe::Finished::of(&error);
    assert_eq!((&*finished.screen.unwrap().rows[0].symbol, finished.rate), ("A", None));
    assert_eq!(research::Finished::of(&error).launch, None);
}

#[tokio::test]
async fn a_mock_needs_no_catalog_and_no_route() {
    let mock = Mock::new()
        .on_json("start_job", |_| Ok(json!({ "id": 7 })))
        .on(&research::poll::TOOL, |args| Ok(json!({ "done": args["job"] })));
    let client = Client::new(mock).allow_byo_key();
    let until = research::poll::until(|polled| polled["done"] == 7);
    let output = research::run(&client, research::Input::new()).polling(until).await.unwrap();
    assert_eq!(output.poll.into_inner(), json!({ "done": 7 }));
}

#[tokio::test]
async fn a_result_of_any_depth_is_read() {
    use zoo_user::recipes::chain;
    let client = Client::new(Mock::new().on_json("chain", |_| Ok(json!({ "next": {} }))));
    let output = chain::run(&client, chain::Input::new()).await.unwrap();
    assert!(output.first.next.as_ref().is_some_and(|link| link.next.is_none()));
}
