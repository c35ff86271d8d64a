//! Giving a value to each register that a cut has left without one: it becomes an argument of the function.
//!
//! An `undef` operand would let a pass do anything with the code that reads it. An argument keeps that code defined.

use std::collections::BTreeSet;

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::facts::generic;
use rllc_mir::{
    BlockId, LaneMask, LiveIn, MachineFunction, NewInstr, PhysReg, PhysRegSet, Place, Properties, RegFlags,
    VReg,
};
use rllc_passes::liveness::{BlockLiveness, Grain, LivePhysRegs};

/// The registers that may be live into a function.
pub(crate) struct Arguments {
    /// Those that were before any cut.
    original: PhysRegSet,
    /// Those that may be added, if not every allocatable register may.
    allowed: Option<PhysRegSet>,
}

impl Arguments {
    pub(crate) fn any(functions: &[MachineFunction]) -> Self {
        let live_ins =
            functions.iter().filter_map(|function| function.entry()).flat_map(|entry| entry.live_ins());
        Self { original: live_ins.map(|live_in| live_in.reg).collect(), allowed: None }
    }

    /// Only the registers in which these functions get, pass or return a value. A prologue may take any other for
    /// scratch without looking at the live-ins.
    pub(crate) fn conventional(functions: &[MachineFunction]) -> Self {
        let Self { original, .. } = Self::any(functions);
        let mut allowed = PhysRegSet::default();
        for function in functions {
            let transfers = function.instrs().filter(|instr| instr.is_call() || instr.is_return());
            let passed = transfers
                .flat_map(|instr| instr.uses())
                .filter(|used| used.flags.contains(RegFlags::IMPLICIT));
            for reg in passed.filter_map(|used| used.reg.phys()).chain(original.iter()) {
                allowed.insert(reg);
                allowed.extend(function.facts().aliases(reg));
            }
        }
        Self { original, allowed: Some(allowed) }
    }

    fn allow(&self, function: &MachineFunction, reg: PhysReg) -> bool {
        let facts = function.facts();
        let may_be_added =
            facts.reg_in_allocatable_class(reg) && self.allowed.as_ref().is_none_or(|it| it.contains(reg));
        !function.is_reserved(reg) && (may_be_added || self.original.contains(reg))
    }

    /// Supplies the missing values and recomputes the live-ins. Gives `None` if some value cannot be an argument.
    pub(crate) fn supply(&self, function: &mut MachineFunction) -> Option<()> {
        let entry = function.entry()?.id();
        recompute_live_ins(function);
        let mut taken: Vec<PhysReg> =
            function.block(entry).live_ins().iter().map(|live_in| live_in.reg).collect();
        for reg in read_before_written(function)? {
            let candidates = function.subtarget().allocation_candidates(function.class_of(reg)?);
            let candidates: Vec<PhysReg> = candidates.filter(|&it| self.allow(function, it)).collect();
            let is_free =
                |&&it: &&PhysReg| !taken.iter().any(|&other| function.facts().regs_overlap(it, other));
            // Once the class is used up, values share the registers in turn.
            let source =
                *candidates.iter().find(is_free).or(candidates.get(taken.len() % candidates.len().max(1)))?;
            taken.push(source);
            function.insert(Place::Start(entry), NewInstr::new(generic::COPY).def(reg).reg(source));
        }
        recompute_live_ins(function);

        let live: Vec<PhysReg> = function.block(entry).live_ins().iter().map(|live_in| live_in.reg).collect();
        let receiver = |reg| {
            let (_, receiver) = function.header.live_ins.iter().find(|(stated, _)| *stated == reg)?;
            receiver.filter(|&it| function.def_of(it).is_some_and(|copy| copy.reads_reg(reg)))
        };
        function.header.live_ins = live.iter().map(|&reg| (reg, receiver(reg))).collect();
        // Frame lowering makes the callee-saved registers live-ins, but they are no arguments.
        let is_saved = |reg| {
            function.stack_objects().any(|(_, it)| it.callee_saved.is_some_and(|(saved, _)| saved == reg))
        };
        let arguments = function.header.live_ins.iter().copied().filter(|&(reg, _)| !is_saved(reg));
        function.header.live_ins = arguments.collect();
        live.iter().all(|&reg| self.allow(function, reg)).then_some(())
    }
}

/// The virtual registers that some path from the entry reads before any definition.
fn read_before_written(function: &MachineFunction) -> Option<BTreeSet<VReg>> {
    let mut live = BTreeSet::new();
    // In SSA form, the verifier sees to it that a definition dominates its uses.
    if !function.has(Properties::IS_SSA) && function.has(Properties::NO_PHIS) {
        let entry = function.entry()?;
        live.extend(
            BlockLiveness::compute(function, Grain::Whole).ok()?.live_out(entry.id()).map(|(reg, _)| reg),
        );
        for instr in entry.instrs().rev().filter(|instr| !instr.is_debug()) {
            for reg in instr.defs().filter_map(|def| def.reg.virt()) {
                live.remove(&reg);
            }
            live.extend(
                instr.reg_operands().filter(|(_, it)| it.reads()).filter_map(|(_, it)| it.reg.virt()),
            );
        }
    }
    let is_read = |reg| function.uses_of(reg).any(|used| used.operand.reads());
    live.extend(function.vregs().filter(|&reg| !function.is_defined(reg) && is_read(reg)));
    Some(live)
}

/// An EH pad gets its live-ins from the unwinder, so they stay.
fn recompute_live_ins(function: &mut MachineFunction) {
    let ordinary = function.blocks().filter(|block| !block.attributes().landing_pad);
    let blocks: Vec<BlockId> = ordinary.map(|block| block.id()).collect();
    for &block in &blocks {
        function.live_ins_mut(block).clear();
    }
    let (facts, edges) = (function.facts(), MidBlockEdges::new(function));
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for &id in blocks.iter().rev() {
            let (block, mut liveness) = (function.block(id), LivePhysRegs::new(facts));
            liveness.add_live_outs(block);
            for head in block.bundles().rev() {
                liveness.step_backward(&edges, head);
            }
            // The lists only grow, so that this ends.
            for live_in in block.live_ins() {
                liveness.add_reg(live_in.reg);
            }
            let counts = |reg| {
                liveness.live().contains(reg) && !function.is_reserved(reg) && !facts.reg_is_artificial(reg)
            };
            let widest =
                liveness.live().iter().filter(|&reg| counts(reg) && !facts.super_regs(reg).any(counts));
            let live_ins: Vec<LiveIn> = widest.map(|reg| LiveIn { reg, lanes: LaneMask::ALL }).collect();
            if live_ins.iter().any(|live_in| !block.is_live_in(live_in.reg)) {
                has_grown = true;
                *function.live_ins_mut(id) = live_ins;
                function.sort_live_ins(id);
            }
        }
    }
}

/// A cut can make a `killed` flag wrong, while the lack of one never is.
pub(crate) fn clear_kills(function: &mut MachineFunction) {
    let kills = function.instrs().flat_map(|instr| {
        instr
            .reg_operands()
            .filter(|(_, operand)| operand.is_kill())
            .map(move |(index, _)| (instr.id(), index))
    });
    for (instr, index) in kills.collect::<Vec<_>>() {
        function.set_reg_flags(instr, index, RegFlags::KILL, false);
    }
}
