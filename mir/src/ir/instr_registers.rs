//! The registers that one instruction reads and writes.

use super::{Instr, Operand, Reg, RegOperand};
use crate::facts::{OpcodeFlags, generic};
use crate::{BlockId, RegClassId};

impl<'f> Instr<'f> {
    /// The register operands, each with its position.
    #[inline]
    pub fn reg_operands(self) -> impl DoubleEndedIterator<Item = (usize, RegOperand)> + Clone + 'f {
        self.operands().iter().enumerate().filter_map(|(index, operand)| Some((index, operand.as_reg()?)))
    }

    /// The register operands that are written, implicit ones too.
    #[inline]
    pub fn defs(self) -> impl DoubleEndedIterator<Item = RegOperand> + Clone + 'f {
        self.operands().iter().filter_map(Operand::as_reg).filter(|operand| operand.is_def())
    }

    /// The register operands that are not written, implicit ones too.
    #[inline]
    pub fn uses(self) -> impl DoubleEndedIterator<Item = RegOperand> + Clone + 'f {
        self.operands().iter().filter_map(Operand::as_reg).filter(|operand| operand.is_use())
    }

    /// The register at a position, if a register is there.
    #[inline]
    pub fn reg(self, index: usize) -> Option<Reg> {
        self.operand(index)?.reg()
    }

    /// The integer at a position, if an integer is there.
    #[inline]
    pub fn imm(self, index: usize) -> Option<i64> {
        self.operand(index)?.imm()
    }

    /// The operands that the opcode declares, with the extra ones of a variadic opcode.
    pub fn explicit_operands(self) -> &'f [Operand] {
        let operands = self.operands();
        let declared = self.desc().num_operands().min(operands.len());
        let variadic = self.opcode_flags().contains(OpcodeFlags::VARIADIC);
        let extra =
            operands[declared..].iter().take_while(|operand| variadic && !operand.is_implicit()).count();
        &operands[..declared + extra]
    }

    /// How many explicit definitions the operands start with.
    pub fn explicit_def_count(self) -> usize {
        let explicit_def =
            |operand: &&Operand| operand.as_reg().is_some_and(|op| op.is_def() && !op.is_implicit());
        self.operands().iter().take_while(explicit_def).count()
    }

    /// The class that the opcode demands of the register at a position.
    pub fn operand_class(self, index: usize) -> Option<RegClassId> {
        self.subtarget().operand_class(self.opcode(), index)
    }

    /// Whether later passes may change the register of one of its operands: it is physical and
    /// `renamable`, and the opcode makes no demands on its allocation.
    #[inline]
    #[doc(hidden)]
    pub fn may_rename(self, operand: RegOperand) -> bool {
        let demands = match operand.is_def() {
            true => OpcodeFlags::EXTRA_DEF_REG_ALLOC_REQ,
            false => OpcodeFlags::EXTRA_SRC_REG_ALLOC_REQ,
        };
        operand.is_renamable() && operand.reg.is_physical() && !self.opcode_flags().contains(demands)
    }

    /// The incoming values of a PHI: the position of each, the value and the block that it comes from.
    pub fn phi_inputs(self) -> impl Iterator<Item = (usize, RegOperand, BlockId)> + 'f {
        let pairs = self.operands().get(1..).unwrap_or_default().chunks_exact(2).enumerate();
        pairs.filter_map(|(pair, input)| Some((1 + 2 * pair, input[0].as_reg()?, input[1].block()?)))
    }

    /// The positions of the operands that give a variable's location, in a debug value.
    pub fn debug_operand_range(self) -> std::ops::Range<usize> {
        let count = self.operands().len();
        match self.opcode() {
            generic::DBG_VALUE => 0..count.min(1),
            generic::DBG_VALUE_LIST | generic::DBG_INSTR_REF => count.min(2)..count,
            _ => 0..0,
        }
    }

    /// Whether some use is of `reg`, or of a physical register that overlaps it.
    #[doc(alias = "readsRegister")]
    pub fn reads_reg(self, reg: impl Into<Reg>) -> bool {
        let reg = reg.into();
        self.uses().any(|operand| self.function.regs_overlap(operand.reg, reg))
    }

    /// Whether `reg` may change: it overlaps a definition, or a mask does not preserve it.
    #[doc(alias = "modifiesRegister")]
    pub fn modifies_reg(self, reg: impl Into<Reg>) -> bool {
        let reg = reg.into();
        self.operands().iter().any(|operand| match *operand {
            Operand::Reg(operand) => operand.is_def() && self.function.regs_overlap(operand.reg, reg),
            Operand::RegMask(mask) => reg.phys().is_some_and(|reg| self.function.mask_clobbers(mask, reg)),
            _ => false,
        })
    }
}
