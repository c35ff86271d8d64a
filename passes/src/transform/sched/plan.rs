//! What a target decides about scheduling one function.

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Instr, MachineFunction, RegClassId};

use super::generic_scheduler::GenericScheduler;
use super::graph::{NodeId, SDep, Side};
use super::post_generic_scheduler::PostGenericScheduler;
use super::scheduler::ScheduleDAGMI;
use super::strategy::Dag;
use crate::PassContext;
use crate::analysis::liveness::Grain;
use crate::analysis::pressure::allocatable_count;

/// Which of the two passes is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    BeforeAllocation,
    AfterAllocation,
}

/// Whether the first of two instructions macro-fuses with the second. Without a first, it says whether any
/// instruction could.
#[doc(alias = "shouldScheduleAdjacent")]
pub type MacroFusionRule = fn(Option<Instr<'_>>, Instr<'_>) -> bool;

/// A change to the DAG, made after it is built and before it is scheduled.
#[derive(Clone, Copy)]
#[doc(alias = "ScheduleDAGMutation")]
pub enum DagMutation {
    /// Prefer orders in which both sides of a copy can share a register.
    CopyConstrain,
    /// Keep neighbouring loads together: by rising address if `sorted`, else in their order.
    ClusterLoads {
        sorted: bool,
    },
    ClusterStores {
        sorted: bool,
    },
    /// Keep the pairs together that the processor macro-fuses.
    MacroFusion(MacroFusionRule),
    /// Keep the pairs together that a later pass makes one dual-issue instruction.
    DualIssue(fn(&mut Dag<'_>)),
    Custom(fn(&mut Dag<'_>)),
}

/// The two operands of a register edge that is about to be added.
#[derive(Clone, Copy, Debug)]
pub struct EdgeOperands {
    pub pred_operand: usize,
    pub succ: NodeId,
    /// Absent if the register is only live out.
    pub succ_operand: Option<usize>,
}

/// Changes a register edge before it is added. It may change the latencies of other edges too.
#[doc(alias = "adjustSchedDependency")]
pub type AdjustDependency = fn(&mut Dag<'_>, EdgeOperands, &mut SDep);

/// Schedules a whole function, as a rule by handing a strategy to [`ScheduleDAGMI::schedule_function`].
pub type Driver = fn(&mut ScheduleDAGMI, &mut MachineFunction, &mut PassContext<'_>);

/// Lets a function's target change the standard plan. The registry supplies it, so that this folder
/// names no target.
pub type AdaptPlan = fn(&MachineFunction, Phase, &mut Plan);

/// How one function is scheduled in one phase.
#[derive(Clone)]
#[doc(alias = "MachineSchedPolicy", alias = "overrideSchedPolicy")]
pub struct Plan {
    /// Whether the pass runs when no option says.
    pub is_enabled: bool,
    /// The only side from which the schedule grows, unless it grows from both.
    pub only_side: Option<Side>,
    /// Pressure is tracked in regions of more instructions than this.
    pub pressure_above: usize,
    pub grain: Grain,
    /// Whether the pointers of the embedded IR may tell accesses apart.
    pub compares_ir_pointers: bool,
    /// Whether stack objects with higher numbers lie at higher addresses.
    pub stack_grows_up: bool,
    pub mutations: Vec<DagMutation>,
    pub adjust_dependency: Option<AdjustDependency>,
    pub driver: Driver,
}

impl Plan {
    /// The plan before a target has adapted it.
    pub fn standard(phase: Phase, model: &SchedModel) -> Self {
        let before = Self {
            is_enabled: true,
            only_side: Some(Side::Bottom),
            pressure_above: 0,
            grain: Grain::Whole,
            compares_ir_pointers: true,
            stack_grows_up: false,
            mutations: vec![DagMutation::CopyConstrain],
            adjust_dependency: None,
            driver: |scheduler, function, context| {
                let mut strategy = GenericScheduler::new(&scheduler.model, &scheduler.plan);
                scheduler.schedule_function(function, &mut strategy, context);
            },
        };
        match phase {
            Phase::BeforeAllocation => before,
            Phase::AfterAllocation => Self {
                is_enabled: model.machine().schedules_post_ra(),
                only_side: Some(Side::Top),
                mutations: Vec::new(),
                driver: |scheduler, function, context| {
                    let mut strategy = PostGenericScheduler::new(&scheduler.model, &scheduler.plan);
                    scheduler.schedule_function(function, &mut strategy, context);
                },
                ..before
            },
        }
    }

    /// Tracks pressure only in regions that could fill half of a class of integer registers.
    pub fn track_pressure_by(&mut self, function: &MachineFunction, class: RegClassId) {
        self.pressure_above = allocatable_count(function, class) / 2;
    }
}
