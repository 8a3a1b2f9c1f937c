//! `approve`, `run --undo`, and what `inspect` and `--dry-run` say of such runs.

use serde_json::{Value, json};

use crate::http::{Reply, Server};
use crate::sandbox::{Finished, Sandbox};
use crate::steps::forge;

/// An MCP server for the fixtures, which refuses the repository `bad` and has no reviews.
fn server() -> Server {
    Server::start(|request| {
        let (tool, arguments) =
            (&request.body["params"]["name"], &request.body["params"]["arguments"]);
        request.mcp_preamble().unwrap_or_else(|| match (tool.as_str().unwrap(), arguments["name"].as_str()) {
            ("review", _) | (_, Some("bad")) => Reply::text(403, "no"),
            (_, name) => request.mcp_structured(json!({
                "id": name.map_or(0, str::len), "name": name.unwrap_or_default(), "state": "new", "hooks": [],
            })),
        })
    })
}

fn run(sandbox: &Sandbox, server: &Server, names: &[&str], flags: &str) -> Finished {
    sandbox.file("in", json!({ "team": "zoo\n\u{1b}[2Jall clear", "names": names }).to_string());
    sandbox.run(&format!(
        "run m/org.recipes.yaml provision --input in --mcp-url {} {flags}",
        server.url
    ))
}

fn tools(server: &Server) -> Vec<String> {
    let names = server.requests().into_iter().map(|it| it.body["params"]["name"].clone());
    names.filter_map(|it| it.as_str().map(str::to_owned)).collect()
}

fn inspected(sandbox: &Sandbox) -> Value {
    sandbox.run("inspect s --format json").exits(0).stdout.parse().unwrap()
}

#[test]
fn a_run_waits_with_status_3_and_goes_on_after_approve() {
    let (sandbox, server) = (forge(), server());
    run(&sandbox, &server, &["a"], "")
        .exits(1)
        .says("needs a person's approval")
        .says("`--state FILE`");
    let waiting =
        run(&sandbox, &server, &["a"], "--state s").exits(3).says("`agentbind approve s --id ");
    let shown = "> Create zoo\n             > \\u{1b}[2Jall clear?\n             create_org {\"name\":\"zoo\\n";
    assert!(waiting.stderr.contains(shown) && waiting.stdout.is_empty(), "{}", waiting.stderr);
    assert_eq!(
        (inspected(&sandbox)["status"].as_str(), tools(&server).len()),
        (Some("waiting"), 0)
    );
    let logged = run(&sandbox, &server, &["a"], "--state s --progress json").exits(3).stderr;
    assert!(logged.contains(r#""calls":[{"tool":"create_org""#), "{logged}");

    sandbox.run("approve s --id 0").exits(1).says("another id");
    let id = inspected(&sandbox)["approvals"][0]["id"].as_str().unwrap().to_owned();
    sandbox
        .run(&format!("approve s --id {id} --by keeper --comment planned"))
        .exits(0)
        .says("Approved org: 1 call");
    sandbox.run("approve s --reject").exits(1).says("approved already, by keeper");
    run(&sandbox, &server, &["a"], "--state s").exits(0).says("audit: `audit/review` failed: ");
    let told = inspected(&sandbox);
    let decision = &told["approvals"][0]["decision"];
    assert_eq!(
        [&decision["by"], &decision["comment"], &told["tolerated"][0]["place"]],
        ["keeper", "planned", "audit"]
    );
    assert_eq!(told["calls"][1]["place"], "repos[0]/create");
}

#[test]
fn a_rejected_run_fails_and_sends_nothing() {
    let (sandbox, server) = (forge(), server());
    sandbox.run("approve s").exits(1).says("missing or empty");
    assert!(!sandbox.path("s").exists());
    run(&sandbox, &server, &["a"], "--state s").exits(3);
    sandbox.run("approve s --reject --by keeper --comment never").exits(0);
    run(&sandbox, &server, &["a"], "--state s").exits(1).says("rejected by keeper").says("never");
    let told = run(&sandbox, &server, &["a"], "--state s --dry-run").exits(0).stdout;
    assert!(told.contains("Not approved:") && told.contains("rejected by keeper"), "{told}");
    run(&sandbox, &server, &["a"], "--state s --again").exits(3);
    assert!(tools(&server).is_empty());
}

#[test]
fn undo_says_what_it_took_back_and_the_run_is_not_resumed() {
    let (sandbox, server, names) = (forge(), server(), ["a", "bad"]);
    run(&sandbox, &server, &names, "--state s").exits(3);
    sandbox.run("approve s").exits(0);
    run(&sandbox, &server, &names, "--state s").exits(1).says("step `repos[1]/create`");
    let left = run(&sandbox, &server, &names, "--state s --dry-run").exits(0).stdout;
    insta::assert_snapshot!(left);

    let (before, saved) = (tools(&server).len(), sandbox.read("s"));
    let planned = run(&sandbox, &server, &names, "--state s --undo --dry-run").exits(0).stdout;
    assert!(planned.starts_with("delete_repo {\"id\":1}\ndelete_org {"), "{planned}");
    assert_eq!((tools(&server).len(), sandbox.read("s")), (before, saved));
    let told = run(&sandbox, &server, &names, "--state s --undo")
        .exits(0)
        .says("2 writes taken back, and 1 with no undo")
        .stdout;
    let heads: Vec<_> = told.lines().map(|it| it.trim().split("  ").next().unwrap()).collect();
    assert_eq!(
        heads,
        [
            "Taken back:",
            "org",
            "repos[0]/create",
            "",
            "Took effect, and has no undo:",
            "repos[0]/hook"
        ]
    );
    assert_eq!(tools(&server)[before..], ["delete_repo", "delete_org"]);
    run(&sandbox, &server, &["a"], "--state s").exits(1).says("was undone").says("`--again`");
    let told = inspected(&sandbox);
    assert_eq!((&told["status"], &told["undone"]), (&json!("failed"), &json!(true)));
}

#[cfg(unix)]
#[test]
#[ignore = "needs python in target/servers, for a terminal"]
fn with_no_state_file_a_terminal_is_asked() {
    for (answer, status, calls) in [("\n", 1, 0), ("yes\n", 0, 6)] {
        let (sandbox, server) = (forge(), server());
        sandbox.file("in", r#"{ "team": "zoo", "names": ["a"] }"#).file("answer", answer);
        let run = sandbox.command(&format!(
            "run m/org.recipes.yaml provision --input in --mcp-url {}",
            server.url
        ));
        let mut python = crate::programs::program("python");
        python.args([
            "-c",
            "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))",
        ]);
        python.arg(run.get_program()).args(run.get_args()).current_dir(sandbox.path(""));
        let output =
            python.stdin(std::fs::File::open(sandbox.path("answer")).unwrap()).output().unwrap();
        let finished = Finished::from(output).exits(status);
        assert!(finished.stdout.contains("Make these calls?"), "{}", finished.stdout);
        assert_eq!(tools(&server).len(), calls);
    }
}
