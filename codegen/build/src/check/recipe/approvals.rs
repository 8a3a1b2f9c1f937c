//! `x-approve`: its text, and the writes that could go ahead when it is skipped.
//!
//! A *reason* is one thing that can happen in a run and keep a step from making any call. Each reason
//! is played through the recipe, to see which steps it is certain to stop.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use agentbind_core::recipe::DATA_TOOL;
use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, Function, Operand, Path, Selector, Test, TestKind};

use super::reader::{PathResolver, StepPart};
use super::target::Target;
use super::{Scope, absence};
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Mapping, Recipe, Step};

const KEY: &str = "x-approve";

/// Checks the text of a step's approval. The reader knows no `$item` yet.
pub fn text(
    cx: &mut Context<'_>,
    reader: &mut PathResolver<'_, '_>,
    index: usize,
) -> Option<Mapping> {
    let scope = reader.scope;
    let (text, pointer) = (scope.keys_of(index)?.x_approve.as_ref()?, scope.pointer(index, KEY));
    let target = Target { required: true, ..Target::unknown(KEY) };
    reader.part = StepPart::Approval;
    let mapping = super::text::template(cx, reader, index, (&pointer, text), &target);
    reader.part = StepPart::Call;
    mapping.inspect(|mapping| absence::check_marks_of(cx, scope, &pointer, mapping))
}

/// Warns of each write that waits for an approval, and can be made without it.
pub fn check_skips(cx: &mut Context<'_>, scope: &Scope, steps: &[Step], order: &[usize]) {
    if !steps.iter().any(has_approval) {
        return;
    }
    check_order(cx, scope, steps, order);
    let (flow, mut found) = (Flow::new(steps, order), BTreeMap::new());
    let reasons = flow.reasons();
    for reason in &reasons {
        let fates = flow.fates(reason);
        // For each step, an approval that it waits for and that was not asked.
        let mut unasked = vec![None; steps.len()];
        for &index in order {
            let step = &steps[index];
            let before = step.depends_on.iter().find_map(|&parent| unasked[parent]);
            let may_write = step.tool.as_ref().is_none_or(|tool| !tool.read_only);
            let is_free = may_write && fates[index] < Fate::Idle && step.approve.is_none();
            if let Some(approval) = before.filter(|_| is_free && !scope.is_tool_in_doubt(index)) {
                found.entry(index).or_insert((approval, reason));
            }
            unasked[index] = flow.skips_approval(index, reason, &fates).then_some(index).or(before);
        }
    }
    // The writes after the first have the same remedy.
    let mut reported = BTreeSet::new();
    for (&write, &(approval, reason)) in order.iter().filter_map(|it| found.get_key_value(it)) {
        if !reported.insert(approval) {
            continue;
        }
        let (name, asker) = (quoted(steps[write].id()), quoted(steps[approval].id()));
        let message = format!("{name} may write although the approval of {asker} was skipped");
        let key = if steps[approval].approve.is_some() { KEY } else { "tool" };
        let label = format!("nobody is asked if {}", reason.in_words(steps));
        cx.report(
            Diagnostic::new(&recipe::SKIPPABLE_APPROVAL, scope.at(write, "id"), message)
                .with_related(scope.at(approval, key), label)
                .with_help(format!(
                    "have {name} read the result of {asker}, so that it is skipped too, or give it its own `x-approve`"
                )),
        );
    }
}

/// Warns of a write that goes before the approval of a data step only by its place in the file.
/// Such an approval has no call of its own, so it is there for the steps after it.
fn check_order(cx: &mut Context<'_>, scope: &Scope, steps: &[Step], order: &[usize]) {
    let is_gate = |&(_, &index): &(usize, &usize)| {
        steps[index].approve.is_some() && steps[index].manifest.tool == DATA_TOOL
    };
    for (rank, &gate) in order.iter().enumerate().filter(is_gate) {
        let mut awaited = BTreeSet::from_iter(steps[gate].depends_on.iter().copied());
        for &index in order[..rank].iter().rev() {
            let step = &steps[index];
            let may_write = step.tool.as_ref().is_some_and(|tool| !tool.read_only);
            if awaited.contains(&index) {
                awaited.extend(&step.depends_on);
            } else if may_write && !has_approval(step) {
                let (name, asker) = (quoted(step.id()), quoted(steps[gate].id()));
                let message = format!("{name} writes before the approval of {asker} is asked for");
                let warning =
                    Diagnostic::new(&recipe::SKIPPABLE_APPROVAL, scope.at(index, "id"), message);
                let help = format!(
                    "list {asker} in its `depends_on`, or if it is meant to come first, list it in that of {asker}"
                );
                return cx.report(warning.with_help(help));
            }
        }
    }
}

/// If an approval of a recipe can be skipped, the fields of its output that then have no value.
pub fn skipped_outputs(recipe: &Recipe) -> Option<Vec<String>> {
    let steps = &recipe.steps;
    steps.iter().any(has_approval).then_some(())?;
    let flow = Flow::new(steps, &recipe.order);
    let field = |name: &str, text: &str| {
        (name.to_owned(), flow.needs(Expression::parse(text).ok().as_slice(), &[]))
    };
    let mut fields: Vec<_> = match recipe.outputs.is_empty() {
        true => steps.iter().map(|step| field(step.id(), step.id())).collect(),
        false => recipe.outputs.iter().map(|it| field(&it.name, &it.value.text)).collect(),
    };
    let mut can_be_skipped = false;
    for reason in &flow.reasons() {
        let fates = flow.fates(reason);
        if (0..steps.len()).any(|index| flow.skips_approval(index, reason, &fates)) {
            can_be_skipped = true;
            fields.retain(|(_, needs)| needs.is_skipped(reason, &fates));
        }
    }
    can_be_skipped.then(|| fields.into_iter().map(|(name, _)| name).collect())
}

fn has_approval(step: &Step) -> bool {
    step.approve.is_some() || step.inner().is_some_and(|it| it.plan.has_approval())
}

/// Something that can happen in a run. Steps that spell a condition or a path alike share its fate.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    /// This condition does not hold.
    Condition(String),
    /// This expression finds a gap that is not simply a whole step's.
    Gap(String),
    /// The failure of this step is tolerated.
    Tolerated(usize),
    /// The array of this `x-for-each` is empty, or else this drops each of its elements.
    NoElements(String, Option<Box<Reason>>),
    /// The recipe that this step runs skips one of its approvals.
    Inside(usize),
}

impl Reason {
    fn in_words(&self, steps: &[Step]) -> String {
        match self {
            Self::Condition(text) => format!("{} does not hold", quoted(text)),
            Self::Gap(text) => format!("{} has no value", quoted(text)),
            Self::Tolerated(step) => {
                format!("{} fails and is tolerated", quoted(steps[*step].id()))
            }
            Self::NoElements(each, None) => format!("{} is empty", quoted(each)),
            Self::NoElements(_, Some(why)) => format!("{} for any element", why.in_words(steps)),
            Self::Inside(step) => format!("{} skips it", quoted(&steps[*step].manifest.tool)),
        }
    }
}

/// What a reason is certain to do to a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Unknown,
    /// It made its call, and has no value.
    Tolerated,
    /// Its fan-out made no call.
    Idle,
    Skipped,
}

/// What a step or an output cannot do without.
#[derive(Default)]
struct Needs {
    /// The reasons that skip it by themselves.
    skipping: Vec<Reason>,
    /// Those that leave its fan-out no element.
    emptying: Vec<Reason>,
    /// The steps whose gap is its own, each with whether it reads the value.
    steps: Vec<(usize, bool)>,
    /// The fan-outs without an element of which it makes no call.
    elements: Vec<usize>,
}

impl Needs {
    fn is_skipped(&self, reason: &Reason, fates: &[Fate]) -> bool {
        let lacks = |&(step, is_value): &(usize, bool)| {
            fates[step] == Fate::Skipped || is_value && fates[step] == Fate::Tolerated
        };
        self.skipping.contains(reason) || self.steps.iter().any(lacks)
    }
}

struct Flow<'a> {
    steps: &'a [Step],
    order: &'a [usize],
    indices: HashMap<&'a str, usize>,
    needs: Vec<Needs>,
}

impl<'a> Flow<'a> {
    fn new(steps: &'a [Step], order: &'a [usize]) -> Self {
        let indices = steps.iter().enumerate().map(|(index, step)| (step.id(), index)).collect();
        let mut flow = Self { steps, order, indices, needs: Vec::new() };
        flow.needs = steps.iter().map(|step| flow.needs_of(step)).collect();
        flow
    }

    fn needs_of(&self, step: &Step) -> Needs {
        let each = step.control.each();
        let (of_items, expressions): (Vec<_>, Vec<_>) = step
            .expressions()
            .into_iter()
            .chain(each.clone())
            .partition(Expression::reads_the_item);
        let conditions = step.control.when.iter().flat_map(|text| Condition::parse(text));
        let (on_items, conditions): (Vec<_>, Vec<_>) =
            conditions.partition(Condition::reads_the_item);
        let mut needs = self.needs(&expressions, &conditions);
        let Some(each) = each else { return needs };
        let of_items = self.needs(&of_items, &on_items);
        let dropping = of_items.skipping.into_iter().map(|reason| Some(reason.into()));
        let reasons = [None].into_iter().chain(dropping);
        needs.emptying = reasons.map(|why| Reason::NoElements(each.text.clone(), why)).collect();
        needs.elements.extend(&of_items.elements);
        let singles = of_items.steps.into_iter().map(|(source, _)| source);
        needs.elements.extend(singles.filter(|&it| self.steps[it].control.for_each.is_none()));
        needs.elements.extend(only_operand(&each).and_then(|it| self.fan_out(&it.path)));
        needs
    }

    fn needs(&self, expressions: &[Expression], conditions: &[Condition]) -> Needs {
        let mut needs = Needs::default();
        for expression in expressions {
            let has_own_gap = |path: &Path| {
                self.indices.get(&*path.step).is_some_and(|&source| {
                    let control = &self.steps[source].control;
                    let is_plain = only_operand(expression).is_some_and(|it| it.path == *path)
                        && !expression.reads_the_item()
                        && control.inner_gaps_at(path) == Default::default()
                        && !control.has_missing_elements();
                    control.may_skip_reader(path) && !is_plain
                })
            };
            if expression.needed_paths().any(has_own_gap) {
                needs.skipping.push(Reason::Gap(expression.text.clone()));
            }
            let Some(operand) = only_operand(expression) else { continue };
            self.add_path(&mut needs, &operand.path);
            // Where no element is found, the step is skipped or the run stops.
            let takes_one = operand.path.selectors().next().is_some_and(Selector::is_index)
                || operand.function.as_ref().is_some_and(|it| *it != Function::Length);
            needs
                .elements
                .extend(self.fan_out(&operand.path).filter(|_| takes_one && !operand.is_optional));
        }
        for condition in conditions {
            for test in condition.test.conjuncts() {
                needs
                    .skipping
                    .push(Reason::Condition(condition.text[test.range.clone()].to_owned()));
                for Operand { path, function, .. } in decisive(test) {
                    self.add_path(&mut needs, path);
                    let needs_one = matches!(test.kind, TestKind::Set(_))
                        && (function.is_none() && !path.parts.is_empty());
                    needs
                        .elements
                        .extend(self.fan_out(path).filter(|_| needs_one || path.has_position()));
                }
            }
        }
        needs
    }

    fn add_path(&self, needs: &mut Needs, path: &Path) {
        let Some(&source) = self.indices.get(&*path.step).filter(|_| path.optional_step.is_none())
        else {
            return;
        };
        needs.steps.push((source, path.facet == Facet::Value));
        let first = path.selectors().next();
        let step = &self.steps[source];
        let skipped = step.inner().and_then(|inner| inner.skipped_with_approval.as_ref());
        if let Some(Selector::Key(name)) = first
            && skipped.is_some_and(|fields| fields.iter().any(|it| **it == **name))
        {
            needs.skipping.push(Reason::Inside(source));
        }
    }

    /// The step at which a path starts, if that fans out.
    fn fan_out(&self, path: &Path) -> Option<usize> {
        let source = *self.indices.get(&*path.step)?;
        self.steps[source].control.for_each.is_some().then_some(source)
    }

    /// Those that arise at a step with an approval, or before one.
    fn reasons(&self) -> Vec<Reason> {
        let mut counts: Vec<_> = self.steps.iter().map(has_approval).collect();
        let mut reasons = BTreeSet::new();
        for &index in self.order.iter().rev() {
            let (step, needs) = (&self.steps[index], &self.needs[index]);
            if !counts[index] {
                continue;
            }
            step.depends_on.iter().for_each(|&parent| counts[parent] = true);
            reasons.extend(needs.skipping.iter().chain(&needs.emptying).cloned());
            reasons.extend((!step.control.tolerate.is_empty()).then_some(Reason::Tolerated(index)));
            let may_skip_inside = step.inner().is_some_and(|it| it.skipped_with_approval.is_some());
            reasons.extend(may_skip_inside.then_some(Reason::Inside(index)));
        }
        reasons.into_iter().collect()
    }

    fn fates(&self, reason: &Reason) -> Vec<Fate> {
        let mut fates = vec![Fate::Unknown; self.steps.len()];
        for &index in self.order {
            let needs = &self.needs[index];
            let is_idle = |&step: &usize| fates[step] >= Fate::Idle;
            let is_single = self.steps[index].control.for_each.is_none();
            fates[index] = if needs.is_skipped(reason, &fates) {
                Fate::Skipped
            } else if needs.emptying.contains(reason) || needs.elements.iter().any(is_idle) {
                Fate::Idle
            } else if *reason == Reason::Tolerated(index) && is_single {
                Fate::Tolerated
            } else {
                Fate::Unknown
            };
        }
        fates
    }

    /// Whether the step has an approval that is not asked for, for this reason.
    fn skips_approval(&self, index: usize, reason: &Reason, fates: &[Fate]) -> bool {
        let step = &self.steps[index];
        // A recipe can fail before it comes to ask.
        let is_inside = [Reason::Inside(index), Reason::Tolerated(index)].contains(reason);
        has_approval(step) && (fates[index] >= Fate::Idle || is_inside && step.approve.is_none())
    }
}

/// The operand of an expression that has nothing to fall back on.
fn only_operand(expression: &Expression) -> Option<&Operand> {
    expression.last().filter(|it| expression.operands.len() == 1 && it.path.optional_step.is_none())
}

/// The operands of a test that each make it unknown by finding a gap.
fn decisive(test: &Test) -> Vec<&Operand> {
    match &test.kind {
        TestKind::Not(test) => decisive(test),
        TestKind::All(_) | TestKind::Any(_) => Vec::new(),
        _ => test.operands(),
    }
}
