//! The walk down a block: readers of a copy's result get its source, and copies that change nothing or that
//! nothing reads are erased.

use rllc_mir::facts::TargetFacts;
use rllc_mir::{
    Block, BlockId, ExecChange, Instr, InstrId, Operand, PhysReg, Properties, RegFlags, RegMask, RegOperand,
    UpperBits,
};
use smallvec::SmallVec;

use super::available::{AvailableCopies, Seen};
use super::constraints::{check_class, check_free, demanded_class, share_class};
use super::kills::Kills;
use super::parts::{follow_value, matching_part};
use super::reason::StayReason;
use super::{RegCopy, Work};
use crate::analysis::callee_saved::restored_regs;
use crate::analysis::constant_regs::ConstantRegs;
use crate::analysis::liveness::{clear_kills, live_in_units};
use crate::{Remark, RemarkKind};

pub(super) struct Forward {
    copies: AvailableCopies,
    kills: Kills,
    constants: ConstantRegs,
    /// Counts the instructions of all blocks, so that no table of times needs clearing.
    time: u32,
}

impl Forward {
    pub fn new(facts: &'static TargetFacts) -> Self {
        Self {
            copies: AvailableCopies::new(facts),
            kills: Kills::new(facts),
            constants: ConstantRegs::default(),
            time: 0,
        }
    }

    pub fn run(&mut self, work: &mut Work<'_, '_>, block: BlockId) {
        let mut next = work.function.block(block).first().map(Instr::id);
        while let Some(id) = next {
            let instr = work.function.instr(id);
            next = instr.next_bundle().map(Instr::id);
            self.time += 1;
            if instr.is_debug() && !instr.heads_bundle() {
                self.pass_debug_instr(instr);
            } else if instr.bundle().any(Instr::is_opaque) {
                self.copies.drain().for_each(drop);
            } else {
                self.visit(work, id);
            }
        }
        self.finish(work, block);
    }

    fn pass_debug_instr(&mut self, instr: Instr<'_>) {
        for (index, operand) in instr.reg_operands() {
            if let Some(reg) = operand.reg.phys() {
                self.copies.read_for_debugging(reg, instr.id(), index);
            }
        }
    }

    fn visit(&mut self, work: &mut Work<'_, '_>, id: InstrId) {
        if !self.copies.is_empty() {
            if work.as_copy(work.function.instr(id)).is_some_and(|copy| self.erase_if_redundant(work, copy)) {
                return;
            }
            self.forward_uses(work, id);
        }
        simplify(work, id);
        let copy = work.as_copy(work.function.instr(id));
        if copy.is_some() || !self.copies.is_empty() {
            self.follow_effects(work, id);
        }
        if let Some(copy) = copy {
            self.copies.add(copy, self.time, !work.function.is_reserved(copy.dest));
        }
    }

    /// The earlier copy that has made the two registers of `copy` equal, in either direction.
    fn equal_since(&self, work: &Work<'_, '_>, copy: RegCopy) -> Option<&Seen> {
        let (function, facts) = (&*work.function, work.function.facts());
        let instr = function.instr(copy.id);
        if function.is_reserved(copy.dest) || function.is_reserved(copy.source) {
            return None;
        }
        let copied = |to, from| {
            self.copies.find(to).filter(|seen| {
                matching_part(facts, seen.copy.dest, to, seen.copy.source) == Some(from)
                    && seen.copy.dest_operand(function).is_some_and(|dest| !dest.is_dead())
            })
        };
        // Unlike a `COPY`, a move of the target may be there for the zeros that it puts above its result.
        if !instr.is_copy()
            && function.target().upper_bits(function.subtarget(), copy.dest, Some(instr)) == UpperBits::Zeroed
        {
            return copied(copy.dest, copy.source).filter(|seen| {
                seen.copy.dest == copy.dest && function.instr(seen.copy.id).opcode() == instr.opcode()
            });
        }
        // A copy back is what gives an `undef` source its value.
        let has_value =
            |seen: &&Seen| seen.copy.source_operand(function).is_some_and(|source| !source.is_undef());
        copied(copy.source, copy.dest).filter(has_value).or_else(|| copied(copy.dest, copy.source))
    }

    fn erase_if_redundant(&mut self, work: &mut Work<'_, '_>, copy: RegCopy) -> bool {
        let Some(&Seen { copy: earlier, time, .. }) = self.equal_since(work, copy) else { return false };
        let function = &mut *work.function;
        self.kills.revive(function, copy.dest, time);
        if copy.source_operand(function).is_some_and(|source| !source.is_undef()) {
            function.set_reg_flags(earlier.id, earlier.source_index, RegFlags::UNDEF, false);
        }
        work.context.count("redundant copies erased", 1);
        work.context.remark(RemarkKind::Passed, || {
            let (instr, name) = (function.instr(copy.id), |reg| function.facts().reg_name(reg));
            let message = format!(
                "{} is erased: ${} already equals ${}",
                instr.name(),
                name(copy.dest),
                name(copy.source)
            );
            Remark::new("Redundant", instr.span(), message)
                .with_related(function.instr(earlier.id).span(), "since this copy")
        });
        function.erase(copy.id);
        true
    }

    fn forward_uses(&mut self, work: &mut Work<'_, '_>, id: InstrId) {
        let instr = work.function.instr(id);
        for early in instr.defs().filter(|def| def.is_early_clobber()).filter_map(|def| def.reg.phys()) {
            self.copies.disturb(early, self.time);
        }
        for index in 0..instr.operands().len() {
            let instr = work.function.instr(id);
            let Some(operand) = instr.operands()[index].as_reg() else { continue };
            if operand.flags.intersects(RegFlags::DEF | RegFlags::IMPLICIT | RegFlags::UNDEF) {
                continue;
            }
            let Some(reg) = operand.reg.phys() else { continue };
            let Some(&Seen { copy, time, .. }) = self.copies.find(reg) else { continue };
            match self.replacement(work, instr, (index, operand), reg, copy) {
                Ok(source) => {
                    report_forwarding(work, id, [reg, source], copy);
                    let is_undef = copy.source_operand(work.function).is_some_and(RegOperand::is_undef);
                    work.rename(id, index, source, false);
                    work.function.set_reg_flags(id, index, RegFlags::UNDEF, is_undef);
                    self.kills.revive(work.function, copy.source, time);
                    clear_kills(work.function, id, copy.source.into());
                }
                Err(reason) => work.context.remark(RemarkKind::Missed, || reason.remark(instr, reg, copy)),
            }
        }
    }

    /// The part of a copy's source that an operand can read in place of `reg`.
    fn replacement(
        &self,
        work: &Work<'_, '_>,
        instr: Instr<'_>,
        (index, operand): (usize, RegOperand),
        reg: PhysReg,
        copy: RegCopy,
    ) -> Result<PhysReg, StayReason> {
        let (function, facts) = (instr.function(), instr.facts());
        check_free(instr, operand)?;
        let source = matching_part(facts, copy.dest, reg, copy.source).ok_or(StayReason::NoSuchPart)?;
        if function.is_reserved(copy.source) && !self.constants.contains(function, copy.source) {
            return Err(StayReason::ReservedSource);
        }
        let result = work.source_index(instr).and_then(|_| instr.reg(0)?.phys());
        // LLC-QUIRK: the whole source must fit the operand, even where only a part of it is forwarded.
        match result.filter(|_| demanded_class(instr, index).is_none()) {
            Some(result) => {
                if !share_class(function, result, copy.source) || !share_class(function, result, source) {
                    return Err(StayReason::RegisterClass(copy.source));
                }
            }
            None => check_class(instr, index, copy.source).and(check_class(instr, index, source))?,
        }
        if result.is_some()
            && instr.modifies_reg(copy.source)
            && !instr.defs().any(|def| def.reg == copy.source)
        {
            return Err(StayReason::OverwritesSource);
        }
        Ok(source)
    }

    /// Takes note of all that an instruction or bundle reads and writes.
    fn follow_effects(&mut self, work: &mut Work<'_, '_>, id: InstrId) {
        let (function, instr) = (&*work.function, work.function.instr(id));
        let mut written = SmallVec::<[PhysReg; 8]>::new();
        let mut masks = SmallVec::<[RegMask; 1]>::new();
        for member in instr.bundle().filter(|member| !member.is_debug()) {
            for operand in member.operands() {
                match *operand {
                    Operand::Reg(operand) => {
                        let Some(reg) = operand.reg.phys() else { continue };
                        if operand.is_def() && !function.facts().reg_is_constant(reg) {
                            written.push(reg);
                        }
                        if operand.reads() {
                            self.copies.read(reg);
                        }
                        if operand.is_kill() {
                            self.kills.add(member, reg, self.time);
                        }
                    }
                    Operand::RegMask(mask) => masks.push(mask),
                    // A `FAULTING_OP` writes nothing when it branches, and nor do the terminators below a branch.
                    Operand::Block(to, _) if member.is_terminator() => self.read_live_ins(function.block(to)),
                    _ => {}
                }
            }
            if let Some(change) = function.target().exec_change(member) {
                self.copies.change_lanes(function, change == ExecChange::Narrows);
            }
        }
        let is_exit = work.edges.is_exit(instr);
        if is_exit && instr.leaves_before_it_completes() {
            self.read_on_exit(work, id);
        }
        for mask in masks {
            for dead in self.copies.apply_mask(work.function, mask) {
                erase_dead(work, &dead, "a call clobbers its result before anything reads it");
            }
        }
        for reg in written {
            self.copies.write(reg, self.time);
        }
        if is_exit {
            self.read_on_exit(work, id);
        }
    }

    fn read_on_exit(&mut self, work: &Work<'_, '_>, exit: InstrId) {
        for destination in work.edges.destinations(work.function.instr(exit)) {
            self.read_live_ins(destination);
        }
    }

    fn read_live_ins(&mut self, block: Block<'_>) {
        let function = block.function();
        if !function.has(Properties::TRACKS_REG_LIVENESS) {
            self.copies.read_all();
        }
        for &live_in in block.live_ins() {
            for unit in live_in_units(function.facts(), live_in) {
                self.copies.read_unit(unit);
            }
        }
    }

    /// Erases the copies that nothing in the block has read, and that nothing after it can.
    fn finish(&mut self, work: &mut Work<'_, '_>, id: BlockId) {
        if self.copies.is_empty() {
            return;
        }
        let (function, block) = (&*work.function, work.function.block(id));
        for &successor in block.successors() {
            self.read_live_ins(function.block(successor));
        }
        if function.frame.info.callee_saved_info_valid && block.is_return_block() {
            for reg in restored_regs(function) {
                self.copies.read(reg);
            }
        }
        // LLC-QUIRK: without live-in lists, even an overwritten copy stays in a block that has successors.
        let may_erase = function.has(Properties::TRACKS_REG_LIVENESS) || block.successors().is_empty();
        for seen in self.copies.drain().filter(|seen| seen.is_unread && may_erase) {
            erase_dead(work, &seen, "nothing reads its result");
        }
    }
}

fn erase_dead(work: &mut Work<'_, '_>, seen: &Seen, cause: &str) {
    let (function, copy) = (&mut *work.function, seen.copy);
    for read in &seen.debug_reads {
        let new_home = read.is_in_source.then_some(copy.source);
        follow_value(function, read.instr, read.index, copy.dest, new_home);
    }
    let instr = function.instr(copy.id);
    work.context.count("dead copies erased", 1);
    work.context.remark(RemarkKind::Passed, || {
        Remark::new("Dead", instr.span(), format!("{} is erased: {cause}", instr.name()))
    });
    function.erase(copy.id);
}

fn report_forwarding(work: &mut Work<'_, '_>, id: InstrId, regs: [PhysReg; 2], copy: RegCopy) {
    let (function, instr) = (&*work.function, work.function.instr(id));
    work.context.count("uses forwarded", 1);
    work.context.remark(RemarkKind::Passed, || {
        let [old, new] = regs.map(|reg| function.facts().reg_name(reg));
        Remark::new("Forwarded", instr.span(), format!("{} reads ${new} in place of ${old}", instr.name()))
            .with_related(function.instr(copy.id).span(), "the copy")
    });
}

/// Lets the target restate an instruction, which forwarding may have given a zero register to read.
fn simplify(work: &mut Work<'_, '_>, id: InstrId) {
    let (function, instr) = (&*work.function, work.function.instr(id));
    let Some(form) = function.target().simplify(instr).filter(|_| !instr.heads_bundle()) else { return };
    work.context.count("instructions simplified", 1);
    work.context.remark(RemarkKind::Passed, || {
        Remark::new("Simplified", instr.span(), format!("{} is simplified to {}", instr.name(), form.name()))
    });
    let (opcode, operands, old_count) = (form.opcode, form.operands, instr.operands().len());
    work.function.set_opcode(id, opcode);
    for index in (0..old_count).rev() {
        work.function.remove_operand(id, index);
    }
    for operand in operands {
        work.function.push_operand(id, operand);
    }
}
