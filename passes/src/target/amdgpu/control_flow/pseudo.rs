//! Reading the pseudo-instructions that stand for divergent control flow.

use rllc_mir::{BlockId, Diagnostic, Instr, Operand, Reg, RegOperand};

rllc_targets::opcodes!(amdgpu: SI_IF, SI_ELSE, SI_IF_BREAK, SI_LOOP, SI_END_CF, SI_WATERFALL_LOOP);

/// A control-flow pseudo with its operands.
#[derive(Clone, Copy)]
pub(super) enum Pseudo {
    If { saved: Reg, condition: Operand, skip_to: BlockId },
    Else { saved: Reg, waiting: Operand, skip_to: BlockId },
    IfBreak { done: Reg, condition: Operand, done_before: Operand },
    Loop { done: Operand, header: BlockId },
    End { saved: RegOperand },
    Waterfall,
}

impl Pseudo {
    pub fn of(instr: Instr<'_>) -> Result<Option<Self>, Diagnostic> {
        use Operand::{Block, Reg};
        Ok(Some(match (instr.opcode(), instr.operands()) {
            (SI_IF, &[Reg(saved), condition, Block(skip_to, _), ..]) => {
                Self::If { saved: saved.reg, condition, skip_to }
            }
            (SI_ELSE, &[Reg(saved), waiting, Block(skip_to, _), ..]) => {
                Self::Else { saved: saved.reg, waiting, skip_to }
            }
            (SI_IF_BREAK, &[Reg(done), condition, done_before, ..]) => {
                Self::IfBreak { done: done.reg, condition, done_before }
            }
            (SI_LOOP, &[done, Block(header, _), ..]) => Self::Loop { done, header },
            (SI_END_CF, &[Reg(saved), ..]) => Self::End { saved },
            (SI_WATERFALL_LOOP, _) => Self::Waterfall,
            (SI_IF | SI_ELSE | SI_IF_BREAK | SI_LOOP | SI_END_CF, _) => {
                return Err(Diagnostic::error(
                    instr.span(),
                    format!("`{}` has the wrong kinds of operand", instr.name()),
                ));
            }
            _ => return Ok(None),
        }))
    }
}
