//! The search: each step removes ever smaller chunks of its items. The steps repeat until none helps.
//!
//! Candidates have a fixed order and the first interesting one is taken. Further jobs only look
//! ahead in that order, so their number does not change the result.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use indicatif::ProgressBar;
use rayon::prelude::*;
use rllc_mir::syntax::{File, renumber};
use rustc_hash::FxHashMap;

use super::steps::Step;
use crate::input::target_args::TargetArgs;
use crate::support::failure::Failure;
use crate::support::process::interrupted;

/// What a search cuts, and what it must keep.
pub(crate) trait Goal: Sync {
    fn steps(&self) -> &[Step];

    /// The flags that name the target of a candidate without IR.
    fn target(&self) -> &TargetArgs;

    /// Makes a candidate of what a cut has left, if that can be done.
    fn mend(&self, text: String) -> Option<String> {
        Some(text)
    }

    fn is_interesting(&self, text: &str) -> Result<bool, Failure>;
}

pub(crate) struct Search<'a> {
    pub(crate) best: String,
    goal: &'a dyn Goal,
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

/// Where the search stands. A step is tried on all its items at once, then on halves, and so on down
/// to each one. It works backwards, since later items depend on earlier ones.
struct Cursor {
    step: usize,
    /// How many items one cut removes.
    length: usize,
    /// The items from here on have been tried at this length.
    end: usize,
}

impl Cursor {
    fn at(step: usize) -> Self {
        Self { step, length: usize::MAX, end: usize::MAX }
    }

    /// Clamps the cursor to the items that are left.
    fn fit(&mut self, count: usize, cuts_runs: bool) {
        self.length = if cuts_runs { self.length.min(count).max(1) } else { 1 };
        self.end = self.end.min(count);
    }

    /// The runs still to try at this length, or if there is none, at half of it.
    fn runs(&mut self, count: usize) -> Option<impl Iterator<Item = Range<usize>> + use<>> {
        if self.end == 0 && self.length > 1 {
            (self.length, self.end) = (self.length.div_ceil(2), count);
        }
        let length = self.length;
        let runs = (1..=self.end).rev().step_by(length).map(move |end| end.saturating_sub(length)..end);
        (self.end != 0).then_some(runs)
    }
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        input: &str,
        goal: &'a dyn Goal,
        pool: rayon::ThreadPool,
        save: &'a dyn Fn(&str) -> Result<(), Failure>,
        progress: &'a ProgressBar,
    ) -> Self {
        let verdicts = [(fingerprint(input), true)].into_iter().collect();
        Self { best: input.to_owned(), goal, pool, save, progress, verdicts }
    }

    /// How many candidates have been judged.
    pub(crate) fn tries(&self) -> usize {
        self.verdicts.len() - 1
    }

    pub(crate) fn run(&mut self) -> Result<(), Failure> {
        loop {
            let before = size(&self.best);
            let mut cursor = Cursor::at(0);
            while let Some(text) = self.next_gain(&mut cursor)? {
                self.accept(text)?;
            }
            if size(&self.best) == before {
                break;
            }
        }
        match self.first_interesting(vec![Some(renumber(&self.best))])? {
            Some((_, text)) => self.accept(text),
            None => Ok(()),
        }
    }

    /// The next interesting candidate from the cursor on, through all the steps.
    fn next_gain(&mut self, cursor: &mut Cursor) -> Result<Option<String>, Failure> {
        let current = self.best.clone();
        let (file, limit) = (File::parse(&current), size(&current));
        let goal = self.goal;
        while let Some(step) = goal.steps().get(cursor.step).filter(|_| !interrupted()) {
            self.progress.set_message(format!("{} lines; cutting {}", limit.0, step.name));
            let things = (step.list)(&file, goal.target());
            cursor.fit(things.count, step.cuts_runs);
            while let Some(runs) = cursor.runs(things.count).filter(|_| !interrupted()) {
                let runs: Vec<Range<usize>> = runs.take(self.pool.current_num_threads()).collect();
                let cut = |run: &Range<usize>| {
                    let text = (things.cut)(run.clone()).filter(|text| *text != current)?;
                    goal.mend(text).filter(|text| size(text) < limit)
                };
                let candidates = self.pool.install(|| runs.par_iter().map(cut).collect());
                if let Some((index, text)) = self.first_interesting(candidates)? {
                    cursor.end = runs[index].start;
                    return Ok(Some(text));
                }
                cursor.end = runs.last().map_or(0, |run| run.start);
            }
            *cursor = Cursor::at(cursor.step + 1);
        }
        Ok(None)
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
        let (goal, progress) = (self.goal, self.progress);
        let judged = |(key, text): (Fingerprint, &String)| {
            progress.inc(1);
            Ok((key, goal.is_interesting(text)?))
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
