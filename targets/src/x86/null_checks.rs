//! X86's side of implicit null checks.

use rllc_mir::{Condition, Form, Instr, NullCheckHooks, Reg, ValueHooks};

use super::X86;
use super::branch::COND_E;

opcodes!(x86: SHL32ri, SHL64ri, SHR32ri, SHR64ri, MOV32rr, MOV32r0, MOV32ri, MOV32ri64, MOV64ri);

impl NullCheckHooks for X86 {
    fn is_taken_if_zero(&self, condition: &Condition) -> bool {
        condition.code() == Some(COND_E)
    }

    fn has_addr_mode(&self, access: Instr<'_>) -> bool {
        super::memory::has_address_operands(access)
    }

    /// Shifts and zero extensions unpack a compressed pointer, and leave null as it is.
    fn preserves_zero(&self, instr: Instr<'_>, reg: Reg) -> bool {
        let is_part = |part: Reg| {
            part == reg
                || reg.phys().zip(part.phys()).is_some_and(|(all, part)| instr.facts().is_sub_reg(all, part))
        };
        match instr.opcode() {
            _ if !instr.modifies_reg(reg) => true,
            SHL32ri | SHL64ri | SHR32ri | SHR64ri => instr.reg(0) == Some(reg) && instr.reg(1) == Some(reg),
            MOV32rr => instr.reg_operands().all(|(_, operand)| is_part(operand.reg)),
            _ => false,
        }
    }

    fn defined_constant(&self, instr: Instr<'_>) -> Option<i64> {
        match instr.opcode() {
            MOV32r0 | MOV32ri | MOV32ri64 | MOV64ri => self.constant_result(&Form::of(instr)),
            _ => None,
        }
    }

    fn erases_jump_to_next_block(&self) -> bool {
        true
    }
}
