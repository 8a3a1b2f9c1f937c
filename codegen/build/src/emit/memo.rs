//! A way to skip printing a module that an earlier run printed from the same input.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use agentbind_core::exact;
use agentbind_schema::Schema;

use crate::model::TypeSettings;
use crate::model::{Catalog, Recipe, Step, Tool};
use crate::plan::lower;

/// Where printed modules are kept. Emitting is pure, so a kept text is as good as a new one.
pub trait Memo {
    /// The text of a module. `fingerprint` covers all of the model that `print` reads.
    fn text(&mut self, fingerprint: &dyn Fn() -> u64, print: &mut dyn FnMut() -> String) -> String;
}

/// Keeps nothing.
pub struct NoMemo;

impl Memo for NoMemo {
    fn text(&mut self, _: &dyn Fn() -> u64, print: &mut dyn FnMut() -> String) -> String {
        print()
    }
}

/// The fingerprint of a catalog's module.
pub(super) fn of_catalog(
    Catalog { name, file: _, tools, left_out: _, api }: &Catalog,
    type_settings: &TypeSettings,
) -> u64 {
    hash((
        "catalog",
        type_settings,
        name,
        api,
        tools.iter().map(|tool| of_tool(tool)).collect::<Vec<_>>(),
    ))
}

/// The fingerprint of a recipe's module. The rest of its model follows from these parts.
pub(super) fn of_recipe(
    recipe: &Recipe,
    type_settings: &TypeSettings,
    of_catalog: impl Fn(&str) -> u64,
) -> u64 {
    // Where a shared type stands depends on the other tools too.
    let of_tool = |tool: &Tool| {
        if tool.catalog.is_empty() { of_tool(tool) } else { of_catalog(&tool.catalog) }
    };
    let (mut pending, mut seen, mut parts) = (vec![recipe], HashSet::new(), Vec::new());
    while let Some(recipe) = pending.pop() {
        let inner = recipe.steps.iter().filter_map(|step| Some(&step.inner()?.recipe));
        pending.extend(inner.filter(|it| seen.insert(it.id())));
        let calls = recipe.steps.iter().flat_map(Step::with_undo);
        let tools: Vec<_> = calls.map(|step| step.tool.as_deref().map(of_tool)).collect();
        let input = recipe.input.as_ref().map(|input| input.schema.fingerprint());
        // The manifest of an Arazzo workflow is made up, and leaves out most of what it does.
        let plan = recipe.is_workflow().then(|| {
            let controls = Vec::from_iter(recipe.steps.iter().map(|step| &step.control));
            let plan = serde_json::to_string(&lower(recipe).plan).unwrap_or_default();
            format!("{plan}{:?}{controls:?}", recipe.outputs)
        });
        parts.push((exact::to_value(&recipe.manifest).to_string(), input, tools, plan));
    }
    hash(("recipe", type_settings, &recipe.header, parts))
}

/// The fingerprint of the registry's entries for a module.
pub(super) fn of_entries(module: u64) -> u64 {
    hash(("entries", module))
}

fn of_tool(tool: &Tool) -> u64 {
    // No `..`, so that a new field cannot be forgotten here.
    let Tool {
        name,
        aliases: _,
        rust_name,
        catalog,
        at: _,
        title,
        description,
        deprecated,
        protocol,
        input,
        output,
        failure,
        inferred: _,
        always_sent: _,
        route,
        wire,
        returns,
        stream,
        paging,
        read_only,
        idempotent,
        destructive,
        open_world,
        secrets,
        secret_fields,
        password_fields,
        agent: _,
    } = tool;
    let schemas = [input, output, failure].map(|schema| schema.as_ref().map(Schema::fingerprint));
    let names = (name, rust_name, catalog, title, description, deprecated);
    let stream = stream.as_ref().map(|(streaming, item)| (streaming, item.fingerprint()));
    let wire = (route, wire, returns, stream, paging);
    hash((
        names,
        schemas,
        protocol,
        wire,
        [read_only, idempotent, destructive, open_world],
        (secrets, secret_fields, Vec::from_iter(password_fields)),
    ))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
