//! The expressions, texts and conditions of a step, parsed.

use agentbind_core::recipe::condition::{self, Truth};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{INPUT, ITEM, Path};
use agentbind_core::recipe::template::Template;
use serde_json::Value;

use crate::exact::__support::Validator;
use crate::recipe::{Cause, Condition, Mapping, StepInfo};
use crate::transport::Reply;
use crate::transport::reply::{is_empty_body, is_foreign_body};

const CHECKED: &str = "the build checked each expression, text and condition";

/// All that a step reads before it is called.
pub(super) struct Program {
    pub setters: Vec<Setter>,
    pub when: Vec<Test>,
    pub each: Option<Expression<'static>>,
}

/// A parameter that the recipe computes.
pub(super) struct Setter {
    pub mapping: &'static Mapping,
    pub source: Source,
}

pub(super) enum Source {
    Value(Expression<'static>),
    Text(Template<'static>),
}

/// A condition, with what its schemas say.
pub(super) struct Test {
    pub written: &'static Condition,
    condition: condition::Condition<'static>,
    schema: Option<Validator>,
}

impl Program {
    pub fn of(step: &StepInfo) -> Self {
        let mapped = step.input_map.iter().map(|it| (it, Source::Value(expression(it.path))));
        let texts =
            step.text.iter().map(|it| (it, Source::Text(Template::parse(it.path).expect(CHECKED))));
        Self {
            setters: mapped
                .chain(texts)
                .map(|(mapping, source)| Setter { mapping, source })
                .collect(),
            when: Test::all(step.when),
            each: step.for_each.map(expression),
        }
    }

    /// Each path of its parameters and its conditions, with the mapping that it feeds.
    pub fn paths(&self) -> impl Iterator<Item = (&Path<'static>, Option<&'static Mapping>)> {
        let fed =
            self.setters.iter().flat_map(|it| it.paths().map(|path| (path, Some(it.mapping))));
        fed.chain(self.when.iter().map(|test| (test.path(), None)))
    }

    /// The paths of `x-for-each`.
    pub fn element_paths(&self) -> &[Path<'static>] {
        self.each.as_ref().map_or(&[], |each| &each.paths)
    }
}

pub(super) fn expression(text: &'static str) -> Expression<'static> {
    Expression::parse(text).expect(CHECKED)
}

impl Test {
    pub fn all(conditions: &'static [Condition]) -> Vec<Self> {
        let test = |written: &'static Condition| Self {
            written,
            condition: condition::Condition::parse(written.text).expect(CHECKED),
            schema: serde_json::from_str(written.schema).ok().map(|it| Validator::new(&it)),
        };
        conditions.iter().map(test).collect()
    }

    pub fn path(&self) -> &Path<'static> {
        &self.condition.path
    }

    pub fn reads_the_item(&self) -> bool {
        self.path().step == ITEM
    }

    /// Its answer, given the reply at which its path starts.
    pub fn judge(&self, reply: &Reply) -> Result<Truth, Cause> {
        let path = self.path();
        // An element may be `null` or `""` in its own right, and only then is it read whole.
        let is_a_value = path.step == INPUT || path.step == ITEM && path.parts.is_empty();
        let is_readable = |result: &Value| {
            !is_foreign_body(result, self.written.fields) && (is_a_value || !is_empty_body(result))
        };
        self.condition
            .judge(reply.reach_if(path, &is_readable), self.schema.as_ref())
            .map_err(|reason| Cause::Condition { condition: self.written.text, reason })
    }
}

impl Setter {
    pub fn expressions(&self) -> impl Iterator<Item = &Expression<'static>> {
        let (one, many) = match &self.source {
            Source::Value(expression) => (Some(expression), None),
            Source::Text(template) => (None, Some(template.expressions())),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path<'static>> {
        self.expressions().flat_map(|it| &it.paths)
    }

    pub fn reads_the_item(&self) -> bool {
        self.expressions().any(Expression::reads_the_item)
    }
}
