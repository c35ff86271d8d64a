//! Tasks for working on rllc, run as `cargo xtask TASK`. Unlike the product, they need LLVM.

mod agreement;
mod alias;
mod calls;
mod compare_tests;
mod control_flow;
mod corpus;
mod cycles;
mod editor;
mod facts;
mod generating;
mod gpu_scheduling;
mod large_blocks;
mod llc_names;
mod motion;
mod null_checks;
mod opcodes;
mod pairs;
mod programs;
mod review;
mod selection;
mod shares;
mod shrinking;
mod speed;
mod syntax;

use std::path::Path;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Count the functions that rllc prints exactly as llc does
    Agreement(agreement::Options),
    /// Check the alias analysis against opt's aa-eval, and against runs of random IR
    CompareAlias(alias::Options),
    /// Compare the calling conventions of the translation from LLVM IR with llc's, on generated signatures
    CompareCalls(calls::Options),
    /// Compare implicit-null-checks with llc's, on generated functions for X86 and AArch64
    CompareNullChecks(null_checks::Options),
    /// Run each opcode that has semantics natively or under qemu, and compare the results with the interpreter's
    CompareOpcodes(opcodes::Options),
    /// Compare the load/store optimisers of RISC-V and AArch64 with llc's, on generated functions
    ComparePairs(pairs::Options),
    /// Time rllc against llc
    Speed(speed::Options),
    /// Measure how time and memory grow with the input
    Scale(speed::ScaleOptions),
    /// Compare the total cycles of rmir mca with llvm-mca's
    CompareCycles(cycles::CompareOptions),
    /// Time rmir mca against llvm-mca
    BenchCycles(cycles::BenchOptions),
    /// Run the checker on llc's machine-sink output, and on moves that are made to be wrong
    CheckMotion(motion::Options),
    /// Run the checker on llc's instruction selection, and on faults that are planted in it
    CheckSelection(selection::Options),
    /// Time both schedulers on one block of 100,000 instructions, on each target
    BenchLargeBlocks(large_blocks::Options),
    /// Time the diagnostics of rmir lsp after edits of a large file
    BenchEditor(editor::BenchOptions),
    /// Run a headless Neovim with the manual's lines, and check a diagnostic, a hover and a rename
    CheckNeovim(editor::NeovimOptions),
    /// Regenerate targets/facts from an installed LLVM
    Facts(facts::Options),
    /// Regenerate the lists of llc's passes and flags in tools/facts
    LlcNames(llc_names::Options),
    /// Compare rmir test, filecheck and update-checks with lit and FileCheck
    CompareTests(compare_tests::Options),
    /// Check that llc accepts what rmir extract writes
    CheckExtract(shrinking::ExtractOptions),
    /// Measure rmir reduce against llvm-reduce
    BenchReduce(shrinking::ReduceOptions),
    /// Compare AMDGPU's annotation and lowering with llc's, on generated kernels
    ControlFlow(control_flow::KernelOptions),
    /// Check that llc compiles generated unstructured kernels after structurizecfg
    Structurize(control_flow::KernelOptions),
    /// Compare the two scheduling passes of AMDGPU with llc's, on generated functions
    GpuScheduling(gpu_scheduling::Options),
    /// Compare the uniformity analysis with llc's, on AMDGPU files in SSA form
    Uniformity(control_flow::UniformityOptions),
    /// Check that the syntax layer parses files whole and gives them back byte for byte
    Syntax(corpus::Corpus),
    /// Check rmir diff, fmt and trace on real files, and time diff
    #[command(subcommand)]
    Review(review::Task),
}

/// The folder of the workspace.
fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Agreement(options) => agreement::run(&options),
        Task::CompareAlias(options) => alias::run(&options),
        Task::CompareCalls(options) => calls::run(&options),
        Task::CompareNullChecks(options) => null_checks::run(&options),
        Task::CompareOpcodes(options) => opcodes::run(&options),
        Task::ComparePairs(options) => pairs::run(&options),
        Task::Speed(options) => speed::compare(&options),
        Task::Scale(options) => speed::scale(&options),
        Task::CompareCycles(options) => cycles::compare(&options),
        Task::BenchCycles(options) => cycles::bench(&options),
        Task::CheckMotion(options) => motion::run(&options),
        Task::CheckSelection(options) => selection::run(&options),
        Task::BenchLargeBlocks(options) => large_blocks::run(&options),
        Task::BenchEditor(options) => editor::bench(&options),
        Task::CheckNeovim(options) => editor::check_neovim(&options),
        Task::Facts(options) => facts::run(&options),
        Task::LlcNames(options) => llc_names::run(&options),
        Task::CompareTests(options) => compare_tests::run(&options),
        Task::CheckExtract(options) => shrinking::check_extract(&options),
        Task::BenchReduce(options) => shrinking::bench_reduce(&options),
        Task::ControlFlow(options) => control_flow::compare_kernels(&options),
        Task::Structurize(options) => control_flow::compile_unstructured(&options),
        Task::GpuScheduling(options) => gpu_scheduling::run(&options),
        Task::Uniformity(options) => control_flow::compare_uniformity(&options),
        Task::Review(task) => review::run(&task),
        Task::Syntax(corpus) => syntax::run(&corpus),
    }
}
