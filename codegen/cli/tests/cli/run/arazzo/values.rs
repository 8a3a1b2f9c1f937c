//! What becomes of values on their way into a request, and of the secrets among them.

use serde_json::json;

use super::{sandbox, shown, zoo};
use crate::http::Server;
use crate::sandbox::{Finished, Sandbox};

/// Runs a workflow with these steps, whose one input is `given`.
fn run(sandbox: &Sandbox, (steps, given): (&str, &str), flags: &str) -> (Finished, Server) {
    let (server, head) = (zoo(), include_str!("night.arazzo.yaml").replace("1.0.1", "1.1.0"));
    let head = head.split("    steps:").next().unwrap();
    let inputs = "    inputs: { type: object, required: [given], properties: { given: {} } }";
    sandbox.file("one.arazzo.yaml", format!("{head}{inputs}\n    steps: {steps}\n"));
    sandbox.file("input.json", format!(r#"{{ "given": {given} }}"#));
    let line = format!("run one.arazzo.yaml lockUp --input input.json --base-url {}", server.url);
    let mut command = sandbox.command(&format!("{line} {flags}"));
    (command.env("TOKEN", "of-the-operator").output().unwrap().into(), server)
}

fn put(body: &str) -> String {
    let id = "[{ name: id, in: path, value: 1 }]";
    format!("[{{ stepId: put, operationId: putAnimal, parameters: {id}, requestBody: {body} }}]")
}

#[test]
fn a_field_never_lands_in_a_parameter_of_its_name() {
    let (sandbox, steps) = (sandbox(), put("{ payload: $inputs.given }"));
    let (finished, server) = run(&sandbox, (&steps, r#"{ "id": 9, "name": "Bo" }"#), "");
    finished.exits(0);
    let sent = r#"PUT /animals/1 application/json {"id":9,"name":"Bo"}"#;
    assert_eq!(shown(&server.requests()[0]), sent);

    sandbox.edit("zoo-api.yaml", "        id: { type: integer }\n", "");
    let (finished, server) = run(&sandbox, (&steps, r#"{ "id": 9 }"#), "");
    finished.exits(1).says("the body declares no `id`");
    assert!(server.lines().is_empty());
}

#[test]
fn a_body_that_cannot_be_made_is_not_sent() {
    let at = |target: &str| {
        format!("{{ payload: $inputs.given, replacements: [{{ {target}, value: 1 }}] }}")
    };
    let query = at(r#"target: "$.meals[*].grams", targetSelectorType: jsonpath"#);
    for (body, given, reason) in [
        ("{ payload: $inputs.given }", "[1]", "the body is an object"),
        ("{ payload: $inputs.given }", r#"{ "name": 1 }"#, "/name"),
        (&at("target: /friends/2"), r#"{ "friends": [5] }"#, "no place `/friends/2`"),
        (&query, r#"{ "meals": [] }"#, "finds nothing in the body"),
    ] {
        let (finished, server) = run(&sandbox(), (&put(body), given), "");
        finished.exits(1).says(reason);
        assert!(server.lines().is_empty());
    }
}

#[test]
fn a_header_that_a_step_adds_is_the_only_credential_and_is_not_saved() {
    let sandbox = sandbox();
    let scheme = "security: [{ key: [] }]\ncomponents:\n  securitySchemes: { key: { type: http, scheme: bearer } }\n";
    sandbox.edit("zoo-api.yaml", "components:\n", scheme);
    let steps = r#"
      - stepId: in
        operationId: logIn
        requestBody: { payload: $inputs.given }
        outputs: { word: { context: $response.body, selector: $..pass, type: jsonpath }, url: $url }
      - stepId: list
        operationId: listAnimals
        parameters: [{ name: Authorization, in: header, value: $steps.in.outputs.word }]"#;
    let given = json!({ "user": "ada", "pin": "four-seven" }).to_string();
    for (flags, first) in
        [("", None), ("--credential-env key=TOKEN", Some("Bearer of-the-operator"))]
    {
        let (finished, server) = run(&sandbox, (steps, &given), &format!("--state state {flags}"));
        let sent = Vec::from_iter(
            server.requests().iter().map(|it| it.headers.get("authorization").cloned()),
        );
        let saved = finished.exits(0).stderr + &sandbox.read("state");
        assert_eq!(sent, [first, Some("open sesame")].map(|it| it.map(String::from)));
        assert!(
            saved.contains("ada") && !saved.contains("sesame") && !saved.contains("four-seven"),
            "{saved}"
        );
        std::fs::remove_file(sandbox.path("state")).unwrap();
    }
}

#[test]
fn a_header_that_a_step_adds_is_checked_as_one() {
    let steps = "[{ stepId: list, operationId: listAnimals, parameters: [{ name: X-Mood, in: header, value: $inputs.given }] }]";
    let (finished, server) = run(&sandbox(), (steps, r#""a\r\nX-Other: b""#), "");
    finished.exits(1).says("holds a line break");
    assert!(server.lines().is_empty());
}
