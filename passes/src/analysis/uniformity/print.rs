//! The listing that `print-machine-uniformity` prints, in llc's layout.

use std::fmt::Write;

use rllc_mir::analysis::{CycleId, Cycles};
use rllc_mir::{BlockId, Instr, MachineFunction, Reg};
use rustc_hash::FxHashMap;

use super::Uniformity;

impl Uniformity {
    /// Lists every value and terminator of the function that was analysed, and marks the divergent ones.
    pub(crate) fn listing(&self, function: &MachineFunction, cycles: &Cycles) -> String {
        let mut only_defs = FxHashMap::default();
        for instr in function.instrs() {
            for def in instr.defs() {
                only_defs.entry(def.reg).and_modify(|only| *only = None).or_insert(Some(instr));
            }
        }
        let mut text = String::new();
        Listing { function, cycles, uniformity: self, only_defs }
            .write(&mut text)
            .expect("writing to a string cannot fail");
        text
    }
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
        let entry_names: Vec<String> = entries.iter().map(|&block| self.block(block)).collect();
        let others = self.cycles.blocks(cycle).iter().filter(|block| !entries.contains(block));
        let others: String = others.map(|&block| format!(" {}", self.block(block))).collect();
        format!("depth={}: entries({}){others}", self.cycles.depth(cycle), entry_names.join(" "))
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
            ("CYCLES ASSUMED DIVERGENT:", &uniformity.assumed_divergent_cycles),
            ("CYCLES WITH DIVERGENT EXIT:", &uniformity.divergent_exit_cycles),
        ];
        for (title, cycles) in lists.into_iter().filter(|(_, cycles)| !cycles.is_empty()) {
            writeln!(out, "{title}")?;
            for &cycle in cycles {
                writeln!(out, "  {}", self.cycle(cycle))?;
            }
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
