//! Time-outs, retries, the rate limit and the size limit, whatever the transport.

use std::time::{Duration, Instant};

use agentbind::Client;
use agentbind::recipe::Event;
use agentbind::testing::Mock;
use agentbind::transport::{self, Call, Error, ErrorKind, Transport};
use serde_json::{Value, json};

use crate::describe::*;

#[tokio::test]
async fn a_call_is_made_again_only_where_that_is_safe() {
    let steps = [write("a"), write("a").tool(|it| it.idempotent = true), read("a")];
    for (failure, attempts) in [
        (ErrorKind::RateLimited, [4, 4, 4]),
        (ErrorKind::Unreachable, [4, 4, 4]),
        (ErrorKind::Server, [1, 4, 4]),
        (ErrorKind::TimedOut, [1, 4, 4]),
        (ErrorKind::Disconnected, [1, 4, 4]),
        (ErrorKind::Refused, [1, 1, 1]),
        (ErrorKind::TooLarge, [1, 1, 1]),
        (ErrorKind::InvalidResponse, [1, 1, 1]),
        (ErrorKind::NotSent, [1, 1, 1]),
    ] {
        for (step, attempts) in steps.into_iter().zip(attempts) {
            let mock = Mock::new().on_json("a", move |_| Err(Error::new(failure, "")));
            let client = Client::new(mock.clone()).max_retry_wait(Duration::ZERO);
            assert_eq!(kind(&call(&client, step, Value::Null).await.unwrap_err()), failure);
            assert_eq!(mock.calls().len(), attempts, "{failure} in {:?}", step.tool.info);
        }
    }
}

#[tokio::test]
async fn the_pause_is_what_the_server_asks_for_and_else_grows() {
    let asked = Duration::from_millis(30);
    let mut errors = vec![Error::http(503, ""), Error::http(429, "").with_retry_after(asked)];
    let mock = Mock::new().on_json("a", move |_| errors.pop().map_or(Ok(json!(1)), Err));
    let (client, mut waits, start) = (Client::new(mock), Vec::new(), Instant::now());
    let run = call(&client, read("a"), Value::Null).observe(|event| {
        if let Event::Retrying { wait, .. } = event {
            waits.push(wait);
        }
    });
    assert_eq!(run.await.unwrap(), 1);
    assert_eq!(waits[0], asked);
    assert!((400..=500).contains(&waits[1].as_millis()), "{waits:?}");
    assert!(start.elapsed() >= waits[0] + waits[1]);
}

#[tokio::test]
async fn a_pause_past_the_clients_limit_fails_at_once() {
    let error = Error::http(429, "").with_retry_after(Duration::from_secs(3600));
    let mock = Mock::new().on_json("a", move |_| Err(error.clone()));
    let error = call(&Client::new(mock.clone()), read("a"), Value::Null).await.unwrap_err();
    assert_says(&error, "(HTTP 429), and it asks for a pause of 3600s");
    assert_eq!(mock.calls().len(), 1);
}

/// Never answers `silent`, and answers any other tool after a turn of the runtime.
struct Silent;

impl Transport for Silent {
    async fn call(&self, call: Call<'_>) -> Result<transport::Reply, Error> {
        if call.tool().name == "silent" {
            std::future::pending::<()>().await;
        }
        tokio::task::yield_now().await;
        Ok(json!(1).into())
    }

    fn server(&self) -> transport::Server {
        transport::Server::anonymous()
    }
}

#[tokio::test]
async fn every_call_times_out_although_a_run_has_one_timer() {
    let client = Client::new(Silent).timeout(Duration::from_millis(40)).retries(1);
    let silent = |id| read(id).tool(|it| it.name = "silent".into());
    let recipe = recipe([read("a"), silent("b").after("a"), silent("c")]);
    let client = client.max_retry_wait(Duration::from_millis(5));
    let error = run(&client, recipe, Value::Null).await.unwrap_err();
    assert_says(&error, "the call timed out: the limit is 40ms");

    let patient = Client::new(Silent).timeout(Duration::MAX);
    assert_eq!(call(&patient, read("a"), Value::Null).await.unwrap(), 1);
}

#[tokio::test]
async fn the_timer_that_a_run_leaves_behind_changes_no_later_time_out() {
    let (short, patient) = (Duration::from_millis(20), Client::new(Silent).retries(0));
    let hasty = patient.clone().timeout(short);
    let silent = || read("b").tool(|it| it.name = "silent".into());
    // The timer is set for later, for sooner, and for a moment that has passed.
    for (earlier, pause) in [(&patient, 0), (&hasty, 0), (&hasty, 2)] {
        call(earlier, read("a"), Value::Null).await.unwrap();
        tokio::time::sleep(pause * short).await;
        let error = call(&hasty, silent(), Value::Null).await.unwrap_err();
        assert_says(&error, "the limit is 20ms");
    }
    call(&hasty, read("a"), Value::Null).await.unwrap();
    let waiting = tokio::time::timeout(3 * short, call(&patient, silent(), Value::Null));
    assert!(waiting.await.is_err());
}

#[tokio::test]
async fn clones_share_the_rate_limit() {
    let recipe = recipe(["a", "b", "c"].map(read));
    let (period, start) = (Duration::from_millis(50), Instant::now());
    let client = Client::new(answering(recipe)).rate_limit(2, period);
    let clone = client.clone();
    let (first, second) =
        tokio::join!(run(&client, recipe, Value::Null), run(&clone, recipe, Value::Null));
    first.and(second).unwrap();
    assert!(start.elapsed() >= 2 * period, "six calls need three windows");
}

#[tokio::test]
async fn size_and_depth_are_limited_on_a_users_own_transport() {
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    for (result, limit) in
        [(json!({ "text": "x".repeat(1000) }), "1000 bytes"), (deep, "128 levels")]
    {
        let mock = Mock::new().on_json("a", move |_| Ok(result.clone()));
        let client = Client::new(mock).max_response_bytes(1000);
        let error = call(&client, read("a"), Value::Null).await.unwrap_err();
        assert_says(&error, &format!("too large: the limit is {limit}"));
    }
}

#[tokio::test]
async fn a_servers_words_stay_text_on_one_short_line() {
    let words = format!("\u{1b}[2Jgone\nerror: {}", "é".repeat(9000));
    let mock = Mock::new().on_json("a", move |_| Err(Error::refused(&words)));
    let shown = call(&Client::new(mock), read("a"), Value::Null).await.unwrap_err().to_string();
    assert_says(&shown, "\\u{1b}[2Jgone error: é");
    assert!(shown.ends_with("é…") && shown.chars().count() < 2200);
}
