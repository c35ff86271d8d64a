//! Machine functions: arenas of blocks, instructions and registers, read through the views
//! [`Block`] and [`Instr`] and changed only through the methods of [`MachineFunction`].

mod as_written;
mod block;
mod branches;
mod builder;
mod carried;
mod comparison;
mod cse_map;
mod edit_blocks;
mod edit_instrs;
mod edit_operands;
mod expression;
mod frame;
mod function;
mod header;
#[doc(hidden)]
pub mod inline_asm;
mod instr;
mod instr_effects;
mod instr_registers;
mod invariants;
mod layout;
mod low_level_type;
mod mem_operand;
mod names;
mod operand;
mod probability;
mod replace;
mod revision;
mod vregs;

pub use block::{Block, BlockAttributes, IrBlockRef, LiveIn};
#[doc(hidden)]
pub use builder::Builder;
pub(crate) use carried::Carried;
#[doc(hidden)]
pub use comparison::{Comparison, ModuleComparison, ObjectKey};
pub use cse_map::CseMap;
pub use edit_instrs::{NewInstr, Place};
pub(crate) use edit_operands::tie;
#[doc(hidden)]
pub use expression::{Expression, ExpressionTable};
#[doc(hidden)]
pub use frame::{Frame, FrameInfo, SavePoint, StackId, VariableInfo};
pub use frame::{FrameIndex, StackObject, StackObjectKind};
pub use function::MachineFunction;
pub use header::Properties;
#[doc(hidden)]
pub use header::{
    CallSite, CalledGlobal, Constant, EntryValue, Header, JumpTableKind, JumpTables, Substitution,
};
pub use instr::{Instr, InstrAnnotations, InstrFlags};
pub use low_level_type::LowLevelType;
#[doc(hidden)]
pub use low_level_type::ScalarKind;
pub use mem_operand::{AtomicOrdering, MemFlags, MemMetadata, MemOperand, MemPointer, MemSize};
pub use operand::{
    LiteralKind, Operand, Reg, RegFlags, RegMask, RegOperand, SymbolKind, SymbolOperand, TargetFlags,
};
pub use probability::Probability;
#[doc(hidden)]
pub use replace::ExtendedLives;
pub use replace::{ReplaceError, Replacement};
#[doc(hidden)]
pub use revision::Revision;
pub use vregs::{OperandRef, RegConstraint, VRegInfo};

/// Stands for "none" in the links of the arenas.
const NIL: u32 = u32::MAX;
