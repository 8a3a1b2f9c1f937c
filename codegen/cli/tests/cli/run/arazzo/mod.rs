//! Arazzo workflows with each construct, against a server on loopback.

mod respect;
mod values;
mod zoo;

use serde_json::Value;

use self::zoo::{WORKFLOWS, workflows, zoo};
use crate::http::{Request, Server};
use crate::sandbox::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("zoo.arazzo.yaml", WORKFLOWS);
    sandbox.file("night.arazzo.yaml", include_str!("night.arazzo.yaml"));
    sandbox.file("zoo-api.yaml", include_str!("zoo-api.yaml"));
    sandbox
}

/// All that a workflow decides of a request.
fn shown(request: &Request) -> String {
    let mut shown = request.line.clone();
    for name in ["authorization", "cookie", "x-trace"] {
        shown.extend(request.headers.get(name).map(|it| format!(" [{name}: {it}]")));
    }
    let mut body = request.body.clone();
    body.sort_all_objects();
    let text = String::from_utf8_lossy(&request.bytes);
    match request.headers.get("content-type").filter(|_| !text.is_empty()) {
        Some(media_type) if body.is_object() => format!("{shown} {media_type} {body}"),
        Some(media_type) => format!("{shown} {media_type} {text}"),
        None => shown,
    }
}

/// The requests of a run, and then its outputs if it succeeded.
fn transcript(server: &Server, outputs: Option<Value>) -> Vec<String> {
    let end = outputs.map_or("fails".to_owned(), |mut outputs| {
        outputs.sort_all_objects();
        format!("gives {outputs}")
    });
    let port = format!("%3A{}", server.url.rsplit(':').next().unwrap());
    server.requests().iter().map(|it| shown(it).replace(&port, "")).chain([end]).collect()
}

/// The transcript of `agentbind run`, and the error that ended it.
fn run(sandbox: &Sandbox, id: &str, inputs: &Value) -> (Vec<String>, Option<String>) {
    let server = zoo();
    sandbox.file("input.json", inputs.to_string());
    let url = &server.url;
    let finished =
        sandbox.run(&format!("run zoo.arazzo.yaml {id} --input input.json --base-url {url}"));
    let error = finished.stderr.lines().find(|it| it.starts_with("error"));
    let outputs = (finished.status == 0).then(|| finished.stdout.parse().unwrap());
    (transcript(&server, outputs), error.map(|it| it.replace(url, "URL")))
}

#[test]
fn each_construct_sends_its_requests() {
    let (sandbox, mut all) = (sandbox(), Vec::new());
    sandbox.run("check zoo.arazzo.yaml").exits(0);
    for (id, inputs) in workflows() {
        let (lines, error) = run(&sandbox, id, &inputs);
        all.push(format!("{id}\n  {}", [lines, Vec::from_iter(error)].concat().join("\n  ")));
    }
    insta::assert_snapshot!(all.join("\n"));
}
