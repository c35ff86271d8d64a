//! The description of each opcode's memory access. Each field and flag is a key in the `[shapes]` section of
//! `facts/<target>/memory.txt`.

use rllc_mir::facts::Blob;
use rllc_mir::{Instr, NoAnswer, Opcode};
use zerocopy::{FromBytes, Immutable};

use crate::common::views::Views;

bitflags::bitflags! {
    /// The keys that have no value.
    #[derive(Clone, Copy)]
    pub(crate) struct AccessFlags: u32 {
        const NO_ACCESS = 1;
        /// The address is not in the operands.
        const HIDDEN = 1 << 1;
        /// The offset is from the program counter or a global pointer, so only a symbol there is an address.
        const RELATIVE = 1 << 2;
        const SCALABLE_OFFSET = 1 << 3;
        const SCALABLE_WIDTH = 1 << 4;
        const POINTER_WIDTH = 1 << 5;
        const INDEX_SIGNED = 1 << 6;
        const INDEX_UNSIGNED = 1 << 7;
        /// The access is pre-indexed: the address is written back to the base.
        const UPDATE_BEFORE = 1 << 8;
        const UPDATE_CIRCULAR = 1 << 9;
        /// The base moves by the width, up or down as a flag says.
        const UPDATE_DIRECTED = 1 << 10;
        const PART = 1 << 11;
        const ALIGNED_DOWN = 1 << 12;
        const PER_LANE = 1 << 13;
        const DERIVED = 1 << 14;
        /// This address is only read, whatever else the opcode does.
        const ONLY_LOADS = 1 << 15;
        const ONLY_STORES = 1 << 16;
        const TOUCHES_MORE = 1 << 17;
        /// The address is read, though the opcode has no `mayLoad`.
        const LOADS = 1 << 18;
        const STORES = 1 << 19;
    }
}

/// The position of an operand, or none.
#[derive(Clone, Copy, PartialEq, Eq, FromBytes, Immutable)]
#[repr(transparent)]
pub(crate) struct OperandIdx(u8);

impl OperandIdx {
    pub const NONE: Self = Self(u8::MAX);

    pub fn get(self) -> Option<usize> {
        (self != Self::NONE).then_some(self.0.into())
    }
}

/// Which operands of an opcode make up its address, how they combine, and how many bytes it touches.
/// `pack/memory.rs` writes the fields in this order.
#[derive(Clone, Copy, PartialEq, Eq, FromBytes, Immutable)]
#[repr(C)]
pub(crate) struct MemAccessDesc {
    pub flags: u32,

    pub index_factor: i16,
    pub offset_factor: i16,
    pub update_factor: i16,
    pub fixed_offset: i16,
    /// A constant step after the access, or 0.
    pub update_fixed: i16,
    /// In bytes, or 0 if the opcode does not fix it.
    pub width: u16,
    /// The width in vector registers, whose length the subtarget knows.
    pub vectors: u16,
    /// Negative if the opcode does not fix it.
    pub address_space: i16,
    /// The width that `getMemOperandsWithOffsetWidth` gives. It is 0 if LLVM takes the `MachineMemOperand`'s,
    /// and negative if LLVM has no answer.
    pub in_llvm_view: i16,
    /// The addressing mode of an AMDGPU MUBUF or MTBUF access, which says what `vaddr` holds: `OFFEN`,
    /// `IDXEN`, `BOTHEN` or `ADDR64`. It is 0 if there is no `vaddr`.
    pub buffer_mode: u16,

    pub bases: [OperandIdx; 16],
    /// The base's position among the implicit uses of the `MCInstrDesc`, not among the operands.
    pub implicit_base: OperandIdx,
    /// A base that may be an immediate instead.
    pub addend: OperandIdx,
    pub index: OperandIdx,
    /// An immediate: the logarithm of the scale.
    pub index_shift: OperandIdx,
    /// An immediate: the scale.
    pub index_scale: OperandIdx,
    /// An immediate: whether `index_factor` applies.
    pub index_scaled_if: OperandIdx,
    /// An immediate: whether a 32-bit index is signed.
    pub index_signed_if: OperandIdx,
    pub offset: OperandIdx,
    pub second_offset: OperandIdx,
    /// An immediate by which the offset or the step is shifted left.
    pub immediate_shift: OperandIdx,
    pub stride: OperandIdx,
    pub width_operand: OperandIdx,
    pub update_offset: OperandIdx,
    pub update_register: OperandIdx,
    /// An immediate: whether `update_register` is added before the access.
    pub indexed_mode: OperandIdx,
    /// The definition that gets the updated base.
    pub result: OperandIdx,
    /// An operand that the target's own code reads: a segment, an ALU operation, the GDS bit, an
    /// atomic function.
    pub selector: OperandIdx,
    /// The register that LLVM counts as spilled or reloaded when the address is a stack slot.
    pub spills: OperandIdx,
    pub padding: [u8; 2],
}

impl MemAccessDesc {
    pub fn is(&self, flags: AccessFlags) -> bool {
        self.flags & flags.bits() != 0
    }

    pub fn is_hidden(&self) -> bool {
        self.is(AccessFlags::HIDDEN)
    }

    /// Whether the two differ at most in what LLVM's own queries say.
    pub fn has_address_of(&self, other: &Self) -> bool {
        *self == Self { in_llvm_view: self.in_llvm_view, spills: self.spills, ..*other }
    }

    pub fn bases(&self) -> impl Iterator<Item = usize> {
        self.bases.iter().map_while(|slot| slot.get())
    }
}

/// The [`MemAccessDesc`] of each memory opcode of one target.
pub(crate) struct MemAccessTable {
    descs: &'static [MemAccessDesc],
    by_opcode: &'static [u16],
}

impl MemAccessTable {
    pub fn new(blob: Blob) -> Self {
        Self { descs: blob.table("memory-shapes"), by_opcode: blob.table("memory-opcodes") }
    }

    #[inline]
    pub fn of_opcode(&self, opcode: Opcode) -> Option<&'static MemAccessDesc> {
        self.descs.get(usize::from(*self.by_opcode.get(opcode.index())?))
    }
}

impl MemAccessDesc {
    #[inline]
    pub fn find(instr: Instr<'_>) -> Option<&'static Self> {
        Views::of(instr.facts()).accesses.of_opcode(instr.opcode())
    }

    /// The description of an opcode that has an address, or the reason why it has none.
    pub fn of(instr: Instr<'_>) -> Result<&'static Self, NoAnswer> {
        match Self::find(instr) {
            Some(desc) if desc.is(AccessFlags::NO_ACCESS) => Err(NoAnswer::OrderingOnly),
            Some(desc) if desc.is_hidden() => Err(NoAnswer::AddressNotInOperands),
            Some(desc) => Ok(desc),
            None if instr.is_bundle() => Err(NoAnswer::Bundle),
            None if instr.is_call() || instr.is_inline_asm() && instr.may_load_or_store() => {
                Err(NoAnswer::AddressNotInOperands)
            }
            None if instr.may_load_or_store() => Err(NoAnswer::NoRule),
            None if instr.has_side_effects() => Err(NoAnswer::OnlySideEffects),
            None => Err(NoAnswer::NotAnAccess),
        }
    }
}
