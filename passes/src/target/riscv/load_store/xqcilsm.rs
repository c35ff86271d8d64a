//! Xqcilsm's accesses to several words, which take consecutive registers or store one register repeatedly.

use rllc_mir::{MachineFunction, NewInstr, RegFlags, RegOperand};
use rllc_targets::{opcodes, registers};
use smallvec::{SmallVec, smallvec};

use super::pairs::{is_aligned, is_encodable};
use crate::transform::load_store::{Access, Reason};

opcodes!(riscv: QC_LWMI, QC_SWMI, QC_SETWMI);
registers!(riscv: X0);

const WORD: i64 = 4;
const MAX_WORDS: usize = 31;

/// How far the number of `next`'s register is above that of `previous`.
fn register_step(function: &MachineFunction, previous: Access, next: Access) -> Option<i32> {
    let number = |access: Access| Some(i32::from(function.facts().reg_encoding(access.data.phys()?)));
    Some(number(next)? - number(previous)?)
}

/// `first`, and as many of the accesses after it as continue its addresses and its registers. One access too
/// many for an instruction is enough to know that.
pub(super) fn longest_run(
    function: &MachineFunction,
    first: Access,
    rest: impl Iterator<Item = Access>,
) -> SmallVec<[Access; 4]> {
    let (mut run, mut previous, mut run_step) = (smallvec![first], first, None);
    for next in rest.take(MAX_WORDS) {
        let step = register_step(function, previous, next);
        let continues = next.base == first.base
            && next.offset == previous.offset + WORD
            && is_aligned(function.instr(next.id), WORD)
            && (step == Some(1) || step == Some(0) && !first.loads)
            && step == *run_step.get_or_insert(step);
        if !continues {
            break;
        }
        SmallVec::push(&mut run, next);
        previous = next;
    }
    run
}

/// One instruction for accesses of consecutive addresses, each of whose registers follows from the last in the
/// same way.
pub(super) fn join(function: &MachineFunction, run: &[Access]) -> Result<NewInstr, Reason> {
    let &[first, second, ..] = run else { return Err(Reason::NoNeighbour) };
    if first.width != WORD || run.len() > MAX_WORDS {
        return Err(Reason::Subtarget);
    } else if !run.iter().all(|access| is_aligned(function.instr(access.id), WORD)) {
        return Err(Reason::Underaligned);
    } else if !is_encodable(first) {
        return Err(Reason::Offset(first.id));
    }
    let opcode = match (register_step(function, first, second), first.loads) {
        (Some(0), false) => QC_SETWMI,
        (Some(1), true) if first.data != X0 => QC_LWMI,
        (Some(1), false) if first.data != X0 => QC_SWMI,
        _ => return Err(Reason::RegistersNotConsecutive(second.id)),
    };
    // A register is killed if any of the accesses kills it, and undefined only if it is so in all.
    let flags = |accesses: &[Access], position| {
        let operands =
            accesses.iter().filter_map(|access| function.instr(access.id).operand(position)?.as_reg());
        let in_any = operands.clone().fold(RegFlags::empty(), |flags, operand| flags | operand.flags);
        let in_all = operands.fold(RegFlags::all(), |flags, operand| flags & operand.flags);
        in_any & (RegFlags::DEF | RegFlags::KILL) | in_all & RegFlags::UNDEF
    };
    let (named, implied) = run.split_at(if opcode == QC_SETWMI { run.len() } else { 1 });
    let implicit =
        |&access: &Access| RegOperand::new(access.data, flags(&[access], 0) | RegFlags::IMPLICIT).into();
    Ok(NewInstr::new(opcode)
        .operand(RegOperand::new(first.data, flags(named, 0)))
        .operand(RegOperand::new(first.base, flags(run, 1)))
        .operand(run.len() as i64)
        .operand(first.offset)
        .operands(implied.iter().map(implicit)))
}
