//! The clean-ups that follow lowering.

use rllc_mir::{BlockId, Instr, InstrId, MachineFunction, NewInstr, Operand, Place, Reg};
use rllc_targets::amdgpu::kinds::{self, is_scalar_class};
use rustc_hash::FxHashSet;

use super::masks::LaneMaskConstants;
use crate::utils::budget::Budget;
use crate::utils::edges::{is_fallen_into, redirect};

rllc_targets::opcodes!(amdgpu: S_BRANCH);
rllc_targets::registers!(amdgpu: EXEC);

/// How many instructions may lie between two operations that are merged.
const MERGE_DISTANCE: usize = 1024;

/// Turns `a op (a op b)` into `a op b`, if the instruction is such an AND or OR.
pub(super) fn merge_repeated_operand(function: &mut MachineFunction, id: InstrId) {
    let instr = function.instr(id);
    let Some(Merge { nested, repeated, inner, other }) = find_merge(instr) else { return };
    let (kept, result) = (instr.operands()[repeated], instr.operands()[nested].vreg());
    function.set_operand(id, 1, kept);
    function.set_operand(id, 2, other);
    if result.is_some_and(|result| function.all_uses_of(result).next().is_none()) {
        function.erase(inner);
    } else if let Some(reg) = other.vreg() {
        // Its use has moved down, perhaps past a kill flag.
        function.clear_kill_flags(reg);
    }
}

struct Merge {
    /// The position of the operand that `inner` defines.
    nested: usize,
    /// The position of the other operand, which `inner` has too.
    repeated: usize,
    inner: InstrId,
    /// The operand of `inner` that is not repeated.
    other: Operand,
}

fn find_merge(outer: Instr<'_>) -> Option<Merge> {
    if !LaneMaskConstants::is_idempotent(outer.opcode()) {
        return None;
    }
    let exec = LaneMaskConstants::of(outer.subtarget()).exec;
    let is_stable = |operand: &Operand| operand.reg().is_some_and(|reg| reg.is_virtual() || reg == exec);
    [(1, 2), (2, 1)].into_iter().find_map(|(nested, repeated)| {
        let inner = near_definition(outer, nested).filter(|inner| inner.opcode() == outer.opcode())?;
        let [first, second] = [1, 2].map(|index| inner.operand(index).copied().filter(is_stable));
        let (first, second) = (first?, second?);
        let mut shared = *outer.operand(repeated)?;
        if shared.vreg().is_some() {
            let copy = near_definition(outer, repeated).filter(|copy| copy.is_copy())?;
            shared = *copy
                .operand(1)
                .filter(|source| source.as_reg().is_some_and(|source| !source.sub_reg.is_part()))?;
        }
        let other = if shared.is_identical(&first) {
            second
        } else if shared.is_identical(&second) || first.is_identical(&second) {
            first
        } else {
            return None;
        };
        Some(Merge { nested, repeated, inner: inner.id(), other })
    })
}

/// The only definition of an operand, if it is earlier in the block and ran under the same exec mask.
fn near_definition(user: Instr<'_>, index: usize) -> Option<Instr<'_>> {
    let def = user
        .function()
        .def_of(user.operand(index)?.vreg()?)
        .filter(|def| def.block_id() == user.block_id())?;
    let exec = LaneMaskConstants::of(user.subtarget()).exec;
    // The copy that `SI_IF` becomes has an implicit definition of exec, but does not change it.
    let keeps_mask =
        |instr: &Instr<'_>| !instr.modifies_reg(EXEC) || instr.is_copy() && instr.reg(0) != Some(exec.into());
    let between = std::iter::successors(user.prev(), |instr| instr.prev()).filter(|instr| !instr.is_debug());
    between.take(MERGE_DISTANCE).take_while(keeps_mask).find(|instr| instr.id() == def.id())
}

fn may_read_exec(instr: Instr<'_>) -> bool {
    let is_scalar = if instr.is_copy_like() {
        let class = instr.reg(0).and_then(|reg| match reg.virt() {
            Some(reg) => instr.function().class_of(reg),
            None => instr.facts().minimal_class(reg.phys()?),
        });
        class.is_some_and(|class| is_scalar_class(instr.facts(), class))
    } else {
        !instr.is_call() && kinds::is(instr, kinds::SALU)
    };
    !instr.is_meta() && (!is_scalar || instr.reads_reg(EXEC))
}

/// The next instruction that may read the exec mask, if control does not branch before it.
fn next_masked<'f>(from: Instr<'f>, budget: &Budget) -> Option<Instr<'f>> {
    let (mut block, mut first) = (from.block(), from.next());
    let mut seen = FxHashSet::default();
    while seen.insert(block.id()) {
        budget.spend(1).ok()?;
        for instr in std::iter::successors(first, |instr| instr.next()).filter(|instr| !instr.is_debug()) {
            budget.spend(1).ok()?;
            if may_read_exec(instr) {
                return Some(instr);
            }
        }
        let &[only] = block.successors() else { break };
        block = from.function().block(only);
        first = block.first();
    }
    None
}

/// Removes each lowered `SI_END_CF` that is directly followed by an outer one which restores the whole exec
/// mask.
pub(super) fn remove_redundant_ends(
    function: &mut MachineFunction,
    ends: &[InstrId],
    whole_masks: &FxHashSet<Reg>,
    budget: &Budget,
) -> usize {
    let is_end: FxHashSet<InstrId> = ends.iter().copied().collect();
    let mut removed = 0;
    for &end in ends.iter().rev() {
        let block = function.instr(end).block_id();
        let outer = next_masked(function.instr(end), budget).filter(|outer| is_end.contains(&outer.id()));
        let restored = outer.and_then(|outer| outer.reg(2)).filter(|mask| whole_masks.contains(mask));
        if restored.and_then(Reg::virt).is_some_and(|mask| function.def_of(mask).is_some()) {
            function.erase(end);
            remove_if_empty(function, block);
            removed += 1;
        }
    }
    removed
}

fn remove_if_empty(function: &mut MachineFunction, id: BlockId) {
    let block = function.block(id);
    let (&[next], Some(above)) = (block.successors(), block.prev()) else { return };
    let is_empty = block.instrs().all(|instr| instr.is_debug() || instr.opcode() == S_BRANCH);
    if !is_empty || next == id || function.block(next).phis().next().is_some() {
        return;
    }
    let must_jump = is_fallen_into(block) && block.next().map(|below| below.id()) != Some(next);
    let (above, location) =
        (above.id(), above.terminators().find(|instr| instr.is_branch()).and_then(Instr::debug_location));
    for from in block.predecessors().to_vec() {
        redirect(function, from, id, next);
    }
    function.erase_block(id);
    if must_jump {
        function.insert(Place::End(above), NewInstr::new(S_BRANCH).operand(next).debug_location(location));
    }
}
