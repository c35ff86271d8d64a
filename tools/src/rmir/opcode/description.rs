//! What the facts say of an opcode, for `rmir opcode` and for the editor's hover.

use std::fmt::Write;
use std::sync::Arc;

use rllc_assembly::Syntax;
use rllc_mir::facts::OperandDesc;
use rllc_mir::llvm_ir::Module;
use rllc_mir::sched_model::{SchedModel, Timing};
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, MachineFunction, NewInstr, Opcode, PhysReg, Place, Source};
use serde_json::{Value, json};

/// The text shows no more forms of assembly than this. JSON has them all.
const MOST_FORMS: usize = 6;

/// A title, and below it facts, each with its label.
pub(crate) struct Rows {
    pub(crate) text: String,
}

impl Rows {
    pub(crate) fn new(title: &str) -> Self {
        Self { text: format!("{title}\n") }
    }

    /// Adds a fact of any number of lines. An empty one is left out.
    pub(crate) fn add(&mut self, mut label: &str, fact: &str) {
        for line in fact.lines() {
            let _ = writeln!(self.text, "  {label:14}{line}");
            label = "";
        }
    }
}

pub(crate) struct Describer {
    pub(crate) subtarget: Arc<Subtarget>,
    pub(crate) syntax: Option<Syntax>,
    model: SchedModel,
}

/// What a scheduling model says. Nothing is filled in with the scheduler's defaults.
#[derive(Default)]
struct Cost {
    latency: Option<u32>,
    /// From an itinerary: the cycle in which each operand is read or written.
    operand_cycles: Vec<u32>,
    micro_ops: Option<u32>,
    /// Each with the cycles for which it is held.
    resources: Vec<(&'static str, u16)>,
}

impl Describer {
    pub(super) fn new(syntax: Option<Syntax>, subtarget: Arc<Subtarget>) -> Self {
        Self { model: SchedModel::of(&subtarget), syntax, subtarget }
    }

    /// With an instruction, the latency is that of its operands.
    pub(crate) fn rows(&self, opcode: Opcode, instr: Option<Instr<'_>>) -> Rows {
        let facts = self.subtarget.facts();
        let mut rows = Rows::new(facts.opcode_name(opcode));
        rows.add("operands", &operand_labels(&self.subtarget, opcode).join("\n"));
        rows.add("implicit uses", &self.reg_names(facts.implicit_uses(opcode)).join(", "));
        rows.add("implicit defs", &self.reg_names(facts.implicit_defs(opcode)).join(", "));
        rows.add("flags", &self.flags(opcode).join(", "));
        if let bytes @ 1.. = facts.opcode(opcode).size() {
            rows.add("size", &counted(bytes as u32, "byte"));
        }
        let (cost, cpu) = (self.cost(opcode, instr), self.cpu());
        let latency = match cost.latency {
            Some(cycles) => format!("{} on {cpu}", counted(cycles, "cycle")),
            None if instr.is_some() || !self.model.has_timings() => {
                format!("unknown; the model of the CPU {cpu} has none")
            }
            None => format!("unknown; the model of the CPU {cpu} has none for the opcode alone"),
        };
        rows.add("latency", &latency);
        rows.add("operand cycle", &Vec::from_iter(cost.operand_cycles.iter().map(u32::to_string)).join(", "));
        if let Some(micro_ops) = cost.micro_ops {
            rows.add("micro-ops", &micro_ops.to_string());
        }
        let held = cost
            .resources
            .iter()
            .map(|&(name, cycles)| format!("{name} for {}", counted(cycles.into(), "cycle")));
        rows.add("resources", &Vec::from_iter(held).join(", "));
        let mut forms = self.assembly(opcode);
        if forms.len() > MOST_FORMS {
            let more = format!("and {} more", forms.len() - (MOST_FORMS - 1));
            forms.truncate(MOST_FORMS - 1);
            forms.push(more);
        }
        rows.add("assembly", &forms.join("\n"));
        rows
    }

    pub(super) fn json(&self, opcode: Opcode) -> Value {
        let (facts, cost) = (self.subtarget.facts(), self.cost(opcode, None));
        let mut operands = Vec::new();
        for (position, operand) in facts.operands(opcode).iter().enumerate() {
            operands.push(json!({
                "name": operand.name().map(|name| facts.operand_name(name)),
                "def": position < facts.opcode(opcode).num_defs(),
                "kind": kind_of(&self.subtarget, operand),
                "class": self.subtarget.class_asked_by(operand).map(|class| facts.class_name(class)),
                "type_index": operand.generic_type_index(),
                "tied_to": operand.tied_to(),
                "early_clobber": operand.is_early_clobber(),
            }));
        }
        let resources = cost.resources.iter().map(|(name, cycles)| json!({ "name": name, "cycles": cycles }));
        json!({
            "name": facts.opcode_name(opcode),
            "operands": operands,
            "implicit_uses": self.reg_names(facts.implicit_uses(opcode)),
            "implicit_defs": self.reg_names(facts.implicit_defs(opcode)),
            "flags": self.flags(opcode),
            "size": Some(facts.opcode(opcode).size()).filter(|&bytes| bytes != 0),
            "cpu": self.cpu(),
            "latency": cost.latency,
            "operand_cycles": cost.operand_cycles,
            "micro_ops": cost.micro_ops,
            "resources": Vec::from_iter(resources),
            "assembly": self.assembly(opcode),
        })
    }

    fn cpu(&self) -> &str {
        Some(self.subtarget.tune_cpu()).filter(|cpu| !cpu.is_empty()).unwrap_or("generic")
    }

    fn reg_names(&self, regs: &[PhysReg]) -> Vec<String> {
        regs.iter().map(|&reg| format!("${}", self.subtarget.facts().reg_name(reg))).collect()
    }

    /// The `MCID` flags, such as `mayLoad`.
    fn flags(&self, opcode: Opcode) -> Vec<String> {
        let mut names = Vec::new();
        for (constant, _) in self.subtarget.facts().opcode(opcode).flags().iter_names() {
            let mut name = String::new();
            for word in constant.split('_') {
                let kept = if name.is_empty() {
                    0
                } else if matches!(word, "FP" | "EH") {
                    2
                } else {
                    1
                };
                name.extend([&word[..kept], &word[kept..].to_ascii_lowercase()]);
            }
            names.push(name);
        }
        names
    }

    fn assembly(&self, opcode: Opcode) -> Vec<String> {
        self.syntax.as_ref().map_or(Vec::new(), |syntax| syntax.templates(opcode, syntax.usual_variant()))
    }

    fn cost(&self, opcode: Opcode, instr: Option<Instr<'_>>) -> Cost {
        let class = self.subtarget.facts().opcode(opcode).sched_class();
        if self.model.has_itineraries() {
            let itinerary = self.model.class_itinerary(class).filter(|it| it.timed_stages().next().is_some());
            let Some(itinerary) = itinerary else { return Cost::default() };
            let latency =
                instr.map_or_else(|| self.plain_latency(opcode), |instr| self.model.instr_latency(instr));
            let operand_cycles = (0..).map_while(|position| itinerary.operand_cycle(position)).collect();
            return Cost { latency: Some(latency), operand_cycles, ..Cost::default() };
        }
        let timing = instr.map_or_else(|| self.model.class_timing(class), |instr| self.model.timing(instr));
        timing.map(|timing| self.cost_of(&timing)).unwrap_or_default()
    }

    fn cost_of(&self, timing: &Timing) -> Cost {
        let mut resources = Vec::new();
        for held in timing.uses {
            if let Some(resource) = self.model.resources().get(usize::from(held.resource)) {
                resources.push((
                    self.model.resource_name(resource),
                    held.release_at.saturating_sub(held.acquire_at),
                ));
            }
        }
        Cost {
            latency: timing.known_latency(),
            micro_ops: Some(timing.micro_ops),
            resources,
            ..Cost::default()
        }
    }

    /// A target reads an itinerary in its own way and for an instruction, so this makes one without real operands.
    fn plain_latency(&self, opcode: Opcode) -> u32 {
        let module = Arc::new(Module::new(Arc::new(Source::new("", "")), None));
        let mut function = MachineFunction::new(String::new(), self.subtarget.clone(), module);
        let (block, mut instr) = (function.new_block(None), NewInstr::new(opcode));
        for position in 0..self.subtarget.facts().operands(opcode).len() {
            let is_def = position < self.subtarget.facts().opcode(opcode).num_defs();
            instr = if is_def { instr.def(PhysReg::NONE) } else { instr.reg(PhysReg::NONE) };
        }
        let id = function.insert(Place::End(block), instr);
        self.model.instr_latency(function.instr(id))
    }
}

/// A short text for each declared operand, such as `1: gpr64 tied to 0`.
pub(crate) fn operand_labels(subtarget: &Subtarget, opcode: Opcode) -> Vec<String> {
    let (facts, mut labels) = (subtarget.facts(), Vec::new());
    for (position, operand) in facts.operands(opcode).iter().enumerate() {
        let mut label = format!("{position}: ");
        if operand.is_early_clobber() {
            label += "early-clobber ";
        }
        if position < facts.opcode(opcode).num_defs() {
            label += "def ";
        }
        match (subtarget.class_asked_by(operand), operand.generic_type_index()) {
            (Some(class), _) => label += facts.class_name(class),
            (None, Some(index)) => label += &format!("type{index}"),
            (None, None) => label += kind_of(subtarget, operand),
        }
        if let Some(name) = operand.name() {
            label += &format!(" ({})", facts.operand_name(name));
        }
        if let Some(def) = operand.tied_to() {
            label += &format!(" tied to {def}");
        }
        labels.push(label);
    }
    labels
}

fn kind_of(subtarget: &Subtarget, operand: &OperandDesc) -> &'static str {
    match operand.operand_type() {
        _ if subtarget.class_asked_by(operand).is_some() || operand.generic_type_index().is_some() => {
            "register"
        }
        OperandDesc::REGISTER => "register",
        OperandDesc::IMMEDIATE | OperandDesc::GENERIC_IMMEDIATE => "immediate",
        OperandDesc::MEMORY => "memory",
        OperandDesc::PC_RELATIVE => "pc-relative",
        OperandDesc::UNKNOWN => "untyped",
        _ => "target-specific",
    }
}

fn counted(count: u32, unit: &str) -> String {
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}
