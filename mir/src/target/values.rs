//! What a target says of the bits that registers hold, and of instructions that are one operation in two
//! forms. The equivalence checker rests on these, so a hook that is in doubt keeps to its default.

use crate::subtarget::Subtarget;
use crate::{ExecChange, Form, Instr, PhysReg, Reg};

/// What a write of a subregister does to the higher bits of the register around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum UpperBits {
    Kept,
    Zeroed,
    /// They depend on the instruction and its inputs.
    Unknown,
}

/// A plain load or store of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Transfer {
    /// The register's position.
    pub register: usize,
    /// A number that a store and a load must share, where a register's bytes can lie in several orders.
    pub byte_order: u8,
}

impl Transfer {
    /// A transfer in the usual order of bytes.
    pub fn of(register: usize) -> Self {
        Self { register, byte_order: 0 }
    }
}

/// The register form of an instruction that has a memory operand folded into it.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Unfolded<'f> {
    /// It names the given register where the instruction reads or writes memory.
    pub form: Form<'f>,
    /// The alignment in bytes without which the instruction traps.
    pub alignment: u64,
}

/// The hooks that say which bits an instruction writes, and which other forms compute the same.
#[doc(hidden)]
pub trait ValueHooks {
    /// What happens above `reg` when one of the target's own instructions defines it explicitly. Without an
    /// instruction, what all such instructions have in common.
    fn upper_bits(&self, _subtarget: &Subtarget, _reg: PhysReg, _instr: Option<Instr<'_>>) -> UpperBits {
        UpperBits::Unknown
    }

    /// Whether [`Self::upper_bits`] also holds of the registers that the opcode defines implicitly.
    fn writes_implicit_results_alike(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// The value of a register that always reads the same.
    fn fixed_value(&self, _reg: PhysReg) -> Option<i64> {
        None
    }

    /// Whether copies, spills and reloads move a register's bits unchanged, lowest first, even between register
    /// files or in different widths.
    fn holds_plain_bits(&self, _subtarget: &Subtarget, _reg: PhysReg) -> bool {
        false
    }

    /// What the instruction moves, if it always and only moves a register to or from memory, as a spill or a
    /// reload does. LLVM's `isLoadFromStackSlot` also accepts predicated and atomic accesses.
    fn transfer(&self, _instr: Instr<'_>) -> Option<Transfer> {
        None
    }

    /// The position of the source, if the instruction does what a `COPY` does, but for the bits above its result.
    /// `moved_operand` also accepts moves that drop bits.
    fn copied_operand(&self, _form: &Form<'_>) -> Option<usize> {
        None
    }

    /// The position of an operand that the first result equals, because of the instructions above it in its block.
    fn unchanged_operand(&self, _instr: Instr<'_>) -> Option<usize> {
        None
    }

    /// The instruction with `memory` in place of its address. In LLVM this is
    /// `TargetInstrInfo::unfoldMemoryOperand`.
    #[doc(alias = "unfoldMemoryOperand")]
    fn unfold<'f>(&self, _instr: Instr<'f>, _memory: Reg) -> Option<Unfolded<'f>> {
        None
    }

    /// A form of another opcode that may stand for this one, though perhaps not the other way round.
    fn restate<'f>(&self, _form: &Form<'f>) -> Option<Form<'f>> {
        None
    }

    /// The first result, if it is a constant.
    fn constant_result(&self, _form: &Form<'_>) -> Option<i64> {
        None
    }

    /// Whether the callee or the linker gives a register back that the call reads, as the function got it.
    /// A TOC pointer is such a one.
    fn is_restored_after(&self, _call: Instr<'_>, _reg: PhysReg) -> bool {
        false
    }

    /// Whether the caller points a register at the linker's table of addresses.
    fn is_table_pointer(&self, _reg: PhysReg) -> bool {
        false
    }

    /// Like `exec_change`, but it also knows the instructions that structured control flow is lowered to.
    fn structured_exec_change(&self, _instr: Instr<'_>) -> Option<ExecChange> {
        None
    }

    /// The register that gets the old execution mask from an instruction that changes it.
    fn exec_mask_saved_in(&self, _instr: Instr<'_>) -> Option<Reg> {
        None
    }

    /// The register that an instruction copies to the execution mask.
    fn restored_exec_mask(&self, _instr: Instr<'_>) -> Option<Reg> {
        None
    }

    /// The register that says which lanes are on.
    fn exec_mask(&self) -> Option<PhysReg> {
        None
    }

    /// Whether a result can depend on what vector registers hold in lanes that are off.
    fn reads_inactive_lanes(&self, _instr: Instr<'_>) -> bool {
        false
    }
}
