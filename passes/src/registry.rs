//! The passes that `-run-pass` knows.

use rllc_mir::MachineFunction;

use crate::Pass;
use crate::sched::{Phase, Plan};

#[rustfmt::skip]
static PASSES: &[Pass] = &[
    crate::sink::PASS,
    crate::postra_sink::PASS,
    crate::amdgpu::control_flow::ANNOTATE_CONTROL_FLOW,
    crate::amdgpu::control_flow::LOWER_CONTROL_FLOW,
    crate::uniformity::PRINT_MACHINE_UNIFORMITY,
    crate::verifier::PASS,
    crate::cse::PASS,
    crate::dead_instrs::PASS,
    crate::gvn_sink::PASS,
    crate::sched::BEFORE_ALLOCATION,
    crate::sched::AFTER_ALLOCATION,
];

/// Every pass of the toolkit.
pub fn passes() -> &'static [Pass] {
    PASSES
}

/// The pass with a name, such as `machine-sink`.
pub fn find_pass(name: &str) -> Option<&'static Pass> {
    PASSES.iter().find(|pass| pass.name == name)
}

/// Lets a function's target change the standard plan for scheduling it.
pub(crate) fn adapt_scheduling_plan(function: &MachineFunction, phase: Phase, plan: &mut Plan) {
    match function.facts().name() {
        "aarch64" => crate::aarch64::scheduling::adapt_plan(function, phase, plan),
        "amdgpu" => crate::amdgpu::scheduling::adapt_plan(function, phase, plan),
        "hexagon" => crate::hexagon::adapt_plan(function, phase, plan),
        "lanai" => crate::lanai::scheduling::adapt_plan(function, phase, plan),
        "ppc" => crate::ppc::scheduling::adapt_plan(function, phase, plan),
        "riscv" => crate::riscv::scheduling::adapt_plan(function, phase, plan),
        "x86" => crate::x86::scheduling::adapt_plan(function, phase, plan),
        _ => {}
    }
}
