//! Generated code: as text, and compiled in a user's crate.

use std::fs;
use std::process::Command;

use agentbind::exact::json;
use agentbind::manifest::agent::ModelId;
use agentbind_build::internal::load::Files;
use agentbind_build::internal::{Options, analyze, emit};

use crate::downstream::{Downstream, checkout, shared};

fn bindings_of(manifest: &str) -> String {
    let path = checkout().join("generated/manifests").join(manifest);
    let analysis = analyze(&[path], &Files::default(), &Options::default());
    assert!(analysis.diagnostics.is_empty(), "{:?}", analysis.diagnostics);
    emit::bindings(&analysis.project, &Options::default())
}

#[test]
fn workflow() {
    insta::assert_snapshot!(bindings_of("work.workflow.yaml"));
}

#[test]
fn agent() {
    insta::assert_snapshot!(bindings_of("agents/analyst/agent.manifest.jsonc"));
}

/// Keywords, names that the bindings use, and names that clippy has views on.
const AWKWARD_IDS: &str = "run input step self type super crate async gen try fn handler cx review \
    review-gate outcome error err context report prompt workflow agentbind std core serde str usize \
    u8 bool option result ok some none into from to-x into-x from-x as-x is-x is-empty len new default \
    clone drop next work at id info all a-l-l a-1 b2 x- y--z registry agents main";

/// Text that rustdoc, a doc test or a string literal could take for its own.
const AWKWARD_TEXT: &str =
    "```\npanic!()\n```\n[link] <b> */ \"# \\ \r\u{202e} http://example.com\n\n    indented";

/// Adds a workflow with a gated step for each awkward id, and workflows and agents named so too.
fn add_awkward_manifests(user: &Downstream) {
    let ids: Vec<_> = AWKWARD_IDS.split_whitespace().collect();
    let add_workflow = |id: &str, steps: &[&str]| {
        let targets = steps[1..].iter().chain(&["$done"]);
        let steps_by_id = steps.iter().zip(targets).map(|(id, next)| {
            let heading = json!({ "level": 1, "title": AWKWARD_TEXT, "guidance": AWKWARD_TEXT });
            let step = json!({
                "title": AWKWARD_TEXT,
                "prompt": { "file": "awkward.md" },
                "gate": { "artifactContract": { "maxChars": 900, "requiredHeadings": [heading] } },
                "transitions": { "ready": next, "handoff": id },
            });
            (id.to_string(), step)
        });
        let workflow = json!({
            "version": 1, "id": id, "command": format!("go-{id}"), "description": AWKWARD_TEXT,
            "start": steps[0], "steps": serde_json::Map::from_iter(steps_by_id),
        });
        user.file(&format!("manifests/awkward/{id}.workflow.json"), workflow.to_string());
    };
    add_workflow("awkward", &ids);
    for id in ["self", "type", "workflows", "std"] {
        add_workflow(id, &[id]);
    }
    add_workflow("prefixed", &["step-a", "step-b", "step-c"]);
    user.file("manifests/awkward/awkward.md", AWKWARD_TEXT);

    let names = ["Self", "type", "agents", "ModelId", "exact", "std", "crate", "parse", "X", "a1B"];
    for (index, (name, model)) in names.iter().cycle().zip(ModelId::ALL.iter()).enumerate() {
        let id = format!("00000000-0000-4000-8000-{index:012}");
        let property = |name: &str| json!({ "$ref": format!("#/$defs/{name}") });
        let shadow = json!({ "type": "object", "properties": { "self": { "type": "integer" } } });
        let format = match index % 4 {
            0 => json!({ "type": "text" }),
            1 => json!({ "type": "json", "schema": {} }),
            2 => json!({ "type": "json", "schema": { "enum": ["yes", AWKWARD_TEXT] } }),
            _ => json!({ "type": "json", "schema": {
                "type": "object",
                "properties": { "a": property("Result"), "b": property("Option"), "c": property("Some") },
                "$defs": { "Result": shadow, "Option": shadow, "Some": { "type": "string", "minLength": 1 } },
            }}),
        };
        let agent = json!({
            "standardId": id, "universalIdentifier": id, "name": name, "label": AWKWARD_TEXT,
            "description": AWKWARD_TEXT, "prompt": AWKWARD_TEXT, "modelId": model.as_str(),
            "responseFormat": format,
        });
        user.file(&format!("manifests/awkward/{index}.agent.json"), agent.to_string());
    }
}

#[test]
fn every_id_and_any_text_compiles_cleanly() {
    let user = Downstream::new("flows-awkward").with_build_script();
    add_awkward_manifests(&user);
    user.file(
        "src/lib.rs",
        "//! All is public.\n#![deny(missing_docs)]\nagentbind::include_bindings!();\n",
    );
    user.file("src/main.rs", "agentbind::include_bindings!();\nfn main() {}\n");
    user.passes("clippy -- -W clippy::pedantic -D warnings");
    user.passes("doc --lib --no-deps");
    assert!(user.passes("test --doc").stdout.contains("running 0 tests"));
}

const SMALL: &str = "\
version: 1
id: small
command: small
description: Has one step.
start: plan
steps:
  plan:
    prompt: { file: plan.md }
    transitions: { ready: $done, blocked: $pause }
";

#[test]
fn an_edit_to_a_workflow_reaches_its_handler() {
    let user = Downstream::new("flows-edits").with_build_script();
    user.file("src/main.rs", include_str!("fixtures/small.rs"));
    user.file("manifests/small.workflow.yaml", SMALL);
    for verb in ["Plan", "Think about"] {
        user.file("manifests/plan.md", format!("{verb} {{{{workflow.input}}}}."));
        assert_eq!(user.passes("run -q").stdout, format!("{verb} lunch.\n"));
    }

    let second = "\n  ship: { prompt: { file: plan.md }, transitions: { ready: $done } }\n";
    for (edited, error) in [
        (
            SMALL.replace("$done", "ship") + second,
            "not all trait items implemented, missing: `ship`",
        ),
        (SMALL.replace(", blocked: $pause", ""), "named `Blocked` found for enum"),
        (SMALL.replace("$pause", "$pause, handoff: plan"), "Outcome::Handoff` not covered"),
        (SMALL.replace("$done", "done"), "--> manifests/small.workflow.yaml:9:27"),
    ] {
        user.file("manifests/small.workflow.yaml", edited);
        let stderr = user.fails("build").stderr;
        assert!(stderr.contains(error), "{stderr}");
    }
}

#[test]
#[ignore = "needs ../shared/samples/workflows"]
fn the_real_workflow_runs_to_done_in_two_processes() {
    let user = Downstream::new("flows-real").with_build_script();
    user.copy(shared("samples/workflows"), "manifests");
    user.file("src/main.rs", include_str!("fixtures/real.rs"));
    let built = user.passes("build").stderr;
    let warnings = [": manifests/", "[workflow/no-mcp-server]"].map(|it| built.matches(it).count());
    assert_eq!(warnings, [4, 4], "{built}");

    let home = tempfile::tempdir().unwrap();
    fs::create_dir_all(home.path().join("repositories/worktrees/fix")).unwrap();
    let run = |arguments: &[&str]| {
        let mut command = Command::new(user.binary());
        let output = command.args(arguments).env("HOME", home.path()).current_dir(&home).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let until_pause = "intake: ready, plan: refused, plan: ready, plan: rejected, plan: ready, \
        plan: approved, prepare-workspace: ready, implement: blocked";
    assert_eq!(run(&[]), format!("paused: Which database?\n{until_pause}\n"));
    assert_eq!(
        run(&["SQLite"]),
        format!(
            "done: Published.\n{until_pause}, implement: resumed, implement: ready, verify: gaps, \
             implement: ready, verify: ready, publish: ready\n"
        )
    );
}
