//! AMDGPU's scheduling plan. Before allocation it aims for occupancy, and after allocation it avoids
//! hazards.

mod hazard_recognizer;
mod mutations;
mod pressure;
mod stages;
mod strategy;

use rllc_mir::MachineFunction;
use rllc_targets::amdgpu::limits::generation;

use crate::analysis::liveness::Grain;
use crate::transform::sched::{DagMutation, HazardRecognizer, Phase, Plan, PostGenericScheduler, Side};

pub(crate) fn adapt_plan(function: &MachineFunction, phase: Phase, plan: &mut Plan) {
    let clusters_stores = generation(function.subtarget()) >= 11;
    plan.stack_grows_up = true;
    plan.mutations = vec![DagMutation::ClusterLoads { sorted: false }];
    if clusters_stores {
        plan.mutations.push(DagMutation::ClusterStores { sorted: false });
    }
    if phase == Phase::BeforeAllocation {
        plan.only_side = None;
        plan.grain = Grain::Lanes;
        plan.mutations.push(DagMutation::MacroFusion(mutations::feeds_condition));
        plan.driver = stages::schedule;
    } else {
        plan.driver = |scheduler, function, context| {
            let hazards = |side: Side| {
                (side == Side::Top).then(|| {
                    Box::new(hazard_recognizer::GCNHazardRecognizer::new(function))
                        as Box<dyn HazardRecognizer>
                })
            };
            let mut strategy =
                PostGenericScheduler::with_hazard_recognizer(&scheduler.model, &scheduler.plan, hazards);
            scheduler.schedule_function(function, &mut strategy, context);
        };
    }
    plan.mutations.extend([
        DagMutation::Custom(mutations::cluster_exports),
        DagMutation::Custom(mutations::add_barrier_latency),
    ]);
}
