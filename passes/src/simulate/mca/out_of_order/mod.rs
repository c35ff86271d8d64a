//! A processor that dispatches and retires in order, and issues whatever is ready in between.
//!
//! Within a cycle the retire stage runs first, then the execute stage, then the dispatch stage. These are
//! llvm-mca's `RetireStage`, `ExecuteStage` and `DispatchStage`, and `reorder_buffer` is its
//! `RetireControlUnit`.

mod dispatch;
mod window;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use self::window::{Dependent, InFlightInstr, NEVER, Window};
use super::bottleneck::Stalls;
use super::ls_unit::{LSUnit, Until};
use super::program::{InstrDesc, Program};
use super::recorder::Recorder;
use super::register_file::RegisterFile;
use super::report::Times;
use super::resource_manager::{ResourceManager, bits};
use super::statistics::DispatchStall;
use super::steady_state::{Moment, SteadyState};

/// A buffer whose entries are taken at dispatch.
#[derive(Clone, Copy)]
struct Buffer {
    size: u32,
    in_use: u32,
}

impl Buffer {
    /// The entries that an instruction takes, in a buffer of micro-ops.
    fn entries(self, op: &InstrDesc<'_>) -> u32 {
        op.micro_ops.max(1).min(self.size)
    }

    fn has_room(self, op: &InstrDesc<'_>) -> bool {
        self.entries(op) <= self.size - self.in_use
    }

    /// A size that is not positive sets no limit.
    fn new(size: i32) -> Self {
        Self { size: u32::try_from(size).ok().filter(|&size| size > 0).unwrap_or(u32::MAX), in_use: 0 }
    }

    fn is_full(self) -> bool {
        self.in_use >= self.size
    }
}

struct OutOfOrderPipeline<'p, 'r> {
    program: &'p Program<'p, 'p>,
    recorder: &'r mut Recorder,
    now: u64,
    window: Window,
    retired: u64,
    dispatched: u64,
    next_op: usize,
    /// How many instructions have reached the micro-op queue. Without one, all have.
    decoded: u64,
    micro_op_queue: Buffer,
    /// The micro-ops of a wide instruction that later cycles have still to dispatch.
    carried_over: u32,
    /// The instructions whose operands will arrive in a known cycle, ordered by that cycle.
    pending: BinaryHeap<Reverse<(u64, u64)>>,
    /// The instructions that wait only for resources, each as its rank and its sequence number. The lowest
    /// rank issues first.
    ready: Vec<(i64, u64)>,
    register_file: RegisterFile<'p>,
    units: ResourceManager<'p>,
    memory: LSUnit,
    older_accesses: Vec<(u64, Until)>,
    reorder_buffer: Buffer,
    load_queue: Buffer,
    store_queue: Buffer,
    /// For each resource, its scheduler buffer.
    queues: Vec<Buffer>,
    /// For each unbuffered resource, the cycle in which it next accepts an instruction.
    held_until: Vec<u64>,
    stalls: Stalls,
    /// What kept the next instruction from being dispatched in this cycle, for the statistics.
    dispatch_stalls: [Option<DispatchStall>; 3],
}

pub(super) fn run(program: &Program<'_, '_>, recorder: &mut Recorder) {
    let (model, machine, sizes) = (program.model, program.model.machine(), program.sizes);
    let capacity = program.reorder_buffer_size();
    let queue_of = |resource: u32, size: u32| match size {
        0 => Buffer::new(model.resources().get(resource as usize).map_or(0, |it| it.buffer_size())),
        size => Buffer { size, in_use: 0 },
    };
    let window_size = program.length.min(2 * u64::from(capacity)).next_power_of_two();
    let mut pipeline = OutOfOrderPipeline {
        program,
        recorder,
        now: 0,
        window: Window::new(window_size),
        retired: 0,
        dispatched: 0,
        next_op: 0,
        decoded: if sizes.micro_op_queue == 0 { program.length } else { 0 },
        micro_op_queue: Buffer { size: sizes.micro_op_queue, in_use: 0 },
        carried_over: 0,
        pending: BinaryHeap::new(),
        ready: Vec::new(),
        register_file: RegisterFile::new(program),
        units: ResourceManager::new(&program.resource_table),
        memory: LSUnit::new(program.aliasing),
        older_accesses: Vec::new(),
        reorder_buffer: Buffer { size: capacity, in_use: 0 },
        load_queue: queue_of(machine.load_queue, sizes.load_queue),
        store_queue: queue_of(machine.store_queue, sizes.store_queue),
        queues: program.resource_table.kinds.iter().map(|kind| Buffer::new(kind.buffer_size)).collect(),
        held_until: vec![0; program.resource_table.kinds.len()],
        stalls: Stalls::default(),
        dispatch_stalls: [None; 3],
    };
    let (mut length, mut steady_state) =
        (program.length, SteadyState::new(program.ops.len() as u64, window_size));
    while pipeline.retired < length {
        pipeline.run_cycle();
        if steady_state.is_due(pipeline.dispatched)
            && sizes.micro_op_queue == 0
            && pipeline.recorder.only_adds_up()
        {
            let now = Moment { cycle: pipeline.now, dispatched: pipeline.dispatched };
            length -= steady_state.look(pipeline.state(), now, length - now.dispatched, pipeline.recorder);
            pipeline.decoded = length;
        }
    }
}

impl<'p> OutOfOrderPipeline<'p, '_> {
    /// All that the rest of the run depends on, for [`SteadyState`]. The window must be full.
    fn state(&self) -> Vec<u64> {
        let (now, dispatched) = (self.now, self.dispatched);
        // No difference of two cycles comes near the middle of the numbers.
        let time = |cycle: u64| if cycle == NEVER { NEVER / 2 } else { cycle.wrapping_sub(now) };
        let mut state = vec![self.next_op as u64, dispatched - self.retired, self.carried_over.into()];
        let buffers =
            [&self.reorder_buffer, &self.load_queue, &self.store_queue].into_iter().chain(&self.queues);
        state.extend(buffers.map(|buffer| u64::from(buffer.in_use)));
        state.extend(self.held_until.iter().map(|&cycle| time(cycle.max(now))));
        let oldest = dispatched - self.window.size();
        state.extend((oldest..self.retired).map(|sequence| time(self.window[sequence].issued_at)));
        for flight in (self.retired..dispatched).map(|sequence| &self.window[sequence]) {
            state.extend([flight.ready_at, flight.issued_at, flight.done_at].map(time));
            state.extend([flight.unissued, flight.users, flight.zero_moves.is_some().into()].map(u64::from));
            state.push(flight.dependents.len() as u64);
            state.extend(flight.dependents.iter().flat_map(|it| [dispatched - it.sequence, it.delay.into()]));
        }
        // What has its operands and is not among these is pending.
        state.push(self.ready.len() as u64);
        state.extend(self.ready.iter().map(|&(_, sequence)| dispatched - sequence));
        self.register_file.describe(dispatched, &mut state);
        self.units.describe(now, &mut state);
        self.memory.describe(dispatched, &mut state);
        state
    }

    #[inline]
    fn op_of(&self, sequence: u64) -> &'p InstrDesc<'p> {
        &self.program.ops[self.window[sequence].op]
    }

    fn run_cycle(&mut self) {
        let (dispatched_before, decoded_before) = (self.dispatched, self.decoded);
        let was_carrying = self.carried_over > 0;
        (self.stalls, self.dispatch_stalls) = (Stalls::default(), [None; 3]);
        self.retire_stage();
        self.units.advance_to(self.now);
        self.execute_stage();
        self.decode_stage();
        self.dispatch_stage();
        let is_quiet =
            self.dispatched == dispatched_before && self.decoded == decoded_before && !was_carrying;
        let mut next = self.now + 1;
        if self.recorder.finds_bottlenecks() {
            self.blame_stalls(dispatched_before);
        } else if is_quiet {
            next = next.max(self.next_event());
        }
        for stall in self.dispatch_stalls.into_iter().flatten() {
            self.recorder.stall_dispatch(stall, next - self.now);
        }
        self.now = next;
    }

    /// The first cycle in which anything can change, if dispatch is stalled.
    fn next_event(&self) -> u64 {
        let oldest_done =
            if self.retired < self.dispatched { self.window[self.retired].done_at } else { NEVER };
        let operands = self.pending.peek().map_or(NEVER, |&Reverse((cycle, _))| cycle);
        let next = oldest_done.saturating_add(1).min(operands).min(self.units.next_release());
        if next == NEVER { 0 } else { next }
    }

    fn retire_stage(&mut self) {
        let limit = match self.program.model.machine().retire_width {
            0 => self.dispatched,
            width => self.dispatched.min(self.retired + u64::from(width)),
        };
        while self.retired < limit && self.window[self.retired].done_at < self.now {
            let op = self.op_of(self.retired);
            let InFlightInstr { dispatched_at, ready_at, issued_at, done_at, zero_moves, .. } =
                self.window[self.retired];
            let times = Times {
                sequence: self.retired,
                dispatched: dispatched_at,
                ready: ready_at,
                issued: issued_at,
                executed: done_at,
                retired: self.now,
            };
            self.recorder.retire(self.program, times, zero_moves);
            self.reorder_buffer.in_use -= self.reorder_buffer.entries(op);
            self.load_queue.in_use -= u32::from(op.loads);
            self.store_queue.in_use -= u32::from(op.stores);
            if zero_moves.is_none() {
                self.register_file.hold_registers(op, false);
            }
            self.retired += 1;
        }
    }

    fn rank(&self, sequence: u64) -> (i64, u64) {
        (sequence as i64 - i64::from(self.window[sequence].users), sequence)
    }

    fn take_arrived(&mut self) -> Option<u64> {
        self.pending.peek().filter(|&&Reverse((cycle, _))| cycle <= self.now)?;
        self.pending.pop().map(|Reverse((_, sequence))| sequence)
    }

    /// Issuing frees no unit, so one pass in the order of rank finds all that can go.
    fn execute_stage(&mut self) {
        let mut ready = std::mem::take(&mut self.ready);
        for entry in &mut ready {
            *entry = self.rank(entry.1);
        }
        while let Some(sequence) = self.take_arrived() {
            ready.push(self.rank(sequence));
        }
        ready.sort();
        // The demands, among the first 64, that are known to be blocked.
        let (mut blocked, mut kept, mut next) = (0u64, 0, 0);
        while let Some(&entry @ (_, sequence)) = ready.get(next) {
            next += 1;
            let demand = self.op_of(sequence).demand;
            let bit = 1u64.checked_shl(demand as u32).unwrap_or(0);
            if blocked & bit == 0 {
                if self.units.blockers(&self.program.demands[demand]) == 0 {
                    self.issue(sequence);
                    while let Some(woken) = self.take_arrived() {
                        let rank = self.rank(woken);
                        ready.insert(next + ready[next..].partition_point(|&other| other < rank), rank);
                    }
                    continue;
                }
                blocked |= bit;
            }
            ready[kept] = entry;
            kept += 1;
        }
        ready.truncate(kept);
        if self.recorder.finds_bottlenecks() {
            for &(_, sequence) in &ready {
                let blockers = self.units.blockers(&self.program.demands[self.op_of(sequence).demand]);
                self.stalls.resources |= blockers;
                self.window[sequence].blame.blockers = blockers;
            }
        }
        self.ready = ready;
    }

    fn issue(&mut self, sequence: u64) {
        let (now, op, index) = (self.now, self.op_of(sequence), self.window[sequence].op);
        let demand = &self.program.demands[op.demand];
        if self.recorder.finds_bottlenecks() {
            let blame = self.window[sequence].blame;
            self.recorder.blame(self.program, index, &blame, now);
        }
        let done_at = now + u64::from(op.latency);
        self.units.issue(demand, now, |unit, cycles| self.recorder.use_unit(index, unit, cycles, done_at));
        for kind in bits(demand.queues) {
            self.queues[kind].in_use -= 1;
        }
        for kind in bits(demand.unqueued) {
            self.held_until[kind] = now + u64::from(demand.cycles_of(kind));
        }
        self.stalls.issued += op.micro_ops;

        let flight = &mut self.window[sequence];
        (flight.issued_at, flight.done_at) = (now, done_at);
        let mut dependents = std::mem::take(&mut flight.dependents);
        for Dependent { sequence: dependent, delay, cause } in dependents.drain(..) {
            let flight = &mut self.window[dependent];
            flight.delay_until(now + u64::from(delay), now, index, cause);
            flight.unissued -= 1;
            if flight.unissued == 0 {
                let ready_at = flight.ready_at;
                self.pending.push(Reverse((ready_at, dependent)));
            }
        }
        self.window[sequence].dependents = dependents;
    }

    /// Finds what held instructions back, in a cycle in which the queues grew or overflowed.
    fn blame_stalls(&mut self, first_new: u64) {
        let mut stalls = self.stalls;
        if !stalls.queue_is_full && stalls.dispatched <= stalls.issued {
            return;
        }
        for &(_, sequence) in &self.ready {
            let blame = &mut self.window[sequence].blame;
            blame.resource_cycles += u32::from(blame.blockers & stalls.resources != 0);
        }
        for &Reverse((_, sequence)) in
            self.pending.iter().filter(|&&Reverse((_, sequence))| sequence < first_new)
        {
            let flight = &mut self.window[sequence];
            if self.units.blockers(&self.program.demands[self.program.ops[flight.op].demand]) == 0 {
                stalls.blame_data(&mut flight.blame, 1);
            }
        }
        self.recorder.stall(self.program, &stalls, 1);
    }
}
