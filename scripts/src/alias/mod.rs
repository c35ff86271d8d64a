//! Holds the alias analysis to account. It may call two accesses disjoint only if LLVM does, or if
//! concrete runs bear it out, and never if a run makes them overlap.

mod answers;
mod generate;
mod program;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rllc_mir::{MirFile, Source};

use crate::corpus::Corpus;
use answers::Pair;

/// aa-eval prints every pair of a function, so larger modules are left out.
const MAX_IR_BYTES: usize = 100_000;
const FUNCTIONS_PER_MODULE: u64 = 50;
/// A triple for each width of offsets.
const MACHINES: [(&str, u32); 2] = [("x86_64-unknown-linux-gnu", 64), ("i386-unknown-linux-gnu", 32)];

#[derive(clap::Args)]
pub struct Options {
    /// The opt to compare with
    #[arg(long, value_name = "PATH", default_value = "opt-22", global = true)]
    opt: PathBuf,
    #[command(subcommand)]
    input: Input,
}

#[derive(clap::Subcommand)]
enum Input {
    /// The IR that .mir files embed. It cannot be run, so LLVM must agree with every "disjoint"
    Corpus(Corpus),
    /// Generated functions, each of which is run on many inputs
    Random {
        /// How many modules of 50 functions
        #[arg(long, value_name = "N", default_value = "20")]
        modules: u64,
        /// The seed of the first module
        #[arg(long, value_name = "N", default_value = "0")]
        seed: u64,
        /// The runs of each function
        #[arg(long, value_name = "N", default_value = "300")]
        runs: u32,
    },
}

/// Counts of pairs of accesses.
#[derive(Default)]
struct Tally {
    pairs: usize,
    both: usize,
    only_llvm: usize,
    only_ours: usize,
    /// Pairs that a run made overlap, and those of them that LLVM calls disjoint.
    overlapping: usize,
    llvm_refuted: usize,
    faults: Vec<String>,
}

impl Tally {
    fn count(&mut self, pair: &Pair) {
        self.pairs += 1;
        match (pair.is_disjoint_to_llvm, pair.our_cause.is_some()) {
            (true, true) => self.both += 1,
            (true, false) => self.only_llvm += 1,
            (false, true) => self.only_ours += 1,
            (false, false) => {}
        }
    }

    fn add(&mut self, other: Self) {
        self.pairs += other.pairs;
        self.both += other.both;
        self.only_llvm += other.only_llvm;
        self.only_ours += other.only_ours;
        self.overlapping += other.overlapping;
        self.llvm_refuted += other.llvm_refuted;
        self.faults.extend(other.faults);
    }
}

pub fn run(options: &Options) -> Result<()> {
    let mut total = Tally::default();
    match options.input {
        Input::Corpus(ref corpus) => {
            let modules = distinct_modules(&corpus.files()?)?;
            let outcomes: Vec<Result<Tally>> =
                modules.par_iter().map(|module| check_embedded(module, &options.opt)).collect();
            let mut compared = 0;
            for (module, outcome) in modules.iter().zip(outcomes) {
                match outcome {
                    Ok(tally) => {
                        compared += 1;
                        total.add(tally);
                    }
                    Err(error) => println!("{}: not compared: {error:#}", module.path.display()),
                }
            }
            println!("{compared} of {} distinct modules compared", modules.len());
        }
        Input::Random { modules, seed, runs } => {
            let seeds = (seed..seed.saturating_add(modules)).into_par_iter();
            let tallies: Result<Vec<Tally>> =
                seeds.map(|seed| check_random(seed, runs, &options.opt)).collect();
            for tally in tallies? {
                total.add(tally);
            }
            let Tally { overlapping, llvm_refuted, .. } = total;
            println!("{overlapping} pairs overlap in some run; LLVM calls {llvm_refuted} of them disjoint");
        }
    }
    let Tally { pairs, both, only_llvm, only_ours, faults, .. } = total;
    for fault in &faults {
        println!("{fault}");
    }
    println!("{pairs} pairs: {both} disjoint to both, {only_llvm} only to LLVM, {only_ours} only to rllc");
    ensure!(pairs > 0, "no pair was compared");
    ensure!(faults.is_empty(), "{} answers of \"disjoint\" are wrong or unsupported", faults.len());
    Ok(())
}

struct Embedded {
    path: PathBuf,
    triple: String,
    ir: String,
}

/// The IR of each file that states its triple. The stages of one program often share theirs.
fn distinct_modules(files: &[PathBuf]) -> Result<Vec<Embedded>> {
    let (mut modules, mut seen) = (Vec::new(), BTreeSet::new());
    for path in files {
        let text = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
        let Ok(file) = MirFile::new(Source::new("", text)) else { continue };
        let (ir, Some(triple)) = (file.module().text(), file.module().triple()) else { continue };
        if ir.len() <= MAX_IR_BYTES && seen.insert(ir.to_owned()) {
            modules.push(Embedded { path: path.clone(), triple: triple.to_owned(), ir: ir.to_owned() });
        }
    }
    Ok(modules)
}

fn check_embedded(module: &Embedded, opt: &Path) -> Result<Tally> {
    let mut tally = Tally::default();
    for pair in answers::of_module(&module.ir, &module.triple, opt)? {
        tally.count(&pair);
        if pair.our_cause.is_some() && !pair.is_disjoint_to_llvm {
            tally.faults.push(format!("{}: {pair}, and not to LLVM", module.path.display()));
        }
    }
    Ok(tally)
}

fn check_random(seed: u64, runs: u32, opt: &Path) -> Result<Tally> {
    let (triple, width) = MACHINES[seed as usize % MACHINES.len()];
    let mut random = fastrand::Rng::with_seed(seed);
    let programs: Vec<_> = (0..FUNCTIONS_PER_MODULE)
        .map(|number| generate::program(format!("f{number}"), width, &mut random))
        .collect();
    let ir: String =
        [generate::DECLARATIONS].into_iter().chain(programs.iter().map(|it| it.text.as_str())).collect();
    let pairs = answers::of_module(&ir, triple, opt)?;
    let mut tally = Tally::default();
    for program in &programs {
        let overlaps = program.overlaps(runs, &mut random);
        for pair in pairs.iter().filter(|pair| pair.function == program.name) {
            tally.count(pair);
            let [a, b] = pair.accesses.each_ref().map(|access| access.pointer.as_str());
            if overlaps.contains(&(a, b)) || overlaps.contains(&(b, a)) {
                tally.overlapping += 1;
                tally.llvm_refuted += usize::from(pair.is_disjoint_to_llvm);
                if pair.our_cause.is_some() || pair.has_distinct_objects {
                    tally.faults.push(format!("seed {seed}: {pair}, but they overlap:\n{}", program.text));
                }
            }
        }
    }
    Ok(tally)
}
