//! The two passes, and their options.

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Diagnostic, MachineFunction};

use super::graph::Side;
use super::plan::{Mutation, Phase, Plan};
use super::scheduler::Scheduler;
use crate::analysis::liveness::{TooManyLiveRanges, recompute_kills};
use crate::registry::adapt_scheduling_plan;
use crate::{Options, Pass, PassContext, PassOption, Remark, RemarkKind};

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
const PRESSURE: PassOption =
    PassOption::flag("misched-regpressure", "Track register pressure while scheduling");
const IR_POINTERS: PassOption = PassOption::flag(
    "enable-aa-sched-mi",
    "Let the embedded IR's pointers tell accesses apart while scheduling",
);
const VERIFY: PassOption =
    PassOption::flag("verify-misched", "Verify each function before and after scheduling");

pub const BEFORE_ALLOCATION: Pass = Pass::new(
    "machine-scheduler",
    "Reorder instructions before register allocation, for latency and register pressure",
    |function, context| run(function, context, Phase::BeforeAllocation),
)
.with_options(&[ENABLE, DIRECTION, CLUSTER, FUSION, PRESSURE, IR_POINTERS, VERIFY]);

pub const AFTER_ALLOCATION: Pass = Pass::new(
    "postmisched",
    "Reorder instructions after register allocation, for latency and hazards",
    |function, context| run(function, context, Phase::AfterAllocation),
)
.with_options(&[ENABLE_POST, DIRECTION_POST, CLUSTER, FUSION, IR_POINTERS, VERIFY]);

/// The target's plan, as the options change it.
fn plan_for(function: &MachineFunction, phase: Phase, model: &SchedModel, options: &Options) -> Plan {
    let mut plan = Plan::standard(phase, model);
    adapt_scheduling_plan(function, phase, &mut plan);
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
        Mutation::ClusterLoads { .. } | Mutation::ClusterStores { .. } => !is_off(CLUSTER),
        Mutation::Fuse(_) => !is_off(FUSION),
        Mutation::ConstrainCopies | Mutation::Custom(_) => true,
    });
    plan
}

/// The scheduler that a pass would use on a function if it were enabled.
pub fn scheduler_for(
    function: &mut MachineFunction,
    phase: Phase,
    options: &Options,
) -> Result<Scheduler, TooManyLiveRanges> {
    let model = SchedModel::of(function.subtarget());
    let plan = plan_for(function, phase, &model, options);
    Scheduler::new(function, phase, model, plan, options)
}

fn run(
    function: &mut MachineFunction,
    context: &mut PassContext<'_>,
    phase: Phase,
) -> Result<(), Diagnostic> {
    let mut scheduler = match scheduler_for(function, phase, context.options()) {
        Ok(scheduler) => scheduler,
        Err(cap) => {
            let message = format!("`{}` is left as it is: {cap}", function.name());
            context.remark(RemarkKind::Analysis, || Remark::new("LivenessCap", function.span(), message));
            return Ok(());
        }
    };
    if !scheduler.plan.is_enabled {
        return Ok(());
    }
    verify_if_asked(function, context, "before")?;
    (scheduler.plan.driver)(&mut scheduler, function, context);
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
    let faults = context
        .options()
        .flag(VERIFY)
        .filter(|&is_asked| is_asked)
        .and_then(|_| crate::verify(function).err());
    faults.into_iter().flatten().next().map_or(Ok(()), |mut fault| {
        fault.message = format!("{when} scheduling: {}", fault.message);
        Err(fault)
    })
}
