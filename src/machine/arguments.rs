//! The arguments of one step, from its caller's share to those of each of its calls.

use agentbind_core::plan::Setter;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{ITEM, Path};
use serde_json::{Map, Value};

use super::alignment::Arrays;
use super::checks::{Checks, object};
use super::results::{Resolved, Results, Scope, judge};
use super::setting::{Setting, evaluate};
use super::setup::{Position, Setup, Stop};
use crate::cause::Cause;
use crate::json::Json;
use crate::left_out::LeftOut;
use crate::paging;
use crate::select::{Found, Gap, Gather, Lacking, Nothing, Truth, kind};
use crate::transport::Reply;

/// The arguments of a step, as far as they are known.
pub(super) struct Draft<'a> {
    index: usize,
    pub checks: Checks<'a>,
    arguments: Filling,
    /// The setters that have yet to set their parameters.
    pending: Vec<&'a Setter>,
    /// How many conditions have been passed.
    passed: usize,
    pub stage: Stage,
}

/// Arguments that setters fill in, and what those left out.
#[derive(Default)]
struct Filling {
    value: Json,
    left_out: LeftOut,
    arrays: Arrays,
}

pub(super) enum Stage {
    Waiting,
    Skipped(Skip),
    /// It makes one call.
    Whole,
    /// It makes one for each of these that is not skipped.
    Elements(Vec<Reply>),
}

/// Why a step makes no call.
pub(super) struct Skip {
    pub gap: Gap,
    pub reason: String,
}

impl Skip {
    fn for_want_of(path: &Path, gap: Gap) -> Self {
        Self { gap, reason: format!("it reads `{}`, which {}", path.text, gap.words()) }
    }
}

impl<'a> Draft<'a> {
    /// `parameters` are the caller's.
    pub fn new(setup: &'a Setup<'a>, index: usize, parameters: &Json) -> Result<Self, Cause> {
        let checks = Checks::new(setup, index);
        let (step, none) = (checks.step, Json::from(Value::Object(Map::new())));
        let given = if parameters.is_null() { &none } else { parameters };
        checks.check_parameters(&given.to_value())?;
        let mut parameters = object(given)?;
        // Holding their places keeps the order the same, whichever parent finishes first.
        parameters.extend(step.setters.iter().map(|it| (it.keys()[0].to_owned(), Json::null())));
        parameters.extend(step.fixed.iter().map(|(name, it)| (name.clone(), it.into())));
        let mut arguments = Filling { value: Json::object(parameters), ..Filling::default() };
        let is_mapped = |keys: &[String]| step.setters.iter().any(|it| keys.starts_with(it.keys()));
        if let Some(paging) = step.paging().filter(|it| !is_mapped(&it.parameter)) {
            paging::start(paging, &mut arguments.value);
        }
        let pending = step.setters.iter().collect();
        let draft = Self { index, checks, arguments, pending, passed: 0, stage: Stage::Waiting };
        draft.check().map(|()| draft)
    }

    fn check(&self) -> Result<(), Cause> {
        let pending: Vec<_> = self.pending.iter().map(|it| it.keys()[0].as_str()).collect();
        self.checks.check(&self.arguments.value, &pending)
    }

    /// Those of its only call.
    pub fn arguments(&self) -> Json {
        self.arguments.value.clone()
    }

    pub fn left_out(&self) -> LeftOut {
        self.arguments.left_out.clone()
    }

    /// Takes in the results that are known, and says how many calls the step has turned out to make.
    pub fn advance(&mut self, results: &Results<'_>, room: usize) -> Result<usize, Stop> {
        if !matches!(self.stage, Stage::Waiting) {
            return Ok(0);
        }
        self.fill(results).map_err(Stop::at(self.index))?;
        self.plan_calls(results, room)
    }

    /// How many calls a step makes. It marks the elements that get none, and checks the arguments of
    /// the others, as far as the run has `room` for them.
    fn plan_calls(&mut self, results: &Results<'_>, room: usize) -> Result<usize, Stop> {
        let mut items = match &mut self.stage {
            Stage::Elements(items) => std::mem::take(items),
            other => return Ok(usize::from(matches!(other, Stage::Whole))),
        };
        let step = self.index;
        let at = |index| Stop::in_call(step, Position::element(index));
        for (index, item) in items.iter_mut().enumerate() {
            if let Some(gap) = self.passes_over(item).map_err(at(index))? {
                *item = Reply::skipped(gap);
            }
        }
        let count = items.iter().filter(|it| it.has_value()).count();
        if let Some(limit) = self.checks.step.max_items.filter(|&limit| count > limit) {
            return Err(Stop::at(step)(Cause::TooManyItems { count, limit }));
        }
        let mut calls = 0;
        for (index, item) in items.iter_mut().enumerate().filter(|(_, it)| it.has_value()) {
            match self.of_element(item, results).map_err(at(index))? {
                Err(gap) => *item = Reply::skipped(gap),
                Ok(arguments) => {
                    calls += 1;
                    self.arguments.left_out += arguments.left_out;
                    if calls <= room {
                        self.checks.check(&arguments.value, &[]).map_err(at(index))?;
                    }
                }
            }
        }
        self.stage = Stage::Elements(items);
        Ok(calls)
    }

    /// Nothing fails while the step may yet be skipped.
    fn fill(&mut self, results: &Results<'_>) -> Result<(), Cause> {
        let scope = Scope::of(results);
        match self.is_to_run(scope)? {
            None => return Ok(()),
            Some(Err(skip)) => {
                self.stage = Stage::Skipped(skip);
                return Ok(());
            }
            Some(Ok(())) => {}
        }
        let is_known = |path: &Path| path.step == ITEM || scope.start(path).is_some();
        let paths = self.pending.iter().flat_map(|it| it.paths());
        let is_complete = paths.chain(self.checks.step.element_paths()).all(is_known);
        // Nested fields wait for the rest, so that their order is always the same.
        let is_due = |it: &mut &Setter| {
            !it.reads_the_item()
                && (is_complete || it.keys().len() == 1 && it.paths().all(is_known))
        };
        let due: Vec<_> = self.pending.extract_if(.., is_due).collect();
        if let Some(skip) = self.arguments.fill(&due, scope, self.checks)? {
            self.stage = Stage::Skipped(skip);
            return Ok(());
        } else if !due.is_empty() {
            self.check()?;
        }
        if is_complete {
            self.stage = match &self.checks.step.each {
                Some(each) => self.elements(scope, each)?,
                None => Stage::Whole,
            };
        }
        Ok(())
    }

    /// `None` until that is known.
    fn is_to_run(&mut self, scope: Scope<'_>) -> Result<Option<Result<(), Skip>>, Cause> {
        for test in self.checks.step.when.iter().filter(|it| !it.reads_the_item()).skip(self.passed)
        {
            let Some(reply) = scope.start(test.path()) else { return Ok(None) };
            let truth = match scope.hidden_loss(test.path()) {
                Some(step) => Truth::without_an_element_of(step),
                None => judge(test, reply)?,
            };
            let (gap, answer) = match truth {
                Truth::True => {
                    self.passed += 1;
                    continue;
                }
                Truth::False => (Gap::Skipped, "false".to_owned()),
                Truth::Unknown(why) => (Gap::Undecided, format!("unknown, as {why}")),
            };
            let reason = format!("`{}` is {answer}", test.condition.text);
            return Ok(Some(Err(Skip { gap, reason })));
        }
        let has_gaps = |path: &Path| scope.results.step(&path.step).is_some_and(|it| it.has_gaps);
        let expressions =
            self.pending.iter().flat_map(|it| it.expressions()).chain(&self.checks.step.each);
        let mut is_settled = true;
        for expression in
            expressions.filter(|it| !it.reads_the_item() && it.needed_paths().any(has_gaps))
        {
            if !scope.knows(expression) {
                is_settled = false;
                continue;
            }
            let gather = Gather { lacking: Lacking::LeaveOut, ..Gather::default() };
            if let Resolved { path: Some(path), outcome: Err(Nothing::Gap(gap)) } =
                scope.resolve(expression, gather, false)
                && path.optional_step.is_none()
            {
                return Ok(Some(Err(Skip::for_want_of(path, gap))));
            }
        }
        Ok(is_settled.then_some(Ok(())))
    }

    fn elements(&mut self, scope: Scope<'_>, each: &Expression) -> Result<Stage, Cause> {
        let Resolved { path, outcome } = scope.resolve_elements(each);
        let stop = |reason, with_mark: Option<&str>| {
            let remedy =
                path.zip(with_mark).map(|(path, it)| format!("with `{}?` {it}", path.text));
            Err(Cause::NoValue { path: each.text.clone(), parameter: None, reason, remedy })
        };
        let outcome = match outcome {
            Ok(Found { value, .. }) if value.is_null() => {
                Err(Nothing::Absent("it is null".to_owned()))
            }
            other => other,
        };
        let items = match (outcome, path) {
            (Ok(Found { value, lacking, .. }), _) if value.is_array() => {
                self.arguments.left_out.lacking += lacking;
                value.elements().unwrap_or_default()
            }
            (Ok(Found { value, .. }), _) => {
                return stop(
                    format!("it is {}, and `x-for-each` takes an array", kind(&value)),
                    None,
                );
            }
            (Err(Nothing::Gap(gap)), Some(path)) if path.optional_step.is_none() => {
                return Ok(Stage::Skipped(Skip::for_want_of(path, gap)));
            }
            (Err(Nothing::Gap(_)), _) => Vec::new(),
            (Err(Nothing::Absent(_)), Some(path)) if path.optional_value.is_some() => Vec::new(),
            (Err(Nothing::Absent(reason)), _) => {
                return stop(reason, Some("the step would have no elements"));
            }
            (Err(Nothing::Incomplete(reason)), _) => {
                return stop(reason, Some("such elements would be left out"));
            }
            (Err(Nothing::Misfit(reason)), _) => return stop(reason, None),
        };
        // Over all the results of another fan-out, each gap stays one, so that the two line up.
        let mut items: Vec<_> = items.into_iter().map(Reply::of).collect();
        for (index, gap) in path.into_iter().flat_map(|path| scope.gaps_within(path)) {
            items[index] = Reply::skipped(gap);
        }
        Ok(Stage::Elements(items))
    }

    /// Why an element gets no call, if it is a gap or fails its conditions.
    fn passes_over(&self, item: &Reply) -> Result<Option<Gap>, Cause> {
        let mut gap = item.skipped_for();
        for test in
            self.checks.step.when.iter().filter(|it| it.reads_the_item() && item.has_value())
        {
            match judge(test, item) {
                Ok(Truth::True) => {}
                Ok(Truth::False) => return Ok(Some(Gap::Skipped)),
                Ok(Truth::Unknown(_)) => gap = Some(Gap::Undecided),
                // It may rely on the one before it, which did not hold.
                Err(_) if gap.is_some() => {}
                Err(cause) => return Err(cause),
            }
        }
        Ok(gap)
    }

    /// The arguments of the call for an element, or why it gets none.
    pub fn arguments_of(
        &self,
        element: usize,
        results: &Results<'_>,
    ) -> Result<Result<Json, Gap>, Cause> {
        let Stage::Elements(items) = &self.stage else { unreachable!("it fans out") };
        match items[element].skipped_for() {
            Some(gap) => Ok(Err(gap)),
            None => Ok(self.of_element(&items[element], results)?.map(|it| it.value)),
        }
    }

    /// The same for an element that has passed its conditions.
    fn of_element(
        &self,
        item: &Reply,
        results: &Results<'_>,
    ) -> Result<Result<Filling, Gap>, Cause> {
        let (value, arrays) = (self.arguments.value.clone(), self.arguments.arrays.clone());
        let mut arguments = Filling { value, arrays, ..Filling::default() };
        let skip =
            arguments.fill(&self.pending, Scope { results, item: Some(item) }, self.checks)?;
        Ok(skip.map_or(Ok(arguments), |skip| Err(skip.gap)))
    }
}

impl Filling {
    /// Has each setter set its parameter. A skip goes before any error, since nothing is sent.
    fn fill(
        &mut self,
        setters: &[&Setter],
        scope: Scope<'_>,
        step: Checks<'_>,
    ) -> Result<Option<Skip>, Cause> {
        let mut outcome = Ok(None);
        for setter in setters {
            let (keys, parameter) = (setter.keys(), &*setter.parameter);
            match evaluate(setter, scope, step) {
                Ok(Setting::Skip(gap, path)) => return Ok(Some(Skip::for_want_of(path, gap))),
                Ok(Setting::Value(found, path)) => {
                    if let Some(path) = path.filter(|_| step.step.setters.len() > 1) {
                        let is_aligned = self.arrays.add(parameter, (path, &found), scope);
                        outcome = outcome.and(is_aligned.map(|()| None));
                    }
                    self.left_out.cut += found.cut;
                    self.left_out.lacking += found.lacking;
                    self.value = self.value.with(keys, found.value);
                }
                Ok(Setting::LeftOut) if self.value.get(&keys[0]).is_some_and(|it| it.is_null()) => {
                    self.value = self.value.without(&keys[0]);
                }
                Ok(Setting::LeftOut) => {}
                Err(cause) => outcome = outcome.and(Err(cause)),
            }
        }
        outcome
    }
}
