//! X86's commuted forms. Many change an immediate or the opcode to make up for the exchange.

use rllc_mir::{Form, Opcode, RewriteHooks};

use super::X86;

opcodes!(x86:
    BLENDPDrri, BLENDPSrri, VBLENDPDrri, VBLENDPSrri, VBLENDPDYrri, VBLENDPSYrri, VPBLENDDrri, VPBLENDDYrri,
    PBLENDWrri, VPBLENDWrri, VPBLENDWYrri, MOVSDrr, MOVSSrr, VMOVSDrr, VMOVSSrr, SHUFPDrri, MOVHLPSrr, UNPCKHPDrr,
    VMOVHLPSrr, VUNPCKHPDrr, VMOVHLPSZrr, VUNPCKHPDZ128rr, PFSUBrr, PFSUBRrr, VPERM2F128rri, VPERM2I128rri,
);
features!(x86: SSE2, SSE41 = "sse4.1");

/// Opcodes that do what the other does with its inputs exchanged.
const MIRRORED: [(Opcode, Opcode); 4] =
    [(MOVHLPSrr, UNPCKHPDrr), (VMOVHLPSrr, VUNPCKHPDrr), (VMOVHLPSZrr, VUNPCKHPDZ128rr), (PFSUBrr, PFSUBRrr)];
/// A move of the low element, the blend that can do the same, and the blend's mask of all elements.
const LOW_MOVES: [(Opcode, Opcode, i64); 4] = [
    (MOVSDrr, BLENDPDrri, 3),
    (MOVSSrr, BLENDPSrri, 15),
    (VMOVSDrr, VBLENDPDrri, 3),
    (VMOVSSrr, VBLENDPSrri, 15),
];

/// In the TSFlags: there is a mask operand, and the elements that it leaves out become zero.
const HAS_MASK: u64 = 1 << 41;
const ZEROES: u64 = 1 << 42;

fn with_immediate(mut form: Form<'_>, opcode: Opcode, immediate: i64) -> Option<Form<'_>> {
    form = form.swapped_regs(1, 2)?;
    form.operands.insert(3, immediate.into());
    Some(Form { opcode, ..form })
}

fn without_immediate(mut form: Form<'_>, opcode: Opcode) -> Option<Form<'_>> {
    form.imm(3)?;
    form.operands.remove(3);
    Some(Form { opcode, ..form.swapped_regs(1, 2)? })
}

fn commute_blend(form: Form<'_>, all: i64) -> Option<Form<'_>> {
    let opposite = (form.imm(3)? & all) ^ all;
    let wants_small = || ["optsize", "minsize"].iter().any(|name| form.function.has_attribute(name));
    match LOW_MOVES.iter().find(|&&(_, blend, _)| blend == form.opcode) {
        Some(&(shorter, ..)) if opposite == 1 && wants_small() => without_immediate(form, shorter),
        _ => form.swapped_regs(1, 2)?.map_imm(3, |_| Some((opposite as i8).into())),
    }
}

/// Commutes the forms that are told apart by opcode. The outer `None` leaves the rest.
fn commute_shuffle<'f>(form: &Form<'f>) -> Option<Option<Form<'f>>> {
    let (opcode, subtarget) = (form.opcode, form.function.subtarget());
    if let Some((_, other)) =
        MIRRORED.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == opcode)
    {
        let exists = other != UNPCKHPDrr || subtarget.has(SSE2);
        return Some(
            form.clone().swapped_regs(1, 2).filter(|_| exists).map(|form| Form { opcode: other, ..form }),
        );
    }
    let low_move = LOW_MOVES.iter().find(|entry| entry.0 == opcode);
    Some(match (opcode, low_move) {
        (_, Some(&(_, blend, all))) if subtarget.has(SSE41) => with_immediate(form.clone(), blend, all ^ 1),
        (MOVSDrr, _) => with_immediate(form.clone(), SHUFPDrri, 2),
        (SHUFPDrri, _) if form.imm(3) == Some(2) => without_immediate(form.clone(), MOVSDrr),
        (SHUFPDrri, _) | (_, Some(_)) => None,
        (BLENDPDrri | VBLENDPDrri, _) => commute_blend(form.clone(), 3),
        (BLENDPSrri | VBLENDPSrri | VBLENDPDYrri | VPBLENDDrri, _) => commute_blend(form.clone(), 15),
        (VBLENDPSYrri | VPBLENDDYrri | PBLENDWrri | VPBLENDWrri | VPBLENDWYrri, _) => {
            commute_blend(form.clone(), 255)
        }
        (VPERM2F128rri | VPERM2I128rri, _) => form
            .clone()
            .swapped_regs(1, 2)
            .and_then(|form| form.map_imm(3, |lanes| Some(((lanes ^ 0x22) as i8).into()))),
        _ => return None,
    })
}

/// The positions of the two last inputs of three that are registers, differ, and are not also the
/// source of elements that the operation leaves alone. Each comes with its rank among the three.
fn pick_of_three(form: &Form<'_>) -> Option<[(usize, usize); 2]> {
    let flags = form.function.facts().opcode(form.opcode).ts_flags();
    let masked = usize::from(flags & HAS_MASK != 0);
    let first_is_kept = form.name().ends_with("_Int") || flags & (HAS_MASK | ZEROES) == HAS_MASK;
    let reads_memory =
        form.function.facts().opcode(form.opcode).flags().contains(rllc_mir::facts::OpcodeFlags::MAY_LOAD);
    let inputs = [(1, 0), (2 + masked, 1), (3 + masked, 2)];
    let (&last, earlier) = inputs[usize::from(first_is_kept)..3 - usize::from(reads_memory)].split_last()?;
    let reg = |(index, _): (usize, usize)| form.operands.get(index).and_then(|operand| operand.reg());
    Some([*earlier.iter().rfind(|&&input| reg(input) != reg(last))?, last])
}

/// The digits of `VFMADD213` say which inputs are multiplied, and last which is added.
fn commute_fused(form: Form<'_>, digits_at: usize) -> Option<Form<'_>> {
    let [(a, rank_a), (b, rank_b)] = pick_of_three(&form)?;
    let name = form.name();
    let addend = usize::from(name.as_bytes().get(digits_at + 2)?.checked_sub(b'1')?);
    let addend = if addend == rank_a {
        rank_b
    } else if addend == rank_b {
        rank_a
    } else {
        addend
    };
    let digits = ["231", "132", "213"].get(addend)?;
    form.swapped_regs(a, b)?.renamed(&name.replacen(&name[digits_at..digits_at + 3], digits, 1))
}

/// The immediate is a truth table, indexed by the bits of the three inputs.
fn commute_truth_table(form: Form<'_>) -> Option<Form<'_>> {
    let [(a, rank_a), (b, rank_b)] = pick_of_three(&form)?;
    let both = (4 >> rank_a) | (4 >> rank_b);
    let permute = |table: i64| {
        let source = |row: i64| if (row & both).count_ones() == 1 { row ^ both } else { row };
        Some((0..8).map(|row| (table >> source(row) & 1) << row).sum::<i64>())
    };
    let last = form.declared_count().checked_sub(1)?;
    form.swapped_regs(a, b)?.map_imm(last, permute)
}

/// The immediate that makes up for exchanged inputs, in the families that have one as their last operand.
fn compensation(name: &str) -> Option<fn(i64) -> Option<i64>> {
    fn is_symmetric(predicate: i64) -> bool {
        matches!(predicate & 3, 0 | 3)
    }
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    Some(if starts(&["CMOV", "CFCMOV"]) {
        |condition| Some(condition ^ 1)
    } else if starts(&["VCMP"]) && name.contains('Z') {
        |predicate| Some(if is_symmetric(predicate) { predicate } else { predicate ^ 15 })
    } else if starts(&["CMPP", "CMPS", "VCMP"]) {
        |predicate| is_symmetric(predicate).then_some(predicate)
    } else if starts(&["VPCMP"]) && name.contains("rri") {
        |predicate| Some(if is_symmetric(predicate) { predicate } else { predicate ^ 7 })
    } else if starts(&["VPCOM"]) {
        |predicate| Some(if predicate & 4 == 0 { predicate ^ 2 } else { predicate })
    } else if starts(&["PCLMUL", "VPCLMUL"]) {
        |halves| Some((halves & 1) << 4 | (halves & 16) >> 4)
    } else {
        return None;
    })
}

/// Exchanges the two inputs that follow any accumulator, pass-through and mask.
fn commute_sources(form: Form<'_>) -> Option<Form<'_>> {
    let desc = form.function.facts().opcode(form.opcode);
    let masked = desc.ts_flags() & HAS_MASK != 0;
    let accumulates = ["VPDP", "VPMADD52", "VFMADDC"].iter().any(|family| form.name().starts_with(family));
    let passes_through = masked && form.operands.get(1)?.as_reg()?.tied_to().is_some();
    let first = desc.num_defs() + usize::from(masked) + usize::from(accumulates || passes_through);
    form.swapped_regs(first, first + 1)
}

impl RewriteHooks for X86 {
    fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        if let Some(commuted) = commute_shuffle(&form) {
            return commuted;
        }
        let name = form.name();
        let last = form.declared_count().checked_sub(1)?;
        let fused = || ["132", "213", "231"].iter().find_map(|digits| name.find(digits));
        match name.as_bytes() {
            [b'S', b'H', side @ (b'L' | b'R'), b'D', ..] => {
                let bits: i64 = name.get(4..6)?.parse().ok()?;
                let other = format!("SH{}{}", if *side == b'L' { 'R' } else { 'L' }, &name[3..]);
                // A count of 0 gives the first input, which no count of the other direction does.
                let rest = |count: i64| (1..bits).contains(&count).then(|| bits - count);
                form.swapped_regs(1, 2)?.map_imm(3, rest)?.renamed(&other)
            }
            [b'V', b'F', ..] if fused().is_some() => commute_fused(form, fused()?),
            _ if name.starts_with("VPTERNLOG") => commute_truth_table(form),
            _ if name.starts_with("VPERMI2") || name.starts_with("VPERMT2") => {
                let flags = form.function.facts().opcode(form.opcode).ts_flags();
                let other =
                    format!("VPERM{}{}", if name.starts_with("VPERMI") { 'T' } else { 'I' }, &name[6..]);
                let index = (flags & (HAS_MASK | ZEROES) != HAS_MASK)
                    .then_some(2 + usize::from(flags & HAS_MASK != 0))?;
                form.swapped_regs(1, index)?.renamed(&other)
            }
            _ if name.contains("INSERTPS") || name.starts_with("CFCMOV") && !name.ends_with("_ND") => None,
            _ => match compensation(name) {
                Some(change) => commute_sources(form)?.map_imm(last, change),
                None => commute_sources(form),
            },
        }
    }
}
