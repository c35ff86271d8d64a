//! Carrying out a plan: the new block, the PHIs, and the one instruction that stands for each row.

use rllc_mir::facts::generic;
use rllc_mir::{
    BlockId, ExtendedLives, InstrId, MachineFunction, MemOperand, MemPointer, NewInstr, Place, Probability,
    RegFlags, RegOperand, VReg,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::numbering::ACCESS_PROMISES;
use super::plan::{Plan, column, phi_column};
use crate::utils::debug_location::merged_location;
use crate::utils::debug_values::forget_debug_uses;
use crate::utils::phis::{end_of_phis, new_phi, split_phis};

/// Carries out a plan, and gives the block that it made.
pub(super) fn apply(
    function: &mut MachineFunction,
    plan: &Plan,
    lives: &mut ExtendedLives,
) -> Option<BlockId> {
    let new_block = plan.needs_block.then(|| split_off(function, plan.join, &plan.sources));
    let block = function.block(new_block.unwrap_or(plan.join));
    let phis: Vec<_> = block
        .phis()
        .filter_map(|phi| Some((phi_column(phi, &plan.sources)?, phi.id(), phi.whole_reg(0)?.virt()?)))
        .collect();
    let (place, block) = (end_of_phis(block), block.id());
    let mut sinking = Sinking {
        place,
        block,
        sources: &plan.sources,
        values: phis.iter().map(|(inputs, _, result)| (inputs.clone(), *result)).collect(),
        results: FxHashSet::default(),
        function,
        lives,
    };
    for row in plan.rows.iter().rev() {
        sinking.sink(row);
    }
    for (inputs, phi, result) in phis {
        if sinking.results.contains(&inputs) {
            sinking.replace_phi(phi, result, inputs[0]);
        }
    }
    new_block
}

/// Leads `sources` through a new block to `join`.
fn split_off(function: &mut MachineFunction, join: BlockId, sources: &[BlockId]) -> BlockId {
    let members: FxHashSet<BlockId> = sources.iter().copied().collect();
    let neighbour =
        function.block(join).prev().map(|block| block.id()).filter(|block| members.contains(block));
    // Away from the join, the block follows a source, all of which then end in a jump that it can copy.
    let after = neighbour.unwrap_or(sources[sources.len() - 1]);
    let jump =
        function.block(after).first_terminator().filter(|_| neighbour.is_none()).map(NewInstr::copy_of);
    let block = function.new_block(Some(after));
    if let Some(jump) = jump {
        function.insert(Place::End(block), jump.debug_location(None));
    }
    function.block_attributes_mut(block).call_frame_size = function.block(join).attributes().call_frame_size;
    *function.live_ins_mut(block) = function.block(join).live_ins().to_vec();
    for &source in sources {
        let jump = function.block(source).first_terminator();
        let target = jump.and_then(|jump| {
            Some((jump.id(), jump.operands().iter().position(|operand| operand.block().is_some())?))
        });
        if let Some((jump, index)) = target {
            function.set_operand(jump, index, block);
        }
    }
    function.divert_edges(join, block, |from| members.contains(&from));
    function.add_successor(block, join, Probability::ONE);
    split_phis(function, join, &members, block);
    block
}

/// What is true of both accesses.
fn merged_access(mut access: MemOperand, other: &MemOperand) -> MemOperand {
    if (access.pointer, access.offset) != (other.pointer, other.offset) {
        access.base_align_log2 = access.align().min(other.align()).trailing_zeros() as u8;
        (access.pointer, access.offset) = (MemPointer::Unknown, 0);
    } else {
        access.base_align_log2 = access.base_align_log2.min(other.base_align_log2);
    }
    access.flags -= ACCESS_PROMISES - other.flags;
    if access.metadata != other.metadata {
        access.metadata = Default::default();
    }
    access
}

struct Sinking<'a> {
    function: &'a mut MachineFunction,
    lives: &'a mut ExtendedLives,
    block: BlockId,
    place: Place,
    sources: &'a [BlockId],
    /// For a register from each source, the one that holds the right one of them in the block.
    values: FxHashMap<Vec<VReg>, VReg>,
    /// Those of them that a sunk instruction computes.
    results: FxHashSet<Vec<VReg>>,
}

impl Sinking<'_> {
    /// Moves the first instruction of a row, to stand for all.
    fn sink(&mut self, row: &[InstrId]) {
        let kept = row[0];
        for (index, operand) in self.function.instr(kept).reg_operands().collect::<Vec<_>>() {
            self.function.set_reg_flags(kept, index, RegFlags::KILL, false);
            let Some(regs) = column(row.iter().map(|&id| self.function.instr(id)), index) else { continue };
            if operand.is_def() {
                for &reg in regs.iter() {
                    forget_debug_uses(self.function, reg);
                }
                self.values.insert(regs.clone(), regs[0]);
                self.results.insert(regs);
            } else {
                let value = self.value_of(regs);
                self.function.set_reg(kept, index, value);
            }
        }
        for &other in &row[1..] {
            let (first, second) = (self.function.instr(kept), self.function.instr(other));
            let pairs = first.mem_operands().iter().zip(second.mem_operands());
            let accesses: Vec<_> = pairs.map(|(&access, other)| merged_access(access, other)).collect();
            let locations = (first.debug_location(), second.debug_location());
            let location = merged_location(self.function, locations.0, locations.1);
            self.function.set_debug_location(kept, location);
            self.function.set_mem_operands(kept, &accesses);
            self.function.keep_common_promises(kept, other);
            self.function.erase(other);
        }
        // A reference to its number would now also hold on the other paths.
        if self.function.instr(kept).annotations().is_some() {
            self.function.set_annotations(kept, Default::default());
        }
        self.function.move_to(kept, self.place);
    }

    fn value_of(&mut self, regs: Vec<VReg>) -> VReg {
        let first = regs[0];
        let is_shared = regs.iter().all(|&reg| reg == first);
        let known = if is_shared { Some(first) } else { self.values.get(&regs).copied() };
        if let Some(value) = known.filter(|&value| self.function.constrain_like(value, first).is_ok()) {
            self.lives.extend(self.function, value);
            return value;
        }
        for &reg in regs.iter() {
            self.lives.extend(self.function, reg);
        }
        let inputs =
            regs.iter().map(|&reg| RegOperand::new(reg, RegFlags::empty())).zip(self.sources.iter().copied());
        let place = end_of_phis(self.function.block(self.block));
        let value = new_phi(self.function, place, first, inputs);
        self.values.insert(regs, value);
        value
    }

    /// Erases a PHI whose inputs have become the one register `value`.
    fn replace_phi(&mut self, phi: InstrId, result: VReg, value: VReg) {
        self.function.erase(phi);
        if self.function.constrain_like(value, result).is_ok() {
            self.lives.extend(self.function, value);
            self.function.redirect_all_uses(result, value);
        } else {
            self.function.insert(self.place, NewInstr::new(generic::COPY).def(result).reg(value));
        }
    }
}
