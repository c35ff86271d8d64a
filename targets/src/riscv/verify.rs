//! RISC-V's verifier rules.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, InstrFault, Opcode, PhysReg, VerifyHooks};

use super::{RiscV, immediates};
use crate::common::reserved::reserved_by_user;

opcodes!(riscv: ADJCALLSTACKDOWN, ADJCALLSTACKUP);
registers!(riscv: X0, X9);
features!(riscv: RESERVE_X1, RESERVE_X9);

impl VerifyHooks for RiscV {
    fn call_frame_opcodes(&self, _: &Subtarget) -> [Opcode; 2] {
        [ADJCALLSTACKDOWN, ADJCALLSTACKUP]
    }

    /// llc reserves the base pointer and the user's reserved registers, but not their subregisters.
    fn may_be_unreserved(&self, subtarget: &Subtarget, reg: PhysReg) -> bool {
        let by_user =
            reserved_by_user(subtarget, RESERVE_X1, RESERVE_X9).map(|number| PhysReg(X0.0 + number));
        by_user.chain([X9]).any(|whole| whole != reg && subtarget.facts().is_sub_reg(whole, reg))
    }

    fn check_instruction(&self, instr: Instr<'_>) -> Result<(), InstrFault> {
        immediates::check(instr)
    }
}
