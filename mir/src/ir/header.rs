//! What a function's YAML keys say, other than its registers and its frame.

use super::VariableInfo;
use crate::{BlockId, InstrId, Name, PhysReg, VReg};

bitflags::bitflags! {
    /// The properties of a function, such as SSA form. MIR has a true-or-false key for each.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[allow(missing_docs)]
    #[doc(alias = "MachineFunctionProperties")]
    pub struct Properties: u32 {
        const EXPOSES_RETURNS_TWICE = 1;
        const LEGALIZED = 1 << 1;
        const REG_BANK_SELECTED = 1 << 2;
        const SELECTED = 1 << 3;
        const FAILED_ISEL = 1 << 4;
        const TRACKS_REG_LIVENESS = 1 << 5;
        const HAS_WIN_CFI = 1 << 6;
        const NO_PHIS = 1 << 7;
        const IS_SSA = 1 << 8;
        const NO_VREGS = 1 << 9;
        const HAS_FAKE_USES = 1 << 10;
        const CALLS_EH_RETURN = 1 << 11;
        const CALLS_UNWIND_INIT = 1 << 12;
        const HAS_EH_CONT_TARGET = 1 << 13;
        const HAS_EH_SCOPES = 1 << 14;
        const HAS_EH_FUNCLETS = 1 << 15;
        const IS_OUTLINED = 1 << 16;
        const DEBUG_INSTR_REF = 1 << 17;
        const FAILS_VERIFICATION = 1 << 18;
        const TRACKS_DEBUG_USER_VALUES = 1 << 19;
        /// No key: every tied use is already in the register of its definition.
        const TIED_OPERANDS_REWRITTEN = 1 << 20;
    }
}

/// A variable that is found in a register's value on entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryValue {
    pub register: PhysReg,
    pub variables: VariableInfo,
}

/// The registers that carry a call's arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite {
    pub call: InstrId,
    pub arguments: Vec<(u16, PhysReg)>,
    pub callee_type_ids: Vec<u64>,
}

/// The global that an indirect call is known to reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CalledGlobal {
    pub call: InstrId,
    pub callee: Name,
    pub flags: u32,
}

/// A redirection of `dbg-instr-ref`s from one numbered operand to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Substitution {
    pub from: (u32, u32),
    pub to: (u32, u32),
    pub sub_reg: u32,
}

/// An entry of the constant pool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    pub value: Name,
    pub alignment: u64,
    pub target_specific: bool,
}

/// How the entries of jump tables are encoded.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum JumpTableKind {
    BlockAddress,
    GpRel64BlockAddress,
    GpRel32BlockAddress,
    LabelDifference32,
    LabelDifference64,
    Inline,
    #[default]
    Custom32,
}

impl JumpTableKind {
    /// The width of an entry.
    pub fn entry_bits(self, pointer_bits: u32) -> u32 {
        match self {
            Self::BlockAddress | Self::Inline => pointer_bits,
            Self::GpRel64BlockAddress | Self::LabelDifference64 => 64,
            Self::GpRel32BlockAddress | Self::LabelDifference32 | Self::Custom32 => 32,
        }
    }
}

/// A function's jump tables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JumpTables {
    pub kind: JumpTableKind,
    pub tables: Vec<Vec<BlockId>>,
}

/// A function's keys, other than its registers and its frame.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub alignment: u64,
    pub properties: Properties,
    /// The argument registers, each with the virtual register that receives it.
    pub live_ins: Vec<(PhysReg, Option<VReg>)>,
    /// The callee-saved registers, where they differ from the calling convention's.
    pub callee_saved: Option<Vec<PhysReg>>,
    pub entry_values: Vec<EntryValue>,
    pub call_sites: Vec<CallSite>,
    pub substitutions: Vec<Substitution>,
    pub constants: Vec<Constant>,
    pub jump_tables: JumpTables,
    /// The definitions of the metadata that the embedded IR lacks, as written.
    pub metadata_nodes: Vec<Name>,
    pub called_globals: Vec<CalledGlobal>,
}
