//! The interface between the scheduler and a MachineSchedStrategy.

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Instr, MachineFunction};

use super::graph::{NodeId, ScheduleDAG, Side};
use super::order::Order;
use super::region::Region;
use crate::analysis::pressure::RegPressureTracker;

/// What a strategy or a DAG mutation sees of the region that is being scheduled.
pub struct Dag<'a> {
    pub function: &'a MachineFunction,
    pub model: &'a SchedModel,
    pub region: Region,
    pub graph: &'a mut ScheduleDAG,
    /// Absent for a DAG mutation, and where the pressure can decide nothing or the plan does not track it.
    pub pressure: Option<&'a mut RegPressureTracker>,
    pub order: &'a mut Order,
}

impl<'a> Dag<'a> {
    /// A node's instruction. Only an exit at the end of a block has none.
    #[inline]
    pub fn instr(&self, node: NodeId) -> Option<Instr<'a>> {
        Some(self.function.instr(self.graph[node].instr?))
    }

    /// The instruction of a node that is not the exit.
    #[inline]
    pub fn instr_of(&self, node: NodeId) -> Instr<'a> {
        self.instr(node).expect("only the exit can lack an instruction")
    }

    /// Every node but the exit, with its instruction.
    pub fn instrs(&self) -> impl DoubleEndedIterator<Item = (NodeId, Instr<'a>)> {
        self.graph.nodes().map(|node| (node, self.instr_of(node)))
    }
}

/// The heuristic that decided a pick, in order of priority. Its message is the end of "picked because …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumMessage)]
pub enum CandReason {
    #[strum(message = "nothing else was ready")]
    OnlyChoice,
    #[strum(message = "it keeps a physical register's life short")]
    PhysReg,
    #[strum(message = "it goes least over a register limit")]
    RegExcess,
    #[strum(message = "it adds least to a register pressure that is critical")]
    RegCritical,
    #[strum(message = "it stalls least")]
    Stall,
    #[strum(message = "it continues a cluster")]
    Cluster,
    #[strum(message = "it breaks the fewest preferred orders")]
    Weak,
    #[strum(message = "it adds least to the region's peak register pressure")]
    RegMax,
    #[strum(message = "it uses least of the busiest resource")]
    ResourceReduce,
    #[strum(message = "it uses most of the resource that the rest of the region waits for")]
    ResourceDemand,
    #[strum(message = "it waits least for what is already scheduled")]
    ShortestWait,
    #[strum(message = "it is on the longest remaining path")]
    CriticalPath,
    #[strum(message = "the target prefers it")]
    TargetBias,
    #[strum(message = "it has the best score for the packet")]
    PacketScore,
    #[strum(message = "it keeps the original order")]
    NodeOrder,
}

/// A strategy's choice.
#[derive(Clone, Copy, Debug)]
pub struct Pick {
    pub node: NodeId,
    pub side: Side,
    pub reason: CandReason,
}

/// Chooses among the nodes that dependences allow. One value serves each region of a function in turn.
pub trait MachineSchedStrategy {
    /// Starts on a region whose DAG is complete, with its depths and heights.
    fn initialize(&mut self, dag: &mut Dag<'_>);

    /// Whether a node that alone is ready is always picked at once, without a look at the pressure.
    fn takes_only_choice(&self) -> bool {
        false
    }

    /// Called when an unscheduled node becomes ready at one side.
    fn release_node(&mut self, dag: &mut Dag<'_>, node: NodeId, side: Side);

    /// Called once every node that is ready from the start has been released.
    fn register_roots(&mut self, _dag: &mut Dag<'_>) {}

    /// Chooses an unscheduled node that was released on the chosen side. There always is one.
    fn pick_node(&mut self, dag: &mut Dag<'_>) -> Pick;

    /// Called when the pick is in place, before the nodes that depend on it are released.
    fn sched_node(&mut self, dag: &mut Dag<'_>, pick: Pick);
}

/// The sides that a schedule grows from, in the order in which they are asked.
pub fn growing_sides(only_side: Option<Side>) -> impl Iterator<Item = Side> {
    [Side::Bottom, Side::Top].into_iter().filter(move |&side| only_side.is_none_or(|only| only == side))
}

/// The pick of the first growing side that has only one choice.
#[inline]
pub fn forced_pick(
    only_side: Option<Side>,
    mut pick_only_choice: impl FnMut(Side) -> Option<NodeId>,
) -> Option<Pick> {
    growing_sides(only_side)
        .find_map(|side| Some(Pick { node: pick_only_choice(side)?, side, reason: CandReason::OnlyChoice }))
}

/// Removes a node from the first queue that has it.
#[inline]
pub fn dequeue(queues: [&mut Vec<NodeId>; 2], node: NodeId) {
    for queue in queues {
        if let Some(at) = queue.iter().position(|&other| other == node) {
            // LLC-QUIRK: the last node fills the gap, and later ties depend on that order.
            queue.swap_remove(at);
            return;
        }
    }
}
