//! The `rllc` command.

mod args;
mod catalog;
mod explain;
mod lacking;
mod pipeline;
mod trace;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;

use args::Args;
pub(crate) use args::command;
pub(crate) use catalog::Catalog;
use explain::Explainer;
use rllc_mir::llvm_ir::IrFunctionId;
use rllc_mir::text::print::Patchwork;
use rllc_mir::{Diagnostic, IdMap, MachineFunction, PrintOptions, Source};
use rllc_passes::translate::Purpose;
use rllc_passes::{Pass, Pipeline, Report};

use crate::input::Input;
use crate::input::io;
use crate::input::language::Language;
use crate::support::failure::{self, Failure, Outcome};
use crate::support::{cli, memory};
use crate::{Streams, output};

const FAILED: u8 = 1;

/// Runs `rllc` on its arguments, without the program's name, and returns the exit status.
pub fn rllc(args: &[OsString], streams: &mut Streams) -> u8 {
    rllc_with_passes(&[], args, streams)
}

/// Runs `rllc` as [`rllc`] does, with `passes` added to the built-in ones.
///
/// The added passes and their options work wherever a built-in one does: in `-run-pass`, `-passes`, `--help`,
/// remarks, `-stats` and `-print-after`. Passes may share an option by declaring the same one.
///
/// If the name of a pass or an option is taken by another added pass, by a flag, or by the passes for sinking,
/// scheduling, redundancy, verifying and AMDGPU's control flow, the run fails with a message and status 1 before
/// it reads its arguments. Any other built-in pass with such a clash is left out.
///
/// ```no_run
/// use rllc_passes::Pass;
///
/// const COUNT: Pass = Pass::new("count-instrs", "Count the instructions", |function, context| {
///     context.count("instructions seen", function.instrs().count());
///     Ok(())
/// });
///
/// fn main() -> std::process::ExitCode {
///     rllc::run_as_process(|args, streams| rllc::rllc_with_passes(&[COUNT], args, streams))
/// }
/// ```
pub fn rllc_with_passes(passes: &[Pass], args: &[OsString], streams: &mut Streams) -> u8 {
    cli::with_error_format(args, streams, |streams| parse_and_run(passes, args, streams))
}

fn parse_and_run(passes: &[Pass], args: &[OsString], streams: &mut Streams) -> u8 {
    let catalog = match Catalog::with(passes) {
        Ok(catalog) => catalog,
        Err(clash) => return failure::finish("rllc", Err(clash), FAILED, streams),
    };
    match Args::read(args, &catalog) {
        Ok(args) => failure::finish("rllc", run(&args, &catalog, streams), FAILED, streams),
        Err(error) => match lacking::flag(&error) {
            Some(refusal) => failure::finish("rllc", Err(refusal), FAILED, streams),
            None => cli::report(&error, FAILED, streams),
        },
    }
}

/// One function after the passes.
struct Compiled {
    name: String,
    ir: Option<IrFunctionId>,
    text: Patchwork,
    report: Report,
}

fn compile(mut function: MachineFunction, pipeline: &Pipeline) -> Result<Compiled, Vec<Diagnostic>> {
    let mut report = Report::default();
    pipeline.run(&mut function, &mut report)?;
    let (name, ir) = (function.name().to_owned(), function.ir().map(|ir| ir.id()));
    Ok(Compiled { name, ir, text: function.patchwork(pipeline.print_options), report })
}

/// LLC-QUIRK: functions print in the order of the IR, and an IR definition that has no machine function gets an
/// empty one.
fn follow_the_ir(input: &Input, options: PrintOptions, functions: &mut Vec<Compiled>) {
    let mut has_document = IdMap::<IrFunctionId, bool>::default();
    for ir in functions.iter().filter_map(|function| function.ir) {
        has_document[ir] = true;
    }
    let emitted = input.file.module().functions().filter(|ir| !has_document[ir.id()] && ir.is_compiled());
    functions.extend(emitted.map(|ir| {
        let text = input.file.empty_function(ir.id(), &*input.subtargets).patchwork(options);
        Compiled { name: ir.machine_name().into_owned(), ir: Some(ir.id()), text, report: Report::default() }
    }));
    functions.sort_by_key(|function| function.ir);
}

fn read_source(path: &Path, streams: &mut Streams) -> Result<Source, Failure> {
    let may_map = streams.owns_process && !io::is_standard(path);
    let Some(bytes) = may_map.then(|| memory::map_if_large(path)).flatten() else {
        return io::read_source(path, streams);
    };
    memory::keep_heap();
    io::decode(path.display().to_string(), bytes)
}

/// The input, and if it is a `.ll` file, the document that embeds it.
fn read_input(
    args: &Args,
    catalog: &Catalog,
    streams: &mut Streams,
) -> Result<(Input, Option<String>), Failure> {
    let source = read_source(&args.input, streams)?;
    if !pipeline::translates(args, catalog)? {
        return Ok((Input::new(source, &args.target, streams)?, None));
    }
    let (mut input, document) = if args.language.as_deref() == Some("ir") || Language::is_ir(&source) {
        let input = Input::of_ir(source.into(), &args.target, streams)?;
        let document = input.file.ir_as_document(input.subtargets.base().triple().as_str());
        (input, Some(document))
    } else {
        let input = Input::new(source, &args.target, streams)?;
        if input.file.module().span().is_none() {
            return Err(Failure::Message(format!("{} has no LLVM IR to translate", input.source().name())));
        }
        (input.translating(), None)
    };
    input.translation = Some(Purpose::Selection);
    Ok((input, document))
}

fn check_remarks_output(args: &Args, streams: &Streams) -> Result<(), Failure> {
    const FLAG: &str = "-pass-remarks-output";
    let Some(report) = &args.explain.pass_remarks_output else { return Ok(()) };
    output::protect_inputs(FLAG, report, [args.input.as_path()], streams)?;
    if output::collide(report, &args.output) {
        return Err(Failure::Message(format!("{FLAG} and -o both name {}", report.display())));
    }
    output::protect_sources(FLAG, report)
}

fn run(args: &Args, catalog: &Catalog, streams: &mut Streams) -> Outcome {
    check_remarks_output(args, streams)?;
    let mut pipeline = pipeline::build(args, catalog)?;
    let explainer = Explainer::new(&args.explain, &mut pipeline)?;
    let traced = &trace::wanted_passes(args, catalog, &pipeline, streams)?;
    let (mut input, ir_document) = read_input(args, catalog, streams)?;
    pipeline::check_flags(args, &pipeline, input.subtargets.base().triple())?;
    input.jobs = if traced.is_empty() { args.jobs } else { NonZeroUsize::new(1) };

    let work = |function: MachineFunction| {
        // A translation comes verified.
        if input.translation.is_none() {
            rllc_passes::verify(&function)?;
        }
        compile(function, &pipeline)
    };
    let (mut functions, errors) = trace::traced(traced, streams, || match input.translation {
        Some(_) => input.try_functions(usize::MAX, work),
        None => Ok((input.map_functions(work)?, Vec::new())),
    })??;
    // The other functions of the IR go on, but a file is only replaced by a whole result.
    if !errors.is_empty() && (functions.is_empty() || !io::is_standard(&args.output)) {
        return Err(input.failure(errors));
    }
    input.report_warnings(streams);
    if input.translation.is_none() {
        follow_the_ir(&input, pipeline.print_options, &mut functions);
    }
    let reports: Vec<_> =
        functions.iter().map(|function| (function.name.as_str(), &function.report)).collect();
    explainer.show(input.source(), &reports, streams)?;
    let printed = functions.iter().flat_map(|function| function.text.pieces(input.source()));
    let embedded = ir_document.is_none().then(|| input.file.ir_document()).into_iter().flatten();
    let documents = ir_document.as_deref().into_iter().chain(embedded).map(str::as_bytes).chain(printed);
    output::write(&args.output, documents, streams)?;
    if !errors.is_empty() {
        return Err(input.failure(errors));
    }
    if streams.owns_process {
        // The process is about to end, and freeing a large file piece by piece would delay that.
        std::mem::forget((input, functions));
    }
    Ok(0)
}
