//! Logs the writes of a run that is dropped, since no host will read of them in a result.

use std::io::{self, Write};
use std::sync::Mutex;

use tracing::Level;

use super::offer::Offer;
use super::progress::Landed;
use crate::lock::lock;

/// When it is dropped, it logs the writes that are still in `landed`: names and counts, and no data.
pub(super) struct Watch<'a> {
    pub offer: &'a Offer,
    pub landed: Mutex<Landed>,
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let (Offer { recipe, writes, .. }, landed) = (self.offer, lock(&self.landed));
        let steps = recipe.plan.steps.iter().zip(writes).filter(|(_, writes)| **writes);
        let facts = steps.filter_map(|(step, _)| {
            let share = landed.get(&step.id).filter(|share| share.has_started)?;
            let words = match (&share.gap, share.elements, share.has_result) {
                (Some(_), ..) => "failed, and may have taken effect".to_owned(),
                (None, None, true) => "wrote".to_owned(),
                (None, None, false) => "may have taken effect".to_owned(),
                (None, Some((ended, total)), has_result) => {
                    let rest = if has_result { "" } else { ", and one more may have taken effect" };
                    format!("was sent for {ended} of its {total} elements{rest}")
                }
            };
            Some(format!("step `{}` {words}", step.id.as_str()))
        });
        let Some(facts) = facts.reduce(|all, fact| all + "; " + &fact) else { return };
        let line = format!("a call of recipe `{}` was cancelled: {facts}", recipe.plan.id);
        if tracing::event_enabled!(target: "agentbind", Level::WARN) {
            tracing::warn!(target: "agentbind", "{line}");
        } else {
            let _ = writeln!(io::stderr(), "{line}");
        }
    }
}
