//! The names of one kind of id, such as opcodes, and LLVM's own number for each.
//!
//! Code mentions ids as constants, which are those of the built-in facts. So in the facts of another LLVM a
//! known name keeps its built-in id, a new one is appended, and a missing one leaves a gap.

use super::{Blob, Names};

/// The number of an id that is a gap.
const GAP: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct IdNames {
    built_in: Names,
    /// The names of the ids that follow the built-in ones.
    added: Names,
    /// LLVM's number for each id, and the id for each number. Both are empty where the two are the same.
    numbers: &'static [u32],
    ids: &'static [u32],
}

impl IdNames {
    /// `sections` are those of the names, the numbers and the ids.
    pub fn new(blob: Blob, built_in: Option<Blob>, [names, numbers, ids]: [&str; 3]) -> Self {
        match built_in {
            None => Self { built_in: blob.names(names), added: Names::NONE, numbers: &[], ids: &[] },
            Some(built_in) => Self {
                built_in: built_in.names(names),
                added: blob.names(names),
                numbers: blob.table(numbers),
                ids: blob.table(ids),
            },
        }
    }

    /// One more than the highest id.
    pub fn count(&self) -> usize {
        self.built_in.count() + self.added.count()
    }

    /// The name of an id. A gap has its built-in name.
    #[inline]
    pub fn get(&self, id: usize) -> &'static str {
        match id.checked_sub(self.built_in.count()) {
            None => self.built_in.get(id),
            Some(position) => self.added.get(position),
        }
    }

    #[inline]
    pub fn is(&self, id: usize, name: &str) -> bool {
        match id.checked_sub(self.built_in.count()) {
            None => self.built_in.is(id, name) && !self.is_gap(id),
            Some(position) => self.added.is(position, name),
        }
    }

    #[inline(always)]
    pub fn find(&self, name: &str) -> Option<usize> {
        match self.built_in.find(name) {
            Some(id) if !self.is_gap(id) => Some(id),
            _ => self.find_added(name),
        }
    }

    #[inline(never)]
    fn find_added(&self, name: &str) -> Option<usize> {
        Some(self.built_in.count() + self.added.find(name)?)
    }

    #[inline]
    pub fn is_gap(&self, id: usize) -> bool {
        self.numbers.get(id) == Some(&GAP)
    }

    #[inline]
    pub fn is_added(&self, id: usize) -> bool {
        id >= self.built_in.count()
    }

    /// The built-in id that has the same name, or else `id` itself.
    #[inline]
    pub fn namesake(&self, id: usize) -> usize {
        if self.is_added(id) { self.built_in.find(self.get(id)).unwrap_or(id) } else { id }
    }

    /// LLVM's number for an id. That of a gap is higher than any real one.
    #[inline]
    pub fn number(&self, id: usize) -> usize {
        self.numbers.get(id).map_or(id, |&number| number as usize)
    }

    /// The id for one of LLVM's numbers.
    #[inline]
    pub fn with_number(&self, number: usize) -> Option<usize> {
        if self.numbers.is_empty() {
            return (number < self.built_in.count()).then_some(number);
        }
        self.ids.get(number).map(|&id| id as usize)
    }

    /// Every id that is no gap, in LLVM's order.
    pub fn ids(self) -> impl Iterator<Item = usize> + Clone {
        (0..).map_while(move |number| self.with_number(number))
    }

    /// Every name, in LLVM's order.
    pub fn iter(self) -> impl Iterator<Item = &'static str> + Clone {
        self.ids().map(move |id| self.get(id))
    }
}

/// The [`IdNames`] of a kind.
macro_rules! id_names {
    ($blob:expr, $built_in:expr, $kind:literal) => {
        IdNames::new(
            $blob,
            $built_in,
            [concat!($kind, "-names"), concat!($kind, "-numbers"), concat!($kind, "-ids")],
        )
    };
}
pub(super) use id_names;
