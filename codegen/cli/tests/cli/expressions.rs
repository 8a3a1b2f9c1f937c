//! `graph` and `diff` see the paths inside filters and functions.

use crate::sandbox::Sandbox;

pub const TOOLS: &str = include_str!("../../../../tests/recipes/fixtures/labels.tools.yaml");
pub const RECIPES: &str = include_str!("../../../../tests/recipes/fixtures/labels.recipes.yaml");

/// The manual's example, in each of these folders.
pub fn labels(folders: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for folder in folders {
        sandbox.file(&format!("{folder}/labels.tools.yaml"), TOOLS);
        sandbox.file(&format!("{folder}/labels.recipes.yaml"), RECIPES);
    }
    sandbox
}

#[test]
fn a_step_that_is_read_inside_a_filter_has_an_edge_with_data() {
    let drawn = labels(&["m"]).run("graph m --format dot").exits(0).stdout;
    for words in ["[$index].kind → labels[0]", "[*].number → body", "input: $input.owner"] {
        assert!(drawn.contains(words), "{words}: {drawn}");
    }
    assert!(!drawn.contains("dashed"), "{drawn}");
}

#[test]
fn what_a_filter_reads_decides_what_is_written() {
    for (old, new, words) in [
        ("@.name ==", "@.color ==", "is now from `value(labels[?@.color =="),
        ("team: { type: string }", "team: { type: string, maxLength: 9 }", "`team`"),
    ] {
        let sandbox = labels(&["old", "new"]);
        // Nothing but a filter reads this input.
        let text = RECIPES.replace("!= $input.owner", "!= $input.team");
        let text =
            text.replace("properties: { owner", "properties: { team: { type: string }, owner");
        sandbox.file("old/labels.recipes.yaml", &text);
        sandbox.file("new/labels.recipes.yaml", text.replace(old, new));
        let report =
            sandbox.run("diff old new --accept breaking --deny permissions").exits(1).stdout;
        let is_listed = |line: &str| line.starts_with("permissions") && line.contains(words);
        assert!(report.lines().any(is_listed), "{new}: {report}");
    }
}

#[test]
fn a_mapped_element_is_compared_although_a_later_one_is_fixed() {
    let sandbox = labels(&["old", "new"]);
    let text = RECIPES.replace("entities[0].type: person", "entities[1]: { name: a, type: b }");
    for (folder, name) in [("old", "$input.one"), ("new", "$input.two")] {
        let text = text.replace("entities[0].name: $input.owner", &format!("entities[0]: {name}"));
        let inputs = "[owner, one, two], properties: { one: {}, two: {},";
        let text = text.replace("[owner], properties: {", inputs);
        sandbox.file(&format!("{folder}/labels.recipes.yaml"), &text);
    }
    let report = sandbox.run("diff old new").exits(0).stdout;
    assert!(
        report.contains("`entities[0]` was from `$input.one` and is now from `$input.two`"),
        "{report}"
    );
}
