//! A map of a function's expressions that stays right, and merges what becomes equal, as uses are replaced.

use super::replace::{Dominance, Uses, users};
use super::{Expression, ExpressionTable, ExtendedLives, Instr, MachineFunction, ReplaceError, Replacement};
use crate::analysis::ExecMasks;
use crate::{InstrId, VReg};

/// With how many equal instructions a changed one is compared for dominance.
const MAX_COMPARED: usize = 256;

/// The instructions of a function in SSA form that only compute virtual registers from virtual
/// registers and constants, by what they compute. Unreachable code is not in it.
///
/// It describes the function that it was made from, as long as that changes only through
/// [`replace_all_uses`](Self::replace_all_uses).
#[derive(Clone, Debug)]
pub struct CseMap {
    table: ExpressionTable,
    dominance: Dominance,
    exec_masks: ExecMasks,
}

/// Whether the instruction gives the same results wherever its virtual inputs are known.
fn is_placeless(instr: Instr<'_>) -> bool {
    let function = instr.function();
    let is_free = |(index, operand): (usize, super::RegOperand)| match operand.reg.phys() {
        None => !operand.is_def() || !operand.sub_reg.is_part(),
        Some(_) if operand.is_def() => operand.is_dead(),
        Some(reg) => {
            function.facts().reg_is_constant(reg) || function.target().is_ignorable_use(instr, index)
        }
    };
    instr.is_expression() && !instr.is_convergent() && instr.reg_operands().all(is_free)
}

impl CseMap {
    /// Enters a function's instructions. Those that are equal already stay apart.
    pub fn new(function: &MachineFunction) -> Self {
        let mut map = Self {
            table: ExpressionTable::default(),
            dominance: Dominance::new(function),
            exec_masks: ExecMasks::new(function),
        };
        for instr in function.instrs() {
            if map.dominance.blocks.is_reachable(instr.block_id()) && is_placeless(instr) {
                map.table.insert(instr);
            }
        }
        map
    }

    /// An instruction that computes the same as `instr` and has always run before it.
    pub fn dominating_equal(&self, instr: Instr<'_>) -> Option<InstrId> {
        let mut others = self.others(instr).filter(|_| is_placeless(instr));
        others.find(|&other| self.can_stand_for(other, instr)).map(Instr::id)
    }

    fn can_stand_for(&self, earlier: Instr<'_>, later: Instr<'_>) -> bool {
        self.dominance.precedes(earlier, later) && self.exec_masks.check_reuse(earlier, later).is_ok()
    }

    fn others<'f>(&self, instr: Instr<'f>) -> impl Iterator<Item = Instr<'f>> {
        let equals = self.table.equals(instr.function(), Expression::of(instr));
        equals.filter(move |&other| other != instr).take(MAX_COMPARED)
    }

    /// [`MachineFunction::replace_all_uses`], after which each changed user merges with the equal
    /// instructions that it dominates or that dominate it, and their users do in turn.
    pub fn replace_all_uses(
        &mut self,
        function: &mut MachineFunction,
        old: VReg,
        new: VReg,
    ) -> Result<Replacement, ReplaceError> {
        let (reached, kept) = function.prepare_replacement(old, new, &self.dominance)?;
        let mut done = Replacement { kept: users(&kept), ..Replacement::default() };
        let (mut pending, mut lives) = (Vec::new(), ExtendedLives::default());
        self.redirect(function, &reached, new, &mut done, &mut pending);
        // Each turn that adds work erases an instruction, so the list runs out.
        while let Some(changed) = pending.pop() {
            let Some((erased, kept)) = self.find_merge(function.instr(changed)) else { continue };
            self.table.remove(function.instr(erased));
            function.keep_common_promises(kept, erased);
            let pairs = function.instr(erased).results_paired_with(function.instr(kept));
            function.erase(erased);
            for (old, new) in pairs {
                function.constrain_like(new, old)?;
                lives.extend(function, new);
                let uses = function.all_uses_of(old).map(|used| (used.instr.id(), used.index)).collect();
                self.redirect(function, &uses, new, &mut done, &mut pending);
            }
            done.merged.push((erased, kept));
            pending.push(kept);
        }
        done.changed.sort_unstable();
        done.changed.dedup();
        for list in [&mut done.changed, &mut done.kept] {
            list.retain(|&id| !function.instr(id).is_erased());
        }
        Ok(done)
    }

    /// Each user leaves the map before any of its operands changes, and enters it after all have.
    fn redirect(
        &mut self,
        function: &mut MachineFunction,
        uses: &Uses,
        new: VReg,
        done: &mut Replacement,
        pending: &mut Vec<InstrId>,
    ) {
        let mut users = users(uses);
        done.changed.extend(&users);
        // The latest of many equal instructions is the quickest to take out.
        users.reverse();
        users.retain(|&user| self.table.remove(function.instr(user)));
        function.redirect(uses, new);
        for &user in users.iter().rev() {
            self.table.insert(function.instr(user));
        }
        pending.extend(users);
    }

    /// An instruction to erase and the one to stand for it, of which `changed` is either.
    fn find_merge(&self, changed: Instr<'_>) -> Option<(InstrId, InstrId)> {
        let function = changed.function();
        let can_merge = |&(erased, kept): &(Instr, Instr)| {
            let fits = |(old, new)| {
                function.def_of(old).and(function.def_of(new)).is_some()
                    && function.constrained_like(new, old).is_ok()
            };
            self.can_stand_for(kept, erased) && erased.results_paired_with(kept).into_iter().all(fits)
        };
        let others = self.others(changed).filter(|_| !changed.is_erased());
        let (erased, kept) = others.flat_map(|other| [(changed, other), (other, changed)]).find(can_merge)?;
        Some((erased.id(), kept.id()))
    }
}

/// Two maps are equal when they hold the same instructions under the same expressions.
impl PartialEq for CseMap {
    fn eq(&self, other: &Self) -> bool {
        self.table.entries() == other.table.entries()
    }
}
