//! Times `rmir mca` against llvm-mca.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::{Case, Programs, plan_for};
use crate::programs::output_of;

const TIMED_RUNS: usize = 5;

#[derive(clap::Args)]
pub struct BenchOptions {
    /// Files of one block each, with -mtriple and -mcpu in the first line
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[arg(long, value_name = "N", default_value = "10000")]
    iterations: u32,
    /// Fail if rmir is not this many times faster on every file
    #[arg(long, value_name = "FACTOR", default_value = "5")]
    min: f64,
    #[command(flatten)]
    programs: Programs,
}

/// The seconds of the fastest of several runs, and the line of the report that has the cycles.
fn time(command: &mut Command) -> Result<(f64, String)> {
    let (mut fastest, mut report) = (f64::MAX, String::new());
    for _ in 0..TIMED_RUNS {
        let start = Instant::now();
        report = output_of(command)?;
        fastest = fastest.min(start.elapsed().as_secs_f64());
    }
    let cycles =
        report.lines().find_map(|line| line.strip_prefix("Total Cycles:")).context("a report has cycles")?;
    Ok((fastest, cycles.trim().to_owned()))
}

pub fn bench(options: &BenchOptions) -> Result<()> {
    let (programs, iterations) = (&options.programs, format!("--iterations={}", options.iterations));
    let mut lowest = f64::MAX;
    println!("{:<24} {:<12} {:>9} {:>9} {:>6}  cycles", "file", "CPU", "rmir", "llvm-mca", "factor");
    for path in &options.files {
        let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
        let flag = |name: &str| {
            text.split_whitespace().find_map(|word| word.strip_prefix(name)).unwrap_or("").to_owned()
        };
        let case =
            Case { path: path.clone(), triple: flag("-mtriple="), cpu: flag("-mcpu="), ..Case::default() };
        let plan =
            plan_for(&case.triple).with_context(|| format!("llvm-mca cannot take {}", path.display()))?;
        let [(_, code)] = &case.assembly(programs, &plan)?[..] else {
            bail!("{} is not one block", path.display())
        };
        let assembly = tempfile::NamedTempFile::new()?;
        fs::write(&assembly, code)?;
        let (ours, cycles) =
            time(case.command(&programs.rmir, &["mca", &iterations], &case.cpu, "").arg(path))?;
        let (theirs, expected) =
            time(case.command(&programs.llvm_mca, &[&iterations], &case.cpu, "").arg(assembly.path()))?;
        let (name, factor) = (path.file_stem().unwrap_or_default().display(), theirs / ours);
        let [ours, theirs] = [ours, theirs].map(|seconds| format!("{:.1} ms", 1000.0 * seconds));
        println!(
            "{:<24} {:<12} {ours:>9} {theirs:>9} {factor:>6.1}  {cycles} and {expected}",
            name.to_string(),
            case.cpu
        );
        lowest = lowest.min(factor);
    }
    ensure!(lowest >= options.min, "rmir is only {lowest:.1} times faster on one file");
    Ok(())
}
