//! The states and recordings of a recipe's runs.

use agentbind::Client;
use agentbind::exact::json;
use agentbind::recipe::{Cause, Event};
use agentbind::testing::Replay;
use agentbind::transport::{ErrorKind, Mcp, Rest};

use crate::recipes::share;
use crate::server::Server;
use crate::{Outcome, copy};

const KEY: &str = "invented-key-1234";

fn client_of(server: &Server) -> Client {
    Client::new(Rest::new(&server.url).unwrap()).transport(Mcp::http(server.mcp_url()).unwrap())
}

fn share_input(key: &str) -> share::Input {
    use share::{Input, publish, read};
    Input::builder().read(read::Input::new("Tea")).publish(publish::Input::new(key)).build()
}

#[tokio::test]
async fn a_finished_write_is_not_sent_again() -> Outcome {
    let (server, file) = (Server::start(), copy("finished-write.state.json"));
    let client = client_of(&server);
    let mut restored = Vec::new();
    let run = share::run(&client, share_input(KEY)).state_file(&file).observe(|event| {
        if let Event::Restored { step, .. } = event {
            restored.push(step.id.clone());
        }
    });
    let output = run.await?;
    assert_eq!(restored, ["read", "publish"]);
    assert_eq!((&*output.publish.url, output.announce.sent), ("/notes/old", Some(true)));
    assert_eq!(server.received()[0].body, json!({ "url": "/notes/old" }));

    assert_eq!(share::run(&client, share_input(KEY)).state_file(&file).reuse_output().await?, output);
    assert_eq!(server.names(), ["announce"]);
    Ok(())
}

#[tokio::test]
async fn a_finished_run_calls_nothing_and_answers_no_other_input() -> Outcome {
    let (server, file) = (Server::start(), copy("finished-run.state.json"));
    let client = client_of(&server);
    let run = || share::run(&client, share_input(KEY)).state_file(&file);
    let error = run().await.unwrap_err();
    assert!(matches!(error.cause(), Cause::Finished { at: None, .. }), "{error}");
    assert_eq!(error.saved_output().unwrap().to_value()["publish"]["url"], "/notes/old");
    let output = run().reuse_output().await?;
    assert_eq!(output.publish.url, "/notes/old");
    assert!(server.received().is_empty());

    let file = copy("finished-run.state.json");
    let mut other = share_input(KEY);
    other.read.title = "Mate".to_owned();
    let error = share::run(&client, other).state_file(&file).await.unwrap_err();
    assert_eq!((error.step(), server.names()), (Some("read"), vec!["read_note".to_owned()]));
    Ok(())
}

#[tokio::test]
async fn an_unknown_outcome_waits_for_the_caller() -> Outcome {
    let (server, file) = (Server::start(), copy("unknown-outcome.state.json"));
    let client = client_of(&server);
    let run = || share::run(&client, share_input(KEY)).state_file(&file);
    for _ in 0..2 {
        let error = run().await.unwrap_err();
        assert!(matches!(error.cause(), Cause::UnknownOutcome), "{error}");
        assert_eq!(error.step(), Some("publish"));
    }
    assert!(server.received().is_empty());

    run().repeat(share::Step::Publish).await?;
    assert_eq!(server.names(), ["POST /published", "announce"]);
    assert_eq!(server.received()[0].body, json!({ "text": "Saved text.", "key": KEY }));
    Ok(())
}

#[tokio::test]
async fn a_secret_of_the_caller_is_put_back() -> Outcome {
    let (server, file) = (Server::start(), copy("stand-in.state.json"));
    let client = client_of(&server);
    for _ in 0..2 {
        let output = share::run(&client, share_input(KEY)).state_file(&file).reuse_output().await?;
        assert_eq!(output.publish.receipt, format!("paid with {KEY}"));
        assert!(!std::fs::read_to_string(&file)?.contains(KEY));
    }
    assert_eq!(server.names(), ["announce"]);
    Ok(())
}

#[tokio::test]
async fn a_recording_gives_results_and_an_error_for_any_secret() -> Outcome {
    let replay = Replay::open(copy("refused.calls.json"))?;
    assert_eq!(replay.remaining(), 3);
    let client = Client::new(replay.clone());
    let error = share::run(&client, share_input("another-invented-key")).await.unwrap_err();
    assert_eq!(error.step(), Some("announce"));
    assert_eq!(error.results()["publish"]["url"], "/notes/old");
    let Cause::Call(error) = error.cause() else { panic!("{error}") };
    assert_eq!(error.kind(), ErrorKind::Refused);
    assert!(error.message().contains("the channel is closed"));
    assert_eq!(replay.remaining(), 0);
    Ok(())
}

#[tokio::test]
async fn a_recording_keeps_an_http_status() -> Outcome {
    let client = Client::new(Replay::open(copy("forbidden.calls.json"))?);
    let error = share::run(&client, share_input(KEY)).await.unwrap_err();
    let Cause::Call(error) = error.cause() else { panic!("{error}") };
    assert_eq!((error.kind(), error.status()), (ErrorKind::Refused, Some(403)));
    Ok(())
}
