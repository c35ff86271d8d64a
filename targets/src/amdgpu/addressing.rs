//! The operands that make an AMDGPU address other than the sum of its parts.

use rllc_mir::Instr;
use rllc_mir::facts::OpcodeFlags;

use super::address_spaces::PRIVATE;
use super::kinds;
use super::operands::{is_set, named, named_imm};

operand_names!(amdgpu: cpol, soffset, swz);

/// The `scale_offset` bit of `cpol`, which multiplies the offset register by the width.
const SCALE_OFFSET: i64 = 1 << 11;

pub(super) fn has_scale_offset(instr: Instr<'_>) -> bool {
    named_imm(instr, cpol).is_some_and(|(_, policy)| policy & SCALE_OFFSET != 0)
}

pub(super) fn is_private(instr: Instr<'_>) -> bool {
    instr.mem_operands().iter().any(|mmo| mmo.address_space == PRIVATE)
}

/// Whether a MUBUF or MTBUF access is swizzled: its buffer interleaves the data of lanes or records, as
/// private memory does. `soffset` is added after swizzling, so its unit differs from that of the other
/// offsets.
pub(super) fn is_swizzled(instr: Instr<'_>) -> bool {
    kinds::is(instr, kinds::BUFFER) && (is_set(instr, swz) || is_private(instr))
}

pub(super) fn same_soffset(a: Instr<'_>, b: Instr<'_>) -> bool {
    named(a, soffset).zip(named(b, soffset)).is_some_and(|((_, one), (_, other))| one.is_identical(other))
}

/// Whether the address is the plain sum of the operands. For private memory, that is the address within one
/// lane's scratch.
pub(super) fn is_sum(instr: Instr<'_>) -> bool {
    let mixes_units = is_swizzled(instr) && is_set(instr, soffset);
    !(has_scale_offset(instr) || is_set(instr, swz) || mixes_units)
}

/// Whether two generic buffer accesses have the same `idxen`, which is their last operand.
pub(super) fn same_generic_mode(a: Instr<'_>, b: Instr<'_>) -> bool {
    let mode = |instr: Instr<'_>| {
        let is_generic = instr.opcode_flags().contains(OpcodeFlags::PRE_ISEL);
        instr.desc().num_operands().checked_sub(1).filter(|_| is_generic).map(|last| instr.imm(last))
    };
    mode(a) == mode(b)
}
