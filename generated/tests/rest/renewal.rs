//! A function that gives a token is asked again after a 401.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use agentbind::exact::json;
use agentbind::transport::{Rest, Token};
use agentbind::{Cause, Client};
use agentbind_demo::tools::depot::{add_vehicle, get_version};
use tokio::task::JoinSet;

use crate::gitea::Gitea;
use crate::http::{Reply, Server};

/// What the function was told each time.
type Asked = Arc<Mutex<Vec<Option<String>>>>;

/// It gives the answers in turn, and the last from then on. An empty one is a failure.
fn vault(answers: &[&str], lifetime: Option<Duration>) -> (Token, Asked) {
    let (asked, answers) =
        (Asked::default(), Vec::from_iter(answers.iter().map(|&it| it.to_owned())));
    let log = Arc::clone(&asked);
    let token = Token::cached(move |refused| {
        let mut log = log.lock().unwrap();
        let answer = answers[log.len().min(answers.len() - 1)].clone();
        log.push(refused);
        async move {
            // Other calls come to wait meanwhile.
            tokio::task::yield_now().await;
            if answer.is_empty() { Err("the vault is shut") } else { Ok((answer, lifetime)) }
        }
    });
    (token, asked)
}

/// It takes only the token `good-token`, and repeats any other.
fn guarded() -> Server {
    Server::start(|request| match &*request.headers["authorization"] {
        "Bearer good-token" => Reply::text(204, ""),
        other => Reply::text(401, other),
    })
}

fn client(url: &str, token: Token) -> Client {
    Client::new(Rest::new(url).unwrap().bearer(token).unwrap())
}

/// The outcomes of this many writes at once.
async fn write(client: &Client, count: usize) -> Vec<Result<(), agentbind::Error>> {
    let calls = std::iter::repeat_n(client.clone(), count).map(async |client| {
        add_vehicle::call(&client, add_vehicle::Args::new("Van")).await.map(drop)
    });
    JoinSet::from_iter(calls).join_all().await
}

fn is_refused(outcome: &Result<(), agentbind::Error>) -> bool {
    let error = outcome.as_ref().unwrap_err();
    assert!(!error.to_string().contains("-token"), "{error}");
    matches!(error.cause(), Cause::Call(it) if it.status() == Some(401) && it.url().is_some())
}

#[tokio::test]
async fn calls_that_are_refused_together_share_one_new_token() {
    let (server, (token, asked)) = (guarded(), vault(&["stale-token", "good-token"], None));
    let client = client(&server.url, token);
    for count in [20, 1] {
        assert!(write(&client, count).await.iter().all(Result::is_ok));
    }
    assert_eq!(*asked.lock().unwrap(), [None, Some("stale-token".to_owned())]);
    assert_eq!(server.requests().len(), 41);
}

#[tokio::test]
async fn a_request_is_sent_again_once_and_only_with_another_token() {
    let (server, (token, asked)) = (guarded(), vault(&["stale-token"], None));
    assert!(write(&client(&server.url, token), 20).await.iter().all(is_refused));
    assert_eq!((asked.lock().unwrap().len(), server.requests().len()), (2, 20));

    let (server, (token, asked)) =
        (guarded(), vault(&["stale-token", "wrong-token", "good-token"], None));
    assert!(write(&client(&server.url, token), 1).await.iter().all(is_refused));
    assert_eq!((asked.lock().unwrap().len(), server.requests().len()), (2, 2));
}

#[tokio::test]
async fn calls_that_wait_share_a_failure_and_a_later_one_asks_again() {
    let (server, (token, asked)) = (guarded(), vault(&["", "good-token"], None));
    let client = client(&server.url, token);
    for outcome in write(&client, 20).await {
        assert!(outcome.unwrap_err().to_string().contains("the vault is shut"));
    }
    assert!(write(&client, 1).await[0].is_ok());
    assert_eq!((asked.lock().unwrap().len(), server.requests().len()), (2, 1));
}

#[tokio::test]
async fn a_token_that_has_expired_was_not_refused() {
    let (server, (token, asked)) = (guarded(), vault(&["good-token"], Some(Duration::ZERO)));
    assert!(write(&client(&server.url, token), 2).await.iter().all(Result::is_ok));
    assert_eq!(*asked.lock().unwrap(), [None, None]);
}

#[tokio::test]
async fn a_function_that_keeps_its_own_token_is_asked_again_too() {
    let (server, tokens) = (guarded(), Mutex::new(vec!["good-token", "stale-token"]));
    let token = Token::from_fn(move || {
        std::future::ready(tokens.lock().unwrap().pop().map(String::from).ok_or("there is none"))
    });
    assert!(write(&client(&server.url, token), 1).await[0].is_ok());
    assert_eq!(server.requests().len(), 2);
}

#[tokio::test]
#[ignore = "needs gitea in target/servers"]
async fn gitea_refuses_a_token_and_takes_the_next() {
    let (gitea, revoked) = (Gitea::start(), "0123456789".repeat(4));
    let (token, asked) = vault(&[&revoked, &gitea.endpoint.authorization["token ".len()..]], None);
    let client = client(&gitea.url(), token);
    let version = get_version::call(&client, get_version::Args::new()).await.unwrap();
    assert_eq!(Some(version.parse().unwrap()), gitea.get("/version"));
    assert_eq!(json!(*asked.lock().unwrap()), json!([null, revoked]));
}
