//! One table for several processors.

use std::io::{Result, Write};

use rllc_passes::mca::Simulation;

use super::{ratio, rounded};

/// Writes a column for each processor's simulation of the same region.
pub(crate) fn write(out: &mut dyn Write, cpus: &[&str], simulations: &[Simulation<'_>]) -> Result<()> {
    type Figure = fn(&Simulation<'_>) -> String;
    let rows: [(&str, Figure); 9] = [
        ("Iterations:", |it| it.iterations.to_string()),
        ("Instructions:", |it| it.retired.to_string()),
        ("Total Cycles:", |it| it.cycles.to_string()),
        ("Total uOps:", |it| it.micro_ops.to_string()),
        ("Dispatch Width:", |it| it.width.to_string()),
        ("uOps Per Cycle:", |it| rounded(ratio(it.micro_ops, it.cycles), 2)),
        ("IPC:", |it| rounded(ratio(it.retired, it.cycles), 2)),
        ("Block RThroughput:", |it| rounded(it.reciprocal_throughput, 1)),
        ("Cycles Per Iter.:", |it| rounded(ratio(it.cycles, it.iterations.into()), 2)),
    ];
    let mut write_row = |label: &str, cell: &dyn Fn(usize) -> String| {
        let cells =
            cpus.iter().enumerate().map(|(column, cpu)| format!("  {:>1$}", cell(column), cpu.len().max(10)));
        writeln!(out, "{label:<18}{}", cells.collect::<String>())
    };
    write_row("", &|column| cpus[column].to_owned())?;
    for (label, figure) in &rows {
        write_row(label, &|column| figure(&simulations[column]))?;
    }
    Ok(())
}
