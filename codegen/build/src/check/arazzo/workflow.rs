//! One workflow as a recipe: its inputs, its steps in their order, and its outputs.

use std::collections::HashMap;
use std::sync::Arc;

use agentbind_core::exact::json;
use agentbind_core::plan::{Flow, Then};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::Facet;
use agentbind_core::recipe::{Protocol, RECIPE_PREFIX};
use agentbind_schema::{Schema, names};

use super::actions::{self, Flows, LISTS};
use super::arguments::Arguments;
use super::criteria::verdicts;
use super::request::Parameter;
use super::routes::{Exits, Routes, leads};
use super::scope::{Callee, Callees, Moment, Need, Read, Scope, Site, Step};
use super::sources::{Described, Operation};
use super::statuses::Verdicts;
use super::term::Term;
use super::written::{report_unknown, unsupported};
use crate::check::recipe::{interface, order};
use crate::check::written::Written;
use crate::check::{Context, Unique, types};
use crate::diagnostic::codes::{arazzo, recipe};
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{
    self, Action, Caller, Catalog, Control, FileHeader, Input, Kinds, Outline, OutputPath, Recipe,
    made_up,
};

/// Checks a workflow, given those that it names.
pub fn check<'a>(
    cx: &mut Context<'_>,
    (described, catalogs): (&'a Described<'a>, &'a [Catalog]),
    workflow: Written<'a>,
    callees: &'a Callees,
) -> Recipe {
    workflow.refuse_acting_keys(cx);
    let input = input(cx, &workflow);
    let is_complete = input.is_some() && callees.values().all(Option::is_some);
    let (steps, outputs, reads, inherited, paths) = Default::default();
    let count = workflow.list("steps").len();
    let mut scope = Scope {
        described,
        catalogs,
        callees,
        workflow,
        input,
        steps,
        count,
        outputs,
        depth: 0,
        reads,
        inherited,
        paths,
        is_complete,
    };
    scope.add_written_steps(cx);
    scope.recipe(cx)
}

fn input(cx: &mut Context<'_>, workflow: &Written<'_>) -> Option<Input> {
    let (written, document) = (workflow.get("inputs"), workflow.document);
    let schema = if workflow.has("inputs") {
        // Its references are to the document.
        let mut resolver = types::resolver(cx, document, document.value());
        let resolved = resolver.schema(&written.pointer);
        types::report(cx, document, "", resolver.take_warnings());
        resolved.map_err(|problems| types::report(cx, document, "", problems)).ok()?
    } else {
        Schema::object(Vec::new(), false)
    };
    if !Outline::of(&schema).kinds().meets(Kinds::OBJECT) {
        cx.report(Diagnostic::new(
            &recipe::BAD_INPUT,
            written.at_key(),
            "`inputs` must be the schema of an object",
        ));
        return None;
    }
    let input = interface::input_of(cx, document, &written.pointer, schema);
    let mut fields = Unique::new("input", &arazzo::DUPLICATE, &recipe::NAME_CLASH);
    for name in &input.names {
        fields.claim(
            cx,
            name,
            &[&names::snake(name)],
            written.get("properties").get(name).at_key(),
        );
    }
    Some(input)
}

/// An id that a path can start with. The specification only advises one.
fn plan_id(id: &str) -> String {
    let id: String =
        id.chars().map(|it| if it.is_alphanumeric() || it == '-' { it } else { '_' }).collect();
    if id.is_empty() { "_".to_owned() } else { id }
}

impl<'a> Scope<'a> {
    fn add_written_steps(&mut self, cx: &mut Context<'_>) {
        let mut ids = Unique::new("step id", &arazzo::DUPLICATE, &recipe::NAME_CLASH);
        for written in self.workflow.list("steps") {
            let name = written.get("stepId");
            let id = plan_id(name.text());
            ids.claim(cx, name.text(), &[&names::snake(&id), &names::pascal(&id)], name.at());
            written.refuse_acting_keys(cx);
            let callee = match written.has("workflowId") {
                true => self.workflow_at(&written.get("workflowId")),
                false => match self.described.operation(cx, &written.pointer) {
                    Operation::Found { tool, is_in_doubt: false } => Callee::Operation(tool),
                    Operation::AsyncApi(at) => {
                        cx.report(unsupported(at, "a step of AsyncAPI"));
                        Callee::Missing
                    }
                    _ => Callee::Missing,
                },
            };
            self.is_complete &= !matches!(callee, Callee::Missing);
            let mut success = verdicts(&written.list("successCriteria"));
            let body = match &callee {
                Callee::Operation(tool) => {
                    if !success.reads_status {
                        success = success.and(&Verdicts::of_success());
                    }
                    success.body(tool)
                }
                other => other.tool().and_then(|it| it.output.clone()).unwrap_or_else(Schema::any),
            };
            self.steps.push(Step { written, id, callee, success, body, request: None });
        }
    }

    /// Adds a step that runs the workflow which is named here.
    pub fn add_step(&mut self, written: Written<'a>, callee: Callee) -> usize {
        let name = plan_id(callee.name());
        let is_free = |id: &String| {
            let (module, variant) = (names::snake(id), names::pascal(id));
            self.steps
                .iter()
                .all(|it| names::snake(&it.id) != module && names::pascal(&it.id) != variant)
        };
        let id = [name.clone()]
            .into_iter()
            .chain((self.steps.len() + 1..).map(|it| format!("{name}-{it}")))
            .find(is_free);
        let body = callee.tool().and_then(|it| it.output.clone()).unwrap_or_else(Schema::any);
        let (id, success) = (id.unwrap_or_default(), Verdicts::all(Some(true)));
        self.steps.push(Step { written, id, callee, success, body, request: None });
        self.steps.len() - 1
    }

    fn recipe(mut self, cx: &mut Context<'_>) -> Recipe {
        let mut flows = Flows::default();
        for name in self.workflow.list("dependsOn") {
            let callee @ Callee::Workflow(_) = self.workflow_at(&name) else { continue };
            if flows.added.iter().all(|it| it.0 != callee.name()) {
                flows.added.push((callee.name().to_owned(), true, self.add_step(name, callee)));
            }
        }
        let first: Vec<_> = (self.count..self.steps.len()).collect();
        let (actions, are_routes_known) = cx.passes(|cx| {
            flows.inherited = LISTS.map(|(key, _)| actions::list(cx, &self.workflow, key, key));
            let count = self.count;
            let of_step = |step| {
                self.actions(cx, &flows, step).map(|list| {
                    let then = |(it, is_inherited)| {
                        let then = self.then(cx, &mut flows, step, &it)?;
                        Some((it, is_inherited, then))
                    };
                    Vec::from_iter(list.into_iter().filter_map(then))
                })
            };
            Vec::from_iter((0..count).map(of_step))
        });
        self.read_requests(cx, &mut flows, &first);
        let has_goto = actions
            .iter()
            .flatten()
            .flatten()
            .any(|it| matches!(it.2, Then::Goto(to) if to < self.count));
        let sequence = [first.clone(), self.order(cx, has_goto)].concat();
        let next: HashMap<_, _> = sequence.windows(2).map(|pair| (pair[0], pair[1])).collect();
        let (mut all, mut exits) = (Vec::new(), Vec::new());
        for step in 0..self.steps.len() {
            let (flow, ways) = match (actions.get(step), next.get(&step).copied()) {
                (Some(actions), next) => self.flow(cx, &mut flows, (step, next), actions),
                (None, next) => (
                    Flow { next, is_shared: first.contains(&step), ..Flow::default() },
                    Exits { success: vec![next], failure: Vec::new() },
                ),
            };
            all.push(flow);
            exits.push(ways);
        }
        flows.doubts.into_values().flatten().flatten().for_each(|it| cx.report(it));
        let outputs = self.outputs(cx);
        let routes = sequence.first().map(|&start| Routes::of(start, &exits));
        if let Some(routes) = routes
            .as_ref()
            .filter(|_| are_routes_known && self.callees.values().all(Option::is_some))
        {
            self.check_routes(cx, routes, &exits);
        }
        let end = routes.and_then(|it| it.end);
        let step = |(index, flow)| {
            let may_be_skipped = end.as_ref().is_none_or(|it| !it.has_succeeded(index));
            let step = self.step(index, flows.arguments.remove(&index).unwrap_or_default(), flow);
            model::Step { control: Control { may_be_skipped, ..step.control }, ..step }
        };
        let steps: Vec<_> = all.into_iter().enumerate().map(step).collect();
        let (workflow, document) = (&self.workflow, self.workflow.document);
        if let Some(input) = &mut self.input {
            interface::mark_secrets(input, &steps);
            interface::refuse_secret_defaults(cx, document, &workflow.get("inputs").pointer, input);
        }
        let text = |key| workflow.value[key].as_str();
        let id = text("workflowId").unwrap_or_default();
        let (title, description) =
            (text("summary").unwrap_or(id), text("description").unwrap_or_default());
        let version = document.value()["info"]["version"].as_str().unwrap_or_default().to_owned();
        Recipe {
            id: id.to_owned(),
            file: document.path().to_owned(),
            pointer: workflow.pointer.clone(),
            header: Arc::new(FileHeader { version, generated_at: String::new(), note: None }),
            manifest: made_up::recipe(title, description),
            max_symbols: None,
            is_tool: false,
            start: Some(sequence.first().copied().unwrap_or_default()),
            order: sequence.iter().copied().chain(sequence.len()..steps.len()).collect(),
            steps,
            input: self.input,
            outputs,
            paths: self.paths,
            is_selected: cx.selection.selects(id),
            is_sound: self.is_complete,
        }
    }

    /// Reads what each step sends, and its outputs. `first` are those of `dependsOn`.
    fn read_requests(&mut self, cx: &mut Context<'_>, flows: &mut Flows<'a>, first: &[usize]) {
        let inherited = Parameter::all(cx, &self.workflow);
        for &step in first {
            flows.arguments.insert(step, self.request(cx, step, [&[], &[]], &Site::before(step)));
        }
        for step in 0..self.count {
            let written = self.steps[step].written.clone();
            let own = Parameter::all(cx, &written);
            flows
                .arguments
                .insert(step, self.request(cx, step, [&own, &inherited], &Site::before(step)));
            for (_, output) in written.get("outputs").parts() {
                self.is_complete &= self
                    .step_output(cx, step, &output)
                    .inspect(|it| self.count_paths(it))
                    .is_some();
            }
            for name in written.list("dependsOn") {
                if let Some(source) = self.dependency(cx, &name) {
                    let (moment, need) = (Moment::Before(step), Need::Visit);
                    self.reads.push(Read {
                        moment,
                        source,
                        need,
                        is_detached: false,
                        others: Vec::new(),
                        at: name.at(),
                    });
                }
            }
        }
        self.read_pending(cx, flows);
        for unused in inherited.iter().filter(|it| !self.inherited.contains(&it.entry.pointer)) {
            let message = format!(
                "no step of this workflow takes the parameter {}",
                quoted(unused.name.text())
            );
            // A header for the steps of an inner workflow is a slip, and any other name likely a typo.
            let code =
                if unused.is_header() { &arazzo::UNREACHABLE } else { &arazzo::UNKNOWN_PARAMETER };
            cx.report(
                Diagnostic::new(code, unused.at(), message).with_label("so it would never be sent"),
            );
        }
    }

    /// The step that an entry of a step's `dependsOn` waits for. One of another workflow is certain
    /// to have run when that has.
    fn dependency(&self, cx: &mut Context<'_>, name: &Written<'_>) -> Option<usize> {
        let text = name.text();
        let of_source = || Some(text.strip_prefix("$sourceDescriptions.")?.split_once('.')?.1);
        let Some((id, step)) = text
            .strip_prefix("$workflows.")
            .or_else(of_source)
            .and_then(|it| it.split_once(".steps."))
        else {
            return self.step_named(cx, name);
        };
        let runner = self.step_that_runs(cx, id, name.at())?;
        let Callee::Workflow(inner) = &self.steps[runner].callee else { return None };
        let (at, steps) = (name.within(text.len() - step.len()..text.len()), &inner.recipe.steps);
        match steps.iter().find(|it| it.id == plan_id(step)) {
            Some(found) if !found.control.may_be_skipped => return Some(runner),
            Some(_) => cx.report(Diagnostic::new(
                &arazzo::NOT_RUN,
                at,
                format!("{} may end without this step", quoted(id)),
            )),
            None => {
                let error = Diagnostic::new(
                    &arazzo::UNKNOWN_STEP,
                    at,
                    format!("{} has no step {}", quoted(id), quoted(step)),
                );
                report_unknown(cx, error, step, &Vec::from_iter(steps.iter().map(model::Step::id)));
            }
        }
        None
    }

    /// The written steps in the order in which they follow each other. Only `dependsOn` changes that
    /// of the file, and not beside a `goto`, whose author counts on it.
    fn order(&mut self, cx: &mut Context<'_>, has_goto: bool) -> Vec<usize> {
        if has_goto || !self.reads.iter().any(|it| it.need == Need::Visit) {
            return (0..self.count).collect();
        }
        let step_of = |read: &Read| match read.moment {
            Moment::Before(step) | Moment::After(step)
                if step < self.count && read.source < self.count =>
            {
                Some(step)
            }
            _ => None,
        };
        let mut parents = vec![Vec::new(); self.count];
        self.reads.iter().for_each(|read| {
            step_of(read).into_iter().for_each(|it| parents[it].push(read.source))
        });
        let order = order::sort(&Vec::from_iter(parents.iter().map(Vec::as_slice)));
        for cycle in &order.cycles {
            let circle: Vec<_> =
                cycle.iter().chain(&cycle[..1]).map(|&it| quoted(self.name(it))).collect();
            let read = self
                .reads
                .iter()
                .find(|it| step_of(it) == Some(cycle[0]) && it.source == cycle[1 % cycle.len()]);
            let message = format!("these steps wait for each other: {}", circle.join(" needs "));
            read.into_iter()
                .for_each(|it| cx.report(Diagnostic::new(&arazzo::CYCLE, it.at.clone(), &message)));
        }
        self.reads.retain(|_| order.cycles.is_empty());
        order.steps
    }

    fn outputs(&mut self, cx: &mut Context<'_>) -> Vec<model::Output> {
        let (mut outputs, site) =
            (Vec::new(), Site { moment: Moment::End, own: None, need: Need::Nothing });
        let mut fields = Unique::new("output", &arazzo::DUPLICATE, &recipe::NAME_CLASH);
        for (name, written) in self.workflow.get("outputs").parts().collect::<Vec<_>>() {
            fields.claim(cx, &name, &[&names::snake(&name)], written.at_key());
            let term = self.output_term(cx, &written, &site);
            let parsed =
                term.as_ref().and_then(|it| Expression::parse_extended(&it.expression()).ok());
            let Some((term, value)) = term.zip(parsed) else {
                self.is_complete = false;
                continue;
            };
            let path = |place: &&super::term::Place| {
                let found = place.found();
                OutputPath {
                    source: place.source(),
                    is_promised: found.is_promised,
                    are_elements_promised: found.are_elements_promised,
                }
            };
            outputs.push(model::Output {
                name,
                value,
                paths: term.places().iter().map(path).collect(),
                schema: self.own_schema(&term),
            });
        }
        outputs
    }

    /// The schema of an output whose type is not that of a part of a result.
    fn own_schema(&self, term: &Term) -> Option<Schema> {
        let of_kinds =
            |kinds: Kinds| Some(Schema::of_canonical(&json!({ "type": kinds.to_value() })));
        let place = match term {
            Term::Fixed(value) => return of_kinds(Kinds::of(value)),
            Term::Text(..) => return of_kinds(Kinds::STRING),
            Term::Place(place) => place,
        };
        // A reply that is no 2xx is not held to any schema.
        let is_unchecked = |step: &Step<'_>| {
            matches!(step.callee, Callee::Operation(_))
                && step.success.possible().any(|it| it / 100 != 2)
        };
        let is_unchecked = place.facet == Facet::Value
            && place.source().is_some_and(|it| is_unchecked(&self.steps[it]));
        (is_unchecked
            || !place.picks.is_empty()
            || place.facet == Facet::Value && place.root.root().0.is_empty())
        .then(Schema::any)
    }

    /// Reports each step that no route reaches, and each read of a step that may have no result then.
    fn check_routes(&self, cx: &mut Context<'_>, routes: &Routes, exits: &[Exits]) {
        let is_lost = |step: usize| step < self.count && routes.before[step].is_none();
        for step in (0..self.count).filter(|&it| is_lost(it)) {
            let at = self.steps[step].written.get("stepId").at();
            let warning = Diagnostic::new(
                &arazzo::UNREACHABLE,
                at,
                format!("no route reaches {}", quoted(self.name(step))),
            );
            cx.report(warning.with_label("so it never runs"));
        }
        for Read { moment, source, need, is_detached, others, at } in &self.reads {
            let (known, reader) = match *moment {
                Moment::Before(step) | Moment::After(step) => (&routes.before[step], Some(step)),
                Moment::End => (&routes.end, None),
            };
            let (Some(known), name) = (known, quoted(self.name(*source))) else { continue };
            // An output is evaluated when it is read, so what it reads must not have changed by then.
            let is_overtaken = |&other: &usize| {
                leads(exits, *source, Some(other), *source) && leads(exits, other, reader, *source)
            };
            if others.iter().any(is_overtaken) {
                let what = "reading one step's value through another, when the first may have run again since,";
                cx.report(
                    unsupported(at.clone(), what)
                        .with_help("read the output of the first step itself"),
                );
            }
            if known.has_succeeded(*source) || *need == Need::Visit && known.has_run(*source) {
                continue;
            }
            let may_have = || !is_lost(*source) && leads(exits, *source, reader, *source);
            let label = match () {
                () if known.has_run(*source) => "a route leads here after its failure",
                () if cx.still_guesses() && !may_have() => "no route leads here from that step",
                () => "a route leads here without that step, or after its failure",
            };
            let message = format!("{name} may not have succeeded when this is read");
            let diagnostic = match need {
                Need::Test | Need::Nothing if *is_detached => unsupported(
                    at.clone(),
                    "reading a constant or an input through a step that may not have run",
                ),
                Need::Nothing => continue,
                Need::Test if may_have() => {
                    Diagnostic::new(&arazzo::MAY_BE_ABSENT, at.clone(), message)
                        .with_help("the action is then not taken")
                }
                Need::Visit => Diagnostic::new(
                    &arazzo::NOT_RUN,
                    at.clone(),
                    format!("{name} may not have run before this step"),
                ),
                _ => Diagnostic::new(&arazzo::NOT_RUN, at.clone(), message),
            };
            cx.report_unknown(diagnostic.with_label(label), |it| {
                it.with_related(self.steps[*source].written.get("stepId").at(), "that step is here")
            });
        }
    }

    fn step(&self, index: usize, arguments: Arguments, flow: Flow) -> model::Step {
        let Step { written, id, callee, .. } = &self.steps[index];
        let (action, tool, inner_gaps) = match callee {
            Callee::Workflow(inner) => (
                Action::Run(inner.clone()),
                format!("{RECIPE_PREFIX}{}", callee.name()),
                inner.gaps.clone(),
            ),
            _ => (Action::Call, callee.name().to_owned(), Vec::new()),
        };
        model::Step {
            id: id.clone(),
            manifest: made_up::step(&tool, written.get("description").text(), Protocol::Rest),
            tool: callee.tool().cloned(),
            action,
            depends_on: Vec::new(),
            mappings: arguments.mappings,
            fixed_params: arguments.fixed,
            undeclared: arguments.undeclared,
            max_items: None,
            caller: Caller::Nothing,
            is_closed: true,
            control: Control { inner_gaps, ..Control::default() },
            expectations: Default::default(),
            approve: None,
            undo: None,
            flow: Some(flow.into()),
        }
    }
}
