//! The integers that describe inline assembly and its operands.

use super::Operand;

bitflags::bitflags! {
    /// The second operand of `INLINEASM`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct AsmFlags: u8 {
        const SIDE_EFFECTS = 1;
        const ALIGN_STACK = 1 << 1;
        const INTEL_DIALECT = 1 << 2;
        const MAY_LOAD = 1 << 3;
        const MAY_STORE = 1 << 4;
        const CONVERGENT = 1 << 5;
        const MAY_UNWIND = 1 << 6;
    }
}

/// What a group of operands is to the assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum GroupKind {
    RegUse = 1,
    RegDef,
    #[strum(serialize = "regdef-ec")]
    RegDefEarlyClobber,
    Clobber,
    Imm,
    Mem,
    #[strum(serialize = "mem")]
    Func,
}

/// The integer that stands before each group of operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group(pub u32);

/// The constraint letters of memory groups, by their number.
const MEMORY_CONSTRAINTS: &str = "? es i k m o v A Q R S T Um Un Uq Us Ut Uv Uy X Z ZB ZC Zy p ZQ ZR ZS ZT";

impl Group {
    /// A group of one operand.
    pub fn new(kind: GroupKind) -> Self {
        Self(kind as u32 | 1 << 3)
    }

    /// The group with other bits in a field, if the value fits there.
    fn with_field(self, shift: u32, mask: u32, value: u32) -> Option<Self> {
        (value <= mask).then(|| Self(self.0 & !(mask << shift) | value << shift))
    }

    pub fn with_operand_count(self, count: u32) -> Option<Self> {
        self.with_field(3, 0x1fff, count)
    }

    pub fn tied_to(self, group: u32) -> Option<Self> {
        Self(self.0 | 1 << 31).with_field(16, 0x7fff, group)
    }

    pub fn with_class_number(self, number: usize) -> Option<Self> {
        self.with_field(16, 0x3fff, u32::try_from(number).ok()? + 1)
    }

    pub fn with_memory_constraint(self, letters: &str) -> Option<Self> {
        self.with_field(16, 0x7fff, MEMORY_CONSTRAINTS.split(' ').position(|known| known == letters)? as u32)
    }

    pub(crate) fn foldable(self) -> Self {
        Self(self.0 | 1 << 30)
    }

    pub fn kind(self) -> Option<GroupKind> {
        GroupKind::from_repr(self.0 as usize & 7)
    }

    /// How many operands follow.
    pub fn operand_count(self) -> usize {
        self.0 as usize >> 3 & 0x1fff
    }

    /// The number of the group of definitions that this group of uses is tied to.
    pub fn tied_group(self) -> Option<usize> {
        (self.0 >> 31 != 0).then_some(self.0 as usize >> 16 & 0x7fff)
    }

    /// LLVM's number for the class that the registers must be in.
    pub fn class_number(self) -> Option<usize> {
        let holds_registers =
            self.tied_group().is_none() && !matches!(self.kind(), Some(GroupKind::Imm | GroupKind::Mem));
        ((self.0 >> 16) as u16 & 0x3fff).checked_sub(1).filter(|_| holds_registers).map(usize::from)
    }

    /// Whether the register may be replaced by a stack slot.
    pub fn is_foldable(self) -> bool {
        use GroupKind::{RegDef, RegDefEarlyClobber, RegUse};
        matches!(self.kind(), Some(RegUse | RegDef | RegDefEarlyClobber)) && self.0 >> 30 & 1 != 0
    }

    /// The constraint letter of a memory group.
    pub fn memory_constraint(self) -> Option<&'static str> {
        MEMORY_CONSTRAINTS
            .split(' ')
            .nth(self.0 as usize >> 16 & 0x7fff)
            .filter(|_| self.kind() == Some(GroupKind::Mem))
    }
}

/// The groups of an `INLINEASM`'s operands, each with the position of its integer.
pub fn groups(operands: &[Operand]) -> impl Iterator<Item = (usize, Group)> + '_ {
    let at = |index: usize| Some((index, Group(operands.get(index)?.imm()? as u32)));
    std::iter::successors(at(2), move |&(index, group)| at(index + 1 + group.operand_count()))
}
