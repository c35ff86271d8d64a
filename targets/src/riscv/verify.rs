//! RISC-V's rules of well-formedness.

use std::sync::LazyLock;

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, InstrFault, Opcode, VerifyHooks};

use super::immediates::{self, Run};
use super::{FACTS, RiscV};

opcodes!(riscv: ADJCALLSTACKDOWN, ADJCALLSTACKUP);

impl VerifyHooks for RiscV {
    fn call_frame_opcodes(&self, _: &Subtarget) -> [Opcode; 2] {
        [ADJCALLSTACKDOWN, ADJCALLSTACKUP]
    }

    fn check_instruction(&self, instr: Instr<'_>) -> Result<(), InstrFault> {
        static RUNS: LazyLock<[&[Run]; 2]> =
            LazyLock::new(|| ["32", "64"].map(|mode| immediates::runs(&FACTS, mode)));
        immediates::check(instr, RUNS[usize::from(instr.subtarget().triple().is_64_bit())])
    }
}
