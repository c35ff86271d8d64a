//! Hexagon's scheduling plan. Before allocation it fills packets from both ends of a region.

mod boundary;
mod edges;
mod mutations;
mod pairs;
mod strategy;

use rllc_mir::MachineFunction;

use crate::transform::sched::{DagMutation, Phase, Plan};
use strategy::ConvergingVLIWScheduler;

pub(crate) fn adapt_plan(_: &MachineFunction, phase: Phase, plan: &mut Plan) {
    plan.is_enabled = true;
    plan.adjust_dependency = Some(edges::adjust);
    if phase == Phase::BeforeAllocation {
        plan.only_side = None;
        plan.mutations = vec![
            DagMutation::Custom(mutations::remove_usr_overflow_deps),
            DagMutation::Custom(mutations::separate_hvx_accesses),
            DagMutation::Custom(mutations::read_copies_before_reuse),
            DagMutation::CopyConstrain,
        ];
        plan.driver = |scheduler, function, context| {
            let mut strategy = ConvergingVLIWScheduler::new(&scheduler.plan);
            scheduler.schedule_function(function, &mut strategy, context);
        };
    }
}
