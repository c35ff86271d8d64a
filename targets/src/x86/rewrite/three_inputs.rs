//! Commuting the instructions with three inputs, of which the first is also the result.

use rllc_mir::Form;
use rllc_mir::facts::OpcodeFlags;

use crate::pairs::{partner, with_partner_part};
use crate::x86::encoding::{mask_operands, merges_first_input};

/// The digits in the name of a fused multiply-add, by the rank of the input that is added.
const FUSED_ORDERS: [&str; 3] = ["231", "132", "213"];

#[derive(Clone, Copy)]
struct Input {
    position: usize,
    /// Which of the three it is, from 0.
    rank: usize,
}

/// The last two inputs that are registers, differ, and are not also the source of elements that the
/// operation leaves alone.
fn exchangeable_inputs(form: &Form<'_>) -> Option<[Input; 2]> {
    let masks = mask_operands(form.desc());
    let inputs = [0, 1, 2].map(|rank| Input { position: 1 + rank + if rank == 0 { 0 } else { masks }, rank });
    let first_is_kept = form.name().ends_with("_Int") || merges_first_input(form.desc());
    let last_is_memory = form.desc().flags().contains(OpcodeFlags::MAY_LOAD);
    let (&last, earlier) =
        inputs[usize::from(first_is_kept)..3 - usize::from(last_is_memory)].split_last()?;
    let reg = |input: Input| form.operands.get(input.position).and_then(|operand| operand.reg());
    Some([*earlier.iter().rfind(|&&input| reg(input) != reg(last))?, last])
}

/// The rank of the input that is added, if this is the name of a fused multiply-add.
pub(super) fn fused_addend(name: &str) -> Option<usize> {
    FUSED_ORDERS.iter().position(|digits| name.starts_with("VF") && name.contains(digits))
}

pub(super) fn commute_fused(form: Form<'_>, addend: usize) -> Option<Form<'_>> {
    let [a, b] = exchangeable_inputs(&form)?;
    let moved_addend = partner(&[(a.rank, b.rank)], addend).unwrap_or(addend);
    let name = form.name().replacen(FUSED_ORDERS[addend], FUSED_ORDERS[moved_addend], 1);
    form.swapped_regs(a.position, b.position)?.renamed(&name)
}

/// The immediate is a truth table. In the number of a row, the first input has the highest of three bits.
pub(super) fn commute_truth_table(form: Form<'_>) -> Option<Form<'_>> {
    let [a, b] = exchangeable_inputs(&form)?;
    let both = (0b100 >> a.rank) | (0b100 >> b.rank);
    let source = |row: i64| if (row & both).count_ones() == 1 { row ^ both } else { row };
    let permute = |table: i64| Some((0..8).map(|row| (table >> source(row) & 1) << row).sum());
    let table = form.last_declared()?;
    form.swapped_regs(a.position, b.position)?.map_imm(table, permute)
}

/// `VPERMI2` overwrites its indices, and `VPERMT2` its first table.
pub(super) fn commute_permutation(form: Form<'_>) -> Option<Form<'_>> {
    if merges_first_input(form.desc()) {
        return None;
    }
    let name = with_partner_part(&[("VPERMI2", "VPERMT2")], form.name())?;
    let second = 2 + mask_operands(form.desc());
    form.swapped_regs(1, second)?.renamed(&name)
}
