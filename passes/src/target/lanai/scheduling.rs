//! Lanai's scheduling plan.

use rllc_mir::MachineFunction;
use rllc_targets::classes;

use crate::transform::sched::{Phase, Plan};

classes!(lanai: GPR);

pub(crate) fn adapt_plan(function: &MachineFunction, _phase: Phase, plan: &mut Plan) {
    plan.compares_ir_pointers = false;
    plan.track_pressure_by(function, GPR);
}
