//! The front of the pipeline: decoding, and dispatch into the buffers.

use std::cmp::Reverse;

use super::OutOfOrderPipeline;
use super::window::{Dependent, InFlightInstr, NEVER};
use crate::simulate::mca::bottleneck::{Cause, WaitRecord};
use crate::simulate::mca::ls_unit::Until;
use crate::simulate::mca::program::InstrDesc;
use crate::simulate::mca::resource_manager::bits;
use crate::simulate::mca::statistics::DispatchStall;

impl<'p> OutOfOrderPipeline<'p, '_> {
    /// What enters the micro-op queue may leave it in the same cycle.
    pub(super) fn decode_stage(&mut self) {
        let end = match self.program.sizes.decoder_throughput {
            _ if self.program.sizes.micro_op_queue == 0 => return,
            0 => self.program.length,
            most => self.program.length.min(self.decoded + u64::from(most)),
        };
        while self.decoded < end {
            let op = &self.program.ops[(self.decoded % self.program.ops.len() as u64) as usize];
            if !self.micro_op_queue.has_room(op) {
                break;
            }
            self.micro_op_queue.in_use += self.micro_op_queue.entries(op);
            self.decoded += 1;
        }
    }

    pub(super) fn dispatch_stage(&mut self) {
        let width = self.program.width;
        let mut slots = width.saturating_sub(self.carried_over);
        self.carried_over -= width - slots;
        while slots > 0 && self.dispatched < self.decoded {
            let op = &self.program.ops[self.next_op];
            if op.micro_ops.min(width) > slots || op.begins_group && slots < width || !self.has_room(op) {
                break;
            }
            self.carried_over = op.micro_ops.saturating_sub(width);
            slots = if op.ends_group { 0 } else { slots.saturating_sub(op.micro_ops) };
            self.dispatch_instr(op);
            self.dispatched += 1;
            self.next_op = if self.next_op + 1 == self.program.ops.len() { 0 } else { self.next_op + 1 };
        }
    }

    fn has_room(&mut self, op: &InstrDesc<'_>) -> bool {
        let demand = &self.program.demands[op.demand];
        let queue_stall = if bits(demand.unqueued).any(|kind| self.held_until[kind] > self.now) {
            Some(DispatchStall::Group)
        } else if bits(demand.queues).any(|kind| self.queues[kind].is_full()) {
            Some(DispatchStall::SchedulerQueue)
        } else if op.loads && self.load_queue.is_full() {
            Some(DispatchStall::LoadQueue)
        } else {
            (op.stores && self.store_queue.is_full()).then_some(DispatchStall::StoreQueue)
        };
        self.stalls.queue_is_full = queue_stall.is_some();
        self.dispatch_stalls = [
            queue_stall,
            (!self.reorder_buffer.has_room(op)).then_some(DispatchStall::ReorderBuffer),
            (!self.register_file.has_room(op)).then_some(DispatchStall::RegisterFile),
        ];
        self.dispatch_stalls == [None; 3]
    }

    fn dispatch_instr(&mut self, op: &'p InstrDesc<'p>) {
        let (now, sequence, index) = (self.now, self.dispatched, self.next_op);
        self.micro_op_queue.in_use -= self.micro_op_queue.entries(op);
        self.reorder_buffer.in_use += self.reorder_buffer.entries(op);
        self.load_queue.in_use += u32::from(op.loads);
        self.store_queue.in_use += u32::from(op.stores);
        self.register_file.forward(op);
        let zero_moves = self.register_file.try_eliminate_move(op, now);
        let is_eliminated = zero_moves.is_some();
        let flight = &mut self.window[sequence];
        (flight.op, flight.unissued, flight.users, flight.zero_moves) = (index, 0, 0, zero_moves);
        (flight.dispatched_at, flight.ready_at, flight.blame) = (now, now, WaitRecord::default());
        (flight.issued_at, flight.done_at) = if is_eliminated { (now, now) } else { (NEVER, NEVER) };
        if is_eliminated {
            return;
        }

        let Self { register_file, window, program, .. } = self;
        register_file.dependences(op, |producer, delay| {
            let cause = Cause::Register(program.writes[producer.write as usize].reg);
            window.follow(producer.sequence, Dependent { sequence, delay, cause });
        });
        self.register_file.define(op, sequence, now);
        self.register_file.hold_registers(op, true);
        if op.loads || op.stores {
            self.order_access(op, sequence);
        }

        let demand = &self.program.demands[op.demand];
        for kind in bits(demand.queues) {
            self.queues[kind].in_use += 1;
        }
        for kind in bits(demand.unqueued) {
            self.held_until[kind] = NEVER;
        }
        self.stalls.dispatched += op.micro_ops;
        let InFlightInstr { unissued, ready_at, .. } = self.window[sequence];
        let skips_queues = demand.skips_queues || op.latency == 0 && demand.claims.is_empty();
        // The last of its producers will queue it when that one issues.
        if unissued > 0 {
            return;
        }
        if ready_at > now {
            self.pending.push(Reverse((ready_at, sequence)));
        } else if skips_queues && self.units.blockers(demand) == 0 {
            self.issue(sequence);
        } else {
            self.ready.push((0, sequence));
        }
    }

    fn order_access(&mut self, op: &InstrDesc<'_>, sequence: u64) {
        let Self { memory, window, older_accesses, program, retired, .. } = self;
        let is_waiting = |access: u64| access >= *retired && window[access].issued_at == NEVER;
        memory.add(op, sequence, is_waiting, older_accesses);
        for (older, until) in older_accesses.drain(..).filter(|&(older, _)| older >= *retired) {
            let latency = program.ops[window[older].op].latency;
            let delay = if until == Until::Finished { latency } else { 0 };
            window.follow(older, Dependent { sequence, delay, cause: Cause::Memory });
        }
    }
}
