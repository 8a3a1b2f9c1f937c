//! The polling flags, and the conditions that they give to a run.

use std::collections::BTreeMap;
use std::sync::Arc;

use agentbind::__private::{self, until_found};
use agentbind::recipe::Until;
use agentbind_build::internal::plan::Recipe;

use super::condition::Condition;
use crate::failure::{Failure, Outcome};

#[derive(clap::Args)]
#[group(id = "polling")]
#[command(next_help_heading = "Polling")]
pub struct Flags {
    /// Poll until a path has this value, as in status.state=done
    #[arg(long, value_name = "PATH=VALUE")]
    until: Vec<String>,
}

impl Flags {
    pub fn is_given(&self) -> bool {
        !self.until.is_empty()
    }

    /// One for each step that is polled.
    pub fn conditions(
        &self,
        plan: &Recipe,
        recipe: &Arc<__private::Recipe>,
        is_timed: bool,
    ) -> Outcome<Vec<Until>> {
        if plan.model.is_workflow() && !self.until.is_empty() {
            return Err(Failure::usage(
                "`--until` cannot poll a step of a workflow; give it criteria and a `retry` action",
            ));
        }
        if is_timed && self.until.is_empty() && plan.calls().all(|step| step.until.is_empty()) {
            return Err(Failure::usage(
                "`--poll-every` and `--deadline` need `--until`, or a step with `x-until`",
            ));
        }
        let mut by_step = BTreeMap::<_, Vec<_>>::new();
        for flag in &self.until {
            let misuse = |reason| Failure::usage(format!("cannot use `--until`: {reason}"));
            let condition = Condition::parse(flag, plan).map_err(misuse)?;
            let others = by_step.entry(condition.step).or_default();
            others.iter().try_for_each(|other| condition.check_beside(other)).map_err(misuse)?;
            others.push(condition);
        }
        let polled = |(step, all): (usize, Vec<Condition>)| {
            until_found(recipe, step, all.into_iter().map(Condition::into_test).collect())
        };
        Ok(by_step.into_iter().map(polled).collect())
    }
}
