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
    block.instrs().enumerate().filter_map(|(index, instr)| Some(Access { instr, index, answer: ask(instr)? }))
}

/// Nothing for an instruction that neither loads nor stores.
fn ask(instr: Instr<'_>) -> Option<Result<MemAccess, NoAnswer>> {
    let answer = instr.mem_access();
    let is_access = answer.is_ok()
        || instr.opcode_flags().intersects(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE)
        || instr.is_inline_asm() && instr.may_load_or_store();
    is_access.then_some(answer)
}

/// What the table says of one instruction, if it lists it.
pub(crate) fn describe(instr: Instr<'_>) -> Option<String> {
    let answer = ask(instr)?;
    let (kind, access) = table::kind_and_access(instr, &answer);
    Some(if answer.is_ok() { format!("{kind} {access}") } else { access })
}
