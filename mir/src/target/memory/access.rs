//! The answer of the general memory query.

use smallvec::SmallVec;

use crate::MemSize;

/// Where an instruction reads or writes.
///
/// The address is the sum of the [`bases`](Self::bases), the scaled [`index`](Self::index), the
/// [`symbol`](Self::symbol) and the [`offset`](Self::offset), with the values that registers
/// have before the instruction. Operands are named by position: from 0, definitions included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemAccess {
    /// Whether the address is read.
    pub loads: bool,
    /// Whether the address is written.
    pub stores: bool,
    /// The base registers and frame indices. An absolute address has none, and a register that reads as zero
    /// is left out.
    pub bases: Positions,
    /// A register that is scaled and added.
    pub index: Option<IndexRegister>,
    /// A symbolic operand. Its target flags say which part of the symbol's address is meant, and
    /// its own offset is counted in [`offset`](Self::offset).
    pub symbol: Option<usize>,
    /// A constant number of bytes.
    pub offset: i64,
    /// Whether the offset is multiplied by `vscale`.
    pub scalable: bool,
    /// How many bytes are touched, if that is known.
    pub width: Option<MemSize>,
    /// Whether the width comes from the `MachineMemOperand`, because the opcode does not fix it.
    pub width_is_stated: bool,
    /// How the bytes lie around the address.
    pub footprint: Footprint,
    /// The change that the instruction makes to its base.
    pub write_back: Option<WriteBack>,
    /// An X86 segment register that the address is inside.
    pub segment: Option<usize>,
    /// The address space that the opcode or the segment fixes, or else that of the memory operands.
    pub address_space: Option<u32>,
    /// Whether memory elsewhere is touched too, as by a copy from memory to memory.
    pub touches_more: bool,
}

/// A list of operand indices. It dereferences to a slice.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Positions(SmallVec<[usize; 3]>);

impl Positions {
    /// Adds a position.
    pub fn push(&mut self, position: usize) {
        self.0.push(position);
    }
}

impl std::ops::Deref for Positions {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl FromIterator<usize> for Positions {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> Self {
        Self(positions.into_iter().collect())
    }
}

impl<const N: usize> PartialEq<[usize; N]> for Positions {
    fn eq(&self, other: &[usize; N]) -> bool {
        **self == *other
    }
}

impl std::fmt::Debug for Positions {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(out)
    }
}

/// The scaled register of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexRegister {
    /// The register's position.
    pub operand: usize,
    /// What it is multiplied by; -1 if it is subtracted.
    pub scale: i64,
    /// How it is widened first.
    pub extension: Extension,
}

impl IndexRegister {
    /// The register at the position `operand`, widened and then multiplied by `scale`.
    pub fn new(operand: usize, scale: i64, extension: Extension) -> Self {
        Self { operand, scale, extension }
    }
}

/// How an index register is widened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extension {
    /// It is used whole.
    None,
    /// Its low 32 bits are signed.
    Signed32,
    /// Its low 32 bits are unsigned.
    Unsigned32,
}

/// How the bytes of an access lie around its address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Footprint {
    /// All of the width, from the address up.
    #[default]
    Whole,
    /// Some or none of those bytes, as a mask, a predicate or a length decides.
    Part,
    /// Half of the width at the offset, and half at another.
    Halves {
        /// The offset of the second half, from the same bases.
        second_offset: i64,
    },
    /// At most the width, from the address rounded down to a multiple of the width.
    AlignedDown,
    /// A base or the index is a vector, and each lane touches the width at its own address.
    PerLane,
    /// One access of the width for each element, with the stride in a register.
    Strided {
        /// The register's position.
        stride: usize,
    },
    /// The operands decide the place, but it is not their sum: a texel, a cache line, a symbol's
    /// entry in a table, a bit-reversed address.
    Derived,
}

/// The update that a pre-indexed or post-indexed access makes to its base register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WriteBack {
    /// Whether the access is pre-indexed, and so uses the new value. The step is then part of the address
    /// already.
    pub before: bool,
    /// What is added to the base.
    pub step: Step,
    /// The definition that gets the new value, if an operand shows it.
    pub result: Option<usize>,
}

impl WriteBack {
    /// A write-back with each of its fields.
    pub fn new(before: bool, step: Step, result: Option<usize>) -> Self {
        Self { before, step, result }
    }
}

/// What a write-back adds to the base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// A constant.
    Bytes(i64),
    /// The register at a position.
    Register(usize),
    /// Something else: a step that wraps around a buffer, follows a direction flag, or is a symbol.
    Other,
}
