//! The reports of the pipeline simulator, in llvm-mca's layout.

mod args;
pub(crate) mod assembly;
mod bottlenecks;
mod command;
mod cpus;
mod examiner;
mod host;
mod inline_markers;
mod json;
mod loops;
mod regions;
mod side_by_side;
mod source_lines;
mod statistics;
mod tables;
mod timeline;

pub(super) use args::Args;
pub(super) use command::run;
pub(super) use cpus::{model_of, model_of_cpu, modelled_as, own_cpu, target_for};
use std::io::{Result, Write};

use rllc_mir::sched_model::SchedModel;
use rllc_passes::mca::Simulation;

/// Which parts of a report to show. The timeline and the bottlenecks show if they were recorded.
#[derive(Clone, Copy)]
pub(crate) struct Views {
    pub summary: bool,
    pub instruction_info: bool,
    pub resource_pressure: bool,
    pub dispatch_stats: bool,
    pub scheduler_stats: bool,
    pub retire_stats: bool,
    pub register_file_stats: bool,
    /// By name, and not only as one of all views.
    pub asks_for_bottlenecks: bool,
    pub barriers: bool,
    pub tables: InstructionTables,
    /// Reports on assembly have llvm-mca's legends too, since tests and scripts match them.
    pub is_assembly: bool,
    /// The timeline leaves out what retires from this cycle on.
    pub timeline_cycles: u64,
}

impl Views {
    fn has_statistics(self) -> bool {
        self.dispatch_stats || self.scheduler_stats || self.retire_stats || self.register_file_stats
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum InstructionTables {
    /// Simulate
    None,
    /// The instruction info and the resource pressure
    Normal,
    /// Also each instruction's bypass latency, resources and opcode
    Full,
}

/// A quotient that is 0 for an empty run.
fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// A figure with a number of decimals.
/// LLC-QUIRK: llvm-mca rounds halves up, where Rust's formatting rounds them to even.
fn rounded(value: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    format!("{:.decimals$}", (value * scale + 0.5).floor() / scale)
}

/// A row of cells, each with its width. One that is too long takes room from those after it.
fn columns<C: AsRef<str>>(cells: impl IntoIterator<Item = (C, usize)>) -> String {
    let (mut row, mut end) = (String::new(), 0);
    for (cell, width) in cells {
        end += width;
        row += cell.as_ref();
        row.extend(std::iter::repeat_n(' ', end.saturating_sub(row.len()).max(1)));
    }
    row
}

/// Writes the report of one region. Several CPUs share a table for their summaries, and each then has its
/// own part for the views that are not on by default.
fn write_reports(
    out: &mut dyn Write,
    cpus: &[&str],
    models: &[SchedModel],
    simulations: &[Simulation<'_>],
    mut views: Views,
    texts: &[String],
) -> Result<()> {
    if let ([model], [simulation]) = (models, simulations) {
        return write_report(out, model, simulation, views, texts);
    }
    if views.tables == InstructionTables::None {
        side_by_side::write(out, cpus, simulations)?;
        (views.summary, views.instruction_info, views.resource_pressure) = (false, false, false);
    }
    for ((cpu, model), simulation) in cpus.iter().zip(models).zip(simulations) {
        let mut part = Vec::new();
        write_report(&mut part, model, simulation, views, texts)?;
        if !part.is_empty() {
            // Every view starts with two empty lines, and one is enough under a heading.
            writeln!(out, "\n\nOn {cpu}:")?;
            out.write_all(&part[1..])?;
        }
    }
    Ok(())
}

fn write_report(
    out: &mut dyn Write,
    model: &SchedModel,
    simulation: &Simulation<'_>,
    views: Views,
    texts: &[String],
) -> Result<()> {
    if views.summary {
        tables::write_summary(out, simulation)?;
    }
    if let Some(found) = &simulation.bottlenecks {
        bottlenecks::write(out, simulation, found, views, texts)?;
    }
    if views.instruction_info {
        tables::write_instruction_info(out, model, simulation, views, texts)?;
    }
    if let Some(gathered) = &simulation.statistics {
        statistics::write(out, gathered, simulation.cycles, views)?;
    }
    if views.resource_pressure && !simulation.units.is_empty() {
        tables::write_resource_pressure(out, simulation, texts)?;
    }
    if !simulation.timeline.is_empty() {
        timeline::write(out, &simulation.timeline, views, texts)?;
    }
    Ok(())
}

#[test]
fn a_cell_that_is_too_long_takes_room_from_those_after_it() {
    assert_eq!(columns([("1056.47", 7), ("54.00", 7), ("1", 3)]), "1056.47 54.00 1  ");
}
