//! The last instructions of a predecessor: which may go to its end, and their numbers.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{
    Block, Instr, InstrFlags, InstrId, LowLevelType, MemFlags, Opcode, Operand, RegConstraint, RegFlags,
    RegOperand, SubRegIdx, VReg,
};
use smallvec::SmallVec;

use crate::analysis::alias::{AliasAnalysis, StackRegion};

/// A bit for each entry of a [`Tail`].
type EntrySet = u32;

/// How many instructions at the end of a block are looked at.
const WINDOW: usize = EntrySet::BITS as usize;

/// Accesses that differ in these are equivalent. The one that stands for them keeps those that all have.
pub(super) const ACCESS_PROMISES: MemFlags =
    MemFlags::NON_TEMPORAL.union(MemFlags::DEREFERENCEABLE).union(MemFlags::INVARIANT);

/// Who reads a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Reader {
    /// A PHI of the join.
    Phi(InstrId),
    /// An operand of the instruction that was taken in this step.
    Taken { step: usize, index: usize },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    /// An operand that must be the same in all.
    Fixed(Operand),
    /// Any virtual register of a kind, since a PHI can choose among them.
    Register {
        is_def: bool,
        part: SubRegIdx,
        constraint: RegConstraint,
        ty: Option<LowLevelType>,
    },
    /// A register that no PHI can take.
    Pinned(VReg, SubRegIdx),
    ReadBy(Reader),
    Access {
        flags: MemFlags,
        ty: Option<LowLevelType>,
        address_space: u32,
        is_atomic: bool,
    },
}

/// Equal for instructions that do the same to their inputs, for the same readers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Number(Opcode, SmallVec<[Part; 8]>);

struct Entry<'f> {
    instr: Instr<'f>,
    /// The step in which it was taken.
    step: Option<usize>,
    /// The later entries that it cannot pass; none if it cannot sink at all.
    obstacles: Option<EntrySet>,
}

/// The end of one predecessor, last instruction first.
pub(super) struct Tail<'f> {
    pub block: Block<'f>,
    join: Block<'f>,
    entries: Vec<Entry<'f>>,
    taken: EntrySet,
}

/// Whether nothing is moved past this instruction, nor is it moved.
fn is_motion_barrier(instr: Instr<'_>) -> bool {
    instr.is_call()
        || instr.is_phi()
        || instr.is_position()
        || instr.is_inline_asm()
        || instr.heads_bundle()
        || instr.has_side_effects()
        || instr.has_ordered_memory_ref() && !is_only_volatile(instr)
        || instr.may_raise_fp_exception()
        || instr.function().target().is_fence(instr)
}

/// Such an access runs once on each path wherever it is, so it can sink if it passes nothing.
fn is_only_volatile(instr: Instr<'_>) -> bool {
    let accesses = instr.mem_operands();
    !accesses.is_empty() && accesses.iter().all(|access| access.ordering == Default::default())
}

fn may_sink(instr: Instr<'_>, join: Block<'_>) -> bool {
    let (function, target) = (instr.function(), instr.function().target());
    let may_move = |operand: RegOperand| match (operand.reg.virt(), operand.reg.phys()) {
        (Some(reg), _) if operand.is_def() => {
            !operand.sub_reg.is_part()
                && function.def_of(reg).is_some()
                && function.class_of(reg).is_none_or(|class| target.may_move_defs_of(class))
        }
        (Some(_), _) => !operand.is_undef(),
        // A write to the stack pointer or the like matters even where it is marked dead.
        (None, Some(reg)) if operand.is_def() && function.is_reserved(reg) => {
            function.facts().reg_is_constant(reg)
        }
        (None, Some(reg)) if operand.is_def() => operand.is_dead() && !join.has_live_in_overlapping(reg),
        // Any other register would have to be live across the edge.
        (None, reg) => reg.is_none_or(|reg| function.is_reserved(reg)),
    };
    let stays = InstrFlags::NO_MERGE | InstrFlags::FRAME_SETUP | InstrFlags::FRAME_DESTROY;
    let is_marked = instr.annotations().is_some_and(|items| {
        let mut rest = *items;
        rest.debug_instr_number = None;
        rest != Default::default()
    });
    !(instr.is_meta()
        || instr.is_convergent()
        || instr.has(OpcodeFlags::NOT_DUPLICABLE)
        || is_marked
        || instr.flags().intersects(stays))
        && target.may_sink(instr)
        && !target.is_block_prologue(instr)
        && instr.reg_operands().all(|(_, operand)| may_move(operand))
}

/// Its physical results are dead, at the end of the block too, so only its inputs and memory count.
fn may_pass(instr: Instr<'_>, later: Instr<'_>, alias: &AliasAnalysis) -> bool {
    let is_overwritten = |used: RegOperand| used.reg.is_physical() && later.modifies_reg(used.reg);
    let loses_memory = StackRegion::changed_by(later).is_some_and(|region| alias.may_access(instr, region));
    let runs_other_lanes =
        instr.runs_under_exec_mask() && instr.function().target().exec_change(later).is_some();
    let is_ordered = instr.has_ordered_memory_ref() || later.has_ordered_memory_ref();
    !(is_ordered || instr.uses().any(is_overwritten) || loses_memory || runs_other_lanes)
        && (instr.is_invariant_load() || !alias.may_alias(instr, later, true))
}

impl<'f> Tail<'f> {
    pub fn new(block: Block<'f>, join: Block<'f>, alias: &AliasAnalysis) -> Self {
        let body = block.bundles().rev().filter(|instr| !instr.is_terminator() && !instr.is_debug());
        let mut entries: Vec<Entry> = Vec::new();
        for instr in body.take_while(|&instr| !is_motion_barrier(instr)).take(WINDOW) {
            let later = entries.iter().enumerate();
            let obstacles = || {
                later.filter(|(_, later)| !may_pass(instr, later.instr, alias)).map(|(at, _)| 1 << at).sum()
            };
            let obstacles = may_sink(instr, join).then(obstacles);
            entries.push(Entry { instr, step: None, obstacles });
        }
        Self { block, join, entries, taken: 0 }
    }

    /// The instructions that could sink next, each with its distance from the end.
    pub fn candidates(&self) -> impl Iterator<Item = (usize, Number)> {
        let is_free = |entry: &Entry| {
            entry.step.is_none() && entry.obstacles.is_some_and(|later| later & !self.taken == 0)
        };
        let free = self.entries.iter().enumerate().filter(move |(_, entry)| is_free(entry));
        free.filter_map(|(at, entry)| Some((at, self.number(entry.instr)?)))
    }

    pub fn take(&mut self, at: usize, step: usize) {
        self.entries[at].step = Some(step);
        self.taken |= 1 << at;
    }

    /// The instruction that was taken in a step.
    pub fn taken_in(&self, step: usize) -> Option<Instr<'f>> {
        self.entries.iter().find(|entry| entry.step == Some(step)).map(|entry| entry.instr)
    }

    /// None while a result has a reader that stays behind.
    fn number(&self, instr: Instr<'_>) -> Option<Number> {
        let (function, facts) = (instr.function(), instr.facts());
        let mut parts = SmallVec::new();
        for &operand in instr.operands() {
            let Operand::Reg(operand) = operand else {
                parts.push(Part::Fixed(operand));
                continue;
            };
            let Some(reg) = operand.reg.virt() else {
                parts.push(Part::Fixed(RegOperand::new(operand.reg, operand.flags & RegFlags::DEF).into()));
                continue;
            };
            let is_copyable =
                |class| facts.class_is_allocatable(class) && function.target().may_move_defs_of(class);
            let info = function.vreg(reg);
            parts.push(match operand.is_def() || function.class_of(reg).is_none_or(is_copyable) {
                true => Part::Register {
                    is_def: operand.is_def(),
                    part: operand.sub_reg,
                    constraint: info.constraint,
                    ty: info.ty,
                },
                false => Part::Pinned(reg, operand.sub_reg),
            });
            if operand.is_def() {
                parts.extend(self.readers(reg)?.into_iter().map(Part::ReadBy));
            }
        }
        parts.extend(instr.mem_operands().iter().map(|access| Part::Access {
            flags: access.flags - ACCESS_PROMISES,
            ty: access.ty,
            address_space: access.address_space,
            is_atomic: access.ordering != Default::default(),
        }));
        Some(Number(instr.opcode(), parts))
    }

    fn readers(&self, result: VReg) -> Option<SmallVec<[Reader; 4]>> {
        let function = self.block.function();
        let reader = |used: rllc_mir::OperandRef| {
            if used.instr.is_phi() && used.instr.block_id() == self.join.id() {
                let is_this_edge = used.incoming_block() == Some(self.block.id());
                let fits = function.constrained_like(result, used.instr.whole_reg(0)?.virt()?).is_ok();
                return (is_this_edge && fits && !used.operand.sub_reg.is_part())
                    .then_some(Reader::Phi(used.instr.id()));
            }
            let step = self.entries.iter().find(|entry| entry.instr == used.instr)?.step?;
            Some(Reader::Taken { step, index: used.index })
        };
        let mut readers = function.uses_of(result).map(reader).collect::<Option<SmallVec<_>>>()?;
        readers.sort_unstable();
        Some(readers)
    }
}
