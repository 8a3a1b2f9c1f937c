//! The checks of workflows. Each code also has an example, which the `diagnostics` tests check.

use std::fs;

use agentbind_build::Severity;
use agentbind_build::internal::load::Files;
use agentbind_build::internal::{Analysis, Options, analyze};
use serde_json::Value;

use crate::downstream::shared;
use crate::folder::{check, found, shown};

/// A workflow that starts at `a`. Each step is `id: outcomes` or `id: outcomes; settings`, and the
/// first is on line 2.
fn workflow(steps: &[&str]) -> String {
    let mut text =
        "{ version: 1, id: w, command: w, description: W., start: a, steps: {\n".to_owned();
    for step in steps {
        let (id, rest) = step.split_once(": ").unwrap();
        let (outcomes, settings) = rest.split_once(';').unwrap_or((rest, ""));
        text += &format!(
            "  {id}: {{ prompt: {{ file: p.md }}, transitions: {{ {outcomes} }},{settings} }},\n"
        );
    }
    text + "} }\n"
}

fn check_steps(steps: &[&str]) -> Analysis {
    check(&[("w.workflow.yaml", &workflow(steps)), ("p.md", "Go.")])
}

#[test]
fn one_mistake_gives_one_diagnostic() {
    let cases: &[(&[&str], &str)] = &[
        (&["a: ready: b, handoff: a", "b: ready: $done, gaps: a, blocked: $pause"], ""),
        (&["b: ready: $done, gaps: a", "a: ready: b"], ""),
        (&["a: ready: bb", "b: ready: c", "c: ready: $done"], "workflow/unknown-step@2"),
        (&["b: ready: $done"], "workflow/unknown-step@1"),
        (&["a: ready: b", "b: ready: a", "c: ready: $done"], "workflow/dead-end@3"),
        (&["a: ready: b", "b: ready: c", "c: blocked: $pause"], "workflow/dead-end@4"),
        (&["a: ready: $pause"], "workflow/dead-end@2"),
        (&["a: ready: $done", "c: ready: $done", "b: ready: c"], "?workflow/unreachable-step@4"),
        (&["a: ready: $done", "b: blocked: $pause"], "?workflow/unreachable-step@3"),
        (&["a: ready: $pause; workspace: { bindOn: [ready] }"], "workflow/unused-workspace@2"),
        (&["a: blocked: $pause; workspace: { bindOn: [ready] }"], "workflow/unused-workspace@2"),
        (&["a: ready: x; workspace: { bindOn: [ready] }"], "workflow/unknown-step@2"),
        (&["a: handoff: a; gate: {}", "b: ready: $done"], "workflow/gate-without-ready@2"),
        (&["a: ready: $done; gate: {}"], "?workflow/unusual-transition@2"),
        (&["a: ready: $done; gate: {}, agent: x, maxToolCalls: 1"], "workflow/budget-handoff@2"),
        (&["a: ready: $done, handoff: x; agent: x, maxToolCalls: 1"], "workflow/unknown-step@2"),
        (&["a: ready: $done; maxToolCalls: 1"], ""),
        (&["a: ready: b, gaps: b", "b: ready: $done"], "?workflow/unusual-transition@2"),
        (&["a: ready: $done; permissions: { tools: [bash] }"], "?workflow/idle-permission@2"),
        (&["a: ready: a1", "a1: ready: a-1", "a-1: ready: $done"], "workflow/name-clash@4"),
        // What the schema refuses has no second diagnostic from a rule.
        (&["a: redy: $done"], "schema/unknown-property@2"),
        (&["a: finished: $done"], "schema/older-dialect@2"),
        (&["a: ready: $Done"], "schema/invalid-value@2"),
        (&["a: ready: 7", "b: ready: $done"], "schema/wrong-type@2"),
        (&["a: ready: b", "B: ready: $done"], "schema/invalid-value@3"),
        (
            &["a: ready: $done; permissions: { tools: [bash], bash: { mode: all } }"],
            "schema/unknown-value@2",
        ),
        (
            &["a: ready: $done; permissions: { tools: bash, bash: { mode: unrestricted } }"],
            "schema/wrong-type@2",
        ),
        (&[], "schema/invalid-value@1"),
    ];
    let wrong: Vec<_> = (cases.iter())
        .map(|(steps, expected)| (steps, expected, found(&check_steps(steps))))
        .filter(|(_, expected, found)| *expected != found)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn one_run_reports_every_mistake() {
    let steps = workflow(&[
        "a: ready: review, blocked: stuck, gaps: reveiw",
        "review: ready: $done; maxToolCalls: 0, permissions: { bash: { mode: unrestricted } }",
        "stuck: ready: stuck-too",
        "stuck-too: ready: stuck",
    ]);
    let steps = steps.replacen("p.md", "none.md", 1);
    let prompt = "# Plan\n\né {{ workflow.inptu }} and {{date}}\n";
    insta::assert_snapshot!(shown(&check(&[("w.workflow.yaml", &steps), ("p.md", prompt)])));
}

#[test]
fn the_older_dialect_gets_one_message_for_each_change() {
    let older = "\
version: 1
id: old
command: old
description: In the older dialect.
start: plan
steps:
  plan:
    prompt: Write a plan.
    subagent: { agent: planner }
    requires: { tools: [read] }
    gate: { provider: prompt, submitOutcome: submit, approvedOutcome: good, rejectedOutcome: redo }
    transitions: { good: build, redo: plan }
  build:
    prompt: Build it.
    transitions: { finished: $done, blocked: $pause }
";
    insta::assert_snapshot!(shown(&check(&[("old.workflow.yaml", older)])));
    let only_outcomes = check_steps(&["a: next: b", "b: finished: $done"]);
    assert_eq!(found(&only_outcomes), "schema/older-dialect@2 schema/older-dialect@3");
}

#[test]
fn mcp_permissions_are_held_against_the_catalogs() {
    let tools = "tools: [{ name: search, inputSchema: { type: object } }]";
    for (permissions, expected) in [
        ("{ tools: [mcp] }", "?workflow/no-mcp-server@9"),
        ("{ mcp: [wiki/serach] }", "?workflow/unknown-mcp-tool@9"),
        ("{ tools: [mcp], mcp: [wiki/search, other/anything] }", ""),
    ] {
        let text = format!(
            "version: 1\nid: w\ncommand: w\ndescription: Looks.\nstart: a\nsteps:\n  a:\n    \
             prompt: {{ file: p.md }}\n    permissions: {permissions}\n    transitions: {{ ready: $done }}\n"
        );
        let files = [("w.workflow.yaml", &*text), ("p.md", "Go."), ("wiki.tools.yaml", tools)];
        assert_eq!(found(&check(&files)), expected);
    }
}

#[test]
fn a_copied_workflow_is_one_mistake() {
    let text = workflow(&["a: ready: $done"]);
    let analysis = check(&[("a.workflow.yaml", &text), ("b.workflow.yaml", &text), ("p.md", "")]);
    assert_eq!(found(&analysis), "workflow/duplicate-name@1");
}

#[test]
#[cfg(unix)]
fn a_prompt_stays_in_the_folder() {
    use std::os::unix::fs::symlink;

    let top = tempfile::tempdir().unwrap();
    let folder = top.path().join("flows");
    fs::create_dir_all(folder.join("prompts")).unwrap();
    fs::write(folder.join("prompts/plan.md"), "Go.").unwrap();
    fs::write(top.path().join("outside.md"), "Go.").unwrap();
    symlink("../outside.md", folder.join("out.md")).unwrap();
    symlink("..", folder.join("up")).unwrap();
    symlink("prompts/plan.md", folder.join("in.md")).unwrap();
    symlink("flows", top.path().join("alias")).unwrap();
    let check_prompt = |file| {
        let text = workflow(&["a: ready: $done"]).replace("p.md", file);
        fs::write(folder.join("w.workflow.yaml"), text).unwrap();
        let path = top.path().join("alias/w.workflow.yaml");
        analyze(&[path], &Files::default(), &Options::default())
    };

    for file in ["in.md", "./prompts/../prompts/plan.md", "../flows/in.md"] {
        assert_eq!(found(&check_prompt(file)), "", "{file}");
    }
    for file in ["../outside.md", "../none.md", "out.md", "up/outside.md"] {
        assert_eq!(found(&check_prompt(file)), "workflow/prompt-outside@2", "{file}");
    }
    assert_eq!(found(&check_prompt("prompts")), "workflow/missing-prompt@2");
    let mistyped = check_prompt("prompts/paln.md");
    assert_eq!(mistyped.diagnostics[0].help(), Some("did you mean `prompts/plan.md`?"));
}

#[test]
fn a_long_chain_of_steps_is_checked_without_recursion() {
    let mut steps: Vec<_> = (0..3000).map(|n| format!("s{n}: ready: s{}", n + 1)).collect();
    steps.extend(["s3000: ready: a".to_owned(), "a: ready: s0".to_owned()]);
    let steps: Vec<_> = steps.iter().map(String::as_str).collect();
    assert_eq!(found(&check_steps(&steps)), "workflow/dead-end@3002");
}

#[test]
#[ignore = "needs ../shared/cases/workflow-rules.json"]
fn every_labelled_case_gets_its_verdict() {
    let rows = fs::read_to_string(shared("cases/workflow-rules.json")).unwrap();
    let rows: Vec<Value> = serde_json::from_str(&rows).unwrap();
    assert!(rows.len() >= 25);
    for row in rows {
        let files = row["files"].as_object().unwrap().iter();
        let files: Vec<_> = files.map(|(path, text)| (&**path, text.as_str().unwrap())).collect();
        let analysis = check(&files);
        let errors = analysis.diagnostics.iter().filter(|it| it.severity() == Severity::Error);
        let lines: Vec<_> = errors.map(|error| error.line()).collect();
        let context = format!("{}: {}", row["name"], shown(&analysis));
        assert_eq!(lines.len(), usize::from(row["valid"] == false), "{context}");
        assert!(analysis.diagnostics.len() <= 1, "{context}");
        assert!(row["line"].is_null() || row["line"] == lines[0], "{context}");
    }
}
