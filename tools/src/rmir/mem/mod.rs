//! The reports of `rmir mem`, each on one function.

mod command;
mod json;
mod lint;
mod pairs;
mod table;

pub(super) use command::{Args, run};
pub(crate) use json::json;
pub(crate) use lint::lint;
pub(crate) use pairs::pairs;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Block, Instr, MemAccess, NoAnswer};
pub(crate) use table::table;

/// An instruction that may load or store, and what the general query says of it.
struct Access<'f> {
    instr: Instr<'f>,
    /// The position in the block, counting every instruction.
    index: usize,
    answer: Result<MemAccess, NoAnswer>,
}

fn accesses(block: Block<'_>) -> impl Iterator<Item = Access<'_>> {
    let all =
        block.instrs().enumerate().map(|(index, instr)| Access { instr, index, answer: instr.mem_access() });
    all.filter(|Access { instr, answer, .. }| {
        answer.is_ok()
            || instr.opcode_flags().intersects(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE)
            || instr.is_inline_asm() && instr.may_load_or_store()
    })
}
