//! The rustdoc of recipes and steps.

use agentbind_core::recipe::{ExternalCall, Status, Tier};
use agentbind_schema::docs;
use proc_macro2::TokenStream;

use crate::plan::{Action, Control, Recipe, Step, flow_in_words};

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
    let order = recipe.ids(&recipe.model.order);
    let status = match recipe.status() {
        Status::Partial => Some("It does only part of its job."),
        Status::Prerequisite => Some("It prepares for other recipes."),
        _ => None,
    };
    let tier = recipe.tier();
    let mut page = Page::default();
    let (title, description) = (&recipe.model.manifest.title, &recipe.model.manifest.description);
    page.add("", Some(title))
        .add("", Some(description.as_str()).filter(|it| !recipe.model.is_workflow() || *it != title.as_str()))
        .add("Steps, in order: ", Some(&format!("`{}`.", order.join("`, `"))))
        .add("Output: ", Some(&recipe.model.manifest.output_contract))
        .add("", status)
        .add("", recipe.model.manifest.llm_required.then_some("It needs a language model."))
        .add("", recipe.model.manifest.r#async.then_some("It starts a job that finishes later."))
        .add("", recipe.lacks_polling().then_some("No step waits for that job: unless the run is given `polling`, it ends with whatever the first answer is."))
        .add("Tier: ", (tier != Tier::Free).then(|| format!("`{tier}` or higher.")).as_deref())
        .add("Quota: ", recipe.quota())
        .add("Running time: ", recipe.estimated_runtime())
        .add("Guardrail: ", recipe.guardrail())
        .add("If it fails: ", recipe.terms.fallback.as_deref())
        .add("Note: ", recipe.note());
    docs(&page.0)
}

/// The description of a step, or else what it calls.
pub fn summary(step: &Step) -> TokenStream {
    match step.model.manifest.description.trim() {
        "" => docs(&format!("Calls `{}`.", step.tool.name)),
        text => docs(text),
    }
}

/// What a step calls, and with what.
pub fn step(recipe: &Recipe, step: &Step) -> TokenStream {
    let call = match (step.agent(), &step.model.action) {
        (Some(agent), _) => format!("Asks the agent `{}`.", agent.name()),
        (_, Action::Run(inner)) => {
            format!("Runs the {} `{}`.", inner.recipe.noun(), inner.recipe.id())
        }
        (_, Action::Data) => "Makes no call. Its result is its arguments.".to_owned(),
        (_, Action::Call) => {
            format!("Calls `{}` over {}.", step.tool.name, step.protocol.as_str().to_uppercase())
        }
    };
    let cost = match step.external_call {
        ExternalCall::ByoKey => {
            Some("It spends the caller's own model key, so the client must allow that.")
        }
        ExternalCall::FinmagineFreeTier => {
            Some("It uses a language model that the service pays for.")
        }
        _ => None,
    };
    let mut page = Page::default();
    page.add("", Some(&step.model.manifest.description)).add("", Some(&call));
    if let Some(flow) = &step.flow {
        for line in flow_in_words(recipe, flow) {
            let (start, rest) = line.strip_prefix("on ").map_or(("It ", &*line), |it| ("On ", it));
            page.add(start, Some(&format!("{rest}.")));
        }
        return docs(&page.0);
    }
    let Control { for_each, max_pages, when, until, tolerate, .. } = &step.model.control;
    let all = |texts: &[String], word: &str| {
        (!texts.is_empty()).then(|| format!("`{}`.", texts.join(&format!("` {word} `"))))
    };
    let tolerated: Vec<_> = tolerate.iter().map(ToString::to_string).collect();
    page.add("It is called for each element of ", all(for_each.as_slice(), "").as_deref())
        .add(
            "It gives all pages, and fails if there are more than ",
            max_pages.map(|it| format!("{it}.")).as_deref(),
        )
        .add("It is called only if ", all(when, "and").as_deref())
        .add("It is polled until ", all(until, "and").as_deref())
        .add(
            "A call has no value, and the run goes on, if it fails with ",
            all(&tolerated, "or").as_deref(),
        );
    let approval = step.approve.as_ref().map(|it| format!("`{}`.", it.written()));
    let undo = step.plan.undo.as_ref().map(|it| format!("`{}`.", it.tool.name));
    page.add("A person must first approve it, and is asked ", approval.as_deref())
        .add("If the run is undone, each call is taken back by ", undo.as_deref());
    for setter in &step.setters {
        let (parameter, path) = (&setter.parameter, setter.written());
        let verb = if setter.is_text() { "is the text" } else { "comes from" };
        page.add("", Some(&format!("`{parameter}` {verb} `{path}`.")));
    }
    page.add("Input: ", step.model.manifest.input_from.clone().flatten().as_deref()).add("", cost);
    docs(&page.0)
}
