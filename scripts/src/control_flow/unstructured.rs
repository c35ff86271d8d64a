//! Has llc compile unstructured kernels that rllc has translated, structurized and annotated.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::kernel::Generator;
use super::{Kernel, KernelOptions, Tools, promote};
use crate::shares::print_share;

const CPUS: [&str; 2] = ["gfx900", "gfx1030"];
const STRUCTURIZE: &str = "irtranslator,structurizecfg,si-annotate-control-flow";
/// The part of annotation's error that tells an unstructured kernel from one that fails for another reason.
const NOT_STRUCTURED: &str = "is not structured";

/// `None` if the kernel happens to be structured.
fn check(tools: &Tools, root: &Path, seed: u64) -> Result<Option<Result<()>>> {
    let folder = root.join(seed.to_string());
    fs::create_dir_all(&folder)?;
    promote(tools, &folder, &Generator::unstructured_kernel(seed))?;
    let kernels = CPUS.map(|cpu| Kernel { tools, folder: folder.clone(), cpu });
    match kernels[0].rllc("irtranslator,si-annotate-control-flow", "kernel.ll", "annotated.mir") {
        Ok(_) => return Ok(None),
        Err(error) if error.to_string().contains(NOT_STRUCTURED) => {}
        Err(error) => return Ok(Some(Err(error))),
    }
    Ok(Some(kernels.iter().try_for_each(|kernel| {
        let [ours, assembly] = ["mir", "s"].map(|ending| format!("{}.{ending}", kernel.cpu));
        kernel.rllc(STRUCTURIZE, "kernel.ll", &ours)?;
        kernel.llc("-global-isel -global-isel-abort=1 -start-after=irtranslator", &ours, &assembly)?;
        Ok(())
    })))
}

pub fn compile_unstructured(options: &KernelOptions) -> Result<()> {
    let temporary = tempfile::tempdir()?;
    let root = options.keep.as_deref().unwrap_or(temporary.path());
    let (mut tried, mut compiled, mut next_seed) = (0, 0, options.seed);
    while tried < options.count {
        let seeds: Vec<u64> =
            (0..options.count - tried).map(|offset| next_seed.wrapping_add(offset)).collect();
        next_seed = next_seed.wrapping_add(options.count - tried);
        let verdicts =
            seeds.par_iter().map(|&seed| check(&options.tools, root, seed)).collect::<Result<Vec<_>>>()?;
        for (seed, verdict) in seeds.iter().zip(verdicts) {
            let Some(verdict) = verdict else { continue };
            tried += 1;
            match verdict {
                Ok(()) => compiled += 1,
                Err(error) => println!("seed {seed}: {error:#}"),
            }
        }
    }
    print_share(&format!("compiled for {}", CPUS.join(" and ")), compiled, tried as usize);
    ensure!(compiled == tried as usize, "some kernels do not compile");
    Ok(())
}
