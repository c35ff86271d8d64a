//! The ways in which a claim can hold by what opcodes compute.
//!
//! Both sides are expanded, a layer of steps at a time, until they have one normal form over leaves that look
//! alike. That those leaves are equal is then claimed. The guesses at them can only cost a proof.

use rllc_mir::{Instr, Operand};
use rllc_targets::semantics::{Action, Effect, TermId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::{Claim, Prover, Way, claim_equal};
use crate::check::equivalence::circuit::{Circuit, Word, invert};
use crate::check::equivalence::graph::SegmentId;
use crate::check::equivalence::program::StepId;
use crate::check::equivalence::slots::is_plain;
use crate::check::equivalence::terms::{Evaluation, Findings, Leaf, Meanings};
use crate::check::equivalence::values::{Output, Piece, Source};
use crate::check::equivalence::{Both, Proof, Side};

const MOST_LAYERS: usize = 5;
const MOST_EXPANDED: usize = 16;
const MOST_GUESSES: usize = 12;
const MOST_WAYS: usize = 3;
/// An access of this size may have an opcode that needs it aligned.
const ALIGNED_BYTES: u64 = 16;

/// What is compared of one side.
#[derive(Clone)]
enum Goal {
    Bits(Piece),
    /// Terms of a step's meaning, one after the other, and whether they are to be inverted.
    Terms(StepId, Vec<TermId>, bool),
}

/// What two leaves must share to be taken for one.
#[derive(Clone, Copy, PartialEq)]
enum Look {
    Exactly(Source),
    Merge(SegmentId),
    Load,
    Operation(u64, Output),
}

type Guess = FxHashMap<Source, Source>;

impl<'a> Prover<'a> {
    pub(super) fn has_meanings(&self, steps: Both<StepId>) -> bool {
        let is_known =
            |((program, meanings), step): ((_, &Meanings<'a>), _)| meanings.of(program, step).is_some();
        self.meanings
            .as_ref()
            .is_some_and(|meanings| self.programs.zip(meanings.as_ref()).zip(steps).map(is_known).all())
    }

    pub(super) fn equal_by_meaning(
        &self,
        pieces: Both<Piece>,
        number: usize,
        claims: &mut Vec<Claim>,
    ) -> Proof<Way> {
        let Some(meanings) = &self.meanings else { return Ok(Way::NoMore) };
        let roots = self
            .programs
            .zip(meanings.as_ref())
            .zip(pieces)
            .map(|((program, meanings), piece)| meanings.can_expand(program, piece.source));
        // Otherwise the claim would rest on itself.
        if roots == Both::new(None, None) {
            return Ok(Way::NoMore);
        }
        self.search(meanings, pieces.map(Goal::Bits), roots.map(FxHashSet::from_iter), number, claims)
    }

    pub(super) fn equal_addresses_by_meaning(
        &self,
        steps: Both<StepId>,
        number: usize,
        claims: &mut Vec<Claim>,
    ) -> Proof<Way> {
        let Some(meanings) = &self.meanings else { return Ok(Way::NoMore) };
        let loads = self
            .programs
            .zip(meanings.as_ref())
            .zip(steps)
            .map(|((program, meanings), step)| meanings.load_of(program, step));
        let (Some((old, bits)), Some((new, new_bits))) = (loads.before, loads.after) else {
            return Ok(Way::NoMore);
        };
        if bits != new_bits || !self.states_same_access(steps) {
            return Ok(Way::NoMore);
        }
        let goals =
            steps.zip(Both::new(old, new)).map(|(step, address)| Goal::Terms(step, vec![address], false));
        let way = self.search(meanings, goals, Both::default(), number, claims)?;
        claims.push(Claim::Memory(steps));
        Ok(way)
    }

    /// Two plain stores, or two conditional branches, that have no results.
    pub(super) fn equal_effects_by_meaning(
        &self,
        steps: Both<StepId>,
        is_inverted: bool,
        number: usize,
        claims: &mut Vec<Claim>,
    ) -> Proof<Way> {
        let Some(meanings) = &self.meanings else { return Ok(Way::NoMore) };
        let effects = self.programs.zip(meanings.as_ref()).zip(steps).map(|((program, meanings), step)| {
            let (meaning, instr) = (meanings.of(program, step)?, program.instr(step));
            let terms = match meaning.effects[..] {
                [Effect { condition: None, action: Action::Store { address, value } }] => {
                    vec![address, value]
                }
                [Effect { condition: Some(condition), action: Action::Branch(_) }]
                    if instr.operands().iter().filter_map(Operand::block).count() == 1 =>
                {
                    vec![condition]
                }
                _ => return None,
            };
            let widths: Vec<u32> = terms.iter().map(|&term| meaning.terms.width(term)).collect();
            instr.defs().next().is_none().then_some((terms, widths))
        });
        let (Some((old, widths)), Some((new, new_widths))) = (effects.before, effects.after) else {
            return Ok(Way::NoMore);
        };
        if widths != new_widths
            || self.programs.instrs(steps).before.may_store() && !self.states_same_access(steps)
        {
            return Ok(Way::NoMore);
        }
        let goals =
            Both::new(Goal::Terms(steps.before, old, false), Goal::Terms(steps.after, new, is_inverted));
        self.search(meanings, goals, Both::default(), number, claims)
    }

    /// The tables show neither the ordering of an access nor the alignment that it needs.
    fn states_same_access(&self, steps: Both<StepId>) -> bool {
        let stated = self.programs.instrs(steps).map(Instr::mem_operands);
        let ([old], [new]) = (stated.before, stated.after) else { return false };
        let is_aligned =
            old.size().is_some_and(|size| size.bytes < ALIGNED_BYTES || old.align() >= size.bytes);
        let keeps_opcode = self.programs.instrs(steps).map(Instr::opcode).agree();
        is_plain(old) && self.comparison.keeps_access(old, new) && (is_aligned || keeps_opcode)
    }

    fn search(
        &self,
        meanings: &Both<Meanings<'a>>,
        goals: Both<Goal>,
        mut expanded: Both<FxHashSet<StepId>>,
        number: usize,
        claims: &mut Vec<Claim>,
    ) -> Proof<Way> {
        if number >= MOST_WAYS {
            return Ok(Way::NoMore);
        }
        let (mut circuit, mut skipped) = (Circuit::new(), Vec::new());
        for _ in 0..MOST_LAYERS {
            let mut evaluate = |side, guess: &Guess| {
                self.evaluate(side, meanings.on(side), goals.on(side), &mut circuit, expanded.on(side), guess)
            };
            let (old, before) = evaluate(Side::Before, &Guess::default())?;
            let (_, after) = evaluate(Side::After, &Guess::default())?;
            let leaves = Both::new((Side::Before, &before), (Side::After, &after))
                .map(|(side, found)| self.looks(side, found));
            let strangers = Both::new((&leaves.before, &leaves.after), (&leaves.after, &leaves.before)).map(
                |(own, others)| {
                    let unmatched =
                        own.iter().filter(|(_, look)| others.iter().all(|(_, other)| other != look));
                    unmatched.map(|&(source, _)| source).collect::<Vec<_>>()
                },
            );
            for guess in guesses(&leaves, &strangers.before) {
                let (new, found) = evaluate(Side::After, &guess)?;
                let is_equal = old.len() == new.len()
                    && old.iter().zip(&new).all(|(old, new)| old == new || before.undefined.contains(old));
                if !is_equal
                    || !found
                        .promises
                        .iter()
                        .all(|promise| promise.is_some() && before.promises.contains(promise))
                {
                    continue;
                }
                let mut premises = Vec::new();
                for piece in found.leaves {
                    if let Some(&source) = guess.get(&piece.source) {
                        claim_equal(
                            Both::new(smallvec![Piece { source, ..piece }], smallvec![piece]),
                            false,
                            &mut premises,
                        );
                    }
                }
                if skipped.contains(&premises) {
                    continue;
                }
                if skipped.len() == number {
                    claims.extend(premises);
                    return Ok(Way::Open);
                }
                skipped.push(premises);
            }

            // What has no counterpart is looked into first, and otherwise everything.
            let expandable = |side, sources: &mut dyn Iterator<Item = Source>| {
                sources
                    .filter_map(|source| meanings.on(side).can_expand(self.programs.on(side), source))
                    .collect::<Vec<_>>()
            };
            let sides = Both::new(Side::Before, Side::After);
            let mut next = sides.map(|side| expandable(side, &mut strangers.on(side).iter().copied()));
            if next.before.is_empty() && next.after.is_empty() {
                next = sides
                    .map(|side| expandable(side, &mut leaves.on(side).iter().map(|&(source, _)| source)));
            }
            let is_stuck = next.before.is_empty() && next.after.is_empty();
            expanded.before.extend(next.before);
            expanded.after.extend(next.after);
            if is_stuck || expanded.before.len().max(expanded.after.len()) > MOST_EXPANDED {
                break;
            }
        }
        Ok(Way::NoMore)
    }

    fn evaluate(
        &self,
        side: Side,
        meanings: &Meanings<'a>,
        goal: &Goal,
        circuit: &mut Circuit<Leaf<'a>>,
        expanded: &FxHashSet<StepId>,
        guess: &Guess,
    ) -> Proof<(Word, Findings)> {
        let program = *self.programs.on(side);
        let mut evaluation = Evaluation::new(program, meanings, circuit, expanded, guess);
        let mut word = Word::new();
        match *goal {
            Goal::Bits(piece) => word = evaluation.piece(piece)?,
            Goal::Terms(step, ref terms, is_inverted) => {
                if let Some(meaning) = meanings.of(program, step) {
                    for &term in terms {
                        word.extend(evaluation.whole(step, &meaning, term)?);
                    }
                }
                if is_inverted {
                    word = invert(&word);
                }
            }
        }
        Ok((word, evaluation.found))
    }

    /// The sources of one side's leaves, once each.
    fn looks(&self, side: Side, found: &Findings) -> Vec<(Source, Look)> {
        let (program, mut looks) = (self.programs.on(side), Vec::new());
        for piece in &found.leaves {
            let look = match piece.source {
                Source::Merge(segment, _) => Look::Merge(segment),
                Source::Step(_, Output::Loaded) => Look::Load,
                Source::Step(step, output) if !program.meaning(step).is_pinned => {
                    Look::Operation(program.meaning(step).key, output)
                }
                Source::Step(step, output) if side == Side::After => {
                    Look::Exactly(Source::Step(self.partners.of(side, step).unwrap_or(step), output))
                }
                source => Look::Exactly(source),
            };
            if !looks.contains(&(piece.source, look)) {
                looks.push((piece.source, look));
            }
        }
        looks
    }
}

/// Ways to take each leaf of the later function for one of the earlier, with those first that use each only once.
fn guesses(leaves: &Both<Vec<(Source, Look)>>, strangers: &[Source]) -> Vec<Guess> {
    let mut guesses = vec![Guess::default()];
    for &(source, look) in &leaves.after {
        let mut candidates: Vec<Source> =
            leaves.before.iter().filter(|&&(_, other)| other == look).map(|&(source, _)| source).collect();
        if candidates.is_empty() && !matches!(look, Look::Exactly(_)) {
            candidates = strangers.to_vec();
        }
        let mut longer = Vec::new();
        for may_repeat in [false, true] {
            for guess in &guesses {
                for &candidate in candidates
                    .iter()
                    .filter(|candidate| guess.values().any(|used| used == *candidate) == may_repeat)
                {
                    longer.push(
                        guess.iter().map(|(&from, &to)| (from, to)).chain([(source, candidate)]).collect(),
                    );
                }
            }
        }
        longer.truncate(MOST_GUESSES);
        if !longer.is_empty() {
            guesses = longer;
        }
    }
    guesses
}
