//! Compares `rmir mca` with llvm-mca: total cycles on real blocks, and speed.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use serde_json::Value;

use crate::corpus::Corpus;

/// Two counts agree if they differ by no more than this share of llvm-mca's.
const TOLERANCE: f64 = 0.02;

#[derive(clap::Args)]
struct Programs {
    /// The rmir to measure
    #[arg(long, value_name = "PATH", default_value = "target/release/rmir")]
    rmir: PathBuf,
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
    #[arg(long, value_name = "PATH", default_value = "llvm-mca-22")]
    llvm_mca: PathBuf,
}

#[derive(clap::Args)]
pub struct CompareOptions {
    /// Files whose code is final: they stand just before stackmap-liveness
    #[command(flatten)]
    corpus: Corpus,
    /// A table with the columns path, stage, triple, cpu and features. Only its files of the stage `late`
    /// are taken. Without it, each file needs a triple in its IR
    #[arg(long, value_name = "TSV")]
    manifest: Option<PathBuf>,
    /// The most blocks to take from one file
    #[arg(long, value_name = "N", default_value = "20")]
    blocks: usize,
    /// Leave out blocks with fewer instructions
    #[arg(long, value_name = "N", default_value = "3")]
    min_size: u64,
    /// Fail if a smaller percentage of the blocks agrees
    #[arg(long, value_name = "PERCENT", default_value = "90")]
    min: f64,
    #[command(flatten)]
    programs: Programs,
}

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

/// A file, and the flags that it was made with.
#[derive(Clone, Default)]
struct Case {
    path: PathBuf,
    triple: String,
    cpu: String,
    features: String,
}

/// How a target is compared.
struct Plan {
    /// The name of the pass that prints assembly, so that no other pass changes the code.
    printer: &'static str,
    /// In-order and out-of-order CPUs; none if code runs only on the CPU that it was made for.
    cpus: &'static [&'static str],
    /// What llvm-mca needs in order to read any instruction on any of those.
    features: &'static str,
}

fn plan_for(triple: &str) -> Option<Plan> {
    const RISCV: &str = "+m,+a,+f,+d,+zfh,+zba,+zbb,+zbc,+zbs";
    let (printer, cpus, features): (_, &[_], _) = match triple.split('-').next()? {
        "aarch64" | "aarch64_be" | "arm64" => {
            ("aarch64-asm-printer", &["cortex-a55", "cortex-a510", "neoverse-n1", "neoverse-v2"], "+all")
        }
        "x86_64" | "i386" | "i686" => ("x86-asm-printer", &["atom", "btver2", "skylake", "znver3"], ""),
        "riscv64" => ("riscv-asm-printer", &["sifive-u74", "sifive-p450"], RISCV),
        "riscv32" => ("riscv-asm-printer", &["sifive-e76"], RISCV),
        arch if arch.starts_with("p") && !triple.contains("aix") => {
            ("ppc-linux-asm-printer", &["pwr9", "pwr10"], "")
        }
        "amdgcn" => ("amdgpu-asm-printer", &[], ""),
        _ => return None,
    };
    Some(Plan { printer, cpus, features })
}

fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{program}: {}",
        complaint.lines().find(|it| it.contains("error")).unwrap_or("failed")
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The numbers in each function's block labels, in order. llc's assembly numbers blocks by position.
fn block_labels(mir: &str) -> BTreeMap<&str, Vec<&str>> {
    let (mut labels, mut function) = (BTreeMap::<_, Vec<_>>::new(), "");
    for line in mir.lines() {
        if let Some(name) = line.strip_prefix("name:") {
            function = name.trim().trim_matches(['\'', '"']);
        } else if let Some(label) = line.strip_prefix("  bb.").filter(|_| !function.is_empty()) {
            labels.entry(function).or_default().extend(label.split(|c: char| !c.is_ascii_digit()).next());
        }
    }
    labels
}

impl Case {
    fn command(&self, program: &Path, first: &[&str], cpu: &str, more_features: &str) -> Command {
        let features = [self.features.as_str(), more_features].join(",");
        let mut command = Command::new(program);
        command.args(first).arg(format!("-mtriple={}", self.triple));
        command.args((!cpu.is_empty()).then(|| format!("-mcpu={cpu}")));
        command.args((features != ",").then(|| format!("-mattr={}", features.trim_matches(','))));
        command
    }

    /// Each block's name as rmir gives it, with its instructions as llc prints them.
    fn assembly(&self, programs: &Programs, plan: &Plan) -> Result<Vec<(String, String)>> {
        let start = format!("-start-before={}", plan.printer);
        let text =
            output_of(self.command(&programs.llc, &[&start, "-o", "-"], &self.cpu, "").arg(&self.path))?;
        let mir = fs::read_to_string(&self.path)?;
        let labels = block_labels(&mir);
        let (mut blocks, mut function) = (Vec::<(String, String)>::new(), "");
        for line in text.lines() {
            let label = line.split_once(':').map_or("", |(label, _)| label);
            let number =
                label.split_once("%bb.").or(label.contains("BB").then(|| label.rsplit_once('_')).flatten());
            if let Some((_, name)) = line.split_once("-- Begin function ") {
                function = name;
            } else if let Some((_, number)) =
                number.filter(|(_, it)| !line.starts_with('\t') && it.parse::<u32>().is_ok())
            {
                let label = number.parse().ok().and_then(|at: usize| labels.get(function)?.get(at));
                blocks.push((format!("{function}:bb.{}", label.copied().unwrap_or("?")), String::new()));
            } else if line.strip_prefix('\t').is_some_and(|code| code.starts_with(char::is_alphabetic))
                && let Some((_, code)) = blocks.last_mut()
            {
                code.extend([line, "\n"]);
            }
        }
        Ok(blocks)
    }
}

/// The instructions and the cycles of each region of a report.
fn totals(report: &str) -> Result<BTreeMap<String, (u64, u64)>> {
    let report: Value = serde_json::from_str(report)?;
    let regions = report["CodeRegions"].as_array().context("a report has regions")?;
    let total = |region: &Value| {
        let figure = |key: &str| region["SummaryView"][key].as_u64();
        Some((
            region["Name"].as_str()?.to_owned(),
            (figure("Instructions")? / figure("Iterations")?, figure("TotalCycles")?),
        ))
    };
    Ok(regions.iter().filter_map(total).collect())
}

#[derive(Clone, Copy, Default)]
struct Tally {
    /// llvm-mca saw another number of instructions than the block has.
    changed: usize,
    compared: usize,
    agreeing: usize,
    exact: usize,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.changed += other.changed;
        self.compared += other.compared;
        self.agreeing += other.agreeing;
        self.exact += other.exact;
    }

    fn percent(self, count: usize) -> f64 {
        100.0 * count as f64 / self.compared.max(1) as f64
    }
}

/// A file's tally for each CPU. A file that LLVM cannot take has none; one that rmir cannot take is an error.
fn compare_file(case: &Case, options: &CompareOptions) -> Result<Vec<(String, Tally)>> {
    let Some(plan) = plan_for(&case.triple) else { return Ok(Vec::new()) };
    let Ok(mut blocks) = case.assembly(&options.programs, &plan) else { return Ok(Vec::new()) };
    blocks.retain(|(_, code)| code.lines().count() as u64 >= options.min_size);
    let step = blocks.len().div_ceil(options.blocks.max(1)).max(1);
    let blocks: Vec<_> = blocks.into_iter().step_by(step).collect();
    let assembly = tempfile::NamedTempFile::new()?;
    // `#` starts a comment at the start of a line on every target.
    let marked = blocks.iter().map(|(name, code)| format!("# LLVM-MCA-BEGIN {name}\n{code}# LLVM-MCA-END\n"));
    fs::write(&assembly, marked.collect::<String>())?;

    let mut tallies = Vec::new();
    let own = [case.cpu.as_str()];
    for &cpu in if plan.cpus.is_empty() { &own } else { plan.cpus } {
        let views = ["--json", "--instruction-info=false", "--resource-pressure=false"];
        let mut llvm = case.command(&options.programs.llvm_mca, &views, cpu, plan.features);
        let theirs = output_of(llvm.arg("--skip-unsupported-instructions=any").arg(assembly.path()));
        let Ok(theirs) = theirs.and_then(|report| totals(&report)) else { continue };
        let mut rmir = case.command(&options.programs.rmir, &["mca"], cpu, "");
        let ours =
            output_of(rmir.args(views).arg(&case.path)).with_context(|| case.path.display().to_string())?;
        let (ours, mut tally) = (totals(&ours)?, Tally::default());
        for (name, code) in &blocks {
            let (Some(&(size, cycles)), Some(&(their_size, expected))) = (ours.get(name), theirs.get(name))
            else {
                tally.changed += 1;
                continue;
            };
            if size != their_size || size != code.lines().count() as u64 {
                tally.changed += 1;
                continue;
            }
            let agrees = cycles.abs_diff(expected) as f64 <= TOLERANCE * expected as f64;
            tally.add(Tally {
                changed: 0,
                compared: 1,
                agreeing: agrees.into(),
                exact: (cycles == expected).into(),
            });
            if !agrees {
                println!(
                    "{} {name} on {cpu}: {size} instructions, {cycles} cycles, llvm-mca {expected}",
                    case.path.display()
                );
            }
        }
        tallies.push((if plan.cpus.is_empty() { "amdgcn" } else { cpu }.to_owned(), tally));
    }
    Ok(tallies)
}

fn cases(options: &CompareOptions) -> Result<Vec<Case>> {
    let files = options.corpus.files()?;
    let Some(manifest) = &options.manifest else {
        let from_ir = |path: PathBuf| {
            let text = fs::read_to_string(&path)?;
            let quoted = |key: &str| Some(text.split_once(key)?.1.split('"').next()?.to_owned());
            let triple =
                quoted("target triple = \"").with_context(|| format!("{} has no triple", path.display()))?;
            Ok(Case { triple, cpu: quoted("\"target-cpu\"=\"").unwrap_or_default(), path, ..Case::default() })
        };
        return files.into_iter().map(from_ir).collect();
    };
    let text = fs::read_to_string(manifest).context("--manifest")?;
    let mut rows = text.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let heading = rows.next().unwrap_or_default();
    let column = |name| {
        heading.iter().position(|&it| it == name).with_context(|| format!("there is no column {name}"))
    };
    let columns = [column("path")?, column("stage")?, column("triple")?, column("cpu")?, column("features")?];
    let cases = rows.filter_map(|row| {
        let [path, stage, triple, cpu, features] =
            columns.map(|at| row.get(at).copied().unwrap_or_default().to_owned());
        let path = manifest.with_file_name(path);
        (stage == "late" && files.contains(&path)).then_some(Case { path, triple, cpu, features })
    });
    Ok(cases.collect())
}

pub fn compare(options: &CompareOptions) -> Result<()> {
    let tallies: Vec<_> =
        cases(options)?.par_iter().map(|case| compare_file(case, options)).collect::<Result<_>>()?;
    let (mut by_cpu, mut all) = (BTreeMap::<String, Tally>::new(), Tally::default());
    for (cpu, tally) in tallies.into_iter().flatten() {
        by_cpu.entry(cpu).or_default().add(tally);
        all.add(tally);
    }
    println!("{:<12} {:>8} {:>9} {:>10} {:>7}", "CPU", "changed", "compared", "within 2%", "exact");
    for (cpu, tally) in by_cpu.iter().map(|(cpu, tally)| (cpu.as_str(), *tally)).chain([("all", all)]) {
        let (agreeing, exact) = (tally.percent(tally.agreeing), tally.percent(tally.exact));
        println!("{cpu:<12} {:>8} {:>9} {agreeing:>9.1}% {exact:>6.1}%", tally.changed, tally.compared);
    }
    ensure!(all.percent(all.agreeing) >= options.min, "fewer than {}% of the blocks agree", options.min);
    Ok(())
}

/// The seconds of the fastest of several runs, and the line of the report that has the cycles.
fn time(command: &mut Command) -> Result<(f64, String)> {
    let (mut fastest, mut report) = (f64::MAX, String::new());
    for _ in 0..5 {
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
