//! `Builder`, and the build script under the real Cargo.

use std::fs;
use std::path::PathBuf;

use agentbind_build::internal::diagnostic::codes::recipe;
use agentbind_build::{Builder, Severity};

use crate::downstream::Downstream;
use crate::folder::{Folder, codes};

fn recipes() -> &'static str {
    recipe::CYCLE.right[0].1
}

#[test]
fn diagnostics_are_returned() {
    let folder = Folder::new();
    folder.file("a.recipes.yaml", recipes().replace("[list]", "[lsit]"));
    let error = Builder::new(folder.path("")).generate().unwrap_err();
    let found: Vec<_> = error.diagnostics().iter().map(|d| (d.severity(), d.code())).collect();
    let expected =
        [(Severity::Warning, "recipe/no-catalog"), (Severity::Error, "recipe/unknown-step")];
    assert_eq!(found, expected);
    assert!(format!("{error:?}").contains("depends_on: [lsit]"), "{error:?}");
}

#[test]
fn recipes_are_selected_and_warnings_allowed() {
    let folder = Folder::new();
    folder
        .file("a.recipes.yaml", recipes())
        .file("b.recipes.yaml", recipes().replace("rate_poetry", "other"));
    let builder = || Builder::new(folder.path("")).recipes(["other"]);

    let bindings = builder().generate().unwrap();
    assert!(bindings.source().contains("mod other") && !bindings.source().contains("rate_poetry"));
    assert_eq!(codes(bindings.warnings()), ["recipe/no-catalog"]);
    assert!(builder().allow("recipe/no-catalog").generate().unwrap().warnings().is_empty());

    let refusal = |builder: Builder| builder.generate().unwrap_err().to_string();
    assert_eq!(
        refusal(builder().recipes(["othre"])),
        "there is no recipe `othre`; did you mean `other`?"
    );
    assert!(refusal(builder().allow("recipe/cycle")).contains("only a warning"));
}

#[test]
fn json_schema_is_an_option() {
    let folder = Folder::new();
    folder.file("a.schema.json", r#"{"type": "object", "properties": {"b": {"type": "string"}}}"#);
    let source =
        |on| Builder::new(folder.path("")).json_schema(on).generate().unwrap().source().to_owned();
    assert!(source(true).contains("json_schema") && !source(false).contains("json_schema"));
}

const SCRIPT: &str = r#"
fn main() -> Result<(), agentbind_build::Error> {
    agentbind_build::build("manifests");
    agentbind_build::Builder::new("second").name("second").refs("urn:answer", "answer.yaml").build()?;
    let overwrite = agentbind_build::Builder::new("manifests").build().unwrap_err();
    assert!(overwrite.to_string().contains("twice under one name"));
    Ok(())
}"#;

const MAIN: &str = r#"
agentbind::include_bindings!();
mod second {
    agentbind::include_bindings!("second");
}
fn main() {
    assert!("y".parse::<second::types::answer::Answer>().is_ok());
    print!("{}/agentbind.rs", env!("OUT_DIR"));
}"#;

#[test]
fn cargo_runs_the_script_again_exactly_when_its_input_changes() {
    let app = Downstream::new("rebuilt");
    app.file("build.rs", SCRIPT).file("src/main.rs", MAIN);
    app.file("manifests/deep/a.recipes.yaml", recipes())
        .file("second/answer.schema.yaml", "$ref: urn:answer")
        .file("answer.yaml", "enum: [y, n]");
    app.file("manifests/order.schema.yaml", "$ref: ../outside.yaml")
        .file("outside.yaml", "enum: [tea]");

    let first = app.passes("run");
    assert!(
        first.stderr.contains("manifests/deep/a.recipes.yaml:")
            && first.stderr.contains("[recipe/no-catalog]")
    );
    let output = PathBuf::from(first.stdout);
    let bindings = || fs::read_to_string(&output).unwrap();
    let written = || fs::metadata(&output).unwrap().modified().unwrap();
    let reruns = || app.passes("build --verbose").stderr.contains("build-script-build`");
    assert!(!app.passes("build").stderr.contains("Compiling"));
    app.file("src/main.rs", format!("{MAIN}\n"));
    assert!(!reruns());

    let before = written();
    app.file("manifests/deep/a.recipes.yaml", format!("# A comment.\n{}", recipes()));
    assert!(reruns() && written() == before);
    app.file("manifests/deep/new.schema.json", "{}");
    assert!(reruns() && bindings().contains("mod new"));
    fs::remove_file(app.root.join("manifests/deep/new.schema.json")).unwrap();
    assert!(reruns() && !bindings().contains("mod new"));
    app.file("outside.yaml", "enum: [coffee]");
    assert!(reruns() && bindings().contains("Coffee"));
    app.file("answer.yaml", "enum: [y, n, perhaps]");
    assert!(reruns());
    assert!(!reruns());

    app.file("manifests/deep/a.recipes.yaml", recipes().replace("[list]", "[lsit]"));
    let failure = app.fails("build").stderr;
    for part in [
        "error[recipe/unknown-step]",
        "--> manifests/deep/a.recipes.yaml:25:",
        "depends_on: [lsit]",
    ] {
        assert!(failure.contains(part) && !failure.contains("panicked"), "{failure}");
    }
}

#[test]
fn paths_in_a_build_start_at_the_root_of_the_workspace() {
    let top = Downstream::new("member");
    let package = fs::read_to_string(top.root.join("Cargo.toml")).unwrap();
    let (package, profile) = package.split_at(package.find("[profile").unwrap());
    top.file(
        "Cargo.toml",
        format!("[workspace]\nmembers = ['crates/a']\nresolver = '3'\n{profile}"),
    )
    .file("crates/a/Cargo.toml", package.replace("[workspace]", ""))
    .file("crates/a/build.rs", r#"fn main() { agentbind_build::build("manifests") }"#)
    .file("crates/a/src/lib.rs", "")
    .file("crates/a/manifests/a.recipes.yaml", recipes());
    let warned = top.passes("build").stderr;
    assert!(warned.contains(": crates/a/manifests/a.recipes.yaml:3:1: "), "{warned}");
    top.file("crates/a/manifests/a.recipes.yaml", recipes().replace("[list]", "[lsit]"));
    let failed = top.fails("build").stderr;
    assert!(failed.contains("--> crates/a/manifests/a.recipes.yaml:25:"), "{failed}");
}
