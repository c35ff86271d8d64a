//! `rmir cfg`.

use std::path::PathBuf;

use rllc_mir::{Diagnostic, Span};

use crate::input::io;
use crate::input::syntax_input::{SyntaxInput, UnparsedFunction};
use crate::output::page::Page;
use crate::rmir::cfg::{Drawing, Graph, to_dot};
use crate::support::failure::{Failure, Outcome};
use crate::{Streams, output};

/// Write each function's control-flow graph, with loops and probabilities, as DOT or as a page
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A MIR file of any target, or a function's dump from llc; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Leave the instructions out
    #[arg(long)]
    labels_only: bool,
    /// Draw the graphs in one HTML page, which needs no other program
    #[arg(long)]
    html: bool,
    /// Where to write
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    output::protect_inputs("-o", &args.output, [args.file.as_path()], streams)?;
    let input = SyntaxInput::new(io::read_source(&args.file, streams)?)?;
    input.require_functions()?;
    let source = &input.source;
    let mut graphs = Vec::new();
    for function in chosen(&input, args.function.as_deref())? {
        let body = function.body(source)?;
        let (mut graph, undefined) = Graph::read(&body, matches!(function, UnparsedFunction::Dump(_)));
        if let Some(block) = undefined {
            let fault = Diagnostic::error(
                Span::within(source.text(), block),
                format!("no block is labelled `{}`", &block[1..]),
            );
            return Err(Failure::located(source, &[fault]));
        }
        if !args.labels_only {
            graph.add_instructions(&body);
        }
        graphs.push((function.name(), graph));
    }
    let mut out = Vec::new();
    if args.html {
        let mut page = Page::start(&mut out, source.name(), "control flow")?;
        for (name, graph) in &graphs {
            page.section(name, &graph.summary())?;
            page.write(&Drawing::new(graph, |_| None))?;
        }
        page.finish()?;
    } else {
        out.extend(graphs.iter().flat_map(|(name, graph)| to_dot(name, graph).into_bytes()));
    }
    output::write(&args.output, [out], streams)?;
    Ok(0)
}

fn chosen<'a>(input: &'a SyntaxInput, name: Option<&str>) -> Result<Vec<UnparsedFunction<'a>>, Failure> {
    let (_, all) = input.contents();
    let chosen: Vec<_> =
        all.iter().copied().filter(|function| name.is_none_or(|name| function.name() == name)).collect();
    if !chosen.is_empty() {
        return Ok(chosen);
    }
    let file = input.source.name();
    Err(match name {
        Some(name) => Failure::no_function(file, name, all.iter().map(UnparsedFunction::name)),
        None => Failure::Message(format!("{file} has no machine function")),
    })
}
