//! Which files of a folder are taken, and as what.

use agentbind_build::internal::load::{Files, Inputs, Kind};

use crate::folder::{Folder, codes};

/// Each file that was taken, with its kind.
fn found(folder: &Folder, path: &str) -> Vec<(String, Kind)> {
    let (inputs, problems) = Inputs::load(&[folder.path(path)], &Files::default());
    assert!(problems.is_empty(), "{problems:?}");
    let name =
        |path: &std::path::Path| path.strip_prefix(folder.path("")).unwrap().display().to_string();
    inputs.all().map(|(kind, document)| (name(document.path()), kind)).collect()
}

#[test]
fn files_are_told_apart_by_name() {
    let named = [
        (".pi/ship.workflow.yml", Kind::Workflow),
        ("A.RECIPES.JSON", Kind::Recipes),
        ("a.agent.jsonc", Kind::Agent),
        ("a.b.tools.yaml", Kind::Tools),
        ("a.openapi.YML", Kind::OpenApi),
        ("a.overrides.yaml", Kind::Overrides),
        ("agent-recipes.json", Kind::Recipes),
        ("agent-recipes.schema.json", Kind::Schema),
        ("agents/target/agent.manifest.jsonc", Kind::Agent),
    ];
    let folder = Folder::new();
    for (name, _) in named {
        folder.file(name, "{}");
    }
    for unrelated in [
        "package.json",
        "app.manifest.json",
        "a.recipes.json.bak",
        "a.recipes.md",
        "._a.recipes.json",
        ".git/a.recipes.json",
        "target/a.recipes.json",
        "deep/node_modules/b/a.schema.json",
        "cache/CACHEDIR.TAG",
        "cache/a.tools.json",
    ] {
        folder.file(unrelated, b"\xff not a manifest");
    }
    assert_eq!(found(&folder, ""), named.map(|(name, kind)| (name.to_owned(), kind)));
}

#[test]
fn in_a_folder_another_name_needs_a_schema_key() {
    let folder = Folder::new();
    folder
        .file(
            "a.json",
            r#"{"$schema": "https://finmagine.com/developer/agent-recipes.schema.json"}"#,
        )
        .file("b.yaml", "# yaml-language-server: $schema=../workflow.schema.json\nid: b")
        .file("c.yaml", "$schema: https://json.schemastore.org/github-workflow.json")
        .file("d.json", r#"{"example": {"$schema": "agent.schema.json"}}"#)
        .file("e.json", r#"{"recipes": []}"#);
    let expected = [("a.json".to_owned(), Kind::Recipes), ("b.yaml".to_owned(), Kind::Workflow)];
    assert_eq!(found(&folder, ""), expected);

    let folder = Folder::new();
    folder.file("a.json", r#"{"$schema": "./agent.schema.json", "name": "#);
    assert_eq!(codes(&folder.analyze("").diagnostics), ["syntax/json"]);
}

#[test]
fn a_file_that_is_asked_for_is_known_by_its_content() {
    let folder = Folder::new();
    for (text, kind) in [
        (r#"{"recipes": []}"#, Kind::Recipes),
        ("start: a\nsteps: {}", Kind::Workflow),
        (r#"{"label": "A", "prompt": "B"}"#, Kind::Agent),
        (r#"{"tools": []}"#, Kind::Tools),
        (r#"{"jsonrpc": "2.0", "result": {"tools": []}}"#, Kind::Tools),
        ("tools: {a: {}}", Kind::Overrides),
        ("openapi: 3.1.0", Kind::OpenApi),
        (r#"{"properties": {}}"#, Kind::Schema),
    ] {
        folder.file("download", text);
        assert_eq!(found(&folder, "download"), [("download".to_owned(), kind)]);
    }
    assert_eq!(codes(&folder.analyze("absent").diagnostics), ["syntax/unreadable"]);
}

#[test]
fn a_recipes_file_brings_only_the_catalogs_beside_it() {
    let folder = Folder::new();
    for name in ["a.recipes.json", "b.recipes.json", "c.tools.json", "below/d.tools.json"] {
        folder.file(name, "{}");
    }
    let names: Vec<_> = found(&folder, "a.recipes.json").into_iter().map(|file| file.0).collect();
    assert_eq!(names, ["a.recipes.json", "c.tools.json"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_once_and_loops_not_at_all() {
    let folder = Folder::new();
    for name in ["m/real/a.recipes.json", "outside/b.recipes.json", "beside.recipes.json"] {
        folder.file(name, "{}");
    }
    for (link, target) in [
        ("m/real/loop", ".."),
        ("m/up", ".."),
        ("m/itself", "itself"),
        ("m/alias", "real"),
        ("m/again.recipes.json", "real/a.recipes.json"),
        ("m/shared", "../outside"),
        ("outside/back", "../m"),
        ("m/dangling.json", "nowhere"),
    ] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    let names: Vec<_> = found(&folder, "m").into_iter().map(|file| file.0).collect();
    assert_eq!(names, ["m/real/a.recipes.json", "m/shared/b.recipes.json"]);
}

#[cfg(unix)]
#[test]
fn a_manifest_that_is_no_regular_file_is_reported_unopened() {
    let folder = Folder::new();
    let made = std::process::Command::new("mkfifo").arg(folder.path("a.recipes.json")).status();
    assert!(made.unwrap().success());
    std::os::unix::fs::symlink("nowhere", folder.path("b.recipes.json")).unwrap();
    assert_eq!(codes(&folder.analyze("").diagnostics), ["syntax/unreadable"; 2]);
}

#[test]
fn each_of_many_files_keeps_its_own_value_and_error() {
    let folder = Folder::new();
    for index in 0..100 {
        folder.file(&format!("{index}.schema.json"), format!(r#"{{ "title": "{index}" }}"#));
    }
    folder.file("77.schema.json", "{");
    let (inputs, problems) = Inputs::load(&[folder.path("")], &Files::default());
    assert_eq!((inputs.all().count(), problems.len()), (99, 1));
    assert!(inputs.all().all(|(_, document)| document.value()["title"] == document.stem()));
}
