//! The rules that need no schema of a tool.

use serde_json::{Value, json};

use crate::downstream::shared;
use crate::folder::{Folder, recipe, recipes, step, with};

/// A folder whose one tool, `t`, takes and gives anything.
fn folder() -> Folder {
    Folder::default().json("x.tools.json", json!({ "tools": [{ "name": "t", "inputSchema": {} }] }))
}

fn after(id: &str, parents: &[&str]) -> Value {
    step(id, "t", json!({ "depends_on": parents }))
}

fn reading(id: &str, parents: &[&str], path: &str) -> Value {
    with(after(id, parents), json!({ "input_map": { "p": path } }))
}

#[test]
#[ignore = "needs ../shared/cases/recipe-rules.json"]
fn every_shared_case_gets_its_verdict_at_its_line() {
    let cases = std::fs::read_to_string(shared("cases/recipe-rules.json")).unwrap();
    let cases: Vec<Value> = serde_json::from_str(&cases).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let files = case["files"].as_object().unwrap().iter();
        let folder =
            files.fold(Folder::default(), |f, (name, text)| f.text(name, text.as_str().unwrap()));
        let mut errors = folder.analysis().diagnostics;
        errors.retain(|found| found.severity() == agentbind_build::Severity::Error);
        // The case is older than `[-1]`, which now reads the last element.
        if case["name"].as_str().unwrap().contains("negative index") {
            assert!(errors.is_empty(), "{errors:#?}");
            continue;
        }
        assert_eq!(
            errors.len(),
            usize::from(case["valid"] == false),
            "{}: {errors:#?}",
            case["name"]
        );
        if let Some(line) = case["line"].as_u64() {
            assert_eq!(errors[0].line() as u64, line, "{}", case["name"]);
        }
    }
}

#[test]
fn one_mistake_gives_one_diagnostic() {
    let a = || after("a", &[]);
    let cases = [
        (vec![a(), a(), reading("b", &["a"], "a.x")], "recipe/duplicate-id"),
        (vec![after("top_10", &[]), after("top10", &[])], "recipe/name-clash"),
        (vec![after("list", &[]), reading("b", &["lst"], "list.x")], "recipe/unknown-step"),
        (vec![after("list", &[]), reading("b", &["lst"], "lst.x")], "recipe/unknown-step"),
        (vec![a(), reading("b", &["a"], "c.x")], "recipe/unknown-step"),
        (vec![a(), reading("b", &[], "a.x")], "recipe/missing-dependency"),
        (vec![a(), after("b", &["a", "a"])], "recipe/repeated-dependency"),
        (vec![reading("a", &["a"], "a.x")], "recipe/cycle"),
        (vec![reading("a", &[], "a.x")], "recipe/cycle"),
        (vec![after("z", &["a"]), after("a", &["b"]), after("b", &["a"])], "recipe/cycle"),
        (
            vec![a(), with(reading("b", &["a"], "a[*"), json!({ "max_items": 1 }))],
            "recipe/path-syntax",
        ),
        (vec![step("a", "t", json!({ "max_items": -1 }))], "recipe/bad-limit"),
        (vec![step("a", "t", json!({ "max_items": 1 }))], "recipe/unused-limit"),
        (
            vec![a(), with(reading("b", &["a"], "a"), json!({ "fixed_params": { "p": 1 } }))],
            "recipe/set-twice",
        ),
        (vec![step("a", "u", json!({})), reading("b", &["a"], "a.x")], "recipe/unknown-tool"),
        (vec![after("A", &[]), reading("b", &["A"], "A.x")], "schema/invalid-value"),
        (
            vec![a(), with(reading("b", &[], "a.x"), json!({ "depends_on": "a" }))],
            "schema/wrong-type",
        ),
        (vec![step("a", "t", json!({ "tool": 7 }))], "schema/wrong-type"),
        (vec![step("a", "t", json!({ "transport": "http" }))], "schema/unknown-value"),
    ];
    for (steps, code) in cases {
        let folder = folder().steps(steps);
        assert_eq!(folder.codes(), [code], "{}", folder.rendered());
    }
}

#[test]
fn a_step_that_is_renamed_in_one_place_is_reported_at_each_reader() {
    let steps = [after("fetch", &[]), reading("b", &["list"], "list.x"), after("c", &["list"])];
    assert_eq!(folder().steps(steps).codes(), ["recipe/unknown-step"; 2]);
}

#[test]
fn a_max_symbols_below_one_is_ignored_with_a_warning() {
    let zero = with(recipe("sample", [after("a", &[])]), json!({ "max_symbols": 0 }));
    let folder = folder().json("x.recipes.json", recipes([zero]));
    assert_eq!(folder.codes(), ["recipe/unused-limit"]);
    assert!(!folder.bindings().contains("max_symbols"));
}

#[test]
fn any_key_that_nothing_reads_is_a_warning() {
    let guarded = step("a", "t", json!({ "retries": 2, "x-owner": "ops" }));
    let file = recipes([with(recipe("sample", [guarded]), json!({ "budget": 1 }))]);
    let folder = folder().json("x.recipes.json", with(file, json!({ "$schema": "x.json" })));
    let ignored =
        ["retries", "x-owner", "budget"].map(|it| format!("schema/ignored-property {it:?}"));
    assert_eq!(folder.problems(), ignored);
}

#[test]
fn file_order_does_not_matter() {
    let steps = [after("c", &["b", "a"]), after("b", &["a"]), after("a", &[])];
    let recipe = folder().steps(steps).analysis().project.recipes.remove(0);
    assert_eq!(recipe.order, [2, 1, 0]);
    assert_eq!(recipe.steps[0].depends_on, [1, 2]);
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let id = |n: usize| format!("s{n}");
    let steps: Vec<_> = (0..3000).map(|n| after(&id(n), &[&id((n + 1) % 3000)])).collect();
    assert_eq!(folder().steps(steps).codes(), ["recipe/cycle"]);
}

#[test]
fn recipe_ids_are_unique_across_files() {
    let other = recipes([recipe("sample", [after("a", &[])])]);
    let folder = folder().steps([after("a", &[])]).json("y.recipes.json", other);
    assert_eq!(folder.codes(), ["recipe/duplicate-id"]);
}

#[test]
fn with_no_catalog_one_warning_covers_the_file() {
    let rest = |id| step(id, "t", json!({ "transport": "rest" }));
    let mut folder = Folder::default().steps([rest("a"), rest("b")]);
    assert_eq!(folder.codes(), ["recipe/no-catalog"]);
    folder.options.allowed.push("recipe/no-catalog".into());
    assert_eq!(folder.codes(), [""; 0]);
}

#[test]
fn a_recipe_that_is_not_selected_is_neither_checked_nor_generated() {
    let both = [recipe("good", [after("a", &[])]), recipe("bad", [after("a", &["nowhere"])])];
    let mut folder = folder().json("x.recipes.json", recipes(both));
    folder.options.recipes.push("good".into());
    let bindings = folder.bindings();
    assert!(bindings.contains("pub mod good") && !bindings.contains("pub mod bad"));
}

#[test]
fn one_run_reports_every_problem() {
    let steps = [
        with(after("list", &["rate"]), json!({ "transport": "rest", "description": 7 })),
        reading("rate", &["list", "lists"], "list..rows"),
        with(
            reading("save", &[], "rate.stars"),
            json!({ "fixed_params": { "p": 1 }, "tool": "u" }),
        ),
        after("save_", &[]),
    ];
    insta::assert_snapshot!(folder().steps(steps).rendered());
}
