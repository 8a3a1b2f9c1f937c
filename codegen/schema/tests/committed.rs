//! The generator's committed copy of the formats' types is what `schemas/` gives today.
//!
//! The test is in this crate so that it runs even when a stale copy no longer compiles.

use std::fs;
use std::path::Path;

use agentbind_schema::{Choices, Resolver, TypeTree};

#[test]
fn the_committed_types_are_fresh() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut stale = Vec::new();
    for (file, root) in [
        ("twenty-agent", "Agent"),
        ("finmagine-recipes", "Recipes"),
        ("pi-workflow", "Workflow"),
        ("agentbind", "Settings"),
        ("recipe-keys", "Keys"),
        ("arazzo", "Arazzo"),
    ] {
        let source = format!("schemas/{file}.schema.json");
        let document = fs::read_to_string(checkout.join(&source)).unwrap().parse().unwrap();
        let schema = Resolver::new(&document).assert_formats().schema("").unwrap();
        let choices = Choices { omits_builders: true, ..Choices::default() };
        let types = agentbind_schema::print(TypeTree::exact(root, &schema, choices).tokens());
        let types =
            format!("//! Generated from `{source}`. Edit the schema, not this file.\n\n{types}");

        let copy = checkout.join("codegen/build/src/manifest").join(root.to_lowercase());
        for (extension, text) in [("rs", types), ("json", format!("{}\n", schema.as_value()))] {
            // Arazzo's rules read the document itself, so it has no types.
            if (root, extension) == ("Arazzo", "rs") {
                continue;
            }
            let path = copy.with_extension(extension);
            if fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n") != text {
                fs::write(&path, text).unwrap();
                stale.push(path);
            }
        }
    }
    assert!(stale.is_empty(), "these were stale and are now written again; commit them: {stale:?}");
}
