//! Compares uniformity, annotation and lowering on AMDGPU with llc's.

mod kernel;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::corpus::Corpus;

#[derive(clap::Args)]
struct Tools {
    /// The folder with LLVM's llc and opt
    #[arg(long, value_name = "FOLDER", default_value = "/usr/lib/llvm-22/bin")]
    llvm: PathBuf,
    /// The rllc to compare
    #[arg(long, value_name = "PATH", default_value = "target/release/rllc")]
    rllc: PathBuf,
}

#[derive(clap::Args)]
pub struct KernelOptions {
    #[command(flatten)]
    tools: Tools,
    /// How many kernels to generate; even seeds are for wave64 and odd ones for wave32
    #[arg(long, value_name = "N", default_value = "200")]
    count: u64,
    /// The seed of the first kernel
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Keep every file of every kernel in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct UniformityOptions {
    #[command(flatten)]
    tools: Tools,
    #[command(flatten)]
    corpus: Corpus,
}

/// Runs a program in a folder, and returns what it printed to standard error.
fn run(program: &Path, folder: &Path, arguments: &str, input: &Path) -> Result<String> {
    let program = std::path::absolute(program)?;
    let output = Command::new(&program).current_dir(folder).args(arguments.split(' ')).arg(input).output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), "{} failed: {}", program.display(), errors.lines().next().unwrap_or(""));
    Ok(errors)
}

/// Prints how many agree, and says whether that is enough.
fn report(what: &str, agreeing: usize, total: usize, least_percent: usize) -> bool {
    println!("{what}: {agreeing} of {total} ({:.2}%)", 100.0 * agreeing as f64 / total.max(1) as f64);
    total != 0 && agreeing * 100 >= total * least_percent
}

struct Kernel<'a> {
    tools: &'a Tools,
    folder: PathBuf,
    cpu: &'static str,
}

/// `None` if llc itself fails on the kernel, or has nothing to do.
type Verdict = Option<Result<()>>;

impl Kernel<'_> {
    fn llc(&self, arguments: &str, input: &str, output: &str) -> Result<String> {
        let arguments =
            format!("-mcpu={} -simplify-mir -verify-machineinstrs {arguments} -o {output}", self.cpu);
        run(&self.tools.llvm.join("llc"), &self.folder, &arguments, input.as_ref())?;
        Ok(fs::read_to_string(self.folder.join(output))?)
    }

    fn rllc(&self, pass: &str, input: &str, output: &str) -> Result<String> {
        let arguments = format!("-mcpu={} -simplify-mir -run-pass={pass} -o {output}", self.cpu);
        run(&self.tools.rllc, &self.folder, &arguments, input.as_ref())?;
        Ok(fs::read_to_string(self.folder.join(output))?)
    }

    /// The assembly without comments, which name blocks of the IR.
    fn compile(&self, stem: &str) -> Result<Vec<String>> {
        let text =
            self.llc("-global-isel -start-after=irtranslator", &format!("{stem}.mir"), &format!("{stem}.s"))?;
        let code = text
            .lines()
            .filter_map(|line| line.split(';').next())
            .map(str::trim)
            .filter(|line| !line.is_empty());
        Ok(code.map(str::to_owned).collect())
    }

    fn annotation(&self) -> Verdict {
        let annotated =
            self.llc("-global-isel -stop-after=irtranslator", "kernel.ll", "reference.mir").ok()?;
        let reference = self
            .compile("reference")
            .ok()
            .filter(|_| annotated.contains("intrinsic(@llvm.amdgcn.end.cf)"))?;
        self.llc("-global-isel -stop-before=si-annotate-control-flow", "kernel.ll", "structured-ir.mir")
            .ok()?;
        let translate = "-global-isel -start-before=irtranslator -stop-after=irtranslator";
        self.llc(translate, "structured-ir.mir", "structured.mir").ok()?;
        Some(self.rllc("si-annotate-control-flow", "structured.mir", "ours.mir").and_then(|_| {
            ensure!(self.compile("ours")? == reference, "the assembly differs");
            Ok(())
        }))
    }

    fn lowering(&self, selector: &str) -> Verdict {
        let name = |stem: &str| format!("{stem}{selector}.mir");
        let stop = format!("-global-isel={selector} -stop-before=si-lower-control-flow");
        let pseudos =
            self.llc(&stop, "kernel.ll", &name("pseudos")).ok().filter(|text| text.contains("SI_END_CF"))?;
        // llc cannot read back the implicit `$vcc_lo` that it prints for wave32.
        let readable = pseudos
            .replace("implicit killed $vcc_lo", "implicit killed $vcc")
            .replace("implicit $vcc_lo", "implicit $vcc");
        fs::write(self.folder.join(name("pseudos")), readable).ok()?;
        let reference =
            self.llc("-run-pass=si-lower-control-flow", &name("pseudos"), &name("lowered")).ok()?;
        let function = |text: &str| text.split_once("\nname:").map(|parts| parts.1.to_owned());
        Some(self.rllc("si-lower-control-flow", &name("pseudos"), &name("lowered-by-us")).and_then(|ours| {
            ensure!(function(&ours) == function(&reference), "the function differs");
            Ok(())
        }))
    }
}

pub fn compare_kernels(options: &KernelOptions) -> Result<()> {
    const CHECKS: [(&str, usize); 3] =
        [("annotation", 90), ("lowering after SelectionDAG", 95), ("lowering after GlobalISel", 95)];
    let temporary = tempfile::tempdir()?;
    let root = options.keep.as_deref().unwrap_or(temporary.path());
    let check = |seed: u64| -> Result<(u64, [Verdict; 3])> {
        let cpu = if seed.is_multiple_of(2) { "gfx900" } else { "gfx1030" };
        let kernel = Kernel { tools: &options.tools, folder: root.join(seed.to_string()), cpu };
        fs::create_dir_all(&kernel.folder)?;
        fs::write(kernel.folder.join("source.ll"), kernel::Generator::kernel(seed))?;
        run(
            &options.tools.llvm.join("opt"),
            &kernel.folder,
            "-passes=mem2reg -S -o kernel.ll",
            "source.ll".as_ref(),
        )?;
        Ok((seed, [kernel.annotation(), kernel.lowering("0"), kernel.lowering("1")]))
    };
    let seeds = options.seed..options.seed.saturating_add(options.count);
    let verdicts = seeds.into_par_iter().map(check).collect::<Result<Vec<_>>>()?;
    let mut is_enough = true;
    for (index, (name, least_percent)) in CHECKS.into_iter().enumerate() {
        let made: Vec<_> =
            verdicts.iter().filter_map(|(seed, all)| Some((seed, all[index].as_ref()?))).collect();
        for (seed, verdict) in &made {
            verdict.as_ref().inspect_err(|error| println!("seed {seed}, {name}: {error:#}")).ok();
        }
        is_enough &=
            report(name, made.iter().filter(|made| made.1.is_ok()).count(), made.len(), least_percent);
        println!("  left out, since llc fails or finds no divergent branch: {}", verdicts.len() - made.len());
    }
    ensure!(is_enough, "too few kernels agree");
    Ok(())
}

/// Each value of a listing, as its function, its name and whether it is divergent.
fn values(listing: &str) -> Vec<(&str, &str, bool)> {
    let mut function = "";
    let mut values = Vec::new();
    for line in listing.lines() {
        function = line.strip_prefix("MachineUniformityInfo for function: ").unwrap_or(function);
        // llc ends no line after a physical register that has several definitions.
        let mut line = line;
        while let Some(rest) = line.strip_prefix("             $") {
            line = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        }
        let divergent = line.strip_prefix("  DIVERGENT: ");
        let entry = divergent.or(line.strip_prefix("             ")).and_then(|entry| entry.split_once(": "));
        if let Some((name, _)) = entry.filter(|(name, _)| name.starts_with('%') && !name.contains(' ')) {
            values.push((function, name, divergent.is_some()));
        }
    }
    values
}

pub fn compare_uniformity(options: &UniformityOptions) -> Result<()> {
    let compare = |file: &PathBuf| -> Option<[usize; 3]> {
        let listing =
            |program: &Path| run(program, ".".as_ref(), "-run-pass=print-machine-uniformity -o -", file);
        let reference = listing(&options.tools.llvm.join("llc")).ok()?;
        let ours = listing(&options.tools.rllc).unwrap_or_else(|error| format!("{error:#}"));
        let [theirs, mine] =
            [&reference, &ours].map(|listing| values(listing).into_iter().collect::<HashSet<_>>());
        // A function whose values are all uniform lists none, so the longer listing gives the total.
        let (agreeing, total) = (theirs.intersection(&mine).count(), theirs.len().max(mine.len()));
        let layout = |listing: &str| -> String {
            listing.lines().skip_while(|line| !line.starts_with("MachineUniformityInfo")).collect()
        };
        let is_identical = layout(&ours) == layout(&reference);
        if !is_identical {
            println!("{}: the listing differs, and {} of {total} values", file.display(), total - agreeing);
        }
        Some([agreeing, total, usize::from(is_identical)])
    };
    let files = options.corpus.files()?;
    let counts: Vec<[usize; 3]> = files.par_iter().filter_map(compare).collect();
    let [agreeing, total, identical] = [0, 1, 2].map(|index| counts.iter().map(|count| count[index]).sum());
    println!(
        "listings identical but for line ends: {identical} of {}; llc fails on {} more",
        counts.len(),
        files.len() - counts.len()
    );
    ensure!(report("values", agreeing, total, 98), "too few values agree");
    Ok(())
}
