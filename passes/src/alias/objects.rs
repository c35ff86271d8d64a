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
        self.follow(pointer, |kind| match *kind {
            Kind::Same(from) => Some(from),
            Kind::Gep(ref gep) if gep.offset == Some(0) && gep.indices.is_empty() => Some(gep.base),
            _ => None,
        })
    }

    /// The value that a pointer is an offset from.
    pub fn object(&mut self, pointer: Value) -> Value {
        self.follow(pointer, |kind| match *kind {
            Kind::Same(from) | Kind::Within(from) => Some(from),
            Kind::Gep(ref gep) => Some(gep.base),
            _ => None,
        })
    }

    fn follow(&mut self, mut value: Value, step: impl Fn(&Kind) -> Option<Value>) -> Value {
        for _ in 0..MAX_STEPS_TO_OBJECT {
            let Some(next) = step(&self.kind(value)) else { break };
            value = next;
        }
        value
    }

    /// Every object that a pointer may point into, if each is distinct from all other objects.
    pub fn identified_objects(&mut self, pointer: Value) -> Option<SmallVec<[Value; 2]>> {
        let object = self.object(pointer);
        if self.kind(object).is_identified() {
            return Some(smallvec![object]);
        }
        let (mut found, mut seen, mut pending) = (SmallVec::new(), FxHashSet::default(), vec![pointer]);
        while let Some(pointer) = pending.pop() {
            let object = self.object(pointer);
            match &*self.kind(object) {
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

    /// The pointer that an integer is, plus what looks like an offset.
    fn pointer_behind(&mut self, mut integer: Value) -> Option<Value> {
        for _ in 0..MAX_STEPS_TO_OBJECT {
            match *self.kind(integer) {
                Kind::ToInteger(pointer) => return Some(pointer),
                Kind::Arithmetic { operation: Arithmetic::Add, operands: [left, right], .. } => {
                    let is_offset = matches!(
                        *self.kind(right),
                        Kind::Integer(_)
                            | Kind::Phi(..)
                            | Kind::Arithmetic { operation: Arithmetic::Mul, .. }
                    );
                    integer = is_offset.then_some(left)?;
                }
                _ => return None,
            }
        }
        None
    }
}

impl Kind {
    /// Whether no other such value points into the same object.
    pub fn is_identified(&self) -> bool {
        self.is_local_object() || matches!(self, Self::Global { .. })
    }

    /// Whether only this function knows the object, unless it tells.
    pub fn is_local_object(&self) -> bool {
        matches!(self, Self::Allocation { .. } | Self::Parameter { own: true, .. })
    }

    /// Whether the pointer can point to a local object only once that has escaped.
    pub fn comes_from_outside(&self) -> bool {
        matches!(self, Self::Load { .. } | Self::Received | Self::FromInteger(_))
    }

    pub fn object_size(&self) -> Option<u64> {
        match *self {
            Self::Allocation { size } | Self::Parameter { size, .. } | Self::Global { size } => size,
            _ => None,
        }
    }
}
