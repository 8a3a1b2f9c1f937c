//! Generated names. A struct literal names every field, and a match every variant.

use agentbind::exact::{self, Integer, Map, Value, json};
use agentbind::recipe::{ExternalCall, Place, Protocol, RecipeInfo, Status, Tier, Tool};
use agentbind::testing::Mock;
use agentbind::{Client, UnknownWord};

use crate::recipes::{compare, export, find_and_read, restock, share};
use crate::server::Server;
use crate::tools::notes::{announce, export_state, publish, read_note, search_notes};
use crate::tools::shop::{
    create_item, delete_item, get_motto, list_items, rename_item, set_photo, set_tags,
};
use crate::{KEY, Outcome, client_of, registry};

#[tokio::test]
async fn mcp_tools() -> Outcome {
    use search_notes::{Args, Kind, Limit, Match, Output, Query, Scope, Sort, Tag};

    let args = Args {
        query: Query::try_from("tea")?,
        sort: Sort::BestMatch,
        scope: Scope::All,
        limit: Some(Limit::try_from(5)?),
        offset: Some(Integer::from(20)),
        tag: Some(Tag::String("green".to_owned())),
    };
    let built = Args::new("tea".parse()?, "best-match".parse()?, Scope::All);
    assert_eq!(built.limit_or_default(), 10);
    assert_eq!(built.limit(5.try_into()?).offset(20).tag("green"), args);
    for tag in [Tag::from("a"), Tag::from("a".to_owned()), Tag::from(vec!["a".to_owned()])] {
        match tag {
            Tag::String(one) => assert_eq!(one, "a"),
            Tag::List(many) => assert_eq!(many, ["a"]),
        }
    }
    match args.sort {
        Sort::BestMatch => assert_eq!(args.sort.as_str(), "best-match"),
        Sort::Newest => panic!(),
    }
    assert_eq!(Sort::ALL.len(), 2);
    assert!(Query::try_from("").is_err() && Limit::try_from(51).is_err());

    let server = Server::start();
    let Output { matches, extra: _ } = search_notes::call(&client_of(&server), args).await?;
    let found = Match { title: "Tea".to_owned(), kind: Kind::Text, score: None, extra: Map::new() };
    assert_eq!(matches, [found]);
    let sent = json!({
        "query": "tea", "sort": "best-match", "scope": "all", "limit": 5, "offset": 20, "tag": "green",
    });
    assert_eq!(server.received()[0].body, sent);

    let newer = json!({ "title": "Tea", "kind": "voice", "score": null, "pinned": true });
    let newer: Match = exact::from_value(&newer)?;
    match &newer.kind {
        Kind::Other(kind) => assert_eq!(kind, "voice"),
        Kind::Text | Kind::List => panic!(),
    }
    assert_eq!((newer.score, &newer.extra["pinned"]), (Some(None), &json!(true)));
    let scored = Output::new([Match::new("Tea", Kind::List).score(0.5)]);
    assert_eq!(scored.matches[0].score, Some(Some(0.5)));
    Ok(())
}

#[test]
fn overridden_tools() {
    let args = publish::Args { text: "a".to_owned(), key: KEY.to_owned(), extra: Map::new() };
    assert_eq!(publish::Args::new("a", KEY), args);
    assert!(!format!("{args:?}").contains(KEY));
    let tool: &Tool<publish::Args, publish::Output> = &publish::TOOL;
    let info = tool.info();
    assert_eq!((info.name, info.catalog), ("publishNote", Some("notes")));
    assert_eq!((info.route, info.secrets), (Some("POST /published"), &["key"][..]));
    assert!(!info.read_only && !info.idempotent && read_note::TOOL.info().read_only);

    let args = announce::Args { url: "u".into(), channel: Some("c".into()), extra: Map::new() };
    assert_eq!(announce::Args::new("u").channel("c"), args);
    let sent = announce::Output { sent: Some(true), extra: Map::new() };
    assert_eq!(announce::Output::default().sent(true), sent);
}

#[tokio::test]
async fn openapi_parameters() -> Outcome {
    use list_items::{Args, Currency, Item, Output, Price};

    let server = Server::start();
    let args = Args {
        q: "tea".to_owned(),
        page: Some(Integer::from(2)),
        ids: None,
        x_trace: Some("t1".to_owned()),
    };
    assert_eq!(Args::new("tea").page(2).x_trace("t1"), args);
    assert_eq!(Args::new("tea").ids(["a"]).ids, Some(vec!["a".to_owned()]));
    let output = list_items::call(&client_of(&server), args).await?;
    let item = Item {
        id: "a".to_owned(),
        name: "Tea".to_owned(),
        price: Price { amount: 2.5, currency: Currency::Eur, extra: Map::new() },
        stock: None::<i64>,
        note: None::<Option<String>>,
        added: None::<String>,
        extra: Map::new(),
    };
    assert_eq!(Item::new("a", "Tea", Price::new(2.5, Currency::Eur)), item);
    assert_eq!(output[0], item);
    assert_eq!(output, Output::from(vec![item.clone()]));
    assert_eq!(output, Output(vec![item]));
    match &output[0].price.currency {
        Currency::Eur => {}
        Currency::Usd | Currency::Other(_) => panic!(),
    }

    let mut request = server.received().remove(0);
    request.query.sort();
    assert_eq!(request.name, "GET /items");
    assert_eq!(request.query, ["page=2", "q=tea"]);
    assert!(request.headers.contains(&"x-trace: t1".to_owned()));
    let info = list_items::TOOL.info();
    assert_eq!((info.protocol, info.route), (Protocol::Rest, Some("GET /items")));
    assert!(info.places.contains(&("X-Trace", Place::Header("X-Trace"))));
    let _ = [Place::Path("a"), Place::Query("a"), Place::Field("a"), Place::Body];
    Ok(())
}

#[tokio::test]
async fn a_named_schema_in_a_request_and_its_result() -> Outcome {
    use create_item::{Args, Currency, Output, OutputCurrency, OutputPrice, Price};

    let server = Server::start();
    let args = Args {
        id: None,
        name: "Mate".to_owned(),
        price: Price { amount: 2.5, currency: Currency::Eur, extra: Map::new() },
        stock: Some(Integer::from(3)),
        note: Some(None),
        added: None::<String>,
    };
    match args.price.currency {
        Currency::Eur => {}
        Currency::Usd => panic!(),
    }
    let built = Args::new("Mate", Price::new(2.5, Currency::Eur)).stock(3).note("n").id("b");
    assert_eq!(built.added("2026-01-01T00:00:00Z").note, Some(Some("n".to_owned())));
    let expected = Output {
        id: "b".to_owned(),
        name: "Mate".to_owned(),
        price: OutputPrice { amount: 2.5, currency: OutputCurrency::Eur, extra: Map::new() },
        stock: None::<i64>,
        note: None,
        added: None,
        extra: Map::new(),
    };
    assert_eq!(create_item::call(&client_of(&server), args).await?, expected);
    let price = json!({ "amount": 2.5, "currency": "EUR" });
    let sent = json!({ "name": "Mate", "price": price, "stock": 3, "note": null });
    assert_eq!(server.received()[0].body, sent);
    Ok(())
}

#[tokio::test]
async fn openapi_bodies_and_replies() -> Outcome {
    let server = Server::start();
    let client = client_of(&server);
    let id = || "a".to_owned();

    let args = rename_item::Args { id: id(), name: "Chai".to_owned(), body_id: Some("z".into()) };
    assert_eq!(rename_item::Args::new("a", "Chai").body_id("z"), args);
    let rename_item::Output(item) = rename_item::call(&client, args).await?;
    let item: Option<rename_item::Item> = item;
    assert_eq!(item.unwrap().name, "Chai");

    let args = set_tags::Args { id: id(), body: Some(vec!["hot".to_owned()]) };
    assert_eq!(set_tags::Args::new("a").body(["hot"]), args);
    let nothing: [Value; 3] = [
        set_tags::call(&client, args).await?,
        set_photo::call(&client, set_photo::Args { id: id() }).await?,
        delete_item::TOOL.call(&client, &delete_item::Args { id: id() }).await?,
    ];
    assert!(nothing.iter().all(Value::is_null));
    let motto: Value = get_motto::call(&client, get_motto::Args {}).await?;
    assert_eq!(motto, "Fresh daily");

    assert_eq!(
        server.names(),
        [
            "PATCH /items/a",
            "PUT /items/a/tags",
            "PUT /items/a/photo",
            "DELETE /items/a",
            "GET /motto"
        ]
    );
    assert_eq!(server.received()[0].body, json!({ "name": "Chai", "id": "z" }));
    assert_eq!(server.received()[1].body, json!(["hot"]));
    Ok(())
}

#[tokio::test]
async fn recipes_whole_and_by_step() -> Outcome {
    use find_and_read::{Input, Output, find, read};

    let server = Server::start();
    let client = client_of(&server);
    let (query, sort) = ("tea".parse()?, find::tool::Sort::Newest);
    let input = find::Input { query, sort, limit: None, offset: None, tag: None };
    assert_eq!(find::Input::new("tea".parse()?, sort), input);
    let whole = Input { find: input.clone() };
    let as_json = json!({ "find": { "query": "tea", "sort": "newest" } });
    assert_eq!(serde_json::to_value(&whole)?, as_json);
    assert_eq!(serde_json::from_value::<Input>(as_json)?, whole);

    let output = find_and_read::run(&client, whole).await?;
    let sent = json!({ "query": "tea", "sort": "newest", "scope": "mine" });
    assert_eq!(server.received()[0].body, sent);
    let found: search_notes::Output = find::run(&client, input).await?;
    let text: read_note::Output = read::run(&client, &found).await?;
    assert_eq!(output, Output { find: found, read: text });
    assert_eq!(serde_json::to_value(&output)?["read"]["text"], "Let it steep.");

    let input = share::Input {
        read: read_note::Args { title: "Tea".to_owned(), extra: Map::new() },
        publish: share::publish::Input { key: KEY.to_owned(), extra: Map::new() },
        announce: share::announce::Input { channel: None, extra: Map::new() },
    };
    assert_eq!(input, crate::share_input(KEY));
    let share::Output { read: _, publish, announce } = share::run(&client, input).await?;
    assert_eq!((publish, announce.sent), (publish::Output::new("/notes/new", "paid"), Some(true)));

    let price = restock::create::tool::Price::new(1.0, create_item::Currency::Usd);
    let create = restock::create::Input { id: None, price, stock: None, note: None, added: None };
    let input = restock::Input { list: restock::list::Input::new("tea"), create };
    assert_eq!(restock::run(&client, input).await?.create.name, "Tea");

    let status = export_state::Args { symbols: None, extra: Map::new() };
    assert_eq!(export::Input::default(), export::Input { status });
    Ok(())
}

#[tokio::test]
async fn steps_that_share_a_tool() -> Outcome {
    let mock = Mock::new()
        .on(&compare::left::TOOL, |args| Ok(read_note::Output::new(args.title)))
        .on(&announce::TOOL, |_| Ok(announce::Output::new()));
    let client = Client::new(mock.clone());
    let (left, right) = (compare::left::Input::new("l"), compare::right::Input::new("r"));
    let compare::Output { left, right, r#type: _ } =
        compare::run(&client, compare::Input { left, right }).await?;
    assert_eq!(left, compare::left::Output { text: "l".to_owned(), extra: Map::new() });
    assert_eq!(right, compare::right::Output::new("r"));
    compare::r#type::run(&client, &left, &right).await?;
    assert_eq!(mock.calls_of(&announce::TOOL), vec![announce::Args::new("l").channel("r"); 2]);
    Ok(())
}

#[tokio::test]
async fn a_recipe_with_no_catalog() -> Outcome {
    use crate::untyped::recipes::bare;

    let server = Server::start();
    let input = bare::Input { first: json!({}), second: json!({}) };
    let bare::Output { first: _, second } = bare::run(&client_of(&server), input).await?;
    assert_eq!(second, json!({ "got": ["a", "b"] }));
    assert_eq!(bare::Step::Second.info().max_items, Some(2));
    assert!(crate::untyped::registry::recipe("unselected").is_none());
    Ok(())
}

#[test]
fn what_a_recipe_says_of_itself() {
    use find_and_read::{DESCRIPTION, FILE_VERSION, GENERATED_AT, ID, RECIPE, Step, TITLE};

    let steps: [Step; 2] = Step::ALL;
    let numbers = steps.map(|step| match step {
        Step::Find => 1,
        Step::Read => 2,
    });
    assert_eq!(numbers, [1, 2]);
    assert_eq!(steps.map(Step::id), ["find", "read"]);
    assert_eq!(steps.map(Step::tool), ["search_notes", "read_note"]);
    assert_eq!("read".parse(), Ok::<_, UnknownWord>(Step::Read));
    assert_eq!((Step::Read.to_string(), json!(Step::Read)), ("read".to_owned(), json!("read")));
    assert_eq!([ID, TITLE, DESCRIPTION], ["find_and_read", "Find and read", "An invented recipe."]);
    assert_eq!([FILE_VERSION, GENERATED_AT], ["1", "2026-01-01T00:00:00Z"]);

    let recipe: &'static RecipeInfo = &RECIPE;
    assert_eq!([recipe.id, recipe.title, recipe.description], [ID, TITLE, DESCRIPTION]);
    assert_eq!((recipe.required_tier, recipe.status), (Tier::Free, Status::Complete));
    assert_eq!(recipe.market, None::<agentbind::recipe::Market>);
    assert!(!recipe.is_async && !recipe.llm_required);
    assert_eq!([recipe.quota, recipe.estimated_runtime, recipe.guardrail, recipe.note], [None; 4]);
    assert_eq!(recipe.output_contract, "The result of each step.");
    assert_eq!(recipe.failure_fallback, Some("Search by hand."));
    assert_eq!(export::RECIPE.max_symbols, Some(2));

    let read: &'static agentbind::recipe::StepInfo = &recipe.steps[1];
    assert_eq!((read.id, read.description, read.input_from), ("read", "Calls read_note.", None));
    assert_eq!((read.protocol, read.external_call), (Protocol::Mcp, ExternalCall::None));
    assert_eq!(read.depends_on, ["find"]);
    let mapping: agentbind::recipe::Mapping = read.input_map[0];
    assert_eq!((mapping.parameter, mapping.path), ("title", "find.matches[0].title"));
    assert_eq!(Step::Find.info().fixed_params()["scope"], "mine");

    assert_eq!(registry::recipe("share").unwrap().title, share::TITLE);
    assert_eq!(registry::workflow("review").unwrap().command, "review");
    assert_eq!(registry::agent("critic").unwrap().label, "Critic");
    let counts = [registry::RECIPES.len(), registry::WORKFLOWS.len(), registry::AGENTS.len()];
    assert_eq!(counts, [5, 1, 1]);
}
