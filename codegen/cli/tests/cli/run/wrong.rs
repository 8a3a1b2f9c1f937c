//! Documents that are wrong about their server, and the flags for a document's servers and schemes.

use serde_json::{Value, json};

use super::shop::{recipes, step};
use crate::http::{Reply, Server};
use crate::sandbox::Sandbox;

const DOCUMENT: &str = r##"
openapi: 3.0.3
security: [{ key: [] }]
paths:
  /rows:
    get:
      operationId: rows/list
      responses:
        200: { content: { application/json: { schema: { items: { $ref: "#/components/schemas/Row" } } } } }
  /row:
    get:
      servers: [{ url: "https://other.example" }]
      responses:
        200: { content: { application/json: { schema: { $ref: "#/components/schemas/Row" } } } }
components:
  securitySchemes: { key: { type: apiKey, in: cookie, name: sid } }
  schemas:
    Row:
      required: [id, owner]
      properties:
        id: { type: integer }
        owner: { allOf: [{ required: ["@name"], properties: { "@name": { type: string } } }] }
"##;

fn calling(tool: &str, reply: Value) -> (Sandbox, Server, String) {
    let (sandbox, server) = (Sandbox::new(), Server::start(move |_| Reply::json(reply.clone())));
    sandbox.file("a.openapi.yaml", DOCUMENT);
    sandbox.file(
        "a.recipes.json",
        recipes(&[step("a", tool, json!({ "transport": "rest" }))], json!({})),
    );
    let run = format!("run a.recipes.json order --base-url {}", server.url);
    (sandbox, server, run)
}

/// The text between the first backticks after `write`.
fn advice(stderr: &str) -> &str {
    stderr.split_once("to accept it, write `").unwrap().1.split('`').next().unwrap()
}

#[test]
fn an_error_shows_the_override_or_the_setting_that_accepts_the_result() {
    for (reply, file, expected) in [
        (json!([{ "id": 1, "owner": {} }]), "a.overrides.yaml", r#"optional: ["[*].owner.@name"]"#),
        (
            json!([{ "id": null, "owner": { "@name": "" } }]),
            "a.overrides.yaml",
            r#"optional: ["[*].id"]"#,
        ),
        (json!([{ "id": "one", "owner": { "@name": "" } }]), "agentbind.yaml", r#"lenient: ["a"]"#),
        (json!({ "rows": [] }), "a.overrides.yaml", "outputSchema: {}"),
    ] {
        let (sandbox, _server, run) = calling("rows/list", reply.clone());
        let refused = sandbox.run(&run).exits(1).says(expected).says(file);
        let accepted = sandbox.file(file, advice(&refused.stderr)).run(&run).exits(0);
        assert_eq!(accepted.stdout.parse::<Value>().unwrap(), json!({ "a": reply }));
    }
}

#[test]
fn learn_writes_each_field_that_a_recorded_result_lacks_for_that_tool_alone() {
    let (sandbox, _server, run) =
        calling("rows/list", json!([{ "id": 1, "owner": {} }, { "owner": null }]));
    sandbox.file("a.overrides.yaml", "tools:\n  rows/list:\n    optional: ['[*].id'] # mine\n");
    sandbox.run(&format!("{run} --record calls")).exits(1);
    sandbox.run("catalog learn calls").exits(0).says("may omit `[*].owner.@name`, `[*].owner`");
    sandbox.run(&run).exits(0);
    let bindings = sandbox.run("generate .").exits(0).stdout;
    assert!(bindings.contains("pub id: Option<") && bindings.contains("pub id: i64"));
    sandbox.file("a.overrides.yaml", "tools: { rows/list: { optional: ['[*].ownr'] } }");
    sandbox.run("check .").exits(1).says("did you mean `owner`");
}

#[test]
fn flags_give_a_scheme_its_credential_and_another_server_its_url() {
    let (sandbox, server, run) =
        calling("GET /row", json!({ "id": 1, "owner": { "@name": "long-secret" } }));
    sandbox.run(&run).exits(1).says("`--server-url https://other.example=URL`");
    assert!(server.lines().is_empty());
    let flags =
        format!("--server-url https://other.example={}/v2 --credential-env key=KEY", server.url);
    let output =
        sandbox.command(&format!("{run} {flags}")).env("KEY", "long-secret").output().unwrap();
    assert!(
        output.status.success() && !String::from_utf8_lossy(&output.stdout).contains("long-secret")
    );
    let request = server.requests().remove(0);
    assert_eq!((&*request.line, &*request.headers["cookie"]), ("GET /v2/row", "sid=long-secret"));
    sandbox.run(&format!("{run} --credential-env kye=PATH")).exits(2).says("did you mean `key`");
}

#[test]
fn a_client_secret_goes_to_a_third_origin_only_when_asked() {
    let (sandbox, server, run) = calling("rows/list", json!({ "access_token": "t" }));
    let flows =
        "type: oauth2, flows: { clientCredentials: { tokenUrl: 'https://login.example/t' } }";
    sandbox.file("a.openapi.yaml", DOCUMENT.replace("type: apiKey, in: cookie, name: sid", flows));
    let run = |flags: &str| {
        let mut command = sandbox.command(&format!("{run} --credential-env key=KEY {flags}"));
        command.env("KEY", "id:long-secret").output().unwrap()
    };
    let refusal = String::from_utf8(run("").stderr).unwrap();
    assert!(refusal.contains("would go to `https://login.example/t`") && server.lines().is_empty());
    run(&format!("--server-url https://login.example/t={}/token", server.url));
    assert_eq!(server.lines(), ["POST /token", "GET /rows"]);
}

#[test]
fn a_download_that_is_not_declared_is_read_by_the_override_that_its_error_shows() {
    let (sandbox, _, _) = calling("rows/list", Value::Null);
    let server = Server::start(|_| Reply::text(200, b"PK\xff\xfe"));
    let run = format!("run a.recipes.json order --base-url {}", server.url);
    let written = "outputSchema: { format: binary }";
    sandbox.run(&run).exits(1).says(written);
    sandbox.file("a.overrides.yaml", format!("tools: {{ rows/list: {{ {written} }} }}"));
    assert!(sandbox.run(&run).exits(0).stdout.contains("UEv//g=="));
}
