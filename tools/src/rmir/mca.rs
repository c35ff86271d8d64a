//! `rmir mca`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::value_parser;
use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Diagnostic, MachineFunction, did_you_mean};
use rllc_passes::mca::{Aliasing, Settings, Simulation, runs_other_code, simulate};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::Streams;
use crate::failure::{Failure, Outcome};
use crate::input::Input;
use crate::mca::regions::{self, Selection};
use crate::mca::{self, Views, json, side_by_side};
use crate::render::printable;
use crate::target_args::{TargetArgs, check_cpu};

/// Count the cycles that blocks or loops take on a CPU's scheduling model
///
/// The flags and the report follow llvm-mca's. Without --block, --loop or --loops, each block is
/// simulated by itself. -mcpu chooses the model for every function; several CPUs, with commas between
/// them, give one table. Without it, each function runs on the CPU that it is tuned for.
#[derive(clap::Parser)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    /// A MIR file at any stage, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Only this block, such as bb.2
    #[arg(long, value_parser = block_number, conflicts_with_all = ["loop_at", "loops"])]
    block: Option<u32>,
    /// The innermost loop around this block, as one run of all its blocks
    #[arg(long = "loop", value_name = "BLOCK", value_parser = block_number, conflicts_with = "loops")]
    loop_at: Option<u32>,
    /// Each innermost loop
    #[arg(long)]
    loops: bool,

    /// How many times the code runs; 0 also means 100
    #[arg(long, value_name = "N", default_value = "100", help_heading = "Simulation")]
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
    #[arg(value_parser = value_parser!(u32).range(..=1024))]
    dispatch: u32,
    /// The cycles charged for a call
    #[arg(long, value_name = "CYCLES", default_value = "100", help_heading = "Simulation")]
    call_latency: u16,

    #[command(flatten)]
    views: ViewArgs,
    #[command(flatten)]
    target: TargetArgs,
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
        struct ViewArgs {
            $(
                $(#[$doc])*
                #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
                #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new())]
                $name: Option<bool>,
            )*
            /// The iterations that the timeline shows; 0 also means 10
            #[arg(long, value_name = "N", default_value = "10")]
            timeline_max_iterations: u32,
            /// The cycles that the timeline shows; 0 for no limit
            #[arg(long, value_name = "N", default_value = "80")]
            timeline_max_cycles: u64,
            /// Print the views as JSON
            #[arg(long)]
            json: bool,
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
    /// Turn on, or off, every view that is not named
    all_views,
}

impl ViewArgs {
    fn shows(&self, view: Option<bool>, by_default: bool) -> bool {
        view.or(self.all_views).unwrap_or(by_default)
    }

    fn views(&self) -> Views {
        Views {
            summary: self.shows(self.summary_view, true),
            instruction_info: self.shows(self.instruction_info, true),
            resource_pressure: self.shows(self.resource_pressure, true),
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
    fn settings(&self) -> Settings {
        let or_default = |value: u32, default: u32| if value == 0 { default } else { value };
        let views = &self.views;
        let timeline_iterations = or_default(views.timeline_max_iterations, 10);
        Settings {
            iterations: or_default(self.iterations, 100),
            aliasing: match (self.alias, self.noalias) {
                (Alias::Always, _) | (_, Some(false)) => Aliasing::Always,
                (Alias::Queries, _) => Aliasing::Queried,
                (Alias::Never, _) => Aliasing::Never,
            },
            call_latency: self.call_latency.into(),
            width: NonZeroU32::new(self.dispatch),
            timeline_iterations: if views.shows(views.timeline, false) { timeline_iterations } else { 0 },
            find_bottlenecks: views.shows(views.bottleneck_analysis, false),
        }
    }

    fn selection(&self) -> Selection {
        let whole = if self.loops { Selection::InnerLoops } else { Selection::EachBlock };
        self.block.map(Selection::Block).or(self.loop_at.map(Selection::Loop)).unwrap_or(whole)
    }
}

/// What one function adds to the output.
#[derive(Default)]
struct Findings {
    function: String,
    /// Each region's name and report.
    texts: Vec<(String, Vec<u8>)>,
    /// For each region and CPU, its entry of `CodeRegions`.
    values: Vec<Value>,
    warnings: Vec<Diagnostic>,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let named = args.target.mcpu.clone().unwrap_or_default();
    let cpus: Vec<&str> = named.split(',').map(str::trim).filter(|cpu| !cpu.is_empty()).collect();
    let target = mca::target_for(&args.target, cpus.first().copied());
    let input = Input::open(&args.file, &target, streams)?;
    let facts = input.subtargets.target().facts();
    cpus.iter().try_for_each(|cpu| check_cpu(facts, mca::modelled_as(cpu)))?;

    let findings =
        input.map_functions(|function| examine(&function, &args, &cpus).map_err(|error| vec![error]))?;
    let mut said = FxHashSet::default();
    let warnings =
        findings.iter().flat_map(|it| &it.warnings).filter(|warning| said.insert(&warning.message));
    streams.report(input.source(), &warnings.cloned().collect::<Vec<_>>());
    if findings.iter().all(|it| it.texts.is_empty() && it.values.is_empty()) {
        return Err(nothing_selected(&args, &findings, input.source().name()));
    }

    if args.views.json {
        let regions: Vec<Value> = findings.into_iter().flat_map(|it| it.values).collect();
        let parameters = json!({ "-mtriple": input.subtargets.base().triple().as_str(), "-mcpu": named });
        let target = regions[0]["TargetInfo"].clone();
        let report =
            json!({ "CodeRegions": regions, "SimulationParameters": parameters, "TargetInfo": target });
        writeln!(streams.stdout, "{report:#}")?;
        return Ok(0);
    }
    let texts: Vec<_> = findings.iter().flat_map(|it| &it.texts).collect();
    for (number, (name, text)) in texts.iter().enumerate() {
        if texts.len() > 1 {
            writeln!(streams.stdout, "\n[{number}] Code Region - {}\n", printable(name))?;
        }
        streams.stdout.write_all(text)?;
    }
    Ok(0)
}

fn nothing_selected(args: &Args, findings: &[Findings], file: &str) -> Failure {
    let names = findings.iter().map(|it| it.function.as_str());
    if let Some(wanted) = args.function.as_deref().filter(|&wanted| names.clone().all(|name| name != wanted))
    {
        let advice = did_you_mean(wanted, names).map(|advice| format!("; {advice}")).unwrap_or_default();
        return Failure::Message(format!("{file} has no function `{wanted}`{advice}"));
    }
    let place = args.function.as_ref().map_or(file.to_owned(), |name| format!("`{name}`"));
    Failure::Message(match args.selection() {
        Selection::EachBlock => format!("{place} has no instruction to simulate"),
        Selection::Block(number) => format!("{place} has no bb.{number} with an instruction to simulate"),
        Selection::InnerLoops => format!("{place} has no loop"),
        Selection::Loop(number) => format!("{place} has no loop around bb.{number}"),
    })
}

fn examine(function: &MachineFunction, args: &Args, cpus: &[&str]) -> Result<Findings, Diagnostic> {
    let mut findings = Findings { function: function.name().to_owned(), ..Findings::default() };
    if args.function.as_deref().is_some_and(|wanted| wanted != function.name()) {
        return Ok(findings);
    }
    let own = [mca::own_cpu(function)];
    let cpus = if cpus.is_empty() { &own } else { cpus };
    let models: Vec<SchedModel> =
        cpus.iter().map(|cpu| mca::model_of(function, cpu)).collect::<Result<_, _>>()?;
    let (settings, views) = (args.settings(), args.views.views());
    for region in regions::select(function, args.selection()) {
        let simulations: Vec<_> =
            models.iter().map(|model| simulate(model, &region.instrs, &settings)).collect();
        for (cpu, simulation) in cpus.iter().zip(&simulations) {
            findings.warnings.extend(warnings(cpu, simulation, args.call_latency));
            findings
                .values
                .extend(args.views.json.then(|| json::region(&region.name, cpu, simulation, views)));
        }
        if !args.views.json {
            let mut text = Vec::new();
            // Writing to memory cannot fail.
            let _ = match &simulations[..] {
                [only] => mca::write_report(&mut text, only, views),
                several => side_by_side::write(&mut text, cpus, several),
            };
            findings.texts.push((region.name, text));
        }
    }
    Ok(findings)
}

fn warnings(cpu: &str, simulation: &Simulation<'_>, call_latency: u16) -> impl Iterator<Item = Diagnostic> {
    simulation.instrs.iter().filter_map(move |info| {
        let message = if runs_other_code(info.instr) {
            format!("what a call runs is not simulated; each counts as {call_latency} cycles")
        } else if info.lacks_data {
            let (name, latency) = (info.instr.name(), info.latency);
            format!(
                "{cpu} has no scheduling data for {name}; it counts as 1 micro-op with a latency of {latency}"
            )
        } else {
            return None;
        };
        Some(Diagnostic::warning(info.instr.span(), message))
    })
}
