//! The values that each type of immediate operand takes, as probed from LLVM's verifier.

use rllc_mir::facts::{OperandDesc, TargetFacts};
use rllc_mir::{Instr, InstrFault};

/// An operand type, then the first value, the last and the step of one run. Sorted by type.
pub(super) type Run = [i64; 4];

pub(super) fn runs(facts: &TargetFacts, mode: &str) -> &'static [Run] {
    facts.blob().table(&format!("immediates {mode}"))
}

/// Fails at the first immediate that its operand does not take.
#[inline]
pub(super) fn check(instr: Instr<'_>, runs: &[Run]) -> Result<(), InstrFault> {
    let declared = instr.facts().operands(instr.opcode()).iter().zip(instr.operands()).enumerate();
    for (index, (desc, operand)) in
        declared.filter(|(_, (desc, _))| desc.operand_type() > OperandDesc::GENERIC_IMMEDIATE)
    {
        let (Some(value), ty) = (operand.imm(), i64::from(desc.operand_type())) else { continue };
        let own = &runs[runs.partition_point(|run| run[0] < ty)..runs.partition_point(|run| run[0] <= ty)];
        let is_in = |&[_, first, last, step]: &Run| {
            (first..=last).contains(&value) && value.abs_diff(first) % step.unsigned_abs() == 0
        };
        if !own.is_empty() && !own.iter().any(is_in) {
            let allowed: Vec<String> = own.iter().map(describe).collect();
            return InstrFault::at(
                index,
                format!("{value} is out of range; this operand takes {}", allowed.join(", or ")),
            );
        }
    }
    Ok(())
}

fn describe(&[_, first, last, step]: &Run) -> String {
    match (first, last, step) {
        _ if first == last => first.to_string(),
        _ if last.abs_diff(first) == step.unsigned_abs() => format!("{first}, or {last}"),
        (i64::MIN, ..) => format!("up to {last}"),
        (_, i64::MAX, _) => format!("from {first}"),
        (.., 1) => format!("{first} to {last}"),
        _ => format!("{first} to {last} in steps of {step}"),
    }
}
