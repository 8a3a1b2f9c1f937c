//! The value of the user's own that a run carries.

use agentbind::workflow::AnyHandler;
use agentbind_demo::workflows::work::{Context, Outcome, Report, Run, Status, Step, Verdict};

type Notes = Vec<String>;

/// Never edit this: it stands for the files that users have.
const VERSION_2: &str = include_str!("run-v2.json");

struct Noting;

impl AnyHandler<Step, Notes> for Noting {
    type Error = ();

    async fn step(&mut self, step: Step, cx: Context<'_, Notes>) -> Result<Report<Outcome>, ()> {
        cx.update_data(|notes| notes.push(step.to_string()));
        let report = |summary| Report::new(Outcome::Ready, summary).artifact("## Goal\nIt works.");
        let refusal = cx.check(&report("x".repeat(201))).unwrap_err();
        assert!(refusal.to_string().contains("200"), "{refusal}");
        if step == Step::Plan { Ok(report("Short.".to_owned())) } else { Err(()) }
    }
}

#[tokio::test]
async fn data_is_saved_at_a_gate_and_is_never_dropped_in_silence() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.json");
    let mut run = Run::new("fix it").with_id("r1").in_folder("/srv").with_data(Notes::new());
    assert!(matches!(run.drive(&mut Noting).await, Ok(Status::InReview)));
    run.save(&file).unwrap();
    assert_eq!(Run::<Notes>::load(&file).unwrap(), run);
    assert!(<Run>::load(&file).unwrap_err().to_string().contains("which would be lost"));
    assert!(Run::<u8>::load(&file).unwrap_err().to_string().contains("is no `u8`"));
}

#[tokio::test]
async fn version_2_still_loads_and_a_failed_step_keeps_its_changes() {
    let mut run: Run<Notes> = serde_json::from_str(VERSION_2).unwrap();
    run.decide(Verdict::approve()).unwrap();
    assert_eq!(run.drive(&mut Noting).await, Err(()));
    assert_eq!(run.data(), ["plan", "set-up"]);
}

#[test]
fn an_edit_matters_only_to_a_run_that_has_reached_its_step() {
    let saved_before =
        |then, now| serde_json::from_str::<Run<Notes>>(&VERSION_2.replace(now, then));
    assert_eq!(saved_before("gaps -> set-up", "gaps -> plan").unwrap().step(), Step::Plan);
    let error = saved_before("ready -> build", "ready -> set-up").unwrap_err();
    assert!(error.to_string().contains("step \"plan\" had"), "{error}");
}
