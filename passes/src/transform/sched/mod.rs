//! Instruction scheduling: `machine-scheduler` before register allocation and `postmisched` after.
//!
//! The [`ScheduleDAGMI`] turns each [`Region`] into a [`ScheduleDAG`], with an
//! [`SUnit`] for each instruction and an [`SDep`] for each dependence. The target's [`Plan`] then
//! applies its DAG mutations. A [`MachineSchedStrategy`] picks one node after another, and so grows the
//! schedule from the top, the bottom or both.

mod boundary;
mod candidate;
mod caps;
mod clusters;
mod copy_constrain;
mod cyclic_path;
mod generic_scheduler;
mod graph;
mod hazard_recognizer;
mod macro_fusion;
mod memory_edges;
mod order;
mod passes;
mod plan;
mod post_generic_scheduler;
mod reach;
mod region;
mod register_edges;
mod reservations;
mod scheduler;
mod scheduler_base;
mod strategy;
mod trace;

pub use boundary::{READY_LIST_LIMIT, SchedBoundary};
pub use candidate::{Bias, Comparison, SchedCandidate, Verdict, lower};
pub use generic_scheduler::GenericScheduler;
pub use graph::{Cause, DepKind, NodeId, SDep, SUnit, ScheduleDAG, Side, Sides};
pub use hazard_recognizer::{HazardRecognizer, ScoreboardHazardRecognizer};
pub use macro_fusion::fuse;
pub use order::Order;
pub(crate) use passes::{machine_scheduler_pass, new_scheduler, post_machine_scheduler_pass, run_scheduler};
pub use plan::{
    AdaptPlan, AdjustDependency, DagMutation, Driver, EdgeOperands, MacroFusionRule, Phase, Plan,
};
pub use post_generic_scheduler::PostGenericScheduler;
pub use region::Region;
pub use scheduler::ScheduleDAGMI;
pub use scheduler_base::{CandPolicy, GenericSchedulerBase};
pub use strategy::{CandReason, Dag, MachineSchedStrategy, Pick, dequeue, forced_pick, growing_sides};
