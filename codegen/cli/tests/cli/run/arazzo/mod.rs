//! Arazzo workflows with each construct, against a server on loopback.

mod respect;
mod values;

use serde_json::{Value, json};

use crate::http::{Reply, Request, Server};
use crate::sandbox::Sandbox;

const WORKFLOWS: &str = include_str!("zoo.arazzo.yaml");

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("zoo.arazzo.yaml", WORKFLOWS);
    sandbox.file("night.arazzo.yaml", include_str!("night.arazzo.yaml"));
    sandbox.file("zoo-api.yaml", include_str!("zoo-api.yaml"));
    sandbox
}

/// Each workflow's id, and the inputs that it is given.
fn workflows() -> impl Iterator<Item = (&'static str, Value)> {
    WORKFLOWS.split("- workflowId: ").skip(1).map(|text| {
        let id = text.lines().next().unwrap();
        let meals = json!([{ "food": "hay", "grams": 1 }, { "food": "oats", "grams": 2 }]);
        let animal = json!({ "id": 8, "name": "Kit", "home": { "pen": 4 }, "meals": meals });
        let all =
            json!({ "name": "A&B \"<c>\"", "number": 2, "code": "4711-0815", "animal": animal });
        let inputs = match id {
            "lookUp" => json!({ "number": 1 }),
            _ if text.contains("inputs/all") => all,
            _ => json!({}),
        };
        (id, inputs)
    })
}

fn zoo() -> Server {
    let mut tries = 0;
    let rex = json!({ "id": 1, "name": "Rex", "tame": true, "home": { "pen": 3, "wing": "east" } });
    let ivy = json!({ "id": 2, "name": "Ivy", "tame": false });
    Server::start(move |request| {
        let (route, query) = request.line.split_once('?').unwrap_or((&request.line, ""));
        match route {
            "POST /login" => Reply::json(json!({ "pass": "open sesame" })),
            "GET /animals" => Reply::json(json!({ "rows": [rex, ivy], "extra": [{ "1": "key" }] }))
                .header("X-Total", "2"),
            "GET /animals/1" => Reply::json(rex.clone()),
            "GET /animals/2" => Reply::json(ivy.clone()),
            "GET /animals/9" => Reply::text(404, ""),
            "POST /animals" if request.body["name"] == "Closed" => Reply::text(503, ""),
            "POST /animals" | "PUT /animals/1" => {
                Reply::text(201, r#"{"id":3}"#).header("Content-Type", "application/json")
            }
            "GET /gate" => {
                tries += 1;
                let is_shut = tries <= query.trim_start_matches("shut=").parse().unwrap();
                if is_shut { Reply::text(503, "") } else { Reply::json(json!({ "tries": tries })) }
            }
            _ => Reply::text(204, ""),
        }
    })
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
