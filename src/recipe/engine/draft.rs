//! The arguments of one step, from its caller's share to those of each of its calls.

use agentbind_core::recipe::path::{ITEM, Path};
use agentbind_core::recipe::reach::kind;
use serde_json::{Map, Value};

use super::admission::Admission;
use super::program::{Program, Scope, Setter, Setting, no_value};
use super::results::Results;
use crate::recipe::{Cause, Mapping};
use crate::transport::Reply;

/// The arguments of a step, as far as they are known.
pub(super) struct Draft<'a> {
    pub admission: Admission<'a>,
    program: &'a Program,
    pub value: Value,
    /// The setters that have yet to set their parameters.
    pending: Vec<&'a Setter>,
    /// How many conditions have been passed.
    passed: usize,
    pub stage: Stage,
}

pub(super) enum Stage {
    Waiting,
    Skipped,
    /// It makes one call.
    Whole,
    /// It makes one for each of these.
    Elements(Vec<Reply>),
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
        let (value, pending) = (parameters.into(), program.setters.iter().collect());
        let mut draft =
            Self { admission, program, value, pending, passed: 0, stage: Stage::Waiting };
        if let Some(paging) =
            admission.step.paging().filter(|it| draft.value.get(it.parameter).is_none())
        {
            paging.start(&mut draft.value);
        }
        draft.check().map(|()| draft)
    }

    fn check(&self) -> Result<(), Cause> {
        let pending: Vec<_> = self.pending.iter().map(|it| it.mapping.keys()[0]).collect();
        self.admission.check(&self.value, &pending)
    }

    /// Takes in the results that are known. Nothing fails while the step may yet be skipped.
    pub fn advance(&mut self, results: &Results<'_>) -> Result<(), Cause> {
        let scope = Scope::of(results);
        match self.is_to_run(scope)? {
            None => return Ok(()),
            Some(false) => {
                self.stage = Stage::Skipped;
                return Ok(());
            }
            Some(true) => {}
        }
        let is_known = |path: &Path<'_>| path.step == ITEM || scope.start(path).is_some();
        let is_complete =
            self.pending.iter().flat_map(|it| it.paths()).chain(&self.program.each).all(is_known)
                && self.program.when.iter().all(|test| is_known(test.path()));
        // Nested fields wait for the rest, so that their order is always the same.
        let is_due = |it: &mut &Setter| {
            !it.reads_the_item()
                && (is_complete || it.mapping.keys().len() == 1 && it.paths().all(is_known))
        };
        let due: Vec<_> = self.pending.extract_if(.., is_due).collect();
        for setter in &due {
            set(&mut self.value, setter.mapping, setter.evaluate(scope, self.admission)?);
        }
        if !due.is_empty() {
            self.check()?;
        }
        if is_complete {
            self.stage = match &self.program.each {
                Some(each) => Stage::Elements(self.elements(scope, each)?),
                None => Stage::Whole,
            };
        }
        Ok(())
    }

    /// `None` until that is known.
    fn is_to_run(&mut self, scope: Scope<'_>) -> Result<Option<bool>, Cause> {
        for test in self.program.when.iter().filter(|it| !it.reads_the_item()).skip(self.passed) {
            let Some(reply) = scope.start(test.path()) else { return Ok(None) };
            if !test.holds(reply)? {
                return Ok(Some(false));
            }
            self.passed += 1;
        }
        let required = || self.pending.iter().filter(|it| !it.mapping.optional);
        let needed = || required().flat_map(|it| it.paths()).chain(&self.program.each);
        let job = self.admission.job;
        let may_be_a_gap = |path: &Path<'_>| {
            scope.start(path).is_none()
                && job.index_of(path.step).is_some_and(|it| job.steps[it].has_gaps)
        };
        Ok(match needed().any(|path| scope.is_gap(path)) {
            true => Some(false),
            false => (!needed().any(may_be_a_gap)).then_some(true),
        })
    }

    fn elements(&self, scope: Scope<'_>, each: &Path<'static>) -> Result<Vec<Reply>, Cause> {
        let limit = self.admission.step.max_items;
        let found = scope.find(each, limit).map_err(no_value(each))?;
        let Value::Array(items) = found else {
            let reason = format!("it is {}, and `x-for-each` takes an array", kind(&found));
            return Err(Cause::NoValue { path: each.text, reason });
        };
        let parts =
            scope.start(each).filter(|_| each.parts.is_empty()).map_or(&[][..], Reply::parts);
        let item = |(index, item)| match parts.get(index) {
            Some(part) if Reply::lacks(part, each.facet, &[]) => Reply::skipped(),
            _ => Reply::new(item),
        };
        Ok(items.into_iter().take(limit.unwrap_or(usize::MAX)).enumerate().map(item).collect())
    }

    /// The checked arguments of the call for an element, or `None` if that is skipped.
    pub fn of_element(&self, item: &Reply, results: &Results<'_>) -> Result<Option<Value>, Cause> {
        if item.is_skipped() {
            return Ok(None);
        }
        for test in self.program.when.iter().filter(|it| it.reads_the_item()) {
            if !test.holds(item)? {
                return Ok(None);
            }
        }
        let mut arguments = self.value.clone();
        for setter in &self.pending {
            match setter.evaluate(Scope { results, item: Some(item) }, self.admission)? {
                Setting::Gap => return Ok(None),
                setting => set(&mut arguments, setter.mapping, setting),
            }
        }
        Ok(Some(arguments))
    }
}

fn set(arguments: &mut Value, mapping: &Mapping, setting: Setting) {
    let keys = mapping.keys();
    if let Setting::Value(value) = setting {
        *keys.iter().fold(arguments, |place, key| &mut place[*key]) = value;
    } else if arguments[keys[0]].is_null() {
        arguments.as_object_mut().and_then(|all| all.shift_remove(keys[0]));
    }
}
