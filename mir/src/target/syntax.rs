//! The spellings that belong to one target.

use crate::{Instr, Opcode};

/// The hooks for reading and printing.
#[doc(hidden)]
pub trait TargetSyntax {
    /// Whether some immediate of the opcode prints other than as a bare number.
    fn decorates_immediates(&self, opcode: Opcode, facts: &'static crate::facts::TargetFacts) -> bool {
        let _ = (opcode, facts);
        false
    }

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
}
