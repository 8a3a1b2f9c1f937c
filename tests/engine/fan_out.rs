//! Elements, pages and conditions: their limits, their journal and their secrets.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use agentbind::Client;
use agentbind::recipe::{Cause, Tolerated};
use agentbind::testing::Mock;
use agentbind::tool::{Paging, Turn};
use agentbind::transport::{self, Call, Error, ErrorKind, Reply, Rest, Transport};
use serde_json::{Value, json};

use crate::describe::{
    Describe, Mapping, RecipeInfo, StepInfo, assert_says, call, conditions, names, read, recipe,
    recipe_with, rest, run, write,
};
use crate::http::{self, Server};

/// `step`, for each element of `list`. It comes first, so that a run gives its result.
fn fan_out(step: StepInfo) -> &'static RecipeInfo {
    let input_map = [Mapping::required("id", "$item")].to_vec().leak();
    recipe([StepInfo { for_each: Some("list"), input_map, ..step }.after("list"), read("list")])
}

fn listing(count: usize) -> Mock {
    Mock::new().on_json("list", move |_| Ok((0..count).collect()))
}

fn ids(mock: &Mock, tool: &str) -> Vec<Value> {
    mock.calls().into_iter().filter(|(it, _)| *it == tool).map(|(_, it)| it["id"].clone()).collect()
}

/// Answers the later elements sooner, and counts the most calls that it had at once.
#[derive(Clone, Default)]
struct Crowd(Arc<[AtomicUsize; 2]>);

impl Transport for Crowd {
    async fn call(&self, call: Call<'_>) -> Result<transport::Reply, Error> {
        let Some(id) = call.arguments()["id"].as_u64() else {
            return Ok(Value::from_iter(0..12).into());
        };
        self.0[1].fetch_max(self.0[0].fetch_add(1, Ordering::Relaxed) + 1, Ordering::Relaxed);
        for _ in id..12 {
            tokio::task::yield_now().await;
        }
        self.0[0].fetch_sub(1, Ordering::Relaxed);
        Ok(json!(id).into())
    }

    fn server(&self) -> transport::Server {
        transport::Server::anonymous()
    }
}

#[tokio::test]
async fn reads_overlap_up_to_the_limit_and_writes_do_not_and_results_keep_their_order() {
    for (step, most) in [(read("each"), 3), (write("each"), 1)] {
        let crowd = Crowd::default();
        let result = run(&Client::new(crowd.clone()).overlap(3), fan_out(step), Value::Null).await;
        assert_eq!(
            (result.unwrap(), crowd.0[1].load(Ordering::Relaxed)),
            ((0..12).collect(), most)
        );
    }
}

#[tokio::test]
async fn a_fan_out_past_the_limit_of_calls_does_not_start() {
    let (mock, recipe) = (listing(10).on_json("each", |_| Ok(1.into())), fan_out(read("each")));
    let error =
        run(&Client::new(mock.clone()).max_calls(10), recipe, Value::Null).await.unwrap_err();
    assert!(matches!(error.cause(), Cause::TooManyCalls { count: 11, limit: 10, .. }), "{error}");
    assert!(ids(&mock, "each").is_empty());
    run(&Client::new(mock).max_calls(11), recipe, Value::Null).await.unwrap();
    assert_says(
        &run(&Client::new(listing(20_000)), recipe, Value::Null).await.unwrap_err(),
        "allows 20000",
    );
}

#[tokio::test]
async fn a_write_whose_outcome_is_unknown_is_the_only_element_that_is_sent_again() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state.json");
    let recipe =
        fan_out(StepInfo { tolerate: &[Tolerated::Refused], has_gaps: true, ..write("each") });
    let lossy = listing(4).on_json("each", |arguments| match arguments["id"].as_u64() {
        Some(1) => Err(Error::refused("it exists")),
        Some(2) => Err(Error::new(ErrorKind::Disconnected, "")),
        _ => Ok(arguments["id"].clone()),
    });
    run(&Client::new(lossy), recipe, Value::Null).state_file(&state).await.unwrap_err();

    let mock = Mock::new().on_json("each", |arguments| Ok(arguments["id"].clone()));
    let client = Client::new(mock.clone());
    let error = run(&client, recipe, Value::Null).state_file(&state).await.unwrap_err();
    assert!(
        matches!(error.cause(), Cause::UnknownOutcome) && error.element() == Some(2),
        "{error}"
    );
    let result = run(&client, recipe, Value::Null).state_file(&state).repeat("each").await;
    assert_eq!(
        (result.unwrap(), ids(&mock, "each")),
        (json!([0, null, 2, 3]), vec![json!(2), json!(3)])
    );
}

#[tokio::test]
async fn a_secret_in_an_element_is_in_no_file_and_no_stand_in_is_sent() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state.json");
    let recipe = fan_out(write("each").tool(|tool| tool.secrets = names(&["id"])));
    let keys = || Mock::new().on_json("list", |_| Ok(json!(["first-key", "second-key"])));
    let broken = keys().on_json("each", |it| {
        if it["id"] == "first-key" { Ok(1.into()) } else { Err(Error::refused("second-key")) }
    });
    let error =
        run(&Client::new(broken), recipe, Value::Null).state_file(&state).await.unwrap_err();
    assert!(!format!("{error}{}", std::fs::read_to_string(&state).unwrap()).contains("-key"));

    let mock = keys().on_json("each", |_| Ok(2.into()));
    let result = run(&Client::new(mock.clone()), recipe, Value::Null).state_file(&state).await;
    assert_eq!((result.unwrap(), ids(&mock, "each")), (json!([1, 2]), vec![json!("second-key")]));
}

fn paged(step: StepInfo, turn: Turn, path: &'static str) -> StepInfo {
    let (parameter, path) = (&["id"][..], Some(path).filter(|it| !it.is_empty()));
    let paging = match turn {
        Turn::Link => Paging::default(),
        Turn::Cursor => Paging {
            turn,
            parameter: names(parameter),
            next: path.map(String::from),
            ..Paging::default()
        },
        _ => Paging {
            turn,
            parameter: names(parameter),
            items: path.map(String::from),
            ..Paging::default()
        },
    };
    StepInfo { max_pages: Some(3), ..step }.tool(|tool| tool.paging = Some(paging))
}

#[tokio::test]
async fn each_way_of_paging_ends_where_it_should() {
    let next = |cursor: Value| json!({ "meta": { "next": cursor } });
    for (turn, path, pages, asked, kept) in [
        (Turn::Cursor, "meta.next", vec![next("a".into()), next("".into())], json!([null, "a"]), 2),
        (Turn::Cursor, "meta.next", vec![next(7.into()), json!({})], json!([null, 7]), 2),
        (
            Turn::Number(0),
            "",
            vec![json!([1]), json!([2]), json!([3]), json!([])],
            json!([0, 1, 2, 3]),
            3,
        ),
        (Turn::Number(1), "", vec![json!([])], json!([1]), 1),
        (
            Turn::Offset(0),
            "rows",
            vec![json!({ "rows": [1, 2] }), json!({ "rows": [3] }), json!({ "rows": null })],
            json!([0, 2, 3]),
            2,
        ),
    ] {
        let mut left = pages.clone().into_iter();
        let mock = Mock::new().on_json("list", move |_| Ok(left.next().unwrap()));
        let result = call(&Client::new(mock.clone()), paged(read("list"), turn, path), Value::Null)
            .await
            .unwrap();
        assert_eq!((result, Value::from(ids(&mock, "list"))), (json!(pages[..kept]), asked));
    }
    let client = Client::new(Mock::new().on_json("list", |_| Ok(json!({ "rows": [1] }))));
    let error =
        call(&client, paged(read("list"), Turn::Offset(0), ""), Value::Null).await.unwrap_err();
    assert_says(&error, "its items are an object, not an array");
}

#[tokio::test]
async fn a_run_resumes_between_pages_and_a_later_page_is_never_tolerated() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state.json");
    let step = StepInfo {
        tolerate: &[Tolerated::Refused],
        has_gaps: true,
        ..paged(read("list"), Turn::Number(1), "")
    };
    let pages = |refused: u64| {
        Mock::new().on_json("list", move |arguments| match arguments["id"].as_u64().unwrap() {
            page if page == refused => Err(Error::refused("no")),
            page => Ok((page..4).take(1).collect()),
        })
    };
    assert_eq!(call(&Client::new(pages(1)), step, Value::Null).await.unwrap(), Value::Null);
    let error =
        call(&Client::new(pages(3)), step, Value::Null).state_file(&state).await.unwrap_err();
    assert_says(&error, "failed at page 3");
    let mock = pages(0);
    let result = call(&Client::new(mock.clone()), step, Value::Null).state_file(&state).await;
    assert_eq!(
        (result.unwrap(), Value::from(ids(&mock, "list"))),
        (json!([[1], [2], [3]]), json!([3, 4]))
    );
}

#[tokio::test]
async fn a_link_is_followed_with_the_credentials_and_only_within_the_origin() {
    let elsewhere = Server::start(|_| http::Reply::json(json!([])));
    let away = format!("<{}/rows>; rel=next", elsewhere.url);
    let server = Server::start(move |request| match &*request.line {
        "GET /rows?key=long-key&q=a" => {
            http::Reply::json(json!([1])).header("Link", "</rows?after=1,2>; rel=\"next\"")
        }
        "GET /rows?key=long-key&q=b" => http::Reply::json(json!([1])).header("Link", &away),
        _ => http::Reply::json(json!([2])),
    });
    let client = Client::new(Rest::new(format!("{}?key=long-key", server.url)).unwrap());
    let step = paged(rest("list", "GET /rows"), Turn::Link, "");
    assert_eq!(call(&client, step, json!({ "q": "a" })).await.unwrap(), json!([[1], [2]]));
    assert_eq!(server.lines()[1], "GET /rows?after=1,2&key=long-key");
    assert_says(&call(&client, step, json!({ "q": "b" })).await.unwrap_err(), "another origin");
    assert!(elsewhere.lines().is_empty());
}

#[tokio::test]
async fn a_condition_holds_as_the_manual_says() {
    let value = json!({ "zero": 0.0, "text": "b", "none": [], "object": {}, "no": false, "big": u64::MAX, "a=b c": 1, "code": "200" });
    let reply = Reply::new(value)
        .with_status(201)
        .with_header("ETag", "x")
        .with_content(vec![json!({ "type": "image" })]);
    let mock =
        Mock::new().on_reply("a", move |_| Ok(reply.clone())).on_json("b", |_| Ok(true.into()));
    let outcome = async |condition: &'static str| {
        let step =
            StepInfo { when: conditions(&[condition]), has_gaps: true, ..read("b") }.after("a");
        run(&Client::new(mock.clone()), recipe([step, read("a")]), Value::Null).await
    };
    for condition in [
        "a.text",
        "a.object",
        "!a.zero",
        "! a.none",
        "!a.no",
        "!a.absent",
        "a.absent == null",
        "a.zero==0",
        "a.text >= \"b\"",
        "a.big > 18446744073709551614",
        "a[\"a=b c\"] <= 1.0",
        "a.text != 7",
        "a#status < 300",
        "a#headers.etag == \"x\"",
        "a#content[*].type == [\"image\"]",
    ] {
        assert_eq!(outcome(condition).await.unwrap(), true, "{condition}");
    }
    for condition in [
        "a.zero",
        "a.none",
        "!a.text",
        "a.absent != 1",
        "a.absent != null",
        "a.absent < 1",
        "a.absent >= 1",
        "a.text != \"b\"",
    ] {
        assert_eq!(outcome(condition).await.unwrap(), Value::Null, "{condition}");
    }
    for condition in ["a.text > 1", "a.code == 200", "a.text.length"] {
        assert_says(&outcome(condition).await.unwrap_err(), "cannot be judged");
    }
}

#[tokio::test]
async fn a_step_with_no_value_skips_only_those_that_need_it() {
    let gone = StepInfo {
        tolerate: &[Tolerated::Status(404)],
        has_gaps: true,
        ..rest("gone", "GET /gone")
    };
    let needs = StepInfo { has_gaps: true, ..read("needs").maps("id", "gone.id") };
    let text = [Mapping::required("text", "{{{gone#status}}}")].to_vec().leak();
    let spares = StepInfo {
        text,
        ..read("spares").mapping(Mapping::optional("id", "needs?.id")).after("gone")
    };
    let mock = Mock::new()
        .on_json("gone", |_| Err(Error::http(404, "")))
        .on_json("spares", |it| Ok(it.clone()));
    let result = run(&Client::new(mock), recipe([spares, needs, gone]), Value::Null).await;
    assert_eq!(result.unwrap(), json!({ "text": "{404}" }));
}

#[tokio::test]
async fn a_page_without_its_items_is_no_end_unless_a_schema_says_so() {
    let mock = Mock::new().on_json("list", |arguments| match arguments["id"].as_u64() {
        Some(1) => Ok(json!({ "ok": true, "items": [1] })),
        _ => Ok(json!({ "ok": true })),
    });
    let (client, step) = (Client::new(mock), paged(read("list"), Turn::Number(1), "items"));
    assert_says(&run(&client, recipe([step]), Value::Null).await.unwrap_err(), "`items` is absent");
    let listed = Paging {
        is_listed: true,
        fields: names(&["ok", "items"]),
        ..step.tool.paging.clone().unwrap()
    };
    let recipe = recipe([step.tool(|tool| tool.paging = Some(listed))]);
    assert_eq!(
        run(&client, recipe, Value::Null).await.unwrap(),
        json!([{ "ok": true, "items": [1] }])
    );
}

#[tokio::test]
async fn an_element_with_no_value_gets_no_call() {
    let optional = Mapping::optional("id", "$item.id");
    let last = StepInfo { for_each: Some("each"), ..write("last") }.after("each").mapping(optional);
    let each =
        StepInfo { for_each: Some("list"), when: conditions(&["$item > 0"]), ..read("each") };
    let recipe = recipe([last, each.after("list").maps("id", "$item"), read("list")]);
    let mock = listing(2).on_json("each", |it| Ok(it.clone())).on_json("last", |it| Ok(it.clone()));
    let result = run(&Client::new(mock.clone()), recipe, Value::Null).await.unwrap();
    assert_eq!((result, ids(&mock, "last")), (json!([null, { "id": 1 }]), vec![json!(1)]));
}

#[tokio::test]
async fn polling_goes_on_past_a_tolerated_failure() {
    let mut statuses = [404, 404, 200].into_iter();
    let server = Server::start(move |_| http::Reply::text(statuses.next().unwrap(), "{}"));
    let (until, tolerate) = (conditions(&["wait#status == 200"]), &[Tolerated::Status(404)]);
    let step = StepInfo { until, tolerate, has_gaps: true, ..rest("wait", "GET /it") };
    let client = Client::new(Rest::new(&server.url).unwrap()).poll_every(std::time::Duration::ZERO);
    assert_eq!(run(&client, recipe([step]), Value::Null).await.unwrap(), json!({}));
    assert_eq!(server.lines().len(), 3);
}

#[tokio::test]
async fn a_plain_value_in_the_text_of_a_secret_still_tells_one_run_from_another() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state.json");
    let text = [Mapping::required("key", "{$input.word}-{$item}")].to_vec().leak();
    let step = StepInfo { for_each: Some("$input.ids"), text, ..write("each") }.maps("id", "$item");
    let recipe = recipe_with([step], |recipe| {
        recipe.input.get_or_insert_default().names = names(&["ids", "word"])
    });
    let client = Client::new(Mock::new().on_json("each", |_| Ok(1.into()))).secret("key");
    let run =
        |id: u8| run(&client, recipe, json!({ "$input": { "ids": [id], "word": "hunter22" } }));
    run(4).state_file(&state).await.unwrap();
    assert!(!std::fs::read_to_string(&state).unwrap().contains("hunter22"));
    crate::describe::unfinish(&state);
    assert_says(&run(5).state_file(&state).await.unwrap_err(), "with another `id`");
}

#[tokio::test]
async fn a_long_fan_out_leaves_no_secret_of_an_element_in_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let [state, recording] = ["state.json", "calls.json"].map(|name| folder.path().join(name));
    let last = StepInfo { for_each: Some("each"), ..read("last") }.after("each");
    let each = StepInfo { for_each: Some("list"), ..read("each") }.after("list");
    let recipe = recipe([last.maps("key", "$item.key"), each.maps("id", "$item"), read("list")]);
    // Each result shows the next key, before that is known to be one.
    let key = |id: u64| format!("hunter-{id:03}");
    let mock = listing(100).on_json("last", |_| Ok(1.into())).on_json("each", move |it| {
        let id = it["id"].as_u64().unwrap();
        Ok(json!({ "key": key(id), "next": key((id + 1) % 100) }))
    });
    let client = Client::new(mock).secret("key").record(&recording);
    run(&client, recipe, Value::Null).state_file(&state).await.unwrap();
    for file in [state, recording] {
        assert!(!std::fs::read_to_string(file).unwrap().contains("hunter"));
    }
}
