//! References to other documents: files, local copies of URLs, and meta-schemas.

use std::path::Path;

use agentbind::exact::{Value, json};
use agentbind_core::exact::__support::Validator;
use agentbind_schema::{Problem, Resolver};

/// Resolves `m/root.json` among these files. `https://x.test/s/` is kept in `vendor`.
fn resolve(root: &Value, files: &Value) -> Result<Validator, Problem> {
    let load = |path: &Path| {
        let found = files.as_object().unwrap().iter().find(|(name, _)| Path::new(name) == path);
        found.map(|(_, value)| value.clone()).ok_or_else(|| "no such file".to_owned())
    };
    let schema = Resolver::new(root)
        .files("m/root.json", load)
        .refs("https://x.test/s/", "vendor")
        .refs("https://x.test/s/v2", "second")
        .refs("https://x.test/one?v=1#", "one.json")
        .schema("");
    schema.map(|schema| Validator::new(schema.as_value())).map_err(|mut all| all.remove(0))
}

#[test]
fn a_reference_finds_its_document() {
    let cases = [
        ("", "my pet.json", "m/my pet.json"),
        ("", "my%20pet.json", "m/my pet.json"),
        ("", "../größe [1] 100%.json", "größe [1] 100%.json"),
        ("urn:example:root", "pet.json", "m/pet.json"),
        ("https://y.test/größe/a", "https://y.test/gr%C3%B6%C3%9Fe/b c.json", "m/b c.json"),
        ("", "https://x.test/s/a/b c.json", "vendor/a/b c.json"),
        ("", "HTTPS://X.test/s/a/../b.json#", "vendor/b.json"),
        ("", "https://x.test/s/v2/a.json", "second/a.json"),
        ("", "https://x.test/s/v22/a.json", "vendor/v22/a.json"),
        ("", "https://x.test/one?v=1", "one.json"),
        ("https://x.test/s/a/root.json", "../b.json", "vendor/b.json"),
    ];
    for (id, reference, file) in cases {
        let root = json!({ "$id": id, "$ref": reference });
        let validator = resolve(&root, &json!({ file: { "const": 1 } })).unwrap();
        assert!(validator.is_valid(&json!(1)) && !validator.is_valid(&json!(2)), "{root}");
    }
}

#[test]
fn two_dots_are_the_folder_above() {
    let root = json!({
        "$id": "https://y.test/a/b/c",
        "$ref": "..",
        "$defs": {
            "right": { "$id": "https://y.test/a/", "const": 1 },
            "wrong": { "$id": "https://y.test/a", "const": 2 },
        },
    });
    assert!(resolve(&root, &json!({})).unwrap().is_valid(&json!(1)));
}

#[test]
fn no_reference_leaves_the_folder_of_a_url() {
    let ways = ["../out.json", "%2e%2e/out.json", "..%2Fout.json", "..%5Cout.json", "%2Fout.json"];
    for way in ways {
        let files = json!({ "out.json": {}, "/out.json": {}, "vendor/a.json": { "$ref": way } });
        for reference in [way, "a.json"] {
            let root = json!({ "$ref": format!("https://x.test/s/{reference}") });
            let message = resolve(&root, &files).err().unwrap().message;
            assert!(message.contains("never fetched") || message.contains("inside"), "{message}");
        }
    }
}

#[test]
fn each_draft_has_its_meta_schema() {
    let cases = [
        ("draft-04/schema#", json!({ "minimum": 1, "exclusiveMinimum": true }), json!(true)),
        ("draft-04/schema#", json!({ "items": [{}] }), json!({ "exclusiveMaximum": true })),
        ("draft-04/schema#/definitions/positiveInteger", json!(0), json!(-1)),
        ("draft-06/schema#", json!({ "if": 1 }), json!({ "exclusiveMinimum": true })),
        ("draft-07/schema#", json!({ "$defs": 1 }), json!({ "if": 1 })),
        ("draft/2019-09/schema", json!({ "items": [true] }), json!({ "not": { "$defs": 1 } })),
        ("draft/2019-09/meta/applicator", json!({ "type": 1 }), json!({ "unevaluatedItems": 1 })),
        ("draft/2020-12/schema", json!({ "additionalItems": 1 }), json!({ "items": [true] })),
        ("draft/2020-12/meta/validation", json!({ "not": 1 }), json!({ "type": 1 })),
    ];
    for (path, valid, invalid) in cases {
        let root = json!({ "$ref": format!("https://json-schema.org/{path}") });
        let validator = resolve(&root, &json!({})).unwrap();
        assert!(validator.is_valid(&valid) && !validator.is_valid(&invalid), "{path}");
    }
}

#[test]
fn a_custom_meta_schema_chooses_the_vocabularies() {
    const DRAFT: &str = "https://json-schema.org/draft/2020-12";
    let root = json!({ "$schema": "https://x.test/s/meta", "minLength": 20, "format": "date" });
    let under = |meta: Value| resolve(&root, &json!({ "vendor/meta": meta }));
    let with = |uri: &str, is_required: bool| {
        under(json!({ "$schema": format!("{DRAFT}/schema"), "$vocabulary": { uri: is_required } }))
    };
    let accepts = |found: Result<Validator, _>| {
        let validator = found.unwrap_or_else(|problem: Problem| panic!("{problem}"));
        ["2026-01-31", "long enough, but not a date"].map(|text| validator.is_valid(&json!(text)))
    };
    assert_eq!(accepts(under(json!({ "$schema": format!("{DRAFT}/schema") }))), [false, true]);
    assert_eq!(accepts(with(&format!("{DRAFT}/vocab/validation"), false)), [false, true]);
    assert_eq!(accepts(with(&format!("{DRAFT}/vocab/format-assertion"), true)), [true, false]);
    assert_eq!(accepts(with("urn:other", false)), [true, true]);
    assert!(with("urn:other", true).err().unwrap().message.contains("`urn:other`"));

    let circle = json!({ "vendor/meta": { "$schema": "https://x.test/s/b" }, "vendor/b": root });
    assert_eq!(resolve(&root, &circle).err().unwrap().pointer, "/$schema");
}
