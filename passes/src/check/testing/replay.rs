//! Runs one function on given inputs as a test does, and tells what the world outside sees.

use std::ops::ControlFlow;

use rllc_mir::{Instr, MachineFunction};

use super::inputs::Inputs;
use super::lead::Lead;
use super::record::{Event, Handover, Record, Word, defined_width, describe_spot, show};
use super::subject::{Scope, Subject};
use super::supply::Supply;
use crate::simulate::run::{Limits, Machine, Settings, Step, Stop};

/// Something that a run does, such as a call, with the values that go with it.
#[derive(Clone, Debug)]
pub struct Observation<'f> {
    pub instr: Instr<'f>,
    /// The predicate of a sentence, such as "returns".
    pub action: String,
    /// Each place with its value.
    pub values: Vec<(String, String)>,
}

/// What came of a [`replay`].
#[derive(Clone, Debug)]
pub struct Replayed<'f> {
    pub observations: Vec<Observation<'f>>,
    pub stop: Option<Stop<'f>>,
    pub steps: u64,
}

/// Runs the function at a position. `trace` hears of each instruction.
pub fn replay<'f>(
    functions: &'f [MachineFunction],
    position: usize,
    (scope, inputs): (Scope, Inputs),
    limits: Limits,
    trace: Option<&mut dyn FnMut(Step<'f>) -> ControlFlow<()>>,
) -> Replayed<'f> {
    let subject = Subject::new(&functions[position], position, scope);
    let mut settings = Settings {
        limits,
        has_open_globals: scope == Scope::Function,
        has_one_nan: true,
        ..Settings::default()
    };
    if trace.is_some() {
        settings.reported = Some(|_| true);
    }
    let mut machine = Machine::new(functions, settings);
    machine.watch((scope == Scope::Function).then_some(position));
    let mut lead = Lead::new(Supply::new(&subject, inputs, None));
    lead.is_replay = true;
    lead.trace = trace.map(|trace| trace as &mut dyn FnMut(Step<'f>) -> ControlFlow<()>);
    let stop = lead.run(&mut machine).err();

    let record = &lead.record;
    let observe = |event: &Event<'f>| {
        let values = match event {
            Event::Call(call) => values(&subject, &machine, record, &call.handover),
            Event::Return(_, handover) => values(&subject, &machine, record, handover),
            Event::Ordered(access, _) => Vec::from_iter(
                access.value.map(|bits| ("the value".to_owned(), show(bits, 8 * access.bytes as u32))),
            ),
            Event::Barrier(..) | Event::Trap(_) => Vec::new(),
        };
        Observation { instr: event.instr(), action: event.describe(&machine), values }
    };
    Replayed { observations: record.events.iter().map(observe).collect(), stop, steps: machine.steps() }
}

fn values<'f>(
    subject: &Subject<'f>,
    machine: &Machine<'f>,
    record: &Record<'f>,
    handover: &Handover<'f>,
) -> Vec<(String, String)> {
    let describe = |word: &Word<'f>| {
        let value = show(word.bits, defined_width(word.bits, word.width));
        (describe_spot(subject.function, machine, record, word.spot), value)
    };
    handover.words.iter().map(describe).collect()
}
