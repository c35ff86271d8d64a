//! The counters `vmcnt`, `expcnt`, `lgkmcnt` and `vscnt`, and the `S_WAITCNT` instructions that wait on them.

use rllc_mir::Instr;

use super::kinds::{self, ATOMIC_NO_RET, BUFFER, DS, EXPORT, FLAT, IMAGE, SMRD};
use super::operands::is_set;
use super::wait_masks::{counter_value, waitcnt_counters};

opcodes!(amdgpu: S_WAITCNT, S_WAITCNT_soft, S_WAITCNT_VMCNT, S_WAITCNT_EXPCNT, S_WAITCNT_LGKMCNT, S_WAITCNT_VSCNT);
opcodes!(amdgpu: S_SENDMSG, S_SENDMSGHALT);
features!(amdgpu: CI_INSTS, VSCNT);
operand_names!(amdgpu: GDS);

// The bits of `SimulationHints::counters`, in the order of `limits`.
const VM_CNT: u8 = 1;
const EXP_CNT: u8 = 2;
const LGKM_CNT: u8 = 4;
const VS_CNT: u8 = 8;

/// The counters that an instruction increments. As in llvm-mca, any FLAT access is taken to reach LDS.
pub(super) fn counters(instr: Instr<'_>) -> u8 {
    let is = |kind| kinds::is(instr, kind);
    let when = |condition: bool, counter: u8| if condition { counter } else { 0 };
    let only_stores = instr.may_store() && (!instr.may_load() || is(ATOMIC_NO_RET));
    let vector = if only_stores && instr.subtarget().has(VSCNT) { VS_CNT } else { VM_CNT };
    if is(DS) {
        LGKM_CNT | when(is_set(instr, GDS), EXP_CNT)
    } else if is(FLAT) {
        LGKM_CNT | vector
    } else if is(BUFFER | IMAGE) {
        vector | when(instr.may_store() && !instr.subtarget().has(CI_INSTS), EXP_CNT)
    } else {
        when(is(SMRD) || matches!(instr.opcode(), S_SENDMSG | S_SENDMSGHALT), LGKM_CNT)
            | when(is(EXPORT), EXP_CNT)
    }
}

/// The value that an instruction waits for each counter to fall to.
pub(super) fn limits(instr: Instr<'_>) -> [Option<u8>; 4] {
    let own = unencoded_wait(instr);
    if !matches!(own, S_WAITCNT | S_WAITCNT_soft) {
        let single = [S_WAITCNT_VMCNT, S_WAITCNT_EXPCNT, S_WAITCNT_LGKMCNT, S_WAITCNT_VSCNT];
        return single.map(|opcode| instr.imm(1).filter(|_| own == opcode)?.try_into().ok());
    }
    let Some(word) = instr.imm(0) else { return [None; 4] };
    let [vector, exports, local] =
        waitcnt_counters(instr.subtarget()).map(|(_, mask)| counter_value(word, mask));
    [Some(vector), Some(exports), Some(local), None]
}

/// Assembly has each generation's own opcode for a wait, such as `S_WAITCNT_gfx10`. Other opcodes stay.
fn unencoded_wait(instr: Instr<'_>) -> rllc_mir::Opcode {
    let name = Some(instr.name()).filter(|name| name.starts_with("S_WAITCNT"));
    let stem = name.and_then(|name| name.strip_suffix("_vi").or_else(|| Some(name.split_once("_gfx")?.0)));
    stem.and_then(|stem| instr.facts().find_opcode(stem)).unwrap_or(instr.opcode())
}
