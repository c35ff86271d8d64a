//! Runs the cases in the interpreter and in the program, and compares each bit that the interpreter defines.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Instr, RegOperand};
use rllc_passes::run::{Bits, Isolated, Machine, Settings, StopKind, Value};
use rllc_targets::semantics::RegisterRef;

use super::cases::Case;
use super::exceptions::Values;
use super::inputs::{self, Input};
use super::platforms::MEMORY_ADDRESS;
use super::{Job, Outcome};

/// One process runs about so many trials, which bounds the memory that they take.
const TRIALS_PER_PROCESS: usize = 100_000;
const SIGILL: u64 = 4;

const NO_RESULT: Outcome = Outcome::LeftOut("that had no defined result on any input");

/// An input, and what the interpreter makes of it.
struct Trial {
    case: usize,
    input: Input,
    traps: bool,
    expected: Vec<u8>,
    /// The bits of `expected` that are defined.
    defined: Vec<u8>,
    /// Whether the instruction's explicit results, if it has any, have a defined bit.
    is_telling: bool,
}

/// The outcome for each opcode of the cases, and the number of runs that were compared.
pub fn run(
    job: &Job<'_>,
    program: &Path,
    cases: &[Case],
) -> Result<(BTreeMap<&'static str, Outcome>, usize)> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for case in cases {
        *counts.entry(case.opcode).or_default() += 1;
    }
    let mut outcomes: BTreeMap<_, _> = cases.iter().map(|case| (case.opcode, NO_RESULT)).collect();
    let (numbers, mut runs) = (Vec::from_iter(0..cases.len()), 0);
    for batch in numbers.chunks((TRIALS_PER_PROCESS / job.options.inputs.max(1)).max(1)) {
        let interpreted = batch.par_iter().map(|&number| {
            interpret(job, &cases[number], number, job.options.inputs.div_ceil(counts[cases[number].opcode]))
        });
        let trials: Vec<Trial> = interpreted.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let records = execute(job, program, &trials)?;
        for (trial, record) in trials.iter().zip(records.chunks(8 + job.state.memory.end)) {
            let (signal, found) = (u64::from_le_bytes(record[..8].try_into()?), &record[8..]);
            let (case, known) =
                (&cases[trial.case], outcomes.entry(cases[trial.case].opcode).or_insert(NO_RESULT));
            let outcome = judge(job, case, trial, signal, found);
            runs += usize::from(!matches!(outcome, Outcome::LeftOut(_)));
            if outcome > *known && !matches!(known, Outcome::Differs(_)) {
                *known = outcome;
            }
        }
    }
    Ok((outcomes, runs))
}

/// The trials of a case. One with undefined behaviour, such as a stray access, is left out.
fn interpret(job: &Job<'_>, case: &Case, number: usize, count: usize) -> Result<Vec<Trial>> {
    let functions = [case.function(job).context("a case no longer parses")?];
    let instr = functions[0].instrs().next().context("a case has no instruction")?;
    let touches_memory = instr.opcode_flags().intersects(OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE)
        || instr.mem_access().is_ok();
    let (mut machine, state) = (Machine::new(&functions, Settings::default()), &job.state);
    let (mut rng, mut trials) = (Rng::with_seed(!job.options.seed << 32 | number as u64), Vec::new());
    let exception = job.exceptions.test_for(case.opcode);
    for _ in 0..count {
        let input = inputs::made_up(job, instr, &mut rng);
        machine.reset();
        set_registers(job, &mut machine, &input.bytes);
        let memory = || (MEMORY_ADDRESS..).zip(state.memory.clone()).filter(|_| touches_memory);
        for (address, at) in memory() {
            machine.poke(address, Bits::defined(input.bytes[at].into()));
        }
        let sources: Vec<u128> = instr
            .uses()
            .filter(|used| !used.is_implicit())
            .map(|used| low_bits(&mut machine, used))
            .collect();
        let traps = match machine.run(0, &mut Isolated) {
            Ok(_) => false,
            Err(stop) if stop.kind == StopKind::Trap => true,
            Err(_) => continue,
        };
        if let Some(is_excepted) = exception {
            let result = instr.defs().next().map(|def| low_bits(&mut machine, def));
            let source = sources.last().copied().unwrap_or_default();
            if is_excepted(&Values { source, is_unchanged: result == sources.first().copied() }) {
                continue;
            }
        }

        let (mut expected, mut defined) = (input.bytes.clone(), vec![0; state.memory.end]);
        defined[state.memory.clone()].fill(0xff);
        for (address, at) in memory() {
            let byte = machine.peek(address).context("the memory is gone")?;
            (expected[at], defined[at]) = (byte.value as u8, !byte.undefined as u8);
        }
        for field in &state.fields {
            let value = machine.read(RegisterRef::whole(field.reg)).context("a register is unknown")?;
            for start in field.bytes.clone().step_by(16) {
                let (bits, length) =
                    (value.field(8 * (start - field.bytes.start) as u32, 128), field.bytes.len().min(16));
                let known = !bits.undefined & field.flags.map_or(u128::MAX, u128::from);
                expected[start..start + length].copy_from_slice(&bits.value.to_le_bytes()[..length]);
                defined[start..start + length].copy_from_slice(&known.to_le_bytes()[..length]);
            }
        }
        let is_telling = has_defined_result(&mut machine, instr);
        trials.push(Trial { case: number, input, traps, expected, defined, is_telling });
    }
    Ok(trials)
}

fn set_registers(job: &Job<'_>, machine: &mut Machine<'_>, bytes: &[u8]) {
    for field in &job.state.fields {
        let mut value = Value::new(8 * field.bytes.len() as u32, Bits::default());
        for (chunk, offset) in bytes[field.bytes.clone()].chunks(16).zip((0..).step_by(128)) {
            let mut padded = [0; 16];
            padded[..chunk.len()].copy_from_slice(chunk);
            value.set_field(offset, 128, Bits::defined(u128::from_le_bytes(padded)));
        }
        machine.write(RegisterRef::whole(field.reg), &value);
    }
}

fn low_bits(machine: &mut Machine<'_>, operand: RegOperand) -> u128 {
    machine.read(operand.into()).map_or(0, |value| value.field(0, 128).value)
}

fn has_defined_result(machine: &mut Machine<'_>, instr: Instr<'_>) -> bool {
    let mut results = instr.defs().filter(|def| !def.is_implicit()).peekable();
    results.peek().is_none()
        || results
            .filter_map(|def| machine.read(def.into()))
            .any(|value| value.field(0, 128).undefined != u128::MAX)
}

/// The program's record for each trial.
fn execute(job: &Job<'_>, program: &Path, trials: &[Trial]) -> Result<Vec<u8>> {
    let (file, mut records) = (program.with_extension("in"), Vec::new());
    for trial in trials {
        records.extend((trial.case as u64).to_le_bytes());
        records.extend(&trial.input.bytes);
    }
    std::fs::write(&file, &records)?;
    let mut command = Command::new(program);
    if job.platform.host != std::env::consts::ARCH {
        command = Command::new(job.platform.emulator[0]);
        command.args(&job.platform.emulator[1..]).arg(program);
    }
    let output = command.stdin(File::open(&file)?).output();
    let output = output.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.stdout.len() == records.len(),
        "the program has ended early, with {}: {complaint}",
        output.status
    );
    Ok(output.stdout)
}

fn judge(job: &Job<'_>, case: &Case, trial: &Trial, signal: u64, found: &[u8]) -> Outcome {
    let differs = |bytes: &std::ops::Range<usize>| {
        bytes.clone().any(|at| (found[at] ^ trial.expected[at]) & trial.defined[at] != 0)
    };
    let mut description = format!("{}\n", case.line);
    match (trial.traps, signal) {
        (true, 0) => description += "  only the interpreter traps\n",
        (true, _) => return Outcome::Agrees,
        (false, SIGILL) => return Outcome::LeftOut("that the processor or the emulator lacks"),
        // The tables do not model every need for alignment.
        (false, 1..) if trial.input.is_misaligned => return NO_RESULT,
        (false, 1..) => description += &format!("  only the processor traps, with signal {signal}\n"),
        (false, 0) if differs(&(0..found.len())) => {}
        (false, 0) => return if trial.is_telling { Outcome::Agrees } else { NO_RESULT },
    }

    let facts = job.subtargets.base().facts();
    let mentioned = case.line.split(['$', ',', ' ']).filter_map(|word| facts.find_reg(word));
    let registers = job.state.fields.iter().map(|field| {
        (field.name, field.bytes.clone(), mentioned.clone().any(|reg| facts.regs_overlap(reg, field.reg)))
    });
    let has_access =
        case.function(job).is_some_and(|function| function.instrs().any(|instr| instr.mem_access().is_ok()));
    for (name, bytes, is_used) in registers.chain([("memory", job.state.memory.clone(), has_access)]) {
        let hex = |all: &[u8]| {
            all[bytes.clone()].iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>()
        };
        if is_used {
            let _ = writeln!(description, "  {name:>7} was {}", hex(&trial.input.bytes));
        }
        if signal == 0 && !trial.traps && differs(&bytes) {
            let _ = writeln!(
                description,
                "  {name:>7} is  {}\n    we have   {}",
                hex(found),
                hex(&trial.expected)
            );
        }
    }
    Outcome::Differs(description.trim_end().to_owned())
}
