//! What each target adds to the passes: its scheduling strategies, hazards and passes of its own.

pub(crate) mod aarch64;
pub(crate) mod amdgpu;
pub(crate) mod hexagon;
pub(crate) mod lanai;
pub(crate) mod ppc;
pub(crate) mod riscv;
pub(crate) mod x86;

use rllc_mir::MachineFunction;

use crate::transform::sched::{Phase, Plan};

/// Lets a function's target change the standard plan for scheduling it.
pub(crate) fn adapt_scheduling_plan(function: &MachineFunction, phase: Phase, plan: &mut Plan) {
    match function.facts().name() {
        "aarch64" => aarch64::scheduling::adapt_plan(function, phase, plan),
        "amdgpu" => amdgpu::scheduling::adapt_plan(function, phase, plan),
        "hexagon" => hexagon::adapt_plan(function, phase, plan),
        "lanai" => lanai::scheduling::adapt_plan(function, phase, plan),
        "ppc" => ppc::scheduling::adapt_plan(function, phase, plan),
        "riscv" => riscv::scheduling::adapt_plan(function, phase, plan),
        "x86" => x86::scheduling::adapt_plan(function, phase, plan),
        _ => {}
    }
}
