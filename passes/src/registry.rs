//! The passes that `-run-pass` knows.

use rllc_mir::MachineFunction;

use crate::analysis::liveness::TooManyLiveRanges;
use crate::check::verifier::verify;
use crate::target::adapt_scheduling_plan;
use crate::transform::sched::{self, Phase, ScheduleDAGMI};
use crate::{Options, Pass};

const MACHINE_VERIFIER: Pass =
    Pass::new("machineverifier", "Check that each function is well formed", |function, _| {
        tracing::debug!(target: "machineverifier", "verifying `{}`", function.name());
        verify(function).map_err(|mut faults| faults.swap_remove(0))
    })
    .mandatory();

const MACHINE_SCHEDULER: Pass = sched::machine_scheduler_pass(|function, context| {
    sched::run_scheduler(function, context, Phase::BeforeAllocation, adapt_scheduling_plan)
});

const POST_MACHINE_SCHEDULER: Pass = sched::post_machine_scheduler_pass(|function, context| {
    sched::run_scheduler(function, context, Phase::AfterAllocation, adapt_scheduling_plan)
});

#[rustfmt::skip]
static PASSES: &[Pass] = &[
    crate::transform::sink::PASS,
    crate::transform::postra_sink::PASS,
    crate::target::amdgpu::control_flow::STRUCTURIZE_CFG,
    crate::target::amdgpu::control_flow::ANNOTATE_CONTROL_FLOW,
    crate::target::amdgpu::control_flow::LOWER_CONTROL_FLOW,
    crate::transform::print_uniformity::PASS,
    MACHINE_VERIFIER,
    crate::transform::cse::PASS,
    crate::transform::dead_instrs::PASS,
    crate::transform::opt_phis::PASS,
    crate::transform::phi_elimination::PASS,
    crate::transform::copy_propagation::PASS,
    crate::transform::null_checks::PASS,
    crate::transform::gvn_sink::PASS,
    crate::transform::licm::EARLY_PASS,
    crate::transform::licm::POST_RA_PASS,
    MACHINE_SCHEDULER,
    POST_MACHINE_SCHEDULER,
    crate::target::aarch64::load_store::PASS,
    crate::target::riscv::load_store::PASS,
];

/// Every pass of the toolkit.
pub fn passes() -> &'static [Pass] {
    PASSES
}

/// The pass with a name, such as `machine-sink`.
pub fn find_pass(name: &str) -> Option<&'static Pass> {
    PASSES.iter().find(|pass| pass.name == name)
}

/// The scheduler that a pass would use on a function if it were enabled.
pub fn scheduler_for(
    function: &mut MachineFunction,
    phase: Phase,
    options: &Options,
) -> Result<ScheduleDAGMI, TooManyLiveRanges> {
    sched::new_scheduler(function, phase, options, adapt_scheduling_plan)
}
