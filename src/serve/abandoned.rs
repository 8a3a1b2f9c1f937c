//! Logs the writes of a run that is dropped, since no host will read of them in a result.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use tracing::Level;

use super::offer::Offer;
use super::progress::{Landed, Visit};
use crate::lock::lock;

/// When it is dropped, it logs the writes that are still in `landed`: names and counts, and no data.
pub(super) struct Watch {
    pub offer: Arc<Offer>,
    pub landed: Arc<Mutex<Landed>>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        let (Offer { recipe, steps, writes, .. }, landed) = (&*self.offer, lock(&self.landed));
        let facts = writes.iter().filter_map(|&index| {
            let id = &steps[index].id;
            let share = landed.get(id).filter(|share| share.starts > 0)?;
            let Visit { has_result, is_tolerated, elements } = share.last;
            let words = match (elements, has_result) {
                _ if is_tolerated => "failed, and may have taken effect".to_owned(),
                (None, true) => "wrote".to_owned(),
                (None, false) => "may have taken effect".to_owned(),
                (Some((ended, total)), _) => {
                    let rest = if has_result { "" } else { ", and one more may have taken effect" };
                    format!("was sent for {ended} of its {total} elements{rest}")
                }
            };
            Some(match share.starts {
                1 => format!("step `{id}` {words}"),
                starts => format!("step `{id}` started {starts} times, and the last time {words}"),
            })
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
