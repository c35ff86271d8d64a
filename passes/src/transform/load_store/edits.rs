//! Keeping kill flags and memory operands true when accesses move and merge.

use rllc_mir::{MachineFunction, MemOperand, RegFlags};
use smallvec::SmallVec;

use super::{Access, Direction, between, reads};
use crate::analysis::liveness::clear_kills_until;

/// Clears the kill flags that would be false once one of two stores has moved to the other.
pub(crate) fn prepare_store_move(
    function: &mut MachineFunction,
    [first, second]: [Access; 2],
    direction: Direction,
) {
    let (earlier, later) = (function.instr(first.id), function.instr(second.id));
    match direction {
        Direction::Up => {
            if between(earlier, later).any(|instr| reads(instr, second.data)) {
                function.set_reg_flags(second.id, second.data_position(), RegFlags::KILL, false);
            }
        }
        Direction::Down => {
            let next = earlier.next().map_or(second.id, |next| next.id());
            clear_kills_until(function, next, second.id, first.data);
        }
    }
}

/// The memory operands of an instruction that stands for several. As in llc, a list that says the same as
/// the first is not repeated.
#[doc(alias = "cloneMergedMemRefs")]
pub(crate) fn merged_mem_operands(
    function: &MachineFunction,
    accesses: &[Access],
) -> SmallVec<[MemOperand; 2]> {
    let meaning = |mmo: &MemOperand| {
        let place = (mmo.pointer, mmo.offset, mmo.address_space, mmo.size(), mmo.align());
        (place, mmo.flags, mmo.ordering, mmo.metadata)
    };
    let mut lists = accesses.iter().map(|access| function.instr(access.id).mem_operands());
    let first = lists.next().unwrap_or_default();
    let others = lists.filter(|list| !list.iter().map(meaning).eq(first.iter().map(meaning)));
    first.iter().chain(others.flatten()).copied().collect()
}
