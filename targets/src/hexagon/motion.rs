//! What is cheap on Hexagon, and what stays.

use rllc_mir::{Instr, MotionHooks, Operand, PhysReg, SymbolKind};

use super::{BLOB, Hexagon};
use crate::common::constants::opcode_field;

opcodes!(hexagon: A2_tfrsi, Y2_barrier);
registers!(hexagon: USR, R29);

const FLOATING_POINT: u64 = opcode_field(BLOB, "FP");

impl MotionHooks for Hexagon {
    fn stack_pointer(&self) -> PhysReg {
        R29
    }

    fn is_as_cheap_as_a_move(&self, instr: Instr<'_>) -> bool {
        let needs_extender = instr.opcode() == A2_tfrsi
            && match instr.operand(1) {
                Some(&Operand::Imm(value, _)) => i16::try_from(value).is_err(),
                Some(Operand::Symbol(symbol)) => symbol.kind == SymbolKind::Global,
                _ => false,
            };
        !(needs_extender && instr.function().optimizes_for_size()) && instr.has_cheap_as_a_move_flag()
    }

    /// Floating-point instructions set status bits in `$usr`, but have only a use operand for it.
    fn may_sink(&self, instr: Instr<'_>) -> bool {
        instr.desc().ts_flags() & FLOATING_POINT == 0
            || !instr.uses().any(|used| used.is_implicit() && used.reg == USR)
    }

    fn is_fence(&self, instr: Instr<'_>) -> bool {
        instr.namesake() == Y2_barrier
    }
}
