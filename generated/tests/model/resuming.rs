//! A model's conversation in the journal of its run.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use agentbind::workflow::{Decision, Event, ModelError, ModelHandler, Pause, SavedRun};
use agentbind_demo::workflows::work::{Run, Status, Step, Verdict};
use serde_json::json;

use crate::agents::client_of;
use crate::http::{Reply, Server};
use crate::model::{calls, last_messages, says, scripted};

const PAUSED: Status = Status::Paused(Pause::AfterWrite);

/// The replies up to the first write of the step `build`, and then these.
fn model(folder: &Path, rest: impl IntoIterator<Item = Reply>) -> Server {
    std::fs::create_dir_all(folder.join("trees/a")).unwrap();
    let first = [
        calls(
            "report",
            json!({ "outcome": "ready", "summary": "", "artifact": "## Goal\nIt works." }),
        ),
        calls("report", json!({ "outcome": "ready", "summary": "", "workspace": "trees/a" })),
        calls("edit", json!({})),
    ];
    scripted(first.into_iter().chain(rest))
}

fn done() -> Reply {
    calls("report", json!({ "outcome": "ready", "summary": "Built." }))
}

/// Its own tool `edit` counts its calls, and never ends the one of this number.
fn handler(model: &Server, hangs_at: usize) -> (ModelHandler, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&count);
    let handler =
        ModelHandler::new(client_of(model)).tool("edit", "Edits.", json!({}), move |_| {
            let number = counted.fetch_add(1, Ordering::Relaxed) + 1;
            async move {
                if number == hangs_at {
                    std::future::pending::<()>().await;
                }
                Ok::<_, String>(format!("Edit {number}."))
            }
        });
    (handler.on_review(|_| Verdict::approve()), count)
}

fn saved_run(folder: &Path) -> Run {
    let run = Run::new("fix it").in_folder(folder);
    run.save(folder.join("run.json")).unwrap();
    run
}

#[tokio::test]
async fn every_step_since_the_last_save_is_replayed_and_a_copy_without_the_journal_is_paused() {
    let folder = tempfile::tempdir().unwrap();
    let (file, model) =
        (folder.path().join("run.json"), model(folder.path(), [Reply::text(400, "down"), done()]));
    let ((mut handler, edits), mut run) = (handler(&model, 0), saved_run(folder.path()));
    assert!(matches!(run.drive(&mut handler).await, Err(ModelError::Call(_))));
    assert_eq!((run.step(), run.status()), (Step::Build, Status::Running));
    assert_eq!(serde_json::from_value::<Run>(json!(run)).unwrap().status(), PAUSED);
    run.save(folder.path().join("copy.json")).unwrap();
    assert_eq!(<Run>::load(folder.path().join("copy.json")).unwrap().status(), PAUSED);

    let mut run: Run = Run::load(&file).unwrap();
    assert_eq!(run.step(), Step::Plan);
    while run.advance(&mut handler).await.unwrap() {
        run.save(&file).unwrap();
        drop(run);
        run = Run::load(&file).unwrap();
    }
    assert_eq!((run.status(), edits.load(Ordering::Relaxed)), (Status::Done, 1));
    assert_eq!(last_messages(&model)[3..], ["Edit 1.", "Edit 1."]);
}

#[tokio::test]
async fn an_own_tool_that_was_cut_short_is_in_doubt() {
    let folder = tempfile::tempdir().unwrap();
    let model = model(folder.path(), [done()]);
    let ((mut handler, edits), mut run) = (handler(&model, 1), saved_run(folder.path()));
    let has_begun = async {
        while edits.load(Ordering::Relaxed) == 0 {
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        _ = run.drive(&mut handler) => unreachable!(),
        () = has_begun => {}
    }
    let error = run.drive(&mut handler).await.unwrap_err();
    assert!(
        matches!(&error, ModelError::UnknownOutcome { step: "build", tool, .. } if tool == "edit")
    );
    run.repeat(Step::Build);
    assert_eq!(run.drive(&mut handler).await.unwrap(), Status::Done);
    assert_eq!(last_messages(&model)[3..], ["Edit 2."]);
}

#[tokio::test]
async fn a_conversation_that_is_given_up_after_a_write_pauses_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let model = model(folder.path(), (0..4).map(|_| says("Hm.")).chain([done()]));
    let ((mut handler, _), mut run) = (handler(&model, 0), saved_run(folder.path()));
    assert!(matches!(run.drive(&mut handler).await, Err(ModelError::NoReport { .. })));
    assert_eq!(run.status(), PAUSED);
    run.answer(Decision::approve("Ann").because("Go on.")).unwrap();
    assert_eq!(run.drive(&mut handler).await.unwrap(), Status::Done);
    assert!(last_messages(&model)[7].contains("after it had called `edit`"));
}

#[tokio::test]
async fn a_decision_in_the_file_takes_effect_when_the_run_is_loaded() {
    let folder = tempfile::tempdir().unwrap();
    let (file, model) = (folder.path().join("run.json"), model(folder.path(), []));
    let mut run = Run::new("fix it");
    run.drive(&mut ModelHandler::new(client_of(&model))).await.unwrap();
    run.save(&file).unwrap();
    let (saved, decision) =
        (SavedRun::open(&file).unwrap(), Decision::approve("Ann").because("Fine."));
    let asked = saved.history.waiting().unwrap();
    assert_eq!(asked.text, "## Goal\nIt works.");
    asked.decide(&file, &decision).unwrap();

    let run: Run = Run::load(&file).unwrap();
    let Event::Approved { feedback, by, at, .. } = run.history().last().unwrap().event else {
        panic!()
    };
    assert_eq!((run.step(), &**feedback, by.as_deref()), (Step::SetUp, "Fine.", Some("Ann")));
    assert_eq!(decision.at.duration_since(at.unwrap()).unwrap().as_millis(), 0);
}

#[test]
fn the_unsaved_write_that_an_earlier_release_noted_beside_a_run_still_pauses_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.json");
    std::fs::write(&file, include_str!("run-v2.json")).unwrap();
    let metadata = file.metadata().unwrap();
    let time = metadata.modified().unwrap().duration_since(std::time::UNIX_EPOCH).unwrap();
    let note = json!([format!("{} {}", time.as_nanos(), metadata.len()), ["post"]]);
    std::fs::write(folder.path().join("run.json.lock"), note.to_string()).unwrap();
    let run = Run::<Vec<String>>::load(&file).unwrap();
    run.save(&file).unwrap();
    drop(run);
    assert_eq!(Run::<Vec<String>>::load(&file).unwrap().status(), PAUSED);
}
