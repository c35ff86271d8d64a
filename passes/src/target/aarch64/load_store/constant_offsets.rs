//! Splits a constant index that takes two instructions to make between an addition and the load's offset.

use rllc_mir::{Instr, InstrId, NewInstr, Place, RegFlags, RegOperand};
use rllc_targets::aarch64::memory_pairs::elements;
use rllc_targets::opcodes;

use super::Optimizer;
use super::opcodes::without_index;
use crate::transform::load_store::{Change, Reason, above, between, touches, within};

opcodes!(aarch64: ADDXri, MOVZWi, MOVKWi);

const FOLDED: Change = Change {
    name: "ConstantOffset",
    outcome: "takes a constant index as its offset",
    other: "this made the index",
    statistic: "constant offsets folded",
};

/// The bits of a load's offset and of an addition's immediate, which may also be shifted by as many.
const IMMEDIATE_BITS: i64 = 12;

/// A `MOVZWi` and a `MOVKWi` that make the index of a load, and nothing else's.
struct ConstantIndex<'f> {
    low: Instr<'f>,
    high: Instr<'f>,
    index: RegOperand,
    value: i64,
}

pub(super) fn applies_to(instr: Instr<'_>) -> bool {
    without_index(instr.opcode()).is_some()
}

pub(super) fn fold_constant(optimizer: &mut Optimizer<'_, '_>, id: InstrId) {
    let load = optimizer.function.instr(id);
    let Some(constant) = constant_index(load, optimizer.constant_scan_limit) else { return };
    let (low, high) = (constant.low.id(), constant.high.id());
    match replacement(optimizer, load, &constant) {
        Ok([addition, new_load]) => {
            let function = &mut *optimizer.function;
            function.insert(Place::Before(id), addition);
            let new = function.insert(Place::Before(id), new_load);
            for old in [low, high, id] {
                function.erase(old);
            }
            FOLDED.report(optimizer.context, function, [id, high], Some(new));
        }
        Err(reason) => optimizer.report_miss(id, "keeps its constant index", reason),
    }
}

fn constant_index(load: Instr<'_>, limit: u64) -> Option<ConstantIndex<'_>> {
    let is_unshifted = load.imm(4) == Some(0);
    let index = load.operand(2)?.as_reg().filter(|index| index.is_kill() && is_unshifted)?;
    let high = within(limit.max(1), above(load)).find(|&other| touches(other, index.reg))?;
    let (low, word) = (above(high).next()?, high.reg(0)?);
    let is_whole_constant = (low.opcode(), low.imm(2), high.opcode(), high.imm(3))
        == (MOVZWi, Some(0), MOVKWi, Some(16))
        && low.reg(0) == Some(word)
        && load.function().regs_overlap(word, index.reg)
        && !load.facts().reg_is_constant(word.phys()?);
    let half = |instr: Instr<'_>, position| u16::try_from(instr.imm(position)?).ok().map(i64::from);
    is_whole_constant.then_some(ConstantIndex {
        low,
        high,
        index,
        value: half(high, 2)? << 16 | half(low, 1)?,
    })
}

fn replacement(
    optimizer: &Optimizer<'_, '_>,
    load: Instr<'_>,
    constant: &ConstantIndex<'_>,
) -> Result<[NewInstr; 2], Reason> {
    let &ConstantIndex { low, high, index, value } = constant;
    for instr in [load, low, high] {
        optimizer.hazards.check_replaceable(instr)?;
    }
    let shape = || {
        let width = i64::try_from(load.mem_access().ok()?.width?.bytes).ok()?;
        Some((without_index(load.opcode())?, load.operand(1)?.as_reg()?, width))
    };
    let (opcode, base, width) = shape().ok_or(Reason::NotBasePlusOffset)?;
    if load.function().regs_overlap(base.reg, index.reg) {
        return Err(Reason::BaseIsData);
    }
    optimizer.hazards.check_unobserved(between(high, load), index.reg)?;
    let all_elements = elements(value, width).filter(|_| value >> (2 * IMMEDIATE_BITS) == 0);
    let offset = all_elements.ok_or(Reason::Offset(high.id()))? % (1 << IMMEDIATE_BITS);
    let addition = NewInstr::new(ADDXri)
        .origin(load)
        .def(index.reg)
        .operand(RegOperand::new(base.reg, base.flags & RegFlags::UNDEF))
        .operand((value - offset * width) >> IMMEDIATE_BITS)
        .operand(IMMEDIATE_BITS);
    let new_load = NewInstr::new(opcode)
        .origin(load)
        .flags(load.flags() | high.flags())
        .operands(load.operand(0).copied())
        .operand(index)
        .operand(offset)
        .mem_operands(load.mem_operands());
    Ok([addition, new_load])
}
