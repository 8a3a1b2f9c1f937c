//! What a run gives at its end: the result of each step, and the fields of `x-output`.

use agentbind_core::recipe::path::{Facet, Selector};
use agentbind_core::recipe::select::{Gather, Lacking, Nothing};
use serde_json::{Map, Value};

use super::Failure;
use super::program::expression;
use super::results::{Resolved, Results, Scope};
use crate::exact::{self, Exact};
use crate::recipe::checked::Checked;
use crate::recipe::{Cause, OutputInfo};
use crate::transport::Reply;

impl Results<'_> {
    /// The value of a field of `x-output`.
    pub fn output(&self, output: &OutputInfo) -> Result<Checked, Failure> {
        let expression = expression(output.path);
        let first = &expression.paths[0];
        let fail = |reason| {
            let cause = Cause::NoValue { path: output.path, parameter: None, reason, remedy: None };
            Failure { step: self.job.index_of(first.step), ..Failure::of_run(cause) }
        };
        let is_whole = first.parts.is_empty() && first.facet == Facet::Value;
        let is_alone = expression.paths.len() == 1 && expression.fallback.is_none();
        if let Some(whole) = self.get(first.step).filter(|_| is_whole && is_alone) {
            return Ok(whole.clone().into());
        }
        let gather = Gather { lacking: Lacking::Null, ..Gather::default() };
        let Resolved { path, outcome } = Scope::of(self).resolve(&expression, gather, false);
        let has_elements = || {
            let path = path.filter(|it| it.selectors().next().is_some_and(Selector::is_wildcard));
            path.and_then(|it| self.get(it.step)).is_some_and(Reply::has_value)
        };
        let reply = Reply::new(match outcome {
            Ok(found) => found.value,
            Err(Nothing::Misfit(reason)) => return Err(fail(reason)),
            // Every element was tolerated, and so left out.
            Err(Nothing::Gap(_)) if has_elements() => Value::Array(Vec::new()),
            Err(_) => Value::Null,
        });
        let typed =
            output.read.map_or(Ok(None), |read| read(&reply.json, None)).map_err(|error| {
                fail(format!("what is there does not fit the output `{}`: {error}", output.name))
            })?;
        Ok(Checked { reply, typed })
    }
}

/// What a run gives.
pub struct Outputs {
    /// The result of each step that ran, in file order.
    pub(super) steps: Vec<(&'static str, Option<Checked>)>,
    /// The fields of `x-output`.
    pub(super) named: Vec<(&'static str, Option<Checked>)>,
}

impl Outputs {
    /// Moves out the result of the step at `index`, whose tool's output type is `T`.
    pub fn take<T: Exact + 'static>(&mut self, index: usize) -> T {
        self.whole(index).take()
    }

    /// Moves out all that the step at `index` gave.
    #[doc(hidden)]
    pub fn whole(&mut self, index: usize) -> Checked {
        self.steps[index].1.take().expect("a run that succeeds has every result")
    }

    /// Moves out the field of `x-output` at `index`.
    #[doc(hidden)]
    pub fn named(&mut self, index: usize) -> Checked {
        self.named[index].1.take().expect("a run that succeeds has every output")
    }

    pub(crate) fn replies(&self) -> exact::Map<Reply> {
        let steps = self.steps.iter();
        steps.filter_map(|(id, it)| Some(((*id).to_owned(), it.as_ref()?.reply.clone()))).collect()
    }

    /// The fields of `x-output`, or without one the result of each step.
    pub(crate) fn take_output(&mut self) -> Map<String, Value> {
        let fields = if self.named.is_empty() { &mut self.steps } else { &mut self.named };
        fields
            .drain(..)
            .filter_map(|(id, it)| Some((id.to_owned(), it?.reply.into_value())))
            .collect()
    }
}
