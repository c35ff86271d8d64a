//! What one line does with registers and with control, whether it is MIR or assembly.

use std::ops::Range;

use rllc_mir::PhysReg;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Read,
    /// A read by a store into the frame, which may be the save of a callee-saved register.
    Save,
    Write,
    /// A write that keeps some of the register, or must be in the register that the line reads.
    TiedWrite,
    /// It says that a value is there, and does not use it: a live-in, or the operand of a debug value.
    Mention,
    /// Unwind information names the value that the register had on entry.
    Unwind,
    /// An `undef` operand.
    Nothing,
}

impl Role {
    pub fn is_write(self) -> bool {
        matches!(self, Self::Write | Self::TiedWrite)
    }
}

pub(super) struct Access {
    /// Where the source names the register, if it does.
    pub word: Option<Range<u32>>,
    pub reg: PhysReg,
    pub role: Role,
    /// Whether no other register would do.
    pub is_fixed: bool,
}

impl Access {
    pub fn hidden(reg: PhysReg, role: Role) -> Self {
        Self { word: None, reg, role, is_fixed: true }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) enum Clobber {
    #[default]
    Nothing,
    /// What a regmask does not preserve.
    Mask(&'static [u32]),
    Everything,
}

#[derive(Default)]
pub(super) struct Action {
    pub label: Option<String>,
    /// Whether any call may come to this label: it is an EH pad, or the target of an `asm goto`.
    pub is_pad: bool,
    pub accesses: Vec<Access>,
    pub reads_everything: bool,
    pub clobber: Clobber,
    /// Whether the caller gets its callee-saved registers back here.
    pub may_return: bool,
    pub is_call: bool,
    pub targets: Vec<String>,
    /// Whether it may go to any label.
    pub is_indirect: bool,
    pub is_barrier: bool,
    /// Whether nothing need read what it writes, as when a pop only moves the stack pointer.
    pub may_be_dead: bool,
}

impl Action {
    /// A line that is not understood, or the lines that a test does not check.
    pub fn unknown() -> Self {
        Self { reads_everything: true, clobber: Clobber::Everything, ..Self::default() }
    }
}
