//! Whether the operands of an instruction in SSA form are the same in every iteration.

use rllc_mir::analysis::CycleId;
use rllc_mir::{Instr, PhysReg, VReg};

use super::Licm;
use super::reason::Stay;
use crate::utils::budget::OutOfSteps;

impl Licm<'_, '_> {
    /// `hoisted` is a register to take as invariant, wherever it is defined.
    #[doc(alias = "isLoopInvariant")]
    pub(super) fn check_operands(
        &self,
        instr: Instr<'_>,
        cycle: CycleId,
        hoisted: Option<VReg>,
    ) -> Result<(), Stay> {
        for (index, operand) in instr.reg_operands() {
            if let Some(reg) = operand.reg.virt() {
                if operand.reads()
                    && hoisted != Some(reg)
                    && let Some(def) = instr.function().def_of(reg)
                    && self.loops.nest.contains(cycle, def.block_id())
                {
                    return Err(Stay::Variant(def.id()));
                }
            } else if let Some(reg) = operand.reg.phys() {
                if operand.is_def() && !operand.is_dead() {
                    return Err(Stay::WritesPhysReg(reg));
                } else if operand.is_use()
                    && !self.is_constant_use(instr, index, reg)
                    && !self.is_kept_by_loop(instr, reg, cycle)?
                {
                    return Err(Stay::ReadsPhysReg(reg));
                }
            }
        }
        Ok(())
    }

    /// Whether reading `reg`, the operand at `index`, gives the same result anywhere in the function.
    pub(super) fn is_constant_use(&self, instr: Instr<'_>, index: usize, reg: PhysReg) -> bool {
        self.constants.is_harmless_use(instr, index, reg)
            || instr.function().target().is_caller_preserved(instr.function(), reg)
    }

    fn is_kept_by_loop(&self, instr: Instr<'_>, reg: PhysReg, cycle: CycleId) -> Result<bool, OutOfSteps> {
        let function = instr.function();
        if !function.target().changes_only_where_defined(reg) {
            return Ok(false);
        }
        self.loops.defines(function, cycle, reg, &self.budget).map(|is_defined| !is_defined)
    }
}
