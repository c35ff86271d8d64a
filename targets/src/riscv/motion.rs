//! What is cheap on RISC-V, what is a copy, and what folds into an address.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{FoldedAccess, Instr, MotionHooks, Opcode, PhysReg, VReg};

use super::RiscV;

opcodes!(riscv: ADDI, ORI, XORI, ADD, OR, XOR, FENCE, FENCE_TSO);
opcodes!(riscv: SH1ADD, SH2ADD, SH3ADD, SH1ADD_UW, SH2ADD_UW, SH3ADD_UW);
opcodes!(riscv: FSGNJ_D, FSGNJ_S, FSGNJ_H, FSGNJ_D_INX, FSGNJ_D_IN32X, FSGNJ_S_INX, FSGNJ_H_INX);
opcodes!(riscv: LB, LBU, LH, LH_INX, LHU, LW, LW_INX, LWU, LD, LD_RV32, FLH, FLW, FLD);
opcodes!(riscv: SB, SH, SH_INX, SW, SW_INX, SD, SD_RV32, FSH, FSW, FSD);
registers!(riscv: X0, X2);

/// What the 12 bits of a load or store hold.
const OFFSETS: std::ops::Range<i64> = -2048..2048;

const SIGN_INJECTIONS: [Opcode; 7] =
    [FSGNJ_D, FSGNJ_S, FSGNJ_H, FSGNJ_D_INX, FSGNJ_D_IN32X, FSGNJ_S_INX, FSGNJ_H_INX];
const LOADS: [Opcode; 13] = [LB, LBU, LH, LH_INX, LHU, LW, LW_INX, LWU, LD, LD_RV32, FLH, FLW, FLD];
const STORES: [Opcode; 10] = [SB, SH, SH_INX, SW, SW_INX, SD, SD_RV32, FSH, FSW, FSD];

fn reads_zero(instr: Instr<'_>, index: usize) -> bool {
    instr.reg(index).is_some_and(|reg| reg == X0)
}

/// `fsgnj` with the same register twice is a move.
fn is_float_move(instr: Instr<'_>) -> bool {
    SIGN_INJECTIONS.contains(&instr.opcode()) && instr.reg(1).is_some() && instr.reg(1) == instr.reg(2)
}

impl MotionHooks for RiscV {
    fn stack_pointer(&self) -> PhysReg {
        X2
    }

    fn is_as_cheap_as_a_move(&self, instr: Instr<'_>) -> bool {
        match instr.opcode() {
            ADDI | ORI | XORI => reads_zero(instr, 1) || instr.imm(2) == Some(0),
            opcode if SIGN_INJECTIONS.contains(&opcode) => is_float_move(instr),
            _ => instr.has_cheap_as_a_move_flag(),
        }
    }

    fn is_costly_to_speculate(&self, instr: Instr<'_>) -> bool {
        instr.opcode() == ADDI && reads_zero(instr, 1)
    }

    /// A vector splat has a tied passthru operand, and can be repeated only if that is `undef`.
    fn can_rematerialize(&self, instr: Instr<'_>) -> Option<bool> {
        instr.facts().operands(instr.opcode()).get(1)?.tied_to()?;
        Some(instr.operand(1)?.as_reg()?.is_undef())
    }

    fn is_fence(&self, instr: Instr<'_>) -> bool {
        matches!(instr.namesake(), FENCE | FENCE_TSO)
    }

    fn moved_operand(&self, instr: Instr<'_>) -> Option<usize> {
        let source = match instr.opcode() {
            ADD | OR | XOR if reads_zero(instr, 2) && !reads_zero(instr, 1) => Some(1),
            ADD | OR | XOR | SH1ADD | SH2ADD | SH3ADD | SH1ADD_UW | SH2ADD_UW | SH3ADD_UW => {
                reads_zero(instr, 1).then_some(2)
            }
            ADDI => (instr.imm(2) == Some(0)).then_some(1),
            _ => (instr.has(OpcodeFlags::MOVE_REG) || is_float_move(instr)).then_some(1),
        };
        // `ADDI` also takes the address of a stack object.
        source.filter(|&position| instr.reg(position).is_some())
    }

    fn fold_address(&self, access: Instr<'_>, reg: VReg, address: Instr<'_>) -> Option<FoldedAccess> {
        let opcode = access.opcode();
        if address.opcode() != ADDI
            || !LOADS.contains(&opcode) && !STORES.contains(&opcode)
            || access.reg(0)? == reg
        {
            return None;
        }
        let offset = access.imm(2)?.checked_add(address.imm(2)?).filter(|offset| OFFSETS.contains(offset))?;
        Some(FoldedAccess::with_offset(opcode, address.whole_reg(1)?, offset))
    }
}
