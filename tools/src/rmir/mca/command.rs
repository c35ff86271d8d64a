//! `rmir mca`.

use rllc_assembly::{Syntax, SyntaxText};
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Diagnostic, Instr, MachineFunction, Source};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::args::Args;
use super::examiner::{Examiner, Findings};
use super::source_lines::SourceLines;
use crate::Streams;
use crate::input::as_written::instr_text;
use crate::input::language::Language;
use crate::input::target_args::check_cpu;
use crate::input::{Input, io};
use crate::output::{self, render::printable};
use crate::rmir::mca::regions::{self, Selection};
use crate::rmir::mca::{self, assembly, host, inline_markers, json, loops};
use crate::support::failure::{Failure, Outcome};

pub(crate) fn run(mut args: Args, streams: &mut Streams) -> Outcome {
    output::protect_inputs("-o", &args.output, [args.file.as_path()], streams)?;
    output::protect_sources("-o", &args.output)?;
    args.target.mcpu = args.target.mcpu.as_deref().map(host::resolve_native).transpose()?;
    let named = Language::of_path(&args.file);
    if named == Some(Language::Assembly) {
        let (name, bytes) = io::read_input(&args.file, streams)?;
        args.dump.refuse_for(&name)?;
        return assembly::run(args, io::decode(name, bytes)?, streams);
    }
    let source = args.dump.read(&args.file, &args.target, streams)?;
    if named != Some(Language::Mir) && assembly::is_assembly(source.text()) {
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
