//! Telling a pass or a flag that only llc has from a misspelling. `cargo xtask llc-names` writes the lists.

use clap::error::{ContextKind, ErrorKind};
use rllc_mir::text::dialect::reference_pass_name;

use crate::support::failure::Failure;

const PASSES: &str = include_str!("../../facts/llc-passes.txt");
const FLAGS: &str = include_str!("../../facts/llc-flags.txt");

/// The refusal of a pass that we lack, if llc has it.
pub(super) fn pass(name: &str) -> Option<Failure> {
    let is_in_llc = PASSES.lines().any(|known| known == name || known == reference_pass_name(name));
    is_in_llc.then(|| {
        Failure::Unsupported(format!(
            "llc has the pass `{name}` and rllc does not; `rllc --help` lists its passes"
        ))
    })
}

/// The refusal of the flag that a command line failed on, if llc has it.
pub(super) fn flag(error: &clap::Error) -> Option<Failure> {
    let typed = error
        .get(ContextKind::InvalidArg)
        .filter(|_| error.kind() == ErrorKind::UnknownArgument)?
        .to_string();
    let name = typed.strip_prefix("--")?;
    let is_in_llc = FLAGS.lines().any(|known| known == name);
    is_in_llc.then(|| Failure::Unsupported(format!("llc has the flag `-{name}` and rllc does not")))
}
