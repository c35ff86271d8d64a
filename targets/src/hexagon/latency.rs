//! Hexagon's corrections to its itineraries.

use rllc_mir::sched_model::{OperandAt, SchedModel};
use rllc_mir::{Instr, Reg, TargetLatency};

use super::{BLOB, Hexagon};
use crate::constants::{field_value, opcode_field};

features!(hexagon: TINYCORE, V60);

const TYPE: u64 = opcode_field(BLOB, "Type");
const VECTOR_TYPES: std::ops::RangeInclusive<u64> = 6..=31;

// The HVX functional units of the itineraries, and the combined units that stand for several of them.
const CVI_XLANE: u64 = 1 << 6;
const CVI_SHIFT: u64 = 1 << 7;
const CVI_MPY0_AND_MPY1: u64 = 3 << 8;
const CVI_LD: u64 = 1 << 10;
const CVI_XLSHF: u64 = 1 << 11;
const CVI_MPY01: u64 = 1 << 12;
const CVI_ALL: u64 = 1 << 13;
const CVI_ALL_NOMEM: u64 = 1 << 14;

impl TargetLatency for Hexagon {
    fn instr_latency(&self, model: &SchedModel, instr: Instr<'_>) -> u32 {
        if instr.is_transient() { 0 } else { model.stage_latency(instr) }
    }

    /// The latency is at least 1, because only a scheduler can tell whether two instructions share a packet.
    fn itinerary_latency(&self, model: &SchedModel, def: OperandAt<'_>, user: OperandAt<'_>) -> Option<u32> {
        let is_physical = def.0.reg(def.1).is_some_and(|reg| reg.is_physical());
        let (def, user) = if is_physical { (whole_register(def), whole_register(user)) } else { (def, user) };
        model.itinerary_latency(def, user).map(|latency| latency.max(1))
    }

    fn adjust_data_latency(
        &self,
        _: &SchedModel,
        def: OperandAt<'_>,
        _: OperandAt<'_>,
        _: Reg,
        latency: u32,
    ) -> u32 {
        in_cycles(def.0, latency)
    }

    fn issues_packets(&self) -> bool {
        true
    }

    fn units_of_choice(&self, choice: u64) -> u64 {
        match choice {
            CVI_XLSHF => CVI_XLANE | CVI_SHIFT,
            CVI_MPY01 => CVI_MPY0_AND_MPY1,
            CVI_ALL => CVI_XLANE | CVI_SHIFT | CVI_MPY0_AND_MPY1 | CVI_LD,
            CVI_ALL_NOMEM => CVI_XLANE | CVI_SHIFT | CVI_MPY0_AND_MPY1,
            unit => unit,
        }
    }
}

#[doc(hidden)]
pub fn is_hvx(instr: Instr<'_>) -> bool {
    VECTOR_TYPES.contains(&field_value(instr.desc().ts_flags(), TYPE))
}

/// From V60 on, itineraries count half cycles, except for the scalar instructions of a tiny core.
#[doc(hidden)]
pub fn in_cycles(instr: Instr<'_>, latency: u32) -> u32 {
    let subtarget = instr.subtarget();
    if subtarget.has(V60) && (is_hvx(instr) || !subtarget.has(TINYCORE)) {
        latency.div_ceil(2)
    } else {
        latency
    }
}

/// An implicit operand has no operand cycle, so this finds an operand with one of its super-registers
/// instead.
fn whole_register((instr, index): OperandAt<'_>) -> OperandAt<'_> {
    let part =
        instr.operand(index).and_then(|operand| operand.as_reg()).filter(|operand| operand.is_implicit());
    let whole = part.and_then(|part| {
        let reg = part.reg.phys()?;
        instr.reg_operands().find(|(_, operand)| {
            operand.is_def() == part.is_def()
                && operand.reg.phys().is_some_and(|outer| instr.facts().is_sub_reg(outer, reg))
        })
    });
    (instr, whole.map_or(index, |(index, _)| index))
}
