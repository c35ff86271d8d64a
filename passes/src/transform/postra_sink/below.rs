//! The register units that are used and modified between a copy and the end of its block.

use rllc_mir::{IdMap, Instr, InstrId, MachineFunction, Operand, PhysReg, RegMask, RegUnit};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::reason::StayReason;
use crate::utils::debug_values::{Follower, debug_regs};

/// The instructions that stay between a copy and the end of its block.
#[derive(Default)]
pub(super) struct AccessesBelow {
    /// Counts blocks, so that the tables need no clearing.
    visit: u32,
    writers: IdMap<RegUnit, Option<(u32, InstrId)>>,
    readers: IdMap<RegUnit, Option<(u32, InstrId)>>,
    masks: FxHashMap<RegMask, InstrId>,
    /// For each unit, the debug values that read the value which it has above all these instructions, from
    /// the bottom up.
    debug_readers: FxHashMap<RegUnit, SmallVec<[(InstrId, PhysReg); 2]>>,
    pub call: Option<InstrId>,
}

impl AccessesBelow {
    pub fn start_block(&mut self) {
        self.visit += 1;
        (self.masks, self.debug_readers, self.call) = Default::default();
    }

    pub fn add(&mut self, instr: Instr<'_>) {
        let facts = instr.facts();
        if instr.is_debug_or_probe() {
            return self.add_debug_value(instr);
        } else if instr.is_call() {
            self.call = Some(instr.id());
        }
        for operand in instr.bundle().flat_map(Instr::operands) {
            if let Operand::RegMask(mask) = *operand {
                self.masks.insert(mask, instr.id());
            }
            let Some((operand, reg)) = operand.as_reg().and_then(|op| Some((op, op.reg.phys()?))) else {
                continue;
            };
            // Writing a constant register only discards a result.
            if operand.is_use() || !facts.reg_is_constant(reg) {
                let table = if operand.is_use() { &mut self.readers } else { &mut self.writers };
                for unit in facts.reg_units(reg) {
                    table[unit] = Some((self.visit, instr.id()));
                }
            }
        }
    }

    fn add_debug_value(&mut self, value: Instr<'_>) {
        let regs = || debug_regs(value).filter_map(|(_, operand)| operand.reg.phys());
        if value.is_debug_value() && regs().all(|reg| self.writer_of(value.function(), reg).is_none()) {
            for reg in regs() {
                for unit in value.facts().reg_units(reg) {
                    self.debug_readers.entry(unit).or_default().push((value.id(), reg));
                }
            }
        }
    }

    fn find(
        &self,
        table: &IdMap<RegUnit, Option<(u32, InstrId)>>,
        function: &MachineFunction,
        reg: PhysReg,
    ) -> Option<InstrId> {
        function
            .facts()
            .reg_units(reg)
            .find_map(|unit| table[unit].filter(|&(visit, _)| visit == self.visit))
            .map(|(_, id)| id)
    }

    pub fn reader_of(&self, function: &MachineFunction, reg: PhysReg) -> Option<InstrId> {
        self.find(&self.readers, function, reg)
    }

    fn writer_of(&self, function: &MachineFunction, reg: PhysReg) -> Option<InstrId> {
        let clobbering = self.masks.iter().filter(|&(&mask, _)| function.mask_clobbers(mask, reg));
        self.find(&self.writers, function, reg).or_else(|| clobbering.map(|(_, &id)| id).min())
    }

    /// Whether a copy may pass everything below it.
    pub fn check(&self, copy: Instr<'_>) -> Result<(), StayReason> {
        if let Some(call) = self.call {
            return Err(StayReason::CallBelow(call));
        }
        for (_, operand) in copy.reg_operands() {
            let Some(reg) = operand.reg.phys() else { continue };
            if let Some(reader) = self.reader_of(copy.function(), reg).filter(|_| operand.is_def()) {
                return Err(StayReason::ReadBelow(reg, reader));
            } else if let Some(writer) = self.writer_of(copy.function(), reg) {
                return Err(StayReason::WrittenBelow(reg, writer));
            }
        }
        Ok(())
    }

    /// Takes the debug values that see a copy's results.
    pub fn debug_readers_of(&mut self, copy: Instr<'_>) -> Vec<Follower> {
        let (mut followers, mut positions) = (Vec::<Follower>::new(), FxHashMap::default());
        for unit in copy.defs().filter_map(|def| def.reg.phys()).flat_map(|reg| copy.facts().reg_units(reg)) {
            for (value, reg) in self.debug_readers.remove(&unit).unwrap_or_default() {
                let position = *positions.entry(value).or_insert_with(|| {
                    followers.push((value, SmallVec::new()));
                    followers.len() - 1
                });
                followers[position].1.push(reg.into());
            }
        }
        followers
    }
}
