//! `rmir dag`.

use std::path::PathBuf;

use rllc_passes::Options;

use crate::Streams;
use crate::input::Input;
use crate::input::dump::DumpArgs;
use crate::input::target_args::TargetArgs;
use crate::rmir::dag::{self, RegionGraph};
use crate::support::failure::{Failure, Outcome};

/// Print the scheduler's dependence graph of each region, as DOT or JSON
///
/// Each edge has its kind, its latency and its cause, and the critical path is marked. A function
/// without virtual registers gets the graphs of postmisched, any other those of machine-scheduler.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The MIR file or log, or - for standard input
    file: PathBuf,
    /// Print a JSON object a line, one for each region
    #[arg(long)]
    json: bool,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Only the block whose label has this number
    #[arg(long, value_name = "N")]
    block: Option<u32>,
    /// Let !tbaa and alias scopes tell accesses apart, as -passes= does
    #[arg(long)]
    alias_metadata: bool,
    /// Keep the may-alias edges that follow from others, even where a node has more than 16
    #[arg(long)]
    all_edges: bool,
    #[command(flatten)]
    dump: DumpArgs,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let input = Input::new(args.dump.read(&args.file, &args.target, streams)?, &args.target, streams)?;
    let mut options = Options::default();
    options.alias_metadata = args.alias_metadata;
    let (by_function, partial) = input.report_on_functions(streams, |function| {
        let name = function.name().to_owned();
        let is_wanted = args.function.as_ref().is_none_or(|wanted| *wanted == name);
        Ok((
            name,
            if is_wanted { dag::graphs(function, args.block, args.all_edges, &options)? } else { Vec::new() },
        ))
    })?;
    partial.status(show(&input, by_function, &args, streams))
}

fn show(
    input: &Input,
    by_function: Vec<(String, Vec<RegionGraph>)>,
    args: &Args,
    streams: &mut Streams,
) -> Outcome {
    let names = by_function.iter().map(|(name, _)| name.as_str());
    if let Some(wanted) = args.function.as_deref().filter(|&wanted| names.clone().all(|name| name != wanted))
    {
        return Err(Failure::no_function(input.source().name(), wanted, names));
    }
    let graphs: Vec<_> = by_function.into_iter().flat_map(|(_, graphs)| graphs).collect();
    if let Some(block) = args.block.filter(|_| graphs.is_empty()) {
        return Err(Failure::Message(format!("there is no block {block} with anything to schedule")));
    }
    if args.json {
        for graph in &graphs {
            writeln!(streams.stdout, "{}", serde_json::to_string(graph).map_err(Failure::message)?)?;
        }
    } else {
        streams.stdout.write_all(dag::to_dot(&graphs).map_err(Failure::message)?.as_bytes())?;
    }
    Ok(0)
}
