//! The rustdoc of recipes and steps.

use agentbind_schema::docs;
use proc_macro2::TokenStream;

use super::info::text;
use crate::model::{Recipe, Step};

/// Paragraphs, of which those with no text are left out.
#[derive(Default)]
struct Page(String);

impl Page {
    fn add(&mut self, label: &str, text: Option<&str>) -> &mut Self {
        if let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) {
            self.0.extend([label, text, "\n\n"]);
        }
        self
    }
}

/// What a caller should know before running the recipe.
pub fn recipe(recipe: &Recipe) -> TokenStream {
    let manifest = &recipe.manifest;
    let order: Vec<_> = recipe.order.iter().map(|&step| recipe.steps[step].id()).collect();
    let status = match manifest.status.as_str() {
        "partial" => Some("It does only part of its job."),
        "prerequisite" => Some("It prepares for other recipes."),
        _ => None,
    };
    let tier = manifest.required_tier.as_str();
    let mut page = Page::default();
    page.add("", Some(&manifest.title))
        .add("", Some(&manifest.description))
        .add("Steps, in order: ", Some(&format!("`{}`.", order.join("`, `"))))
        .add("Output: ", Some(&manifest.output_contract))
        .add("", status)
        .add("", manifest.llm_required.then_some("It needs a language model."))
        .add("", manifest.r#async.then_some("It starts a job that finishes later."))
        .add("Tier: ", (tier != "free").then(|| format!("`{tier}` or higher.")).as_deref())
        .add("Quota: ", text(&manifest.quota))
        .add("Running time: ", text(&manifest.estimated_runtime))
        .add("Guardrail: ", text(&manifest.guardrail))
        .add("If it fails: ", text(&manifest.failure_fallback))
        .add("Note: ", text(&manifest.note));
    docs(&page.0)
}

/// The description of a step. An item with empty docs would count as undocumented.
pub fn summary(step: &Step) -> TokenStream {
    let described = docs(&step.manifest.description);
    if described.is_empty() { docs(&format!("The step `{}`.", step.id())) } else { described }
}

/// What a step calls, and with what.
pub fn step(step: &Step) -> TokenStream {
    let manifest = &step.manifest;
    let protocol = manifest.transport.as_str().to_uppercase();
    let cost = match manifest.external_call.as_str() {
        "byo_key" => Some("It spends the caller's own model key, so the client must allow that."),
        "finmagine_free_tier" => Some("It uses a language model that the service pays for."),
        _ => None,
    };
    let mut page = Page::default();
    page.add("", Some(&manifest.description))
        .add("", Some(&format!("Calls `{}` over {protocol}.", manifest.tool)));
    for mapping in &step.mappings {
        page.add("", Some(&format!("`{}` comes from `{}`.", mapping.parameter, mapping.path)));
    }
    page.add("Input: ", text(&manifest.input_from)).add("", cost);
    docs(&page.0)
}
