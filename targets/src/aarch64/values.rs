//! What AArch64's instructions do to the bits of registers.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Form, Instr, PhysReg, Transfer, UpperBits, ValueHooks};

use super::AArch64;

classes!(aarch64: GPR32ALL, GPR64ALL, FPR8, FPR16, FPR32, FPR64, FPR128);
registers!(aarch64: WZR, XZR);
opcodes!(aarch64: MOVi32imm, MOVi64imm, LDRBui, LDRHui, LDRSui, LDRDui, LDRQui, LDRWui, LDRXui, LDR_PXI, LDR_ZXI);
opcodes!(aarch64: ORRWrs, ORRXrs, STRBui, STRHui, STRSui, STRDui, STRQui, STRWui, STRXui, STR_PXI, STR_ZXI);

fn is_general_or_simd(subtarget: &Subtarget, reg: PhysReg) -> bool {
    let classes = [GPR32ALL, GPR64ALL, FPR8, FPR16, FPR32, FPR64, FPR128];
    classes.into_iter().any(|class| subtarget.facts().class_contains(class, reg))
}

impl ValueHooks for AArch64 {
    fn upper_bits(&self, subtarget: &Subtarget, reg: PhysReg, _instr: Option<Instr<'_>>) -> UpperBits {
        if is_general_or_simd(subtarget, reg) { UpperBits::Zeroed } else { UpperBits::Unknown }
    }

    fn fixed_value(&self, reg: PhysReg) -> Option<i64> {
        matches!(reg, WZR | XZR).then_some(0)
    }

    fn holds_plain_bits(&self, subtarget: &Subtarget, reg: PhysReg) -> bool {
        is_general_or_simd(subtarget, reg) && !subtarget.triple().is_big_endian()
    }

    fn transfer(&self, instr: Instr<'_>) -> Option<Transfer> {
        let loads = matches!(
            instr.opcode(),
            LDRBui | LDRHui | LDRSui | LDRDui | LDRQui | LDRWui | LDRXui | LDR_PXI | LDR_ZXI
        );
        let stores = matches!(
            instr.opcode(),
            STRBui | STRHui | STRSui | STRDui | STRQui | STRWui | STRXui | STR_PXI | STR_ZXI
        );
        (loads || stores).then_some(Transfer::of(0))
    }

    fn copied_operand(&self, form: &Form<'_>) -> Option<usize> {
        let adds_no_bits = matches!(form.operands.get(1)?.reg()?.phys()?, WZR | XZR) && form.imm(3)? == 0;
        (matches!(form.opcode, ORRWrs | ORRXrs) && adds_no_bits).then_some(2)
    }

    fn constant_result(&self, form: &Form<'_>) -> Option<i64> {
        form.imm(1).filter(|_| matches!(form.opcode, MOVi32imm | MOVi64imm))
    }
}
