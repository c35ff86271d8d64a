//! `machine-cp`: removes copies between physical registers, one block at a time.
//!
//! Three walks do it, in this order: [`spill_chains`] shortens nested saves to registers, [`backward`] computes a
//! value straight into the register that it is copied to, and [`forward`] makes readers use a copy's source and
//! erases the copies that are then useless.

mod available;
mod backward;
mod constraints;
mod forward;
mod kills;
mod parts;
mod reason;
mod spill_chains;

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::{
    Block, Diagnostic, Instr, InstrId, MachineFunction, PhysReg, Properties, RegFlags, RegOperand,
};

use self::backward::Backward;
use self::forward::Forward;
use self::spill_chains::SpillChains;
use crate::{Pass, PassContext, PassOption};

const USE_MOVES: PassOption =
    PassOption::flag("mcp-use-is-copy-instr", "Treat the target's own register moves as copies too");
const SPILL_CHAINS: PassOption = PassOption::flag(
    "enable-spill-copy-elim",
    "Shorten chains of copies that spill to registers and reload; on by default for PowerPC",
);

pub(crate) const PASS: Pass =
    Pass::new("machine-cp", "Propagate and erase copies after register allocation", run)
        .requires(Properties::NO_VREGS)
        .with_options(&[USE_MOVES, SPILL_CHAINS]);

/// What the walks work on.
struct Work<'a, 'c> {
    function: &'a mut MachineFunction,
    context: &'a mut PassContext<'c>,
    edges: &'a MidBlockEdges,
    /// Whether the target's own moves count as copies.
    uses_moves: bool,
}

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let (options, facts) = (context.options(), function.facts());
    let folds_chains = options.flag(SPILL_CHAINS).unwrap_or(function.target().folds_spill_chains());
    let mut chains = folds_chains.then(|| SpillChains::new(facts));
    let (mut backward, mut forward) = (Backward::new(facts), Forward::new(facts));
    let edges = &*context.mid_block_edges(function);
    let mut next = function.entry().map(Block::id);
    let work = &mut Work { function, context, edges, uses_moves: options.flag(USE_MOVES) == Some(true) };
    while let Some(block) = next {
        if let Some(chains) = &mut chains {
            chains.run(work, block);
        }
        backward.run(work, block);
        forward.run(work, block);
        next = work.function.block(block).next().map(Block::id);
    }
    Ok(())
}

/// An instruction that copies one physical register to another, which it does not overlap.
#[derive(Clone, Copy)]
struct RegCopy {
    id: InstrId,
    dest: PhysReg,
    source: PhysReg,
    source_index: usize,
}

impl RegCopy {
    fn dest_operand(self, function: &MachineFunction) -> Option<RegOperand> {
        function.instr(self.id).operand(0)?.as_reg()
    }

    fn source_operand(self, function: &MachineFunction) -> Option<RegOperand> {
        function.instr(self.id).operand(self.source_index)?.as_reg()
    }

    /// Whether it writes only the lanes of a wave that are active.
    fn is_per_lane(self, function: &MachineFunction) -> bool {
        let facts = function.facts();
        facts.minimal_class(self.dest).is_none_or(|class| facts.class_is_divergent(class))
    }
}

impl Work<'_, '_> {
    /// The position of the source, if the instruction does nothing but copy it to its first operand.
    #[inline]
    fn source_index(&self, instr: Instr<'_>) -> Option<usize> {
        if instr.is_copy() {
            return (!instr.heads_bundle()).then_some(1);
        }
        if !self.uses_moves || instr.heads_bundle() || instr.defs().count() != 1 {
            return None;
        }
        self.function.target().moved_operand(instr)
    }

    #[inline]
    fn as_copy(&self, instr: Instr<'_>) -> Option<RegCopy> {
        let source_index = self.source_index(instr)?;
        let (dest, source) = (instr.whole_reg(0)?.phys()?, instr.whole_reg(source_index)?.phys()?);
        let copy = RegCopy { id: instr.id(), dest, source, source_index };
        (!instr.facts().regs_overlap(dest, source)).then_some(copy)
    }

    /// The copy, unless it has implicit operands, which tell of other registers that it reads or writes.
    #[inline]
    fn as_plain_copy(&self, instr: Instr<'_>) -> Option<RegCopy> {
        self.as_copy(instr).filter(|_| !instr.operands().iter().any(|operand| operand.is_implicit()))
    }

    /// Gives an operand another register.
    fn rename(&mut self, id: InstrId, index: usize, reg: PhysReg, is_renamable: bool) {
        self.function.update_reg(id, index, |operand| {
            operand.reg = reg.into();
            operand.flags.set(RegFlags::RENAMABLE, is_renamable);
        });
    }
}
