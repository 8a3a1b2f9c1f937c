//! The saved state of a run.

use agentbind::workflow::{Error, Pause};
use agentbind_demo::workflows::research;
use agentbind_demo::workflows::work::{Outcome, Report, Run, Status, Step, Verdict};
use serde_json::{Value, json};

use crate::team::{PLAN, Team, new_run, ready, story};

/// Never edit this: it stands for the files that users have.
const VERSION_1: &str = include_str!("run-v1.json");

#[tokio::test]
async fn a_run_that_is_reloaded_after_every_move_ends_as_one_that_is_not() {
    let team = || {
        let plan = ready("planned").artifact(PLAN);
        let gaps = Report::new(Outcome::Gaps, "no tests");
        let bind = ready("bound").workspace("trees/a");
        Team::new([ready(""), plan.clone(), bind.clone(), gaps, plan, bind, ready("built")])
            .deciding([Verdict::approve(), Verdict::approve()])
    };
    let (mut whole, folder) = new_run();
    let (mut piecemeal, file) = (whole.clone(), folder.path().join("run.json"));
    assert_eq!(whole.drive(&mut team()).await, Ok(Status::Done));

    let mut team = team();
    while piecemeal.advance(&mut team).await.unwrap() {
        piecemeal.save(&file).unwrap();
        drop(piecemeal);
        piecemeal = Run::load(&file).unwrap();
    }
    assert_eq!(piecemeal, whole);
}

#[tokio::test]
async fn version_1_still_loads_and_resumes() {
    let mut run: Run = serde_json::from_str(VERSION_1).unwrap();
    assert_eq!((run.step(), run.status()), (Step::Build, Status::Paused(Pause::Requested)));
    run.resume("main").unwrap();
    let mut team = Team::new([ready("built")]);
    assert_eq!(run.drive(&mut team).await, Ok(Status::Done));
    assert_eq!(
        team.prompt,
        format!("Carry out this plan:\n\n{PLAN}\n\nbound\n\nWhich branch?\nmain\n")
    );
    assert_eq!(
        story(&run, 0),
        "plan: refused, plan: ready, plan: rejected, plan: ready, plan: approved, set-up: ready, \
         build: blocked, build: resumed, build: ready"
    );
}

#[test]
fn state_that_does_not_fit_is_refused_with_the_reason() {
    for (pointer, value, reason) in [
        ("/version", json!(4), "it has version 4"),
        ("/format", json!(null), "not an agentbind workflow run"),
        ("/step", json!("gone"), "no step \"gone\""),
        ("/history/0/step", json!("gone"), "no step \"gone\""),
        ("/status", json!("in_review"), "`build` is in review but has no gate"),
        ("/shape/set-up", json!("ready -> plan"), "step \"set-up\" had \"ready -> plan\" and now"),
        ("/shape", json!({}), "step \"plan\" has been added"),
        ("/visits", json!([]), "the saved run is damaged"),
    ] {
        let mut state: Value = serde_json::from_str(VERSION_1).unwrap();
        *state.pointer_mut(pointer).unwrap() = value;
        let error = serde_json::from_value::<Run>(state).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
    let error = serde_json::from_str::<research::Run>(VERSION_1).unwrap_err().to_string();
    assert!(error.contains("a run of \"work\", not of \"research\""), "{error}");
}

#[test]
fn a_missing_or_cut_file_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.json");
    assert!(matches!(<Run>::load(&file), Err(Error::File { .. })));
    std::fs::write(&file, &VERSION_1[..200]).unwrap();
    assert!(matches!(<Run>::load(&file), Err(Error::File { .. })));
}

#[test]
fn a_loaded_run_holds_its_lock_through_saves_until_it_is_dropped() {
    let folder = tempfile::tempdir().unwrap();
    let (file, new) = (folder.path().join("run.json"), Run::new("fix it"));
    new.save(&file).unwrap();
    let run = <Run>::load(&file).unwrap().with_data(());
    for _ in 0..2 {
        let other_name = folder.path().join("./run.json");
        assert!(<Run>::load(other_name).unwrap_err().to_string().contains("is using it"));
        assert!(matches!(new.save(&file), Err(Error::File { .. })));
        run.save(&file).unwrap();
    }
    drop(run);
    <Run>::load(&file).unwrap();
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}
