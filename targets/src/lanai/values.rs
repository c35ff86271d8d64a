//! Lanai's spills, and its registers that never change.

use rllc_mir::{Instr, PhysReg, Transfer, ValueHooks};

use super::Lanai;

registers!(lanai: R0, R1);
opcodes!(lanai: LDW_RI, SW_RI);

impl ValueHooks for Lanai {
    fn fixed_value(&self, reg: PhysReg) -> Option<i64> {
        match reg {
            R0 => Some(0),
            R1 => Some(-1),
            _ => None,
        }
    }

    fn transfer(&self, instr: Instr<'_>) -> Option<Transfer> {
        matches!(instr.opcode(), LDW_RI | SW_RI).then_some(Transfer::of(0))
    }
}
