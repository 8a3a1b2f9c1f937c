//! MCP's conformance suite, with the command as the client and as the server.
//!
//! The scenarios that fail must be exactly those that the manual lists.

use std::collections::BTreeSet;

use serde_json::json;

use super::{finish, listening, script, with_programs};
use crate::downstream::checkout;
use crate::programs::mcp_program;
use crate::run::shop::{recipes, step};
use crate::sandbox::{Finished, Sandbox};

/// The released suite, and the preview that has revision 2026-07-28.
const SUITES: [(&str, &[&str]); 2] = [
    ("@modelcontextprotocol/conformance", &[]),
    ("conformance-next", &["--spec-version", "2026-07-28"]),
];

/// It allows a reconnection to be 200 ms late, which the other scenarios can use up: a suite starts all at once.
const TIMED: &str = "sse-retry";

fn conformance(package: &str, arguments: &[&str]) -> Finished {
    let (sandbox, mut command) = (Sandbox::new(), mcp_program("node"));
    command.arg(checkout().join("target/mcp/npm/node_modules").join(package).join("dist/index.js"));
    command.args(arguments).current_dir(sandbox.path(""));
    finish(command.env("AGENTBIND", env!("CARGO_BIN_EXE_agentbind")))
}

fn failed(side: &[&str]) -> BTreeSet<String> {
    let mut failed = BTreeSet::new();
    for (package, flags) in SUITES {
        let report = conformance(package, &[side, &["--suite", "all"], flags].concat()).stdout;
        let summary = report.split_once("SUMMARY ===").expect(&report).1;
        println!("{summary}");
        assert!(summary.matches('✓').count() >= 8);
        let names = summary.lines().filter_map(|line| line.strip_prefix("✗ ")?.split(':').next());
        failed.extend(names.map(str::to_owned));
    }
    failed
}

/// The names in the first column of the table under a heading.
fn listed(heading: &str) -> BTreeSet<String> {
    let page = std::fs::read_to_string(checkout().join("docs/conformance.md")).unwrap();
    let section = page.split_once(heading).unwrap().1.split("\n## ").next().unwrap();
    let cells = section.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

#[test]
#[ignore = "needs the conformance suite"]
fn as_a_client() {
    let client = format!("node {}", script("conformance_client.cjs").display());
    let side = ["client", "--timeout", "300000", "--command", &client];
    let mut failed = failed(&side);
    failed.remove(TIMED);
    assert_eq!(failed, listed("## MCP as a client"));

    let alone = conformance(SUITES[0].0, &[&side[..], &["--scenario", TIMED]].concat());
    assert!(alone.stderr.contains("Passed: 3/3, 0 failed, 0 warnings"), "{}", alone.stderr);
}

#[test]
#[ignore = "needs the conformance suite and the reference server"]
fn as_a_server() {
    let echo = |id| step(id, "echo", json!({ "fixed_params": { "message": "hello" } }));
    let sandbox = Sandbox::new();
    for (id, steps) in [
        ("test_simple_text", vec![echo("a")]),
        ("test_tool_with_progress", vec![echo("a"), echo("b")]),
        ("test_error_handling", vec![step("a", "echo", json!({}))]),
    ] {
        sandbox.file(&format!("{id}.recipes.json"), recipes(&steps, json!({ "id": id })));
    }
    let (_server, url) = listening(&mut with_programs(
        &sandbox,
        "serve . --mcp-command mcp-server-everything --no-token --http",
    ));
    assert_eq!(failed(&["server", "--url", &url]), listed("## MCP as a server"));
}
