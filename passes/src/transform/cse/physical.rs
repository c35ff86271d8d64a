//! Whether the physical registers of two equal instructions let one stand for the other.

use rllc_mir::{Instr, InstrId, MachineFunction, PhysReg, Reg, RegFlags};
use smallvec::SmallVec;

use super::Obstacle;
use crate::analysis::constant_regs::ConstantRegs;
use crate::analysis::liveness::clear_kills;

/// The physical registers whose values an instruction depends on, or must deliver.
#[derive(Default)]
pub(super) struct PhysicalRefs {
    read: SmallVec<[Reg; 4]>,
    delivered: SmallVec<[PhysReg; 4]>,
}

fn following(instr: Instr<'_>) -> impl Iterator<Item = Instr<'_>> {
    std::iter::successors(instr.next_bundle(), |instr| instr.next_bundle()).filter(|instr| !instr.is_debug())
}

/// Whether one of the next few instructions overwrites a register before any reads it.
fn is_overwritten_soon(instr: Instr<'_>, reg: PhysReg) -> bool {
    let mut near = following(instr).take(instr.function().target().phys_reg_look_ahead());
    near.find(|next| next.reads_reg(reg) || next.modifies_reg(reg)).is_some_and(|next| !next.reads_reg(reg))
}

impl PhysicalRefs {
    pub fn of(instr: Instr<'_>, constants: &ConstantRegs) -> Result<Self, Obstacle> {
        let function = instr.function();
        let mut refs = Self::default();
        for (index, operand) in instr.reg_operands() {
            match operand.reg.phys() {
                Some(reg) if operand.is_def() && (operand.is_dead() || is_overwritten_soon(instr, reg)) => {}
                Some(reg) if operand.is_def() => refs.delivered.push(reg),
                Some(reg)
                    if !constants.is_harmless_use(instr, index, reg)
                        && !function.target().is_caller_preserved(function, reg) =>
                {
                    refs.read.push(operand.reg);
                }
                _ => {}
            }
        }
        let is_read = |reg: Reg| refs.read.iter().any(|&read| function.regs_overlap(read, reg));
        if instr.defs().any(|def| is_read(def.reg)) { Err(Obstacle::UpdatesRegister) } else { Ok(refs) }
    }

    /// LLC-QUIRK: when llc hoists, it counts every input that is not virtual, even a constant register.
    pub fn all_inputs(instr: Instr<'_>) -> Self {
        Self {
            read: instr.uses().map(|used| used.reg).filter(|reg| !reg.is_virtual()).collect(),
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.read.is_empty() && self.delivered.is_empty()
    }

    fn survive_unwinding(&self, function: &MachineFunction) -> bool {
        let mut read = self.read.iter().filter_map(|reg| reg.phys());
        self.delivered.is_empty() && read.all(|reg| function.survives_unwinding(reg))
    }

    /// Whether an instruction may change one of the registers. Any call counts.
    fn changed_by(&self, instr: Instr<'_>) -> bool {
        instr.operands().iter().any(|operand| operand.reg_mask().is_some())
            || self
                .read
                .iter()
                .copied()
                .chain(self.delivered.iter().map(|&reg| reg.into()))
                .any(|reg| instr.modifies_reg(reg))
    }

    /// The instructions between `from` and `to`, if they are few and change none of the registers.
    pub fn unchanged_path(&self, from: Instr<'_>, to: Instr<'_>) -> Result<Vec<InstrId>, Obstacle> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let function = to.function();
        let crosses = from.block_id() != to.block_id();
        if crosses && to.block().predecessors() != [from.block_id()] {
            return Err(Obstacle::OtherBlock);
        }
        if crosses && to.block().attributes().landing_pad && !self.survive_unwinding(function) {
            return Err(Obstacle::Unwinding);
        }
        if crosses
            && self.delivered.iter().any(|&reg| function.is_allocatable(reg) || function.is_reserved(reg))
        {
            return Err(Obstacle::LiveAcrossBlocks);
        }
        let limit = function.target().phys_reg_look_ahead();
        let second_block = to.block().bundles().filter(|instr| !instr.is_debug());
        let mut path = Vec::new();
        for instr in following(from).chain(second_block).take(limit) {
            if instr == to {
                return Ok(path);
            }
            if self.changed_by(instr) {
                return Err(Obstacle::RegisterChanges(instr.id()));
            }
            path.push(instr.id());
        }
        Err(Obstacle::TooFar(limit))
    }

    /// Makes the physical results of `kept` last along `path` to where `erased` stands.
    pub fn keep_alive(
        &self,
        function: &mut MachineFunction,
        kept: InstrId,
        erased: InstrId,
        path: &[InstrId],
    ) {
        let live: SmallVec<[usize; 4]> = (function.instr(erased).reg_operands())
            .filter(|(_, operand)| operand.is_def() && operand.reg.is_physical() && !operand.is_dead())
            .map(|(index, _)| index)
            .collect();
        for index in live {
            function.set_reg_flags(kept, index, RegFlags::DEAD, false);
        }
        let block = function.instr(erased).block_id();
        for &reg in self.delivered.iter().rev() {
            for &id in path {
                clear_kills(function, id, reg.into());
            }
            if function.instr(kept).block_id() != block {
                function.add_live_in(block, reg);
            }
        }
    }
}
