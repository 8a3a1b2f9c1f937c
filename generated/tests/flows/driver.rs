//! Transitions, gates and limits.

use agentbind::workflow::Pause;
use agentbind_demo::workflows::work::{Outcome, Report, Status, Step, Target, Verdict, build};

use crate::team::{OutOfScript, PLAN, Team, bound_run, new_run, planned_run, ready, story};

#[tokio::test]
async fn a_run_follows_transitions_to_done_on_any_thread() {
    let (mut run, folder) = new_run();
    let mut team = Team::new([
        ready("planned").artifact(PLAN),
        ready("bound").workspace("trees/a"),
        ready("built"),
    ])
    .deciding([Verdict::Approve("be brief".into())]);
    let driving = tokio::spawn(async move { (run.drive(&mut team).await, run, team) });
    let (status, run, team) = driving.await.unwrap();

    assert_eq!(status, Ok(Status::Done));
    assert_eq!(story(&run, 0), "plan: ready, plan: approved, set-up: ready, build: ready");
    assert_eq!(run.summary(), "built");
    assert_eq!(run.workspace(), Some(&*folder.path().join("trees/a").canonicalize().unwrap()));
    assert_eq!(team.prompt, format!("Carry out this plan:\n\n{PLAN}\n\nbound\n\n"));
    assert_eq!(team.variables.reviewed_feedback, "be brief");
    assert_eq!(team.variables.step_title, "Make the change");
}

#[test]
fn the_transition_table_is_typed() {
    assert_eq!(build::Outcome::Gaps.target(), Target::Step(Step::Plan));
    assert_eq!(Step::Build.target(Outcome::Blocked), Some(Target::Pause));
    assert_eq!(Step::SetUp.target(Outcome::Blocked), None);
    assert_eq!(Step::ALL.map(Step::id), ["plan", "set-up", "build"]);
    assert_eq!(serde_json::to_value(build::Outcome::ALL).unwrap()[1], "gaps");
    let error = "done".parse::<build::Outcome>().unwrap_err();
    assert_eq!(error.to_string(), "`done` is not one of `ready`, `gaps`, `blocked`, `handoff`");
}

#[tokio::test]
async fn a_pause_holds_until_the_run_is_resumed() {
    let (mut run, _folder) = bound_run().await;
    assert_eq!(run.resume("").unwrap_err().to_string(), "cannot resume a run that is running");
    let mut team = Team::new([
        Report::new(Outcome::Blocked, "Which branch?"),
        Report::new(Outcome::Handoff, "half done"),
    ]);
    for _ in 0..2 {
        assert_eq!(run.drive(&mut team).await, Ok(Status::Paused(Pause::Requested)));
    }
    assert_eq!((run.step(), run.summary()), (Step::Build, "Which branch?"));

    run.resume("main").unwrap();
    run.advance(&mut team).await.unwrap();
    assert_eq!(team.variables.resume_input, "main");
    assert_eq!(team.variables.last_summary, "bound\n\nWhich branch?");

    assert_eq!(run.advance(&mut team).await, Err(OutOfScript));
    assert_eq!(team.variables.resume_input, "");
    assert_eq!(team.variables.last_summary, "bound\n\nhalf done");
}

#[tokio::test]
async fn every_handoff_of_a_step_stays_in_its_summary() {
    let (mut run, _folder) = bound_run().await;
    let [first, second] = ["one done", "two done"].map(|it| Report::new(Outcome::Handoff, it));
    let mut team = Team::new([first, second, Report::new(Outcome::Blocked, "Which branch?")]);
    run.drive(&mut team).await.unwrap();
    run.resume("main").unwrap();
    assert_eq!(run.drive(&mut team).await, Err(OutOfScript));
    assert_eq!(team.variables.last_summary, "bound\n\none done\n\ntwo done\n\nWhich branch?");
}

#[tokio::test]
async fn a_step_that_is_entered_too_often_pauses_the_run() {
    let (mut run, _folder) = bound_run().await;
    let mut team = Team::new(vec![Report::new(Outcome::Handoff, "more"); 10]);
    assert_eq!(run.drive(&mut team).await, Ok(Status::Paused(Pause::VisitLimit)));
    assert_eq!(team.reports.len(), 7, "`maxStepVisits` is 3");

    run.resume("").unwrap();
    assert_eq!(run.drive(&mut team).await, Ok(Status::Paused(Pause::VisitLimit)));
    assert_eq!(team.reports.len(), 6, "a resume is good for one visit");
}

#[tokio::test]
async fn a_gate_method_that_always_rejects_pauses_the_run() {
    let (mut run, _folder) = new_run();
    let mut team = Team::new(vec![ready("planned").artifact(PLAN); 5])
        .deciding(vec![Verdict::reject("Say more."); 5]);
    assert_eq!(run.drive(&mut team).await, Ok(Status::Paused(Pause::VisitLimit)));
    assert_eq!(story(&run, 4), "plan: ready, plan: rejected, plan: visit limit");
}

#[tokio::test]
async fn rejections_by_a_person_go_back_to_the_step_and_are_never_stopped() {
    let (mut run, _folder) = new_run();
    let mut team = Team::new(vec![ready("planned").artifact(PLAN); 5]);
    for _ in 0..5 {
        assert_eq!(run.drive(&mut team).await, Ok(Status::InReview));
        run.decide(Verdict::reject("Say more.")).unwrap();
    }
    assert_eq!(run.drive(&mut team).await, Err(OutOfScript));
    assert_eq!(story(&run, 8), "plan: ready, plan: rejected");
    assert_eq!(team.prompt, "Plan this: fix it\n\nGate rejected: Say more.\nSay more.\n");
    assert_eq!((&*team.variables.gate_artifact, &*team.variables.reviewed_artifact), (PLAN, ""));

    // They were counted, so the next entry that no reviewer asked for is one too many.
    team.reports.push_back(Report::new(Outcome::Handoff, ""));
    assert_eq!(run.drive(&mut team).await, Ok(Status::Paused(Pause::VisitLimit)));
}

#[tokio::test]
async fn an_artifact_that_breaks_its_contract_never_reaches_the_reviewer() {
    let (mut run, _folder) = new_run();
    let long = format!("{PLAN}{}", "x".repeat(2000));
    let mut team = Team::new([ready(""), ready("").artifact(long), ready("").artifact("# Goal")])
        .deciding([Verdict::approve()]);
    assert_eq!(run.drive(&mut team).await, Ok(Status::Paused(Pause::VisitLimit)));
    assert_eq!(story(&run, 0), "plan: refused, plan: refused, plan: refused, plan: visit limit");
    assert_eq!(team.verdicts.len(), 1);
    assert!(team.prompt.contains("it has 2017 characters, and the limit is 2000"));
    assert_eq!(team.refusal.as_ref(), Some(&team.variables.gate_feedback));
}

#[tokio::test]
async fn a_deferred_verdict_is_given_from_outside() {
    let (mut run, _folder) = new_run();
    assert!(run.decide(Verdict::approve()).is_err());
    let mut team = Team::new([ready("planned").artifact(PLAN)]);
    assert_eq!(run.drive(&mut team).await, Ok(Status::InReview));
    assert_eq!(run.review().map(|it| (it.artifact, it.summary)), Some((PLAN, "planned")));
    assert!(run.resume("").is_err(), "a resume is no way past a gate");

    run.decide(Verdict::approve()).unwrap();
    assert_eq!((run.step(), run.status()), (Step::SetUp, Status::Running));
}

#[tokio::test]
async fn a_summary_over_the_limit_is_sent_back() {
    let (mut run, _folder) = bound_run().await;
    let mut team = Team::new([ready(&"é".repeat(201)), ready(&"é".repeat(200))]);
    assert_eq!(run.drive(&mut team).await, Ok(Status::Done));
    assert_eq!(story(&run, 3), "build: refused, build: ready");
    let reason = "the summary has 201 characters, and the limit is 200";
    assert_eq!(team.refusal.as_deref(), Some(reason));
    assert!(team.prompt.contains(reason));
}

#[tokio::test]
async fn only_a_folder_inside_the_roots_is_bound() {
    for (report, reason) in [
        (ready(""), "must name the workspace"),
        (ready("").workspace("other"), "outside the allowed roots"),
        (ready("").workspace("trees/../other"), "outside the allowed roots"),
        (ready("").workspace("trees/none"), "is not a folder"),
    ] {
        let (mut run, _folder) = planned_run().await;
        let mut team = Team::new([report]);
        assert_eq!(run.drive(&mut team).await, Err(OutOfScript));
        assert_eq!((run.step(), run.workspace()), (Step::SetUp, None));
        assert!(team.refusal.unwrap().contains(reason), "{reason}");
    }
    let (mut run, _folder) = bound_run().await;
    run.advance(&mut Team::new([ready("").workspace(".")])).await.unwrap();
    assert_eq!(story(&run, 3), "build: refused");
}

#[tokio::test]
async fn a_failed_step_leaves_the_run_as_it_was() {
    let (mut run, _folder) = bound_run().await;
    let before = run.clone();
    assert_eq!(run.drive(&mut Team::default()).await, Err(OutOfScript));
    assert_eq!(run, before);
}

#[tokio::test]
async fn a_restarted_run_must_bind_the_same_workspace() {
    let (mut run, _folder) = bound_run().await;
    assert!(run.restart("again").is_err());
    run.drive(&mut Team::new([ready("built")])).await.unwrap();
    let workspace = run.workspace().unwrap().to_owned();

    run.restart("again").unwrap();
    let mut team = Team::new([
        ready("").artifact(PLAN),
        ready("").workspace("trees/b"),
        ready("").workspace("trees/a"),
    ])
    .deciding([Verdict::approve()]);
    run.advance(&mut team).await.unwrap();
    assert_eq!(team.prompt, "Plan this: again\n\nbuilt\n\n");
    assert_eq!((team.variables.workflow_iteration, &*team.variables.run_id), (2, "r1"));
    assert_eq!(team.variables.restart_workspace, Some(workspace));

    assert_eq!(run.drive(&mut team).await, Err(OutOfScript));
    assert_eq!(story(&run, 7), "set-up: refused, set-up: ready");
}
