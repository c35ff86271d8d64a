//! `machinelicm`: hoists what register allocation has put into a loop, such as reloads and rematerialised
//! constants.
//!
//! An instruction qualifies if it is the loop's only definition of its result, that register is not live
//! into the loop, and the loop writes none of its inputs. The result then holds one value throughout.

use rllc_mir::facts::TargetFacts;
use rllc_mir::{
    Block, BlockId, Diagnostic, FrameIndex, Instr, InstrId, MachineFunction, MemPointer, Operand, PhysReg,
    Properties, RegFlags, RegMask,
};
use rustc_hash::FxHashMap;

use super::legality::is_spill_slot;
use super::reason::{Gain, Stay};
use super::{Destination, Licm, move_to_preheader};
use crate::PassContext;
use crate::analysis::liveness::{PhysRegStorage, RegUnitSet};
use crate::utils::budget::OutOfSteps;

pub(super) fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    // Some virtual registers may outlive allocation, but not in SSA form.
    if function.is_ssa() && !function.has(Properties::NO_VREGS) {
        let message =
            format!("machinelicm needs allocated registers, and `{}` is in SSA form", function.name());
        return Err(Diagnostic::error(function.span(), message).with_help("run `early-machinelicm` instead"));
    }
    let Some(licm) = Licm::new(function, context) else { return Ok(()) };
    licm.for_outermost_loops(function, Licm::hoist_allocated)
}

/// What the part of a loop that has been read so far writes.
struct Writes {
    /// The units that are defined, or are live into a block.
    defined: RegUnitSet,
    /// The units that were defined while they were in `defined`.
    redefined: RegUnitSet,
    /// Each regmask once.
    masks: Vec<RegMask>,
    /// The stack objects that may be written, each with an instruction that may do so.
    slots: FxHashMap<FrameIndex, InstrId>,
    has_eh_pad: bool,
    has_funclet: bool,
}

impl Writes {
    fn new(facts: &'static TargetFacts) -> Self {
        Self {
            defined: RegUnitSet::new(facts),
            redefined: RegUnitSet::new(facts),
            masks: Vec::new(),
            slots: FxHashMap::default(),
            has_eh_pad: false,
            has_funclet: false,
        }
    }

    fn enter(&mut self, block: Block<'_>) {
        for live in block.live_ins() {
            self.defined.insert(live.reg);
        }
        self.has_eh_pad |= block.attributes().landing_pad;
        self.has_funclet |= block.attributes().eh_funclet_entry;
    }

    /// Returns a register of the instruction that had been defined or live before.
    fn add(&mut self, instr: Instr<'_>) -> Option<PhysReg> {
        let mut repeated = None;
        for operand in instr.operands() {
            match *operand {
                Operand::Reg(def) if def.is_def() => {
                    let Some(reg) = def.reg.phys() else { continue };
                    for unit in instr.facts().reg_units(reg) {
                        if self.defined.contains(unit) {
                            self.redefined.insert_unit(unit);
                            repeated.get_or_insert(reg);
                        }
                        self.defined.insert_unit(unit);
                    }
                }
                Operand::RegMask(mask) if !self.masks.contains(&mask) => self.masks.push(mask),
                Operand::FrameIndex(slot, _) if !only_reads_memory(instr) => {
                    self.slots.insert(slot, instr.id());
                }
                _ => {}
            }
        }
        for access in instr.mem_operands().iter().filter(|access| access.is_store()) {
            if let MemPointer::FrameIndex(slot) = access.pointer {
                self.slots.insert(slot, instr.id());
            }
        }
        repeated
    }

    /// Whether anything but a first definition changes a register. A unit counts as clobbered by a call if any
    /// register with it is, since `$q8` has no unit beyond that of the preserved `$d8`.
    fn is_clobbered(&self, function: &MachineFunction, reg: PhysReg) -> bool {
        let clobbers =
            |&mask: &RegMask| function.facts().aliases(reg).any(|alias| function.mask_clobbers(mask, alias));
        self.redefined.overlaps(reg)
            || self.has_funclet
            || self.has_eh_pad && !function.survives_unwinding(reg)
            || self.masks.iter().any(clobbers)
    }
}

/// Whether a frame index among the operands is only loaded from: it is neither stored to nor made a pointer.
fn only_reads_memory(instr: Instr<'_>) -> bool {
    let accesses = instr.mem_operands();
    let may_store =
        instr.may_store() && (accesses.is_empty() || accesses.iter().any(|access| access.is_store()));
    instr.may_load() && !may_store
}

struct Candidate {
    id: InstrId,
    result: PhysReg,
    /// The spill slot, if this is a reload.
    slot: Option<FrameIndex>,
}

impl Licm<'_, '_> {
    fn hoist_allocated(&mut self, function: &mut MachineFunction, to: Destination) -> Result<(), OutOfSteps> {
        let blocks = self.loops.ordered_blocks(to.cycle);
        let (mut writes, mut candidates) = (Writes::new(function.facts()), Vec::new());
        for block in blocks.iter().map(|&block| function.block(block)) {
            writes.enter(block);
            self.budget.spend(writes.masks.len())?;
            self.dominates_exits = None;
            let is_skipped = self.loops.is_in_eh_loop(function, block.id());
            if is_skipped {
                self.decisions.skipped(block, Stay::EhLoop);
            }
            for instr in block.instrs().filter(|instr| !instr.is_debug()) {
                let repeated = writes.add(instr);
                if is_skipped || instr.is_inside_bundle() {
                    continue;
                }
                let verdict = repeated.map_or(Ok(()), |reg| Err(Stay::SharedRegister(reg)));
                match verdict.and_then(|()| self.as_candidate(instr, to, &writes)) {
                    Ok(candidate) => candidates.push(candidate),
                    Err(reason) => self.decisions.stays(instr, reason),
                }
            }
        }
        let mut results = Vec::new();
        for candidate in candidates {
            let instr = function.instr(candidate.id);
            if let Err(reason) = self.check_against_whole_loop(instr, &candidate, to, &writes) {
                self.decisions.stays(instr, reason);
                continue;
            }
            let from = instr.block_id();
            move_to_preheader(function, candidate.id, to.preheader);
            self.decisions.hoisted(function.instr(candidate.id), from, Gain::OwnRegister);
            results.push(candidate.result);
        }
        keep_alive(function, &blocks, &results);
        self.budget.spend(0)
    }

    /// Applies the rules that need only the instructions up to this one.
    fn as_candidate(
        &mut self,
        instr: Instr<'_>,
        to: Destination,
        writes: &Writes,
    ) -> Result<Candidate, Stay> {
        let function = instr.function();
        if instr.reg_operands().any(|(_, operand)| operand.reg.is_virtual()) {
            return Err(Stay::Unallocated);
        }
        let mut results = instr.defs().filter(|def| !def.is_dead()).filter_map(|def| def.reg.phys());
        let (Some(result), None) = (results.next(), results.next()) else { return Err(Stay::NotOneResult) };
        if let Some(reg) =
            instr.defs().filter_map(|def| def.reg.phys()).find(|&reg| writes.is_clobbered(function, reg))
        {
            return Err(Stay::SharedRegister(reg));
        }
        let slot =
            instr.stack_slot_load().map(|load| load.slot).filter(|&slot| is_spill_slot(function, slot));
        let is_reload = slot.is_some() && instr.mem_operands().iter().all(|access| access.is_unordered());
        if !is_reload || instr.heads_bundle() {
            if instr.operands().iter().any(|operand| operand.frame_index().is_some()) {
                return Err(Stay::StackObject);
            }
            self.check_candidate(instr, to.cycle)?;
        }
        Ok(Candidate { id: instr.id(), result, slot })
    }

    fn check_against_whole_loop(
        &mut self,
        instr: Instr<'_>,
        candidate: &Candidate,
        to: Destination,
        writes: &Writes,
    ) -> Result<(), Stay> {
        let function = instr.function();
        if let Some(&store) = candidate.slot.and_then(|slot| writes.slots.get(&slot)) {
            return Err(Stay::SlotWritten(store));
        } else if writes.is_clobbered(function, candidate.result) {
            return Err(Stay::SharedRegister(candidate.result));
        }
        // LLC-QUIRK: an input that is live into a block counts as written, so only reserved registers pass.
        let varies = |&reg: &PhysReg| writes.defined.overlaps(reg) || writes.is_clobbered(function, reg);
        if let Some(reg) = instr.uses().filter_map(|used| used.reg.phys()).find(varies) {
            return Err(Stay::ReadsPhysReg(reg));
        }
        self.check_arrival(instr, to)
    }
}

/// Makes registers live throughout the blocks of a loop.
fn keep_alive(function: &mut MachineFunction, blocks: &[BlockId], regs: &[PhysReg]) {
    if regs.is_empty() {
        return;
    }
    let (mut units, mut kills) = (RegUnitSet::new(function.facts()), Vec::new());
    for &reg in regs {
        units.insert(reg);
    }
    for &block in blocks {
        for &reg in regs {
            function.add_live_in(block, reg);
        }
        for instr in function.block(block).instrs() {
            for (index, used) in instr.reg_operands() {
                if used.is_use() && used.is_kill() && used.reg.phys().is_some_and(|reg| units.overlaps(reg)) {
                    kills.push((instr.id(), index));
                }
            }
        }
    }
    for (id, index) in kills {
        function.set_reg_flags(id, index, RegFlags::KILL, false);
    }
}
