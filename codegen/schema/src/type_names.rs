//! The shortest name that tells each type of a module from the others.

use std::collections::HashMap;

use crate::hint::Origin;
use crate::model::Definition;
use crate::names::{Scope, pascal_text};

/// A type with one of these names would surprise whoever imports the module with `*`.
pub(crate) const PRELUDE: &[&str] = &[
    "AsRef",
    "Box",
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Drop",
    "Eq",
    "Err",
    "Extend",
    "Fn",
    "From",
    "Future",
    "Into",
    "IntoIterator",
    "Iterator",
    "None",
    "Ok",
    "Option",
    "Ord",
    "PartialEq",
    "Result",
    "Self_",
    "Send",
    "Sized",
    "Some",
    "String",
    "Sync",
    "Value",
    "Vec",
];

pub(crate) fn type_names(definitions: &[Definition]) -> Vec<String> {
    let mut scope = Scope::with(PRELUDE);
    let mut names = vec![String::new(); definitions.len()];
    let mut wanted = HashMap::new();
    for (Definition { hint, root, .. }, name) in definitions.iter().zip(&mut names) {
        *wanted.entry((root, pascal_text(&hint.own))).or_insert(0) += 1;
        if hint.origin == Origin::Root {
            scope.take(std::slice::from_ref(&hint.own), "");
            name.clone_from(&hint.own);
        }
    }
    // An earlier root chooses first, so that a later one never renames its types.
    let mut order: Vec<_> = (0..definitions.len()).filter(|&id| names[id].is_empty()).collect();
    let mut ranks = HashMap::new();
    for definition in definitions {
        let next = ranks.len();
        ranks.entry(&definition.root).or_insert(next);
    }
    order.sort_by_key(|&id| {
        (ranks[&definitions[id].root], definitions[id].hint.origin != Origin::Author)
    });
    for id in order {
        let Definition { hint, root, .. } = &definitions[id];
        let own = pascal_text(&hint.own);
        let within = |outer: &str| pascal_text(&format!("{outer} {}", own.trim_matches('_')));
        let parent = if hint.parent.is_empty() { root } else { &hint.parent };
        let is_contested =
            hint.origin == Origin::Place && wanted[&(root, own.clone())] > 1 && parent != root;
        let candidates = if is_contested || own.starts_with('_') {
            vec![within(parent), within(&format!("{root} {parent}"))]
        } else if PRELUDE.contains(&own.as_str()) || ranks[root] == 0 {
            vec![own.clone(), within(parent), within(root)]
        } else {
            vec![own.clone(), within(root), within(parent)]
        };
        names[id] = scope.take(&candidates, "");
    }
    names
}
