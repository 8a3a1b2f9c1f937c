//! What a manifest says of a recipe, as constants that generated code declares.
//!
//! They only describe the manifest. A run follows the plan that is embedded beside them.

use serde_json::{Map, Value};

use agentbind_core::recipe::{ExternalCall, Market, Protocol, Status, Tier, Tolerated};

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
    };
}

/// A step of a recipe, with every field of its manifest.
#[derive(Clone, Copy, Debug)]
pub struct StepInfo {
    /// Its id.
    pub id: &'static str,
    /// What it does.
    pub description: &'static str,
    /// The name of the tool that it calls, or `agent:<name>`, `recipe:<id>` or `builtin:data`.
    pub tool: &'static str,
    /// How the call travels: the manifest's `transport`. It says nothing of a recipe or of data.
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
    pub when: &'static [&'static str],
    /// The conditions for which it is polled: `x-until`.
    pub until: &'static [&'static str],
    /// The failures that do not fail the run: `x-tolerate`.
    pub tolerate: &'static [Tolerated],
    /// The only parameters that the caller may give, if the recipe has `x-input`: the required ones
    /// that nothing sets, and those of `x-open`.
    pub open: Option<&'static [&'static str]>,
    /// The text with which a person is asked to approve its calls: `x-approve`.
    pub approve: Option<&'static str>,
    /// The call that takes back one of its own: `x-undo`.
    pub undo: Option<UndoInfo>,
    /// The text of a JSON object, or empty.
    #[doc(hidden)]
    pub fixed_params: &'static str,
}

impl StepInfo {
    /// The parameters that never change.
    ///
    /// # Panics
    ///
    /// Only if the generated bindings were edited, so that these are no longer a JSON object.
    pub fn fixed_params(&self) -> Map<String, Value> {
        object(self.fixed_params)
    }

    #[doc(hidden)]
    pub const DEFAULT: Self = Self {
        id: "",
        description: "",
        tool: "",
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
        approve: None,
        undo: None,
        fixed_params: "",
    };
}

/// A step's `x-undo`.
#[derive(Clone, Copy, Debug)]
pub struct UndoInfo {
    /// The name of the tool that it calls.
    pub tool: &'static str,
    /// How the call travels.
    pub protocol: Protocol,
    /// The parameters that come from paths.
    pub input_map: &'static [Mapping],
    /// The parameters that are text with paths in it: `x-text`.
    pub text: &'static [Mapping],
    /// The text of a JSON object, or empty.
    #[doc(hidden)]
    pub fixed_params: &'static str,
}

impl UndoInfo {
    /// The parameters that never change.
    ///
    /// # Panics
    ///
    /// Only if the generated bindings were edited, so that these are no longer a JSON object.
    pub fn fixed_params(&self) -> Map<String, Value> {
        object(self.fixed_params)
    }

    #[doc(hidden)]
    pub const DEFAULT: Self =
        Self { tool: "", protocol: Protocol::Mcp, input_map: &[], text: &[], fixed_params: "" };
}

fn object(fixed_params: &str) -> Map<String, Value> {
    match fixed_params {
        "" => Map::new(),
        text => serde_json::from_str(text).expect("the build wrote `fixed_params` as JSON"),
    }
}

/// An entry of a step's `input_map` or `x-text`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// The parameter that it sets.
    pub parameter: &'static str,
    /// Where the value comes from, such as `screen.rows[*].symbol`, or the text.
    pub path: &'static str,
}

/// An entry of a recipe's `x-output`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputInfo {
    /// The name of the field.
    pub name: &'static str,
    /// Where its value comes from.
    pub path: &'static str,
}
