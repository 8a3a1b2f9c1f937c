//! Every value of a catalog or a recipe in turn, replaced by one that does not belong there.

use agentbind_build::internal::emit;
use agentbind_build::internal::load::{Document, Source};
use agentbind_core::pointer;
use serde_json::{Value, json};

use crate::bindings::{market_tools, screen_then_rate};
use crate::folder::{Folder, recipes};

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    for (key, child) in value.as_object().into_iter().flatten() {
        pointers(child, pointer::join(&at, key), all);
    }
    for (index, child) in value.as_array().into_iter().flatten().enumerate() {
        pointers(child, format!("{at}/{index}"), all);
    }
    all.push(at);
}

fn yaml(text: &str) -> Value {
    Document::parse(Source::new("x.yaml", text)).unwrap().value().clone()
}

/// Each damaged file must give errors that can be shown, or else bindings.
fn damage(name: &str, whole: Value, others: impl Fn() -> Folder) {
    let mut all = Vec::new();
    pointers(&whole, String::new(), &mut all);
    let mut refused = 0;
    for at in &all {
        for junk in [json!(null), json!("é{[*"), json!([-1]), json!({ "$ref": "#" })] {
            let mut damaged = whole.clone();
            *damaged.pointer_mut(at).unwrap() = junk;
            let folder = others().json(name, damaged);
            let analysis = folder.analysis();
            assert!(
                analysis.diagnostics.iter().all(|found| found.to_string().contains(found.code()))
            );
            if analysis.has_errors() {
                refused += 1;
            } else {
                refused += usize::from(
                    analysis.diagnostics.iter().any(|it| it.code() == "catalog/broken-tool"),
                );
                assert!(
                    emit::bindings(&analysis.project, &folder.options).starts_with("//"),
                    "{at}"
                );
            }
        }
    }
    assert!(refused > all.len(), "only {refused} damaged copies of {name} were refused");
}

#[test]
fn an_openapi_document_with_shared_types() {
    damage("zoo.openapi.json", yaml(crate::shared_types::ZOO), Folder::default);
}

fn market() -> Folder {
    Folder::default()
        .json("market.tools.json", market_tools())
        .json("market.recipes.json", recipes([screen_then_rate()]))
}

#[test]
fn an_openapi_document() {
    damage("shop.openapi.json", yaml(include_str!("fixtures/shop.openapi.yaml")), Folder::default);
}

#[test]
fn a_tool_list() {
    damage("market.tools.json", market_tools(), market);
}

#[test]
fn overrides() {
    let tools = || Folder::default().json("market.tools.json", market_tools());
    damage("market.overrides.json", yaml(include_str!("fixtures/version-1.overrides.yaml")), tools);
}

#[test]
fn a_recipes_file() {
    damage("market.recipes.json", recipes([screen_then_rate()]), market);
}
