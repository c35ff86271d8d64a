//! Whether a move pays.

use rllc_mir::{BlockId, Instr};

use super::Sinker;
use super::reason::Stay;
use super::uses::Uses;

impl Sinker<'_, '_> {
    /// A move pays if it makes the instruction run less often, brings it a step closer to uses that lie
    /// further on, or shortens a live range in a cycle without crowding the registers.
    pub(super) fn check_profit(&mut self, instr: Instr<'_>, to: BlockId, uses: &Uses) -> Result<(), Stay> {
        let (function, from) = (instr.function(), instr.block_id());
        let is_last_step = uses.first_direct.is_some_and(|site| site.block == to);
        if !is_last_step || !self.cfg.post_dominators(function).dominates(to, from) {
            return Ok(());
        }
        let cycles = self.cfg.cycles(function);
        let cycle = cycles.cycle_of(from).ok_or(Stay::RunsAsOften(to))?;
        if cycles.depth(cycle) > cycles.block_depth(to) {
            return Ok(());
        }
        // Values from outside the cycle, and those that it carries round, are live throughout anyway.
        let lives_longer = |def: Instr<'_>| {
            let is_carried = def.is_phi() && cycles.entries(cycle) == [def.block_id()];
            cycles.cycle_of(def.block_id()) == Some(cycle) && !is_carried
        };
        for (index, used) in instr.reg_operands().filter(|(_, operand)| operand.is_use()) {
            if let Some(reg) =
                used.reg.phys().filter(|&reg| !self.constants.is_harmless_use(instr, index, reg))
            {
                return Err(Stay::ReadsPhysReg(reg));
            }
            let extended = used.reg.virt().filter(|&reg| function.def_of(reg).is_some_and(lives_longer));
            let class = extended.and_then(|reg| function.class_of(reg));
            if let Some(set) = class.and_then(|class| self.pressures.full_set(function.block(to), class, 1)) {
                return Err(Stay::Pressure(to, set));
            }
        }
        Ok(())
    }
}
