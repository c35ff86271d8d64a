//! PowerPC's habits that the verifier allows.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, Opcode, PhysReg, VerifyHooks};

use super::PowerPc;

opcodes!(ppc: ADJCALLSTACKDOWN, ADJCALLSTACKUP);
registers!(ppc: X2, LR, LR8);

impl VerifyHooks for PowerPc {
    fn call_frame_opcodes(&self, _: &Subtarget) -> [Opcode; 2] {
        [ADJCALLSTACKDOWN, ADJCALLSTACKUP]
    }

    /// A return may keep the operands of the instruction that it replaced.
    fn may_omit_implicit(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        matches!(reg, LR | LR8) && instr.is_return()
    }

    /// The TOC pointer is reserved in a function that uses it, which MIR does not record.
    fn is_always_defined(&self, _: Instr<'_>, reg: PhysReg) -> bool {
        reg == X2
    }
}
