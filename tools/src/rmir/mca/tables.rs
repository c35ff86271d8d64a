//! The summary, the instruction info and the resource pressure.

use std::io::{Result, Write};

use rllc_passes::mca::{Simulation, Unit};

use super::{ratio, rounded};

pub(super) fn write_summary(out: &mut dyn Write, simulation: &Simulation<'_>) -> Result<()> {
    let &Simulation { iterations, retired, cycles, micro_ops, width, .. } = simulation;
    writeln!(out, "Iterations:        {iterations}")?;
    writeln!(out, "Instructions:      {retired}")?;
    writeln!(out, "Total Cycles:      {cycles}")?;
    writeln!(out, "Total uOps:        {micro_ops}\n")?;
    writeln!(out, "Dispatch Width:    {width}")?;
    writeln!(out, "uOps Per Cycle:    {}", rounded(ratio(micro_ops, cycles), 2))?;
    writeln!(out, "IPC:               {}", rounded(ratio(retired, cycles), 2))?;
    writeln!(out, "Block RThroughput: {}", rounded(simulation.reciprocal_throughput, 1))
}

pub(super) fn write_instruction_info(
    out: &mut dyn Write,
    simulation: &Simulation<'_>,
    texts: &[String],
) -> Result<()> {
    writeln!(out, "\n\nInstruction Info:")?;
    let columns = ["#uOps", "Latency", "RThroughput", "MayLoad", "MayStore", "HasSideEffects (U)"];
    for (number, column) in (1..).zip(columns) {
        writeln!(out, "[{number}]: {column}")?;
    }
    writeln!(out, "\n[1]    [2]    [3]    [4]    [5]    [6]    Instructions:")?;
    for (info, text) in simulation.instrs.iter().zip(texts) {
        let mark = |applies: bool, mark: char| if applies { mark } else { ' ' };
        writeln!(
            out,
            " {:<6} {:<5} {:<6}  {:<6} {:<6} {:<5} {text}",
            info.micro_ops,
            info.latency,
            format!("{:.2}", info.reciprocal_throughput),
            mark(info.instr.may_load(), '*'),
            mark(info.instr.may_store(), '*'),
            mark(info.instr.has_side_effects(), 'U'),
        )?;
    }
    Ok(())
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
    let heading: String = simulation.units.iter().map(|unit| format!("{:<6} ", label(unit))).collect();
    let row = |cycles: &[u64]| -> String {
        let cell = |&cycles: &u64| match ratio(cycles, simulation.iterations.into()) {
            ..0.005 => " -     ".to_owned(),
            pressure => format!("{:<6} ", rounded(pressure, 2)),
        };
        cycles.iter().map(cell).collect()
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
