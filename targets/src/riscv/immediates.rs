//! The values that each type of immediate operand takes, as probed from LLVM's verifier.

use rllc_mir::facts::{Blob, OperandDesc};
use rllc_mir::{Instr, InstrFault};

use crate::common::views::Views;

/// An operand type, then the first value, the last and the step of one run. Sorted by type.
type Run = [i64; 4];

/// The runs of RV32 and of RV64.
pub(crate) struct Ranges([&'static [Run]; 2]);

impl Ranges {
    pub fn new(blob: Blob) -> Self {
        Self(["immediates 32", "immediates 64"].map(|section| blob.table(section)))
    }
}

/// Fails at the first immediate that its operand does not take.
#[inline]
pub(super) fn check(instr: Instr<'_>) -> Result<(), InstrFault> {
    let runs = Views::of(instr.facts()).immediates.0[usize::from(instr.subtarget().triple().is_64_bit())];
    let declared = instr.facts().operands(instr.opcode()).iter().zip(instr.operands()).enumerate();
    for (index, (desc, operand)) in
        declared.filter(|(_, (desc, _))| desc.operand_type() > OperandDesc::GENERIC_IMMEDIATE)
    {
        let (Some(value), ty) = (operand.imm(), i64::from(desc.operand_type())) else { continue };
        let rest = &runs[runs.partition_point(|run| run[0] < ty)..];
        let own = &rest[..rest.iter().take_while(|run| run[0] == ty).count()];
        let is_in = |&[_, first, last, step]: &Run| {
            (first..=last).contains(&value) && (step == 1 || value.abs_diff(first) % step.unsigned_abs() == 0)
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
