//! What one instruction does.

use rllc_mir::{BlockId, FrameIndex, Reg, SubRegIdx};

use super::{Rest, TermId, Terms};

/// The effects of an instruction.
///
/// Every term describes the state before the instruction. So the loads come first, whatever their place in the
/// list, then the stops and the other effects on memory, then the writes of registers in their order, and a
/// transfer of control comes last.
#[derive(Clone, Debug, Default)]
pub struct Meaning {
    pub terms: Terms,
    pub effects: Vec<Effect>,
}

/// An action, which happens if its condition is 1 or absent. Loads and writes have no condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub condition: Option<TermId>,
    pub action: Action,
}

/// A register, or a subregister of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegisterRef {
    pub reg: Reg,
    pub sub_reg: SubRegIdx,
}

impl RegisterRef {
    pub fn whole(reg: impl Into<Reg>) -> Self {
        Self { reg: reg.into(), sub_reg: SubRegIdx::NONE }
    }
}

impl From<rllc_mir::RegOperand> for RegisterRef {
    fn from(operand: rllc_mir::RegOperand) -> Self {
        Self { reg: operand.reg, sub_reg: operand.sub_reg }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// A [`Term::Load`](super::Term::Load) happens, even if nothing uses its value.
    Load(TermId),
    Store {
        address: TermId,
        value: TermId,
    },
    /// The destination, the source or the byte, and the length.
    Bulk(BulkMemory, [TermId; 3]),
    Lifetime {
        object: FrameIndex,
        starts: bool,
    },
    /// Writes the whole of a register: a narrower value is padded with undefined bits, and a wider one is cut.
    /// `rest` tells what happens to the other bits of the architectural register that holds it.
    Write {
        register: RegisterRef,
        value: TermId,
        rest: Rest,
    },
    /// Writes some bits of a register, and keeps all others.
    WriteBits {
        register: RegisterRef,
        offset: u32,
        value: TermId,
    },
    Branch(BlockId),
    /// Jumps to the block at an address.
    Jump(TermId),
    /// Calls an address. The link register, the regmask and the results follow from the ABI and the operands.
    Call {
        target: TermId,
        is_tail: bool,
    },
    Return,
    /// The program traps, or else its behaviour is undefined.
    Stop {
        is_trap: bool,
        cause: &'static str,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BulkMemory {
    /// As `memcpy`: the two ranges are the same or disjoint.
    Copy,
    Move,
    Set,
}
