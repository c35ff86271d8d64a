//! Opcodes and their operands.

use zerocopy::{FromBytes, Immutable};

use super::{Blob, IdNames, Lists, TargetFacts, id_names, present};
use crate::{Opcode, PhysReg};

bitflags::bitflags! {
    /// What an opcode does, with the names and bit positions of LLVM's `MCID` flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct OpcodeFlags: u64 {
        const PRE_ISEL = 1 << 0;
        const VARIADIC = 1 << 1;
        const HAS_OPTIONAL_DEF = 1 << 2;
        const PSEUDO = 1 << 3;
        const META = 1 << 4;
        const RETURN = 1 << 5;
        const EH_SCOPE_RETURN = 1 << 6;
        const CALL = 1 << 7;
        const BARRIER = 1 << 8;
        const TERMINATOR = 1 << 9;
        const BRANCH = 1 << 10;
        const INDIRECT_BRANCH = 1 << 11;
        const COMPARE = 1 << 12;
        const MOVE_IMM = 1 << 13;
        const MOVE_REG = 1 << 14;
        const BITCAST = 1 << 15;
        const SELECT = 1 << 16;
        const DELAY_SLOT = 1 << 17;
        const FOLDABLE_AS_LOAD = 1 << 18;
        const MAY_LOAD = 1 << 19;
        const MAY_STORE = 1 << 20;
        const MAY_RAISE_FP_EXCEPTION = 1 << 21;
        const PREDICABLE = 1 << 22;
        const NOT_DUPLICABLE = 1 << 23;
        const UNMODELED_SIDE_EFFECTS = 1 << 24;
        const COMMUTABLE = 1 << 25;
        const CONVERTIBLE_TO_3_ADDR = 1 << 26;
        const USES_CUSTOM_INSERTER = 1 << 27;
        const HAS_POST_ISEL_HOOK = 1 << 28;
        const REMATERIALIZABLE = 1 << 29;
        const CHEAP_AS_A_MOVE = 1 << 30;
        const EXTRA_SRC_REG_ALLOC_REQ = 1 << 31;
        const EXTRA_DEF_REG_ALLOC_REQ = 1 << 32;
        const REG_SEQUENCE = 1 << 33;
        const EXTRACT_SUBREG = 1 << 34;
        const INSERT_SUBREG = 1 << 35;
        const CONVERGENT = 1 << 36;
        const ADD = 1 << 37;
        const TRAP = 1 << 38;
        const VARIADIC_OPS_ARE_DEFS = 1 << 39;
        const AUTHENTICATED = 1 << 40;
    }
}

/// The fixed description of an opcode. In LLVM this is `MCInstrDesc`.
#[doc(alias = "MCInstrDesc")]
#[derive(Debug, FromBytes, Immutable)]
#[repr(C)]
pub struct OpcodeDesc {
    flags: u64,
    ts_flags: u64,
    operand_list: u16,
    implicit_use_list: u16,
    implicit_def_list: u16,
    sched_class: u16,
    num_operands: u16,
    num_defs: u16,
    size: u32,
}

static UNKNOWN_OPCODE: OpcodeDesc = OpcodeDesc {
    flags: OpcodeFlags::UNMODELED_SIDE_EFFECTS.union(OpcodeFlags::VARIADIC).bits(),
    ts_flags: 0,
    operand_list: super::ABSENT,
    implicit_use_list: super::ABSENT,
    implicit_def_list: super::ABSENT,
    sched_class: 0,
    num_operands: 0,
    num_defs: 0,
    size: 0,
};

impl OpcodeDesc {
    /// The target-independent flags.
    #[inline]
    pub fn flags(&self) -> OpcodeFlags {
        OpcodeFlags::from_bits_retain(self.flags)
    }

    /// The target's own flags, laid out as in LLVM 22's `TSFlags`.
    #[inline]
    pub fn ts_flags(&self) -> u64 {
        self.ts_flags
    }

    /// How many explicit operands it declares, definitions included.
    #[inline]
    pub fn num_operands(&self) -> usize {
        self.num_operands.into()
    }

    /// How many of the declared operands are definitions. They come first.
    #[inline]
    pub fn num_defs(&self) -> usize {
        self.num_defs.into()
    }

    /// The scheduling class, in LLVM's numbering.
    #[inline]
    pub fn sched_class(&self) -> usize {
        self.sched_class.into()
    }

    /// The length of the encoding in bytes, or 0 if the table does not fix it.
    #[inline]
    pub fn size(&self) -> usize {
        self.size as usize
    }
}

/// The name of an operand, such as `vaddr`. Only AMDGPU names its operands. In LLVM this is `AMDGPU::OpName`.
#[doc(alias = "OpName")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperandName(pub u16);

/// The description of one declared operand. Its register class depends on the `HwMode`, so the subtarget
/// gives that. In LLVM this is `MCOperandInfo`.
#[doc(alias = "MCOperandInfo")]
#[derive(Debug, FromBytes, Immutable)]
#[repr(C)]
pub struct OperandDesc {
    class: u16,
    tied_to: u16,
    name: u16,
    flags: u8,
    operand_type: u8,
}

impl OperandDesc {
    /// The [`operand_type`](Self::operand_type) of an operand of which nothing is said.
    pub const UNKNOWN: u8 = 0;
    /// An immediate.
    pub const IMMEDIATE: u8 = 1;
    /// A register.
    pub const REGISTER: u8 = 2;
    /// A part of an address.
    pub const MEMORY: u8 = 3;
    /// A target relative to the program counter.
    pub const PC_RELATIVE: u8 = 4;
    const FIRST_GENERIC: u8 = 6;
    /// The immediate of a generic instruction. Larger types are the target's own.
    pub const GENERIC_IMMEDIATE: u8 = 12;

    const CLASS_BY_MODE: u8 = 1;
    const OPTIONAL_DEF: u8 = 4;
    const EARLY_CLOBBER: u8 = 16;

    /// LLVM's `MCOI::OperandType`, or one of the target's own operand types.
    #[inline]
    pub fn operand_type(&self) -> u8 {
        self.operand_type
    }

    /// The definition that this use must share a register with.
    #[inline]
    pub fn tied_to(&self) -> Option<usize> {
        present(self.tied_to).map(usize::from)
    }

    /// Whether the definition is written before the uses are read.
    #[inline]
    pub fn is_early_clobber(&self) -> bool {
        self.flags & Self::EARLY_CLOBBER != 0
    }

    /// Whether the operand is a definition that may be `$noreg`.
    #[inline]
    pub fn is_optional_def(&self) -> bool {
        self.flags & Self::OPTIONAL_DEF != 0
    }

    /// Which of a generic instruction's types the operand has.
    #[inline]
    pub fn generic_type_index(&self) -> Option<usize> {
        (Self::FIRST_GENERIC..Self::GENERIC_IMMEDIATE)
            .contains(&self.operand_type)
            .then(|| usize::from(self.operand_type - Self::FIRST_GENERIC))
    }

    /// The operand's name.
    #[inline]
    pub fn name(&self) -> Option<OperandName> {
        present(self.name).map(OperandName)
    }

    /// The register class's number, given the classes that the `HwMode` picks.
    #[inline]
    pub(crate) fn class(&self, by_mode: &[u16]) -> Option<u16> {
        if self.flags & Self::CLASS_BY_MODE == 0 {
            return present(self.class);
        }
        present(*by_mode.get(usize::from(self.class))?)
    }
}

pub(super) struct Tables {
    names: IdNames,
    operand_names: IdNames,
    descs: &'static [OpcodeDesc],
    operands: Lists<OperandDesc>,
    implicit: Lists<PhysReg>,
}

impl Tables {
    pub(super) fn new(blob: Blob, built_in: Option<Blob>) -> Self {
        Self {
            names: id_names!(blob, built_in, "opcode"),
            operand_names: id_names!(blob, built_in, "operand"),
            descs: blob.table("opcodes"),
            operands: blob.lists("operands"),
            implicit: blob.lists("implicit"),
        }
    }
}

impl TargetFacts {
    /// One more than the highest opcode.
    pub fn opcode_count(&self) -> usize {
        self.opcodes.descs.len()
    }

    /// Every opcode.
    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> + Clone + use<> {
        self.opcodes.names.ids().map(|id| Opcode(id as u32))
    }

    /// Whether a built-in opcode is one that this LLVM lacks, or defines otherwise.
    pub fn lacks_opcode(&self, opcode: Opcode) -> bool {
        self.opcodes.names.is_gap(opcode.index())
    }

    /// Whether the built-in facts have this opcode, with the same operands. Code that goes by an opcode's name
    /// may assume its operands only then.
    #[inline]
    pub fn is_built_in_opcode(&self, opcode: Opcode) -> bool {
        !self.opcodes.names.is_added(opcode.index())
    }

    /// The built-in opcode of the same name, whatever its operands, or else `opcode`. A hook that restricts
    /// what may be done to an instruction matches this, so that other operands do not lift the restriction.
    #[inline]
    pub fn namesake(&self, opcode: Opcode) -> Opcode {
        Opcode(self.opcodes.names.namesake(opcode.index()) as u32)
    }

    /// The spelling of an operand's name.
    pub fn operand_name(&self, name: OperandName) -> &'static str {
        self.opcodes.operand_names.get(name.0.into())
    }

    /// An opcode's description.
    #[inline]
    pub fn opcode(&self, opcode: Opcode) -> &'static OpcodeDesc {
        self.opcodes.descs.get(opcode.index()).unwrap_or(&UNKNOWN_OPCODE)
    }

    /// An opcode's name.
    #[inline]
    pub fn opcode_name(&self, opcode: Opcode) -> &'static str {
        self.opcodes.names.get(opcode.index())
    }

    /// The opcode with exactly this name.
    #[inline]
    pub fn find_opcode(&self, name: &str) -> Option<Opcode> {
        self.opcodes.names.find(name).map(|index| Opcode(index as u32))
    }

    /// The declared operands, definitions first.
    #[inline]
    pub fn operands(&self, opcode: Opcode) -> &'static [OperandDesc] {
        self.opcodes.operands.get(self.opcode(opcode).operand_list.into())
    }

    /// The implicit uses of the opcode's `MCInstrDesc`.
    #[inline]
    pub fn implicit_uses(&self, opcode: Opcode) -> &'static [PhysReg] {
        self.opcodes.implicit.get(self.opcode(opcode).implicit_use_list.into())
    }

    /// The implicit definitions of the opcode's `MCInstrDesc`.
    #[inline]
    pub fn implicit_defs(&self, opcode: Opcode) -> &'static [PhysReg] {
        self.opcodes.implicit.get(self.opcode(opcode).implicit_def_list.into())
    }

    /// The position of the operand with this name, definitions included. In LLVM this is
    /// `AMDGPU::getNamedOperandIdx`.
    #[doc(alias = "getNamedOperandIdx")]
    #[inline]
    pub fn named_operand(&self, opcode: Opcode, name: OperandName) -> Option<usize> {
        self.operands(opcode).iter().position(|operand| operand.name == name.0)
    }
}
