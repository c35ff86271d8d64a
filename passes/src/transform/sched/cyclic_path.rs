//! The cyclic critical path of a single-block loop, which tells whether the latency of one iteration limits
//! the loop.

use rllc_mir::{BlockId, Instr, InstrId, VReg};
use rustc_hash::FxHashMap;

use super::scheduler_base::GenericSchedulerBase;
use super::strategy::Dag;
use crate::analysis::liveness::{Access, VirtRegOrUnit};

/// Remembers the first and the last write of each register in the block last asked about.
#[derive(Default)]
pub(super) struct CyclicCriticalPath {
    block: Option<BlockId>,
    writes: FxHashMap<VReg, (InstrId, InstrId)>,
}

impl CyclicCriticalPath {
    /// Whether hiding an iteration's latency would take more instructions in flight than the
    /// processor can hold.
    #[doc(alias = "checkAcyclicLatency")]
    pub fn overflows_buffer(&mut self, dag: &Dag<'_>, base: &GenericSchedulerBase) -> bool {
        let model = dag.model;
        let is_loop = dag.function.block(dag.region.block).successors().contains(&dag.region.block);
        if !is_loop || model.micro_op_buffer() == 0 || !model.has_timings() {
            return false;
        }
        let carried = self.carried_latency(dag);
        if carried == 0 || carried >= base.critical_path {
            return false;
        }
        let scaled = |cycles: u32| u128::from(cycles) * u128::from(model.latency_factor());
        let issue = u128::from(base.remaining_issue().unsigned_abs());
        let in_flight = (scaled(base.critical_path) * issue).div_ceil(scaled(carried).max(issue));
        in_flight > u128::from(model.micro_op_buffer()) * u128::from(model.micro_op_factor())
    }

    /// The longest latency from one iteration to the next, estimated from depths and heights.
    fn carried_latency(&mut self, dag: &Dag<'_>) -> u32 {
        let Some(pressure) = dag.pressure.as_deref() else { return 0 };
        self.find_writes(dag);
        let (intervals, graph) = (pressure.intervals(), &*dag.graph);
        let is_write = |access: &&Access| (access.written | access.dead_defs).any();
        let mut longest = 0;
        for (index, register) in
            intervals.registers().iter().enumerate().filter(|it| pressure.is_live_out(it.0))
        {
            let VirtRegOrUnit::Virtual(reg) = register.reg_or_unit else { continue };
            let accesses = intervals.accesses_of(index).filter(|access| access.node != graph.exit());
            let mut writes = accesses.clone().filter(is_write).map(|access| access.node);
            let Some(last) = writes.next() else { continue };
            let first = writes.last().unwrap_or(last);
            let is_in_region =
                |id: InstrId| accesses.clone().any(|access| graph[access.node].instr == Some(id));
            if !self.writes.get(&reg).is_some_and(|&(first, last)| is_in_region(first) && is_in_region(last))
            {
                continue;
            }
            let by_lanes = intervals.grain() == crate::analysis::liveness::Grain::Lanes;
            let reads_previous =
                |it: &&Access| it.read.any() && it.node <= first && !(by_lanes && it.written.any());
            for user in accesses.filter(reads_previous).map(|access| &graph[access.node]) {
                let def = &graph[last];
                let by_depth = (def.depth + def.latency).saturating_sub(user.depth);
                longest = longest.max(by_depth.min((user.height + def.latency).saturating_sub(def.height)));
            }
        }
        longest
    }

    fn find_writes(&mut self, dag: &Dag<'_>) {
        if self.block.replace(dag.region.block) != Some(dag.region.block) {
            self.writes.clear();
            for instr in dag.function.block(dag.region.block).bundles() {
                for reg in Instr::defs(instr).filter_map(|def| def.reg.virt()) {
                    self.writes.entry(reg).or_insert((instr.id(), instr.id())).1 = instr.id();
                }
            }
        }
    }
}
