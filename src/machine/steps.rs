//! Every step of a run under one index: the recipe's own, those of the recipes that it runs, and undos.
//!
//! So a driver sees a flat list, and need not know how steps nest.

use std::collections::HashMap;
use std::ops::{Index, Range};
use std::sync::Arc;

use agentbind_core::plan::Step;
use agentbind_core::recipe::ExternalCall;
use agentbind_core::recipe::path::{Path, RESULT};

use crate::hooks::{Hooks, Recipe};

/// What the id of an undo has after that of its step.
pub(crate) const UNDO: &str = ":undo";

/// The recipe's own steps come first, and keep their indices.
pub(crate) struct Steps {
    recipe: Arc<Recipe>,
    added: Vec<Added>,
    /// For a step that runs a recipe, the index of that one's first step. The others follow it.
    first_inner: HashMap<usize, usize>,
    undos: HashMap<usize, usize>,
}

struct Added {
    /// Its id starts with that of the step around it, as in `repos/create`, and `depends_on` has
    /// indices of this list. Its paths are as its own recipe writes them.
    step: Step,
    hooks: Hooks,
    /// The path of its whole result, in its own recipe.
    path: Path,
    /// The step that runs its recipe.
    caller: Option<usize>,
    /// If it is an undo, its step.
    undone: Option<usize>,
}

impl Steps {
    pub fn of(recipe: &Arc<Recipe>) -> Self {
        let (added, first_inner, undos) = Default::default();
        let mut steps = Self { recipe: recipe.clone(), added, first_inner, undos };
        let mut index = 0;
        while index < steps.len() {
            steps.add_below(index);
            index += 1;
        }
        steps
    }

    fn add_below(&mut self, index: usize) {
        if let Some(inner) = self.hooks(index).inner.clone() {
            let first = self.len();
            self.first_inner.insert(index, first);
            for (step, hooks) in inner.plan.steps.iter().zip(&inner.hooks) {
                let id = format!("{}/{}", self[index].id, step.id);
                let path = whole(&step.id);
                let depends_on = step.depends_on.iter().map(|it| first + it).collect();
                let (step, hooks) = (Step { id, depends_on, ..step.clone() }, hooks.clone());
                self.added.push(Added { step, hooks, path, caller: Some(index), undone: None });
            }
        }
        if let Some(undo) = &self[index].undo {
            let id = format!("{}{UNDO}", self[index].id);
            let step = Step { id, depends_on: Vec::new(), ..Step::clone(undo) };
            let check_arguments = self.hooks(index).check_undo.clone();
            let hooks = Hooks { check_arguments, ..Hooks::default() };
            self.undos.insert(index, self.len());
            let (path, caller) = (whole(RESULT), self.caller(index));
            self.added.push(Added { step, hooks, path, caller, undone: Some(index) });
        }
    }

    fn added(&self, index: usize) -> Option<&Added> {
        self.added.get(index.checked_sub(self.recipe.plan.steps.len())?)
    }

    pub fn len(&self) -> usize {
        self.recipe.plan.steps.len() + self.added.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Step> {
        self.recipe.plan.steps.iter().chain(self.added.iter().map(|it| &it.step))
    }

    pub fn hooks(&self, index: usize) -> &Hooks {
        self.added(index).map_or_else(|| &self.recipe.hooks[index], |it| &it.hooks)
    }

    /// The step that runs the recipe of this one.
    pub fn caller(&self, index: usize) -> Option<usize> {
        self.added(index)?.caller
    }

    /// This step, and then each around it.
    pub fn outwards(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&it| self.caller(it))
    }

    /// The recipe that `caller` runs, or with `None` the outermost, and the index of its first step.
    pub fn run_by(&self, caller: Option<usize>) -> (&Recipe, usize) {
        let inner = |it| Some((&**self.hooks(it).inner.as_ref()?, self.first_inner[&it]));
        caller.and_then(inner).unwrap_or((&self.recipe, 0))
    }

    /// The steps of the recipe that this one runs.
    pub fn inside(&self, index: usize) -> Range<usize> {
        let count = self.hooks(index).inner.as_ref().map_or(0, |it| it.plan.steps.len());
        self.first_inner.get(&index).map_or(0..0, |&first| first..first + count)
    }

    /// This step, and all inside it at any depth.
    pub fn below(&self, index: usize) -> Vec<usize> {
        let inner = self.inside(index).flat_map(|it| self.below(it));
        [index].into_iter().chain(inner).collect()
    }

    /// The path of the whole result of a step inside another recipe, as that recipe would write it.
    pub fn path_to(&self, index: usize) -> &Path {
        &self.added(index).expect("it is inside another recipe").path
    }

    pub fn undo_of(&self, index: usize) -> Option<usize> {
        self.undos.get(&index).copied()
    }

    pub fn is_undo(&self, index: usize) -> bool {
        self.undone_by(index).is_some()
    }

    /// The step whose undo this is.
    pub fn undone_by(&self, index: usize) -> Option<usize> {
        self.added(index)?.undone
    }

    /// Who pays for a language model that the step uses.
    pub fn payer(&self, index: usize) -> ExternalCall {
        let (Recipe { plan, .. }, first) = self.run_by(self.caller(index));
        let step = plan.steps.get(index - first).filter(|_| !self.is_undo(index));
        step.map_or(ExternalCall::None, |it| plan.terms.payer(&it.id))
    }
}

impl Index<usize> for Steps {
    type Output = Step;

    fn index(&self, index: usize) -> &Step {
        self.added(index).map_or_else(|| &self.recipe.plan.steps[index], |it| &it.step)
    }
}

fn whole(start: &str) -> Path {
    Path::parse(start).expect("the id of a step is a path")
}
