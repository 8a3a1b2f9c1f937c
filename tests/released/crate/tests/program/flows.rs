//! A workflow and an agent.

use agentbind::agent::{AgentInfo, ReplyErrorKind};
use agentbind::workflow::{self, Denied, DeniedKind, Event, Pause, Variables};

use crate::agents::{ModelId, critic};
use crate::workflows::review::{
    self, Context, Report, Review, Run, Status, Step, Target, Verdict, carry_out, plan,
};
use crate::{Outcome, scratch};

/// Leaves its gate to the default, which defers.
pub struct Team;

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

struct Approving;

impl review::Handler for Approving {
    type Error = Denied;

    async fn plan(&mut self, cx: Context<'_>) -> Result<Report<plan::Outcome>, Denied> {
        Team.plan(cx).await
    }

    async fn plan_gate(&mut self, review: Review<'_>) -> Result<Verdict, Denied> {
        assert!(review.gate.check(review.artifact).is_ok());
        Ok(Verdict::Approve(review.summary.to_owned()))
    }

    async fn carry_out(&mut self, cx: Context<'_>) -> Result<Report<carry_out::Outcome>, Denied> {
        Team.carry_out(cx).await
    }
}

pub fn history(run: &Run) -> Vec<String> {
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
async fn a_workflow_is_driven_saved_and_resumed() -> Outcome {
    let file = scratch("run.json");
    let mut run: workflow::Run<Step> =
        Run::new("fix").with_id("r1").in_folder(file.parent().unwrap());
    assert_eq!((run.id(), run.status(), run.step()), ("r1", Status::Running, review::START));
    assert!(run.advance(&mut Team).await?);
    assert_eq!(run.drive(&mut Team).await?, Status::InReview);
    run.decide(Verdict::reject("More."))?;
    assert_eq!(run.drive(&mut Approving).await?, Status::Paused(Pause::Requested));
    run.save(&file)?;
    assert_eq!(serde_json::from_str::<Run>(&serde_json::to_string(&run)?)?, run);

    let mut run = Run::load(&file)?;
    run.resume("main")?;
    assert_eq!(run.drive(&mut Team).await?, Status::Done);
    assert_eq!((run.summary(), run.workspace()), ("Done on main.", None));
    let expected = [
        "plan ready 0",
        "rejected More.",
        "plan ready 0",
        "approved",
        "carry-out blocked 3",
        "resumed main",
        "carry-out ready 3",
    ];
    assert_eq!(history(&run), expected);

    let error = run.resume("twice").unwrap_err();
    assert!(matches!(error, workflow::Error::WrongStatus { action: _, status: Status::Done, .. }));
    run.restart("next")?;
    assert_eq!(run.step(), Step::Plan);
    match Run::load(file.with_extension("absent")).unwrap_err() {
        workflow::Error::File { path: _, reason: _, .. } => {}
        workflow::Error::Changed { reason, .. } | workflow::Error::Malformed { reason, .. } => {
            panic!("{reason}")
        }
        other => panic!("{other}"),
    }
    Ok(())
}

#[test]
fn what_a_workflow_says_of_itself() {
    let ids = Step::ALL.map(|step| match step {
        Step::Plan | Step::CarryOut => step.id(),
    });
    assert_eq!(ids, ["plan", "carry-out"]);
    assert_eq!("carry-out".parse(), Ok(Step::CarryOut));
    for &outcome in plan::Outcome::ALL.iter() {
        match (outcome, outcome.target()) {
            (plan::Outcome::Ready, Target::Step(next)) => assert_eq!(next, Step::CarryOut),
            (plan::Outcome::Handoff, Target::Step(next)) => assert_eq!(next, Step::Plan),
            (_, Target::Pause | Target::Done) => panic!(),
        }
    }
    assert_eq!(review::Outcome::from(carry_out::Outcome::Blocked), review::Outcome::Blocked);
    assert_eq!(Step::CarryOut.target(review::Outcome::Ready), Some(Target::Done));
    assert_eq!(Step::CarryOut.target(review::Outcome::Gaps), None);
    let report = Report::new(plan::Outcome::Ready, "s").workspace("w").map(review::Outcome::from);
    let Report { outcome: _, summary, artifact, workspace, .. } = report;
    assert_eq!((summary, artifact, workspace), ("s".into(), None, Some("w".into())));
    let _ = (Pause::VisitLimit, Verdict::Defer, Verdict::Reject(String::new()));

    let info: &workflow::WorkflowInfo = &review::WORKFLOW;
    assert_eq!(
        [info.id, info.command, info.description],
        [review::ID, review::COMMAND, review::DESCRIPTION]
    );
    assert_eq!((info.max_step_visits, info.summary_max_chars, info.steps.len()), (5, 4000, 2));
    let step: &workflow::StepInfo = Step::Plan.info();
    assert_eq!((step.id, step.title), ("plan", "Plan the change"));
    assert_eq!((step.agent, step.max_tool_calls, step.prompt), (None, None, plan::PROMPT));
    assert!(step.permissions.tools().is_empty());
    let gate = step.gate.unwrap();
    assert_eq!((gate.timeout().as_secs(), gate.max_chars()), (30, Some(1000)));
    let workflow::Heading { level, title, guidance, .. } = gate.headings()[0];
    assert_eq!((level, title, guidance), (2, "Goal", "What will change."));
    assert!(gate.check("No heading.").is_err());

    let mut variables = Variables::default();
    variables.workflow_input = "fix".to_owned();
    assert_eq!(plan::PROMPT.render(&variables).trim(), "Plan this: fix");
    assert!(plan::PROMPT.template().contains("{{workflow.input}}"));

    let allowed = Step::CarryOut.permissions();
    assert_eq!(allowed.skills(), ["editing"]);
    assert!(allowed.check_tool("read").is_ok() && allowed.check_skill("editing").is_ok());
    assert_eq!(allowed.check_mcp("notes", "announce").unwrap_err().kind(), DeniedKind::NotListed);
    let chained = allowed.check_command("cargo test && ls").unwrap_err();
    assert_eq!(chained.kind(), DeniedKind::ShellSyntax);
    let outside = allowed.check_path(env!("CARGO_MANIFEST_DIR"), "..").unwrap_err();
    assert_eq!(outside.kind(), DeniedKind::OutsideRoots);
}

#[test]
fn an_agent_reads_replies() {
    use critic::{Grade, Response};

    let answer = r#"{"grade": "good", "reasons": ["short"]}"#;
    let expected = Response { grade: Grade::Good, reasons: vec!["short".to_owned()] };
    assert_eq!(Response::new(Grade::Good, ["short"]), expected);
    for reply in [answer.to_owned(), format!("<think>{{}}</think>Here:\n```json\n{answer}\n```")] {
        assert_eq!(critic::parse(&reply).unwrap(), expected);
    }
    match expected.grade {
        Grade::Good => {}
        Grade::Poor => panic!(),
    }
    for (reply, kind) in [
        ("No.", ReplyErrorKind::NoJson),
        (r#"{"grade": "good", "reas"#, ReplyErrorKind::CutOff),
        (r#"{"grade": good}"#, ReplyErrorKind::Syntax),
        (r#"{"grade": "fine", "reasons": []}"#, ReplyErrorKind::Schema),
        (&format!("{answer} or {}", answer.replace("good", "poor")), ReplyErrorKind::Ambiguous),
    ] {
        assert_eq!(critic::parse(reply).unwrap_err().kind(), kind, "{reply}");
    }

    let info: &AgentInfo = &critic::AGENT;
    assert_eq!([info.name, info.label, info.prompt], [critic::NAME, critic::LABEL, critic::PROMPT]);
    assert_eq!([info.description, info.icon], [critic::DESCRIPTION, critic::ICON]);
    assert_eq!(info.universal_identifier, critic::UNIVERSAL_IDENTIFIER);
    assert_eq!((info.model_id, critic::MODEL_ID), ("auto", ModelId::Auto));
    assert_eq!(ModelId::Gpt4oMini.as_str(), "gpt-4o-mini");
    assert_eq!(info.response_schema, Some(critic::RESPONSE_SCHEMA));
    assert_eq!(critic::response_schema()["required"][0], "grade");
}
