//! The hazards of gfx908's matrix unit, whose results are always in AGPRs.

use rllc_mir::{Instr, Reg};
use rllc_targets::amdgpu::kinds::*;
use rllc_targets::{opcodes, operand_names, registers};

use super::super::matrix::is_mfma;
use super::super::operands::*;
use super::Issue;
use super::history::{ANY, longest};

opcodes!(amdgpu: V_ACCVGPR_READ_B32_e64, V_ACCVGPR_WRITE_B32_e64);
registers!(amdgpu: EXEC);
operand_names!(amdgpu: SRC2, VDST);

impl Issue<'_> {
    pub(super) fn matrix_unit_of_gfx908(self) -> u32 {
        let instr = self.instr;
        if is(instr, VMEM | DS) {
            let inputs = explicit_uses(instr).filter(|&(_, reg)| is_vgpr(instr, reg));
            return longest(inputs.map(|(_, reg)| self.access_after_agpr_move(reg)));
        }
        if !is(instr, MAI) {
            return 0;
        }
        let mut wait = if instr.opcode() == V_ACCVGPR_READ_B32_e64 { 0 } else { self.after_valu() };
        for (index, reg) in explicit_uses(instr).filter(|&(_, reg)| is_agpr(instr, reg)) {
            wait = wait.max(self.agpr_read(reg, position(instr, SRC2) == Some(index)));
        }
        if let Some(reg) = named_reg(instr, VDST).filter(|_| instr.opcode() == V_ACCVGPR_WRITE_B32_e64) {
            wait = wait.max(self.agpr_write(reg));
        }
        wait
    }

    fn after_valu(self) -> u32 {
        let after_write = |needed: u32, reg: Reg| {
            self.past
                .wait_after(needed, ANY, |it| (is(it, VALU) || it.is_inline_asm()) && it.modifies_reg(reg))
        };
        let inputs = explicit_uses(self.instr).filter(|&(_, reg)| is_vgpr(self.instr, reg));
        after_write(4, EXEC.into()).max(longest(inputs.map(|(_, reg)| after_write(2, reg))))
    }

    /// The wait states still missing after the latest MFMA that `conflicts`, if `needed` follows from its passes.
    ///
    /// LLC-QUIRK: the passes are those of the slowest MFMA from that one on, related or not.
    fn after_conflict(
        self,
        conflicts: impl Fn(Instr<'_>) -> Option<bool>,
        needed: impl Fn(u32) -> u32,
    ) -> u32 {
        let mut passes = 0;
        let found = self.past.latest(18, MAI, |earlier| {
            let Some(is_conflict) = conflicts(earlier).filter(|_| is_mfma(earlier)) else { return false };
            passes = passes.max(self.model.instr_latency(earlier));
            is_conflict
        });
        found.map_or(0, |(_, passed)| needed(passes).saturating_sub(passed))
    }

    /// An MFMA whose result is exactly `reg` forwards it, and does not count.
    fn after_mfma_result(self, reg: Reg, needed: impl Fn(u32) -> u32) -> u32 {
        self.after_conflict(|it| (named_reg(it, VDST) != Some(reg)).then(|| overlaps(it, VDST, reg)), needed)
    }

    fn after_agpr_move(self, reg: Reg, needed: u32) -> u32 {
        self.past
            .wait_after(needed, MAI, |it| it.opcode() == V_ACCVGPR_WRITE_B32_e64 && overlaps(it, VDST, reg))
    }

    fn agpr_read(self, reg: Reg, is_accumulator: bool) -> u32 {
        let from_mfma = self.after_mfma_result(reg, |passes| match self.instr.opcode() {
            _ if is_accumulator => 2,
            V_ACCVGPR_READ_B32_e64 => passes + 2,
            _ => 4,
        });
        from_mfma.max(self.after_agpr_move(reg, if is_accumulator { 1 } else { 3 }))
    }

    fn agpr_write(self, reg: Reg) -> u32 {
        longest([
            self.after_mfma_result(reg, |passes| passes.saturating_sub(1)),
            self.after_conflict(|it| Some(overlaps(it, SRC2, reg)), |passes| passes.saturating_sub(3)),
            self.after_agpr_move(reg, 3),
        ])
    }

    /// An access waits for a VGPR that comes from an AGPR. It also waits for a recent VALU result if a move
    /// to or from an AGPR has just issued.
    fn access_after_agpr_move(self, reg: Reg) -> u32 {
        let past = self.past;
        let moved =
            past.wait_after(2, MAI, |it| it.opcode() == V_ACCVGPR_READ_B32_e64 && it.modifies_reg(reg));
        let is_recent = || past.latest(2, VALU, |it| !is(it, MAI) && it.modifies_reg(reg)).is_some();
        moved.max(past.wait_after(1, MAI, |it| !is_mfma(it) && is_recent()))
    }
}
