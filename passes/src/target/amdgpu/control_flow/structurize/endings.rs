//! How each block ends.

use rllc_mir::analysis::DominatorTree;
use rllc_mir::facts::generic::{G_BR, G_BRCOND};
use rllc_mir::{Block, BlockId, Diagnostic, IdMap, Instr, MachineFunction, VReg};
use smallvec::SmallVec;

use crate::analysis::uniformity::Uniformity;

#[derive(Clone, Copy, Default)]
pub(super) enum Ending {
    Return,
    /// No terminator and no successor, as after a trap or for `unreachable`.
    DeadEnd,
    /// A jump, a fall-through, or a branch whose targets are the same.
    Jump,
    /// The targets are for true and for false.
    Fork {
        condition: VReg,
        targets: [BlockId; 2],
        is_divergent: bool,
    },
    /// Anything else, such as a jump table. Its edges cannot be moved.
    #[default]
    Other,
}

impl Ending {
    pub fn is_divergent(self) -> bool {
        matches!(self, Self::Fork { is_divergent: true, .. })
    }
}

/// The endings of the blocks that the entry reaches.
pub(super) fn find(
    function: &MachineFunction,
    dominators: &DominatorTree,
    uniformity: &Uniformity,
) -> Result<IdMap<BlockId, Ending>, Diagnostic> {
    let mut endings = IdMap::default();
    for block in function.blocks().filter(|block| dominators.is_reachable(block.id())) {
        let is_divergent = uniformity.has_divergent_branch(block.id());
        let ending = ending_of(block, is_divergent).unwrap_or(Ending::Other);
        if is_divergent && matches!(ending, Ending::Other) && block.successors().len() > 1 {
            return Err(cannot_rewrite(block));
        }
        endings[block.id()] = ending;
    }
    Ok(endings)
}

pub(super) fn assume_divergent(function: &MachineFunction, endings: &mut IdMap<BlockId, Ending>) {
    for block in function.blocks() {
        if let Ending::Fork { is_divergent, .. } = &mut endings[block.id()] {
            *is_divergent = true;
        }
    }
}

pub(super) fn cannot_rewrite(block: Block<'_>) -> Diagnostic {
    let (span, what) = match block.first_terminator().filter(|first| first.opcode() != G_BR) {
        Some(first) => (first.span(), format!("`{}`", first.name())),
        None => (block.span(), "edges".to_owned()),
    };
    Diagnostic::error(span, format!("divergent control flow passes through the {what} of %{block:?}"))
        .with_help(
            "only `G_BR`, and `G_BRCOND` of an `s1`, can be structurized; lower a switch to comparisons",
        )
}

fn ending_of(block: Block<'_>, is_divergent: bool) -> Option<Ending> {
    let successors = block.successors();
    let terminators: SmallVec<[Instr; 2]> = block.terminators().filter(|instr| !instr.is_debug()).collect();
    if successors.is_empty() {
        return if block.is_return_block() {
            Some(Ending::Return)
        } else {
            terminators.is_empty().then_some(Ending::DeadEnd)
        };
    }
    let (branch, rest) = match &terminators[..] {
        [first, rest @ ..] if first.opcode() == G_BRCOND => (Some(*first), rest),
        all => (None, all),
    };
    let otherwise = match rest {
        [] => block.next()?.id(),
        [jump] if jump.opcode() == G_BR => jump.operand(0)?.block()?,
        _ => return None,
    };
    if successors == [otherwise] {
        return Some(Ending::Jump);
    }
    let (condition, taken) = (branch?.operand(0)?.vreg()?, branch?.operand(1)?.block()?);
    let is_plain = block.function().vreg(condition).ty?.bits() == 1
        && (successors == [taken, otherwise] || successors == [otherwise, taken]);
    is_plain.then_some(Ending::Fork { condition, targets: [taken, otherwise], is_divergent })
}
