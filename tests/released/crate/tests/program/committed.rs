//! Bindings that the release generated, on today's run time.

use agentbind::exact::{self, json};

use crate::server::Server;
use crate::{KEY, Outcome, client_of};

mod bindings {
    include!("../../committed/bindings.rs");
}

use bindings::recipes::greet::{self, find, say};
use bindings::workflows::visit::{self, Context, Report, Status, Verdict, knock};

#[tokio::test]
async fn a_recipe_runs() -> Outcome {
    let server = Server::start();
    let client = client_of(&server);
    let find = find::Input::new(find::tool::Who::String("me".parse()?)).tone("dry".parse()?);
    let input = greet::Input { find, say: say::Input::new(KEY) };
    let output = greet::run(&client, input).polling(find::until(|it| it.name == "Ada")).await?;
    assert_eq!(output.say, json!({ "heard": true }));
    assert_eq!(server.names(), ["find_name", "POST /say/Ada"]);
    let received = server.received();
    assert_eq!(received[0].body, json!({ "who": "me", "tone": "dry" }));
    assert_eq!(received[1].query, ["loud=true"]);
    assert_eq!(received[1].body, json!({ "word": KEY }));

    assert_eq!(say::run(&client, &output.find, say::Input::new(KEY)).await?, output.say);
    assert_eq!(find::tool::call(&client, find::Input::new(true)).await?, output.find);
    Ok(())
}

#[test]
fn types_are_exact() {
    assert!(exact::from_value::<find::Input>(&json!({ "who": "me", "more": 1 })).is_ok());
    for wrong in [json!({}), json!({ "who": "" }), json!({ "who": true, "tone": "cold" })] {
        assert!(exact::from_value::<find::Input>(&wrong).is_err(), "{wrong}");
    }
    assert!(bindings::agents::porter::parse(r#"Yes: {"open": true}"#).unwrap().open);
    assert!(bindings::agents::porter::parse("{}").is_err());
    assert_eq!(bindings::registry::recipe("greet").unwrap().steps.len(), 2);
}

struct Visitor;

impl visit::Handler for Visitor {
    type Error = agentbind::workflow::Denied;

    async fn knock(&mut self, cx: Context<'_>) -> Result<Report<knock::Outcome>, Self::Error> {
        cx.use_command("ls")?;
        Ok(Report::new(knock::Outcome::Ready, cx.prompt().trim()).artifact("## Door\nRed."))
    }
}

#[tokio::test]
async fn a_workflow_runs() -> Outcome {
    let mut run = visit::Run::new("the red door");
    assert_eq!(run.drive(&mut Visitor).await?, Status::InReview);
    assert_eq!(run.review().unwrap().summary, "Knock at the red door");
    run.decide(Verdict::approve())?;
    assert_eq!(run.drive(&mut Visitor).await?, Status::Done);
    Ok(())
}
