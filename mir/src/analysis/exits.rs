//! The roots of the post-dominator tree.

use super::ControlFlow;
use crate::{BlockId, IdMap};

/// Searches for the furthest block may overlap. Past this many steps, a block stands for itself.
const STEPS_PER_BLOCK: usize = 64;

/// The blocks without successors, and one block of each region that reaches none of them.
pub(super) fn exits(graph: &impl ControlFlow) -> Vec<BlockId> {
    let mut exits: Vec<BlockId> = graph.blocks().filter(|&b| graph.successors(b).is_empty()).collect();
    let mut leaves = IdMap::filled(graph.block_count(), false);
    mark_reaching(graph, exits.clone(), &mut leaves);
    if graph.blocks().all(|block| leaves[block]) {
        return exits;
    }
    let mut layout = IdMap::filled(graph.block_count(), 0);
    for (position, block) in graph.blocks().enumerate() {
        layout[block] = position;
    }
    let mut budget = STEPS_PER_BLOCK * graph.block_count();
    let mut searched_from = IdMap::filled(graph.block_count(), None);
    let mut chosen = Vec::new();
    for start in graph.blocks() {
        let (mut furthest, mut pending) = (start, vec![start]);
        while budget > 0
            && let Some(block) = pending.pop()
        {
            if !leaves[block] && searched_from[block].replace(start) != Some(start) {
                furthest = block;
                budget -= 1;
                let known = pending.len();
                pending.extend(graph.successors(block));
                pending[known..].sort_unstable_by_key(|&successor| layout[successor]);
            }
        }
        if !leaves[start] {
            chosen.push(furthest);
            mark_reaching(graph, vec![furthest], &mut leaves);
        }
    }
    // A choice that leads to a later one was not in an endless loop after all.
    let mut reaches_later = IdMap::filled(graph.block_count(), false);
    for &block in chosen.iter().rev() {
        if !reaches_later[block] {
            exits.push(block);
            mark_reaching(graph, vec![block], &mut reaches_later);
        }
    }
    exits
}

fn mark_reaching(graph: &impl ControlFlow, mut pending: Vec<BlockId>, marks: &mut IdMap<BlockId, bool>) {
    pending.reserve(graph.block_count());
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut marks[block], true) {
            pending.extend(graph.predecessors(block));
        }
    }
}
