//! Compares the total cycles of `rmir mca` with llvm-mca's, on real blocks.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde_json::Value;

use super::{Case, Programs, plan_for};
use crate::corpus::Corpus;
use crate::programs::output_of;
use crate::shares::percent;

/// Two counts agree if they differ by no more than this share of llvm-mca's.
const TOLERANCE: f64 = 0.02;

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
        percent(count, self.compared)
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
