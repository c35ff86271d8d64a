//! The driver, ScheduleDAGMI in LLVM. For each region it builds the DAG, lets a strategy pick, and moves
//! the instructions.

use std::cell::Cell;

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::sched_model::SchedModel;
use rllc_mir::{InstrId, MachineFunction, RegFlags};
use strum::EnumMessage;

use super::clusters::Clustering;
use super::graph::{NodeId, ScheduleDAG, Side};
use super::memory_edges::MemoryEdges;
use super::order::Order;
use super::plan::{DagMutation, Phase, Plan};
use super::region::{Region, find_regions};
use super::register_edges::RegisterEdges;
use super::strategy::{Dag, MachineSchedStrategy, Pick};
use super::{caps, copy_constrain, macro_fusion, trace};
use crate::analysis::alias::{AliasAnalysis, AliasFacts};
use crate::analysis::liveness::{
    Grain, LiveCursor, LivenessQuirks, TooManyLiveRanges, VirtRegOrUnit, clear_stale_kills,
    split_separate_components,
};
use crate::analysis::pressure::{PhysRegIntervals, RegPressureTracker};
use crate::{Options, PassContext, Remark, RemarkKind};

/// LLC-QUIRK: before allocation, llc takes the liveness of physical registers from LiveIntervals, which
/// these rules approximate. They feed only the pressure heuristics, and never a dependence or a flag.
const LIVENESS_QUIRKS: LivenessQuirks = LivenessQuirks {
    ignores_reg_masks: true,
    ignores_live_in_lanes: true,
    ignores_restored_regs: true,
    ignores_eh_pad_arguments: true,
    ignores_bundled_defs: false,
};

thread_local! {
    /// These have a list for each node or register, which would cost several allocations in every function.
    static SPARE_BUFFERS: Cell<(ScheduleDAG, Order, RegisterEdges)> = Cell::default();
}

fn new_tracker(function: &MachineFunction) -> RegPressureTracker {
    // LLC-QUIRK: llc computes the live interval of a register unit lazily, and its schedules depend on when.
    RegPressureTracker::new(function, PhysRegIntervals::OnlyOnceMoved)
}

/// The scheduler of one function. Its buffers serve every region.
#[doc(alias = "ScheduleDAGMILive", alias = "ScheduleDAGInstrs")]
pub struct ScheduleDAGMI {
    pub plan: Plan,
    pub model: SchedModel,
    phase: Phase,
    /// Present before allocation.
    live: Option<LiveCursor>,
    pressure: Option<RegPressureTracker>,
    tracks_pressure: bool,
    graph: ScheduleDAG,
    order: Order,
    register_edges: RegisterEdges,
    memory_edges: MemoryEdges,
    instrs: Vec<InstrId>,
    freed: Vec<NodeId>,
    picks: Vec<Pick>,
}

impl ScheduleDAGMI {
    /// Before allocation, this also brings the flags of the virtual registers up to date, and splits those with
    /// unconnected values.
    pub(super) fn new(
        function: &mut MachineFunction,
        phase: Phase,
        model: SchedModel,
        plan: Plan,
        options: &Options,
    ) -> Result<Self, TooManyLiveRanges> {
        let mut live = None;
        if phase == Phase::BeforeAllocation {
            let mut cursor = LiveCursor::new(function, plan.grain, LIVENESS_QUIRKS)?;
            for block in Vec::from_iter(function.blocks().map(|block| block.id())) {
                cursor.refresh_flags(function, block);
            }
            if split_separate_components(function) {
                cursor = LiveCursor::new(function, plan.grain, LIVENESS_QUIRKS)?;
            }
            live = Some(cursor);
        }
        let facts = if plan.compares_ir_pointers { options.alias_facts() } else { AliasFacts::None };
        let (graph, order, register_edges) = SPARE_BUFFERS.take();
        Ok(Self {
            plan,
            model,
            phase,
            live,
            pressure: None,
            tracks_pressure: false,
            graph,
            order,
            register_edges,
            memory_edges: MemoryEdges::new(facts),
            instrs: Vec::new(),
            freed: Vec::new(),
            picks: Vec::new(),
        })
    }

    /// Leaves the buffers to this thread's next function.
    pub(super) fn finish(self) {
        SPARE_BUFFERS.set((self.graph, self.order, self.register_edges));
    }

    /// The regions of each block in turn, from the block's last to its first.
    pub fn regions(function: &MachineFunction) -> Vec<Region> {
        let mut regions = Vec::with_capacity(2 * function.block_count());
        let edges = MidBlockEdges::new(function);
        for block in function.blocks() {
            find_regions(block, &edges, &mut regions);
        }
        regions
    }

    /// Schedules every region once.
    pub fn schedule_function(
        &mut self,
        function: &mut MachineFunction,
        strategy: &mut dyn MachineSchedStrategy,
        context: &mut PassContext<'_>,
    ) {
        for region in Self::regions(function).into_iter().filter(|region| region.size > 1) {
            self.schedule(function, region, strategy);
            self.commit(function, region, context);
        }
    }

    /// What is live after a region's boundary, before allocation.
    pub fn live_after(&mut self, function: &MachineFunction, region: Region) -> Option<&LiveCursor> {
        let live = self.live.as_mut()?;
        live.seek(function, region.block, region.boundary);
        Some(live)
    }

    /// Finds the live registers again, after instructions have moved from one region to another.
    pub fn update_liveness(&mut self, function: &MachineFunction) -> Result<(), TooManyLiveRanges> {
        if let Some(live) = &mut self.live {
            *live = LiveCursor::new(function, self.plan.grain, LIVENESS_QUIRKS)?;
        }
        Ok(())
    }

    /// The graph of the last region.
    pub fn graph(&self) -> &ScheduleDAG {
        &self.graph
    }

    /// The schedule of the last region.
    pub fn order(&self) -> &Order {
        &self.order
    }

    pub fn alias(&self) -> &AliasAnalysis {
        self.memory_edges.alias()
    }

    /// Builds the graph of a region, and applies the plan's mutations.
    #[doc(alias = "buildSchedGraph")]
    pub fn build(&mut self, function: &MachineFunction, region: Region) {
        self.instrs.clear();
        self.instrs.extend(region.instrs(function).map(|instr| instr.id()));
        self.order.reset(function, &self.instrs);
        let instrs =
            self.instrs.iter().map(|&id| function.instr(id)).filter(|instr| !instr.is_debug_or_probe());
        self.graph.reset(instrs, region.boundary, &self.model);

        self.tracks_pressure = self.live.is_some() && region.size > self.plan.pressure_above;
        let Self { plan, model, graph, order, register_edges, memory_edges, .. } = self;
        let grain = if self.tracks_pressure { plan.grain } else { Grain::Whole };
        let dag = &mut Dag { function, model, region, graph, pressure: None, order };
        register_edges.start(dag, grain, plan.adjust_dependency);
        memory_edges.start();
        for node in dag.graph.nodes().rev() {
            let instr = dag.instr_of(node);
            register_edges.visit(dag, node, instr);
            memory_edges.visit(dag, node, instr);
        }
        let clustering = |of_loads: bool, sorted: bool| Clustering {
            alias: memory_edges.alias(),
            of_loads,
            sorted,
            stack_grows_up: plan.stack_grows_up,
        };
        for &mutation in &plan.mutations {
            match mutation {
                DagMutation::CopyConstrain => copy_constrain::apply(dag),
                DagMutation::ClusterLoads { sorted } => clustering(true, sorted).apply(dag),
                DagMutation::ClusterStores { sorted } => clustering(false, sorted).apply(dag),
                DagMutation::MacroFusion(rule) => macro_fusion::apply(dag, rule),
                DagMutation::DualIssue(apply) | DagMutation::Custom(apply) => apply(dag),
            }
        }
        dag.graph.measure();
    }

    /// Finds a schedule for a region. The function keeps its order until [`commit`](Self::commit).
    pub fn schedule(
        &mut self,
        function: &MachineFunction,
        region: Region,
        strategy: &mut dyn MachineSchedStrategy,
    ) {
        self.build(function, region);
        // With lanes, the flags of the operands depend on the tracker too.
        if self.plan.grain == Grain::Whole && strategy.takes_only_choice() && self.graph.is_chain() {
            self.tracks_pressure = false;
        }
        if let Some(live) = self.live.as_mut().filter(|_| self.tracks_pressure) {
            live.seek(function, region.block, region.boundary);
            let nodes =
                (0..self.graph.exit() + 1).map(|node| self.graph[node].instr.map(|id| function.instr(id)));
            self.pressure.get_or_insert_with(|| new_tracker(function)).reset(function, nodes, live);
        }
        let Self { model, graph, order, freed, picks, .. } = self;
        let pressure = self.pressure.as_mut().filter(|_| self.tracks_pressure);
        let dag = &mut Dag { function, model, region, graph, pressure, order };
        dag.graph.bias_critical_path();
        strategy.initialize(dag);
        let roots = dag.graph.nodes().map(|node| (node, Side::Top));
        for (node, side) in roots.chain(dag.graph.nodes().rev().map(|node| (node, Side::Bottom))) {
            if dag.graph[node].deps_left[side] == 0 {
                strategy.release_node(dag, node, side);
            }
        }
        release_after(dag, strategy, dag.graph.exit(), Side::Bottom, freed);
        strategy.register_roots(dag);

        picks.clear();
        for _ in dag.graph.nodes() {
            let pick = strategy.pick_node(dag);
            debug_assert!(!dag.graph[pick.node].is_scheduled, "a node is picked twice");
            debug_assert_eq!(dag.graph[pick.node].deps_left[pick.side], 0, "a pick breaks a dependence");
            picks.push(pick);
            dag.order.place(pick.node, pick.side);
            dag.graph[pick.node].is_scheduled = true;
            let instr = dag.instr_of(pick.node);
            if let Some(pressure) = &mut dag.pressure {
                if dag.order.has_moved(pick.node) {
                    pressure.note_move(instr);
                }
                match pick.side {
                    Side::Top => pressure.place_at_top(pick.node),
                    Side::Bottom => pressure.place_at_bottom(pick.node),
                }
            }
            strategy.sched_node(dag, pick);
            release_after(dag, strategy, pick.node, pick.side, freed);
        }
        dag.order.settle_debug_values();
        if trace::is_on(self.phase) {
            trace::region(self.phase, dag, picks);
        }

        // Regions without pressure tracking count too for `PhysRegIntervals::OnlyOnceMoved`.
        if self.live.is_some() {
            for instr in
                graph.nodes().filter(|&node| order.has_moved(node)).filter_map(|node| graph[node].instr)
            {
                if function.instr(instr).reg_operands().any(|(_, operand)| operand.reg.is_physical()) {
                    self.pressure
                        .get_or_insert_with(|| new_tracker(function))
                        .note_move(function.instr(instr));
                }
            }
        }
    }

    /// Reorders the function as just scheduled, and updates the flags of its operands.
    pub fn commit(&mut self, function: &mut MachineFunction, region: Region, context: &mut PassContext<'_>) {
        context.count("regions scheduled", 1);
        let is_changed = !self.order.nodes().is_sorted();
        if context.wants(RemarkKind::Analysis) {
            caps::report(function, region, &self.graph, &self.picks, context);
        }
        if context.wants(RemarkKind::Analysis) || is_changed && context.wants(RemarkKind::Passed) {
            self.report_picks(function, context);
        }
        if let Some(pressure) =
            self.pressure.as_ref().filter(|_| self.tracks_pressure && self.plan.grain == Grain::Lanes)
        {
            flag_partial_writes(function, &self.graph, pressure);
        }
        if !self.order.has_changed() {
            return;
        }
        context.count("regions reordered", is_changed.into());
        self.order.apply(function, &region);
        if self.live.is_some() {
            let run = self
                .order
                .nodes()
                .filter_map(|node| Some((self.graph[node].instr?, self.order.has_moved(node))));
            clear_stale_kills(function, run);
        }
    }

    fn report_picks(&self, function: &MachineFunction, context: &mut PassContext<'_>) {
        let mut places = vec![0; self.graph.exit()];
        for (place, node) in self.order.nodes().enumerate() {
            places[node] = place;
        }
        for &Pick { node, side, reason } in &self.picks {
            let instr = function.instr(self.graph[node].instr.expect("the exit is never picked"));
            let remark = || {
                let (from, to, side) = (node + 1, places[node] + 1, <&str>::from(side));
                let why = reason.get_message().expect("every reason has a message");
                let outcome = if from == to {
                    format!("stays in place {to}")
                } else {
                    format!("goes from place {from} to {to}")
                };
                let message =
                    format!("{} {outcome} of its region: picked at the {side} because {why}", instr.name());
                Remark::new(reason.into(), instr.span(), message)
            };
            let is_move = places[node] != node && context.wants(RemarkKind::Passed);
            context.remark(if is_move { RemarkKind::Passed } else { RemarkKind::Analysis }, remark);
        }
    }
}

#[inline]
fn release_after(
    dag: &mut Dag<'_>,
    strategy: &mut dyn MachineSchedStrategy,
    node: NodeId,
    side: Side,
    freed: &mut Vec<NodeId>,
) {
    dag.graph.release(node, side, freed);
    for node in freed.drain(..) {
        strategy.release_node(dag, node, side);
    }
}

/// Sub-register definitions may have changed order, so this sets `undef` on exactly those that now find no
/// other lane live.
fn flag_partial_writes(function: &mut MachineFunction, graph: &ScheduleDAG, pressure: &RegPressureTracker) {
    let intervals = pressure.intervals();
    for (node, id) in graph.nodes().filter_map(|node| Some((node, graph[node].instr?))) {
        for index in 0..function.instr(id).operands().len() {
            let operand = function.instr(id).operands()[index].as_reg();
            let Some(reg) =
                operand.filter(|it| it.is_def() && it.sub_reg.is_part()).and_then(|it| it.reg.virt())
            else {
                continue;
            };
            let is_of_reg =
                |register: usize| intervals.registers()[register].reg_or_unit == VirtRegOrUnit::Virtual(reg);
            let Some(access) = intervals.accesses(node).iter().find(|it| is_of_reg(it.register)) else {
                continue;
            };
            let live = intervals.live_after(access);
            function.set_reg_flags(
                id,
                index,
                RegFlags::UNDEF,
                !(live & !(access.written | access.dead_defs)).any(),
            );
            if live.any() {
                function.set_reg_flags(id, index, RegFlags::DEAD, false);
            }
        }
    }
}
