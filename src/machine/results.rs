//! The results of a run so far, what an expression finds in them, and the output that they make.

use std::collections::HashMap;

use agentbind_core::plan::{Criterion, Output, Schema, Step};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, INPUT, ITEM, Path, Selector};

use super::setup::{Setup, Stop};
use crate::cause::Cause;
use crate::checked::Checked;
use crate::exact::{self, Exact};
use crate::hooks::Read;
use crate::json::Json;
use crate::select::{self, Found, Gap, Gather, Lacking, Nothing, Reach, Truth, select};
use crate::transport::Reply;
use crate::transport::reply::{is_empty_body, is_foreign_body};

/// The answer to a condition, given the reply at which its path starts.
pub(super) fn judge(criterion: &Criterion, reply: &Reply) -> Result<Truth, Cause> {
    let (Criterion { condition, schema, fields }, path) = (criterion, criterion.path());
    // An element may be `null` or `""` in its own right, and only then is it read whole.
    let is_a_value = path.step == INPUT || path.step == ITEM && path.parts.is_empty();
    let is_readable =
        |result: &Json| !is_foreign_body(result, fields) && (is_a_value || !is_empty_body(result));
    select::judge(
        condition,
        reply.reach_if(path, &is_readable),
        schema.as_ref().map(Schema::validator),
    )
    .map_err(|reason| Cause::Condition { condition: condition.text.clone(), reason })
}

/// All that the paths of a run can start at, but for an element.
pub(super) struct Results<'a> {
    setup: &'a Setup<'a>,
    indices: HashMap<&'a str, usize>,
    pub input: Reply,
    /// By the index of their step. The caller gave those of the steps that are not to run.
    pub steps: Vec<Option<Checked>>,
}

impl<'a> Results<'a> {
    pub fn new(setup: &'a Setup<'a>) -> Self {
        let (plan, given) = (setup.plan(), setup.given);
        let indices = plan.steps.iter().enumerate().map(|(index, it)| (&*it.id, index)).collect();
        let mut steps: Vec<_> = plan.steps.iter().map(|_| None).collect();
        given.parents.iter().for_each(|(index, reply)| steps[*index] = Some(reply.clone().into()));
        Self { setup, indices, input: Reply::of(given.input_with_defaults(plan)), steps }
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.indices.get(id).copied()
    }

    pub fn step(&self, id: &str) -> Option<&'a Step> {
        Some(&self.setup.plan().steps[self.index_of(id)?])
    }

    pub fn get(&self, start: &str) -> Option<&Reply> {
        match start {
            INPUT => Some(&self.input),
            id => Some(&self.steps[self.index_of(id)?].as_ref()?.reply),
        }
    }

    /// The fields of `x-output`, if the whole plan runs.
    pub fn outputs(&self) -> &'a [Output] {
        if self.setup.given.is_whole { &self.setup.plan().outputs } else { &[] }
    }

    /// The results of the steps that ran, with the output unless the run has stopped.
    pub fn finish(self, stop: Option<Stop>) -> (Outputs, Result<(), Stop>) {
        let field = |(output, read): (&Output, &Option<Read>)| {
            let step = whole(output).and_then(|id| self.index_of(id));
            Ok(Field {
                name: output.name.clone(),
                step,
                value: Some(self.output(output, read.as_ref())?),
            })
        };
        let fields = self.outputs().iter().zip(&self.setup.recipe.read_outputs).map(field);
        let (named, outcome) = match stop.map_or_else(|| fields.collect(), Err) {
            Ok(named) => (named, Ok(())),
            Err(stop) => (Vec::new(), Err(stop)),
        };
        let steps = self.steps.into_iter().enumerate().map(|(index, result)| Field {
            name: self.setup.plan().steps[index].id.clone(),
            step: Some(index),
            value: result.filter(|_| self.setup.given.parameters[index].is_some()),
        });
        (Outputs { steps: steps.collect(), named }, outcome)
    }

    /// The value of a field of `x-output`.
    fn output(&self, output: &Output, read: Option<&Read>) -> Result<Checked, Stop> {
        let expression = &output.value;
        let first = &expression.paths[0];
        let fail = |reason| {
            let cause = Cause::NoValue {
                path: expression.text.clone(),
                parameter: None,
                reason,
                remedy: None,
            };
            Stop { step: self.index_of(&first.step), ..Stop::of_run(cause) }
        };
        if let Some(whole) = whole(output).and_then(|start| self.get(start)) {
            return Ok(whole.clone().into());
        }
        let gather = Gather { lacking: Lacking::Null, ..Gather::default() };
        let Resolved { path, outcome } = Scope::of(self).resolve(expression, gather, false);
        let has_elements = || {
            let path = path.filter(|it| it.selectors().next().is_some_and(Selector::is_wildcard));
            path.and_then(|it| self.get(&it.step)).is_some_and(Reply::has_value)
        };
        let reply = Reply::of(match outcome {
            Ok(found) => found.value,
            Err(Nothing::Misfit(reason)) => return Err(fail(reason)),
            // Every element was tolerated, and so left out.
            Err(Nothing::Gap(_)) if has_elements() => Json::array([]),
            Err(_) => Json::null(),
        });
        let typed = read.map_or(Ok(None), |read| read(&reply.json, None)).map_err(|error| {
            fail(format!("what is there does not fit the output `{}`: {error}", output.name))
        })?;
        Ok(Checked { reply, typed })
    }
}

/// The step or the input that a field of `x-output` is all of, if there is one.
fn whole(Output { value, .. }: &Output) -> Option<&str> {
    let [path] = &value.paths[..] else { return None };
    (path.parts.is_empty() && path.facet == Facet::Value && value.fallback.is_none())
        .then_some(&path.step)
}

/// What paths can start at.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub results: &'a Results<'a>,
    pub item: Option<&'a Reply>,
}

/// What an expression gives.
pub(super) struct Resolved<'p> {
    /// The path that decided that. `None` if the literal did.
    pub path: Option<&'p Path>,
    pub outcome: Result<Found, Nothing>,
}

impl<'a> Scope<'a> {
    pub fn of(results: &'a Results<'a>) -> Self {
        Self { results, item: None }
    }

    /// What the path starts at, if that is known yet.
    pub fn start(self, path: &Path) -> Option<&'a Reply> {
        if path.step == ITEM { self.item } else { self.results.get(&path.step) }
    }

    pub fn knows(self, expression: &Expression) -> bool {
        expression.paths.iter().all(|path| self.start(path).is_some())
    }

    /// The first value that is neither nothing nor `null`, or else what the last path finds.
    ///
    /// A path with a `?` at its end leaves out each element that would otherwise stop the run or be
    /// made `null`. That includes a `null` unless it `takes_null`.
    pub fn resolve<'p>(
        self,
        expression: &'p Expression,
        gather: Gather,
        takes_null: bool,
    ) -> Resolved<'p> {
        let (mut last, mut gap) = (None, None::<(Gap, _)>);
        for path in &expression.paths {
            let reply = self.start(path).expect("a path is followed only once its start is known");
            let gather = match path.optional_value {
                Some(_) => {
                    Gather { lacking: Lacking::LeaveOut, refuses_null: !takes_null, ..gather }
                }
                None => gather,
            };
            let resolved =
                Resolved { path: Some(path), outcome: select(path, reply.reach(path), gather) };
            match resolved.outcome {
                Ok(Found { ref value, .. }) if value.is_null() => {}
                Err(Nothing::Absent(_)) => {}
                Err(Nothing::Gap(_)) if path.optional_step.is_some() => {}
                Err(Nothing::Gap(reason)) => {
                    gap = gap.filter(|(worst, _)| *worst >= reason).or(Some((reason, path)));
                }
                // A fallback is for what is missing, and must not cover up what is damaged.
                _ => return resolved,
            }
            last = Some(resolved);
        }
        match (&expression.fallback, gap) {
            (Some(literal), _) => {
                let found = Found { value: (&literal.value).into(), ..Found::default() };
                Resolved { path: None, outcome: Ok(found) }
            }
            (None, Some((reason, path))) => {
                Resolved { path: Some(path), outcome: Err(Nothing::Gap(reason)) }
            }
            (None, None) => last.expect("an expression has a path"),
        }
    }

    /// The same for `x-for-each`.
    pub fn resolve_elements(self, each: &Expression) -> Resolved<'_> {
        self.resolve(each, Gather::default(), false)
    }

    /// Each element with no result that a path takes as `null`, since it reads a fan-out whole.
    pub fn gaps_within(self, path: &Path) -> impl Iterator<Item = (usize, Gap)> {
        let whole = self.start(path).filter(|_| path.parts.is_empty());
        let parts = whole.map_or(&[][..], Reply::parts).iter().enumerate();
        parts.filter(|(_, it)| !it.has_value()).filter_map(|(index, it)| match it.reach(path) {
            Reach::Gap(gap) => Some((index, gap)),
            _ => None,
        })
    }

    /// The step with a failed or undecided element that a path to many results does not show: it is
    /// `null` among them, or a wildcard left it out on the way to their fan-out.
    pub fn hidden_loss(self, path: &'a Path) -> Option<&'a str> {
        if self.gaps_within(path).any(|(_, gap)| gap > Gap::Skipped) {
            return Some(&path.step);
        }
        let mut path = path;
        while path.selectors().next().is_none_or(Selector::is_wildcard) {
            let each = self.results.step(&path.step)?.each.as_ref();
            let source = self.resolve_elements(each.filter(|it| self.knows(it))?);
            path = source.path?;
            if source.outcome.ok()?.gap > Some(Gap::Skipped) {
                return Some(&path.step);
            }
        }
        None
    }
}

/// What a run gives.
pub struct Outputs {
    /// The result of each step that ran, in file order.
    steps: Vec<Field>,
    /// The fields of `x-output`.
    named: Vec<Field>,
}

struct Field {
    name: String,
    /// The step whose whole result it is.
    step: Option<usize>,
    value: Option<Checked>,
}

impl Outputs {
    /// Moves out the result of the step at `index`, whose tool's output type is `T`.
    pub fn take<T: Exact + 'static>(&mut self, index: usize) -> T {
        self.whole(index).take()
    }

    /// Moves out all that the step at `index` gave.
    #[doc(hidden)]
    pub fn whole(&mut self, index: usize) -> Checked {
        self.steps[index].value.take().expect("a run that succeeds has every result")
    }

    /// Moves out the field of `x-output` at `index`.
    #[doc(hidden)]
    pub fn named(&mut self, index: usize) -> Checked {
        self.named[index].value.take().expect("a run that succeeds has every output")
    }

    pub(crate) fn replies(&self) -> exact::Map<Reply> {
        let steps = self.steps.iter();
        steps.filter_map(|it| Some((it.name.clone(), it.value.as_ref()?.reply.clone()))).collect()
    }

    /// The fields of `x-output`, or without one the result of each step. Each has its name, and the
    /// step whose whole result it is.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&str, Option<usize>, &Reply)> {
        let fields = if self.named.is_empty() { &self.steps } else { &self.named };
        fields.iter().filter_map(|it| Some((&*it.name, it.step, &it.value.as_ref()?.reply)))
    }

    /// Moves out the values of those fields.
    pub(crate) fn take_output(&mut self) -> exact::Map<Json> {
        self.take_fields().into_iter().map(|(name, reply)| (name, reply.json())).collect()
    }

    /// The same, without joining the parts of a fan-out into one text.
    pub(crate) fn take_fields(&mut self) -> exact::Map<Reply> {
        let fields = if self.named.is_empty() { &mut self.steps } else { &mut self.named };
        fields.drain(..).filter_map(|it| Some((it.name, it.value?.reply))).collect()
    }
}
