//! A recipe with inputs, pages, a fan-out, conditions and text, through its generated code.

mod missing;

use std::time::Duration;

use agentbind::Client;
use agentbind::exact::{Value, json};
use agentbind::recipe::{Cause, Event};
use agentbind::testing::{Mock, Replay};
use agentbind::transport::{Error, Reply};
use agentbind_demo::recipes::release_notes::{self as recipe, Finished, Input};
use agentbind_demo::registry;
use agentbind_demo::tools::tracker::{list_issues, types::Issue};

fn issue(number: i64) -> Value {
    json!({ "id": number * 100, "number": number, "kind": if number == 4 { "chore" } else { "bug" } })
}

/// A tracker with this many closed issues, two on a page. The second is gone when it is read.
fn tracker(count: i64) -> Mock {
    let release = |state| json!({ "id": 7, "url": "https://tracker.example/7", "state": state });
    let mut states = ["building", "ready"].into_iter().cycle();
    Mock::new()
        .on_json("list_issues", move |arguments| {
            let page = arguments["page"].as_i64().unwrap();
            let items = (page * 2 - 1..=count.min(page * 2)).map(issue);
            Ok(json!({ "total": count, "items": Value::from_iter(items) }))
        })
        .on_reply("get_issue", |arguments| match arguments["number"].as_i64().unwrap() {
            2 => Err(Error::http(404, "gone")),
            number => Ok(Reply::new(issue(number)).with_status(200)),
        })
        .on_json("create_release", move |_| Ok(release("building")))
        .on_json("get_release", move |_| Ok(release(states.next().unwrap())))
}

fn client(mock: &Mock) -> Client {
    Client::new(mock.clone()).poll_every(Duration::ZERO)
}

fn sent(mock: &Mock, tool: &str) -> Vec<Value> {
    mock.calls().into_iter().filter(|(it, _)| *it == tool).map(|(_, arguments)| arguments).collect()
}

#[tokio::test]
async fn the_whole_job_is_one_run() {
    let (mock, mut events) = (tracker(5), Vec::new());
    let client = client(&mock).overlap(1);
    let note = |event: Event<'_>| match event {
        Event::Page { page, .. } => events.push(format!("page {page}")),
        Event::Element { ended, total, .. } => events.push(format!("{ended}/{total}")),
        Event::Tolerated { element, status, .. } => events.push(format!("{element:?} {status:?}")),
        _ => {}
    };
    let output = recipe::run(&client, Input::new("zoo")).observe(note).await.unwrap();

    let issues: &[Issue] = &output.issues;
    assert_eq!(Vec::from_iter(issues.iter().map(|it| it.number)), [1, 3, 5]);
    assert_eq!(output.url.as_deref(), Some("https://tracker.example/7"));
    assert_eq!(output.statuses.unwrap(), [Some(200), Some(404), Some(200), None, Some(200)]);
    let meta = json!({ "source": "tracker", "issue_ids": [100, 300, 500] });
    assert_eq!(
        sent(&mock, "create_release"),
        [json!({ "repo": "zoo", "title": "next: 5 issues", "meta": meta })]
    );
    assert_eq!((sent(&mock, "list_issues").len(), sent(&mock, "get_release").len()), (4, 2));
    assert_eq!(events.join(", "), "page 1, page 2, page 3, 1/4, Some(1) Some(404), 2/4, 3/4, 4/4");
    assert_eq!((recipe::MAX_CALLS, recipe::MAX_PAID_CALLS), (Some(21 + 50 + 1 + 1), Some(0)));
}

#[tokio::test]
async fn with_no_issues_the_release_and_the_step_that_needs_it_are_skipped() {
    let mock = tracker(0);
    let (output, replies) =
        recipe::run(&client(&mock), Input::new("zoo")).with_replies().await.unwrap();
    assert_eq!((output.url, output.issues), (None, Vec::new()));
    assert_eq!(mock.calls().len(), 1);
    assert!(!replies["publish"].has_value() && !replies["wait"].has_value());
}

#[tokio::test]
async fn each_step_runs_alone() {
    let (mock, inputs) = (tracker(4), Input::new("zoo").version("2.0"));
    let client = client(&mock);
    let pages: Vec<recipe::list::Output> = recipe::list::run(&client, &inputs).await.unwrap();
    let mut details: Vec<Option<recipe::detail::Output>> =
        recipe::detail::run(&client, &pages, &inputs).await.unwrap();
    assert_eq!(Vec::from_iter(details.iter().map(Option::is_some)), [true, false, true, false]);

    details[0] = None;
    let inputs = inputs.publish(recipe::publish::Input::new().draft(true));
    let published = recipe::publish::run(&client, &details, &pages, &inputs).await.unwrap();
    let arguments = &sent(&mock, "create_release")[0];
    assert_eq!(
        (&arguments["title"], &arguments["meta"]["issue_ids"]),
        (&json!("2.0: 4 issues"), &json!([300]))
    );
    assert!(recipe::wait::run(&client, &published, Default::default()).await.unwrap().is_some());
    assert_eq!(recipe::wait::run(&client, &None, Default::default()).await.unwrap(), None);
}

#[tokio::test]
async fn a_failed_run_goes_on_where_it_stopped_and_can_be_replayed() {
    let folder = tempfile::tempdir().unwrap();
    let (state, recording) = (folder.path().join("state.json"), folder.path().join("calls.json"));
    let input = Input::new("zoo").token("invented-token");
    let broken =
        tracker(5).on_json("get_issue", |arguments| match arguments["number"].as_i64().unwrap() {
            2 => Err(Error::http(404, "gone")),
            5 => Err(Error::http(403, "no")),
            number => Ok(issue(number)),
        });
    let error = recipe::run(&client(&broken), input.clone()).state_file(&state).await.unwrap_err();
    assert_eq!((error.step(), error.element()), (Some("detail"), Some(4)));
    assert_eq!(Finished::of(&error).list.unwrap().len(), 3);

    let mock = tracker(5);
    let recorder = client(&mock).record(&recording);
    let output = recipe::run(&recorder, input.clone()).state_file(&state).await.unwrap();
    let tools: Vec<_> = mock.calls().into_iter().map(|(tool, _)| tool).collect();
    assert_eq!(tools, ["get_issue", "create_release", "get_release", "get_release"]);

    let silent = client(&Mock::new());
    assert_eq!(
        recipe::run(&silent, input.clone()).state_file(&state).reuse_output().await.unwrap(),
        output
    );
    let replay = Replay::open(&recording).unwrap();
    assert_eq!(recipe::run(&Client::new(replay.clone()), input.clone()).await.unwrap(), output);
    assert_eq!(replay.remaining(), 0);

    let texts = [
        std::fs::read_to_string(&state).unwrap(),
        std::fs::read_to_string(recording).unwrap(),
        format!("{input:?}"),
    ];
    assert!(texts.iter().all(|text| !text.contains("invented-token")));
    let other = recipe::run(&silent, input.version("3"))
        .state_file(&state)
        .reuse_output()
        .await
        .unwrap_err();
    assert!(other.to_string().contains("a run that has finished"), "{other}");
}

#[tokio::test]
async fn an_element_that_cannot_be_sent_stops_the_fan_out_before_its_first_call() {
    let page = |arguments: &Value| {
        let items = if arguments["page"] == 1 { vec![issue(1), issue(0)] } else { Vec::new() };
        Ok(json!({ "total": 2, "items": items }))
    };
    let mock = tracker(2).on_json("list_issues", page);
    let error = recipe::run(&client(&mock), Input::new("zoo")).await.unwrap_err();
    assert!(
        matches!(error.cause(), Cause::Arguments { .. }) && error.element() == Some(1),
        "{error}"
    );
    assert!(sent(&mock, "get_issue").is_empty());
}

#[tokio::test]
async fn pages_past_the_limit_fail_the_step() {
    assert!(recipe::run(&client(&tracker(40)), Input::new("zoo")).await.is_ok());
    let error = recipe::run(&client(&tracker(41)), Input::new("zoo")).await.unwrap_err();
    assert!(matches!(error.cause(), Cause::TooManyPages { limit: 20, .. }), "{error}");
}

#[tokio::test]
async fn a_paged_tool_gives_its_pages_one_at_a_time() {
    let mock = tracker(5);
    let client = client(&mock);
    let (mut pages, mut sizes) =
        (list_issues::pages(&client, list_issues::Args::new("zoo")), Vec::new());
    while let Some(page) = pages.next().await {
        sizes.push((page.unwrap().items.len(), mock.calls().len()));
    }
    assert_eq!(sizes, [(2, 1), (2, 2), (1, 3)]);
    assert!(pages.next().await.is_none());
}

#[tokio::test]
async fn the_registry_runs_recipes_and_tools_by_name() {
    let client = client(&tracker(1));
    let output = registry::run(
        &client,
        "release_notes",
        json!({ "repo": "zoo", "publish": { "draft": true } }),
    )
    .await
    .unwrap();
    assert_eq!(
        output,
        json!({ "url": "https://tracker.example/7", "issues": [issue(1)], "statuses": [200] })
    );
    for name in ["get_issue", "tracker/get_issue"] {
        assert_eq!(
            registry::call(&client, name, json!({ "repo": "zoo", "number": 3 })).await.unwrap(),
            issue(3)
        );
    }
    for (run, words) in [
        (registry::run(&client, "release_notes", json!({})), "`repo`"),
        (
            registry::run(&client, "release_notes", json!({ "repo": "a", "rpeo": 1 })),
            "no step or input `rpeo`",
        ),
        (registry::run(&client, "notes", json!({})), "no recipe `notes`"),
        (registry::call(&client, "get_issue", json!({ "repo": "zoo", "number": 0 })), "`/number`"),
    ] {
        let error = run.await.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }

    let tool = registry::tool_entries().find(|it| it.name() == "get_issue").unwrap();
    assert_eq!(
        (tool.description(), &tool.input_schema()["required"]),
        ("Reads one issue.", &json!(["repo", "number"]))
    );
    assert_eq!(tool.output_schema()["$defs"].as_object().unwrap().len(), 1);
    let entry = registry::recipe_entries().find(|it| it.name() == "release_notes").unwrap();
    let fits = |schema: Value, value: &Value| {
        agentbind::exact::__support::Validator::new(&schema).is_valid(value)
    };
    assert!(
        fits(entry.output_schema(), &output)
            && !fits(entry.output_schema(), &json!({ "url": 1, "issues": [], "statuses": [] }))
    );
    assert!(
        fits(entry.input_schema(), &json!({ "repo": "a" }))
            && !fits(entry.input_schema(), &json!({ "version": "1" }))
    );
}

#[tokio::test]
async fn a_step_that_may_be_skipped_is_one_option_in_finished() {
    let mock = tracker(1).on_json("get_release", |_| Err(Error::http(403, "")));
    let client = client(&mock);
    let run = recipe::run(&client, Input::new("zoo")).repeat(recipe::Step::Publish);
    let published: Option<recipe::publish::Output> = Finished::of(&run.await.unwrap_err()).publish;
    assert_eq!(published.unwrap().id, 7);
}
