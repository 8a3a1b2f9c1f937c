//! Missing values in a step that runs alone, what a run left out, and the closed `Input`.

use agentbind::exact::{from_value, json};
use agentbind_demo::recipes::release_notes::{self as recipe, Input};

use crate::{client, issue, sent, tracker};

fn page(total: i64) -> recipe::list::Output {
    from_value(&json!({ "total": total, "items": [] })).unwrap()
}

#[tokio::test]
async fn each_reply_counts_what_its_step_left_out() {
    let client = client(&tracker(5));
    let (_, replies) = recipe::run(&client, Input::new("zoo")).with_replies().await.unwrap();
    let left_out = replies["detail"].left_out();
    assert_eq!((left_out.skipped, left_out.tolerated), (1, 1));
    assert_eq!(left_out.to_string(), "1 skipped, 1 tolerated");
    assert!(["list", "publish", "wait"].iter().all(|id| replies[*id].left_out().is_empty()));
}

#[tokio::test]
async fn a_step_alone_leaves_out_a_missing_element_and_an_input_with_a_question_mark() {
    let (mock, inputs) = (tracker(0), Input::new("zoo"));
    let (details, pages) = (vec![None, Some(from_value(&issue(3)).unwrap())], vec![page(2)]);
    recipe::publish::run(&client(&mock), &details, &pages, &inputs).await.unwrap();
    let meta = json!({ "source": "tracker", "issue_ids": [300] });
    let expected = json!({ "repo": "zoo", "title": "next: 2 issues", "meta": meta });
    assert_eq!(sent(&mock, "create_release"), [expected]);
}

#[tokio::test]
async fn a_step_alone_is_skipped_if_what_it_reads_is_missing() {
    let (mock, inputs) = (tracker(0), Input::new("zoo"));
    let every_call_tolerated = (vec![None, None], vec![page(2)]);
    let condition_unknown = (vec![Some(from_value(&issue(3)).unwrap())], Vec::new());
    for (details, pages) in [every_call_tolerated, condition_unknown] {
        let client = client(&mock);
        let run = recipe::publish::run(&client, &details, &pages, &inputs);
        assert_eq!(run.await.unwrap(), None);
    }
    assert_eq!(mock.calls(), []);
}

#[test]
fn the_input_is_read_only_with_the_parameters_that_are_open() {
    let read =
        |publish| serde_json::from_value::<Input>(json!({ "repo": "a", "publish": publish }));
    assert_eq!(read(json!({ "draft": true })).unwrap().publish.draft, Some(true));
    let refusal = read(json!({ "admin": true })).unwrap_err().to_string();
    assert!(refusal.contains("admin"), "{refusal}");
}
