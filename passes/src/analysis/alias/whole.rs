//! Comparing two accesses by everything that the file says: their whole addresses, the frame and
//! the IR. It knows more than llc does, so it is for checking and reporting, not for passes.

use rllc_mir::{AccessRelation, Instr, MachineFunction, MemOperand, MemPointer, Overlap, StackObjectKind};

use super::{AliasAnalysis, MAX_OPERAND_PAIRS, Question, states_too_little};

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
        if states_too_little(a) || states_too_little(b) {
            return by_address;
        }
        let disjoint = |why| AccessRelation { overlap: Overlap::Disjoint, why };
        if a.is_invariant_load() && b.may_store() || b.is_invariant_load() && a.may_store() {
            return disjoint("one reads memory that is never written");
        }
        let mut verdict = by_address;
        let one_writes = a.may_store() || b.may_store();
        let question = Question { use_metadata: true, one_writes, wants_cause: false };
        for (x, y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
            verdict = match self.compare_stated(a.function(), [x, y], question) {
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
            // On Arch64, `stack` also names the object in which a variadic function saves its registers.
            MemPointer::FrameIndex(index) => {
                !index.is_fixed() && !function.ir().is_some_and(|ir| ir.is_variadic())
            }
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
            // An access may reach beyond its object, as from the first variadic argument to the next.
            let bytes = |stated: &MemOperand, start: i64, size: u64| {
                let (start, offset) = (i128::from(start), i128::from(stated.offset));
                let accessed = stated.size().map_or(0, |size| i128::from(size.bytes));
                start + offset.min(0)..start + (offset + accessed).max(size.into())
            };
            let (first, second) = (bytes(a, x.offset, x.size), bytes(b, y.offset, y.size));
            let (low, high) = if first.start <= second.start { (first, second) } else { (second, first) };
            i != j && !low.is_empty() && low.end <= high.start
        }
        (Some((i, _)), Some((j, _))) => i != j,
        (Some((_, object)), None) | (None, Some((_, object))) => {
            object.kind == StackObjectKind::SpillSlot
                && ![a.pointer, b.pointer].contains(&MemPointer::Unknown)
        }
        (None, None) => false,
    }
}
