//! Hexagon's scheduling plan. Before allocation it fills packets from both ends of a region.

mod edges;
mod mutations;
mod packets;
mod pairs;
mod strategy;

use rllc_mir::MachineFunction;

use crate::transform::sched::{Mutation, Phase, Plan};
use strategy::FillPackets;

pub(crate) fn adapt_plan(_: &MachineFunction, phase: Phase, plan: &mut Plan) {
    plan.is_enabled = true;
    plan.adjust_edge = Some(edges::adjust);
    if phase == Phase::BeforeAllocation {
        plan.only_side = None;
        plan.mutations = vec![
            Mutation::Custom(mutations::free_overflow_writes),
            Mutation::Custom(mutations::separate_vector_accesses),
            Mutation::Custom(mutations::read_copies_before_reuse),
            Mutation::ConstrainCopies,
        ];
        plan.driver = |scheduler, function, context| {
            let mut strategy = FillPackets::new(&scheduler.plan);
            scheduler.schedule_function(function, &mut strategy, context);
        };
    }
}
