//! Finding each pinned step's partner in its own segment.

use std::collections::VecDeque;

use rllc_mir::analysis::ControlFlow;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Comparison, IdMap, Instr, InstrId};
use rustc_hash::FxHashMap;

use super::effects::is_annotated;
use super::graph::SegmentId;
use super::likeness::{address_key, spelling_key};
use super::permutation::Permutation;
use super::program::{Program, StepId};
use super::{Both, Finding, Proof, Side, Verdict};

/// What tells apart pinned steps of one operation. Otherwise they keep their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Clue {
    MemoryOperands,
    /// It misleads where registers were renamed.
    RegisterNames,
    /// Memory operands, or the order alone in a segment where an operation has changed.
    Order,
}

pub(super) struct Partners {
    /// Every pair, in the earlier function's order.
    pub pairs: Vec<Both<StepId>>,
    of: Both<Vec<Option<StepId>>>,
    /// Whether any two pinned steps of a segment have swapped places.
    pub is_reordered: IdMap<SegmentId, bool>,
}

/// Pairs steps of equal keys in their order, and returns those that are left over.
fn pair_by_key(
    lists: Both<&[StepId]>,
    key: impl Fn(Side, StepId) -> u64,
) -> (Vec<Both<StepId>>, Both<Vec<StepId>>) {
    let mut waiting: FxHashMap<u64, VecDeque<usize>> = FxHashMap::default();
    for (position, &step) in lists.after.iter().enumerate() {
        waiting.entry(key(Side::After, step)).or_default().push_back(position);
    }
    let mut unpaired: Vec<Option<StepId>> = lists.after.iter().copied().map(Some).collect();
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

impl Partners {
    pub fn find(programs: Both<&Program<'_>>, clue: Clue) -> Proof<Self> {
        let of = programs.map(|program| vec![None; program.steps.len()]);
        let mut partners = Self { pairs: Vec::new(), of, is_reordered: IdMap::default() };
        let mut strays: Both<Vec<StepId>> = Both::default();
        let key = |side, step| programs.on(side).meaning(step).key;
        let finer_key = |side, step| {
            let instr = programs.on(side).instr(step);
            key(side, step)
                ^ if clue == Clue::RegisterNames { spelling_key(instr) } else { address_key(instr) }
        };
        for segment in programs.before.graph.segments.blocks() {
            // The steps of a decision are partners whatever they are. The graph rests on that.
            let deciding = programs.before.graph.segment(segment).deciding;
            let parts = programs.map(|program| {
                program.pinned[segment].split_at_checked(program.pinned[segment].len().wrapping_sub(deciding))
            });
            let (Some(before), Some(after)) = (parts.before, parts.after) else {
                return Err(Finding::new("a branch is bundled with a copy").undecided());
            };
            let lists = Both::new(before.0, after.0);
            if !lists.before.is_empty() || !lists.after.is_empty() {
                let (mut pairs, mut left) = pair_by_key(lists, finer_key);
                if !left.before.is_empty() || !left.after.is_empty() {
                    (pairs, left) = pair_by_key(lists, key);
                }
                if clue == Clue::Order && left.before.len() == left.after.len() && !left.before.is_empty() {
                    left = Both::default();
                    pairs = lists
                        .before
                        .iter()
                        .zip(lists.after)
                        .map(|(&before, &after)| Both::new(before, after))
                        .collect();
                }
                partners.is_reordered[segment] = !pairs.is_sorted_by_key(|pair| pair.after);
                partners.pairs.append(&mut pairs);
                strays.before.append(&mut left.before);
                strays.after.append(&mut left.after);
            }
            partners
                .pairs
                .extend(before.1.iter().zip(after.1).map(|(&before, &after)| Both::new(before, after)));
        }
        if let Some(verdict) = explain_strays(programs, strays.as_ref().map(Vec::as_slice)) {
            return Err(verdict);
        }
        for pair in &partners.pairs {
            partners.of.before[pair.before as usize] = Some(pair.after);
            partners.of.after[pair.after as usize] = Some(pair.before);
        }
        Ok(partners)
    }

    /// The partner of a step of `side`.
    pub fn of(&self, side: Side, step: StepId) -> Option<StepId> {
        self.of.on(side)[step as usize]
    }

    /// Checks what partners must share besides their operation and their inputs.
    pub fn check_identities(&self, programs: Both<&Program<'_>>, comparison: &Comparison<'_>) -> Proof {
        let called = programs.map(|program| {
            let entries = program.function.header.called_globals.iter();
            entries.map(|entry| (entry.call, entry)).collect::<FxHashMap<_, _>>()
        });
        let mut only_partners: Both<FxHashMap<InstrId, InstrId>> = Both::default();
        for &steps in &self.pairs {
            let pair = programs.instrs(steps);
            let doubt =
                |message: &str| Err(Finding::new(message).at_both(pair, "this", "is now this").undecided());
            // The loader may patch a call to go straight to the global that the header names for it.
            let calls_same = match (called.before.get(&pair.before.id()), called.after.get(&pair.after.id()))
            {
                (Some(before), Some(after)) => comparison.same_called_global(before, after),
                (before, after) => before.is_none() && after.is_none(),
            };
            if !calls_same {
                return doubt("calledGlobals says something else of a call");
            }
            if pair.before.is_inside_bundle()
                && self.of(Side::Before, steps.before.saturating_sub(1)) != steps.after.checked_sub(1)
            {
                return doubt("a bundle has other members");
            }
            let exits =
                programs.zip(pair).map(|(program, instr)| program.code.mid_block_edges.is_exit(instr));
            if !exits.agree() {
                return doubt("the control flow differs: control can leave a block at other places");
            }
            if is_unique(pair.before) {
                let is_only = *only_partners.before.entry(pair.before.id()).or_insert(pair.after.id())
                    == pair.after.id()
                    && *only_partners.after.entry(pair.after.id()).or_insert(pair.before.id())
                        == pair.before.id();
                if !is_only {
                    return doubt("an instruction that must have one place has been duplicated or merged");
                }
            }
        }
        Ok(())
    }
}

/// Whether something tells this instruction from a copy of it.
fn is_unique(instr: Instr<'_>) -> bool {
    let is_listed = instr.has(OpcodeFlags::NOT_DUPLICABLE) && !instr.is_terminator() && !instr.is_position();
    instr.is_label() || is_annotated(instr) || is_listed
}

fn explain_strays(programs: Both<&Program<'_>>, strays: Both<&[StepId]>) -> Option<Verdict> {
    let (moved, left) = pair_by_key(strays, |side, step| programs.on(side).meaning(step).key);
    if let Some(lost) = left.before.first().map(|&step| programs.before.instr(step)) {
        let finding = Finding::new(format!("{} has an effect, and is gone or changed", lost.name()));
        return Some(finding.at(Side::Before, lost.span(), "this has no counterpart").undecided());
    }
    if let Some(new) = left.after.first().map(|&step| programs.after.instr(step)) {
        let finding = Finding::new(format!("{} has an effect, and is new or changed", new.name()));
        return Some(finding.at(Side::After, new.span(), "this has no counterpart").undecided());
    }
    let &pair = moved.first()?;
    let displaced = displaced_step(programs).filter(|&pair| {
        let segments = programs.segments(pair);
        !programs.before.graph.run_together(segments.before, segments.after)
    });
    let (pair, message) = match displaced {
        Some(pair) => {
            (pair, "has an effect, and no longer runs on the same paths: its control dependence is broken")
        }
        None => (pair, "has an effect and has left its block, which only a deeper analysis could justify"),
    };
    let pair = programs.instrs(pair);
    let finding = Finding::new(format!("{} {message}", pair.before.name()));
    Some(finding.at_both(pair, "it ran here", "and now runs here").refuted_if(displaced.is_some()))
}

/// A store, a call or a convergent operation that has gone to another segment, if nothing but motion has happened.
fn displaced_step(programs: Both<&Program<'_>>) -> Option<Both<StepId>> {
    let permutation = Permutation::find(programs.map(|program| program.function))?;
    let label = |side, step| permutation.label(side, programs.on(side).instr(step));
    let mut strays: Both<Vec<StepId>> = Both::default();
    for segment in programs.before.graph.segments.blocks() {
        let (_, mut left) = pair_by_key(programs.map(|program| &program.pinned[segment][..]), label);
        strays.before.append(&mut left.before);
        strays.after.append(&mut left.after);
    }
    let (moved, _) = pair_by_key(strays.as_ref().map(Vec::as_slice), label);
    moved.into_iter().find(|pair| {
        let instr = programs.before.instr(pair.before);
        // It makes no difference how often the TOC pointer is saved.
        let stores = instr.may_store() && !instr.function().target().is_invariant_store(instr);
        stores || instr.is_call() || instr.is_convergent()
    })
}
