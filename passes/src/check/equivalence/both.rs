//! A pair of like things: one of the earlier function, and one of the later.

use super::{Proof, Side};

/// A value for each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Both<T> {
    pub before: T,
    pub after: T,
}

impl<T> Both<T> {
    pub fn new(before: T, after: T) -> Self {
        Self { before, after }
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Both<U> {
        Both::new(change(self.before), change(self.after))
    }

    pub fn zip<U>(self, other: Both<U>) -> Both<(T, U)> {
        Both::new((self.before, other.before), (self.after, other.after))
    }

    pub fn as_ref(&self) -> Both<&T> {
        Both::new(&self.before, &self.after)
    }

    pub fn on(&self, side: Side) -> &T {
        if side == Side::Before { &self.before } else { &self.after }
    }

    pub fn on_mut(&mut self, side: Side) -> &mut T {
        if side == Side::Before { &mut self.before } else { &mut self.after }
    }

    pub fn agree(&self) -> bool
    where
        T: PartialEq,
    {
        self.before == self.after
    }
}

impl<T> Both<Proof<T>> {
    pub fn transpose(self) -> Proof<Both<T>> {
        Ok(Both::new(self.before?, self.after?))
    }
}

impl Both<bool> {
    pub fn all(self) -> bool {
        self.before && self.after
    }

    pub fn any(self) -> bool {
        self.before || self.after
    }
}
