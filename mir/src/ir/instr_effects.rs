//! What an instruction does besides writing registers. The head of a bundle answers for its members.

use super::inline_asm::AsmFlags;
use super::{Instr, InstrFlags, MemFlags, MemOperand, MemPointer, Operand};
use crate::facts::{OpcodeFlags, generic};

impl Instr<'_> {
    /// The flags of inline assembly; none for any other instruction.
    #[inline]
    #[doc(hidden)]
    pub fn asm_flags(self) -> AsmFlags {
        let word = if self.is_inline_asm() { self.operand(1).and_then(|op| op.imm()) } else { None };
        AsmFlags::from_bits_truncate(word.unwrap_or(0) as u8)
    }

    /// Whether memory may be read.
    #[inline]
    pub fn may_load(self) -> bool {
        self.has(OpcodeFlags::MAY_LOAD) || self.asm_flags().contains(AsmFlags::MAY_LOAD)
    }

    /// Whether memory may be written.
    #[inline]
    pub fn may_store(self) -> bool {
        self.has(OpcodeFlags::MAY_STORE) || self.asm_flags().contains(AsmFlags::MAY_STORE)
    }

    /// Whether memory may be read or written.
    #[inline]
    pub fn may_load_or_store(self) -> bool {
        self.has(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE)
            || self.asm_flags().intersects(AsmFlags::MAY_LOAD | AsmFlags::MAY_STORE)
    }

    /// Whether the instruction has effects that its operands do not show.
    #[inline]
    #[doc(alias = "hasUnmodeledSideEffects")]
    pub fn has_side_effects(self) -> bool {
        self.has(OpcodeFlags::UNMODELED_SIDE_EFFECTS) || self.asm_flags().contains(AsmFlags::SIDE_EFFECTS)
    }

    /// Whether a floating-point exception may be raised and observed.
    #[inline]
    #[doc(alias = "mayRaiseFPException")]
    pub fn may_raise_fp_exception(self) -> bool {
        self.has(OpcodeFlags::MAY_RAISE_FP_EXCEPTION) && !self.flags().contains(InstrFlags::NO_FP_EXCEPT)
    }

    /// Whether some inputs make it trap, so that it must not run where it did not. The tables give side
    /// effects to a target's own instructions that trap, such as X86's divisions.
    pub fn may_trap(self) -> bool {
        use generic::*;
        let is_safe_divisor = || {
            let divisor = self.function.def_of(self.operands().last()?.vreg()?)?;
            let (G_CONSTANT, Some(&Operand::Literal(_, text))) = (divisor.opcode(), divisor.operand(1))
            else {
                return None;
            };
            Some(self.function.text(text).rsplit(' ').next()?.parse::<i128>().ok()? > 0)
        };
        match self.opcode() {
            G_SDIV | G_UDIV | G_SREM | G_UREM | G_SDIVREM | G_UDIVREM => is_safe_divisor() != Some(true),
            G_SDIVFIX | G_UDIVFIX | G_SDIVFIXSAT | G_UDIVFIXSAT => true,
            // MIR does not say which intrinsics are `speculatable`.
            G_INTRINSIC | G_INTRINSIC_CONVERGENT => true,
            _ => {
                self.may_load_or_store() && !self.is_invariant_load()
                    || self.may_raise_fp_exception()
                    || self.has(OpcodeFlags::TRAP | OpcodeFlags::AUTHENTICATED)
            }
        }
    }

    /// Whether the result depends on which lanes run the instruction together.
    #[inline]
    pub fn is_convergent(self) -> bool {
        self.asm_flags().contains(AsmFlags::CONVERGENT)
            || self.has(OpcodeFlags::CONVERGENT) && !self.flags().contains(InstrFlags::NO_CONVERGENT)
    }

    /// Whether an access may be volatile or atomic. One without a memory operand may be.
    #[inline]
    #[doc(alias = "hasOrderedMemoryRef")]
    pub fn has_ordered_memory_ref(self) -> bool {
        (self.may_load_or_store() || self.is_call() || self.has_side_effects())
            && (self.mem_operands().is_empty() || !self.mem_operands().iter().all(MemOperand::is_unordered))
    }

    /// Whether this loads only memory that never changes and cannot trap.
    #[doc(alias = "isDereferenceableInvariantLoad")]
    pub fn is_invariant_load(self) -> bool {
        let constant = |access: &MemOperand| match access.pointer {
            MemPointer::Got | MemPointer::JumpTable | MemPointer::ConstantPool => true,
            MemPointer::FrameIndex(index) => self.function.frame.is_immutable(index),
            _ => false,
        };
        let invariant = |access: &MemOperand| {
            access.is_unordered()
                && !access.is_store()
                && (access.flags.contains(MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE)
                    || constant(access))
        };
        self.may_load() && !self.mem_operands().is_empty() && self.mem_operands().iter().all(invariant)
    }

    /// Whether no load may move across this instruction, which itself must stay in place.
    #[inline]
    pub fn acts_as_store(self) -> bool {
        self.has(OpcodeFlags::MAY_STORE | OpcodeFlags::CALL)
            || self.asm_flags().contains(AsmFlags::MAY_STORE)
            || self.is_phi()
            || self.may_load() && self.has_ordered_memory_ref()
    }

    /// Whether the instruction may move or go, as far as its effects say. A load that is not
    /// [invariant](Self::is_invariant_load) must also cross no store.
    #[inline]
    #[doc(alias = "isSafeToMove")]
    pub fn is_movable(self) -> bool {
        !(self.has(OpcodeFlags::TERMINATOR | OpcodeFlags::UNMODELED_SIDE_EFFECTS)
            || self.is_inline_asm()
            || self.is_position()
            || self.is_debug()
            || self.opcode() == generic::JUMP_TABLE_DEBUG_INFO
            || self.acts_as_store()
            || self.may_raise_fp_exception())
    }
}
