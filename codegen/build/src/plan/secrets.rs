//! Finds an output that holds the only copy of a secret, which hiding it would lose.

use agentbind_core::credential::{names_certain_secret, names_secret};
use agentbind_core::plan::{self, Key, Plan, Setter};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, Function, ITEM, Path, Selector};

use super::recipe::Recipe;
use crate::model::{self, Action, Outline};

impl Recipe<'_> {
    /// The first field of `x-output` that names a secret in the result of a write, or the name of a
    /// lone write whose result has one. `marked` are the names that the caller says are secret.
    pub fn made_secret(&self, marked: &[String]) -> Option<&str> {
        if self.is_tool {
            let tool = self.model.steps.first()?.tool.as_deref()?;
            return (!tool.read_only && gives_a_secret(tool, marked)).then_some(&*tool.name);
        }
        let reads_one = |output: &&plan::Output| {
            let readings = Reading::all((&self.plan, self.model), &output.value, &[]);
            reads_a_secret(readings.collect(), marked)
        };
        self.outputs.iter().find(reads_one).map(|it| it.name.as_str())
    }
}

/// Whether a result has a secret at any depth. A mark on a parameter says nothing of that.
fn gives_a_secret(tool: &model::Tool, marked: &[String]) -> bool {
    let is_secret = |name: &str| {
        names_certain_secret(name) || tool.secret_fields.iter().chain(marked).any(|it| it == name)
    };
    let is_parameter =
        |name: &str| tool.input.as_ref().is_some_and(|it| Outline::of(it).lists(name));
    tool.secret_fields.iter().any(|it| !is_parameter(it))
        || tool.output.as_ref().is_some_and(|it| it.has_field_that(is_secret))
}

/// Follows readings back through data and recipes, to the calls whose results they read.
fn reads_a_secret(mut pending: Vec<Reading<'_>>, marked: &[String]) -> bool {
    // Paths that fall back on each other multiply. Past this many, the safe answer is given.
    for _ in 0..100_000 {
        let Some(Reading { recipe, start, facet, keys }) = pending.pop() else { return false };
        let Some(index) = recipe.0.index_of(start) else { continue };
        let (step, model) = (&recipe.0.steps[index], &recipe.1.steps[index]);
        match &model.action {
            Action::Call if !step.tool.read_only && is_secret(model, facet, &keys, marked) => {
                return true;
            }
            Action::Call => {}
            Action::Data => {
                for (setter, rest) in
                    step.setters.iter().filter_map(|it| Some((it, inside(it, &keys)?)))
                {
                    for reading in
                        setter.expressions().flat_map(|it| Reading::all(recipe, it, rest))
                    {
                        let each = step.each.iter().filter(|_| reading.start == ITEM);
                        pending.extend(each.flat_map(|it| Reading::all(recipe, it, &reading.keys)));
                        pending.push(reading);
                    }
                }
            }
            Action::Run(inner) => {
                let (recipe, rest) = ((&*inner.plan, &inner.recipe), keys.get(1..).unwrap_or(&[]));
                let is_read = |name: &String| keys.first().is_none_or(|key| key == name);
                for output in inner.plan.outputs.iter().filter(|it| is_read(&it.name)) {
                    pending.extend(Reading::all(recipe, &output.value, rest));
                }
                let steps = inner.plan.steps.iter().filter(|_| inner.recipe.outputs_its_steps());
                for start in steps.map(|it| &it.id).filter(|id| is_read(id)) {
                    pending.push(Reading { recipe, start, facet, keys: rest.to_vec() });
                }
            }
        }
    }
    true
}

/// Those of the keys that lie inside what a setter sets. `None` if they lead elsewhere.
fn inside<'k, 'a>(setter: &Setter, keys: &'k [&'a str]) -> Option<&'k [&'a str]> {
    let nested = setter.nested.iter().filter_map(Key::name);
    let mut names = nested.chain(setter.nested.is_empty().then_some(&*setter.parameter));
    names.try_fold(keys, |keys, name| match keys {
        [first, rest @ ..] => (*first == name).then_some(rest),
        [] => Some(keys),
    })
}

/// The keys that are read in a part of a step's reply.
struct Reading<'a> {
    recipe: (&'a Plan, &'a model::Recipe),
    start: &'a str,
    facet: Facet,
    keys: Vec<&'a str>,
}

impl<'a> Reading<'a> {
    /// Those that give an expression its value, each with `more` keys after its own.
    fn all(
        recipe: (&'a Plan, &'a model::Recipe),
        expression: &'a Expression,
        more: &[&'a str],
    ) -> impl Iterator<Item = Self> {
        let operands =
            expression.operands.iter().filter(|it| it.function != Some(Function::Length));
        operands.map(move |it| Self::of(recipe, &it.path, more))
    }

    fn of(recipe: (&'a Plan, &'a model::Recipe), path: &'a Path, more: &[&'a str]) -> Self {
        let keys = path.selectors().filter_map(|it| match it {
            Selector::Key(name) => Some(&**name),
            _ => None,
        });
        let keys = keys.chain(more.iter().copied()).collect();
        Self { recipe, start: &path.step, facet: path.facet, keys }
    }
}

fn is_secret(step: &model::Step, facet: Facet, keys: &[&str], marked: &[String]) -> bool {
    let fields = step.tool.iter().flat_map(|tool| &tool.secret_fields).chain(marked);
    let is_marked = |name: &str| fields.clone().any(|it| it == name);
    let is_value = facet == Facet::Value;
    if is_value && is_marked("") || keys.iter().any(|it| is_marked(it)) {
        return true;
    }
    // The arrays of a fan-out and of pages are in no schema, so each array is passed over alike.
    fn rows(outline: Outline<'_>) -> Outline<'_> {
        let elements = |it: &Outline<'_>| it.fields().is_empty() && !it.is_unknown();
        (0..4).fold(outline, |it, _| if elements(&it) { it.elements().unwrap_or(it) } else { it })
    }
    let result = step.tool.as_ref().and_then(|tool| tool.output.as_ref()).filter(|_| is_value);
    let found = result.and_then(|schema| {
        keys.iter().try_fold(rows(Outline::of(schema)), |it, key| it.field(key).map(rows))
    });
    match found.as_ref().map(|it| (it, it.fields())) {
        Some((holder, names)) if !names.is_empty() => names.iter().any(|name| {
            let inside = holder.field_schema(name);
            is_marked(name)
                || names_certain_secret(name)
                || fields.clone().any(|it| inside.has_field(it))
        }),
        _ => keys.last().is_some_and(|it| names_secret(it)),
    }
}
