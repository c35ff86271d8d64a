//! `rmir mca` on a file of assembly.

use std::sync::Arc;

use rllc_assembly::{Program, Syntax, SyntaxText};
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Diagnostic, Instr, Severity, Source};
use rustc_hash::FxHashSet;

use super::args::{Args, Skipped};
use super::examiner::{Examiner, Findings};
use super::regions::{self, Region, Selection};
use super::source_lines::SourceLines;
use super::{command, host, loops};
use crate::Streams;
use crate::input::MAX_ERRORS;
use crate::input::target_args::{TargetArgs, check_cpu};
use crate::rmir::mca;
use crate::support::failure::{Failure, Outcome};

/// Whether a text whose file has no telling ending is assembly rather than MIR.
pub(super) fn is_assembly(text: &str) -> bool {
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let is_body = |line: &str| line.strip_prefix("body:").is_some_and(|rest| rest.contains('|'));
    let first = text.lines().map(str::trim).find(is_code);
    first.is_none_or(|line| !line.starts_with("---")) && !text.lines().any(is_body)
}

/// The syntax in the facts file if it has one, and otherwise LLVM 22's.
pub(crate) fn syntax_text(
    target: &TargetArgs,
    name: &str,
    streams: &mut Streams,
) -> Result<SyntaxText, Failure> {
    let from_file = target.facts.open(streams)?.map(|facts| facts.topic(name, "assembly")).transpose()?;
    let text = from_file.flatten().map(SyntaxText::new).or_else(|| SyntaxText::built_in(name));
    text.ok_or_else(|| unknown_syntax(name))
}

fn unknown_syntax(target: &str) -> Failure {
    Failure::Unsupported(format!("rllc knows {target} only as MIR, not as assembly"))
}

/// The variant of the syntax to print, if it was read in `read`.
pub(super) fn output_variant(args: &Args, syntax: &Syntax, read: u8) -> Result<u8, String> {
    match args.output_asm_variant.unwrap_or(read) {
        variant if variant < syntax.variant_count() => Ok(variant),
        variant => Err(format!("this target's assembly has no variant {variant} for -output-asm-variant")),
    }
}

/// The variant of the syntax that a file starts in.
pub(super) fn input_variant(args: &Args, syntax: &Syntax, subtarget: &Subtarget) -> u8 {
    let asked = args.x86_asm_syntax.filter(|_| subtarget.facts().name() == "x86");
    asked.map_or(syntax.usual_variant(), |variant| variant as u8)
}

/// As in llvm-mca, the target and the CPU are this machine's unless a flag or a RUN line names them.
fn complete_target(target: &TargetArgs, text: &str) -> Result<TargetArgs, Failure> {
    let is_named = target.mtriple.is_some() || target.march.is_some();
    let mut target = if is_named { target.clone() } else { target.with_run_line(text) };
    let host_arch = std::env::consts::ARCH;
    if target.mtriple.is_none() && target.march.is_none() {
        let system = if cfg!(target_os = "macos") { "apple-macosx" } else { "unknown-linux-gnu" };
        target.mtriple = Some(format!("{}-{system}", if host_arch == "x86" { "i686" } else { host_arch }));
    }
    let stated = target.march.as_deref().or(target.mtriple.as_deref()).unwrap_or_default();
    if target.mcpu.is_none() && !stated.replace('-', "_").starts_with(host_arch) {
        return Err(Failure::message(format!("assembly for {stated} needs a CPU; name one with -mcpu")));
    }
    target.mcpu = Some(host::resolve_native(target.mcpu.as_deref().unwrap_or("native"))?);
    Ok(target)
}

pub(super) fn run(mut args: Args, source: Source, streams: &mut Streams) -> Outcome {
    if matches!(args.selection(), Selection::Block(_) | Selection::Loop(_)) {
        return Err(Failure::message(
            "--block and --loop name blocks of MIR; on assembly, use --loops or markers",
        ));
    }
    let source = Arc::new(source);
    args.is_assembly = true;
    args.target = complete_target(&args.target, source.text())?;
    let cpus = args.cpus();
    let subtarget = mca::target_for(&args.target, cpus.first().copied()).resolve_named(streams)?.base();
    for cpu in &cpus {
        check_cpu(subtarget.facts(), mca::modelled_as(cpu))?;
    }
    let name = subtarget.facts().name();
    let syntax = Syntax::new(syntax_text(&args.target, name, streams)?, &subtarget);
    let syntax = syntax.ok_or_else(|| unknown_syntax(name))?;

    let mut program =
        rllc_assembly::read(&syntax, &subtarget, &source, input_variant(&args, &syntax, &subtarget));
    let variant = output_variant(&args, &syntax, program.variant).map_err(Failure::Message)?;
    let mut faults = std::mem::take(&mut program.diagnostics);
    faults.extend(program.unread.drain(..).map(|error| skippable(error, Skipped::ParseFailure, &args)));
    report(faults, &source, streams)?;
    let Some(first) = program.functions.first() else {
        return Err(Failure::message(format!("{} has no instruction to simulate", source.name())));
    };

    let text_of = |instr: Instr<'_>| program.text_of(&syntax, instr, variant);
    let lines = SourceLines::new(&source);
    let examiner = Examiner::new(first, &args, &cpus, &lines, &text_of);
    let examiner = examiner.map_err(|error| Failure::message(error.message + "; name another with -mcpu"))?;
    let mut regions = select(&program, &args, source.name())?;
    report(drop_untimed(&mut regions, &examiner, &args), &source, streams)?;

    let mut findings = Findings::default();
    for (region, weights) in regions.iter().filter(|(region, _)| !region.instrs.is_empty()) {
        examiner.examine(region, weights.as_deref(), &mut findings);
    }
    if findings.is_empty() {
        let lack = if matches!(args.selection(), Selection::InnerLoops) {
            "loop"
        } else {
            "instruction to simulate"
        };
        let place = if program.regions.is_empty() { "" } else { " between its markers" };
        return Err(Failure::message(format!("{} has no {lack}{place}", source.name())));
    }
    let has_headings = !program.regions.is_empty() || findings.texts.len() > 1;
    command::show(&source, &subtarget, vec![findings], &args, has_headings, streams)
}

/// An error becomes a warning if `-skip-unsupported-instructions` covers it.
fn skippable(mut error: Diagnostic, cause: Skipped, args: &Args) -> Diagnostic {
    if [cause, Skipped::Any].contains(&args.skip_unsupported_instructions) {
        error.severity = Severity::Warning;
        error.message += ", so it is left out";
    }
    error
}

/// Shows the warnings, or fails with the errors.
fn report(mut faults: Vec<Diagnostic>, source: &Source, streams: &mut Streams) -> Result<(), Failure> {
    let is_error = |fault: &Diagnostic| fault.severity != Severity::Warning;
    let has_errors = faults.iter().any(is_error);
    faults.retain(|fault| !has_errors || is_error(fault));
    faults.sort_by_key(|fault| fault.span.start);
    let count = faults.len();
    faults.truncate(MAX_ERRORS + 1);
    if let Some(last) = faults.get_mut(MAX_ERRORS) {
        (last.message, last.help) =
            (format!("there are {} more like these from here on", count - MAX_ERRORS), None);
    }
    if has_errors {
        return Err(Failure::located(source, &faults));
    }
    streams.report(source, &faults);
    Ok(())
}

/// A region, and if it is a loop, what ranks the loops of its function.
type Weighted<'p> = (Region<'p>, Option<Arc<loops::Weights>>);

/// The loops if they are asked for, else the marked regions, else everything as one region.
fn select<'p>(program: &'p Program, args: &Args, file: &str) -> Result<Vec<Weighted<'p>>, Failure> {
    let names = program.functions.iter().map(|function| function.name());
    if let Some(wanted) = args.function.as_deref().filter(|&wanted| names.clone().all(|name| name != wanted))
    {
        return Err(Failure::no_function(file, wanted, names));
    }
    let is_wanted = |name: &str| args.function.as_deref().is_none_or(|wanted| wanted == name);
    let mut selected = Vec::new();
    if matches!(args.selection(), Selection::InnerLoops) {
        for function in program.functions.iter().filter(|function| is_wanted(function.name())) {
            let weights = Arc::new(loops::Weights::new(function));
            for mut region in regions::select(function, Selection::InnerLoops, &mut Vec::new()) {
                let source = function.module().source();
                let label = region.header.map_or("", |header| source.slice(function.block(header).span()));
                let owner =
                    if function.name().is_empty() { String::new() } else { format!("{}:", function.name()) };
                region.name = format!("{owner}loop {label}").trim_end().to_owned();
                selected.push((region, Some(weights.clone())));
            }
        }
        return Ok(selected);
    }
    let all = program.instrs();
    let whole = program.regions.is_empty().then_some(("", 0..all.len()));
    for (name, range) in program.regions.iter().map(|it| (it.name.as_str(), it.instrs.clone())).chain(whole) {
        let instrs = all[range].iter().copied().filter(|instr| is_wanted(instr.function().name())).collect();
        selected.push((Region { name: name.to_owned(), instrs, header: None }, None));
    }
    Ok(selected)
}

/// Takes out the instructions that a CPU's model has nothing on, and says so once for each opcode.
fn drop_untimed(regions: &mut [Weighted<'_>], examiner: &Examiner<'_, '_>, args: &Args) -> Vec<Diagnostic> {
    let (mut faults, mut said) = (Vec::new(), FxHashSet::default());
    for (region, _) in regions {
        region.instrs.retain(|&instr| {
            let Some(cpu) = examiner.cpu_without_timing(instr) else { return true };
            if said.insert(instr.opcode()) {
                let error = Diagnostic::error(
                    instr.span(),
                    format!("{cpu} has no scheduling data for {}", instr.name()),
                );
                let mut fault = skippable(error, Skipped::LackSched, args);
                if fault.severity != Severity::Warning {
                    fault =
                        fault.with_help("name another CPU, or add -skip-unsupported-instructions=lack-sched");
                }
                faults.push(fault);
            }
            false
        });
    }
    faults
}
