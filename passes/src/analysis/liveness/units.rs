//! The physical registers that are live at a point, for a walk up a block.

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::facts::TargetFacts;
use rllc_mir::{Block, Instr, Operand, PhysReg, RegUnit};

fn live_in_units(block: Block<'_>) -> impl Iterator<Item = RegUnit> {
    block.live_ins().iter().flat_map(move |live| {
        let units = block.function().facts().reg_units_with_lanes(live.reg);
        units.filter(|&(_, lanes)| (lanes & live.lanes).any()).map(|(unit, _)| unit)
    })
}

/// The units of physical registers that are live into a block's successors. Some may come twice.
pub fn live_out_units(block: Block<'_>) -> impl Iterator<Item = RegUnit> {
    block.successors().iter().flat_map(move |&successor| live_in_units(block.function().block(successor)))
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

    /// Adds what is live on the edges that leave the block at `instr`. A walk up calls this when it comes
    /// to the instruction, and again when it has passed it.
    pub fn add_live_on_exit(&mut self, edges: &MidBlockEdges, instr: Instr<'_>, has_passed: bool) {
        if edges.is_exit(instr) && instr.leaves_before_it_completes() == has_passed {
            for unit in edges.destinations(instr).flat_map(live_in_units) {
                self.live[unit.index()] = true;
            }
        }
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
