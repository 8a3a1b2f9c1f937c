//! Success and failure actions, which become the branches of a step's flow.

use std::collections::HashMap;

use agentbind_core::plan::{Branch, Flow, MOST_VISITS, Then};
use agentbind_schema::Schema;

use super::arguments::Arguments;
use super::criteria::verdicts;
use super::request::Parameter;
use super::routes::Exits;
use super::scope::{Callee, Moment, Need, Scope, Site};
use super::statuses::Verdicts;
use super::written::report_unknown;
use crate::check::Context;
use crate::check::written::Written;
use crate::diagnostic::codes::arazzo;
use crate::diagnostic::{Diagnostic, quoted};

/// The keys of the actions of a workflow or in `components`, and of a step: for a success, and for a failure.
pub const LISTS: [(&str, &str); 2] =
    [("successActions", "onSuccess"), ("failureActions", "onFailure")];

/// The actions of one list, with components put in.
pub fn list<'a>(
    cx: &mut Context<'_>,
    owner: &Written<'a>,
    key: &str,
    sort: &str,
) -> Vec<Written<'a>> {
    owner.list(key).iter().filter_map(|it| it.reused(cx, sort)).collect()
}

/// The flows of a workflow's steps, while they are made.
#[derive(Default)]
pub struct Flows<'a> {
    /// The workflow's own actions, as in [`LISTS`].
    pub inherited: [Vec<Written<'a>>; 2],
    /// By pointer, what is wrong with the criteria of each of those, unless they suit some step.
    pub doubts: HashMap<String, Option<Vec<Diagnostic>>>,
    /// The steps that were added for actions: the workflow of each, whether it comes back, and its index.
    pub added: Vec<(String, bool, usize)>,
    /// The arguments of added steps, by index.
    pub arguments: HashMap<usize, Arguments>,
    /// Added steps whose arguments are still to be read, with the action and where that stands.
    pub pending: Vec<(usize, Written<'a>, Site)>,
}

impl<'a> Scope<'a> {
    /// The actions of a step that its outcome is held against: its own, and then the workflow's.
    pub fn actions(
        &self,
        cx: &mut Context<'_>,
        flows: &Flows<'a>,
        step: usize,
    ) -> [Vec<(Written<'a>, bool)>; 2] {
        [0, 1].map(|sort| {
            let own = list(cx, &self.steps[step].written, LISTS[sort].1, LISTS[sort].0);
            let is_kept =
                |it: &&Written<'a>| own.iter().all(|own| own.value["name"] != it.value["name"]);
            let inherited: Vec<_> =
                flows.inherited[sort].iter().filter(is_kept).map(|it| (it.clone(), true)).collect();
            own.into_iter().map(|it| (it, false)).chain(inherited).collect()
        })
    }

    /// Where an action of a step leads. One that names a workflow leads to a step that is added for it.
    pub fn then(
        &mut self,
        cx: &mut Context<'_>,
        flows: &mut Flows<'a>,
        step: usize,
        action: &Written<'a>,
    ) -> Option<Then> {
        let (sort, name) = (action.get("type").text(), action.get("stepId"));
        let target = match sort {
            "end" => return Some(Then::End),
            _ if action.has("stepId") => Some(self.step_named(cx, &name)?),
            _ if action.has("workflowId") => Some(self.step_for(flows, step, action)?),
            _ => None,
        };
        let count = |key: &str| action.value[key].as_f64();
        Some(match sort {
            "goto" => Then::Goto(target?),
            _ => Then::Retry {
                after_ms: (count("retryAfter").unwrap_or(0.0) * 1000.0).round() as u64,
                limit: count("retryLimit").map_or(1, |it| it.min(MOST_VISITS as f64) as u32),
                first: target.filter(|it| *it != step),
            },
        })
    }

    pub fn step_named(&self, cx: &mut Context<'_>, name: &Written<'_>) -> Option<usize> {
        let ids = self.step_ids();
        let found = ids.iter().position(|it| *it == name.text());
        if found.is_none() {
            let message = format!("this workflow has no step {}", quoted(name.text()));
            report_unknown(
                cx,
                Diagnostic::new(&arazzo::UNKNOWN_STEP, name.at(), message),
                name.text(),
                &ids,
            );
        }
        found
    }

    /// Actions that give a workflow no parameters share one step. A retry also shares that of
    /// `dependsOn`, so that what reads a token from there gets the new one.
    fn step_for(
        &mut self,
        flows: &mut Flows<'a>,
        step: usize,
        action: &Written<'a>,
    ) -> Option<usize> {
        let (name, comes_back) = (action.get("workflowId"), action.value["type"] == "retry");
        let callee @ Callee::Workflow(_) = self.workflow_at(&name) else { return None };
        let (id, is_shared) = (callee.name().to_owned(), action.list("parameters").is_empty());
        if let Some(known) =
            flows.added.iter().find(|it| is_shared && it.0 == id && it.1 == comes_back)
        {
            return Some(known.2);
        }
        let index = self.add_step(name, callee);
        flows.added.extend(is_shared.then_some((id, comes_back, index)));
        let site = Site { moment: Moment::Before(index), ..self.after(step) };
        flows.pending.push((index, action.clone(), site));
        Some(index)
    }

    /// Reads the arguments of the steps that were added for actions.
    pub fn read_pending(&mut self, cx: &mut Context<'_>, flows: &mut Flows<'a>) {
        for (index, action, site) in std::mem::take(&mut flows.pending) {
            let parameters = Parameter::all(cx, &action);
            flows.arguments.insert(index, self.request(cx, index, [&parameters, &[]], &site));
        }
    }

    /// The flow of a written step, and those of its branches that can be taken.
    pub fn flow(
        &mut self,
        cx: &mut Context<'_>,
        flows: &mut Flows<'a>,
        (step, next): (usize, Option<usize>),
        actions: &[Vec<(Written<'a>, bool, Then)>; 2],
    ) -> (Flow, Exits) {
        let (written, success) =
            (self.steps[step].written.clone(), self.steps[step].success.clone());
        let mut flow = Flow {
            success: self.criteria(cx, &written.list("successCriteria"), &self.after(step)),
            next,
            timeout_ms: written.value["timeout"].as_f64().map(|it| it as u64),
            ..Flow::default()
        };
        let mut exits = Exits::default();
        // A reply of any status may fail, as by not fitting its schema.
        for (is_failure, mut left) in [(false, success.clone()), (true, Verdicts::all(None))] {
            for (action, is_inherited, then) in &actions[usize::from(is_failure)] {
                let criteria = action.list("criteria");
                let own = verdicts(&criteria);
                let here = left.clone().and(&own);
                let body = match &self.steps[step].callee {
                    Callee::Operation(tool) if is_failure => {
                        here.clone().and(&success.not()).body(tool)
                    }
                    Callee::Operation(tool) => here.body(tool),
                    _ => self.steps[step].body.clone(),
                };
                let need = if *is_inherited { Need::Nothing } else { Need::Test };
                let site =
                    |body| Site { moment: Moment::After(step), own: Some((step, body)), need };
                let was_complete = self.is_complete;
                let (mut lowered, mut found) =
                    cx.capture(|cx| self.criteria(cx, &criteria, &site(body)));
                // An action of the workflow may be for the replies of only some of its steps.
                if *is_inherited && found.iter().any(Diagnostic::is_error) {
                    flows.doubts.entry(action.pointer.clone()).or_insert(Some(found));
                    self.is_complete = was_complete;
                    (lowered, found) =
                        cx.capture(|cx| self.criteria(cx, &criteria, &site(Schema::any())));
                } else if *is_inherited {
                    flows.doubts.insert(action.pointer.clone(), None);
                }
                found.into_iter().for_each(|it| cx.report(it));
                match *then {
                    _ if here.never_hold()
                        && (*is_inherited || own.never_hold() || success.never_hold()) => {}
                    _ if here.never_hold() => {
                        let warning = Diagnostic::new(
                            &arazzo::UNREACHABLE,
                            action.get("name").at(),
                            "this action is never taken",
                        );
                        cx.report(warning.with_label("with its statuses, the step has another outcome or takes an earlier action"));
                    }
                    then if is_failure => exits.failure.push(then),
                    Then::Goto(next) => exits.success.push(Some(next)),
                    _ => exits.success.push(None),
                }
                if !matches!(then, Then::Retry { .. }) {
                    left = left.and(&own.not());
                }
                let name = action.get("name").text().to_owned();
                let statuses = if is_failure { own.named() } else { Vec::new() };
                let branches = if is_failure { &mut flow.on_failure } else { &mut flow.on_success };
                branches.push(Branch { name, criteria: lowered, statuses, then: *then });
            }
            exits.success.extend(
                (!is_failure && (!left.never_hold() || success.never_hold())).then_some(next),
            );
        }
        (flow, exits)
    }
}
