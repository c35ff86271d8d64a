//! Measures the checker: it should prove llc's work, and no move that is made to be wrong.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use rllc_mir::subtarget::Triple;
use rllc_mir::{AccessRelation, Instr, MachineFunction, MirFile, Overlap, Place, Source};
use rllc_passes::motion_check::{Verdict, check_motion};
use rllc_targets::Subtargets;

use crate::corpus::Corpus;
use crate::programs::{LLC, output_of};

/// How many instructions after a load are searched for a store to its address.
const REACH: usize = 50;

#[derive(clap::Args)]
pub struct Options {
    /// Files in SSA form, whose embedded IR names the target
    #[command(flatten)]
    corpus: Corpus,
    /// The llc to run
    #[arg(long, value_name = "PATH", default_value = LLC)]
    llc: PathBuf,
}

/// Finds a wrong move of an instruction, as the instruction to move and the one to put it before.
type Seed = for<'f> fn(Instr<'f>) -> Option<(Instr<'f>, Instr<'f>)>;

const SEEDS: [(&str, Seed); 3] = [
    ("a load past a store to its address", load_past_store),
    ("a use above its definition", use_above_definition),
    ("a clobbered flag", clobbered_flag),
];

fn following(instr: Instr<'_>) -> impl Iterator<Item = Instr<'_>> {
    std::iter::successors(instr.next(), |instr| instr.next()).take(REACH)
}

fn load_past_store(load: Instr<'_>) -> Option<(Instr<'_>, Instr<'_>)> {
    let overwrites = |&store: &Instr<'_>| {
        let same = |at, other| {
            load.reg(at).is_some_and(|reg| reg.is_virtual())
                && load.operand(at).zip(store.operand(other)).is_some_and(|(a, b)| a.is_identical(b))
        };
        store.may_store() && AccessRelation::between(load, store, same).overlap == Overlap::Certain
    };
    let store = following(load).take_while(|_| load.may_load() && !load.may_store()).find(overwrites)?;
    Some((load, store.next()?))
}

fn use_above_definition(store: Instr<'_>) -> Option<(Instr<'_>, Instr<'_>)> {
    let mut defs = store
        .uses()
        .filter(|used| !used.is_undef())
        .filter_map(|used| store.function().def_of(used.reg.virt()?));
    let def = defs.find(|def| store.may_store() && !def.is_transient() && def.comes_before(store))?;
    Some((store, def))
}

/// An earlier instruction that also writes the flags comes between a comparison and its branch.
fn clobbered_flag(branch: Instr<'_>) -> Option<(Instr<'_>, Instr<'_>)> {
    let flags = branch.uses().find(|used| branch.is_branch() && used.is_implicit() && !used.is_undef())?.reg;
    let earlier = std::iter::successors(branch.prev(), |instr| instr.prev());
    let mut writers = earlier.filter(|instr| instr.defs().any(|def| def.reg == flags));
    let (comparison, clobber) = (writers.next()?, writers.next()?);
    (clobber.opcode() != comparison.opcode() && !clobber.is_terminator()).then_some((clobber, branch))
}

fn read(text: String) -> Result<Vec<MachineFunction>> {
    let file = MirFile::new(Source::new("", text))?;
    let triple = Triple::new(file.module().triple().context("the embedded IR has no triple")?);
    let subtargets = Subtargets::new(triple, "", "").context("unknown target")?;
    file.read_functions(&subtargets).map_err(|errors| anyhow!("{errors:?}"))
}

/// A verdict without its finding, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Proven,
    Undecided,
    Refuted,
}

fn rank(before: &MachineFunction, after: &MachineFunction) -> Rank {
    match check_motion(before, after) {
        Verdict::Proven => Rank::Proven,
        Verdict::Undecided(_) => Rank::Undecided,
        Verdict::Refuted(_) => Rank::Refuted,
    }
}

const WORK_OF_LLC: &str = "files sunk by llc";

/// The rank of llc's work on the file, and of each function's first seeded move of each kind.
fn measure(path: &Path, llc: &Path) -> Result<Vec<(&'static str, Rank)>> {
    let sunk = output_of(Command::new(llc).args(["-run-pass=machine-sink", "-o", "-"]).arg(path))?;
    let (before, after) = (read(std::fs::read_to_string(path)?)?, read(sunk)?);
    let (mut worst, mut ranks) = (Rank::Proven, Vec::new());
    for function in &before {
        let sunk = after.iter().find(|sunk| sunk.name() == function.name()).context("llc lost a function")?;
        worst = worst.max(rank(function, sunk));
        for (kind, seed) in SEEDS {
            let Some((instr, next)) = function.instrs().find_map(seed) else { continue };
            let mut spoiled = function.clone();
            spoiled.move_to(instr.id(), Place::Before(next.id()));
            let found = rank(function, &spoiled);
            if found == Rank::Proven {
                println!("{}: {kind} is proven in {}: {instr}", path.display(), function.name());
            }
            ranks.push((kind, found));
        }
    }
    if worst != Rank::Proven {
        println!("{}: llc's work is not proven", path.display());
    }
    ranks.push((WORK_OF_LLC, worst));
    Ok(ranks)
}

pub fn run(options: &Options) -> Result<()> {
    let measure = |path: PathBuf| measure(&path, &options.llc).with_context(|| path.display().to_string());
    let ranks = options.corpus.files()?.into_par_iter().map(measure).collect::<Result<Vec<_>>>()?.concat();
    for kind in ranks.iter().map(|&(kind, _)| kind).collect::<BTreeSet<_>>() {
        let count = |rank| ranks.iter().filter(|&&found| found == (kind, rank)).count();
        let [proven, undecided, refuted] = [Rank::Proven, Rank::Undecided, Rank::Refuted].map(count);
        println!("{kind}: {proven} proven, {undecided} undecided, {refuted} refuted");
    }
    let is_sound = |&(kind, rank): &_| rank != if kind == WORK_OF_LLC { Rank::Refuted } else { Rank::Proven };
    ensure!(ranks.iter().all(is_sound), "llc's work is refuted, or a wrong move is proven");
    Ok(())
}
