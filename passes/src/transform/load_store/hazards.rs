//! Whether an access, or the write of a register, may pass other instructions.

use std::sync::Arc;

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{
    AtomicOrdering, Block, Instr, InstrAnnotations, InstrFlags, MachineFunction, MemOperand, Properties, Reg,
};

use super::{Access, Reason, between, reads, writes};
use crate::PassContext;
use crate::analysis::alias::AliasAnalysis;

/// Which of two accesses moves to the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    /// The later one moves up.
    Up,
    /// The earlier one moves down.
    Down,
}

/// The analyses that decide. They stay valid, because no exit is ever moved or replaced.
pub(crate) struct Hazards {
    alias: AliasAnalysis,
    edges: Arc<MidBlockEdges>,
}

pub(crate) fn check_unread<'f>(mut over: impl Iterator<Item = Instr<'f>>, reg: Reg) -> Result<(), Reason> {
    over.find(|&instr| reads(instr, reg)).map_or(Ok(()), |reader| Err(Reason::Read(reg, reader.id())))
}

pub(crate) fn check_unwritten<'f>(mut over: impl Iterator<Item = Instr<'f>>, reg: Reg) -> Result<(), Reason> {
    over.find(|&instr| writes(instr, reg)).map_or(Ok(()), |writer| Err(Reason::Written(reg, writer.id())))
}

impl Hazards {
    pub fn new(function: &MachineFunction, context: &PassContext<'_>) -> Self {
        Self { alias: context.take_alias_analysis(function), edges: context.mid_block_edges(function) }
    }

    pub fn hand_back(self, function: &MachineFunction, context: &PassContext<'_>) {
        context.keep_alias_analysis(function, self.alias);
    }

    /// Whether another instruction may take this one's place.
    pub fn check_replaceable(&self, instr: Instr<'_>) -> Result<(), Reason> {
        if self.edges.is_exit(instr) { Err(Reason::Pinned(instr.id())) } else { check_unpinned(instr) }
    }

    /// Whether an access may be merged with another.
    pub fn check_mergeable(&self, instr: Instr<'_>) -> Result<(), Reason> {
        if instr.has_ordered_memory_ref() {
            return Err(Reason::Ordered(instr.id()));
        }
        self.check_replaceable(instr)
    }

    /// How two accesses of one block can come together. Moving up is preferred.
    pub fn direction(
        &self,
        function: &MachineFunction,
        first: Access,
        second: Access,
    ) -> Result<Direction, Reason> {
        let over = between(function.instr(first.id), function.instr(second.id));
        let check = |access: Access, direction| {
            check_unwritten(over.clone(), access.data)?;
            if access.loads {
                for result in function.instr(access.id).defs() {
                    check_unwritten(over.clone(), result.reg)?;
                    check_unread(over.clone(), result.reg)?;
                }
            }
            self.check_crossing(access, over.clone(), direction).map(|()| direction)
        };
        check(second, Direction::Up).or_else(|reason| check(first, Direction::Down).map_err(|_| reason))
    }

    /// Whether memory and control flow let an access pass some instructions. Its registers are not looked at.
    pub fn check_crossing<'f>(
        &self,
        access: Access,
        over: impl Iterator<Item = Instr<'f>>,
        direction: Direction,
    ) -> Result<(), Reason> {
        for other in over {
            self.check_stays_in_block(other)?;
            let instr = other.function().instr(access.id);
            for member in other.bundle() {
                if is_barrier(member, direction) {
                    return Err(Reason::Barrier(member.id()));
                }
                if changes_frame_of(member, access) {
                    return Err(Reason::StackChange(member.id()));
                }
                if member.may_load_or_store() && self.alias.may_alias(instr, member, false) {
                    return Err(Reason::MayAlias(member.id()));
                }
            }
        }
        Ok(())
    }

    /// Whether control surely goes on from an instruction to the next.
    pub fn check_stays_in_block(&self, instr: Instr<'_>) -> Result<(), Reason> {
        check_known(instr)?;
        if self.edges.is_exit(instr) { Err(Reason::Exit(instr.id())) } else { Ok(()) }
    }

    /// Whether a write of `reg` may pass some instructions that do not name it. An EH pad or the target of
    /// an `asm goto` may read it all the same.
    pub fn check_unobserved<'f>(
        &self,
        over: impl Iterator<Item = Instr<'f>>,
        reg: Reg,
    ) -> Result<(), Reason> {
        for other in over {
            check_known(other)?;
            if self.edges.destinations(other).any(|to| may_be_live_in(to, reg)) {
                return Err(Reason::Exit(other.id()));
            }
        }
        Ok(())
    }
}

/// Whether an instruction stands alone, is known, and has no symbol that would be lost with it.
pub(crate) fn check_unpinned(instr: Instr<'_>) -> Result<(), Reason> {
    let has_symbol = |notes: &InstrAnnotations| {
        notes.pre_instr_symbol.or(notes.post_instr_symbol).or(notes.deactivation_symbol).is_some()
    };
    let is_pinned = instr.flags().intersects(InstrFlags::BUNDLED)
        || instr.is_opaque()
        || instr.annotations().is_some_and(has_symbol);
    if is_pinned { Err(Reason::Pinned(instr.id())) } else { Ok(()) }
}

/// Live-in lists need not have the reserved registers.
pub(crate) fn may_be_live_in(block: Block<'_>, reg: Reg) -> bool {
    let function = block.function();
    !function.has(Properties::TRACKS_REG_LIVENESS)
        || reg.phys().is_some_and(|reg| function.is_reserved(reg) || block.has_live_in_overlapping(reg))
}

fn check_known(instr: Instr<'_>) -> Result<(), Reason> {
    if instr.bundle().any(Instr::is_opaque) { Err(Reason::Opaque(instr.id())) } else { Ok(()) }
}

/// Whether no access may pass an instruction in a direction, whatever its address.
fn is_barrier(instr: Instr<'_>, direction: Direction) -> bool {
    use AtomicOrdering::{AcqRel, Acquire, Release, SeqCst};
    let orders = |mmo: &MemOperand| match direction {
        Direction::Up => {
            let acquires = |ordering| matches!(ordering, Acquire | AcqRel | SeqCst);
            mmo.is_load() && (acquires(mmo.ordering) || acquires(mmo.failure_ordering))
        }
        Direction::Down => mmo.is_store() && matches!(mmo.ordering, Release | AcqRel | SeqCst),
    };
    // RISC-V's fences list only side effects. An instruction that has those and a result, such as MRS, reads
    // some state instead. Inline assembly says whether it touches memory.
    let may_be_fence = instr.has_side_effects()
        && instr.mem_operands().is_empty()
        && (instr.may_load_or_store() || instr.explicit_def_count() == 0)
        && !(instr.is_inline_asm() || instr.is_meta() || instr.is_bundle());
    may_be_fence || instr.has(OpcodeFlags::TRAP) || instr.mem_operands().iter().any(orders)
}

/// Whether a prologue or epilogue moves the stack pointer under an access through the frame pointer or the
/// base pointer. On the other side, the bytes may lie where a signal handler writes.
fn changes_frame_of(instr: Instr<'_>, access: Access) -> bool {
    let function = instr.function();
    instr.flags().intersects(InstrFlags::FRAME_SETUP | InstrFlags::FRAME_DESTROY)
        && instr.modifies_reg(function.target().stack_pointer())
        && access.base.phys().is_some_and(|base| function.is_reserved(base))
}
