//! Instruction scheduling: `machine-scheduler` before register allocation and `postmisched` after.
//!
//! Each [`Region`] becomes a [`Graph`] of dependences, to which the target's [`Plan`] adds
//! preferences. A [`Strategy`] then grows the schedule from the top, the bottom or both.

mod balanced;
mod bookings;
mod candidate;
mod caps;
mod clusters;
mod copies;
mod frontier;
mod fusion;
mod graph;
mod hazards;
mod latency_first;
mod loops;
mod memory_edges;
mod order;
mod passes;
mod plan;
mod reach;
mod region;
mod register_edges;
mod scheduler;
mod strategy;
mod zone;

pub use balanced::Balanced;
pub use candidate::{Bias, Candidate, Contest, Verdict, lower};
pub use frontier::{Aim, Frontier};
pub use fusion::fuse;
pub use graph::{Cause, Edge, EdgeKind, Graph, Node, NodeId, Side, Sides};
pub use hazards::{Hazards, Scoreboard};
pub use latency_first::LatencyFirst;
pub use order::Order;
pub(crate) use passes::{machine_scheduler_pass, new_scheduler, post_machine_scheduler_pass, run_scheduler};
pub use plan::{AdaptPlan, AdjustEdge, Driver, EdgeOperands, FusionRule, Mutation, Phase, Plan};
pub use region::Region;
pub use scheduler::Scheduler;
pub use strategy::{Dag, Pick, Reason, Strategy, dequeue, forced_pick, growing_sides};
pub use zone::{MOST_AVAILABLE, Zone};
