//! What may move on PowerPC.

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Instr, MotionHooks, PhysReg};

use super::PowerPc;

opcodes!(ppc: SYNC, MSYNC);
opcodes!(ppc: ADDIStocHA8, ADDItocL8, LOAD_STACK_GUARD, STD, STW);
registers!(ppc: R1, R2, X1, X2);

// Where the linkage area keeps the TOC pointer.
const TOC_SLOT_ELF_V2: i64 = 24;
const TOC_SLOT_ELF_V1_AND_AIX: i64 = 40;
const TOC_SLOT_AIX_32: i64 = 20;
const MAX_COPIES_FOLLOWED: usize = 16;

impl MotionHooks for PowerPc {
    fn stack_pointer(&self) -> PhysReg {
        R1
    }

    /// The itineraries count from the issue of an instruction, so their operand cycles are no latencies.
    fn has_low_latency(&self, _instr: Instr<'_>, _index: usize, _model: &SchedModel) -> bool {
        false
    }

    /// These read the TOC pointer or the thread pointer, which is the same wherever they are repeated.
    fn can_rematerialize(&self, instr: Instr<'_>) -> Option<bool> {
        matches!(instr.opcode(), ADDIStocHA8 | ADDItocL8 | LOAD_STACK_GUARD).then_some(true)
    }

    /// The save of the TOC pointer before an indirect call.
    fn is_invariant_store(&self, instr: Instr<'_>) -> bool {
        let triple = instr.subtarget().triple();
        let (toc, stack) = match (instr.opcode(), instr.imm(1)) {
            (STD, Some(TOC_SLOT_ELF_V2)) if !triple.is_aix() => (X2, X1),
            (STD, Some(TOC_SLOT_ELF_V1_AND_AIX)) if triple.is_big_endian() => (X2, X1),
            (STW, Some(TOC_SLOT_AIX_32)) if triple.is_aix() => (R2, R1),
            _ => return false,
        };
        copied_register(instr, 0) == Some(toc)
            && copied_register(instr, 2) == Some(stack)
            && instr.mem_operands().iter().all(|access| access.is_unordered())
    }

    fn is_fence(&self, instr: Instr<'_>) -> bool {
        matches!(instr.namesake(), SYNC | MSYNC)
    }
}

/// The physical register that an operand is, or is a copy of.
fn copied_register(instr: Instr<'_>, index: usize) -> Option<PhysReg> {
    let mut reg = instr.whole_reg(index)?;
    for _ in 0..MAX_COPIES_FOLLOWED {
        let Some(copy) = reg.virt() else { break };
        reg = instr.function().def_of(copy).filter(|def| def.is_copy())?.whole_reg(1)?;
    }
    reg.phys()
}
