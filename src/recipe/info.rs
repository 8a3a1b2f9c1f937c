//! What a manifest says of a recipe, as generated code declares it.

use std::fmt;

use serde_json::{Map, Value};

use super::{ExternalCall, Market, Protocol, Status, Tier, Tolerated};
use crate::tool_info::{Check, Paging, Read, ToolInfo};

/// A recipe, with every field of its manifest.
#[derive(Clone, Copy, Debug)]
pub struct RecipeInfo {
    /// Its id.
    pub id: &'static str,
    /// Its name for people.
    pub title: &'static str,
    /// What it does.
    pub description: &'static str,
    /// The market that it is for, if it is tied to one.
    pub market: Option<Market>,
    /// The lowest plan that can run it. See [`Client::tier`](crate::Client::tier).
    pub required_tier: Tier,
    /// Whether it starts work that finishes later, so that a step may be polled.
    pub is_async: bool,
    /// Whether it needs a language model.
    pub llm_required: bool,
    /// How much of its job it does.
    pub status: Status,
    /// What a run uses up, in the author's words.
    pub quota: Option<&'static str>,
    /// How long a run takes, in the author's words.
    pub estimated_runtime: Option<&'static str>,
    /// The most symbols that one call may name, in any parameter whose name ends in `symbols`.
    pub max_symbols: Option<usize>,
    /// Its steps, in file order.
    pub steps: &'static [StepInfo],
    /// What the output holds, in the author's words.
    pub output_contract: &'static str,
    /// What to do when a run fails. [`Error::fallback`](super::Error::fallback) carries it.
    pub failure_fallback: Option<&'static str>,
    /// What not to do with the output.
    pub guardrail: Option<&'static str>,
    /// Known gaps.
    pub note: Option<&'static str>,
    /// The names of its own inputs: the properties of `x-input`.
    pub inputs: &'static [&'static str],
    /// The fields of `x-output`. Without any, its output has one for each step.
    pub outputs: &'static [OutputInfo],
    /// The schema of `x-input` as JSON, or empty.
    #[doc(hidden)]
    pub input_schema: &'static str,
    /// The defaults of its inputs as a JSON object, or empty.
    #[doc(hidden)]
    pub input_defaults: &'static str,
    #[doc(hidden)]
    pub secret_inputs: &'static [&'static str],
    /// The output that holds a secret which one of its writes makes.
    #[doc(hidden)]
    pub made_secret: Option<&'static str>,
}

impl RecipeInfo {
    #[doc(hidden)]
    pub const DEFAULT: Self = Self {
        id: "",
        title: "",
        description: "",
        market: None,
        required_tier: Tier::Free,
        is_async: false,
        llm_required: false,
        status: Status::Complete,
        quota: None,
        estimated_runtime: None,
        max_symbols: None,
        steps: &[],
        output_contract: "",
        failure_fallback: None,
        guardrail: None,
        note: None,
        inputs: &[],
        outputs: &[],
        input_schema: "",
        input_defaults: "",
        secret_inputs: &[],
        made_secret: None,
    };
}

/// A step of a recipe, with every field of its manifest.
#[derive(Clone, Copy)]
pub struct StepInfo {
    /// Its id.
    pub id: &'static str,
    /// What it does.
    pub description: &'static str,
    /// The tool that it calls.
    pub tool: &'static ToolInfo,
    /// How the call travels: the manifest's `transport`.
    pub protocol: Protocol,
    /// Who pays for a language model that it uses.
    pub external_call: ExternalCall,
    /// The ids of the steps that finish before it starts.
    pub depends_on: &'static [&'static str],
    /// Where its input comes from, in the author's words.
    pub input_from: Option<&'static str>,
    /// The parameters that come from the results of other steps.
    pub input_map: &'static [Mapping],
    /// The most elements that its fan-out may have. In any other step, how many it keeps of each
    /// array that a wildcard makes.
    pub max_items: Option<usize>,
    /// The parameters that are text with paths in it: `x-text`.
    pub text: &'static [Mapping],
    /// The path of the array for whose elements it is called: `x-for-each`.
    pub for_each: Option<&'static str>,
    /// How many pages its result may have, if it follows its tool's paging: `x-pages`.
    pub max_pages: Option<usize>,
    /// The conditions without which it is skipped: `x-when`.
    pub when: &'static [Condition],
    /// The conditions for which it is polled: `x-until`.
    pub until: &'static [Condition],
    /// The failures that do not fail the run: `x-tolerate`.
    pub tolerate: &'static [Tolerated],
    /// The only parameters that the caller may give, if the recipe has `x-input`: the required ones
    /// that nothing sets, and those of `x-open`.
    pub open: Option<&'static [&'static str]>,
    /// Whether it, or one of its elements, may have no value.
    #[doc(hidden)]
    pub has_gaps: bool,
    /// Whether one of its elements may have none because a failure was tolerated.
    #[doc(hidden)]
    pub may_lose_elements: bool,
    /// The text of a JSON object, or empty.
    #[doc(hidden)]
    pub fixed_params: &'static str,
    /// Checks the caller's share of the parameters, before the others are known.
    #[doc(hidden)]
    pub check_input: Option<Check>,
    /// Reads the result into the step's own type, where that is not the tool's.
    #[doc(hidden)]
    pub read_result: Option<Read>,
}

impl StepInfo {
    /// The parameters that never change.
    ///
    /// # Panics
    ///
    /// Only if the generated bindings were edited, so that these are no longer a JSON object.
    pub fn fixed_params(&self) -> Map<String, Value> {
        match self.fixed_params {
            "" => Map::new(),
            text => serde_json::from_str(text).expect("the build wrote `fixed_params` as JSON"),
        }
    }

    /// Whether the caller may give this parameter, unless the recipe sets it.
    pub(crate) fn is_open(&self, parameter: &str) -> bool {
        self.open.is_none_or(|open| open.contains(&parameter))
    }

    /// The paging that it follows.
    pub(crate) fn paging(&self) -> Option<Paging> {
        self.max_pages.and(self.tool.paging)
    }

    /// What checks a result, and reads it into the step's type.
    pub(crate) fn reader(&self) -> Option<Read> {
        self.read_result.or(self.tool.read_result)
    }

    /// How many arrays lie between its result and that of one call.
    pub(crate) fn depth(&self) -> usize {
        usize::from(self.for_each.is_some()) + usize::from(self.max_pages.is_some())
    }

    /// In a fan-out, `max_items` is for the elements alone.
    pub(crate) fn limit_of_paths(&self) -> Option<usize> {
        self.max_items.filter(|_| self.for_each.is_none())
    }

    #[doc(hidden)]
    pub const DEFAULT: Self = Self {
        id: "",
        description: "",
        tool: &ToolInfo::DEFAULT,
        protocol: Protocol::Mcp,
        external_call: ExternalCall::None,
        depends_on: &[],
        input_from: None,
        input_map: &[],
        max_items: None,
        text: &[],
        for_each: None,
        max_pages: None,
        when: &[],
        until: &[],
        tolerate: &[],
        open: None,
        has_gaps: false,
        may_lose_elements: false,
        fixed_params: "",
        check_input: None,
        read_result: None,
    };
}

impl fmt::Debug for StepInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StepInfo")
            .field("id", &self.id)
            .field("tool", &self.tool.name)
            .field("protocol", &self.protocol)
            .field("external_call", &self.external_call)
            .field("depends_on", &self.depends_on)
            .field("input_map", &self.input_map)
            .finish_non_exhaustive()
    }
}

/// A condition of a step's `x-when` or `x-until`.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    /// As the recipe writes it.
    pub text: &'static str,
    pub(crate) schema: &'static str,
    pub(crate) fields: &'static [&'static str],
}

#[doc(hidden)]
impl Condition {
    pub const fn new(text: &'static str) -> Self {
        Self { text, schema: "", fields: &[] }
    }

    /// It is unknown unless the value that it reads fits this schema, which is JSON.
    pub const fn fitting(self, schema: &'static str) -> Self {
        Self { schema, ..self }
    }

    /// It is unknown if the result that it reads has fields, but none of these.
    pub const fn among(self, fields: &'static [&'static str]) -> Self {
        Self { fields, ..self }
    }
}

/// An entry of a step's `input_map` or `x-text`.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    /// The parameter that it sets.
    pub parameter: &'static str,
    /// Where the value comes from, such as `screen.rows[*].symbol`, or the text.
    pub path: &'static str,
    pub(crate) optional: bool,
    pub(crate) joined: bool,
    pub(crate) nullable: bool,
    pub(crate) nullable_elements: bool,
    nested: &'static [&'static str],
}

impl Mapping {
    /// The parameter, and the fields inside it that lead to what it sets.
    pub(crate) fn keys(&self) -> &[&'static str] {
        if self.nested.is_empty() { std::slice::from_ref(&self.parameter) } else { self.nested }
    }
}

#[doc(hidden)]
impl Mapping {
    /// No call can do without the parameter.
    pub const fn required(parameter: &'static str, path: &'static str) -> Self {
        Self {
            parameter,
            path,
            optional: false,
            joined: false,
            nullable: false,
            nullable_elements: false,
            nested: &[],
        }
    }

    /// The parameter can be left out, where the recipe says so.
    pub const fn optional(parameter: &'static str, path: &'static str) -> Self {
        Self { optional: true, ..Self::required(parameter, path) }
    }

    /// The parameter is a string in a URL or a header, so any value is written as text before it is checked.
    pub const fn joined(self) -> Self {
        Self { joined: true, ..self }
    }

    /// Its schema allows `null`.
    pub const fn nullable(self) -> Self {
        Self { nullable: true, ..self }
    }

    /// Its schema allows `null` as an element.
    pub const fn nullable_elements(self) -> Self {
        Self { nullable_elements: true, ..self }
    }

    /// It sets a field inside a parameter, at these keys.
    pub const fn nested(self, keys: &'static [&'static str]) -> Self {
        Self { nested: keys, ..self }
    }
}

/// An entry of a recipe's `x-output`.
#[derive(Clone, Copy)]
pub struct OutputInfo {
    /// The name of the field.
    pub name: &'static str,
    /// Where its value comes from.
    pub path: &'static str,
    pub(crate) read: Option<Read>,
}

impl OutputInfo {
    /// `read` checks a part of a result against the field's type.
    #[doc(hidden)]
    pub const fn new(name: &'static str, path: &'static str, read: Option<Read>) -> Self {
        Self { name, path, read }
    }
}

impl fmt::Debug for OutputInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OutputInfo")
            .field("name", &self.name)
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}
