//! A run of instructions, with everything looked up that does not change between iterations.

mod builder;

use std::cell::Cell;

use rllc_mir::sched_model::{OperandAt, Renaming, SchedModel, Timing};
use rllc_mir::{Instr, Reg, SimulationHints};

use super::demand::ResourceDemand;
use super::registers::{Cells, RenamingInfo};
use super::resource_manager::ResourceTable;
use super::{Aliasing, Sizes};

pub(super) struct ReadDescriptor<'f> {
    at: OperandAt<'f>,
    pub cells: Cells,
    /// The cells of the whole renamed register, for a move that may be eliminated.
    pub whole_cells: Cells,
    pub home: Option<RenamingInfo>,
    /// The result does not depend on it.
    pub is_ignored: bool,
    timing: Option<Timing>,
    use_index: usize,
    /// A cache: the write that it last depended on, and the delay from that write.
    last_delay: Cell<(u32, u32)>,
}

pub(super) struct WriteDescriptor<'f> {
    at: OperandAt<'f>,
    pub op: usize,
    pub reg: Reg,
    pub cells: Cells,
    pub latency: u32,
    writer: u16,
    pub home: Option<RenamingInfo>,
    /// It changes a part of a renamed register, so it follows that register's last write.
    pub merges: bool,
}

impl WriteDescriptor<'_> {
    /// How many physical registers its result takes.
    pub fn cost(&self) -> u32 {
        self.home.map_or(1, |home| home.cost)
    }
}

/// A PHI: it gives its input another name, and takes no time.
pub(super) struct PhiCopy {
    pub from: Cells,
    pub to: Cells,
}

/// All that is static about one instruction.
pub(super) struct InstrDesc<'f> {
    pub instr: Instr<'f>,
    pub timing: Option<Timing>,
    /// The model has nothing on it, and its figures are defaults.
    pub lacks_data: bool,
    /// It is charged for other code that it runs.
    pub is_call: bool,
    pub micro_ops: u32,
    pub latency: u32,
    pub demand: usize,
    pub begins_group: bool,
    pub ends_group: bool,
    pub retires_early: bool,
    /// It issues with the instruction before it, which reads the operands of both.
    pub joins_packet: bool,
    pub loads: bool,
    pub stores: bool,
    pub hints: SimulationHints,
    pub renaming: Renaming,
    pub forwards: Vec<PhiCopy>,
    pub reads: Vec<ReadDescriptor<'f>>,
    /// Positions in [`Program::writes`]. The slowest comes last, so that it is the one which the register
    /// file keeps.
    pub writes: std::ops::Range<u32>,
    /// How many instructions earlier each access is that must finish first.
    pub alias_distances: Vec<u32>,
}

pub(super) struct Program<'m, 'f> {
    pub model: &'m SchedModel,
    pub resource_table: ResourceTable,
    pub ops: Vec<InstrDesc<'f>>,
    pub writes: Vec<WriteDescriptor<'f>>,
    pub demands: Vec<ResourceDemand>,
    pub cell_count: usize,
    pub width: u32,
    pub sizes: Sizes,
    /// How many instructions run in all.
    pub length: u64,
    pub aliasing: Aliasing,
}

impl<'f> Program<'_, 'f> {
    /// Itineraries always run in order.
    pub fn is_out_of_order(&self) -> bool {
        self.model.is_out_of_order() && self.model.has_timings()
    }

    pub fn reorder_buffer_size(&self) -> u32 {
        let machine = self.model.machine();
        if machine.reorder_buffer == 0 { machine.micro_op_buffer } else { machine.reorder_buffer }
    }

    /// The results that get physical registers of their own.
    #[inline]
    pub fn renamed_writes(&self, op: &InstrDesc<'_>) -> impl Iterator<Item = &WriteDescriptor<'f>> {
        let is_zero_idiom = op.renaming.is_zero_idiom();
        self.writes_of(op).iter().filter(move |write| !write.merges && !is_zero_idiom)
    }

    #[inline]
    pub fn writes_of(&self, op: &InstrDesc<'_>) -> &[WriteDescriptor<'f>] {
        &self.writes[op.writes.start as usize..op.writes.end as usize]
    }

    /// The cycles from the issue of a write's instruction to the earliest issue of a reader.
    #[inline]
    pub fn delay(&self, write: u32, read: &ReadDescriptor<'_>) -> u32 {
        if read.last_delay.get().0 != write {
            read.last_delay.set((write, self.compute_delay(&self.writes[write as usize], read)));
        }
        read.last_delay.get().1
    }

    fn compute_delay(&self, write: &WriteDescriptor<'_>, read: &ReadDescriptor<'_>) -> u32 {
        let instr = write.at.0;
        if self.model.has_timings() || self.ops[write.op].is_call || instr.is_transient() {
            let advance = read.timing.map_or(0, |timing| timing.read_advance(read.use_index, write.writer));
            return write.latency.saturating_add_signed(-advance);
        }
        let latency = self.model.operand_latency(write.at, Some(read.at));
        instr.function().target().adjust_data_latency(self.model, write.at, read.at, write.reg, latency)
    }
}

/// The timing that an instruction is simulated with, if the model has one for it.
pub fn timing_of(model: &SchedModel, instr: Instr<'_>) -> Option<Timing> {
    match instr.function().target().simulation_hints(instr).emitted_as {
        Some(opcode) => model.class_timing(instr.facts().opcode(opcode).sched_class()),
        // The model cannot know what inline assembly contains, so its entry is ignored.
        None => model.timing(instr).filter(|_| !instr.is_inline_asm()),
    }
}
