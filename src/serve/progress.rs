//! Turns the events of a run into MCP's progress notifications.

use std::collections::HashMap;
use std::sync::Mutex;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::mpsc;

use crate::hooks::Recipe;
use crate::lock::lock;
use crate::recipe::{Error, Event};
use crate::{LeftOut, Run};

/// How far each step has come.
pub(super) type Landed = HashMap<String, Share>;

#[derive(Clone, Default)]
pub(super) struct Share {
    pub has_started: bool,
    pub has_result: bool,
    /// From 0 to 1.
    done: f64,
    /// How many pages, polls and pauses it has had, of which the total is not known.
    signs_of_life: u32,
    /// How many elements of its fan-out have ended, and how many there are.
    pub elements: Option<(usize, usize)>,
    pub left_out: LeftOut,
    /// Why it has no result, if it was skipped or tolerated.
    pub gap: Option<String>,
}

/// Awaits the run, and tells the caller how it goes if they asked for that.
pub(super) async fn reported<'a, T>(
    run: Run<'a, T>,
    recipe: &Recipe,
    landed: &'a Mutex<Landed>,
    context: &RequestContext<RoleServer>,
) -> Result<T, Error> {
    let token = context.meta.get_progress_token();
    let (report, mut reports) = mpsc::unbounded_channel();
    let (total, mut progress) = (recipe.plan.steps.len() as f64, 0.0);
    let run = run.observe(move |event| {
        let Some((gain, message)) = note(&mut lock(landed), event) else { return };
        // Each notification must show more than the last.
        let next = f64::min(progress + gain, total);
        if let Some(token) = token.clone().filter(|_| next > progress) {
            progress = next;
            let shown = if total - next < 1e-9 { total } else { next };
            let _ = report.send(
                ProgressNotificationParam::new(token, shown)
                    .with_total(total)
                    .with_message(message),
            );
        }
    });
    // The run owns the sender, so this ends with it, and before the result is sent.
    let forward = async {
        while let Some(report) = reports.recv().await {
            let _ = context.peer.notify_progress(report).await;
        }
    };
    let (outcome, ()) = tokio::join!(run, forward);
    outcome
}

/// By how much the event moves the run on, and what it is. No argument and no result is in that.
fn note(landed: &mut Landed, event: Event<'_>) -> Option<(f64, String)> {
    let (step, words, done) = match event {
        Event::Started { step } => {
            landed.entry(step.id.clone()).or_default().has_started = true;
            (step, "started".to_owned(), None)
        }
        Event::Throttled { step, .. } => (step, "waits for the rate limit".to_owned(), None),
        Event::Retrying { step, .. } => (step, "is tried again".to_owned(), None),
        Event::Stopping { step, .. } => (step, "is given time to finish".to_owned(), None),
        Event::Pending { step, .. } => (step, "is pending".to_owned(), None),
        Event::Page { step, page, .. } => (step, format!("has page {page}"), None),
        Event::Element { step, ended, total, .. } => {
            landed.entry(step.id.clone()).or_default().elements = Some((ended, total));
            // A long fan-out is reported at each fiftieth.
            if ended % total.div_ceil(50) != 0 {
                return None;
            }
            (
                step,
                format!("has {ended} of {total} elements"),
                Some(ended as f64 / (total + 1) as f64),
            )
        }
        Event::Skipped { step, reason } => {
            landed.entry(step.id.clone()).or_default().gap = Some(format!("was skipped: {reason}"));
            (step, "is skipped".to_owned(), Some(1.0))
        }
        Event::Finished { step, reply, .. } | Event::Restored { step, reply, .. } => {
            let share = landed.entry(step.id.clone()).or_default();
            (share.has_result, share.left_out) = (true, reply.left_out());
            (step, "is done".to_owned(), Some(1.0))
        }
        Event::Tolerated { step, element: None, .. } => {
            let words = "failed, which is tolerated".to_owned();
            landed.entry(step.id.clone()).or_default().gap = Some(words.clone());
            (step, words, Some(1.0))
        }
        Event::Tolerated { .. } => return None,
    };
    let share = landed.entry(step.id.clone()).or_default();
    share.signs_of_life += u32::from(done.is_none());
    let signs = f64::from(share.signs_of_life);
    let gain = (done.unwrap_or(signs / (signs + 99.0)) - share.done).max(0.0);
    share.done += gain;
    Some((gain, format!("step `{}` {words}", step.id.as_str())))
}
