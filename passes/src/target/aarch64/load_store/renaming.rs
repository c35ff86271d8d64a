//! Gives the value of the first of two accesses another register, where reuse of its own prevents a pair.

use rllc_mir::facts::{OpcodeFlags, TargetFacts};
use rllc_mir::{
    Instr, InstrFlags, InstrId, MachineFunction, PhysReg, Properties, Reg, RegFlags, RegMask, RegOperand,
};
use rllc_targets::opcodes;
use smallvec::SmallVec;

use super::Optimizer;
use crate::transform::load_store::{Access, Direction, Reason, above, below, between};
use crate::{Remark, RemarkKind};

opcodes!(aarch64: ORRWrs, ADDWri);

/// A live range within a block, and the register that it gets.
#[derive(Clone, Copy)]
pub(super) struct Renaming {
    def: InstrId,
    /// The last instruction that may read the value.
    end: InstrId,
    old: Reg,
    pub new: PhysReg,
}

/// The instructions from `first` to `last`, with both.
fn through<'f>(first: Instr<'f>, last: Instr<'f>) -> impl Iterator<Item = Instr<'f>> + Clone {
    std::iter::once(first).chain(below(first).take_while(move |&instr| !last.comes_before(instr)))
}

/// The operands that name `reg` from `def` to `end`. What `def` itself reads is an earlier value.
fn operands_of<'f>(
    def: Instr<'f>,
    end: Instr<'f>,
    reg: Reg,
) -> impl Iterator<Item = (Instr<'f>, usize, RegOperand)> + Clone {
    through(def, end).flat_map(Instr::bundle).filter(|instr| !instr.is_debug()).flat_map(move |instr| {
        let belongs = move |(_, operand): &(usize, RegOperand)| {
            instr.function().regs_overlap(operand.reg, reg) && (instr != def || operand.is_def())
        };
        instr.reg_operands().filter(belongs).map(move |(position, operand)| (instr, position, operand))
    })
}

fn with_parts_and_wholes(facts: &TargetFacts, reg: PhysReg) -> impl Iterator<Item = PhysReg> {
    std::iter::once(reg).chain(facts.sub_regs(reg)).chain(facts.super_regs(reg))
}

/// The name of `new` that has the size of `like`, if it belongs to every class that `like` does.
fn counterpart(facts: &TargetFacts, new: PhysReg, like: Reg) -> Option<PhysReg> {
    let class = facts.minimal_class(like.phys()?)?;
    with_parts_and_wholes(facts, new).find(|&reg| facts.class_contains(class, reg))
}

impl Renaming {
    pub fn find(
        optimizer: &Optimizer<'_, '_>,
        first: Access,
        second: Access,
        direction: Direction,
    ) -> Result<Self, Reason> {
        let (function, old) = (&*optimizer.function, first.data);
        let (earlier, later) = (function.instr(first.id), function.instr(second.id));
        if !optimizer.renames {
            return Err(Reason::NotRenamable(old, first.id));
        } else if !function.has(Properties::TRACKS_REG_LIVENESS) {
            return Err(Reason::UnknownLiveRange(old));
        }
        let (def, last) = if first.loads {
            (earlier, between(earlier, later).last().unwrap_or(earlier))
        } else {
            (def_of_stored_value(earlier, first, optimizer.scan_limit)?, earlier)
        };
        for instr in through(def, last) {
            optimizer.hazards.check_stays_in_block(instr)?;
            // A pseudo such as KILL may emit no code, and then nothing would write the new register.
            if instr.flags().contains(InstrFlags::FRAME_SETUP) || instr == def && def.has(OpcodeFlags::PSEUDO)
            {
                return Err(Reason::NotRenamable(old, instr.id()));
            }
        }
        let operands = operands_of(def, last, old);
        if let Some((instr, ..)) =
            operands.clone().find(|&(instr, _, operand)| !may_rename(instr, operand, old))
        {
            return Err(Reason::NotRenamable(old, instr.id()));
        }

        optimizer.live.advance_past(earlier);
        let facts = function.facts();
        let is_suitable = |&new: &PhysReg| {
            !optimizer.live.overlaps(new)
                && is_scratch(function, new)
                && !through(def, later).any(|instr| needs(instr, new))
                && operands.clone().all(|(_, _, operand)| counterpart(facts, new, operand.reg).is_some())
        };
        let candidates = function.reg_class(old).map_or(&[][..], |class| facts.class_members(class));
        let new = candidates.iter().copied().find(is_suitable).ok_or(Reason::NoFreeRegister(old))?;
        // A load moves down only if nothing in between reads its value.
        let end = if first.loads && direction == Direction::Down { earlier } else { last };
        Ok(Self { def: def.id(), end: end.id(), old, new })
    }

    pub fn apply(self, optimizer: &mut Optimizer<'_, '_>) {
        let (facts, function) = (optimizer.function.facts(), &mut *optimizer.function);
        let def = function.instr(self.def);
        optimizer.context.count("registers renamed", 1);
        optimizer.context.remark(RemarkKind::Passed, || {
            let [old, new] = [self.old.phys().unwrap_or(self.new), self.new].map(|reg| facts.reg_name(reg));
            Remark::new("Renamed", def.span(), format!("${old} is renamed to ${new}, to allow a pair"))
        });
        let changes: SmallVec<[_; 4]> = operands_of(def, function.instr(self.end), self.old)
            .filter_map(|(instr, position, operand)| {
                Some((instr.id(), position, counterpart(facts, self.new, operand.reg)?))
            })
            .collect();
        for (id, position, reg) in changes {
            function.update_reg(id, position, |operand| {
                operand.reg = reg.into();
                operand.flags -= RegFlags::RENAMABLE;
            });
        }
    }
}

/// The nearby definition of a value that dies at its store.
fn def_of_stored_value<'f>(instr: Instr<'f>, store: Access, limit: u64) -> Result<Instr<'f>, Reason> {
    let is_value = |operand: RegOperand| instr.function().regs_overlap(operand.reg, store.data);
    let is_killed = instr.reg_operands().any(|(position, operand)| {
        (position == store.data_position() || operand.is_implicit()) && operand.is_kill() && is_value(operand)
    });
    // The store itself counts towards the limit.
    let mut nearby = above(instr).take(usize::try_from(limit.saturating_sub(1)).unwrap_or(usize::MAX));
    let def = nearby.find(|other| is_killed && other.bundle().any(|member| member.defs().any(is_value)));
    def.ok_or(Reason::UnknownLiveRange(store.data))
}

/// Whether an operand that overlaps `old` may change.
fn may_rename(instr: Instr<'_>, operand: RegOperand, old: Reg) -> bool {
    let (function, facts) = (instr.function(), instr.facts());
    let Some(reg) = operand.reg.phys() else { return false };
    // The other members of a tuple hold other values.
    let is_tuple = facts
        .sub_regs(reg)
        .any(|part| !facts.reg_is_artificial(part) && !function.regs_overlap(part.into(), old));
    if is_tuple || function.is_reserved(reg) || instr.flags().intersects(InstrFlags::BUNDLED) {
        return false;
    }
    if !operand.is_implicit() {
        return instr.may_rename(operand) && !operand.is_early_clobber() && operand.tied_to().is_none();
    }
    if operand.is_def() {
        // These write a W register, and name the X register to show that its upper half is zero.
        return matches!(instr.opcode(), ORRWrs | ADDWri)
            && instr.reg(0).is_some_and(|result| function.regs_overlap(result, operand.reg));
    }
    // Most implicit uses only keep a wider register live, but these are real inputs.
    let is_declared = facts.implicit_uses(instr.opcode()).iter().any(|&used| facts.regs_overlap(used, reg));
    !(is_declared || instr.is_call() || instr.is_inline_asm())
}

/// Whether the function may overwrite a register without saving it.
fn is_scratch(function: &MachineFunction, reg: PhysReg) -> bool {
    let by_convention = RegMask::Named(function.target().callee_saved_mask(function));
    let is_saved = |reg| !function.mask_clobbers(by_convention, reg) || function.is_callee_saved(reg);
    !function.is_reserved(reg) && !with_parts_and_wholes(function.facts(), reg).any(is_saved)
}

/// Whether an instruction writes a register, or depends on its value.
fn needs(instr: Instr<'_>, reg: PhysReg) -> bool {
    instr.bundle().any(|member| {
        member.modifies_reg(reg)
            || member.uses().any(|used| used.reads() && instr.function().regs_overlap(used.reg, reg.into()))
    })
}
