//! Tells the types that rustc can prove to be `Send` within its default recursion limit.

use crate::model::{Definition, Id};

/// rustc allows 128 steps, and takes up to eight to get from a type through a map or a box to the next.
const MAX_DEPTH: usize = 15;
/// Past this many steps of the search, a type counts as deep.
const MAX_STEPS: usize = 5_000;

/// The types that each definition holds.
pub(super) struct Graph(Vec<Vec<Id>>);

impl Graph {
    pub fn new(definitions: &mut [Definition]) -> Self {
        let held = |definition: &mut Definition| {
            let mut held = Vec::new();
            for member in definition.body.members() {
                member.each_named(&mut |_, id| held.push(id));
            }
            held.sort_unstable();
            held.dedup();
            held
        };
        Self(definitions.iter_mut().map(held).collect())
    }

    pub fn is_deep(&self, root: Id) -> bool {
        self.goes_deep(&mut vec![root], &mut 0)
    }

    fn goes_deep(&self, path: &mut Vec<Id>, steps: &mut usize) -> bool {
        *steps += 1;
        let mut held = self.0[path[path.len() - 1]].iter();
        path.len() > MAX_DEPTH
            || *steps > MAX_STEPS
            || held.any(|id| {
                if path.contains(id) {
                    return false;
                }
                path.push(*id);
                let is_deep = self.goes_deep(path, steps);
                path.pop();
                is_deep
            })
    }
}
