//! X86's call-frame opcodes, and its exceptions to the verifier's rules.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, Opcode, PhysReg, VerifyHooks};

use super::X86;

opcodes!(x86: ADJCALLSTACKDOWN32, ADJCALLSTACKUP32, ADJCALLSTACKDOWN64, ADJCALLSTACKUP64);
registers!(x86: ST0);

impl VerifyHooks for X86 {
    fn call_frame_opcodes(&self, subtarget: &Subtarget) -> [Opcode; 2] {
        match subtarget.triple().pointer_bits() {
            64 => [ADJCALLSTACKDOWN64, ADJCALLSTACKUP64],
            _ => [ADJCALLSTACKDOWN32, ADJCALLSTACKUP32],
        }
    }

    /// The FP stackifier changes opcodes without adding their implicit `$st0`.
    fn may_omit_implicit(&self, _: Instr<'_>, reg: PhysReg) -> bool {
        reg == ST0
    }
}
