//! AArch64's rules of well-formedness.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, InstrFault, Opcode, VerifyHooks};

use super::AArch64;

opcodes!(aarch64: ADJCALLSTACKDOWN, ADJCALLSTACKUP, MOVIv2s_msl, MOVIv4s_msl, MVNIv2s_msl, MVNIv4s_msl);

// The codes of `msl #8` and `msl #16`.
const ONES_SHIFT_8: i64 = 264;
const ONES_SHIFT_16: i64 = 272;

impl VerifyHooks for AArch64 {
    fn call_frame_opcodes(&self, _: &Subtarget) -> [Opcode; 2] {
        [ADJCALLSTACKDOWN, ADJCALLSTACKUP]
    }

    fn check_instruction(&self, instr: Instr<'_>) -> Result<(), InstrFault> {
        let shifts_in_ones = matches!(instr.opcode(), MOVIv2s_msl | MOVIv4s_msl | MVNIv2s_msl | MVNIv4s_msl);
        if shifts_in_ones && instr.imm(2).is_some_and(|shift| !matches!(shift, ONES_SHIFT_8 | ONES_SHIFT_16))
        {
            return InstrFault::at(2, "this shift is 264 for 8 bits, or 272 for 16");
        }
        Ok(())
    }
}
