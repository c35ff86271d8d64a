//! Whether accesses through two pointers of the IR can overlap, from how the pointers are computed.

use rllc_mir::llvm_ir::IrBlockId;
use smallvec::SmallVec;

use super::Disjoint;
use super::escapes::Escapes;
use super::linear::Address;
use super::objects::MAX_STEPS_TO_OBJECT;
use super::values::{Kind, Value, Values};

/// How many comparisons one query may make, and how deeply they may nest. Past either, it gives up.
const MAX_COMPARISONS: u32 = 1000;
const MAX_NESTING: usize = 48;

/// An access of `size` bytes from a pointer, or of unknown bytes on either side of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Location {
    pub pointer: Value,
    pub size: Option<u64>,
}

impl Location {
    fn at(self, pointer: Value) -> Self {
        Self { pointer, ..self }
    }

    fn anywhere_in(pointer: Value) -> Self {
        Self { pointer, size: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    Apart(Disjoint),
    SameStart,
    Overlapping,
    Unknown,
}

impl Relation {
    /// What holds whichever of two cases occurs.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Apart(Disjoint::UndefinedPointer), Self::Apart(_)) => other,
            (Self::Apart(_), Self::Apart(_)) | (Self::SameStart, Self::SameStart) => self,
            (Self::SameStart | Self::Overlapping, Self::SameStart | Self::Overlapping) => Self::Overlapping,
            _ => Self::Unknown,
        }
    }
}

/// What is known of two accesses beside their locations.
#[derive(Clone, Copy, Debug)]
pub(super) struct Circumstances {
    /// Whether one of them writes. `noalias` promises nothing about memory that is only read.
    pub one_writes: bool,
    /// Whether each location lies within its object. One that stands for a negative offset need not.
    pub within_objects: bool,
}

/// Two locations in order, and whether they may be of different iterations.
type Comparison = (Location, Location, bool);

/// One question about two locations.
pub(super) struct Query<'a> {
    values: Values<'a>,
    escapes: &'a mut Escapes,
    circumstances: Circumstances,
    /// The comparisons under way, each with whether it was relied on. A loop that leads back to one
    /// assumes its locations apart, which is right by induction if it then ends that way.
    open: SmallVec<[(Comparison, bool); 4]>,
    /// Whether a PHI was passed, so that one instruction may stand for its values in two iterations.
    across_iterations: bool,
    comparisons: u32,
}

impl<'a> Query<'a> {
    pub fn new(values: Values<'a>, escapes: &'a mut Escapes, circumstances: Circumstances) -> Self {
        Self {
            values,
            escapes,
            circumstances,
            open: SmallVec::new(),
            across_iterations: false,
            comparisons: 0,
        }
    }

    pub fn compare(&mut self, a: Location, b: Location) -> Relation {
        self.comparisons += 1;
        if self.comparisons > MAX_COMPARISONS || self.open.len() > MAX_NESTING {
            return Relation::Unknown;
        }
        let [mut a, mut b] = [a, b].map(|location| location.at(self.values.stripped(location.pointer)));
        if [a, b].iter().any(|side| matches!(*self.values.kind(side.pointer), Kind::Undefined)) {
            return Relation::Apart(Disjoint::UndefinedPointer);
        }
        if a.pointer == b.pointer && self.is_one_value(a.pointer) {
            return Relation::SameStart;
        }
        let [object_a, object_b] = [a, b].map(|side| self.values.object(side.pointer));
        let cause = self.excludes(object_a, b, object_b).or_else(|| self.excludes(object_b, a, object_a));
        if let Some(cause) = cause {
            return Relation::Apart(cause);
        }
        if a.size.is_none() || b.size.is_none() {
            (a.size, b.size) = (None, None);
        }
        let key = (a.min(b), a.max(b), self.across_iterations);
        if let Some((_, relied_on)) = self.open.iter_mut().find(|(open, _)| *open == key) {
            *relied_on = true;
            // This cause gives way to that of any other case.
            return Relation::Apart(Disjoint::UndefinedPointer);
        }
        self.open.push((key, false));
        let relation = self.compare_structure(a, b);
        let relied_on = self.open.pop().is_some_and(|(_, relied_on)| relied_on);
        if relied_on && !matches!(relation, Relation::Apart(_)) { Relation::Unknown } else { relation }
    }

    fn is_one_value(&self, value: Value) -> bool {
        let repeats = || {
            let function = self.values.function?;
            Some(function.is_in_cycle(function.value_block(self.values.as_local(value)?)?))
        };
        !self.across_iterations || repeats() != Some(true)
    }

    /// Why an access through `other`, which is an offset from `other_object`, cannot be to `object`.
    fn excludes(&mut self, object: Value, other: Location, other_object: Value) -> Option<Disjoint> {
        // The rules below need the null pointer or an identified object, and most pointers lead to neither.
        let kind = self.values.kind(object);
        if !matches!(kind, Kind::Null) && !kind.is_identified() && kind.object_size().is_none() {
            return None;
        }
        let (kind, other_kind) = (self.values.shared_kind(object), self.values.shared_kind(other_object));
        if matches!(*kind, Kind::Null)
            && !self.values.address_space(object).is_none_or(|space| self.values.is_null_valid(space))
        {
            return Some(Disjoint::UndefinedPointer);
        }
        if object == other_object {
            return None;
        }
        let Circumstances { one_writes, within_objects } = self.circumstances;
        let is_exclusive = one_writes || !kind.is_shared_by_readers();
        let is_other_exclusive = one_writes || !other_kind.is_shared_by_readers();
        if kind.is_identified() && other_kind.is_identified() && is_exclusive && is_other_exclusive {
            return Some(Disjoint::DistinctObjects);
        }
        if kind.is_local_object() && is_exclusive {
            if matches!(*other_kind, Kind::Parameter { .. }) {
                return Some(Disjoint::DistinctObjects);
            }
            let local = self.values.function.zip(self.values.as_local(object));
            if other_kind.comes_from_outside()
                && local.is_some_and(|(function, id)| !self.escapes.escapes(function, id))
            {
                return Some(Disjoint::NeverEscapes);
            }
        }
        let promised = match *self.values.kind(other.pointer) {
            Kind::Parameter { dereferenceable, .. } => dereferenceable,
            _ => 0,
        };
        let accessed = other.size.filter(|_| within_objects).unwrap_or(0);
        (kind.object_size()? < promised.max(accessed)).then_some(Disjoint::ObjectTooSmall)
    }

    fn compare_structure(&mut self, a: Location, b: Location) -> Relation {
        type Rule<'a> = fn(&mut Query<'a>, Location, Location) -> Option<Relation>;
        let is_computed = |kind: &Kind| matches!(kind, Kind::Gep(_) | Kind::Phi(..) | Kind::Select { .. });
        if !is_computed(self.values.kind(a.pointer)) && !is_computed(self.values.kind(b.pointer)) {
            return Relation::Unknown;
        }
        for rule in [Self::through_offsets as Rule, Self::through_phi, Self::through_select] {
            match rule(self, a, b).or_else(|| rule(self, b, a)) {
                None | Some(Relation::Unknown) => {}
                Some(relation) => return relation,
            }
        }
        Relation::Unknown
    }

    fn is_offset(&mut self, pointer: Value) -> bool {
        matches!(*self.values.kind(pointer), Kind::Gep(_))
    }

    /// Whether two pointers are offsets from values that point into different objects.
    fn through_roots(&mut self, a: Location, b: Location) -> Option<Relation> {
        let [a_root, b_root] = [a, b].map(|side| Location::anywhere_in(self.values.root(side.pointer)));
        if a_root == b_root {
            return Some(Relation::Unknown);
        }
        Some(self.compare(a_root, b_root)).filter(|found| matches!(found, Relation::Apart(_)))
    }

    fn through_offsets(&mut self, a: Location, b: Location) -> Option<Relation> {
        self.is_offset(a.pointer).then_some(())?;
        let (Some(size_a), Some(size_b)) = (a.size, b.size) else {
            return if self.is_offset(b.pointer) { self.through_roots(a, b) } else { None };
        };
        let (mut first, mut second) = (self.values.decompose(a.pointer)?, self.values.decompose(b.pointer)?);
        if first.base != second.base && self.is_offset(first.base) && self.is_offset(second.base) {
            // Going down two long chains a few steps at a time would cost their length in every query.
            (first, second) =
                (self.values.decompose_whole(a.pointer)?, self.values.decompose_whole(b.pointer)?);
            // llc walks both chains in step, 10 links a round, and finds no distance if one ends a round earlier.
            // Giving up there too only ever answers "may alias".
            let (shorter, longer) = (first.steps.min(second.steps), first.steps.max(second.steps));
            // With only constant offsets, a chain that ends exactly with a round allows the other one more.
            let spare = usize::from(first.terms.is_empty() && second.terms.is_empty());
            if longer.div_ceil(MAX_STEPS_TO_OBJECT) > (shorter + spare).div_ceil(MAX_STEPS_TO_OBJECT) {
                return self.through_roots(a, b);
            }
        }
        let is_huge = size_a.max(size_b) >> (first.width - 1) != 0;
        Some(
            if (first.base, second.base) == (a.pointer, b.pointer) || first.width != second.width || is_huge {
                Relation::Unknown
            } else if first.terms.len() < second.terms.len() {
                self.compare_addresses(&second, &first, [size_b, size_a])
            } else {
                self.compare_addresses(&first, &second, [size_a, size_b])
            },
        )
    }

    /// Whether the base of an address is known to lie in the object that is accessed. Offsets that are
    /// all 0 are `inbounds` of any pointer, so they tell only if the address itself is the one accessed.
    fn has_base_in_bounds(&self, address: &Address) -> bool {
        let is_accessed = self.open.len() == 1 && self.circumstances.within_objects;
        address.in_bounds && (is_accessed || address.offset != 0 && address.terms.is_empty())
    }

    fn compare_addresses(&mut self, address: &Address, other: &Address, sizes: [u64; 2]) -> Relation {
        let mut distance = address.clone();
        distance.subtract(other, |value| self.is_one_value(value));
        let [size, other_size] = sizes.map(i128::from);
        let (beyond, before) = (distance.offset >= other_size, distance.offset + size <= 0);
        let constant = distance.terms.is_empty();
        // To meet, an in-bounds offset would have to start before the other's object does.
        if constant
            && (beyond
                && self.has_base_in_bounds(address)
                && self.values.kind(other.base).starts_its_object()
                || before
                    && self.has_base_in_bounds(other)
                    && self.values.kind(address.base).starts_its_object())
        {
            return Relation::Apart(Disjoint::Offsets);
        }
        if constant && distance.offset == 0 {
            let sized = |pointer, size| Location { pointer, size: Some(size) };
            return self.compare(sized(distance.base, sizes[0]), sized(other.base, sizes[1]));
        }
        let apart =
            match self.compare(Location::anywhere_in(distance.base), Location::anywhere_in(other.base)) {
                Relation::SameStart if constant && !beyond && !before => return Relation::Overlapping,
                Relation::SameStart => {
                    constant
                        || beyond && distance.only_grows
                        || self.values.keeps_apart(&distance, [size, other_size], !self.across_iterations)
                }
                Relation::Apart(cause) => return Relation::Apart(cause),
                Relation::Overlapping | Relation::Unknown => false,
            };
        if apart { Relation::Apart(Disjoint::Offsets) } else { Relation::Unknown }
    }

    /// What holds of every pair.
    fn compare_all(&mut self, pairs: impl IntoIterator<Item = (Location, Location)>) -> Relation {
        let mut all = None;
        for (a, b) in pairs {
            let relation = self.compare(a, b);
            all = Some(all.map_or(relation, |earlier: Relation| earlier.or(relation)));
            if all == Some(Relation::Unknown) {
                break;
            }
        }
        all.unwrap_or(Relation::Unknown)
    }

    fn through_select(&mut self, a: Location, b: Location) -> Option<Relation> {
        let Kind::Select { condition, arms } = *self.values.kind(a.pointer) else { return None };
        let others = match *self.values.shared_kind(b.pointer) {
            Kind::Select { condition: other, arms } if other == condition && self.is_one_value(condition) => {
                arms
            }
            _ => [b.pointer; 2],
        };
        Some(self.compare_all([0, 1].map(|arm| (a.at(arms[arm]), b.at(others[arm])))))
    }

    fn through_phi(&mut self, a: Location, b: Location) -> Option<Relation> {
        let Kind::Phi(block, inputs) = &*self.values.shared_kind(a.pointer) else { return None };
        if inputs.len() > MAX_COMPARISONS as usize {
            return Some(Relation::Unknown);
        }
        if let Kind::Phi(other_block, others) = &*self.values.shared_kind(b.pointer)
            && other_block == block
            && !self.across_iterations
        {
            let along =
                |edge: IrBlockId| others.iter().find(|other| other.1 == edge).map(|other| b.at(other.0));
            let pairs: Option<Vec<_>> =
                inputs.iter().map(|&(input, edge)| Some((a.at(input), along(edge)?))).collect();
            return Some(self.compare_all(pairs.unwrap_or_default()));
        }
        let (mut sources, mut inner_phi, mut advances) = (SmallVec::<[Value; 4]>::new(), false, false);
        for &(input, _) in inputs.iter().filter(|(input, _)| *input != a.pointer) {
            inner_phi |= matches!(*self.values.kind(input), Kind::Phi(..));
            if self.values.object(input) == a.pointer {
                advances = true;
            } else if !sources.contains(&input) {
                sources.push(input);
            }
        }
        if inner_phi && sources.len() > 1 {
            return Some(Relation::Unknown);
        }
        // A pointer that advances around a loop may be anywhere in the objects that it starts in.
        let size = a.size.filter(|_| !advances);
        let outside = std::mem::replace(&mut self.across_iterations, true);
        let relation = self.compare_all(sources.into_iter().map(|pointer| (Location { pointer, size }, b)));
        self.across_iterations = outside;
        Some(if advances && !matches!(relation, Relation::Apart(_)) { Relation::Unknown } else { relation })
    }
}
