//! What a manifest says of a recipe, as generated code declares it.
//!
//! Each literal ends in `..DEFAULT`, which the hidden `__more` field enforces. So a field can be
//! added without breaking bindings that were generated before it.

use std::fmt;

use serde_json::{Map, Value};

use super::{ExternalCall, Market, Protocol, Status, Tier};
use crate::tool_info::{Check, Read, ToolInfo};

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
    #[doc(hidden)]
    pub __more: (),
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
        __more: (),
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
    /// How many elements it keeps of each array that a wildcard makes.
    pub max_items: Option<usize>,
    /// The text of a JSON object, or empty.
    #[doc(hidden)]
    pub fixed_params: &'static str,
    /// Checks the caller's share of the parameters, before the others are known.
    #[doc(hidden)]
    pub check_input: Option<Check>,
    /// Reads the result into the step's own type, where that is not the tool's.
    #[doc(hidden)]
    pub read_result: Option<Read>,
    #[doc(hidden)]
    pub __more: (),
}

impl StepInfo {
    /// The parameters that never change.
    pub fn fixed_params(&self) -> Map<String, Value> {
        match self.fixed_params {
            "" => Map::new(),
            text => serde_json::from_str(text).expect("the build wrote `fixed_params` as JSON"),
        }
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
        fixed_params: "",
        check_input: None,
        read_result: None,
        __more: (),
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

/// An entry of a step's `input_map`.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    /// The parameter that it sets.
    pub parameter: &'static str,
    /// Where the value comes from, such as `screen.rows[*].symbol`.
    pub path: &'static str,
    pub(crate) optional: bool,
    pub(crate) joined: bool,
}

#[doc(hidden)]
impl Mapping {
    /// The run fails if the path has no value.
    pub const fn required(parameter: &'static str, path: &'static str) -> Self {
        Self { parameter, path, optional: false, joined: false }
    }

    /// The parameter is left out if the path has no value.
    pub const fn optional(parameter: &'static str, path: &'static str) -> Self {
        Self { optional: true, ..Self::required(parameter, path) }
    }

    /// The parameter is a string in a URL or a header, so any value is written as text before it is checked.
    pub const fn joined(self) -> Self {
        Self { joined: true, ..self }
    }
}
