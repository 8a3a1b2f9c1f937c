//! The condition for which a step of an `async` recipe is polled.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use agentbind_core::recipe::expression::Expression;

use crate::checked::Checked;
use crate::evaluate::Evaluator;
use crate::exact::Exact;
use crate::hooks::Recipe;
use crate::json::Json;
use crate::select::Gather;

/// Calls a step again and again until its result meets a condition.
///
/// The steps of an `async` recipe have an `until` function that makes one, for
/// [`Run::polling`](crate::Run::polling).
#[must_use = "pass it to `Run::polling`"]
pub struct Until {
    pub(super) recipe: Arc<Recipe>,
    pub(super) step: usize,
    pub(super) done: Box<dyn Fn(&Checked) -> bool + Send + Sync>,
    pub(super) every: Option<Duration>,
    pub(super) deadline: Option<Duration>,
}

impl Until {
    /// The pause between a result and the next call. The default is the client's.
    pub fn every(mut self, pause: Duration) -> Self {
        self.every = Some(pause);
        self
    }

    /// How long to poll before the run fails. The default is the client's.
    pub fn deadline(mut self, after: Duration) -> Self {
        self.deadline = Some(after);
        self
    }
}

impl fmt::Debug for Until {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Until")
            .field("step", &self.recipe.plan.steps[self.step].id)
            .field("every", &self.every)
            .field("deadline", &self.deadline)
            .finish_non_exhaustive()
    }
}

/// Polls the step at `step` until each expression finds one of the values beside it.
pub fn until_found(
    recipe: &Arc<Recipe>,
    step: usize,
    tests: Vec<(Expression, Vec<Json>)>,
) -> Until {
    let done = move |result: &Checked| {
        tests.iter().all(|(expression, wanted)| {
            let found =
                Evaluator::new(&result.reply).resolve(expression, Gather::default(), false).outcome;
            !result.reply.json.is_null()
                && found.is_ok_and(|it| it.undecided == 0 && wanted.contains(&it.value))
        })
    };
    Until { recipe: recipe.clone(), step, done: Box::new(done), every: None, deadline: None }
}

/// Polls the step at `step`, whose tool's output type is `T`.
pub fn until<T: Exact + 'static>(
    recipe: &Arc<Recipe>,
    step: usize,
    done: impl Fn(&T) -> bool + Send + Sync + 'static,
) -> Until {
    Until {
        recipe: recipe.clone(),
        step,
        done: Box::new(move |result| result.satisfies(&done)),
        every: None,
        deadline: None,
    }
}
