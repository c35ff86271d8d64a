//! The memory queries: where an instruction reads or writes, and what follows from that.

mod access;
mod relation;
mod words;

pub use access::{Extension, Footprint, IndexRegister, MemAccess, Positions, Step, WriteBack};
pub use relation::{AccessRelation, Overlap};
pub use words::AccessWords;

use smallvec::SmallVec;

use crate::{FrameIndex, Instr, MemSize};

/// Why a memory query has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum NoAnswer {
    /// The instruction neither loads nor stores.
    #[error("not a memory access")]
    NotAnAccess,
    /// The opcode has `hasSideEffects` but neither `mayLoad` nor `mayStore`. Its side effects may reach
    /// memory.
    #[error("only side effects are listed")]
    OnlySideEffects,
    /// The opcode has `mayLoad` or `mayStore` only so that it is not reordered, as a fence does.
    #[error("ordered as an access, but touches no data")]
    OrderingOnly,
    /// Memory is touched where no operand points, as in a call or in inline assembly.
    #[error("address not in the operands")]
    AddressNotInOperands,
    /// The instruction is the header of a bundle. Its members have answers.
    #[error("a bundle")]
    Bundle,
    /// An operand of the address is missing, of the wrong kind or outside its range.
    #[error("malformed operand {position}")]
    MalformedOperand {
        /// The operand's position, from 0, definitions included.
        position: usize,
    },
    /// The offset in bytes does not fit in an `i64`.
    #[error("offset overflows")]
    OffsetOverflow,
    /// The address has an index or a symbol, or no base. Only [`Instr::base_offset_width`] says this.
    #[error("not a base plus an offset")]
    NotBasePlusOffset,
    /// LLVM has no answer, though [`Instr::mem_access`] has. Only [`Instr::base_offset_width`] says this.
    #[error("declined by LLVM")]
    DeclinedByLlvm,
    /// The opcode comes from a facts file, and no rule is sure of its address.
    #[error("no rule knows the opcode")]
    NoRule,
}

/// An access as LLVM's `getMemOperandsWithOffsetWidth` sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BaseOffsetWidth {
    /// The operands that the offset is from. Only AMDGPU has other than one.
    pub bases: Positions,
    /// Bytes from the bases.
    pub offset: i64,
    /// Whether the offset is multiplied by `vscale`.
    pub scalable: bool,
    /// LLVM's width, which on AMDGPU is that of the data register.
    pub width: Option<MemSize>,
}

impl BaseOffsetWidth {
    /// An answer with an offset that is not scalable.
    pub fn new(bases: Positions, offset: i64, width: Option<MemSize>) -> Self {
        Self { bases, offset, scalable: false, width }
    }
}

/// A spill or a reload: a whole register stored to, or loaded from, the start of a stack object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackSlotAccess {
    /// The object.
    pub slot: FrameIndex,
    /// The position of the register.
    pub register: usize,
    /// The bytes that move.
    pub width: Option<MemSize>,
}

impl StackSlotAccess {
    /// An answer about the register at the position `register`.
    pub fn new(slot: FrameIndex, register: usize, width: Option<MemSize>) -> Self {
        Self { slot, register, width }
    }
}

/// A run of neighbouring accesses that a scheduler would keep together. It holds the `ClusterSize` and
/// `NumBytes` arguments of LLVM's `shouldClusterMemOps`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cluster {
    /// How many accesses it would have.
    pub accesses: u32,
    /// The sum of their widths.
    pub bytes: u64,
    /// Whether the memory operands of the two accesses have the same underlying object in the IR.
    pub one_object: bool,
}

impl Cluster {
    /// A run of `accesses` that move `bytes` in all.
    pub fn new(accesses: u32, bytes: u64) -> Self {
        Self { accesses, bytes, one_object: false }
    }

    /// The same run, with what an analysis of the IR's pointers has found.
    pub fn in_one_object(self, one_object: bool) -> Self {
        Self { one_object, ..self }
    }
}

/// A target's side of the memory queries. Ask them through these methods of [`Instr`], which add what holds
/// on every target:
///
/// | Query | Answer |
/// |---|---|
/// | [`Instr::mem_access`] | The whole address and extent |
/// | [`Instr::base_offset_width`] | Bases, offset and width, where LLVM has them |
/// | [`Instr::is_trivially_disjoint`] | Whether two accesses need no order |
/// | [`Instr::should_cluster`] | Whether a scheduler should keep two together |
/// | [`Instr::stack_slot_load`], [`Instr::stack_slot_store`] | The slot and register of a reload or a spill |
pub trait MemoryHooks {
    /// See [`Instr::mem_access`].
    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer>;

    /// See [`Instr::base_offset_width`], which works out the reason for `None`. In LLVM this is
    /// `TargetInstrInfo::getMemOperandsWithOffsetWidth`.
    #[doc(alias = "getMemOperandsWithOffsetWidth")]
    fn base_offset_width(&self, instr: Instr<'_>) -> Option<BaseOffsetWidth> {
        let _ = instr;
        None
    }

    /// See [`Instr::is_trivially_disjoint`], which asks only about unordered accesses without side effects.
    /// In LLVM this is `TargetInstrInfo::areMemAccessesTriviallyDisjoint`.
    #[doc(alias = "areMemAccessesTriviallyDisjoint")]
    fn trivially_disjoint(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        let _ = (a, b);
        false
    }

    /// See [`Instr::should_cluster`]. In LLVM this is `TargetInstrInfo::shouldClusterMemOps`.
    #[doc(alias = "shouldClusterMemOps")]
    fn should_cluster(&self, first: Instr<'_>, second: Instr<'_>, cluster: Cluster) -> bool {
        let _ = (first, second, cluster);
        false
    }

    /// See [`Instr::stack_slot_load`] and [`Instr::stack_slot_store`]. In LLVM this is `isLoadFromStackSlot`
    /// and `isStoreToStackSlot`.
    #[doc(alias("isLoadFromStackSlot", "isStoreToStackSlot"))]
    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        let _ = instr;
        None
    }

    /// Whether two accesses with several base operands combine them in the same way, so that equal bases give
    /// equal addresses. On AMDGPU, a MUBUF access with `OFFEN` and one with `IDXEN` do not.
    #[doc(hidden)]
    fn combine_bases_alike(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        let _ = (a, b);
        true
    }

    /// A key that is equal for loads or stores that differ only in their addressing mode. It is given only
    /// for an access whose operands are its data and then its address.
    #[doc(hidden)]
    fn access_family(&self, instr: Instr<'_>) -> Option<(bool, &'static str)> {
        let _ = instr;
        None
    }

    /// The first result as a sum of scaled registers and a constant, if the instruction is arithmetic that
    /// can fold into an addressing mode.
    #[doc(hidden)]
    fn as_sum(&self, instr: Instr<'_>) -> Option<RegisterSum> {
        let _ = instr;
        None
    }
}

/// Scaled registers and a constant, added with wrap-around.
#[doc(hidden)]
pub struct RegisterSum {
    pub terms: SmallVec<[IndexRegister; 2]>,
    pub constant: i64,
    /// Whether it is a sum only under a promise, such as that the terms have no bit in common.
    pub needs_promise: bool,
}

/// The memory queries. Each takes any instruction, however malformed, and none panics.
impl Instr<'_> {
    /// The whole address and extent of the access, or why there is none. [`MemAccess::describe`] puts it in words.
    pub fn mem_access(self) -> Result<MemAccess, NoAnswer> {
        self.function().target().mem_access(self)
    }

    /// The access as bases, an offset and a width, for exactly the instructions that LLVM's
    /// `getMemOperandsWithOffsetWidth` answers for. Passes use this query, so that they decide as llc does.
    #[doc(alias = "getMemOperandsWithOffsetWidth")]
    pub fn base_offset_width(self) -> Result<BaseOffsetWidth, NoAnswer> {
        self.function().target().base_offset_width(self).ok_or_else(|| match self.mem_access() {
            Err(reason) => reason,
            Ok(access) if access.index.is_some() || access.symbol.is_some() || access.bases.is_empty() => {
                NoAnswer::NotBasePlusOffset
            }
            Ok(_) => NoAnswer::DeclinedByLlvm,
        })
    }

    /// Whether the operands alone show that the two accesses need no order, by LLVM's rules. In LLVM this is
    /// `TargetInstrInfo::areMemAccessesTriviallyDisjoint`.
    ///
    /// A register is taken to hold one value at both instructions, as it does in SSA form and
    /// wherever a dependence on that register does not already order them. Volatile and atomic
    /// accesses, and those of different functions, are never disjoint.
    #[doc(alias = "areMemAccessesTriviallyDisjoint")]
    pub fn is_trivially_disjoint(self, other: Instr<'_>) -> bool {
        let is_plain = |instr: Instr<'_>| {
            instr.may_load_or_store() && !instr.has_side_effects() && !instr.has_ordered_memory_ref()
        };
        self.shares_function(other)
            && is_plain(self)
            && is_plain(other)
            && self.function().target().trivially_disjoint(self, other)
    }

    /// Whether a scheduler should put `next` right after this access, which has the lower offset, when that
    /// would make `cluster`. In LLVM this is `TargetInstrInfo::shouldClusterMemOps`.
    #[doc(alias = "shouldClusterMemOps")]
    pub fn should_cluster(self, next: Instr<'_>, cluster: Cluster) -> bool {
        self.shares_function(next) && self.function().target().should_cluster(self, next, cluster)
    }

    /// The slot and the register, if this is a reload. In LLVM this is
    /// `TargetInstrInfo::isLoadFromStackSlot`.
    #[doc(alias = "isLoadFromStackSlot")]
    pub fn stack_slot_load(self) -> Option<StackSlotAccess> {
        self.function().target().stack_slot_access(self).filter(|_| self.may_load())
    }

    /// The slot and the register, if this is a spill. In LLVM this is `TargetInstrInfo::isStoreToStackSlot`.
    #[doc(alias = "isStoreToStackSlot")]
    pub fn stack_slot_store(self) -> Option<StackSlotAccess> {
        self.function().target().stack_slot_access(self).filter(|_| !self.may_load())
    }

    fn shares_function(self, other: Instr<'_>) -> bool {
        std::ptr::eq(self.function(), other.function())
    }
}
