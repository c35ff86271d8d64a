//! AMDGPU's scheduling plan. Before allocation it aims for occupancy; after, it minds hazards.

mod hazards;
mod mutations;
mod stages;
mod strategy;
mod usage;

use rllc_mir::MachineFunction;
use rllc_targets::amdgpu::limits::generation;

use crate::analysis::liveness::Grain;
use crate::transform::sched::{Hazards, LatencyFirst, Mutation, Phase, Plan, Side};

pub(crate) fn adapt_plan(function: &MachineFunction, phase: Phase, plan: &mut Plan) {
    let clusters_stores = generation(function.subtarget()) >= 11;
    plan.stack_grows_up = true;
    plan.mutations = vec![Mutation::ClusterLoads { sorted: false }];
    plan.mutations.extend(clusters_stores.then_some(Mutation::ClusterStores { sorted: false }));
    if phase == Phase::BeforeAllocation {
        plan.only_side = None;
        plan.grain = Grain::Lanes;
        plan.mutations.push(Mutation::Fuse(mutations::feeds_condition));
        plan.driver = stages::schedule;
    } else {
        plan.driver = |scheduler, function, context| {
            let hazards = |side: Side| {
                (side == Side::Top).then(|| Box::new(hazards::WaitStates::new(function)) as Box<dyn Hazards>)
            };
            let mut strategy = LatencyFirst::with_hazards(&scheduler.model, &scheduler.plan, hazards);
            scheduler.schedule_function(function, &mut strategy, context);
        };
    }
    plan.mutations
        .extend([Mutation::Custom(mutations::cluster_exports), Mutation::Custom(mutations::delay_barriers)]);
}
