//! The ready handler, and the client that a step holds to its permissions.

use agentbind::Client;
use agentbind::recipe::Cause;
use agentbind::testing::Mock;
use agentbind::workflow::{AnyHandler, ModelError, ModelHandler};
use agentbind_demo::registry;
use agentbind_demo::workflows::work::{Context, Outcome, Report, Run, Status, Step, Verdict};
use serde_json::{Value, json};

use crate::agents::client_of;
use crate::http::{Reply, Server};
use crate::model::{calls, last_messages, offered, says, scripted};

fn reports(mut fields: Value) -> Reply {
    (fields["outcome"], fields["summary"]) = ("ready".into(), "Done.".into());
    calls("report", fields)
}

fn shell(command: &str) -> Reply {
    calls("bash", json!({ "command": command }))
}

#[tokio::test]
async fn a_model_is_held_to_contracts_commands_and_its_budget() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("trees/a")).unwrap();
    let server = scripted([
        shell("git status"),
        reports(json!({ "artifact": "No heading." })),
        reports(json!({ "artifact": "## Goal\nIt works." })),
        reports(json!({ "workspace": "trees/a" })),
        shell("git push"),
        shell("git status"),
        shell("git status"),
        shell("git status"),
        shell("git status"),
        reports(json!({})),
    ]);
    let schema = json!({ "type": "object", "properties": { "command": { "type": "string" } } });
    let mut handler = ModelHandler::new(client_of(&server))
        .tools(registry::tool_entries())
        .tool("bash", "Runs a command.", schema, |call| async move {
            Ok::<_, String>(format!("ran {}", call.text("command")))
        })
        .on_review(|_| Verdict::approve());
    let mut run = Run::new("fix it").in_folder(folder.path());
    assert_eq!(run.drive(&mut handler).await.unwrap(), Status::Done);

    assert_eq!(offered(&server, 0), ["tracker__get_issue", "report"]);
    assert_eq!(offered(&server, 4), ["bash", "report"]);
    let said = last_messages(&server);
    for (turn, start, words) in [
        (0, "Plan this: fix it", ""),
        (1, "Denied: ", "bash"),
        (2, "Refused: ", "Goal"),
        (5, "Denied: ", "git"),
        (8, "ran git status", ""),
        (9, "Denied: ", "all of its 3 tool calls"),
    ] {
        assert!(said[turn].starts_with(start) && said[turn].contains(words), "{}", said[turn]);
    }
}

#[tokio::test]
async fn a_model_that_never_reports_leaves_the_run_before_its_step() {
    let server = Server::start(|_| says("Thinking."));
    let mut run = Run::new("fix it");
    let error = run.drive(&mut ModelHandler::new(client_of(&server))).await.unwrap_err();
    assert!(matches!(error, ModelError::NoReport { step: "plan", .. }), "{error}");
    assert_eq!((server.requests().len(), run.history().count()), (4, 0));
}

struct Curious(Mock);

impl AnyHandler<Step> for Curious {
    type Error = ();

    async fn step(&mut self, _: Step, cx: Context<'_>) -> Result<Report<Outcome>, ()> {
        let client = cx.client(&Client::new(self.0.clone()));
        let screen = json!({ "screen": { "preset": "value" } });
        for call in [
            registry::call(&client, "rate_stocks", json!({ "symbols": [] })),
            registry::run(&client, "screen_then_rate", screen),
        ] {
            let error = call.await.unwrap_err();
            assert!(matches!(error.cause(), Cause::Denied(_)), "{error}");
        }
        let _ = registry::call(&client, "get_issue", json!({ "repo": "zoo", "number": 3 })).await;
        assert!(cx.outcomes().eq([Outcome::Ready, Outcome::Blocked, Outcome::Handoff]));
        Ok(Report::new(Outcome::Gaps, "This step has no such outcome."))
    }
}

#[tokio::test]
async fn a_steps_client_sends_only_what_the_step_allows() {
    let (mock, mut run) = (Mock::new().on_json("get_issue", |_| Ok(json!({}))), Run::new("fix it"));
    run.advance(&mut Curious(mock.clone())).await.unwrap();
    assert_eq!(mock.calls().iter().map(|call| call.0).collect::<Vec<_>>(), ["get_issue"]);
    assert_eq!(run.history().last().unwrap().to_string(), "plan: refused");
}
