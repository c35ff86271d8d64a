//! The operands of an instruction.

use super::FrameIndex;
use crate::{BlockId, LaneMask, Name, PhysReg, RegMaskId, SubRegIdx, VReg};

/// A physical or virtual register, or `$noreg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "Register")]
pub struct Reg(u32);

impl Reg {
    /// `$noreg`.
    pub const NONE: Self = Self(0);
    const VIRTUAL: u32 = 1 << 31;

    /// The register, if it is virtual.
    #[inline]
    pub fn virt(self) -> Option<VReg> {
        self.is_virtual().then_some(VReg(self.0 & !Self::VIRTUAL))
    }

    /// The register, if it is physical and not `$noreg`.
    #[inline]
    pub fn phys(self) -> Option<PhysReg> {
        self.is_physical().then_some(PhysReg(self.0 as u16))
    }

    /// Whether this is a virtual register.
    #[inline]
    pub const fn is_virtual(self) -> bool {
        self.0 & Self::VIRTUAL != 0
    }

    /// Whether this is a physical register other than `$noreg`.
    #[inline]
    pub const fn is_physical(self) -> bool {
        self.0 as i32 > 0
    }

    /// Whether this is `$noreg`.
    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }
}

impl From<VReg> for Reg {
    #[inline]
    fn from(reg: VReg) -> Self {
        Self(reg.0 | Self::VIRTUAL)
    }
}

impl From<PhysReg> for Reg {
    #[inline]
    fn from(reg: PhysReg) -> Self {
        Self(u32::from(reg.0))
    }
}

impl PartialEq<PhysReg> for Reg {
    #[inline]
    fn eq(&self, other: &PhysReg) -> bool {
        *self == Self::from(*other)
    }
}

impl PartialEq<VReg> for Reg {
    #[inline]
    fn eq(&self, other: &VReg) -> bool {
        *self == Self::from(*other)
    }
}

bitflags::bitflags! {
    /// The flags of a register operand, such as `implicit`, `killed` and `undef`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[doc(alias = "RegState")]
    pub struct RegFlags: u16 {
        /// Written, not read.
        const DEF = 1;
        /// Not among the opcode's explicit operands.
        const IMPLICIT = 1 << 1;
        /// A definition that nothing reads.
        const DEAD = 1 << 2;
        /// The last use of the value.
        const KILL = 1 << 3;
        /// The value read does not matter.
        const UNDEF = 1 << 4;
        /// Reads a value defined inside the same bundle.
        const INTERNAL = 1 << 5;
        /// Written before the instruction has read all its inputs.
        const EARLY_CLOBBER = 1 << 6;
        /// Read only by debug info.
        const DEBUG = 1 << 7;
        /// A physical register that later passes may change.
        const RENAMABLE = 1 << 8;
    }
}

/// A register that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegOperand {
    /// The register.
    pub reg: Reg,
    /// The subregister index, or [`SubRegIdx::NONE`].
    pub sub_reg: SubRegIdx,
    /// How it is used.
    pub flags: RegFlags,
    /// The position of the operand tied to this one, plus one.
    pub(crate) tied: u16,
}

macro_rules! flag_tests {
    ($($name:ident $flag:ident)*) => {$(
        #[doc = concat!("Whether the operand has [`RegFlags::", stringify!($flag), "`].")]
        #[inline]
        pub const fn $name(self) -> bool {
            self.flags.contains(RegFlags::$flag)
        }
    )*};
}

impl RegOperand {
    /// An operand of the whole register.
    #[inline]
    pub fn new(reg: impl Into<Reg>, flags: RegFlags) -> Self {
        Self { reg: reg.into(), sub_reg: SubRegIdx::NONE, flags, tied: 0 }
    }

    /// The same operand, with a subregister index.
    #[inline]
    pub fn with_sub_reg(self, sub_reg: SubRegIdx) -> Self {
        Self { sub_reg, ..self }
    }

    flag_tests! {
        is_def DEF is_implicit IMPLICIT is_dead DEAD is_kill KILL is_undef UNDEF is_internal INTERNAL
        is_early_clobber EARLY_CLOBBER is_debug DEBUG is_renamable RENAMABLE
    }

    /// Whether the operand is not a definition.
    #[inline]
    pub const fn is_use(self) -> bool {
        !self.is_def()
    }

    /// Whether the register's earlier value matters: a use, or a definition of only a subregister.
    #[inline]
    pub const fn reads(self) -> bool {
        !self.is_undef() && !self.is_internal() && (self.is_use() || self.sub_reg.is_part())
    }

    /// The position of the operand that must be in the same register.
    #[inline]
    pub fn tied_to(self) -> Option<usize> {
        usize::from(self.tied).checked_sub(1)
    }
}

/// The target's relocation and encoding flags of an operand.
pub type TargetFlags = u16;

/// What a [`SymbolOperand`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SymbolKind {
    /// `@name`; the id is the name as written after the sigil.
    Global,
    /// `&name`; the id is the name as written after the sigil.
    External,
    /// `<mcsymbol name>`; the id is the name.
    McSymbol,
    /// `blockaddress(@f, %ir-block.b)`; the id is the text in the brackets.
    BlockAddress,
    /// `%const.N`; the id is N.
    ConstantPool,
    /// `%jump-table.N`; the id is N.
    JumpTable,
    /// `target-index(name)`; the id is the target's number for it.
    TargetIndex,
}

/// An address that the linker or a later pass fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolOperand {
    /// What is named.
    pub kind: SymbolKind,
    /// A [`Name`] or a number, as the kind says.
    pub id: u32,
    /// Bytes added to the address.
    pub offset: i64,
    /// Which part of the address, or which relocation.
    pub flags: TargetFlags,
}

impl SymbolOperand {
    /// The name, for the kinds that have one.
    pub fn name(self) -> Option<Name> {
        use SymbolKind::{BlockAddress, External, Global, McSymbol};
        matches!(self.kind, Global | External | McSymbol | BlockAddress).then_some(Name(self.id))
    }
}

/// A set of physical registers; [`MachineFunction::mask_clobbers`](super::MachineFunction::mask_clobbers) tests it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RegMask {
    /// One that the target names.
    Named(RegMaskId),
    /// One that the function holds.
    Custom(u32),
    /// `<regmask>`, which llc prints for a mask without a name. It preserves nothing.
    Unnamed,
}

/// The operands that are kept as their canonical text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LiteralKind {
    /// `i32 7`
    TypedInt,
    /// `float 1.000000e+00`
    Float,
    /// `!7` or `!DIExpression()`
    Metadata,
    /// `def_cfa_offset 16`
    Cfi,
    /// `intrinsic(@llvm.trap)`
    Intrinsic,
    /// `intpred(eq)` or `floatpred(oeq)`
    Predicate,
    /// `shufflemask(0, undef)`
    ShuffleMask,
    /// An operand of an opaque instruction that rllc does not know.
    Opaque,
}

/// One operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "MachineOperand")]
pub enum Operand {
    /// A register.
    Reg(RegOperand),
    /// An integer. Sub-register indices (`%subreg.name`) are integers too.
    Imm(i64, TargetFlags),
    /// A block.
    Block(BlockId, TargetFlags),
    /// A stack object.
    FrameIndex(FrameIndex, TargetFlags),
    /// A symbolic address.
    Symbol(SymbolOperand),
    /// The registers that a call preserves.
    RegMask(RegMask),
    /// The registers that are live after a patch point.
    LiveOut(RegMask),
    /// A constant that passes need not look into, with its whole text.
    Literal(LiteralKind, Name),
    /// `dbg-instr-ref(instruction, operand)`
    DebugInstrRef(u32, u32),
    /// `lanemask(0x…)`
    LaneMask(LaneMask),
}

impl Operand {
    /// An explicit use.
    #[inline]
    pub fn use_of(reg: impl Into<Reg>) -> Self {
        Self::Reg(RegOperand::new(reg, RegFlags::empty()))
    }

    /// An explicit definition.
    #[inline]
    pub fn def_of(reg: impl Into<Reg>) -> Self {
        Self::Reg(RegOperand::new(reg, RegFlags::DEF))
    }

    /// The register operand, if this is one.
    #[inline]
    pub fn as_reg(&self) -> Option<RegOperand> {
        if let Self::Reg(operand) = *self { Some(operand) } else { None }
    }

    /// The register, which may be `$noreg`, if this is a register operand.
    #[inline]
    pub fn reg(&self) -> Option<Reg> {
        Some(self.as_reg()?.reg)
    }

    /// The virtual register, if this is one.
    #[inline]
    pub fn vreg(&self) -> Option<VReg> {
        self.reg()?.virt()
    }

    /// The integer, if this is one.
    #[inline]
    pub fn imm(&self) -> Option<i64> {
        if let Self::Imm(value, _) = *self { Some(value) } else { None }
    }

    /// The block, if this is one.
    #[inline]
    pub fn block(&self) -> Option<BlockId> {
        if let Self::Block(block, _) = *self { Some(block) } else { None }
    }

    /// The stack object, if this is one.
    #[inline]
    pub fn frame_index(&self) -> Option<FrameIndex> {
        if let Self::FrameIndex(index, _) = *self { Some(index) } else { None }
    }

    /// The symbolic address, if this is one.
    #[inline]
    pub fn symbol(&self) -> Option<SymbolOperand> {
        if let Self::Symbol(symbol) = *self { Some(symbol) } else { None }
    }

    /// The preserved registers, if this is a call's mask.
    #[inline]
    pub fn reg_mask(&self) -> Option<RegMask> {
        if let Self::RegMask(mask) = *self { Some(mask) } else { None }
    }

    /// Whether this is an implicit register operand.
    #[inline]
    pub fn is_implicit(&self) -> bool {
        self.as_reg().is_some_and(RegOperand::is_implicit)
    }

    /// The target's flags, or 0.
    #[inline]
    pub fn target_flags(&self) -> TargetFlags {
        match *self {
            Self::Imm(_, flags) | Self::Block(_, flags) | Self::FrameIndex(_, flags) => flags,
            Self::Symbol(symbol) => symbol.flags,
            _ => 0,
        }
    }

    /// Whether two operands of one function mean the same, whatever their liveness flags.
    #[inline]
    pub fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Reg(a), Self::Reg(b)) => {
                a.reg == b.reg && a.sub_reg == b.sub_reg && a.is_def() == b.is_def()
            }
            _ => self == other,
        }
    }
}

impl From<RegOperand> for Operand {
    #[inline]
    fn from(operand: RegOperand) -> Self {
        Self::Reg(operand)
    }
}

impl From<i64> for Operand {
    #[inline]
    fn from(value: i64) -> Self {
        Self::Imm(value, 0)
    }
}

impl From<BlockId> for Operand {
    #[inline]
    fn from(block: BlockId) -> Self {
        Self::Block(block, 0)
    }
}

#[test]
fn an_operand_fills_three_words() {
    assert_eq!(size_of::<Operand>(), 24);
}
