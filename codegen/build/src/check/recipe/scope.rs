//! What the checks of one recipe share: its steps by id, their tools, and where each is written.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use agentbind_core::recipe::is_local;
use agentbind_core::recipe::path::Facet;
use agentbind_schema::Schema;

use crate::check::Context;
use crate::check::catalog::{Coverage, ToolIndex};
use crate::diagnostic::Diagnostic;
use crate::load::{Document, Location};
use crate::manifest::{keys, recipes};
use crate::model::{Action, Control, Input, Layer, Outline, Tool, facet};

/// One recipe, with its names looked up.
///
/// An undo is checked as a step is, so each has an index too, after those of the steps.
pub struct Scope<'a> {
    pub document: &'a Document,
    pub pointer: String,
    pub manifest: &'a recipes::defs::Recipe,
    pub toolbox: &'a ToolIndex,
    /// The index of each step by its id. An id that is used twice has none.
    pub steps: HashMap<&'a str, Option<usize>>,
    /// False if an id has an error, so that any name might have meant that step.
    pub ids_are_sound: bool,
    pub undos: &'a [Undo],
    /// The tool of each step.
    pub tools: Vec<Option<Arc<Tool>>>,
    pub actions: Vec<Action>,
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

/// An `x-undo`, written out as a step.
pub struct Undo {
    /// The index of the step that has it.
    pub of: usize,
    pub manifest: recipes::defs::recipe::steps::Step,
    pub keys: keys::defs::Step,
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
        self.undo(index).map_or_else(|| &self.manifest.steps[index], |undo| &undo.manifest)
    }

    /// The undo with this index, unless it is that of a step.
    pub fn undo(&self, index: usize) -> Option<&'a Undo> {
        self.undos.get(index.checked_sub(self.manifest.steps.len())?)
    }

    pub fn keys_of(&self, index: usize) -> Option<&'a keys::defs::Step> {
        self.undo(index).map(|undo| &undo.keys).or_else(|| self.keys?.steps.as_ref()?.get(index))
    }

    /// The entries of a step's `x-text`.
    pub fn texts(&self, index: usize) -> impl Iterator<Item = (&'a String, &'a String)> + use<'a> {
        self.keys_of(index).and_then(|keys| keys.x_text.as_ref()).into_iter().flatten()
    }

    /// Each name that a step sets, in `input_map`, `x-text` and `fixed_params`.
    pub fn set_names(&self, index: usize) -> impl Iterator<Item = &'a String> + use<'a> {
        let (step, texts) = (self.step(index), self.texts(index).map(|(name, _)| name));
        let fixed = step.fixed_params.iter().flat_map(|all| all.keys());
        step.input_map.keys().chain(texts).chain(fixed)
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

    /// The schema of that as JSON, if it may hold a `null` for something that was skipped or tolerated.
    pub fn with_gaps(&self, index: usize, facet: Facet) -> Option<Schema> {
        let control = &self.controls[index];
        (control.has_missing_elements() || !control.inner_gaps.is_empty()).then(|| {
            let call = match &self.actions[index] {
                Action::Run(inner) => inner.output.clone(),
                _ => facet::of_call(self.tools[index].as_deref(), facet),
            };
            Layer::around(&control.layers(), call)
        })
    }

    /// The outline of the arguments of a step's tool, if a schema gives it.
    pub fn parameters(&self, index: usize) -> Option<Outline<'_>> {
        self.tools[index].as_ref()?.input.as_ref().map(Outline::of)
    }

    /// Whether an error that is already reported may be why a step's tool lacks something.
    pub fn is_tool_in_doubt(&self, index: usize) -> bool {
        self.toolbox.is_in_doubt(&self.step(index).tool)
            || self.tools[index].is_none()
                && (self.toolbox.coverage == Coverage::Complete || self.is_local(index))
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

    /// Whether a step runs a recipe or is built in, and so has no request of its own.
    pub fn is_local(&self, index: usize) -> bool {
        let name = &self.step(index).tool;
        is_local(name) && self.toolbox.named(name).is_empty()
    }

    /// The `transport` of a step counts only if it calls a server's tool.
    pub fn is_rest(&self, index: usize) -> bool {
        self.step(index).transport.as_str() == "rest"
            && !self.is_agent(index)
            && !self.is_local(index)
    }

    pub fn is_secret(&self, index: usize, parameter: &str) -> bool {
        self.tools[index].iter().flat_map(|tool| &tool.secrets).any(|secret| secret == parameter)
    }

    /// The pointer of a part of a step.
    pub fn pointer(&self, index: usize, part: &str) -> String {
        let (index, inside) = self.undo(index).map_or((index, "/"), |undo| (undo.of, "/x-undo/"));
        [&self.pointer, "/steps/", &index.to_string(), inside, part].concat()
    }

    pub fn at(&self, index: usize, part: &str) -> Location {
        self.document.at(&self.pointer(index, part))
    }

    pub fn is_sound(&self, cx: &Context<'_>, index: usize, part: &str) -> bool {
        !cx.has_faults() || cx.is_sound(self.document, &self.pointer(index, part))
    }
}
