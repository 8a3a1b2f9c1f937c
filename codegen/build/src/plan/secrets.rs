//! Finds an output that holds the only copy of a secret, which hiding it would lose.

use agentbind_core::credential::{names_certain_secret, names_secret};
use agentbind_core::recipe::path::{Facet, Path, Selector};

use super::recipe::{Recipe, Step};
use crate::model::Outline;

impl Recipe<'_> {
    /// The first field of `x-output` that names a secret in the result of a write. `marked` are the
    /// names that the caller says are secret.
    pub fn made_secret(&self, marked: &[String]) -> Option<&str> {
        let reads_one = |path: &Path| {
            let write = self.steps().find(|it| it.id == path.step && it.may_write());
            write.is_some_and(|step| finds_a_secret(&step, path, marked))
        };
        let output = self.outputs.iter().find(|output| output.value.paths.iter().any(reads_one));
        output.map(|it| it.name.as_str())
    }
}

fn finds_a_secret(step: &Step, path: &Path, marked: &[String]) -> bool {
    let fields = step.model.tool.iter().flat_map(|tool| &tool.secret_fields).chain(marked);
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
    let result =
        step.model.tool.as_ref().and_then(|tool| tool.output.as_ref()).filter(|_| is_value);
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
