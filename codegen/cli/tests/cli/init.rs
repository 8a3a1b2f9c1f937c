use std::fs;

use crate::downstream::{Downstream, checkout};
use crate::manual::block;
use crate::sandbox::Sandbox;

const MORE_FEATURES: &str = r#""rest", "schemars", "chrono", "jiff", "uuid""#;

/// A crate that `init` has made.
pub fn started(name: &str) -> Downstream {
    // Its folder is borrowed for the shared target folder and the lock file.
    let app = Downstream::online(name);
    let settings = fs::read_to_string(app.root.join("Cargo.toml")).unwrap();
    fs::remove_file(app.root.join("Cargo.toml")).unwrap();
    Sandbox::new().run(&format!("init {}", app.root.display())).exits(0);

    // With the other test crates' features and profile, no dependency is compiled a second time.
    let written = fs::read_to_string(app.root.join("Cargo.toml")).unwrap();
    let profile = &settings[settings.find("[profile.dev]").unwrap()..];
    app.file("Cargo.toml", written.replace(r#""rest""#, MORE_FEATURES) + profile);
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
    let app = Downstream::online("library-user");
    let settings = fs::read_to_string(app.root.join("Cargo.toml")).unwrap();
    let lines = settings.lines().filter(|line| !line.starts_with("agentbind"));
    let settings = lines.collect::<Vec<_>>().join("\n");
    let settings = settings.replace("[workspace]", "[workspace]\nmembers = ['notes-api']");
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
    init().says("add `agentbind_build::build(\"manifests\");`").says("include_bindings!");

    let added = "\
agentbind = { git = \"https://example.com/agentbind\", features = [\"mcp\", \"rest\"] }\r\n\r\n\
[build-dependencies]\r\nagentbind-build = { git = \"https://example.com/agentbind\" }\r\n";
    assert_eq!(sandbox.read("Cargo.toml"), before.to_owned() + added);
    assert!(mine.iter().all(|(name, text)| sandbox.read(name) == *text));
    assert!(!sandbox.path("src/main.rs").exists() && !sandbox.path("manifests/example").exists());

    assert!(!init().stderr.contains("Added") && !sandbox.path("manifests/agentbind.yaml").exists());
    assert_eq!(sandbox.read("Cargo.toml"), before.to_owned() + added);
}

#[test]
fn a_new_crate_gets_a_name_that_cargo_takes_and_stays_out_of_a_workspace_that_omits_it() {
    let sandbox = Sandbox::new();
    sandbox.file("Cargo.toml", "[workspace]\nmembers = ['crates/*']\n");
    sandbox.run("init crates/My.App").exits(0);
    let member = sandbox.read("crates/My.App/Cargo.toml");
    assert!(member.contains("name = \"my-app\"") && !member.contains("[workspace]"), "{member}");

    sandbox.run(&format!("init 2fast --path {}", checkout().display())).exits(0);
    let stray = sandbox.read("2fast/Cargo.toml");
    assert!(stray.contains("name = \"app-2fast\"") && stray.contains("[workspace]"), "{stray}");
    sandbox.run("check 2fast --deny-warnings").exits(0);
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
