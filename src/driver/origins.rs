//! Traces a path back to the calls, or the input, whose values it reads.
//!
//! A value may pass through a fan-out, `builtin:data`, and the input and output of other recipes.
//! Where it cannot tell which part is read, it takes the whole.

use std::collections::HashSet;

use agentbind_core::plan::{Action, Setter, Step};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Function, INPUT, ITEM, Operand, Part, Path, RESULT, Selector};

use super::job::Job;

/// After this many ways, a trace follows whole values, since its ways could double with each step.
const MOST_EXACT: usize = 1000;

/// A path in the recipe of a step, and the selectors that follow it.
type Way<'a> = (usize, &'a Path, Vec<Selector>);

/// Each step whose result `path` of step `reader` reads, or `None` for the run's input, with the
/// path from there. The text of such a path is not all of it, so it is for following and not for showing.
pub(super) fn origins<'a>(
    job: &'a Job<'_>,
    reader: usize,
    path: &'a Path,
) -> Vec<(Option<usize>, Path)> {
    let (steps, mut found, mut seen) = (&job.steps, Vec::new(), HashSet::new());
    let undone = steps.undone_by(reader);
    let mut ways: Vec<Way<'a>> = vec![(undone.unwrap_or(reader), path, Vec::new())];
    while let Some((step, path, mut more)) = ways.pop() {
        more.truncate(if seen.len() < MOST_EXACT { more.len() } else { 0 });
        let spelling: String = more.iter().map(Selector::to_string).collect();
        if !seen.insert((step, std::ptr::from_ref(path).addr(), spelling)) {
            continue;
        }
        let mut selectors: Vec<_> = path.selectors().cloned().chain(more).collect();
        let (caller, source) = (steps.caller(step), source(job, step, path));
        if path.step == RESULT {
            selectors.splice(..0, vec![Selector::ALL; steps[step].depth()]);
        }
        let inside = |source: usize| selectors.get(steps[source].depth()..).unwrap_or_default();
        match (&*path.step, caller, source.map(|it| (it, &steps[it].action))) {
            (ITEM, ..) => {
                selectors.insert(0, Selector::ALL);
                ways.extend(steps[step].each.iter().flat_map(|it| into(step, it, &selectors)));
            }
            (INPUT, Some(caller), _) => ways.extend(fed(caller, &steps[caller], &selectors)),
            (_, _, Some((data, Action::Data))) => {
                ways.extend(fed(data, &steps[data], inside(data)))
            }
            (_, _, Some((run, Action::Run(plan)))) => {
                let (first, selectors) = (steps.inside(run).start, inside(run));
                // Of the steps that share a plan, any may be the one that ran it.
                let shares = |it: usize| steps[it].shared_plan().is_some_and(|it| it.id == plan.id);
                let runs = match shares(run) {
                    true => (0..steps.len()).filter(|&it| shares(it)).collect(),
                    false => vec![run],
                };
                for output in plan.outputs.iter() {
                    let Some(rest) = after([&*output.name], selectors) else { continue };
                    ways.extend(
                        runs.iter()
                            .flat_map(|&it| into(steps.inside(it).start, &output.value, rest)),
                    );
                }
                let whole = plan
                    .steps
                    .iter()
                    .enumerate()
                    .filter(|_| plan.outputs.is_empty() && plan.start.is_none());
                for (index, step) in whole {
                    let rest = after([&*step.id], selectors);
                    ways.extend(
                        rest.map(|rest| (first, steps.path_to(first + index), rest.to_vec())),
                    );
                }
            }
            _ => {
                let more = selectors.into_iter().map(|selector| Part { selector, range: 0..0 });
                found.push((source, Path { parts: more.collect(), ..path.clone() }));
            }
        }
    }
    found
}

/// The step at which a path of `step` starts.
fn source(job: &Job<'_>, step: usize, path: &Path) -> Option<usize> {
    match job.steps.caller(step) {
        _ if path.step == RESULT => Some(step),
        Some(caller) => job.index_of(&format!("{}/{}", job.steps[caller].id, path.step)),
        None => job.index_of(&path.step),
    }
}

/// The ways by which the setters of a step feed this part of its arguments.
fn fed<'a>(index: usize, step: &'a Step, selectors: &[Selector]) -> Vec<Way<'a>> {
    let ways = |setter: &'a Setter| {
        let rest = after(setter.names(), selectors)?;
        let ends_in_an_index = setter.inner_keys().last().is_some_and(|it| it.name().is_none());
        let rest = if setter.is_text() || ends_in_an_index { &[] } else { rest };
        Some(setter.expressions().flat_map(|it| into(index, it, rest)).collect::<Vec<_>>())
    };
    step.setters.iter().filter_map(ways).flatten().collect()
}

/// The ways to a part of what an expression gives. A `length` holds nothing of its value.
fn into<'a>(step: usize, expression: &'a Expression, rest: &[Selector]) -> Vec<Way<'a>> {
    let way = |Operand { path, function, .. }: &'a Operand| {
        let rest = match function {
            // The first selector picks among what a wildcard has gathered.
            None if path.has_wildcard() => rest.get(1..).unwrap_or_default(),
            None | Some(Function::Value) => rest,
            Some(Function::Join(_) | Function::Pick { .. }) => &[],
            Some(Function::Length) => return None,
        };
        Some((step, path, rest.to_vec()))
    };
    expression.operands.iter().filter_map(way).collect()
}

/// What is left of `selectors` inside the field with these keys. `None` if they lead elsewhere.
fn after<'k, 's>(
    keys: impl IntoIterator<Item = &'k str>,
    mut selectors: &'s [Selector],
) -> Option<&'s [Selector]> {
    for key in keys {
        // An index in a parameter's name is not told apart from the others.
        while let [first, rest @ ..] = selectors
            && !matches!(first, Selector::Key(_))
        {
            selectors = rest;
        }
        match selectors.split_first() {
            Some((Selector::Key(name), _)) if name != key => return None,
            Some((_, rest)) => selectors = rest,
            None => break,
        }
    }
    Some(selectors)
}
