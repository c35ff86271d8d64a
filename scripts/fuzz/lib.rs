//! What the fuzz targets share.

use rllc_mir::subtarget::Triple;
use rllc_mir::{MirFile, Source};
use rllc_targets::{Subtargets, TARGETS};

/// The target and CPU that a text names, as the RUN line of a seed from `mir-tests/` does.
pub fn subtargets(text: &str) -> Option<Subtargets> {
    let flag = |name: &str| text.split_once(name)?.1.split_whitespace().next();
    let triple = flag("-mtriple=").unwrap_or(TARGETS[text.len() % TARGETS.len()].1);
    Subtargets::new(Triple::new(triple), flag("-mcpu=").unwrap_or(""), flag("-mattr=").unwrap_or(""))
}

/// A MIR file with its subtargets.
pub fn open(text: &str) -> Option<(MirFile, Subtargets)> {
    Some((MirFile::new(Source::new("fuzz.mir", text)).ok()?, subtargets(text)?))
}
