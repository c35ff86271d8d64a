//! Whether an instruction computes the same at its destination, on a target with an execution mask.

use rllc_mir::analysis::{ExecMasks, OtherLanes};
use rllc_mir::{Block, ExecChange, Instr, VReg};

use super::Sinker;
use super::reason::Stay;

impl Sinker<'_, '_> {
    pub(super) fn check_lanes(&mut self, instr: Instr<'_>, to: Block<'_>) -> Result<(), Stay> {
        let function = instr.function();
        if !function.target().has_exec_mask() {
            return Ok(());
        }
        // A value that all lanes share in a cycle differs between them after it, if they leave at different times.
        let mut leaves_cycle_of_scalar = false;
        for reg in scalar_inputs(instr) {
            let Some(def) = function.def_of(reg) else { continue };
            for cycle in self.cfg.cycles(function).left_between(def.block_id(), to.id()) {
                if let Some(branch) = self.cfg.divergent_exit(function, cycle) {
                    return Err(Stay::LeavesDivergentCycle(branch));
                }
                leaves_cycle_of_scalar |= self.cfg.cycles(function).contains(cycle, instr.block_id());
            }
        }
        let masks = self.exec_masks.get_or_init(|| ExecMasks::new(function));
        if !masks.has_unstructured_changes() || !instr.runs_under_exec_mask() {
            return Ok(());
        }
        let crossed = masks.changes_between(instr, to.id(), self.heads.first_after(to))?;
        for &(at, change) in &crossed {
            if change == ExecChange::Sets
                && (leaves_cycle_of_scalar || function.target().writes_lane_mask(instr))
            {
                return Err(OtherLanes::MaskChanges(at.id()).into());
            }
        }
        // Fewer lanes may run it there, which is wrong if they are turned on again before a use.
        let Some(&(narrowing, _)) =
            crossed.iter().find(|(_, change)| matches!(change, ExecChange::Narrows | ExecChange::Sets))
        else {
            return Ok(());
        };
        for used in instr.defs().filter_map(|def| def.reg.virt()).flat_map(|reg| function.uses_of(reg)) {
            let changes = match used.incoming_block() {
                Some(from) => masks.changes_between(instr, from, None)?,
                None => masks.changes_between(instr, used.instr.block_id(), Some(used.instr))?,
            };
            if changes.iter().any(|found| found.1 == ExecChange::Sets && !crossed.contains(found)) {
                return Err(OtherLanes::MaskChanges(narrowing.id()).into());
            }
        }
        Ok(())
    }
}

fn scalar_inputs(instr: Instr<'_>) -> impl Iterator<Item = VReg> {
    let inputs = instr.uses().filter_map(|used| used.reg.virt());
    inputs.filter(move |&reg| instr.function().target().needs_uniform_value(instr, reg))
}
