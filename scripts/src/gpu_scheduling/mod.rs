//! Compares AMDGPU's two scheduling passes with llc's, on generated functions.

mod allocated;
mod kernel;
mod pressure;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;

use crate::generating::{Folder, pick};
use crate::programs::{Compilers, output_of};
use crate::shares::print_share;

const CPUS: [&str; 10] =
    ["gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1200", "gfx1250"];
const LEAST_PERCENT: f64 = 97.0;
/// The functions in a file of generated MIR.
const BATCH: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Family {
    /// Allocated MIR that is dense with hazards, VOPD candidates and directives
    Allocated,
    /// MIR whose register pressure is close to a step of the occupancy
    Pressure,
    /// A matrix kernel in IR, which llc takes down to each of the passes
    Kernel,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    compilers: Compilers,
    /// The kinds of input
    #[arg(long, value_delimiter = ',', default_value = "allocated,pressure,kernel")]
    family: Vec<Family>,
    /// How many files of each kind to generate; the seed's last digit picks the CPU
    #[arg(long, value_name = "N", default_value = "100")]
    count: u64,
    /// The seed of the first file
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Keep every file in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

/// Whether a CPU is among those of a list such as `gfx90a-gfx950 gfx1100-`, in the order of [`CPUS`].
fn is_among(cpu: &str, list: &str) -> bool {
    let place = |name: &str| CPUS.iter().position(|&other| other == name);
    list.split(' ').any(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        place(first) <= place(cpu) && (last.is_empty() || place(cpu) <= place(last))
    })
}

/// The operands of a `SCHED_GROUP_BARRIER`, or the mask of a `SCHED_BARRIER`.
fn directive_operands(rng: &mut Rng) -> [u32; 3] {
    let mut kind = || pick(rng, &[1, 2, 2, 4, 8, 8, 8, 16, 32, 64, 128, 256, 512, 1024]);
    let (first, second) = (kind(), kind());
    [if rng.u8(..4) == 0 { first | second } else { first }, rng.u32(1..5), pick(rng, &[0, 0, 0, 0, 1, 2])]
}

/// Each function's name, occupancy and instructions, without the flags of liveness.
fn functions(mir: &str) -> Vec<String> {
    let summary = |document: &str| {
        let (header, body) = document.split_once("\nbody:").unwrap_or((document, ""));
        let kept = header.lines().enumerate().filter(|(at, line)| *at == 0 || line.contains("occupancy:"));
        let text: String = kept.map(|(_, line)| line).chain([body]).collect::<Vec<_>>().join("\n");
        ["killed ", "dead ", "undef ", "renamable "].iter().fold(text, |text, flag| text.replace(flag, ""))
    };
    mir.split("\nname:").skip(1).map(summary).collect()
}

struct Case<'a> {
    options: &'a Options,
    stem: PathBuf,
    cpu: &'static str,
}

/// A pass, the function that it ran on, and whether the two tools agree.
type Outcome = (&'static str, String, bool);

impl Case<'_> {
    fn run(&self, program: &Path, flag: &str, input: &str, output: &str) -> Result<String> {
        let mut command = Command::new(program);
        command.args(["-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={}", self.cpu), flag, "-o", "-"]);
        let text = output_of(command.arg(self.stem.with_extension(input)))?;
        // llc cannot read back the implicit `$vcc_lo` that it prints for wave32.
        let readable = text
            .replace("implicit killed $vcc_lo", "implicit killed $vcc")
            .replace("implicit $vcc_lo", "implicit $vcc")
            .replace("implicit-def $vcc_lo", "implicit-def $vcc")
            .replace("implicit-def dead $vcc_lo", "implicit-def dead $vcc");
        fs::write(self.stem.with_extension(output), &readable)?;
        Ok(readable)
    }

    fn llc(&self, flag: &str, input: &str, output: &str) -> Option<String> {
        let text = self.run(&self.options.compilers.llc, flag, input, output);
        text.inspect_err(|error| println!("  left out: {} {flag}: {error}", self.stem.display())).ok()
    }

    fn compare(&self, pass: &'static str) -> Result<Vec<Outcome>> {
        let (flag, input) = (format!("-run-pass={pass}"), format!("{pass}.mir"));
        let Some(theirs) = self.llc(&flag, &input, &format!("{pass}.llc")) else { return Ok(Vec::new()) };
        let theirs = functions(&theirs);
        let ours =
            functions(&self.run(&self.options.compilers.rllc, &flag, &input, &format!("{pass}.rllc"))?);
        let outcome = |(at, function): (usize, &String)| {
            let name = function.lines().next().unwrap_or("").trim();
            (pass, format!("{} {} {name}", self.stem.display(), self.cpu), ours.get(at) == Some(function))
        };
        Ok(theirs.iter().enumerate().map(outcome).collect())
    }

    fn check(&self, family: Family, rng: &mut Rng) -> Result<Vec<Outcome>> {
        let (pass, generate): (_, fn(&mut Rng, &str, usize) -> String) = match family {
            Family::Allocated => ("postmisched", allocated::function),
            Family::Pressure => ("machine-scheduler", pressure::function),
            Family::Kernel => {
                fs::write(self.stem.with_extension("ll"), kernel::module(rng, self.cpu))?;
                let mut outcomes = Vec::new();
                for pass in ["machine-scheduler", "postmisched"] {
                    if self.llc(&format!("-stop-before={pass}"), "ll", &format!("{pass}.mir")).is_some() {
                        outcomes.extend(self.compare(pass)?);
                    }
                }
                return Ok(outcomes);
            }
        };
        let text: String = (0..BATCH).map(|number| generate(rng, self.cpu, number)).collect();
        fs::write(self.stem.with_extension(format!("{pass}.mir")), text)?;
        self.compare(pass)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let files = Folder::new(options.keep.as_deref())?;
    let folder = files.path();
    let mut is_enough = true;
    for &family in &options.family {
        let name = format!("{family:?}").to_lowercase();
        let check = |seed: u64| {
            let cpu = CPUS[(seed % CPUS.len() as u64) as usize];
            Case { options, stem: folder.join(format!("{name}-{seed}")), cpu }
                .check(family, &mut Rng::with_seed(seed))
        };
        let seeds = options.seed..options.seed.saturating_add(options.count);
        let outcomes = seeds.into_par_iter().map(check).collect::<Result<Vec<_>>>()?.concat();
        ensure!(!outcomes.is_empty(), "llc accepts no {name} input");
        for pass in ["machine-scheduler", "postmisched"] {
            let (hits, misses): (Vec<_>, Vec<_>) =
                outcomes.iter().filter(|it| it.0 == pass).partition(|it| it.2);
            for (_, function, _) in &misses {
                println!("  miss: {function}");
            }
            let total = hits.len() + misses.len();
            is_enough &=
                total == 0 || print_share(&format!("{name}, {pass}"), hits.len(), total) >= LEAST_PERCENT;
        }
    }
    ensure!(is_enough, "too few functions agree");
    Ok(())
}
