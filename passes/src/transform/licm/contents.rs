//! The instructions of a loop that keep others from being hoisted.

use rllc_mir::analysis::Cycles;
use rllc_mir::{ExecChange, Instr, InstrId, MachineFunction};

use crate::analysis::alias::StackRegion;

/// One instruction of each kind that a loop has, in its own blocks or in an inner loop.
#[derive(Clone, Copy, Default)]
pub(super) struct Contents {
    /// It may change what a load reads, or whether control reaches the load.
    pub load_barrier: Option<InstrId>,
    pub call: Option<InstrId>,
    pub opaque: Option<InstrId>,
    /// It may turn on lanes that were off in the preheader.
    pub adds_lanes: Option<InstrId>,
}

impl Contents {
    /// By loop.
    pub fn of_each(function: &MachineFunction, nest: &Cycles) -> Vec<Self> {
        let mut all = vec![Self::default(); nest.iter().len()];
        let (has_exec_mask, has_opaque) =
            (function.target().has_exec_mask(), function.first_opaque().is_some());
        for block in function.blocks() {
            let Some(cycle) = nest.cycle_of(block.id()) else { continue };
            let own = &mut all[cycle.index()];
            for instr in block.instrs().filter(|instr| !instr.is_debug_or_probe()) {
                let note = |slot: &mut Option<InstrId>| *slot = Some(instr.id());
                if own.load_barrier.is_none() && is_load_barrier(instr) {
                    note(&mut own.load_barrier);
                }
                if instr.is_call() {
                    note(&mut own.call);
                }
                if has_opaque && instr.is_opaque() {
                    note(&mut own.opaque);
                }
                if has_exec_mask && adds_lanes(instr, nest) {
                    note(&mut own.adds_lanes);
                }
            }
        }
        for cycle in nest.iter() {
            let Some(parent) = nest.parent(cycle) else { continue };
            let (inner, outer) = (all[cycle.index()], all[parent.index()]);
            all[parent.index()] = Self {
                load_barrier: outer.load_barrier.or(inner.load_barrier),
                call: outer.call.or(inner.call),
                opaque: outer.opaque.or(inner.opaque),
                adds_lanes: outer.adds_lanes.or(inner.adds_lanes),
            };
        }
        all
    }
}

fn is_load_barrier(instr: Instr<'_>) -> bool {
    instr.acts_as_store() && !instr.is_phi()
        || instr.has_side_effects()
        || StackRegion::changed_by(instr).is_some()
}

fn adds_lanes(instr: Instr<'_>, nest: &Cycles) -> bool {
    let (function, target) = (instr.function(), instr.function().target());
    match target.exec_change(instr) {
        Some(ExecChange::Sets) => target.structured_exec_change(instr) == Some(ExecChange::Sets),
        // The lanes that come back were turned off before the loop.
        Some(ExecChange::Reconverges) => {
            let mut splits = instr.uses().filter_map(|used| function.def_of(used.reg.virt()?));
            splits.any(|split| nest.left_between(instr.block_id(), split.block_id()).next().is_some())
        }
        _ => false,
    }
}
