//! Hardware statistics: why dispatch stalled, and how full each buffer and register file was.
//!
//! All but the stalls follows from the [`Times`] of the instructions as they retire, so the pipelines need not
//! visit idle cycles for it.

use std::collections::BTreeMap;

use super::program::{InstrDesc, Program};
use super::report::Times;
use super::resource_manager::bits;

/// Why the next instruction could not be dispatched. In LLVM this is `HWStallEvent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DispatchStall {
    /// No physical register was free. In order, an operand had not arrived.
    RegisterFile,
    ReorderBuffer,
    SchedulerQueue,
    LoadQueue,
    StoreQueue,
    /// An unbuffered resource was taken. In order, any resource.
    Group,
    /// A hazard of the target's own, such as a wait counter.
    Custom,
}

/// For each value that a quantity took, in how many cycles it did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Histogram(pub BTreeMap<u64, u64>);

impl Histogram {
    pub fn max(&self) -> u64 {
        self.0.last_key_value().map_or(0, |(&value, _)| value)
    }

    /// The sum over all cycles.
    pub fn total(&self) -> u64 {
        self.0.iter().map(|(value, cycles)| value * cycles).sum()
    }
}

/// The entries of a buffer that were taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferUsage {
    pub name: &'static str,
    pub size: u32,
    pub in_use: Histogram,
}

/// The physical registers that results were mapped to, and the moves that needed none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegisterFileUsage {
    pub name: &'static str,
    /// 0 for any number.
    pub size: u32,
    pub mappings: u64,
    pub most_mappings: u64,
    pub optimizable_moves: u64,
    pub eliminated_moves: u64,
    /// The eliminated moves of a register that was known to be zero.
    pub zero_moves: u64,
    pub most_moves_in_a_cycle: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// The cycles of each [`DispatchStall`]. One cycle may have several.
    pub stalls: [u64; 7],
    /// Micro-ops in a cycle.
    pub dispatched: Histogram,
    pub issued: Histogram,
    /// Instructions in a cycle.
    pub retired: Histogram,
    /// `None` on an in-order processor.
    pub reorder_buffer: Option<BufferUsage>,
    /// Each resource that has a buffer of its own, in the model's order.
    pub scheduler_buffers: Vec<BufferUsage>,
    /// The first stands for all registers together. The model's own files follow.
    pub register_files: Vec<RegisterFileUsage>,
}

/// A quantity that is the sum of amounts, each held for a range of cycles.
#[derive(Clone, Default)]
struct Series {
    /// By how much it changes in each of the cycles that are still to be counted.
    changes: BTreeMap<u64, i64>,
    value: u64,
    counted_until: u64,
    histogram: Histogram,
}

impl Series {
    /// No later call may start before `settled`. Counting up to there keeps `changes` short.
    fn hold(&mut self, settled: u64, cycles: std::ops::Range<u64>, amount: u32) {
        self.count_until(settled);
        *self.changes.entry(cycles.start).or_default() += i64::from(amount);
        *self.changes.entry(cycles.end).or_default() -= i64::from(amount);
    }

    fn count_until(&mut self, end: u64) {
        while self.counted_until < end {
            let change = self.changes.remove(&self.counted_until).unwrap_or(0);
            self.value = self.value.saturating_add_signed(change);
            let next = self.changes.first_key_value().map_or(end, |(&cycle, _)| cycle.min(end));
            *self.histogram.0.entry(self.value).or_default() += next - self.counted_until;
            self.counted_until = next;
        }
    }

    fn finish(mut self, cycles: u64) -> Histogram {
        self.count_until(cycles);
        self.histogram
    }
}

#[derive(Clone, Default)]
struct FileSeries {
    usage: RegisterFileUsage,
    mappings: Series,
    eliminated_moves: Series,
}

pub(super) struct StatisticsRecorder {
    stalls: [u64; 7],
    dispatched: Series,
    issued: Series,
    retired: Series,
    reorder_buffer: Series,
    /// For each kind of resource.
    buffers: Vec<Series>,
    load_queue: Option<usize>,
    store_queue: Option<usize>,
    files: Vec<FileSeries>,
}

impl StatisticsRecorder {
    pub fn new(program: &Program<'_, '_>) -> Self {
        let model = program.model;
        let mut files = vec![FileSeries::default()];
        for (file, _) in model.register_files() {
            let (name, size) = (model.register_file_name(file), file.registers.into());
            let usage = RegisterFileUsage { name, size, ..RegisterFileUsage::default() };
            files.push(FileSeries { usage, ..FileSeries::default() });
        }
        Self {
            stalls: [0; 7],
            dispatched: Series::default(),
            issued: Series::default(),
            retired: Series::default(),
            reorder_buffer: Series::default(),
            buffers: vec![Series::default(); program.resource_table.kinds.len()],
            load_queue: program.resource_table.position(model.machine().load_queue as usize),
            store_queue: program.resource_table.position(model.machine().store_queue as usize),
            files,
        }
    }

    pub fn stall(&mut self, stall: DispatchStall, cycles: u64) {
        self.stalls[stall as usize] += cycles;
    }

    /// Takes the instructions in program order. `zero_moves` is `Some` for an eliminated move.
    pub fn retire(&mut self, program: &Program<'_, '_>, times: Times, zero_moves: Option<u8>) {
        let op = &program.ops[(times.sequence % program.ops.len() as u64) as usize];
        let start = times.dispatched;
        self.issued.hold(start, times.issued..times.issued + 1, op.micro_ops);
        self.retired.hold(start, times.retired..times.retired + 1, 1);
        self.count_mappings(program, op, times, zero_moves);
        if !program.is_out_of_order() {
            return self.dispatched.hold(start, start..start + 1, op.micro_ops);
        }

        for (cycle, first) in (start..).zip((0..op.micro_ops).step_by(program.width as usize)) {
            let micro_ops = program.width.min(op.micro_ops - first);
            self.dispatched.hold(start, cycle..cycle + 1, micro_ops);
            self.reorder_buffer.hold(start, cycle..times.retired.max(cycle), micro_ops);
        }
        for kind in bits(program.demands[op.demand].queues) {
            if ![self.load_queue, self.store_queue].contains(&Some(kind)) {
                self.buffers[kind].hold(start, start..times.issued, 1);
            }
        }
        // LLC-QUIRK: llvm-mca shows these entries as free once the access has executed, though it stalls on
        // them until the access retires.
        for (queue, enters) in [(self.load_queue, op.loads), (self.store_queue, op.stores)] {
            if let Some(kind) = queue.filter(|_| enters) {
                self.buffers[kind].hold(start, start..times.executed, 1);
            }
        }
    }

    fn count_mappings(
        &mut self,
        program: &Program<'_, '_>,
        op: &InstrDesc<'_>,
        times: Times,
        zero_moves: Option<u8>,
    ) {
        let (start, writes) = (times.dispatched, program.writes_of(op));
        if op.renaming.is_removable_move()
            && let Some(home) = writes.first().and_then(|write| write.home)
        {
            let file = &mut self.files[home.file + 1];
            file.usage.optimizable_moves += writes.len() as u64;
            if let Some(zero_moves) = zero_moves {
                file.usage.eliminated_moves += writes.len() as u64;
                file.usage.zero_moves += u64::from(zero_moves);
                return file.eliminated_moves.hold(start, start..start + 1, writes.len() as u32);
            }
        }
        for write in program.renamed_writes(op) {
            for index in [Some(0), write.home.map(|home| home.file + 1)].into_iter().flatten() {
                let file = &mut self.files[index];
                file.usage.mappings += u64::from(write.cost());
                file.mappings.hold(start, start..times.retired.max(start + 1), write.cost());
            }
        }
    }

    pub fn finish(mut self, program: &Program<'_, '_>, cycles: u64) -> Statistics {
        let mut scheduler_buffers = Vec::new();
        for (number, resource) in program.model.resources().iter().enumerate() {
            if let (Some(kind), size @ 1..) =
                (program.resource_table.position(number), resource.buffer_size())
            {
                let in_use = std::mem::take(&mut self.buffers[kind]).finish(cycles);
                let name = program.resource_table.kinds[kind].name;
                scheduler_buffers.push(BufferUsage { name, size: size.unsigned_abs(), in_use });
            }
        }
        let register_files = self.files.into_iter().map(|file| RegisterFileUsage {
            most_mappings: file.mappings.finish(cycles).max(),
            most_moves_in_a_cycle: file.eliminated_moves.finish(cycles).max(),
            ..file.usage
        });
        Statistics {
            stalls: self.stalls,
            dispatched: self.dispatched.finish(cycles),
            issued: self.issued.finish(cycles),
            retired: self.retired.finish(cycles),
            reorder_buffer: program.is_out_of_order().then(|| BufferUsage {
                name: "ROB",
                size: program.reorder_buffer_size(),
                in_use: self.reorder_buffer.finish(cycles),
            }),
            scheduler_buffers,
            register_files: register_files.collect(),
        }
    }
}
