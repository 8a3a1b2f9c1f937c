use std::fs;
use std::process::Command;

use crate::downstream::{Downstream, FEATURES, checkout};
use crate::manual::block;
use crate::sandbox::Sandbox;

/// A crate that `init` has made.
pub fn started(name: &str) -> Downstream {
    // Its folder is borrowed for the shared target folder and the lock file.
    let app = Downstream::new(name);
    let settings = fs::read_to_string(app.root.join("Cargo.toml")).unwrap();
    fs::remove_file(app.root.join("Cargo.toml")).unwrap();
    Sandbox::new().run(&format!("init {}", app.root.display())).exits(0);

    // With the other test crates' features and profile, no dependency is compiled a second time.
    let written = fs::read_to_string(app.root.join("Cargo.toml")).unwrap();
    let profile = &settings[settings.find("[profile.dev]").unwrap()..];
    let more = format!("agentbind = {{ default-features = false, features = {FEATURES:?},");
    let written = written.replace("agentbind = {", &more);
    let more = "agentbind-build = { features = ['arazzo'],";
    app.file("Cargo.toml", written.replace("agentbind-build = {", more) + profile);
    app
}

#[test]
fn a_new_crate_builds_and_runs() {
    let run = started("started").passes("run");
    assert_eq!(run.stdout, "On tea: let it steep.\n");
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
}

#[test]
fn an_application_needs_only_the_library_and_compiles_no_generator() {
    let app = Downstream::new("library-user");
    let settings = fs::read_to_string(app.root.join("Cargo.toml")).unwrap();
    let lines = settings.lines().filter(|line| !line.starts_with("agentbind"));
    let settings = lines.collect::<Vec<_>>().join("\n");
    app.file(
        "Cargo.toml",
        settings.replace("[dependencies]", "[dependencies]\nnotes-api.path = 'notes-api'"),
    );
    app.file("src/main.rs", block("libraries.md", "rust,ignore"));
    Sandbox::new().run(&format!("init --lib {}/notes-api", app.root.display())).exits(0);

    let run = app.passes("run");
    assert_eq!(run.stdout, "All about tea.\n");
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    let compiled = app.passes("tree --edges normal,build").stdout;
    assert!(!compiled.contains("agentbind-schema") && !compiled.contains("typify"), "{compiled}");

    app.file("notes-api/manifests/more.schema.json", "{}");
    assert!(app.fails("test -p notes-api --test fresh").stdout.contains("was stale"));
    app.passes("test -p notes-api --test fresh");
}

#[test]
fn an_existing_crate_keeps_all_that_it_has() {
    let before =
        "# Mine.\r\n[package]\r\nname   = 'mine' # aligned\r\n\r\n[dependencies]\r\nlog='0.4'\r\n";
    let sandbox = Sandbox::new();
    let mine = [("build.rs", "fn main() {}"), ("src/lib.rs", "// Mine."), ("manifests/a.txt", "a")];
    for (name, text) in mine.into_iter().chain([("Cargo.toml", before)]) {
        sandbox.file(name, text);
    }
    let init = || sandbox.run("init . --git https://example.com/agentbind").exits(0);
    init()
        .says("add `agentbind_build::build(\"manifests\");`")
        .says("include_bindings!")
        .says("Rust 2021");

    let added = "\
agentbind = { git = \"https://example.com/agentbind\" }\r\n\
tokio = { version = \"1\", features = [\"macros\", \"rt\"] }\r\n\r\n\
[build-dependencies]\r\nagentbind-build = { git = \"https://example.com/agentbind\" }\r\n";
    assert_eq!(sandbox.read("Cargo.toml"), before.to_owned() + added);
    assert!(mine.iter().all(|(name, text)| sandbox.read(name) == *text));
    assert!(!sandbox.path("src/main.rs").exists() && !sandbox.path("manifests/example").exists());

    assert!(!init().stderr.contains("Added") && !sandbox.path("manifests/agentbind.yaml").exists());
    assert_eq!(sandbox.read("Cargo.toml"), before.to_owned() + added);
}

#[test]
fn a_runtime_that_the_crate_has_gets_what_the_example_lacks() {
    let cases = [
        (
            "tokio = '1.40' # mine",
            r#"tokio = { version = '1.40', features = ["macros", "rt"] } # mine"#,
        ),
        ("tokio = { version = '1', features = ['rt'] }", r#"features = ['rt', "macros"] }"#),
        ("tokio = { version = '1', features = ['full'] }", "features = ['full'] }"),
        ("[dependencies.tokio]\nversion = '1'", "version = '1'\nfeatures = [\"macros\", \"rt\"]"),
    ];
    for (before, after) in cases {
        let sandbox = Sandbox::new();
        sandbox.file("Cargo.toml", format!("[package]\nname = 'mine'\n[dependencies]\n{before}\n"));
        sandbox.run("init .").exits(0);
        assert!(sandbox.read("Cargo.toml").contains(after), "{}", sandbox.read("Cargo.toml"));
    }
}

#[test]
fn only_the_transports_that_the_manifests_need_are_on() {
    let demo = |name: &str| fs::read_to_string(checkout().join("generated/manifests").join(name));
    let tools =
        ("notes.tools.json", r#"{ "tools": [{ "name": "read", "inputSchema": {} }] }"#.into());
    let api =
        r#"{ "openapi": "3.1.0", "paths": { "/pets": { "get": { "operationId": "pets" } } } }"#;
    let (api, types) = (("pets.openapi.json", api.into()), ("pet.schema.json", "{}".into()));
    let agent = (
        "agents/analyst/agent.manifest.jsonc",
        demo("agents/analyst/agent.manifest.jsonc").unwrap(),
    );
    let cases: [(&[_], _, _); 6] = [
        (&[], "", r#"["client"]"#),
        (&[&types], "", ""),
        (&[&tools], r#"["mcp"]"#, r#"["client", "rustls", "brotli", "mcp"]"#),
        (&[&api], r#"["rest"]"#, r#"["client", "rustls", "brotli", "rest"]"#),
        (&[&agent], r#"["model"]"#, r#"["client", "rustls", "brotli", "model"]"#),
        (&[&api, &tools], r#"["mcp", "rest"]"#, r#"["client", "rustls", "brotli", "mcp", "rest"]"#),
    ];
    for (files, of_application, of_library) in cases {
        for (flag, expected) in [("", of_application), (" --lib", of_library)] {
            let sandbox = Sandbox::new();
            for (name, text) in files {
                sandbox.file(&format!("manifests/{name}"), text);
            }
            // The second time, the example is among the manifests.
            for _ in 0..2 {
                let told = sandbox.run(&format!("init .{flag}")).exits(0).stderr;
                assert_eq!(told.contains("--features mcp"), of_application.is_empty(), "{told}");
                let settings = sandbox.read("Cargo.toml");
                let line = settings.lines().find(|it| it.starts_with("agentbind =")).unwrap();
                let features = line.split_once(", features = ").map_or("", |it| it.1);
                assert_eq!(features.trim_end_matches(" }"), expected, "{line}");
            }
        }
    }
}

#[test]
fn a_new_crate_gets_a_name_that_cargo_takes() {
    let sandbox = Sandbox::new();
    for (folder, name) in [("My.App", "my-app"), ("2fast", "app-2fast")] {
        sandbox.run(&format!("init {folder} --path {}", checkout().display())).exits(0);
        assert!(sandbox.read(&format!("{folder}/Cargo.toml")).contains(&format!("\"{name}\"")));
    }
    sandbox.run("check 2fast --deny-warnings").exits(0);
}

#[test]
fn a_new_crate_joins_the_workspace_above_it() {
    let cases = [
        ("", "members = [\"crates/app\"]\n"),
        ("members = ['a']\n", "members = ['a', \"crates/app\"]\n"),
        ("members = [\n  'a', # mine\n]\n", "members = [\n  'a', # mine\n  \"crates/app\",\n]\n"),
        ("members = [\n  'a' # mine\n]\n", "members = [\n  'a', # mine\n  \"crates/app\"\n]\n"),
        ("members = ['./crates/*']\n", "members = ['./crates/*']\n"),
        ("exclude = ['crates']\n", "exclude = ['crates']\n"),
    ];
    for (before, after) in cases {
        let sandbox = Sandbox::new();
        sandbox.file("Cargo.toml", format!("[workspace]\n{before}"));
        sandbox.file("a/Cargo.toml", "[package]\nname = 'a'").file("a/src/lib.rs", "");
        sandbox.run("init a/../crates/app").exits(0);
        assert_eq!(sandbox.read("Cargo.toml"), format!("[workspace]\n{after}"));

        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["locate-project", "--workspace"]).current_dir(sandbox.path("crates/app"));
        let root = String::from_utf8(cargo.output().unwrap().stdout).unwrap();
        assert!(root.contains("Cargo.toml"), "{before}");
        assert_eq!(root.contains("crates/app"), before.contains("exclude"), "{root}");
    }
}

#[test]
fn a_member_inherits_what_its_workspace_shares() {
    let sandbox = Sandbox::new();
    sandbox.file("Cargo.toml", "[workspace.dependencies]\ntokio = '1.40'\n");
    sandbox.run("init app").exits(0).says("Joined");
    let inherited = r#"tokio = { workspace = true, features = ["macros", "rt"] }"#;
    assert!(sandbox.read("app/Cargo.toml").contains(inherited));
    assert!(sandbox.read("Cargo.toml").contains("[workspace]\nmembers = [\"app\"]"));
}

#[test]
fn a_refusal_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("init app --path .").exits(1).says("not a checkout");
    for (manifest, cause) in [("[workspace]", "no `[package]`"), ("[package", "cannot read")] {
        sandbox.file("Cargo.toml", manifest).run("init .").exits(1).says(cause);
    }
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn the_folder_of_the_manifests_can_be_named() {
    let sandbox = Sandbox::new();
    sandbox.run("init app --manifests specs").exits(0);
    assert!(sandbox.read("app/build.rs").contains("\"specs\""));
    sandbox.run("check app/specs").exits(0);
}
