//! Whole processes, timed: rllc against llc, and rllc against itself on growing inputs.

mod gpu_branches;
mod riscv_accesses;
mod scale;
mod workloads;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
pub use scale::{ScaleOptions, scale};
use wait4::Wait4;

use crate::corpus::Corpus;
use crate::programs::{LLC, RLLC};

#[derive(clap::Args)]
pub struct Options {
    /// The pass to run, or none
    #[arg(long, default_value = "machine-sink")]
    pass: String,
    /// Sum over the files, a process each, as a test suite runs them
    #[arg(long)]
    together: bool,
    /// rllc's threads [default: one a core]
    #[arg(long, value_name = "N")]
    jobs: Option<usize>,
    #[arg(long, value_name = "PATH", default_value = RLLC)]
    rllc: PathBuf,
    #[arg(long, value_name = "PATH", default_value = LLC)]
    llc: PathBuf,
    #[command(flatten)]
    corpus: Corpus,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    wall_seconds: f64,
    cpu_seconds: f64,
    peak_mib: u64,
}

/// Runs a command to its end, and gives its exit status if it had one.
fn measure(command: &mut Command) -> Result<(Cost, Option<i32>)> {
    let started = Instant::now();
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .with_context(|| format!("{command:?}"))?;
    let used = child.wait4()?;
    let (wall_seconds, cpu_seconds) =
        (started.elapsed().as_secs_f64(), (used.rusage.utime + used.rusage.stime).as_secs_f64());
    Ok((Cost { wall_seconds, cpu_seconds, peak_mib: used.rusage.maxrss >> 20 }, used.status.code()))
}

fn total(program: &Path, flags: &[String], files: &[PathBuf]) -> Result<Cost> {
    files.iter().try_fold(Cost::default(), |sum, file| {
        let (cost, status) = measure(Command::new(program).args(flags).arg(file).args(["-o", "-"]))?;
        ensure!(status == Some(0), "{} fails on {}", program.display(), file.display());
        Ok(Cost {
            wall_seconds: sum.wall_seconds + cost.wall_seconds,
            peak_mib: sum.peak_mib.max(cost.peak_mib),
            ..sum
        })
    })
}

/// Runs the two in turn, three times, and prints the pair with the median ratio. Each file's IR names its target.
pub fn compare(options: &Options) -> Result<()> {
    let files = options.corpus.files()?;
    let theirs = vec![format!("-run-pass={}", options.pass)];
    let ours: Vec<String> =
        theirs.iter().cloned().chain(options.jobs.map(|jobs| format!("-j{jobs}"))).collect();
    for group in files.chunks(if options.together { files.len() } else { 1 }) {
        let ratio = |(llc, rllc): &(Cost, Cost)| llc.wall_seconds / rllc.wall_seconds;
        let pair = |_| Ok((total(&options.llc, &theirs, group)?, total(&options.rllc, &ours, group)?));
        let mut pairs = (0..3).map(pair).collect::<Result<Vec<_>>>()?;
        pairs.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
        let (llc, rllc) = pairs[1];
        let label =
            if let [file] = group { file.display().to_string() } else { format!("{} files", group.len()) };
        println!(
            "{:6.1}x  llc {:.3} s, {} MiB; rllc {:.3} s, {} MiB  {label}",
            ratio(&pairs[1]),
            llc.wall_seconds,
            llc.peak_mib,
            rllc.wall_seconds,
            rllc.peak_mib
        );
    }
    Ok(())
}
