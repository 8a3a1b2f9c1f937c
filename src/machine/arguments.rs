//! The arguments of one step, from its caller's share to those of each of its calls.

use agentbind_core::plan::{Action, Key, Setter};
use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{ITEM, Operand, Path, RESULT, Selector};
use serde_json::{Map, Value};

use super::alignment::Arrays;
use super::body;
use super::checks::{Checks, object};
use super::results::{Results, Scope, judge};
use super::setting::{Setting, evaluate};
use super::setup::{Position, Setup, Stop};
use crate::cause::Cause;
use crate::evaluate::{Resolved, Truth};
use crate::json::Json;
use crate::left_out::LeftOut;
use crate::paging;
use crate::select::{Found, Gap, Gather, Lacking, Nothing, kind};
use crate::transport::Reply;

/// The arguments of a step, as far as they are known.
pub(super) struct Draft<'a> {
    index: usize,
    pub checks: Checks<'a>,
    arguments: Filling<'a>,
    /// The setters that have yet to set their parameters.
    pending: Vec<&'a Setter>,
    /// How many conditions have been passed.
    passed: usize,
    /// The text with which its calls are proposed, if they need approval. It fails only if there is a call.
    pub approval: Option<Result<String, Cause>>,
    pub stage: Stage,
}

/// Arguments that setters fill in, and what those left out.
#[derive(Clone, Default)]
struct Filling<'a> {
    value: Json,
    left_out: LeftOut,
    arrays: Arrays,
    /// The parameters that were made without an element that failed, or whose test was unknown.
    losses: Vec<String>,
    /// How many setters have had their turn, and those of them that set nothing.
    done: usize,
    unset: Vec<&'a Setter>,
}

pub(super) enum Stage {
    Waiting,
    Skipped(Skip),
    /// It makes one call.
    Whole,
    /// It makes one for each of these that is not skipped.
    Elements(Vec<Reply>),
}

impl Stage {
    /// How many elements it has. The only call of a step counts as one.
    pub fn len(&self) -> usize {
        match self {
            Self::Waiting | Self::Skipped(_) => 0,
            Self::Whole => 1,
            Self::Elements(items) => items.len(),
        }
    }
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
        let named = step.setters.iter().filter(|it| it.target.is_none());
        parameters.extend(named.map(|it| (it.name().to_owned(), Json::null())));
        parameters.extend(step.fixed.iter().map(|(name, it)| (name.clone(), it.into())));
        let mut arguments = Filling { value: Json::object(parameters), ..Filling::default() };
        let is_mapped = |keys: &[String]| {
            let leads_there =
                |it: &Setter| it.names().eq(keys.iter().take(it.inner_keys().len() + 1));
            step.setters.iter().any(leads_there)
        };
        if let Some(paging) = step.paging().filter(|it| !is_mapped(&it.parameter)) {
            paging::start(paging, &mut arguments.value);
        }
        let pending = step.setters.iter().collect();
        let (approval, stage) = (None, Stage::Waiting);
        let draft = Self { index, checks, arguments, pending, passed: 0, approval, stage };
        draft.check().map(|()| draft)
    }

    fn check(&self) -> Result<(), Cause> {
        let pending: Vec<_> = self.pending.iter().map(|it| it.name()).collect();
        self.checks.check(&self.arguments.value, &pending)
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
            Stage::Whole => {
                return self
                    .check_undo(Scope::of(results))
                    .map(|()| 1)
                    .map_err(Stop::at(self.index));
            }
            _ => return Ok(0),
        };
        let step = self.index;
        let at = |index| Stop::in_call(step, Position::element(index));
        for (index, item) in items.iter_mut().enumerate() {
            if let Some(gap) = self
                .passes_over(Scope { item: Some((index, item)), ..Scope::of(results) })
                .map_err(at(index))?
            {
                *item = Reply::skipped(gap);
            }
        }
        let count = items.iter().filter(|it| it.has_value()).count();
        if let Some(limit) = self.checks.step.max_items.filter(|&limit| count > limit) {
            return Err(Stop::at(step)(Cause::TooManyItems { count, limit }));
        }
        let mut calls = 0;
        for (index, item) in items.iter_mut().enumerate().filter(|(_, it)| it.has_value()) {
            match self.of_element((index, item), results).map_err(at(index))? {
                Err(gap) => *item = Reply::skipped(gap),
                Ok(arguments) => {
                    calls += 1;
                    self.arguments.left_out += arguments.left_out;
                    if calls <= room {
                        self.checks.check(&arguments.value, &[]).map_err(at(index))?;
                        let scope = Scope { item: Some((index, item)), ..Scope::of(results) };
                        self.check_undo(scope).map_err(at(index))?;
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
        let is_known =
            |path: &Path| [ITEM, RESULT].contains(&&*path.step) || scope.start(path).is_some();
        let approve = &self.checks.step.approve;
        let undo = self.checks.step.undo.iter().flat_map(|it| &it.setters);
        let paths =
            self.pending.iter().copied().chain(approve).chain(undo).flat_map(|it| it.paths());
        let tested = self.checks.step.when.iter().flat_map(Condition::paths);
        let is_complete = paths.chain(self.checks.step.element_paths()).chain(tested).all(is_known);
        // Nested fields wait for the rest, so that their order is always the same.
        let is_due = |it: &mut &Setter| {
            let is_whole = it.inner_keys().is_empty() && it.target.is_none();
            !it.reads_the_item() && (is_complete || is_whole && it.paths().all(is_known))
        };
        let due: Vec<_> = self.pending.extract_if(.., is_due).collect();
        if let Some(skip) = self.arguments.fill(&due, scope, self.checks)? {
            self.stage = Stage::Skipped(skip);
            return Ok(());
        } else if !due.is_empty() {
            self.check()?;
        }
        if let Some(text) = approve.as_ref().filter(|_| is_complete) {
            self.approval = Some(match evaluate(text, scope, self.checks) {
                Ok(Setting::Value(found, _)) => Ok(found.value.text().unwrap_or_default().into()),
                Ok(Setting::LeftOut) => Ok(String::new()),
                Ok(Setting::Skip(gap, path)) => {
                    self.stage = Stage::Skipped(Skip::for_want_of(path, gap));
                    return Ok(());
                }
                Err(cause) => Err(cause),
            });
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
            if !test.paths().all(|path| scope.start(path).is_some()) {
                return Ok(None);
            }
            let (gap, answer) = match judge(test, &scope)? {
                Truth::True => {
                    self.passed += 1;
                    continue;
                }
                Truth::False => (Gap::Skipped, "false".to_owned()),
                Truth::Unknown(why) => (Gap::Undecided, format!("unknown, as {why}")),
            };
            let reason = format!("`{}` is {answer}", test.text);
            return Ok(Some(Err(Skip { gap, reason })));
        }
        let has_gaps = |path: &Path| {
            scope.results.step(&path.step).is_some_and(|it| it.has_gaps || it.inner().is_some())
        };
        let setters = self.pending.iter().copied().chain(&self.checks.step.approve);
        let expressions = setters.flat_map(|it| it.expressions()).chain(&self.checks.step.each);
        let mut is_settled = true;
        for expression in
            expressions.filter(|it| !it.reads_the_item() && it.needed_paths().any(has_gaps))
        {
            if !scope.knows(expression) {
                is_settled = false;
                continue;
            }
            let gather = Gather { lacking: Lacking::LeaveOut, ..Gather::default() };
            if let Resolved { path: Some(path), outcome: Err(Nothing::Gap(gap)), .. } =
                scope.resolve(expression, gather, false)
                && path.optional_step.is_none()
            {
                return Ok(Some(Err(Skip::for_want_of(path, gap))));
            }
        }
        Ok(is_settled.then_some(Ok(())))
    }

    fn elements(&mut self, scope: Scope<'_>, each: &Expression) -> Result<Stage, Cause> {
        let Resolved { operand, path, outcome } = scope.resolve_elements(each);
        let stop = |reason, with_mark: Option<(&str, &str)>| {
            let remedy = with_mark.map(|(marked, it)| format!("with `{marked}?` {it}"));
            Err(Cause::NoValue { path: each.text.clone(), parameter: None, reason, remedy })
        };
        let outcome = match outcome {
            Ok(Found { value, .. }) if value.is_null() => {
                Err(Nothing::Absent("it is null".to_owned()))
            }
            other => other,
        };
        let mut inner = Vec::new();
        let items = match (outcome, path) {
            (Ok(found), _) if found.value.is_array() => {
                self.arguments.left_out.undecided += found.undecided;
                self.arguments.left_out.lacking += found.lacking;
                if let Some(path) = operand.and_then(Operand::plain) {
                    let ends = scope.inner_ends(path, &found).into_iter().map(|it| (it.0, it.1));
                    inner = match path.has_wildcard() {
                        true => ends.collect(),
                        false => ends.flat_map(|(_, all)| all.parts().iter().enumerate()).collect(),
                    };
                }
                found.value.elements().unwrap_or_default()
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
            (Err(Nothing::Absent(_)), _) if operand.is_some_and(|it| it.is_optional) => Vec::new(),
            (Err(Nothing::Absent(reason)), _) => {
                return stop(
                    reason,
                    operand.map(|it| (&*it.text, "the step would have no elements")),
                );
            }
            (Err(Nothing::Incomplete(reason)), _) => {
                return stop(reason, path.map(|it| (&*it.text, "such elements would be left out")));
            }
            (Err(Nothing::Misfit(reason)), _) => return stop(reason, None),
        };
        // Over all the results of another fan-out, each gap stays one, so that the two line up.
        let whole = path.filter(|it| !it.selectors().any(|it| matches!(it, Selector::Key(_))));
        let losses = whole.and_then(|it| scope.start(it)).map_or(&[][..], Reply::losses);
        let mut items: Vec<_> =
            items.into_iter().map(|it| Reply::of(it).with_losses(losses)).collect();
        // And so does each inside the output of a recipe.
        for (index, reply) in
            inner.into_iter().filter(|it| it.1.has_more_than_a_value() || !it.1.has_value())
        {
            let gap = || Reply::skipped(reply.skipped_for().unwrap_or(Gap::Tolerated));
            items[index] = if reply.has_value() { reply.clone() } else { gap() };
        }
        for (index, gap) in path.into_iter().flat_map(|path| scope.gaps_within(path)) {
            items[index] = Reply::skipped(gap);
        }
        Ok(Stage::Elements(items))
    }

    /// Why an element gets no call, if it is a gap or fails its conditions.
    fn passes_over(&self, scope: Scope<'_>) -> Result<Option<Gap>, Cause> {
        let (_, item) = scope.item.expect("it is about an element");
        let mut gap = item.skipped_for();
        for test in
            self.checks.step.when.iter().filter(|it| it.reads_the_item() && item.has_value())
        {
            match judge(test, &scope) {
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

    /// The arguments of the step's undo for the call that gave `result`.
    pub fn undo(
        &self,
        element: Option<usize>,
        result: &Reply,
        results: &Results<'_>,
    ) -> Result<Json, Cause> {
        let item = match &self.stage {
            Stage::Elements(items) => element.map(|it| (it, &items[it])),
            _ => None,
        };
        let undo = self.fill_undo(Scope { item, result: Some(result), ..Scope::of(results) })?;
        let Self { checks, arguments, .. } = undo.expect("it has one");
        checks.check(&arguments.value, &[]).map(|()| arguments.value)
    }

    /// A write is not made if it is known already that it could not be taken back.
    fn check_undo(&self, scope: Scope<'_>) -> Result<(), Cause> {
        let is_known =
            |path: &Path| [ITEM, RESULT].contains(&&*path.step) || scope.start(path).is_some();
        let mut paths = self.checks.step.undo.iter().flat_map(|it| it.paths());
        if self.checks.setup.is_undoing || !paths.all(|(path, _)| is_known(path)) {
            return Ok(());
        }
        self.fill_undo(scope).map(drop).map_err(|cause| Cause::Arguments {
            pointer: String::new(),
            message: format!("its `x-undo` could not be made: {cause}"),
        })
    }

    /// As far as the scope goes, which may lack the result.
    fn fill_undo(&self, scope: Scope<'_>) -> Result<Option<Self>, Cause> {
        let setup = self.checks.setup;
        let Some(index) = setup.all.undo_of(self.index) else { return Ok(None) };
        let mut undo = Self::new(setup, index, &Json::null())?;
        undo.pending.retain(|it| it.paths().all(|path| scope.start(path).is_some()));
        match undo.arguments.fill(&undo.pending, scope, undo.checks)? {
            Some(Skip { reason, .. }) => Err(Cause::Options { message: reason }),
            None => Ok(Some(undo)),
        }
    }

    /// The arguments of the call for an element, with their losses, or why it gets none.
    pub fn arguments_of(
        &self,
        element: usize,
        results: &Results<'_>,
    ) -> Result<Result<Reply, Gap>, Cause> {
        let whole = |it: &Filling<'_>| Reply::of(it.value.clone()).with_losses(&it.losses);
        let Stage::Elements(items) = &self.stage else { return Ok(Ok(whole(&self.arguments))) };
        match items[element].skipped_for() {
            Some(gap) => Ok(Err(gap)),
            None => Ok(self.of_element((element, &items[element]), results)?.map(|it| whole(&it))),
        }
    }

    /// The same for an element that has passed its conditions.
    fn of_element(
        &self,
        item: (usize, &Reply),
        results: &Results<'_>,
    ) -> Result<Result<Filling<'a>, Gap>, Cause> {
        let mut arguments = Filling { left_out: LeftOut::default(), ..self.arguments.clone() };
        let skip = arguments.fill(
            &self.pending,
            Scope { item: Some(item), ..Scope::of(results) },
            self.checks,
        )?;
        Ok(skip.map_or(Ok(arguments), |skip| Err(skip.gap)))
    }
}

impl<'a> Filling<'a> {
    /// Has each setter set its parameter. A skip goes before any error, since nothing is sent.
    fn fill(
        &mut self,
        setters: &[&'a Setter],
        scope: Scope<'_>,
        step: Checks<'_>,
    ) -> Result<Option<Skip>, Cause> {
        let mut outcome = Ok(None);
        for setter in setters {
            let (name, parameter) = (setter.name(), &*setter.parameter);
            match evaluate(setter, scope, step) {
                Ok(Setting::Skip(gap, path)) => return Ok(Some(Skip::for_want_of(path, gap))),
                Ok(Setting::Value(found, path)) => {
                    if let Some(path) = path.filter(|_| step.step.setters.len() > 1) {
                        let is_aligned = self.arrays.add(parameter, (path, &found), scope);
                        outcome = outcome.and(is_aligned.map(|()| None));
                    }
                    if step.step.action != Action::Call
                        && scope.has_lost(setter.expressions(), &found)
                    {
                        self.losses.push(name.to_owned());
                    }
                    self.left_out.cut += found.cut;
                    self.left_out.lacking += found.lacking;
                    self.left_out.unsure += usize::from(found.undecided > 0);
                    outcome = outcome.and(self.set(setter, found.value, step).map(|()| None));
                }
                Ok(Setting::LeftOut) if setter.target.is_some() => {}
                Ok(Setting::LeftOut) => {
                    self.unset.push(setter);
                    if self.value.get(name).is_some_and(|it| it.is_null()) {
                        self.value = self.value.without(name);
                    }
                }
                Err(cause) => outcome = outcome.and(Err(cause)),
            }
        }
        self.done += setters.len();
        let mut unset = self.unset.iter().filter(|_| self.done == step.step.setters.len());
        match unset.find(|it| self.lacks_an_element_of(it)) {
            None => outcome,
            Some(setter) => outcome.and(Err(Cause::NoValue {
                path: setter.written().to_owned(),
                parameter: Some(setter.parameter.clone()),
                reason: "without it, an array would lack an element before its last".to_owned(),
                remedy: Some("`??` can give it another value".to_owned()),
            })),
        }
    }

    fn set(&mut self, setter: &Setter, value: Json, step: Checks<'_>) -> Result<(), Cause> {
        let (name, keys) = (setter.name(), setter.inner_keys());
        let stop = |reason| Cause::NoValue {
            path: setter
                .target
                .as_deref()
                .filter(|it| !it.is_empty())
                .unwrap_or(setter.written())
                .to_owned(),
            parameter: Some(setter.parameter.clone()),
            reason,
            remedy: None,
        };
        self.value = match &setter.target {
            Some(target) => {
                body::set(&step.step.tool, &self.value, target, &value).map_err(stop)?
            }
            None if keys.is_empty() => self.value.with(&[name], value),
            None => {
                let whole = self.value.get(name).unwrap_or_default().with_at(keys, value);
                self.value.with(&[name], whole)
            }
        };
        Ok(())
    }

    /// Whether a `null` still holds the place of an element on the way to what a setter did not set.
    fn lacks_an_element_of(&self, setter: &Setter) -> bool {
        let mut value = self.value.get(setter.name());
        setter.inner_keys().iter().any(|key| {
            value = value.take().and_then(|it| match key {
                Key::Name(name) => it.get(name),
                Key::Index(index) => it.elements()?.into_iter().nth(*index),
            });
            key.name().is_none() && value.as_ref().is_some_and(Json::is_null)
        })
    }
}
