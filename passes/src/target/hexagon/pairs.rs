//! Which dependent instructions can share a packet: a store may take its value as `.new`, and a
//! vector load may hand its result on as `.cur`.

use rllc_mir::Instr;
use rllc_mir::facts::OpcodeFlags;
use rllc_targets::constants::opcode_field;
use rllc_targets::hexagon::BLOB;

rllc_targets::opcodes!(hexagon: S2_allocframe, V6_vS32b_pi);
rllc_targets::registers!(hexagon: R29);
rllc_targets::features!(hexagon: NVS, V60);

// Fields of an opcode's `TSFlags`.
const MAY_STORE_NEW_VALUE: u64 = opcode_field(BLOB, "mayNVStore");
const MAY_LOAD_CURRENT: u64 = opcode_field(BLOB, "isCVLoadable");

pub(super) fn has_v60(instr: Instr<'_>) -> bool {
    instr.subtarget().has(V60)
}

pub(super) fn is_pseudo(instr: Instr<'_>) -> bool {
    instr.opcode_flags().contains(OpcodeFlags::PSEUDO)
}

pub(super) fn may_load_current(instr: Instr<'_>) -> bool {
    instr.desc().ts_flags() & MAY_LOAD_CURRENT != 0 && has_v60(instr)
}

fn may_store_new_value(instr: Instr<'_>) -> bool {
    instr.desc().ts_flags() & MAY_STORE_NEW_VALUE != 0 && instr.subtarget().has(NVS)
}

/// Whether `store` can be in the packet that makes its value or its frame.
pub(super) fn can_store_new_value(first: Instr<'_>, store: Instr<'_>) -> bool {
    if first.opcode() == S2_allocframe && store.may_store() && store.reg(0).is_some_and(|base| base == R29) {
        return true;
    }
    let value = || store.operands().last()?.reg();
    may_store_new_value(store) && value().is_some_and(|value| first.defs().any(|def| def.reg == value))
}

/// Whether `second` gains from being in the packet of the vector instruction `first`.
pub(super) fn forwards_hvx_result(first: Instr<'_>, second: Instr<'_>) -> bool {
    let Some(result) = first.reg(0) else { return false };
    may_load_current(first) && second.reg_operands().any(|(_, operand)| operand.reg == result)
        || second.opcode() == V6_vS32b_pi && may_store_new_value(second) && second.reg(3) == Some(result)
}
