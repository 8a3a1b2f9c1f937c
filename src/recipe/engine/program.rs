//! The paths, texts and conditions of a step, and what they find in a run.

use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::path::{ITEM, Path};
use agentbind_core::recipe::query;
use agentbind_core::recipe::reach::kind;
use agentbind_core::recipe::select::{Miss, select};
use agentbind_core::recipe::template::Template;
use serde_json::Value;

use super::admission::{Admission, check_digits};
use super::results::Results;
use crate::recipe::{Cause, Mapping, StepInfo};
use crate::transport::Reply;

const CHECKED: &str = "the build checked each path, text and condition";

/// All that a step reads, parsed.
pub(super) struct Program {
    pub setters: Vec<Setter>,
    pub when: Vec<Test>,
    pub each: Option<Path<'static>>,
}

/// A parameter that the recipe computes.
pub(super) struct Setter {
    pub mapping: &'static Mapping,
    source: Source,
}

enum Source {
    Path(Path<'static>),
    Text(Template<'static>),
}

/// A condition, and how it is written.
pub(super) struct Test {
    text: &'static str,
    condition: Condition<'static>,
}

/// What a setter makes of its parameter.
pub(super) enum Setting {
    Value(Value),
    LeftOut,
    /// It is required, and comes from a step or an element that has no value.
    Gap,
}

/// What paths can start at.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub results: &'a Results<'a>,
    pub item: Option<&'a Reply>,
}

impl Program {
    pub fn of(step: &StepInfo) -> Self {
        let mapped = step.input_map.iter().map(|it| (it, Source::Path(path(it.path))));
        let texts =
            step.text.iter().map(|it| (it, Source::Text(Template::parse(it.path).expect(CHECKED))));
        Self {
            setters: mapped
                .chain(texts)
                .map(|(mapping, source)| Setter { mapping, source })
                .collect(),
            when: Test::all(step.when),
            each: step.for_each.map(path),
        }
    }

    /// Each path of its parameters and its conditions, with the mapping that it feeds.
    pub fn paths(&self) -> impl Iterator<Item = (&Path<'static>, Option<&'static Mapping>)> {
        let fed =
            self.setters.iter().flat_map(|it| it.paths().map(|path| (path, Some(it.mapping))));
        fed.chain(self.when.iter().map(|test| (test.path(), None)))
    }
}

pub(super) fn path(text: &'static str) -> Path<'static> {
    Path::parse(text).expect(CHECKED)
}

impl Test {
    pub fn all(texts: &[&'static str]) -> Vec<Self> {
        texts
            .iter()
            .map(|&text| Self { text, condition: Condition::parse(text).expect(CHECKED) })
            .collect()
    }

    pub fn path(&self) -> &Path<'static> {
        &self.condition.path
    }

    pub fn reads_the_item(&self) -> bool {
        self.path().step == ITEM
    }

    /// Whether it holds of the reply at which its path starts.
    pub fn holds(&self, reply: &Reply) -> Result<bool, Cause> {
        let found = select(self.path(), reply.reach(self.path()), None);
        self.condition
            .holds(found)
            .map_err(|reason| Cause::Condition { condition: self.text, reason })
    }
}

impl Setter {
    pub fn paths(&self) -> impl Iterator<Item = &Path<'static>> {
        let (one, many) = match &self.source {
            Source::Path(path) => (Some(path), None),
            Source::Text(template) => (None, Some(template.paths())),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }

    pub fn reads_the_item(&self) -> bool {
        self.paths().any(|path| path.step == ITEM)
    }

    pub fn evaluate(&self, scope: Scope<'_>, admission: Admission<'_>) -> Result<Setting, Cause> {
        let Mapping { parameter, optional, joined, .. } = *self.mapping;
        if self.paths().any(|path| scope.is_gap(path)) {
            return Ok(if optional { Setting::LeftOut } else { Setting::Gap });
        }
        let path = match &self.source {
            Source::Path(path) => path,
            Source::Text(template) => {
                let text = template.fill(|path| text(scope, path, parameter))?;
                return Ok(Setting::Value(text.into()));
            }
        };
        let value = match scope.find(path, admission.step.limit_of_paths()) {
            Err(miss) if miss.is_absent && optional => return Ok(Setting::LeftOut),
            found => found.map_err(no_value(path))?,
        };
        check_digits(parameter, &value)?;
        // What has no text stays as it is, for the checks to refuse.
        let may_join = !value.is_array() || admission.joins_arrays(parameter);
        let text = (joined && may_join).then(|| query::text(&value)).flatten();
        Ok(Setting::Value(text.map_or(value, Value::String)))
    }
}

fn text(scope: Scope<'_>, path: &Path<'static>, parameter: &str) -> Result<String, Cause> {
    let value = scope.find(path, None).map_err(no_value(path))?;
    check_digits(parameter, &value)?;
    query::text(&value).filter(|_| !value.is_array()).ok_or_else(|| Cause::NoValue {
        path: path.text,
        reason: format!("it is {}, and text takes a string, a number or a boolean", kind(&value)),
    })
}

pub(super) fn no_value(path: &Path<'static>) -> impl Fn(Miss) -> Cause {
    |miss| Cause::NoValue { path: path.text, reason: miss.reason }
}

impl<'a> Scope<'a> {
    pub fn of(results: &'a Results<'a>) -> Self {
        Self { results, item: None }
    }

    /// What the path starts at, if that is known yet.
    pub fn start(self, path: &Path<'_>) -> Option<&'a Reply> {
        if path.step == ITEM { self.item } else { self.results.get(path.step) }
    }

    /// Whether the path leads into a step or an element that was skipped or tolerated.
    pub fn is_gap(self, path: &Path<'_>) -> bool {
        self.start(path).is_some_and(|reply| reply.lacks(path.facet, &path.parts))
    }

    pub fn find(self, path: &Path<'_>, max_items: Option<usize>) -> Result<Value, Miss> {
        let reply = self.start(path).expect("a path is followed only once its start is known");
        let are_all_gaps = || {
            let parts = reply.parts();
            !parts.is_empty() && parts.iter().all(|it| it.lacks(path.facet, &[]))
        };
        match select(path, reply.reach(path), max_items) {
            Err(miss) if !miss.is_absent && !miss.is_misfit && are_all_gaps() => {
                Ok(Value::Array(Vec::new()))
            }
            found => found,
        }
    }
}
