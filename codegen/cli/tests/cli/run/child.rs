//! The command leaves no server process behind.

use std::process::{Command, Stdio};

use serde_json::json;

use super::shop::{recipes, step};
use crate::sandbox::{Finished, Sandbox};
use crate::shell_server::{assert_none_left, eventually, install};

fn start(tool: &str, flags: &str) -> (Sandbox, std::process::Child) {
    let sandbox = Sandbox::new();
    sandbox.file("a.recipes.json", recipes(&[step("only", tool, json!({}))], json!({})));
    install(&sandbox.path(""));
    let mut command = sandbox.command(&format!("run a.recipes.json order {flags} --mcp-command"));
    let child =
        command.arg("UNUSED=1 sh './server.sh'").stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = child.spawn().unwrap();
    (sandbox, child)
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
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        Finished::from(child.wait_with_output().unwrap()).exits(1).says("interrupted");
        assert_none_left(&sandbox.path(""));
    }
}
