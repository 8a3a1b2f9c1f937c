//! What `graph` and `diff` make of steps that run recipes, build data, ask for approval or can be undone.

use std::fs;

use serde_json::json;

use crate::downstream::checkout;
use crate::run::shop::{recipes, step};
use crate::sandbox::Sandbox;

pub const ORG: &str = "m/org.recipes.yaml";
pub const PARTS: &str = "m/parts.recipes.yaml";

/// The fixtures, in the folders `m` and `old`.
pub fn forge() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in fs::read_dir(checkout().join("tests/recipes/fixtures/steps")).unwrap().flatten() {
        for folder in ["m", "old"] {
            let name = format!("{folder}/{}", entry.file_name().display());
            sandbox.file(&name, fs::read(entry.path()).unwrap());
        }
    }
    sandbox
}

#[test]
fn a_graph_shows_each() {
    insta::assert_snapshot!(forge().run("graph m --only provision").exits(0).stdout);
}

#[test]
fn diff_classes_each_change() {
    let mut report = String::new();
    for (file, old, new) in [
        (ORG, "        x-approve: Create {$input.team}?\n", ""),
        (ORG, "Create {$input.team}?", "Go on?"),
        (ORG, "x-approve:", "x-when: $input.names\n        x-approve:"),
        (ORG, "max_items: 5", "max_items: 5\n        x-approve: These too?"),
        (ORG, "force: true", "force: false"),
        (ORG, "        x-tolerate: [failed]\n", ""),
        (ORG, "{org.name} is ready", "{org.name} is done"),
        (ORG, "owner.kind: team, ", ""),
        (PARTS, "        x-undo: { tool: delete_repo, input_map: { id: $result.id } }\n", ""),
        (
            PARTS,
            "url: $input.url }",
            "url: $input.url }\n        x-undo: { tool: delete_repo, input_map: { id: create.id } }",
        ),
        (PARTS, "https://ci.example", "https://other.example"),
        (PARTS, "hook: hook.id", "hook: create.id"),
        (PARTS, "finmagine_free_tier", "byo_key"),
        (PARTS, "api_pro", "api_max"),
        (PARTS, "description: Review it.", "description: Look at it."),
    ] {
        let sandbox = forge();
        sandbox.edit(file, old, new);
        let changes = sandbox.run("diff old m").stdout;
        report += &format!("--- {:?} -> {:?}\n{changes}", old.trim(), new.trim());
    }
    insta::assert_snapshot!(report);
}

#[test]
fn an_approval_that_is_lost_inside_a_read_is_a_change_of_its_callers_permissions() {
    let (plain, asking) =
        ("description: Review it.", "description: Review it.\n        x-approve: May I?");
    for (file, old, new, words) in [
        (PARTS, asking, plain, "recipe `audit`, step `review`: no longer needs an approval"),
        (
            ORG,
            "x-tolerate: [failed]",
            "x-tolerate: [failed]\n        x-when: org.id > 1",
            "`x-when`",
        ),
    ] {
        let sandbox = forge();
        sandbox.edit("old/parts.recipes.yaml", plain, asking);
        sandbox.edit(PARTS, plain, asking);
        sandbox.edit(file, old, new);
        let changes = sandbox.run("diff old m --deny permissions").exits(1).stdout;
        let mut lines = changes.lines().filter(|it| it.contains(words));
        assert!(
            lines.any(|it| it.starts_with("permissions recipe `provision`, step `audit`")),
            "{changes}"
        );
    }
}

#[test]
fn a_write_that_moves_ahead_of_an_approval_is_a_warning_and_a_change_of_permissions() {
    let gate = step("gate", "builtin:data", json!({ "x-approve": "Go on?" }));
    let write = step("tell", "announce", json!({ "fixed_params": { "text": "Done" } }));
    let sandbox = forge();
    sandbox.file("old/a.recipes.json", recipes(&[gate.clone(), write.clone()], json!({})));
    sandbox.file("m/a.recipes.json", recipes(&[write, gate], json!({})));
    assert!(!sandbox.run("check old").exits(0).stderr.contains("writes before"));
    sandbox
        .run("check m")
        .exits(0)
        .says("`tell` writes before the approval of `gate` is asked for");
    let changes = sandbox.run("diff old m --deny permissions").exits(1).stdout;
    assert!(changes.contains("`tell` now writes before the approval of `gate`"), "{changes}");
}

#[test]
fn an_undo_that_only_reads_fails_the_check() {
    let sandbox = forge();
    sandbox.edit(
        PARTS,
        "tool: delete_repo, input_map: { id:",
        "tool: list_hooks, input_map: { repo:",
    );
    sandbox.run("check m").exits(1).says("`list_hooks` changes nothing, so it takes nothing back");
}
