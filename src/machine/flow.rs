//! Follows a plan whose steps run one at a time: whether a visit has succeeded, and which is next.
//!
//! A failure never leads to the repeat of a write that took effect or may have, unless its branch
//! names the status of the reply. That is its author's consent.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use agentbind_core::plan::{Branch, Criterion, Flow, MOST_VISITS, Plan, Step, Then};
use agentbind_core::recipe::path::{Facet, Path};

use super::results::Results;
use super::setup::Delay;
use crate::cause::Cause;
use crate::evaluate::Starts;
#[cfg(feature = "arazzo")]
use crate::evaluate::criterion::holds;
use crate::json::Json;
use crate::transport::Reply;

/// Only bindings that ask for the feature have criteria.
#[cfg(not(feature = "arazzo"))]
fn holds(_: &Criterion, _: &dyn Starts) -> Result<bool, String> {
    Err("a criterion needs the feature `arazzo`".to_owned())
}

/// Where a run of such a plan is. An index is that of a step in the plan.
pub(super) struct Cursor<'a> {
    plan: &'a Plan,
    place: Place,
    /// For each step, how often it has been visited.
    visits: Vec<usize>,
    /// By step and branch, how often that has retried since the step last ended in another way.
    retries: HashMap<(usize, usize), u32>,
    /// The steps that wait to be retried after another, the latest last.
    returns: Vec<(usize, Delay)>,
    /// The steps that have made a write which is not safe to repeat, and whether this visit has.
    written: HashSet<usize>,
    has_just_written: bool,
    /// Those that must not be visited again, each with the branch that would have led there.
    barred: HashMap<usize, &'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Before(usize, Option<Delay>),
    At(usize),
    End,
}

/// What the criteria of a step read: its own reply, and the results of the others.
struct Visit<'a> {
    results: &'a Results<'a>,
    id: &'a str,
    reply: &'a Reply,
}

impl Starts for Visit<'_> {
    fn reply(&self, path: &Path) -> &Reply {
        match path.step == self.id {
            true => self.reply,
            false => {
                self.results.get(&path.step).expect("each step of a flow has a reply or a gap")
            }
        }
    }
}

impl Visit<'_> {
    /// The first criterion that fails, with the reason if it could not be evaluated.
    fn unmet<'c>(&self, criteria: &'c [Criterion]) -> Option<(&'c Criterion, Option<String>)> {
        criteria.iter().find_map(|it| match holds(it, self) {
            Ok(true) => None,
            answer => Some((it, answer.err())),
        })
    }
}

impl<'a> Cursor<'a> {
    /// `None` for a plan whose steps run as their dependencies allow.
    pub fn new(plan: &'a Plan) -> Option<Self> {
        let (place, visits) = (Place::Before(plan.start?, None), vec![0; plan.steps.len()]);
        let (retries, returns, written, has_just_written, barred) = Default::default();
        Some(Self { plan, place, visits, retries, returns, written, has_just_written, barred })
    }

    fn flow(&self, index: usize) -> &'a Flow {
        self.plan.steps[index].flow.as_deref().expect("each step of such a plan has one")
    }

    fn visit<'v>(&'v self, index: usize, reply: &'v Reply, results: &'v Results<'_>) -> Visit<'v> {
        Visit { results, id: &self.plan.steps[index].id, reply }
    }

    /// The steps that any run which finishes visits, as far as the first that may lead elsewhere.
    pub fn certain(&self) -> impl Iterator<Item = usize> {
        let next = |&index: &usize| {
            let flow = self.flow(index);
            let may_leave = flow.on_failure.iter().any(|it| matches!(it.then, Then::Goto(_)));
            flow.next.filter(|_| flow.on_success.is_empty() && !may_leave)
        };
        std::iter::successors(self.plan.start, next).take(self.plan.steps.len())
    }

    pub fn has_ended(&self) -> bool {
        self.place == Place::End
    }

    /// How many visits of the current step came before this one.
    pub fn earlier_visits(&self) -> usize {
        if let Place::At(index) = self.place { self.visits[index] - 1 } else { 0 }
    }

    /// Begins the next visit, unless one is under way. It gives its step, and the wait before it or why it must not be.
    pub fn begin_visit(&mut self) -> Option<(usize, Result<Option<Delay>, Cause>)> {
        let Place::Before(index, delay) = self.place else { return None };
        self.visits[index] += 1;
        (self.place, self.has_just_written) = (Place::At(index), false);
        Some((
            index,
            match self.barred.get(&index) {
                Some(branch) => {
                    Err(Cause::NotRetried { branch: (*branch).to_owned(), failure: None })
                }
                None if self.visits[index] > MOST_VISITS => {
                    Err(Cause::TooManyVisits { limit: MOST_VISITS })
                }
                None => Ok(delay),
            },
        ))
    }

    /// Notes that the current visit has made a write that is not safe to repeat, or may have.
    pub fn note_write(&mut self) {
        if let Place::At(index) = self.place {
            self.written.insert(index);
            self.has_just_written = true;
        }
    }

    /// Why a reply is no success of the step, if it is none.
    pub fn unmet(&self, index: usize, reply: &Reply, results: &Results<'_>) -> Option<Cause> {
        let (criterion, reason) =
            self.visit(index, reply, results).unmet(&self.flow(index).success)?;
        Some(Cause::Unmet { criterion: criterion.written.clone(), status: reply.status(), reason })
    }

    /// Whether a reply that is no 2xx is a success of the step. Its criteria must have looked at the status.
    pub fn accepts(&self, index: usize, reply: &Reply, results: &Results<'_>) -> bool {
        let mut paths = self.flow(index).success.iter().flat_map(|it| it.assertion.paths());
        paths.any(|it| it.facet == Facet::Status && it.step == self.plan.steps[index].id)
            && self.unmet(index, reply, results).is_none()
    }

    /// A success that has no status, as from a mock or a person, gets the 2xx that the step expects.
    pub fn with_status(&self, index: usize, reply: &Reply, results: &Results<'_>) -> Reply {
        let with = |status| reply.clone().with_status(status);
        match reply.status() {
            Some(_) => reply.clone(),
            None => (200..300)
                .map(with)
                .find(|it| self.unmet(index, it, results).is_none())
                .unwrap_or_else(|| with(200)),
        }
    }

    /// Goes on from a visit that has succeeded with this reply.
    pub fn succeed(&mut self, index: usize, reply: &Reply, results: &Results<'_>) {
        let (flow, visit) = (self.flow(index), self.visit(index, reply, results));
        let branch = flow.on_success.iter().find(|it| visit.unmet(&it.criteria).is_none());
        self.retries.retain(|(step, _), _| *step != index);
        self.place = match (self.returns.pop(), branch.map(|it| it.then)) {
            (Some((step, delay)), _) => Place::Before(step, Some(delay)),
            (None, Some(Then::Goto(step))) => Place::Before(step, None),
            (None, Some(_)) => Place::End,
            (None, None) => flow.next.map_or(Place::End, |step| Place::Before(step, None)),
        };
    }

    /// The branch by which the run goes on from a failure with this reply. The error is one that
    /// would retry a write without consent.
    pub fn branch(
        &self,
        index: usize,
        reply: &Reply,
        results: &Results<'_>,
    ) -> Result<Option<usize>, &'a Branch> {
        let (branches, visit) = (&self.flow(index).on_failure, self.visit(index, reply, results));
        let is_taken = |(number, branch): &(usize, &Branch)| {
            let made = self.retries.get(&(index, *number)).copied().unwrap_or_default();
            !matches!(branch.then, Then::Retry { limit, .. } if made >= limit)
                && visit.unmet(&branch.criteria).is_none()
        };
        let Some((number, branch)) = branches.iter().enumerate().find(is_taken) else {
            return Ok(None);
        };
        // The status of an inner plan is that of its last call, and says nothing of its other writes.
        let has_consent = consents(branch, reply) && self.plan.steps[index].inner().is_none();
        match branch.then {
            Then::End => Ok(None),
            Then::Retry { .. } if self.has_just_written && !has_consent => Err(branch),
            _ => Ok(Some(number)),
        }
    }

    /// Goes on from a failure, by the branch that [`Self::branch`] gave. A transport may have read the wait
    /// that the server has `asked` for.
    pub fn fail(&mut self, index: usize, number: usize, reply: &Reply, asked: Option<Duration>) {
        let branch = &self.flow(index).on_failure[number];
        if !consents(branch, reply) {
            // A jump may lead anywhere, and a retry only to the step that it runs first.
            let is_on_its_way = |step: &&usize| match branch.then {
                Then::Retry { first, .. } => first == Some(**step),
                _ => true,
            };
            self.barred.extend(
                self.written.iter().filter(is_on_its_way).map(|&step| (step, &*branch.name)),
            );
        }
        self.place = match branch.then {
            Then::Retry { after_ms, first, .. } => {
                *self.retries.entry((index, number)).or_default() += 1;
                let asked = asked.or_else(|| reply.retry_after());
                let delay = Delay {
                    wait: asked.unwrap_or(Duration::from_millis(after_ms)),
                    is_asked: asked.is_some(),
                };
                self.returns.extend(first.map(|_| (index, delay)));
                first.map_or(Place::Before(index, Some(delay)), |step| Place::Before(step, None))
            }
            Then::Goto(step) => {
                self.retries.retain(|(step, _), _| *step != index);
                self.returns.clear();
                Place::Before(step, None)
            }
            Then::End => Place::End,
        };
    }
}

/// Whether the criteria of a step may take an answer with this status for a success.
pub(crate) fn expects(step: &Step, status: u16) -> bool {
    struct Only(Reply);
    impl Starts for Only {
        fn reply(&self, _: &Path) -> &Reply {
            &self.0
        }
    }
    let Some(flow) = &step.flow else { return false };
    let is_status = |path: &Path| path.facet == Facet::Status && path.step == step.id;
    let reply = Only(Reply::of(Json::null()).with_status(status));
    let may_hold = |it: &Criterion| {
        !it.assertion.paths().into_iter().all(is_status) || holds(it, &reply) == Ok(true)
    };
    flow.success.iter().any(|it| it.assertion.paths().into_iter().any(is_status))
        && flow.success.iter().all(may_hold)
}

fn consents(branch: &Branch, reply: &Reply) -> bool {
    reply.status().is_some_and(|status| branch.statuses.contains(&status))
}
