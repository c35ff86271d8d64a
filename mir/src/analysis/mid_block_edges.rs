//! Edges that leave a block before its end: to an EH pad, or to an indirect target of an `asm goto`.
//!
//! The successor list does not say where such an edge starts, so dominance and liveness by blocks take
//! it to start at the end. That is wrong in three ways, which this module answers for all passes:
//!
//! - What follows the *exit*, the call or `INLINEASM_BR` at which control leaves, does not run on the edge.
//! - What is live into the edge's destination is live at the exit, even if the block then overwrites it.
//! - The unwinder hands an EH pad only the callee-saved registers.

use rustc_hash::FxHashMap;

use super::DominatorTree;
use crate::facts::generic;
use crate::inline_asm::AsmFlags;
use crate::{Block, BlockId, Instr, InstrId, MachineFunction, Operand, PhysReg};

/// The exits of a function's blocks. It stays valid while the exits and the labels around them do.
#[derive(Clone, Debug, Default)]
pub struct MidBlockEdges {
    /// In the order of their block. A bundle is given by its first instruction.
    exits: FxHashMap<BlockId, Vec<InstrId>>,
}

impl MidBlockEdges {
    #[doc(hidden)]
    pub fn new(function: &MachineFunction) -> Self {
        let mut exits = FxHashMap::default();
        for destination in function.blocks().filter(|block| block.is_mid_block_edge_target()) {
            for &source in destination.predecessors() {
                exits.entry(source).or_insert_with(|| find_exits(function.block(source)));
            }
        }
        Self { exits }
    }

    /// The exits of only one block.
    pub(crate) fn leaving(block: Block<'_>) -> Self {
        let mut edges = Self::default();
        if block.successors().iter().any(|&to| block.function().block(to).is_mid_block_edge_target()) {
            edges.exits.insert(block.id(), find_exits(block));
        }
        edges
    }

    /// The instructions at which control may leave a block before its terminators.
    #[inline]
    pub fn exits(&self, block: BlockId) -> &[InstrId] {
        self.exits.get(&block).map_or(&[], Vec::as_slice)
    }

    /// Whether control may leave its block at this instruction.
    #[inline]
    pub fn is_exit(&self, instr: Instr<'_>) -> bool {
        let exits = self.exits(instr.block_id());
        let earlier = exits.partition_point(|&exit| instr.function().instr(exit).comes_before(instr));
        exits.get(earlier) == Some(&instr.id())
    }

    /// The blocks that control may go to from the middle of `instr`. Most instructions have none.
    pub fn destinations<'f>(&self, instr: Instr<'f>) -> impl Iterator<Item = Block<'f>> + use<'f> {
        let successors = if self.is_exit(instr) { instr.block().successors() } else { &[] };
        let is_reached = move |to: &Block<'_>| {
            if is_asm_goto(instr) {
                instr.bundle().flat_map(Instr::operands).filter_map(Operand::block).any(|id| id == to.id())
            } else {
                to.attributes().landing_pad
            }
        };
        successors.iter().map(move |&id| instr.function().block(id)).filter(is_reached)
    }

    /// The first exit, if control can leave there without `instr` having delivered its results.
    pub fn exit_before(&self, instr: Instr<'_>) -> Option<InstrId> {
        let first = instr.function().instr(*self.exits(instr.block_id()).first()?);
        let is_skipped = first.comes_before(instr) || first == instr && first.leaves_before_it_completes();
        is_skipped.then_some(first.id())
    }

    /// Whether `instr` has run each time that control enters `block`, which is not its own.
    pub fn dominates(&self, dominators: &DominatorTree, instr: Instr<'_>, block: BlockId) -> bool {
        let (function, home) = (instr.function(), instr.block());
        if !dominators.strictly_dominates(home.id(), block) {
            return false;
        }
        // An edge from the block's end must then dominate, and not only the block.
        let edge_dominates = |&to: &BlockId| {
            let is_inside = |&from: &BlockId| from == home.id() || dominators.dominates(to, from);
            !function.block(to).is_mid_block_edge_target()
                && dominators.strictly_dominates(home.id(), to)
                && dominators.dominates(to, block)
                && function.block(to).predecessors().iter().all(is_inside)
        };
        self.exit_before(instr).is_none() || home.successors().iter().any(edge_dominates)
    }
}

impl Instr<'_> {
    /// Whether, as an exit, this is a trapping instruction, which writes nothing when it throws. A call
    /// has clobbered its registers by then, and an `asm goto` has written its outputs.
    #[doc(hidden)]
    pub fn leaves_before_it_completes(self) -> bool {
        !self.is_call() && !self.bundle().any(Instr::is_inline_asm)
    }
}

impl MachineFunction {
    /// Whether an EH pad finds in a register what it held at the exit.
    #[doc(hidden)]
    pub fn survives_unwinding(&self, reg: PhysReg) -> bool {
        self.is_callee_saved(reg) || self.is_reserved(reg)
    }
}

fn is_asm_goto(instr: Instr<'_>) -> bool {
    instr.bundle().any(|member| member.opcode() == generic::INLINEASM_BR)
}

fn find_exits(block: Block<'_>) -> Vec<InstrId> {
    let function = block.function();
    let body: Vec<Instr<'_>> = block.bundles().filter(|instr| !instr.is_terminator()).collect();
    let mut exits: Vec<Instr<'_>> = body.iter().copied().filter(|&instr| is_asm_goto(instr)).collect();
    if block.successors().iter().any(|&to| function.block(to).attributes().landing_pad) {
        exits.extend(throwing_instrs(block, &body));
    }
    exits.sort_by_key(|instr| instr.order());
    exits.dedup();
    exits.into_iter().map(Instr::id).collect()
}

/// The calls between the `EH_LABEL`s of an `invoke`, or of the whole block if it lacks those. Without a
/// call, the exception is an asynchronous one, from anything that may trap.
fn throwing_instrs<'f>(block: Block<'f>, body: &[Instr<'f>]) -> Vec<Instr<'f>> {
    let mut labels = (0..body.len()).filter(|&at| body[at].opcode() == generic::EH_LABEL);
    // An EH pad starts with a label of its own, unless it is a funclet.
    if block.attributes().landing_pad && labels.clone().count() % 2 == 1 {
        labels.next();
    }
    let range = match (labels.next(), labels.next_back()) {
        (Some(begin), Some(end)) => &body[begin..end],
        _ => body,
    };
    let unwinds = |instr: &Instr<'_>| instr.is_call() || instr.asm_flags().contains(AsmFlags::MAY_UNWIND);
    let traps = |instr: &Instr<'_>| {
        !instr.is_meta() && !instr.is_position() && (instr.has_side_effects() || instr.may_trap())
    };
    for found in [
        range.iter().copied().filter(unwinds).collect::<Vec<_>>(),
        range.iter().copied().filter(traps).collect(),
    ] {
        if !found.is_empty() {
            return found;
        }
    }
    body.iter().copied().filter(unwinds).collect()
}
