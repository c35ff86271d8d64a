//! VLIWSchedBoundary: one side of a schedule, with the packet that is being filled there and its ready
//! queues.

use rllc_mir::Instr;
use rllc_mir::facts::generic;
use rllc_mir::sched_model::Packet;

use super::pairs::{can_store_new_value, may_load_current};
use crate::transform::sched::{Dag, DepKind, NodeId, READY_LIST_LIMIT, Side, dequeue};

/// In a shorter block, more instructions count as being on the critical path.
const LONG_BLOCK: u32 = 50;

pub(super) struct VLIWSchedBoundary {
    side: Side,
    /// The nodes whose operands have arrived.
    pub available: Vec<NodeId>,
    pending: Vec<NodeId>,
    /// Whether the cycle has advanced since `pending` was last checked.
    must_recheck_pending: bool,
    pub cycle: u32,
    earliest_ready: u32,
    issued: u32,
    critical_length: u32,
    units: Packet,
    pub members: Vec<NodeId>,
}

fn takes_no_unit(instr: Instr<'_>) -> bool {
    use generic::{COPY, EXTRACT_SUBREG, IMPLICIT_DEF, INSERT_SUBREG, REG_SEQUENCE, SUBREG_TO_REG};
    instr.is_inline_asm()
        || matches!(
            instr.opcode(),
            COPY | EXTRACT_SUBREG | IMPLICIT_DEF | INSERT_SUBREG | REG_SEQUENCE | SUBREG_TO_REG
        )
}

/// Whether `succ` needs a result of `pred` that cannot reach it within a packet.
fn needs_later_packet(dag: &Dag<'_>, pred: NodeId, succ: NodeId) -> bool {
    dag.graph.edges_between(pred, succ).any(|edge| edge.kind == DepKind::Data && edge.latency > 0)
        && dag
            .instr(pred)
            .zip(dag.instr(succ))
            .is_some_and(|(first, second)| !may_load_current(first) && !can_store_new_value(first, second))
}

impl VLIWSchedBoundary {
    pub fn new(side: Side) -> Self {
        Self {
            side,
            available: Vec::new(),
            pending: Vec::new(),
            must_recheck_pending: false,
            cycle: 0,
            earliest_ready: u32::MAX,
            issued: 0,
            critical_length: 0,
            units: Packet::default(),
            members: Vec::new(),
        }
    }

    pub fn start(&mut self, dag: &Dag<'_>, block_size: u32) {
        (self.cycle, self.issued) = (0, 0);
        self.available.clear();
        self.pending.clear();
        self.close_packet();
        let packets = block_size / dag.model.issue_width().max(1);
        self.critical_length = if block_size < LONG_BLOCK {
            packets / 2
        } else {
            dag.graph.nodes().map(|node| self.path_ahead(dag, node)).fold(packets, u32::max) + 1
        };
    }

    /// The longest path from a node to the other end.
    #[inline]
    pub fn path_ahead(&self, dag: &Dag<'_>, node: NodeId) -> u32 {
        dag.graph[node].distance_to(self.side.opposite())
    }

    /// Whether putting a node off would make the schedule longer than expected.
    #[inline]
    pub fn is_critical(&self, dag: &Dag<'_>, node: NodeId) -> bool {
        self.cycle + self.path_ahead(dag, node) >= self.critical_length
    }

    /// Whether a node can join the open packet.
    pub fn fits(&self, dag: &Dag<'_>, node: NodeId) -> bool {
        let instr = dag.instr_of(node);
        let has_units = || {
            let itinerary = dag.model.itinerary(instr).filter(|itinerary| !itinerary.stages.is_empty());
            itinerary.is_some_and(|itinerary| self.units.has_room(instr, &itinerary))
        };
        let conflicts = |&member: &NodeId| match self.side {
            Side::Top => needs_later_packet(dag, member, node),
            Side::Bottom => needs_later_packet(dag, node, member),
        };
        (takes_no_unit(instr) || has_units()) && !self.members.iter().any(conflicts)
    }

    fn can_issue(&self, dag: &Dag<'_>, node: NodeId) -> bool {
        let has_slot = self.issued == 0 || self.issued + dag.graph[node].micro_ops <= dag.model.issue_width();
        dag.graph[node].ready_cycle[self.side] <= self.cycle
            && self.available.len() < READY_LIST_LIMIT
            && has_slot
    }

    pub fn release(&mut self, dag: &mut Dag<'_>, node: NodeId) {
        // LLC-QUIRK: weak edges count here too, though the node at their other end may not be scheduled
        // yet.
        let edges = dag.graph.edges(node, self.side).iter();
        let ready =
            edges.map(|edge| dag.graph[edge.node()].ready_cycle[self.side] + edge.latency).max().unwrap_or(0);
        dag.graph[node].ready_cycle[self.side] = ready;
        self.earliest_ready = self.earliest_ready.min(ready);
        if self.can_issue(dag, node) {
            self.available.push(node);
        } else {
            self.pending.push(node);
        }
    }

    pub fn remove(&mut self, node: NodeId) {
        dequeue([&mut self.available, &mut self.pending], node);
    }

    fn close_packet(&mut self) {
        self.units.clear();
        self.members.clear();
    }

    fn bump_cycle(&mut self, dag: &Dag<'_>) {
        self.issued = self.issued.saturating_sub(dag.model.issue_width());
        let next = if self.earliest_ready == u32::MAX { 0 } else { self.earliest_ready }.max(self.cycle + 1);
        (self.cycle, self.must_recheck_pending) = (next, true);
    }

    fn release_pending(&mut self, dag: &Dag<'_>) {
        if self.available.is_empty() {
            self.earliest_ready = u32::MAX;
        }
        let mut position = 0;
        while let Some(&node) = self.pending.get(position) {
            self.earliest_ready = self.earliest_ready.min(dag.graph[node].ready_cycle[self.side]);
            if self.can_issue(dag, node) {
                self.available.push(self.pending.swap_remove(position));
            } else {
                position += 1;
            }
        }
        self.must_recheck_pending = false;
    }

    /// Advances the cycle until there are several candidates or one that suits the packet, and returns it
    /// if it is the only one.
    pub fn pick_only_choice(&mut self, dag: &Dag<'_>) -> Option<NodeId> {
        if self.must_recheck_pending {
            self.release_pending(dag);
        }
        while !self.pending.is_empty()
            && match self.available[..] {
                [] => true,
                [node] => !self.fits(dag, node) || dag.graph[node].weak_deps_left[self.side] != 0,
                _ => false,
            }
        {
            self.close_packet();
            self.bump_cycle(dag);
            self.release_pending(dag);
        }
        if let [node] = self.available[..] { Some(node) } else { None }
    }

    /// Puts a node in the open packet, or starts the next with it.
    pub fn bump_node(&mut self, dag: &mut Dag<'_>, node: NodeId) {
        let instr = dag.instr_of(node);
        let overflows = !self.fits(dag, node) || self.members.len() >= dag.model.issue_width() as usize;
        if overflows {
            self.close_packet();
        }
        if let Some(itinerary) = dag.model.itinerary(instr).filter(|_| !takes_no_unit(instr)) {
            self.units.add(instr, &itinerary);
        }
        self.members.push(node);
        self.issued += dag.graph[node].micro_ops;
        if overflows {
            self.bump_cycle(dag);
        }
        dag.graph[node].ready_cycle[self.side] = self.cycle;
    }
}
