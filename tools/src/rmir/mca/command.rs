//! `rmir mca`.

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Diagnostic, MachineFunction};
use rllc_passes::mca::{Simulation, runs_other_code, simulate, tabulate};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::args::Args;
use super::source_lines::SourceLines;
use crate::Streams;
use crate::input::Input;
use crate::input::target_args::check_cpu;
use crate::output::{self, render::printable};
use crate::rmir::mca::regions::{self, Selection};
use crate::rmir::mca::{self, InstructionTables, host, inline_markers, json, loops};
use crate::support::failure::{Failure, Outcome};

/// What one function adds to the output.
#[derive(Default)]
struct Findings {
    function: String,
    /// Each region's name and report.
    texts: Vec<(String, Vec<u8>)>,
    /// For each region and CPU, its entry of `CodeRegions`.
    values: Vec<Value>,
    loops: Vec<loops::Loop>,
    warnings: Vec<Diagnostic>,
}

pub(crate) fn run(mut args: Args, streams: &mut Streams) -> Outcome {
    output::protect_inputs("-o", &args.output, [args.file.as_path()], streams)?;
    output::protect_sources("-o", &args.output)?;
    args.target.mcpu = args.target.mcpu.as_deref().map(host::resolve_native).transpose()?;
    let named = args.target.mcpu.clone().unwrap_or_default();
    let cpus: Vec<&str> = named.split(',').map(str::trim).filter(|cpu| !cpu.is_empty()).collect();
    let target = mca::target_for(&args.target, cpus.first().copied());
    let input = Input::open(&args.file, &target, streams)?;
    let facts = input.subtargets.facts();
    for cpu in cpus.iter() {
        check_cpu(facts, mca::modelled_as(cpu))?;
    }

    args.has_markers = inline_markers::are_in(input.source().text());
    let lines = SourceLines::new(input.source());
    let examine = |function| examine(&function, &args, &cpus, &lines).map_err(|error| vec![error]);
    let (findings, partial) = input.report_on_functions(streams, examine)?;
    partial.status(show(&input, findings, &args, &cpus, streams))
}

fn show(
    input: &Input,
    mut findings: Vec<Findings>,
    args: &Args,
    cpus: &[&str],
    streams: &mut Streams,
) -> Outcome {
    let mut said = FxHashSet::default();
    let warnings =
        findings.iter().flat_map(|it| &it.warnings).filter(|warning| said.insert(&warning.message));
    streams.report(input.source(), &warnings.cloned().collect::<Vec<_>>());
    if findings.iter().all(|it| it.texts.is_empty() && it.values.is_empty()) {
        return Err(nothing_selected(args, &findings, input.source().name()));
    }

    let regions: Vec<Value> = findings.iter_mut().flat_map(|it| std::mem::take(&mut it.values)).collect();
    let loops: Vec<_> = findings.iter().flat_map(|it| &it.loops).collect();
    if args.views.json {
        let named = args.target.mcpu.as_deref().unwrap_or_default();
        let parameters = json::parameters(input.subtargets.base().triple(), named, &args.settings());
        let target = regions[0]["TargetInfo"].clone();
        let mut report =
            json!({ "CodeRegions": regions, "SimulationParameters": parameters, "TargetInfo": target });
        if !loops.is_empty() {
            report["Loops"] = loops::to_json(&loops);
        }
        output::write(&args.output, [format!("{report:#}\n")], streams)?;
        return Ok(0);
    }
    let texts: Vec<_> = findings
        .iter()
        .flat_map(|it| &it.texts)
        .filter(|(_, text)| loops.is_empty() || !text.is_empty())
        .collect();
    let mut report = Vec::new();
    for (number, (name, text)) in texts.iter().enumerate() {
        if texts.len() > 1 {
            report.extend(format!("\n[{number}] Code Region - {}\n\n", printable(name)).bytes());
        }
        report.extend(text);
    }
    if !loops.is_empty() {
        report.extend(if report.is_empty() { "" } else { "\n\n" }.bytes());
        loops::write(&mut report, &loops, cpus)?;
    }
    output::write(&args.output, [report], streams)?;
    Ok(0)
}

fn nothing_selected(args: &Args, findings: &[Findings], file: &str) -> Failure {
    let names = findings.iter().map(|it| it.function.as_str());
    if let Some(wanted) = args.function.as_deref().filter(|&wanted| names.clone().all(|name| name != wanted))
    {
        return Failure::no_function(file, wanted, names);
    }
    let place = args.function.as_ref().map_or(file.to_owned(), |name| format!("`{name}`"));
    Failure::Message(match args.selection() {
        Selection::EachBlock => format!("{place} has no instruction to simulate"),
        Selection::Marked => format!("{place} has no instruction between its LLVM-MCA markers"),
        Selection::Block(number) => format!("{place} has no bb.{number} with an instruction to simulate"),
        Selection::InnerLoops => format!("{place} has no loop"),
        Selection::Loop(number) => format!("{place} has no loop around bb.{number}"),
    })
}

fn examine(
    function: &MachineFunction,
    args: &Args,
    cpus: &[&str],
    lines: &SourceLines<'_>,
) -> Result<Findings, Diagnostic> {
    let mut findings = Findings { function: function.name().to_owned(), ..Findings::default() };
    if args.function.as_deref().is_some_and(|wanted| wanted != function.name()) {
        return Ok(findings);
    }
    let own = [mca::own_cpu(function)];
    let cpus = if cpus.is_empty() { &own } else { cpus };
    let models: Vec<SchedModel> =
        cpus.iter().map(|cpu| mca::model_of(function, cpu)).collect::<Result<_, _>>()?;
    let (settings, views) = (args.settings(), args.views.views());
    let run = if views.tables == InstructionTables::None { simulate } else { tabulate };
    let weights = matches!(args.selection(), Selection::InnerLoops).then(|| loops::Weights::new(function));
    for region in regions::select(function, args.selection(), &mut findings.warnings) {
        let simulations: Vec<_> = models.iter().map(|model| run(model, &region.instrs, &settings)).collect();
        for (cpu, simulation) in cpus.iter().zip(&simulations) {
            findings.warnings.extend(warnings(cpu, simulation, args.call_latency));
            if args.views.json {
                findings.values.push(json::region(&region.name, cpu, simulation, views));
            }
        }
        if let (Some(weights), Some(header)) = (&weights, region.header) {
            findings.loops.push(weights.weigh(header, &region, &simulations, lines));
        }
        if !args.views.json {
            let mut text = Vec::new();
            let written = mca::write_reports(&mut text, cpus, &models, &simulations, views);
            written.expect("writing to memory cannot fail");
            findings.texts.push((region.name, text));
        }
    }
    Ok(findings)
}

fn warnings(cpu: &str, simulation: &Simulation<'_>, call_latency: u16) -> impl Iterator<Item = Diagnostic> {
    simulation.instrs.iter().filter_map(move |info| {
        let message = if runs_other_code(info.instr) {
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
