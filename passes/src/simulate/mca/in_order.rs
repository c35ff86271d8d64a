//! A processor that issues in program order, and stalls while the next instruction cannot.
//!
//! This is llvm-mca's `InOrderIssueStage`. No instruction passes another, so the cycles of each follow from
//! those before it and are computed in one step. An instruction with more micro-ops than the issue width
//! goes on issuing in later cycles. It retires once it has both issued fully and finished executing.

use std::collections::VecDeque;

use super::bottleneck::{Cause, Stalls, WaitRecord};
use super::itineraries::ItineraryScoreboard;
use super::ls_unit::{LSUnit, Until};
use super::program::{InstrDesc, Program};
use super::recorder::Recorder;
use super::register_file::RegisterFile;
use super::report::Times;
use super::resource_manager::{ResourceManager, bits};
use super::statistics::DispatchStall;

/// An access that is further back than this many instructions is taken to have finished.
const REMEMBERED: u64 = 1024;

struct InOrderIssueStage<'p, 'r> {
    program: &'p Program<'p, 'p>,
    recorder: &'r mut Recorder,
    now: u64,
    /// How many more micro-ops can issue in this cycle.
    slots: u32,
    has_issued: bool,
    /// Results are written in program order, so none may come before this cycle.
    last_write_back: u64,
    register_file: RegisterFile<'p>,
    units: ResourceManager<'p>,
    stages: ItineraryScoreboard,
    memory: LSUnit,
    older_accesses: Vec<(u64, Until)>,
    /// When recent instructions finish, and which they are, by the low bits of their sequence number.
    recent: Vec<(u64, usize)>,
    /// For each of the target's wait counters, when the instructions that it counts finish, in order.
    counted: [VecDeque<(u64, usize)>; 4],
}

pub(super) fn run(program: &Program<'_, '_>, recorder: &mut Recorder) {
    let mut stage = InOrderIssueStage {
        program,
        recorder,
        now: 0,
        slots: program.width,
        has_issued: false,
        last_write_back: 0,
        register_file: RegisterFile::new(program),
        units: ResourceManager::new(&program.resource_table),
        stages: ItineraryScoreboard::default(),
        memory: LSUnit::new(program.aliasing),
        older_accesses: Vec::new(),
        recent: vec![(0, 0); program.length.min(REMEMBERED) as usize],
        counted: Default::default(),
    };
    for (sequence, (index, op)) in (0..program.length).zip(program.ops.iter().enumerate().cycle()) {
        stage.register_file.forward(op);
        if !op.joins_packet {
            stage.wait(sequence, index, op);
        }
        stage.issue(sequence, index, op);
    }
}

impl InOrderIssueStage<'_, '_> {
    fn advance_to(&mut self, cycle: u64) {
        if cycle > self.now {
            self.stages.advance_by(cycle - self.now);
            (self.now, self.slots, self.has_issued) = (cycle, self.program.width, false);
            self.units.advance_to(cycle);
        }
    }

    /// Moves on to the cycle in which an instruction can issue.
    fn wait(&mut self, sequence: u64, index: usize, op: &InstrDesc<'_>) {
        let program = self.program;
        // An instruction wider than the issue width starts at once, since no cycle would have room for it.
        let needs_more_slots = op.micro_ops > self.slots && op.micro_ops <= program.width;
        if needs_more_slots || op.begins_group && self.has_issued {
            self.advance_to(self.now + 1);
        }

        let (start, mut ready_at, mut blame) = (self.now, self.now, WaitRecord::default());
        let mut delay_until = |cycle: u64, older: usize, cause: Cause| {
            if cycle > ready_at {
                ready_at = cycle;
                blame.waits_for(older, cause, cycle - start);
            }
            ready_at
        };
        let mut operands_at = start;
        self.register_file.dependences(op, |producer, delay| {
            let write = &program.writes[producer.write as usize];
            let arrival = producer.dispatched_at + u64::from(delay);
            operands_at = delay_until(arrival, write.op, Cause::Register(write.reg));
        });
        let mut accesses_at = operands_at;
        if op.loads || op.stores {
            self.memory.add(op, sequence, |_| false, &mut self.older_accesses);
            for (older, until) in self.older_accesses.drain(..) {
                if until == Until::Finished && sequence - older <= REMEMBERED {
                    let (done_at, older) = self.recent[(older % REMEMBERED) as usize];
                    accesses_at = delay_until(done_at, older, Cause::Memory);
                }
            }
        }
        for (counted, limit) in self.counted.iter().zip(op.hints.counter_limits) {
            let last_to_leave = limit.and_then(|limit| counted.len().checked_sub(usize::from(limit) + 1));
            if let Some(&(done_at, older)) = last_to_leave.and_then(|position| counted.get(position)) {
                delay_until(done_at, older, Cause::Memory);
            }
        }
        if self.recorder.gathers_statistics() {
            // Each cycle counts for the first of these that held: operands, units, memory, counters.
            self.recorder.stall_dispatch(DispatchStall::RegisterFile, operands_at - start);
            self.advance_to(operands_at);
            while self.now < ready_at && self.units.blockers(&program.demands[op.demand]) != 0 {
                let next = self.units.next_release().min(ready_at);
                self.recorder.stall_dispatch(DispatchStall::Group, next - self.now);
                self.advance_to(next);
            }
            self.recorder.stall_dispatch(DispatchStall::Custom, ready_at - accesses_at.max(self.now));
        }
        self.advance_to(ready_at);
        if self.recorder.finds_bottlenecks() && ready_at > start {
            let mut stalls = Stalls::default();
            stalls.blame_data(&mut blame, (ready_at - start) as u32);
            self.recorder.stall(program, &stalls, ready_at - start);
        }

        self.wait_for_units(op, &mut blame);
        if !op.retires_early {
            let first_result =
                program.writes_of(op).first().map_or(op.latency, |it| it.latency.min(op.latency));
            self.advance_to(self.last_write_back.saturating_sub(first_result.into()));
        }
        if self.recorder.finds_bottlenecks() {
            self.recorder.blame(program, index, &blame, start);
        }
    }

    fn wait_for_units(&mut self, op: &InstrDesc<'_>, blame: &mut WaitRecord) {
        loop {
            let blockers = self.units.blockers(&self.program.demands[op.demand]);
            let next = if blockers != 0 {
                self.units.next_release()
            } else if !self.stages.has_room(self.program.model, op.instr) {
                self.now + 1
            } else {
                return;
            };
            blame.blockers = blockers;
            blame.resource_cycles = blame.resource_cycles.saturating_add((next - self.now) as u32);
            let stalls = Stalls { resources: blockers, stages_are_busy: blockers == 0, ..Stalls::default() };
            self.recorder.stall(self.program, &stalls, next - self.now);
            self.recorder.stall_dispatch(DispatchStall::Group, next - self.now);
            self.advance_to(next);
        }
    }

    fn issue(&mut self, sequence: u64, index: usize, op: &InstrDesc<'_>) {
        let (issued, width) = (self.now, self.program.width);
        let executed = issued + u64::from(op.latency);
        self.register_file.define(op, sequence, issued);
        let demand = &self.program.demands[op.demand];
        self.units.issue(demand, issued, |unit, cycles| {
            self.recorder.use_unit(index, unit, cycles, executed.max(issued + u64::from(cycles)))
        });
        self.stages.book(self.program.model, op.instr);
        self.recent[(sequence % REMEMBERED) as usize] = (executed, index);
        for counter in bits(op.hints.counters.into()) {
            let counted = &mut self.counted[counter];
            counted.drain(..counted.partition_point(|&(done_at, _)| done_at <= issued));
            counted.insert(counted.partition_point(|&(done_at, _)| done_at <= executed), (executed, index));
        }

        let carried_over = if op.joins_packet { 0 } else { op.micro_ops.saturating_sub(self.slots) };
        if !op.retires_early && (op.latency > 0 || carried_over > 0) {
            self.last_write_back = executed;
        }
        if carried_over > 0 {
            self.advance_to(issued + u64::from(carried_over.div_ceil(width)));
            self.slots = carried_over.next_multiple_of(width) - carried_over;
        } else {
            self.slots = self.slots.saturating_sub(op.micro_ops);
            self.has_issued |= op.micro_ops > 0;
        }
        if op.ends_group {
            self.slots = 0;
        }
        let executed = executed.max(self.now);
        let times =
            Times { sequence, dispatched: issued, ready: issued, issued, executed, retired: executed };
        self.recorder.retire(self.program, times, None);
    }
}
