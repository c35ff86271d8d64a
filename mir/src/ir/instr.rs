//! Reading an instruction: its parts, its place and what kind it is.

use super::carried::Opaque;
use super::{Block, MachineFunction, MemOperand, NIL, Operand};
use crate::facts::{OpcodeDesc, OpcodeFlags, TargetFacts, generic};
use crate::subtarget::Subtarget;
use crate::{BlockId, InstrId, Name, Opcode, Span};

bitflags::bitflags! {
    /// The MI flags, such as `nsw` and `frame-setup`, and membership of a bundle.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[allow(missing_docs)]
    #[doc(alias = "MIFlag")]
    pub struct InstrFlags: u32 {
        const FRAME_SETUP = 1;
        const FRAME_DESTROY = 1 << 1;
        /// In one bundle with the instruction before.
        const BUNDLED_PRED = 1 << 2;
        /// In one bundle with the instruction after.
        const BUNDLED_SUCC = 1 << 3;
        const NO_NANS = 1 << 4;
        const NO_INFS = 1 << 5;
        const NO_SIGNED_ZEROS = 1 << 6;
        const ALLOW_RECIPROCAL = 1 << 7;
        const CONTRACT = 1 << 8;
        const APPROXIMATE = 1 << 9;
        const REASSOCIATE = 1 << 10;
        const NO_UNSIGNED_WRAP = 1 << 11;
        const NO_SIGNED_WRAP = 1 << 12;
        const EXACT = 1 << 13;
        const NO_FP_EXCEPT = 1 << 14;
        const NO_MERGE = 1 << 15;
        const UNPREDICTABLE = 1 << 16;
        const NO_CONVERGENT = 1 << 17;
        const NON_NEGATIVE = 1 << 18;
        const DISJOINT = 1 << 19;
        const NO_UNSIGNED_SIGNED_WRAP = 1 << 20;
        const SAME_SIGN = 1 << 21;
        const IN_BOUNDS = 1 << 22;
    }
}

impl InstrFlags {
    /// Both flags of bundle membership.
    pub const BUNDLED: Self = Self::BUNDLED_PRED.union(Self::BUNDLED_SUCC);

    /// The flags that promise something of the operands or allow a less exact result.
    #[doc(hidden)]
    pub const PROMISES: Self = Self::all().difference(
        Self::BUNDLED
            .union(Self::FRAME_SETUP)
            .union(Self::FRAME_DESTROY)
            .union(Self::NO_MERGE)
            .union(Self::UNPREDICTABLE),
    );
}

/// The symbols and metadata that MIR writes after an instruction's operands, each as written after its keyword.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct InstrAnnotations {
    pub pre_instr_symbol: Option<Name>,
    pub post_instr_symbol: Option<Name>,
    pub heap_alloc_marker: Option<Name>,
    pub pc_sections: Option<Name>,
    pub mmra: Option<Name>,
    pub cfi_type: Option<Name>,
    pub deactivation_symbol: Option<Name>,
    pub debug_instr_number: Option<u32>,
    /// The MI flags that have no bit in [`InstrFlags`], as written.
    pub(crate) carried_flags: Option<Name>,
    pub(crate) opaque: Option<Opaque>,
}

#[derive(Clone, Debug)]
pub(super) struct InstrData {
    /// A key that increases along the block, or 0 once the instruction is erased.
    pub order: u64,
    pub opcode: Opcode,
    /// A copy of the opcode's flags, since nearly every query starts with them.
    pub opcode_flags: OpcodeFlags,
    pub flags: InstrFlags,
    pub first_operand: u32,
    pub operand_count: u32,
    pub operand_capacity: u32,
    pub first_mem: u32,
    pub mem_count: u32,
    pub block: u32,
    pub prev: u32,
    pub next: u32,
    pub debug_location: u32,
    pub annotations: u32,
    pub span: Span,
}

impl InstrData {
    #[inline]
    pub fn slots(&self) -> std::ops::Range<usize> {
        self.first_operand as usize..(self.first_operand + self.operand_count) as usize
    }
}

/// A view of one instruction. It prints as it does in a file.
#[derive(Clone, Copy)]
#[doc(alias = "MachineInstr")]
pub struct Instr<'f> {
    pub(super) function: &'f MachineFunction,
    pub(super) id: InstrId,
    pub(super) data: &'f InstrData,
}

macro_rules! opcode_tests {
    ($($(#[$doc:meta])* $name:ident: $($opcode:ident)|+;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(self) -> bool {
            matches!(self.opcode(), $(generic::$opcode)|+)
        }
    )*};
}

impl<'f> Instr<'f> {
    /// The instruction's id.
    #[inline]
    pub fn id(self) -> InstrId {
        self.id
    }

    /// The function that holds it.
    #[inline]
    pub fn function(self) -> &'f MachineFunction {
        self.function
    }

    /// The function's subtarget.
    #[inline]
    pub fn subtarget(self) -> &'f Subtarget {
        self.function.subtarget()
    }

    /// The target's tables.
    #[inline]
    #[doc(hidden)]
    pub fn facts(self) -> &'static TargetFacts {
        self.function.facts()
    }

    /// Its text in the input. An instruction that a pass made has the span of its origin, or an empty one.
    #[inline]
    pub fn span(self) -> Span {
        self.data.span
    }

    /// The opcode.
    #[inline]
    pub fn opcode(self) -> Opcode {
        self.data.opcode
    }

    /// The opcode's name, or `<opaque>` for an [opaque](Self::is_opaque) instruction.
    #[inline]
    pub fn name(self) -> &'static str {
        match self.facts().opcode_name(self.opcode()) {
            "" => "<opaque>",
            name => name,
        }
    }

    /// The opcode's `MCInstrDesc`.
    #[inline]
    #[doc(hidden)]
    pub fn desc(self) -> &'static OpcodeDesc {
        self.facts().opcode(self.opcode())
    }

    /// The flags of this instruction's own opcode, whatever bundle it heads.
    #[inline]
    #[doc(hidden)]
    pub fn opcode_flags(self) -> OpcodeFlags {
        self.data.opcode_flags
    }

    /// The MI flags, which MIR writes before the opcode.
    #[inline]
    pub fn flags(self) -> InstrFlags {
        self.data.flags
    }

    /// All operands: definitions, the other explicit ones, then the implicit ones.
    #[inline]
    pub fn operands(self) -> &'f [Operand] {
        &self.function.operands[self.data.slots()]
    }

    /// The operand at a position, if there is one.
    #[inline]
    pub fn operand(self, index: usize) -> Option<&'f Operand> {
        self.operands().get(index)
    }

    /// The memory operands, which MIR writes after `::`.
    #[inline]
    pub fn mem_operands(self) -> &'f [MemOperand] {
        &self.function.mem_operands[self.data.first_mem as usize..][..self.data.mem_count as usize]
    }

    /// The source location, as written after `debug-location`.
    #[inline]
    pub fn debug_location(self) -> Option<Name> {
        (self.data.debug_location != NIL).then_some(Name(self.data.debug_location))
    }

    /// The symbols and metadata after the operands, if there are any.
    #[inline]
    pub fn annotations(self) -> Option<&'f InstrAnnotations> {
        self.function.annotations.get(self.data.annotations as usize)
    }

    /// Whether a pass has erased the instruction.
    #[inline]
    pub fn is_erased(self) -> bool {
        self.data.order == 0
    }

    /// The id of the block that holds it, or that last did.
    #[inline]
    pub fn block_id(self) -> BlockId {
        BlockId(self.data.block)
    }

    /// The block that holds it, or that last did.
    #[inline]
    pub fn block(self) -> Block<'f> {
        self.function.block(self.block_id())
    }

    /// The next instruction of the block.
    #[inline]
    pub fn next(self) -> Option<Self> {
        self.function.linked_instr(self.data.next)
    }

    /// The previous instruction of the block.
    #[inline]
    pub fn prev(self) -> Option<Self> {
        self.function.linked_instr(self.data.prev)
    }

    /// The next instruction of the block that is not inside a bundle.
    #[inline]
    pub fn next_bundle(self) -> Option<Self> {
        let mut instr = self.next()?;
        while instr.is_inside_bundle() {
            instr = instr.next()?;
        }
        Some(instr)
    }

    /// The previous instruction of the block that is not inside a bundle.
    #[inline]
    pub fn prev_bundle(self) -> Option<Self> {
        let mut instr = self.prev()?;
        while instr.is_inside_bundle() {
            instr = instr.prev()?;
        }
        Some(instr)
    }

    /// Whether this stands before `other` in the same block. It takes constant time.
    #[inline]
    pub fn comes_before(self, other: Self) -> bool {
        self.data.block == other.data.block && self.data.order < other.data.order
    }

    /// A key that sorts the instructions of one block. Any insertion may change it.
    #[inline]
    #[doc(hidden)]
    pub fn order(self) -> u64 {
        self.data.order
    }

    /// Whether this is in a bundle, and not its first instruction.
    #[inline]
    pub fn is_inside_bundle(self) -> bool {
        self.flags().contains(InstrFlags::BUNDLED_PRED)
    }

    /// Whether this is the first instruction of a bundle of several.
    #[inline]
    pub fn heads_bundle(self) -> bool {
        self.flags() & InstrFlags::BUNDLED == InstrFlags::BUNDLED_SUCC
    }

    /// This instruction, and the rest of the bundle if it heads one.
    #[inline]
    pub fn bundle(self) -> impl Iterator<Item = Self> + Clone {
        let heads = self.heads_bundle();
        std::iter::successors(Some(self), move |instr| {
            instr.next().filter(|next| heads && next.is_inside_bundle())
        })
    }

    /// Whether the opcode has any of `flags`. The head of a bundle answers for all its members.
    #[inline(always)]
    #[doc(hidden)]
    pub fn has(self, flags: OpcodeFlags) -> bool {
        self.opcode_flags().intersects(flags) || self.heads_bundle() && self.has_member_with(flags)
    }

    #[cold]
    fn has_member_with(self, flags: OpcodeFlags) -> bool {
        self.bundle().any(|member| member.opcode_flags().intersects(flags))
    }

    opcode_tests! {
        /// Whether this is a `PHI` or `G_PHI`.
        is_phi: PHI | G_PHI;
        /// Whether this is a `COPY`.
        is_copy: COPY;
        /// Whether this is a `COPY` or `SUBREG_TO_REG`.
        is_copy_like: COPY | SUBREG_TO_REG;
        /// Whether this is a `BUNDLE` header.
        is_bundle: BUNDLE;
        /// Whether this is inline assembly.
        is_inline_asm: INLINEASM | INLINEASM_BR;
        /// Whether this gives the location of a source variable.
        is_debug_value: DBG_VALUE | DBG_VALUE_LIST;
        /// Whether this exists only for debug info.
        is_debug: DBG_VALUE | DBG_VALUE_LIST | DBG_INSTR_REF | DBG_PHI | DBG_LABEL;
        /// Whether this is a debug instruction or a pseudo probe.
        is_debug_or_probe: DBG_VALUE | DBG_VALUE_LIST | DBG_INSTR_REF | DBG_PHI | DBG_LABEL | PSEUDO_PROBE;
        /// Whether this starts or ends the life of a stack object.
        is_lifetime_marker: LIFETIME_START | LIFETIME_END;
        /// Whether this is a label.
        is_label: EH_LABEL | GC_LABEL | ANNOTATION_LABEL;
        /// Whether this marks a place in the code: a label or a CFI directive.
        is_position: EH_LABEL | GC_LABEL | ANNOTATION_LABEL | CFI_INSTRUCTION;
    }

    /// Whether this emits no code.
    #[inline]
    pub fn is_meta(self) -> bool {
        self.opcode_flags().contains(OpcodeFlags::META)
    }

    /// Whether this emits no code, or is a copy that allocation is expected to remove.
    #[inline]
    pub fn is_transient(self) -> bool {
        self.is_meta()
            || self.is_phi()
            || self.is_copy_like()
            || matches!(self.opcode(), generic::INSERT_SUBREG | generic::REG_SEQUENCE)
    }

    /// Whether this is a call.
    #[inline]
    pub fn is_call(self) -> bool {
        self.has(OpcodeFlags::CALL)
    }

    /// Whether this belongs at the end of a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        self.has(OpcodeFlags::TERMINATOR)
    }

    /// Whether this is a branch of any kind.
    #[inline]
    pub fn is_branch(self) -> bool {
        self.has(OpcodeFlags::BRANCH)
    }

    /// Whether control never reaches the next instruction.
    #[inline]
    pub fn is_barrier(self) -> bool {
        self.has(OpcodeFlags::BARRIER)
    }

    /// Whether this returns from the function.
    #[inline]
    pub fn is_return(self) -> bool {
        self.has(OpcodeFlags::RETURN)
    }
}

impl PartialEq for Instr<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.data, other.data)
    }
}

impl Eq for Instr<'_> {}

impl std::fmt::Debug for Instr<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} #{}", self.name(), self.id.0)
    }
}
