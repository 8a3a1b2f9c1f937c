//! The flags that go with a state file, `inspect`, and signals.

use serde_json::{Value, json};

use crate::downstream::checkout;
use crate::http::{Reply, Server};
use crate::sandbox::Sandbox;

/// The recipe that reads two pages, and writes a label for each of their four rows.
fn labelling() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_tree(&checkout().join("tests/stored/fan-out"), "m");
    sandbox
}

/// Its server, which answers the write for row 3 in this way.
fn server(mut third: impl FnMut() -> Reply + Send + 'static) -> Server {
    Server::start(move |request| match request.body["id"].as_u64() {
        Some(3) => third(),
        Some(id) => Reply::json(json!({ "label": format!("new {id}") })),
        None if request.line.contains("after") => {
            Reply::json(json!({ "rows": [{ "id": 3 }, { "id": 4 }] }))
        }
        None => Reply::json(json!({ "rows": [{ "id": 1 }, { "id": 2 }], "next": "two" })),
    })
}

fn line(server: &Server, flags: &str) -> String {
    format!("run m/a.recipes.yaml label --base-url {} --state s {flags}", server.url)
}

fn labels(stdout: &str) -> Value {
    let output: Value = stdout.parse().unwrap();
    output["label"].as_array().unwrap().iter().map(|it| it["label"].clone()).collect()
}

fn effects(sandbox: &Sandbox) -> (Value, Value) {
    let told: Value = sandbox.run("inspect s --format json").exits(0).stdout.parse().unwrap();
    let calls = told["calls"].as_array().unwrap().iter();
    (told["status"].clone(), calls.map(|it| it["effect"].clone()).collect())
}

#[test]
fn a_write_in_doubt_is_shown_settled_and_not_sent_again() {
    let (sandbox, server) = (labelling(), server(|| Reply::text(502, "")));
    let run = |flags| sandbox.run(&line(&server, flags));
    run("").exits(1).says("at element 2").says("POST http://127.0.0.1").says("HTTP 502");
    assert_eq!(
        effects(&sandbox),
        (json!("failed"), json!(["none", "none", "done", "done", "unknown"]))
    );
    let told = sandbox.run("inspect s").exits(0).stdout;
    assert!(told.contains("May have taken effect:\n  label[2]  20"), "{told}");

    run("").exits(1).says("`--assume-done label`");
    let saved = sandbox.file("result", r#"{ "label": "found" }"#).read("s");
    let left = run("--assume-done label=result --dry-run").exits(0).stdout;
    assert!(left.contains("Left to do:\n  list   done\n  label  3 done, 1 to send"), "{left}");
    assert_eq!((sandbox.read("s"), server.lines().len()), (saved, 5));

    let output = run("--assume-done label=result").exits(0).stdout;
    assert_eq!(labels(&output), json!(["new 1", "new 2", "found", "new 4"]));
    assert_eq!(run("").exits(1).says("has finished, at 20").says("`--again`").stdout, output);
    assert_eq!(server.lines().len(), 6);
    run("--again").exits(1);
    assert_eq!(server.lines().len(), 11);
}

#[test]
fn a_state_file_of_version_2_resumes_from_the_middle_of_a_fan_out() {
    let (sandbox, server) = (labelling(), server(|| Reply::json(json!({ "label": "new 3" }))));
    let stored = |name| std::fs::read(checkout().join("tests/stored/stored").join(name)).unwrap();
    sandbox.file("s", stored("fan-out.state.json")).file("r", stored("fan-out.calls.json"));
    assert_eq!(effects(&sandbox).1, json!(["none", "none", "done", "done", "unknown"]));
    sandbox.run(&line(&server, "--same-server")).exits(1).says("its outcome is unknown");

    let output = sandbox.run(&line(&server, "--same-server --repeat label --record r")).exits(0);
    assert_eq!(labels(&output.stdout), json!(["old 1", "old 2", "new 3", "new 4"]));
    assert_eq!(server.lines(), ["POST /label", "POST /label"]);
    let recording: Value = sandbox.read("r").parse().unwrap();
    assert_eq!(recording["calls"].as_array().unwrap().len(), 6);
}

#[test]
fn progress_has_times_as_text_and_as_json() {
    let (sandbox, server) = (labelling(), server(|| Reply::text(400, "no")));
    let text = sandbox.command(&line(&server, "")).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&text).contains("Calling list (list)  ["));

    let stderr = sandbox.run(&line(&server, "--progress json")).exits(1).stderr;
    let lines: Vec<Value> = stderr
        .lines()
        .skip_while(|it| !it.starts_with('{'))
        .map(|it| it.parse().unwrap())
        .collect();
    assert!(lines.iter().all(|it| it["time"].is_string() && it["elapsed_ms"].is_u64()), "{stderr}");
    let calling = lines.iter().filter(|it| it["event"] == "calling").map(|it| &it["step"]);
    assert_eq!(Vec::from_iter(calling), ["label"]);
    assert_eq!(lines.last().unwrap()["event"], "error");
}

#[cfg(unix)]
#[test]
fn on_a_signal_a_write_may_finish_and_is_otherwise_named_as_unknown() {
    use std::io::{BufRead, BufReader, Read};
    use std::process::{Command, Stdio};
    use std::sync::mpsc;

    for (ends, effect, says) in [(true, "done", "interrupted"), (false, "unknown", "at element 2")]
    {
        let ((arrive, arrived), (release, released)) = (mpsc::channel(), mpsc::channel());
        let server = server(move || {
            arrive.send(()).unwrap();
            if released.recv().unwrap() { Reply::json(json!({})) } else { Reply::Stall }
        });
        let sandbox = labelling();
        let mut command = sandbox.command(&line(&server, ""));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        arrived.recv().unwrap();
        assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
        let (mut stderr, mut rest) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        assert!(stderr.by_ref().lines().any(|it| it.unwrap().contains("has 5s to finish")));
        release.send(ends).unwrap();
        stderr.read_to_string(&mut rest).unwrap();
        assert!(child.wait().unwrap().code() == Some(1) && rest.contains(says), "{rest}");
        assert_eq!(
            effects(&sandbox),
            (json!("interrupted"), json!(["none", "none", "done", "done", effect]))
        );
    }
}
