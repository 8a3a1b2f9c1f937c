//! How much of the real catalogs is left untyped.

use std::fs;

use agentbind::exact::Value;
use agentbind_schema::{Choices, Resolver, TYPES, ToolSchemas, TypeTree};

use crate::downstream::{REAL_CATALOGS, checkout, real_catalog};

#[test]
#[ignore = "needs the catalogs in target/catalogs"]
fn the_manual_gives_the_share_of_untyped_fields() {
    let mut source = String::new();
    for name in REAL_CATALOGS {
        let catalog: Value = fs::read_to_string(real_catalog(name)).unwrap().parse().unwrap();
        for tool in catalog["tools"].as_array().unwrap() {
            let [input, output] = ["inputSchema", "outputSchema"]
                .map(|key| Some(Resolver::new(tool.get(key)?).schema("").unwrap()));
            let (module, input, output) = ("tool".into(), input.as_ref(), output.as_ref());
            let tool =
                ToolSchemas { module, input, output, failure: None, item: None, secrets: &[] };
            let tree = TypeTree::of_catalog(&[tool], Choices::default());
            for module in ["tool", TYPES] {
                source += &agentbind_schema::print(tree.module(Some(module)).into_iter().collect());
            }
        }
    }
    let is_field = |line: &&str| {
        line.starts_with("pub ") && line.ends_with(',') && !line.starts_with("pub extra:")
    };
    let fields: Vec<_> = source.lines().map(str::trim_start).filter(is_field).collect();
    let holding = |ty: &str| fields.iter().filter(|field| field.contains(ty)).count();
    let maps = holding("exact::Map>") + holding("exact::Map,");
    let variants = source.lines().filter(|line| line.ends_with("(exact::Map),")).count();

    let manual =
        fs::read_to_string(checkout().join("docs/conformance.md")).unwrap().replace(",0", "0");
    let figures = [
        format!("have {} fields", fields.len()),
        format!("| `Value` | {} fields", holding("exact::Value")),
        format!("| `Map<Value>` | {maps} fields"),
        format!("and {variants} variants"),
    ];
    assert!(
        figures.iter().all(|figure| manual.contains(figure)),
        "the manual should say {figures:?}"
    );
}
