//! What is particular to testing selected MIR against its IR.
//!
//! The earlier function is then the IR's translation into generic MIR, which has its arguments and its calls where
//! the C calling convention puts them. The two have no instruction in common, so all of both must run. A difference
//! refutes under the usual conditions, and under these:
//!
//! 1. The input keeps the promises that only the IR's text makes (`promises`, `Signature::add_call_site`).
//! 2. The translation surely passes values as llc does, and the IR leaves llc no choice of its own (`doubts`).
//!
//! llc's IR passes may have merged variables or added some, so both run among those of the later file (`globals`).

use rllc_mir::Instr;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::llvm_ir::IrInstruction;

mod doubts;
mod globals;
pub(super) mod promises;

pub(super) use doubts::{OTHER_REGISTERS, blind_spot, doubt, has_same_registers};
pub(in crate::check) use globals::Globals;
pub(super) use globals::shared_module;

/// The instruction of the IR that an instruction was translated from, if it was.
pub(super) fn origin(instr: Instr<'_>) -> Option<IrInstruction<'_>> {
    let (module, span) = (instr.function().module(), instr.span());
    module.span().filter(|ir| (ir.start..ir.end).contains(&span.start))?;
    IrInstruction::parse(module, module.source().slice(span)).ok()
}

/// Whether an instruction is the jump that follows a conditional branch. The tests try to reach it, but need not:
/// llc lowers a `switch` with comparisons that can go only one way.
pub(super) fn is_second_branch(instr: Instr<'_>) -> bool {
    instr.is_branch()
        && instr.is_barrier()
        && !instr.has(OpcodeFlags::INDIRECT_BRANCH)
        && instr.prev().is_some_and(Instr::is_branch)
}
