//! Builds the arguments of each step, and checks them as early as they are known.

use agentbind_core::recipe::path::Path;
use agentbind_core::recipe::query;
use agentbind_core::recipe::select::{kind, reachable, select};
use serde_json::{Map, Value};

use super::admission::{Admission, check_digits, wrong};
use super::task::Task;
use super::trail::Trail;
use super::{Failure, Job};
use crate::exact;
use crate::lazy_json::LazyJson;
use crate::recipe::{Cause, Mapping};

/// The arguments of every step, filled in as results arrive.
pub(super) struct Arguments<'a> {
    job: &'a Job<'a>,
    /// `None` for a step that is not to run, or has started.
    drafts: Vec<Option<Draft<'a>>>,
    /// For each step, the mappings that read its result.
    readers: Vec<Vec<Reader>>,
}

struct Draft<'a> {
    admission: Admission<'a>,
    value: Value,
    /// The parameters that wait for a result.
    pending: Vec<&'static str>,
}

struct Reader {
    step: usize,
    mapping: &'static Mapping,
    path: Path<'static>,
}

impl<'a> Arguments<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let mut readers: Vec<_> = job.steps.iter().map(|_| Vec::new()).collect();
        for (step, info) in job.steps.iter().enumerate() {
            for mapping in info.input_map {
                let path = Path::parse(mapping.path).expect("the build checked each path");
                let source = job.index_of(path.step).expect("the build checked each path's step");
                readers[source].push(Reader { step, mapping, path });
            }
        }
        Self { job, drafts: job.steps.iter().map(|_| None).collect(), readers }
    }

    /// Takes the caller's share and the fixed share of a step's parameters.
    pub fn begin(
        &mut self,
        task: &Task<'a>,
        input: Value,
        trail: &mut Trail<'_>,
    ) -> Result<(), Cause> {
        let step = task.step;
        let admission = Admission { job: self.job, step, route: task.sending.route };
        let input = if input.is_null() { Value::Object(Map::new()) } else { input };
        let fixed = step.fixed_params();
        for (name, value) in input.as_object().into_iter().flatten().chain(&fixed) {
            trail.note_parameter(step, name, value);
        }
        admission.check_input(&input, &fixed)?;
        let Value::Object(mut parameters) = input else {
            return Err(wrong("", format!("they must be an object, not {}", kind(&input))));
        };
        // Holding their places keeps the order the same, whichever parent finishes first.
        let pending: Vec<_> = step.input_map.iter().map(|mapping| mapping.parameter).collect();
        parameters.extend(pending.iter().map(|&name| (name.to_owned(), Value::Null)));
        parameters.extend(fixed);
        let draft =
            self.drafts[task.index].insert(Draft { admission, value: parameters.into(), pending });
        admission.check(&draft.value, &draft.pending)
    }

    /// Notes the parts of a result that feed secret parameters, but for those of the `skipped` steps.
    pub fn note_secrets(
        &self,
        source: usize,
        result: &LazyJson,
        skipped: &[usize],
        trail: &mut Trail<'_>,
    ) {
        for Reader { step, mapping, path } in &self.readers[source] {
            let info = &self.job.steps[*step];
            if trail.is_secret(info, mapping.parameter)
                && !skipped.contains(step)
                && let Some(value) = reachable(path, mapping.path, &result.along(path))
            {
                trail.note_parameter(info, mapping.parameter, &value);
            }
        }
    }

    pub fn readers_of(&self, source: usize) -> impl Iterator<Item = usize> {
        self.readers[source].iter().map(|reader| reader.step)
    }

    /// The steps that would take something else from one result of `source` than from the other.
    pub fn differing(&self, source: usize, one: &Value, other: &Value) -> Vec<usize> {
        let differs = |Reader { step, mapping, path }: &&Reader| {
            let take = |result| select(path, mapping.path, result, self.job.steps[*step].max_items);
            match (take(one), take(other)) {
                (Ok(one), Ok(other)) => !exact::equal(&one, &other),
                (one, other) => one.is_ok() || other.is_ok(),
            }
        };
        self.readers[source].iter().filter(differs).map(|reader| reader.step).collect()
    }

    /// Hands a result to the steps that read it. A step that can no longer run fails now, before
    /// any other is paid for.
    pub fn fill(&mut self, source: usize, result: &LazyJson) -> Result<(), Failure> {
        for reader in &self.readers[source] {
            if let Some(draft) = &mut self.drafts[reader.step] {
                draft.fill(reader, result).map_err(Failure::at(reader.step))?;
            }
        }
        Ok(())
    }

    /// The arguments of a step as far as they are known.
    pub fn get(&self, step: usize) -> &Value {
        self.drafts[step].as_ref().map_or(&Value::Null, |draft| &draft.value)
    }

    pub fn take(&mut self, step: usize) -> Value {
        self.drafts[step].take().map(|draft| draft.value).unwrap_or_default()
    }
}

impl Draft<'_> {
    fn fill(
        &mut self,
        Reader { mapping, path, .. }: &Reader,
        result: &LazyJson,
    ) -> Result<(), Cause> {
        let parameters = self.value.as_object_mut().expect("arguments are an object");
        match select(path, mapping.path, &result.along(path), self.admission.step.max_items) {
            Ok(value) => {
                check_digits(mapping.parameter, &value)?;
                // What has no text stays as it is, for the checks to refuse.
                let may_join = !value.is_array() || self.admission.joins_arrays(mapping.parameter);
                let text = (mapping.joined && may_join).then(|| query::text(&value)).flatten();
                parameters[mapping.parameter] = text.map_or(value, Value::String);
            }
            Err(miss) if miss.is_absent && mapping.optional => {
                parameters.shift_remove(mapping.parameter);
            }
            Err(miss) => return Err(Cause::NoValue { path: mapping.path, reason: miss.reason }),
        }
        self.pending.retain(|name| *name != mapping.parameter);
        self.admission.check(&self.value, &self.pending)
    }
}
