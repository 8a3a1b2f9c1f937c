//! Schema errors: one for each mistake, in a person's words, and hiding no other.

use agentbind_build::Diagnostic;
use agentbind_build::internal::diagnostic::codes::{recipe, schema, workflow};
use agentbind_core::pointer;
use serde_json::{Value, json};

use crate::downstream::shared;
use crate::folder::{check, codes, parse, rendered};
use crate::properties::pointers;

type Folder = &'static [(&'static str, &'static str)];

/// Clean folders, each with its manifest first.
static AGENT: Folder = schema::WRONG_TYPE.right;
static RECIPES: Folder = recipe::CYCLE.right;
static WORKFLOW: Folder = &[
    (
        "ship.workflow.yaml",
        "\
version: 1
id: ship
command: ship
description: Ships a change.
start: plan
maxStepVisits: 3
steps:
  plan:
    prompt: { file: plan.md }
    gate: { timeoutMs: 2000 }
    transitions: { ready: build, handoff: plan }
  build:
    prompt: { file: plan.md }
    permissions:
      tools: [bash, read]
      bash:
        mode: allow-list
        allow: [{ executable: cargo, argsPrefix: [test] }]
    transitions: { ready: $done, gaps: plan }
",
    ),
    ("plan.md", "Plan.\n"),
];

fn check_with(folder: Folder, manifest: &str) -> Vec<Diagnostic> {
    check(&[&[(folder[0].0, manifest)], &folder[1..]].concat())
}

fn edited(folder: Folder, edits: &[(&str, &str)]) -> Vec<Diagnostic> {
    let edit = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old}");
        text.replacen(old, new, 1)
    };
    check_with(folder, &edits.iter().fold(folder[0].1.to_owned(), edit))
}

fn messages(folder: Folder, mistakes: &[(&str, &str)]) -> String {
    let one = |mistake: &(&str, &str)| {
        let found = edited(folder, &[*mistake]);
        assert_eq!(found.len(), 1, "{mistake:?}:\n{}", rendered(&found));
        rendered(&found)
    };
    mistakes.iter().map(one).collect()
}

#[test]
fn mistakes_in_an_agent() {
    let shown = messages(
        AGENT,
        &[
            ("modelId:", "model:"),
            ("auto", "claude-sonnet-4"),
            ("name: triage", "name: ''"),
            ("universalIdentifier: 6f", "universalIdentifier: 6F"),
            ("standardId: 6f", "standardId: 7f"),
            ("type: text", "type: json"),
            ("type: text", "kind: text"),
            ("Sort each ticket by how urgent it is.", "Sort."),
            ("label: Triage", "label: Triage\ncolour: red"),
        ],
    );
    // The help offers a fresh UUID.
    let (before, after) = shown.split_once("use \"universalIdentifier\": \"").unwrap();
    insta::assert_snapshot!(format!("{before}use \"universalIdentifier\": \"UUID{}", &after[36..]));
}

#[test]
fn mistakes_in_recipes() {
    let shown = messages(
        RECIPES,
        &[
            ("version: '1'", "version: 1"),
            ("async: false", "async: no"),
            ("max_items: 10", "max_items: '10'"),
            ("max_items: 10", "maxItems: 10"),
            ("depends_on: [list]", "dependsOn: [list]"),
            ("depends_on: [list]", "depends_on: list"),
            ("input_map: {}", "input_map:"),
            ("id: list", "id: List"),
            ("required_tier: free", "required_tier: pro"),
            ("market: null", "market: 3"),
            ("        transport: mcp\n", ""),
        ],
    );
    insta::assert_snapshot!(shown);
}

#[test]
fn mistakes_in_a_workflow() {
    let shown = messages(
        WORKFLOW,
        &[
            ("version: 1", "version: '1'"),
            ("command: ship", "command: quit"),
            ("maxStepVisits: 3", "maxStepVisits: 0"),
            ("ready: build", "raedy: build"),
            ("ready: $done", "ready: $finished"),
            ("file: plan.md", "file: /etc/plan.md"),
            ("mode: allow-list", "mode: allowlist"),
            ("mode: allow-list", "mode: deny"),
            ("argsPrefix: [test]", "argsPrefix: [test], argsPrefixes: [[doc]]"),
            ("[bash, read]", "[bash, bash]"),
            ("[test]", "['test --all']"),
            ("  build:", "  Build:"),
        ],
    );
    insta::assert_snapshot!(shown);
}

#[test]
fn a_schema_error_hides_no_other_mistake() {
    let edits = [
        ("async: false", "async: 0"),
        ("tool: list_books", "tool: list_book"),
        ("mcp", "ftp"),
        ("[list]", "[list, rest]"),
    ];
    let expected = [
        "schema/wrong-type",
        recipe::UNKNOWN_TOOL.id,
        "schema/unknown-value",
        recipe::UNKNOWN_STEP.id,
    ];
    assert_eq!(codes(&edited(RECIPES, &edits)), expected);

    let edits = [("id: ship", "id: Ship"), ("gate:", "gates:"), ("gaps: plan", "gaps: plain")];
    let expected = ["schema/invalid-value", "schema/unknown-property", workflow::UNKNOWN_STEP.id];
    assert_eq!(codes(&edited(WORKFLOW, &edits)), expected);

    let edits = [("standardId: 6f", "standardId: 7f"), ("label: Triage", "label: ''")];
    assert_eq!(codes(&edited(AGENT, &edits)), ["schema/invalid-value"; 2]);
}

/// Each value is in turn given a wrong type and removed, and each key is misspelt.
#[test]
fn any_one_change_that_the_schema_refuses_gives_one_diagnostic() {
    let mut failures = String::new();
    for folder in [AGENT, RECIPES, WORKFLOW] {
        let clean = parse(folder[0].0, folder[0].1).unwrap().value().clone();
        for at in pointers(String::new(), &clean) {
            let mut changes = Vec::new();
            for wrong in
                [json!(null), json!(-1.5), json!(""), json!("Not valid!"), json!([]), json!({})]
            {
                // An object with nothing in it lacks each of its properties.
                if !(wrong.is_object() && clean.pointer(&at).unwrap().is_object()) {
                    changes.push(clean.clone());
                    *changes.last_mut().unwrap().pointer_mut(&at).unwrap() = wrong;
                }
            }
            for suffix in [None, Some("x")] {
                let (mut copy, Some((owner, key))) = (clean.clone(), pointer::split_last(&at))
                else {
                    break;
                };
                if let Some(object) = copy.pointer_mut(owner).unwrap().as_object_mut() {
                    let value = object.shift_remove(&*key).unwrap();
                    object.extend(suffix.map(|suffix| (format!("{key}{suffix}"), value)));
                    changes.push(copy);
                }
            }
            for change in changes {
                let found = check_with(folder, &change.to_string());
                let is_refusal = |code: &&str| {
                    code.starts_with("schema/") && *code != schema::IGNORED_PROPERTY.id
                };
                if codes(&found).iter().any(is_refusal) && found.len() > 1 {
                    failures += &format!("{at} = {:?}: {found:#?}\n", change.pointer(&at));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
#[ignore = "needs the labelled documents in ../shared/cases/oracle"]
fn there_is_a_schema_error_exactly_where_ajv_finds_one() {
    let mut rows = 0;
    for (cases, name) in [
        ("twenty-agent", "a.agent.json"),
        ("finmagine-recipes", "a.recipes.json"),
        ("pi-workflow", "a.workflow.json"),
    ] {
        let lines =
            std::fs::read_to_string(shared(&format!("cases/oracle/{cases}.jsonl"))).unwrap();
        for row in lines.lines().map(|line| line.parse::<Value>().unwrap()) {
            let found = check(&[(name, &row["data"].to_string())]);
            let is_refused = codes(&found)
                .iter()
                .any(|code| code.starts_with("schema/") && *code != schema::IGNORED_PROPERTY.id);
            assert_eq!(is_refused, row["valid"] == false, "{}: {found:?}", row["why"]);
            assert!(!rendered(&found).contains("agentbindstandin"), "{}: {found:?}", row["why"]);
            rows += 1;
        }
    }
    assert_eq!(rows, 3736);
}
