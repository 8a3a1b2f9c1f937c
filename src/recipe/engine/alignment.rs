//! Keeps the arrays of one call in line, where they are read from the same elements.
//!
//! A server pairs `ids` with `prices` by position, so an element that only one of them lacks would
//! give every later id its neighbour's price.

use std::sync::Arc;

use agentbind_core::recipe::path::{Facet, Path, Selector, Slice};
use agentbind_core::recipe::select::Found;

use super::results::{Resolved, Scope};
use crate::recipe::Cause;

/// The arrays that a call sends.
#[derive(Clone, Default)]
pub(super) struct Arrays(Vec<(&'static str, &'static str, Arc<Elements>)>);

/// Which elements of which array.
struct Elements {
    /// The step, the facet and the way to the array, with `[*]` for each slice.
    source: (&'static str, Facet, Vec<Selector<'static>>),
    /// The slices by which it was read: its own, and those of each fan-out that it reads whole.
    slices: Vec<Vec<Slice>>,
    kept: Vec<Vec<usize>>,
}

impl Arrays {
    /// Takes in what a path found for a parameter, if that is an array.
    pub fn add(
        &mut self,
        parameter: &'static str,
        (path, found): (&Path<'static>, &Found),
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
        if let Some(&(other, text, _)) = self.0.iter().find(|(.., old)| clashes(old)) {
            return Err(Cause::Misaligned {
                parameters: [other, parameter],
                paths: [text, path.text],
            });
        }
        self.0.push((parameter, path.text, new.into()));
        Ok(())
    }
}

impl Elements {
    fn of(path: &Path<'static>, found: &Found, scope: Scope<'_>) -> Option<Self> {
        let mut selectors: Vec<_> = path.selectors().cloned().collect();
        let kept = match selectors.iter().rposition(Selector::is_wildcard) {
            Some(last) => {
                selectors.truncate(last + 1);
                found.kept.clone()
            }
            None => {
                selectors.push(Selector::ALL);
                (0..found.value.as_array()?.len()).map(|index| vec![index]).collect()
            }
        };
        let slices = selectors.iter_mut().filter_map(|selector| match selector {
            Selector::Each(slice) => Some(std::mem::replace(slice, Slice::ALL)),
            _ => None,
        });
        let (slices, job) = (vec![slices.collect()], scope.results.job);
        // The statuses of a step's calls line up with their results.
        let depth = job.index_of(path.step).map_or(0, |index| job.steps[index].depth());
        let facet = if selectors.len() <= depth { Facet::Value } else { path.facet };
        Some(Self { source: (path.step, facet, selectors), slices, kept })
    }

    /// The results of a fan-out stand for the elements that it was called for.
    fn traced(mut self, scope: Scope<'_>) -> Self {
        let (job, programs) = (scope.results.job, scope.results.programs);
        while self.source.2 == [Selector::ALL]
            && let Some(each) =
                job.index_of(self.source.0).and_then(|it| programs[it].each.as_ref())
        {
            let resolved = scope.knows(each).then(|| scope.resolve_elements(each));
            let Some(Resolved { path: Some(path), outcome: Ok(found) }) = resolved else {
                // A step that runs alone is not given what its parents read.
                self.source = (each.text, Facet::Value, Vec::new());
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
