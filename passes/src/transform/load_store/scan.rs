//! Walks along a block. They take a bundle as one instruction, and never see debug instructions.

use std::iter::successors;

use rllc_mir::{Instr, Operand, Reg};

#[inline]
pub(crate) fn next_real(instr: Instr<'_>) -> Option<Instr<'_>> {
    successors(instr.next(), |next| next.next()).find(|&next| is_real(next))
}

#[inline]
fn prev_real(instr: Instr<'_>) -> Option<Instr<'_>> {
    successors(instr.prev(), |prev| prev.prev()).find(|&prev| is_real(prev))
}

#[inline]
fn is_real(instr: Instr<'_>) -> bool {
    !instr.is_inside_bundle() && !instr.is_debug_or_probe()
}

/// A walk that looks for each instruction only when it is asked for, which `successors` does not.
fn walk<'f>(
    mut at: Instr<'f>,
    step: impl Fn(Instr<'f>) -> Option<Instr<'f>> + Clone,
) -> impl Iterator<Item = Instr<'f>> + Clone {
    std::iter::from_fn(move || step(at).inspect(|&next| at = next))
}

/// The instructions after this one, nearest first.
pub(crate) fn below(instr: Instr<'_>) -> impl Iterator<Item = Instr<'_>> + Clone {
    walk(instr, next_real)
}

/// The instructions before this one, nearest first.
pub(crate) fn above(instr: Instr<'_>) -> impl Iterator<Item = Instr<'_>> + Clone {
    walk(instr, prev_real)
}

/// The instructions after `first` and before `last`.
pub(crate) fn between<'f>(first: Instr<'f>, last: Instr<'f>) -> impl Iterator<Item = Instr<'f>> + Clone {
    below(first).take_while(move |&instr| instr != last)
}

/// Cuts a walk short after `limit` instructions. As in llc, transient ones do not count. Each of those is
/// still reached from at most `limit` accesses, since accesses count.
pub(crate) fn within<'f>(
    mut limit: u64,
    walk: impl Iterator<Item = Instr<'f>> + Clone,
) -> impl Iterator<Item = Instr<'f>> + Clone {
    walk.take_while(move |instr| {
        let is_within = limit > 0;
        limit = limit.saturating_sub(u64::from(!instr.is_transient()));
        is_within
    })
}

/// The accesses after `first` whose second operand is `base`, up to a call or a change of that register.
pub(crate) fn same_base_below(first: Instr<'_>, base: Reg, limit: u64) -> impl Iterator<Item = Instr<'_>> {
    let mut has_ended = false;
    let reach = within(limit, below(first)).take_while(move |&instr| {
        if has_ended {
            return false;
        }
        // The instruction that ends the walk is still part of it, since a load may overwrite its own base.
        has_ended = instr.is_call() || writes(instr, base);
        true
    });
    reach.filter(move |instr| instr.may_load_or_store() && instr.reg(1) == Some(base))
}

#[inline]
fn in_bundle(instr: Instr<'_>, test: impl Fn(Instr<'_>) -> bool) -> bool {
    if instr.heads_bundle() { instr.bundle().any(test) } else { test(instr) }
}

/// Whether an instruction or its bundle has a use that overlaps `reg`.
#[inline]
pub(crate) fn reads(instr: Instr<'_>, reg: Reg) -> bool {
    in_bundle(instr, |member| member.reads_reg(reg))
}

/// Whether an instruction or its bundle may change `reg`. Writing a zero register only discards a result.
#[inline]
pub(crate) fn writes(instr: Instr<'_>, reg: Reg) -> bool {
    in_bundle(instr, |member| member.modifies_reg(reg))
        && !reg.phys().is_some_and(|reg| instr.facts().reg_is_constant(reg))
}

/// Whether an instruction or its bundle names `reg` in any way, or clobbers it.
#[inline]
pub(crate) fn touches(instr: Instr<'_>, reg: Reg) -> bool {
    let function = instr.function();
    in_bundle(instr, |member| {
        member.operands().iter().any(|operand| match *operand {
            Operand::Reg(operand) => function.regs_overlap(operand.reg, reg),
            Operand::RegMask(mask) => reg.phys().is_some_and(|reg| function.mask_clobbers(mask, reg)),
            _ => false,
        })
    })
}
