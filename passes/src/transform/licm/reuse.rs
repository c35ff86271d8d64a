//! CSE in the preheaders: an instruction that is to be hoisted gives way to an equal one that is there.

use rllc_mir::analysis::ExecMasks;
use rllc_mir::facts::generic;
use rllc_mir::{Block, Expression, ExpressionTable, Instr, InstrId, MachineFunction};

use super::early::Hoister;

/// How many equal instructions are looked at. Most of a long list lie in the preheaders of other inner loops.
const MAX_COMPARED: usize = 64;

/// The instructions that have been hoisted within one outermost loop.
///
/// LLC-QUIRK: of those that were in a preheader from the start, it has only the ones of the first preheader
/// to receive an instruction.
pub(super) fn seeded_table(preheader: Block<'_>) -> ExpressionTable {
    let mut table = ExpressionTable::default();
    for instr in preheader.bundles().filter(|instr| !instr.is_phi() && !instr.is_debug()) {
        table.insert(instr);
    }
    table
}

impl Hoister<'_, '_, '_> {
    /// The earliest instruction in a preheader above that is known to compute the same.
    pub(super) fn find_equal<'f>(&self, instr: Instr<'f>) -> Option<Instr<'f>> {
        let (function, table) = (instr.function(), self.state.available.as_ref()?);
        if !self.is_same_anywhere(instr) {
            return None;
        }
        let masks = self.state.exec_masks.get_or_init(|| ExecMasks::new(function));
        let dominators = &self.licm.loops.dominators;
        let can_stand_in = |earlier: &Instr<'_>| {
            // A new preheader is not in the tree. It is that of the outermost loop.
            let home = earlier.block_id();
            (!dominators.is_reachable(home) || dominators.strictly_dominates(home, instr.block_id()))
                && is_plain(*earlier)
                && earlier.opaque_before(instr).is_none()
                && masks.check_reuse(*earlier, instr).is_ok()
        };
        table.equals(function, Expression::of(instr)).take(MAX_COMPARED).filter(can_stand_in).last()
    }

    /// An equal instruction may stand anywhere in the preheader, so being invariant in the loop is not enough.
    fn is_same_anywhere(&self, instr: Instr<'_>) -> bool {
        let reads_only_constants = instr.reg_operands().all(|(index, operand)| {
            operand.is_def()
                || operand.reg.phys().is_none_or(|reg| self.licm.is_constant_use(instr, index, reg))
        });
        // Each `IMPLICIT_DEF` is to make its own uses `undef` later.
        instr.opcode() != generic::IMPLICIT_DEF
            && (!instr.may_load() || instr.is_invariant_load())
            && !self.licm.reads_changing_fp_mode(instr)
            && reads_only_constants
            && is_plain(instr)
    }

    /// Erases an instruction in favour of an equal one, which it returns, if their register classes allow.
    pub(super) fn merge_with_equal(
        &mut self,
        function: &mut MachineFunction,
        id: InstrId,
    ) -> Option<InstrId> {
        let equal = self.find_equal(function.instr(id))?;
        let (results, equal) = (function.instr(id).results_paired_with(equal), equal.id());
        if results.iter().any(|&(old, new)| function.constrained_like(new, old).is_err()) {
            return None;
        }
        for (old, new) in results {
            function.constrain_like(new, old).ok()?;
            if function.uses_of(old).next().is_some() {
                self.state.lives.extend(function, new);
            }
            function.redirect_all_uses(old, new);
        }
        function.keep_common_promises(equal, id);
        function.erase(id);
        Some(equal)
    }
}

/// Whether the instruction has no symbol, bundle or partial definition, which an [`Expression`] would not show.
fn is_plain(instr: Instr<'_>) -> bool {
    !instr.heads_bundle()
        && !instr.has_symbol_or_unknown_flag()
        && instr.defs().all(|def| !def.sub_reg.is_part())
}
