//! `rmir extract`.

use std::path::PathBuf;
use std::time::Duration;

use rllc_mir::Source;
use rllc_mir::syntax::File;

use crate::input::block_form::with_literal_bodies;
use crate::input::io;
use crate::input::syntax_input::checked_file;
use crate::input::target_args::TargetArgs;
use crate::rmir::reduce::shrink::target::{PassFlags, run_rllc};
use crate::rmir::reduce::shrink::{functions, ir, strip};
use crate::support::failure::{Failure, Outcome};
use crate::support::process::Deadline;
use crate::{Streams, output};

/// Make a smaller file that stands alone
///
/// The embedded IR keeps only what the remaining functions need. With -run-pass, a warning names
/// each function on which the pass does something else after stripping.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file to take from
    file: PathBuf,
    /// Where to write the result
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Keep only this function; may be given again
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Remove debug instructions, locations and metadata
    #[arg(long)]
    strip_debug: bool,
    /// Remove the embedded IR, debug info included, and rewrite what referred to it
    #[arg(long)]
    strip_ir: bool,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    passes: PassFlags,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let source = with_literal_bodies(io::read_source(&args.file, streams)?)?;
    let kept = keep_functions(&source, &args.function)?;
    let target = args.target.or_from_run_line(&kept);
    let stripped = args.strip(&kept, &target);
    if !args.passes.arguments().is_empty() {
        for name in args.changed_by_stripping(&kept, &stripped, &target)? {
            streams.say(&format!("rmir: warning: stripping changes what {} does to `{name}`\n", args.passes));
        }
    }
    output::write(&args.output, [stripped], streams)?;
    Ok(0)
}

fn keep_functions(source: &Source, wanted: &[String]) -> Result<String, Failure> {
    let file = checked_file(source)?;
    let names: Vec<String> =
        file.functions().map(|function| functions::name(&function.text).unwrap_or_default()).collect();
    if names.is_empty() {
        return Err(Failure::Message(format!("{} has no machine function", source.name())));
    }
    if let Some(missing) = wanted.iter().find(|name| !names.contains(name)) {
        return Err(Failure::no_function(source.name(), missing, names.iter().map(String::as_str)));
    }
    Ok(ir::prune(&functions::remove(&file, |at| !wanted.is_empty() && !wanted.contains(&names[at]))))
}

impl Args {
    fn strip(&self, text: &str, target: &TargetArgs) -> String {
        match (self.strip_ir, self.strip_debug) {
            (true, _) => strip::ir_removal(&File::parse(text), &target.completed_from(text)).apply(),
            (false, true) => strip::without_debug_info(&File::parse(text)),
            (false, false) => text.to_owned(),
        }
    }

    /// The functions for which running the passes and then stripping is not stripping and then running them.
    fn changed_by_stripping(
        &self,
        whole: &str,
        stripped: &str,
        target: &TargetArgs,
    ) -> Result<Vec<String>, Failure> {
        let rllc = |text: &str, flags: &[std::ffi::OsString], more: &[&str]| {
            let flags = &Vec::from_iter(target.facts.argument().into_iter().chain(flags.iter().cloned()));
            let finished =
                run_rllc(text, flags, more, Deadline::after(Duration::MAX)).map_err(Failure::message)?;
            match finished.status {
                0 => Ok(String::from_utf8_lossy(&finished.stdout).into_owned()),
                _ => Err(Failure::Message(format!(
                    "cannot run {}:\n{}",
                    self.passes,
                    String::from_utf8_lossy(&finished.stderr).trim_end()
                ))),
            }
        };
        let stripped_target =
            if self.strip_ir { target.completed_from(whole) } else { target.clone() }.arguments();
        let before = rllc(whole, &[target.arguments(), self.passes.arguments()].concat(), &[])?;
        let after = rllc(stripped, &[stripped_target.clone(), self.passes.arguments()].concat(), &[])?;
        // Printing both once more numbers them alike.
        let printed = |text: &str| rllc(&self.strip(text, target), &stripped_target, &["-run-pass=none"]);
        let (before, after) = (printed(&before)?, printed(&after)?);
        let after = functions::bodies(&after);
        let changed =
            functions::bodies(&before).into_iter().filter(|(name, body)| after.get(name) != Some(body));
        Ok(changed.map(|(name, _)| name.to_owned()).collect())
    }
}
