//! A write is not made again unasked, and a saved run holds no secret.

use std::future::pending;
use std::pin::pin;
use std::task::Waker;

use agentbind::recipe::Cause;
use agentbind::testing::Mock;
use agentbind::tool::Tool;
use agentbind::workflow::{AnyHandler, DeniedKind, Pause};
use agentbind::{Client, transport};
use agentbind_demo::workflows::work::{Context, Outcome, Report, Run, Status, Step, Verdict};
use serde_json::{Value, json};

use crate::team::{PLAN, Team, bound_run, new_run, ready, story};

static POST: Tool<Value, Value> =
    Tool::new(r#"{"name": "post", "catalog": "wiki", "secrets": ["pin"]}"#);
static LOOK: Tool<Value, Value> =
    Tool::new(r#"{"name": "look", "catalog": "wiki", "secrets": ["pin"], "read_only": true}"#);

const PAUSED: Status = Status::Paused(Pause::AfterWrite);

#[derive(Clone, Copy)]
enum Then {
    Fails,
    IsRefused,
    Hangs,
}

struct Caller(&'static Tool<Value, Value>, Mock, Then);

impl AnyHandler<Step> for Caller {
    type Error = ();

    async fn step(&mut self, _: Step, cx: Context<'_>) -> Result<Report<Outcome>, ()> {
        let client = cx.client(&Client::new(self.1.clone()));
        let _ = self.0.call(&client, json!({})).await;
        match self.2 {
            Then::Fails => Err(()),
            Then::IsRefused => Ok(ready("It has no artifact.")),
            Then::Hangs => pending().await,
        }
    }
}

fn wiki(status: u16) -> Mock {
    let answer = move || match status {
        200 => Ok(json!({})),
        _ => Err(transport::Error::http(status, "")),
    };
    Mock::new().on_json("post", move |_| answer()).on_json("look", move |_| answer())
}

#[tokio::test]
async fn a_step_that_ends_badly_after_a_write_waits_to_be_resumed() {
    for (status, then, events) in [
        (200, Then::Fails, "plan: interrupted"),
        (500, Then::Fails, "plan: interrupted"),
        (200, Then::IsRefused, "plan: refused, plan: interrupted"),
    ] {
        let (mut run, mut caller) = (new_run().0, Caller(&POST, wiki(status), then));
        let _ = run.drive(&mut caller).await;
        let mut run: Run = serde_json::from_value(json!(run)).unwrap();
        assert_eq!(run.drive(&mut caller).await, Ok(PAUSED));
        assert_eq!((caller.1.calls().len(), &*story(&run, 0)), (1, events));

        run.resume("").unwrap();
        let mut team = Team::default();
        run.drive(&mut team).await.unwrap_err();
        assert!(team.prompt.contains("after it had called `post`"), "{}", team.prompt);
    }
}

#[tokio::test]
async fn so_does_one_that_is_cancelled_or_runs_a_command() {
    let (mut run, mut caller) = (new_run().0, Caller(&POST, wiki(200), Then::Hangs));
    let context = &mut std::task::Context::from_waker(Waker::noop());
    assert!(pin!(run.drive(&mut caller)).poll(context).is_pending());
    assert_eq!(run.status(), PAUSED);

    let (mut run, _folder) = bound_run().await;
    let mut team = Team { probe: Some(|cx| cx.use_tool("read").unwrap()), ..Team::default() };
    run.drive(&mut team).await.unwrap_err();
    team.probe = Some(|cx| cx.use_command("cargo test").unwrap());
    run.drive(&mut team).await.unwrap_err();
    assert_eq!(run.status(), PAUSED);
}

#[tokio::test]
async fn a_read_or_a_refused_write_pauses_nothing() {
    for (tool, status) in [(&LOOK, 200), (&POST, 422)] {
        let mut run = new_run().0;
        assert_eq!(run.drive(&mut Caller(tool, wiki(status), Then::Fails)).await, Err(()));
        assert_eq!(run.status(), Status::Running);
    }
}

#[tokio::test]
async fn a_write_that_was_never_saved_pauses_the_next_load_and_the_gate_still_holds() {
    let (mut run, folder) = new_run();
    let (file, mut caller) =
        (folder.path().join("run.json"), Caller(&POST, wiki(200), Then::Fails));
    run.drive(&mut Team::new([ready("").artifact(PLAN)])).await.unwrap();
    run.save(&file).unwrap();

    let mut run: Run = Run::load(&file).unwrap();
    run.decide(Verdict::reject("Again.")).unwrap();
    run.drive(&mut caller).await.unwrap_err();
    drop(run);

    let mut run: Run = Run::load(&file).unwrap();
    assert!(run.status() == PAUSED && run.decide(Verdict::approve()).is_err());
    run.resume("").unwrap();
    run.save(&file).unwrap();
    drop(run);
    assert_eq!(<Run>::load(&file).unwrap().status(), Status::InReview);
}

const KEY: &str = "invented-key-5512";
const PIN: &str = "invented-pin-8841";

/// Sends its data as a secret, and repeats it.
struct Teller(Mock);

impl AnyHandler<Step, String> for Teller {
    type Error = agentbind::recipe::Error;

    async fn step(
        &mut self,
        _: Step,
        cx: Context<'_, String>,
    ) -> Result<Report<Outcome>, Self::Error> {
        let rest =
            transport::Rest::new("http://127.0.0.1:1").unwrap().header("X-Key", KEY).unwrap();
        LOOK.call(
            &cx.client(&Client::new(self.0.clone()).transport(rest)),
            json!({ "pin": cx.data() }),
        )
        .await?;
        Ok(ready(&format!("Used {PIN}.")).artifact(format!("{PLAN} {PIN} {KEY}")))
    }
}

#[tokio::test]
async fn a_secret_is_not_saved_and_its_stand_in_is_not_sent() {
    let folder = tempfile::tempdir().unwrap();
    let (file, mut teller) = (folder.path().join("run.json"), Teller(wiki(200)));
    let mut run = Run::new(format!("Use {PIN}.")).with_data(PIN.to_owned());
    run.drive(&mut teller).await.unwrap();
    run.save(&file).unwrap();
    for saved in [std::fs::read_to_string(&file).unwrap(), json!(run).to_string()] {
        assert!(!saved.contains(PIN) && !saved.contains(KEY), "{saved}");
    }
    assert_eq!(run.data(), PIN);

    let mut run = Run::<String>::load(&file).unwrap();
    assert_eq!(run.summary(), "Used [secret look.pin].");
    run.decide(Verdict::reject("Again.")).unwrap();
    let error = run.drive(&mut teller).await.unwrap_err();
    assert!(
        matches!(error.cause(), Cause::Denied(it) if it.kind() == DeniedKind::StandIn),
        "{error}"
    );
    assert_eq!(teller.0.calls().len(), 1);
}

#[tokio::test]
async fn data_that_is_named_like_a_credential_is_not_saved() {
    let data = json!({ "user": "ann", "login": { "access_token": KEY } });
    let saved = json!(Run::new("Go.").with_data(data));
    assert_eq!(
        saved["data"],
        json!({ "user": "ann", "login": { "access_token": "[secret data.access_token]" } })
    );
}

#[tokio::test]
async fn a_stand_in_from_this_run_is_not_sent_either() {
    let (mut run, mut teller) = (Run::new("Go.").with_data(PIN.to_owned()), Teller(wiki(200)));
    run.drive(&mut teller).await.unwrap();
    run.decide(Verdict::reject("Again.")).unwrap();
    *run.data_mut() = "pin = [secret look.pin]".to_owned();
    let error = run.drive(&mut teller).await.unwrap_err();
    assert!(
        matches!(error.cause(), Cause::Denied(it) if it.kind() == DeniedKind::StandIn),
        "{error}"
    );
}

#[tokio::test]
async fn a_run_that_was_only_saved_yields_to_one_that_was_loaded() {
    let (mut run, folder) = new_run();
    let (file, mut caller) =
        (folder.path().join("run.json"), Caller(&POST, wiki(200), Then::Fails));
    run.save(&file).unwrap();
    let mut loaded: Run = Run::load(&file).unwrap();
    run.drive(&mut caller).await.unwrap_err();
    loaded.drive(&mut caller).await.unwrap_err();
    loaded.save(&file).unwrap();
    drop(loaded);
    run.drive(&mut caller).await.unwrap_err();
    assert_eq!(caller.1.calls().len(), 1);
    assert!(run.save(&file).unwrap_err().to_string().contains("load it again"));
}

#[tokio::test]
async fn the_unsaved_write_of_such_a_run_is_told_to_the_step_after_the_gate() {
    let (mut run, folder) = new_run();
    let file = folder.path().join("run.json");
    run.drive(&mut Planner).await.unwrap();
    run.save(&file).unwrap();
    run.decide(Verdict::reject("Again.")).unwrap();
    run.drive(&mut Caller(&POST, wiki(200), Then::Fails)).await.unwrap_err();

    let mut run: Run = Run::load(&file).unwrap();
    assert_eq!(run.status(), PAUSED);
    run.resume("").unwrap();
    run.decide(Verdict::reject("Again.")).unwrap();
    let mut team = Team::default();
    run.drive(&mut team).await.unwrap_err();
    assert!(team.prompt.contains("after it had called `post`"), "{}", team.prompt);
}

struct Planner;

impl AnyHandler<Step> for Planner {
    type Error = ();

    async fn step(&mut self, _: Step, _: Context<'_>) -> Result<Report<Outcome>, ()> {
        Ok(ready("Planned.").artifact(PLAN))
    }
}
