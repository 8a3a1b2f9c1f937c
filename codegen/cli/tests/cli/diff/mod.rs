//! `agentbind diff`.

mod compatible;
mod marks;
mod shared_types;
mod writes;

use serde_json::{Value, json};

use crate::run::shop::{recipes, step};
use crate::sandbox::{Finished, Sandbox};

const RECIPES: &str = "market.recipes.json";
const TOOLS: &str = "market.tools.json";
const WORK: &str = "work.workflow.yaml";
const AGENT: &str = "agents/analyst/agent.manifest.jsonc";

/// The demo in `old`, and in `new` with these edits: a file, a text and what replaces it.
fn edited(edits: &[(&str, &str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.demo("old").demo("new");
    for (file, from, to) in edits {
        sandbox.edit(&format!("new/{file}"), from, to);
    }
    sandbox
}

/// The kind of each change, and a check that only a breaking one fails the command.
fn kinds(finished: Finished) -> String {
    let kinds: Vec<_> = finished.stdout.lines().filter_map(|line| line.split(' ').next()).collect();
    let status = i32::from(kinds.contains(&"breaking"));
    assert_eq!(finished.status, status, "{finished:?}");
    kinds.join(" ")
}

/// Compares two schemas as the `inputSchema` or `outputSchema` of a tool, or as a `file` each.
fn diff_as(part: &str, old: &Value, new: &Value) -> Finished {
    let sandbox = Sandbox::new();
    for (side, schema) in [("old", old), ("new", new)] {
        if part == "file" {
            sandbox.file(&format!("{side}/a.schema.json"), schema.to_string());
        } else {
            let mut tool = json!({ "name": "t", "inputSchema": { "type": "object" } });
            tool[part] = schema.clone();
            sandbox.file(&format!("{side}/a.tools.json"), json!([tool]).to_string());
        }
    }
    sandbox.run("diff old new")
}

#[test]
fn each_edit_is_judged_in_both_directions() {
    let cases = [
        (RECIPES, "\"version\": \"1\",", "// Note.\n\"version\": \"2\",", "", ""),
        (RECIPES, "Screen, then rate", "Rate", "compatible", "compatible"),
        (
            RECIPES,
            "\"screen_then_rate\"",
            "\"other\"",
            "breaking compatible",
            "breaking compatible",
        ),
        (
            RECIPES,
            "\"id\": \"save\"",
            "\"id\": \"keep\"",
            "breaking breaking permissions",
            "breaking breaking permissions",
        ),
        (RECIPES, "\"free\"", "\"api_max\"", "cost", "compatible"),
        (RECIPES, "\"none\"", "\"byo_key\"", "cost cost", "cost compatible"),
        (RECIPES, "\"max_items\": 3,", "", "cost", "compatible"),
        (
            RECIPES,
            "[\"rate\"]",
            "[\"rate\", \"screen\"]",
            "breaking permissions",
            "breaking permissions",
        ),
        (
            RECIPES,
            "\"preset\": \"growth\", ",
            "",
            "breaking permissions permissions",
            "breaking permissions permissions",
        ),
        (TOOLS, "\"readOnlyHint\": true", "", "permissions", "permissions"),
        (TOOLS, "\"maxItems\": 10", "\"maxItems\": 20", "compatible", "breaking"),
        (TOOLS, "\"sell\"", "\"sell\", \"short\"", "compatible", "breaking"),
        (WORK, "maxToolCalls: 3", "maxToolCalls: 9", "cost", "compatible"),
        (WORK, "maxStepVisits: 3\n", "", "cost", "compatible"),
        (WORK, "gaps: plan, ", "", "breaking compatible", "breaking compatible"),
        (WORK, "gaps: plan", "gaps: set-up", "compatible compatible", "compatible compatible"),
        (WORK, "tracker/get_issue", "tracker", "permissions", "compatible"),
        (WORK, "[diff, --stat]", "[diff]", "permissions", "compatible"),
        (WORK, "argsPrefix: [test]", "argsPrefixes: [[test]]", "", ""),
        (WORK, "[trees]", "[trees/mine]", "compatible compatible", "permissions compatible"),
        (
            WORK,
            "[trees]",
            "[trees/..]",
            "permissions compatible compatible",
            "permissions compatible compatible",
        ),
        (WORK, "maxChars: 2000", "maxChars: 900", "breaking", "compatible"),
        ("prompts/work/plan.md", "Plan this", "Plan", "compatible", "compatible"),
        (AGENT, "\"auto\"", "\"grok-4\"", "cost permissions", "cost permissions"),
        (AGENT, "\"high\"", "\"high\", \"total\"", "breaking", "breaking"),
    ];
    let mut wrong = Vec::new();
    for (file, from, to, forwards, backwards) in cases {
        let sandbox = edited(&[(file, from, to)]);
        let found = ["diff old new", "diff new old"].map(|command| kinds(sandbox.run(command)));
        if found != [forwards, backwards] {
            wrong
                .push(format!("{from} -> {to}: {found:?}\n{}", sandbox.run("diff old new").stdout));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn schemas_are_compared_through_references_and_recursion() {
    let tree = |leaf: &Value| {
        let node = json!({ "$ref": "#/$defs/node" });
        let properties = json!({ "kids": { "type": "array", "items": node }, "leaf": leaf });
        json!({ "$ref": "#/$defs/node", "$defs": { "node": { "type": "object", "properties": properties } } })
    };
    let text = |length: u8| json!({ "type": "string", "maxLength": length });
    let object = |properties, required| json!({ "properties": properties, "required": required });
    for (old, new, expected) in [
        (text(5), text(5), ""),
        (text(5), text(9), "compatible"),
        (text(9), text(5), "breaking"),
        (text(5), json!({ "type": "string" }), "breaking"),
        (json!({ "not": text(5) }), json!({ "not": text(9) }), "breaking"),
        (json!({ "type": "string" }), json!({ "type": ["string", "null"] }), "breaking"),
        (json!({}), json!({ "description": "A leaf." }), "compatible"),
        (
            object(json!({ "a": {} }), json!([])),
            object(json!({ "a": {}, "b": {} }), json!([])),
            "compatible",
        ),
        (
            object(json!({ "a": {} }), json!([])),
            object(json!({ "a": {} }), json!(["a"])),
            "breaking",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.file("old/tree.schema.json", tree(&old).to_string());
        sandbox.file("new/tree.schema.json", tree(&new).to_string());
        let finished = sandbox.run("diff old new");
        assert!(
            expected.is_empty() || finished.stdout.contains("type `tree`: `leaf"),
            "{finished:?}"
        );
        assert_eq!(kinds(finished), expected, "{old} -> {new}");
    }
}

#[test]
fn the_report_in_the_manual_is_real() {
    let allow_list = "allow-list\n        allow:\n          - { executable: cargo, argsPrefix: [test] }\n          \
        - { executable: git, argsPrefixes: [[status], [diff, --stat]] }";
    let lint = "  lint: { prompt: { file: prompts/work/build.md }, transitions: { ready: $done } }\n  set-up:";
    let rate = "3,\n          \"transport\": \"mcp\",\n          \"external_call\": \"none\"";
    let sandbox = edited(&[
        (WORK, allow_list, "unrestricted"),
        (WORK, "  set-up:", lint),
        (RECIPES, rate, &rate.replace("none", "byo_key")),
        (RECIPES, "Screen, then rate", "Rate"),
    ]);
    let report =
        sandbox.run("diff old new").exits(1).says("1 of 5 changes can break callers").stdout;
    assert!(
        include_str!("../../../../../docs/review.md").contains(&format!("```text\n{report}```")),
        "{report}"
    );
}

#[test]
fn cost_and_permissions_fail_only_when_denied() {
    let sandbox = edited(&[(RECIPES, "\"free\"", "\"api_pro\"")]);
    sandbox.run("diff old new --deny permissions").exits(0);
    let line = sandbox.run("diff old new --deny cost --format json").exits(1).stdout;
    let expected = json!({
        "kind": "cost",
        "subject": "recipe `screen_then_rate`",
        "message": "`required_tier` was `free` and is now `api_pro`",
    });
    assert_eq!(serde_json::from_str::<Value>(&line).unwrap(), expected);
}

#[test]
fn a_new_manifest_breaks_nothing_but_shows_what_it_may_do() {
    let sandbox = edited(&[(RECIPES, "\"none\"", "\"byo_key\"")]);
    let report = sandbox.run("diff old/agents new").exits(0).stdout;
    assert!(report.contains("step `screen`: a new `byo_key` step"), "{report}");
    assert!(report.contains("step `build`: may now run `cargo test`"), "{report}");
}

#[test]
fn a_side_with_errors_is_not_compared() {
    let sandbox = edited(&[(WORK, "ready: build", "ready: biuld")]);
    assert_eq!(sandbox.run("diff old new").exits(1).says("workflow/unknown-step").stdout, "");
    sandbox.run("diff old nowhere").exits(1).says("does not exist");
}

#[test]
fn another_integer_type_or_a_lost_default_is_breaking() {
    let plain = json!({ "type": "integer" });
    let above = json!({ "type": "integer", "minimum": 0 });
    let between = json!({ "type": "integer", "minimum": 0, "maximum": 9 });
    let int64 = json!({ "type": "integer", "format": "int64" });
    let uint64 = json!({ "type": "integer", "format": "uint64" });
    let wide = json!({ "type": "integer", "minimum": 0, "maximum": u64::MAX });
    let defaulted = json!({ "type": "integer", "default": 1 });
    for (part, old, new, status) in [
        ("outputSchema", &plain, &above, 0),
        ("outputSchema", &above, &between, 0),
        ("outputSchema", &plain, &int64, 0),
        ("outputSchema", &plain, &uint64, 1),
        ("outputSchema", &above, &wide, 1),
        ("inputSchema", &plain, &int64, 0),
        ("inputSchema", &between, &above, 0),
        ("inputSchema", &between, &wide, 1),
        ("file", &between, &above, 1),
        ("inputSchema", &plain, &defaulted, 0),
        ("inputSchema", &defaulted, &plain, 1),
    ] {
        let holding = |field| json!({ "type": "object", "properties": { "n": field } });
        let report = diff_as(part, &holding(old), &holding(new)).exits(status).stdout;
        assert!(report.contains("`n` "), "{old} -> {new}: {report}");
    }
}

#[test]
fn a_reorder_is_not_breaking() {
    let object = |names: &[&str], required: &[&str]| {
        let properties: Value = names.iter().map(|it| (*it, json!({ "type": "string" }))).collect();
        json!({ "type": "object", "properties": properties, "required": required })
    };
    let (ab, ba) = (object(&["a", "b"], &["a", "b"]), object(&["b", "a"], &["a", "b"]));
    let (a, b) = (object(&["a"], &["a"]), object(&["b"], &["b"]));
    let nested = |it| json!({ "type": "object", "properties": { "n": { "items": it } } });
    let (more, less) = (object(&["a", "c"], &["a"]), object(&[], &[]));
    for (old, new, is_breaking) in [
        (ab.clone(), ba.clone(), false),
        (nested(&ab), nested(&ba), false),
        (object(&[], &["a", "b"]), object(&[], &["b", "a"]), false),
        (json!({ "allOf": [a, b] }), json!({ "allOf": [b, a] }), false),
        (json!({ "allOf": [a, b] }), json!({ "allOf": [b, more] }), false),
        (json!({ "allOf": [a, b] }), json!({ "allOf": [b, less] }), true),
        (ab.clone(), object(&["b", "c", "a"], &["a", "b"]), false),
        (ab.clone(), object(&["a", "b"], &["b", "a"]), false),
        (object(&["a", "b"], &["a"]), object(&["b", "a"], &["a"]), false),
    ] {
        for part in ["file", "inputSchema", "outputSchema"] {
            let report = diff_as(part, &old, &new).exits(is_breaking.into()).stdout;
            assert_eq!(report.contains("`a` is removed"), is_breaking, "{old} -> {new}: {report}");
        }
    }
}

#[test]
fn a_reorder_of_steps_is_compatible_because_their_inputs_are_given_by_name() {
    let needy = json!({ "name": "needy", "inputSchema": { "type": "object", "required": ["p"] } });
    let tools = json!([needy, { "name": "free", "inputSchema": { "type": "object" } }]);
    for order in [["b", "a", "c"], ["c", "a", "b"]] {
        let sandbox = Sandbox::new();
        for (side, ids) in [("old", ["a", "b", "c"]), ("new", order)] {
            let steps = ids.map(|id| step(id, if id == "c" { "free" } else { "needy" }, json!({})));
            sandbox.file(&format!("{side}/a.recipes.json"), recipes(&steps, json!({})));
            sandbox.file(&format!("{side}/a.tools.json"), tools.to_string());
        }
        assert_eq!(kinds(sandbox.run("diff old new")), "compatible");
    }
}

#[test]
fn an_edit_that_only_looks_additive_names_the_item_that_it_takes_away() {
    let holding = |properties: Value| json!({ "type": "object", "properties": properties });
    let field = |schema: Value| holding(json!({ "a": schema }));
    let one_of = |values: &[&str]| field(json!({ "type": "string", "enum": values }));
    let text = holding(json!({ "b": { "type": "string" } }));
    let mut titled = text.clone();
    titled["title"] = "Card".into();
    let union = |branch: &Value| field(json!({ "anyOf": [branch, { "type": "integer" }] }));
    let inner = holding(json!({ "item": text }));
    let taker = json!({ "item": holding(json!({ "c": { "type": "integer" } })), "a": inner });
    let mut constant = one_of(&["x"]);
    constant["required"] = json!(["a"]);
    let mut grown = one_of(&["x", "y"]);
    grown["required"] = json!(["a"]);
    for (old, new, lost) in [
        (constant, grown, "`a` can now be `\"y\"`, so "),
        (field(json!({ "type": "object" })), field(text.clone()), ".a` was `Option<exact::Map>`"),
        (union(&text), union(&titled), "is gone"),
        (field(inner.clone()), holding(taker), "`Item.b` is gone"),
    ] {
        for part in ["file", "inputSchema", "outputSchema"] {
            // In a result, one value is already an enum that keeps unknown ones.
            let is_open = part == "outputSchema" && lost.contains("can now be");
            // Each type has a place of its own, so none takes another's name.
            let keeps_name = lost.contains("Item.b");
            let breaks = !is_open && !keeps_name;
            let report = diff_as(part, &old, &new).exits(breaks.into()).stdout;
            assert_eq!(report.contains(lost), breaks, "{old} -> {new}: {report}");
        }
    }
}

#[test]
fn a_rule_breaks_callers_only_if_it_may_refuse_what_it_took() {
    let text = |length: u8| json!({ "type": "string", "maxLength": length });
    let long = json!({ "type": "string", "minLength": 6 });
    let number = json!({ "type": "integer" });
    let constants = |all: &[&str]| json!({ "oneOf": Value::from_iter(all.iter().map(|it| json!({ "const": it }))) });
    let holding = |it: Value| json!({ "type": "object", "properties": { "a": it } });
    let password =
        json!({ "type": "object", "properties": { "a": {}, "b": { "format": "password" } } });
    for (old, new, expected) in [
        // Seven characters come to fit both branches.
        (json!({ "oneOf": [text(5), long] }), json!({ "oneOf": [text(9), long] }), "breaking"),
        (json!({ "anyOf": [text(5), long] }), json!({ "anyOf": [text(9), long] }), "compatible"),
        (
            json!({ "oneOf": [text(5), number] }),
            json!({ "oneOf": [text(9), number] }),
            "compatible",
        ),
        (constants(&["a", "b"]), constants(&["c", "a", "b"]), "compatible"),
        (constants(&["a", "b", "c"]), constants(&["a", "c"]), "breaking"),
        (
            json!({ "anyOf": [number, { "type": "null" }] }),
            json!({ "type": ["integer", "null"] }),
            "compatible",
        ),
        (
            json!({ "enum": ["a", "b"] }),
            json!({ "type": "string", "enum": ["a", "b"] }),
            "compatible",
        ),
        (json!({ "enum": ["a", "b"] }), json!({ "enum": ["b", "a"] }), "compatible"),
        (json!({ "multipleOf": 10 }), json!({ "multipleOf": 5 }), "compatible"),
        (json!({ "multipleOf": 10 }), json!({ "multipleOf": 4 }), "breaking"),
        (json!({ "exclusiveMinimum": 1 }), json!({ "minimum": 1 }), "compatible compatible"),
        (json!({ "minimum": 1 }), json!({ "exclusiveMinimum": 1 }), "breaking compatible"),
        (holding(json!({})), password, "compatible compatible"),
    ] {
        let sandbox = Sandbox::new();
        for (side, schema) in [("old", &old), ("new", &new)] {
            let tool = json!({ "name": "t", "inputSchema": holding(schema.clone()) });
            sandbox.file(&format!("{side}/a.tools.json"), json!([tool]).to_string());
        }
        assert_eq!(kinds(sandbox.run("diff old new")), expected, "{old} -> {new}");
    }
}
