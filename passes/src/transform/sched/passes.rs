//! The two passes, and their options.

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Diagnostic, MachineFunction};

use super::graph::Side;
use super::plan::{AdaptPlan, DagMutation, Phase, Plan};
use super::scheduler::ScheduleDAGMI;
use super::trace;
use crate::analysis::liveness::{TooManyLiveRanges, recompute_kills};

use crate::{Options, Pass, PassContext, PassFn, PassOption, Remark, RemarkKind};

const DIRECTIONS: &[&str] = &["topdown", "bottomup", "bidirectional"];

const ENABLE: PassOption =
    PassOption::flag("enable-misched", "Schedule before allocation, whatever the CPU prefers");
const ENABLE_POST: PassOption =
    PassOption::flag("enable-post-misched", "Schedule after allocation, whatever the CPU prefers");
const DIRECTION: PassOption = PassOption::choice(
    "misched-prera-direction",
    DIRECTIONS,
    "Where a schedule grows from before allocation",
);
const DIRECTION_POST: PassOption = PassOption::choice(
    "misched-postra-direction",
    DIRECTIONS,
    "Where a schedule grows from after allocation",
);
const CLUSTER: PassOption =
    PassOption::flag("misched-cluster", "Keep neighbouring loads and stores together");
const FUSION: PassOption = PassOption::flag("misched-fusion", "Keep pairs together that the CPU fuses");
const VOPD: PassOption = PassOption::flag("amdgpu-enable-vopd", "Keep pairs together that can become VOPD");
const PRESSURE: PassOption =
    PassOption::flag("misched-regpressure", "Track register pressure while scheduling");
const IR_POINTERS: PassOption = PassOption::flag(
    "enable-aa-sched-mi",
    "Let the embedded IR's pointers tell accesses apart while scheduling",
);
const VERIFY: PassOption =
    PassOption::flag("verify-misched", "Verify each function before and after scheduling");

/// The pass before allocation. `run` calls [`run_scheduler`] with the targets' plans.
pub(crate) const fn machine_scheduler_pass(run: PassFn) -> Pass {
    let summary = "Reorder instructions before register allocation, for latency and register pressure";
    Pass::new("machine-scheduler", summary, run).with_options(&[
        ENABLE,
        DIRECTION,
        CLUSTER,
        FUSION,
        PRESSURE,
        IR_POINTERS,
        VERIFY,
    ])
}

/// The pass after allocation. `run` calls [`run_scheduler`] with the targets' plans.
pub(crate) const fn post_machine_scheduler_pass(run: PassFn) -> Pass {
    let summary = "Reorder instructions after register allocation, for latency and hazards";
    Pass::new("postmisched", summary, run).with_options(&[
        ENABLE_POST,
        DIRECTION_POST,
        CLUSTER,
        FUSION,
        VOPD,
        IR_POINTERS,
        VERIFY,
    ])
}

/// The target's plan, as the options change it.
fn plan_for(
    function: &MachineFunction,
    phase: Phase,
    model: &SchedModel,
    options: &Options,
    adapt: AdaptPlan,
) -> Plan {
    let mut plan = Plan::standard(phase, model);
    adapt(function, phase, &mut plan);
    let (enable, direction) =
        if phase == Phase::BeforeAllocation { (ENABLE, DIRECTION) } else { (ENABLE_POST, DIRECTION_POST) };
    let is_off = |option: PassOption| options.flag(option) == Some(false);
    plan.is_enabled = options.flag(enable).unwrap_or(plan.is_enabled);
    plan.compares_ir_pointers = options.flag(IR_POINTERS).unwrap_or(plan.compares_ir_pointers);
    plan.only_side = options.choice(direction).map_or(plan.only_side, |word| match word {
        "topdown" => Some(Side::Top),
        "bottomup" => Some(Side::Bottom),
        _ => None,
    });
    if is_off(PRESSURE) {
        plan.pressure_above = usize::MAX;
    }
    plan.mutations.retain(|mutation| match mutation {
        DagMutation::ClusterLoads { .. } | DagMutation::ClusterStores { .. } => !is_off(CLUSTER),
        DagMutation::MacroFusion(_) => !is_off(FUSION),
        DagMutation::DualIssue(_) => !is_off(VOPD),
        DagMutation::CopyConstrain | DagMutation::Custom(_) => true,
    });
    plan
}

/// The scheduler that a pass would use on a function if it were enabled.
pub(crate) fn new_scheduler(
    function: &mut MachineFunction,
    phase: Phase,
    options: &Options,
    adapt: AdaptPlan,
) -> Result<ScheduleDAGMI, TooManyLiveRanges> {
    let model = SchedModel::of(function.subtarget());
    let plan = plan_for(function, phase, &model, options, adapt);
    ScheduleDAGMI::new(function, phase, model, plan, options)
}

/// Schedules a function, if its target or an option enables the phase.
pub(crate) fn run_scheduler(
    function: &mut MachineFunction,
    context: &mut PassContext<'_>,
    phase: Phase,
    adapt: AdaptPlan,
) -> Result<(), Diagnostic> {
    let mut scheduler = match new_scheduler(function, phase, context.options(), adapt) {
        Ok(scheduler) => scheduler,
        Err(cap) => {
            let message = format!("`{}` is left as it is: {cap}", function.name());
            context.remark(RemarkKind::Analysis, || Remark::new("LivenessCap", function.span(), message));
            return Ok(());
        }
    };
    trace::start_function(phase, function, scheduler.plan.is_enabled);
    if !scheduler.plan.is_enabled {
        return Ok(());
    }
    verify_if_asked(function, context, "before")?;
    (scheduler.plan.driver)(&mut scheduler, function, context);
    scheduler.finish();
    if phase == Phase::AfterAllocation {
        recompute_kills(function);
    }
    verify_if_asked(function, context, "after")
}

fn verify_if_asked(
    function: &MachineFunction,
    context: &PassContext<'_>,
    when: &str,
) -> Result<(), Diagnostic> {
    if context.options().flag(VERIFY) != Some(true) {
        return Ok(());
    }
    crate::verify(function).map_err(|mut faults| {
        let mut first = faults.swap_remove(0);
        first.message = format!("{when} scheduling: {}", first.message);
        first
    })
}
