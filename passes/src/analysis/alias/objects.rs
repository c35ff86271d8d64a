//! The objects that pointers point into.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::values::{Arithmetic, Kind, Value, Values};

/// How many casts and offsets a pointer is followed through.
pub(super) const MAX_STEPS_TO_OBJECT: usize = 10;
/// A pointer that is chosen from more values than this has no known objects.
const MAX_CHOICES: usize = 512;

impl Values<'_> {
    /// The pointer without the casts and zero offsets that lead to it.
    pub fn stripped(&mut self, pointer: Value) -> Value {
        let known = self.entry(pointer).stripped;
        let found = known.unwrap_or_else(|| self.follow(pointer, Kind::same_address));
        *self.entry(pointer).stripped.insert(found)
    }

    /// The value that a pointer is an offset from, as far as llc follows it.
    pub fn object(&mut self, pointer: Value) -> Value {
        let known = self.entry(pointer).object;
        let found = known.unwrap_or_else(|| self.follow(pointer, Kind::source));
        *self.entry(pointer).object.insert(found)
    }

    /// The value that a pointer is an offset from, through any number of steps. Each is taken only once.
    pub fn root(&mut self, pointer: Value) -> Value {
        let (mut root, mut passed) = (pointer, Vec::new());
        while self.entry(root).root.is_none() {
            // Unreachable code may define a pointer by itself, and this mark ends the walk there.
            self.entry(root).root = Some(root);
            passed.push(root);
            root = self.kind(root).source().unwrap_or(root);
        }
        root = self.entry(root).root.unwrap_or(root);
        for value in passed {
            self.entry(value).root = Some(root);
        }
        root
    }

    fn follow(&mut self, mut value: Value, step: impl Fn(&Kind) -> Option<Value>) -> Value {
        for _ in 0..MAX_STEPS_TO_OBJECT {
            let Some(next) = step(self.kind(value)) else { break };
            value = next;
        }
        value
    }

    /// Every object that a pointer may point into, if each is distinct from all other objects.
    pub fn identified_objects(&mut self, pointer: Value) -> Option<SmallVec<[Value; 2]>> {
        let object = self.object(pointer);
        let kind = self.kind(object);
        if !matches!(kind, Kind::Phi(..) | Kind::Select { .. } | Kind::FromInteger(_)) {
            return kind.is_identified().then(|| smallvec![object]);
        }
        let (mut found, mut seen, mut pending) = (SmallVec::new(), FxHashSet::default(), vec![pointer]);
        while let Some(pointer) = pending.pop() {
            let object = self.object(pointer);
            match &*self.shared_kind(object) {
                _ if seen.len() > MAX_CHOICES => return None,
                _ if !seen.insert(object) => {}
                Kind::Phi(_, inputs) => pending.extend(inputs.iter().map(|&(input, _)| input)),
                Kind::Select { arms, .. } => pending.extend(arms),
                &Kind::FromInteger(integer) => pending.push(self.pointer_behind(integer)?),
                kind if kind.is_identified() => found.push(object),
                _ => return None,
            }
        }
        Some(found)
    }

    /// The pointer that an integer is, plus a constant. Any other summand may be the distance to
    /// another object.
    fn pointer_behind(&mut self, mut integer: Value) -> Option<Value> {
        for _ in 0..MAX_STEPS_TO_OBJECT {
            match *self.kind(integer) {
                Kind::ToInteger(pointer) => return Some(pointer),
                Kind::Arithmetic { operation: Arithmetic::Add, operands: [left, right], .. } => {
                    integer = self.integer(right).and(Some(left))?;
                }
                _ => return None,
            }
        }
        None
    }
}

impl Kind {
    fn same_address(&self) -> Option<Value> {
        match *self {
            Self::Same(from) => Some(from),
            Self::Gep(ref gep) if gep.offset == Some(0) && gep.indices.is_empty() => Some(gep.base),
            _ => None,
        }
    }

    fn source(&self) -> Option<Value> {
        match *self {
            Self::Same(from) | Self::Within(from) => Some(from),
            Self::Gep(ref gep) => Some(gep.base),
            _ => None,
        }
    }

    /// Whether no other such value points to bytes that are written through this one.
    pub fn is_identified(&self) -> bool {
        self.is_local_object() || matches!(self, Self::Variable { .. } | Self::OtherGlobal)
    }

    /// Whether only this function knows the object, unless it tells.
    pub fn is_local_object(&self) -> bool {
        match *self {
            Self::Parameter { noalias, byval, .. } => noalias || byval,
            _ => matches!(self, Self::Alloca { .. } | Self::Allocation),
        }
    }

    /// Whether other objects may have the same bytes, as long as nothing writes them.
    pub fn is_shared_by_readers(&self) -> bool {
        matches!(self, Self::Parameter { byval: false, .. } | Self::Variable { mergeable: true, .. })
    }

    /// Whether no byte of the object lies below the pointer. `noalias` does not promise that.
    pub fn starts_its_object(&self) -> bool {
        matches!(self, Self::Alloca { .. } | Self::Variable { .. })
    }

    /// Whether the pointer can point to a local object only once that has escaped.
    pub fn comes_from_outside(&self) -> bool {
        matches!(self, Self::Load { .. } | Self::Received | Self::FromInteger(_))
    }

    pub fn object_size(&self) -> Option<u64> {
        match *self {
            Self::Alloca { size } | Self::Parameter { size, .. } | Self::Variable { size, .. } => size,
            _ => None,
        }
    }
}
