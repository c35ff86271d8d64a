//! Aligning sequences of hashes.

use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::FxHashMap;

/// The positions of a long common subsequence. Of equal choices it takes the earliest at the start.
///
/// The library's search is Myers's, which settles for a longer script once the edit distance passes
/// about the square root of the length, and so stays near linear.
pub(super) fn align(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let prefix = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    if prefix == old.len().min(new.len()) {
        return (0..prefix).map(|at| (at, at)).collect();
    }
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let diff = Diff::compute(Algorithm::Myers, &input);
    let kept_old = (0..old.len()).filter(|&at| !diff.is_removed(at as u32));
    kept_old.zip((0..new.len()).filter(|&at| !diff.is_added(at as u32))).collect()
}

/// The pairs on which aligning forwards and backwards agree: not those in a run of look-alikes that
/// could slide.
pub(super) fn align_surely(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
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
pub(super) fn groups(sides: [impl Iterator<Item = (u64, usize)>; 2]) -> Vec<[Vec<usize>; 2]> {
    let (mut indexes, mut groups) = (FxHashMap::default(), Vec::<[Vec<usize>; 2]>::new());
    let [old, new] = sides;
    for (key, item) in old {
        let index = *indexes.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Default::default);
        groups[index][0].push(item);
    }
    for (key, item) in new {
        indexes.get(&key).into_iter().for_each(|&index| groups[index][1].push(item));
    }
    groups.retain(|[_, new]| !new.is_empty());
    groups
}

/// The pairs of items whose key is on each side once.
pub(super) fn unique_pairs(sides: [impl Iterator<Item = (u64, usize)>; 2]) -> Vec<(usize, usize)> {
    let is_unique = |[old, new]: &[Vec<usize>; 2]| old.len() == 1 && new.len() == 1;
    groups(sides).into_iter().filter(is_unique).map(|[old, new]| (old[0], new[0])).collect()
}

/// Of pairs in the order of their first items, a longest run whose second items are in order too.
pub(super) fn longest_in_order(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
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

    #[test]
    fn the_longest_run_leaves_out_what_moved() {
        assert_eq!(longest_in_order(&[(0, 3), (1, 0), (2, 1), (3, 2)]), [(1, 0), (2, 1), (3, 2)]);
    }
}
