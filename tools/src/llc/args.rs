//! The command line of `rllc`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Args as _, Command, CommandFactory, FromArgMatches};
use rllc_passes::{OptionKind, Options, PassOption};
use rllc_targets::TARGETS;

use super::catalog::Catalog;
use crate::input::llc_flags;
use crate::input::target_args::TargetArgs;
use crate::support::cli;

/// Run machine passes on LLVM Machine IR, with llc's command line. Flags take one dash or two.
#[derive(clap::Parser)]
#[command(name = "rllc", version, arg_required_else_help = true, args_override_self = true)]
pub(super) struct Args {
    /// The MIR or LLVM IR file, or - for standard input
    #[arg(default_value = "-")]
    pub(super) input: PathBuf,
    /// Where to write the result; it is replaced only by a whole one
    #[arg(short, value_name = "FILE", default_value = "-")]
    pub(super) output: PathBuf,
    /// Passes to run, separated by commas, or none
    #[arg(long, value_name = "PASSES", value_delimiter = ',', conflicts_with = "passes")]
    pub(super) run_pass: Vec<String>,
    /// The same in the new pass manager's spelling, under which !tbaa and alias scopes count
    #[arg(long, short, value_name = "PIPELINE")]
    pub(super) passes: Option<String>,
    /// With irtranslator, the same as -run-pass=irtranslator
    #[arg(long, value_name = "PASS", conflicts_with_all = ["run_pass", "passes"])]
    pub(super) stop_after: Option<String>,
    /// The language of the input
    #[arg(short = 'x', value_name = "LANGUAGE", value_parser = ["mir", "ir"])]
    pub(super) language: Option<String>,
    /// The optimisation level, which only some passes' defaults depend on
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    pub(super) opt_level: Option<u8>,
    /// Threads to use [default: one a core]; the output does not depend on it
    #[arg(short, value_name = "N")]
    pub(super) jobs: Option<NonZeroUsize>,
    /// Leave out what the reader would fill in
    #[arg(long)]
    pub(super) simplify_mir: bool,
    /// Print debug locations [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    pub(super) mir_debug_loc: Option<bool>,
    /// Verify after every pass, as well as after reading
    #[arg(long)]
    pub(super) verify_machineinstrs: bool,
    /// Prove after every pass that its moves are safe: fail if that is refuted, and warn if it is undecided
    #[arg(long)]
    pub(super) verify_motion: bool,
    /// Check every pass as `rmir check` does, by a proof or by tests: fail if it is refuted, and warn if it is undecided
    #[arg(long)]
    pub(super) verify_semantics: bool,
    /// Accepted for llc's sake: call sites are always kept
    #[arg(long, hide = true)]
    emit_call_site_info: bool,
    #[command(flatten)]
    errors: crate::support::cli::ErrorFormatArgs,
    #[command(flatten)]
    pub(super) target: TargetArgs,
    #[arg(skip)]
    pub(super) explain: ExplainArgs,
    #[arg(skip)]
    pub(super) pass_options: Options,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Explaining (on standard error)")]
pub(super) struct ExplainArgs {
    /// Say what the passes whose names match changed
    #[arg(long, value_name = "REGEX")]
    pub(super) pass_remarks: Option<String>,
    /// Say what they left, and why
    #[arg(long, value_name = "REGEX")]
    pub(super) pass_remarks_missed: Option<String>,
    /// Say how they decided
    #[arg(long, value_name = "REGEX")]
    pub(super) pass_remarks_analysis: Option<String>,
    /// Write all remarks in LLVM's YAML format
    #[arg(long, value_name = "FILE")]
    pub(super) pass_remarks_output: Option<PathBuf>,
    /// Write only the remarks of the passes whose names match
    #[arg(long, value_name = "REGEX", requires = "pass_remarks_output")]
    pub(super) pass_remarks_filter: Option<String>,
    /// Count what the passes did
    #[arg(long)]
    pub(super) stats: bool,
    /// Time each pass, summed over the threads
    #[arg(long)]
    pub(super) time_passes: bool,
    /// Dump each function before these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    pub(super) print_before: Vec<String>,
    /// Dump each function after these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    pub(super) print_after: Vec<String>,
    /// Dump each function before every pass
    #[arg(long)]
    pub(super) print_before_all: bool,
    /// Dump each function after every pass
    #[arg(long)]
    pub(super) print_after_all: bool,
    /// Dump only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(super) filter_print_funcs: Vec<String>,
    /// Trace the work of these passes, on one thread
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    pub(super) debug_only: Vec<String>,
}

/// Lets a switch take `=true`, `=false`, `=1` or `=0`, as all of llc's do.
fn llc_switch(arg: Arg) -> Arg {
    if !matches!(arg.get_action(), ArgAction::SetTrue) {
        return arg;
    }
    let optional = arg.num_args(0..=1).require_equals(true).value_name("BOOL").hide_possible_values(true);
    optional.value_parser(BoolishValueParser::new())
}

/// The end of `--help`.
fn epilogue(catalog: &Catalog) -> String {
    let listed: String =
        catalog.passes().iter().map(|pass| format!("  {:28} {}\n", pass.name(), pass.summary())).collect();
    let targets = TARGETS.map(|(_, triple)| triple).join(", ");
    format!(
        "Passes:\n  {:28} Read, verify and print\n  {:28} Translate LLVM IR into generic MIR; it must come first\n{listed}\nTargets, by their usual triples:\n  {targets}\n\n\
         Other flags of llc:\n  -target-abi, -frame-pointer, -relocation-model, -code-model, -enable-subreg-liveness \
         and -debug are understood.\n  Common flags that cannot change the result, such as -global-isel, are accepted.\n\n\
         Exit status:\n  0 on success, also when the reader of the output goes away\n  \
         1 for a mistake in the flags or the input, a failed check, or output that cannot be written",
        "none",
        super::pipeline::TRANSLATOR
    )
}

/// The whole command line, with the passes and options of a catalog.
pub(crate) fn command(catalog: &Catalog) -> Command {
    with_options(own_flags(), catalog.options()).after_help(epilogue(catalog))
}

/// The command line without the options of passes.
pub(super) fn own_flags() -> Command {
    ExplainArgs::augment_args(Args::command()).mut_args(llc_switch)
}

fn with_options(command: Command, options: impl Iterator<Item = PassOption>) -> Command {
    let options = options.map(|option| {
        let arg = Arg::new(id_of(option)).long(option.name).help(option.help);
        match option.kind {
            OptionKind::Flag => {
                arg.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true")
            }
            OptionKind::Choice(words) => arg.value_name("WORD").value_parser(words.to_vec()),
            _ => arg.value_name("N"),
        }
    });
    command.next_help_heading("Options of passes").args(options)
}

/// The dash keeps an option such as `-jobs` apart from the field of [`Args`] with that name.
fn id_of(option: PassOption) -> String {
    format!("-{}", option.name)
}

impl Args {
    /// Reads a command line. Describing all of it would take a fifth of a short run, so the first try declares no
    /// flag for explaining, and only the options of passes that are given. If that fails, the whole [`command`] reads it.
    pub(super) fn read(words: &[OsString], catalog: &Catalog) -> Result<Self, clap::Error> {
        let matches = |command| {
            let command = llc_flags::declare(command, llc_flags::OF_THE_TARGET, words);
            cli::matches(llc_flags::declare(command, llc_flags::OF_A_RUN, words), words)
        };
        let given = Vec::from_iter(catalog.options().filter(|option| cli::mentions(words, option.name)));
        let usual = with_options(Self::command().mut_args(llc_switch), given.iter().copied());
        let (explain, mut matches) = match matches(usual) {
            Ok(matches) => (ExplainArgs::default(), matches),
            Err(_) => {
                let mut matches = matches(command(catalog))?;
                (ExplainArgs::from_arg_matches_mut(&mut matches)?, matches)
            }
        };
        let mut args = Self { explain, ..Self::from_arg_matches_mut(&mut matches)? };
        for option in given {
            if let Some(text) = matches.get_one::<String>(&id_of(option)) {
                args.pass_options.set(option, text).map_err(|error| {
                    clap::Error::raw(clap::error::ErrorKind::InvalidValue, format!("{error}\n"))
                })?;
            }
        }
        Ok(args)
    }
}
