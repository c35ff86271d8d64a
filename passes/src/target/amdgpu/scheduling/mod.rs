//! AMDGPU's scheduling plan. Before allocation it aims for occupancy, and after allocation it avoids
//! hazards.

mod hazards;
mod igroup;
mod matrix;
mod mutations;
mod operands;
mod pressure;
mod remat;
mod stages;
mod strategy;
mod vopd;

use rllc_mir::MachineFunction;
use rllc_targets::amdgpu::limits::generation;

use self::hazards::GCNHazardRecognizer;
use crate::PassContext;
use crate::analysis::liveness::Grain;
use crate::transform::sched::{
    DagMutation, HazardRecognizer, Phase, Plan, PostGenericScheduler, ScheduleDAGMI, Side,
};

pub(crate) fn adapt_plan(function: &MachineFunction, phase: Phase, plan: &mut Plan) {
    let clusters_stores = generation(function.subtarget()) >= 11;
    plan.stack_grows_up = true;
    plan.mutations = vec![DagMutation::ClusterLoads { sorted: false }];
    if clusters_stores {
        plan.mutations.push(DagMutation::ClusterStores { sorted: false });
    }
    plan.mutations.push(igroup::MUTATION);
    if phase == Phase::BeforeAllocation {
        plan.only_side = None;
        plan.grain = Grain::Lanes;
        plan.mutations.push(DagMutation::MacroFusion(mutations::feeds_condition));
        plan.driver = stages::schedule;
    } else {
        if vopd::is_available(function) {
            plan.mutations.push(DagMutation::DualIssue(vopd::pair));
        }
        plan.driver = schedule_after_allocation;
    }
    plan.mutations.extend([
        DagMutation::Custom(mutations::cluster_exports),
        DagMutation::Custom(mutations::add_barrier_latency),
    ]);
}

#[doc(alias = "GCNPostScheduleDAGMILive")]
fn schedule_after_allocation(
    scheduler: &mut ScheduleDAGMI,
    function: &mut MachineFunction,
    context: &mut PassContext<'_>,
) {
    let hazards = |side: Side| {
        (side == Side::Top).then(|| {
            Box::new(GCNHazardRecognizer::new(function, &scheduler.model)) as Box<dyn HazardRecognizer>
        })
    };
    let mut strategy =
        PostGenericScheduler::with_hazard_recognizer(&scheduler.model, &scheduler.plan, hazards);
    for region in ScheduleDAGMI::regions(function).into_iter().filter(|region| region.size > 1) {
        // LLC-QUIRK: the other mutations stay off for the rest of the function.
        if igroup::has_pipeline(function, region) {
            scheduler.plan.mutations = vec![igroup::MUTATION];
        }
        scheduler.schedule(function, region, &mut strategy);
        scheduler.commit(function, region, context);
    }
}
