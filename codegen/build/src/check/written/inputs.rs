//! A value of one of a recipe's own inputs, which goes wherever the steps send it.

use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Function, INPUT, ITEM, Operand, Path, Selector};
use agentbind_schema::Schema;

use super::{Form, Mistake, Written};
use crate::model::{Mapping, Outline, Tool};

/// A mapping of a step, which may read an input.
pub struct Reading<'a> {
    /// The step's tool.
    pub tool: Option<&'a Tool>,
    /// Whether the step goes over REST.
    pub is_rest: bool,
    /// The step's `x-for-each`.
    pub for_each: Option<&'a str>,
    /// The mapping.
    pub mapping: &'a Mapping,
}

/// The mistakes in the value of the input `name`, by the schema of all `inputs` and by each parameter
/// that it feeds.
pub fn input_mistakes<'a>(
    name: &str,
    written: &Written<'_>,
    inputs: &Schema,
    readings: impl Iterator<Item = Reading<'a>>,
) -> Vec<Mistake> {
    let own = Outline::of(inputs).field(name).unwrap_or_else(Outline::any);
    let mut mistakes = written.mistakes(&own, Form::Json);
    for reading in readings {
        mistakes.extend(reading.mistakes(name, written));
    }
    let mut seen = std::collections::HashSet::new();
    mistakes.retain(|mistake| seen.insert(mistake.at.pointer()));
    mistakes
}

impl Reading<'_> {
    fn mistakes(&self, name: &str, written: &Written<'_>) -> Vec<Mistake> {
        let Mapping { keys, is_text, joined, .. } = self.mapping;
        let form = match *is_text || *joined {
            true => Form::String,
            false => Form::of(self.tool, self.is_rest, self.mapping.name()),
        };
        let parameters = self.tool.and_then(|tool| tool.input.as_ref()).filter(|_| !is_text);
        let target =
            parameters.and_then(|all| keys.iter().try_fold(Outline::of(all), |it, key| it.at(key)));
        let mut mistakes = Vec::new();
        for Operand { path, function, .. } in self.mapping.operands() {
            let (target, form) = match function {
                Some(Function::Length) => continue,
                Some(Function::Join(_)) => (None, Form::String),
                None if path.has_wildcard() => (target.as_ref().and_then(Outline::elements), form),
                _ => (target.clone(), form),
            };
            let target = target.unwrap_or_else(Outline::any);
            for part in self.found(&path, name, written) {
                mistakes.extend(part.mistakes(&target, form));
            }
        }
        mistakes
    }

    /// The parts of the input's value that a path finds.
    fn found<'w>(&self, path: &Path, name: &str, written: &Written<'w>) -> Vec<Written<'w>> {
        let mut selectors = path.parts.iter().map(|part| &part.selector);
        let start = match path.step.as_str() {
            INPUT if selectors.next() == Some(&Selector::Key(name.into())) => vec![written.clone()],
            ITEM => {
                let each = self.for_each.iter().flat_map(|text| Expression::parse(text));
                let elements = |each: Path| match self.found(&each, name, written) {
                    found if each.has_wildcard() => found,
                    found => selected(found, &Selector::ALL),
                };
                each.flat_map(|it| it.operands)
                    .map(|it| it.path)
                    .filter(|it| it.step == INPUT)
                    .flat_map(elements)
                    .collect()
            }
            _ => Vec::new(),
        };
        selectors.fold(start, selected)
    }
}

fn selected<'w>(values: Vec<Written<'w>>, selector: &Selector) -> Vec<Written<'w>> {
    let is_picked = |key: &str| match selector {
        Selector::Key(name) => name == key,
        Selector::Index(index @ 0..) => index.to_string() == key,
        _ => true,
    };
    let parts = values.iter().flat_map(Written::parts);
    parts.filter(|(key, _)| is_picked(key)).map(|(_, part)| part).collect()
}
