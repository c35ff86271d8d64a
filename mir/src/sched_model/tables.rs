//! The sections of a target's blob that hold its models. `targets/src/pack/models.rs` writes them.

use zerocopy::{FromBytes, Immutable};

use super::decision::Node;
use super::itinerary::{ItineraryRow, OperandCycle};
use super::timing::TimingRow;
use super::{ReadAdvance, RegisterCost, RegisterFile, Resource, ResourceUse, Stage, Write};
use crate::facts::{Blob, Lists, Names};

/// The figures that describe a processor as a whole. In LLVM this is `MCSchedModel` and
/// `MCExtraProcessorInfo`.
#[doc(alias("MCSchedModel", "MCExtraProcessorInfo"))]
#[derive(Clone, Copy, Debug, FromBytes, Immutable)]
#[repr(C)]
pub struct Machine {
    pub issue_width: u32,
    pub micro_op_buffer: u32,
    /// The latency of a load for which there is no data.
    pub load_latency: u32,
    /// The latency of a slow instruction for which there is no data.
    pub high_latency: u32,
    post_ra: u32,
    intervals: u32,
    /// How many micro-ops can be in flight; 0 if `micro_op_buffer` says so.
    pub reorder_buffer: u32,
    /// How many instructions can retire in a cycle; 0 for any number.
    pub retire_width: u32,
    /// The resource whose buffer is the load queue, or 0.
    pub load_queue: u32,
    /// The resource whose buffer is the store queue, or 0.
    pub store_queue: u32,
}

impl Machine {
    pub(super) const DEFAULT: Self = Self {
        issue_width: 1,
        micro_op_buffer: 0,
        load_latency: 4,
        high_latency: 10,
        post_ra: 0,
        intervals: 0,
        reorder_buffer: 0,
        retire_width: 0,
        load_queue: 0,
        store_queue: 0,
    };

    /// Whether the model asks for scheduling after register allocation. In LLVM this is `PostRAScheduler`.
    #[doc(alias = "PostRAScheduler")]
    pub fn schedules_post_ra(&self) -> bool {
        self.post_ra != 0
    }

    /// Whether a scheduler reserves a resource from its `AcquireAtCycle` instead of from issue. In LLVM this
    /// is `EnableIntervals`.
    #[doc(alias = "EnableIntervals")]
    pub fn books_intervals(&self) -> bool {
        self.intervals != 0
    }
}

#[derive(Clone)]
pub(super) struct Tables {
    cpu_names: Names,
    cpu_models: &'static [u16],
    /// The names of the processor resources and the register files.
    pub names: Names,
    pub slow_opcodes: &'static [[u32; 2]],

    // One for each model.
    pub machines: &'static [Machine],
    pub resources: Lists<Resource>,
    pub register_files: Lists<RegisterFile>,
    pub timings: Lists<TimingRow>,
    pub class_timings: Lists<u16>,
    pub class_itineraries: Lists<u16>,
    /// Sorted pairs of an opcode and a tree.
    pub variants: Lists<[u32; 2]>,
    pub renamings: Lists<[u32; 2]>,

    // What the rows above refer to.
    pub members: Lists<u16>,
    pub register_costs: Lists<RegisterCost>,
    pub uses: Lists<ResourceUse>,
    pub writes: Lists<Write>,
    pub reads: Lists<ReadAdvance>,
    pub itineraries: &'static [ItineraryRow],
    pub stages: Lists<Stage>,
    pub operand_cycles: Lists<OperandCycle>,
    pub trees: Lists<Node>,
    pub sets: Lists<[u16; 2]>,
}

impl Tables {
    pub fn new(blob: Blob) -> Self {
        Self {
            cpu_names: blob.names("model-cpu-names"),
            cpu_models: blob.table("model-of-cpu"),
            names: blob.names("model-names"),
            slow_opcodes: blob.table("model-slow-opcodes"),
            machines: blob.table("model-machines"),
            resources: blob.lists("model-resources"),
            register_files: blob.lists("model-register-files"),
            timings: blob.lists("model-timings"),
            class_timings: blob.lists("model-class-timings"),
            class_itineraries: blob.lists("model-class-itins"),
            variants: blob.lists("model-variants"),
            renamings: blob.lists("model-renamings"),
            members: blob.lists("model-members"),
            register_costs: blob.lists("model-register-costs"),
            uses: blob.lists("model-uses"),
            writes: blob.lists("model-writes"),
            reads: blob.lists("model-reads"),
            itineraries: blob.table("model-itineraries"),
            stages: blob.lists("model-stages"),
            operand_cycles: blob.lists("model-operand-cycles"),
            trees: blob.lists("model-trees"),
            sets: blob.lists("model-sets"),
        }
    }

    pub fn model_of(&self, cpu: &str) -> Option<usize> {
        self.cpu_models.get(self.cpu_names.find(cpu)?).map(|&model| model.into())
    }
}
