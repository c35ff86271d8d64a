//! `machine-cse`, LLVM's MachineCSE: an instruction is replaced by an equal one that dominates it.
//!
//! PRE first turns partial redundancies into full ones. Then each block is walked with the expressions of its
//! dominators in scope. Only reachable blocks are walked, and an instruction's uses are given only
//! to one that dominates it, so nothing comes to depend on itself.

mod partial;
mod physical;
mod profit;
mod respell;

use std::sync::Arc;

use physical::PhysicalRefs;
use respell::KnownUses;
use rllc_mir::analysis::{DominatorTree, ExecMasks, MidBlockEdges, OtherLanes};
use rllc_mir::{
    BlockId, Diagnostic, Expression, ExpressionTable, ExtendedLives, Instr, InstrId, MachineFunction, Opcode,
    Operand, Properties, ReplaceError,
};

use crate::analysis::constant_regs::ConstantRegs;
use crate::{Pass, PassContext, Remark, RemarkKind};

pub(crate) const PASS: Pass = Pass::new("machine-cse", "Eliminate common subexpressions", run)
    .requires(Properties::IS_SSA)
    .with_options(profit::OPTIONS);

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let dominators = context.dominators(function);
    let order = walk_order(function, &dominators);
    let mut cse = Cse {
        constants: ConstantRegs::default(),
        rules: profit::Rules::new(context.options()),
        available: ExpressionTable::default(),
        lives: ExtendedLives::default(),
        known_uses: KnownUses::default(),
        dominators: &dominators,
        mid_block_edges: context.mid_block_edges(function),
        exec_masks: ExecMasks::new(function),
        function,
        context,
    };
    // Hoisting does not look at the blocks that it passes.
    if cse.function.first_opaque().is_none() {
        cse.hoist_partial_redundancies(&order);
    }
    cse.eliminate(&order);
    Ok(())
}

/// Why an instruction stays although an equal one dominates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
enum Obstacle {
    #[error("it reads and writes the same physical register")]
    UpdatesRegister,
    #[error("a physical register of it changes in between")]
    RegisterChanges(InstrId),
    #[error("its physical registers are followed over at most {0} instructions")]
    TooFar(usize),
    #[error("its physical registers are followed only from a block's sole predecessor")]
    OtherBlock,
    #[error("an allocatable or reserved register would have to stay live into its block")]
    LiveAcrossBlocks,
    #[error("an opaque instruction may run in between")]
    OpaqueBetween(InstrId),
    #[error("it is convergent, and other threads may run in the other block")]
    Convergent,
    #[error("the other does not run when control leaves its block for an EH pad or an asm goto target")]
    AfterExit(InstrId),
    #[error("it is in an EH pad, and unwinding does not keep its physical registers")]
    Unwinding,
    #[error("{0}")]
    OtherLanes(#[from] OtherLanes),
    #[error("it is as cheap as a move, and the other is not in its block or a predecessor")]
    Cheap,
    #[error("it reads no virtual register, and only copies use its result")]
    OnlyCopied,
    #[error("the other's result feeds a PHI and is not used in this block")]
    FeedsPhi,
    #[error("{0}")]
    Constraints(#[from] ReplaceError),
}

struct Cse<'a, 'c> {
    function: &'a mut MachineFunction,
    context: &'a mut PassContext<'c>,
    constants: ConstantRegs,
    rules: profit::Rules,
    available: ExpressionTable,
    lives: ExtendedLives,
    known_uses: KnownUses,
    dominators: &'a DominatorTree,
    mid_block_edges: Arc<MidBlockEdges>,
    exec_masks: ExecMasks,
}

/// Each block before those that it dominates. The order among siblings decides which copy is hoisted.
fn walk_order(function: &MachineFunction, dominators: &DominatorTree) -> Vec<BlockId> {
    let mut pending: Vec<BlockId> = function.entry().map(|entry| entry.id()).into_iter().collect();
    let next = || {
        let block = pending.pop()?;
        pending.extend(dominators.children(block));
        Some(block)
    };
    std::iter::from_fn(next).collect()
}

impl Cse<'_, '_> {
    fn eliminate(&mut self, order: &[BlockId]) {
        let mut in_scope: Vec<InstrId> = Vec::new();
        for &block in order {
            let is_foreign =
                |id: &mut InstrId| !self.dominators.dominates(self.function.instr(*id).block_id(), block);
            while let Some(id) = in_scope.pop_if(is_foreign) {
                self.available.remove(self.function.instr(id));
            }
            let mut next = self.function.block(block).first().map(Instr::id);
            while let Some(id) = next {
                next = self.function.instr(id).next().map(Instr::id);
                if self.function.instr(id).is_expression() && !self.try_to_eliminate(id) {
                    self.available.insert(self.function.instr(id));
                    in_scope.push(id);
                }
            }
        }
    }

    fn equal_to(&self, opcode: Opcode, operands: &[Operand]) -> Option<InstrId> {
        self.available.equals(self.function, Expression::new(opcode, operands)).next().map(Instr::id)
    }

    fn equal_as_written(&self, id: InstrId) -> Option<InstrId> {
        self.equal_to(self.function.instr(id).opcode(), self.function.instr(id).operands())
    }

    fn try_to_eliminate(&mut self, id: InstrId) -> bool {
        let plain = self.equal_as_written(id);
        let plain = plain.or_else(|| self.propagate_copies(id).then(|| self.equal_as_written(id))?);
        let Some(equal) = plain.or_else(|| self.equal_when_commuted(id)) else { return false };
        let outcome = self.merge(id, equal);
        let function = &*self.function;
        let about = |name, message| {
            Remark::new(name, function.instr(id).span(), message)
                .with_related(function.instr(equal).span(), "the equal instruction")
        };
        let opcode = function.instr(id).name();
        match outcome {
            Ok(()) => {
                tracing::debug!(target: "machine-cse", "{:?} gives way to {:?}", function.instr(id), function.instr(equal));
                self.context.count("common subexpressions eliminated", 1);
                self.context.count("subexpressions eliminated after commuting", plain.is_none().into());
                self.context.remark(RemarkKind::Passed, || {
                    about("Eliminated", format!("{opcode} is replaced by an equal instruction"))
                });
            }
            Err(obstacle) => self.context.remark(RemarkKind::Missed, || {
                let remark =
                    about(obstacle.into(), format!("{opcode} repeats an instruction, but stays: {obstacle}"));
                match obstacle {
                    Obstacle::RegisterChanges(by) | Obstacle::OtherLanes(OtherLanes::MaskChanges(by)) => {
                        remark.with_related(function.instr(by).span(), "changed here")
                    }
                    Obstacle::AfterExit(exit) | Obstacle::OtherLanes(OtherLanes::DivergentExit(exit)) => {
                        remark.with_related(function.instr(exit).span(), "control leaves here")
                    }
                    Obstacle::OpaqueBetween(opaque) => {
                        remark.with_related(function.instr(opaque).span(), "this one")
                    }
                    _ => remark,
                }
            }),
        }
        outcome.is_ok()
    }

    /// Erases an instruction in favour of an equal one that dominates it.
    fn merge(&mut self, id: InstrId, equal: InstrId) -> Result<(), Obstacle> {
        let (instr, earlier) = (self.function.instr(id), self.function.instr(equal));
        let (block, earlier_block) = (instr.block_id(), earlier.block_id());
        if let Some(exit) = self.mid_block_edges.exit_before(earlier)
            && block != earlier_block
            && !self.mid_block_edges.dominates(self.dominators, earlier, block)
        {
            return Err(Obstacle::AfterExit(exit));
        }
        if let Some(opaque) = earlier.opaque_before(instr) {
            return Err(Obstacle::OpaqueBetween(opaque));
        }
        let physical = PhysicalRefs::of(instr, &self.constants)?;
        let between = physical.unchanged_path(earlier, instr)?;
        if instr.is_convergent() && block != earlier_block {
            return Err(Obstacle::Convergent);
        }
        self.exec_masks.check_reuse(earlier, instr)?;
        let results = instr.results_paired_with(earlier);
        for &(old, new) in &results {
            self.function.def_of(old).and(self.function.def_of(new)).ok_or(ReplaceError::NotSsa)?;
            self.rules.check(self.function.instr(id), old, Some(new), earlier_block)?;
            self.function.constrain_like(new, old)?;
        }
        for (old, new) in results {
            self.lives.extend(self.function, new);
            self.function.redirect_all_uses(old, new);
        }
        self.function.keep_common_promises(equal, id);
        physical.keep_alive(self.function, equal, id, &between);
        self.function.erase(id);
        let is_physical = !physical.is_empty();
        self.context.count("subexpressions with physical registers eliminated", is_physical.into());
        self.context
            .count("of those eliminated across blocks", (is_physical && block != earlier_block).into());
        Ok(())
    }
}
