//! Generated from `schemas/recipe-keys.schema.json`. Edit the schema, not this file.

use ::agentbind::exact;

/// The keys that agentbind adds to Finmagine recipes. A file fits both this schema and the format's
/// own.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Keys {
    pub recipes: Option<Vec<defs::Recipe>>,
    /// The properties that the schema does not list.
    pub extra: exact::Map,
}
exact::object!(Keys(recipes = optional("recipes"), ..extra));

/// The definitions in the schema.
pub mod defs {
    use super::exact;

    #[derive(Clone, Debug, PartialEq)]
    #[allow(missing_docs, clippy::large_enum_variant)]
    pub enum Conditions {
        String(String),
        List(conditions::List),
    }
    exact::union!(Conditions(String, List));
    exact::from!(Conditions(String(String), List(conditions::List)), str as String);

    #[derive(Clone, Debug, PartialEq)]
    #[allow(missing_docs, clippy::large_enum_variant)]
    pub enum Failure {
        Status(failure::Status),
        String(failure::StringValue),
    }
    exact::union!(Failure(Status, String));
    exact::from!(Failure(Status(failure::Status), String(failure::StringValue)));

    #[derive(Clone, Debug, Default, PartialEq)]
    #[allow(missing_docs, clippy::doc_markdown)]
    pub struct Recipe {
        /// The JSON Schema of an object. Its properties are the recipe's own inputs, which paths
        /// read as `$input.name`.
        pub x_input: Option<exact::Map>,
        /// For each field of the output, the expression for its value: a path, or `length`, `value`
        /// or `join` of one. Without it the output has a field for each step.
        pub x_output: Option<exact::Map<String>>,
        pub steps: Option<Vec<Step>>,
        /// The properties that the schema does not list.
        pub extra: exact::Map,
    }
    exact::object!(
        Recipe(x_input = optional("x-input"), x_output = optional("x-output"),
            steps = optional("steps"), ..extra)
        where r#"{"properties":{"x-output":{"minProperties":1}}}"#
    );

    #[derive(Clone, Debug, Default, PartialEq)]
    #[allow(missing_docs, clippy::doc_markdown)]
    pub struct Step {
        /// The path of an array, which may have a filter such as `[?@.open]`. The tool is called
        /// for each element, and the result is the array of results. Paths read the element as
        /// `$item`, and another fan-out's result for it as `step[$index]`.
        pub x_for_each: Option<String>,
        /// Follows the tool's paging, and fails if there are more pages than this. The result is
        /// the array of pages.
        pub x_pages: Option<step::XPages>,
        /// A condition such as `a.state == "open" && !b.locked`, or a list that must all hold.
        /// Otherwise the step is skipped, or with `$item` or `$index` the element.
        pub x_when: Option<Conditions>,
        /// A condition on the step's own result, or a list of them. The step is polled until all
        /// hold.
        pub x_until: Option<Conditions>,
        /// For each parameter, text with expressions in it, such as `{user.name}` or
        /// `{length(rows)}`. `{{` and `}}` are braces.
        pub x_text: Option<exact::Map<String>>,
        /// The optional parameters that the caller may give, although the recipe has `x-input`.
        pub x_open: Option<Vec<String>>,
        /// The failures that do not fail the run: HTTP statuses, `refused` for an MCP tool's
        /// `isError`, or `failed` for any failure that cannot have had an effect. The step or the
        /// element then has no value.
        pub x_tolerate: Option<Vec<Failure>>,
        /// Text with `{path}` in it. A person is shown it, and must approve all the step's calls
        /// before the first is made.
        pub x_approve: Option<String>,
        /// The call that takes back one call of this step. Its paths may also read that call's
        /// `$result`.
        pub x_undo: Option<Box<Undo>>,
        /// The properties that the schema does not list.
        pub extra: exact::Map,
    }
    exact::object!(
        Step(x_for_each = optional("x-for-each"), x_pages = optional("x-pages"),
            x_when = optional("x-when"), x_until = optional("x-until"), x_text = optional("x-text"),
            x_open = optional("x-open"), x_tolerate = optional("x-tolerate"),
            x_approve = optional("x-approve"), x_undo = optional("x-undo"), ..extra)
    );

    #[derive(Clone, Debug, PartialEq)]
    #[allow(missing_docs)]
    pub struct Undo {
        /// The tool to call.
        pub tool: String,
        /// For each parameter, the path of its value.
        pub input_map: Option<exact::Map<String>>,
        /// For each parameter, text with `{path}` in it.
        pub x_text: Option<exact::Map<String>>,
        /// Parameters that always have the same value.
        pub fixed_params: Option<exact::Map>,
    }
    exact::object!(
        Undo(tool = required("tool"), input_map = optional("input_map"),
            x_text = optional("x-text"), fixed_params = optional("fixed_params"))
    );

    /// The types inside `conditions`.
    pub mod conditions {
        use super::exact;

        /// It keeps to `{"minItems":1}`.
        #[derive(Clone, Debug, PartialEq)]
        pub struct List(Vec<String>);
        exact::newtype!(List(Vec<String>) where r#"{"minItems":1}"#);
    }

    /// The types inside `failure`.
    pub mod failure {
        use super::exact;

        /// It keeps to `{"minimum":300,"maximum":599}`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct Status(i64);
        exact::newtype!(Status(i64) as i64 where r#"{"minimum":300,"maximum":599}"#);

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[allow(missing_docs)]
        pub enum StringValue {
            /// `refused`
            Refused,
            /// `failed`
            Failed,
        }
        exact::strings!(StringValue(Refused = "refused", Failed = "failed"));
    }

    /// The types inside `step`.
    pub mod step {
        use super::exact;

        /// Follows the tool's paging, and fails if there are more pages than this. The result is
        /// the array of pages.
        ///
        /// It keeps to `{"minimum":1,"maximum":4294967295}`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct XPages(i64);
        exact::newtype!(XPages(i64) as i64 where r#"{"minimum":1,"maximum":4294967295}"#);
    }
}
