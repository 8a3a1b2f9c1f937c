//! Large files in recipes: uploads from a path, downloads that later steps send on, and saving.

use std::fs;

use serde_json::{Value, json};

use super::shop;
use crate::downstream::checkout;
use crate::gitea::Gitea;
use crate::http::{Reply, Server};
use crate::programs::{Running, free_port, program};
use crate::sandbox::{Finished, Sandbox};

const API: &str = "
openapi: 3.1.0
info: { title: Store, version: '1' }
paths:
  /blob:
    get: { operationId: fetch, responses: { 200: { content: { application/zip: {} } } } }
    put: { operationId: store, requestBody: { required: true, content: { application/zip: {} } } }
  /note:
    get: { operationId: read, responses: { 200: { content: { application/json: { schema: { properties: { text: { type: string } } } } } } } }
    post: { operationId: note, requestBody: { content: { application/json: { schema: { properties: { about: {} } } } } } }
";

/// With these, a download of [`large`] does not stay in memory.
const LIMITS: &str = "--max-response-bytes 9000 --max-download-bytes 3000000 --retries 0";

fn large() -> Vec<u8> {
    (0..1_200_000u32).map(|it| (it % 251) as u8).collect()
}

/// Writes the recipe `order`. A step is its id, its tool and its other keys.
fn recipe(sandbox: &Sandbox, output: Value, steps: &[(&str, &str, Value)]) {
    let mut steps =
        Vec::from_iter(steps.iter().map(|(id, tool, keys)| shop::step(id, tool, keys.clone())));
    steps.iter_mut().for_each(|it| it["transport"] = "rest".into());
    let keys = if output.is_null() { json!({}) } else { json!({ "x-output": output }) };
    sandbox.file("a.recipes.json", shop::recipes(&steps, keys));
}

fn mapping(map: Value) -> Value {
    json!({ "input_map": map })
}

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap().map(|it| it.unwrap().file_name());
    let mut names = Vec::from_iter(entries.map(|it| it.into_string().unwrap()));
    names.sort();
    names
}

/// The server gives `content`, and answers uploads with these statuses.
fn site(content: Vec<u8>, statuses: &'static [u16]) -> (Sandbox, Server, String) {
    let mut statuses = statuses.iter();
    let server = Server::start(move |request| match &*request.line {
        "GET /blob" => {
            Reply::text(200, &content).header("Content-Disposition", "inline; filename=a.zip")
        }
        "GET /note" => Reply::json(json!({ "text": "no file" })),
        _ => Reply::text(*statuses.next().unwrap(), ""),
    });
    let (sandbox, run) =
        (Sandbox::new(), format!("run a.recipes.json order --base-url {} {LIMITS}", server.url));
    sandbox.file("store.openapi.yaml", API);
    (sandbox, server, run)
}

#[test]
fn a_download_outlasts_a_failure_of_the_upload_that_sends_it_on() {
    let (sandbox, server, run) = site(large(), &[400, 400, 204]);
    let steps = [("get", "fetch", json!({})), ("put", "store", mapping(json!({ "body": "get" })))];
    recipe(&sandbox, json!({ "copy": "get" }), &steps);
    let run = format!("{run} --state state --save-to out");
    sandbox.run(&run).exits(1).says("Received get: 1.1 of 1.1 MiB");
    assert!(names(&sandbox, "out").is_empty());
    fs::remove_dir_all(sandbox.path("state.files")).unwrap();
    sandbox.run(&run).exits(1);
    let output: Value = sandbox.run(&run).exits(0).says("Sent put: 1.1 of").stdout.parse().unwrap();
    assert_eq!(
        output,
        json!({ "copy": { "path": "out/a.zip", "bytes": 1_200_000, "name": "a.zip" } })
    );
    assert_eq!(server.lines(), ["GET /blob", "PUT /blob", "GET /blob", "PUT /blob", "PUT /blob"]);
    assert!(server.requests()[4].bytes == large() && sandbox.read("state").len() < 9000);

    // The run has finished, and its output is still there.
    sandbox.run(&run).exits(1).says("--again");
    assert!(fs::read(sandbox.path("out/a-2.zip")).unwrap() == large());
    assert_eq!((names(&sandbox, "out").len(), names(&sandbox, "state.files").len()), (2, 1));
}

#[test]
fn a_download_that_is_too_large_to_print_is_never_lost() {
    let (sandbox, server, run) = site(large(), &[]);
    recipe(&sandbox, Value::Null, &[("get", "fetch", json!({}))]);
    for (flags, at, folder) in [
        ("", "/get/path", "agentbind-downloads/"),
        ("--full", "/get/value/path", "agentbind-downloads/"),
        ("--state state", "/get/path", "state.files/"),
    ] {
        let output: Value = sandbox.run(&format!("{run} {flags}")).exits(0).stdout.parse().unwrap();
        let path = output.pointer(at).unwrap().as_str().unwrap();
        assert!(path.starts_with(folder) && fs::read(sandbox.path(path)).unwrap() == large());
    }
    sandbox.run(&format!("{run} --save-to state/out")).exits(1).says("cannot write to");
    assert_eq!(server.lines().len(), 3);

    recipe(&sandbox, json!({ "bytes": "get.base64" }), &[("get", "fetch", json!({}))]);
    sandbox.run(&run).exits(1).says("the limit is 9000 bytes");
    recipe(&sandbox, Value::Null, &["a", "b", "c"].map(|id| (id, "fetch", json!({}))));
    sandbox.run(&run).exits(1).says("the limit is 3000000 bytes");
}

#[test]
fn a_large_file_goes_only_where_a_file_is_taken() {
    let (sandbox, server, run) = site(large(), &[]);
    let steps = [("get", "fetch", json!({})), ("tell", "note", mapping(json!({ "about": "get" })))];
    recipe(&sandbox, Value::Null, &steps);
    sandbox.run(&run).exits(1).says("only where an operation takes a file");
    assert_eq!(server.lines(), ["GET /blob"]);
}

#[test]
fn a_small_file_is_saved_as_it_came_and_json_is_not_taken_for_one() {
    const TEXT: &str = "password=invented-9f8e7d6c5b4a";
    let (sandbox, _server, run) = site(TEXT.into(), &[]);
    recipe(&sandbox, Value::Null, &[("get", "fetch", json!({})), ("note", "read", json!({}))]);
    sandbox
        .run(&format!("{run} --save-to out --state state"))
        .exits(1)
        .says("`--show-secrets` saves it");
    assert!(names(&sandbox, "out").is_empty() && !sandbox.read("state").contains(TEXT));
    let output = sandbox.run(&format!("{run} --save-to out --show-secrets")).exits(0).stdout;
    assert_eq!(output.parse::<Value>().unwrap()["note"], json!({ "text": "no file" }));
    assert_eq!((names(&sandbox, "out").len(), &*sandbox.read("out/a.zip")), (1, TEXT));
}

#[test]
#[ignore = "needs FastAPI and uvicorn in target/servers"]
fn fastapi_takes_a_part_and_a_body_and_redirects_a_download_to_storage() {
    let (sandbox, port) = (Sandbox::new(), free_port());
    let mut python = program("python");
    python.arg(checkout().join("tests/recipes/fixtures/archive.py")).arg(port.to_string());
    let _server = Running::start(python.current_dir(sandbox.path("")), port);
    let steps = [
        ("add", "add", json!({})),
        ("get", "fetch", mapping(json!({ "name": "add.name" }))),
        ("check", "measure", mapping(json!({ "body": "get" }))),
    ];
    recipe(&sandbox, Value::Null, &steps);
    let input = json!({ "add": { "scan": { "path": "Übersicht 1.bin" } } });
    sandbox.file("Übersicht 1.bin", large()).file("input.json", input.to_string());
    let mut command = sandbox.command(&format!(
        "run a.recipes.json order --base-url http://127.0.0.1:{port} --header-env X-Api-Key=KEY \
         --input input.json --state state --save-to out {LIMITS}"
    ));
    let finished = Finished::from(command.env("KEY", "invented-key").output().unwrap());
    let output: Value = finished.exits(0).stdout.parse().unwrap();
    assert!(fs::read(sandbox.path("out/Übersicht 1.bin")).unwrap() == large());
    assert_eq!(output["check"]["sha256"], output["add"]["sha256"]);
    // Python's digest is the journal's.
    assert!(
        sandbox
            .read("state")
            .contains(&format!(r#""bytes":1200000,"sha256":{}"#, output["add"]["sha256"]))
    );
}

#[test]
#[ignore = "needs gitea and git in target/servers"]
fn an_attachment_goes_to_gitea_and_from_there_to_another_issue() {
    let (sandbox, gitea) = (Sandbox::new(), Gitea::start());
    gitea.post("/user/repos", json!({ "name": "zoo" }));
    for title in ["Otters", "Owls"] {
        gitea.post("/repos/keeper/zoo/issues", json!({ "title": title }));
    }
    // Gitea's own document has no operation for the content of an attachment.
    let mut document: Value = gitea.document().parse().unwrap();
    let paths =
        document["paths"].as_object().unwrap().iter().filter(|it| it.0.ends_with("{index}/assets"));
    (document["paths"], document["basePath"]) =
        (paths.map(|(path, it)| (format!("/api/v1{path}"), it.clone())).collect(), "/".into());
    document["paths"]["/attachments/{uuid}"] = json!({ "get": {
        "operationId": "fetch",
        "produces": ["application/octet-stream"],
        "parameters": [{ "name": "uuid", "in": "path", "required": true, "type": "string" }],
        "responses": { "200": { "description": "Its content.", "schema": { "type": "file" } } },
    } });
    let issue = |index| json!({ "owner": "keeper", "repo": "zoo", "index": index });
    let mut copy = mapping(json!({ "attachment": "get" }));
    copy["fixed_params"] = issue(2);
    let steps = [
        ("add", "issueCreateIssueAttachment", json!({ "fixed_params": issue(1) })),
        ("get", "fetch", mapping(json!({ "uuid": "add.uuid" }))),
        ("copy", "issueCreateIssueAttachment", copy),
    ];
    recipe(&sandbox, Value::Null, &steps);
    let input = json!({ "add": { "attachment": { "path": "pens ü.zip" } } });
    sandbox.file("gitea.swagger.json", document.to_string());
    sandbox.file("pens ü.zip", large()).file("input.json", input.to_string());
    let mut command = sandbox.command(&format!(
        "run a.recipes.json order --base-url {} --credential-env AuthorizationHeaderToken=TOKEN \
         --input input.json --state state --save-to out {LIMITS}",
        gitea.endpoint.origin()
    ));
    let output = command.env("TOKEN", &gitea.endpoint.authorization).output().unwrap();
    Finished::from(output).exits(0);
    assert!(fs::read(sandbox.path("out/pens ü.zip")).unwrap() == large());
    let copied = &gitea.get("/repos/keeper/zoo/issues/2/assets").unwrap()[0];
    assert_eq!((&copied["name"], &copied["size"]), (&json!("pens ü.zip"), &json!(1_200_000)));
}
