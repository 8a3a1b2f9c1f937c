//! Lists and tuples.

use serde_json::{Value, json};

use super::conjunction::{Conjunction, list};
use super::rules::merge;
use super::{Shaped, Shaper};
use crate::model::{Hint, Type};
use crate::names::singular;

/// The lengths for which the run time has tuples.
const TUPLES: std::ops::RangeInclusive<usize> = 2..=6;

impl<'a> Shaper<'a> {
    pub(super) fn array(&mut self, conjunction: &Conjunction<'a>, hint: &Hint) -> Shaped {
        let mut rules = self.own_rules(conjunction);
        rules.extend(self.value_rule(conjunction));
        let item = hint.renamed(singular(&hint.own));
        if let Some(length) = tuple_length(conjunction) {
            let member = |index| {
                self.member(
                    &element(conjunction, index),
                    &hint.renamed(format!("{} {index}", item.own)),
                )
            };
            let (types, own): (_, Vec<_>) =
                (0..length).map(member).map(|shaped| (shaped.ty, shaped.rules)).unzip();
            if own.iter().any(|rules| !rules.is_empty()) {
                rules.push(json!({ "prefixItems": own.into_iter().map(merge).collect::<Value>() }));
            }
            return Shaped { ty: Type::Tuple(types), rules };
        }
        let mut shared = Vec::new();
        for atom in &conjunction.atoms {
            let items = atom.schema.get("items");
            match list(atom.schema, "prefixItems") {
                [] => shared.extend(items),
                prefix => rules.extend(self.enforced(vec![
                    json!({ "prefixItems": prefix, "items": items.unwrap_or(&json!(true)) }),
                ])),
            }
        }
        let element = self.member(&shared, &item);
        if !element.rules.is_empty() {
            rules.push(json!({ "items": merge(element.rules) }));
        }
        Shaped { ty: Type::Vec(Box::new(element.ty)), rules }
    }
}

/// The one length that the array can have, if its elements are described one by one.
fn tuple_length(conjunction: &Conjunction<'_>) -> Option<usize> {
    let counts =
        |keyword| conjunction.each(keyword).filter_map(Value::as_f64).map(|count| count as usize);
    let closed = conjunction
        .atoms
        .iter()
        .filter(|atom| atom.schema.get("items") == Some(&Value::Bool(false)));
    let longest = counts("maxItems")
        .chain(closed.map(|atom| list(atom.schema, "prefixItems").len()))
        .min()?;
    let is_fixed = counts("minItems").max()? == longest && TUPLES.contains(&longest);
    (is_fixed && conjunction.has_any(&["prefixItems"])).then_some(longest)
}

/// The schemas that apply to one element.
fn element<'a>(conjunction: &Conjunction<'a>, index: usize) -> Vec<&'a Value> {
    let atoms = conjunction.atoms.iter().map(|atom| atom.schema);
    atoms
        .filter_map(|schema| list(schema, "prefixItems").get(index).or(schema.get("items")))
        .collect()
}
