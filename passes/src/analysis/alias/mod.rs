//! Whether two instructions can touch the same memory, with llc's precision, since passes must
//! decide as llc's do. The target is asked first, then the memory operands, then the embedded IR.

mod causes;
mod distance;
mod escapes;
mod frame;
mod linear;
mod metadata;
mod nodes;
mod objects;
mod parse;
mod plain;
mod pointers;
mod values;
mod whole;

use std::cell::RefCell;

pub use causes::{Disjoint, MayOverlap};
use escapes::Escapes;
pub use frame::StackRegion;
use frame::{has_other_names, is_visible_to_ir, overlapping_fixed_objects};
use metadata::Promises;
use pointers::{Circumstances, Location, Query, Relation};
use rllc_mir::llvm_ir::node_number;
use rllc_mir::{
    AtomicOrdering, FrameIndex, Instr, MachineFunction, MemFlags, MemOperand, MemPointer, PointerOrigin,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use values::{Kind, Value, ValueTable, Values};

/// Instructions with more pairs of memory operands than this are not compared.
const MAX_OPERAND_PAIRS: usize = 16;
/// Two accesses that span more bytes than this may meet by wrapping round a 32-bit address space.
const MAX_SPAN: u64 = 1 << 32;

/// How much of the embedded IR counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AliasFacts {
    /// Nothing: only whether two operands name the same value.
    None,
    /// How pointers are computed, as under `-run-pass`.
    Pointers,
    /// Also `!tbaa`, alias scopes and the target's address spaces, as under `-passes=`.
    All,
}

/// Something that accesses are made to, which is distinct from every other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// An `alloca`, a global, or a `noalias` parameter or result.
    Ir(Value),
    /// Memory that only the back end knows.
    Pseudo(MemPointer),
}

/// An object that an access may be to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnderlyingObject {
    pub object: Object,
    /// Whether a pointer of the IR may point into it. A spill slot is out of their reach.
    pub may_alias: bool,
}

#[derive(Debug, Default)]
struct Memo {
    values: ValueTable,
    escapes: Escapes,
    pointers: FxHashMap<MemPointer, Option<Value>>,
    promises: Promises,
    overlapping_fixed_objects: Option<FxHashSet<FrameIndex>>,
}

/// Alias queries for one function. It does not borrow the function, which may change between queries.
#[derive(Debug)]
pub struct AliasAnalysis {
    facts: AliasFacts,
    memo: RefCell<Memo>,
}

/// Whether an instruction accesses two places and states only one, as a push from memory may.
fn states_too_little(instr: Instr<'_>) -> bool {
    matches!(instr.mem_operands(), [only] if only.is_load() != only.is_store())
        && instr.may_load()
        && instr.may_store()
        && instr.mem_access().is_ok_and(|access| access.touches_more)
}

/// Whether the IR's values are those that LLVM would find. The first call reads the whole function again, so it
/// is put off until an answer other than the cautious one depends on it.
fn is_read_exactly(function: &MachineFunction) -> bool {
    function.ir().map_or_else(|| function.module().is_read_exactly(), |ir| ir.is_read_exactly())
}

/// What a comparison of two accesses may use, and what it must give.
#[derive(Clone, Copy)]
struct Question {
    use_metadata: bool,
    one_writes: bool,
    /// Whether it matters why they may overlap.
    wants_cause: bool,
}

impl Memo {
    fn values<'a>(table: &'a mut ValueTable, function: &'a MachineFunction) -> Values<'a> {
        Values { table, module: function.module(), function: function.ir() }
    }

    /// The value of a pointer. Nothing may be concluded from it unless the IR [`is_read_exactly`].
    fn value(&mut self, function: &MachineFunction, pointer: MemPointer) -> Option<Value> {
        let mut values = Self::values(&mut self.values, function);
        *self.pointers.entry(pointer).or_insert_with(|| match pointer {
            _ if !pointer.is_ir_value() => None,
            MemPointer::Local(name) => Some(values.local(function.ir()?.value(function.text(name))?)),
            MemPointer::Global(name) => Some(values.global(function.module().global(function.text(name))?)),
            MemPointer::Constant(text) => values.typed(function.text(text), 0),
            _ => None,
        })
    }

    fn by_metadata(
        &mut self,
        function: &MachineFunction,
        a: &MemOperand,
        b: &MemOperand,
    ) -> Option<Disjoint> {
        let module = function.module();
        let node = |name: Option<_>| node_number(function.text(name?));
        let mut excludes = |a: &MemOperand, b: &MemOperand| {
            let lists = node(a.metadata.alias_scope).zip(node(b.metadata.noalias));
            lists.is_some_and(|(scopes, excluded)| self.promises.scopes_exclude(module, scopes, excluded))
        };
        if excludes(a, b) || excludes(b, a) {
            return Some(Disjoint::Scopes);
        }
        let (a, b) = (node(a.metadata.tbaa)?, node(b.metadata.tbaa)?);
        self.promises.types_differ(module, a, b).then_some(Disjoint::Types)
    }

    fn by_address_space(&mut self, function: &MachineFunction, a: Value, b: Value) -> Option<Disjoint> {
        let mut values = Self::values(&mut self.values, function);
        let (space_a, space_b) = (values.address_space(a)?, values.address_space(b)?);
        let mut origin = |pointer: Value, other_space: u32| {
            let object = values.object(pointer);
            // A pointer that was cast from the other's address space points there, whoever made it.
            if values.address_space(object)? == other_space {
                return None;
            }
            match *values.kind(object) {
                Kind::Parameter { .. } => Some(PointerOrigin::Parameter),
                Kind::Load { address } => values.address_space(address).map(PointerOrigin::LoadedFrom),
                _ => None,
            }
        };
        let pointers = [
            (space_a, origin(a, space_b).unwrap_or(PointerOrigin::Other)),
            (space_b, origin(b, space_a).unwrap_or(PointerOrigin::Other)),
        ];
        function.target().address_spaces_exclude(function, pointers).then_some(Disjoint::AddressSpaces)
    }
}

impl AliasAnalysis {
    /// Starts with nothing read.
    pub fn new(facts: AliasFacts) -> Self {
        Self { facts, memo: RefCell::default() }
    }

    /// Whether one instruction may write memory that the other accesses. `use_metadata` lets
    /// `!tbaa` and alias scopes count, where the [`AliasFacts`] include them.
    pub fn may_alias(&self, a: Instr, b: Instr, use_metadata: bool) -> bool {
        self.compare_instrs(a, b, Question { use_metadata, one_writes: true, wants_cause: false }).is_err()
    }

    /// [`may_alias`](Self::may_alias), with the cause of either answer.
    pub fn compare(&self, a: Instr, b: Instr, use_metadata: bool) -> Result<Disjoint, MayOverlap> {
        self.compare_instrs(a, b, Question { use_metadata, one_writes: true, wants_cause: true })
    }

    fn compare_instrs(&self, a: Instr, b: Instr, question: Question) -> Result<Disjoint, MayOverlap> {
        if a.is_call() || b.is_call() {
            return Err(MayOverlap::Call);
        }
        if !a.may_store() && !b.may_store() {
            return Ok(Disjoint::NoStore);
        }
        if !a.may_load_or_store() || !b.may_load_or_store() {
            return Ok(Disjoint::NoAccess);
        }
        if a.is_trivially_disjoint(b) {
            return Ok(Disjoint::Target);
        }
        if a.mem_operands().len().saturating_mul(b.mem_operands().len()) > MAX_OPERAND_PAIRS {
            return Err(MayOverlap::TooManyOperands);
        }
        if states_too_little(a) || states_too_little(b) {
            return Err(MayOverlap::NoMemOperand);
        }
        let mut answer = Err(MayOverlap::NoMemOperand);
        for first in a.mem_operands() {
            for second in b.mem_operands() {
                answer = Ok(self.compare_stated(a.function(), [first, second], question)?);
            }
        }
        answer
    }

    /// Whether two stated accesses, of which one writes, can share a byte.
    pub(crate) fn compare_operands(
        &self,
        function: &MachineFunction,
        a: &MemOperand,
        b: &MemOperand,
        use_metadata: bool,
    ) -> Result<Disjoint, MayOverlap> {
        self.compare_stated(function, [a, b], Question { use_metadata, one_writes: true, wants_cause: true })
    }

    fn compare_stated(
        &self,
        function: &MachineFunction,
        [a, b]: [&MemOperand; 2],
        question: Question,
    ) -> Result<Disjoint, MayOverlap> {
        let hidden_from = |x: &MemOperand, y: &MemOperand| {
            y.pointer.is_ir_value() && !is_visible_to_ir(function, x.pointer)
        };
        if hidden_from(a, b) || hidden_from(b, a) {
            return Ok(Disjoint::HiddenFromIr);
        }
        let is_scalable = |access: &MemOperand| access.size().is_some_and(|size| size.scalable);
        let lowest = a.offset.min(b.offset);
        let end = |access: &MemOperand| {
            let size = access.size().filter(|size| !size.scalable)?;
            size.bytes.checked_add(access.offset.abs_diff(lowest)).filter(|&end| end <= MAX_SPAN)
        };
        if a.pointer == b.pointer && a.pointer != MemPointer::Unknown && !is_scalable(a) && !is_scalable(b) {
            let (end_a, end_b) = end(a).zip(end(b)).ok_or(MayOverlap::UnknownSize)?;
            let apart = end_a <= b.offset.abs_diff(lowest) || end_b <= a.offset.abs_diff(lowest);
            return if apart { Ok(Disjoint::Offsets) } else { Err(MayOverlap::SameBytes) };
        }
        if !a.pointer.is_ir_value() || !b.pointer.is_ir_value() {
            return Err(MayOverlap::NoIrValue);
        }
        if self.facts == AliasFacts::None {
            return Err(MayOverlap::NotCompared);
        }
        if [a, b].into_iter().any(|access| is_scalable(access) && access.offset > 0) {
            return Err(MayOverlap::UnknownSize);
        }
        let memo = &mut *self.memo.borrow_mut();
        let mut location = |access: &MemOperand| {
            let pointer = memo.value(function, access.pointer).ok_or(MayOverlap::NoIrValue)?;
            Ok(Location { pointer, size: end(access) })
        };
        let (first, second) = (location(a)?, location(b)?);
        let Question { use_metadata, one_writes, wants_cause } = question;
        let circumstances = Circumstances { one_writes, within_objects: lowest >= 0 };
        let values = Memo::values(&mut memo.values, function);
        let answer = match Query::new(values, &mut memo.escapes, circumstances).compare(first, second) {
            Relation::Apart(cause) => Ok(cause),
            Relation::SameStart | Relation::Overlapping => Err(MayOverlap::SameBytes),
            // Two reads may share bytes whatever their metadata says, and in constant memory too.
            Relation::Unknown if self.facts == AliasFacts::All && one_writes => {
                let promised = if use_metadata { memo.by_metadata(function, a, b) } else { None };
                let spaces = || memo.by_address_space(function, first.pointer, second.pointer);
                promised.or_else(spaces).ok_or(MayOverlap::Pointers)
            }
            Relation::Unknown if self.facts == AliasFacts::All && a.address_space != b.address_space => {
                memo.by_address_space(function, first.pointer, second.pointer).ok_or(MayOverlap::Pointers)
            }
            Relation::Unknown => Err(MayOverlap::Pointers),
        };
        if (answer.is_ok() || wants_cause) && !is_read_exactly(function) {
            return Err(MayOverlap::NoIrValue);
        }
        answer
    }

    /// The objects that an access may be to, if all are known. A volatile or atomic access has none.
    fn underlying_objects(
        &self,
        function: &MachineFunction,
        access: &MemOperand,
    ) -> Option<SmallVec<[UnderlyingObject; 2]>> {
        if access.flags.contains(MemFlags::VOLATILE) || access.ordering != AtomicOrdering::NotAtomic {
            return None;
        }
        if access.pointer.is_pseudo() {
            // Around a tail call, two fixed objects may share bytes.
            let overlaps_another = |index| {
                let known = &mut self.memo.borrow_mut().overlapping_fixed_objects;
                known.get_or_insert_with(|| overlapping_fixed_objects(function)).contains(&index)
            };
            let is_shared = function.frame.info.has_tail_call
                || has_other_names(function, access.pointer)
                || matches!(access.pointer, MemPointer::FrameIndex(index) if overlaps_another(index));
            let may_alias = is_visible_to_ir(function, access.pointer);
            return (!is_shared)
                .then(|| smallvec![UnderlyingObject { object: Object::Pseudo(access.pointer), may_alias }]);
        }
        let memo = &mut *self.memo.borrow_mut();
        let pointer = memo.value(function, access.pointer)?;
        let objects = Memo::values(&mut memo.values, function).identified_objects(pointer)?;
        let of_ir = |value| UnderlyingObject { object: Object::Ir(value), may_alias: true };
        is_read_exactly(function).then(|| objects.into_iter().map(of_ir).collect())
    }

    /// Whether each instruction states one access, and the two pointers are offsets from one value.
    pub fn share_object(&self, a: Instr, b: Instr) -> bool {
        let ([x], [y]) = (a.mem_operands(), b.mem_operands()) else { return false };
        let (function, memo) = (a.function(), &mut *self.memo.borrow_mut());
        let Some((x, y)) = memo.value(function, x.pointer).zip(memo.value(function, y.pointer)) else {
            return false;
        };
        let mut values = Memo::values(&mut memo.values, function);
        let object = values.object(x);
        object == values.object(y)
            && !matches!(values.kind(object), Kind::Undefined)
            && is_read_exactly(function)
    }

    /// The objects of all of an instruction's accesses. It is empty if any is unknown.
    pub fn instr_objects(&self, instr: Instr) -> SmallVec<[UnderlyingObject; 2]> {
        if states_too_little(instr) {
            return SmallVec::new();
        }
        let all = instr.mem_operands().iter().try_fold(SmallVec::new(), |mut all, access| {
            all.extend(self.underlying_objects(instr.function(), access)?);
            Some(all)
        });
        all.unwrap_or_default()
    }
}
