//! The `rllc` command.

mod args;
mod explain;
mod pipeline;
mod trace;

use std::ffi::OsString;
use std::num::NonZeroUsize;

pub(crate) use args::Args;
use explain::Explainer;
use rllc_mir::module::IrFunctionId;
use rllc_mir::{Diagnostic, IdMap, MachineFunction};
use rllc_passes::{Pipeline, Report};

use crate::failure::{self, Outcome};
use crate::input::Input;
use crate::{Streams, cli, io};

const FAILED: u8 = 1;

/// Runs `rllc` on its arguments, without the program's name, and returns the exit status.
pub fn rllc(args: &[OsString], streams: &mut Streams) -> u8 {
    match cli::parse::<Args>(args, FAILED, streams) {
        Ok(args) => failure::finish("rllc", run(&args, streams), FAILED, streams),
        Err(status) => status,
    }
}

/// One function after the passes.
struct Compiled {
    name: String,
    ir: Option<IrFunctionId>,
    text: String,
    report: Report,
}

fn compile(mut function: MachineFunction, pipeline: &Pipeline) -> Result<Compiled, Vec<Diagnostic>> {
    rllc_passes::verify(&function)?;
    let (mut report, mut text) = (Report::default(), String::new());
    pipeline.run(&mut function, &mut report)?;
    function.print(&mut text, pipeline.print_options);
    Ok(Compiled { name: function.name().to_owned(), ir: function.ir().map(|ir| ir.id()), text, report })
}

/// Like llc, prints the functions in the order of the IR, with an empty one for a definition that has no document.
fn follow_the_ir(input: &Input, pipeline: &Pipeline, functions: &mut Vec<Compiled>) {
    let mut has_document = IdMap::<IrFunctionId, bool>::default();
    functions.iter().filter_map(|function| function.ir).for_each(|ir| has_document[ir] = true);
    let missing = input.file.module().functions().filter(|ir| ir.is_definition() && !has_document[ir.id()]);
    let emitted = missing.filter(|ir| !ir.has_prefix_word("available_externally"));
    functions.extend(emitted.map(|ir| {
        let mut text = String::new();
        input.file.empty_function(ir.id(), &input.subtargets).print(&mut text, pipeline.print_options);
        Compiled { name: ir.name().into_owned(), ir: Some(ir.id()), text, report: Report::default() }
    }));
    functions.sort_by_key(|function| function.ir);
}

fn run(args: &Args, streams: &mut Streams) -> Outcome {
    let mut pipeline = pipeline::build(args)?;
    let explainer = Explainer::new(&args.explain, &mut pipeline)?;
    let mut input = Input::open(&args.input, &args.target, streams)?;
    let traced = &args.explain.debug_only;
    input.jobs = if traced.is_empty() { args.jobs } else { NonZeroUsize::new(1) };

    let mut functions =
        trace::traced(traced, streams, || input.map_functions(|function| compile(function, &pipeline)))??;
    follow_the_ir(&input, &pipeline, &mut functions);
    let reports: Vec<_> =
        functions.iter().map(|function| (function.name.as_str(), &function.report)).collect();
    explainer.show(input.source(), &reports, streams)?;
    let documents = input.file.ir_document().chain(functions.iter().map(|function| function.text.as_str()));
    io::write_output(&args.output, documents, streams)?;
    if streams.owns_process {
        // The process is about to end, and freeing a large file piece by piece would delay that.
        std::mem::forget((input, functions));
    }
    Ok(0)
}
