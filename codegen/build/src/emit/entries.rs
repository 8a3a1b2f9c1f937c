//! The registry's entries: each recipe and tool with its description and its schemas.

use std::fmt::Write;

use agentbind_schema::{Schema, json_literal, names};
use proc_macro2::Literal;

use super::Generator;
use crate::model::Catalog;
use crate::plan::{Recipe, schemas, snapshot};

// These are written as text, a line each: the printer would spend seconds on a large catalog.

/// The line of a recipe.
pub fn of_recipe(recipe: &Recipe, generator: &Generator) -> String {
    let [input, output] =
        schemas::of_entry(recipe, generator.type_settings).map(|it| json_literal(it.as_value()));
    let (module, terms) = (names::snake(&recipe.id), Literal::string(&recipe.terms_in_words()));
    let snapshot = generator.type_settings.is_durable.then(|| {
        format!(".with_snapshot({})", json_literal(&snapshot(recipe, generator.type_settings)))
    });
    format!(
        "    Entry::of_recipe(&recipes::{module}::PLAN, __private::About {{ title: recipes::{module}::TITLE, \
         description: recipes::{module}::DESCRIPTION, terms: {terms}, schemas: [{input}, {output}] }}){},\n",
        snapshot.unwrap_or_default()
    )
}

/// The block of a catalog, whose value is the entries of its tools.
pub fn of_catalog(catalog: &Catalog, generator: &Generator) -> String {
    let (mut block, mut entries) = (String::from("    {\n"), String::new());
    // The sets of definitions that tools share, each by what tells it from another.
    let mut shared = Vec::new();
    for tool in &catalog.tools {
        let mut literals = |schema: Option<&Schema>| {
            let Some((id, definitions)) = schema.and_then(Schema::catalog_definitions) else {
                return (
                    json_literal(schema.unwrap_or(&Schema::any()).as_value()),
                    "&\"\"".to_owned(),
                );
            };
            let index = shared.iter().position(|it| *it == id).unwrap_or_else(|| {
                let _ = writeln!(
                    block,
                    "        static DEFINITIONS_{}: &str = {};",
                    shared.len(),
                    json_literal(&definitions())
                );
                shared.push(id);
                shared.len() - 1
            });
            (
                json_literal(&schema.map(|it| it.root().to_value()).unwrap_or_default()),
                format!("&DEFINITIONS_{index}"),
            )
        };
        let ((input, of_input), (output, of_output)) =
            (literals(tool.input.as_ref()), literals(tool.output.as_ref()));
        let about = Literal::string(&tool.about());
        let module =
            format!("tools::{}::{}", names::snake(&catalog.name), generator.module_of(tool));
        let _ = writeln!(
            entries,
            "            Entry::of_tool({module}::TOOL.embedded(), {about}, [{input}, {output}], [{of_input}, {of_output}]),"
        );
    }
    format!("{block}        &[\n{entries}        ]\n    }},\n")
}
