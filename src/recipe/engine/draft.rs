//! The arguments of one step, from its caller's share to those of each of its calls.

use agentbind_core::recipe::condition::Truth;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{ITEM, Path};
use agentbind_core::recipe::reach::{Gap, kind};
use agentbind_core::recipe::select::{Found, Gather, Lacking, Nothing};
use agentbind_core::remove_key;
use serde_json::{Map, Value};

use super::admission::Admission;
use super::alignment::Arrays;
use super::program::{Program, Setter};
use super::results::{Resolved, Results, Scope};
use super::setting::Setting;
use crate::recipe::{Cause, LeftOut};
use crate::transport::Reply;

/// The arguments of a step, as far as they are known.
pub(super) struct Draft<'a> {
    pub admission: Admission<'a>,
    program: &'a Program,
    pub arguments: Filling,
    /// The setters that have yet to set their parameters.
    pending: Vec<&'a Setter>,
    /// How many conditions have been passed.
    passed: usize,
    pub stage: Stage,
}

/// Arguments that setters fill in, and what those left out.
#[derive(Default)]
pub(super) struct Filling {
    pub value: Value,
    pub left_out: LeftOut,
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
    fn for_want_of(path: &Path<'_>, gap: Gap) -> Self {
        Self { gap, reason: format!("it reads `{}`, which {}", path.text, gap.words()) }
    }
}

impl<'a> Draft<'a> {
    /// `parameters` are the caller's.
    pub fn new(
        admission: Admission<'a>,
        program: &'a Program,
        mut parameters: Map<String, Value>,
        fixed: Map<String, Value>,
    ) -> Result<Self, Cause> {
        // Holding their places keeps the order the same, whichever parent finishes first.
        parameters.extend(
            program.setters.iter().map(|it| (it.mapping.keys()[0].to_owned(), Value::Null)),
        );
        parameters.extend(fixed);
        let mut arguments = Filling { value: parameters.into(), ..Filling::default() };
        let is_mapped =
            |keys: &[&str]| program.setters.iter().any(|it| keys.starts_with(it.mapping.keys()));
        if let Some(paging) = admission.step.paging().filter(|it| !is_mapped(it.parameter)) {
            paging.start(&mut arguments.value);
        }
        let pending = program.setters.iter().collect();
        let draft =
            Self { admission, program, arguments, pending, passed: 0, stage: Stage::Waiting };
        draft.check().map(|()| draft)
    }

    fn check(&self) -> Result<(), Cause> {
        let pending: Vec<_> = self.pending.iter().map(|it| it.mapping.keys()[0]).collect();
        self.admission.check(&self.arguments.value, &pending)
    }

    /// Takes in the results that are known. Nothing fails while the step may yet be skipped.
    pub fn advance(&mut self, results: &Results<'_>) -> Result<(), Cause> {
        let scope = Scope::of(results);
        match self.is_to_run(scope)? {
            None => return Ok(()),
            Some(Err(skip)) => {
                self.stage = Stage::Skipped(skip);
                return Ok(());
            }
            Some(Ok(())) => {}
        }
        let is_known = |path: &Path<'_>| path.step == ITEM || scope.start(path).is_some();
        let paths = self.pending.iter().flat_map(|it| it.paths());
        let is_complete = paths.chain(self.program.element_paths()).all(is_known);
        // Nested fields wait for the rest, so that their order is always the same.
        let is_due = |it: &mut &Setter| {
            !it.reads_the_item()
                && (is_complete || it.mapping.keys().len() == 1 && it.paths().all(is_known))
        };
        let due: Vec<_> = self.pending.extract_if(.., is_due).collect();
        if let Some(skip) = self.arguments.fill(&due, scope, self.admission)? {
            self.stage = Stage::Skipped(skip);
            return Ok(());
        } else if !due.is_empty() {
            self.check()?;
        }
        if is_complete {
            self.stage = match &self.program.each {
                Some(each) => self.elements(scope, each)?,
                None => Stage::Whole,
            };
        }
        Ok(())
    }

    /// `None` until that is known.
    fn is_to_run(&mut self, scope: Scope<'_>) -> Result<Option<Result<(), Skip>>, Cause> {
        for test in self.program.when.iter().filter(|it| !it.reads_the_item()).skip(self.passed) {
            let Some(reply) = scope.start(test.path()) else { return Ok(None) };
            let truth = match scope.hidden_loss(test.path()) {
                Some(step) => Truth::without_an_element_of(step),
                None => test.judge(reply)?,
            };
            let (gap, answer) = match truth {
                Truth::True => {
                    self.passed += 1;
                    continue;
                }
                Truth::False => (Gap::Skipped, "false".to_owned()),
                Truth::Unknown(why) => (Gap::Undecided, format!("unknown, as {why}")),
            };
            let reason = format!("`{}` is {answer}", test.written.text);
            return Ok(Some(Err(Skip { gap, reason })));
        }
        let job = self.admission.job;
        let has_gaps =
            |path: &Path<'_>| job.index_of(path.step).is_some_and(|it| job.steps[it].has_gaps);
        let expressions =
            self.pending.iter().flat_map(|it| it.expressions()).chain(&self.program.each);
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

    fn elements(&mut self, scope: Scope<'_>, each: &Expression<'static>) -> Result<Stage, Cause> {
        let Resolved { path, outcome } = scope.resolve_elements(each);
        let stop = |reason, with_mark: Option<&str>| {
            let remedy =
                path.zip(with_mark).map(|(path, it)| format!("with `{}?` {it}", path.text));
            Err(Cause::NoValue { path: each.text, parameter: None, reason, remedy })
        };
        let outcome = match outcome {
            Ok(Found { value: Value::Null, .. }) => Err(Nothing::Absent("it is null".to_owned())),
            other => other,
        };
        let items = match (outcome, path) {
            (Ok(Found { value: Value::Array(items), lacking, .. }), _) => {
                self.arguments.left_out.lacking += lacking;
                items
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
        let mut items: Vec<_> = items.into_iter().map(Reply::new).collect();
        for (index, gap) in path.into_iter().flat_map(|path| scope.gaps_within(path)) {
            items[index] = Reply::skipped(gap);
        }
        Ok(Stage::Elements(items))
    }

    /// Why an element gets no call, if it is a gap or fails its conditions.
    pub fn passes_over(&self, item: &Reply) -> Result<Option<Gap>, Cause> {
        let mut gap = item.skipped_for();
        for test in self.program.when.iter().filter(|it| it.reads_the_item() && item.has_value()) {
            match test.judge(item) {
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

    /// The arguments of the call for an element that has passed, or why there is none after all.
    pub fn of_element(
        &self,
        item: &Reply,
        results: &Results<'_>,
    ) -> Result<Result<Filling, Gap>, Cause> {
        let (value, arrays) = (self.arguments.value.clone(), self.arguments.arrays.clone());
        let mut arguments = Filling { value, arrays, ..Filling::default() };
        let skip =
            arguments.fill(&self.pending, Scope { results, item: Some(item) }, self.admission)?;
        Ok(skip.map_or(Ok(arguments), |skip| Err(skip.gap)))
    }
}

impl Filling {
    /// Has each setter set its parameter. A skip goes before any error, since nothing is sent.
    fn fill(
        &mut self,
        setters: &[&Setter],
        scope: Scope<'_>,
        step: Admission<'_>,
    ) -> Result<Option<Skip>, Cause> {
        let mut outcome = Ok(None);
        for setter in setters {
            let (keys, parameter) = (setter.mapping.keys(), setter.mapping.parameter);
            match setter.evaluate(scope, step) {
                Ok(Setting::Skip(gap, path)) => return Ok(Some(Skip::for_want_of(path, gap))),
                Ok(Setting::Value(found, path)) => {
                    if let Some(path) = path.filter(|_| step.step.input_map.len() > 1) {
                        let is_aligned = self.arrays.add(parameter, (path, &found), scope);
                        outcome = outcome.and(is_aligned.map(|()| None));
                    }
                    self.left_out.cut += found.cut;
                    self.left_out.lacking += found.lacking;
                    *keys.iter().fold(&mut self.value, |place, key| &mut place[*key]) = found.value;
                }
                Ok(Setting::LeftOut) if self.value[keys[0]].is_null() => {
                    self.value.as_object_mut().and_then(|all| remove_key(all, keys[0]));
                }
                Ok(Setting::LeftOut) => {}
                Err(cause) => outcome = outcome.and(Err(cause)),
            }
        }
        outcome
    }
}
