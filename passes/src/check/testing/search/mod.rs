//! Looks for inputs that run the changed instructions of one function, and for one that shows a difference.
//!
//! Each round makes a new input or changes an old one: it turns a branch toward code that has not run, brings an
//! operand of a changed instruction to an edge, or makes two accesses meet. Then it mends the input until the
//! earlier function gets through, and has the later one follow.

mod mending;

use std::rc::Rc;

use fastrand::Rng;
use rllc_mir::{Block, BlockId, Instr};
use rustc_hash::FxHashMap;

use super::bench::{Bench, Judged, Led};
use super::changes::Changed;
use super::chooser::{Chooser, allowed};
use super::inputs::{Input, Inputs};
use super::signature::Domain;
use super::{Effort, Evidence};
use crate::simulate::run::{Decision, Goal};

/// A run starts with this many steps, and may get more if no branch leads out of its loops.
pub(super) const FIRST_STEPS: u64 = 3000;
const WITNESSES_PER_BLOCK: usize = 4;
/// Once a difference in doubt has shown this often, a sure one is unlikely.
const MOST_DOUBTS: usize = 60;
/// The same for rounds without any run that counts.
const MOST_BARREN_ROUNDS: usize = 300;

#[derive(Clone)]
struct Sample {
    inputs: Inputs,
    /// For the inputs that it does not have yet.
    seed: u64,
    max_steps: u64,
    /// How many of the first decisions mending should leave alone.
    kept_decisions: usize,
}

/// An input that reaches a block.
#[derive(Clone)]
struct Witness {
    sample: Rc<Sample>,
    /// The steps of its run, and many more if that went wrong later.
    cost: u64,
}

pub(super) struct Search<'s, 'a, 'f> {
    bench: &'s mut Bench<'a, 'f>,
    evidence: &'s mut Evidence<'f>,
    changed: &'a [Changed; 2],
    chooser: Chooser,
    effort: Effort,
    chance: Rng,
    /// For each function, some inputs that reach each block, whether or not their runs count.
    witnesses: [FxHashMap<BlockId, Vec<Witness>>; 2],
    attempts: FxHashMap<(usize, BlockId, BlockId), u32>,
    /// The work that has gone into runs which took more than the first steps, and did not get through.
    wasted: u64,
}

impl<'s, 'a, 'f> Search<'s, 'a, 'f> {
    pub fn new(
        bench: &'s mut Bench<'a, 'f>,
        evidence: &'s mut Evidence<'f>,
        changed: &'a [Changed; 2],
        seed: u64,
        effort: Effort,
    ) -> Self {
        let chooser = Chooser::new(evidence.coverage.each_ref().map(|side| side.function));
        let (witnesses, attempts, wasted) = Default::default();
        Self {
            bench,
            evidence,
            changed,
            chooser,
            effort,
            chance: Rng::with_seed(seed),
            witnesses,
            attempts,
            wasted,
        }
    }

    pub fn run(&mut self) {
        let effort = self.effort;
        let (mut last_progress, mut missing, mut doubts) = (0, usize::MAX, 0);
        for round in 0.. {
            let known = self.witnesses[0].len() + self.evidence.coverage[0].blocks.len();
            let is_covered = self.evidence.is_covered();
            let sample = match self.chance.u8(..8) {
                0 => None,
                1..=6 if !is_covered => self.toward_missing_code(),
                1 => None,
                _ => self.near_changes(),
            };
            let sample = sample.unwrap_or_else(|| self.fresh_sample());
            doubts += usize::from(self.try_sample(sample));

            let work =
                self.bench.work + self.bench.machines.iter().map(|machine| machine.tape.work).sum::<u64>();
            let is_new = known < self.witnesses[0].len() + self.evidence.coverage[0].blocks.len();
            if std::mem::replace(&mut missing, self.evidence.missing()) > missing || is_new {
                last_progress = work;
            }
            let is_enough = self.evidence.is_covered()
                && self.evidence.doubt.is_none()
                && (self.evidence.runs >= effort.runs && work > effort.plenty / 3 || work > effort.plenty);
            let is_hopeless = doubts > MOST_DOUBTS
                || self.evidence.runs == 0 && round > MOST_BARREN_ROUNDS && work > 2 * last_progress;
            let is_spent = work > effort.work || work - last_progress > effort.patience;
            if is_enough || is_hopeless || is_spent || self.evidence.refutation.is_some() {
                return;
            }
        }
    }

    fn fresh_sample(&mut self) -> Sample {
        Sample {
            inputs: Inputs::default(),
            seed: self.chance.u64(..),
            max_steps: FIRST_STEPS,
            kept_decisions: 0,
        }
    }

    fn lead(&mut self, sample: &Sample) -> Led<'f> {
        (self.chooser.seed, self.bench.max_steps) = (sample.seed, sample.max_steps);
        self.bench.lead(sample.inputs.clone(), Some(&self.chooser), false)
    }

    /// Mends an input, and compares the two functions on it. It tells whether they differ in a doubtful way.
    fn try_sample(&mut self, mut sample: Sample) -> bool {
        let Some(led) = self.settle(&mut sample) else { return false };
        let followed = self.bench.follow(&led, Some(&self.chooser), false);
        sample.inputs = followed.inputs;
        self.remember(1, &sample, led.steps);
        match followed.outcome {
            Ok(None) => self.evidence.count(&self.bench.machines, self.bench.subject.position),
            Err(stop) => _ = self.evidence.obstacle.get_or_insert((1, stop)),
            Ok(Some(_)) => match self.bench.judge(sample.inputs) {
                Judged::Discarded => self.evidence.discarded += 1,
                Judged::Refuted(found) => self.evidence.refutation = Some((self.bench.shrink(found), None)),
                Judged::Doubtful(difference) => {
                    self.evidence.doubt.get_or_insert(difference);
                    return true;
                }
            },
        }
        false
    }

    fn remember(&mut self, side: usize, sample: &Sample, cost: u64) {
        let (machine, mut shared) = (&self.bench.machines[side], None);
        for block in self.evidence.coverage[side].function.blocks().map(Block::id) {
            if machine.block_runs(self.bench.subject.position, block) == 0 {
                continue;
            }
            let known = self.witnesses[side].entry(block).or_default();
            let mut witness =
                || Witness { sample: shared.get_or_insert_with(|| Rc::new(sample.clone())).clone(), cost };
            if known.len() < WITNESSES_PER_BLOCK {
                known.push(witness());
                continue;
            }
            // Short runs are quicker to repeat and easier to steer, but there must be variety too.
            let old = &mut known[self.chance.usize(..WITNESSES_PER_BLOCK)];
            if 2 * cost < old.cost || cost < 2 * old.cost + 200 && self.chance.u8(..3) == 0 {
                *old = witness();
            }
        }
    }

    /// The position of a decision that follows from inputs, most likely one of the last before `end`.
    fn recent_decision(
        &mut self,
        side: usize,
        from: std::ops::RangeFrom<usize>,
        end: usize,
    ) -> Option<usize> {
        let decisions =
            self.bench.machines[side].tape.decisions.iter().enumerate().take(end).skip(from.start);
        let varying: Vec<usize> =
            decisions.filter(|(_, decision)| decision.node.is_some()).map(|(at, _)| at).collect();
        let reach = varying.len().min(1 << self.chance.u32(..8));
        self.chance.choice(&varying[varying.len() - reach..]).copied()
    }

    /// Changes the inputs so that a decision of the last run goes another way, or to a given block.
    fn turn(
        &mut self,
        side: usize,
        position: usize,
        to: Option<BlockId>,
        sample: &mut Sample,
        taped: &[(Input, Domain)],
    ) -> bool {
        let machine = &self.bench.machines[side];
        let Decision { node: Some(node), site, is_indirect, .. } = machine.tape.decisions[position] else {
            return false;
        };
        let mut value = machine.tape.value(node) ^ 1;
        if is_indirect {
            let successors = machine.instr_at(site).map_or(&[][..], |instr| instr.block().successors());
            let Some(to) = to.or_else(|| self.chance.choice(successors).copied()) else { return false };
            value = machine.block_address(self.bench.subject.position, to).into();
        }
        self.steer(side, Goal { node, value, kept_decisions: position }, sample, taped)
    }

    fn steer(&mut self, side: usize, goal: Goal, sample: &mut Sample, taped: &[(Input, Domain)]) -> bool {
        let machine = &mut self.bench.machines[side];
        let changes =
            machine.steer(goal, &mut self.chance, &|number, value| allowed(&taped[number].1, value));
        for &(number, value) in changes.iter().flatten() {
            sample.inputs.set(taped[number].0, value);
        }
        changes.is_some()
    }

    /// Runs an input that reaches a block again, so that the tape of one function has it.
    fn revisit(&mut self, side: usize, block: BlockId) -> Option<(Sample, Vec<(Input, Domain)>)> {
        let mut sample = Sample::clone(&self.chance.choice(self.witnesses[side].get(&block)?)?.sample);
        let led = self.lead(&sample);
        sample.kept_decisions = 0;
        match side {
            0 => Some((sample, led.taped)),
            _ if led.stop.is_some() => None,
            _ => Some((sample, self.bench.follow(&led, Some(&self.chooser), true).taped)),
        }
    }

    fn toward_missing_code(&mut self) -> Option<Sample> {
        let mut edges = Vec::new();
        for (side, coverage) in self.evidence.coverage.iter().enumerate() {
            let reached =
                coverage.frontier().into_iter().filter(|(from, _)| self.witnesses[side].contains_key(from));
            edges.extend(reached.map(|(from, to)| (side, from, to)));
        }
        self.bench.work += edges.len() as u64;
        // The later function's tape costs two runs, and most of its branches are the earlier one's too.
        let cost = |edge: &(usize, BlockId, BlockId)| {
            (self.attempts.get(edge).unwrap_or(&0) + edge.0 as u32) << edge.0
        };
        let (side, from, to) = edges.into_iter().min_by_key(|edge| (cost(edge), self.chance.u8(..)))?;
        let attempts = *self.attempts.entry((side, from, to)).and_modify(|count| *count += 1).or_insert(1);
        let (mut sample, taped) = self.revisit(side, from)?;

        let machine = &self.bench.machines[side];
        let is_own = |decision: &Decision| {
            machine.instr_at(decision.site).is_some_and(|instr| instr.block_id() == from)
        };
        let decisions = &machine.tape.decisions;
        let own: Vec<usize> = (0..decisions.len()).filter(|&at| is_own(&decisions[at])).collect();
        let varying: Vec<usize> = own.iter().copied().filter(|&at| decisions[at].node.is_some()).collect();
        let early = varying.len().min(1 << self.chance.u32(..6));
        if from == to && !self.evidence.coverage[side].blocks.contains(&from) {
            // The block was reached only by runs that went wrong later.
            sample.kept_decisions =
                own.first().copied().filter(|_| side == 0 && self.chance.bool()).unwrap_or(0);
            sample.seed = self.chance.u64(..);
        } else if let Some(&position) =
            self.chance.choice(&varying[..early]).filter(|_| attempts < 3 || self.chance.bool())
            && self.turn(side, position, Some(to).filter(|&to| to != from), &mut sample, &taped)
        {
            sample.kept_decisions = if side == 0 { position + 1 } else { 0 };
            return Some(sample);
        }
        // The branch follows from the way by which the run came, so try another.
        let (start, end) = match self.chance.choice(&own) {
            Some(&position) if sample.kept_decisions == 0 => (0, position),
            _ => (sample.kept_decisions, usize::MAX),
        };
        for _ in 0..4 {
            let position = self.recent_decision(side, start.., end)?;
            if self.turn(side, position, None, &mut sample, &taped) {
                sample.kept_decisions = if side == 0 { position + 1 } else { 0 };
                return Some(sample);
            }
        }
        None
    }

    /// An input that runs a changed instruction, with other values.
    fn near_changes(&mut self) -> Option<Sample> {
        let side = usize::from(self.changed[0].instrs.is_empty() || self.chance.u8(..3) == 0);
        let blocks = self.evidence.coverage[side].function.blocks().map(Block::id);
        let changed = &self.changed[side];
        let is_wanted =
            |block: &BlockId| changed.blocks.contains(block) && self.witnesses[side].contains_key(block);
        let block = self.chance.choice(Vec::from_iter(blocks.filter(is_wanted)))?;
        let (mut sample, taped) = self.revisit(side, block)?;

        let machine = &self.bench.machines[side];
        let is_changed = |instr: Instr<'f>| changed.instrs.contains(&instr.id());
        let goal = match self.chance.u8(..8) {
            0 => machine.address_goal(&mut self.chance, &is_changed),
            1..=3 => machine.edge_goal(&mut self.chance, &is_changed),
            4 => machine.edge_goal(&mut self.chance, &|instr| instr.block_id() == block),
            5 => {
                let position = self.recent_decision(side, 0.., usize::MAX)?;
                return self.turn(side, position, None, &mut sample, &taped).then_some(sample);
            }
            6 => machine.address_goal(&mut self.chance, &is_changed),
            _ => None,
        };
        if !goal.is_some_and(|goal| self.steer(side, goal, &mut sample, &taped)) {
            // The inputs that are left out get new values.
            sample.seed = self.chance.u64(..);
            let deciding = self.bench.machines[side].tape.deciding_inputs();
            for (number, (input, _)) in taped.iter().enumerate() {
                if !deciding.contains(&number) || self.chance.u8(..16) == 0 {
                    sample.inputs.0.remove(input);
                }
            }
        }
        Some(sample)
    }
}
