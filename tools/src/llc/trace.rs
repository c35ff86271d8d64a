//! `-debug-only`: the `tracing` events of passes, whose target is the pass's name.

use std::io::{BufRead, BufReader, Read, Seek};
use std::sync::Arc;

use rllc_passes::Pipeline;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::args::Args;
use super::catalog::Catalog;
use crate::Streams;
use crate::output::message::ErrorFormat;
use crate::support::failure::Failure;

/// The passes that a name stands for, where llc's `DEBUG_TYPE` covers more than one, or is not the pass's name.
fn passes_of_debug_type(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "machine-scheduler" | "misched" => &["machine-scheduler", "postmisched"],
        "post-RA-sched" => &["postmisched"],
        "machine-sink" => &["machine-sink", "postra-machine-sink"],
        "gvn-sink" => &["machine-gvn-sink"],
        "uniformity" => &["print-machine-uniformity"],
        _ => return None,
    })
}

/// The passes that `-debug-only` and `-debug` ask for. A name whose passes do not run gets a warning.
pub(super) fn wanted_passes(
    args: &Args,
    catalog: &Catalog,
    pipeline: &Pipeline,
    streams: &mut Streams,
) -> Result<Vec<&'static str>, Failure> {
    let running = || pipeline.steps.iter().map(|step| step.pass.name());
    let mut wanted = Vec::new();
    for name in &args.explain.debug_only {
        let passes = match passes_of_debug_type(name) {
            Some(passes) => passes.to_vec(),
            None => vec![catalog.find(name)?.name()],
        };
        if !running().any(|pass| passes.contains(&pass)) {
            streams.warn(&format!("-debug-only={name} shows nothing, since {} does not run", passes[0]));
        }
        wanted.extend(passes);
    }
    if args.target.llc_flags.switch("debug") == Some(true) {
        wanted.extend(running());
    }
    Ok(wanted)
}

/// Runs `work`, which must stay on this thread, and shows what the passes traced meanwhile.
pub(super) fn traced<T>(
    passes: &[&str],
    streams: &mut Streams,
    work: impl FnOnce() -> T,
) -> Result<T, Failure> {
    if passes.is_empty() {
        return Ok(work());
    }
    // A subscriber cannot borrow the streams, and a trace can be far larger than the input.
    let log = Arc::new(tempfile::tempfile()?);
    let wanted = Targets::new().with_targets(passes.iter().map(|&pass| (pass, Level::TRACE)));
    let format = tracing_subscriber::fmt::layer().without_time().with_level(false).with_writer(log.clone());
    let result =
        tracing::subscriber::with_default(tracing_subscriber::registry().with(format).with(wanted), work);
    (&*log).rewind()?;
    if streams.error_format == ErrorFormat::Json {
        for line in BufReader::new(&*log).lines() {
            streams.say(&(line? + "\n"));
        }
    } else {
        std::io::copy((&*log).by_ref(), streams.stderr)?;
    }
    Ok(result)
}
