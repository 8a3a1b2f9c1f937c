//! Places a directed graph in rows, top to bottom, so that nothing overlaps.
//!
//! Nodes take the even rows. An edge holds a slot in each row that it crosses, and its label sits in
//! the first of these, so edges and labels are kept apart just as nodes are. A long edge holds only that
//! first slot, and goes on in a lane of its own beside the rest, so a drawing grows linearly.

const COLUMN_GAP: f64 = 26.0;
const ROW_GAP: f64 = 24.0;
const LANE_GAP: f64 = 8.0;
/// The most rows in which an edge holds slots.
const LONGEST_CHAIN: usize = 15;
const SWEEPS: usize = 8;
/// How hard an upward link pulls, beside a downward one: it gives way to keep the main line straight.
const UPWARD_WEIGHT: f64 = 0.001;

/// The room that something needs around its centre line.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub left: f64,
    pub right: f64,
    pub height: f64,
}

/// An edge between two different nodes.
pub struct GraphEdge {
    pub from: usize,
    pub to: usize,
    pub label: Extent,
}

/// Where a node, or an edge on its way, lies in a row.
#[derive(Clone, Copy)]
pub struct RowPosition {
    pub x: f64,
    pub top: f64,
    pub bottom: f64,
}

impl RowPosition {
    pub fn y(self) -> f64 {
        (self.top + self.bottom) / 2.0
    }
}

pub struct GraphLayout {
    pub nodes: Vec<RowPosition>,
    /// For each link, its places between its ends, from the upper end down.
    pub links: Vec<Vec<RowPosition>>,
    pub width: f64,
    pub height: f64,
}

#[derive(Default)]
struct RowSlot {
    extent: Extent,
    row: usize,
    x: f64,
    weight: f64,
    above: Vec<usize>,
    below: Vec<usize>,
}

/// Links that close a cycle, as seen from the earliest nodes, point upwards.
pub fn layout(nodes: &[Extent], links: &[GraphEdge]) -> GraphLayout {
    let ranks = ranks(nodes.len(), links);
    let mut slots: Vec<_> = (nodes.iter().zip(&ranks))
        .map(|(&extent, rank)| RowSlot { extent, row: rank * 2, weight: 1.0, ..RowSlot::default() })
        .collect();
    let chains: Vec<_> = links.iter().map(|link| add_chain(&mut slots, link)).collect();

    let mut rows = vec![Vec::new(); slots.iter().map(|slot| slot.row + 1).max().unwrap_or(0)];
    for (index, slot) in slots.iter().enumerate() {
        rows[slot.row].push(index);
    }
    arrange(&mut slots, &mut rows);

    let left = slots.iter().map(|slot| slot.x - slot.extent.left).fold(f64::MAX, f64::min);
    let mut width = slots.iter().map(|slot| slot.x + slot.extent.right - left).fold(0.0, f64::max);
    let mut bands = Vec::new();
    let mut top = 0.0;
    for row in &rows {
        let height = row.iter().map(|&slot| slots[slot].extent.height).fold(0.0, f64::max);
        bands.push((top, top + height));
        top += height + ROW_GAP;
    }
    let place = |slot: &RowSlot| {
        let (top, bottom) = bands[slot.row];
        RowPosition { x: slot.x - left, top, bottom }
    };
    let mut course = |(chain, link): (std::ops::Range<usize>, &GraphEdge)| {
        let (reached, lower) =
            (slots[chain.end - 1].row, slots[link.from].row.max(slots[link.to].row));
        let mut places: Vec<_> = slots[chain].iter().map(place).collect();
        if reached + 1 < lower {
            width += LANE_GAP;
            places.push(RowPosition {
                x: width,
                top: bands[reached + 1].0,
                bottom: bands[lower - 1].1,
            });
        }
        places
    };
    GraphLayout {
        nodes: slots[..nodes.len()].iter().map(place).collect(),
        links: chains.into_iter().zip(links).map(&mut course).collect(),
        width,
        height: bands.last().map_or(0.0, |band| band.1),
    }
}

/// For each node, the length of the longest way to it that closes no cycle.
fn ranks(count: usize, links: &[GraphEdge]) -> Vec<usize> {
    let mut targets = vec![Vec::new(); count];
    for link in links {
        targets[link.from].push(link.to);
    }
    // In a depth-first search, a node finishes after its targets, but for those that close a cycle.
    let mut finished = Vec::with_capacity(count);
    let mut seen = vec![false; count];
    for root in 0..count {
        let mut stack = Vec::new();
        if !std::mem::replace(&mut seen[root], true) {
            stack.push((root, targets[root].iter()));
        }
        while let Some((node, rest)) = stack.last_mut() {
            match rest.find(|&&target| !seen[target]) {
                Some(&target) => {
                    seen[target] = true;
                    stack.push((target, targets[target].iter()));
                }
                None => {
                    finished.push(*node);
                    stack.pop();
                }
            }
        }
    }
    let mut ranks = vec![0; count];
    let mut ranked = vec![false; count];
    for &node in finished.iter().rev() {
        ranked[node] = true;
        for &target in targets[node].iter().filter(|&&target| !ranked[target]) {
            ranks[target] = ranks[target].max(ranks[node] + 1);
        }
    }
    ranks
}

/// Adds a slot for each row that the link crosses, and returns them.
fn add_chain(slots: &mut Vec<RowSlot>, link: &GraphEdge) -> std::ops::Range<usize> {
    let mut ends = [link.from, link.to];
    ends.sort_by_key(|&end| slots[end].row);
    let [mut upper, lower] = ends;
    let weight = if upper == link.from { 1.0 } else { UPWARD_WEIGHT };
    let first = slots.len();
    let crossed = slots[upper].row + 1..slots[lower].row;
    let is_long = crossed.len() > LONGEST_CHAIN;
    for row in crossed.take(if is_long { 1 } else { LONGEST_CHAIN }) {
        let index = slots.len();
        let extent = if index == first { link.label } else { Extent::default() };
        slots.push(RowSlot { extent, row, weight, above: vec![upper], ..RowSlot::default() });
        slots[upper].below.push(index);
        upper = index;
    }
    if !is_long {
        slots[upper].below.push(lower);
        slots[lower].above.push(upper);
    }
    first..slots.len()
}

/// Sweeps down and up, moving each slot towards its neighbours in the row before.
fn arrange(slots: &mut [RowSlot], rows: &mut [Vec<usize>]) {
    for sweep in 0..=SWEEPS {
        let downwards = sweep % 2 == 0;
        for step in 0..rows.len() {
            let index = if downwards { step } else { rows.len() - 1 - step };
            let mut wishes: Vec<_> = (rows[index].iter())
                .map(|&slot| (slot, wish(slots, &slots[slot], downwards)))
                .collect();
            wishes.sort_by(|a, b| a.1.total_cmp(&b.1));
            rows[index] = wishes.iter().map(|(slot, _)| *slot).collect();
            spread(slots, &wishes);
        }
    }
}

fn wish(slots: &[RowSlot], slot: &RowSlot, downwards: bool) -> f64 {
    let neighbours = if downwards { &slot.above } else { &slot.below };
    let pulling =
        neighbours.iter().map(|&index| &slots[index]).filter(|it| it.weight >= slot.weight);
    match pulling.clone().count() {
        0 => slot.x,
        count => pulling.map(|neighbour| neighbour.x).sum::<f64>() / count as f64,
    }
}

/// Puts a row's slots as near to their wishes as they can be, in order and apart. Slots that would
/// overlap are pooled into a block, which sits at the weighted mean of their wishes.
fn spread(slots: &mut [RowSlot], wishes: &[(usize, f64)]) {
    let mut offsets = Vec::with_capacity(wishes.len());
    let mut blocks: Vec<(f64, f64, usize)> = Vec::new();
    let mut edge = 0.0;
    for &(slot, wish) in wishes {
        let offset = edge + slots[slot].extent.left;
        edge = offset + slots[slot].extent.right + COLUMN_GAP;
        offsets.push(offset);
        let (mut shift, mut weight, mut count) = (wish - offset, slots[slot].weight, 1);
        while let Some((earlier, its_weight, size)) = blocks.pop_if(|block| block.0 > shift) {
            shift = (earlier * its_weight + shift * weight) / (its_weight + weight);
            (weight, count) = (weight + its_weight, count + size);
        }
        blocks.push((shift, weight, count));
    }
    let shifts = blocks.into_iter().flat_map(|(shift, _, count)| std::iter::repeat_n(shift, count));
    for ((&(slot, _), offset), shift) in wishes.iter().zip(offsets).zip(shifts) {
        slots[slot].x = offset + shift;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_links_take_lanes_of_their_own_beside_the_nodes() {
        let node = Extent { left: 30.0, right: 30.0, height: 40.0 };
        let link = |(from, to)| GraphEdge { from, to, label: Extent::default() };
        let links: Vec<_> = (1..500).flat_map(|to| [(to - 1, to), (0, to)]).map(link).collect();
        let layout = layout(&[node; 500], &links);
        assert!(layout.links.iter().map(Vec::len).sum::<usize>() < 2 * links.len());
        let lanes =
            layout.links.iter().filter(|places| places.len() == 2).map(|places| places[1].x);
        let edge = layout.nodes.iter().map(|place| place.x + node.right).fold(0.0, f64::max);
        let lanes: Vec<_> = [edge].into_iter().chain(lanes).collect();
        assert!(lanes.len() > 400 && lanes.is_sorted_by(|a, b| a < b));
        assert_eq!(lanes.last(), Some(&layout.width));
    }

    #[test]
    fn nothing_overlaps_in_any_graph_of_four_nodes() {
        let node = Extent { left: 30.0, right: 70.0, height: 40.0 };
        let label = Extent { left: 50.0, right: 50.0, height: 14.0 };
        let pairs: Vec<_> =
            (0..16).map(|n| (n / 4, n % 4)).filter(|(from, to)| from != to).collect();
        for chosen in 0..1 << pairs.len() {
            let links: Vec<_> = (pairs.iter().enumerate())
                .filter(|(bit, _)| chosen >> bit & 1 == 1)
                .map(|(_, &(from, to))| GraphEdge { from, to, label })
                .collect();
            let layout = layout(&[node; 4], &links);

            let mut placed: Vec<_> = layout.nodes.iter().map(|&place| (place, node)).collect();
            for chain in &layout.links {
                placed.push((chain[0], label));
                placed.extend(chain[1..].iter().map(|&place| (place, Extent::default())));
            }
            for (index, (a, a_size)) in placed.iter().enumerate() {
                assert!(a.x - a_size.left > -0.01 && a.x + a_size.right < layout.width + 0.01);
                for (b, b_size) in &placed[..index] {
                    let apart = a.x + a_size.right < b.x - b_size.left
                        || b.x + b_size.right < a.x - a_size.left;
                    assert!(apart || a.bottom < b.top || b.bottom < a.top, "graph {chosen}");
                }
            }
        }
    }
}
