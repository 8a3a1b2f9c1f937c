//! What a replay says of a call that it cannot answer, and what it can be told to pass over.

use agentbind::Client;
use agentbind::testing::{Mock, Replay};
use serde_json::{Value, json};

use crate::describe::*;

/// A replay of calls of `a`, each of which was answered with its number.
async fn replay_of(calls: &[Value], secret: &str) -> Replay {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut count) = (folder.path().join("calls.json"), 1..);
    let mock = Mock::new().on_json("a", move |_| Ok(json!(count.next())));
    let client = Client::new(mock).secret(secret).record(&path);
    for arguments in calls {
        call(&client, read("a"), arguments.clone()).await.unwrap();
    }
    Replay::open(path).unwrap()
}

async fn mismatch(client: Client, arguments: Value) -> String {
    let error = call(&client, read("a"), arguments).await.unwrap_err().to_string();
    error.split_once("nothing was sent: ").unwrap().1.to_owned()
}

#[tokio::test]
async fn the_first_difference_from_the_nearest_call_is_shown() {
    let far = json!({ "q": "x", "rows": [{ "id": 9 }, { "id": 8 }] });
    let replay =
        replay_of(&[far, json!({ "q": "y", "rows": [{ "id": 1 }, { "id": 2 }] })], "none").await;
    for (rows, words) in [
        (
            json!([{ "id": 1 }, { "id": 3 }]),
            "`a.rows[1].id` differs from the recording: it has 3, and had 2",
        ),
        (
            json!([{ "id": 1 }]),
            r#"`a.rows[1]` differs from the recording: it has nothing, and had {"id":2}"#,
        ),
        (
            json!([{ "id": 1, "x": null }, { "id": 2 }]),
            "`a.rows[0].x` differs from the recording: it has null, and had nothing",
        ),
    ] {
        assert_eq!(
            mismatch(Client::new(replay.clone()), json!({ "q": "y", "rows": rows })).await,
            words
        );
    }
    assert!(replay.verify().unwrap_err().to_string().starts_with("`a.rows[1].id` differs"));
}

#[tokio::test]
async fn a_long_text_is_shown_around_its_first_differing_character() {
    let text = |word| json!({ "q": format!("{}{word}{}", "é".repeat(500), "z".repeat(500)) });
    let replay = replay_of(&[text("old")], "none").await;
    let [new, old] =
        ["new", "old"].map(|it| format!("…\"{}{it}{}\"…", "é".repeat(40), "z".repeat(57)));
    assert_eq!(
        mismatch(Client::new(replay), text("new")).await,
        format!(
            "`a.q` differs from the recording, from character 501: it has {new}, and had {old}"
        )
    );
}

#[tokio::test]
async fn a_difference_shows_no_part_of_a_secret() {
    let secret = "hunter2".repeat(20);
    let sent = |word| json!({ "card": secret, "note": format!("{word} with {secret}") });
    let replay = replay_of(&[sent("Pay")], "card").await;
    assert_eq!(
        mismatch(Client::new(replay.clone()).secret("card"), sent("Buy")).await,
        r#"`a.note` differs from the recording: it has "Buy with [secret a.card]", and had "Pay with [secret a.card]""#
    );
    // Only the recording knows that it is one.
    let unmarked = mismatch(Client::new(replay), sent("Buy")).await;
    assert!(unmarked.contains("it has a value that may hold a secret"), "{unmarked}");
}

#[tokio::test]
async fn a_nested_argument_can_be_ignored_and_all_calls_must_be_made() {
    let sent = |day, q| json!({ "filter": { "since": day, "q": q }, "rows": [{ "at": day }, { "at": day }] });
    let replay = replay_of(&[sent("Monday", "x"), sent("Monday", "y")], "none").await;
    let typo = replay.clone().ignore("a.filter.sinse").unwrap_err();
    assert_eq!(
        typo.to_string(),
        "no recorded call has `a.filter.sinse`; did you mean `a.filter.since`?"
    );

    let replay = replay.ignore("a.filter.since").unwrap().ignore("a.rows[*].at").unwrap();
    let client = Client::new(replay.clone());
    assert_eq!(call(&client, read("a"), sent("Friday", "y")).await.unwrap(), 2);
    assert_eq!(replay.verify().unwrap_err().to_string(), "a recorded call was not made: `a`");
    assert_eq!(call(&client, read("a"), sent("Friday", "x")).await.unwrap(), 1);
    replay.verify().unwrap();
}

#[tokio::test]
async fn what_is_ignored_does_not_give_one_element_the_answer_of_another() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("calls.json");
    let call = |element| json!({ "step": "each", "element": element, "tool": "each", "arguments": { "q": "old" }, "result": element });
    let first = json!({ "step": "list", "tool": "list", "arguments": {}, "result": ["x", "y"] });
    let file = json!({ "format": "agentbind recording", "version": 1, "calls": [first, call(1), call(0)] });
    std::fs::write(&path, file.to_string()).unwrap();
    let client = Client::new(Replay::open(path).unwrap().ignore("each.q").unwrap());
    let input_map = [Mapping::required("q", "$item")].to_vec().leak();
    let each = StepInfo { for_each: Some("list"), input_map, ..read("each") }.after("list");
    assert_eq!(
        run(&client, recipe([each, read("list")]), Value::Null).await.unwrap(),
        json!([0, 1])
    );
}
