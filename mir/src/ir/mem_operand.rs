//! What an instruction states about the memory that it touches: the part after `::`.

use super::{FrameIndex, LowLevelType};
use crate::Name;

bitflags::bitflags! {
    /// The kind of an access.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MemFlags: u16 {
        /// Reads memory.
        const LOAD = 1;
        /// Writes memory.
        const STORE = 1 << 1;
        /// May not be removed or reordered with other volatile accesses.
        const VOLATILE = 1 << 2;
        /// Is not expected to be reused soon.
        const NON_TEMPORAL = 1 << 3;
        /// Cannot trap.
        const DEREFERENCEABLE = 1 << 4;
        /// Always reads the same value.
        const INVARIANT = 1 << 5;
        /// The four flags that a target names.
        const TARGET = 0xf << 6;
        /// Is atomic for each element of a vector, and not as a whole.
        #[doc(hidden)]
        const ELEMENTWISE_ATOMIC = 1 << 10;
    }
}

/// How an atomic access orders others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum AtomicOrdering {
    #[default]
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

/// What an access is known to point into. Names are as written after their sigil.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias("MachinePointerInfo", "PseudoSourceValue"))]
pub enum MemPointer {
    /// Nothing is stated.
    #[default]
    Unknown,
    /// `%ir.name`
    Local(Name),
    /// `@name`
    Global(Name),
    /// An IR constant, as written between backquotes.
    Constant(Name),
    /// `%stack.N` or `%fixed-stack.N`
    FrameIndex(FrameIndex),
    /// `stack`
    Stack,
    /// `got`
    Got,
    /// `jump-table`
    JumpTable,
    /// `constant-pool`
    ConstantPool,
    /// `call-entry @name` or `call-entry &name`, with the sigil.
    CallEntry(Name),
    /// `custom "name"`
    Custom(Name),
}

impl MemPointer {
    /// Whether this is a value of the embedded IR.
    pub fn is_ir_value(self) -> bool {
        matches!(self, Self::Local(_) | Self::Global(_) | Self::Constant(_))
    }

    /// Whether this is memory that only the back end knows: LLVM's pseudo source values.
    pub fn is_pseudo(self) -> bool {
        self != Self::Unknown && !self.is_ir_value()
    }
}

/// The metadata of an access, each as written (`!7`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
#[doc(alias = "AAMDNodes")]
pub struct MemMetadata {
    pub tbaa: Option<Name>,
    pub alias_scope: Option<Name>,
    pub noalias: Option<Name>,
    pub noalias_addrspace: Option<Name>,
    pub range: Option<Name>,
    /// The metadata that rllc gives no meaning, each with a comma and its key before it.
    pub(crate) carried: Option<Name>,
}

/// A number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemSize {
    /// The size, or its minimum if scalable.
    pub bytes: u64,
    /// Whether the size is multiplied by `vscale`.
    pub scalable: bool,
}

/// A memory operand: one access, as the instruction describes it after `::`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "MachineMemOperand")]
pub struct MemOperand {
    /// The kind of access.
    pub flags: MemFlags,
    /// What is read or written; none for `unknown-size`.
    pub ty: Option<LowLevelType>,
    /// What the address points into.
    pub pointer: MemPointer,
    /// Bytes from the pointer.
    pub offset: i64,
    /// The pointer's alignment, as a power of two.
    pub base_align_log2: u8,
    /// The address space.
    pub address_space: u32,
    /// The ordering, on success for a compare-and-swap.
    pub ordering: AtomicOrdering,
    /// The ordering of a compare-and-swap that fails.
    pub failure_ordering: AtomicOrdering,
    /// The synchronisation scope, without quotes; none for the whole system.
    pub sync_scope: Option<Name>,
    /// Alias and range facts.
    pub metadata: MemMetadata,
}

impl MemOperand {
    /// Whether memory is read.
    #[inline]
    pub fn is_load(&self) -> bool {
        self.flags.contains(MemFlags::LOAD)
    }

    /// Whether memory is written.
    #[inline]
    pub fn is_store(&self) -> bool {
        self.flags.contains(MemFlags::STORE)
    }

    /// Whether the access is neither volatile nor an atomic that orders others.
    #[inline]
    pub fn is_unordered(&self) -> bool {
        matches!(self.ordering, AtomicOrdering::NotAtomic | AtomicOrdering::Unordered)
            && !self.flags.contains(MemFlags::VOLATILE)
    }

    /// The size, if it is stated.
    #[inline]
    pub fn size(&self) -> Option<MemSize> {
        self.ty.map(|ty| MemSize { bytes: ty.bits().div_ceil(8), scalable: ty.is_scalable() })
    }

    /// The alignment of the pointer in bytes.
    #[inline]
    pub fn base_align(&self) -> u64 {
        1 << self.base_align_log2.min(63)
    }

    /// The alignment of the access in bytes.
    #[inline]
    pub fn align(&self) -> u64 {
        1 << (self.base_align() | self.offset as u64).trailing_zeros()
    }
}
