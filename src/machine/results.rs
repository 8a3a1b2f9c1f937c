//! The results of a run so far, what an expression finds in them, and the output that they make.

use std::collections::HashMap;

use agentbind_core::plan::{Output, Plan, Step};
use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, Function, INPUT, ITEM, Operand, Path, RESULT, Selector};

use super::setup::{Given, Setup, Stop};
use crate::cause::Cause;
use crate::checked::Checked;
use crate::evaluate::{Cache, Evaluator, Resolved, Starts, Truth};
use crate::exact::{self, Exact};
use crate::hooks::{Read, Recipe};
use crate::json::Json;
use crate::left_out::{LeftOut, ToleratedFailure};
use crate::select::{Found, Gap, Gather, Lacking, Nothing, Reach};
use crate::transport::Reply;
use crate::transport::reply::Lack;

/// The answer to a condition, given what its paths start at.
pub(super) fn judge(condition: &Condition, starts: &dyn Starts) -> Result<Truth, Cause> {
    let answer = Evaluator::new(starts).judge(&condition.test);
    answer.map_err(|reason| Cause::Condition { condition: condition.text.clone(), reason })
}

/// All that the paths of a run can start at, but for an element.
pub(super) struct Results<'a> {
    setup: &'a Setup<'a>,
    recipe: &'a Recipe,
    /// The index of its first step among all those of the run.
    first: usize,
    /// Whether the whole plan runs, so that it has its outputs.
    is_whole: bool,
    indices: HashMap<&'a str, usize>,
    pub input: Reply,
    /// By the index of their step. The caller gave those of the steps that are not to run.
    pub steps: Vec<Option<Checked>>,
    /// In a flow: what stands for a step that has not been visited, and the step that was last.
    unvisited: Option<Reply>,
    last: Option<usize>,
    cache: Cache,
}

impl<'a> Results<'a> {
    pub fn new(setup: &'a Setup<'a>, (recipe, first): (&'a Recipe, usize), given: &Given) -> Self {
        let plan = &recipe.plan;
        let indices = plan.steps.iter().enumerate().map(|(index, it)| (&*it.id, index)).collect();
        let mut steps: Vec<_> = plan.steps.iter().map(|_| None).collect();
        given.parents.iter().for_each(|(index, reply)| steps[*index] = Some(reply.clone().into()));
        let (input, is_whole) =
            (Reply::of(given.input_with_defaults(plan)).with_losses(&given.losses), given.is_whole);
        Self {
            setup,
            recipe,
            first,
            is_whole,
            indices,
            input,
            steps,
            unvisited: None,
            last: None,
            cache: Cache::default(),
        }
    }

    pub fn plan(&self) -> &'a Plan {
        &self.recipe.plan
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.indices.get(id).copied()
    }

    pub fn step(&self, id: &str) -> Option<&'a Step> {
        Some(&self.plan().steps[self.index_of(id)?])
    }

    pub fn get(&self, start: &str) -> Option<&Reply> {
        match start {
            INPUT => Some(&self.input),
            id => self.steps[self.index_of(id)?]
                .as_ref()
                .map(|it| &it.reply)
                .or(self.unvisited.as_ref()),
        }
    }

    /// From now on no path waits for a step.
    pub fn begin_flow(&mut self) {
        self.unvisited = Some(Reply::skipped(Gap::Skipped));
    }

    pub fn keep_visit(&mut self, index: usize, result: Checked) {
        (self.steps[index], self.last) = (Some(result), Some(index));
    }

    /// Whether its output has a field for each step.
    pub fn outputs_steps(&self) -> bool {
        self.outputs().is_empty() && self.plan().start.is_none()
    }

    /// The fields of `x-output`, if the whole plan runs.
    fn outputs(&self) -> &'a [Output] {
        if self.is_whole { &self.plan().outputs } else { &[] }
    }

    /// Whether any of them reads this step.
    pub fn outputs_read(&self, id: &str) -> bool {
        self.outputs().iter().flat_map(|it| it.value.paths()).any(|path| path.step == id)
    }

    /// The output of a plan that has finished, as the result of the step that ran it.
    pub fn as_result(&self) -> Result<Reply, Stop> {
        let named = self.outputs().iter().zip(&self.recipe.read_outputs).map(|(output, read)| {
            let (value, lack) = self.output(output, read.as_ref())?;
            Ok((output.name.clone(), (value.reply, lack)))
        });
        let steps = self.plan().steps.iter().zip(self.steps.iter().flatten());
        let mut left_out = LeftOut::default();
        steps.clone().for_each(|(_, it)| left_out += it.reply.left_out());
        let mut output = Reply::of_output(match self.outputs_steps() {
            true => {
                steps.map(|(step, it)| (step.id.clone(), (it.reply.clone(), Lack::None))).collect()
            }
            false => named.collect::<Result<_, Stop>>()?,
        });
        output.set_left_out(left_out);
        if let Some(last) = self.last.and_then(|it| self.steps[it].as_ref()) {
            output.status = last.reply.status;
            output = last.reply.headers().fold(output, |all, (name, it)| all.with_header(name, it));
        }
        Ok(output)
    }

    /// The results of the steps that ran, with the output unless the run has stopped.
    pub fn finish(self, stop: Option<Stop>) -> (Outputs, Result<(), Stop>) {
        let field = |(output, read): (&Output, &Option<Read>)| {
            let step = whole(output)
                .filter(|_| self.plan().start.is_none())
                .and_then(|id| self.index_of(id));
            Ok(Field {
                name: output.name.clone(),
                step,
                value: Some(self.output(output, read.as_ref())?.0),
            })
        };
        let has_steps = self.outputs_steps();
        let fields = self.outputs().iter().zip(&self.recipe.read_outputs).map(field);
        let (named, outcome) = match stop.map_or_else(|| fields.collect(), Err) {
            Ok(named) => (named, Ok(())),
            Err(stop) => (Vec::new(), Err(stop)),
        };
        let steps = self.steps.into_iter().enumerate().map(|(index, result)| Field {
            name: self.recipe.plan.steps[index].id.clone(),
            step: Some(index),
            value: result.filter(|_| self.setup.steps[index].is_some()),
        });
        (Outputs { steps: steps.collect(), named, has_steps, tolerated: Vec::new() }, outcome)
    }

    /// The status of the reply that a path finds all of, also in the output of an inner plan. It may
    /// decide the variant of the reply's type.
    fn status_of(&self, path: &Path) -> Option<u16> {
        let start = self.get(&path.step).filter(|_| path.facet == Facet::Value)?;
        let found = path.selectors().try_fold(start, |reply, selector| {
            let is_named = |name: &str| matches!(selector, Selector::Key(key) if key == name);
            reply.output_fields().find(|(name, _)| is_named(name)).map(|(_, field)| field)
        });
        found?.status()
    }

    /// The value of a field of `x-output`, and what that does not show.
    fn output(&self, output: &Output, read: Option<&Read>) -> Result<(Checked, Lack), Stop> {
        let expression = &output.value;
        let first = expression.paths().next();
        let fail = |reason| {
            let cause = Cause::NoValue {
                path: expression.text.clone(),
                parameter: None,
                reason,
                remedy: None,
            };
            Stop {
                step: first.and_then(|it| self.index_of(&it.step)).map(|it| self.first + it),
                ..Stop::of_run(cause)
            }
        };
        // In a flow a whole result may be the body of a failure, and so is not of its step's type.
        let whole = whole(output).and_then(|start| self.get(start));
        if let Some(whole) = whole.filter(|_| self.plan().start.is_none()) {
            return Ok((whole.clone().into(), Lack::None));
        }
        let gather = Gather { lacking: Lacking::Null, ..Gather::default() };
        let Resolved { operand, path, outcome } =
            Scope::of(self).resolve(expression, gather, false);
        let has_elements = || {
            let path = path.filter(|it| it.selectors().next().is_some_and(Selector::is_wildcard));
            let own = path.filter(|path| operand.is_some_and(|it| it.path.offset == path.offset));
            own.and_then(|it| self.get(&it.step)).is_some_and(Reply::has_value)
        };
        let of_no_elements = || match operand.and_then(|it| it.function.as_ref()) {
            None => Json::array([]),
            Some(Function::Length) => serde_json::json!(0).into(),
            Some(_) => Json::null(),
        };
        let (value, lack) = match outcome {
            Ok(found) => {
                let is_array =
                    operand.and_then(Operand::plain).is_some() && !found.absent.is_empty();
                let element =
                    |(index, it)| found.absent.binary_search(&index).is_err().then_some(it);
                let elements = found.value.elements().filter(|_| is_array);
                let elements =
                    elements.map(|all| all.into_iter().enumerate().map(element).collect());
                let has_lost = Scope::of(self).has_lost([expression], &found);
                (
                    found.value,
                    if has_lost || is_array {
                        Lack::Parts { elements, has_lost }
                    } else {
                        Lack::None
                    },
                )
            }
            Err(Nothing::Misfit(reason)) => return Err(fail(reason)),
            // Every element was tolerated, and so left out.
            Err(Nothing::Gap(gap)) if has_elements() => (of_no_elements(), Lack::Gap(gap)),
            Err(Nothing::Gap(gap)) => (Json::null(), Lack::Gap(gap)),
            Err(_) => (Json::null(), Lack::Absent),
        };
        let mut reply = Reply::of(value);
        reply.status = operand.and_then(Operand::plain).and_then(|it| self.status_of(it));
        let typed =
            read.map_or(Ok(None), |read| read(&reply.json, reply.status)).map_err(|error| {
                fail(format!("what is there does not fit the output `{}`: {error}", output.name))
            })?;
        Ok((Checked { reply, typed }, lack))
    }
}

/// The step or the input that a field of `x-output` is all of, if there is one.
fn whole(Output { value, .. }: &Output) -> Option<&str> {
    let [Operand { path, function: None, .. }] = &value.operands[..] else { return None };
    (path.parts.is_empty() && path.facet == Facet::Value && value.last().is_some())
        .then_some(&path.step)
}

/// What paths can start at.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub results: &'a Results<'a>,
    /// `$index` and `$item`.
    pub item: Option<(usize, &'a Reply)>,
    /// In an undo, the result of the call that it takes back.
    pub result: Option<&'a Reply>,
}

impl<'a> Scope<'a> {
    pub fn of(results: &'a Results<'a>) -> Self {
        Self { results, item: None, result: None }
    }

    /// What the path starts at, if that is known yet.
    pub fn start(self, path: &Path) -> Option<&'a Reply> {
        match &*path.step {
            ITEM => self.item.map(|it| it.1),
            RESULT => self.result,
            start => self.results.get(start),
        }
    }

    pub fn knows(self, expression: &Expression) -> bool {
        expression.paths().all(|path| self.start(path).is_some())
    }

    /// See [`Evaluator::resolve`].
    pub fn resolve<'p>(
        self,
        expression: &'p Expression,
        gather: Gather,
        takes_null: bool,
    ) -> Resolved<'p> {
        Evaluator::new(&self).resolve(expression, gather, takes_null)
    }

    /// The same for `x-for-each`.
    pub fn resolve_elements(self, each: &Expression) -> Resolved<'_> {
        self.resolve(each, Gather::default(), false)
    }

    /// Whether what these expressions found was made without an element that failed, or whose test was unknown.
    pub fn has_lost<'e>(
        self,
        all: impl IntoIterator<Item = &'e Expression>,
        found: &Found,
    ) -> bool {
        let lost = |it: &Found| it.gap > Some(Gap::Skipped);
        let has_lost = |expression: &Expression| {
            // A text, and a fallback, do not show what their paths left out.
            let own = expression.operands.iter().filter(|it| it.path.has_wildcard());
            let mut own = own.map(|it| Evaluator::new(&self).elements_of(it));
            own.any(|it| it.is_some_and(|it| lost(&it)))
                || expression.paths().any(|path| self.hidden_loss(path).is_some())
        };
        lost(found) || all.into_iter().any(has_lost)
    }

    /// Each part of an inner recipe's output at which a path ends, by the number of its element
    /// under a wildcard. A part of a value inside that output is none.
    pub fn inner_ends(self, path: &Path, found: &Found) -> Vec<(usize, &'a Reply, &'a Lack)> {
        let is_inner = path.step == ITEM
            || self.results.step(&path.step).is_some_and(|it| it.inner().is_some());
        let Some(start) = self.start(path).filter(|it| is_inner && it.has_more_than_a_value())
        else {
            return Vec::new();
        };
        let ways = if path.has_wildcard() { &found.kept[..] } else { &[Vec::new()] };
        let end = |(number, way): (usize, &Vec<usize>)| {
            let (reply, lack) = start.part_at(&path.parts, way, self.item.map(|it| it.0))?;
            Some((number, reply, lack))
        };
        ways.iter().enumerate().filter_map(end).collect()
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
}

impl Starts for Scope<'_> {
    fn reply(&self, path: &Path) -> &Reply {
        self.start(path).expect("a path is followed only once its start is known")
    }

    fn element(&self) -> Option<(usize, &Cache)> {
        self.item.map(|(index, _)| (index, &self.results.cache))
    }

    /// It is `null` among them, or a wildcard left it out on the way to their fan-out.
    fn hidden_loss<'p>(&'p self, path: &'p Path) -> Option<&'p str> {
        let ends = self.inner_ends(path, &Found::default());
        let element = self.item.map(|it| it.0);
        let passes_a_loss =
            |path: &Path| self.start(path).is_some_and(|it| it.passes_a_loss(&path.parts, element));
        if self.gaps_within(path).any(|(_, gap)| gap > Gap::Skipped)
            || passes_a_loss(path)
            || ends.iter().any(|(_, reply, _)| reply.has_lost_a_part())
        {
            return Some(&path.step);
        }
        let mut path = path;
        while path.selectors().next().is_none_or(Selector::is_wildcard) {
            let each = self.results.step(&path.step)?.each.as_ref();
            let source = self.resolve_elements(each.filter(|it| self.knows(it))?);
            path = source.path?;
            let has_key = path.selectors().any(|it| matches!(it, Selector::Key(_)));
            if source.outcome.ok()?.gap > Some(Gap::Skipped) || has_key && passes_a_loss(path) {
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
    /// Whether the output has a field for each step in their place.
    has_steps: bool,
    /// The driver fills this in, since it knows the secrets that a cause must not show.
    pub(crate) tolerated: Vec<ToleratedFailure>,
}

struct Field {
    name: String,
    /// The step whose whole result it is.
    step: Option<usize>,
    value: Option<Checked>,
}

impl Checked {
    /// The result of a step that ran a recipe, given the function that makes that one's output.
    #[doc(hidden)]
    pub fn output<T>(self, finish: fn(&mut Outputs) -> T) -> T {
        let field = |(name, reply): (&str, &Reply)| Field {
            name: name.to_owned(),
            step: None,
            value: Some(reply.clone().into()),
        };
        // It takes from one of the two, by whether the recipe has `x-output`.
        let [steps, named] = [(); 2].map(|()| self.reply.output_fields().map(field).collect());
        finish(&mut Outputs { steps, named, has_steps: false, tolerated: Vec::new() })
    }
}

impl Outputs {
    /// The fields of a recipe's output: the name of each, the step whose whole result it is, and else what reads it.
    pub(crate) fn layout(recipe: &Recipe) -> Vec<(&str, Option<usize>, Option<&Read>)> {
        let plan = &recipe.plan;
        if plan.outputs.is_empty() && plan.start.is_none() {
            return plan
                .steps
                .iter()
                .enumerate()
                .map(|(index, it)| (&*it.id, Some(index), None))
                .collect();
        }
        let step = |it| whole(it).filter(|_| plan.start.is_none()).and_then(|id| plan.index_of(id));
        let fields = plan.outputs.iter().zip(&recipe.read_outputs);
        fields.map(|(output, read)| (&*output.name, step(output), read.as_ref())).collect()
    }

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
        let fields = if self.has_steps { &self.steps } else { &self.named };
        fields.iter().filter_map(|it| Some((&*it.name, it.step, &it.value.as_ref()?.reply)))
    }

    /// Moves out the values of those fields.
    pub(crate) fn take_output(&mut self) -> exact::Map<Json> {
        self.take_fields().into_iter().map(|(name, reply)| (name, reply.json())).collect()
    }

    /// The same, without joining the parts of a fan-out into one text.
    pub(crate) fn take_fields(&mut self) -> exact::Map<Reply> {
        let fields = if self.has_steps { &mut self.steps } else { &mut self.named };
        fields.drain(..).filter_map(|it| Some((it.name, it.value?.reply))).collect()
    }
}
