//! What a step can do with the command's tools, and what it cannot.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{allowing, calling, command, inspect, one_step, run, script};
use crate::http::Server;
use crate::model::{last_messages, offered};
use crate::sandbox::{Finished, Sandbox};

const FILES: [&str; 6] = ["read", "ls", "grep", "find", "write", "edit"];

fn path(path: &str) -> Value {
    json!({ "path": path })
}

fn written(path: &str) -> Value {
    json!({ "path": path, "content": "one\ntwo\n" })
}

fn bash(line: &str) -> (&'static str, Value) {
    ("bash", json!({ "command": line }))
}

#[test]
fn the_file_tools_do_what_they_say() {
    let sandbox = one_step(json!({ "permissions": { "tools": FILES } }));
    sandbox.file("a/.git/two.txt", "two\n").file("long", "line\n".repeat(2001));
    let edit = |old: &str| json!({ "path": "a/b/c.txt", "oldText": old, "newText": "2" });
    let cases = [
        ("write", written("a/b/c.txt"), "Wrote 8 bytes."),
        ("read", json!({ "path": "a/b/c.txt", "offset": 2 }), "two\n"),
        ("ls", path("a"), ".git/\nb/\n"),
        ("grep", json!({ "pattern": "^t.o$", "path": "a" }), "a/b/c.txt:2: two\n"),
        ("find", json!({ "pattern": "*.txt" }), "a/b/c.txt\n"),
        ("find", json!({ "pattern": "a/**/?.txt" }), "a/b/c.txt\n"),
        ("find", json!({ "pattern": "a/*.txt" }), "[There is nothing.]"),
        (
            "edit",
            edit("o"),
            "Error: `oldText` occurs more than once; give more of what is around it",
        ),
        ("edit", edit("three"), "Error: `oldText` is not in the file"),
        ("edit", edit("two"), "Edited."),
        ("read", path("a"), "Error: it is not a regular file"),
        ("read", path("long"), "line\n[There is more. Go on with the offset 2001.]"),
    ];
    let model = calling(cases.iter().map(|it| (it.0, it.1.clone())).collect());
    run(&sandbox, &model, "--text it --state s").exits(0).says(r#"Calling work: ls {"path":"a"}"#);
    for (told, (tool, _, expected)) in last_messages(&model)[1..].iter().zip(cases) {
        assert!(
            told == expected || told.len() > 10_000 && told.ends_with(expected),
            "{tool}: {told}"
        );
    }
    assert_eq!(sandbox.read("a/b/c.txt"), "one\n2\n");
    let calls = inspect(&sandbox, "s")["calls"].as_array().unwrap().clone();
    let writes: Vec<_> =
        calls.iter().filter(|it| it["effect"] != "none").map(|it| &it["tool"]).collect();
    assert_eq!(writes, ["write", "edit"]);
}

#[test]
fn a_step_reaches_neither_outside_its_folder_nor_what_steers_the_run() {
    let (sandbox, outside) =
        (one_step(json!({ "permissions": { "tools": FILES } })), Sandbox::new());
    outside.file("private", "text");
    symlink(outside.path(""), sandbox.path("out")).unwrap();
    symlink("s", sandbox.path("alias")).unwrap();
    sandbox.file("mcp.json", r#"{"mcpServers":{}}"#);
    run(&sandbox, &calling(Vec::new()), "--text it --state other").exits(0);
    let mut denied = vec![
        ("read", path("out/private")),
        ("read", path("s")),
        ("read", path("alias")),
        bash("ls"),
    ];
    let protected = [
        "s",
        "calls",
        "other",
        "job.workflow.json",
        "work.md",
        "mcp.json",
        ".git/config",
        "out/new",
    ];
    denied.extend(protected.map(|it| ("write", written(it))));
    let count = denied.len();
    denied.push(("grep", json!({ "pattern": "text$|agentbind recording" })));
    let model = calling(denied);
    let flags = "--text it --state s --record calls --servers mcp.json --progress json";
    let log = run(&sandbox, &model, flags).exits(0).stderr;
    let told = last_messages(&model);
    assert!(told[1..=count].iter().all(|it| it.starts_with("Denied: ")), "{told:#?}");
    assert_eq!(told[count + 1], "[There is nothing.]");
    let events = log.lines().map(|it| serde_json::from_str::<Value>(it).unwrap());
    assert_eq!(events.filter(|it| it["event"] == "denied" && it["step"] == "work").count(), count);
    assert!(!outside.path("new").exists());
}

#[test]
fn a_command_has_no_shell_no_secret_a_time_limit_and_bounded_output() {
    let sandbox = one_step(allowing(&["bash"], "./tool"));
    let cases = "env) env;; say) echo \"$2\" >&2; exit 3;; flood) yes | head -c 9000000;; wait) sleep 600;;";
    script(&sandbox, "tool", &format!("case $1 in {cases} esac"));
    let lines = ["./tool env", "./tool say '$HOME; b'", "./tool flood", "./tool env; ls", "ls"];
    let model = calling(lines.map(bash).into());
    let mut command = command(&sandbox, &model, "--text it --state s --model-key-env PLAIN");
    let variables =
        [("PLAIN", "invented-1"), ("GITHUB_TOKEN", "invented-2"), ("OPENAI_API_KEY", "invented-3")];
    let finished = Finished::from(command.envs(variables).env("COLOUR", "red").output().unwrap());
    let log = finished.exits(0).says("Failed work: bash: It ended with exit status: 3\n").stderr;
    let saved = sandbox.run("inspect s").stdout;
    assert!(saved.contains("(It ended with exit status: 3)"), "{saved}");
    assert!(!(log + &saved).contains("status: 0"));
    let told = last_messages(&model);
    assert!(
        told[1].contains("COLOUR=red") && variables.iter().all(|it| !told[1].contains(it.0)),
        "{}",
        told[1]
    );
    assert_eq!(told[2], "$HOME; b\n[It ended with exit status: 3.]");
    assert!(told[3].len() < 51_000 && told[3].contains("is left out"));
    assert!(
        told[4].starts_with("Denied: `;` chains")
            && told[5].starts_with("Denied: this step may not")
    );

    let model = calling(vec![bash("./tool wait")]);
    run(&sandbox, &model, "--text it --timeout 3")
        .exits(0)
        .says("Failed work: bash: It was stopped");
    assert!(last_messages(&model).pop().unwrap().starts_with("[It was stopped after 3s"));
}

#[test]
fn an_unrestricted_shell_needs_a_flag() {
    let sandbox = one_step(
        json!({ "permissions": { "tools": ["bash"], "bash": { "mode": "unrestricted" } } }),
    );
    let model = calling(vec![bash("echo a > made")]);
    run(&sandbox, &model, "--text it")
        .exits(0)
        .says("`bash` is not offered")
        .says("Denied work: bash");
    assert!(offered(&model, 0) == ["report"] && !sandbox.path("made").exists());
    run(&sandbox, &model, "--text it --allow-shell").exits(0);
    assert_eq!(sandbox.read("made"), "a\n");
}

#[test]
fn what_cannot_be_enforced_or_reached_is_refused_before_the_first_turn() {
    let permissions = json!({ "tools": ["read", "web"], "skills": ["plan"], "mcp": ["wiki/nope"] });
    let (sandbox, model) = (one_step(json!({ "permissions": permissions })), calling(Vec::new()));
    run(&sandbox, &model, "--text it")
        .exits(1)
        .says("the tool `web`")
        .says("the skill `plan`")
        .says("`--without plan,web`");
    sandbox.file("mcp.json", r#"{"mcpServers":{}}"#);
    let flags = "--text it --without plan,web";
    run(&sandbox, &model, &format!("{flags} --servers mcp.json"))
        .exits(1)
        .says("the server `wiki`");
    let wiki = Server::mcp_with_list(|it| {
        it.mcp_result(json!({ "tools": [{ "name": "look", "inputSchema": { "type": "object" } }] }))
    });
    run(&sandbox, &model, &format!("{flags} --mcp-url wiki={}", wiki.url))
        .exits(1)
        .says("`wiki/nope` under `mcp`");
    assert!(model.requests().is_empty());
    run(&sandbox, &model, &format!("{flags},wiki")).exits(0);
    assert_eq!(offered(&model, 0), ["read", "report"]);
}

#[test]
fn no_secret_is_shown_or_saved_and_a_resumed_run_writes_no_stand_in() {
    const SECRETS: [&str; 3] = ["otter-7731", "invented-key-5512", "plainword"];
    let sandbox =
        one_step(json!({ "permissions": { "tools": ["read", "write"], "mcp": ["wiki"] } }));
    sandbox.file(".env", format!("DB_PASSWORD={}\nOTHER={}\n", SECRETS[0], SECRETS[1]));
    sandbox.file(
        "wiki.tools.json",
        r#"{"tools":[{"name":"post","inputSchema":{"type":"object","properties":{"word":{}}}}]}"#,
    );
    sandbox.file("wiki.overrides.yaml", "tools: { post: { secret: [word] } }");
    let wiki = Server::mcp_with_list(|it| {
        let tools = [json!({ "name": "post", "inputSchema": {} })];
        it.mcp_result(json!({ "tools": tools, "content": [{ "type": "text", "text": "Posted." }] }))
    });
    let mut is_down = true;
    let model = super::model(move |_, turn| match turn {
        0 => crate::model::calls("read", path(".env")),
        1 => crate::model::calls("wiki__post", json!({ "word": SECRETS[2] })),
        2 if std::mem::take(&mut is_down) => crate::http::Reply::text(400, "down"),
        2 => crate::model::calls(
            "write",
            json!({ "path": ".env", "content": "DB_PASSWORD=[secret read.DB_PASSWORD]" }),
        ),
        _ => super::reports("ready", json!({})),
    });
    let flags =
        format!("--text it --state s --record calls --model-key-env PLAIN --mcp-url {}", wiki.url);
    let run = || {
        Finished::from(command(&sandbox, &model, &flags).env("PLAIN", SECRETS[1]).output().unwrap())
    };
    let all =
        [run().exits(1).stderr, run().exits(0).stderr, sandbox.read("s"), sandbox.read("calls")];
    for (text, secret) in all.iter().flat_map(|text| SECRETS.map(|it| (text, it))) {
        assert!(!text.contains(secret), "{secret} in {text}");
    }
    let told = last_messages(&model);
    assert!(
        told[1].starts_with("DB_PASSWORD=[secret read.DB_PASSWORD]\nOTHER=[secret "),
        "{}",
        told[1]
    );
    assert!(told[4].contains("only stands for a secret"), "{}", told[4]);
    assert_eq!(
        wiki.tool_calls().iter().map(|it| &it["arguments"]["word"]).collect::<Vec<_>>(),
        [SECRETS[2]]
    );
    sandbox.run("run job.workflow.json job --text it --replay calls").exits(0);
}

#[test]
fn code_is_read_as_it_is_and_a_password_beside_it_is_not() {
    let sandbox = one_step(json!({ "permissions": { "tools": ["read"] } }));
    let code = "api_key = args.key2\nh = hash_sha256(x) + sha256sum\n";
    let rest = "PASSWORD=sha256\nmysql -psha256 a%3Dsha256 _sha256_\n";
    sandbox.file("c.py", format!("{code}{rest}"));
    let model = calling(vec![("read", path("c.py"))]);
    run(&sandbox, &model, "--text it").exits(0);
    let rest = rest.replace("sha256", "[secret read.PASSWORD]");
    assert_eq!(last_messages(&model)[1], format!("{code}{rest}"));
}
