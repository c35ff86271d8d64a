//! The registers that belong to the caller, which a return or an exception hands back without naming them.

use rllc_mir::{Instr, PhysReg};

use crate::analysis::callee_saved::{restored_regs, saves};
use crate::check::equivalence::program::Program;
use crate::check::equivalence::slots::is_frame_lowered;

pub(super) struct CallerRegisters {
    /// Those without a stack slot come first.
    all: Vec<PhysReg>,
    unsaved: usize,
}

impl CallerRegisters {
    /// Until the frame is lowered, the prologue is still to save whatever the function writes.
    pub fn of(program: &Program<'_>) -> Self {
        let (function, facts) = (program.function, program.function.facts());
        let mut all = Vec::new();
        if is_frame_lowered(function) || function.has_attribute("naked") {
            let saved: Vec<PhysReg> = saves(function).map(|(reg, _)| reg).collect();
            let is_saved = |reg| saved.iter().any(|&whole| whole == reg || facts.is_sub_reg(whole, reg));
            let written = program.code.shared.written.iter();
            all.extend(written.flat_map(|&reg| facts.sub_regs(reg).chain([reg])));
            all.sort_unstable();
            all.dedup();
            all.retain(|&reg| {
                function.is_callee_saved(reg) && !is_saved(reg) && !facts.reg_is_artificial(reg)
            });
        }
        let unsaved = all.len();
        all.extend(restored_regs(function));
        Self { all, unsaved }
    }

    /// When a callee throws, the unwinder restores only the registers that have a slot.
    pub fn needed_at(&self, instr: Instr<'_>) -> &[PhysReg] {
        if instr.is_return() {
            &self.all
        } else if instr.is_call() {
            &self.all[..self.unsaved]
        } else {
            &[]
        }
    }
}
