//! The register units that may be live at a point of a block, going by its live-ins and the kill flags.
//!
//! Only renaming asks, so the walk down the block waits until a pair or a question needs it.

use std::cell::RefCell;

use rllc_mir::{BlockId, Instr, InstrId, MachineFunction, PhysReg};

use crate::analysis::liveness::{PhysRegStorage, RegUnitSet};

pub(super) struct LiveUnits(RefCell<Walk>);

struct Walk {
    block: Option<BlockId>,
    /// The last instruction that has been taken into account.
    last: Option<InstrId>,
    units: RegUnitSet,
}

/// Calls `visit` with the registers that a bundle kills, or else with all its others.
fn for_each_reg(instr: Instr<'_>, killed: bool, mut visit: impl FnMut(PhysReg)) {
    for member in instr.bundle().filter(|member| !member.is_debug()) {
        for (_, operand) in member.reg_operands() {
            if let Some(reg) = operand.reg.phys().filter(|_| operand.is_kill() == killed) {
                visit(reg);
            }
        }
    }
}

impl LiveUnits {
    pub fn new(function: &MachineFunction) -> Self {
        Self(RefCell::new(Walk { block: None, last: None, units: RegUnitSet::new(function.facts()) }))
    }

    /// Moves the point to just after an instruction. Each block is walked once, from the top.
    pub fn advance_past(&self, instr: Instr<'_>) {
        let Walk { block, last, units } = &mut *self.0.borrow_mut();
        if block.replace(instr.block_id()) != Some(instr.block_id()) {
            *last = None;
            units.clear();
            for &live_in in instr.block().live_ins() {
                units.insert_lanes(live_in);
            }
        }
        let start = last.map_or(instr.block().first(), |last| instr.function().instr(last).next_bundle());
        let rest = std::iter::successors(start, |passed| passed.next_bundle());
        for passed in rest.take_while(|&passed| !instr.comes_before(passed)) {
            for_each_reg(passed, true, |reg| units.remove(reg));
            for_each_reg(passed, false, |reg| units.insert(reg));
        }
        *last = Some(instr.id());
    }

    /// Makes the walk go on after `instr`, or from the top, since the instruction at the point is erased.
    pub fn resume_after(&mut self, instr: Option<InstrId>) {
        self.0.get_mut().last = instr;
    }

    /// Keeps the registers that an instruction kills live, since it moves down.
    pub fn revive_kills(&mut self, instr: Instr<'_>) {
        for_each_reg(instr, true, |reg| self.add(reg));
    }

    pub fn add(&mut self, reg: PhysReg) {
        self.0.get_mut().units.insert(reg);
    }

    pub fn overlaps(&self, reg: PhysReg) -> bool {
        self.0.borrow().units.overlaps(reg)
    }
}
