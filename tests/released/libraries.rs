//! The generator's crates, and the features of the run time.

use std::path::Path;
use std::process::Command;

use agentbind_build::{Bindings, Builder, Diagnostic, Error, Severity};
use agentbind_schema::{Dialect, Mode, Module, Problem, ProblemKind, Resolver, Schema};
use serde_json::{Value, json};

#[test]
fn a_builder_gives_bindings_or_diagnostics() {
    fn shared<T: std::fmt::Debug + Send + Sync + 'static>() {}
    shared::<(Builder, Bindings, Diagnostic, Error, Severity, Schema, Problem)>();

    let builder = Builder::new(super::frozen().join("crate/untyped")).recipes(["bare"]);
    let warns = |bindings: &Bindings| {
        let mut warnings = bindings.warnings().iter();
        warnings.any(|it| it.code() == "recipe/no-catalog" && it.severity() == Severity::Warning)
    };
    let bindings = builder.generate().unwrap();
    assert!(bindings.source().contains("pub mod bare") && warns(&bindings));
    assert!(!warns(&builder.clone().allow("recipe/no-catalog").generate().unwrap()));

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.schema.yaml"), "title: A\n$ref: '#/absent'\n").unwrap();
    let error: Error = Builder::new(folder.path()).generate().unwrap_err();
    let found: &Diagnostic = &error.diagnostics()[0];
    assert_eq!((found.severity(), found.code()), (Severity::Error, "types/unresolved-ref"));
    assert_eq!((found.pointer(), found.line(), found.column()), ("/$ref", 2, 7));
    assert!(found.file().ends_with("a.schema.yaml") && !found.message().is_empty());
    let _: (Option<&str>, &dyn std::error::Error) = (found.help(), &error);
}

#[test]
fn a_schema_becomes_a_module() {
    let document = json!({
        "type": "object",
        "properties": { "name": { "$ref": "urn:invented:name" }, "age": { "$ref": "age.json" } },
    });
    let schema: Schema = Resolver::new(&document)
        .dialect(Dialect::Draft2020)
        .files("pet.json", |_: &Path| Ok(json!({ "type": "number" })))
        .document("urn:invented:name", json!({ "type": "string" }))
        .assert_formats()
        .schema("")
        .unwrap();
    let value: &Value = schema.as_value();
    assert!(value.is_object() && schema == schema.clone());
    let mut module = Module::new().json_schema(false).non_exhaustive().reserve(&["Taken"]);
    module.add("Pet", &schema, Mode::Exact);
    module.add("Seen", &schema, Mode::Open);
    let source: String = agentbind_schema::print(module.tokens());
    assert!(source.contains("pub struct Pet"));

    let problems: Vec<Problem> = Resolver::new(&json!({ "$ref": "#/no" })).schema("").unwrap_err();
    let Problem { kind, file, pointer, message, .. } = problems[0].clone();
    assert_eq!((kind, file, &*pointer), (ProblemKind::UnresolvedRef, None, "/$ref"));
    assert!(!message.is_empty());
    let _ = [ProblemKind::Invalid, ProblemKind::Unsupported, ProblemKind::Pattern];
    let _ = [Dialect::Draft4, Dialect::Draft7, Dialect::OpenApi30];
}

#[test]
fn features_and_folders_keep_their_names() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let output = cargo.current_dir(super::checkout()).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let package = |name: &str| packages.iter().find(|it| it["name"] == name).expect(name);
    for feature in ["manifest", "mcp", "rest", "schemars", "tracing"] {
        assert!(package("agentbind")["features"].get(feature).is_some(), "{feature}");
    }
    for crate_ in ["build", "schema", "cli"] {
        let path = package(&format!("agentbind-{crate_}"))["manifest_path"].as_str().unwrap();
        assert!(Path::new(path).ends_with(format!("codegen/{crate_}/Cargo.toml")), "{path}");
    }
}
