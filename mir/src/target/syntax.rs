//! The spellings and defaults that belong to one target.

use crate::{Instr, MachineFunction, MemPointer, Opcode};

/// The hooks for reading and printing.
#[doc(hidden)]
pub trait TargetSyntax {
    /// The whole text of an immediate operand, where it is not the bare number.
    fn print_immediate(&self, instr: Instr<'_>, index: usize, value: i64) -> Option<String> {
        let _ = (instr, index, value);
        None
    }

    /// The value of an immediate that is spelled `.word`, given the text with its dot.
    fn read_immediate(&self, opcode: Opcode, text: &str) -> Option<i64> {
        let _ = (opcode, text);
        None
    }

    /// The address space of the stack, the constant pool and the like.
    fn pseudo_address_space(&self, pointer: MemPointer) -> u32 {
        let _ = pointer;
        0
    }

    /// Fills in what the target derives from a function that has just been read.
    fn after_reading(&self, function: &mut MachineFunction) {
        let _ = function;
    }
}
