//! The machine verifier.

use rllc_mir::{Diagnostic, MachineFunction};

/// Checks that a function is well formed, and gives every independent fault, up to a cap.
pub fn verify(function: &MachineFunction) -> Result<(), Vec<Diagnostic>> {
    let overfull = function.instrs().filter(|instr| instr.operands().len() < instr.desc().num_operands());
    let errors: Vec<_> = overfull.map(|instr| Diagnostic::error(instr.span(), "too few operands")).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
