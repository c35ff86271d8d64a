//! AArch64's side of implicit null checks.

use rllc_mir::{Condition, Instr, NullCheckHooks};

use super::AArch64;

opcodes!(aarch64: CBZW, CBZX);

impl NullCheckHooks for AArch64 {
    fn is_taken_if_zero(&self, condition: &Condition) -> bool {
        matches!(condition.opcode, CBZW | CBZX)
    }

    fn has_addr_mode(&self, access: Instr<'_>) -> bool {
        access.base_offset_width().is_ok()
    }
}
