//! The `killed` flags that moves have made doubtful. They are cleared once, at the end.

use rllc_mir::{IdMap, Instr, MachineFunction, PhysRegSet, Reg, RegFlags, VReg};

#[derive(Default)]
pub(super) struct StaleKills {
    virtuals: IdMap<VReg, bool>,
    physicals: PhysRegSet,
}

impl StaleKills {
    pub fn add(&mut self, reg: Reg) {
        if let Some(reg) = reg.virt() {
            self.virtuals[reg] = true;
        }
        self.physicals.extend(reg.phys());
    }

    pub fn add_inputs(&mut self, instr: Instr<'_>) {
        for used in instr.uses() {
            self.add(used.reg);
        }
    }

    pub fn clear(&self, function: &mut MachineFunction) {
        for (reg, _) in self.virtuals.iter().filter(|&(_, &is_stale)| is_stale) {
            function.clear_kill_flags(reg);
        }
        if self.physicals.iter().next().is_none() {
            return;
        }
        let mut kills = Vec::new();
        for instr in function.instrs() {
            for (index, operand) in instr.reg_operands() {
                if operand.is_kill() && operand.reg.phys().is_some_and(|reg| self.physicals.contains(reg)) {
                    kills.push((instr.id(), index));
                }
            }
        }
        for (instr, index) in kills {
            function.set_reg_flags(instr, index, RegFlags::KILL, false);
        }
    }
}
