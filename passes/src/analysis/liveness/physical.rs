//! Backward liveness of physical registers within a block. Every pass that needs it uses this walk.
//!
//! A walk starts with [`PhysLiveness::add_live_outs`], and calls [`PhysLiveness::step_backward`] for each
//! bundle from the last to the first. The MachineVerifier has a forward walk of its own, on purpose.

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::facts::TargetFacts;
use rllc_mir::{Block, Instr, LiveIn, Operand, PhysReg, RegUnit};

use super::reg_sets::{PhysRegStorage, RegSet, RegUnitSet, live_in_units};
use crate::analysis::callee_saved::restored_regs;

/// Liveness by register unit, which tells whether any part of a register is live.
pub type LiveRegUnits = PhysLiveness<RegUnitSet>;

/// Liveness by register, which keeps the names that a live-in list needs.
pub type LivePhysRegs = PhysLiveness<RegSet>;

/// Departures from the standard rules, for a pass whose output must agree with llc's. The default has none.
#[derive(Clone, Copy, Debug, Default)]
pub struct LivenessQuirks {
    /// A register mask ends no live range.
    pub ignores_reg_masks: bool,
    /// A live-in with a lane mask makes its whole register live.
    pub ignores_live_in_lanes: bool,
    /// A return does not read the callee-saved registers that the epilogue has restored.
    pub ignores_restored_regs: bool,
    /// Of an EH pad's live-ins, only those that survive unwinding are live at a mid-block exit.
    pub ignores_eh_pad_arguments: bool,
    /// Only the first instruction of a bundle, as a rule its header, ends live ranges.
    pub ignores_bundled_defs: bool,
}

/// The physical registers that are live at a point which moves up a block.
pub struct PhysLiveness<S> {
    live: S,
    quirks: LivenessQuirks,
}

impl<S: PhysRegStorage> PhysLiveness<S> {
    /// Starts with nothing live.
    pub fn new(facts: &'static TargetFacts) -> Self {
        Self::with_quirks(facts, LivenessQuirks::default())
    }

    pub fn with_quirks(facts: &'static TargetFacts, quirks: LivenessQuirks) -> Self {
        Self { live: S::new(facts), quirks }
    }

    /// What is live at the point.
    #[inline]
    pub fn live(&self) -> &S {
        &self.live
    }

    pub fn clear(&mut self) {
        self.live.clear();
    }

    #[inline]
    pub fn add_reg(&mut self, reg: PhysReg) {
        self.live.insert(reg);
    }

    fn add_live_in(&mut self, live_in: LiveIn) {
        if self.quirks.ignores_live_in_lanes {
            self.live.insert(live_in.reg);
        } else {
            self.live.insert_lanes(live_in);
        }
    }

    /// Adds what is live at the end of a block: the live-ins of its successors and, if it returns, the
    /// callee-saved registers that the epilogue has restored.
    pub fn add_live_outs(&mut self, block: Block<'_>) {
        let function = block.function();
        for &successor in block.successors() {
            for &live_in in function.block(successor).live_ins() {
                self.add_live_in(live_in);
            }
        }
        if !self.quirks.ignores_restored_regs
            && function.frame.info.callee_saved_info_valid
            && block.is_return_block()
        {
            for reg in restored_regs(function) {
                self.live.insert(reg);
            }
        }
    }

    /// Moves the point from below an instruction, or the bundle that it heads, to above it.
    pub fn step_backward(&mut self, edges: &MidBlockEdges, head: Instr<'_>) {
        self.step_over_defs(edges, head);
        for member in head.bundle() {
            self.add_uses(member);
        }
    }

    /// The first half of [`step_backward`](Self::step_backward). After it, a use of a register that is
    /// not live is that register's last use.
    pub fn step_over_defs(&mut self, edges: &MidBlockEdges, head: Instr<'_>) {
        let is_exit = edges.is_exit(head);
        // A call or an `asm goto` has written its results when control leaves. An instruction that
        // traps has not.
        if is_exit && !head.leaves_before_it_completes() {
            self.add_live_on_exit(edges, head);
        }
        if self.quirks.ignores_bundled_defs {
            self.remove_defs(head);
        } else {
            for member in head.bundle() {
                self.remove_defs(member);
            }
        }
        if is_exit && head.leaves_before_it_completes() {
            self.add_live_on_exit(edges, head);
        }
    }

    /// Adds the live-ins of the EH pads or `asm goto` targets that a mid-block exit leads to.
    pub(super) fn add_live_on_exit(&mut self, edges: &MidBlockEdges, exit: Instr<'_>) {
        for destination in edges.destinations(exit) {
            let only_survivors = self.quirks.ignores_eh_pad_arguments && destination.attributes().landing_pad;
            for &live_in in destination.live_ins() {
                if !only_survivors || exit.function().survives_unwinding(live_in.reg) {
                    self.add_live_in(live_in);
                }
            }
        }
    }

    /// Removes what one instruction defines or clobbers.
    #[inline]
    pub(super) fn remove_defs(&mut self, instr: Instr<'_>) {
        for operand in instr.operands() {
            match *operand {
                Operand::Reg(def) if def.is_def() => {
                    if let Some(reg) = def.reg.phys() {
                        self.live.remove(reg);
                    }
                }
                Operand::RegMask(mask) if !self.quirks.ignores_reg_masks => {
                    self.live.remove_clobbered(instr.function(), mask);
                }
                _ => {}
            }
        }
    }

    /// Adds what one instruction reads. A debug instruction keeps nothing live.
    #[inline]
    pub(super) fn add_uses(&mut self, instr: Instr<'_>) {
        if instr.is_debug() {
            return;
        }
        for (_, operand) in instr.reg_operands() {
            if let Some(reg) = operand.reg.phys()
                && operand.reads()
            {
                self.live.insert(reg);
            }
        }
    }
}

/// The register units that are live into a block's successors. A unit may be listed more than once.
pub fn successor_live_in_units(block: Block<'_>) -> impl Iterator<Item = RegUnit> {
    let function = block.function();
    let live_ins = block.successors().iter().flat_map(move |&successor| function.block(successor).live_ins());
    live_ins.flat_map(move |&live_in| live_in_units(function.facts(), live_in))
}

#[cfg(test)]
mod tests {

    use rllc_mir::subtarget::Triple;
    use rllc_mir::{MachineFunction, MirFile, Source};
    use rllc_targets::Subtargets;
    use rstest::rstest;

    use super::*;

    rllc_targets::registers!(aarch64: X0, X1, X2, X19);

    fn read(text: &str) -> MachineFunction {
        let subtargets = Subtargets::new(Triple::new("aarch64"), "", "").unwrap();
        MirFile::new(Source::new("test.mir", text)).unwrap().read_function(0, &subtargets).unwrap()
    }

    /// What is live above the last `count` bundles of the entry block.
    fn walk<S: PhysRegStorage>(text: &str, count: usize, quirks: LivenessQuirks) -> PhysLiveness<S> {
        let function = read(text);
        let (block, edges) = (function.entry().unwrap(), MidBlockEdges::new(&function));
        let mut liveness = PhysLiveness::with_quirks(function.facts(), quirks);
        liveness.add_live_outs(block);
        for instr in block.bundles().rev().take(count) {
            liveness.step_backward(&edges, instr);
        }
        liveness
    }

    const RETURN: &str = "name: f
stack:
  - { id: 0, type: spill-slot, size: 8, callee-saved-register: '$x19' }
body: |
  bb.0:
    RET undef $lr
";

    const INVOKE: &str = "name: f
body: |
  bb.0:
    successors: %bb.1, %bb.2
    BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
    $x19 = MOVZXi 1, 0
  bb.1:
    liveins: $x1
    RET undef $lr
  bb.2 (landing-pad):
    liveins: $x19
    RET undef $lr
";

    const BUNDLE: &str = "name: f
body: |
  bb.0:
    BUNDLE {
      $x0 = ADDXri $x2, 1, 0
    }
    RET undef $lr, implicit $x0
";

    const NONE: LivenessQuirks = LivenessQuirks {
        ignores_reg_masks: false,
        ignores_live_in_lanes: false,
        ignores_restored_regs: false,
        ignores_eh_pad_arguments: false,
        ignores_bundled_defs: false,
    };

    #[rstest]
    #[case::a_return_hands_back_restored_regs(RETURN, 1, NONE, X19, true)]
    #[case::unless_asked(RETURN, 1, LivenessQuirks { ignores_restored_regs: true, ..NONE }, X19, false)]
    #[case::overwritten_below_the_exit(INVOKE, 1, NONE, X19, false)]
    #[case::live_again_at_the_exit(INVOKE, 2, NONE, X19, true)]
    #[case::a_mask_ends_a_range(INVOKE, 2, NONE, X1, false)]
    #[case::unless_asked(INVOKE, 2, LivenessQuirks { ignores_reg_masks: true, ..NONE }, X1, true)]
    #[case::a_bundled_use(BUNDLE, 2, NONE, X2, true)]
    #[case::a_bundled_def(BUNDLE, 2, NONE, X0, false)]
    #[case::unless_asked(BUNDLE, 2, LivenessQuirks { ignores_bundled_defs: true, ..NONE }, X0, true)]
    fn both_sets_follow_the_rules(
        #[case] text: &str,
        #[case] count: usize,
        #[case] quirks: LivenessQuirks,
        #[case] reg: PhysReg,
        #[case] is_live: bool,
    ) {
        assert_eq!(walk::<RegUnitSet>(text, count, quirks).live().overlaps(reg), is_live);
        assert_eq!(walk::<RegSet>(text, count, quirks).live().contains(reg), is_live);
    }
}
