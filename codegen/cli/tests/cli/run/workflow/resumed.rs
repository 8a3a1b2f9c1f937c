//! What a run keeps from one command to the next: its turns, its secrets, its folder and its recording.

use std::fs;

use serde_json::{Value, json};

use super::{calling, command, model, one_step, reports, run};
use crate::http::Server;
use crate::model::{calls, last_messages, says};
use crate::sandbox::{Finished, Sandbox};

const FLAGS: &str = "--text it --state s --record calls";
const REPLAY: &str = "run job.workflow.json job --replay calls --text";

/// The step `work`, with these keys, and then `build`, which writes the file `made`.
fn two_steps(mut keys: Value, report: Value) -> (Sandbox, Server) {
    keys["transitions"] = json!({ "ready": "build", "handoff": "work" });
    let sandbox = one_step(keys);
    let mut workflow: Value = sandbox.read("job.workflow.json").parse().unwrap();
    workflow["steps"]["build"] = json!({
        "prompt": { "file": "build.md" }, "permissions": { "tools": ["write"] },
        "transitions": { "ready": "$done" },
    });
    sandbox.file("job.workflow.json", workflow.to_string());
    sandbox.file(
        "build.md",
        "Build {{workflow.input}} | {{reviewed.artifact}} | {{reviewed.feedback}}",
    );
    let model = model(move |prompt, turn| match (prompt.starts_with("Build"), turn) {
        (false, _) => reports("ready", report.clone()),
        (true, 0) => calls("write", json!({ "path": "made", "content": "" })),
        _ => reports("ready", json!({})),
    });
    (sandbox, model)
}

fn approved() -> (Sandbox, Server) {
    let (sandbox, model) = two_steps(json!({ "gate": {} }), json!({ "artifact": "Plan" }));
    run(&sandbox, &model, FLAGS).exits(3);
    sandbox.run("approve s").exits(0);
    (sandbox, model)
}

#[test]
fn a_secret_of_the_request_outlasts_a_gate_and_none_is_saved() {
    let artifact = "Use test1234 and postgres://app:s3cretpw@db/x";
    let (sandbox, model) = two_steps(json!({ "gate": {} }), json!({ "artifact": artifact }));
    let flags = "--state s --record calls --text DB_PASSWORD=test1234";
    run(&sandbox, &model, flags).exits(3);
    sandbox.run("approve s --comment API_KEY=zzTop12345").exits(0).says("gets a stand-in");
    assert!(!sandbox.read("s").contains("zzTop"));
    for other in ["--state s", "--state s --text DB_PASSWORD=test5678"] {
        run(&sandbox, &model, other).exits(1).says("the `--text` that it was started with");
    }
    run(&sandbox, &model, flags).exits(0);
    assert_eq!(
        last_messages(&model)[1],
        "Build DB_PASSWORD=test1234 | Use test1234 and postgres://app:[secret report.password]@db/x \
         | API_KEY=[secret comment.API_KEY]"
    );
    let files = sandbox.read("s") + &sandbox.read("calls");
    assert!(!["test1234", "s3cretpw", "zzTop"].iter().any(|it| files.contains(it)), "{files}");
    sandbox.run(&format!("{REPLAY} DB_PASSWORD=test1234")).exits(0);
}

#[test]
fn a_higher_limit_pays_only_for_new_turns() {
    let sandbox = one_step(json!({ "permissions": { "tools": ["write"] } }));
    let model = calling(vec![("write", json!({ "path": "made", "content": "" })); 4]);
    run(&sandbox, &model, &format!("{FLAGS} --max-turns 3"))
        .exits(1)
        .says("a higher `--max-turns`");
    run(&sandbox, &model, &format!("{FLAGS} --max-turns 9")).exits(0).says("Restored work: turn 3");
    assert_eq!(model.requests().len(), 5);
    sandbox.run(&format!("{REPLAY} it")).exits(0);
}

#[test]
fn a_step_that_gave_no_report_shows_its_prose_and_replays_once_it_is_restarted() {
    for tool in ["read", "write"] {
        let sandbox = one_step(json!({ "permissions": { "tools": [tool] } }));
        let stuck = model(move |_, turn| match turn {
            0 => calls("write", json!({ "path": "made", "content": "" })),
            _ => says("I need DB_PASSWORD=otter-77"),
        });
        let prose = "I need DB_PASSWORD=[secret model.DB_PASSWORD]\n";
        run(&sandbox, &stuck, FLAGS).exits(1).says(&format!("Said work: {prose}"));
        let saved = sandbox.run("inspect s").stdout;
        assert!(saved.contains(&format!("    > {prose}")) && !saved.contains("running"), "{saved}");
        if tool == "write" {
            sandbox.run("approve s").exits(0);
        }
        let finished = run(&sandbox, &calling(Vec::new()), FLAGS).exits(0);
        assert!(!finished.stderr.contains("cannot be replayed"));
        sandbox.run(&format!("{REPLAY} it")).exits(0);
    }
}

#[test]
fn a_copy_of_a_run_does_not_work_in_the_original_folder() {
    let ((sandbox, model), copy) = (approved(), Sandbox::new());
    for name in ["job.workflow.json", "work.md", "build.md", "s"] {
        copy.file(name, sandbox.read(name));
    }
    let original = sandbox.path("").canonicalize().unwrap().display().to_string();
    run(&copy, &model, "--state s").exits(1).says(&original).says("run the command in that folder");
    assert!(copy.run("inspect s").stdout.contains(&format!("  folder {original}\n")));
    assert_eq!((model.requests().len(), sandbox.path("made").exists()), (1, false));
    let mut there = command(&sandbox, &model, "--state");
    Finished::from(there.arg(copy.path("s")).output().unwrap()).exits(0);
    assert!(sandbox.path("made").exists());
}

#[test]
fn a_workspace_that_is_gone_stops_the_run() {
    let keys = json!({ "workspace": { "bindOn": ["ready"], "allowedRoots": ["trees"] } });
    let (sandbox, model) = two_steps(keys, json!({ "workspace": "trees/a" }));
    fs::create_dir_all(sandbox.path("trees/a")).unwrap();
    run(&sandbox, &model, &format!("{FLAGS} --max-turns 1")).exits(1);
    fs::remove_dir_all(sandbox.path("trees/a")).unwrap();
    run(&sandbox, &model, FLAGS).exits(1).says("trees/a`: it is the run's workspace, and is gone");
    assert_eq!((model.requests().len(), sandbox.path("trees/a").exists()), (2, false));
    fs::create_dir(sandbox.path("trees/a")).unwrap();
    run(&sandbox, &model, FLAGS).exits(0);
}

#[test]
fn the_prompt_of_one_step_is_ignored() {
    let (sandbox, model) = approved();
    run(&sandbox, &model, FLAGS).exits(0);
    let replay = |place: &str| sandbox.run(&format!("{REPLAY} it --ignore {place}"));
    sandbox.file("work.md", "Today.");
    replay("build.prompt")
        .exits(1)
        .says("tool `model` failed")
        .says("`work.messages[0].text` differs");
    replay("work.prompt").exits(0);
    sandbox.file("build.md", "Other.");
    replay("work.messages[0].text").exits(1).says("`build.messages[0].text` differs");
    replay("model.prompt").exits(0);

    let step = |id: &str| format!(r#""step":"{id}""#);
    let older = sandbox.read("calls").replace(&step("build"), &step("model"));
    sandbox.file("calls", older);
    replay("model.messages[0].text").exits(0);
}
