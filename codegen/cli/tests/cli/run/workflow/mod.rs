//! `run`, `approve` and `inspect` on Pi workflows.

mod gates;
mod killed;
mod powers;
mod resumed;
mod sample;

use std::process::Command;

use serde_json::{Value, json};

use crate::http::{Reply, Request, Server};
use crate::model::calls;
use crate::sandbox::{Finished, Sandbox};

/// The first words of the prompt that a request goes on from, and how many turns it has had.
fn place(request: &Request) -> (String, usize) {
    let messages = request.body["messages"].as_array().unwrap();
    let turns = messages.iter().filter(|it| it["role"] == "assistant").count();
    (messages[1]["content"].as_str().unwrap().to_owned(), turns)
}

/// A model that keeps no state, so that it answers a resumed run as it would have the first.
fn model(mut script: impl FnMut(&str, usize) -> Reply + Send + 'static) -> Server {
    Server::start(move |request| {
        let (prompt, turns) = place(request);
        script(&prompt, turns)
    })
}

fn reports(outcome: &str, mut fields: Value) -> Reply {
    fields["outcome"] = outcome.into();
    fields.as_object_mut().unwrap().entry("summary").or_insert("Done.".into());
    calls("report", fields)
}

/// Makes these calls in each step, and then reports.
fn calling(all: Vec<(&'static str, Value)>) -> Server {
    model(move |_, turn| match all.get(turn) {
        Some((tool, arguments)) => calls(tool, arguments.clone()),
        None => reports("ready", json!({})),
    })
}

/// A workflow `job` of one step `work`, which has these keys too.
fn one_step(keys: Value) -> Sandbox {
    let mut step = json!({ "prompt": { "file": "work.md" }, "transitions": { "ready": "$done" } });
    step.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let workflow = json!({
        "version": 1, "id": "job", "command": "job", "description": "Does a job.",
        "start": "work", "steps": { "work": step },
    });
    let sandbox = Sandbox::new();
    sandbox
        .file("job.workflow.json", workflow.to_string())
        .file("work.md", "Do {{workflow.input}}.");
    sandbox
}

fn command(sandbox: &Sandbox, model: &Server, flags: &str) -> Command {
    let url = &model.url;
    let line =
        format!("run job.workflow.json job --allow byo_key --model m --model-url {url} {flags}");
    let mut command = sandbox.command(&line);
    command.env("HOME", sandbox.path("home"));
    command
}

fn run(sandbox: &Sandbox, model: &Server, flags: &str) -> Finished {
    command(sandbox, model, flags).output().unwrap().into()
}

fn inspect(sandbox: &Sandbox, state: &str) -> Value {
    let finished = sandbox.run(&format!("inspect {state} --format json")).exits(0);
    serde_json::from_str(&finished.stdout).unwrap()
}

fn events(saved: &Value) -> Vec<String> {
    let all = saved["workflow"]["events"].as_array().unwrap().iter();
    all.map(|it| format!("{} {}", it["step"].as_str().unwrap(), it["event"].as_str().unwrap()))
        .collect()
}

fn script(sandbox: &Sandbox, name: &str, text: &str) {
    use std::os::unix::fs::PermissionsExt;

    sandbox.file(name, format!("#!/bin/sh\n{text}\n"));
    std::fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(0o755)).unwrap();
}

fn allowing(tools: &[&str], program: &str) -> Value {
    let bash = json!({ "mode": "allow-list", "allow": [{ "executable": program }] });
    json!({ "permissions": { "tools": tools, "bash": bash } })
}
