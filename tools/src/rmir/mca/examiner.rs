//! Simulating the regions of a function on each CPU, whether they come from MIR or from assembly.

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Diagnostic, Instr, MachineFunction};
use rllc_passes::mca::{Settings, Simulation, simulate, tabulate, timing_of};
use serde_json::Value;

use super::args::Args;
use super::source_lines::SourceLines;
use crate::output::render::printable;
use crate::rmir::mca::regions::Region;
use crate::rmir::mca::{self, InstructionTables, json, loops};

/// What one function adds to the output.
#[derive(Default)]
pub(super) struct Findings {
    pub function: String,
    /// Each region's name and report.
    pub texts: Vec<(String, Vec<u8>)>,
    /// For each region and CPU, its entry of `CodeRegions`.
    pub values: Vec<Value>,
    pub loops: Vec<loops::Loop>,
    pub warnings: Vec<Diagnostic>,
}

impl Findings {
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.values.is_empty()
    }
}

/// Simulates regions on each CPU, and writes their reports.
pub(super) struct Examiner<'a, 's> {
    args: &'a Args,
    cpus: &'a [&'a str],
    models: Vec<SchedModel>,
    lines: &'a SourceLines<'s>,
    text_of: &'a dyn Fn(Instr<'_>) -> String,
}

impl<'a, 's> Examiner<'a, 's> {
    pub fn new(
        function: &MachineFunction,
        args: &'a Args,
        cpus: &'a [&'a str],
        lines: &'a SourceLines<'s>,
        text_of: &'a dyn Fn(Instr<'_>) -> String,
    ) -> Result<Self, Diagnostic> {
        let models = cpus.iter().map(|cpu| mca::model_of(function, cpu)).collect::<Result<_, _>>()?;
        Ok(Self { args, cpus, models, lines, text_of })
    }

    /// The first CPU whose model has nothing on an instruction.
    pub fn cpu_without_timing(&self, instr: Instr<'_>) -> Option<&'a str> {
        let lacks_timing = |model: &SchedModel| model.has_timings() && timing_of(model, instr).is_none();
        self.models.iter().position(lacks_timing).map(|index| self.cpus[index])
    }

    pub fn examine(&self, region: &Region<'_>, weights: Option<&loops::Weights>, findings: &mut Findings) {
        let Self { args, cpus, models, .. } = self;
        let (settings, views) = (args.settings(), args.views());
        let run = if views.tables == InstructionTables::None { simulate } else { tabulate };
        let run_on = |model: &SchedModel| {
            // llvm-mca finds no bottlenecks in order, so its tests do not expect them among all views.
            let finds = model.is_out_of_order() || views.asks_for_bottlenecks || !views.is_assembly;
            run(
                model,
                &region.instrs,
                &Settings { find_bottlenecks: settings.find_bottlenecks && finds, ..settings },
            )
        };
        let simulations: Vec<_> = models.iter().map(run_on).collect();
        let mut texts: Vec<String> =
            simulations[0].instrs.iter().map(|info| (self.text_of)(info.instr)).collect();
        for (cpu, simulation) in cpus.iter().zip(&simulations) {
            findings.warnings.extend(warnings(cpu, simulation, args.call_latency));
            if args.views.json {
                findings.values.push(json::region(&region.name, cpu, simulation, views, &texts));
            }
        }
        if let (Some(weights), Some(header)) = (weights, region.header) {
            findings.loops.push(weights.weigh(header, region, &simulations, self.lines));
        }
        if !args.views.json {
            for text in &mut texts {
                // llvm-mca's reports have a tab after the mnemonic.
                let parts = text.split('\t').map(printable).collect::<Vec<_>>();
                *text = parts.join(if views.is_assembly { "\t" } else { " " });
            }
            let mut report = Vec::new();
            let written = mca::write_reports(&mut report, cpus, models, &simulations, views, &texts);
            written.expect("writing to memory cannot fail");
            findings.texts.push((region.name.clone(), report));
        }
    }
}

fn warnings(cpu: &str, simulation: &Simulation<'_>, call_latency: u16) -> impl Iterator<Item = Diagnostic> {
    simulation.instrs.iter().filter_map(move |info| {
        let message = if info.is_call {
            format!("what a call runs is not simulated; each counts as {call_latency} cycles")
        } else if info.lacks_data {
            let (name, latency) = (info.instr.written_name(), info.latency);
            format!(
                "{cpu} has no scheduling data for {name}; it counts as 1 micro-op with a latency of {latency}"
            )
        } else {
            return None;
        };
        Some(Diagnostic::warning(info.instr.span(), message))
    })
}
