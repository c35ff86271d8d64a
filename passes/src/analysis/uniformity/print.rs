//! `print-machine-uniformity`, in llc's layout.

use std::fmt::Write;

use rllc_mir::analysis::{CycleId, Cycles, DominatorTree};
use rllc_mir::{BlockId, Diagnostic, Instr, MachineFunction, Properties, Reg};
use rustc_hash::FxHashMap;

use super::Uniformity;
use crate::{Pass, PassContext};

pub(crate) const PRINT_MACHINE_UNIFORMITY: Pass = Pass::new(
    "print-machine-uniformity",
    "Print which values and branches differ between a GPU's lanes",
    run,
)
.requires(Properties::IS_SSA)
.mandatory();

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let cycles = Cycles::new(function);
    let uniformity = Uniformity::new(function, &DominatorTree::new(function), &cycles);
    uniformity.report_cap(context, function);
    let mut only_defs = FxHashMap::default();
    for instr in function.instrs() {
        for def in instr.defs() {
            only_defs.entry(def.reg).and_modify(|only| *only = None).or_insert(Some(instr));
        }
    }
    let mut text = String::new();
    // Writing to a string cannot fail.
    let _ = Listing { function, cycles: &cycles, uniformity: &uniformity, only_defs }.write(&mut text);
    context.print(&text);
    Ok(())
}

struct Listing<'a> {
    function: &'a MachineFunction,
    cycles: &'a Cycles,
    uniformity: &'a Uniformity,
    /// `None` for a register that several instructions define.
    only_defs: FxHashMap<Reg, Option<Instr<'a>>>,
}

fn margin(is_divergent: bool) -> &'static str {
    if is_divergent { "  DIVERGENT: " } else { "             " }
}

impl Listing<'_> {
    fn block(&self, id: BlockId) -> String {
        let source = self.function.block(id).attributes().ir_block.map(|name| self.function.text(name));
        match source {
            Some(slot) if slot.parse::<u32>().is_ok() => format!("bb.{} (%ir-block.{slot})", id.0),
            Some(name) => format!("bb.{}.{name}", id.0),
            None => format!("bb.{}", id.0),
        }
    }

    fn cycle(&self, cycle: CycleId) -> String {
        let entries = self.cycles.entries(cycle);
        let doors: Vec<String> = entries.iter().map(|&block| self.block(block)).collect();
        let others = self.cycles.blocks(cycle).iter().filter(|block| !entries.contains(block));
        let others: String = others.map(|&block| format!(" {}", self.block(block))).collect();
        format!("depth={}: entries({}){others}", self.cycles.depth(cycle), doors.join(" "))
    }

    fn value(&self, value: Reg) -> String {
        let name = self.function.reg_text(value);
        match self.only_defs.get(&value).copied().flatten() {
            Some(def) => format!("{name}: {}", def.standalone_text()),
            None => name,
        }
    }

    fn write(&self, out: &mut String) -> std::fmt::Result {
        let Self { function, uniformity, .. } = *self;
        writeln!(out, "MachineUniformityInfo for function: @{}", function.name())?;
        if uniformity.values.iter().all(|(_, &is_divergent)| !is_divergent)
            && uniformity.branches.iter().all(|(_, &is_divergent)| !is_divergent)
        {
            return writeln!(out, "ALL VALUES UNIFORM");
        }
        let lists = [
            ("CYCLES ASSUMED DIVERGENT:", &uniformity.tangled_cycles),
            ("CYCLES WITH DIVERGENT EXIT:", &uniformity.cycles_left_apart),
        ];
        for (title, cycles) in lists.into_iter().filter(|(_, cycles)| !cycles.is_empty()) {
            writeln!(out, "{title}")?;
            cycles.iter().try_for_each(|&cycle| writeln!(out, "  {}", self.cycle(cycle)))?;
        }
        if !uniformity.temporal_uses.is_empty() {
            writeln!(out, "\nTEMPORAL DIVERGENCE LIST:")?;
        }
        for used in &uniformity.temporal_uses {
            writeln!(out, "Value         :{}", self.value(used.value.into()))?;
            writeln!(out, "Used by       :{}", function.instr(used.user).standalone_text())?;
            writeln!(out, "Outside cycle :{}\n", self.cycle(used.cycle))?;
        }
        for block in function.blocks() {
            writeln!(out, "\nBLOCK {}\nDEFINITIONS", self.block(block.id()))?;
            for def in block.instrs().flat_map(Instr::defs) {
                let is_divergent = def.reg.virt().is_some_and(|value| uniformity.is_divergent(value));
                writeln!(out, "{}{}", margin(is_divergent), self.value(def.reg))?;
            }
            writeln!(out, "TERMINATORS")?;
            for terminator in block.terminators() {
                writeln!(
                    out,
                    "{}{}",
                    margin(uniformity.has_divergent_branch(block.id())),
                    terminator.standalone_text()
                )?;
            }
            writeln!(out, "END BLOCK")?;
        }
        Ok(())
    }
}
