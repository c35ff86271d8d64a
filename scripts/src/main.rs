//! Tasks for working on rllc, run as `cargo xtask TASK`. Unlike the product, they need LLVM.

mod compare_tests;
mod facts;

use std::path::Path;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Regenerate targets/facts from an installed LLVM
    Facts(facts::Options),
    /// Compare rmir test, filecheck and update-checks with lit and FileCheck
    CompareTests(compare_tests::Options),
}

/// The folder of the workspace.
fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Facts(options) => facts::run(&options),
        Task::CompareTests(options) => compare_tests::run(&options),
    }
}
