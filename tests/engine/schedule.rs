//! Order, overlap and cancellation.

use std::sync::{Arc, Mutex};

use agentbind::Client;
use agentbind::tool::Protocol;
use agentbind::transport::{self, Call, Error, Transport};
use serde_json::{Value, json};

use crate::describe::*;

/// Notes `+tool` when a call starts and `-tool` when it ends. A tool takes as many turns of the
/// runtime as its name has letters; `x` fails, and `busy` asks for a pause of a minute.
#[derive(Clone, Default)]
struct Journal(Arc<Mutex<Vec<String>>>);

impl Journal {
    fn text(&self) -> String {
        self.0.lock().unwrap().join(" ")
    }
}

impl Transport for Journal {
    async fn call(&self, call: Call<'_>) -> Result<transport::Reply, Error> {
        let name = &call.tool().name;
        self.0.lock().unwrap().push(format!("+{name}"));
        if name == "busy" {
            return Err(Error::http(429, "").with_retry_after(std::time::Duration::from_secs(60)));
        }
        for _ in 0..name.len() * 4 {
            tokio::task::yield_now().await;
        }
        self.0.lock().unwrap().push(format!("-{name}"));
        if name == "x" { Err(Error::refused("no")) } else { Ok(json!(name).into()) }
    }

    fn server(&self) -> transport::Server {
        transport::Server::anonymous()
    }
}

async fn journal(steps: impl Into<Vec<StepInfo>>, set_up: fn(Client) -> Client) -> String {
    let journal = Journal::default();
    run(&set_up(Client::new(journal.clone())), recipe(steps), Value::Null).await.unwrap();
    journal.text()
}

#[tokio::test]
async fn reads_overlap_and_anything_else_runs_alone_in_file_order() {
    let steps = [read("a"), read("bb"), write("w"), write("v"), read("c"), read("dd")];
    assert_eq!(journal(steps, |it| it).await, "+a +bb -a -bb +w -w +v -v +c +dd -c -dd");
    let idempotent = |id| write(id).tool(|it| it.idempotent = true);
    assert_eq!(journal([idempotent("a"), idempotent("b")], |it| it).await, "+a -a +b -b");
}

#[tokio::test]
async fn a_step_starts_as_soon_as_its_parents_end_wherever_they_are_in_the_file() {
    let steps = [read("c").after("a"), read("slow"), read("a")];
    assert_eq!(journal(steps, |it| it).await, "+slow +a -a +c -c -slow");
}

#[tokio::test]
async fn eight_reads_overlap_by_default_and_the_client_can_lower_that() {
    let steps = ["a", "b", "c", "d", "e", "f", "g", "h", "i"].map(read);
    assert!(journal(steps, |it| it).await.starts_with("+a +b +c +d +e +f +g +h -a"));
    assert!(journal(steps, |it| it.overlap(2)).await.starts_with("+a +b -a"));
}

#[tokio::test]
async fn a_route_from_the_client_says_whether_its_tool_is_read_only() {
    let steps = ["a", "bb"].map(|id| StepInfo { protocol: Protocol::Rest, ..write(id) });
    assert_eq!(
        journal(steps, |it| it.route("a", "GET /a").route("bb", "GET /b")).await,
        "+a +bb -a -bb"
    );
    let steps = [rest("a", "GET /a"), rest("bb", "GET /b")];
    assert_eq!(journal(steps, |it| it.route("a", "POST /a")).await, "+a -a +bb -bb");
}

#[tokio::test]
async fn after_a_failure_calls_in_flight_land_and_nothing_more_is_sent() {
    let journal = Journal::default();
    let recipe = recipe([read("slow"), read("x"), read("busy"), read("next").after("slow")]);
    let error = run(&Client::new(journal.clone()), recipe, Value::Null).await.unwrap_err();
    assert_eq!(journal.text(), "+slow +x +busy -x -slow");
    assert_eq!((error.step(), error.not_run()), (Some("x"), &["next".to_owned()][..]));
    assert_eq!(error.results()["slow"], "slow");
}

#[tokio::test]
async fn a_run_can_be_spawned_and_dropping_it_stops_it() {
    let journal = Journal::default();
    let client = Client::new(journal.clone());
    let recipe = recipe([write("long_enough_to_catch"), write("b")]);
    let task = tokio::spawn(async move { run(&client, recipe, Value::Null).await });
    while journal.text().is_empty() {
        tokio::task::yield_now().await;
    }
    task.abort();
    assert!(task.await.unwrap_err().is_cancelled());
    assert_eq!(journal.text(), "+long_enough_to_catch");
}

#[tokio::test]
async fn a_step_that_is_started_but_not_yet_sent_is_not_sent_after_a_failure() {
    let recipe = recipe([read("a"), read("b")]);
    let mock = answering(recipe).on_json("a", |_| Err(Error::refused("no")));
    let error = run(&Client::new(mock.clone()), recipe, Value::Null).await.unwrap_err();
    assert_eq!((called(&mock), error.not_run()), (vec!["a"], &["b".to_owned()][..]));
}

#[tokio::test]
async fn a_run_goes_wherever_tokio_takes_a_future() {
    let client = &*Box::leak(Box::new(Client::new(Journal::default())));
    let start = |name| call(client, read(name), Value::Null);
    let (a, b) = tokio::join!(start("a"), start("b").with_replies().same_server());
    assert_eq!((a.unwrap(), b.unwrap().1[0].value()), (json!("a"), &json!("b")));
    let limited = tokio::time::timeout(std::time::Duration::from_secs(600), start("c"));
    assert_eq!(limited.await.unwrap().unwrap(), "c");
    tokio::select! {
        d = start("d") => assert_eq!(d.unwrap(), "d"),
        () = std::future::pending() => {}
    }
    assert_eq!(tokio::spawn(start("e").into_future()).await.unwrap().unwrap(), "e");
}
