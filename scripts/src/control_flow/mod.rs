//! Compares annotation and lowering on AMDGPU with llc's, on generated kernels.

mod kernel;
mod uniformity;
mod unstructured;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
pub use uniformity::{UniformityOptions, compare_uniformity};
pub use unstructured::compile_unstructured;

use crate::generating::Folder;
use crate::programs::{LLVM_FOLDER, RLLC};
use crate::shares::print_share;

#[derive(clap::Args)]
struct Tools {
    /// The folder with LLVM's llc and opt
    #[arg(long, value_name = "FOLDER", default_value = LLVM_FOLDER)]
    llvm: PathBuf,
    /// The rllc to compare
    #[arg(long, value_name = "PATH", default_value = RLLC)]
    rllc: PathBuf,
}

#[derive(clap::Args)]
pub struct KernelOptions {
    #[command(flatten)]
    tools: Tools,
    /// How many kernels to generate
    #[arg(long, value_name = "N", default_value = "200")]
    count: u64,
    /// The seed of the first kernel
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Keep every file of every kernel in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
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

/// Writes a generated kernel as `kernel.ll`, with its variables in SSA form.
fn promote(tools: &Tools, folder: &Path, source: &str) -> Result<()> {
    fs::write(folder.join("source.ll"), source)?;
    run(&tools.llvm.join("opt"), folder, "-passes=mem2reg -S -o kernel.ll", "source.ll".as_ref())?;
    Ok(())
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
    /// Each with the percentage that must agree.
    const CHECKS: [(&str, f64); 3] =
        [("annotation", 90.0), ("lowering after SelectionDAG", 95.0), ("lowering after GlobalISel", 95.0)];
    let files = Folder::new(options.keep.as_deref())?;
    let root = files.path();
    let check = |seed: u64| -> Result<(u64, [Verdict; 3])> {
        let cpu = if seed.is_multiple_of(2) { "gfx900" } else { "gfx1030" };
        let kernel = Kernel { tools: &options.tools, folder: root.join(seed.to_string()), cpu };
        fs::create_dir_all(&kernel.folder)?;
        promote(&options.tools, &kernel.folder, &kernel::Generator::kernel(seed))?;
        Ok((seed, [kernel.annotation(), kernel.lowering("0"), kernel.lowering("1")]))
    };
    let seeds = options.seed..options.seed.saturating_add(options.count);
    let verdicts = seeds.into_par_iter().map(check).collect::<Result<Vec<_>>>()?;
    let mut is_enough = true;
    for (index, (name, least_percent)) in CHECKS.into_iter().enumerate() {
        let made: Vec<_> =
            verdicts.iter().filter_map(|(seed, all)| Some((seed, all[index].as_ref()?))).collect();
        for (seed, verdict) in &made {
            if let Err(error) = verdict {
                println!("seed {seed}, {name}: {error:#}");
            }
        }
        is_enough &=
            print_share(name, made.iter().filter(|(_, verdict)| verdict.is_ok()).count(), made.len())
                >= least_percent;
        println!("  left out, since llc fails or finds no divergent branch: {}", verdicts.len() - made.len());
    }
    ensure!(is_enough, "too few kernels agree");
    Ok(())
}
