//! The catalogs of real servers, and two of those servers at work.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use agentbind::exact::equal;
use serde_json::{Value, json};

use crate::downstream::{
    Downstream, Printed, REAL_CATALOGS, checkout, real_catalog, sample, shared,
};
use crate::folder::Folder;

pub fn read(path: PathBuf) -> Value {
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

fn add_catalog(user: &Downstream, name: &str) {
    user.copy(real_catalog(name), &format!("manifests/{name}.tools.json"));
}

#[test]
#[ignore = "needs the catalogs in target/catalogs"]
fn every_real_tool_has_a_call_and_is_clean() {
    let user = Downstream::new("real-catalogs").with_build_script();
    let mut calls = Vec::new();
    for catalog in REAL_CATALOGS {
        add_catalog(&user, catalog);
        for tool in read(real_catalog(catalog))["tools"].as_array().unwrap() {
            let path = format!("{catalog}::{}", tool["name"].as_str().unwrap());
            calls.push(format!(
                "    let _ = tools::{}::call;\n",
                path.to_lowercase().replace('-', "_")
            ));
        }
    }
    assert_eq!(calls.len(), 146);
    let library = "//! Bindings.\n\n#![deny(missing_docs)]\n\nagentbind::include_bindings!();\n";
    let calls = calls.concat();
    user.file(
        "src/lib.rs",
        format!("{library}\n/// Names each call.\n#[allow(clippy::too_many_lines)] pub fn calls() {{\n{calls}}}\n"),
    );

    user.passes("clippy -- -W clippy::pedantic -D warnings");
    user.passes("doc --no-deps");
    let doc_tests = user.passes("test --doc").stdout;
    assert!(doc_tests.contains("running 0 tests"), "a description became a doc test:\n{doc_tests}");
}

#[test]
#[ignore = "needs the catalogs in target/catalogs"]
fn the_bindings_of_real_catalogs_are_tidy() {
    let mut folder = Folder::default();
    folder.options.json_schema = true;
    for name in REAL_CATALOGS {
        let catalog = read(real_catalog(name));
        folder = folder.json(&format!("{name}.tools.json"), catalog);
    }
    let bindings = folder.bindings();
    assert!(bindings.contains("](https://"), "no link is left");
    let mut previous = "";
    // The registry keeps the schemas of a tool on one line, and its description as it was written.
    let (bindings, _) = bindings.split_once("static TOOL_ENTRIES").unwrap();
    for line in bindings.lines() {
        assert!(line.len() < 500, "too long: {line}");
        assert!(!line.contains("\\](http"), "a link became text: {line}");
        let line = line.trim();
        let fillers = [("The `", "` property."), ("The `", "` form."), ("The schema's `", "`.")];
        let doc = line.strip_prefix("/// ").unwrap_or_default();
        let is_filler = |(start, end)| doc.starts_with(start) && doc.ends_with(end);
        assert!(!fillers.into_iter().any(is_filler), "filler: {line}");
        let is_at_top = previous.starts_with("use ") || previous.ends_with('{');
        assert!(!line.starts_with("use ") || is_at_top, "`{line}` follows `{previous}`");
        previous = line;
    }
}

#[test]
#[ignore = "needs ../shared/samples/live, and the MCP servers in target/npm"]
fn generated_functions_make_the_recorded_calls_on_real_servers() {
    let user = Downstream::new("live-servers");
    user.copy(checkout().join("tests/recipes/crates/live"), ".");
    user.copy(shared("samples/live/filesystem-root"), "root");
    for server in ["memory", "filesystem"] {
        add_catalog(&user, server);
        let recipes = format!("{server}.recipes.json");
        user.copy(sample(&recipes), &format!("manifests/{recipes}"));
    }
    user.passes("build");

    let modules = checkout().join("target/npm/node_modules");
    for server in ["memory", "filesystem"] {
        let expected = read(shared(&format!("samples/live/{server}.expected.json")));
        let package = modules.join(expected["package"].as_str().unwrap()).join("package.json");
        let package: Value = serde_json::from_slice(&fs::read(package).unwrap()).unwrap();
        assert_eq!(package["version"], expected["version"]);

        let root = user.root.join("root");
        let output = Command::new(user.binary())
            .arg(server)
            .arg(modules.join(format!(".bin/mcp-server-{server}")))
            .arg(&root)
            .current_dir(&root)
            .env("MEMORY_FILE_PATH", user.root.join("memory.jsonl"))
            .output();
        let printed = Printed::from(output.unwrap());
        let runs = expected["runs"].as_array().unwrap();
        assert_eq!(printed.stdout.lines().count(), runs.len(), "{}", printed.stderr);
        for (report, run) in printed.stdout.lines().zip(runs) {
            assert_is_as_recorded(&serde_json::from_str(report).unwrap(), run);
        }
    }
}

fn assert_is_as_recorded(report: &Value, run: &Value) {
    let calls = run["calls"].as_array().unwrap();
    let sent =
        calls.iter().map(|call| json!({ "tool": call["tool"], "arguments": call["arguments"] }));
    let (failed, finished): (Vec<_>, Vec<_>) =
        calls.iter().partition(|call| call["result"]["isError"] == true);
    let results = finished
        .iter()
        .map(|call| (call["step"].as_str().unwrap(), call["result"]["structuredContent"].clone()));
    for (key, expected) in [
        ("recipe", &run["recipe"]),
        ("calls", &sent.collect()),
        ("results", &results.collect()),
        ("failed_step", &run["failed_step"]),
        ("not_run", &run["not_run"]),
    ] {
        assert!(equal(&report[key], expected), "`{key}` should be {expected:#} in {report:#}");
    }
    for call in failed {
        let text = call["result"]["content"][0]["text"].as_str().unwrap();
        assert!(report["error"].as_str().unwrap().contains(text), "{report:#}");
    }
}
