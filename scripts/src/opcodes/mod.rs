//! Runs each opcode that has semantics on a processor or under qemu, and compares what it does with the
//! interpreter.
//!
//! `cases` makes instructions of each opcode, `program` has llc emit them all into one program, `inputs` makes
//! the states that they start from, and `trials` runs both sides.

mod cases;
mod exceptions;
mod inputs;
mod platforms;
mod program;
mod trials;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use regex::Regex;
use rllc_mir::subtarget::Triple;
use rllc_targets::Subtargets;
use rllc_targets::semantics::Semantics;

use crate::programs::LLVM_FOLDER;
use exceptions::Exceptions;
use platforms::{PLATFORMS, Platform, State};

#[derive(clap::Args)]
pub struct Options {
    /// Only these targets, of aarch64, ppc, riscv and x86
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    target: Vec<String>,
    /// Only the opcodes whose names match
    #[arg(long, value_name = "REGEX", default_value = "")]
    only: Regex,
    /// How many choices of immediates to try for an opcode
    #[arg(long, value_name = "N", default_value_t = 16)]
    variants: usize,
    /// How many inputs each opcode gets, over all its variants
    #[arg(long, value_name = "N", default_value_t = 200)]
    inputs: usize,
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Name the opcodes that were not compared
    #[arg(long)]
    list: bool,
    /// The folder with LLVM's tools
    #[arg(long, value_name = "FOLDER", default_value = LLVM_FOLDER)]
    llvm: PathBuf,
}

/// What became of an opcode. Of several outcomes, the greatest counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    /// With the reason.
    LeftOut(&'static str),
    Agrees,
    /// With a description.
    Differs(String),
}

/// What all steps for one target need.
struct Job<'o> {
    options: &'o Options,
    platform: &'static Platform,
    subtargets: Subtargets,
    state: State,
    exceptions: Exceptions,
}

pub fn run(options: &Options) -> Result<()> {
    for name in &options.target {
        ensure!(PLATFORMS.iter().any(|platform| platform.name == name), "there is no target `{name}`");
    }
    let mut differences = 0;
    for platform in &PLATFORMS {
        if options.target.is_empty() || options.target.iter().any(|name| name == platform.name) {
            differences += compare(options, platform).with_context(|| platform.name)?;
        }
    }
    ensure!(differences == 0, "{differences} opcodes differ");
    Ok(())
}

/// Prints a target's results, and gives the number of opcodes that differ.
fn compare(options: &Options, platform: &'static Platform) -> Result<usize> {
    let subtargets = Subtargets::new(Triple::new(platform.triple), platform.cpu, platform.features)
        .context("the triple is unknown")?;
    let subtarget = subtargets.base();
    let (facts, semantics) = (subtarget.facts(), Semantics::new(&subtarget));
    let job = Job {
        options,
        platform,
        subtargets,
        state: State::new(platform, facts),
        exceptions: Exceptions::of(platform.name),
    };
    let is_wanted = |name| semantics.has_rule(name) && options.only.is_match(name);
    let opcodes: Vec<_> = facts
        .opcodes()
        .filter(|&opcode| cases::is_own(facts, opcode) && is_wanted(facts.opcode_name(opcode)))
        .collect();

    let made: Vec<_> = opcodes.par_iter().map(|&opcode| cases::of(&job, opcode)).collect();
    let (mut outcomes, mut cases) = (BTreeMap::new(), Vec::new());
    for (&opcode, made) in opcodes.iter().zip(made) {
        let reason = made.as_ref().err().copied().unwrap_or("that llc does not emit as they stand");
        outcomes.insert(facts.opcode_name(opcode), Outcome::LeftOut(reason));
        cases.extend(made.unwrap_or_default());
    }
    let folder = tempfile::tempdir()?;
    let (program, cases) = program::build(&job, cases, folder.path())?;
    let (found, runs) = trials::run(&job, &program, &cases)?;
    outcomes.extend(found);

    let (mut agreeing, mut differing, mut left_out) = (0, 0, BTreeMap::<_, Vec<_>>::new());
    for (&name, outcome) in &outcomes {
        match outcome {
            Outcome::Agrees => agreeing += 1,
            Outcome::Differs(description) => {
                println!("{description}");
                differing += 1;
            }
            Outcome::LeftOut(reason) => left_out.entry(reason).or_default().push(name),
        }
    }
    let (name, total) = (platform.name, outcomes.len());
    println!(
        "{name}: of {total} opcodes with semantics, {agreeing} agree and {differing} differ, in {runs} runs"
    );
    for (reason, names) in left_out {
        let list = if options.list { format!(": {}", names.join(" ")) } else { String::new() };
        println!("  left out: {} {reason}{list}", names.len());
    }
    ensure!(agreeing + differing > 0, "no opcode was compared");
    Ok(differing)
}
