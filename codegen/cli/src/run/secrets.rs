//! Keeps a run from making a secret whose only copy it would then hide.

use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::model::Outline;
use agentbind_build::internal::plan::{Recipe, Step};
use agentbind_core::credential::{names_certain_secret, names_secret};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, Path, Selector};

use crate::failure::{Failure, Outcome};

/// Refuses a recipe whose `x-output` names a secret that one of its writes gives. `marked` are the
/// names of `--secret`.
pub fn refuse_hidden_output(recipe: &Recipe, marked: &[String]) -> Outcome {
    for output in &recipe.outputs {
        let expression = Expression::parse(&output.path).expect("the check has read it");
        for path in &expression.paths {
            let write = recipe.steps.iter().find(|it| it.id == path.step && it.may_write());
            if write.is_some_and(|step| finds_a_secret(step, path, marked)) {
                return Err(Failure::usage(format!(
                    "the output {} holds a secret that the step {} makes, and it would be hidden and \
                     lost; pass `--show-secrets` to print it",
                    quoted(&output.name),
                    quoted(path.step),
                )));
            }
        }
    }
    Ok(())
}

fn finds_a_secret(step: &Step, path: &Path<'_>, marked: &[String]) -> bool {
    let fields = step.tool.iter().flat_map(|tool| &tool.secret_fields).chain(marked);
    let is_marked = |name: &str| fields.clone().any(|it| it == name);
    let keys = path.selectors().filter_map(|it| match it {
        Selector::Key(name) => Some(&**name),
        _ => None,
    });
    let keys: Vec<_> = keys.collect();
    let is_value = path.facet == Facet::Value;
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
