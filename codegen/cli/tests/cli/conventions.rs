//! What every command shares: help, exit statuses, colour and pipes.

use std::io;

use crate::sandbox::{Finished, Sandbox};

#[test]
fn help_is_a_result_and_a_wrong_call_is_status_2() {
    let sandbox = Sandbox::new();
    for call in ["--help", "-h", "help check", "check --help", "--version"] {
        let help = sandbox.run(call).exits(0);
        assert!(help.stdout.contains("agentbind") && help.stderr.is_empty(), "{call}");
    }
    for call in ["", "chek", "check", "check . --format xml", "generate . --check", "completions x"]
    {
        assert_eq!(sandbox.run(call).exits(2).stdout, "", "{call}");
    }
}

#[test]
fn colour_follows_the_terminal_the_environment_and_the_option() {
    let sandbox = Sandbox::new();
    sandbox.file("a.recipes.json", "{");
    let is_coloured = |call: &str, variables: &[&str]| {
        let output = sandbox.command(call).envs(variables.iter().map(|name| (name, "1"))).output();
        Finished::from(output.unwrap()).exits(1).stderr.contains('\u{1b}')
    };
    assert!(!is_coloured("check .", &[]));
    assert!(is_coloured("check .", &["CLICOLOR_FORCE"]));
    assert!(!is_coloured("check .", &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(is_coloured("check . --color always", &["NO_COLOR"]));
    assert!(!is_coloured("--color never check .", &["CLICOLOR_FORCE"]));
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let sandbox = Sandbox::new();
    sandbox.file("bad/a.recipes.json", "{").file("good/a.schema.json", "{}");
    let closed = || io::pipe().unwrap().1;
    for (call, status) in [
        ("--help", 0),
        ("explain --all", 0),
        ("completions bash", 0),
        ("generate good", 0),
        ("check bad --format json", 1),
        ("check bad --format sarif", 1),
    ] {
        let output = sandbox.command(call).stdout(closed()).output().unwrap();
        assert_eq!(Finished::from(output).exits(status).stderr, "", "{call}");
    }
    let status = sandbox.command("check bad").stderr(closed()).status().unwrap();
    assert_eq!(status.code(), Some(1));
}

#[test]
fn each_shell_gets_a_completion_script() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Sandbox::new().run(&format!("completions {shell}")).exits(0).stdout;
        assert!(script.contains("deny-warnings"), "{shell}");
    }
}
