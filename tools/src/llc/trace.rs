//! `-debug-only`: the `tracing` events of passes, whose target is the pass's name.

use std::io::{Read, Seek};
use std::sync::Arc;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::Streams;
use crate::support::failure::Failure;

/// Runs `work`, which must stay on this thread, and shows what the passes traced meanwhile.
pub(super) fn traced<T>(
    passes: &[String],
    streams: &mut Streams,
    work: impl FnOnce() -> T,
) -> Result<T, Failure> {
    if passes.is_empty() {
        return Ok(work());
    }
    // A subscriber cannot borrow the streams, and a trace can be far larger than the input.
    let log = Arc::new(tempfile::tempfile()?);
    let wanted = Targets::new().with_targets(passes.iter().map(|pass| (pass.clone(), Level::TRACE)));
    let format = tracing_subscriber::fmt::layer().without_time().with_level(false).with_writer(log.clone());
    let result =
        tracing::subscriber::with_default(tracing_subscriber::registry().with(format).with(wanted), work);
    (&*log).rewind()?;
    std::io::copy((&*log).by_ref(), streams.stderr)?;
    Ok(result)
}
