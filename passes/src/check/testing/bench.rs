//! Runs two functions on one input, and judges a difference between them.

use rllc_mir::{Instr, MachineFunction};

use super::audit::{Audit, is_assertion};
use super::changes::Changed;
use super::chooser::Chooser;
use super::follow::{Certainty, Difference, Follow};
use super::inputs::{Destination, Input, Inputs};
use super::lead::{Lead, Obstacle, is_lifetime_marker};
use super::record::{Record, is_fence};
use super::selection;
use super::signature::Domain;
use super::subject::{Scope, Subject};
use super::supply::Supply;
use crate::simulate::run::{Limits, Machine, Settings, Stop};

/// The later function may take so many times the steps of the earlier, and some more.
const SLOWDOWN: u64 = 8;
const SPARE_STEPS: u64 = 20_000;
const MEMORY: u64 = 64 << 20;
/// What a run costs beside its steps.
const WORK_OF_A_RUN: u64 = 100;
/// How much work may go into shrinking a counterexample.
const SHRINKING_WORK: u64 = 3_000_000;

/// A run of the earlier function.
pub(super) struct Led<'f> {
    pub inputs: Inputs,
    pub record: Record<'f>,
    pub stop: Option<Stop<'f>>,
    pub obstacle: Option<Obstacle>,
    pub taped: Vec<(Input, Domain)>,
    /// The steps, and some more for bulk work.
    pub steps: u64,
    is_promise_broken: bool,
    /// Why other behaviour might be right too.
    doubt: Option<(Option<Instr<'f>>, &'static str)>,
}

/// A run of the later function.
pub(super) struct Followed<'f> {
    pub inputs: Inputs,
    pub taped: Vec<(Input, Domain)>,
    pub outcome: Result<Option<Difference<'f>>, Stop<'f>>,
    relocated: Inputs,
    has_met_unknown: bool,
    /// Why a difference may be right, from what the later function did.
    doubt: Option<&'static str>,
    observed_bytes: u64,
}

/// An input on which two functions surely differ.
pub(super) struct Refutation<'f> {
    pub difference: Difference<'f>,
    /// For each function, since their stack objects may lie at different addresses.
    pub inputs: [Inputs; 2],
    /// The changed instructions of the later function that ran.
    pub suspects: Vec<Instr<'f>>,
}

pub(super) enum Judged<'f> {
    /// The input is not one that the function has to work for, or its run shows nothing.
    Discarded,
    Doubtful(Difference<'f>),
    Refuted(Box<Refutation<'f>>),
}

pub(super) struct Bench<'a, 'f> {
    pub subject: Subject<'f>,
    pub machines: [Machine<'f>; 2],
    earlier: Vec<&'f MachineFunction>,
    /// The position of the function that is being checked, and its changes.
    suspect: (usize, &'a [Changed; 2]),
    /// Machines for the earlier functions, with their stack objects in other places.
    scattered: Vec<Machine<'f>>,
    pub max_steps: u64,
    /// About how many instructions have run so far.
    pub work: u64,
}

pub(super) fn new_machine<'f>(
    subject: &Subject<'f>,
    functions: &[&'f MachineFunction],
    frame_seed: u64,
) -> Machine<'f> {
    let settings = Settings {
        limits: Limits { memory: MEMORY, ..Limits::default() },
        reported: Some(|instr| is_fence(instr) || is_assertion(instr) || is_lifetime_marker(instr)),
        has_open_globals: subject.scope == Scope::Function,
        has_one_nan: true,
        frame_seed,
    };
    let mut machine = Machine::with_module(functions.to_vec(), subject.module, settings);
    machine.watch((subject.scope == Scope::Function).then_some(subject.position));
    machine
}

fn restart(machine: &mut Machine<'_>, steps: u64) {
    machine.set_limits(Limits { steps, memory: MEMORY, ..Limits::default() });
    machine.reset();
}

fn follow<'f>(
    subject: &Subject<'f>,
    machine: &mut Machine<'f>,
    led: &Led<'f>,
    chooser: Option<&Chooser>,
    is_taped: bool,
) -> Followed<'f> {
    restart(machine, led.steps * SLOWDOWN + SPARE_STEPS);
    if is_taped {
        machine.tape.start();
    }
    let mut follow = Follow::new(Supply::new(subject, led.inputs.clone(), chooser), &led.record);
    let ended = follow.run(machine);
    let relocated = if follow.difference.is_some() { follow.relocated_inputs() } else { Inputs::default() };
    let Supply { inputs, taped, unknown, observed_bytes, .. } = follow.supply;
    Followed {
        inputs,
        taped,
        outcome: ended.map(|()| follow.difference),
        relocated,
        has_met_unknown: unknown.is_some(),
        doubt: follow.doubt,
        observed_bytes,
    }
}

impl<'a, 'f> Bench<'a, 'f> {
    /// The two lists have corresponding functions at the same positions. Runs start at `entry`.
    pub fn new(
        functions: [&[&'f MachineFunction]; 2],
        entry: usize,
        scope: Scope,
        suspect: (usize, &'a [Changed; 2]),
        max_steps: u64,
    ) -> Self {
        let mut subject = Subject::new(functions[0][entry], entry, scope);
        if suspect.1[0].is_by_selection {
            subject = subject.before_selection(functions[1][suspect.0]);
        }
        let machines = functions.map(|functions| new_machine(&subject, functions, 0));
        Self {
            subject,
            machines,
            earlier: functions[0].to_vec(),
            suspect,
            scattered: Vec::new(),
            max_steps,
            work: 0,
        }
    }

    /// Runs the earlier function. A chooser adds the inputs that it lacks.
    pub fn lead(&mut self, inputs: Inputs, chooser: Option<&Chooser>, is_audited: bool) -> Led<'f> {
        let (machine, (suspect, changed)) = (&mut self.machines[0], self.suspect);
        restart(machine, self.max_steps);
        let mut lead = Lead::new(Supply::new(&self.subject, inputs, chooser));
        lead.audit = is_audited.then(|| Audit::new(self.earlier[suspect], suspect, &changed[0]));
        match self.subject.scope {
            Scope::Function => machine.tape.start(),
            Scope::File => machine.watch(is_audited.then_some(suspect)),
        }
        let stop = lead.run(machine).err();
        lead.drop_unused_inputs();
        let steps = machine.work();
        self.work +=
            WORK_OF_A_RUN + steps + lead.supply.observed_bytes / 2 + 2 * lead.supply.taped.len() as u64;

        let mut doubt =
            lead.audit.as_ref().and_then(|audit| audit.latitude).map(|(instr, why)| (Some(instr), why));
        if lead.supply.unknown.is_some() {
            doubt = Some((lead.supply.unknown, "an instruction without semantics has run"));
        } else if machine.has_chosen() {
            doubt = Some((None, "the run has chosen values for undefined bits"));
        } else if lead.has_unplaced_promise || self.subject.signature.has_unplaced_parameter_promise {
            doubt = Some((None, "the input may break a promise of the IR about an argument or a result"));
        }
        let Lead { supply: Supply { inputs, taped, .. }, record, obstacle, audit, .. } = lead;
        let is_promise_broken = audit.is_some_and(|audit| audit.is_broken);
        Led { inputs, record, stop, obstacle, taped, steps, is_promise_broken, doubt }
    }

    /// Runs the later function on the inputs of a run that has not stopped.
    pub fn follow(&mut self, led: &Led<'f>, chooser: Option<&Chooser>, is_taped: bool) -> Followed<'f> {
        let followed = follow(&self.subject, &mut self.machines[1], led, chooser, is_taped);
        self.work += WORK_OF_A_RUN + self.machines[1].work() + followed.observed_bytes;
        followed
    }

    /// Runs both again on complete inputs that have shown a difference, and rules out each innocent cause.
    pub fn judge(&mut self, inputs: Inputs) -> Judged<'f> {
        let led = self.lead(inputs, None, true);
        // The blocks of the two functions have different addresses.
        if led.stop.is_some() || led.is_promise_broken || self.machines[0].tape.jumps_to_an_input() {
            return Judged::Discarded;
        }
        let followed = self.follow(&led, None, false);
        let Ok(Some(mut difference)) = followed.outcome else { return Judged::Discarded };
        let (position, [_, changed]) = self.suspect;
        let later = self.machines[1].function(position);
        let has_run = |&instr: &Instr<'f>| {
            !changed.is_by_selection
                && changed.instrs.contains(&instr.id())
                && self.machines[1].instr_runs(position, instr) > 0
        };
        let suspects = later.instrs().filter(has_run).collect();
        if self.depends_on_frame(&led) {
            return Judged::Discarded;
        }

        let of_selection =
            || changed.is_by_selection.then(|| selection::doubt([self.earlier[position], later]))?;
        if let Some(why) = led.doubt.map(|(_, why)| why).or(followed.doubt).or_else(of_selection) {
            difference.certainty = Certainty::Doubtful(why);
        } else if followed.has_met_unknown {
            difference.certainty = Certainty::Doubtful("an instruction without semantics has run");
        } else if self.has_moved_finished_frame() {
            difference.certainty = Certainty::Doubtful("the two finished frames differ");
        } else if difference.certainty == Certainty::Undefined && !self.differs_with_junk(&led) {
            difference.certainty =
                Certainty::Doubtful("no value that was tried for those bits makes a difference");
        }
        match difference.certainty {
            Certainty::Doubtful(_) => Judged::Doubtful(difference),
            _ => Judged::Refuted(Box::new(Refutation {
                difference,
                inputs: [led.inputs, followed.relocated],
                suspects,
            })),
        }
    }

    /// Whether the earlier function does something else if only the addresses of its stack objects change.
    fn depends_on_frame(&mut self, led: &Led<'f>) -> bool {
        let tries = if self.subject.scope == Scope::Function { 8 } else { 2 };
        let is_unfinished = |position: usize| {
            !self.earlier[position].frame.objects.is_empty() && !self.machines[0].is_laid_out(position)
        };
        if !(0..self.earlier.len()).any(is_unfinished) {
            return false;
        }
        for seed in 0..tries {
            if self.scattered.len() <= seed {
                self.scattered.push(new_machine(&self.subject, &self.earlier, seed as u64 + 1));
            }
            self.work += WORK_OF_A_RUN + led.steps;
            if !matches!(follow(&self.subject, &mut self.scattered[seed], led, None, false).outcome, Ok(None))
            {
                return true;
            }
        }
        false
    }

    /// The objects of a finished frame cannot be moved about, so nothing shows whether their addresses matter.
    fn has_moved_finished_frame(&self) -> bool {
        let position = self.suspect.0;
        let [before, after] = self.machines.each_ref().map(|machine| {
            let objects = machine.function(position).frame.objects.iter();
            let of_program = objects.filter(|object| object.kind != rllc_mir::StackObjectKind::SpillSlot);
            Vec::from_iter(of_program.map(|object| (object.offset, object.size)))
        });
        self.machines[0].is_laid_out(position) && before != after
    }

    /// Whether the later function's undefined bits can hold something that makes a difference.
    fn differs_with_junk(&mut self, led: &Led<'f>) -> bool {
        [false, true].into_iter().any(|junk| {
            self.machines[1].junk = Some(junk);
            let followed = self.follow(led, None, false);
            self.machines[1].junk = None;
            !followed.has_met_unknown
                && matches!(followed.outcome, Ok(Some(Difference { certainty: Certainty::Certain, .. })))
        })
    }

    /// Leaves out inputs and makes the others smaller, for as long as the functions surely differ.
    pub fn shrink(&mut self, mut best: Box<Refutation<'f>>) -> Box<Refutation<'f>> {
        let end = self.work + SHRINKING_WORK;
        let keeps = |bench: &mut Self, best: &mut Box<Refutation<'f>>, change: &dyn Fn(&mut Inputs)| {
            let mut inputs = best.inputs[0].clone();
            change(&mut inputs);
            if bench.work < end
                && inputs != best.inputs[0]
                && let Judged::Refuted(smaller) = bench.judge(inputs)
            {
                *best = smaller;
                return true;
            }
            false
        };
        keeps(self, &mut best, &|inputs| {
            inputs.0.retain(|input, given| {
                given.value != 0 || input.call == 0 && matches!(input.to, Destination::Register(..))
            });
        });
        let mut stride = best.inputs[0].0.len().next_power_of_two();
        while stride > 0 {
            let all = Vec::from_iter(best.inputs[0].0.keys().copied());
            for some in all.chunks(stride).rev() {
                keeps(self, &mut best, &|inputs| inputs.0.retain(|input, _| !some.contains(input)));
            }
            stride /= 2;
        }
        for (input, given) in best.inputs[0].0.clone() {
            let low_bits = [4, 8, 16, 32, 64].map(|bits| given.value & ((1 << bits) - 1));
            let pointers = [1, 2, 3].map(|number| number << 32);
            for value in
                [0, 1, 2].into_iter().chain(low_bits).chain(pointers).filter(|&value| value < given.value)
            {
                if keeps(self, &mut best, &|inputs| inputs.set(input, value)) {
                    break;
                }
            }
        }
        best
    }
}
