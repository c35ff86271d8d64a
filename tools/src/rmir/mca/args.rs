//! The command line of `rmir mca`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::value_parser;
use rllc_passes::mca::{Aliasing, Settings, Sizes};

use crate::input::dump::DumpArgs;
use crate::input::target_args::TargetArgs;
use crate::rmir::mca::regions::Selection;
use crate::rmir::mca::{InstructionTables, Views};

/// LLC-QUIRK: llvm-mca reads 0 as these defaults.
const ITERATIONS: u32 = 100;
const TIMELINE_ITERATIONS: u32 = 10;
const WIDEST_DISPATCH: i64 = 1024;

/// Count the cycles that blocks or loops take on a CPU's scheduling model
///
/// The flags and the report follow llvm-mca's. Without --block, --loop or --loops, each block of
/// MIR is simulated by itself, and assembly as a whole or by its LLVM-MCA markers. -mcpu chooses the model for every function; several CPUs, with commas between
/// them, give one table. Without it, each function runs on the CPU that it is tuned for.
#[derive(clap::Parser)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    /// A file of assembly, of MIR at any stage, or a log; - for standard input
    #[arg(default_value = "-")]
    pub(super) file: PathBuf,
    /// Where the report goes; - for standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    pub(super) output: PathBuf,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    pub(super) function: Option<String>,
    /// Only this block, such as bb.2
    #[arg(long, value_parser = block_number, conflicts_with_all = ["loop_at", "loops"])]
    block: Option<u32>,
    /// The innermost loop around this block, as one run of all its blocks
    #[arg(long = "loop", value_name = "BLOCK", value_parser = block_number, conflicts_with = "loops")]
    loop_at: Option<u32>,
    /// Each innermost loop, and a table that ranks them
    #[arg(long)]
    loops: bool,
    /// The input is MIR whose inline assembly marks regions.
    #[arg(skip)]
    pub(super) has_markers: bool,
    #[arg(skip)]
    pub(super) is_assembly: bool,

    /// Show MIR as assembly, where its registers are allocated
    #[arg(long, help_heading = "Assembly")]
    pub(super) assembly: bool,
    /// The syntax that X86's assembly starts in
    #[arg(long, value_name = "SYNTAX", help_heading = "Assembly")]
    pub(super) x86_asm_syntax: Option<X86Syntax>,
    /// The syntax to show: 1 is Intel's on X86 and Apple's on AArch64 [default: that of the input]
    #[arg(long, value_name = "N", help_heading = "Assembly")]
    pub(super) output_asm_variant: Option<u8>,
    /// Which instructions are left out with a warning, instead of being errors
    #[arg(long, value_name = "WHICH", default_value = "none", help_heading = "Assembly")]
    pub(super) skip_unsupported_instructions: Skipped,

    /// How many times the code runs; 0 also means 100
    #[arg(long, value_name = "N", default_value_t = ITERATIONS, help_heading = "Simulation")]
    iterations: u32,
    /// Which accesses wait for an earlier store or load
    #[arg(long, value_name = "WHEN", default_value = "never", help_heading = "Simulation")]
    alias: Alias,
    /// llvm-mca's spelling: false is --alias=always
    #[arg(long, value_name = "BOOL", conflicts_with = "alias", help_heading = "Simulation")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    noalias: Option<bool>,
    /// The micro-ops that enter the pipeline in a cycle; 0 for the model's
    #[arg(long, value_name = "N", default_value = "0", help_heading = "Simulation")]
    #[arg(value_parser = value_parser!(u32).range(..=WIDEST_DISPATCH))]
    dispatch: u32,
    /// The cycles charged for a call
    #[arg(long, value_name = "CYCLES", default_value = "100", help_heading = "Simulation")]
    pub(super) call_latency: u16,
    /// The entries of the load queue; 0 for the model's
    #[arg(long, value_name = "N", default_value = "0", help_heading = "Simulation")]
    lqueue: u32,
    /// The entries of the store queue; 0 for the model's
    #[arg(long, value_name = "N", default_value = "0", help_heading = "Simulation")]
    squeue: u32,
    /// The physical registers of all register files together; 0 for no limit but each file's own
    #[arg(long, value_name = "N", default_value = "0", help_heading = "Simulation")]
    register_file_size: u32,
    /// The entries of a micro-op queue before dispatch; 0 for none
    #[arg(long, value_name = "N", default_value = "0", help_heading = "Simulation")]
    micro_op_queue_size: u32,
    /// The instructions that enter the micro-op queue in a cycle; 0 for any number
    #[arg(long, value_name = "N", default_value = "0", help_heading = "Simulation")]
    decoder_throughput: u32,

    #[command(flatten)]
    pub(super) views: ViewArgs,
    #[command(flatten)]
    pub(super) dump: DumpArgs,
    #[command(flatten)]
    pub(super) target: TargetArgs,
}

/// In the order of LLVM's variants.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum X86Syntax {
    Att,
    Intel,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Skipped {
    None,
    /// Those that the CPU's model has nothing on
    LackSched,
    /// Those that are not understood
    ParseFailure,
    /// Both kinds
    Any,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Alias {
    /// None, as llvm-mca assumes
    Never,
    /// Those that the memory queries and the embedded IR cannot tell apart
    Queries,
    /// All
    Always,
}

macro_rules! view_args {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = "Views")]
        pub(super) struct ViewArgs {
            $(
                $(#[$doc])*
                #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
                #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new())]
                $name: Option<bool>,
            )*
            /// The iterations that the timeline shows; 0 also means 10
            #[arg(long, value_name = "N", default_value_t = TIMELINE_ITERATIONS)]
            timeline_max_iterations: u32,
            /// The cycles that the timeline shows; 0 for no limit
            #[arg(long, value_name = "N", default_value = "80")]
            timeline_max_cycles: u64,
            /// Show what the model says of each instruction, and simulate nothing
            #[arg(long, value_name = "DETAIL", num_args = 0..=1, require_equals = true)]
            #[arg(default_value = "none", default_missing_value = "normal")]
            instruction_tables: InstructionTables,
            /// Print the views as JSON
            #[arg(long)]
            pub(super) json: bool,
        }
    };
}

view_args! {
    /// The totals [default: true]
    summary_view,
    /// Each instruction's micro-ops, latency and throughput [default: true]
    instruction_info,
    /// The use of each unit [default: true]
    resource_pressure,
    /// Each instruction's way through the pipeline
    timeline,
    /// What instructions wait for, and the costliest chain of waits
    bottleneck_analysis,
    /// Why dispatch stalled, and the micro-ops dispatched in a cycle
    dispatch_stats,
    /// The micro-ops issued in a cycle, and the use of each scheduler buffer
    scheduler_stats,
    /// The instructions retired in a cycle, and the use of the reorder buffer
    retire_stats,
    /// The use of each register file, and the moves that were eliminated
    register_file_stats,
    /// Mark load and store barriers in the instruction info
    show_barriers,
    /// Turn on, or off, those of the four statistics that are not named
    all_stats,
    /// Turn on, or off, every view that is not named
    all_views,
}

impl ViewArgs {
    fn shows(&self, view: Option<bool>, by_default: bool) -> bool {
        view.or(self.all_views).unwrap_or(by_default)
    }

    pub(super) fn views(&self) -> Views {
        let tables = self.instruction_tables;
        let statistic = |view: Option<bool>| self.shows(view.or(self.all_stats), false);
        Views {
            summary: self.shows(self.summary_view, true) && tables == InstructionTables::None,
            instruction_info: self.shows(self.instruction_info, true),
            resource_pressure: self.shows(self.resource_pressure, true),
            dispatch_stats: statistic(self.dispatch_stats),
            scheduler_stats: statistic(self.scheduler_stats),
            retire_stats: statistic(self.retire_stats),
            register_file_stats: statistic(self.register_file_stats),
            asks_for_bottlenecks: self.bottleneck_analysis == Some(true),
            barriers: self.show_barriers == Some(true),
            tables,
            is_assembly: false,
            timeline_cycles: if self.timeline_max_cycles == 0 { u64::MAX } else { self.timeline_max_cycles },
        }
    }
}

/// Takes `bb.2`, `%bb.2.name` or `2`.
fn block_number(text: &str) -> Result<u32, &'static str> {
    let digits = text.trim_start_matches('%').trim_start_matches("bb.").split('.').next();
    digits.and_then(|digits| digits.parse().ok()).ok_or("expected a block such as bb.2")
}

impl Args {
    /// The CPUs that `-mcpu` lists.
    pub(super) fn cpus(&self) -> Vec<&str> {
        let named = self.target.mcpu.as_deref().unwrap_or_default();
        named.split(',').map(str::trim).filter(|cpu| !cpu.is_empty()).collect()
    }

    pub(super) fn views(&self) -> Views {
        Views { is_assembly: self.is_assembly, ..self.views.views() }
    }

    pub(super) fn settings(&self) -> Settings {
        let or_default = |value: u32, default: u32| if value == 0 { default } else { value };
        let views = &self.views;
        let timeline_iterations = or_default(views.timeline_max_iterations, TIMELINE_ITERATIONS);
        Settings {
            iterations: or_default(self.iterations, ITERATIONS),
            aliasing: match (self.alias, self.noalias) {
                (Alias::Always, _) | (_, Some(false)) => Aliasing::Always,
                (Alias::Queries, _) => Aliasing::Queried,
                (Alias::Never, _) => Aliasing::Never,
            },
            call_latency: self.call_latency.into(),
            charges_tail_calls: self.is_assembly,
            width: NonZeroU32::new(self.dispatch),
            sizes: Sizes {
                load_queue: self.lqueue,
                store_queue: self.squeue,
                register_file: self.register_file_size,
                micro_op_queue: self.micro_op_queue_size,
                decoder_throughput: self.decoder_throughput,
            },
            gather_statistics: views.views().has_statistics(),
            timeline_iterations: if views.shows(views.timeline, false) { timeline_iterations } else { 0 },
            find_bottlenecks: views.shows(views.bottleneck_analysis, false),
        }
    }

    pub(super) fn selection(&self) -> Selection {
        let unnamed = if self.has_markers { Selection::Marked } else { Selection::EachBlock };
        let whole = if self.loops { Selection::InnerLoops } else { unnamed };
        self.block.map(Selection::Block).or(self.loop_at.map(Selection::Loop)).unwrap_or(whole)
    }
}
