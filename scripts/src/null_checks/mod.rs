//! Compares `implicit-null-checks` with llc's, on generated functions.

mod functions;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use self::functions::Machine;
use crate::generating::Folder;
use crate::programs::{Compilers, output_of};
use crate::shares::report;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    compilers: Compilers,
    /// How many functions to generate for each target
    #[arg(long, value_name = "N", default_value = "1000")]
    count: u64,
    /// The seed of the first function
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Keep the inputs and both outputs in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

/// Runs the pass, keeps the output beside the input, and gives the text of each function.
fn transformed(program: &Path, input: &Path, ending: &str) -> Result<Vec<String>> {
    let flags = ["-run-pass=implicit-null-checks", "-verify-machineinstrs", "-o", "-"];
    let text = output_of(Command::new(program).args(flags).arg(input))?;
    fs::write(input.with_extension(ending), &text)?;
    Ok(text.split("\n---\nname:").skip(1).map(|function| function.trim().to_owned()).collect())
}

pub fn run(options: &Options) -> Result<()> {
    let files = Folder::new(options.keep.as_deref())?;
    let folder = files.path();
    let seeds = options.seed..options.seed.saturating_add(options.count);
    let mut all_agree = true;
    for machine in [Machine::X86, Machine::AArch64] {
        let input = folder.join(format!("{}.mir", machine.triple()));
        fs::write(&input, functions::file(machine, seeds.clone()))?;
        let reference = transformed(&options.compilers.llc, &input, "llc.mir")?;
        let ours = transformed(&options.compilers.rllc, &input, "rllc.mir")?;
        ensure!(reference.len() == ours.len(), "llc and rllc print different numbers of functions");
        for (claim, has_check) in [("made implicit by llc", true), ("left explicit by llc", false)] {
            let all = seeds.clone().zip(reference.iter().zip(&ours));
            let cases = all.filter(|(_, (theirs, _))| theirs.contains("FAULTING_OP") == has_check);
            let verdicts: Vec<_> =
                cases.map(|(seed, (theirs, ours))| (format!("f{seed}"), theirs == ours)).collect();
            ensure!(!verdicts.is_empty(), "no function is {claim}; raise --count");
            all_agree &= report(&format!("{}, {claim}, and printed alike", machine.triple()), verdicts);
        }
    }
    ensure!(all_agree, "some functions differ");
    Ok(())
}
