//! Prints the progress and the failure of a run. No argument and no accepted result is shown here.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use agentbind::exact::Map;
use agentbind::history::Effect;
use agentbind::recipe::{Status, ToleratedFailure};
use agentbind::transport::ErrorKind;
use agentbind::transport::{Direction, Reply, Usage};
use agentbind::{Cause, Error, Event};
use agentbind_build::internal::diagnostic::{listed, printable};
use agentbind_build::internal::plan::Recipe;
use agentbind_core::plan::Action;
use serde_json::json;

use crate::client::remedy;
use crate::failure::Failure;
use crate::interrupt;
use crate::output::{self, status};

/// What is said of an `async` recipe that no condition polls.
pub const UNPOLLED: &str =
    "no step is polled, so the run may end before its job does; add `x-until` or pass `--until`";

const MEBIBYTE: u64 = 1 << 20;

/// What to know before a run, under a label each.
pub fn terms<'a>(recipe: &'a Recipe) -> impl Iterator<Item = (&'static str, &'a str)> {
    let terms = [
        ("Status", (recipe.status() != Status::Complete).then(|| recipe.status().as_str())),
        ("Note", recipe.note()),
        ("Needs", recipe.model.manifest.llm_required.then_some("a language model")),
        ("Quota", recipe.quota()),
        ("Takes", recipe.estimated_runtime()),
        ("Guardrail", recipe.guardrail()),
    ];
    terms.into_iter().filter_map(|(label, text)| Some((label, text?)))
}

pub fn announce(recipe: &Recipe, is_unpolled: bool) {
    if !recipe.is_tool {
        status("Running", &format!("{}: {}", recipe.id, recipe.model.manifest.title));
    }
    terms(recipe).for_each(|(label, text)| status(label, text));
    if is_unpolled {
        status("Async", UNPOLLED);
    }
}

pub fn show(event: Event<'_>) {
    let (verb, step, element, message) = match event {
        Event::Started { step, .. } => match step.action {
            Action::Call => ("Calling", step, None, format!(" ({})", step.tool.name)),
            Action::Run(_) => ("Running", step, None, format!(" ({})", step.tool.name)),
            Action::Data => return,
        },
        Event::Throttled { step, wait, .. } => {
            ("Waiting", step, None, format!(": {wait:.1?} for the rate limit"))
        }
        Event::Retrying { step, error, wait, .. } => {
            let error = error.as_str().replace('_', " ");
            let when = if wait.is_zero() { "at once".to_owned() } else { format!("in {wait:.1?}") };
            ("Retrying", step, None, format!(" {when} ({error})"))
        }
        Event::Transferred { step, element, direction, bytes, total, .. }
            if bytes > MEBIBYTE && (Some(bytes) == total || is_due()) =>
        {
            let amount = |bytes: u64| format!("{:.1}", bytes as f64 / MEBIBYTE as f64);
            let of = total.map(|it| format!(" of {}", amount(it))).unwrap_or_default();
            let verb = if direction == Direction::Upload { "Sent" } else { "Received" };
            (verb, step, element, format!(": {}{of} MiB", amount(bytes)))
        }
        Event::Pending { step, .. } => ("Pending", step, None, String::new()),
        Event::Restored { step, .. } => ("Restored", step, None, String::new()),
        Event::Finished { step, reply, .. }
            if step.each.is_some() && step.action != Action::Data =>
        {
            // Otherwise the line of its last element has said so.
            let [] = reply.parts() else { return };
            ("Done", step, None, ": no elements".to_owned())
        }
        Event::Finished { step, .. } => ("Done", step, None, String::new()),
        Event::Skipped { step, reason, .. } => ("Skipped", step, None, format!(": {reason}")),
        Event::Tolerated { step, element, status, .. } => {
            let failure = status.map_or("failed".to_owned(), |code| format!("HTTP {code}"));
            ("Tolerated", step, element, format!(": {failure}"))
        }
        Event::Branched { step, action, is_retry, failure, .. } => {
            let verb = if is_retry { "Retrying" } else { "Branching" };
            (verb, step, None, format!(" by `{action}`: {}", failure.cause))
        }
        Event::Page { step, element, page, is_restored, .. } => (
            if is_restored { "Restored" } else { "Fetched" },
            step,
            element,
            format!(": page {page}"),
        ),
        // A long fan-out gets a line for each twentieth.
        Event::Element { step, ended, total, is_restored, .. }
            if ended == total || ended % total.div_ceil(20) == 0 =>
        {
            (
                if is_restored { "Restored" } else { "Done" },
                step,
                None,
                format!(": {ended} of {total}"),
            )
        }
        Event::Stopping { step, wait, .. } => {
            interrupt::allow(wait);
            (
                "Stopping",
                step,
                None,
                format!(": its write has {wait:?} to finish; a second signal ends it now"),
            )
        }
        _ => return,
    };
    let fields = json!({ "step": step.id, "tool": step.tool.name, "element": element });
    output::event(verb, &(call(&step.id, element) + &message), fields);
}

/// The same for a lone call. Whoever tries an agent is shown each reply that was sent back.
pub fn show_call(event: Event<'_>) {
    match event {
        Event::Started { step, .. } => {
            output::event("Calling", &step.id, json!({ "step": step.id, "tool": step.tool.name }));
        }
        Event::Corrected { step, reply, mistakes, .. } => {
            let quote = |label: &str, text: &str| {
                let labels = [label].into_iter().chain(std::iter::repeat(""));
                Vec::from_iter(
                    labels.zip(text.lines()).map(|(it, line)| format!("{it:9}{}", printable(line))),
                )
            };
            let lines = [quote("it said", reply), quote("is told", mistakes)].concat();
            let fields = json!({ "reply": reply, "mistakes": mistakes });
            output::block("Correcting", &step.id, &lines, ("correction", fields.into()));
        }
        Event::Retrying { error: ErrorKind::InvalidResponse, .. } => {}
        _ => show(event),
    }
}

/// Whether a second has passed since the last line about a transfer that goes on.
fn is_due() -> bool {
    static LAST: Mutex<Option<Instant>> = Mutex::new(None);
    let Ok(mut last) = LAST.lock() else { return false };
    last.take_if(|it| it.elapsed() >= Duration::from_secs(1));
    last.is_none() && last.replace(Instant::now()).is_none()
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

/// Lists each step and element whose failure was tolerated, also by an earlier run.
pub fn tolerated(all: &[ToleratedFailure]) {
    for ToleratedFailure { step, element, place, cause, .. } in all {
        let fields = json!({ "step": step, "element": element, "cause": cause });
        output::block("Left out", &format!("{place}: {cause}"), &[], ("failure", fields.into()));
    }
}

pub fn tokens(usage: Usage) {
    if usage != Usage::default() {
        status("Tokens", &format!("{} read, {} written", usage.input_tokens, usage.output_tokens));
    }
}

pub fn conclude(recipe: &Recipe) {
    if !recipe.is_tool {
        status("Finished", &format!("{}: {}", recipe.id, recipe.model.manifest.output_contract));
    } else if recipe.steps().any(|step| step.tool.paging.is_some()) {
        status(
            "Note",
            "this is one page, and there may be more; a step with `x-pages` gets them all",
        );
    }
}

pub fn failure(error: &Error) -> Failure {
    if let Cause::Interrupted { is_unknown: false, .. } = error.cause() {
        return interrupt::interrupted();
    }
    let mut message = error.to_string();
    if let Some(help) = remedy(error.cause(), error.step().unwrap_or_default()) {
        message += &format!("\n  help: {help}");
    }
    let writes = error.history().calls.last().is_some_and(|it| it.effect == Effect::Unknown);
    if let (Cause::Call(call), true) = (error.cause(), writes)
        && call.kind() == ErrorKind::Refused
        && call.may_have_taken_effect()
    {
        message += "\n  note: MCP servers also answer so after the work, so the write may have taken effect";
    }
    if !error.replies().is_empty() && !error.not_run().is_empty() {
        message += &format!("\n  note: not run: {}", listed(error.not_run()));
    }
    Failure::Input(message)
}
