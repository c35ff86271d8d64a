//! From the dumps in a log to MIR text.
//!
//! [`log`] reads the dumps, [`logged_ir`] the IR between them, and [`clues`] what the dumps of a function together say
//! of its frame. [`choice`] picks dumps. An [`Excerpt`] then writes them as one file: [`module`] its IR, and [`header`]
//! and [`body`] each function. Every line remembers its line of the log, so messages point there.

mod body;
mod choice;
mod clues;
mod constants;
mod for_llc;
mod frame;
mod header;
mod log;
mod logged_ir;
mod loss;
mod module;
mod operands;
mod target;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use choice::{DumpArgs, is_log};
use clues::{Clues, Stage};
pub(crate) use log::{Banner, Context, Log, Snapshot};
use logged_ir::LoggedIr;
pub(crate) use loss::Loss;
use module::Module;
use rllc_mir::Source;
pub(crate) use target::DumpTarget;
use text::Lines;
pub(crate) use text::instructions;

/// What to make of what a dump does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    /// No promise is made up. This is for analyses and runs.
    Plain,
    /// As `Plain`, with the names and save points that llc needs to go on compiling.
    ForLlc,
    /// Also, a frame that may be lowered is taken to be. A proof holds under this reading.
    Strict,
    /// Every promise that may have been lost is made. A refutation holds under this reading.
    Lenient,
}

/// A dump, with what else is known of its function.
pub(crate) struct Subject<'a> {
    pub(crate) snapshot: &'a Snapshot,
    clues: Clues,
    stage: Stage,
    /// The pointers that a lenient reading keeps apart, since their accesses have moved.
    separated: Vec<String>,
}

/// Dumps of different functions from one log.
pub(crate) struct Excerpt<'a> {
    pub(crate) log: &'a str,
    ir: &'a LoggedIr,
    pub(crate) subjects: Vec<Subject<'a>>,
}

pub(crate) struct Converted {
    pub(crate) source: Source,
    /// By function.
    pub(crate) losses: BTreeMap<String, BTreeSet<Loss>>,
}

impl Subject<'_> {
    /// For a function that has lost no alias fact.
    pub(crate) fn separate_nothing(&mut self) {
        self.separated.clear();
    }

    pub(crate) fn may_be_lowered(&self) -> bool {
        self.stage.is_lowered != Some(false)
    }
}

impl<'a> Excerpt<'a> {
    pub(crate) fn new(
        log: &'a str,
        context: &'a Context,
        snapshots: impl IntoIterator<Item = &'a Snapshot>,
    ) -> Self {
        let subject = |snapshot: &'a Snapshot| Subject {
            snapshot,
            clues: context.clues.get(&snapshot.function).cloned().unwrap_or_default(),
            stage: snapshot.stage,
            separated: Vec::new(),
        };
        Self { log, ir: &context.ir, subjects: snapshots.into_iter().map(subject).collect() }
    }

    /// Makes the same guesses for two versions of each function, so that no guess shows as a change.
    pub(crate) fn guess_alike(&mut self, other: &mut Self) {
        let mut others: BTreeMap<&str, &mut Subject<'a>> =
            other.subjects.iter_mut().map(|subject| (subject.snapshot.function.as_str(), subject)).collect();
        for one in &mut self.subjects {
            let Some(other) = others.get_mut(one.snapshot.function.as_str()) else { continue };
            one.clues.merge(&other.clues);
            other.clues = one.clues.clone();
            (one.stage, other.stage) = (one.stage.beside(other.stage), other.stage.beside(one.stage));
            one.separated = operands::moved_pointers([&one.snapshot.text, &other.snapshot.text]);
            other.separated = one.separated.clone();
        }
    }

    pub(crate) fn convert(&self, target: &DumpTarget, reading: Reading) -> Converted {
        let mut module = Module::new(self.ir);
        let (mut functions, mut losses) = (Lines::default(), BTreeMap::new());
        for subject in &self.subjects {
            let lost = header::write_function(subject, target, reading, &mut module, &mut functions);
            losses.insert(subject.snapshot.function.clone(), lost);
        }
        let first_line = self.subjects.first().map_or(1, |subject| subject.snapshot.first_line);
        let mut file = Lines::default();
        file.add(first_line, "--- |");
        for line in module.text(target.triple.as_str()).lines() {
            file.add(first_line, &format!("  {line}"));
        }
        file.add(first_line, "...");
        file.append(functions);
        Converted { source: file.into_source(self.log), losses }
    }
}
