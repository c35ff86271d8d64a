//! The reader, the verifier, every pass and the printer, together and on all seven targets.

mod checker;
mod direct_path;
mod editing;
mod errors;
mod functions;
mod layers;
mod pairs;
mod properties;
mod published;
mod text;

use rllc_mir::subtarget::Triple;
use rllc_mir::{Diagnostic, MachineFunction, MirFile, Source};
use rllc_targets::Subtargets;

/// Reads and verifies a file. `target` is a triple, and optionally a CPU after a space.
fn read(target: &str, text: &str) -> Result<Vec<MachineFunction>, Vec<Diagnostic>> {
    let (triple, cpu) = target.split_once(' ').unwrap_or((target, ""));
    let file = MirFile::new(Source::new("test.mir", text)).map_err(|error| vec![error])?;
    let functions = file.read_functions(&Subtargets::new(Triple::new(triple), cpu, "").unwrap())?;
    functions.iter().try_for_each(rllc_passes::verify).map(|()| functions)
}

/// A file with one function, given its keys and its body, in which ` / ` separates lines.
fn file(keys: &str, body: &str) -> String {
    let lines: String = body.split(" / ").flat_map(str::lines).map(|line| format!("  {line}\n")).collect();
    format!("---\nname: f\ntracksRegLiveness: true\n{keys}\nbody: |\n{lines}...\n")
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(22);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
