//! The result of a call: the output of its run, or what a model needs to know of its failure.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::json;

use super::offer::Offer;
use super::progress::{Landed, outermost};
use crate::exact::__support::Validator;
use crate::hooks::Recipe;
use crate::journal::history::{Effect, PastCall};
use crate::json::Json;
use crate::left_out::ToleratedFailure;
use crate::recipe::{Cause, Error};
use crate::transport::ErrorKind;

/// How many characters of a failure's details a host gets.
const LONGEST_DETAILS: usize = 20_000;

pub(super) fn success(
    offer: &Offer,
    exact: &Json,
    landed: &Landed,
    tolerated: &[ToleratedFailure],
) -> CallToolResult {
    let (text, output) = (exact.to_string(), exact.to_value());
    let omitted = omissions(offer, landed, tolerated);
    // rmcp takes structured content only as a tree.
    if exact.first_rounded().is_some() {
        let note = "the run finished, but structured content would round a number in its output, so that follows only as text";
        return error([note.to_owned(), text].into_iter().chain(omitted));
    }
    // A stand-in is text, whatever the secret was. A host would drop a result that breaks its schema.
    if text.contains("[secret ")
        && !Validator::new(&json!(offer.tool.output_schema)).errors(&output).is_empty()
    {
        let note = "the run finished, but its output no longer fits its schema now that the secrets in it are hidden";
        return error([note.to_owned(), text].into_iter().chain(omitted));
    }
    let texts = [text].into_iter().chain(omitted);
    let mut result = CallToolResult::success(texts.map(ContentBlock::text).collect());
    result.structured_content = Some(output);
    result
}

/// What the run did not do, so that a model does not take a part for the whole.
fn omissions(offer: &Offer, landed: &Landed, tolerated: &[ToleratedFailure]) -> Option<String> {
    let every = (0..offer.recipe.plan.steps.len()).flat_map(|it| offer.steps.below(it));
    let steps = every.filter_map(|index| {
        let (id, is_own) = (&offer.steps[index].id, offer.steps.caller(index).is_none());
        let share = landed.get(id)?;
        let words = match &share.skipped {
            Some((1, reason)) if share.starts == 0 => format!("was skipped: {reason}"),
            Some((count, reason)) => {
                format!(
                    "was skipped in {count} of {} runs, first because {reason}",
                    count + share.starts
                )
            }
            // What an inner step leaves out is counted in its caller's.
            None if is_own && !share.left_out.is_empty() => format!("left out: {}", share.left_out),
            None => return None,
        };
        Some(format!("Step `{id}` {words}."))
    });
    let mut by_cause = IndexMap::<_, Vec<_>>::new();
    tolerated.iter().for_each(|it| by_cause.entry(&it.cause).or_default().push(&it.place));
    let failures = by_cause.into_iter().map(|(cause, places)| {
        // A server is quoted here, and must not forge a line of ours.
        let cause = cause.replace(|it: char| it.is_control() || it.is_whitespace(), " ");
        format!("{} failed, which is tolerated: {cause}", quoted(places))
    });
    steps.chain(failures).reduce(|all, line| all + "\n" + &line)
}

fn quoted(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    names.into_iter().map(|it| format!("`{}`", it.as_ref())).collect::<Vec<_>>().join(", ")
}

/// It has no structured content, since hosts hold that to the output schema even in an error.
pub(super) fn failure(offer: &Offer, failure: &Error, landed: &Landed) -> CallToolResult {
    let (steps, history) = (&offer.recipe.plan.steps, failure.history());
    let with = |effect| history.calls.iter().filter(move |it| it.effect == effect);
    let wrote: HashSet<_> = with(Effect::Done).map(|it| outermost(&it.step)).collect();
    let is_done = |id: &str| failure.replies().get(id).is_some_and(|it| it.has_value());
    let done = steps.iter().filter(|step| is_done(&step.id)).map(|step| {
        format!("`{}`{}", step.id, if wrote.contains(&*step.id) { " (it wrote)" } else { "" })
    });
    let partly = steps.iter().filter(|step| !failure.replies().contains_key(&step.id));
    let partly = partly.filter_map(|step| {
        let (ended, total) = landed.get(&step.id)?.last.elements?;
        Some(format!("{ended} of the {total} elements of `{}`", step.id))
    });
    let done = done.chain(partly).reduce(|all, step| all + ", " + &step);
    let none = if wrote.is_empty() { "nothing" } else { "no whole step" };
    let mut lines =
        vec![failure.to_string(), format!("Already done: {}.", done.as_deref().unwrap_or(none))];
    let unfinished = with(Effect::Done).filter(|it| !is_done(outermost(&it.step)));
    let lists: [(_, IndexSet<_>); 3] = [
        ("Writes of unfinished steps that took effect", unfinished.map(PastCall::place).collect()),
        ("Writes that may have taken effect", with(Effect::Unknown).map(PastCall::place).collect()),
        ("Not run", failure.not_run().iter().cloned().collect()),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    lines.extend(lists.map(|(title, names)| format!("{title}: {}.", quoted(names))));
    lines.extend(omissions(offer, landed, &history.tolerated));
    if matches!(failure.cause(), Cause::Rejected(_)) {
        lines.push("The user said no, so do not make those calls in another way.".to_owned());
    }
    // With `x-output`, the author has chosen what callers see.
    let shows_results = offer.recipe.plan.outputs.is_empty() && !failure.replies().is_empty();
    let results = failure.replies().iter().map(|(id, it)| (id, it.json()));
    let results = shows_results.then(|| format!("Results so far: {}", Json::object(results)));
    error([lines.join("\n")].into_iter().chain(details(failure.cause())).chain(results))
}

/// What the server reported beside its message. The run has hidden the secrets in it.
fn details(cause: &Cause) -> Option<String> {
    let Cause::Call(call) = cause else { return None };
    // With any other kind the data is a result, which `x-output` may keep from callers.
    let is_report =
        matches!(call.kind(), ErrorKind::Refused | ErrorKind::Server | ErrorKind::RateLimited);
    let reply = call.reply().filter(|_| is_report)?;
    let is_said = |data: &Json| {
        call.message().contains(&data.to_string())
            || call.message().parse::<Json>().is_ok_and(|said| said == *data)
    };
    let resources = reply
        .content()
        .iter()
        .filter(|it| it["type"] == "resource" || it["type"] == "resource_link");
    let parts = Some(reply.json())
        .filter(|data| !data.is_null() && !is_said(data))
        .into_iter()
        .chain(resources.map(Json::from));
    let mut text = parts.map(|it| it.to_string()).reduce(|all, part| all + "\n" + &part)?;
    if let Some((end, _)) = text.char_indices().nth(LONGEST_DETAILS) {
        text.replace_range(end.., "… (the rest is cut off)");
    }
    Some(format!("Details from the server: {text}"))
}

pub(super) fn refusal(recipe: &Recipe, why: &str) -> CallToolResult {
    error([format!("recipe `{}` cannot run: {why}\nAlready done: nothing.", recipe.plan.id)])
}

pub(super) fn cancelled() -> CallToolResult {
    error(["the run was cancelled".to_owned()])
}

fn error(texts: impl IntoIterator<Item = String>) -> CallToolResult {
    CallToolResult::error(texts.into_iter().map(ContentBlock::text).collect())
}
