//! What the checks of one workflow share: its steps, what they call, and what has been read.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use agentbind_schema::Schema;

use super::sources::Described;
use super::statuses::Verdicts;
use super::term::{Given, Term};
use crate::check::written::Written;
use crate::load::Location;
use crate::model::{Catalog, Input, PathCount, RequestPart, Subrecipe, Tool};

/// The workflows that one names, by the pointer of each name. `None` for one that has an error.
pub type Callees = HashMap<String, Option<Arc<Subrecipe>>>;

pub struct Scope<'a> {
    pub described: &'a Described<'a>,
    pub catalogs: &'a [Catalog],
    pub callees: &'a Callees,
    pub workflow: Written<'a>,
    /// `None` if its schema has an error.
    pub input: Option<Input>,
    /// Those that are written, and then one for each workflow that it depends on or goes to.
    pub steps: Vec<Step<'a>>,
    /// How many are written.
    pub count: usize,
    /// What each output of a step stands for, by its pointer.
    pub outputs: HashMap<String, Output>,
    /// How many outputs are being read, one for another.
    pub depth: usize,
    pub reads: Vec<Read>,
    /// The pointers of the workflow's parameters that some step takes.
    pub inherited: HashSet<String>,
    pub paths: PathCount,
    /// False if something is missing for a reason that is reported elsewhere.
    pub is_complete: bool,
}

pub struct Step<'a> {
    /// The step, or else the name of the workflow for which it was added.
    pub written: Written<'a>,
    /// Its id in the plan.
    pub id: String,
    pub callee: Callee,
    /// For which statuses it succeeds.
    pub success: Verdicts,
    /// The schema of its result when it has.
    pub body: Schema,
    /// What it sends, once that is read. The inputs of a workflow have no part.
    pub request: Option<Vec<(Option<RequestPart>, String, Given)>>,
}

#[derive(Clone)]
pub enum Callee {
    Operation(Arc<Tool>),
    Workflow(Arc<Subrecipe>),
    /// Nothing, for a reason that is reported.
    Missing,
}

pub enum Output {
    Pending,
    /// `None` if it has an error.
    Read(Option<Term>),
}

/// Where an expression stands.
#[derive(Clone)]
pub struct Site {
    pub moment: Moment,
    /// The step whose request and response it may read, with the schema of that response's body.
    pub own: Option<(usize, Schema)>,
    pub need: Need,
}

/// When an expression is evaluated.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Before(usize),
    After(usize),
    End,
}

/// What an expression needs of a step that it reads.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// It has succeeded.
    Result,
    /// It has run.
    Visit,
    /// The same as `Result`, in the criteria of an action, which is otherwise not taken.
    Test,
    Nothing,
}

/// One step's use of another.
pub struct Read {
    pub moment: Moment,
    pub source: usize,
    pub need: Need,
    /// Whether its value comes from elsewhere than that step's reply, and so would outlive it.
    pub is_detached: bool,
    /// The other steps that its value comes from.
    pub others: Vec<usize>,
    pub at: Location,
}

impl Callee {
    pub fn tool(&self) -> Option<&Arc<Tool>> {
        match self {
            Self::Operation(tool) => Some(tool),
            Self::Workflow(inner) => Some(&inner.tool),
            Self::Missing => None,
        }
    }

    /// What the document calls it.
    pub fn name(&self) -> &str {
        match self {
            Self::Operation(tool) => &tool.name,
            Self::Workflow(inner) => inner.recipe.id(),
            Self::Missing => "",
        }
    }
}

impl Site {
    /// That of the values which a step sends.
    pub fn before(step: usize) -> Self {
        Self { moment: Moment::Before(step), own: None, need: Need::Result }
    }
}

impl<'a> Scope<'a> {
    /// That of the outputs and the success criteria of a step.
    pub fn after(&self, step: usize) -> Site {
        let own = Some((step, self.steps[step].body.clone()));
        Site { moment: Moment::After(step), own, need: Need::Result }
    }

    /// The `stepId` of each written step.
    pub fn step_ids(&self) -> Vec<&'a str> {
        let id = |step: &Step<'a>| step.written.value["stepId"].as_str().unwrap_or_default();
        self.steps[..self.count].iter().map(id).collect()
    }

    /// What the document calls a step.
    pub fn name(&self, step: usize) -> &str {
        let step = &self.steps[step];
        step.written.value["stepId"].as_str().unwrap_or(step.callee.name())
    }

    /// What the text at this place names, which has been looked up.
    pub fn workflow_at(&self, name: &Written<'_>) -> Callee {
        self.callees.get(&name.pointer).cloned().flatten().map_or(Callee::Missing, Callee::Workflow)
    }
}
