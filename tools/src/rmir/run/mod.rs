//! `rmir run`.

mod coverage;
mod show;
mod values;

use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::path::PathBuf;

use rllc_mir::{MachineFunction, Severity};
use rllc_passes::run::{Argument, Limits, Run, Step};
use rllc_passes::semantic_check::{Inputs, Scope, replay};

use crate::Streams;
use crate::input::dump::DumpArgs;
use crate::input::target_args::TargetArgs;
use crate::input::{Input, MAX_ERRORS};
use crate::output::lines::Lines;
use crate::support::failure::{Failure, Outcome};

const CANNOT_GO_ON: u8 = 3;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Open {
    /// Every callee is outside, and the variables have no initialisers
    Function,
    /// Only what the file does not define is outside
    File,
}

/// Run a function, and print its result
///
/// A value is an integer such as 12, -1 or 0xff, a float such as 1.5, or a pointer to bytes: hex:00ff, text:abc
/// (with a 0 at its end) or zeros:16. The bytes are printed after the run.
///
/// The input is not verified. The exit status is 0 if the function returned, 1 if it trapped or did something
/// undefined, 2 for trouble, and 3 if the run cannot go on.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The MIR file, LLVM IR file or log, or - for standard input. --coverage takes several
    #[arg(required = true)]
    file: Vec<PathBuf>,
    /// Run the IR that a MIR file embeds, in place of its machine functions
    #[arg(long, conflicts_with = "coverage")]
    ir: bool,
    /// The function to call; by default the file's only one
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// The arguments, which go where the calling convention puts them
    #[arg(long, value_name = "VALUES", value_delimiter = ',', value_parser = values::argument)]
    args: Vec<Argument>,
    /// Set a register, as in '$x0=5'
    #[arg(long, value_name = "REGISTER=VALUE", value_parser = values::assignment)]
    set: Vec<(String, Argument)>,
    /// Play the world outside as `rmir check` does, and print the calls, the ordered accesses and the return
    #[arg(long, value_name = "SCOPE", conflicts_with_all = ["args", "set", "profile", "coverage"])]
    open: Option<Open>,
    /// What the world outside gives, as in '$x0=5,i32@0x100000000=7,call1:$w0=1'; other memory and results are 0
    #[arg(long, value_name = "INPUTS", value_delimiter = ',', requires = "open")]
    input: Vec<String>,
    /// Show each instruction with its results
    #[arg(long, conflicts_with = "json")]
    trace: bool,
    /// Count how often each block runs
    #[arg(long)]
    profile: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Run nothing, and list the opcodes that lack semantics, by frequency
    #[arg(long, conflicts_with_all = ["function", "args", "set", "trace", "profile"])]
    coverage: bool,
    /// Stop after so many instructions
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps, help_heading = "Limits")]
    max_steps: u64,
    /// Stop when the program has touched so many bytes of memory
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().memory, help_heading = "Limits")]
    max_memory: u64,
    /// Stop when calls are nested deeper than this
    #[arg(long, value_name = "N", default_value_t = Limits::default().depth, help_heading = "Limits")]
    max_depth: usize,
    #[command(flatten)]
    dump: DumpArgs,
    #[command(flatten)]
    target: TargetArgs,
}

/// The functions of a file. One of the IR that is not translated gets a warning, and a call of it ends the run.
fn functions_to_run(
    input: &Input,
    entry: Option<&str>,
    streams: &mut Streams,
) -> Result<Vec<MachineFunction>, Failure> {
    if input.translation.is_none() {
        return input.functions();
    }
    let (functions, mut errors) = input.try_functions(usize::MAX, Ok)?;
    if !errors.is_empty() && !functions.iter().any(|function| Some(function.name()) == entry) {
        return Err(input.failure(errors));
    }
    errors.truncate(MAX_ERRORS);
    for error in &mut errors {
        error.severity = Severity::Warning;
    }
    streams.report(input.source(), &errors);
    Ok(functions)
}

pub(super) fn run(args: Args, streams: &mut Streams) -> Outcome {
    if args.coverage {
        return coverage::run(&args.file, &args.dump, &args.target, args.json, streams);
    }
    let [file] = &args.file[..] else { return Err(Failure::message("only --coverage takes several files")) };
    let input = Input::of_mir_or_ir(args.dump.read(file, &args.target, streams)?, &args.target, streams)?;
    let input = if args.ir { input.translating() } else { input };
    let (functions, source) = (functions_to_run(&input, args.function.as_deref(), streams)?, input.source());
    input.report_warnings(streams);
    let names = functions.iter().map(|function| function.name());
    let name = match (&args.function, &functions[..]) {
        (Some(name), _) if names.clone().any(|known| known == name) => name,
        (Some(name), _) => return Err(Failure::no_function(source.name(), name, names)),
        (None, [only]) => only.name(),
        (None, all) => {
            return Err(Failure::message(format!(
                "{} has {} functions; name one with --function",
                source.name(),
                all.len()
            )));
        }
    };

    let mut limits = Limits::default();
    (limits.steps, limits.memory, limits.depth) = (args.max_steps, args.max_memory, args.max_depth);
    let (lines, mut written) = (Lines::new(source), Ok(()));
    let mut trace = |step: Step<'_>| {
        written = streams.stdout.write_all(show::step(&step, &lines).as_bytes());
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let (description, stop) = if let Some(open) = args.open {
        let position = names.take_while(|&known| known != name).count();
        let inputs = Inputs::parse(args.input.iter().map(String::as_str), functions[position].facts());
        let scope = if matches!(open, Open::File) { Scope::File } else { Scope::Function };
        let world = (scope, inputs.map_err(Failure::message)?);
        let replayed =
            replay(&functions, position, world, limits, if args.trace { Some(&mut trace) } else { None });
        let describe = if args.json { show::observations_as_json } else { show::observations };
        (describe(&replayed, &lines), replayed.stop)
    } else {
        let mut call = Run::new(&functions, name).arguments(args.args).limits(limits);
        for (register, value) in args.set {
            call = call.register(&register, value);
        }
        let outcome =
            if args.trace { call.trace(&mut trace) } else { call }.execute().map_err(Failure::message)?;
        let describe = if args.json { show::json } else { show::text };
        (describe(&outcome, args.profile, &lines), outcome.stop)
    };
    if let Err(error) = written {
        // A closed pipe must not pass for a function that has returned.
        return if error.kind() == ErrorKind::BrokenPipe { Ok(CANNOT_GO_ON) } else { Err(error.into()) };
    }

    streams.print_verdict(&description)?;
    let Some(stop) = stop else { return Ok(0) };
    // The trace comes before the report, also where both go to one terminal.
    let _ = streams.stdout.flush();
    streams.report(source, &[stop.diagnostic()]);
    Ok(if stop.kind.is_fault_of_program() { 1 } else { CANNOT_GO_ON })
}
