//! Keeps the arrays of one call in line, where they are read from the same elements.
//!
//! A server pairs `ids` with `prices` by position, so an element that only one of them lacks would
//! give every later id its neighbour's price.

use std::sync::Arc;

use agentbind_core::recipe::path::{Facet, Part, Path, Selector};

use super::results::Scope;
use crate::cause::Cause;
use crate::evaluate::Resolved;
use crate::select::Found;

/// The arrays that a call sends.
#[derive(Clone, Default)]
pub(super) struct Arrays(Vec<Arc<(String, String, Elements)>>);

/// Which elements of which array.
struct Elements {
    /// The step, the facet and the way to the array, with `[*]` for each slice and filter.
    source: (String, Facet, Vec<Selector>),
    /// The wildcards by which it was read: its own, and those of each fan-out that it reads whole.
    wildcards: Vec<Vec<Selector>>,
    kept: Vec<Vec<usize>>,
}

impl Arrays {
    /// Takes in what a path found for a parameter, if that is an array.
    pub fn add(
        &mut self,
        parameter: &str,
        (path, found): (&Path, &Found),
        scope: Scope<'_>,
    ) -> Result<(), Cause> {
        let Some(new) = Elements::of(path, found, scope).map(|it| it.traced(scope)) else {
            return Ok(());
        };
        let clashes = |old: &Elements| {
            old.source == new.source
                && old.wildcards.iter().any(|it| new.wildcards.contains(it))
                && old.kept != new.kept
        };
        if let Some((other, text, _)) = self.0.iter().map(|it| &**it).find(|it| clashes(&it.2)) {
            return Err(Cause::Misaligned {
                parameters: [other.clone(), parameter.to_owned()],
                paths: [text.clone(), path.text.clone()],
            });
        }
        self.0.push(Arc::new((parameter.to_owned(), path.text.clone(), new)));
        Ok(())
    }
}

impl Elements {
    fn of(path: &Path, found: &Found, scope: Scope<'_>) -> Option<Self> {
        let kept = match path.has_wildcard() {
            true => found.kept.to_vec(),
            false => (0..found.value.elements()?.len()).map(|index| vec![index]).collect(),
        };
        Some(Self { kept, ..Self::none_of(path, scope) })
    }

    fn none_of(path: &Path, scope: Scope<'_>) -> Self {
        let mut selectors: Vec<_> = path.selectors().cloned().collect();
        match selectors.iter().rposition(Selector::is_wildcard) {
            Some(last) => selectors.truncate(last + 1),
            None => selectors.push(Selector::ALL),
        }
        let wildcards = selectors.iter_mut().filter(|it| it.is_wildcard());
        let wildcards = vec![wildcards.map(|it| std::mem::replace(it, Selector::ALL)).collect()];
        // The statuses of a step's calls line up with their results.
        let depth = scope.results.step(&path.step).map_or(0, |step| step.depth());
        let facet = if selectors.len() <= depth { Facet::Value } else { path.facet };
        Self { source: (path.step.clone(), facet, selectors), wildcards, kept: Vec::new() }
    }

    /// The results of a fan-out stand for the elements that it was called for.
    fn traced(mut self, scope: Scope<'_>) -> Self {
        while self.source.2 == [Selector::ALL]
            && let Some(each) = scope.results.step(&self.source.0).and_then(|it| it.each.as_ref())
        {
            let resolved = scope.knows(each).then(|| scope.resolve_elements(each));
            let Some(Resolved { operand: Some(operand), outcome: Ok(found), .. }) = resolved else {
                // A step that runs alone is not given what its parents read.
                self.source = (each.text.clone(), Facet::Value, Vec::new());
                break;
            };
            // `value` gives the one array that its path found, and so that array's elements.
            let (mut path, takes_apart) =
                (operand.path.clone(), operand.plain().is_some_and(Path::has_wildcard));
            if !takes_apart {
                path.parts.push(Part { selector: Selector::ALL, range: 0..0 });
            }
            let outer = Self::none_of(&path, scope);
            for at in &mut self.kept {
                *at = match takes_apart {
                    true => found.kept.get(at[0]).cloned().unwrap_or_else(|| vec![usize::MAX]),
                    false => found.kept.iter().flatten().chain(&*at).copied().collect(),
                };
            }
            if self.wildcards.last().is_some_and(|it| *it == [Selector::ALL]) {
                self.wildcards.extend(outer.wildcards);
            }
            self.source = outer.source;
        }
        self
    }
}
