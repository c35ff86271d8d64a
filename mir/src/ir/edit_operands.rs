//! Changing the operands of an instruction, which keeps the chains of definitions and uses right.

use super::vregs::UseLink;
use super::{MachineFunction, Operand, Reg, RegFlags, RegOperand};
use crate::InstrId;

/// Ties a definition and a use, if both are registers.
pub(crate) fn tie(operands: &mut [Operand], def: usize, used: usize) {
    let (Ok(def_mark), Ok(use_mark)) = (u16::try_from(used + 1), u16::try_from(def + 1)) else { return };
    if let Ok([Operand::Reg(def), Operand::Reg(used)]) = operands.get_disjoint_mut([def, used]) {
        (def.tied, used.tied) = (def_mark, use_mark);
    }
}

impl MachineFunction {
    fn slot(&self, id: InstrId, index: usize) -> Option<usize> {
        self.instrs[id.index()].slots().nth(index).filter(|_| !self.instr(id).is_erased())
    }

    /// Replaces the operand at a position, if there is one. A tie stays with the position.
    pub fn set_operand(&mut self, id: InstrId, index: usize, operand: impl Into<Operand>) {
        let Some(slot) = self.slot(id, index) else { return };
        self.code_changed();
        self.unmark_instr(id);
        let (old, mut new) = (self.operands[slot].as_reg(), operand.into());
        let tied = old.map_or(0, |old| old.tied);
        if let Operand::Reg(new) = &mut new {
            new.tied = tied;
            new.flags.set(RegFlags::DEBUG, new.is_use() && self.instr(id).is_debug());
            if old.is_some_and(|old| old.reg == new.reg && old.is_def() == new.is_def()) {
                self.operands[slot] = Operand::Reg(*new);
                return;
            }
        } else if tied != 0 {
            self.untie(id, index);
        }
        self.unlink_slot(slot);
        self.operands[slot] = new;
        self.link_slot(slot);
    }

    /// Changes the register operand at a position, if there is one.
    pub fn update_reg(&mut self, id: InstrId, index: usize, change: impl FnOnce(&mut RegOperand)) {
        if let Some(mut operand) = self.instr(id).operand(index).and_then(Operand::as_reg) {
            change(&mut operand);
            self.set_operand(id, index, operand);
        }
    }

    /// Changes the register of the operand at a position, if it has one.
    pub fn set_reg(&mut self, id: InstrId, index: usize, reg: impl Into<Reg>) {
        self.update_reg(id, index, |operand| operand.reg = reg.into());
    }

    /// Sets or clears flags of the register operand at a position, if there is one.
    pub fn set_reg_flags(&mut self, id: InstrId, index: usize, flags: RegFlags, on: bool) {
        self.update_reg(id, index, |operand| operand.flags.set(flags, on));
    }

    /// Adds an operand after all the others.
    pub fn push_operand(&mut self, id: InstrId, operand: impl Into<Operand>) {
        if self.instr(id).is_erased() {
            return;
        }
        let data = &self.instrs[id.index()];
        let count = data.operand_count as usize;
        if data.operand_count == data.operand_capacity {
            self.relocate_operands(id, 2 * count + 2);
        }
        let data = &mut self.instrs[id.index()];
        self.operands[data.slots().end] = Operand::from(0);
        data.operand_count += 1;
        self.set_operand(id, count, operand);
    }

    fn relocate_operands(&mut self, id: InstrId, capacity: usize) {
        let (old, first) = (self.instrs[id.index()].slots(), self.operands.len());
        for slot in old.clone() {
            self.unlink_slot(slot);
        }
        self.operands.extend_from_within(old);
        self.operands.resize(first + capacity, Operand::from(0));
        self.links.resize(first + capacity, UseLink::of(id));
        let data = &mut self.instrs[id.index()];
        (data.first_operand, data.operand_capacity) = (first as u32, capacity as u32);
        for slot in data.slots() {
            self.link_slot(slot);
        }
    }

    /// Removes the operand at a position, if there is one. Later operands move down.
    pub fn remove_operand(&mut self, id: InstrId, index: usize) {
        let Some(slot) = self.slot(id, index) else { return };
        self.code_changed();
        self.unmark_instr(id);
        self.untie(id, index);
        let end = self.instrs[id.index()].slots().end;
        for slot in slot..end {
            self.unlink_slot(slot);
        }
        self.operands.copy_within(slot + 1..end, slot);
        for slot in slot..end - 1 {
            self.link_slot(slot);
        }
        self.instrs[id.index()].operand_count -= 1;
        for operand in &mut self.operands[self.instrs[id.index()].slots()] {
            if let Operand::Reg(operand) = operand
                && operand.tied_to().is_some_and(|other| other > index)
            {
                operand.tied -= 1;
            }
        }
    }

    /// Demands that a definition and a use be in the same register.
    pub fn tie_operands(&mut self, id: InstrId, def: usize, used: usize) {
        self.unmark_instr(id);
        tie(&mut self.operands[self.instrs[id.index()].slots()], def, used);
    }

    /// Undoes the tie of the operand at a position, on both sides.
    pub fn untie(&mut self, id: InstrId, index: usize) {
        self.unmark_instr(id);
        let operands = &mut self.operands[self.instrs[id.index()].slots()];
        let Some(other) = operands.get(index).and_then(|operand| operand.as_reg()?.tied_to()) else { return };
        for side in [index, other] {
            if let Some(Operand::Reg(operand)) = operands.get_mut(side) {
                operand.tied = 0;
            }
        }
    }
}
