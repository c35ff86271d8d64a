//! Comparing two [`Listing`](super::read::Listing)s.
//!
//! Heuristics decide which lines and names correspond, and so how short the report is. They never
//! decide that something is equal: that takes equal forms, in the same order and the same blocks,
//! under one renumbering of the whole function that is one to one.

mod assembly;
mod by_value;
mod changes;
mod fields;
mod file;
mod lit;
mod matching;
mod naming;
mod pairing;
mod section;
mod splits;
mod weakening;

pub(crate) use assembly::compare_assembly_files;
pub(crate) use file::{compare_files, compare_functions, compare_ir_files, compare_plain_lines};

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::read::Ignored;
use super::report::{Section, Status};

const OLD: usize = 0;
const NEW: usize = 1;

#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    pub(crate) ignored: Ignored,
    pub(crate) ignore_checks: bool,
    pub(crate) ignore_ir: bool,
    pub(crate) ignore_registers: bool,
    /// Whether to estimate the cycles of assembly. Those of MIR are added later, from its machine functions.
    pub(crate) cycles: bool,
    /// Both sides come from one run of llc, so a register keeps its number.
    pub(crate) stable_names: bool,
    /// How many equal lines are kept around a change.
    pub(crate) context: usize,
    /// Whether to keep the control-flow graph of a function that differs.
    pub(crate) graphs: bool,
}

/// What differs between two files.
#[derive(Default)]
pub(crate) struct Compared {
    pub(crate) sections: Vec<Section>,
    /// How many functions either has. Each prefix's checks of a function count as one.
    pub(crate) functions: usize,
    /// What could not be done, and why.
    pub(crate) notices: Vec<String>,
}

impl Compared {
    fn add(&mut self, other: Self) {
        self.sections.extend(other.sections);
        self.functions += other.functions;
        self.notices.extend(other.notices);
    }
}

fn status<T>(sides: &[Option<T>; 2]) -> Status {
    match sides {
        [None, _] => Status::Added,
        [_, None] => Status::Removed,
        _ => Status::Changed,
    }
}

/// Items with the same key, in the order of the new side, and then the old ones that are left.
fn paired<T, K: Hash + Eq>(old: Vec<T>, new: Vec<T>, key: impl Fn(&T) -> K) -> Vec<[Option<T>; 2]> {
    let mut waiting: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
    for (index, item) in old.iter().enumerate() {
        waiting.entry(key(item)).or_default().push_back(index);
    }
    let mut old: Vec<Option<T>> = old.into_iter().map(Some).collect();
    let with_partner = |item: T| {
        let index = waiting.get_mut(&key(&item)).and_then(VecDeque::pop_front);
        [index.and_then(|index| old[index].take()), Some(item)]
    };
    let mut pairs: Vec<_> = new.into_iter().map(with_partner).collect();
    pairs.extend(old.into_iter().flatten().map(|item| [Some(item), None]));
    pairs
}
