//! Lanai's exceptions to the verifier's rules.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Block, Instr, InstrFlags, MemoryHooks, Opcode, PhysReg, VerifyHooks};

use super::Lanai;

opcodes!(lanai: ADJCALLSTACKDOWN, ADJCALLSTACKUP, ADD_I_LO, BRCC, RET);

const RETURN_DELAY_SLOTS: usize = 2;

impl VerifyHooks for Lanai {
    fn call_frame_opcodes(&self, _: &Subtarget) -> [Opcode; 2] {
        [ADJCALLSTACKDOWN, ADJCALLSTACKUP]
    }

    /// The epilogue fills the delay slots after a return.
    fn may_follow_terminator(&self, instr: Instr<'_>) -> bool {
        std::iter::successors(instr.prev(), |earlier| earlier.prev())
            .take(RETURN_DELAY_SLOTS)
            .any(|earlier| earlier.opcode() == RET)
    }

    /// A bundle is a branch or call with its delay slot. The slot's instruction runs first, and keeps the
    /// operand flags from before it was moved there.
    fn is_always_defined(&self, instr: Instr<'_>, _: PhysReg) -> bool {
        instr.flags().intersects(InstrFlags::BUNDLED)
    }

    /// An access that modifies its base has no operand for the new value, and keeps the old one's `killed`.
    fn writes_back_unmarked(&self, instr: Instr<'_>, index: usize) -> bool {
        index == 1 && self.mem_access(instr).is_ok_and(|access| access.write_back.is_some())
    }

    /// Where a frame offset needs a register of its own, the constant is added to `0`, which stands for `$r0`.
    fn may_give_immediate(&self, instr: Instr<'_>, index: usize) -> bool {
        instr.opcode() == ADD_I_LO && index == 1 && instr.imm(index) == Some(0)
    }

    /// When llc folds an addition into a store, it marks the stored register as a definition, as for a load.
    fn may_mark_source_as_def(&self, instr: Instr<'_>) -> bool {
        instr.may_store() && instr.imm(3).is_some_and(|operation| operation != 0)
    }

    /// `BRCC` has `isBarrier`, although control can fall through it.
    fn may_fall_past_barrier(&self, block: Block<'_>) -> bool {
        block.last_non_debug().is_some_and(|last| last.bundle().any(|member| member.opcode() == BRCC))
    }
}
