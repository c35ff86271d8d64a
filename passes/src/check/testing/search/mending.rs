//! Changes an input until the earlier function gets through it.

use fastrand::Rng;
use rllc_targets::semantics::mask;

use super::{FIRST_STEPS, Sample, Search};
use crate::check::testing::bench::Led;
use crate::check::testing::chooser::{Role, allowed};
use crate::check::testing::lead::Obstacle;
use crate::simulate::run::{OPEN_MEMORY, StopKind};

/// How often one input is mended.
const MOST_MENDS: usize = 40;
const MOST_DETOURS: usize = 6;

impl<'f> Search<'_, '_, 'f> {
    pub(super) fn settle(&mut self, sample: &mut Sample) -> Option<Led<'f>> {
        let mut detours = 0;
        for _ in 0..MOST_MENDS {
            let start = self.bench.work;
            let led = self.lead(sample);
            sample.inputs = led.inputs.clone();
            let Some(stop) = &led.stop else {
                self.remember(0, sample, led.steps);
                return Some(led);
            };
            if led.steps > 2 * FIRST_STEPS {
                self.wasted += self.bench.work - start;
                if !self.can_afford(led.steps) {
                    return None;
                }
            }
            if led.obstacle.is_some_and(|obstacle| self.mend(sample, &led, obstacle)) {
                continue;
            }
            self.remember(0, &Sample { max_steps: FIRST_STEPS, ..sample.clone() }, led.steps + FIRST_STEPS);
            if self.evidence.obstacle.as_ref().is_none_or(|(_, known)| known.kind != StopKind::NoSemantics) {
                self.evidence.obstacle = Some((0, stop.clone()));
            }
            detours += 1;
            let is_too_long = stop.kind == StopKind::Limit && led.obstacle.is_none();
            let has_turned = if is_too_long {
                self.leave_loop(sample, &led)
            } else if stop.kind == StopKind::UndefinedValue && self.avoid_poison(sample, &led) {
                true
            } else {
                let decision = self.recent_decision(0, sample.kept_decisions.., usize::MAX);
                decision.is_some_and(|position| self.turn(0, position, None, sample, &led.taped))
            };
            let may_grow =
                sample.max_steps < self.effort.patience / 8 && self.can_afford(4 * sample.max_steps);
            if is_too_long && (!has_turned || detours > 3) && may_grow {
                sample.max_steps *= 4;
            } else if !has_turned || detours > MOST_DETOURS {
                return None;
            }
        }
        None
    }

    /// Whether another long run may go wrong. Such runs must leave most of the work to short ones.
    fn can_afford(&self, steps: u64) -> bool {
        self.wasted + steps < self.bench.work / 3 + self.effort.patience / 16
    }

    /// Changes the inputs so that a loop of the last run ends early.
    fn leave_loop(&mut self, sample: &mut Sample, led: &Led<'f>) -> bool {
        let Some(position) = self.loop_exit(sample) else { return false };
        let (tape, mut has_changed) = (&self.bench.machines[0].tape, false);
        let deciding = tape.decisions[position].node.map(|node| tape.inputs_of(node)).unwrap_or_default();
        let reader = |sample: &Sample, input| sample.inputs.0.get(&input).and_then(|given| given.reader);
        // A large count is the likeliest cause, and no steering works back through all that computes one.
        if self.chance.bool() {
            for &(leaf, number, _) in &deciding {
                let (input, domain) = led.taped[number];
                let value = tape.value(leaf) & mask(domain.typed_bits.unwrap_or(domain.width));
                if value > 4
                    && domain.pointer.is_none()
                    && !self.chooser.is_pointer(input, reader(sample, input))
                {
                    self.chooser.learn(input, reader(sample, input), Role::Count);
                    sample.inputs.set(input, allowed(&domain, self.chance.u128(..4)));
                    has_changed = true;
                }
            }
        }
        if !has_changed && !self.turn(0, position, None, sample, &led.taped) {
            return false;
        }
        for (_, number, _) in deciding {
            let input = led.taped[number].0;
            let is_null = sample.inputs.0.get(&input).is_some_and(|given| given.value == 0);
            if is_null && self.chooser.is_pointer(input, reader(sample, input)) {
                self.chooser.learn(input, reader(sample, input), Role::Link);
            }
        }
        true
    }

    /// Changes the inputs so that the last operation which gave poison does not.
    fn avoid_poison(&mut self, sample: &mut Sample, led: &Led<'f>) -> bool {
        self.bench.machines[0].poison_goal().is_some_and(|goal| self.steer(0, goal, sample, &led.taped))
    }

    /// Changes one input so that an address is valid or a length is short.
    fn mend(&mut self, sample: &mut Sample, led: &Led<'f>, obstacle: Obstacle) -> bool {
        let (Obstacle::Address(value, _) | Obstacle::Length(value)) = obstacle;
        let (machine, pointer_bits) = (&mut self.bench.machines[0], self.bench.subject.pointer_bits);
        let Some(node) = machine.tape.last_operand(value) else { return false };
        let mut inputs = machine.tape.inputs_of(node);
        // A base tends to be the first operand.
        inputs.reverse();
        if self.chance.u8(..4) == 0 {
            self.chance.shuffle(&mut inputs);
        }
        inputs.truncate(8);
        let mut changes = Vec::new();
        for &(leaf, number, _) in &inputs {
            changes.extend([0, self.chance.u128(1..9)].map(|index| (leaf, number, index, Role::Index)));
        }
        for &(leaf, number, is_added) in &inputs {
            let pointer = self.chooser.pointer(&mut self.chance);
            match led.taped[number].1.width {
                width if is_added && width == pointer_bits => {
                    changes.push((leaf, number, pointer, Role::Pointer))
                }
                128 if is_added => {
                    changes.push((leaf, number, pointer << 64 | (pointer + 0x1000), Role::Pointer))
                }
                _ => {}
            }
        }

        let mut best = None;
        for (leaf, number, value, role) in changes {
            let value = allowed(&led.taped[number].1, value);
            let (result, keeps_path) = machine.predict(node, leaf, value);
            let (result, top) = (result as u64, u64::MAX >> (64 - pointer_bits));
            let is_mended = match obstacle {
                Obstacle::Length(_) => result <= 64,
                Obstacle::Address(..) if machine.leaves_its_object(node, result) => false,
                Obstacle::Address(_, alignment) if result >= OPEN_MEMORY => {
                    result % alignment == 0 && result < top - (1 << 16)
                }
                Obstacle::Address(old, _) => {
                    result != old && (machine.peek(result).is_some() || machine.is_open(result))
                }
            };
            if is_mended && (keeps_path || best.is_none()) {
                best = Some((led.taped[number].0, value, role));
                if keeps_path {
                    break;
                }
            }
        }
        let Some((input, value, role)) = best else { return false };
        self.chooser.learn(input, sample.inputs.0.get(&input).and_then(|given| given.reader), role);
        sample.inputs.set(input, value);
        true
    }

    /// The position of an early turn of a loop whose branch follows from inputs.
    fn loop_exit(&mut self, sample: &Sample) -> Option<usize> {
        let decisions = &self.bench.machines[0].tape.decisions;
        let mut by_site = std::collections::BTreeMap::<usize, Vec<usize>>::new();
        for (position, decision) in decisions.iter().enumerate().skip(sample.kept_decisions) {
            by_site.entry(decision.site).or_default().extend(decision.node.map(|_| position));
        }
        // A branch that has always gone one way, to the very end, is the likeliest way out.
        let rank = |positions: &Vec<usize>, chance: &mut Rng| {
            let is_steady =
                positions.iter().all(|&at| decisions[at].outcome == decisions[positions[0]].outcome);
            let is_late = positions.last().is_some_and(|&last| last > decisions.len() * 3 / 4);
            (is_late, is_steady || chance.u8(..8) == 0, chance.u8(..))
        };
        let repeated = by_site.into_values().filter(|positions| positions.len() >= 4);
        let positions = repeated.max_by_key(|positions| rank(positions, &mut self.chance))?;
        Some(positions[self.chance.usize(..4).min(self.chance.usize(..4))])
    }
}
