//! Approvals, inner recipes and tolerated failures as the host of a served recipe sees them.

use std::sync::Arc;
use std::time::Duration;

use agentbind::__private::{About, Recipe};
use agentbind::serve::Server;
use agentbind::{Entry, transport};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use super::{Bench, data, read, recipe, runs, write};
use crate::describe::assert_says;

const OLD: &str = "2025-11-25";
const NEW: &str = "2026-07-28";

struct Host {
    stream: BufReader<DuplexStream>,
    bench: Bench,
    /// What goes with each request.
    meta: Value,
    arguments: Value,
    requests: usize,
}

impl Host {
    async fn of(revision: &str, job: &Arc<Recipe>) -> Self {
        Self::with(revision, job, json!({ "elicitation": {} }), |it| it).await
    }

    async fn with(
        revision: &str,
        job: &Arc<Recipe>,
        capabilities: Value,
        configure: fn(Server) -> Server,
    ) -> Self {
        let ((ours, theirs), bench) = (tokio::io::duplex(1 << 20), Bench::new());
        let schemas = [r#"{"type":"object"}"#; 2].map(Into::into);
        let about =
            About { title: "".into(), description: "Job.".into(), terms: "".into(), schemas };
        let server = Server::new(bench.client.clone(), [&Entry::loaded(job.clone(), about)]);
        tokio::spawn(configure(server.max_runs(1)).stream(theirs));
        let (stream, arguments) = (BufReader::new(ours), json!({ "names": ["a", "b"] }));
        let mut host = Self { stream, bench, meta: json!({}), arguments, requests: 0 };
        let info = json!({ "name": "editor", "version": "1" });
        if revision == NEW {
            host.meta = json!({
                "io.modelcontextprotocol/protocolVersion": revision,
                "io.modelcontextprotocol/clientCapabilities": capabilities,
                "io.modelcontextprotocol/clientInfo": info,
            });
        } else {
            let hello = json!({ "protocolVersion": revision, "capabilities": capabilities, "clientInfo": info });
            host.request("initialize", hello).await;
            host.send(json!({ "method": "notifications/initialized" })).await;
        }
        host
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.stream.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    async fn next(&mut self) -> Value {
        let mut line = String::new();
        self.stream.read_line(&mut line).await.unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Gives the server's next message.
    async fn request(&mut self, method: &str, mut parameters: Value) -> Value {
        self.requests += 1;
        parameters["_meta"] = self.meta.clone();
        self.send(json!({ "id": self.requests, "method": method, "params": parameters })).await;
        self.next().await
    }

    async fn call(&mut self) -> Value {
        self.request("tools/call", json!({ "name": "job", "arguments": self.arguments })).await
    }

    /// Answers a question of either revision.
    async fn answer(&mut self, question: &Value, result: Value) -> Value {
        if question["method"] == "elicitation/create" {
            self.send(json!({ "id": question["id"], "result": result })).await;
            return self.next().await;
        }
        let again = json!({
            "name": "job", "arguments": self.arguments,
            "requestState": question["result"]["requestState"], "inputResponses": { "approval": result },
        });
        self.request("tools/call", again).await
    }

    fn calls(&self) -> Vec<String> {
        self.bench.server.calls()
    }
}

fn form(question: &Value) -> &Value {
    question.get("params").unwrap_or(&question["result"]["inputRequests"]["approval"]["params"])
}

fn text(answer: &Value, block: usize) -> &str {
    answer["result"]["content"][block]["text"].as_str().unwrap_or_else(|| panic!("{answer}"))
}

fn yes() -> Value {
    json!({ "action": "accept", "content": { "approve": true } })
}

fn guarded() -> Arc<Recipe> {
    let create = write("create").each("$input.names").approved("Create them in {org.id}?");
    recipe([write("org"), create], &[])
}

fn repositories(hook: super::Part) -> Arc<Recipe> {
    let inner = recipe([write("create").maps("name", "$input.name"), hook], &[]);
    recipe([runs("repos", &inner).each("$input.names"), write("report")], &[])
}

fn hook() -> super::Part {
    write("hook").maps("name", "$input.name")
}

#[tokio::test]
async fn the_user_sees_the_calls_and_after_a_yes_each_is_made_once() {
    for revision in ["2025-06-18", OLD, NEW] {
        let mut host = Host::of(revision, &guarded()).await;
        let question = host.call().await;
        assert_eq!(
            form(&question)["message"],
            "Step `create` of recipe `job` needs your approval to make 2 calls:\n\n    \
             create {\"name\":\"a\"}\n    create {\"name\":\"b\"}\n\n\
             The recipe describes that as follows, and may quote what others wrote:\n\n    \
             \"Create them in org?\""
        );
        let schema = &form(&question)["requestedSchema"];
        assert_eq!(schema["required"], json!(["approve"]));
        assert_eq!(schema["properties"]["approve"]["default"], false);
        assert_eq!(host.calls(), ["org"]);
        let answer = host.answer(&question, yes()).await;
        assert_eq!(answer["result"]["structuredContent"]["create"][1]["id"], "create b");
        assert_eq!(host.calls(), ["create a", "create b"]);
    }
}

#[tokio::test]
async fn nothing_but_an_explicit_yes_approves() {
    let accept = |content| json!({ "action": "accept", "content": content });
    let (rejected, neither) = ("rejected by the user of \"editor\"", "neither yes nor no");
    for revision in [OLD, NEW] {
        let mut host = Host::of(revision, &guarded()).await;
        for (result, words) in [
            (json!({ "action": "decline" }), rejected),
            (json!({ "action": "decline", "content": { "approve": true } }), rejected),
            (accept(json!({ "approve": false, "comment": "not b" })), ": not b\n"),
            (json!({ "action": "cancel", "content": { "approve": true } }), "dismissed"),
            (json!({ "action": "accept" }), neither),
            (accept(json!({ "approve": "true" })), neither),
            (accept(json!({ "approve": 1 })), neither),
            (json!({ "content": { "approve": true } }), neither),
            (json!({}), neither),
        ] {
            let question = host.call().await;
            let answer = host.answer(&question, result).await;
            assert_eq!(answer["result"]["isError"], true);
            assert_says(&text(&answer, 0), words);
            assert_says(&text(&answer, 0), "Already done: `org` (it wrote).");
            assert_eq!(host.calls(), ["org"]);
        }
    }
    let mut host = Host::of(OLD, &guarded()).await;
    let id = host.call().await["id"].take();
    host.send(json!({ "id": id, "error": { "code": -32601, "message": "no forms" } })).await;
    assert_says(&text(&host.next().await, 0), "could not ask its user");
    assert_eq!(host.calls(), ["org"]);
}

#[tokio::test]
async fn a_host_without_forms_is_refused_before_the_first_call() {
    let job = repositories(hook().approved("Add it?"));
    for revision in ["2024-11-05", OLD, NEW] {
        for capabilities in [json!({}), json!({ "elicitation": { "url": {} } })] {
            let mut host = Host::with(revision, &job, capabilities, |it| it).await;
            assert_says(&text(&host.call().await, 0), "run the recipe with `agentbind run`");
            assert!(host.calls().is_empty());
        }
    }
}

#[tokio::test]
async fn a_key_works_once_and_only_for_its_own_call() {
    let mut host = Host::of(NEW, &guarded()).await;
    let question = host.call().await;
    host.calls();
    for made_up in [json!({}), json!({ "result": { "requestState": "approved" } })] {
        assert_eq!(host.answer(&made_up, yes()).await["error"]["code"], -32602);
    }
    let own = std::mem::replace(&mut host.arguments, json!({ "names": ["c"] }));
    assert_eq!(host.answer(&question, yes()).await["error"]["code"], -32602);
    assert!(host.calls().is_empty());

    host.arguments = own;
    assert_eq!(host.answer(&question, yes()).await["result"]["isError"], false);
    assert_eq!(host.answer(&question, yes()).await["error"]["code"], -32602);
    assert_eq!(host.calls(), ["create a", "create b"]);
}

#[tokio::test]
async fn no_argument_approves_and_a_question_holds_up_no_other_run() {
    for revision in [OLD, NEW] {
        let mut host = Host::of(revision, &guarded()).await;
        assert!(form(&host.call().await).is_object() && form(&host.call().await).is_object());
        host.arguments["inputResponses"] = json!({ "approval": yes() });
        host.arguments["approve"] = true.into();
        assert_eq!(host.call().await["result"]["isError"], true);
        assert_eq!(host.calls(), ["org", "org"]);
    }
}

#[tokio::test]
async fn each_run_of_an_inner_recipe_asks_for_itself() {
    for revision in [OLD, NEW] {
        let mut host = Host::of(revision, &repositories(hook().approved("Add it?"))).await;
        let first = host.call().await;
        let second = host.answer(&first, yes()).await;
        assert_says(&form(&second)["message"], "Step `repos[1]/hook`");
        let answer = host.answer(&second, json!({ "action": "decline" })).await;
        assert_eq!(host.calls(), ["create a", "hook a", "create b"]);
        assert_says(&text(&answer, 0), "`repos[0]/create`, `repos[0]/hook`, `repos[1]/create`.");
    }
}

#[tokio::test]
async fn an_answer_that_is_late_or_follows_a_cancellation_sends_nothing() {
    let (job, forms) = (guarded(), json!({ "elicitation": {} }));
    let hasty = |server: Server| server.approval_timeout(Duration::ZERO);
    let mut host = Host::with(NEW, &job, forms.clone(), hasty).await;
    let question = host.call().await;
    assert_says(&host.answer(&question, yes()).await, "has expired");
    assert_eq!(host.calls(), ["org"]);

    let mut host = Host::with(OLD, &job, forms, hasty).await;
    let mut message = host.call().await;
    while message.get("result").is_none() {
        message = host.next().await;
    }
    assert_says(&text(&message, 0), "no answer came");
    assert_eq!(host.calls(), ["org"]);

    let mut host = Host::of(OLD, &job).await;
    let question = host.call().await;
    let call = json!({ "requestId": host.requests });
    host.send(json!({ "method": "notifications/cancelled", "params": call })).await;
    assert_eq!(host.next().await["params"]["requestId"], question["id"], "the form is withdrawn");
    host.send(json!({ "id": question["id"], "result": yes() })).await;
    assert!(form(&host.call().await).is_object());
    assert_eq!(host.calls(), ["org", "org"]);
}

#[tokio::test]
async fn data_cannot_pass_for_our_words_or_hide_a_call() {
    let job = recipe([write("post").each("$input.names").approved("{$input.names[0]}")], &[]);
    let mut host = Host::of(NEW, &job).await;
    let name = format!("\"\n\n<!--\u{202e}\u{2028}\u{7f}\u{e0041}\u{3164}é हिंदी{}x", " ".repeat(9));
    host.arguments = json!({ "names": [name] });
    let question = host.call().await;
    let lines: Vec<_> = form(&question)["message"].as_str().unwrap().lines().collect();
    let shown = r#""\"\n\n<!--\u202e\u2028\u007f\udb40\udc41\u3164é हिंदी        \u0020x""#;
    assert_eq!(serde_json::from_str::<String>(shown).unwrap(), name);
    assert_eq!(lines.len(), 7);
    assert_eq!(
        [lines[2], lines[6]],
        [format!("    post {{\"name\":{shown}}}"), format!("    {shown}")]
    );

    host.arguments = json!({ "names": vec!["a".repeat(100); 500] });
    assert_says(&text(&host.call().await, 0), "500 calls take more than 50000 characters");
    assert!(host.calls().is_empty());
}

#[tokio::test]
async fn a_secret_from_a_result_is_not_shown_in_a_question() {
    let post = write("post").maps("note", "login.access_token").approved("{login.access_token}");
    let mut host = Host::of(NEW, &recipe([read("login"), post], &[])).await;
    host.bench.server.answers("login", Ok(json!({ "access_token": "invented-7f3a9c41e8b2" })));
    let question = host.call().await;
    assert_says(&question, "[secret ");
    assert!(!question.to_string().contains("7f3a9c41e8b2"), "{question}");
}

#[tokio::test]
async fn a_failure_lists_the_writes_inside_other_recipes() {
    let mut host = Host::of(NEW, &repositories(hook())).await;
    host.bench.server.loses("hook b");
    let answer = host.call().await;
    assert_says(&text(&answer, 0), "step `repos[1]/hook` of recipe `job` failed");
    assert_eq!(
        text(&answer, 0).lines().skip(1).collect::<Vec<_>>(),
        [
            "Already done: 1 of the 2 elements of `repos`.",
            "Writes of unfinished steps that took effect: `repos[0]/create`, `repos[0]/hook`, `repos[1]/create`.",
            "Writes that may have taken effect: `repos[1]/hook`.",
            "Not run: `report`.",
        ]
    );
}

#[tokio::test]
async fn each_tolerated_element_is_listed_with_its_cause() {
    let look = read("look").maps("name", "$input.name").tolerant();
    let inner = recipe([look, hook().when("$input.name == \"a\"")], &[]);
    let job = recipe([runs("repos", &inner).each("$input.names"), write("report")], &[]);
    let mut host = Host::of(NEW, &job).await;
    host.arguments = json!({ "names": ["a", "b", "c"] });
    for (fails, block) in [(false, 1), (true, 0)] {
        host.bench.server.refuses("look a");
        host.bench.server.answers("look b", Err(transport::Error::http(422, "two\nlines")));
        host.bench.server.refuses("look c");
        if fails {
            host.bench.server.refuses("report");
        }
        let answer = host.call().await;
        for words in [
            "Step `repos/hook` was skipped in 2 of 3 runs",
            "\n`repos[0]/look`, `repos[2]/look` failed, which is tolerated: ",
            "\n`repos[1]/look` failed, which is tolerated: ",
            "two lines",
        ] {
            assert_says(&text(&answer, block), words);
        }
    }
}

#[tokio::test]
async fn inner_steps_do_not_count_towards_the_total_of_progress() {
    let mut host = Host::of(OLD, &repositories(hook())).await;
    host.meta["progressToken"] = "p".into();
    let (mut message, mut reports) = (host.call().await, Vec::new());
    while let Some(report) = message.get("params") {
        reports.push((report["progress"].as_f64().unwrap(), report["message"].clone()));
        message = host.next().await;
    }
    assert!(reports.is_sorted_by(|a, b| a.0 < b.0), "{reports:?}");
    let at = |words: &str| reports.iter().find(|it| it.1 == words).unwrap().0;
    assert!(at("step `repos/create` is done") < 0.1);
    assert!((at("step `repos` is done") - 1.0).abs() < 1e-9);
    assert_eq!(at("step `report` is done"), 2.0);
}

#[tokio::test]
async fn hints_and_the_description_look_inside_other_recipes() {
    let closed = |part: super::Part| part.tool(|it| it.open_world = false);
    let gentle = closed(write("a").tool(|it| (it.destructive, it.idempotent) = (false, true)));
    // The hints are read-only, destructive, idempotent and open-world.
    for (part, expected, asks) in [
        (data("a"), [true, false, true, false], false),
        (closed(read("a")).approved("Look?"), [true, false, true, false], true),
        (gentle.undone_by(write("remove")), [false, false, false, false], false),
        (write("a"), [false, true, false, true], false),
    ] {
        let job = recipe([runs("outer", &recipe([runs("inner", &recipe([part], &[]))], &[]))], &[]);
        let listed = Host::of(NEW, &job).await.request("tools/list", json!({})).await;
        let tool = &listed["result"]["tools"][0];
        let hints = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
        assert_eq!(hints.map(|it| tool["annotations"][it].as_bool().unwrap()), expected);
        assert_eq!(tool["description"].as_str().unwrap().starts_with("Job.\n\nApproval: "), asks);
    }
}
