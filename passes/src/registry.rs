//! The passes that `-run-pass` knows.

use rllc_mir::MachineFunction;

use crate::Pass;
use crate::transform::sched::{Phase, Plan};

#[rustfmt::skip]
static PASSES: &[Pass] = &[
    crate::transform::sink::PASS,
    crate::transform::postra_sink::PASS,
    crate::target::amdgpu::control_flow::ANNOTATE_CONTROL_FLOW,
    crate::target::amdgpu::control_flow::LOWER_CONTROL_FLOW,
    crate::analysis::uniformity::PRINT_MACHINE_UNIFORMITY,
    crate::check::verifier::PASS,
    crate::transform::cse::PASS,
    crate::transform::dead_instrs::PASS,
    crate::transform::gvn_sink::PASS,
    crate::transform::sched::BEFORE_ALLOCATION,
    crate::transform::sched::AFTER_ALLOCATION,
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
        "aarch64" => crate::target::aarch64::scheduling::adapt_plan(function, phase, plan),
        "amdgpu" => crate::target::amdgpu::scheduling::adapt_plan(function, phase, plan),
        "hexagon" => crate::target::hexagon::adapt_plan(function, phase, plan),
        "lanai" => crate::target::lanai::scheduling::adapt_plan(function, phase, plan),
        "ppc" => crate::target::ppc::scheduling::adapt_plan(function, phase, plan),
        "riscv" => crate::target::riscv::scheduling::adapt_plan(function, phase, plan),
        "x86" => crate::target::x86::scheduling::adapt_plan(function, phase, plan),
        _ => {}
    }
}
