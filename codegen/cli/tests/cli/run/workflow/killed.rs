//! A run that is killed or stopped goes on where it was.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use super::{allowing, calling, command, inspect, model, one_step, place, reports, run, script};
use crate::dice::Dice;
use crate::http::{Reply, Server};
use crate::model::{calls, last_messages};
use crate::sandbox::{Finished, Sandbox};
use crate::shell_server::eventually;

const FLAGS: &str = "--text it --state s --record calls";
const REPLAY: &str = "run job.workflow.json job --text it --replay calls";

/// Its program notes its argument in `log`. If there is a file of that name, it then kills the command.
fn noting(words: &[&str]) -> (Sandbox, Server) {
    let sandbox = one_step(allowing(&["bash", "read"], "./note"));
    script(&sandbox, "note", "echo $1 >> log; if rm $1 2> /dev/null; then kill -9 $PPID; fi");
    let note = |word| {
        [
            ("bash", json!({ "command": format!("./note {word}") })),
            ("read", json!({ "path": "log" })),
        ]
    };
    (sandbox, calling(words.iter().flat_map(note).collect()))
}

fn kill_in_a_write(sandbox: &Sandbox, model: &Server) {
    sandbox.file("b", "");
    assert_eq!(command(sandbox, model, FLAGS).output().unwrap().status.code(), None);
    let saved = inspect(sandbox, "s");
    assert_eq!(
        (&saved["status"], &saved["calls"][5]["effect"]),
        (&json!("interrupted"), &json!("unknown"))
    );
    assert!(sandbox.run("inspect s").stdout.starts_with("`job` is stopped at step `work`"));
    let stopped =
        run(sandbox, model, FLAGS).exits(1).says("step `work` has sent a write of `bash`");
    stopped.says("./note b").says("`--repeat work`").says("`--assume-done work`");
    assert_eq!((&*sandbox.read("log"), model.requests().len()), ("a\nb\n", 3));
}

#[test]
fn a_write_in_doubt_stops_the_run_until_it_is_settled() {
    for (flag, log, told) in [
        ("--repeat work", "a\nb\nb\n", "[It ended with exit status: 0.]"),
        ("--assume-done work", "a\nb\n", "The call was made, and its result is lost."),
        ("--assume-done work=result", "a\nb\n", "Noted."),
    ] {
        let (sandbox, model) = noting(&["a", "b"]);
        kill_in_a_write(sandbox.file("result", r#""Noted.""#), &model);
        run(&sandbox, &model, &format!("{FLAGS} {flag}")).exits(0).says("Restored work: turn 3");
        assert_eq!(sandbox.read("log"), log);
        assert_eq!(last_messages(&model)[2..], ["a\n", told, log]);
        // The model is shown what it read then, and not what the file has now.
        assert_eq!(model.requests()[4].body["messages"][5]["content"], "a\n");
        if !told.contains("lost") {
            continue;
        }
        sandbox.run(REPLAY).exits(0);
        assert_eq!(sandbox.read("log"), log);
    }
}

#[test]
fn an_edited_prompt_does_not_repeat_a_write_unasked() {
    let (sandbox, model) = noting(&["a", "b"]);
    kill_in_a_write(&sandbox, &model);
    sandbox.file("work.md", "Redo it.");
    run(&sandbox, &model, FLAGS).exits(1).says("has called `bash` under another prompt");
    assert_eq!(model.requests().len(), 3);
    run(&sandbox, &model, &format!("{FLAGS} --repeat work")).exits(0);
    assert_eq!(sandbox.read("log"), "a\nb\na\nb\n");
    sandbox.run(REPLAY).exits(0);
}

#[test]
fn a_signal_stops_the_run_and_the_budget_counts_the_restored_calls() {
    let sandbox = one_step(json!({ "maxToolCalls": 1, "permissions": { "tools": ["write"] } }));
    let mut is_slow = true;
    let model = model(move |_, turn| match turn {
        1 if std::mem::take(&mut is_slow) => Reply::Stall,
        0 | 1 => calls("write", json!({ "path": "made", "content": turn.to_string() })),
        _ => reports("ready", json!({})),
    });
    let child = command(&sandbox, &model, FLAGS).stderr(Stdio::piped()).spawn().unwrap();
    eventually("the second turn is asked for", || model.requests().len() == 2);
    run(&sandbox, &model, FLAGS).exits(1).says("another run is using it");
    assert!(sandbox.run("inspect s").stdout.starts_with("`job` is running at step `work`"));
    Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap();
    Finished::from(child.wait_with_output().unwrap()).exits(1).says("interrupted");
    assert_eq!(inspect(&sandbox, "s")["status"], "interrupted");
    run(&sandbox, &model, FLAGS).exits(0).says("all of its 1 tool calls");
    assert_eq!((&*sandbox.read("made"), model.requests().len()), ("0", 4));
}

#[test]
fn a_write_without_an_answer_is_not_left_to_the_model() {
    let sandbox = one_step(json!({ "permissions": { "mcp": ["wiki"] } }));
    let wiki = Server::mcp_with_list(|it| match it.body["method"] == "tools/list" {
        true => it.mcp_result(
            json!({ "tools": [{ "name": "post", "inputSchema": { "type": "object" } }] }),
        ),
        false => Reply::Drop,
    });
    let model = calling(vec![("wiki__post", json!({})); 2]);
    for _ in 0..2 {
        run(&sandbox, &model, &format!("{FLAGS} --mcp-url {}", wiki.url))
            .exits(1)
            .says("a write of `wiki__post`");
    }
    assert_eq!((wiki.tool_calls().len(), model.requests().len()), (1, 1));
}

#[test]
fn kills_at_random_points_repeat_no_saved_turn_and_no_write() {
    const WORDS: [&str; 4] = ["a", "b", "c", "d"];
    for seed in 0..8 {
        let (mut dice, (sandbox, model)) = (Dice(seed), noting(&WORDS));
        let (mut flag, mut saved_turns) = ("", 0);
        sandbox.file("log", "");
        loop {
            let asked = model.requests().len();
            let mut command = command(&sandbox, &model, &format!("{FLAGS} {flag}"));
            let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
            let lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
            let mut lines = lines.filter(|it| !it.contains("Restored"));
            lines.nth(1 + dice.roll(6) as usize);
            (0..dice.roll(200_000)).for_each(|it| _ = std::hint::black_box(it));
            child.kill().unwrap();
            child.wait().unwrap();
            // A request of the run before may arrive late, and it was not saved either.
            assert!(
                model.requests()[asked..].iter().all(|it| place(it).1 >= saved_turns),
                "{seed}"
            );
            if sandbox.read("s").is_empty() {
                continue;
            }
            let saved = inspect(&sandbox, "s");
            if saved["workflow"]["status"] == "done" {
                break;
            }
            let calls = saved["calls"].as_array().unwrap();
            saved_turns =
                calls.iter().filter(|it| it["tool"] == "model" && !it["result"].is_null()).count();
            // A person would look at the log, once the program that was left behind has ended.
            eventually("no program runs", || !is_any_program_in(&sandbox));
            let doubt = calls.iter().find(|it| it["effect"] == "unknown");
            flag = doubt.map_or("", |it| {
                let word = &it["arguments"]["command"].as_str().unwrap()["./note ".len()..];
                if sandbox.read("log").contains(word) {
                    "--assume-done work"
                } else {
                    "--repeat work"
                }
            });
        }
        assert_eq!(sandbox.read("log"), "a\nb\nc\nd\n", "{seed}");
        sandbox.run(REPLAY).exits(0);
    }
}

/// Whether a process works in the folder. Where that cannot be told, none is taken to.
fn is_any_program_in(sandbox: &Sandbox) -> bool {
    let folder = sandbox.path("").canonicalize().unwrap();
    let mut all = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    all.any(|it| it.path().join("cwd").read_link().is_ok_and(|it| it == folder))
}

#[test]
fn the_file_grows_by_what_was_said() {
    let size = |turns: usize| {
        let sandbox = one_step(json!({ "permissions": { "tools": ["read"] } }));
        sandbox.file("text", "word ".repeat(1000));
        let model = calling(vec![("read", json!({ "path": "text" })); turns]);
        run(&sandbox, &model, "--text it --state s").exits(0);
        sandbox.read("s").len()
    };
    assert!(size(20) < 20 * 6000 + 3000);
}
