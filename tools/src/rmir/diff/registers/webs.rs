//! The webs of a function, and the words of its source that name them.

use std::ops::Range;

use rllc_mir::PhysReg;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Web {
    pub(crate) root: PhysReg,
    pub(crate) is_fixed: bool,
    /// What the function owes its caller. Two webs never correspond unless that is the same.
    pub(crate) duty: Duty,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Duty {
    None,
    /// It is what the caller finds in a callee-saved register.
    Preserved,
    /// The prologue that will save registers is not there yet.
    NotYet,
}

/// The name of a register in the source.
pub(crate) struct Word {
    pub(crate) span: Range<u32>,
    pub(crate) shape: [u32; 3],
    /// One for each register of a tuple.
    pub(crate) webs: Vec<usize>,
    pub(crate) is_def: bool,
}

pub(crate) struct Webs {
    /// In the order of the source.
    pub(super) words: Vec<Word>,
    pub(super) webs: FxHashMap<usize, Web>,
    /// The web of the value on entry, by the name of each register.
    pub(super) on_entry: FxHashMap<&'static str, usize>,
}

impl Webs {
    pub(crate) fn words_within(&self, span: Range<u32>) -> &[Word] {
        let first = self.words.partition_point(|word| word.span.start < span.start);
        &self.words[first..][..self.words[first..].partition_point(|word| word.span.end <= span.end)]
    }

    pub(crate) fn web(&self, number: usize) -> Web {
        self.webs[&number]
    }

    /// The web of the value that a register, without its `$`, has on entry.
    pub(crate) fn on_entry(&self, name: &str) -> Option<(&'static str, usize)> {
        self.on_entry.get_key_value(name).map(|(&name, &web)| (name, web))
    }
}
