//! Partial redundancy elimination (PRE): where one path computes an expression twice, a copy in the common dominator
//! makes both wholly redundant. A copy that elimination then does not use is left for `dead-mi-elimination`.

use std::cell::OnceCell;
use std::sync::Arc;

use rllc_mir::analysis::{BlockFrequencies, DominatorTree};
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{
    Block, BlockId, Expression, ExpressionTable, IdMap, Instr, InstrId, MachineFunction, NewInstr, RegFlags,
    VReg,
};

use super::Cse;
use super::physical::PhysicalRefs;
use crate::utils::budget::ROUGH_FREQUENCIES;
use crate::{Remark, RemarkKind};

/// The one result of an instruction that is worth computing earlier, and safe to.
fn hoistable_result(instr: Instr<'_>) -> Option<VReg> {
    let result = instr.first_result()?;
    let fits = instr.is_expression()
        && instr.defs().count() == 1
        && !instr.has(OpcodeFlags::NOT_DUPLICABLE | OpcodeFlags::MAY_LOAD)
        && !instr.may_trap()
        && !instr.function().target().is_as_cheap_as_a_move(instr);
    fits.then_some(result)
}

/// Whether code before a block's terminators runs before every successor does.
fn takes_hoisted_code(block: Block<'_>) -> bool {
    let mut successors = block.successors().iter().map(|&id| block.function().block(id));
    !block.is_return_block() && !successors.any(Block::is_mid_block_edge_target)
}

/// Whether one run of the function may pass both blocks, as far as the IR's blocks tell.
fn share_a_path(function: &MachineFunction, a: BlockId, b: BlockId) -> Option<bool> {
    let ir = function.ir()?;
    let origin = |block| ir.block(function.text(function.block(block).attributes().ir_block?));
    let (a, b) = (origin(a)?, origin(b)?);
    Some(ir.may_reach(&[a], b) || ir.may_reach(&[b], a))
}

impl Cse<'_, '_> {
    pub(super) fn hoist_partial_redundancies(&mut self, order: &[BlockId]) {
        // The first instruction of each expression, and the highest block that has computed it so far.
        let mut firsts = ExpressionTable::default();
        let mut homes: IdMap<InstrId, Option<BlockId>> = IdMap::default();
        let frequencies = OnceCell::new();
        for &block in order {
            let mut next = self.function.block(block).first().map(Instr::id);
            while let Some(id) = next {
                let instr = self.function.instr(id);
                next = instr.next().map(Instr::id);
                let Some(result) = hoistable_result(instr) else { continue };
                let Some(first) = firsts.equals(self.function, Expression::of(instr)).next() else {
                    firsts.insert(instr);
                    continue;
                };
                let (home, first) = (homes[first.id()].unwrap_or(first.block_id()), first.id());
                if let Some(above) = hoisting_place(instr, home, self.dominators, || {
                    frequencies.get_or_init(|| self.context.block_frequencies(self.function))
                }) && self.hoist(id, result, above, first)
                {
                    homes[first] = Some(above);
                }
            }
        }
        if frequencies.get().is_some_and(|known| known.is_rough()) {
            self.context.report_cap(self.function, ROUGH_FREQUENCIES);
        }
    }

    fn hoist(&mut self, id: InstrId, result: VReg, above: BlockId, first: InstrId) -> bool {
        // LLC-QUIRK: llc numbers this register even if it then goes unused.
        let hoisted_result = self.function.new_vreg_like(result);
        let (instr, block) = (self.function.instr(id), self.function.block(above));
        if self.rules.check(instr, result, None, above).is_err() {
            return false;
        }
        self.context.count("partial redundancies made whole", 1);
        self.context.remark(RemarkKind::Passed, || {
            Remark::new(
                "Hoisted",
                instr.span(),
                format!("{} is also computed in {block:?}, above both of its places", instr.name()),
            )
            .with_related(self.function.instr(first).span(), "the other place")
        });
        let (place, count) = (block.before(block.first_terminator()), instr.operands().len());
        let copy = self.function.insert(place, NewInstr::copy_of(instr).debug_location(None));
        self.function.set_reg(copy, 0, hoisted_result);
        for index in 1..count {
            self.function.set_reg_flags(copy, index, RegFlags::KILL, false);
        }
        true
    }
}

/// The block in which to compute an instruction that `home` also computes.
fn hoisting_place<'a>(
    instr: Instr<'_>,
    home: BlockId,
    dominators: &DominatorTree,
    frequencies: impl Fn() -> &'a Arc<BlockFrequencies>,
) -> Option<BlockId> {
    let (function, block) = (instr.function(), instr.block_id());
    if dominators.dominates(home, block) || instr.is_convergent() || !share_a_path(function, home, block)? {
        return None;
    }
    let above = function.block(dominators.common_dominator(block, home)?);
    let physical = PhysicalRefs::all_inputs(instr);
    let is_late = |def: Instr<'_>| def.is_terminator() && def.block_id() == above.id();
    let is_changed_by = |end: Instr<'_>| {
        let matters = |index| !function.target().is_ignorable_use(instr, index);
        instr
            .reg_operands()
            .any(|(index, used)| used.reg.is_physical() && matters(index) && end.modifies_reg(used.reg))
    };
    let inputs_are_ready = !instr.uses().filter_map(|used| function.def_of(used.reg.virt()?)).any(is_late)
        && (physical.is_empty()
            || above
                .first_terminator()
                .is_some_and(|end| !is_changed_by(end) && physical.unchanged_path(end, instr).is_ok()));
    let runs_no_more_often = || {
        let frequencies = frequencies();
        frequencies.of(above.id()) <= frequencies.of(block).saturating_add(frequencies.of(home))
    };
    let pays = || function.has_attribute("minsize") || runs_no_more_often();
    (inputs_are_ready && takes_hoisted_code(above) && pays()).then_some(above.id())
}
