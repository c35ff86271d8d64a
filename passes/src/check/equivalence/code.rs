//! What each instruction of one function does, wherever it runs.

use std::cell::RefCell;
use std::ops::Range;

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::{
    BlockId, IdMap, Instr, InstrFlags, InstrId, MachineFunction, Operand, PhysReg, PhysRegSet, Reg, RegMask,
};
use rustc_hash::FxHashMap;

use super::effects::{is_ignored, is_pinned, is_state};
use super::likeness::operation_key;
use super::operation::Operation;
use super::slots::Slots;
use super::storage::{CELL_END, Storage};
use super::writes::{Write, Writer};
use super::{Both, Finding, Proof, Side};

/// What is known of both functions together.
pub(super) struct Shared {
    /// The physical registers that either function defines.
    pub written: Vec<PhysReg>,
    /// The reserved registers that either function writes or copies. The others, such as `$rip` or a
    /// thread pointer, hold one value throughout, whatever a call's mask says.
    varying: PhysRegSet,
    /// Whether the program may look at the floating-point status. Passes lose `nofpexcept` where it may not.
    pub shows_fp_exceptions: bool,
    /// Whether the later function marks no lifetimes. Its objects then live throughout, so the earlier one's markers
    /// constrain nothing.
    has_endless_lifetimes: bool,
}

impl Shared {
    pub fn new(functions: Both<&MachineFunction>) -> Self {
        let (function, facts) = (functions.before, functions.before.facts());
        let (mut written, mut varying) = (Vec::new(), Vec::new());
        let is_strict = function.has_attribute("strictfp");
        for instr in functions.before.instrs().chain(functions.after.instrs()) {
            written.extend(instr.defs().filter_map(|def| def.reg.phys()));
            if instr.is_copy() {
                varying.extend(instr.reg(1).and_then(Reg::phys));
            }
            // A callee may then change the rounding mode.
            if is_strict {
                varying.extend(
                    instr.uses().filter(|used| used.is_implicit()).filter_map(|used| used.reg.phys()),
                );
            }
        }
        written.sort_unstable();
        written.dedup();
        written.retain(|&reg| !facts.reg_is_constant(reg));
        varying.extend(&written);
        varying.sort_unstable();
        varying.dedup();
        varying.retain(|&reg| is_state(function, reg));
        let varying = varying.into_iter().flat_map(|reg| facts.aliases(reg)).collect();
        let has_endless_lifetimes = !functions.after.instrs().any(Instr::is_lifetime_marker);
        let is_relaxed = function.ir().is_some()
            && !is_strict
            && function.instrs().any(|instr| instr.flags().contains(InstrFlags::NO_FP_EXCEPT));
        Self { written, varying, shows_fp_exceptions: !is_relaxed, has_endless_lifetimes }
    }

    /// Whether a register is reserved, and may change while the function runs.
    pub fn varies(&self, reg: PhysReg) -> bool {
        self.varying.contains(reg)
    }
}

#[derive(Clone, Default)]
pub(super) struct Meaning {
    /// Positions in [`Code::writes`]. A PHI has a list for each of its inputs instead.
    pub writes: Range<u32>,
    /// Whether it does nothing but move bits.
    pub is_move: bool,
    pub is_pinned: bool,
    /// Its [`operation_key`].
    pub key: u64,
}

pub(super) struct Code<'a> {
    pub function: &'a MachineFunction,
    pub side: Side,
    pub storage: &'a Storage<'a>,
    pub shared: &'a Shared,
    pub slots: &'a Slots,
    pub mid_block_edges: MidBlockEdges,
    pub writes: Vec<Write>,
    meanings: IdMap<InstrId, Meaning>,
    phi_writes: FxHashMap<(InstrId, BlockId), Range<u32>>,
    key_counts: FxHashMap<u64, u32>,
    kept_by_mask: RefCell<FxHashMap<(RegMask, PhysReg), u32>>,
}

impl<'a> Code<'a> {
    pub fn new(
        function: &'a MachineFunction,
        side: Side,
        storage: &'a Storage<'a>,
        shared: &'a Shared,
        slots: &'a Slots,
    ) -> Proof<Self> {
        let mut code = Self {
            function,
            side,
            storage,
            shared,
            slots,
            mid_block_edges: MidBlockEdges::new(function),
            writes: Vec::new(),
            meanings: IdMap::filled(function.instr_count(), Meaning::default()),
            phi_writes: FxHashMap::default(),
            key_counts: FxHashMap::default(),
            kept_by_mask: RefCell::default(),
        };
        for instr in function.instrs().filter(|&instr| !is_ignored(instr)) {
            let described = if instr.is_phi() { code.add_phi(instr) } else { code.add(instr) };
            if described.is_none() {
                let finding = Finding::new(format!("it is not known which bits {} writes", instr.name()));
                return Err(finding.at(side, instr.span(), "here").undecided());
            }
        }
        Ok(code)
    }

    fn add(&mut self, instr: Instr<'a>) -> Option<()> {
        if instr.is_lifetime_marker() && self.shared.has_endless_lifetimes {
            self.meanings[instr.id()].is_move = true;
            return Some(());
        }
        let (start, slot) = (self.writes.len() as u32, self.slots.access(instr));
        let operation = Operation::of(instr, slot);
        let is_move = Writer::new(instr, self.storage, slot, &mut self.writes).describe(&operation)?;
        let is_pinned = is_pinned(instr, is_move, slot.is_some(), self.shared.shows_fp_exceptions)
            || self.mid_block_edges.is_exit(instr);
        let key = operation_key(instr, &operation.form);
        *self.key_counts.entry(key).or_default() += 1;
        self.meanings[instr.id()] =
            Meaning { writes: start..self.writes.len() as u32, is_move, is_pinned, key };
        Some(())
    }

    fn add_phi(&mut self, phi: Instr<'a>) -> Option<()> {
        self.meanings[phi.id()].is_move = true;
        for (position, _, from) in phi.phi_inputs() {
            let start = self.writes.len() as u32;
            Writer::new(phi, self.storage, None, &mut self.writes).describe_phi(position)?;
            self.phi_writes.entry((phi.id(), from)).or_insert(start..self.writes.len() as u32);
        }
        Some(())
    }

    pub fn meaning(&self, instr: InstrId) -> &Meaning {
        &self.meanings[instr]
    }

    /// The writes of a PHI when control comes from a block, if it names that.
    pub fn phi_writes(&self, phi: InstrId, from: BlockId) -> Option<Range<u32>> {
        self.phi_writes.get(&(phi, from)).cloned()
    }

    pub fn operation(&self, instr: Instr<'a>) -> Operation<'a> {
        Operation::of(instr, self.slots.access(instr))
    }

    /// How many instructions have this [`operation_key`].
    pub fn count(&self, key: u64) -> u32 {
        self.key_counts.get(&key).copied().unwrap_or(0)
    }

    /// How many of a cell's lowest bits the register masks of an instruction preserve.
    pub fn bits_kept_by(&self, instr: Instr<'_>, cell: PhysReg) -> u32 {
        let kept_by = |mask| {
            let work_out = || match self.function.is_reserved(cell) && !self.shared.varies(cell) {
                true => CELL_END,
                false => self.storage.kept_bits(cell, |reg| !self.function.mask_clobbers(mask, reg)),
            };
            *self.kept_by_mask.borrow_mut().entry((mask, cell)).or_insert_with(work_out)
        };
        instr.operands().iter().filter_map(Operand::reg_mask).map(kept_by).min().unwrap_or(CELL_END)
    }

    /// How many of a cell's lowest bits an EH pad surely finds as they were at the exit.
    pub fn bits_kept_by_unwinder(&self, cell: PhysReg) -> u32 {
        self.storage.kept_bits(cell, |reg| self.function.survives_unwinding(reg))
    }
}
