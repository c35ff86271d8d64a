//! The report as JSON, with llvm-mca's keys.

use rllc_passes::mca::{Bottlenecks, Cause, Simulation};
use serde_json::{Value, json};

use super::bottlenecks::subject;
use super::tables::total_unit_cycles;
use super::{Views, ratio};
use crate::input::as_written::instr_text;

/// The entry of `CodeRegions` for one region.
pub(crate) fn region(name: &str, cpu: &str, simulation: &Simulation<'_>, views: Views) -> Value {
    let texts: Vec<&str> = simulation.instrs.iter().map(|info| instr_text(info.instr)).collect();
    let mut region = json!({ "Name": name, "Instructions": texts });
    region["TargetInfo"] = json!({ "CPUName": cpu, "Resources": resource_names(simulation) });
    if views.summary {
        region["SummaryView"] = json!({
            "Iterations": simulation.iterations,
            "Instructions": simulation.retired,
            "TotalCycles": simulation.cycles,
            "TotaluOps": simulation.micro_ops,
            "DispatchWidth": simulation.width,
            "uOpsPerCycle": ratio(simulation.micro_ops, simulation.cycles),
            "IPC": ratio(simulation.retired, simulation.cycles),
            "BlockRThroughput": simulation.reciprocal_throughput,
        });
    }
    if views.instruction_info {
        let list = simulation.instrs.iter().enumerate().map(|(index, info)| {
            json!({
                "Instruction": index,
                "NumMicroOpcodes": info.micro_ops,
                "Latency": info.latency,
                "RThroughput": info.reciprocal_throughput,
                "mayLoad": info.instr.may_load(),
                "mayStore": info.instr.may_store(),
                "hasUnmodeledSideEffects": info.instr.has_side_effects(),
                "hasSchedulingData": !info.lacks_data,
            })
        });
        region["InstructionInfoView"] = json!({ "InstructionList": list.collect::<Value>() });
    }
    if views.resource_pressure {
        region["ResourcePressureView"] = json!({ "ResourcePressureInfo": pressure(simulation) });
    }
    if !simulation.timeline.is_empty() {
        let rows = simulation.timeline.iter().map(|times| {
            json!({
                "CycleDispatched": times.dispatched,
                "CycleReady": times.ready,
                "CycleIssued": times.issued,
                "CycleExecuted": times.executed,
                "CycleRetired": times.retired,
            })
        });
        region["TimelineView"] = json!({ "TimelineInfo": rows.collect::<Value>() });
    }
    if let Some(found) = &simulation.bottlenecks {
        region["BottleneckAnalysis"] = bottlenecks(simulation, found);
    }
    region
}

/// What `ResourceIndex` counts in.
fn resource_names(simulation: &Simulation<'_>) -> Vec<String> {
    let name = |unit: &rllc_passes::mca::Unit| match unit.instance {
        Some(instance) => format!("{}.{instance}", unit.resource),
        None => unit.resource.to_owned(),
    };
    simulation.units.iter().map(name).collect()
}

/// The index after the last instruction has the totals.
fn pressure(simulation: &Simulation<'_>) -> Value {
    let totals = total_unit_cycles(simulation);
    let rows = simulation.instrs.iter().map(|info| &info.unit_cycles).chain([&totals]);
    let cells = rows.enumerate().flat_map(|(index, row)| {
        row.iter().enumerate().filter(|(_, cycles)| **cycles > 0).map(move |(unit, &cycles)| {
            let usage = ratio(cycles, simulation.iterations.into());
            json!({ "InstructionIndex": index, "ResourceIndex": unit, "ResourceUsage": usage })
        })
    });
    cells.collect()
}

fn bottlenecks(simulation: &Simulation<'_>, found: &Bottlenecks) -> Value {
    let links = found.critical_sequence.iter().map(|link| {
        let kind = match link.cause {
            Cause::Register(_) => "register",
            Cause::Memory => "memory",
            Cause::Unit(_) => "resource",
        };
        json!({
            "From": link.from,
            "To": link.to,
            "Kind": kind,
            "On": subject(simulation, link),
            "LoopCarried": link.is_loop_carried(),
        })
    });
    json!({
        "TotalCycles": simulation.cycles,
        "PressureIncreaseCycles": found.pressure_cycles,
        "ResourcePressureCycles": found.resource_cycles,
        "ResourcePressure": found.resources.iter().map(|(name, cycles)| json!({ *name: cycles })).collect::<Value>(),
        "DataDependencyCycles": found.data_cycles,
        "RegisterDependencyCycles": found.register_cycles,
        "MemoryDependencyCycles": found.memory_cycles,
        "CriticalSequence": links.collect::<Value>(),
    })
}
