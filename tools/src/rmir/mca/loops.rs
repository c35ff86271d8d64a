//! The table that ranks the loops of `--loops`, the hottest first.

use std::io::{Result, Write};

use rllc_mir::analysis::{BlockFrequencies, Cycles, DominatorTree};
use rllc_mir::{BlockId, MachineFunction};
use rllc_passes::mca::Simulation;
use serde_json::{Value, json};

use super::regions::Region;
use super::source_lines::SourceLines;
use super::{ratio, rounded};
use crate::output::render::printable;

/// One row of the table.
pub(super) struct Loop {
    name: String,
    /// How often its header runs for each run of the function.
    frequency: f64,
    /// Whether the function states any probability. Without, the frequency only counts branches.
    is_weighted: bool,
    depth: u32,
    instrs: usize,
    /// For each CPU, the cycles of an iteration. There are none in the instruction tables.
    cycles: Vec<f64>,
    source: String,
}

/// What the loops of one function are ranked by.
pub(super) struct Weights {
    cycles: Cycles,
    frequencies: BlockFrequencies,
    of_entry: u64,
    is_weighted: bool,
}

impl Weights {
    pub fn new(function: &MachineFunction) -> Self {
        let frequencies = BlockFrequencies::of_function(function, &DominatorTree::new(function));
        // Reading shares a block's probability out evenly if it states none, up to rounding.
        let mut edges = function.blocks().flat_map(|block| block.probabilities().windows(2));
        Self {
            cycles: Cycles::new(function),
            of_entry: function.entry().map_or(0, |entry| frequencies.of(entry.id())),
            frequencies,
            is_weighted: edges.any(|pair| pair[0].0.abs_diff(pair[1].0) > 1),
        }
    }

    pub fn weigh(
        &self,
        header: BlockId,
        region: &Region<'_>,
        simulations: &[Simulation<'_>],
        lines: &SourceLines<'_>,
    ) -> Loop {
        let simulated = simulations.iter().filter(|simulation| simulation.cycles > 0);
        Loop {
            name: region.name.clone(),
            frequency: ratio(self.frequencies.of(header), self.of_entry),
            is_weighted: self.is_weighted,
            depth: self.cycles.block_depth(header),
            instrs: simulations.first().map_or(0, |simulation| simulation.instrs.len()),
            cycles: simulated.map(|it| ratio(it.cycles, it.iterations.into())).collect(),
            source: lines.of(&region.instrs),
        }
    }
}

/// The loops in the order of their rank, and whether that is by frequency.
fn ranked<'l>(loops: &[&'l Loop]) -> (Vec<&'l Loop>, bool) {
    let (mut ranked, by_frequency) = (loops.to_vec(), loops.iter().any(|it| it.is_weighted));
    ranked.sort_by_key(|it| std::cmp::Reverse(it.depth));
    if by_frequency {
        ranked.sort_by(|first, second| second.frequency.total_cmp(&first.frequency));
    }
    (ranked, by_frequency)
}

/// `cpus` is empty if each function ran on its own.
pub(super) fn write(out: &mut dyn Write, loops: &[&Loop], cpus: &[&str]) -> Result<()> {
    let (ranked, by_frequency) = ranked(loops);
    let mut heading = vec!["Rank"];
    heading.extend(by_frequency.then_some("Frequency"));
    heading.extend(["Depth", "Instructions"]);
    let cycle_columns = if cpus.len() > 1 { cpus } else { &["Cycles"] };
    heading.extend(cycle_columns.iter().take(ranked.first().map_or(0, |it| it.cycles.len())));
    heading.extend(["Loop", "Source"]);
    let mut rows = vec![Vec::from_iter(heading.into_iter().map(str::to_owned))];
    for (rank, it) in (1..).zip(ranked) {
        let mut row = vec![format!("{rank}")];
        row.extend(by_frequency.then(|| rounded(it.frequency, 2)));
        row.extend([it.depth.to_string(), it.instrs.to_string()]);
        row.extend(it.cycles.iter().map(|&cycles| rounded(cycles, 2)));
        row.extend([printable(&it.name), printable(&it.source)]);
        rows.push(row);
    }

    let order = if by_frequency { "block frequency" } else { "depth" };
    writeln!(out, "Loops by {order}:")?;
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    // A format's width has 16 bits, and one huge name should not stretch every row.
    let widths: Vec<usize> = (0..rows[0].len()).map(|column| width(column).min(80)).collect();
    for row in &rows {
        let [figures @ .., name, source] = &row[..] else { continue };
        for (figure, width) in figures.iter().zip(&widths) {
            write!(out, "{figure:>width$}  ")?;
        }
        writeln!(out, "{name:<0$}  {source}", widths[figures.len()])?;
    }
    Ok(())
}

/// The same table, for the key `Loops`.
pub(super) fn to_json(loops: &[&Loop]) -> Value {
    let (ranked, by_frequency) = ranked(loops);
    let row = |it: &Loop| {
        json!({
            "Region": it.name,
            "Frequency": by_frequency.then_some(it.frequency),
            "Depth": it.depth,
            "Instructions": it.instrs,
            "CyclesPerIteration": it.cycles,
            "Source": it.source,
        })
    };
    ranked.into_iter().map(row).collect()
}
