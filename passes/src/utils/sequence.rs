//! Aligning sequences of hashes.

use std::hash::BuildHasher;

use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The most items of a side that one search gets. Its time is quadratic where items repeat.
const WINDOW: usize = 1024;
/// So many items in a row, found once on each side, show where longer sequences correspond. A
/// single item would not: it may be the very line that moved.
const LANDMARK_LENGTH: usize = 4;

/// The positions of a long common subsequence, in time n log n. Of equal choices it takes the
/// earliest at the start.
pub fn align(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let is_same = |(old, new): &(&u64, &u64)| old == new;
    let prefix = old.iter().zip(new).take_while(is_same).count();
    let suffix = old[prefix..].iter().rev().zip(new[prefix..].iter().rev()).take_while(is_same).count();
    let [old, new] = [old, new].map(|side| &side[prefix..side.len() - suffix]);

    let mut pairs: Vec<_> = (0..prefix).map(|at| (at, at)).collect();
    let mut start = (0, 0);
    for end in landmarks(old, new).into_iter().chain([(old.len(), new.len())]) {
        let between = align_by_windows(&old[start.0..end.0], &new[start.1..end.1]);
        pairs.extend(between.into_iter().map(|(old, new)| (prefix + start.0 + old, prefix + start.1 + new)));
        if end.0 < old.len() {
            pairs.push((prefix + end.0, prefix + end.1));
        }
        start = (end.0 + 1, end.1 + 1);
    }
    pairs.extend((0..suffix).map(|at| (prefix + old.len() + at, prefix + new.len() + at)));
    pairs
}

/// Pairs, in order, at which to cut sequences that are too long for one search.
fn landmarks(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    if old.len().max(new.len()) <= WINDOW {
        return Vec::new();
    }
    let runs =
        [old, new].map(|side| side.windows(LANDMARK_LENGTH).map(|run| FxBuildHasher.hash_one(run)).zip(0..));
    longest_in_order(&unique_pairs(runs))
}

/// Searches a window of each side, and goes on after the last pair that it finds.
fn align_by_windows(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let (mut pairs, mut done) = (Vec::new(), (0, 0));
    while done.0 < old.len() && done.1 < new.len() {
        let left = (old.len() - done.0, new.len() - done.1);
        let found = search(&old[done.0..][..left.0.min(WINDOW)], &new[done.1..][..left.1.min(WINDOW)]);
        pairs.extend(found.iter().map(|(old, new)| (done.0 + old, done.1 + new)));
        if left.0.max(left.1) <= WINDOW {
            break;
        }
        let mut step = found.last().map_or((0, 0), |(old, new)| (old + 1, new + 1));
        // The longer side moves on whatever was found, which bounds the number of searches.
        let longer = if left.0 > left.1 { &mut step.0 } else { &mut step.1 };
        *longer = (*longer).max(WINDOW / 2);
        done = (done.0 + step.0, done.1 + step.1);
    }
    pairs
}

/// Myers's search.
fn search(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let diff = Diff::compute(Algorithm::Myers, &input);
    let kept_old = (0..old.len()).filter(|&at| !diff.is_removed(at as u32));
    kept_old.zip((0..new.len()).filter(|&at| !diff.is_added(at as u32))).collect()
}

/// The pairs on which aligning forwards and backwards agree: not those in a run of look-alikes that
/// could slide.
pub fn align_surely(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let reversed = |items: &[u64]| items.iter().rev().copied().collect::<Vec<_>>();
    let mut backwards = vec![None; old.len()];
    for (from_old_end, from_new_end) in align(&reversed(old), &reversed(new)) {
        backwards[old.len() - 1 - from_old_end] = Some(new.len() - 1 - from_new_end);
    }
    let mut pairs = align(old, new);
    pairs.retain(|&(old, new)| backwards[old] == Some(new));
    pairs
}

/// For each key that both sides have, the items with it. Groups are in the order of the old side.
pub fn groups(sides: [impl Iterator<Item = (u64, usize)>; 2]) -> Vec<[Vec<usize>; 2]> {
    let (mut indexes, mut groups) = (FxHashMap::default(), Vec::<[Vec<usize>; 2]>::new());
    let [old, new] = sides;
    for (key, item) in old {
        let index = *indexes.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Default::default);
        groups[index][0].push(item);
    }
    for (key, item) in new {
        if let Some(&index) = indexes.get(&key) {
            groups[index][1].push(item);
        }
    }
    groups.retain(|[_, new]| !new.is_empty());
    groups
}

/// The pairs of items whose key is on each side once, in the order of the old items.
pub fn unique_pairs(sides: [impl Iterator<Item = (u64, usize)>; 2]) -> Vec<(usize, usize)> {
    let [old, new] = sides.map(|side| {
        let mut only_items = FxHashMap::default();
        for (key, item) in side {
            only_items.entry(key).and_modify(|only| *only = None).or_insert(Some(item));
        }
        only_items
    });
    let mut pairs: Vec<_> = old.into_iter().filter_map(|(key, old)| old.zip(*new.get(&key)?)).collect();
    pairs.sort_unstable();
    pairs
}

/// The longest increasing subsequence by second item, of pairs that are sorted by their first item.
pub fn longest_in_order(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (index, &(_, second)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < second);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut run: Vec<_> = backwards.map(|index| pairs[index]).collect();
    run.reverse();
    run
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_could_slide_is_not_sure() {
        assert_eq!(align_surely(&[1, 2, 2, 3], &[1, 2, 2, 2, 3]), [(0, 0), (3, 4)]);
    }

    /// Asserts that the pairs are in order and link equal items, and counts them.
    fn common_length(old: &[u64], new: &[u64]) -> usize {
        let pairs = align(old, new);
        assert!(pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
        assert!(pairs.iter().all(|&(at, other)| old[at] == new[other]));
        pairs.len()
    }

    #[test]
    fn long_sequences_meet_again_after_an_insertion_longer_than_a_window() {
        let old: Vec<u64> = (0..5000).collect();
        let new: Vec<u64> = (1..100).chain(10_000..13_000).chain(100..4999).collect();
        assert_eq!(common_length(&old, &new), 4998);
    }

    #[test]
    fn an_item_that_moved_far_does_not_part_the_look_alikes_that_it_passed() {
        let passed = (0..5000).map(|at| at % 3);
        let old: Vec<u64> = [7].into_iter().chain(passed.clone()).collect();
        let new: Vec<u64> = passed.chain([7]).collect();
        assert_eq!(common_length(&old, &new), 5000);
    }

    #[test]
    fn long_sequences_with_nothing_in_common_have_no_pairs() {
        assert_eq!(common_length(&[1; 5000], &[2; 3000]), 0);
    }

    #[test]
    fn the_longest_run_leaves_out_what_moved() {
        assert_eq!(longest_in_order(&[(0, 3), (1, 0), (2, 1), (3, 2)]), [(1, 0), (2, 1), (3, 2)]);
    }
}
