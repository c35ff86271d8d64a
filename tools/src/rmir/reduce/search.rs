//! The search: each step cuts ever smaller runs of its things, and all are repeated until none helps.
//!
//! Candidates have a fixed order and the first interesting one is taken. Further jobs only look
//! ahead in that order, so their number does not change the result.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use indicatif::ProgressBar;
use rayon::prelude::*;
use rllc_mir::syntax::{File, renumber};
use rustc_hash::FxHashMap;

use super::judge::Judge;
use super::steps::{STEPS, Step};
use crate::failure::Failure;
use crate::process::interrupted;

pub(super) struct Search<'a> {
    pub(super) best: String,
    judge: &'a Judge<'a>,
    pool: rayon::ThreadPool,
    save: &'a dyn Fn(&str) -> Result<(), Failure>,
    progress: &'a ProgressBar,
    /// Whether each text tried so far is interesting.
    verdicts: FxHashMap<Fingerprint, bool>,
}

/// A text's length and hash.
type Fingerprint = (usize, u64);

fn fingerprint(text: &str) -> Fingerprint {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    (text.len(), hasher.finish())
}

/// Every change must lower this, so the search ends.
fn size(text: &str) -> (usize, usize) {
    (memchr::memchr_iter(b'\n', text.as_bytes()).count(), text.len())
}

impl<'a> Search<'a> {
    pub(super) fn new(
        input: &str,
        judge: &'a Judge<'a>,
        pool: rayon::ThreadPool,
        save: &'a dyn Fn(&str) -> Result<(), Failure>,
        progress: &'a ProgressBar,
    ) -> Self {
        let verdicts = [(fingerprint(input), true)].into_iter().collect();
        Self { best: input.to_owned(), judge, pool, save, progress, verdicts }
    }

    /// How many candidates have been judged.
    pub(super) fn tries(&self) -> usize {
        self.verdicts.len() - 1
    }

    pub(super) fn run(&mut self) -> Result<(), Failure> {
        loop {
            let before = size(&self.best);
            STEPS.iter().try_for_each(|step| self.exhaust(step))?;
            if size(&self.best) == before {
                break;
            }
        }
        match self.first_interesting(vec![Some(renumber(&self.best))])? {
            Some((_, text)) => self.accept(text),
            None => Ok(()),
        }
    }

    /// Tries a step on all its things at once, then on halves, and so on down to each one. It works
    /// backwards, since later things depend on earlier ones.
    fn exhaust(&mut self, step: &Step) -> Result<(), Failure> {
        let (mut length, mut end) = (if step.cuts_runs { usize::MAX } else { 1 }, usize::MAX);
        while !interrupted() {
            let current = self.best.clone();
            let file = File::parse(&current);
            let things = (step.list)(&file, &self.judge.without_ir);
            self.progress.set_message(format!("{} lines; cutting {}", size(&current).0, step.name));
            (length, end) = (length.min(things.count).max(1), end.min(things.count));
            loop {
                if interrupted() || (end == 0 && length == 1) {
                    return Ok(());
                } else if end == 0 {
                    (length, end) = (length.min(things.count).div_ceil(2).max(1), things.count);
                }
                let ends = (1..=end).rev().step_by(length).take(self.pool.current_num_threads());
                let runs: Vec<Range<usize>> = ends.map(|end| end.saturating_sub(length)..end).collect();
                let cut =
                    |run: &Range<usize>| (things.cut)(run.clone()).filter(|text| size(text) < size(&current));
                let candidates = self.pool.install(|| runs.par_iter().map(cut).collect());
                if let Some((index, text)) = self.first_interesting(candidates)? {
                    end = runs[index].start;
                    self.accept(text)?;
                    break;
                }
                end = runs.last().map_or(0, |run| run.start);
            }
        }
        Ok(())
    }

    fn first_interesting(
        &mut self,
        candidates: Vec<Option<String>>,
    ) -> Result<Option<(usize, String)>, Failure> {
        let candidates: Vec<(usize, Fingerprint, String)> = (candidates.into_iter().enumerate())
            .filter_map(|(index, text)| text.map(|text| (index, fingerprint(&text), text)))
            .collect();
        let undecided = candidates.iter().take_while(|(_, key, _)| self.verdicts.get(key) != Some(&true));
        let new: FxHashMap<Fingerprint, &String> = undecided
            .filter(|(_, key, _)| !self.verdicts.contains_key(key))
            .map(|(_, key, text)| (*key, text))
            .collect();
        let (judge, progress) = (self.judge, self.progress);
        let judged = |(key, text): (Fingerprint, &String)| {
            progress.inc(1);
            Ok((key, judge.objection(text)?.is_none()))
        };
        if !interrupted() {
            let new: Vec<_> = new.into_iter().collect();
            self.verdicts.extend(
                self.pool.install(|| new.into_par_iter().map(judged).collect::<Result<Vec<_>, Failure>>())?,
            );
        }
        let first = candidates.into_iter().find(|(_, key, _)| self.verdicts.get(key) == Some(&true));
        Ok(first.map(|(index, _, text)| (index, text)))
    }

    fn accept(&mut self, text: String) -> Result<(), Failure> {
        self.best = text;
        (self.save)(&self.best)
    }
}
