//! What the frame says of an access: which other names its object has, and when that object lives.
//!
//! Lifetime markers and writes of the stack pointer neither load nor store, yet an access must keep its
//! side of them: stack colouring gives a dead object's bytes to another, and a signal handler may
//! overwrite what lies below the stack pointer.

use rllc_mir::facts::generic;
use rllc_mir::{FrameIndex, Instr, MachineFunction, MemOperand, MemPointer, Operand, StackObjectKind};
use rustc_hash::FxHashSet;

use super::values::Kind;
use super::{AliasAnalysis, Memo, is_read_exactly};

/// Whether a pointer of the IR may point into memory that the back end names.
pub(super) fn is_visible_to_ir(function: &MachineFunction, pointer: MemPointer) -> bool {
    match pointer {
        MemPointer::FrameIndex(index) => {
            function.frame.object(index).is_none_or(|object| object.kind != StackObjectKind::SpillSlot)
        }
        MemPointer::Got
        | MemPointer::JumpTable
        | MemPointer::ConstantPool
        | MemPointer::CallEntry(_)
        | MemPointer::Custom(_) => false,
        _ => true,
    }
}

/// Whether a stack object may also be reached by a pointer that does not name it.
pub(super) fn has_other_names(function: &MachineFunction, pointer: MemPointer) -> bool {
    let MemPointer::FrameIndex(index) = pointer else { return false };
    let object = function.frame.object(index);
    object.is_none_or(|object| {
        if index.is_fixed() { object.aliased } else { object.kind != StackObjectKind::SpillSlot }
    })
}

/// The fixed objects that share a byte with another, as the halves of an argument do with the whole.
pub(super) fn overlapping_fixed_objects(function: &MachineFunction) -> FxHashSet<FrameIndex> {
    let mut objects: Vec<_> = function.frame.fixed_objects.iter().zip(0..).collect();
    objects.sort_by_key(|(object, _)| object.offset);
    let mut found = FxHashSet::default();
    // The object so far that reaches highest, and its end.
    let mut highest: Option<(FrameIndex, i64)> = None;
    for (object, position) in objects.into_iter().filter(|(object, _)| object.size != 0) {
        let (index, end) = (FrameIndex(!position), object.offset.saturating_add_unsigned(object.size));
        if let Some((other, _)) = highest.filter(|&(_, reach)| reach > object.offset) {
            found.extend([other, index]);
        }
        if highest.is_none_or(|(_, reach)| end > reach) {
            highest = Some((index, end));
        }
    }
    found
}

/// The part of the stack whose life an instruction starts or ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackRegion {
    Object(FrameIndex),
    /// The arguments and results of a call.
    CallFrame,
    /// What lies between the old stack pointer and the new one.
    Top,
}

impl StackRegion {
    #[inline]
    pub fn changed_by(instr: Instr<'_>) -> Option<Self> {
        if matches!(instr.opcode(), generic::LIFETIME_START | generic::LIFETIME_END) {
            return Some(instr.operand(0).and_then(Operand::frame_index).map_or(Self::Top, Self::Object));
        }
        if instr.function().target().call_frame_opcodes(instr.subtarget()).contains(&instr.opcode()) {
            return Some(Self::CallFrame);
        }
        let moves_pointer = instr.defs().any(|def| def.reg.is_physical()) && instr.writes_stack_pointer();
        (instr.opcode() == generic::G_STACKRESTORE || moves_pointer).then_some(Self::Top)
    }
}

impl AliasAnalysis {
    /// Whether an instruction may load from or store to a part of the stack.
    pub fn may_access(&self, instr: Instr<'_>, region: StackRegion) -> bool {
        let function = instr.function();
        if !instr.may_load_or_store() || instr.is_invariant_load() {
            return false;
        }
        let base = instr.mem_access().ok().filter(|access| !access.touches_more).and_then(|access| {
            let &[base] = &*access.bases else { return None };
            instr.operand(base)?.frame_index()
        });
        if let Some(object) = base {
            return holds_object(function, region, object);
        }
        instr.mem_operands().is_empty()
            || instr.mem_operands().iter().any(|access| self.may_lie_in(function, access, region))
    }

    fn may_lie_in(&self, function: &MachineFunction, access: &MemOperand, region: StackRegion) -> bool {
        match access.pointer {
            MemPointer::FrameIndex(object) => holds_object(function, region, object),
            MemPointer::Global(_) | MemPointer::Got | MemPointer::JumpTable | MemPointer::ConstantPool => {
                false
            }
            MemPointer::Local(_) | MemPointer::Constant(_) => {
                region != StackRegion::CallFrame && !self.is_outside_frame(function, access.pointer)
            }
            _ => true,
        }
    }

    /// Whether a pointer of the IR is into an object that was there before the function was called.
    fn is_outside_frame(&self, function: &MachineFunction, pointer: MemPointer) -> bool {
        let memo = &mut *self.memo.borrow_mut();
        let Some(pointer) = memo.value(function, pointer).filter(|_| is_read_exactly(function)) else {
            return false;
        };
        let mut values = Memo::values(&mut memo.values, function);
        let object = values.root(pointer);
        matches!(*values.kind(object), Kind::Parameter { .. } | Kind::Variable { .. } | Kind::OtherGlobal)
    }
}

fn holds_object(function: &MachineFunction, region: StackRegion, object: FrameIndex) -> bool {
    match region {
        StackRegion::Object(marked) => marked == object,
        StackRegion::CallFrame => false,
        // Until the frame is lowered, the stack pointer moves only for objects of variable size.
        StackRegion::Top => function.frame.info.callee_saved_info_valid,
    }
}
