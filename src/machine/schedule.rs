//! Decides which step starts next.
//!
//! The steps have one fixed order: each after those that it depends on, and otherwise as written.
//! Reads that follow each other in it overlap. A write waits for every step before it, and every
//! step after it waits for the write, so no timing decides what a server sees first. A step that
//! needs approval counts as a write.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use agentbind_core::plan::Plan;

pub(crate) struct Schedule {
    /// The place of each step in the order.
    ranks: Vec<usize>,
    unfinished_parents: Vec<usize>,
    children: Vec<Vec<usize>>,
    /// Each with its rank.
    ready: BinaryHeap<Reverse<(usize, usize)>>,
}

impl Schedule {
    /// `read_only` answers `None` for a step that is not to run, and so holds up no other.
    pub fn new(plan: &Plan, read_only: &dyn Fn(usize) -> Option<bool>) -> Self {
        let runs = |index: &usize| read_only(*index).is_some();
        let declared = |index: usize| plan.steps[index].depends_on.iter().copied().filter(runs);
        let mut parents: Vec<_> = (0..plan.steps.len())
            .map(|index| runs(&index).then(|| declared(index).collect::<Vec<_>>()))
            .collect();
        let mut unordered = Self::of(&parents, (0..parents.len()).collect());
        let mut ranks = vec![usize::MAX; parents.len()];
        let (mut last_write, mut reads, mut rank) = (None, Vec::new(), 0);
        while let Some(index) = unordered.next() {
            unordered.finish(index);
            (ranks[index], rank) = (rank, rank + 1);
            let Some(parents) = parents[index].as_mut() else { continue };
            parents.extend(last_write);
            if read_only(index) == Some(true) && plan.steps[index].approve.is_none() {
                reads.push(index);
            } else {
                parents.append(&mut reads);
                last_write = Some(index);
            }
        }
        Self::of(&parents, ranks)
    }

    /// The same order, in which a step waits only for the results that it reads. `readers` has, for
    /// each step, those that read it.
    pub fn by_data(self, readers: &[Vec<usize>]) -> Self {
        let runs = |step: usize| self.ranks[step] != usize::MAX;
        let mut parents: Vec<_> = (0..readers.len()).map(|it| runs(it).then(Vec::new)).collect();
        for (source, readers) in readers.iter().enumerate().filter(|it| runs(it.0)) {
            for &reader in readers {
                parents[reader].iter_mut().for_each(|it| it.push(source));
            }
        }
        Self::of(&parents, self.ranks)
    }

    fn of(parents: &[Option<Vec<usize>>], ranks: Vec<usize>) -> Self {
        let (mut children, mut ready) = (vec![Vec::new(); parents.len()], BinaryHeap::new());
        for (index, parents) in parents.iter().enumerate() {
            parents.iter().flatten().for_each(|&parent| children[parent].push(index));
            if parents.as_ref().is_some_and(Vec::is_empty) {
                ready.push(Reverse((ranks[index], index)));
            }
        }
        let unfinished_parents = parents.iter().map(|it| it.as_ref().map_or(0, Vec::len)).collect();
        Self { ranks, unfinished_parents, children, ready }
    }

    pub fn rank(&self, step: usize) -> usize {
        self.ranks[step]
    }

    /// The earliest step that waits for no other.
    pub fn next(&mut self) -> Option<usize> {
        self.ready.pop().map(|Reverse((_, index))| index)
    }

    pub fn finish(&mut self, index: usize) {
        for child in std::mem::take(&mut self.children[index]) {
            self.unfinished_parents[child] -= 1;
            if self.unfinished_parents[child] == 0 {
                self.ready.push(Reverse((self.ranks[child], child)));
            }
        }
    }
}
