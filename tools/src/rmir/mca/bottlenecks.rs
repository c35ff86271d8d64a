//! The bottleneck analysis: the causes of backend pressure, and the critical sequence.

use std::io::{Result, Write};

use rllc_mir::{Instr, PhysReg};
use rllc_passes::mca::{Bottlenecks, Cause, Link, Simulation};

use super::{Views, ratio, rounded};
use crate::input::as_written::reg_name;

pub(super) fn write(
    out: &mut dyn Write,
    simulation: &Simulation<'_>,
    found: &Bottlenecks,
    views: Views,
    texts: &[String],
) -> Result<()> {
    // To llvm-mca, pressure that never reaches back to dispatch is no bottleneck.
    if views.is_assembly && (found.pressure_cycles == 0 || !simulation.has_stalled) {
        return writeln!(out, "\n\nNo resource or data dependency bottlenecks discovered.");
    }
    if found.pressure_cycles == 0 {
        return writeln!(out, "\n\nNo instruction piled up behind a resource or a dependence.");
    }
    let share = |cycles: u64| format!("[ {}% ]", rounded(100.0 * ratio(cycles, simulation.cycles), 2));
    writeln!(out, "\n\nCycles with backend pressure increase {}", share(found.pressure_cycles))?;
    writeln!(out, "Throughput Bottlenecks: ")?;
    writeln!(out, "  Resource Pressure       {}", share(found.resource_cycles))?;
    for (resource, cycles) in &found.resources {
        writeln!(out, "  - {resource}  {}", share(*cycles))?;
    }
    writeln!(out, "  Data Dependencies:      {}", share(found.data_cycles))?;
    writeln!(out, "  - Register Dependencies {}", share(found.register_cycles))?;
    writeln!(out, "  - Memory Dependencies   {}", share(found.memory_cycles))?;
    if found.critical_sequence.is_empty() {
        return Ok(());
    }
    writeln!(out, "\nCritical sequence based on the simulation:\n")?;
    writeln!(out, "              {:<43} Dependency Information", "Instruction")?;
    write_sequence(out, simulation, &found.critical_sequence, views, texts)
}

/// The register or the resource of a wait.
pub(super) fn subject(
    simulation: &Simulation<'_>,
    link: &Link,
    views: Views,
    texts: &[String],
) -> Option<String> {
    match link.cause {
        Cause::Register(reg) if views.is_assembly => {
            Some(assembly_name(simulation.instrs[link.from].instr, reg.phys()?, &texts[link.to]))
        }
        Cause::Register(reg) => Some(reg_name(simulation.instrs[link.from].instr, reg)),
        Cause::Unit(unit) => Some(simulation.units[usize::from(unit)].resource.to_owned()),
        Cause::Memory => None,
    }
}

/// A register without MIR's `$`, spelled to suit the text of the instruction that reads it.
fn assembly_name(instr: Instr<'_>, reg: PhysReg, reader: &str) -> String {
    let name = instr.facts().reg_name(reg);
    match (instr.facts().name(), name.strip_prefix('x')) {
        ("x86", _) if reader.contains('%') => format!("%{name}"),
        ("ppc", Some(number)) if number.parse::<u8>().is_ok() => format!("r{number}"),
        _ => name.to_owned(),
    }
}

/// One iteration in full, with the links that enter and leave it.
fn write_sequence(
    out: &mut dyn Write,
    simulation: &Simulation<'_>,
    links: &[Link],
    views: Views,
    texts: &[String],
) -> Result<()> {
    const LOOP_CARRIED: &str = " |\n |    < loop carried > \n |";
    let line = |margin: &str, index: usize| format!("{margin:<8}{:<5} {}", format!("{index}."), texts[index]);
    let arrival = |link: &Link| {
        let subject = subject(simulation, link, views, texts).unwrap_or_default();
        let why = match link.cause {
            Cause::Register(_) => format!("REGISTER dependency:  {subject}"),
            Cause::Memory => "MEMORY dependency.".to_owned(),
            Cause::Unit(_) => {
                let probability = (100 * link.count / u64::from(simulation.iterations).max(1)).min(100);
                format!("RESOURCE interference:  {subject} [ probability: {probability}% ]")
            }
        };
        let line = line(" +---->", link.to);
        let column =
            line.chars().fold(0, |column, next| if next == '\t' { column / 8 * 8 + 8 } else { column + 1 });
        format!("{line}{} ## {why}", " ".repeat(57usize.saturating_sub(column)))
    };
    let mut links = links.iter().peekable();
    let mut start = links.peek().map(|link| link.from);
    if let Some(entering) = links.peek().filter(|link| link.is_loop_carried()) {
        writeln!(out, "{}\n{LOOP_CARRIED}", line(" +----<", entering.from))?;
        start = None;
    }
    for index in 0..texts.len() {
        if start == Some(index) {
            start = None;
            writeln!(out, "{}", line(" +----<", index))?;
        } else if let Some(link) = links.next_if(|link| start.is_none() && link.to == index) {
            writeln!(out, "{}", arrival(link))?;
        } else {
            writeln!(
                out,
                "{}",
                line(if start.is_none() && links.peek().is_some() { " |" } else { "" }, index)
            )?;
        }
    }
    for leaving in links {
        writeln!(out, "{LOOP_CARRIED}\n{}", arrival(leaving))?;
    }
    Ok(())
}
