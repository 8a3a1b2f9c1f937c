//! Gates and pauses, and the flags that a run takes.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{calling, command, events, inspect, model, one_step, reports, run};
use crate::downstream::checkout;
use crate::http::Server;
use crate::manual::{block, search_path};
use crate::model::{calls, last_messages};
use crate::sandbox::{Finished, Sandbox};

fn gated() -> (Sandbox, Server) {
    let sandbox =
        one_step(json!({ "gate": {}, "transitions": { "ready": "$done", "handoff": "work" } }));
    sandbox.file("work.md", "Plan {{run.id}}: {{gate.feedback}}");
    let model = model(|prompt, _| {
        let feedback = prompt.split_once(": ").unwrap().1;
        reports("ready", json!({ "artifact": format!("# Plan\n\u{1b}[2J{feedback}") }))
    });
    (sandbox, model)
}

fn id(waiting: &Finished) -> &str {
    &waiting.stderr.split_once("--id ").unwrap().1[..8]
}

#[test]
fn a_decision_is_bound_to_the_artifact_and_the_history_says_who_when_and_why() {
    let (sandbox, model) = gated();
    let flags = "--text it --state s --record calls";
    let first = run(&sandbox, &model, flags).exits(3).says("> # Plan\n").says("> \\u{1b}[2J\n");
    assert_eq!(inspect(&sandbox, "s")["status"], "waiting");
    let saved = sandbox.read("s");
    assert_eq!(id(&run(&sandbox, &model, flags).exits(3)), id(&first));
    assert_eq!((sandbox.read("s"), model.requests().len()), (saved, 1));

    sandbox
        .run(&format!("approve s --id {} --reject --by Ann --comment Shorter.", id(&first)))
        .exits(0);
    sandbox.run("approve s").exits(1).says("it was rejected already, by Ann");
    let second = run(&sandbox, &model, flags).exits(3).says("[2JShorter.");
    sandbox.run(&format!("approve s --id {}", id(&first))).exits(1).says("another id");
    sandbox.run(&format!("approve s --id {} --by Bo", id(&second))).exits(0);
    let finished = run(&sandbox, &model, flags).exits(0).says("Approved work: by Bo");
    let output: Value = serde_json::from_str(&finished.stdout).unwrap();
    assert_eq!(output, json!({ "summary": "Done.", "workspace": null }));

    let saved = inspect(&sandbox, "s");
    assert_eq!(events(&saved), ["work ready", "work rejected", "work ready", "work approved"]);
    let rejection = &saved["workflow"]["events"][1];
    assert_eq!((&rejection["by"], &rejection["text"]), (&json!("Ann"), &json!("Shorter.")));
    assert_eq!(rejection["at"], saved["approvals"][0]["decision"]["at"]);
    assert_eq!((&saved["status"], &saved["output"]), (&json!("finished"), &output));
    assert!(sandbox.run("inspect s").stdout.contains("  work: rejected by Ann at 2"));

    let replay = "run job.workflow.json job --text it --replay calls";
    assert_eq!(
        sandbox.run(replay).exits(0).says("Rejected work: by the recording").stdout,
        finished.stdout
    );
    run(&sandbox, &model, flags).exits(1).says("has finished, at 2").says("`--again`");
    assert_eq!(model.requests().len(), 2);
    run(&sandbox, &model, "--text other --state s --again").exits(3);
    assert_eq!(events(&inspect(&sandbox, "s")), ["work ready"]);
    sandbox.file("work.md", "Draft {{run.id}}: {{gate.feedback}}");
    sandbox.run(replay).exits(1).says("Draft");
}

#[test]
fn a_pause_is_answered_and_a_run_without_a_state_file_is_kept() {
    let sandbox = one_step(json!({ "transitions": { "ready": "$done", "blocked": "$pause" } }));
    sandbox.file("work.md", "Branch: {{resume.input}}");
    let model = model(|prompt, _| match prompt {
        "Branch: " => reports("blocked", json!({ "summary": "Which branch?" })),
        _ => reports("ready", json!({})),
    });
    let waiting = run(&sandbox, &model, "--text it")
        .exits(3)
        .says("> Which branch?")
        .says("--comment ANSWER");
    let state = waiting.stderr.rsplit_once("`--state ").unwrap().1.trim_end_matches("`\n");
    assert!(state.starts_with(sandbox.path("home/runs").to_str().unwrap()), "{state}");
    sandbox.run(&format!("approve {state} --reject")).exits(1).says("answer it with `--comment`");
    sandbox.run(&format!("approve {state} --comment main")).exits(0);
    run(&sandbox, &model, &format!("--state {state} --text other"))
        .exits(1)
        .says("another `--text`");
    run(&sandbox, &model, &format!("--state {state}")).exits(0);
    assert_eq!(last_messages(&model), ["Branch: ", "Branch: main"]);

    run(&sandbox, &calling(Vec::new()), "--text it").exits(0);
    assert_eq!(std::fs::read_dir(sandbox.path("home/runs")).unwrap().count(), 1);
}

#[test]
fn the_visit_limit_waits_for_a_person() {
    let sandbox = one_step(json!({ "transitions": { "ready": "$done", "handoff": "work" } }));
    let limited = sandbox.read("job.workflow.json").replacen('{', r#"{"maxStepVisits":2,"#, 1);
    sandbox.file("job.workflow.json", limited);
    let model = model(|_, _| reports("handoff", json!({})));
    run(&sandbox, &model, "--text it --state s").exits(3).says("paused at its visit limit");
    sandbox.run("approve s").exits(0);
    run(&sandbox, &model, "--state s --record late").exits(3).says("lacks earlier calls");
    assert_eq!(model.requests().len(), 3);
}

#[test]
#[ignore = "needs python3, for a terminal"]
fn a_terminal_is_asked() {
    let (sandbox, model) = gated();
    let inner = command(&sandbox, &model, "--text it --state s");
    let mut terminal = Command::new("python3");
    terminal.args([
        "-c",
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))",
    ]);
    terminal.arg(inner.get_program()).args(inner.get_args()).current_dir(sandbox.path(""));
    let mut child =
        terminal.env("USER", "ann").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut keys = child.stdin.take().unwrap();
    keys.write_all(b"n\nShorter.\ny\n").unwrap();
    assert!(child.wait_with_output().unwrap().status.success());
    let saved = inspect(&sandbox, "s");
    assert_eq!(events(&saved), ["work ready", "work rejected", "work ready", "work approved"]);
    assert_eq!(saved["workflow"]["events"][1]["by"], "ann");
    assert!(last_messages(&model)[1].ends_with(": Shorter."));
}

#[test]
fn a_run_of_an_earlier_release_is_inspected_decided_and_goes_on() {
    let (sandbox, stored) = (Sandbox::new(), checkout().join("tests/stored"));
    let saved = std::fs::read_to_string(stored.join("stored/in-review.run.json")).unwrap();
    sandbox.file("s", saved.replace("/project", sandbox.path("").to_str().unwrap()));
    assert_eq!(inspect(&sandbox, "s")["status"], "waiting");
    sandbox.run("approve s --by Ann").exits(0).says("> ## Goal");
    let (model, flags) =
        (calling(Vec::new()), "review --state s --allow byo_key --model m --without notes,editing");
    let mut command = sandbox.command(&format!("run --model-url {}", model.url));
    command.arg(stored.join("manifests/review.workflow.yaml")).args(flags.split(' '));
    Finished::from(command.output().unwrap()).exits(0);
    assert_eq!(events(&inspect(&sandbox, "s")), ["plan ready", "plan approved", "carry-out ready"]);
}

#[test]
fn flags_that_mean_nothing_are_refused_and_a_dry_run_calls_nothing() {
    let (sandbox, model) = gated();
    for flag in
        ["--undo", "--same-server", "--full", "--show-secrets", "--until a=b", "--overlap 2"]
    {
        run(&sandbox, &model, &format!("--text it --state s {flag}"))
            .exits(2)
            .says("means nothing");
    }
    run(&sandbox, &model, "--state s").exits(2).says("`--text TEXT`");
    run(&sandbox, &model, "--text it --state s --repeat wrok").exits(2).says("did you mean `work`");
    sandbox.run("run job.workflow.json jbo --text it").exits(2).says("there is no workflow `jbo`");
    sandbox.run("run . job --text it --model m").exits(1).says("`--allow byo_key`");
    let plan = run(&sandbox, &model, "--dry-run").exits(0).stdout;
    let expected = "job: Does a job.\n\nwork: work\n  gate       a person decides on `ready`\n  \
                    then       ready -> $done, handoff -> work\n";
    assert_eq!((&*plan, model.requests().len()), (expected, 0));
    run(&sandbox, &model, "--text it --state s").exits(3);
    let plan = run(&sandbox, &model, "--dry-run --state s").exits(0).stdout;
    assert!(
        plan.ends_with("The saved run is in review at `work`, with 2 saved calls.\n"),
        "{plan}"
    );
}

#[test]
fn the_manual_leads_through_a_gate() {
    const PAGE: &str = "running-workflows.md";
    let sandbox = Sandbox::new();
    sandbox.file("notes.workflow.yaml", block("workflows.md", "yaml"));
    sandbox
        .file("plan.md", "Plan {{workflow.input}}")
        .file("write.md", "Write {{reviewed.artifact}}");
    let model = model(|prompt, turn| match (prompt.starts_with("Plan"), turn) {
        (true, _) => reports("ready", json!({ "artifact": "# Outline" })),
        (false, 0) => calls("write", json!({ "path": "NOTES.md", "content": "Notes." })),
        _ => reports("ready", json!({})),
    });
    let mut shell = Command::new("sh");
    let lines =
        block(PAGE, "sh").replace("--model ", &format!("--model-url {} --model ", model.url));
    shell.args(["-c", &lines]).current_dir(sandbox.path("")).env("PATH", search_path());
    Finished::from(shell.output().unwrap()).exits(0).says("Finished notes");
    assert_eq!(sandbox.read("NOTES.md"), "Notes.");
}
