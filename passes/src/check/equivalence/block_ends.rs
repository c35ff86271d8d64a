//! What a block's terminators decide, and where they lead.

use rllc_mir::{Block, BlockId, Instr};
use smallvec::SmallVec;

use super::Both;
use super::likeness::plain;

/// Where an unconditional branch leads. Such a branch is only layout.
pub(super) fn jump_destination(instr: Instr<'_>) -> Option<BlockId> {
    instr.function().target().jump_destination(instr)
}

/// The terminators that can run and that do more than jump.
pub(super) fn decisions(block: Block<'_>) -> impl Iterator<Item = Instr<'_>> {
    let terminators = block.terminators().flat_map(Instr::bundle).filter(|instr| !instr.is_debug());
    terminators.filter(|&instr| jump_destination(instr).is_none())
}

/// The blocks that the terminators name, then the one that control falls into. `None` if the block's
/// end is not well formed.
pub(super) fn exits(block: Block<'_>) -> Option<SmallVec<[BlockId; 2]>> {
    let mut exits = SmallVec::new();
    let mut falls_through = true;
    for bundle in block.bundles().skip_while(|instr| !instr.is_terminator()).filter(|instr| !instr.is_debug())
    {
        if !bundle.is_terminator() || !falls_through {
            return None;
        }
        // A return from a funclet also names the funclet that it returns into.
        let is_edge = |exit: &BlockId| !bundle.is_return() || block.successors().contains(exit);
        let branches = bundle.bundle().filter(|member| member.is_terminator());
        exits
            .extend(branches.flat_map(Instr::operands).filter_map(|operand| operand.block()).filter(is_edge));
        falls_through = !bundle.bundle().any(|member| jump_destination(member).is_some());
    }
    // Lanai's conditional branch is listed as a barrier.
    let stops =
        |last: Instr<'_>| last.is_barrier() && last.function().target().conditional_branch(last).is_none();
    let falls_through = falls_through && !block.last_non_debug().is_some_and(stops);
    let next = block.next().filter(|&next| falls_through && !next.attributes().landing_pad);
    exits.extend(next.map(Block::id).filter(|next| block.successors().contains(next)));
    exits.iter().all(|exit| block.successors().contains(exit)).then_some(exits)
}

/// The block that follows, if this one only lies on an edge.
pub(super) fn passes_on(block: Block<'_>) -> Option<Block<'_>> {
    let (&[_], &[next]) = (block.predecessors(), block.successors()) else { return None };
    let is_plain = block.prev().is_some()
        && block.is_anonymous()
        && !block.function().block(next).is_mid_block_edge_target()
        && decisions(block).next().is_none()
        && exits(block).is_some_and(|exits| exits.len() == 1);
    is_plain.then(|| block.function().block(next))
}

/// Whether the later branch is taken exactly when the earlier one is not, given equal registers.
pub(super) fn tests_opposite(branches: Both<Instr<'_>>) -> bool {
    let target = branches.before.function().target();
    let conditions = branches.map(|branch| target.conditional_branch(branch));
    let (Some((before, _)), Some((after, _))) = (conditions.before, conditions.after) else { return false };
    target.reverse_condition(&before).is_some_and(|opposite| {
        let expected =
            opposite.operands.iter().map(|operand| plain(branches.before.function(), operand, true));
        opposite.opcode == after.opcode
            && expected
                .eq(after.operands.iter().map(|operand| plain(branches.after.function(), operand, true)))
    })
}
