//! Placing the boxes of a directed graph in rows, so that edges run down and cross little.
//!
//! An edge that passes a row gets a narrow slot in it. Rows are ordered, and then spaced, by a fixed
//! number of sweeps, so the time is near linear in the number of slots.

/// Once this many slots are given out, further long edges run straight, across whatever is there.
const MOST_SLOTS: usize = 100_000;
const ORDERING_SWEEPS: usize = 6;
const SPACING_SWEEPS: usize = 12;
const ROW_GAP: f64 = 44.0;
const BOX_MARGIN: f64 = 18.0;
const SLOT_MARGIN: f64 = 6.0;
const BORDER: f64 = 12.0;

pub(super) type Point = (f64, f64);

pub(super) struct Layout {
    pub(super) size: Point,
    /// The top left corner of each box.
    pub(super) corners: Vec<Point>,
    /// For each edge, from its upper end to its lower, the top and bottom of each vertical stretch.
    /// An edge from a box to itself has none.
    pub(super) routes: Vec<Vec<[Point; 2]>>,
    /// How many edges got no slots.
    pub(super) straight_edges: usize,
}

/// Indexes into [`Item::neighbours`].
const ABOVE: usize = 0;
const BELOW: usize = 1;

/// A box, or the slot of an edge.
#[derive(Default)]
struct Item {
    size: Point,
    row: usize,
    /// The middle.
    x: f64,
    /// The items that it is joined to in the rows above, and below.
    neighbours: [Vec<usize>; 2],
}

impl Item {
    fn half_room(&self) -> f64 {
        self.size.0 / 2.0 + if self.size.0 > 0.0 { BOX_MARGIN } else { SLOT_MARGIN }
    }
}

/// `order` has each box once. An edge that goes against it runs upwards.
pub(super) fn layout(sizes: &[Point], edges: &[(usize, usize)], order: &[usize]) -> Layout {
    let mut items: Vec<Item> = sizes.iter().map(|&size| Item { size, ..Item::default() }).collect();
    let mut places = vec![0; sizes.len()];
    for (place, &item) in order.iter().enumerate() {
        places[item] = place;
    }
    let downwards =
        |&(from, to): &(usize, usize)| if places[from] <= places[to] { (from, to) } else { (to, from) };
    let mut sorted: Vec<(usize, usize)> =
        edges.iter().map(downwards).filter(|(upper, lower)| upper != lower).collect();
    sorted.sort_by_key(|&(upper, _)| places[upper]);
    for (upper, lower) in sorted {
        items[lower].row = items[lower].row.max(items[upper].row + 1);
    }
    let chains: Vec<Vec<usize>> =
        edges.iter().map(|edge| chain(&mut items, downwards(edge), sizes.len())).collect();
    let mut rows = vec![Vec::new(); items.iter().map(|item| item.row + 1).max().unwrap_or(0)];
    for item in 0..items.len() {
        rows[items[item].row].push(item);
    }
    for sweep in 0..ORDERING_SWEEPS + SPACING_SWEEPS {
        let side = if sweep % 2 == 0 { ABOVE } else { BELOW };
        for step in 0..rows.len() {
            let index = if side == ABOVE { step } else { rows.len() - 1 - step };
            place_row(&mut items, &mut rows[index], sweep < ORDERING_SWEEPS, side);
        }
    }
    finish(items, &rows, &chains, sizes.len())
}

/// The items along an edge, with a new slot in each row between its ends.
fn chain(items: &mut Vec<Item>, (upper, lower): (usize, usize), boxes: usize) -> Vec<usize> {
    if upper == lower {
        return Vec::new();
    }
    let (rows, mut chain) = (items[upper].row + 1..items[lower].row, vec![upper]);
    if items.len() - boxes + rows.len() <= MOST_SLOTS {
        chain.extend(items.len()..items.len() + rows.len());
        items.extend(rows.map(|row| Item { row, ..Item::default() }));
    }
    chain.push(lower);
    for pair in chain.windows(2) {
        items[pair[0]].neighbours[BELOW].push(pair[1]);
        items[pair[1]].neighbours[ABOVE].push(pair[0]);
    }
    chain
}

/// Moves each item of a row as near to the middle of its neighbours as the others allow. While
/// ordering, only those on one `side` count, and items may pass each other.
fn place_row(items: &mut [Item], row: &mut Vec<usize>, is_ordering: bool, side: usize) {
    let wish = |&index: &usize| {
        let item = &items[index];
        let sides = if is_ordering { &item.neighbours[side..=side] } else { &item.neighbours[..] };
        let count = sides.iter().map(Vec::len).sum::<usize>();
        let sum: f64 = sides.iter().flatten().map(|&other| items[other].x).sum();
        (if count == 0 { item.x } else { sum / count as f64 }, index)
    };
    let mut wishes: Vec<(f64, usize)> = row.iter().map(wish).collect();
    if is_ordering {
        wishes.sort_by(|left, right| left.0.total_cmp(&right.0));
        *row = wishes.iter().map(|&(_, item)| item).collect();
    }
    // Least squares under order: items that would overlap merge into a run, which shifts as one.
    let (mut runs, mut offsets, mut edge) = (Vec::<(f64, usize)>::new(), Vec::new(), 0.0);
    for &(wish, item) in &wishes {
        let offset = edge + items[item].half_room();
        edge = offset + items[item].half_room();
        offsets.push(offset);
        let mut run = (wish - offset, 1);
        while let Some(last) = runs.pop_if(|last| last.0 / last.1 as f64 > run.0 / run.1 as f64) {
            run = (run.0 + last.0, run.1 + last.1);
        }
        runs.push(run);
    }
    let shifts = runs.iter().flat_map(|&(sum, count)| std::iter::repeat_n(sum / count as f64, count));
    for ((&item, offset), shift) in row.iter().zip(offsets).zip(shifts) {
        items[item].x = offset + shift;
    }
}

fn finish(mut items: Vec<Item>, rows: &[Vec<usize>], chains: &[Vec<usize>], boxes: usize) -> Layout {
    let left = items.iter().map(|item| item.x - item.half_room()).fold(f64::INFINITY, f64::min);
    for item in &mut items {
        item.x += BORDER - left;
    }
    let width = items.iter().map(|item| item.x + item.half_room()).fold(0.0, f64::max) + BORDER;
    let (mut bands, mut top) = (Vec::new(), BORDER);
    for row in rows {
        let bottom = top + row.iter().map(|&item| items[item].size.1).fold(0.0, f64::max);
        bands.push((top, bottom));
        top = bottom + ROW_GAP;
    }
    let stretch = |&item: &usize| {
        [(items[item].x, bands[items[item].row].0), (items[item].x, bands[items[item].row].1)]
    };
    let mut routes: Vec<Vec<[Point; 2]>> =
        chains.iter().map(|chain| chain.iter().map(stretch).collect()).collect();
    // Edges meet a box side by side, in the order of where they go.
    for is_lower_end in [false, true] {
        let mut ends = vec![Vec::new(); boxes];
        for (edge, chain) in chains.iter().enumerate().filter(|(_, chain)| !chain.is_empty()) {
            let (at, next) = if is_lower_end { (chain.len() - 1, chain.len() - 2) } else { (0, 1) };
            ends[chain[at]].push((items[chain[next]].x, edge, at));
        }
        for (item, ends) in items.iter().zip(&mut ends) {
            ends.sort_by(|left, right| left.0.total_cmp(&right.0));
            let (top, bottom) = bands[item.row];
            for (place, &(_, edge, at)) in ends.iter().enumerate() {
                let x = item.x + item.size.0 * ((place as f64 + 0.5) / ends.len() as f64 - 0.5);
                routes[edge][at] =
                    if is_lower_end { [(x, top); 2] } else { [(x, top + item.size.1), (x, bottom)] };
            }
        }
    }
    let corners = items[..boxes].iter().map(|item| (item.x - item.size.0 / 2.0, bands[item.row].0)).collect();
    let skips_rows =
        |chain: &&Vec<usize>| matches!(chain[..], [upper, lower] if items[lower].row > items[upper].row + 1);
    let straight_edges = chains.iter().filter(skips_rows).count();
    Layout { size: (width, (top - ROW_GAP).max(0.0) + BORDER), corners, routes, straight_edges }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_do_not_overlap_and_edges_pass_beside_them() {
        let sizes = [(80.0, 20.0), (200.0, 60.0), (40.0, 20.0), (80.0, 20.0)];
        let edges = [(0, 1), (0, 2), (1, 3), (2, 3), (0, 3), (3, 0), (2, 2)];
        let Layout { corners, routes, size, straight_edges } = layout(&sizes, &edges, &[0, 1, 2, 3]);
        let covers = |item: usize, x: f64| (corners[item].0..corners[item].0 + sizes[item].0).contains(&x);
        assert_eq!(corners[1].1, corners[2].1);
        assert!(!covers(1, corners[2].0) && !covers(2, corners[1].0));
        assert!(corners[3].1 > corners[1].1 + 60.0 && corners[3].1 + 20.0 < size.1);
        for route in &routes[4..6] {
            assert!(!covers(1, route[1][0].0) && !covers(2, route[1][0].0));
        }
        assert!(routes[6].is_empty());
        assert_eq!(straight_edges, 0);
    }

    #[test]
    fn edges_beyond_the_last_slot_are_counted() {
        let (boxes, slots_of_an_edge) = (1002, 1000);
        let long_edges = vec![(0, boxes - 1); MOST_SLOTS / slots_of_an_edge + 3];
        let edges: Vec<_> = (1..boxes).map(|next| (next - 1, next)).chain(long_edges).collect();
        assert_eq!(layout(&vec![(9.0, 9.0); boxes], &edges, &Vec::from_iter(0..boxes)).straight_edges, 3);
    }
}
