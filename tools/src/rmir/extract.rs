//! `rmir extract`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use rllc_mir::Source;
use rllc_mir::syntax::File;

use crate::input::block_form::with_literal_bodies;
use crate::input::dump::{DumpArgs, DumpTarget, Loss, Reading, is_log};
use crate::input::syntax_input::checked_file;
use crate::input::target_args::TargetArgs;
use crate::input::{Input, io};
use crate::output::render::printable;
use crate::rmir::reduce::shrink::target::{PassFlags, run_rllc};
use crate::rmir::reduce::shrink::{functions, ir, strip};
use crate::support::failure::{Failure, Outcome};
use crate::support::process::Deadline;
use crate::{Streams, output};

/// Make a smaller file that stands alone
///
/// The embedded IR keeps only what the remaining functions need. With -run-pass, a warning names
/// each function on which the pass does something else after stripping. From a log, it writes MIR,
/// and says what the dumps do not tell.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The MIR file or log to take from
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
    dump: DumpArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    passes: PassFlags,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let (name, bytes) = io::read_input(&args.file, streams)?;
    let (comment, kept) = if is_log(&name, &bytes) {
        // The log would be lost, and MIR is no substitute for it.
        output::protect_inputs("-o", &args.output, [args.file.as_path()], streams)?;
        from_log(name, &bytes, &args, streams)?
    } else {
        args.dump.refuse_for(&name)?;
        (String::new(), keep_functions(&with_literal_bodies(io::decode(name, bytes)?)?, &args.function)?)
    };
    let target = args.target.or_from_run_line(&kept);
    let stripped = args.strip(&kept, &target);
    if !args.passes.arguments().is_empty() {
        for name in args.changed_by_stripping(&kept, &stripped, &target)? {
            streams.warn(&format!("stripping changes what {} does to `{name}`", args.passes));
        }
    }
    output::write(&args.output, [comment, stripped], streams)?;
    Ok(0)
}

/// A comment on what the dumps do not tell, and their MIR.
fn from_log(
    name: String,
    bytes: &[u8],
    args: &Args,
    streams: &mut Streams,
) -> Result<(String, String), Failure> {
    let chosen = args.dump.choose(name, bytes, &args.function)?;
    let excerpt = chosen.excerpt();
    let converted = excerpt.convert(&DumpTarget::of(&[&excerpt], &args.target, streams)?, Reading::ForLlc);
    let text = converted.source.text().to_owned();
    // Reading it finds what llc would refuse, at its line of the log.
    Input::new(converted.source, &args.target, streams)?.functions()?;
    let losses: BTreeSet<Loss> = converted.losses.into_values().flatten().collect();
    let list = |start: &str| String::from_iter(losses.iter().map(|loss| format!("\n{start} - {loss}")));
    streams.warn(&format!("the dumps of {} do not tell:{}", excerpt.log, list(" ")));
    let mut comment = String::new();
    for snapshot in excerpt.subjects.iter().map(|subject| subject.snapshot) {
        let pass = snapshot
            .banner
            .as_ref()
            .map(|banner| format!(" {} {}", if banner.is_before { "before" } else { "after" }, banner.pass));
        let (function, line) = (&snapshot.function, snapshot.first_line);
        comment +=
            &printable(&format!("# `{function}` is the dump{} at line {line}.", pass.unwrap_or_default()));
        comment.push('\n');
    }
    Ok((format!("{comment}# A dump does not tell:{}\n", list("#")), text))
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
