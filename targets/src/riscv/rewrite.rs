//! RISC-V's commuted forms, and the plainer forms of instructions that read `$x0` or one register twice.

use rllc_mir::{Form, Instr, Opcode, Operand, RegFlags, RegOperand, RewriteHooks};

use super::RiscV;
use crate::common::commuting::Swaps;

opcodes!(riscv: ADD, ADDW, ADD_UW, SUB, SUBW, AND, OR, XOR, ADDI, ADDIW, ANDI, ORI, XORI, SLTU, SLTIU);
opcodes!(riscv: SH1ADD, SH2ADD, SH3ADD, SH1ADD_UW, SH2ADD_UW, SH3ADD_UW, MUL, MULH, MULHSU, MULHU, MULW);
opcodes!(riscv: SLL, SRL, SRA, SLLW, SRLW, SRAW, SLLI, SRLI, SRAI, SLLIW, SRLIW, SRAIW, SLLI_UW);
opcodes!(riscv: SEXT_B, SEXT_H, ZEXT_H_RV32, ZEXT_H_RV64, MIN, MINU, MAX, MAXU, BEQ, BNE, BLTU, BGEU);
registers!(riscv: X0);

/// What is special about the two inputs.
#[derive(Clone, Copy)]
enum If {
    FirstIsZero,
    SecondIsZero,
    BothAreZero,
    Equal,
}

/// What the instruction then computes.
#[derive(Clone, Copy)]
enum Then {
    Zero,
    /// This opcode on the first input and an immediate.
    First(Opcode, i64),
    /// The same on the second input.
    Second(Opcode, i64),
    /// The second input, which is an immediate.
    Immediate,
    /// 1, unless that immediate is 0.
    ImmediateIsSet,
}

const FIRST: Then = Then::First(ADDI, 0);
const SECOND: Then = Then::Second(ADDI, 0);

/// The identities of an opcode. The first that applies is used.
fn identities(opcode: Opcode) -> &'static [(If, Then)] {
    use If::{BothAreZero, Equal, FirstIsZero, SecondIsZero};
    use Then::{First, Immediate, ImmediateIsSet, Second, Zero};
    match opcode {
        ADD | OR => &[(FirstIsZero, SECOND), (SecondIsZero, FIRST)],
        XOR => &[(FirstIsZero, SECOND), (SecondIsZero, FIRST), (Equal, Zero)],
        ADDW => &[(FirstIsZero, Second(ADDIW, 0)), (SecondIsZero, First(ADDIW, 0))],
        ADD_UW => &[(BothAreZero, Zero), (FirstIsZero, SECOND)],
        SUB => &[(SecondIsZero, FIRST)],
        SUBW => &[(SecondIsZero, First(ADDIW, 0))],
        SH1ADD => &[(FirstIsZero, SECOND), (SecondIsZero, First(SLLI, 1))],
        SH2ADD => &[(FirstIsZero, SECOND), (SecondIsZero, First(SLLI, 2))],
        SH3ADD => &[(FirstIsZero, SECOND), (SecondIsZero, First(SLLI, 3))],
        SH1ADD_UW => &[(FirstIsZero, SECOND), (SecondIsZero, First(SLLI_UW, 1))],
        SH2ADD_UW => &[(FirstIsZero, SECOND), (SecondIsZero, First(SLLI_UW, 2))],
        SH3ADD_UW => &[(FirstIsZero, SECOND), (SecondIsZero, First(SLLI_UW, 3))],
        AND | MUL | MULH | MULHSU | MULHU | MULW => &[(FirstIsZero, Zero), (SecondIsZero, Zero)],
        SLL | SRL | SRA => &[(FirstIsZero, Zero), (SecondIsZero, FIRST)],
        SLLW | SRLW | SRAW | SLLI | SRLI | SRAI | SLLIW | SRLIW | SRAIW | SLLI_UW => &[(FirstIsZero, Zero)],
        ANDI | SEXT_B | SEXT_H | ZEXT_H_RV32 | ZEXT_H_RV64 => &[(FirstIsZero, Zero)],
        ORI | XORI => &[(FirstIsZero, Immediate)],
        SLTU => &[(BothAreZero, Zero)],
        SLTIU => &[(FirstIsZero, ImmediateIsSet)],
        MIN | MINU | MAX | MAXU => &[(Equal, FIRST)],
        _ => &[],
    }
}

fn is_zero(instr: Instr<'_>, position: usize) -> bool {
    instr.reg(position).is_some_and(|reg| reg == X0)
}

fn simplify_arithmetic(instr: Instr<'_>) -> Option<Form<'_>> {
    let &(_, result) = identities(instr.opcode()).iter().find(|(condition, _)| match condition {
        If::FirstIsZero => is_zero(instr, 1),
        If::SecondIsZero => is_zero(instr, 2),
        If::BothAreZero => is_zero(instr, 1) && is_zero(instr, 2),
        If::Equal => instr.reg(1) == instr.reg(2),
    })?;
    let first = instr.operand(1)?.as_reg()?;
    // As in llc, `$x0` takes over the flags of the register that it replaces.
    let zero = if first.reg == X0 { first } else { RegOperand::new(X0, first.flags - RegFlags::RENAMABLE) };
    let (opcode, input, immediate) = match result {
        Then::Zero => (ADDI, zero, 0),
        Then::First(opcode, immediate) => (opcode, first, immediate),
        Then::Second(opcode, immediate) => (opcode, instr.operand(2)?.as_reg()?, immediate),
        Then::Immediate => (ADDI, zero, instr.imm(2)?),
        Then::ImmediateIsSet => (ADDI, zero, i64::from(instr.imm(2)? != 0)),
    };
    let explicit = [*instr.operand(0)?, input.into(), Operand::from(immediate)];
    let implicit = instr.operands().iter().copied().filter(Operand::is_implicit);
    Some(Form {
        function: instr.function(),
        opcode,
        operands: explicit.into_iter().chain(implicit).collect(),
    })
}

/// Only a test for equality with `$x0` as its second operand has a compressed encoding.
fn simplify_branch(instr: Instr<'_>, opcode: Opcode) -> Option<Form<'_>> {
    let is_plain = instr.opcode() == opcode && is_zero(instr, 1);
    if !is_zero(instr, 0) || is_plain {
        return None;
    }
    Form { opcode, ..Form::of(instr) }.swapped_regs(0, 1)
}

impl RewriteHooks for RiscV {
    fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        Swaps::of(&form).commute(form)
    }

    fn simplify<'f>(&self, instr: Instr<'f>) -> Option<Form<'f>> {
        match instr.opcode() {
            BEQ | BGEU => simplify_branch(instr, BEQ),
            BNE | BLTU => simplify_branch(instr, BNE),
            _ => simplify_arithmetic(instr),
        }
    }
}
