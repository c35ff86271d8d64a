//! The promises of the IR that instruction selection leans on, and that a run of its translation does not check.

use rllc_mir::facts::generic;
use rllc_mir::llvm_ir::{integer_operand, node_number, node_operands};
use rllc_mir::{Instr, InstrFlags, MemFlags, MemOperand, MemPointer};
use rllc_targets::semantics::{NanRule, Op, evaluate, mask, signed};

use super::origin;
use crate::simulate::run::{Access, Computed};

fn stated<'f>(access: &Access<'f>) -> Option<&'f MemOperand> {
    let kind = if access.is_store { MemFlags::STORE } else { MemFlags::LOAD };
    access.instr.mem_operands().iter().find(|stated| stated.flags.contains(kind))
}

/// The alignment that an access promises, which may be more than its size. `previous` is the access before it.
pub fn alignment(access: &Access<'_>, previous: Option<&Access<'_>>) -> u64 {
    let is_later_part = previous.is_some_and(|previous| {
        (previous.instr, previous.is_store, previous.bytes) == (access.instr, access.is_store, 16)
            && previous.address.wrapping_add(16) == access.address
    });
    let is_of_ir =
        |stated: &&MemOperand| !matches!(stated.pointer, MemPointer::Stack | MemPointer::FrameIndex(_));
    stated(access).filter(is_of_ir).filter(|_| !is_later_part).map_or(1, MemOperand::align)
}

/// The width of a type in memory that does not fill its last byte.
fn odd_width(access: &Access<'_>) -> Option<u32> {
    let bits = stated(access)?.ty?.bits();
    u32::try_from(bits).ok().filter(|bits| bits % 8 != 0)
}

/// Whether a load gives a value that the IR rules out.
pub fn is_broken_by(load: &Access<'_>) -> bool {
    let (Some(bits), false) = (load.value, load.is_store) else { return false };
    let (origin, module) = (origin(load.instr), load.instr.function().module());
    let attachment = |name| origin.as_ref()?.attachment(name);
    let alignment = || {
        let written = attachment("!align")?;
        let node = node_number(written).map_or(Some(written), |number| module.metadata(number))?;
        integer_operand(node_operands(node).next()?)
    };
    odd_width(load).is_some_and(|width| bits.value >> (width % 128) != 0)
        || bits.value == 0 && attachment("!nonnull").is_some()
        || alignment().is_some_and(|bytes| !bits.value.is_multiple_of(bytes.into()))
}

/// Whether a store leaves it open what the rest of its last byte holds. That of an `i1` is 0.
pub fn has_open_padding(store: &Access<'_>) -> bool {
    store.is_store && odd_width(store).is_some_and(|width| width > 1)
}

/// Whether a `getelementptr` wraps although it has promised not to.
pub fn wraps(computed: &Computed<'_>) -> bool {
    let Computed { instr, op, width, operands: [base, offset, _], result, .. } = *computed;
    if instr.opcode() != generic::G_PTR_ADD || op != Op::Add {
        return false;
    }
    let has = |flags| instr.flags().intersects(flags);
    let is_down = result.value & mask(width) < base.value;
    has(InstrFlags::NO_UNSIGNED_WRAP) && is_down
        || has(InstrFlags::NO_UNSIGNED_SIGNED_WRAP | InstrFlags::IN_BOUNDS)
            && is_down != (signed(offset.value, width) < 0)
        || has(InstrFlags::IN_BOUNDS) && offset.value != 0 && (base.value == 0 || result.value == 0)
}

/// Whether an operation may give either of its operands, as the minimum of two zeros may, or may quieten a NaN.
pub fn has_open_choice(computed: &Computed<'_>) -> bool {
    let Computed { instr, op, width, operands: [a, b, _], .. } = *computed;
    let holds = |test| evaluate(test, width, 1, [a.value, b.value, 0], NanRule::Canonical) == 1;
    takes_extreme(instr) && op.is_float() && (holds(Op::Unordered) || holds(Op::FEq) && a != b)
}

fn takes_extreme(instr: Instr<'_>) -> bool {
    matches!(
        instr.opcode(),
        generic::G_FMINNUM
            | generic::G_FMAXNUM
            | generic::G_VECREDUCE_FMIN
            | generic::G_VECREDUCE_FMAX
            | generic::G_ATOMICRMW_FMIN
            | generic::G_ATOMICRMW_FMAX
    )
}
