//! Looking up each instruction's timing, operands and demands.

use std::cell::Cell;

use rllc_mir::facts::generic;
use rllc_mir::sched_model::{Renaming, ResourceUse, SchedModel, Timing};
use rllc_mir::{Instr, Reg, RegFlags, RegOperand, SimulationHints};
use rustc_hash::FxHashMap;

use super::{InstrDesc, PhiCopy, Program, ReadDescriptor, WriteDescriptor, timing_of};
use crate::simulate::mca::demand::ResourceDemand;
use crate::simulate::mca::registers::{Places, RenamingInfo};
use crate::simulate::mca::resource_manager::ResourceTable;
use crate::simulate::mca::{Aliasing, Settings, aliasing};

impl<'m, 'f> Program<'m, 'f> {
    pub fn new(model: &'m SchedModel, instrs: &[Instr<'f>], settings: &Settings) -> Self {
        let program = Self {
            model,
            resource_table: ResourceTable::new(model),
            ops: Vec::new(),
            writes: Vec::new(),
            demands: Vec::new(),
            cell_count: 0,
            width: settings.width.map_or(model.issue_width().max(1), u32::from),
            sizes: settings.sizes,
            length: 0,
            aliasing: settings.aliasing,
        };
        let mut builder = InstrBuilder {
            program,
            settings,
            places: Places::default(),
            demands: FxHashMap::default(),
            packet_start: None,
        };
        let ranks: FxHashMap<_, _> =
            instrs.iter().enumerate().map(|(rank, instr)| (instr.block_id(), rank)).collect();
        let mut forwards = Vec::new();
        for (rank, &instr) in instrs.iter().enumerate() {
            if instr.is_phi() {
                // The incoming value is that of the simulated block which ran most recently.
                let age = |last: usize| (rank + instrs.len() - last - 1) % instrs.len();
                let inputs =
                    instr.phi_inputs().filter_map(|(_, value, from)| Some((age(*ranks.get(&from)?), value)));
                if let (Some((_, value)), Some(result)) =
                    (inputs.min_by_key(|input| input.0), instr.defs().next())
                {
                    let places = &mut builder.places;
                    forwards.push(PhiCopy {
                        from: places.of(instr, value),
                        to: places.written(instr, result, false),
                    });
                }
            } else if !instr.is_bundle() && !instr.is_meta() && !instr.is_position() {
                builder.add(instr, std::mem::take(&mut forwards));
            }
        }
        builder.finish()
    }
}

struct InstrBuilder<'m, 'f, 's> {
    program: Program<'m, 'f>,
    settings: &'s Settings,
    places: Places,
    /// Equal lists of uses share an address.
    demands: FxHashMap<*const [ResourceUse], usize>,
    /// The first instruction of the packet that is being added.
    packet_start: Option<usize>,
}

impl<'m, 'f> InstrBuilder<'m, 'f, '_> {
    fn add(&mut self, instr: Instr<'f>, forwards: Vec<PhiCopy>) {
        let model = self.program.model;
        let target = instr.function().target();
        let hints = target.simulation_hints(instr);
        let timing = timing_of(model, instr);
        let itinerary = model.itinerary(instr).filter(|it| !model.has_timings() && !it.stages.is_empty());
        let has_data = timing.is_some() || itinerary.is_some();
        // What allocation is expected to remove is free, unless the model charges for it.
        let is_free = !has_data && instr.is_transient() && instr.defs().all(|def| def.reg.is_virtual());
        let is_call = instr.is_call() && (self.settings.charges_tail_calls || !instr.is_return());
        let latency = match timing {
            _ if is_call => self.settings.call_latency,
            Some(timing) => timing.known_latency().unwrap_or(self.settings.call_latency),
            None if is_free => 0,
            None if has_data => model.instr_latency(instr).max(1),
            None => model.default_latency(instr).max(1),
        };

        let is_packed = target.issues_packets() && instr.is_inside_bundle();
        let is_after_header = instr.prev().is_some_and(Instr::is_bundle);
        let packet_start = self.packet_start.filter(|_| is_packed && !is_after_header);
        self.packet_start = is_packed.then(|| packet_start.unwrap_or(self.program.ops.len()));

        let renaming = model.renaming(instr);
        let mut reads = self.reads(instr, timing, renaming);
        if let Some(start) = packet_start {
            self.program.ops[start].reads.append(&mut reads);
        }
        let writes = self.writes(instr, timing, latency, &hints);
        let uses = timing.map_or(&[][..], |timing| timing.uses);
        let Program { demands, resource_table, .. } = &mut self.program;
        let demand = *self.demands.entry(uses).or_insert_with(|| {
            demands.push(ResourceDemand::new(model, resource_table, uses));
            demands.len() - 1
        });
        self.program.ops.push(InstrDesc {
            instr,
            timing,
            lacks_data: !has_data && !is_free,
            is_call,
            micro_ops: timing
                .map(|it| it.micro_ops)
                .or(itinerary.map(|it| it.micro_ops))
                .unwrap_or((!is_free).into()),
            latency,
            demand,
            begins_group: is_packed || timing.is_some_and(|timing| timing.begins_group),
            ends_group: is_packed && !instr.next().is_some_and(Instr::is_inside_bundle)
                || timing.is_some_and(|timing| timing.ends_group),
            retires_early: timing.is_none_or(|timing| timing.retires_early),
            joins_packet: packet_start.is_some(),
            loads: instr.may_load(),
            stores: instr.may_store(),
            hints,
            renaming,
            forwards,
            reads,
            writes,
            alias_distances: Vec::new(),
        });
    }

    fn reads(
        &mut self,
        instr: Instr<'f>,
        timing: Option<Timing>,
        renaming: Renaming,
    ) -> Vec<ReadDescriptor<'f>> {
        let mut reads = Vec::new();
        for (index, operand) in machine_operands(instr, false) {
            // LLC-QUIRK: uses are numbered as llvm-mca numbers them, by operand position whatever the kind
            // of operand.
            let use_index = index.saturating_sub(instr.desc().num_defs());
            let home = RenamingInfo::of(self.program.model, instr.function(), operand.reg);
            let whole = home.filter(|_| renaming.is_removable_move() && operand.reg.is_physical());
            let whole = whole.map_or(operand, |home| RegOperand::new(home.whole, RegFlags::empty()));
            reads.push(ReadDescriptor {
                at: (instr, index),
                cells: self.places.of(instr, operand),
                whole_cells: self.places.of(instr, whole),
                home,
                is_ignored: renaming.ignores_use(use_index, operand.is_implicit()) || operand.is_internal(),
                timing,
                use_index,
                last_delay: Cell::new((u32::MAX, 0)),
            });
        }
        reads
    }

    fn writes(
        &mut self,
        instr: Instr<'f>,
        timing: Option<Timing>,
        instr_latency: u32,
        hints: &SimulationHints,
    ) -> std::ops::Range<u32> {
        let start = self.program.writes.len();
        for (index, operand) in machine_operands(instr, true)
            .filter(|(_, it)| hints.untimed_result.is_none_or(|reg| it.reg != reg))
        {
            let def_index = if operand.is_implicit() {
                let implicit = instr.facts().implicit_defs(instr.opcode()).iter();
                instr.desc().num_defs() + implicit.take_while(|&&reg| operand.reg != reg).count()
            } else {
                index
            };
            let stated = timing.and_then(|timing| timing.writes.get(def_index));
            let home = RenamingInfo::of(self.program.model, instr.function(), operand.reg);
            let whole = home
                .map(|home| home.whole)
                .filter(|&whole| operand.reg.is_physical() && operand.reg != whole);
            let clears_outer =
                operand.reg.phys().is_some_and(|reg| instr.function().target().clears_super_regs(instr, reg));
            let renamed = whole.map_or(operand, |whole| RegOperand::new(whole, RegFlags::DEF));
            self.program.writes.push(WriteDescriptor {
                at: (instr, index),
                op: self.program.ops.len(),
                reg: operand.reg,
                cells: self.places.written(instr, renamed, clears_outer),
                latency: stated.and_then(|write| write.known_latency()).unwrap_or(instr_latency),
                writer: stated.map_or(0, |write| write.writer),
                home,
                merges: whole.is_some() && !clears_outer,
            });
        }
        self.program.writes[start..].sort_by_key(|write| write.latency);
        start as u32..self.program.writes.len() as u32
    }

    fn finish(self) -> Program<'m, 'f> {
        let Self { mut program, places, settings, .. } = self;
        for op in &mut program.ops {
            let read = op.reads.iter_mut().flat_map(|read| [&mut read.cells, &mut read.whole_cells]);
            let forwarded = op.forwards.iter_mut().flat_map(|forward| [&mut forward.from, &mut forward.to]);
            for cells in read.chain(forwarded) {
                places.merge(cells);
            }
        }
        for write in &mut program.writes {
            places.merge(&mut write.cells);
        }
        program.cell_count = places.cell_count();
        program.length = program.ops.len() as u64 * u64::from(settings.iterations);
        if settings.aliasing == Aliasing::Queried {
            aliasing::link_accesses(&mut program.ops);
        }
        program
    }
}

/// The registers that the hardware writes or reads, with their positions: the explicit ones and those
/// that the opcode implies. Other implicit operands only keep liveness right.
fn machine_operands(instr: Instr<'_>, defs: bool) -> impl Iterator<Item = (usize, RegOperand)> {
    let facts = instr.facts();
    // What a call or a return lists beyond its opcode's operands is for the code that it goes to.
    let is_transfer = instr.is_call() || instr.is_return();
    let explicit_count =
        if is_transfer { instr.desc().num_operands() } else { instr.explicit_operands().len() };
    let implied =
        if defs { facts.implicit_defs(instr.opcode()) } else { facts.implicit_uses(instr.opcode()) };
    let flags = if defs { RegFlags::DEF | RegFlags::IMPLICIT } else { RegFlags::IMPLICIT };
    let explicit = instr.reg_operands().filter(move |&(index, operand)| {
        let is_unset = operand.reg.is_virtual() && operand.is_use() && operand.is_undef();
        (index < explicit_count || instr.opcode() == generic::INLINEASM)
            && operand.is_def() == defs
            && !is_unset
    });
    let implied =
        (explicit_count..).zip(implied).map(move |(index, &reg)| (index, RegOperand::new(reg, flags)));
    let is_variable =
        move |reg: Reg| reg.is_virtual() || reg.phys().is_some_and(|reg| !facts.reg_is_constant(reg));
    explicit.chain(implied).filter(move |(_, operand)| is_variable(operand.reg))
}
