//! What a driver and the machine tell each other: the terms of a run, its calls, and why it stops.

use agentbind_core::plan::{Plan, Step};
use agentbind_core::recipe::Protocol;
use agentbind_core::recipe::route::Route;

use crate::cause::Cause;
use crate::checked::Checked;
use crate::exact::Map;
use crate::hooks::Recipe;
use crate::json::Json;
use crate::paging::{PageRequest, Pager};
use crate::transport::Reply;

/// All that is fixed for a run.
#[derive(Clone)]
pub(crate) struct Setup<'a> {
    pub recipe: &'a Recipe,
    pub given: &'a Given,
    /// By the index of their step. `None` for one that is not to run.
    pub steps: Vec<Option<StepSetup<'a>>>,
    /// The parameters that the caller says are secret, whose keys no error may name.
    pub secrets: &'a [String],
    /// How many reads may be under way at once.
    pub overlap: usize,
    pub max_calls: usize,
    /// Whether a write waits for all earlier steps, and all later ones for it. Without that, the
    /// machine asks for every call whose arguments are known, which serves to look ahead.
    pub is_ordered: bool,
}

/// How one step is sent.
#[derive(Clone, Copy)]
pub(crate) struct StepSetup<'a> {
    pub sending: Sending<'a>,
    /// The caller's own condition, for which the step is polled.
    pub until: Option<&'a (dyn Fn(&Checked) -> bool + Send + Sync)>,
    /// Whether its arguments may hold a stand-in. They are then not checked, and must not be sent.
    pub has_stand_ins: bool,
}

/// How a client sends a step.
#[derive(Clone, Copy, Debug)]
pub struct Sending<'a> {
    /// The step's protocol, unless the client moves its tool to MCP.
    pub protocol: Protocol,
    /// The route, for a REST call that has one.
    pub route: Option<Route<'a>>,
    /// Whether it may overlap others.
    pub read_only: bool,
    /// Whether it may be sent twice.
    pub repeatable: bool,
}

/// What the caller supplies.
#[derive(Default)]
pub(crate) struct Given {
    /// The parameters for each step. `None` for a step that is not to run.
    pub parameters: Vec<Option<Json>>,
    /// What `$input` is, less its defaults.
    pub input: Json,
    /// The results of steps that are not to run.
    pub parents: Vec<(usize, Reply)>,
    /// The page that a lone tool is asked for.
    pub page: PageRequest,
    /// Whether the whole plan runs, so that it has its outputs.
    pub is_whole: bool,
    /// Whether the caller takes the results as JSON, and not in their types.
    pub is_untyped: bool,
}

impl Given {
    /// What `$input` is.
    pub fn input_with_defaults(&self, plan: &Plan) -> Json {
        let (Some(input), Some(given)) = (&plan.input, self.input.fields()) else {
            return self.input.clone();
        };
        let mut all: Map<Json> =
            input.defaults.iter().map(|(name, it)| (name.clone(), it.into())).collect();
        all.extend(given);
        Json::object(all)
    }
}

impl<'a> Setup<'a> {
    pub fn plan(&self) -> &'a Plan {
        &self.recipe.plan
    }

    /// The same run, for a machine that asks for every call which it can.
    pub fn looking_ahead(&self) -> Self {
        Self { is_ordered: false, overlap: usize::MAX, ..self.clone() }
    }

    /// A step that is to run, and how it is sent.
    pub fn step(&self, index: usize) -> (&'a Step, StepSetup<'a>) {
        (&self.plan().steps[index], self.steps[index].expect("only a step that runs makes calls"))
    }

    pub fn is_polled(&self, index: usize) -> bool {
        let (step, setup) = self.step(index);
        setup.until.is_some() || !step.until.is_empty()
    }

    /// What a call needs to know of its page, beside its arguments.
    pub fn page_of<'c>(&'c self, call: &'c Call) -> &'c PageRequest {
        call.pager.as_ref().map_or(&self.given.page, |pager| &pager.request)
    }
}

/// A call that the machine asks for. The driver gives it back with its outcome.
pub(crate) struct Call {
    /// The index of its step.
    pub step: usize,
    pub element: Option<usize>,
    pub arguments: Json,
    pub(super) pager: Option<Box<Pager>>,
}

impl Call {
    pub fn position(&self) -> Position {
        Position { element: self.element, page: self.pager.as_ref().map(|pager| pager.page) }
    }

    pub fn stop(&self, cause: Cause) -> Stop {
        Stop::in_call(self.step, self.position())(cause)
    }
}

/// Which of the calls of its step a call is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Position {
    /// From 0.
    pub element: Option<usize>,
    /// From 1.
    pub page: Option<usize>,
}

impl Position {
    pub fn element(index: usize) -> Self {
        Self { element: Some(index), page: None }
    }

    pub fn is_later_page(self) -> bool {
        self.page > Some(1)
    }
}

/// Why a run stops, and where.
#[derive(Clone, Debug)]
pub(crate) struct Stop {
    pub step: Option<usize>,
    pub position: Position,
    pub cause: Box<Cause>,
}

impl Stop {
    pub fn of_run(cause: Cause) -> Self {
        Self { step: None, position: Position::default(), cause: cause.into() }
    }

    pub fn at(step: usize) -> impl Fn(Cause) -> Self {
        Self::in_call(step, Position::default())
    }

    pub fn in_call(step: usize, position: Position) -> impl Fn(Cause) -> Self {
        move |cause| Self { step: Some(step), position, cause: cause.into() }
    }
}

/// What the machine has done on its own, for a driver to report.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    /// The step's turn has come, and this many of its elements get a call.
    Started {
        step: usize,
        calls: usize,
    },
    Skipped {
        step: usize,
        reason: String,
    },
    Tolerated {
        step: usize,
        element: Option<usize>,
        status: Option<u16>,
    },
    Page {
        step: usize,
        element: Option<usize>,
        page: usize,
    },
    Element {
        step: usize,
        element: usize,
        ended: usize,
        total: usize,
    },
    Finished {
        step: usize,
    },
}
