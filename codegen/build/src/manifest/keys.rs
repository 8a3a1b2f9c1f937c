//! Generated from `schemas/recipe-keys.schema.json`. Edit the schema, not this file.

use ::agentbind::exact;

/// The keys that agentbind adds to Finmagine recipes. A file fits both this schema and the format's
/// own.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Keys {
    pub recipes: Option<Vec<Recipe>>,
    /// The properties that the schema does not list.
    pub extra: exact::Map,
}

impl Keys {
    /// A value with no property set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `recipes`.
    pub fn recipes(mut self, value: impl IntoIterator<Item = Recipe>) -> Self {
        self.recipes = Some(value.into_iter().collect());
        self
    }
}
exact::object!(Keys(recipes = optional("recipes"), ..extra));

#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Recipe {
    /// The JSON Schema of an object. Its properties are the recipe's own inputs, which paths read
    /// as `$input.name`.
    pub x_input: Option<exact::Map>,
    /// For each field of the output, the path of its value. Without it the output has a field for
    /// each step.
    pub x_output: Option<exact::Map<String>>,
    pub steps: Option<Vec<Step>>,
    /// The properties that the schema does not list.
    pub extra: exact::Map,
}

impl Recipe {
    /// A value with no property set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `x-input`.
    pub fn x_input(mut self, value: exact::Map) -> Self {
        self.x_input = Some(value);
        self
    }

    /// Sets `x-output`.
    pub fn x_output(mut self, value: exact::Map<String>) -> Self {
        self.x_output = Some(value);
        self
    }

    /// Sets `steps`.
    pub fn steps(mut self, value: impl IntoIterator<Item = Step>) -> Self {
        self.steps = Some(value.into_iter().collect());
        self
    }
}
exact::object!(
    Recipe(x_input = optional("x-input"), x_output = optional("x-output"),
        steps = optional("steps"), ..extra)
    where r#"{"properties":{"x-output":{"minProperties":1}}}"#
);

#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Step {
    /// The path of an array. The tool is called for each element, which paths read as `$item`, and
    /// the result is the array of results.
    pub x_for_each: Option<String>,
    /// Follows the tool's paging, and fails if there are more pages than this. The result is the
    /// array of pages.
    pub x_pages: Option<XPages>,
    /// A condition, or a list that must all hold. Otherwise the step is skipped, or with `$item`
    /// the element.
    pub x_when: Option<Conditions>,
    /// A condition on the step's own result, or a list of them. The step is polled until all hold.
    pub x_until: Option<Conditions>,
    /// For each parameter, text with `{path}` in it. `{{` and `}}` are braces.
    pub x_text: Option<exact::Map<String>>,
    /// The optional parameters that the caller may give, although the recipe has `x-input`.
    pub x_open: Option<Vec<String>>,
    /// The failures that do not fail the run: HTTP statuses, or `refused` for an MCP tool's
    /// `isError`. The step or the element then has no value.
    pub x_tolerate: Option<Vec<Failure>>,
    /// The properties that the schema does not list.
    pub extra: exact::Map,
}

impl Step {
    /// A value with no property set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `x-for-each`.
    pub fn x_for_each(mut self, value: impl Into<String>) -> Self {
        self.x_for_each = Some(value.into());
        self
    }

    /// Sets `x-pages`.
    pub fn x_pages(mut self, value: XPages) -> Self {
        self.x_pages = Some(value);
        self
    }

    /// Sets `x-when`.
    pub fn x_when(mut self, value: impl Into<Conditions>) -> Self {
        self.x_when = Some(value.into());
        self
    }

    /// Sets `x-until`.
    pub fn x_until(mut self, value: impl Into<Conditions>) -> Self {
        self.x_until = Some(value.into());
        self
    }

    /// Sets `x-text`.
    pub fn x_text(mut self, value: exact::Map<String>) -> Self {
        self.x_text = Some(value);
        self
    }

    /// Sets `x-open`.
    pub fn x_open(mut self, value: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.x_open = Some(value.into_iter().map(Into::into).collect());
        self
    }

    /// Sets `x-tolerate`.
    pub fn x_tolerate(
        mut self,
        value: impl IntoIterator<Item = impl Into<Failure>>,
    ) -> Self {
        self.x_tolerate = Some(value.into_iter().map(Into::into).collect());
        self
    }
}
exact::object!(
    Step(x_for_each = optional("x-for-each"), x_pages = optional("x-pages"),
        x_when = optional("x-when"), x_until = optional("x-until"), x_text = optional("x-text"),
        x_open = optional("x-open"), x_tolerate = optional("x-tolerate"), ..extra)
);

/// Follows the tool's paging, and fails if there are more pages than this. The result is the array
/// of pages.
///
/// It keeps to `{"minimum":1,"maximum":4294967295}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct XPages(i64);
exact::newtype!(XPages(i64) as i64 where r#"{"minimum":1,"maximum":4294967295}"#);

/// A condition, or a list that must all hold. Otherwise the step is skipped, or with `$item` the
/// element.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, clippy::large_enum_variant)]
pub enum Conditions {
    String(String),
    List(StepConditions),
}
exact::union!(Conditions(String, List));
exact::from!(Conditions(String(String), List(StepConditions)), str as String);

/// A condition, or a list that must all hold. Otherwise the step is skipped, or with `$item` the
/// element.
///
/// It keeps to `{"minItems":1}`.
#[derive(Clone, Debug, PartialEq)]
pub struct StepConditions(Vec<String>);
exact::newtype!(StepConditions(Vec<String>) where r#"{"minItems":1}"#);

#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, clippy::large_enum_variant)]
pub enum Failure {
    Status(FailureStatus),
    String(FailureString),
}
exact::union!(Failure(Status, String));
exact::from!(Failure(Status(FailureStatus), String(FailureString)));

/// It keeps to `{"minimum":300,"maximum":599}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FailureStatus(i64);
exact::newtype!(FailureStatus(i64) as i64 where r#"{"minimum":300,"maximum":599}"#);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum FailureString {
    /// `refused`
    Refused,
}
exact::strings!(FailureString(Refused = "refused"));
