//! What RISC-V's instructions do to the bits of registers.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Form, Instr, PhysReg, Transfer, ValueHooks};

use super::RiscV;

classes!(riscv: GPR);
registers!(riscv: X0);
opcodes!(riscv: ADDI, LD, LW, FLH, FLW, FLD, SD, SW, FSH, FSW, FSD);
opcodes!(riscv: VL1RE8_V, VL2RE8_V, VL4RE8_V, VL8RE8_V, VS1R_V, VS2R_V, VS4R_V, VS8R_V);

impl ValueHooks for RiscV {
    fn fixed_value(&self, reg: PhysReg) -> Option<i64> {
        (reg == X0).then_some(0)
    }

    fn holds_plain_bits(&self, subtarget: &Subtarget, reg: PhysReg) -> bool {
        subtarget.facts().class_contains(GPR, reg) && !subtarget.triple().is_big_endian()
    }

    fn transfer(&self, instr: Instr<'_>) -> Option<Transfer> {
        let is_scalar = matches!(instr.opcode(), LD | LW | FLH | FLW | FLD | SD | SW | FSH | FSW | FSD);
        let is_vector = matches!(
            instr.opcode(),
            VL1RE8_V | VL2RE8_V | VL4RE8_V | VL8RE8_V | VS1R_V | VS2R_V | VS4R_V | VS8R_V
        );
        (is_scalar || is_vector).then_some(Transfer::of(0))
    }

    fn copied_operand(&self, form: &Form<'_>) -> Option<usize> {
        (form.opcode == ADDI && form.imm(2)? == 0).then_some(1)
    }

    fn constant_result(&self, form: &Form<'_>) -> Option<i64> {
        let adds_to_zero = form.opcode == ADDI && form.operands.get(1)?.reg()? == X0;
        form.imm(2).filter(|value| adds_to_zero && (-2048..2048).contains(value))
    }
}
