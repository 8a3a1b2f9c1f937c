//! Keeps the arrays of one call in line, where they are read from the same elements.
//!
//! A server pairs `ids` with `prices` by position, so an element that only one of them lacks would
//! give every later id its neighbour's price.

use std::sync::Arc;

use agentbind_core::recipe::path::{Facet, Path, Selector, Slice};

use super::results::{Resolved, Scope};
use crate::cause::Cause;
use crate::select::Found;

/// The arrays that a call sends.
#[derive(Clone, Default)]
pub(super) struct Arrays(Vec<Arc<(String, String, Elements)>>);

/// Which elements of which array.
struct Elements {
    /// The step, the facet and the way to the array, with `[*]` for each slice.
    source: (String, Facet, Vec<Selector>),
    /// The slices by which it was read: its own, and those of each fan-out that it reads whole.
    slices: Vec<Vec<Slice>>,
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
                && old.slices.iter().any(|slices| new.slices.contains(slices))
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
        let mut selectors: Vec<_> = path.selectors().cloned().collect();
        let kept = match selectors.iter().rposition(Selector::is_wildcard) {
            Some(last) => {
                selectors.truncate(last + 1);
                found.kept.clone()
            }
            None => {
                selectors.push(Selector::ALL);
                (0..found.value.elements()?.len()).map(|index| vec![index]).collect()
            }
        };
        let slices = selectors.iter_mut().filter_map(|selector| match selector {
            Selector::Each(slice) => Some(std::mem::replace(slice, Slice::ALL)),
            _ => None,
        });
        let slices = vec![slices.collect()];
        // The statuses of a step's calls line up with their results.
        let depth = scope.results.step(&path.step).map_or(0, |step| step.depth());
        let facet = if selectors.len() <= depth { Facet::Value } else { path.facet };
        Some(Self { source: (path.step.clone(), facet, selectors), slices, kept })
    }

    /// The results of a fan-out stand for the elements that it was called for.
    fn traced(mut self, scope: Scope<'_>) -> Self {
        while self.source.2 == [Selector::ALL]
            && let Some(each) = scope.results.step(&self.source.0).and_then(|it| it.each.as_ref())
        {
            let resolved = scope.knows(each).then(|| scope.resolve_elements(each));
            let Some(Resolved { path: Some(path), outcome: Ok(found) }) = resolved else {
                // A step that runs alone is not given what its parents read.
                self.source = (each.text.clone(), Facet::Value, Vec::new());
                break;
            };
            let Some(outer) = Self::of(path, &found, scope) else { break };
            for at in &mut self.kept {
                *at = outer.kept.get(at[0]).cloned().unwrap_or_else(|| vec![usize::MAX]);
            }
            if self.slices.last().is_some_and(|it| *it == [Slice::ALL]) {
                self.slices.extend(outer.slices);
            }
            self.source = outer.source;
        }
        self
    }
}
