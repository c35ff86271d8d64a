//! The passes that `-run-pass` knows.

use crate::Pass;

#[rustfmt::skip]
static PASSES: &[Pass] = &[
    crate::cse::PASS,
    crate::dead_instrs::PASS,
    crate::gvn_sink::PASS,
];

/// Every pass of the toolkit.
pub fn passes() -> &'static [Pass] {
    PASSES
}

/// The pass with a name, such as `machine-sink`.
pub fn find_pass(name: &str) -> Option<&'static Pass> {
    PASSES.iter().find(|pass| pass.name == name)
}
