//! The result of a call: the output of its run, or what a model needs to know of its failure.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::json;

use super::offer::Offer;
use super::progress::Landed;
use crate::exact::__support::Validator;
use crate::hooks::Recipe;
use crate::json::Json;
use crate::recipe::{Cause, Error};
use crate::transport::ErrorKind;

/// How many characters of a failure's details a host gets.
const LONGEST_DETAILS: usize = 20_000;

pub(super) fn success(offer: &Offer, exact: &Json, landed: &Landed) -> CallToolResult {
    let (text, output) = (exact.to_string(), exact.to_value());
    // rmcp takes structured content only as a tree.
    if exact.first_rounded().is_some() {
        let note = "the run finished, but structured content would round a number in its output, so that follows only as text";
        return error([note.to_owned(), text].into_iter().chain(omissions(&offer.recipe, landed)));
    }
    // A stand-in is text, whatever the secret was. A host would drop a result that breaks its schema.
    if text.contains("[secret ")
        && !Validator::new(&json!(offer.tool.output_schema)).errors(&output).is_empty()
    {
        let note = "the run finished, but its output no longer fits its schema now that the secrets in it are hidden";
        return error([note.to_owned(), text]);
    }
    let texts = [text].into_iter().chain(omissions(&offer.recipe, landed));
    let mut result = CallToolResult::success(texts.map(ContentBlock::text).collect());
    result.structured_content = Some(output);
    result
}

/// What the run did not do, so that a model does not take a part for the whole.
fn omissions(recipe: &Recipe, landed: &Landed) -> Option<String> {
    let lines = recipe.plan.steps.iter().filter_map(|step| {
        let share = landed.get(&step.id)?;
        let left_out =
            (!share.left_out.is_empty()).then(|| format!("left out: {}", share.left_out));
        Some(format!("Step `{}` {}.", step.id.as_str(), share.gap.clone().or(left_out)?))
    });
    Some(lines.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

/// It has no structured content, since hosts hold that to the output schema even in an error.
pub(super) fn failure(offer: &Offer, failure: &Error, landed: &Landed) -> CallToolResult {
    let steps = || offer.recipe.plan.steps.iter().zip(&offer.writes);
    let done = steps()
        .filter(|(step, _)| failure.replies().get(&step.id).is_some_and(|it| it.has_value()));
    let done = done.map(|(step, &writes)| {
        format!("`{}`{}", step.id.as_str(), if writes { " (it wrote)" } else { "" })
    });
    let partly = steps().filter(|(step, _)| !failure.replies().contains_key(&step.id)).filter_map(
        |(step, _)| {
            let (ended, total) = landed.get(&step.id)?.elements?;
            Some(format!("{ended} of the {total} elements of `{}`", step.id.as_str()))
        },
    );
    let listed =
        |all: Vec<String>| if all.is_empty() { "nothing".to_owned() } else { all.join(", ") };
    let mut lines = vec![
        failure.to_string(),
        format!("Already done: {}.", listed(done.chain(partly).collect())),
    ];

    let is_write =
        steps().any(|(step, &writes)| writes && Some(step.id.as_str()) == failure.step());
    let may_have_written = match failure.cause() {
        Cause::Call(call) => call.may_have_taken_effect(),
        cause => matches!(cause, Cause::Result { .. } | Cause::Deadline { .. }),
    };
    if is_write && may_have_written {
        lines.push("The step that failed writes, and may have taken effect.".to_owned());
    }
    if !failure.not_run().is_empty() {
        lines.push(format!(
            "Not run: {}.",
            listed(failure.not_run().iter().map(|id| format!("`{id}`")).collect())
        ));
    }
    lines.extend(omissions(&offer.recipe, landed));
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
