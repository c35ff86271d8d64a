//! The recorder, to which the pipelines report their events, and which makes a [`Simulation`] of them.

use rllc_mir::sched_model::{SchedModel, Timing};

use super::Settings;
use super::bottleneck::{BottleneckAnalysis, Stalls, WaitRecord};
use super::program::{InstrDesc, Program};
use super::report::{InstrInfo, Simulation, Times, Unit};
use super::statistics::{DispatchStall, StatisticsRecorder};

pub(super) struct Recorder {
    iterations: u32,
    retired: u64,
    cycles: u64,
    /// Those of the periods that did not run.
    skipped_cycles: u64,
    unit_count: usize,
    /// A row of units for each instruction.
    unit_cycles: Vec<u64>,
    timeline: Vec<Times>,
    timeline_length: u64,
    analysis: Option<BottleneckAnalysis>,
    has_stalled: bool,
    statistics: Option<StatisticsRecorder>,
}

/// What a recorder has added up until some moment.
pub(super) struct Totals {
    retired: u64,
    unit_cycles: Vec<u64>,
}

impl Recorder {
    pub fn new(program: &Program<'_, '_>, settings: &Settings) -> Self {
        let unit_count = program.resource_table.unit_count;
        Self {
            iterations: settings.iterations,
            retired: 0,
            cycles: 0,
            skipped_cycles: 0,
            unit_count,
            unit_cycles: vec![0; unit_count * program.ops.len()],
            timeline: Vec::new(),
            timeline_length: program.ops.len() as u64 * u64::from(settings.timeline_iterations),
            analysis: settings.find_bottlenecks.then(|| BottleneckAnalysis::new(&program.resource_table)),
            has_stalled: false,
            statistics: settings.gather_statistics.then(|| StatisticsRecorder::new(program)),
        }
    }

    #[inline]
    pub fn finds_bottlenecks(&self) -> bool {
        self.analysis.is_some()
    }

    #[inline]
    pub fn gathers_statistics(&self) -> bool {
        self.statistics.is_some()
    }

    /// Whether nothing but sums is still to be recorded.
    pub fn only_adds_up(&self) -> bool {
        !self.finds_bottlenecks() && !self.gathers_statistics() && self.retired >= self.timeline_length
    }

    pub fn totals(&self) -> Totals {
        Totals { retired: self.retired, unit_cycles: self.unit_cycles.clone() }
    }

    /// Counts the period since some totals, which took so many cycles, several times more.
    pub fn repeat_since(&mut self, earlier: &Totals, cycles: u64, times: u64) {
        self.skipped_cycles += cycles * times;
        self.retired += (self.retired - earlier.retired) * times;
        for (sum, earlier) in self.unit_cycles.iter_mut().zip(&earlier.unit_cycles) {
            *sum += (*sum - earlier) * times;
        }
    }

    #[inline]
    pub fn add_unit_cycles(&mut self, op: usize, unit: usize, cycles: u64) {
        self.unit_cycles[op * self.unit_count + unit] += cycles;
    }

    #[inline]
    pub fn use_unit(&mut self, op: usize, unit: usize, cycles: u32, done_at: u64) {
        self.add_unit_cycles(op, unit, cycles.into());
        if let Some(analysis) = &mut self.analysis {
            analysis.use_unit(op, unit, cycles, done_at);
        }
    }

    /// For an eliminated move, `zero_moves` says how many of its results are known to be zero.
    #[inline]
    pub fn retire(&mut self, program: &Program<'_, '_>, times: Times, zero_moves: Option<u8>) {
        self.retired += 1;
        self.cycles = self.cycles.max(times.retired + 1);
        if times.sequence < self.timeline_length {
            self.timeline.push(times);
        }
        if let Some(statistics) = &mut self.statistics {
            statistics.retire(program, times, zero_moves);
        }
    }

    #[inline]
    pub fn stall_dispatch(&mut self, stall: DispatchStall, cycles: u64) {
        self.has_stalled |= cycles > 0;
        if let Some(statistics) = &mut self.statistics {
            statistics.stall(stall, cycles);
        }
    }

    pub fn stall(&mut self, program: &Program<'_, '_>, stalls: &Stalls, cycles: u64) {
        if let Some(analysis) = &mut self.analysis {
            analysis.stall(&program.resource_table, stalls, cycles);
        }
    }

    pub fn blame(&mut self, program: &Program<'_, '_>, op: usize, blame: &WaitRecord, now: u64) {
        if let Some(analysis) = &mut self.analysis {
            analysis.blame(&program.resource_table, op, blame, now);
        }
    }

    pub fn finish<'f>(self, program: &Program<'_, 'f>) -> Simulation<'f> {
        let kinds = &program.resource_table.kinds;
        let plain = kinds.iter().filter(|kind| kind.members == 0).enumerate();
        let units = plain.flat_map(|(resource_number, kind)| {
            let instances = (0..kind.units).map(|instance| (kind.units > 1).then_some(instance));
            instances.map(move |instance| Unit { resource: kind.name, resource_number, instance })
        });
        let micro_ops: u64 = program.ops.iter().map(|op| u64::from(op.micro_ops)).sum();
        let mut claimed = vec![0u64; kinds.len()];
        for claim in program.ops.iter().flat_map(|op| &program.demands[op.demand].claims) {
            claimed[claim.kind] += u64::from(claim.cycles);
        }
        let loads = claimed.iter().zip(kinds).map(|(&cycles, kind)| cycles as f64 / f64::from(kind.units));
        let instrs = program.ops.iter().enumerate().map(|(index, op)| InstrInfo {
            instr: op.instr,
            lacks_data: op.lacks_data,
            is_call: op.is_call,
            timing: op.timing,
            micro_ops: op.micro_ops,
            latency: op.timing.and_then(|timing| timing.known_latency()).unwrap_or(op.latency)
                + forwarding_delay(op),
            reciprocal_throughput: reciprocal_throughput(program.model, op),
            unit_cycles: self.unit_cycles[index * self.unit_count..][..self.unit_count].to_vec(),
        });
        Simulation {
            iterations: self.iterations,
            retired: self.retired,
            cycles: self.cycles + self.skipped_cycles,
            micro_ops: micro_ops * u64::from(self.iterations),
            width: program.width,
            reciprocal_throughput: loads.fold(micro_ops as f64 / f64::from(program.width), f64::max),
            instrs: instrs.collect(),
            units: units.collect(),
            bottlenecks: self
                .analysis
                .map(|it| it.finish(&program.resource_table, program.ops.len(), self.iterations)),
            statistics: self.statistics.map(|it| it.finish(program, self.cycles)),
            has_stalled: self.has_stalled || !program.is_out_of_order(),
            timeline: self.timeline,
        }
    }
}

/// The longest delay that a negative `ReadAdvance` puts on an operand, whatever wrote it.
fn forwarding_delay(op: &InstrDesc<'_>) -> u32 {
    let Some(timing) = op.timing else { return 0 };
    let advances = (0..op.instr.desc().num_operands()).map(|use_index| timing.read_advance(use_index, 0));
    advances.fold(0, i32::min).unsigned_abs()
}

fn reciprocal_throughput(model: &SchedModel, op: &InstrDesc<'_>) -> f64 {
    let by_resources = |timing: Timing| {
        let uses = timing.uses.iter().filter(|used| used.release_at > used.acquire_at);
        let loads = uses.filter_map(|used| {
            let units = model.resources().get(usize::from(used.resource))?.units();
            Some(f64::from(used.release_at - used.acquire_at) / f64::from(units.max(1)))
        });
        loads.reduce(f64::max)
    };
    let by_stages = || {
        let stages =
            model.itinerary(op.instr)?.stages.iter().filter(|stage| stage.cycles > 0 && stage.units != 0);
        stages.map(|stage| f64::from(stage.cycles) / f64::from(stage.units.count_ones())).reduce(f64::max)
    };
    let limit = op.timing.map_or_else(by_stages, by_resources);
    limit.unwrap_or(f64::from(op.micro_ops) / f64::from(model.issue_width().max(1)))
}
