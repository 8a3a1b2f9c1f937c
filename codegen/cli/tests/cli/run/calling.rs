//! `agentbind call`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::shop;
use crate::downstream::checkout;
use crate::gitea::Gitea;
use crate::http::{Reply, Server};
use crate::model::{last_messages, says, scripted};
use crate::programs::{Running, free_port};
use crate::sandbox::{Finished, Sandbox};

const API: &str = "openapi: 3.2.0
paths:
  /events:
    get:
      operationId: watch
      responses:
        '200':
          content:
            application/jsonl:
              itemSchema: { type: object, required: [n], properties: { n: { type: integer } } }
  /both:
    get:
      operationId: both
      responses:
        '200':
          content:
            application/json: { schema: { type: object } }
            text/event-stream: { schema: { type: object, properties: { n: { type: integer } } } }
  /keys:
    post:
      operationId: issue
      responses:
        '200':
          content:
            application/json:
              schema: { type: object, properties: { data: { type: object, properties: { access_token: { type: string } } } } }
  /logo:
    get:
      operationId: logo
      responses:
        '200': { content: { image/png: {} } }
  /search:
    get: { operationId: search, responses: {} }
";

/// The agent `clerk`, which replies with this schema, or in prose if that is `null`.
pub fn clerk(schema: Value) -> String {
    let id = "00000000-0000-4000-8000-000000000001";
    let format = match schema {
        Value::Null => json!({ "type": "text" }),
        _ => json!({ "type": "json", "schema": schema }),
    };
    json!({
        "standardId": id, "universalIdentifier": id, "name": "clerk", "label": "Clerk",
        "prompt": "Answer briefly.", "modelId": "gpt-4o", "responseFormat": format,
    })
    .to_string()
}

fn with_api() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("m/depot.openapi.yaml", API);
    sandbox
}

fn json_of(finished: &Finished) -> Value {
    finished.stdout.parse().unwrap()
}

fn typed(media_type: &'static str, body: &str) -> Reply {
    Reply::text(200, body).header("Content-Type", media_type)
}

#[test]
fn a_tool_is_called_over_either_protocol_and_its_result_is_printed() {
    let (sandbox, server) = (shop::sandbox(), shop::server());
    sandbox.file("a.json", r#"{ "shelf": "top left" }"#).file("b.yaml", "skus: [a]");
    let found = sandbox.run(&format!("call m search --input a.json --base-url {}", server.url));
    assert_eq!(json_of(&found)["rows"][0], json!({ "sku": "a" }));
    assert_eq!(found.exits(0).stderr, "     Calling search\n        Done search\n");
    assert_eq!(server.lines(), ["GET /shelves/top%20left"]);

    let ranked = sandbox.run(&format!("call m rank --input b.yaml --mcp-url {}/mcp", server.url));
    assert_eq!(json_of(&ranked.exits(0))["top"]["sku"], "b");
    assert_eq!(server.tool_calls()[0]["arguments"], json!({ "skus": ["a"] }));
}

#[test]
fn wrong_arguments_and_a_dry_run_send_nothing() {
    let (sandbox, server) = (shop::sandbox(), shop::server());
    let call = format!("call m search --base-url {}", server.url);
    for (input, words) in [
        (r#"{ "shlef": "a" }"#, "tool `search` has no parameter `shlef`; did you mean `shelf`?"),
        (r#"{ "shelf": "a", "limit": 0 }"#, "limit"),
        ("{}", "shelf"),
        ("[]", "it must be an object of the arguments"),
    ] {
        sandbox.file("a.json", input).run(&format!("{call} --input a.json")).exits(1).says(words);
    }
    sandbox.run(&format!("{call} --text hello")).exits(2).says("`--text` is for an agent");
    sandbox.run(&format!("{call} --stream")).exits(2).says("`search` has no stream");
    let plan = sandbox.run(&format!("{call} --dry-run")).exits(0).stdout;
    assert!(plan.contains("rest GET /shelves/{shelf}, read-only"), "{plan}");
    assert!(plan.contains("Inputs still needed:\n  search: `shelf`"), "{plan}");
    assert!(server.requests().is_empty());
}

#[test]
fn a_catalog_named_alone_keeps_its_overrides_and_a_state_file_stops_a_second_write() {
    let (sandbox, server) = (shop::sandbox(), shop::server());
    sandbox.file("a.json", r#"{ "sku": "b", "card": "hunter2-card" }"#);
    let call = format!(
        "call m/shop.tools.json purchase --input a.json --state s --base-url {}",
        server.url
    );
    let bought = sandbox.run(&call).exits(0);
    assert_eq!(json_of(&bought)["got"], json!({ "sku": "b", "card": "[secret purchase.card]" }));
    assert_eq!(sandbox.run(&call).exits(1).says("`--again`").stdout, bought.stdout);
    assert_eq!(server.lines(), ["POST /orders"]);
    assert!(!sandbox.read("s").contains("hunter2"));
}

#[test]
fn a_wrong_name_is_answered_with_the_right_name_or_command() {
    let sandbox = shop::sandbox();
    sandbox.file("m/clerk.agent.json", clerk(Value::Null)).file("m/depot.openapi.yaml", API);
    sandbox.run("new workflow review --in m").exits(0);
    for (command, words) in [
        ("call m rnak", "there is no tool `rnak` in `m`; did you mean `rank`?"),
        (
            "call m agent:clrek",
            "there is no agent `agent:clrek` in `m`; did you mean `agent:clerk`?",
        ),
        ("call m nkra", "did you mean `rank`?"),
        ("run m rnak", "did you mean `agentbind call m rank`?"),
        ("run m reveiw", "did you mean the workflow `review`?"),
        ("run m zebra", "`m` has `order`"),
        ("call m clerk", "did you mean `agent:clerk`?"),
        ("call m depto/search", "did you mean `depot/search`?"),
        ("call m agent:porter", "which has `agent:clerk`"),
        ("call m search", "write one of `depot/search`, `shop/search`"),
        ("call m order", "help: use `agentbind run m order`"),
        ("call m review", "help: use `agentbind run m review --text TEXT`"),
        ("call m agent:clerk", "pass `--text TEXT`"),
        (
            "run m/shop.recipes.json rank",
            "use `agentbind call m/shop.recipes.json rank --input FILE`",
        ),
        ("run m/shop.recipes.json agent:clerk", "use `agentbind call m agent:clerk --text TEXT`"),
        (
            "run m/clerk.agent.json clerk",
            "`agentbind call m/clerk.agent.json agent:clerk --text TEXT`",
        ),
    ] {
        sandbox.run(command).exits(2).says(words);
    }
    let server = Server::start(|_| Reply::json(json!(1)));
    for name in ["m depot/search", "m/depot.openapi.yaml search"] {
        sandbox.run(&format!("call {name} --base-url {}", server.url)).exits(0);
    }
    assert_eq!(server.lines(), ["GET /search"; 2]);
}

#[test]
fn a_tool_that_the_settings_leave_out_of_the_bindings_can_be_called() {
    let (sandbox, server) = (with_api(), Server::start(|_| Reply::json(json!(1))));
    sandbox.file("m/agentbind.yaml", "tools: { depot: [logo] }");
    assert_eq!(
        sandbox.run(&format!("call m search --base-url {}", server.url)).exits(0).stdout,
        "1\n"
    );
}

#[test]
fn a_write_that_makes_a_secret_is_sent_only_if_that_will_be_shown() {
    let made = json!({ "data": { "access_token": "hunter2-token" } });
    let reply = made.clone();
    let (sandbox, server) = (with_api(), Server::start(move |_| Reply::json(reply.clone())));
    let call = format!("call m issue --base-url {}", server.url);
    sandbox.run(&call).exits(2).says("pass `--show-secrets`");
    assert!(server.requests().is_empty());
    assert_eq!(json_of(&sandbox.run(&format!("{call} --show-secrets")).exits(0)), made);
}

#[test]
fn an_agent_needs_consent_and_shows_its_corrections_and_tokens() {
    let model = scripted([
        says("{\"count\": \"two\u{1b}\"}"),
        says(r#"{"count": "2"}"#),
        says(r#"{"count": 2}"#),
    ]);
    let schema = json!({ "type": "object", "required": ["count"], "properties": { "count": { "type": "integer" } } });
    let sandbox = Sandbox::new();
    sandbox.file("m/clerk.agent.json", clerk(schema));
    let call = format!("call m agent:clerk --text Count. --model-url {}", model.url);
    sandbox.run(&call).exits(1).says("pass `--allow byo_key`");
    let finished = sandbox.run(&format!("{call} --allow byo_key")).exits(0);
    assert_eq!((json_of(&finished), &*last_messages(&model)[0]), (json!({ "count": 2 }), "Count."));
    insta::assert_snapshot!(finished.stderr);
}

#[test]
fn prose_is_printed_as_text_and_a_message_may_come_from_standard_input() {
    let (sandbox, model) = (Sandbox::new(), scripted([says("One \"line\".\nAnother\u{1b}[2J.")]));
    sandbox.file("clerk.agent.json", clerk(Value::Null));
    let call = format!(
        "call clerk.agent.json agent:clerk --text - --allow byo_key --model-url {}",
        model.url
    );
    let mut child =
        sandbox.command(&call).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"Two\nlines").unwrap();
    let finished = Finished::from(child.wait_with_output().unwrap()).exits(0);
    assert_eq!(finished.stdout, "One \"line\".\nAnother\\u{1b}[2J.\n");
    assert_eq!(last_messages(&model), ["Two\nlines"]);
}

#[test]
fn a_stream_is_printed_as_lines_without_secrets_and_is_replayed() {
    let body = "{\"n\": 1, \"key\": \"hunter2-key\"}\n{\"n\": 2, \"password\": \"hunter2-word\"}\n";
    let (sandbox, server) = (with_api(), Server::start(move |_| typed("application/jsonl", body)));
    let run = |flags: &str| {
        let call =
            format!("call m watch --header-env X-Api-Key=KEY --base-url {} {flags}", server.url);
        Finished::from(sandbox.command(&call).env("KEY", "hunter2-key").output().unwrap())
    };
    let hidden = "{\"n\":1,\"key\":\"[secret x-api-key]\"}\n{\"n\":2,\"password\":\"[secret watch.password]\"}\n";
    assert_eq!(run("").exits(0).says("`--show-secrets`").stdout, hidden);
    assert_eq!(run("--record r --state s").exits(0).stdout, hidden);
    assert_eq!(run("--state s").exits(1).says("`--again`").stdout, hidden);
    assert_eq!(sandbox.run("call m watch --replay r").exits(0).stdout, hidden);
    assert_eq!(run("--show-secrets").exits(0).stdout, body.replace(' ', ""));
}

#[test]
fn a_stream_is_chosen_by_a_flag_and_stops_at_an_item_that_misfits() {
    let server =
        Server::start(|request| match request.headers["accept"].starts_with("text/event") {
            true => typed(
                "text/event-stream",
                "data: {\"n\":1}\n\ndata: {\"n\":\"x\"}\n\ndata: {\"n\":3}\n\n",
            ),
            false => Reply::json(json!({ "all": 3 })),
        });
    let (sandbox, call) = (with_api(), format!("call m both --base-url {}", server.url));
    assert_eq!(json_of(&sandbox.run(&call).exits(0)), json!({ "all": 3 }));
    let streamed = sandbox.run(&format!("{call} --stream")).exits(1);
    assert_eq!(streamed.says("item 2 of its stream: at `/n`").stdout, "{\"n\":1}\n");
}

#[test]
fn an_item_is_printed_before_the_stream_ends_and_a_closed_pipe_ends_the_call() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let call = format!("call m watch --base-url http://{}", listener.local_addr().unwrap());
    let sandbox = with_api();
    let mut child =
        sandbox.command(&call).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut connection, _) = listener.accept().unwrap();
    BufReader::new(&connection).lines().find(|it| it.as_ref().unwrap().is_empty());
    connection
        .write_all(b"HTTP/1.1 200 OK\r\nContent-Type: application/jsonl\r\n\r\n{\"n\":1}\n")
        .unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(first.unwrap().unwrap(), "{\"n\":1}");
    // Another test's child may hold the pipe for a moment, so one more item may not be enough.
    while connection.write_all(b"{\"n\":2}\n").is_ok() {}
    assert_eq!(
        Finished::from(child.wait_with_output().unwrap()).exits(0).stderr,
        "     Calling watch\n"
    );
}

#[test]
fn a_file_is_saved_and_never_printed() {
    let bytes = b"\x89PNG\x1b[2J\0";
    let server =
        Server::start(move |_| Reply::text(200, bytes).header("Content-Type", "image/png"));
    let sandbox = with_api();
    for (flag, folder) in [("", "agentbind-downloads"), ("--save-to out", "out")] {
        let saved = json_of(
            &sandbox.run(&format!("call m logo --base-url {} {flag}", server.url)).exits(0),
        );
        let path = saved["path"].as_str().unwrap();
        assert!(path.starts_with(folder), "{saved}");
        assert_eq!(std::fs::read(sandbox.path(path)).unwrap(), bytes);
    }
}

#[test]
#[ignore = "needs Gitea"]
fn a_new_user_calls_gitea_and_replays_that_without_it() {
    let (sandbox, gitea) = (Sandbox::new(), Gitea::start());
    sandbox.file("m/gitea.swagger.json", gitea.document());
    let call = |arguments: &str, input: Value| {
        let servers =
            format!("--base-url {} --credential-env AuthorizationHeaderToken=TOKEN", gitea.url());
        sandbox.file("input.json", input.to_string());
        let mut command =
            sandbox.command(&format!("call m {arguments} --input input.json {servers}"));
        Finished::from(command.env("TOKEN", &gitea.endpoint.authorization).output().unwrap())
    };
    call("createCurentUserRepo", json!({})).exits(2).says("did you mean `createCurrentUserRepo`?");
    call("createCurrentUserRepo", json!({ "name": "zoo", "auto_init": true })).exits(0);
    assert_eq!(gitea.get("/repos/keeper/zoo").unwrap()["name"], "zoo");

    let readme = json!({ "owner": "keeper", "repo": "zoo", "filepath": "README.md" });
    let saved = json_of(&call("repoGetRawFile", readme).exits(0));
    assert!(sandbox.read(saved["path"].as_str().unwrap()).starts_with("# zoo"));

    let live =
        call("repoGet --record calls.json", json!({ "owner": "keeper", "repo": "zoo" })).exits(0);
    assert_eq!(json_of(&live)["full_name"], "keeper/zoo");
    drop(gitea);
    let replayed = sandbox.run("call m repoGet --input input.json --replay calls.json").exits(0);
    assert_eq!(replayed.stdout, live.stdout);
}

#[test]
#[ignore = "needs llama.cpp and a small model"]
fn a_new_user_asks_a_small_model_and_tests_an_edit_of_the_prompt_without_it() {
    let (models, port) = (checkout().join("target/models"), free_port());
    let mut command = Command::new(models.join("bin/llama-server"));
    command.arg("--model").arg(models.join("smollm2.gguf"));
    command.args(
        "--offline --temp 0 --ctx-size 1024 --parallel 1 --threads 1 --log-disable".split(' '),
    );
    let server =
        Running::start(command.args(["--host", "127.0.0.1", "--port", &port.to_string()]), port);

    let schema = json!({ "type": "object", "required": ["colour"], "properties": { "colour": { "enum": ["red", "green"] } } });
    let sandbox = Sandbox::new();
    sandbox.file("m/clerk.agent.json", clerk(schema));
    let ask = |flags: &str| {
        let mut command = sandbox.command(&format!("call m agent:clerk {flags}"));
        Finished::from(command.args(["--text", "What colour is grass?"]).output().unwrap())
    };
    // It answers 503 while it loads the model.
    let flags = "--allow byo_key --model smollm2 --max-tokens 60 --retries 60 --max-retry-wait 1";
    let live = ask(&format!("{flags} --model-url http://127.0.0.1:{port}/v1 --record calls.json"));
    let live = live.exits(0).says("Tokens");
    assert!(["red", "green"].contains(&json_of(&live)["colour"].as_str().unwrap()));

    drop(server);
    assert_eq!(ask("--replay calls.json").exits(0).stdout, live.stdout);
    sandbox.edit("m/clerk.agent.json", "briefly", "at length");
    ask("--replay calls.json").exits(1).says("`agent:clerk.prompt` differs from the recording");
}

const FORGE: &str = "openapi: 3.1.0
components: { securitySchemes: { Basic: { type: http, scheme: basic } } }
paths:
  /tokens:
    post:
      operationId: createToken
      responses: &sha { '200': { content: { application/json: { schema: { properties: { sha1: { type: string } } } } } } }
  /commits: { post: { operationId: createCommit, responses: *sha } }
  /repos/{owner}/{repo}:
    get:
      operationId: repoGet
      parameters:
        - { name: owner, in: path, required: true, schema: { type: string } }
        - { name: repo, in: path, required: true, schema: { type: string } }
";

#[test]
fn a_write_that_is_named_after_a_token_makes_a_secret() {
    let (sandbox, server) =
        (Sandbox::new(), Server::start(|_| Reply::json(json!({ "sha1": "9944b091" }))));
    sandbox.file("m/forge.openapi.yaml", FORGE);
    let call = |words: &str| sandbox.run(&format!("call m {words} --base-url {}", server.url));
    call("createToken").exits(2).says("`--show-secrets`");
    let made = call("createToken --show-secrets --state s --record r").exits(0);
    assert_eq!(json_of(&made)["sha1"], "9944b091");
    assert!(!(sandbox.read("s") + &sandbox.read("r")).contains("9944b091"));
    assert_eq!(json_of(&call("createCommit").exits(0))["sha1"], "9944b091");
}

#[test]
fn missing_arguments_and_credentials_are_answered_with_their_flags() {
    let (sandbox, server) = (Sandbox::new(), Server::start(|_| Reply::text(401, "Who?")));
    sandbox.file("m/forge.openapi.yaml", FORGE);
    let call = |tool: &str| sandbox.run(&format!("call m {tool} --base-url {}", server.url));
    call("repoGet").exits(1).says("needs `owner`, `repo`").says("`--input FILE`");
    call("createCommit").exits(1).says("`--credential-env SCHEME=VAR`; its schemes are `Basic`");
}
