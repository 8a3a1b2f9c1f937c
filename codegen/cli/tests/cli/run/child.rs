//! The command leaves no server process behind.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::shop::{recipes, step};
use crate::sandbox::{Finished, Sandbox};
use crate::shell_server::{assert_none_left, eventually, install};

fn start(tool: &str, flags: &str) -> (Sandbox, Child) {
    start_in(Sandbox::new(), &[step("only", tool, json!({}))], flags)
}

fn start_in(sandbox: Sandbox, steps: &[Value], flags: &str) -> (Sandbox, Child) {
    sandbox.file("a.recipes.json", recipes(steps, json!({})));
    install(&sandbox.path(""));
    let mut command = sandbox.command(&format!("run a.recipes.json order {flags} --mcp-command"));
    let child =
        command.arg("UNUSED=1 sh './server.sh'").stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = child.stdin(Stdio::piped()).spawn().unwrap();
    (sandbox, child)
}

fn send(signal: &str, child: &Child) {
    let kill = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// It reads none of the command's output, which could set it free.
#[track_caller]
fn assert_ends(signal: &str, mut child: Child) {
    send(signal, &child);
    eventually("the command ended", || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn after_a_success_and_after_a_failure() {
    for (tool, status) in [("pid", 0), ("big", 1)] {
        let (sandbox, child) = start(tool, "--max-response-bytes 1000");
        Finished::from(child.wait_with_output().unwrap()).exits(status);
        assert_none_left(&sandbox.path(""));
    }
}

#[test]
fn after_a_signal() {
    for signal in ["INT", "TERM"] {
        let (sandbox, child) = start("hang", "");
        eventually("the call arrived", || sandbox.path("hanging").exists());
        send(signal, &child);
        Finished::from(child.wait_with_output().unwrap()).exits(1).says("interrupted");
        assert_none_left(&sandbox.path(""));
    }
}

#[test]
fn after_a_signal_while_a_pattern_backtracks() {
    let slow = json!({ "properties": { "v": { "pattern": "^(0+ ?)*!" } } });
    let sandbox = Sandbox::new();
    let tools = json!({ "tools": { "pid": { "inputSchema": slow } } });
    sandbox.file("a.overrides.json", tools.to_string());
    let steps =
        [step("a", "big", json!({})), step("b", "pid", json!({ "input_map": { "v": "a" } }))];
    let (sandbox, child) = start_in(sandbox, &steps, "");
    eventually("the server started", || sandbox.path("pids").exists());
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert_ends("INT", child);
    assert_none_left(&sandbox.path(""));
}

#[test]
fn after_a_signal_while_nothing_reads_the_results() {
    let steps: Vec<_> = (0..40).map(|n| step(&format!("s{n}"), "big", json!({}))).collect();
    let (sandbox, mut child) = start_in(Sandbox::new(), &steps, "");
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert_ends("TERM", child);
    assert_none_left(&sandbox.path(""));
}

#[test]
fn a_signal_ends_the_wait_for_input() {
    let (_sandbox, mut child) = start("pid", "--input -");
    // More than a pipe holds, so the command is reading when this returns.
    child.stdin.as_mut().unwrap().write_all(&[b' '; 1 << 20]).unwrap();
    assert_ends("INT", child);
}
