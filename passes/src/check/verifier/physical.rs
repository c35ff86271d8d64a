//! Liveness of physical registers: nothing reads one that holds no value.
//!
//! This does not use `analysis::liveness`, on purpose. The passes work liveness out backward from the uses,
//! and write flags and live-in lists from it. The verifier walks forward and believes those flags and
//! lists, in order to test them. If the two shared code, a fault in it would approve its own output.

use rllc_mir::facts::{TargetFacts, mask_has};
use rllc_mir::{
    Block, Diagnostic, Instr, MachineFunction, Operand, PhysReg, Properties, RegMask, RegOperand,
};

use super::{Faults, label};
use crate::analysis::callee_saved::UnsavedRegs;

pub(super) struct PhysRegChecker<'f> {
    function: &'f MachineFunction,
    facts: &'static TargetFacts,
    unsaved: UnsavedRegs,
    /// One bit for each register, laid out as in a register mask. A register and its sub-registers have
    /// separate bits.
    live: Vec<u32>,
    /// What the current instruction or bundle kills, or defines as dead.
    ending: Vec<PhysReg>,
    starting: Vec<PhysReg>,
    masks: Vec<RegMask>,
}

impl<'f> PhysRegChecker<'f> {
    pub(super) fn new(function: &'f MachineFunction) -> Self {
        let facts = function.facts();
        Self {
            function,
            facts,
            unsaved: UnsavedRegs::of(function),
            live: vec![0; facts.reg_count().div_ceil(32)],
            ending: Vec::new(),
            starting: Vec::new(),
            masks: Vec::new(),
        }
    }

    #[inline]
    fn is_live(&self, reg: PhysReg) -> bool {
        mask_has(&self.live, reg)
    }

    #[inline]
    fn set(&mut self, whole: PhysReg, live: bool) {
        for reg in std::iter::once(whole).chain(self.facts.sub_regs(whole)) {
            if let Some(word) = self.live.get_mut(reg.index() / 32) {
                *word = *word & !(1 << (reg.index() % 32)) | u32::from(live) << (reg.index() % 32);
            }
        }
    }

    pub(super) fn enter(&mut self, block: Block<'_>) {
        self.live.fill(0);
        for live in block.live_ins() {
            self.set(live.reg, true);
        }
    }

    #[inline]
    pub(super) fn visit(&mut self, instr: Instr<'_>, index: usize, operand: RegOperand, faults: &mut Faults) {
        let Some(reg) = operand.reg.phys() else { return };
        if operand.reads() && !self.is_live(reg) && !self.has_value(instr, reg) {
            faults.add(|| undefined(instr, index, reg));
            // One report a register is enough.
            self.set(reg, true);
        }
        let is_written_back = || self.function.target().writes_back_unmarked(instr, index);
        if operand.is_dead() || operand.is_kill() && operand.reads() && !is_written_back() {
            self.ending.push(reg);
        } else if operand.is_def() {
            self.starting.push(reg);
        }
    }

    pub(super) fn visit_mask(&mut self, mask: RegMask) {
        self.masks.push(mask);
    }

    /// Whether a register that is not itself live may be read all the same.
    fn has_value(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        let (function, facts) = (self.function, self.facts);
        // An implicit use of a super-register is enough, since that use is checked too.
        let covers = |other: PhysReg| {
            other != reg && facts.reg_units(reg).all(|unit| facts.reg_units(other).any(|has| has == unit))
        };
        function.is_reserved(reg)
            || facts.sub_regs(reg).any(|part| self.is_live(part))
            || instr.uses().any(|used| used.is_implicit() && used.reg.phys().is_some_and(covers))
            || self.unsaved.overlaps(function, reg)
            || function.target().is_always_defined(instr, reg)
    }

    /// Applies the instruction or bundle that has just been visited.
    #[inline]
    pub(super) fn step(&mut self) {
        while let Some(reg) = self.ending.pop() {
            self.set(reg, false);
        }
        while let Some(mask) = self.masks.pop() {
            let preserved = self.function.mask_words(mask);
            let words = preserved.len().min(self.live.len());
            let (covered, beyond) = self.live.split_at_mut(words);
            for (live, preserved) in covered.iter_mut().zip(preserved) {
                *live &= preserved;
            }
            beyond.fill(0);
        }
        while let Some(reg) = self.starting.pop() {
            self.set(reg, true);
        }
    }

    /// A register with no aliases that is never allocated, such as a flag, must be live out to be live in.
    pub(super) fn leave(&self, block: Block<'_>, faults: &mut Faults) {
        let function = self.function;
        if !function.has(Properties::TRACKS_REG_LIVENESS) {
            return;
        }
        for successor in block.successors().iter().map(|&id| function.block(id)) {
            let is_lost = |reg: PhysReg| {
                !self.is_live(reg)
                    && !self.facts.reg_in_allocatable_class(reg)
                    && !function.is_reserved(reg)
                    && self.facts.aliases(reg).all(|alias| alias == reg)
            };
            if let Some(live) = successor.live_ins().iter().find(|live| is_lost(live.reg)) {
                let name = function.reg_text(live.reg);
                faults.at(
                    successor.span(),
                    &format!("`{name}` is live into this block, but not out of `{}`", label(block)),
                );
            }
        }
    }
}

fn undefined(instr: Instr<'_>, index: usize, reg: PhysReg) -> Diagnostic {
    let function = instr.function();
    let name = function.reg_text(reg);
    let fault = Diagnostic::error(instr.operand_span(index), format!("`{name}` holds no value here"));
    let ends_it = |earlier: Instr<'_>| {
        earlier
            .operands()
            .iter()
            .position(|operand| match *operand {
                Operand::Reg(operand) => {
                    (operand.is_kill() || operand.is_dead()) && function.regs_overlap(operand.reg, reg.into())
                }
                Operand::RegMask(mask) => function.mask_clobbers(mask, reg),
                _ => false,
            })
            .map(|index| earlier.operand_span(index))
    };
    match std::iter::successors(instr.prev(), |earlier| earlier.prev()).find_map(ends_it) {
        Some(span) => fault.with_related(span, "its value ends here"),
        None => fault.with_help(format!("add `{name}` to the block's `liveins`, or mark the use `undef`")),
    }
}
