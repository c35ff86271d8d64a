//! What the editing methods keep true of a function's links. A debug build checks it after each pass.

use rustc_hash::FxHashMap;

use super::{InstrFlags, MachineFunction};

impl MachineFunction {
    /// Panics if the lists of blocks and instructions, the edges or the use lists are out of step. The
    /// verifier judges the code; a failure here is a fault of the editing methods themselves.
    #[doc(hidden)]
    pub fn assert_links_are_consistent(&self) {
        let mut edge_balance = FxHashMap::<_, isize>::default();
        let mut vreg_operands = 0;
        for block in self.blocks() {
            assert!(block.next().is_none_or(|next| next.prev().is_some_and(|prev| prev.id() == block.id())));
            assert_eq!(block.successors().len(), block.probabilities().len(), "in {block:?}");
            for &to in block.successors() {
                *edge_balance.entry((block.id(), to)).or_default() += 1;
            }
            for &from in block.predecessors() {
                *edge_balance.entry((from, block.id())).or_default() -= 1;
            }
            let mut previous = None;
            for instr in block.instrs() {
                assert!(instr.block_id() == block.id() && instr.prev() == previous, "{instr:?} is mislinked");
                assert!(
                    previous.is_none_or(|previous| previous.comes_before(instr)),
                    "{instr:?} is out of order"
                );
                let continues_bundle =
                    previous.is_some_and(|it| it.flags().contains(InstrFlags::BUNDLED_SUCC));
                assert_eq!(instr.is_inside_bundle(), continues_bundle, "{instr:?} breaks a bundle");
                vreg_operands += instr.reg_operands().filter(|(_, operand)| operand.reg.is_virtual()).count();
                previous = Some(instr);
            }
        }
        assert!(edge_balance.values().all(|&balance| balance == 0), "an edge is listed at only one end");

        let mut listed = 0;
        for reg in self.vregs() {
            for mention in self.defs_of(reg).chain(self.all_uses_of(reg)) {
                assert!(
                    mention.operand.reg == reg && !mention.instr.is_erased(),
                    "{reg:?} has a stale operand"
                );
                listed += 1;
            }
        }
        assert_eq!(listed, vreg_operands, "a use list lacks an operand");
    }
}
