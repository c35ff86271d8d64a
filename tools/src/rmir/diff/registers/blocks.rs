//! The blocks of a function's actions, and the edges between them.

use rllc_mir::RegUnit;
use rustc_hash::FxHashMap;

use super::action::Action;

#[derive(Default)]
pub(super) struct Block {
    pub predecessors: Vec<usize>,
    /// For each unit, its node at the start and its latest definition.
    pub entering: FxHashMap<RegUnit, usize>,
    pub leaving: FxHashMap<RegUnit, usize>,
}

/// Blocks without lines. The first stands for the caller, and edges from many places to many go through the others.
pub(super) const CALLER: usize = 0;
const INDIRECT: usize = 1;
pub(super) const UNWINDING: usize = 2;

/// The blocks with their predecessors, and each action's block. A block ends wherever control may leave.
pub(super) fn blocks_of(actions: &[Action]) -> (Vec<Block>, Vec<usize>) {
    let mut blocks = vec![Block::default(), Block::default(), Block::default()];
    let (mut block_of, mut labels) = (Vec::new(), FxHashMap::<&str, usize>::default());
    let (mut has_ended, mut falls_from) = (true, Some(CALLER));
    let has_pads = actions.iter().any(|action| action.is_pad);
    for action in actions {
        if has_ended || action.label.is_some() {
            blocks.push(Block { predecessors: Vec::from_iter(falls_from), ..Block::default() });
        }
        let block = blocks.len() - 1;
        if let Some(label) = &action.label {
            labels.insert(label, block);
            // The label of the function itself is no place for an indirect jump to come to.
            blocks[block].predecessors.extend((!block_of.is_empty()).then_some(INDIRECT));
            blocks[block].predecessors.extend(action.is_pad.then_some(UNWINDING));
        }
        blocks[INDIRECT].predecessors.extend(action.is_indirect.then_some(block));
        blocks[UNWINDING].predecessors.extend(action.is_call.then_some(block));
        block_of.push(block);
        has_ended = action.is_barrier
            || action.is_indirect
            || !action.targets.is_empty()
            || (action.is_call && has_pads);
        falls_from = (!action.is_barrier).then_some(block);
    }
    let has_indirect = !blocks[INDIRECT].predecessors.is_empty();
    for block in &mut blocks {
        block.predecessors.retain(|&from| from != INDIRECT || has_indirect);
    }
    for (action, &from) in actions.iter().zip(&block_of) {
        for target in action.targets.iter().filter_map(|target| labels.get(target.as_str())) {
            blocks[*target].predecessors.push(from);
        }
    }
    (blocks, block_of)
}
