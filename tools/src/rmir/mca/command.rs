//! `rmir mca`.

use rllc_assembly::{Syntax, SyntaxText};
use rllc_mir::sched_model::SchedModel;
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Diagnostic, Instr, MachineFunction, Source};
use rllc_passes::mca::{Settings, Simulation, simulate, tabulate, timing_of};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::args::Args;
use super::source_lines::SourceLines;
use crate::Streams;
use crate::input::Input;
use crate::input::as_written::instr_text;
use crate::input::target_args::check_cpu;
use crate::output::{self, render::printable};
use crate::rmir::mca::regions::{self, Region, Selection};
use crate::rmir::mca::{self, InstructionTables, assembly, host, inline_markers, json, loops};
use crate::support::failure::{Failure, Outcome};

/// What one function adds to the output.
#[derive(Default)]
pub(super) struct Findings {
    function: String,
    /// Each region's name and report.
    pub texts: Vec<(String, Vec<u8>)>,
    /// For each region and CPU, its entry of `CodeRegions`.
    values: Vec<Value>,
    loops: Vec<loops::Loop>,
    warnings: Vec<Diagnostic>,
}

impl Findings {
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.values.is_empty()
    }
}

pub(crate) fn run(mut args: Args, streams: &mut Streams) -> Outcome {
    output::protect_inputs("-o", &args.output, [args.file.as_path()], streams)?;
    output::protect_sources("-o", &args.output)?;
    args.target.mcpu = args.target.mcpu.as_deref().map(host::resolve_native).transpose()?;
    let source = args.dump.read(&args.file, &args.target, streams)?;
    if assembly::is_assembly(&args.file, source.text()) {
        return assembly::run(args, source, streams);
    }
    args.has_markers = inline_markers::are_in(source.text());
    let cpus = args.cpus();
    let input = Input::new(source, &mca::target_for(&args.target, cpus.first().copied()), streams)?;
    let facts = input.subtargets.facts();
    for cpu in cpus.iter() {
        check_cpu(facts, mca::modelled_as(cpu))?;
    }

    let syntax =
        args.assembly.then(|| assembly::syntax_text(&args.target, facts.name(), streams)).transpose()?;
    let lines = SourceLines::new(input.source());
    let examine = |function| examine(&function, &args, &cpus, &lines, syntax).map_err(|error| vec![error]);
    let (findings, partial) = input.report_on_functions(streams, examine)?;
    if findings.iter().all(Findings::is_empty) {
        report_warnings(input.source(), &findings, streams);
        return partial.status(Err(nothing_selected(&args, &findings, input.source().name())));
    }
    let has_headings = findings.iter().map(|it| it.texts.len()).sum::<usize>() > 1;
    partial.status(show(input.source(), &input.subtargets.base(), findings, &args, has_headings, streams))
}

fn report_warnings(source: &Source, findings: &[Findings], streams: &mut Streams) {
    let mut said = FxHashSet::default();
    let warnings =
        findings.iter().flat_map(|it| &it.warnings).filter(|warning| said.insert(&warning.message));
    streams.report(source, &warnings.cloned().collect::<Vec<_>>());
}

pub(super) fn show(
    source: &Source,
    subtarget: &Subtarget,
    mut findings: Vec<Findings>,
    args: &Args,
    has_headings: bool,
    streams: &mut Streams,
) -> Outcome {
    report_warnings(source, &findings, streams);
    let regions: Vec<Value> = findings.iter_mut().flat_map(|it| std::mem::take(&mut it.values)).collect();
    let loops: Vec<_> = findings.iter().flat_map(|it| &it.loops).collect();
    if args.views.json {
        let named = args.target.mcpu.as_deref().unwrap_or_default();
        let parameters = json::parameters(subtarget.triple(), named, &args.settings());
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
        if has_headings {
            let dash = if name.is_empty() { "" } else { " - " };
            report.extend(format!("\n[{number}] Code Region{dash}{}\n\n", printable(name)).bytes());
        }
        report.extend(text);
    }
    if !loops.is_empty() {
        report.extend(if report.is_empty() { "" } else { "\n\n" }.bytes());
        loops::write(&mut report, &loops, &args.cpus())?;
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
    syntax_text: Option<SyntaxText>,
) -> Result<Findings, Diagnostic> {
    let mut findings = Findings { function: function.name().to_owned(), ..Findings::default() };
    if args.function.as_deref().is_some_and(|wanted| wanted != function.name()) {
        return Ok(findings);
    }
    let own = [mca::own_cpu(function)];
    let cpus = if cpus.is_empty() { &own } else { cpus };
    let syntax = syntax_text.and_then(|text| Syntax::new(text, function.subtarget()));
    let variant = syntax.as_ref().map_or(Ok(0), |syntax| {
        assembly::output_variant(args, syntax, assembly::input_variant(args, syntax, function.subtarget()))
    });
    let variant = variant.map_err(|cause| Diagnostic::error(function.span(), cause))?;
    let text_of = |instr: Instr<'_>| {
        let printed = syntax.as_ref().and_then(|syntax| syntax.print(instr, variant));
        printed.unwrap_or_else(|| instr_text(instr).to_owned())
    };
    let examiner = Examiner::new(function, args, cpus, lines, &text_of)?;
    let weights = matches!(args.selection(), Selection::InnerLoops).then(|| loops::Weights::new(function));
    for region in regions::select(function, args.selection(), &mut findings.warnings) {
        examiner.examine(&region, weights.as_ref(), &mut findings);
    }
    Ok(findings)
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
