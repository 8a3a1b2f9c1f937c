//! Builds the arguments of each step, and checks them as early as they are known.

use serde_json::{Map, Value};

use super::plan::Task;
use super::secrets::Secrets;
use super::{Failure, Job};
use crate::recipe::path::Path;
use crate::recipe::select::{kind, reachable, select};
use crate::recipe::{Cause, Mapping, Place, StepInfo};
use crate::transport::json::Json;
use crate::transport::query;

/// The arguments of every step, filled in as results arrive.
pub(super) struct Arguments<'a> {
    job: &'a Job<'a>,
    drafts: Vec<Draft>,
    /// For each step, the mappings that read its result.
    readers: Vec<Vec<Reader>>,
}

#[derive(Default)]
struct Draft {
    /// An object, or `Null` for a step that is not to run.
    value: Value,
    unfilled: usize,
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
        Self { job, drafts: job.steps.iter().map(|_| Draft::default()).collect(), readers }
    }

    /// Takes the caller's share and the fixed share of a step's parameters.
    pub fn begin(
        &mut self,
        task: &Task<'_>,
        input: Value,
        secrets: &mut Secrets<'_>,
    ) -> Result<(), Cause> {
        let step = task.step;
        let input = if input.is_null() { Value::Object(Map::new()) } else { input };
        let fixed = step.fixed_params();
        for (name, value) in input.as_object().into_iter().flatten().chain(&fixed) {
            secrets.note_parameter(step, name, value);
        }
        check_owners(step, &input, &fixed)?;
        if let Some(check) = step.check_input {
            check(&input).map_err(refused)?;
        }
        let Value::Object(mut parameters) = input else {
            return Err(wrong("", format!("they must be an object, not {}", kind(&input))));
        };
        // Holding their places keeps the order the same, whichever parent finishes first.
        parameters.extend(step.input_map.iter().map(|it| (it.parameter.to_owned(), Value::Null)));
        parameters.extend(fixed);
        check_route(task, &parameters)?;
        self.drafts[task.index] =
            Draft { value: Value::Object(parameters), unfilled: step.input_map.len() };
        self.check(task.index)
    }

    /// Notes the parts of a result that feed secret parameters, before the result is saved.
    pub fn note_secrets(&self, source: usize, result: &Json, secrets: &mut Secrets<'_>) {
        for Reader { step, mapping, path } in &self.readers[source] {
            let step = &self.job.steps[*step];
            if secrets.covers(step, mapping.parameter)
                && let Some(value) = reachable(path, mapping.path, &result.along(path))
            {
                secrets.note_parameter(step, mapping.parameter, &value);
            }
        }
    }

    /// What each step takes from this result of `source`.
    pub fn reads(&self, source: usize, result: &Value) -> impl Iterator<Item = (usize, Value)> {
        self.readers[source].iter().filter_map(move |Reader { step, mapping, path }| {
            Some((*step, reachable(path, mapping.path, result)?))
        })
    }

    /// Hands a result to the steps that read it. A step that can no longer run fails now, before
    /// any other is paid for.
    pub fn fill(&mut self, source: usize, result: &Json) -> Result<(), Failure> {
        for Reader { step, mapping, path } in std::mem::take(&mut self.readers[source]) {
            let draft = &mut self.drafts[step];
            let Some(parameters) = draft.value.as_object_mut() else { continue };
            match select(&path, mapping.path, &result.along(&path), self.job.steps[step].max_items)
            {
                Ok(value) if mapping.joined && value.is_array() => {
                    parameters[mapping.parameter] = query::text(&value).into();
                }
                Ok(value) => parameters[mapping.parameter] = value,
                Err(miss) if miss.is_absent && mapping.optional => {
                    parameters.shift_remove(mapping.parameter);
                }
                Err(miss) => {
                    let cause = Cause::NoValue { path: mapping.path, reason: miss.reason };
                    return Err(Failure::at(step)(cause));
                }
            }
            draft.unfilled -= 1;
            self.check(step).map_err(Failure::at(step))?;
        }
        Ok(())
    }

    /// The arguments of a step as far as they are known.
    pub fn get(&self, step: usize) -> &Value {
        &self.drafts[step].value
    }

    pub fn take(&mut self, step: usize) -> Value {
        self.drafts[step].value.take()
    }

    fn check(&self, step: usize) -> Result<(), Cause> {
        let draft = &self.drafts[step];
        if let Some(limit) = self.job.recipe.and_then(|recipe| recipe.max_symbols) {
            check_symbols(&draft.value, limit)?;
        }
        match self.job.steps[step].tool.check_arguments {
            Some(check) if draft.unfilled == 0 => check(&draft.value).map_err(refused),
            _ => Ok(()),
        }
    }
}

fn check_owners(step: &StepInfo, input: &Value, fixed: &Map<String, Value>) -> Result<(), Cause> {
    let mapped = step.input_map.iter().map(|mapping| (mapping.parameter, "input_map"));
    let mut owned = mapped.chain(fixed.keys().map(|name| (name.as_str(), "fixed_params")));
    match owned.find(|(name, _)| input.get(name).is_some()) {
        Some((name, owner)) => {
            Err(wrong("", format!("`{name}` is set by the step's `{owner}`, not by the caller")))
        }
        None => Ok(()),
    }
}

fn check_route(task: &Task<'_>, parameters: &Map<String, Value>) -> Result<(), Cause> {
    let Some(route) = task.sending.route else { return Ok(()) };
    for name in route.parameters() {
        let name = Place::path_parameter(task.step.tool, name);
        if !parameters.contains_key(name) {
            return Err(wrong("", format!("the route `{}` needs `{name}`", route.path)));
        }
    }
    Ok(())
}

fn check_symbols(arguments: &Value, limit: usize) -> Result<(), Cause> {
    for (name, value) in arguments.as_object().into_iter().flatten() {
        let count = match value {
            Value::Array(symbols) => symbols.len(),
            Value::String(list) => list.split(',').filter(|it| !it.trim().is_empty()).count(),
            _ => 0,
        };
        if count > limit && name.to_ascii_lowercase().ends_with("symbols") {
            return Err(Cause::TooManySymbols { parameter: name.clone(), count, limit });
        }
    }
    Ok(())
}

fn wrong(pointer: &str, message: String) -> Cause {
    Cause::Arguments { pointer: pointer.to_owned(), message }
}

fn refused(error: crate::exact::Error) -> Cause {
    wrong(error.pointer(), error.message().to_string())
}
