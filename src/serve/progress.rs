//! Follows the events of a run, for MCP's progress notifications and for what its end reports.

use std::collections::HashMap;

use crate::LeftOut;
use crate::recipe::Event;

/// How far each step has come, also those inside other recipes.
#[derive(Default)]
pub(super) struct Landed {
    steps: HashMap<String, Share>,
    /// The sum of what is done of the recipe's own steps.
    done: f64,
}

#[derive(Default)]
pub(super) struct Share {
    /// How often it has started. Inside another recipe, that is once in each run of that.
    pub starts: usize,
    /// What has become of it since it last did.
    pub last: Visit,
    /// How often it was skipped, and why that was the first time.
    pub skipped: Option<(usize, String)>,
    pub left_out: LeftOut,
    /// From 0 to 1.
    done: f64,
    /// How many pages, polls, pauses and inner steps it has had, of which the total is not known.
    signs_of_life: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    pub has_result: bool,
    pub is_tolerated: bool,
    /// How many elements of its fan-out have ended, and how many there are.
    pub elements: Option<(usize, usize)>,
}

/// A notification of progress. No argument and no result is in it.
pub(super) struct Report {
    pub done: f64,
    pub total: f64,
    pub message: String,
}

/// The id of the recipe's own step that is, or runs, this one.
pub(super) fn outermost(step: &str) -> &str {
    step.split_once('/').map_or(step, |it| it.0)
}

impl Landed {
    pub fn get(&self, step: &str) -> Option<&Share> {
        self.steps.get(step)
    }

    /// Notes an event of a recipe with this many steps of its own, and reports it if it moves the run on.
    pub fn note(&mut self, event: Event<'_>, steps: usize) -> Option<Report> {
        let (step, words, done) = self.record(event)?;
        let share = self.share(outermost(step));
        // An inner step only shows that its caller is alive, until that one's elements say more.
        let is_inner = outermost(step) != step;
        if is_inner && share.last.elements.is_some() {
            return None;
        }
        let done = done.filter(|_| !is_inner);
        share.signs_of_life += u32::from(done.is_none());
        let signs = f64::from(share.signs_of_life);
        let gain = (done.unwrap_or(signs / (signs + 99.0)) - share.done).max(0.0);
        share.done += gain;
        // Each notification must show more than the last.
        let (total, before) = (steps as f64, self.done);
        self.done = f64::min(before + gain, total);
        let done = if total - self.done < 1e-9 { total } else { self.done };
        let message = format!("step `{step}` {words}");
        (self.done > before).then_some(Report { done, total, message })
    }

    fn share(&mut self, step: &str) -> &mut Share {
        self.steps.entry(step.to_owned()).or_default()
    }

    /// Gives the event's step, what happened to it, and how much of it is done if that is known.
    fn record<'e>(&mut self, event: Event<'e>) -> Option<(&'e str, String, Option<f64>)> {
        let (step, words, done) = match event {
            Event::Started { step } => {
                let share = self.share(&step.id);
                (share.starts, share.last) = (share.starts + 1, Visit::default());
                (step, "started".to_owned(), None)
            }
            Event::Corrected { .. } => return None,
            Event::Throttled { step, .. } => (step, "waits for the rate limit".to_owned(), None),
            Event::Retrying { step, .. } => (step, "is tried again".to_owned(), None),
            Event::Branched { step, .. } => {
                (step, "has failed, and takes an action".to_owned(), None)
            }
            Event::Stopping { step, .. } => (step, "is given time to finish".to_owned(), None),
            Event::Transferred { .. } => return None,
            Event::Pending { step, .. } => (step, "is pending".to_owned(), None),
            Event::Page { step, page, .. } => (step, format!("has page {page}"), None),
            Event::Element { step, ended, total, .. } => {
                self.share(&step.id).last.elements = Some((ended, total));
                // A long fan-out is reported at each fiftieth.
                if ended % total.div_ceil(50) != 0 {
                    return None;
                }
                let done = ended as f64 / (total + 1) as f64;
                (step, format!("has {ended} of {total} elements"), Some(done))
            }
            Event::Skipped { step, reason } => {
                self.share(&step.id).skipped.get_or_insert_with(|| (0, reason.to_owned())).0 += 1;
                (step, "is skipped".to_owned(), Some(1.0))
            }
            Event::Finished { step, reply, .. } | Event::Restored { step, reply, .. } => {
                let share = self.share(&step.id);
                (share.last.has_result, share.left_out) = (true, reply.left_out());
                (step, "is done".to_owned(), Some(1.0))
            }
            Event::Tolerated { step, element: None, .. } => {
                self.share(&step.id).last.is_tolerated = true;
                (step, "failed, which is tolerated".to_owned(), Some(1.0))
            }
            Event::Tolerated { .. } => return None,
        };
        Some((&step.id, words, done))
    }
}
