//! The walk up a block: an instruction whose result is copied and then dies writes the copy's destination itself.

use rllc_mir::facts::TargetFacts;
use rllc_mir::{BlockId, IdMap, Instr, InstrId, Operand, PhysReg, Properties, RegFlags, RegOperand, RegUnit};
use smallvec::SmallVec;

use super::constraints::{check_class, check_free};
use super::parts::follow_value;
use super::reason::StayReason;
use super::{RegCopy, Work};
use crate::{Remark, RemarkKind};

/// A copy below the walk that ends the life of its source. Between the two, nothing touches its destination, and
/// its source is only read, as a whole.
struct Candidate {
    copy: RegCopy,
    readers: SmallVec<[InstrId; 2]>,
    /// The operands of debug instructions that name a part of either register.
    debug_reads: SmallVec<[(InstrId, usize); 1]>,
}

pub(super) struct Backward {
    facts: &'static TargetFacts,
    /// No two share a register unit, so they are fewer than the registers.
    candidates: Vec<Candidate>,
    /// The candidate that reads or writes each unit.
    owners: IdMap<RegUnit, Option<u32>>,
}

impl Backward {
    pub fn new(facts: &'static TargetFacts) -> Self {
        Self { facts, candidates: Vec::new(), owners: IdMap::filled(facts.unit_count(), None) }
    }

    pub fn run(&mut self, work: &mut Work<'_, '_>, block: BlockId) {
        let mut next = work.function.block(block).bundles().next_back().map(Instr::id);
        while let Some(id) = next {
            let instr = work.function.instr(id);
            next = instr.prev_bundle().map(Instr::id);
            // One copy is not folded into another here, since the forward walk does that.
            if let Some(copy) = work.as_plain_copy(instr).filter(|&copy| is_candidate(work, copy)) {
                self.add(copy);
                continue;
            }
            if self.candidates.is_empty() {
                continue;
            }
            if instr.is_debug() && !instr.heads_bundle() {
                self.pass_debug_instr(instr);
            } else {
                self.drop_barred(work, instr);
                self.propagate_into(work, id);
                self.follow_effects(work.function.instr(id));
            }
        }
        self.drop_all();
    }

    fn set_owner(&mut self, copy: RegCopy, owner: Option<u32>) {
        for unit in self.facts.reg_units(copy.dest).chain(self.facts.reg_units(copy.source)) {
            self.owners[unit] = owner;
        }
    }

    fn add(&mut self, copy: RegCopy) {
        self.drop_overlapping(copy.dest);
        self.drop_overlapping(copy.source);
        self.set_owner(copy, Some(self.candidates.len() as u32));
        self.candidates.push(Candidate { copy, readers: SmallVec::new(), debug_reads: SmallVec::new() });
    }

    fn take(&mut self, position: usize) -> Candidate {
        let taken = self.candidates.swap_remove(position);
        self.set_owner(taken.copy, None);
        if let Some(moved) = self.candidates.get(position) {
            self.set_owner(moved.copy, Some(position as u32));
        }
        taken
    }

    fn drop_overlapping(&mut self, reg: PhysReg) {
        for unit in self.facts.reg_units(reg) {
            if let Some(position) = self.owners[unit] {
                self.take(position as usize);
            }
        }
    }

    fn drop_if(&mut self, is_lost: impl Fn(RegCopy) -> bool) {
        for position in (0..self.candidates.len()).rev() {
            if is_lost(self.candidates[position].copy) {
                self.take(position);
            }
        }
    }

    fn drop_all(&mut self) {
        self.drop_if(|_| true);
    }

    /// The position of the candidate that copies exactly `reg`.
    fn copying(&self, reg: PhysReg) -> Option<usize> {
        let position = self.owners[self.facts.reg_units(reg).next()?]? as usize;
        (self.candidates[position].copy.source == reg).then_some(position)
    }

    fn pass_debug_instr(&mut self, instr: Instr<'_>) {
        for (index, operand) in instr.reg_operands() {
            for unit in operand.reg.phys().into_iter().flat_map(|reg| self.facts.reg_units(reg)) {
                let Some(position) = self.owners[unit] else { continue };
                let reads = &mut self.candidates[position as usize].debug_reads;
                if reads.last() != Some(&(instr.id(), index)) {
                    reads.push((instr.id(), index));
                }
            }
        }
    }

    /// Drops the candidates that can neither be folded into an instruction nor pass it.
    fn drop_barred(&mut self, work: &Work<'_, '_>, instr: Instr<'_>) {
        let function = instr.function();
        for destination in work.edges.destinations(instr) {
            if !function.has(Properties::TRACKS_REG_LIVENESS) {
                self.drop_all();
            }
            for live_in in destination.live_ins() {
                self.drop_overlapping(live_in.reg);
            }
        }
        for member in instr.bundle() {
            if member.is_opaque() {
                self.drop_all();
            }
            if function.target().exec_change(member).is_some() {
                self.drop_if(|copy| copy.is_per_lane(function));
            }
            for early in member.defs().filter(|def| def.is_early_clobber()).filter_map(|def| def.reg.phys()) {
                self.drop_overlapping(early);
            }
        }
    }

    fn propagate_into(&mut self, work: &mut Work<'_, '_>, id: InstrId) {
        for index in 0..work.function.instr(id).operands().len() {
            let instr = work.function.instr(id);
            let Some(def) = instr.operands()[index].as_reg().filter(|operand| operand.is_def()) else {
                continue;
            };
            let Some(position) = def.reg.phys().and_then(|reg| self.copying(reg)) else { continue };
            let candidate = &self.candidates[position];
            match check(instr, index, def, candidate) {
                Ok(()) => fold(work, id, index, &self.take(position)),
                Err(reason) => work.context.remark(RemarkKind::Missed, || {
                    reason.remark(instr, candidate.copy.source, candidate.copy)
                }),
            }
        }
    }

    fn follow_effects(&mut self, instr: Instr<'_>) {
        let function = instr.function();
        for operand in instr.bundle().filter(|member| !member.is_debug()).flat_map(Instr::operands) {
            match *operand {
                Operand::Reg(operand) if operand.is_def() || !operand.is_undef() => {
                    let Some(reg) = operand.reg.phys() else { continue };
                    match self.copying(reg).filter(|_| operand.is_use() && !instr.heads_bundle()) {
                        Some(position) => self.candidates[position].readers.push(instr.id()),
                        None => self.drop_overlapping(reg),
                    }
                }
                Operand::RegMask(mask) => self.drop_if(|copy| {
                    function.mask_clobbers(mask, copy.dest) || function.mask_clobbers(mask, copy.source)
                }),
                _ => {}
            }
        }
    }
}

fn is_candidate(work: &Work<'_, '_>, copy: RegCopy) -> bool {
    let function = &*work.function;
    let ends_source = |source: RegOperand| {
        source.is_kill() && !source.is_undef() && function.instr(copy.id).may_rename(source)
    };
    copy.source_operand(function).is_some_and(ends_source)
        && !function.is_reserved(copy.dest)
        && !function.is_reserved(copy.source)
}

/// The uses of exactly `reg`, with their positions.
fn uses_of(instr: Instr<'_>, reg: PhysReg) -> impl Iterator<Item = (usize, RegOperand)> {
    instr.reg_operands().filter(move |(_, operand)| operand.is_use() && operand.reg == reg)
}

/// Fails unless a definition of a candidate's source, and all its readers, can name the destination instead.
fn check(instr: Instr<'_>, index: usize, def: RegOperand, candidate: &Candidate) -> Result<(), StayReason> {
    let (function, copy) = (instr.function(), candidate.copy);
    if def.flags.intersects(RegFlags::IMPLICIT | RegFlags::UNDEF) {
        return Err(StayReason::NotRenamable);
    }
    check_free(instr, def)?;
    check_class(instr, index, copy.dest)?;
    if instr.defs().any(|other| function.regs_overlap(other.reg, copy.dest.into())) {
        return Err(StayReason::OtherResult);
    }
    for &id in &candidate.readers {
        let reader = function.instr(id);
        for (index, operand) in uses_of(reader, copy.source) {
            check_free(reader, operand)
                .and(check_class(reader, index, copy.dest))
                .or(Err(StayReason::Reader(id)))?;
        }
    }
    Ok(())
}

/// Makes the definition at `index` write the candidate's destination, and erases the copy.
fn fold(work: &mut Work<'_, '_>, id: InstrId, index: usize, candidate: &Candidate) {
    let (function, copy) = (&*work.function, candidate.copy);
    let (facts, instr) = (function.facts(), function.instr(id));
    work.context.count("copies folded into a definition", 1);
    work.context.remark(RemarkKind::Passed, || {
        let [old, new] = [copy.source, copy.dest].map(|reg| facts.reg_name(reg));
        let message = format!("{} writes ${new} in place of ${old}", instr.name());
        Remark::new("BackwardPropagated", instr.span(), message)
            .with_related(function.instr(copy.id).span(), "this copy is erased")
    });
    let is_renamable =
        copy.dest_operand(function).is_some_and(|dest| function.instr(copy.id).may_rename(dest));
    work.rename(id, index, copy.dest, is_renamable);
    for &reader in &candidate.readers {
        let uses: SmallVec<[_; 2]> = uses_of(work.function.instr(reader), copy.source).collect();
        for (index, _) in uses {
            work.rename(reader, index, copy.dest, is_renamable);
        }
    }
    // The source's value moves to the destination, whose own old value is lost.
    for &(value, index) in &candidate.debug_reads {
        follow_value(work.function, value, index, copy.source, Some(copy.dest));
    }
    work.function.erase(copy.id);
}
