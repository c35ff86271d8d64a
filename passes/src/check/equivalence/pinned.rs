//! Finding each pinned instruction's partner in its own segment.

use std::collections::VecDeque;

use rllc_mir::analysis::ControlFlow;
use rllc_mir::{IdMap, Instr, InstrId};
use rustc_hash::FxHashMap;

use super::graph::SegmentId;
use super::likeness::spelling_key;
use super::permutation::Permutation;
use super::program::Program;
use super::{Both, Finding, Proof, Side, Verdict};

pub(super) struct Partners<'a> {
    /// Every pair, in the earlier function's order.
    pub pairs: Vec<Both<Instr<'a>>>,
    of: Both<IdMap<InstrId, Option<Instr<'a>>>>,
    /// Whether any two pinned instructions of a segment have swapped places.
    pub is_reordered: IdMap<SegmentId, bool>,
}

/// Pairs instructions of equal keys in their order, and returns those that are left over.
pub(super) fn pair_by_key<'a>(
    lists: Both<&[Instr<'a>]>,
    key: impl Fn(Side, Instr<'a>) -> u64,
) -> (Vec<Both<Instr<'a>>>, Both<Vec<Instr<'a>>>) {
    let mut waiting: FxHashMap<u64, VecDeque<usize>> = FxHashMap::default();
    for (position, &instr) in lists.after.iter().enumerate() {
        waiting.entry(key(Side::After, instr)).or_default().push_back(position);
    }
    let mut unpaired: Vec<Option<Instr<'a>>> = lists.after.iter().copied().map(Some).collect();
    let (mut pairs, mut left) = (Vec::new(), Vec::new());
    for &before in lists.before {
        let position = waiting.get_mut(&key(Side::Before, before)).and_then(VecDeque::pop_front);
        match position.and_then(|position| unpaired[position].take()) {
            Some(after) => pairs.push(Both::new(before, after)),
            None => left.push(before),
        }
    }
    (pairs, Both::new(left, unpaired.into_iter().flatten().collect()))
}

impl<'a> Partners<'a> {
    pub fn find(programs: Both<&Program<'a>>) -> Proof<Self> {
        let mut partners = Self { pairs: Vec::new(), of: Both::default(), is_reordered: IdMap::default() };
        let mut strays: Both<Vec<Instr<'a>>> = Both::default();
        // A branch may have been inverted, so terminators go by their order alone.
        let key =
            |side, instr: Instr<'a>| if instr.is_terminator() { 0 } else { programs.on(side).key(instr) };
        for segment in programs.before.graph.segments.blocks() {
            let lists = programs.map(|program| &program.pinned[segment][..]);
            // Where no register was renamed, names tell two stores of one kind apart.
            let (mut pairs, mut left) = pair_by_key(lists, |_, instr| spelling_key(instr));
            if !left.before.is_empty() || !left.after.is_empty() {
                (pairs, left) = pair_by_key(lists, key);
            }
            partners.is_reordered[segment] = !pairs.is_sorted_by_key(|pair| programs.after.place(pair.after));
            partners.pairs.append(&mut pairs);
            strays.before.append(&mut left.before);
            strays.after.append(&mut left.after);
        }
        if let Some(verdict) = explain_strays(programs, strays.as_ref().map(Vec::as_slice)) {
            return Err(verdict);
        }
        for pair in &partners.pairs {
            partners.of.before[pair.before.id()] = Some(pair.after);
            partners.of.after[pair.after.id()] = Some(pair.before);
        }
        debug_assert!(
            programs.map(|program| program.instrs.iter().filter(|&&instr| program.is_pinned(instr)).count())
                == Both::new(partners.pairs.len(), partners.pairs.len()),
            "each pinned instruction has exactly one partner"
        );
        partners.compare_called_globals(programs)?;
        Ok(partners)
    }

    /// The loader may patch a call to go straight to the global that the header names for it.
    fn compare_called_globals(&self, programs: Both<&Program<'a>>) -> Proof {
        let entries = programs.map(|program| {
            let entries = program.function.header.called_globals.iter();
            entries.map(|entry| (entry.call, entry)).collect::<FxHashMap<_, _>>()
        });
        for &pair in self.pairs.iter().filter(|pair| pair.before.is_call()) {
            let is_same = match (entries.before.get(&pair.before.id()), entries.after.get(&pair.after.id())) {
                (Some(before), Some(after)) => {
                    programs.before.shared.comparison.same_called_global(before, after)
                }
                (before, after) => before.is_none() && after.is_none(),
            };
            if !is_same {
                let finding = Finding::new("calledGlobals says something else of a call");
                return Err(finding.at_both(pair, "this call", "is now this one").undecided());
            }
        }
        Ok(())
    }

    /// The partner of an instruction of `side`.
    pub fn of(&self, side: Side, instr: Instr<'_>) -> Option<Instr<'a>> {
        self.of.on(side)[instr.id()]
    }
}

fn explain_strays(programs: Both<&Program<'_>>, strays: Both<&[Instr<'_>]>) -> Option<Verdict> {
    let (moved, left) = pair_by_key(strays, |side, instr| programs.on(side).key(instr));
    if let Some(lost) = left.before.first() {
        let finding = Finding::new(format!("{} has an effect, and is gone or changed", lost.name()));
        return Some(finding.at(Side::Before, lost.span(), "this has no counterpart").undecided());
    }
    if let Some(new) = left.after.first() {
        let finding = Finding::new(format!("{} has an effect, and is new or changed", new.name()));
        return Some(finding.at(Side::After, new.span(), "this has no counterpart").undecided());
    }
    let &pair = moved.first()?;
    let displaced = displaced_instr(programs).filter(|&pair| {
        let segments = programs.zip(pair).map(|(program, instr)| program.place(instr).segment);
        !programs.before.graph.run_together(segments.before, segments.after)
    });
    let (pair, message) = match displaced {
        Some(pair) => {
            (pair, "has an effect, and no longer runs on the same paths: its control dependence is broken")
        }
        None => (pair, "has an effect and has left its block, which only a deeper analysis could justify"),
    };
    let finding = Finding::new(format!("{} {message}", pair.before.name()));
    Some(finding.at_both(pair, "it ran here", "and now runs here").refuted_if(displaced.is_some()))
}

/// A store, a call or a convergent operation that has gone to another segment, if nothing but motion has happened.
fn displaced_instr<'a>(programs: Both<&Program<'a>>) -> Option<Both<Instr<'a>>> {
    let permutation = Permutation::find(programs)?;
    let label = |side, instr| permutation.label(side, instr);
    let mut strays: Both<Vec<Instr<'a>>> = Both::default();
    for segment in programs.before.graph.segments.blocks() {
        let (_, mut left) = pair_by_key(programs.map(|program| &program.pinned[segment][..]), label);
        strays.before.append(&mut left.before);
        strays.after.append(&mut left.after);
    }
    let (moved, _) = pair_by_key(strays.as_ref().map(Vec::as_slice), label);
    moved
        .into_iter()
        .find(|pair| pair.before.may_store() || pair.before.is_call() || pair.before.is_convergent())
}
