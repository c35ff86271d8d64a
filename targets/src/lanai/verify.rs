//! Lanai's habits that the verifier allows.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Block, Instr, InstrFlags, Opcode, PhysReg, VerifyHooks};

use super::Lanai;

opcodes!(lanai: ADJCALLSTACKDOWN, ADJCALLSTACKUP, BRCC, RET);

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

    /// A bundle is a branch or call with its delay slot, which runs first and keeps its old flags.
    fn is_always_defined(&self, instr: Instr<'_>, _: PhysReg) -> bool {
        instr.flags().intersects(InstrFlags::BUNDLED)
    }

    /// Folding an addition into a store rebuilds it as it would a load.
    fn may_mark_source_as_def(&self, instr: Instr<'_>) -> bool {
        instr.may_store() && instr.imm(3).is_some_and(|operation| operation != 0)
    }

    /// The conditional branch is marked as a barrier, although it is none.
    fn may_fall_past_barrier(&self, block: Block<'_>) -> bool {
        block.last_non_debug().is_some_and(|last| last.bundle().any(|member| member.opcode() == BRCC))
    }
}
