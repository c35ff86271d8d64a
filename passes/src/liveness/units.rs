//! The physical registers that are live at a point, for a walk up a block.

use rllc_mir::facts::TargetFacts;
use rllc_mir::{Block, Instr, Operand, PhysReg, RegUnit};

/// The units of physical registers that are live into a block's successors. Some may come twice.
pub fn live_out_units(block: Block<'_>) -> impl Iterator<Item = RegUnit> {
    let function = block.function();
    let live_ins = block.successors().iter().flat_map(|&successor| function.block(successor).live_ins());
    live_ins.flat_map(|live| {
        let units = function.facts().reg_units_with_lanes(live.reg);
        units.filter(|&(_, lanes)| (lanes & live.lanes).any()).map(|(unit, _)| unit)
    })
}

/// A set of register units.
pub struct LiveUnits {
    facts: &'static TargetFacts,
    live: Vec<bool>,
}

impl LiveUnits {
    pub fn new(facts: &'static TargetFacts) -> Self {
        Self { facts, live: vec![false; facts.unit_count()] }
    }

    pub fn clear(&mut self) {
        self.live.fill(false);
    }

    pub fn set(&mut self, reg: PhysReg, is_live: bool) {
        self.facts.reg_units(reg).for_each(|unit| self.live[unit.index()] = is_live);
    }

    pub fn overlaps(&self, reg: PhysReg) -> bool {
        self.facts.reg_units(reg).any(|unit| self.live[unit.index()])
    }

    pub fn add_live_out(&mut self, block: Block<'_>) {
        live_out_units(block).for_each(|unit| self.live[unit.index()] = true);
    }

    /// A unit survives a call if some preserved register holds it.
    pub fn remove_written(&mut self, instr: Instr<'_>) {
        for operand in instr.operands() {
            match *operand {
                Operand::Reg(def) if def.is_def() => {
                    def.reg.phys().into_iter().for_each(|reg| self.set(reg, false))
                }
                Operand::RegMask(mask) => {
                    for (unit, live) in self.live.iter_mut().enumerate().filter(|(_, live)| **live) {
                        let holders = self.facts.unit_regs(RegUnit(unit as u16));
                        *live = holders.iter().any(|&reg| !instr.function().mask_clobbers(mask, reg));
                    }
                }
                _ => {}
            }
        }
    }
}
