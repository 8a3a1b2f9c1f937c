//! What a driver and the machine tell each other: the terms of a run, its calls, and why it stops.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use agentbind_core::plan::{Plan, Step};
use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::{DEEPEST_RECIPE, Protocol};

use super::steps::Steps;
use crate::cause::Cause;
use crate::checked::Checked;
use crate::digest::hex;
use crate::exact::Map;
use crate::json::Json;
use crate::paging::{PageRequest, Pager};
use crate::transport::Reply;

/// All that is fixed for a run.
#[derive(Clone)]
pub(crate) struct Setup<'a> {
    pub all: &'a Steps,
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
    /// Whether it is a replay that works out the undo of each call. No result is then checked.
    pub is_undoing: bool,
    /// If the run is saved, what its digests are salted with. The machine then works out each undo too.
    pub salt: Option<String>,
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
    /// The header in which it is sent an idempotency key.
    pub idempotency_key: Option<&'a str>,
}

/// What the caller supplies.
#[derive(Default)]
pub(crate) struct Given {
    /// The parameters for each of the recipe's own steps. `None` for a step that is not to run.
    pub parameters: Vec<Option<Json>>,
    /// What `$input` is, less its defaults.
    pub input: Json,
    /// The fields of that which were made without an element that failed.
    pub losses: Vec<String>,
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
    /// For a whole plan, from an object that has its own inputs beside the ids of its steps.
    pub fn whole(plan: &Plan, input: Json) -> Self {
        let mut fields = input.fields().or(input.is_null().then(Map::new));
        // A step of a flow takes nothing from its caller, so an input may have its name.
        let mut take =
            |step: &Step| fields.as_mut().filter(|_| step.flow.is_none())?.shift_remove(&step.id);
        let parameters = plan.steps.iter().map(|it| Some(take(it).unwrap_or_default())).collect();
        let input = fields.map_or(input, Json::object);
        Self { parameters, input, is_whole: true, ..Self::default() }
    }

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
    /// The same run, for a machine that asks for every call which it can.
    pub fn looking_ahead(&self) -> Self {
        Self { is_ordered: false, overlap: usize::MAX, ..self.clone() }
    }

    /// A step that is to run, and how it is sent.
    pub fn step(&self, index: usize) -> (&'a Step, StepSetup<'a>) {
        (&self.all[index], self.steps[index].expect("only a step that runs makes calls"))
    }

    /// `None` unless the run is saved.
    pub(super) fn digest(&self, input: &Json) -> Option<String> {
        let text = format!("{} {}", self.salt.as_ref()?, input.canonical());
        Some(hex(&hmac_sha256::Hash::hash(text.as_bytes())[..12]))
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
    /// Set by a driver if an earlier attempt may have taken effect, or if the outcome lacks a secret.
    /// `x-tolerate: [failed]` covers neither.
    pub is_suspect: bool,
    /// The wait before it, if it is a retry.
    pub delay: Option<Delay>,
    /// In a run that is saved, the input of each recipe around it, from the outermost.
    pub inputs: Arc<[InnerInput]>,
    pub(super) frame: usize,
    pub(super) within: Within,
    pub(super) visit: u32,
    pub(super) pager: Option<Box<Pager>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Delay {
    pub wait: Duration,
    /// Whether a server asked for it, and not the plan.
    pub is_asked: bool,
}

/// The input of one run of an inner recipe, by which its saved calls are found again if it has moved.
#[derive(Clone)]
pub(crate) struct InnerInput {
    pub digest: String,
    /// Those of all the elements of its step.
    pub all: Arc<HashSet<String>>,
}

/// The calls of a step, which a person is to approve before the first is made.
pub(crate) struct Proposal {
    pub step: usize,
    pub within: Within,
    pub text: String,
    /// The arguments of each, with its element.
    pub calls: Vec<(Position, Json)>,
    pub(super) frame: usize,
}

impl Proposal {
    pub fn stop(&self, cause: Cause) -> Stop {
        Stop::at(self.step)(cause).within(self.within)
    }
}

/// What would take back a call, or a run of an inner recipe, that has ended.
pub(crate) struct Undo {
    pub step: usize,
    pub position: Position,
    pub call: Result<Call, Cause>,
}

impl Call {
    /// One that no machine has asked for, or takes an outcome for.
    pub fn new(
        step: usize,
        Position { within, element, visit, .. }: Position,
        arguments: Json,
    ) -> Self {
        let inputs = Arc::default();
        Self {
            step,
            element,
            arguments,
            is_suspect: false,
            delay: None,
            inputs,
            frame: 0,
            within,
            visit,
            pager: None,
        }
    }

    pub fn position(&self) -> Position {
        let page = self.pager.as_ref().map(|pager| pager.page);
        Position { within: self.within, visit: self.visit, element: self.element, page }
    }

    pub fn stop(&self, cause: Cause) -> Stop {
        Stop::in_call(self.step, self.position())(cause)
    }
}

/// Which of the calls of its step a call is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Position {
    pub within: Within,
    /// How many visits of its step came before, in a flow.
    pub visit: u32,
    /// From 0.
    pub element: Option<usize>,
    /// From 1.
    pub page: Option<usize>,
}

impl Position {
    pub fn element(index: usize) -> Self {
        Self { element: Some(index), ..Self::default() }
    }

    /// The id of its step with each element in it, as in `repos[2]/hooks[0]`.
    pub fn name(self, id: &str) -> String {
        self.within.name(id) + &self.index().map(|it| format!("[{it}]")).unwrap_or_default()
    }

    /// Its element, or its visit unless that is the first. No step has both.
    pub fn index(self) -> Option<usize> {
        self.element.or((self.visit > 0).then_some(self.visit as usize))
    }

    /// That of all the pages of its element.
    pub fn of_all_pages(self) -> Self {
        Self { page: None, ..self }
    }

    pub fn is_later_page(self) -> bool {
        self.page > Some(1)
    }
}

/// Which run of an inner recipe a call is part of: the element of each step around it, from the outermost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Within([u32; DEEPEST_RECIPE]);

impl Within {
    pub fn of(elements: impl IntoIterator<Item = Option<usize>>) -> Self {
        elements.into_iter().enumerate().fold(Self::default(), |it, (level, at)| it.with(level, at))
    }

    pub fn with(mut self, level: usize, element: Option<usize>) -> Self {
        if let Some(slot) = self.0.get_mut(level) {
            *slot = element.map_or(0, |it| u32::try_from(it).unwrap_or(u32::MAX).saturating_add(1));
        }
        self
    }

    pub fn element(self, level: usize) -> Option<usize> {
        Some(self.0.get(level)?.checked_sub(1)? as usize)
    }

    /// As far as the last step that fans out.
    pub fn elements(self) -> Vec<Option<usize>> {
        let count = self.0.iter().rposition(|&it| it > 0).map_or(0, |last| last + 1);
        (0..count).map(|level| self.element(level)).collect()
    }

    /// The id of a step with these elements in it, as in `repos[2]/create`.
    pub fn name(self, id: &str) -> String {
        let name = |(level, id): (usize, &str)| match self.element(level) {
            Some(element) => format!("{id}[{element}]"),
            None => id.to_owned(),
        };
        match self == Self::default() {
            true => id.to_owned(),
            false => id.split('/').enumerate().map(name).collect::<Vec<_>>().join("/"),
        }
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

    /// Says in which run of its recipe it is, unless one further in has.
    pub fn within(mut self, within: Within) -> Self {
        self.position.within = self.position.within.max(within);
        self
    }
}

/// What the machine has done on its own, for a driver to report.
pub(crate) enum Progress {
    /// The step's turn has come, and this many of its elements get a call.
    Started {
        step: usize,
        within: Within,
        calls: usize,
    },
    Skipped {
        step: usize,
        within: Within,
        reason: String,
    },
    /// The failure is that of a step inside this one, if this one runs a recipe.
    Tolerated {
        step: usize,
        position: Position,
        failure: Stop,
    },
    /// A visit has failed, and this one of its step's branches for a failure is taken.
    Branched {
        step: usize,
        position: Position,
        branch: usize,
        failure: Stop,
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
        within: Within,
        reply: Reply,
    },
}
