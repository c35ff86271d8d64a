//! Comparing two accesses by everything that the file says: their whole addresses, the frame and
//! the IR. It knows more than llc does, so it is for checking and reporting, not for passes.

use rllc_mir::{AccessRelation, Instr, MachineFunction, MemOperand, MemPointer, Overlap, StackObjectKind};

use super::{AliasAnalysis, MAX_OPERAND_PAIRS};

impl AliasAnalysis {
    /// Whether two instructions touch a common byte. `same_value` is that of [`AccessRelation::between`].
    pub fn relate(&self, a: Instr, b: Instr, same_value: impl Fn(usize, usize) -> bool) -> AccessRelation {
        let by_address = AccessRelation::between(a, b, same_value);
        let (xs, ys) = (a.mem_operands(), b.mem_operands());
        let pairs = xs.len().saturating_mul(ys.len());
        if by_address.overlap != Overlap::Possible || a.is_call() || b.is_call() || pairs > MAX_OPERAND_PAIRS
        {
            return by_address;
        }
        let disjoint = |why| AccessRelation { overlap: Overlap::Disjoint, why };
        if a.is_invariant_load() && b.may_store() || b.is_invariant_load() && a.may_store() {
            return disjoint("one reads memory that is never written");
        }
        let mut verdict = by_address;
        for (x, y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
            verdict = match self.compare_operands(a.function(), x, y, true) {
                Ok(cause) => disjoint(cause.into()),
                Err(_) if name_other_slots(a.function(), x, y) => disjoint("different stack objects"),
                Err(_)
                    if self.is_beside_arguments(a.function(), x, y)
                        || self.is_beside_arguments(a.function(), y, x) =>
                {
                    disjoint("one is an outgoing argument, and the other a known object")
                }
                Err(_) => return by_address,
            };
        }
        verdict
    }

    fn is_beside_arguments(
        &self,
        function: &MachineFunction,
        argument: &MemOperand,
        other: &MemOperand,
    ) -> bool {
        let is_known = match other.pointer {
            MemPointer::FrameIndex(index) => !index.is_fixed(),
            pointer => pointer.is_ir_value() && self.underlying_objects(function, other).is_some(),
        };
        argument.pointer == MemPointer::Stack && !function.frame.info.has_tail_call && is_known
    }
}

/// Whether the frame keeps two stated accesses apart: they name objects that share no byte, or one
/// names a spill slot and the other anything else.
fn name_other_slots(function: &MachineFunction, a: &MemOperand, b: &MemOperand) -> bool {
    let slot = |stated: &MemOperand| match stated.pointer {
        MemPointer::FrameIndex(index) => Some((index, function.frame.object(index)?)),
        _ => None,
    };
    match (slot(a), slot(b)) {
        (Some((i, x)), Some((j, y))) if i.is_fixed() && j.is_fixed() => {
            let (low, high) = if x.offset <= y.offset { (x, y) } else { (y, x) };
            i != j && low.size != 0 && low.size <= high.offset.abs_diff(low.offset)
        }
        (Some((i, _)), Some((j, _))) => i != j,
        (Some((_, object)), None) | (None, Some((_, object))) => {
            object.kind == StackObjectKind::SpillSlot
                && ![a.pointer, b.pointer].contains(&MemPointer::Unknown)
        }
        (None, None) => false,
    }
}
