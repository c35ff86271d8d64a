//! Whether two register operands can hold the same values.

use std::cell::RefCell;

use rllc_mir::{MachineFunction, RegClassId, RegConstraint, RegOperand};
use rustc_hash::FxHashMap;

/// An operand, with the function that gives its register a meaning.
pub(super) type Located<'f> = (&'f MachineFunction, RegOperand);

#[derive(Default)]
pub(super) struct RegisterKinds {
    share_a_file: RefCell<FxHashMap<(RegClassId, RegClassId), bool>>,
}

impl RegisterKinds {
    /// Whether a value is the same in either. Equal sizes do not show that: a Hexagon predicate or a flags
    /// register counts as 32 bits and keeps a few, and a vector register has a value for each lane.
    pub fn are_alike(&self, a: Located<'_>, b: Located<'_>) -> bool {
        let function = a.0;
        if let (Some(one), Some(other)) = (a.1.reg.virt(), b.1.reg.virt()) {
            let Some(constraints) = a.0.vreg(one).constraints_if_alike(b.0.vreg(other)) else { return false };
            if constraints.0 == constraints.1 && a.1.sub_reg == b.1.sub_reg && bits(a) == bits(b) {
                return true;
            }
            let has_bank = |constraint| matches!(constraint, RegConstraint::Bank(_));
            // Only where there are lanes does a bank change what a register holds.
            if function.target().has_exec_mask() && (has_bank(constraints.0) || has_bank(constraints.1)) {
                return false;
            }
        }
        let is_ordinary = |class| function.facts().class_is_allocatable(class);
        let same_file = match (class(a), class(b)) {
            (Some(one), Some(other)) => self.share_a_file(function, one, other),
            (Some(class), None) | (None, Some(class)) => is_ordinary(class),
            (None, None) => true,
        };
        same_file && bits(a).is_some() && bits(a) == bits(b)
    }

    fn share_a_file(&self, function: &MachineFunction, a: RegClassId, b: RegClassId) -> bool {
        let facts = function.facts();
        let holds_both = |class| {
            facts.class_is_allocatable(class) && facts.is_subclass(a, class) && facts.is_subclass(b, class)
        };
        let search = || {
            facts.class_is_divergent(a) == facts.class_is_divergent(b)
                && (facts.common_subclass(a, b).is_some() || facts.classes().any(holds_both))
        };
        a == b || *self.share_a_file.borrow_mut().entry((a, b)).or_insert_with(search)
    }
}

/// The class of what an operand reads or writes.
fn class((function, operand): Located<'_>) -> Option<RegClassId> {
    let whole = function.reg_class(operand.reg)?;
    if !operand.sub_reg.is_part() {
        return Some(whole);
    }
    let facts = function.facts();
    let member = facts.class_members(whole).iter().find_map(|&reg| facts.sub_reg(reg, operand.sub_reg));
    facts.sub_reg_class(whole, operand.sub_reg).or_else(|| facts.minimal_class(member?)).or(Some(whole))
}

fn bits((function, operand): Located<'_>) -> Option<u64> {
    match operand.reg.virt().and_then(|reg| function.vreg(reg).ty) {
        Some(ty) if !operand.sub_reg.is_part() => Some(ty.bits()),
        _ => function.operand_bits(operand).map(u64::from),
    }
}
