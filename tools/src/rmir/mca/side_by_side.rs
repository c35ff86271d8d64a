//! One table for several processors.

use std::io::{Result, Write};

use rllc_passes::mca::Simulation;

use super::{ratio, rounded, tables};

/// Writes a column for each processor's simulation of the same region.
pub(super) fn write(out: &mut dyn Write, cpus: &[&str], simulations: &[Simulation<'_>]) -> Result<()> {
    let figures: Vec<_> = simulations.iter().map(figures_of).collect();
    let mut write_row = |label: &str, cell: &dyn Fn(usize) -> String| {
        let cells =
            cpus.iter().enumerate().map(|(column, cpu)| format!("  {:>1$}", cell(column), cpu.len().max(10)));
        writeln!(out, "{label:<18}{}", cells.collect::<String>())
    };
    write_row("", &|column| cpus[column].to_owned())?;
    for (row, (label, _)) in figures[0].iter().enumerate() {
        write_row(label, &|column| figures[column][row].1.clone())?;
    }
    Ok(())
}

fn figures_of(simulation: &Simulation<'_>) -> Vec<(&'static str, String)> {
    let mut figures = tables::summary(simulation).concat();
    figures.push(("Cycles Per Iter.:", rounded(ratio(simulation.cycles, simulation.iterations.into()), 2)));
    figures
}
