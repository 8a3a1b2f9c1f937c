//! What a run gives at its end: the result of each step, and the fields of `x-output`.

use agentbind_core::recipe::path::Facet;
use serde_json::{Map, Value};

use super::Failure;
use super::program::{Scope, no_value, path};
use super::results::Results;
use crate::exact::{self, Exact};
use crate::recipe::checked::Checked;
use crate::recipe::{Cause, OutputInfo};
use crate::transport::Reply;

impl Results<'_> {
    /// The value of a field of `x-output`.
    pub fn output(&self, output: &OutputInfo) -> Result<Checked, Failure> {
        let path = path(output.path);
        let fail = |cause| Failure { step: self.job.index_of(path.step), ..Failure::of_run(cause) };
        if let Some(whole) =
            self.get(path.step).filter(|_| path.parts.is_empty() && path.facet == Facet::Value)
        {
            return Ok(whole.clone().into());
        }
        let reply = Reply::new(match Scope::of(self).find(&path, None) {
            Ok(value) => value,
            Err(miss) if miss.is_misfit => return Err(fail(no_value(&path)(miss))),
            Err(miss) if miss.is_absent => Value::Null,
            Err(_) => Value::Array(Vec::new()),
        });
        let typed =
            output.read.map_or(Ok(None), |read| read(&reply.json, None)).map_err(|error| {
                let reason =
                    format!("what is there does not fit the output `{}`: {error}", output.name);
                fail(Cause::NoValue { path: output.path, reason })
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
    pub fn whole(&mut self, index: usize) -> Checked {
        self.steps[index].1.take().expect("a run that succeeds has every result")
    }

    /// Moves out the field of `x-output` at `index`.
    pub fn named(&mut self, index: usize) -> Checked {
        self.named[index].1.take().expect("a run that succeeds has every output")
    }

    pub(crate) fn take_only<T: Exact + 'static>(&mut self) -> T {
        let index = self.steps.iter().position(|(_, reply)| reply.is_some());
        self.take(index.unwrap_or_default())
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
