//! `check --fix` and `new`.

use crate::keys::{RECIPES, tracker};
use crate::sandbox::Sandbox;

#[test]
fn slips_and_missing_dependencies_are_mended_and_nothing_else_is_touched() {
    let sandbox = tracker();
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let right = sandbox.read(RECIPES);
    let wrong = [
        ("    title:", "    titel:"),
        ("depends_on: [list]", "dependsOn: [list]"),
        ("[list, detail]", "[list]"),
        ("[publish]", "[]"),
    ];
    sandbox.file(
        RECIPES,
        saved(&wrong.iter().fold(right.clone(), |text, (old, new)| text.replace(old, new))),
    );
    sandbox.run("check m").exits(1);
    let fixed = sandbox.run("check m --fix").exits(0).says("Fixed 4 problems in");
    [
        ":6: replaced `titel` with `title`",
        ":38: replaced `dependsOn` with `depends_on`",
        ":49: added `detail`",
        ":60: added `publish`",
    ]
    .iter()
    .fold(fixed, |fixed, edit| fixed.says(&format!("Edited {RECIPES}{edit}")));
    assert_eq!(sandbox.read(RECIPES), saved(&right));
}

#[test]
fn what_is_called_sent_paid_or_ordered_is_left_to_the_author() {
    for (old, new) in [
        ("tool: get_release", "tool: get_relase"),
        ("tool: create_release", "tool: create_releases"),
        ("$item.number", "$item.numbr"),
        ("{list[0].total}", "{list[0].totla}"),
        ("state: closed", "stat: closed"),
        ("state: closed", "state: closd"),
        ("\"ready\"", "\"raedy\""),
        ("[publish]", "[publsh]"),
        ("x-tolerate", "x-tolerat"),
        ("max_items", "maxItems"),
        ("fixed_params", "fixedParams"),
        ("transport: rest", "transport: REST"),
        ("external_call: none", "external_call: non"),
        ("        external_call: none\n", ""),
        ("    required_tier: free\n", ""),
        ("    llm_required: false\n", ""),
        ("        depends_on: [publish]\n", ""),
        ("depends_on: []", "needs: [wait]"),
        ("input_map: { id:", "arguments: { id:"),
        // It may be absent, and a `?` would send the call without it.
        ("{list[0].total}", "{detail[0].milestone}"),
    ] {
        let sandbox = tracker();
        let before = sandbox.edit(RECIPES, old, new).read(RECIPES);
        sandbox.run("check m --fix --deny-warnings").exits(1);
        assert_eq!(sandbox.read(RECIPES), before, "{new}");
    }
    let (sandbox, overrides) = (tracker(), "m/more.overrides.yaml");
    let before =
        sandbox.file(overrides, "tools: { create_release: { readonly: true } }").read(overrides);
    sandbox.run("check m --fix").exits(1).says("did you mean `readOnly`");
    assert_eq!(sandbox.read(overrides), before);
}

#[test]
fn the_missing_keys_of_a_step_are_one_diagnostic_with_one_fix_in_any_style() {
    let head = "version: '1'\ngenerated_at: '2026-01-05T09:00:00Z'\nrecipes:\n";
    let block = "  - id: read\n    steps:\n      - id: a # mine\n        tool: get_issue\n      - id: b\n        tool: get_release\n        depends_on:\n          - a\n        input_map:\n          id: c.id\n      - { id: c, tool: get_release }\n";
    let json = r#"{ "version": "1", "generated_at": "2026-01-05T09:00:00Z", "recipes": [{
  "id": "read",
  "steps": [{ "id": "a", "tool": "get_issue" }]
}] }"#;
    let mut mended = String::new();
    for (name, text, errors) in [
        ("m/a.recipes.yaml", format!("{head}{block}"), 5),
        ("m/a.recipes.json", json.to_owned(), 2),
    ] {
        let sandbox = tracker();
        let report = sandbox.file(name, text).run("check m --format json").exits(1).stdout;
        assert_eq!(report.lines().count(), errors, "{report}");
        sandbox.run("check ./m --fix").exits(1).says("`external_call`");
        mended += &sandbox.read(name);
    }
    insta::assert_snapshot!(mended);
}

#[test]
fn nothing_is_fixed_that_an_alias_repeats_or_that_is_only_a_guess() {
    let sandbox = tracker();
    sandbox.edit(RECIPES, "depends_on: []", "depends_on: &none []");
    sandbox.edit(RECIPES, "depends_on: [publish]", "depends_on: *none");
    sandbox.edit(RECIPES, "x-when: list", "x-then: list");
    let before = sandbox.read(RECIPES);
    sandbox.run("check m --fix").exits(1).says("does not depend on it");
    assert_eq!(sandbox.read(RECIPES), before);
}

#[test]
fn what_new_writes_passes_check() {
    let sandbox = Sandbox::new();
    for arguments in [
        "recipe weekly_digest",
        "workflow ship-it",
        "agent helpDesk",
        "agent second",
        "recipe null",
    ] {
        sandbox.run(&format!("new {arguments}")).exits(0).says("Created");
    }
    sandbox
        .run("check . --deny-warnings --allow recipe/no-catalog")
        .exits(0)
        .says("Checked 5 files");
    sandbox.run("new recipe weekly_digest").exits(1).says("exists already");
    for arguments in ["recipe Weekly", "agent help_desk", "recipe ../up"] {
        sandbox.run(&format!("new {arguments}")).exits(2);
    }
    assert!(!sandbox.path("Weekly.recipes.yaml").exists());

    let sandbox = tracker();
    sandbox.run("new recipe first --in m").exits(0);
    sandbox.run("new recipe second --in m --tool create_release").exits(0);
    sandbox
        .run("new recipe third --in m --tool create_relase")
        .exits(2)
        .says("did you mean `create_release`");
    sandbox.run("new recipe release_notes --in m").exits(2).says("used twice");
    sandbox.run("check m --deny-warnings").exits(0);
    assert!(sandbox.read("m/first.recipes.yaml").contains("tool: list_issues\n"));
}
