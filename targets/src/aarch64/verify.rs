//! AArch64's verifier rules.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, InstrFault, Opcode, PhysReg, VerifyHooks};

use super::AArch64;

opcodes!(aarch64: ADJCALLSTACKDOWN, ADJCALLSTACKUP, MOVIv2s_msl, MOVIv4s_msl, MVNIv2s_msl, MVNIv4s_msl);
registers!(aarch64: FP, W29, LR, W30);
features!(aarch64: RESERVE_LR_FOR_RA);

// The codes of `msl #8` and `msl #16`.
const MSL_8: i64 = 264;
const MSL_16: i64 = 272;

impl VerifyHooks for AArch64 {
    fn call_frame_opcodes(&self, _: &Subtarget) -> [Opcode; 2] {
        [ADJCALLSTACKDOWN, ADJCALLSTACKUP]
    }

    // LLC-QUIRK: llc computes the reserved registers before it has read the body. It then assumes a frame
    // pointer wherever `maxCallFrameSize` is not yet known, and assumes that the function has virtual
    // registers, which keeps `$lr` reserved under `reserve-lr-for-ra`.
    fn is_always_defined(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        match reg {
            FP | W29 => !instr.function().frame.info.callee_saved_info_valid,
            LR | W30 => instr.subtarget().has(RESERVE_LR_FOR_RA),
            _ => false,
        }
    }

    fn check_instruction(&self, instr: Instr<'_>) -> Result<(), InstrFault> {
        let has_msl_shift = matches!(instr.opcode(), MOVIv2s_msl | MOVIv4s_msl | MVNIv2s_msl | MVNIv4s_msl);
        if has_msl_shift && instr.imm(2).is_some_and(|shift| !matches!(shift, MSL_8 | MSL_16)) {
            return InstrFault::at(2, "this shift is 264 for 8 bits, or 272 for 16");
        }
        Ok(())
    }
}
