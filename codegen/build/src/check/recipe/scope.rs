//! What the checks of one recipe share: its steps by id, their tools, and where each is written.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use agentbind_core::recipe::path::Facet;
use agentbind_schema::Schema;

use crate::check::Context;
use crate::check::catalog::{Coverage, ToolIndex};
use crate::diagnostic::Diagnostic;
use crate::load::{Document, Location};
use crate::manifest::{keys, recipes};
use crate::model::{Control, Input, Outline, Tool, facet};

/// One recipe, with its names looked up.
pub struct Scope<'a> {
    pub document: &'a Document,
    pub pointer: String,
    pub manifest: &'a recipes::defs::Recipe,
    pub toolbox: &'a ToolIndex,
    /// The index of each step by its id. An id that is used twice has none.
    pub steps: HashMap<&'a str, Option<usize>>,
    /// False if an id has an error, so that any name might have meant that step.
    pub ids_are_sound: bool,
    /// The tool of each step.
    pub tools: Vec<Option<Arc<Tool>>>,
    /// The keys that agentbind adds, if the file has any.
    pub keys: Option<&'a keys::defs::Recipe>,
    pub controls: Vec<Control>,
    pub input: Option<Input>,
    /// The inputs that paths read. `None` stands for all of them.
    pub used_inputs: RefCell<HashSet<Option<String>>>,
    /// For each step, the schema of each part of its reply.
    pub replies: Vec<[OnceCell<Schema>; 4]>,
    /// The warnings that wait to be joined with others of the same tool.
    pub absences: RefCell<Vec<Absence>>,
}

/// A path through fields of a result that its catalog calls optional.
pub struct Absence {
    /// The step that gives the result.
    pub source: usize,
    /// The fields, as the override `required` names them.
    pub fields: Vec<String>,
    pub warning: Diagnostic,
    pub at: Location,
    /// What the recipe can say instead of that override.
    pub otherwise: String,
}

impl<'a> Scope<'a> {
    pub fn step(&self, index: usize) -> &'a recipes::defs::recipe::steps::Step {
        &self.manifest.steps[index]
    }

    pub fn keys_of(&self, index: usize) -> Option<&'a keys::defs::Step> {
        self.keys?.steps.as_ref()?.get(index)
    }

    /// The entries of a step's `x-text`.
    pub fn texts(&self, index: usize) -> impl Iterator<Item = (&'a String, &'a String)> + use<'a> {
        self.keys_of(index).and_then(|keys| keys.x_text.as_ref()).into_iter().flatten()
    }

    /// What a path that starts at a step finds there.
    pub fn reply(&self, index: usize, facet: Facet) -> Outline<'_> {
        let (tool, control) = (self.tools[index].as_deref(), &self.controls[index]);
        let make = || control.in_arrays(facet::of_call(tool, facet));
        Outline::of(match tool.and_then(|tool| tool.output.as_ref()) {
            Some(output) if facet == Facet::Value && control.depth() == 0 => output,
            _ => self.replies[index][facet as usize].get_or_init(make),
        })
    }

    /// The outline of the arguments of a step's tool, if a schema gives it.
    pub fn parameters(&self, index: usize) -> Option<Outline<'_>> {
        self.tools[index].as_ref()?.input.as_ref().map(Outline::of)
    }

    /// Whether an error that is already reported may be why a step's tool lacks something.
    pub fn is_tool_in_doubt(&self, index: usize) -> bool {
        self.toolbox.is_in_doubt(&self.step(index).tool)
            || self.tools[index].is_none() && self.toolbox.coverage == Coverage::Complete
    }

    /// Whether any step may change something. One whose tool nothing describes may.
    pub fn has_a_write(&self) -> bool {
        let may_write = |index: usize| match &self.tools[index] {
            Some(tool) => !tool.read_only && !self.is_tool_in_doubt(index),
            None => !self.is_tool_in_doubt(index),
        };
        (0..self.tools.len()).any(may_write)
    }

    /// Whether its caller may give only what it lists.
    pub fn is_closed(&self) -> bool {
        self.keys.is_some_and(|keys| keys.x_input.is_some())
    }

    pub fn is_agent(&self, index: usize) -> bool {
        self.tools[index].as_ref().is_some_and(|tool| tool.agent.is_some())
    }

    /// An agent goes to its model, whatever the step's `transport` says.
    pub fn is_rest(&self, index: usize) -> bool {
        self.step(index).transport.as_str() == "rest" && !self.is_agent(index)
    }

    pub fn is_secret(&self, index: usize, parameter: &str) -> bool {
        self.tools[index].iter().flat_map(|tool| &tool.secrets).any(|secret| secret == parameter)
    }

    /// The pointer of a part of a step.
    pub fn pointer(&self, index: usize, part: &str) -> String {
        [&self.pointer, "/steps/", &index.to_string(), "/", part].concat()
    }

    pub fn at(&self, index: usize, part: &str) -> Location {
        self.document.at(&self.pointer(index, part))
    }

    pub fn is_sound(&self, cx: &Context<'_>, index: usize, part: &str) -> bool {
        !cx.has_faults() || cx.is_sound(self.document, &self.pointer(index, part))
    }
}
