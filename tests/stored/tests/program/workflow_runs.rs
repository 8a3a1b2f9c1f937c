//! The saved runs of a workflow.

use agentbind::workflow::{self, Denied, DeniedKind, Event, Pause, Status, Verdict};

use crate::workflows::review::{self, Context, Report, Run, Step, carry_out, plan};
use crate::{Outcome, copy};

/// Leaves its gate to the default, which defers.
struct Team;

impl review::Handler for Team {
    type Error = Denied;

    async fn plan(&mut self, cx: Context<'_>) -> Result<Report<plan::Outcome>, Denied> {
        assert_eq!(cx.prompt().trim(), format!("Plan this: {}", cx.input()));
        assert_eq!((cx.refusal(), cx.agent(), cx.summary_max_chars()), (None, None, 4000));
        assert!(cx.gate().is_some() && cx.visit() >= 1);
        Ok(Report::new(plan::Outcome::Ready, "Planned.").artifact("## Goal\nIt works."))
    }

    async fn carry_out(&mut self, cx: Context<'_>) -> Result<Report<carry_out::Outcome>, Denied> {
        assert!(cx.prompt().contains("It works."));
        assert_eq!(cx.tool_calls_left(), Some(3));
        cx.use_tool("read")?;
        cx.use_mcp("notes", "read_note")?;
        cx.use_command("cargo test")?;
        assert_eq!(cx.use_tool("read").unwrap_err().kind(), DeniedKind::BudgetSpent);
        assert_eq!(cx.permissions(), Step::CarryOut.permissions());
        let _: Result<std::path::PathBuf, Denied> = cx.check_path(cx.folder());
        Ok(match cx.variables().resume_input.as_str() {
            "" => Report::new(carry_out::Outcome::Blocked, "Which branch?"),
            branch => Report::new(carry_out::Outcome::Ready, format!("Done on {branch}.")),
        })
    }
}

fn history(run: &Run) -> Vec<String> {
    let describe = |entry: workflow::Entry<'_, Step>| match entry.event {
        Event::Reported { outcome, summary: _, tool_calls, .. } => {
            format!("{} {outcome} {tool_calls}", entry.step)
        }
        Event::Refused { reason, .. } => format!("refused {reason}"),
        Event::Approved { feedback: _, .. } => "approved".to_owned(),
        Event::Rejected { feedback, .. } => format!("rejected {feedback}"),
        Event::Resumed { input, .. } => format!("resumed {input}"),
        Event::VisitLimit | Event::Restarted => "again".to_owned(),
        _ => String::new(),
    };
    run.history().map(describe).filter(|it| !it.is_empty()).collect()
}

#[tokio::test]
async fn a_workflow_in_review_is_decided() -> Outcome {
    let mut run: Run = Run::load(copy("in-review.run.json"))?;
    assert_eq!((run.id(), run.status(), run.step()), ("r1", Status::InReview, Step::Plan));
    assert_eq!(run.review().unwrap().artifact, "## Goal\nIt works.");
    run.decide(Verdict::approve())?;
    assert_eq!(run.drive(&mut Team).await?, Status::Paused(Pause::Requested));
    Ok(())
}

#[tokio::test]
async fn a_paused_workflow_is_resumed() -> Outcome {
    let file = copy("paused.run.json");
    let mut run: Run = Run::load(&file)?;
    assert_eq!(serde_json::from_str::<Run>(&std::fs::read_to_string(&file)?)?, run);
    assert_eq!((run.status(), run.summary()), (Status::Paused(Pause::Requested), "Which branch?"));
    let expected =
        ["plan ready 0", "rejected More.", "plan ready 0", "approved", "carry-out blocked 3"];
    assert_eq!(history(&run), expected);
    run.resume("main")?;
    assert_eq!(run.drive(&mut Team).await?, Status::Done);
    assert_eq!(run.summary(), "Done on main.");
    Ok(())
}
