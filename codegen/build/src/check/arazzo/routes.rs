//! The routes through a workflow: which steps they reach, and which have succeeded by then.

use std::collections::{BTreeSet, HashSet};

use agentbind_core::plan::Then;

/// The ways on from one step that can be taken.
#[derive(Default)]
pub struct Exits {
    /// The steps that may follow a success. `None` is the end of the workflow.
    pub success: Vec<Option<usize>>,
    pub failure: Vec<Then>,
}

/// What holds on every route to a place. For each step, two bits.
#[derive(Clone, PartialEq)]
pub struct Known(Vec<u64>);

impl Known {
    pub fn has_succeeded(&self, step: usize) -> bool {
        self.0[step / 32] >> (step % 32 * 2) & 1 == 1
    }

    pub fn has_run(&self, step: usize) -> bool {
        self.0[step / 32] >> (step % 32 * 2) & 2 == 2
    }

    fn after(&self, step: usize, has_succeeded: bool) -> Self {
        let (mut words, shift) = (self.0.clone(), step % 32 * 2);
        words[step / 32] =
            words[step / 32] & !(1 << shift) | (2 | u64::from(has_succeeded)) << shift;
        Self(words)
    }

    /// Takes in one more route, and says whether that has changed anything.
    fn meet(place: &mut Option<Self>, other: &Self) -> bool {
        let both = |own: &Self| Self(own.0.iter().zip(&other.0).map(|(a, b)| a & b).collect());
        let met = Some(place.as_ref().map_or_else(|| other.clone(), both));
        std::mem::replace(place, met) != *place
    }
}

/// What is known before each step and at the end. `None` where no route leads.
pub struct Routes {
    pub before: Vec<Option<Known>>,
    pub end: Option<Known>,
}

impl Routes {
    pub fn of(start: usize, exits: &[Exits]) -> Self {
        // A step that a retry runs first comes back, so it has a second place with fewer exits.
        let (mut places, mut end) = (vec![[None, None]; exits.len()], None);
        places[start][0] = Some(Known(vec![0; exits.len().div_ceil(32)]));
        let mut pending = BTreeSet::from([(start, false)]);
        while let Some((step, comes_back)) = pending.pop_first() {
            let Some(known) = places[step][usize::from(comes_back)].clone() else { continue };
            let mut go = |next: usize, comes_back: bool, known: &Known| {
                if Known::meet(&mut places[next][usize::from(comes_back)], known) {
                    pending.insert((next, comes_back));
                }
            };
            let (succeeded, failed) = (known.after(step, true), known.after(step, false));
            for next in exits[step].success.iter().filter(|_| !comes_back) {
                match next {
                    Some(next) => go(*next, false, &succeeded),
                    None => _ = Known::meet(&mut end, &succeeded),
                }
            }
            for then in &exits[step].failure {
                match *then {
                    Then::End => {}
                    Then::Goto(next) => go(next, false, &failed),
                    Then::Retry { first, .. } => {
                        go(step, comes_back, &failed);
                        first.into_iter().for_each(|first| go(first, true, &failed));
                    }
                }
            }
        }
        let both = |[mut usual, other]: [Option<Known>; 2]| {
            other.iter().for_each(|it| _ = Known::meet(&mut usual, it));
            usual
        };
        Self { before: places.into_iter().map(both).collect(), end }
    }
}

/// Whether some route leads from a success of one step to another, or with `None` to the end,
/// without passing through `avoided`.
pub fn leads(exits: &[Exits], from: usize, to: Option<usize>, avoided: usize) -> bool {
    let (mut pending, mut seen) = (exits[from].success.clone(), HashSet::new());
    while let Some(next) = pending.pop() {
        let is_new = seen.insert(next);
        let Some(step) = next.filter(|it| is_new && *it != avoided) else { continue };
        pending.extend(&exits[step].success);
        pending.extend(exits[step].failure.iter().filter_map(|then| match *then {
            Then::End => None,
            Then::Goto(next) => Some(Some(next)),
            Then::Retry { first, .. } => first.map(Some),
        }));
    }
    seen.contains(&to)
}
