//! Scheduling models: how long an instruction takes on a processor, and what it occupies.
//!
//! A processor is described by the per-operand machine model, by itineraries, by both or by neither. In the
//! first, each scheduling class has a [`Timing`]: its processor resources, micro-ops and `SchedWrite`
//! latencies. An itinerary has pipeline stages and a cycle for each operand. [`SchedModel`] answers for all
//! four cases as llc does.

mod decision;
mod itinerary;
mod latency;
mod packet;
mod tables;
mod timing;

pub use itinerary::{Itinerary, Stage};
pub use latency::OperandAt;
pub use packet::Packet;
pub use tables::Machine;
pub use timing::{ReadAdvance, RegisterCost, RegisterFile, Renaming, Resource, ResourceUse, Timing, Write};

use crate::facts::TargetFacts;
use crate::ir::Instr;
use crate::subtarget::Subtarget;
use tables::Tables;

/// The scheduling model of one processor. Making one searches the target's tables, so keep it. In LLVM this
/// is `TargetSchedModel` and `MCSchedModel`.
#[doc(alias("TargetSchedModel", "MCSchedModel"))]
#[derive(Clone)]
pub struct SchedModel {
    tables: Tables,
    /// The model's position among the target's; out of range for the default model.
    index: usize,
    machine: Machine,
    resources: &'static [Resource],
    /// For each scheduling class, its timing, or 0 if it has none or the operands decide.
    class_timings: &'static [u16],
    class_itineraries: &'static [u16],
    /// The least common multiple of the issue width and of every resource's units.
    common_multiple: u32,
}

impl SchedModel {
    /// The model that a subtarget is tuned for.
    pub fn of(subtarget: &Subtarget) -> Self {
        subtarget.sched_model.get_or_init(|| Self::of_cpu(subtarget.facts(), subtarget.tune_cpu())).clone()
    }

    /// The model of a processor. An unknown name gets LLVM's default, which has no data.
    pub fn of_cpu(facts: &TargetFacts, cpu: &str) -> Self {
        let tables = Tables::new(facts.blob());
        let index = tables.model_of(cpu).unwrap_or(usize::MAX);
        let machine = tables.machines.get(index).copied().unwrap_or(Machine::DEFAULT);
        let resources = tables.resources.get(index);
        let units = resources.iter().map(Resource::units).filter(|&units| units > 0);
        Self {
            index,
            machine,
            resources,
            class_timings: tables.class_timings.get(index),
            class_itineraries: tables.class_itineraries.get(index),
            common_multiple: units.fold(machine.issue_width.max(1), least_common_multiple),
            tables,
        }
    }

    /// A number that the processors of one target share if they share a model.
    pub fn id(&self) -> usize {
        self.index
    }

    /// Widths, buffers and default latencies.
    #[inline]
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// How many micro-ops can issue in a cycle.
    #[inline]
    pub fn issue_width(&self) -> u32 {
        self.machine.issue_width
    }

    /// How many micro-ops can wait to issue: 0 if an instruction that is not ready stalls all others, 1 for
    /// other in-order processors. In LLVM this is `MicroOpBufferSize`.
    #[doc(alias = "MicroOpBufferSize")]
    #[inline]
    pub fn micro_op_buffer(&self) -> u32 {
        self.machine.micro_op_buffer
    }

    /// Whether instructions can overtake each other. In LLVM this is `isOutOfOrder`.
    #[doc(alias = "isOutOfOrder")]
    #[inline]
    pub fn is_out_of_order(&self) -> bool {
        self.machine.micro_op_buffer > 1
    }

    /// Whether the model has a per-operand machine model, and so a [`Timing`] for its scheduling classes. In
    /// LLVM this is `hasInstrSchedModel`.
    #[doc(alias = "hasInstrSchedModel")]
    #[inline]
    pub fn has_timings(&self) -> bool {
        !self.class_timings.is_empty()
    }

    /// Whether the model has itineraries. In LLVM this is `hasInstrItineraries`.
    #[doc(alias = "hasInstrItineraries")]
    #[inline]
    pub fn has_itineraries(&self) -> bool {
        !self.class_itineraries.is_empty()
    }

    /// The resources, in LLVM's numbering: the first is a placeholder without units. A model without
    /// timings has none at all.
    #[inline]
    pub fn resources(&self) -> &'static [Resource] {
        self.resources
    }

    /// A resource's name.
    pub fn resource_name(&self, resource: &Resource) -> &'static str {
        self.tables.names.get(resource.name.into())
    }

    /// The members of a `ProcResGroup`; none for a plain resource.
    #[inline]
    pub fn members(&self, resource: &Resource) -> &'static [u16] {
        self.tables.members.get(resource.members.into())
    }

    /// What one cycle of a resource is multiplied by, so that resources with different numbers of units can
    /// be compared. In LLVM this is `getResourceFactor`.
    #[doc(alias = "getResourceFactor")]
    #[inline]
    pub fn resource_factor(&self, resource: usize) -> u32 {
        self.resources.get(resource).and_then(|it| self.common_multiple.checked_div(it.units())).unwrap_or(0)
    }

    /// What a count of micro-ops is multiplied by, to be compared with scaled resource cycles. In LLVM this
    /// is `getMicroOpFactor`.
    #[doc(alias = "getMicroOpFactor")]
    #[inline]
    pub fn micro_op_factor(&self) -> u32 {
        self.common_multiple / self.issue_width().max(1)
    }

    /// What a latency is multiplied by, to be compared with scaled resource cycles. In LLVM this is
    /// `getLatencyFactor`.
    #[doc(alias = "getLatencyFactor")]
    #[inline]
    pub fn latency_factor(&self) -> u32 {
        self.common_multiple
    }

    /// The register files that register renaming allocates from, each with its cost table.
    pub fn register_files(&self) -> impl Iterator<Item = (&'static RegisterFile, &'static [RegisterCost])> {
        let files = self.tables.register_files.get(self.index).iter();
        files.map(|file| (file, self.tables.register_costs.get(file.costs.into())))
    }

    /// A register file's name.
    #[doc(hidden)]
    pub fn register_file_name(&self, file: &RegisterFile) -> &'static str {
        self.tables.names.get(file.name.into())
    }

    /// An instruction's timing, with any variant class resolved; `None` if the model has no data for it. In
    /// LLVM this is `TargetSchedModel::resolveSchedClass`.
    #[doc(alias = "resolveSchedClass")]
    #[inline]
    pub fn timing(&self, instr: Instr<'_>) -> Option<Timing> {
        let number = match self.class_timings.get(instr.desc().sched_class()) {
            None | Some(0) => decision::decide(&self.tables, self.tables.variants.get(self.index), instr),
            Some(&number) => number,
        };
        self.numbered_timing(number.into())
    }

    /// The timing of a scheduling class, unless it has none or is a variant class. In LLVM this is
    /// `MCSchedModel::getSchedClassDesc`.
    #[doc(alias = "getSchedClassDesc")]
    pub fn class_timing(&self, class: usize) -> Option<Timing> {
        self.numbered_timing(usize::from(*self.class_timings.get(class)?))
    }

    /// Every timing of the model.
    pub fn timings(&self) -> impl Iterator<Item = Timing> {
        (1..).map_while(|number| self.numbered_timing(number))
    }

    #[inline]
    fn numbered_timing(&self, number: usize) -> Option<Timing> {
        Some(Timing::new(&self.tables, self.tables.timings.get(self.index).get(number.checked_sub(1)?)?))
    }

    /// Whether an instruction is a zero idiom, breaks dependences or is a move that renaming can eliminate.
    pub fn renaming(&self, instr: Instr<'_>) -> Renaming {
        Renaming(decision::decide(&self.tables, self.tables.renamings.get(self.index), instr))
    }

    /// An instruction's itinerary, if the model has itineraries.
    #[inline]
    pub fn itinerary(&self, instr: Instr<'_>) -> Option<Itinerary> {
        self.class_itinerary(instr.desc().sched_class())
    }

    /// The itinerary of a scheduling class.
    #[inline]
    pub fn class_itinerary(&self, class: usize) -> Option<Itinerary> {
        let row = self.tables.itineraries.get(usize::from(*self.class_itineraries.get(class)?))?;
        Some(Itinerary::new(&self.tables, row))
    }

    /// The itinerary of every scheduling class.
    pub fn itineraries(&self) -> impl Iterator<Item = Itinerary> {
        (0..).map_while(|class| self.class_itinerary(class))
    }

    /// How many issue slots an instruction takes. In LLVM this is `TargetSchedModel::getNumMicroOps`.
    #[doc(alias = "getNumMicroOps")]
    pub fn micro_ops(&self, instr: Instr<'_>) -> u32 {
        let stated =
            self.itinerary(instr).map(|it| it.micro_ops).or_else(|| Some(self.timing(instr)?.micro_ops));
        stated.unwrap_or_else(|| u32::from(!instr.is_transient()))
    }
}

fn least_common_multiple(a: u32, b: u32) -> u32 {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}
