//! Decides which step starts next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Job;

/// Starts ready steps in file order. Read-only ones overlap; any other runs alone.
pub(super) struct Schedule {
    nodes: Vec<Node>,
    ready: BinaryHeap<Reverse<usize>>,
    running: usize,
    is_writing: bool,
    overlap: usize,
}

#[derive(Clone, Default)]
struct Node {
    read_only: bool,
    unfinished_parents: usize,
    children: Vec<usize>,
}

impl Schedule {
    /// `read_only` answers `None` for a step that is not to run, and so holds up no other.
    pub fn new(job: &Job<'_>, read_only: impl Fn(usize) -> Option<bool>) -> Self {
        let mut nodes = vec![Node::default(); job.steps.len()];
        let mut ready = BinaryHeap::new();
        for (index, step) in job.steps.iter().enumerate() {
            let Some(is_read_only) = read_only(index) else { continue };
            nodes[index].read_only = is_read_only;
            let parents = step.depends_on.iter().filter_map(|id| job.index_of(id));
            for parent in parents.filter(|&parent| read_only(parent).is_some()) {
                nodes[parent].children.push(index);
                nodes[index].unfinished_parents += 1;
            }
            if nodes[index].unfinished_parents == 0 {
                ready.push(Reverse(index));
            }
        }
        Self { nodes, ready, running: 0, is_writing: false, overlap: job.client.overlap }
    }

    /// The next step that may start now. No step passes a ready one that is earlier in the file.
    pub fn start_next(&mut self) -> Option<usize> {
        let &Reverse(index) = self.ready.peek()?;
        let read_only = self.nodes[index].read_only;
        let may_join = read_only && !self.is_writing && self.running < self.overlap;
        if self.running > 0 && !may_join {
            return None;
        }
        self.ready.pop();
        self.running += 1;
        self.is_writing = !read_only;
        Some(index)
    }

    pub fn finish(&mut self, index: usize) {
        self.running -= 1;
        for child in std::mem::take(&mut self.nodes[index].children) {
            self.nodes[child].unfinished_parents -= 1;
            if self.nodes[child].unfinished_parents == 0 {
                self.ready.push(Reverse(child));
            }
        }
    }
}
