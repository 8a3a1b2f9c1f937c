//! The tour's workflow, which uses all three formats.

#[path = "../../examples/tour/server.rs"]
mod server;
#[path = "../../examples/tour/workflow.rs"]
mod workflow;

use agentbind::Client;
use agentbind_demo::workflows::research::{self, Context, Report, Status, assess, gather};

#[tokio::test]
async fn a_workflow_runs_a_recipe_and_reads_an_agent() {
    let run = workflow::research(&Client::new(server::start())).await.unwrap();
    let history: Vec<_> = run.history().map(|entry| entry.to_string()).collect();
    assert_eq!(
        history.join(", "),
        "gather: ready, assess: ready, assess: rejected, assess: ready, assess: approved"
    );
    assert_eq!(run.status(), Status::Done);
    assert!(run.summary().ends_with(", with medium confidence"));
}

struct NoReviewer;

impl research::Handler for NoReviewer {
    type Error = ();

    async fn gather(&mut self, _: Context<'_>) -> Result<Report<gather::Outcome>, ()> {
        Ok(Report::new(gather::Outcome::Ready, ""))
    }

    async fn assess(&mut self, _: Context<'_>) -> Result<Report<assess::Outcome>, ()> {
        Ok(Report::new(assess::Outcome::Ready, "").artifact("## Pick\n## Risks"))
    }
}

#[tokio::test]
async fn a_gate_with_no_method_approves_nothing() {
    let mut run = research::Run::new("");
    assert_eq!(run.drive(&mut NoReviewer).await, Ok(Status::InReview));
    let saved = serde_json::to_string(&run).unwrap();
    let run: research::Run = serde_json::from_str(&saved).unwrap();
    assert_eq!(run.review().unwrap().artifact, "## Pick\n## Risks");
}
