//! The register units that may be live at a point of a block, going by its live-ins and the kill flags.
//!
//! Only renaming asks, so the walk down the block waits until a pair or a question needs it.

use std::cell::RefCell;

use rllc_mir::{Block, BlockId, IdMap, Instr, InstrId, MachineFunction, PhysReg, RegUnit};

#[derive(Default)]
pub(super) struct LiveUnits(RefCell<Walk>);

#[derive(Default)]
struct Walk {
    block: Option<BlockId>,
    /// The last instruction that has been taken into account.
    last: Option<InstrId>,
    /// For each unit, the block in which it is live, so that the table needs no clearing.
    live_in: IdMap<RegUnit, Option<BlockId>>,
}

impl Walk {
    fn enter(&mut self, block: Block<'_>) {
        (self.block, self.last) = (Some(block.id()), None);
        for live in block.live_ins() {
            for (unit, lanes) in block.function().facts().reg_units_with_lanes(live.reg) {
                if !lanes.any() || (lanes & live.lanes).any() {
                    self.live_in[unit] = self.block;
                }
            }
        }
    }

    /// Marks the registers that an instruction kills, or else all its others.
    fn mark(&mut self, instr: Instr<'_>, killed: bool, is_live: bool) {
        for member in instr.bundle().filter(|member| !member.is_debug()) {
            for (_, operand) in member.reg_operands() {
                if let Some(reg) = operand.reg.phys().filter(|_| operand.is_kill() == killed) {
                    for unit in instr.facts().reg_units(reg) {
                        self.live_in[unit] = self.block.filter(|_| is_live);
                    }
                }
            }
        }
    }
}

impl LiveUnits {
    /// Moves the point to just after an instruction. Each block is walked once, from the top.
    pub fn advance_past(&self, instr: Instr<'_>) {
        let walk = &mut *self.0.borrow_mut();
        if walk.block != Some(instr.block_id()) {
            walk.enter(instr.block());
        }
        if walk.last == Some(instr.id()) {
            return;
        }
        let start =
            walk.last.map_or(instr.block().first(), |last| instr.function().instr(last).next_bundle());
        for passed in std::iter::successors(start, |passed| passed.next_bundle()) {
            walk.mark(passed, true, false);
            walk.mark(passed, false, true);
            if passed == instr {
                break;
            }
        }
        walk.last = Some(instr.id());
    }

    /// Makes the walk go on after `instr`, or from the top, since the instruction at the point is erased.
    pub fn resume_after(&mut self, instr: Option<InstrId>) {
        self.0.get_mut().last = instr;
    }

    /// Keeps the registers that an instruction kills live, since it moves down.
    pub fn revive_kills(&mut self, instr: Instr<'_>) {
        self.0.get_mut().mark(instr, true, true);
    }

    pub fn add(&mut self, function: &MachineFunction, reg: PhysReg) {
        let walk = self.0.get_mut();
        for unit in function.facts().reg_units(reg) {
            walk.live_in[unit] = walk.block;
        }
    }

    pub fn overlaps(&self, function: &MachineFunction, reg: PhysReg) -> bool {
        let walk = self.0.borrow();
        function.facts().reg_units(reg).any(|unit| walk.live_in[unit] == walk.block)
    }
}
