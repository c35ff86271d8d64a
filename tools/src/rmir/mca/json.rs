//! The report as JSON, with llvm-mca's keys.

use rllc_mir::subtarget::Triple;
use rllc_passes::mca::{Aliasing, Bottlenecks, Cause, Settings, Simulation};
use serde_json::{Value, json};

use super::bottlenecks::subject;
use super::statistics::STALLS;
use super::tables::total_unit_cycles;
use super::{Views, ratio};

/// The entry of `CodeRegions` for one region.
pub(super) fn region(
    name: &str,
    cpu: &str,
    simulation: &Simulation<'_>,
    views: Views,
    texts: &[String],
) -> Value {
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
    if let Some(gathered) = simulation.statistics.as_ref().filter(|_| views.dispatch_stats) {
        let stalls = STALLS.map(|(stall, key, _)| (key, gathered.stalls[stall as usize]));
        region["DispatchStatistics"] = Value::from_iter(stalls);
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
        region["BottleneckAnalysis"] = bottlenecks(simulation, found, views, texts);
    }
    region
}

/// `SimulationParameters`: the target, and the flags that changed the model.
pub(super) fn parameters(triple: &Triple, cpus: &str, settings: &Settings) -> Value {
    let mut parameters = json!({ "-mtriple": triple.as_str(), "-march": triple.arch_name(), "-mcpu": cpus });
    let sizes = settings.sizes;
    for (flag, value) in [
        ("-dispatch", settings.width.map_or(0, u32::from)),
        ("-lqueue", sizes.load_queue),
        ("-squeue", sizes.store_queue),
        ("-register-file-size", sizes.register_file),
        ("-micro-op-queue-size", sizes.micro_op_queue),
        ("-decoder-throughput", sizes.decoder_throughput),
    ] {
        if value != 0 {
            parameters[flag] = value.into();
        }
    }
    if settings.aliasing == Aliasing::Always {
        parameters["-noalias"] = false.into();
    }
    parameters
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

fn bottlenecks(simulation: &Simulation<'_>, found: &Bottlenecks, views: Views, texts: &[String]) -> Value {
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
            "On": subject(simulation, link, views, texts),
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
        "DependencyEdge": dependency_edges(simulation, found),
    })
}

/// The critical sequence as llvm-mca gives it, with the instructions of three iterations numbered through.
fn dependency_edges(simulation: &Simulation<'_>, found: &Bottlenecks) -> Value {
    let length = simulation.instrs.len();
    let enters = found.critical_sequence.first().is_some_and(|link| link.is_loop_carried());
    let mut iteration = usize::from(!enters);
    let edges = found.critical_sequence.iter().map(|link| {
        let from = iteration * length + link.from;
        iteration += usize::from(link.is_loop_carried());
        let (kind, id) = match link.cause {
            Cause::Register(reg) => (1, reg.phys().map_or(0, |reg| u64::from(reg.0))),
            Cause::Memory => (2, 0),
            Cause::Unit(unit) => (3, 1 << simulation.units[usize::from(unit)].resource_number),
        };
        json!({ "FromID": from, "ToID": iteration * length + link.to, "Type": kind, "ResourceOrRegID": id })
    });
    edges.collect()
}
