//! The order of steps, and the cycles that leave them with none.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

/// Steps by their place in the file.
pub struct StepOrder {
    /// Every step, after those that it depends on and otherwise in file order.
    pub steps: Vec<usize>,
    /// In each cycle a step depends on the next, and the last on the first.
    pub cycles: Vec<Vec<usize>>,
}

/// Sorts steps, given what each depends on. A step that only waits for a cycle is not part of it.
pub fn sort(depends_on: &[&[usize]]) -> StepOrder {
    let mut dependents = vec![Vec::new(); depends_on.len()];
    for (step, parents) in depends_on.iter().enumerate() {
        parents.iter().for_each(|&parent| dependents[parent].push(step));
    }
    let mut waiting: Vec<_> = depends_on.iter().map(|parents| parents.len()).collect();
    let roots = (0..depends_on.len()).filter(|&step| waiting[step] == 0);
    let mut ready: BinaryHeap<_> = roots.map(Reverse).collect();
    let mut placed = vec![false; depends_on.len()];
    let mut order = StepOrder { steps: Vec::new(), cycles: Vec::new() };
    let mut first_left = 0;
    loop {
        while let Some(Reverse(step)) = ready.pop() {
            if std::mem::replace(&mut placed[step], true) {
                continue;
            }
            order.steps.push(step);
            for &dependent in &dependents[step] {
                waiting[dependent] -= 1;
                if waiting[dependent] == 0 {
                    ready.push(Reverse(dependent));
                }
            }
        }
        match (first_left..depends_on.len()).find(|&step| !placed[step]) {
            Some(step) => first_left = step,
            None => return order,
        }
        // Let the cycle through, so that it is found once and those behind it are found too.
        let cycle = cycle_behind(first_left, depends_on, &placed);
        ready.extend(cycle.iter().copied().map(Reverse));
        order.cycles.push(cycle);
    }
}

/// Follows what a stuck step waits for until a step comes round again.
fn cycle_behind(mut step: usize, depends_on: &[&[usize]], placed: &[bool]) -> Vec<usize> {
    let mut trail = Vec::new();
    let mut position = HashMap::new();
    while !position.contains_key(&step) {
        position.insert(step, trail.len());
        trail.push(step);
        let parent = depends_on[step].iter().find(|&&parent| !placed[parent]);
        step = *parent.expect("a step that is not ready waits for another");
    }
    let mut cycle = trail.split_off(position[&step]);
    let earliest = (0..cycle.len()).min_by_key(|&at| cycle[at]).unwrap_or(0);
    cycle.rotate_left(earliest);
    cycle
}

#[cfg(test)]
mod tests {
    use super::sort;

    #[test]
    fn parents_come_first_and_ties_keep_file_order() {
        let order = sort(&[&[2], &[], &[], &[0, 1]]);
        assert_eq!(order.steps, [1, 2, 0, 3]);
        assert!(order.cycles.is_empty());
    }

    #[test]
    fn each_cycle_is_found_once_without_the_steps_that_wait_for_it() {
        let order = sort(&[&[2], &[2], &[1], &[0, 4], &[3]]);
        assert_eq!(order.cycles, [[1, 2], [3, 4]]);
        assert_eq!(order.steps.len(), 5);
    }
}
