//! Prints the progress and the failure of a run. No argument and no result is shown here.

use agentbind::exact::Map;
use agentbind::recipe::{RecipeInfo, Status};
use agentbind::transport::ErrorKind;
use agentbind::transport::{Reply, Usage};
use agentbind::{Cause, Error, Event};
use agentbind_build::internal::diagnostic::listed;

use crate::client::remedy;
use crate::failure::Failure;
use crate::output::status;

/// What is said of an `async` recipe that no condition polls.
pub const UNPOLLED: &str =
    "no step is polled, so the run may end before its job does; add `x-until` or pass `--until`";

/// What to know before a run, under a label each.
pub fn terms(recipe: &RecipeInfo) -> impl Iterator<Item = (&'static str, &'static str)> {
    let terms = [
        ("Status", (recipe.status != Status::Complete).then(|| recipe.status.as_str())),
        ("Note", recipe.note),
        ("Needs", recipe.llm_required.then_some("a language model")),
        ("Quota", recipe.quota),
        ("Takes", recipe.estimated_runtime),
        ("Guardrail", recipe.guardrail),
    ];
    terms.into_iter().filter_map(|(label, text)| Some((label, text?)))
}

pub fn announce(recipe: &RecipeInfo, is_unpolled: bool) {
    status("Running", &format!("{}: {}", recipe.id, recipe.title));
    terms(recipe).for_each(|(label, text)| status(label, text));
    if is_unpolled {
        status("Async", UNPOLLED);
    }
}

pub fn show(event: Event<'_>) {
    match event {
        Event::Started { step, .. } => {
            status("Calling", &format!("{} ({})", step.id, step.tool.name))
        }
        Event::Throttled { step, wait, .. } => {
            status("Waiting", &format!("{}: {wait:.1?} for the rate limit", step.id));
        }
        Event::Retrying { step, error, wait, .. } => {
            let error = error.as_str().replace('_', " ");
            let when = if wait.is_zero() { "at once".to_owned() } else { format!("in {wait:.1?}") };
            status("Retrying", &format!("{} {when} ({error})", step.id));
        }
        Event::Pending { step, .. } => status("Pending", step.id),
        Event::Restored { step, .. } => status("Restored", step.id),
        Event::Skipped { step, reason, .. } => status("Skipped", &format!("{}: {reason}", step.id)),
        Event::Tolerated { step, element, status: code, .. } => {
            let failure = code.map_or("refused".to_owned(), |code| format!("HTTP {code}"));
            status("Tolerated", &format!("{}: {failure}", call(step.id, element)));
        }
        Event::Page { step, element, page, is_restored, .. } => {
            status(
                if is_restored { "Restored" } else { "Fetched" },
                &format!("{}: page {page}", call(step.id, element)),
            );
        }
        // A long fan-out gets a line for each twentieth.
        Event::Element { step, ended, total, .. }
            if ended == total || ended % total.div_ceil(20) == 0 =>
        {
            status("Done", &format!("{}: {ended} of {total}", step.id));
        }
        _ => {}
    }
}

fn call(step: &str, element: Option<usize>) -> String {
    element.map_or(step.to_owned(), |index| format!("{step}[{index}]"))
}

/// Says what each step left out, so that no part passes for the whole.
pub fn omissions(replies: &Map<Reply>) {
    for (id, left_out) in replies.iter().map(|(id, reply)| (id, reply.left_out())) {
        if !left_out.is_empty() {
            status("Left out", &format!("{id}: {left_out}"));
        }
    }
}

pub fn tokens(usage: Usage) {
    if usage != Usage::default() {
        status("Tokens", &format!("{} read, {} written", usage.input_tokens, usage.output_tokens));
    }
}

pub fn conclude(recipe: &RecipeInfo) {
    status("Finished", &format!("{}: {}", recipe.id, recipe.output_contract));
}

pub fn failure(error: &Error, recipe: &RecipeInfo) -> Failure {
    let mut message = error.to_string();
    if let Some(help) = remedy(error.cause(), error.step().unwrap_or_default()) {
        message += &format!("\n  help: {help}");
    }
    let writes = recipe.steps.iter().any(|it| Some(it.id) == error.step() && !it.tool.read_only);
    if let (Cause::Call(call), true) = (error.cause(), writes)
        && call.kind() == ErrorKind::Refused
        && call.may_have_taken_effect()
    {
        message += "\n  note: MCP servers also answer so after the work, so the write may have taken effect";
    }
    if !error.results().is_empty() && !error.not_run().is_empty() {
        message += &format!("\n  note: not run: {}", listed(error.not_run()));
    }
    Failure::Input(message)
}
