//! How time and memory grow with the input, for every pass and for the commands that review MIR.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValuesParser;

use super::workloads::{self, Workload};
use super::{Cost, gpu_branches, measure, riscv_accesses};

/// Ten times the input may cost this many times as much: n log n, with room for caches.
const ALLOWED_GROWTH: f64 = 25.0;
/// Below this, start-up and noise outweigh the work.
const NEGLIGIBLE_SECONDS: f64 = 0.01;
const IN_SSA_FORM: [&str; 10] = [
    "none",
    "machine-sink",
    "machine-cse",
    "machine-gvn-sink",
    "early-machinelicm",
    "dead-mi-elimination",
    "opt-phis",
    "phi-node-elimination",
    "machine-scheduler",
    "print-machine-uniformity",
];
const AFTER_ALLOCATION: [&str; 7] = [
    "machinelicm",
    "postra-machine-sink",
    "postmisched",
    "machine-cp",
    "implicit-null-checks",
    "aarch64-ldst-opt",
    riscv_accesses::PASS,
];
const REVIEWS: [&str; 8] = ["diff", "diff-html", "check", "trace", "cfg", "cfg-html", "fmt", "fmt-simplify"];
const DAG: &str = "dag";
const CHECK_DAG: &str = "check-dag";

fn jobs() -> impl Iterator<Item = &'static str> {
    IN_SSA_FORM.into_iter().chain(AFTER_ALLOCATION).chain(REVIEWS).chain([DAG, CHECK_DAG, gpu_branches::PASS])
}

fn applies(job: &str, workload: Workload) -> bool {
    use Workload::{EqualLines, JoinWidth, LoopDepth, PhiWidth, SinkDistance};
    match job {
        // Only this workload has CHECK lines.
        CHECK_DAG => matches!(workload, EqualLines),
        gpu_branches::PASS => gpu_branches::applies(workload),
        // These give work only to one pass.
        _ if matches!(workload, Workload::Loops) => job.ends_with("machinelicm"),
        _ if matches!(workload, Workload::Copies) => job == "machine-cp",
        _ if matches!(workload, Workload::NullChecks) => job == "implicit-null-checks",
        _ if matches!(workload, Workload::Phis) => matches!(job, "opt-phis" | "phi-node-elimination"),
        // These reach the cap on liveness, and `rmir dag` then refuses the function.
        DAG => !matches!(workload, LoopDepth | PhiWidth | JoinWidth | SinkDistance),
        riscv_accesses::PASS => riscv_accesses::applies(workload),
        _ => true,
    }
}

#[derive(clap::Args)]
pub struct ScaleOptions {
    /// The usual size; 10 and 100 times it are measured too
    #[arg(long, default_value_t = 300)]
    size: usize,
    /// Only these workloads
    #[arg(long, alias = "shape", value_delimiter = ',')]
    workload: Vec<Workload>,
    /// Only these passes and commands
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(jobs()))]
    only: Vec<String>,
    /// The folder that holds rllc and rmir
    #[arg(long, value_name = "FOLDER", default_value = "target/release")]
    bin: PathBuf,
    /// Keep the generated files in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

fn cost(options: &ScaleOptions, folder: &Path, job: &str, workload: Workload, size: usize) -> Result<Cost> {
    let allocated = AFTER_ALLOCATION.contains(&job);
    let stem = folder.join(format!("{workload:?}-{size}{}", if allocated { "-allocated" } else { "" }));
    let [input, sunk, log] = ["mir", "sunk.mir", "log"].map(|ending| stem.with_extension(ending));
    workloads::write(&input, workload, size, allocated)?;
    let rllc = |pass: &str| {
        let mut command = Command::new(options.bin.join("rllc"));
        command.args(["-mtriple=aarch64", "-j1", "-run-pass", pass]).arg(&input);
        command
    };
    let rmir = |words: &[&str], files: &[&PathBuf]| {
        let mut command = Command::new(options.bin.join("rmir"));
        command.args(words).args(files);
        command
    };
    if REVIEWS.contains(&job) {
        // A child's peak memory starts at this process's, so the log must not pass through here.
        let mut sink = rllc("machine-sink");
        sink.args(["-print-before-all", "-print-after-all", "-o"]).arg(&sunk).stderr(File::create(&log)?);
        ensure!(sink.status()?.success(), "{sink:?} fails");
    }
    let mut command = match job {
        "diff" => rmir(&["diff"], &[&input, &sunk]),
        "diff-html" => rmir(&["diff", "--html"], &[&input, &sunk]),
        "check" => rmir(&["check", "-mtriple=aarch64"], &[&input, &sunk]),
        "trace" => rmir(&["trace"], &[&log]),
        "cfg" => rmir(&["cfg"], &[&input]),
        "cfg-html" => rmir(&["cfg", "--html"], &[&input]),
        "fmt" => rmir(&["fmt"], &[&input]),
        "fmt-simplify" => rmir(&["fmt", "--simplify", "--renumber"], &[&sunk]),
        DAG => rmir(&["dag", "-mtriple=aarch64"], &[&input]),
        CHECK_DAG => {
            let checks = stem.with_extension("checks");
            workloads::write_checks(&checks, size)?;
            rmir(&["filecheck", "--input-file"], &[&input, &checks])
        }
        riscv_accesses::PASS => {
            riscv_accesses::write(&input, workload, size)?;
            let mut command = Command::new(options.bin.join("rllc"));
            command.args(riscv_accesses::FLAGS).args(["-j1", "-run-pass", job]).arg(&input);
            command
        }
        gpu_branches::PASS => {
            gpu_branches::write(&input, workload, size)?;
            let mut command = Command::new(options.bin.join("rllc"));
            command.args(gpu_branches::FLAGS).args(["-j1", "-run-pass", job]).arg(&input);
            command
        }
        pass => rllc(pass),
    };
    let (cost, status) = measure(&mut command)?;
    // `diff` may find a difference, and `check` may leave the question open.
    let is_answer =
        matches!((job, status), (_, Some(0)) | ("diff" | "diff-html", Some(1)) | ("check", Some(3)));
    ensure!(is_answer, "{command:?} ends with {status:?}");
    Ok(cost)
}

/// Prints CPU time and peak memory at three sizes, and fails if the last step grows too fast.
pub fn scale(options: &ScaleOptions) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = options.keep.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(folder)?;
    let workloads = if options.workload.is_empty() { Workload::value_variants() } else { &options.workload };
    let mut too_steep = 0;
    for job in jobs().filter(|job| options.only.is_empty() || options.only.iter().any(|only| only == job)) {
        for &workload in workloads.iter().filter(|&&workload| applies(job, workload)) {
            let at = |times: usize| cost(options, folder, job, workload, options.size * times);
            let costs = [at(1)?, at(10)?, at(100)?];
            let growth = costs[2].cpu_seconds / costs[1].cpu_seconds.max(NEGLIGIBLE_SECONDS);
            let cells =
                costs.map(|cost| format!("{:7.3} s {:4} MiB", cost.cpu_seconds, cost.peak_mib)).join(" ");
            let mark = if growth > ALLOWED_GROWTH { "  TOO STEEP" } else { "" };
            too_steep += usize::from(growth > ALLOWED_GROWTH);
            println!("{job:25} {:13} {cells} {growth:5.1}x{mark}", format!("{workload:?}"));
        }
    }
    ensure!(too_steep == 0, "{too_steep} rows grow more than {ALLOWED_GROWTH} times for 10 times the input");
    Ok(())
}
