//! Files as people save them give the same bindings as the clean ones.

use agentbind_build::Builder;
use agentbind_build::internal::diagnostic::codes::{recipe, schema, workflow};
use agentbind_build::internal::load::Syntax;
use serde_json::{Value, json};

use crate::folder::{Folder, parse};

/// A manifest of each kind, a catalog, a schema and prompts.
fn clean() -> Vec<(&'static str, &'static str)> {
    let codes = [&schema::WRONG_TYPE, &recipe::CYCLE, &workflow::DEAD_END];
    let files = codes.into_iter().flat_map(|code| code.right).copied();
    files
        .chain([("note.schema.yaml", "description: |\n  Café 😀\n  for two\ntype: string\n")])
        .collect()
}

fn bindings(save: impl Fn(&str, &str) -> (String, Vec<u8>)) -> String {
    let folder = Folder::new();
    for (name, text) in clean() {
        let (name, bytes) = save(name, text);
        folder.file(&name, bytes);
    }
    let bindings = Builder::new(folder.path("")).generate().unwrap();
    assert!(bindings.warnings().is_empty(), "{:?}", bindings.warnings());
    bindings.source().to_owned()
}

#[track_caller]
fn assert_same(save: impl Fn(&str, &str) -> (String, Vec<u8>)) {
    let expected = bindings(|name, text| (name.to_owned(), text.into()));
    for module in ["agents", "recipes", "tools", "types", "workflows"] {
        assert!(expected.contains(&format!("pub mod {module} {{")), "{module}");
    }
    assert!(bindings(save) == expected);
}

/// Writes each manifest's value again under this extension, and leaves prompts as they are.
fn rewritten(
    extension: &str,
    write: impl Fn(&str, Value) -> String,
) -> impl Fn(&str, &str) -> (String, Vec<u8>) {
    move |name, text| match Syntax::of_path(name.as_ref()) {
        None => (name.to_owned(), text.into()),
        Some(_) => {
            let text = write(name, parse(name, text).unwrap().value().clone());
            (format!("{}.{extension}", name.rsplit_once('.').unwrap().0), text.into())
        }
    }
}

#[test]
fn in_any_encoding_and_with_any_line_end() {
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| {
            format!("\u{feff}{text}")
                .replace('\n', "\r\n")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        assert_same(|name, text| (name.to_owned(), encode(text)));
    }
}

#[test]
fn under_any_extension() {
    for extension in ["json", "JSON", "jsonc", "yml", "YAML"] {
        assert_same(rewritten(extension, |_, value| value.to_string()));
    }
}

#[test]
fn with_comments_and_trailing_commas() {
    assert_same(rewritten("json", |_, value| {
        let text =
            format!("{value:#}").replace(",\n", ", // why\n").replace("\n}", ", /* end */\n}");
        format!("/* A\n header */\n{}\n// bye", text.replace("\n  ]", ",\n  ]"))
    }));
}

#[test]
fn between_document_markers() {
    assert_same(rewritten("yaml", |_, value| format!("%YAML 1.2\n---\n# note\n{value}\n...\n")));
    assert_same(rewritten("yaml", |_, value| format!("---\n{value}\n---\n")));
}

#[test]
fn with_anchors_and_merge_keys() {
    let own = "transport: mcp\n        external_call: none";
    assert_same(|name, text| {
        let text = text.replacen(own, "<<: &free { transport: mcp, external_call: none }", 1);
        assert_eq!(name.contains("recipes"), text.contains(own));
        (name.to_owned(), text.replace(own, "<<: *free").into())
    });
}

#[test]
fn with_a_schema_key_or_inside_a_json_rpc_envelope() {
    assert_same(rewritten("json", |name, mut value| {
        if !name.contains("schema") {
            value["$schema"] = "./editor.schema.json".into();
        }
        if name.contains("tools") {
            value = json!({ "jsonrpc": "2.0", "id": 1, "result": value });
        }
        value.to_string()
    }));
}

#[test]
fn a_fault_inside_an_envelope_is_shown_where_it_is() {
    let text = r#"{"jsonrpc": "2.0", "result": {"tools": [
        {"name": "a", "inputSchema": {"type": "text"}}]}}"#;
    let found = crate::folder::check(&[("a.tools.json", text)]);
    let places: Vec<_> = found.iter().map(|d| (d.pointer(), d.line(), d.column())).collect();
    assert_eq!(places, [("/result/tools/0/inputSchema/type", 2, 47)]);
}
