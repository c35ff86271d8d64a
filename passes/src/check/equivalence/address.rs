//! Addresses as sums, so that an access that has absorbed an addition equals one that has not.

use rllc_mir::{Extension, Instr, SubRegIdx};

use super::program::Program;
use super::values::Value;
use super::{Both, Proof};

/// Additions that share operands can make a sum of any length.
const MOST_STEPS: usize = 512;
/// How many low bits of a register an extension reads, at most.
const EXTENDED_BITS: u8 = 32;

#[derive(Clone, Copy)]
struct Term {
    value: Value,
    scale: i64,
    extension: Extension,
}

/// Terms and a constant, added as the machine adds them: with wrap-around.
struct Sum {
    constant: i64,
    terms: Vec<Term>,
}

/// The values that must be equal for two accesses of one family to have one address, or `None` if
/// their sums do not line up.
pub(super) fn align_addresses(
    programs: Both<&Program<'_>>,
    accesses: Both<Instr<'_>>,
) -> Proof<Option<Vec<Both<Value>>>> {
    let sums = programs.zip(accesses).map(|(program, access)| expand(program, access));
    let (Some(before), Some(mut after)) = (sums.before?, sums.after?) else { return Ok(None) };
    if before.constant != after.constant || before.terms.len() != after.terms.len() {
        return Ok(None);
    }
    let counterpart = |term: Term| {
        let at = after
            .terms
            .iter()
            .position(|other| (other.scale, other.extension) == (term.scale, term.extension))?;
        Some(Both::new(term.value, after.terms.remove(at).value))
    };
    Ok(before.terms.into_iter().map(counterpart).collect())
}

fn expand(program: &Program<'_>, instr: Instr<'_>) -> Proof<Option<Sum>> {
    let Some(access) = instr.mem_access().ok().filter(|access| access.symbol.is_none()) else {
        return Ok(None);
    };
    let bases = access.bases.iter().map(|&base| (base, 1, Extension::None));
    let mut pending = Vec::new();
    for (operand, scale, extension) in
        bases.chain(access.index.map(|index| (index.operand, index.scale, index.extension))).rev()
    {
        if instr.reg(operand).is_none() {
            return Ok(None);
        }
        pending.push(Term { value: program.operand_value(instr, operand)?, scale, extension });
    }

    let mut sum = Sum { constant: access.offset, terms: Vec::new() };
    for _ in 0..MOST_STEPS {
        let Some(mut term) = pending.pop() else { return Ok(Some(sum)) };
        program.budget.spend(1)?;
        if term.extension != Extension::None {
            term.value = without_low_part(program, term.value)?;
        }
        let Value::Result { instr, operand: 0, sub_reg: SubRegIdx::NONE } = term.value else {
            sum.terms.push(term);
            continue;
        };
        let instr = program.function.instr(instr);
        // Under an extension, only an operation that keeps the low 32 bits can be looked through.
        let parts = program.function.target().as_sum(instr).filter(|parts| {
            let keeps_low_bits = matches!(*parts.terms, [only] if only.scale == 1) && parts.constant == 0;
            !program.is_pinned(instr) && (term.extension == Extension::None || keeps_low_bits)
        });
        let Some(parts) = parts else {
            sum.terms.push(term);
            continue;
        };

        sum.constant = sum.constant.wrapping_add(parts.constant.wrapping_mul(term.scale));
        for part in parts.terms.iter().rev() {
            pending.push(Term {
                value: program.operand_value(instr, part.operand)?,
                scale: part.scale.wrapping_mul(term.scale),
                extension: if term.extension == Extension::None { part.extension } else { term.extension },
            });
        }
    }
    Ok(None)
}

/// An extension reads only the low 32 bits, so a register and its low part are alike to it.
fn without_low_part(program: &Program<'_>, value: Value) -> Proof<Value> {
    let facts = program.function.facts();
    match value {
        Value::Result { instr, operand, sub_reg }
            if sub_reg.is_part()
                && facts.sub_reg_offset(sub_reg) == Some(0)
                && facts.sub_reg_size(sub_reg) >= Some(EXTENDED_BITS.into()) =>
        {
            program.through_copies(Value::Result { instr, operand, sub_reg: SubRegIdx::NONE })
        }
        _ => Ok(value),
    }
}
