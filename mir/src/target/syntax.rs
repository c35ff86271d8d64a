//! The spellings and defaults that belong to one target.

use crate::subtarget::Subtarget;
use crate::{Instr, MachineFunction, MemPointer, Opcode};

/// The hooks for reading and printing. In LLVM this is `MIRFormatter`.
#[doc(alias = "MIRFormatter")]
#[doc(hidden)]
pub trait TargetSyntax {
    /// The whole text of an immediate operand, where it is not the bare number. In LLVM this is
    /// `MIRFormatter::printImm` and `createMIROperandComment`.
    #[doc(alias("printImm", "createMIROperandComment"))]
    fn print_immediate(&self, instr: Instr<'_>, index: usize, value: i64) -> Option<String> {
        let _ = (instr, index, value);
        None
    }

    /// The value of an immediate that is spelled `.word`, given the text with its dot. In LLVM this is
    /// `MIRFormatter::parseImmMnemonic`.
    #[doc(alias = "parseImmMnemonic")]
    fn read_immediate(&self, subtarget: &Subtarget, opcode: Opcode, text: &str) -> Option<i64> {
        let _ = (subtarget, opcode, text);
        None
    }

    /// The address space of a `PseudoSourceValue`, such as the stack or the constant pool. In LLVM this is
    /// `TargetMachine::getAddressSpaceForPseudoSourceKind`.
    #[doc(alias = "getAddressSpaceForPseudoSourceKind")]
    fn pseudo_address_space(&self, pointer: MemPointer) -> u32 {
        let _ = pointer;
        0
    }

    /// Fills in what the target derives from a function that has just been read. In LLVM this is
    /// `TargetSubtargetInfo::mirFileLoaded`.
    #[doc(alias = "mirFileLoaded")]
    fn after_reading(&self, function: &mut MachineFunction) {
        let _ = function;
    }
}
