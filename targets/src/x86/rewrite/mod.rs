//! X86's commuted forms. Many change an immediate or the opcode to make up for the exchange.

mod shuffles;
mod three_inputs;

use rllc_mir::{Form, RewriteHooks};

use super::X86;
use super::encoding::mask_operands;
use crate::pairs::with_partner_part;

impl RewriteHooks for X86 {
    fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        let name = form.name();
        if shuffles::is_shuffle(form.opcode) {
            shuffles::commute(form)
        } else if starts_with_any(name, &["SHLD", "SHRD"]) {
            commute_double_shift(form)
        } else if let Some(addend) = three_inputs::fused_addend(name) {
            three_inputs::commute_fused(form, addend)
        } else if name.starts_with("VPTERNLOG") {
            three_inputs::commute_truth_table(form)
        } else if starts_with_any(name, &["VPERMI2", "VPERMT2"]) {
            three_inputs::commute_permutation(form)
        } else if name.contains("INSERTPS") || name.starts_with("CFCMOV") && !name.ends_with("_ND") {
            None
        } else if let Some(change) = compensation(name) {
            let immediate = form.last_declared()?;
            commute_sources(form)?.map_imm(immediate, change)
        } else {
            commute_sources(form)
        }
    }
}

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// Exchanges the two inputs that follow any accumulator, pass-through and mask.
fn commute_sources(form: Form<'_>) -> Option<Form<'_>> {
    let masks = mask_operands(form.desc());
    let accumulates = starts_with_any(form.name(), &["VPDP", "VPMADD52", "VFMADDC"]);
    let passes_through = masks != 0 && form.operands.get(1)?.as_reg()?.tied_to().is_some();
    let first = form.desc().num_defs() + masks + usize::from(accumulates || passes_through);
    form.swapped_regs(first, first + 1)
}

/// `SHLD32` by some count is `SHRD32` of the exchanged inputs by the rest of the 32.
fn commute_double_shift(form: Form<'_>) -> Option<Form<'_>> {
    let bits: i64 = form.name().get("SHLD".len()..)?.get(..2)?.parse().ok()?;
    let name = with_partner_part(&[("SHLD", "SHRD")], form.name())?;
    // A count of 0 gives the first input, which no count of the other direction does.
    let rest = |count: i64| (1..bits).contains(&count).then(|| bits - count);
    form.swapped_regs(1, 2)?.map_imm(3, rest)?.renamed(&name)
}

/// How the last operand makes up for exchanged inputs, in the families where it must.
fn compensation(name: &str) -> Option<fn(i64) -> Option<i64>> {
    /// Equality, orderedness, the constants, and their negations.
    fn is_symmetric(predicate: i64) -> bool {
        matches!(predicate & 0b11, 0b00 | 0b11)
    }
    let starts = |prefixes| starts_with_any(name, prefixes);
    Some(if starts(&["CMOV", "CFCMOV"]) {
        // Opposite conditions differ in their lowest bit.
        |condition| Some(condition ^ 1)
    } else if starts(&["VCMP"]) && name.contains('Z') {
        // Of AVX-512's sixteen predicates, and of the eight for integers, the nth mirrors the nth from the end.
        |predicate| Some(if is_symmetric(predicate) { predicate } else { predicate ^ 0b1111 })
    } else if starts(&["VPCMP"]) && name.contains("rri") {
        |predicate| Some(if is_symmetric(predicate) { predicate } else { predicate ^ 0b111 })
    } else if starts(&["CMPP", "CMPS", "VCMP"]) {
        |predicate| is_symmetric(predicate).then_some(predicate)
    } else if starts(&["VPCOM"]) {
        // XOP has lt, le, gt and ge, and then four symmetric predicates.
        |predicate| Some(if predicate & 0b100 == 0 { predicate ^ 0b10 } else { predicate })
    } else if starts(&["PCLMUL", "VPCLMUL"]) {
        // Bits 0 and 4 each choose a half of one input.
        |halves| Some((halves & 0x01) << 4 | (halves & 0x10) >> 4)
    } else {
        return None;
    })
}
