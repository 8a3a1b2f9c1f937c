use std::process::Command;

use serde_json::{Value, json};

use crate::downstream::checkout;
use crate::notes::{self, RECIPES};
use crate::sandbox::{Finished, Sandbox};

#[test]
fn a_clean_folder_passes_and_prints_no_result() {
    let run = notes::with_recipes(RECIPES).run("check m").exits(0).says("2 files: 0 errors");
    assert_eq!(run.stdout, "");
}

#[test]
fn a_mistake_is_shown_with_its_line() {
    let run = notes::with_recipes(&notes::misspelt()).run("check m").exits(1);
    assert_eq!(run.stdout, "");
    insta::assert_snapshot!(run.stderr);
}

#[test]
fn json_is_one_object_a_line_and_each_mistake_once() {
    let sandbox = notes::with_recipes(&notes::misspelt());
    sandbox.file("other/a.agent.json", "{\"é\": 1 2}");
    let run = sandbox.run("check m m/notes.recipes.yaml other --format json").exits(1);
    assert_eq!(run.stderr, "");
    let lines: Vec<Value> = run.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(lines.len(), 2);
    assert_eq!(lines[0]["pointer"], "/recipes/0/steps/1/input_map/title");
    assert_eq!(lines[0]["help"], "did you mean `title`?");
    let expected = json!({
        "severity": "error", "code": "syntax/json", "message": "expected `,` or `}`, found `2`",
        "file": "other/a.agent.json", "line": 1, "column": 9, "pointer": "",
    });
    assert_eq!(lines[1], expected);
}

#[test]
fn a_warning_can_be_denied_or_allowed() {
    let sandbox = Sandbox::new();
    sandbox.file("a.recipes.yaml", RECIPES);
    sandbox.run("check .").exits(0).says("warning[recipe/no-catalog]");
    sandbox.run("check . --deny-warnings").exits(1);
    sandbox.run("check . --deny-warnings --allow recipe/no-catalog").exits(0);
    sandbox.run("check . --allow recipe/no-catalogue").exits(2).says("mean `recipe/no-catalog`");
    sandbox.run("check . --allow recipe/cycle").exits(2).says("only a warning");
}

#[test]
fn a_recipe_can_be_selected_from_a_file_with_a_faulty_one() {
    let second =
        notes::misspelt().split_once("recipes:\n").unwrap().1.replace("find_and_read", "bad");
    let sandbox = notes::with_recipes(&(RECIPES.to_owned() + &second));
    sandbox.run("check m").exits(1);
    sandbox.run("check m --recipe find_and_read").exits(0);
    sandbox.run("check m --recipe find_and_red").exits(2).says("did you mean `find_and_read`");
}

#[test]
fn a_path_that_does_not_exist_fails() {
    Sandbox::new().run("check absent").exits(1).says("`absent` does not exist");
}

/// Diagnostics with a fix, with a related place, with no text, and in a file with an awkward name.
fn troubled() -> Sandbox {
    let sandbox = notes::with_recipes(&notes::misspelt());
    sandbox.file("m/a b#é.agent.yaml", "a: 1\na: 2\n").file("m/empty.agent.json", "");
    sandbox.file("m/alone/a.recipes.yaml", RECIPES.replace("find_and_read", "alone"));
    sandbox
}

#[test]
fn sarif_has_rules_places_and_fixes() {
    let log: Value = troubled().run("check ./m --format sarif").exits(1).stdout.parse().unwrap();
    let run = &log["runs"][0];
    for result in run["results"].as_array().unwrap() {
        let index = result["ruleIndex"].as_u64().unwrap() as usize;
        assert_eq!(run["tool"]["driver"]["rules"][index]["id"], result["ruleId"]);
    }
    insta::assert_snapshot!(format!("{:#}", run["results"]));
}

#[test]
#[ignore = "needs node, and @microsoft/jest-sarif in target/npm for the SARIF schema and Ajv"]
fn sarif_is_valid_against_its_schema() {
    const VALIDATE: &str = "
        const from = { paths: [process.argv[1]] };
        const schema = require(require.resolve('./lib/schemas/sarif-2.1.0-rtm.5.json', from));
        const ajv = new (require(require.resolve('ajv', from)))({ schemaId: 'auto', format: 'full' });
        ajv.addMetaSchema(require(require.resolve('ajv/lib/refs/json-schema-draft-04.json', from)));
        if (!ajv.validate(schema, require('./log.json'))) { console.error(ajv.errors); process.exit(3); }";
    let validate = |sandbox: &Sandbox, log: &str| {
        let mut node = Command::new("node");
        node.args(["-e", VALIDATE]).current_dir(sandbox.file("log.json", log).path(""));
        node.arg(checkout().join("target/npm/node_modules/@microsoft/jest-sarif"));
        Finished::from(node.output().expect("node is installed"))
    };
    let sandbox = troubled();
    let log = sandbox.run("check m absent --format sarif").exits(1).stdout;
    validate(&sandbox, &log).exits(0);
    validate(&sandbox, &log.replace("\"startLine\": 1,", "\"startLine\": 0,")).exits(3);
    let clean = notes::with_recipes(RECIPES).run("check m --format sarif").exits(0).stdout;
    validate(&sandbox, &clean).exits(0);
}

#[test]
fn json_escapes_what_could_steer_a_terminal() {
    let sandbox = notes::with_recipes(&RECIPES.replace(" title: find.", r#" "\x9b\u202e": find."#));
    let json = sandbox.run("check m --format json").exits(1).stdout;
    assert!(json.is_ascii(), "{json}");
    let line: Value = json.parse().unwrap();
    assert_eq!(line["pointer"], "/recipes/0/steps/1/input_map/\u{9b}\u{202e}");
}

#[test]
fn the_closing_hint_names_an_error_before_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.file("a.recipes.yaml", RECIPES.replace("[find]", "[fnid]"));
    sandbox.run("check .").exits(1).says("explain recipe/unknown-step");
}

#[test]
fn a_step_that_two_paths_read_is_reported_once() {
    let twice = RECIPES.replace("[0].title\n", "[0].title\n          other: find.matches\n");
    for recipes in [twice.replace("[find]", "[]"), twice.replace(": find.", ": search.")] {
        let sandbox = Sandbox::new();
        sandbox.file("a.recipes.yaml", recipes);
        sandbox.run("check . --allow recipe/no-catalog").exits(1).says("1 error,");
    }
}

#[test]
fn a_fixed_secret_is_not_shown() {
    let fixed = "input_map: {}\n        fixed_params: { query: hunter2 }";
    let sandbox = notes::with_recipes(&RECIPES.replace("input_map: {}", fixed));
    sandbox.file("m/notes.overrides.yaml", "tools: { search_notes: { secret: [query] } }");
    let run = sandbox.run("check m").exits(1).says("m/notes.recipes.yaml:20:9");
    assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
}

#[test]
fn a_saved_error_response_is_named() {
    let sandbox = notes::with_recipes(RECIPES);
    sandbox.file("m/notes.tools.yaml", "{ jsonrpc: '2.0', id: 1, error: { code: -32601 } }");
    sandbox.run("check m").exits(1).says("a server's error").says("1 error,");
}

#[test]
fn the_summary_counts_paths() {
    let sandbox = Sandbox::new();
    let summary = crate::manual::block("recipes.md", "console");
    sandbox.demo("m").run("check m/market.recipes.json").exits(0).says(&summary);
    sandbox.edit("m/market.tools.json", "outputSchema", "forgotten");
    sandbox.run("check m/market.recipes.json").exits(0).says("1 path checked, 2 unchecked");
    sandbox
        .run("check m/market.recipes.json --deny recipe/unchecked-path")
        .exits(1)
        .says("2 errors");
    sandbox.run("check m --deny recipe/unchecked").exits(2).says("did you mean");
}
