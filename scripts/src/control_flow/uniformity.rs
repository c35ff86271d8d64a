//! Compares the uniformity analysis with llc's. We know more sources of divergence, so the two need not
//! agree, but every value that diverges for llc must diverge for us.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{Tools, run};
use crate::corpus::Corpus;
use crate::shares::print_share;

#[derive(clap::Args)]
pub struct UniformityOptions {
    #[command(flatten)]
    tools: Tools,
    #[command(flatten)]
    corpus: Corpus,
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
    let compare = |file: &PathBuf| -> Option<[usize; 4]> {
        let listing =
            |program: &Path| run(program, ".".as_ref(), "-run-pass=print-machine-uniformity -o -", file);
        let reference = listing(&options.tools.llvm.join("llc")).ok()?;
        let ours = listing(&options.tools.rllc).unwrap_or_else(|error| format!("{error:#}"));
        let [theirs, mine] =
            [&reference, &ours].map(|listing| values(listing).into_iter().collect::<HashSet<_>>());
        // A function whose values are all uniform lists none, so the longer listing gives the total.
        let (agreeing, total) = (theirs.intersection(&mine).count(), theirs.len().max(mine.len()));
        let missed = theirs.difference(&mine).filter(|&&(_, _, diverges)| diverges).count();
        let layout = |listing: &str| -> String {
            listing.lines().skip_while(|line| !line.starts_with("MachineUniformityInfo")).collect()
        };
        let is_identical = layout(&ours) == layout(&reference);
        if !is_identical {
            println!("{}: the listing differs, and {} of {total} values", file.display(), total - agreeing);
        }
        Some([agreeing, total, usize::from(is_identical), missed])
    };
    let files = options.corpus.files()?;
    let counts: Vec<[usize; 4]> = files.par_iter().filter_map(compare).collect();
    let [agreeing, total, identical, missed] =
        [0, 1, 2, 3].map(|index| counts.iter().map(|count| count[index]).sum());
    println!(
        "listings identical but for line ends: {identical} of {}; llc fails on {} more",
        counts.len(),
        files.len() - counts.len()
    );
    print_share("values", agreeing, total);
    ensure!(total > 0, "llc lists no values in these files");
    ensure!(missed == 0, "{missed} values diverge for llc, but not for us");
    Ok(())
}
