//! What the checks of one recipe share: its steps by id, their tools, and where each is written.

use std::collections::HashMap;
use std::sync::Arc;

use crate::check::Context;
use crate::check::catalog::{Coverage, Toolbox};
use crate::load::{Document, Location};
use crate::manifest::recipes;
use crate::model::{Outline, Tool};

/// One recipe, with its names looked up.
pub struct Scope<'a> {
    pub document: &'a Document,
    pub pointer: String,
    pub manifest: &'a recipes::Recipe,
    pub toolbox: &'a Toolbox,
    /// The index of each step by its id. An id that is used twice has none.
    pub steps: HashMap<&'a str, Option<usize>>,
    /// False if an id has an error, so that any name might have meant that step.
    pub ids_are_sound: bool,
    /// The tool of each step.
    pub tools: Vec<Option<Arc<Tool>>>,
}

impl<'a> Scope<'a> {
    pub fn step(&self, index: usize) -> &'a recipes::Step {
        &self.manifest.steps[index]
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
        cx.is_sound(self.document, &self.pointer(index, part))
    }
}
