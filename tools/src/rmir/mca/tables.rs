//! The summary, the instruction info and the resource pressure.

use std::borrow::Cow;
use std::io::{Result, Write};

use rllc_mir::sched_model::SchedModel;
use rllc_passes::mca::{InstrInfo, Simulation, Unit};

use super::{InstructionTables, Views, columns, ratio, rounded};

/// The summary's figures with their labels: the totals, and then the rates.
pub(super) fn summary(simulation: &Simulation<'_>) -> [[(&'static str, String); 4]; 2] {
    let &Simulation { iterations, retired, cycles, micro_ops, width, .. } = simulation;
    let totals = [
        ("Iterations:", iterations.to_string()),
        ("Instructions:", retired.to_string()),
        ("Total Cycles:", cycles.to_string()),
        ("Total uOps:", micro_ops.to_string()),
    ];
    let rates = [
        ("Dispatch Width:", width.to_string()),
        ("uOps Per Cycle:", rounded(ratio(micro_ops, cycles), 2)),
        ("IPC:", rounded(ratio(retired, cycles), 2)),
        ("Block RThroughput:", rounded(simulation.reciprocal_throughput, 1)),
    ];
    [totals, rates]
}

pub(super) fn write_summary(out: &mut dyn Write, simulation: &Simulation<'_>) -> Result<()> {
    let [totals, rates] = summary(simulation);
    for (label, figure) in totals {
        writeln!(out, "{label:<18} {figure}")?;
    }
    writeln!(out)?;
    for (label, figure) in rates {
        writeln!(out, "{label:<18} {figure}")?;
    }
    Ok(())
}

pub(super) fn write_instruction_info(
    out: &mut dyn Write,
    model: &SchedModel,
    simulation: &Simulation<'_>,
    views: Views,
    texts: &[String],
) -> Result<()> {
    let is_full = views.tables == InstructionTables::Full;
    // Each column's legend and width.
    let mut legends = Vec::from(
        ["#uOps", "Latency", "RThroughput", "MayLoad", "MayStore", "HasSideEffects (U)"].map(|it| (it, 7)),
    );
    if is_full {
        write_all_resources(out, model)?;
        let uses = "Resources (<Name> | <Name>[<ReleaseAtCycle>] | <Name>[<AcquireAtCycle>,<ReleaseAtCycle])";
        legends.extend([("Bypass Latency", 7), (uses, 43), ("LLVM Opcode Name", 27)]);
    }
    if views.barriers {
        legends.extend([("LoadBarrier", 7), ("StoreBarrier", 7)]);
    }
    writeln!(out, "\n\nInstruction Info:")?;
    let mut heading = String::new();
    for (number, (legend, width)) in (1..).zip(&legends) {
        writeln!(out, "[{number}]: {legend}")?;
        heading += &format!("{:<width$}", format!("[{number}]"));
    }
    writeln!(out, "\n{heading}Instructions:")?;

    let mark = |applies: bool, mark: &str| if applies { mark } else { "" }.to_owned();
    for (info, text) in simulation.instrs.iter().zip(texts) {
        let mut cells = vec![
            format!(" {}", info.micro_ops),
            format!(" {}", info.latency),
            format!("{:.2}", info.reciprocal_throughput),
            mark(info.instr.may_load(), " *"),
            mark(info.instr.may_store(), " *"),
            mark(info.instr.has_side_effects(), " U"),
        ];
        if is_full {
            let bypass = info.timing.map_or(0, |timing| timing.bypass_cycles());
            cells.push(format!(" {}", info.latency.saturating_add_signed(-bypass)));
            cells.extend([resource_uses(model, info), info.instr.name().to_owned()]);
        }
        if views.barriers {
            let hints = info.instr.function().target().simulation_hints(info.instr);
            cells.extend([mark(hints.is_load_barrier, " *"), mark(hints.is_store_barrier, " *")]);
        }
        let row = columns(cells.iter().zip(legends.iter().map(|&(_, width)| width)));
        writeln!(out, "{row}{text}{}", if is_full { "\t" } else { "" })?;
    }
    Ok(())
}

/// Each resource with its number of units, and a group with its members.
fn write_all_resources(out: &mut dyn Write, model: &SchedModel) -> Result<()> {
    writeln!(out, "\n\nResources:")?;
    for (number, resource) in model.resources().iter().filter(|it| it.units() > 0).enumerate() {
        let line =
            format!("{:<5} - {}:{}", format!("[{number}]"), model.resource_name(resource), resource.units());
        let members = model.members(resource).iter().map(|&member| resource_name(model, member));
        match members.collect::<Vec<_>>().join(", ").as_str() {
            "" => writeln!(out, "{line}")?,
            members => writeln!(out, "{line:<19} {members}")?,
        }
    }
    Ok(())
}

fn resource_name(model: &SchedModel, number: u16) -> &'static str {
    model.resources().get(usize::from(number)).map_or("", |resource| model.resource_name(resource))
}

fn resource_uses(model: &SchedModel, info: &InstrInfo<'_>) -> String {
    let uses = info.timing.iter().flat_map(|timing| timing.uses).filter(|used| used.release_at > 0);
    let spelled = uses.map(|used| {
        let name = resource_name(model, used.resource);
        match (used.acquire_at, used.release_at) {
            (_, 1) => name.to_owned(),
            (0, release) => format!("{name}[{release}]"),
            (acquire, release) => format!("{name}[{acquire},{release}]"),
        }
    });
    spelled.collect::<Vec<_>>().join(",")
}

fn label(unit: &Unit) -> String {
    match unit.instance {
        Some(instance) => format!("[{}.{instance}]", unit.resource_number),
        None => format!("[{}]", unit.resource_number),
    }
}

/// For each unit, the cycles for which all instructions used it.
pub(super) fn total_unit_cycles(simulation: &Simulation<'_>) -> Vec<u64> {
    let total = |unit: usize| simulation.instrs.iter().map(|info| info.unit_cycles[unit]).sum();
    (0..simulation.units.len()).map(total).collect()
}

pub(super) fn write_resource_pressure(
    out: &mut dyn Write,
    simulation: &Simulation<'_>,
    texts: &[String],
) -> Result<()> {
    writeln!(out, "\n\nResources:")?;
    for unit in &simulation.units {
        writeln!(out, "{:<5} - {}", label(unit), unit.resource)?;
    }
    let heading = columns(simulation.units.iter().map(|unit| (label(unit), 7)));
    let row = |cycles: &[u64]| {
        let cell = |&cycles: &u64| match ratio(cycles, simulation.iterations.into()) {
            ..0.005 => Cow::from(" - "),
            pressure => rounded(pressure, 2).into(),
        };
        columns(cycles.iter().map(|cycles| (cell(cycles), 7)))
    };
    writeln!(
        out,
        "\n\nResource pressure per iteration:\n{heading}\n{}",
        row(&total_unit_cycles(simulation))
    )?;
    writeln!(out, "\nResource pressure by instruction:\n{heading}Instructions:")?;
    for (info, text) in simulation.instrs.iter().zip(texts) {
        writeln!(out, "{}{text}", row(&info.unit_cycles))?;
    }
    Ok(())
}
