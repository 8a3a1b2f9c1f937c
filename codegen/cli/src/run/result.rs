//! Prints the result of a lone call: JSON, an agent's prose, or the items of a stream as they come.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use agentbind::Json;
use agentbind_build::internal::model::{Returns, Tool};
use agentbind_build::internal::plan::Recipe;
use tokio::sync::Notify;

use crate::failure::{Failure, Outcome};
use crate::output;

/// Whether items were printed as they came, so that the result has no more to show.
static HAS_STREAMED: AtomicBool = AtomicBool::new(false);
static HAS_HIDDEN: AtomicBool = AtomicBool::new(false);
/// Told when standard output takes no more. Unless that is a closed pipe, it is a failure.
static CLOSED: Notify = Notify::const_new();
static FAILURE: Mutex<Option<Failure>> = Mutex::new(None);

/// The tool of a plan that is the call of one.
pub fn tool<'a>(plan: &Recipe<'a>) -> Option<&'a Tool> {
    plan.model.steps.first().filter(|_| plan.is_tool)?.tool.as_deref()
}

pub fn is_stream(tool: &Tool) -> bool {
    matches!(tool.returns, Returns::Stream(_))
}

pub fn may_be_file(tool: &Tool) -> bool {
    matches!(tool.returns, Returns::File(_) | Returns::ByMediaType)
}

pub fn print(tool: &Tool, result: &Json) -> Outcome {
    let is_prose = tool.agent.as_ref().is_some_and(|it| it.response.is_none());
    match (result.text().filter(|_| is_prose), is_stream(tool).then(|| result.elements()).flatten())
    {
        (Some(text), _) => output::print_prose(&text),
        _ if HAS_STREAMED.load(Ordering::Relaxed) => Ok(()),
        (_, Some(items)) => items.iter().try_for_each(|it| output::print_line(it).map(drop)),
        _ => output::print_pretty(result),
    }
}

pub fn print_item(item: &Json) {
    HAS_STREAMED.store(true, Ordering::Relaxed);
    HAS_HIDDEN.fetch_or(item.as_str().contains("[secret "), Ordering::Relaxed);
    match output::print_line(item) {
        Ok(true) => return,
        Ok(false) => {}
        Err(failure) => FAILURE.lock().into_iter().for_each(|mut it| *it = Some(failure.clone())),
    }
    CLOSED.notify_one();
}

/// Whether an item had a stand-in for a secret.
pub fn has_hidden() -> bool {
    HAS_HIDDEN.load(Ordering::Relaxed)
}

/// Drops `call` once nobody reads its items, which closes its connection.
pub async fn while_read(call: impl Future<Output = Outcome>) -> Outcome {
    let outcome = tokio::select! {
        biased;
        () = CLOSED.notified() => Ok(()),
        outcome = call => outcome,
    };
    FAILURE.lock().ok().and_then(|mut it| it.take()).map_or(outcome, Err)
}
