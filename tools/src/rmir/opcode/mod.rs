//! `rmir opcode`.

mod description;

use std::sync::Arc;

pub(crate) use description::{Describer, Rows, operand_labels};
use regex_lite::RegexBuilder;
use rllc_assembly::Syntax;
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Opcode, did_you_mean};

use super::mca::assembly::syntax_text;
use crate::Streams;
use crate::input::target_args::TargetArgs;
use crate::support::failure::{Failure, Outcome};

/// Show the operands, flags, latency and assembly of opcodes
///
/// The exit status is 0, or 1 if no opcode matches, or 2 for trouble.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// An opcode, or else an assembly mnemonic, or else a regular expression to find in the opcodes' names
    pattern: String,
    /// Print a JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let describer = describer(&args.target, args.target.resolve_named(streams)?.base(), streams);
    let opcodes = find(&describer, &args.pattern)?;
    if opcodes.is_empty() {
        let (facts, pattern) = (describer.subtarget.facts(), &args.pattern);
        let advice = did_you_mean(pattern, facts.opcodes().map(|opcode| facts.opcode_name(opcode)));
        let advice = advice.map(|advice| format!("; {advice}")).unwrap_or_default();
        streams.show_failure(&Failure::Message(format!(
            "no opcode of {} matches `{pattern}`{advice}",
            facts.name()
        )));
        return Ok(1);
    }
    for (count, &opcode) in opcodes.iter().enumerate() {
        if args.json {
            writeln!(streams.stdout, "{}", describer.json(opcode))?;
        } else {
            write!(
                streams.stdout,
                "{}{}",
                if count == 0 { "" } else { "\n" },
                describer.rows(opcode, None).text
            )?;
        }
    }
    Ok(0)
}

/// A target whose assembly rllc does not know is described without it.
pub(crate) fn describer(target: &TargetArgs, subtarget: Arc<Subtarget>, streams: &mut Streams) -> Describer {
    let text = syntax_text(target, subtarget.facts().name(), streams).ok();
    Describer::new(text.and_then(|text| Syntax::new(text, &subtarget)), subtarget)
}

fn find(describer: &Describer, pattern: &str) -> Result<Vec<Opcode>, Failure> {
    let facts = describer.subtarget.facts();
    if let Some(opcode) = facts.find_opcode(pattern) {
        return Ok(vec![opcode]);
    }
    let mut found =
        Vec::from_iter(facts.opcodes().filter(|&it| facts.opcode_name(it).eq_ignore_ascii_case(pattern)));
    if let Some(syntax) = &describer.syntax {
        found.extend(syntax.opcodes_with_mnemonic(&pattern.to_ascii_lowercase()));
    }
    if found.is_empty() {
        let regex = RegexBuilder::new(pattern).case_insensitive(true).build();
        let regex = regex
            .map_err(|error| Failure::Message(format!("`{pattern}` is no regular expression: {error}")))?;
        found.extend(facts.opcodes().filter(|&opcode| regex.is_match(facts.opcode_name(opcode))));
    }
    found.sort_unstable_by_key(|&opcode| facts.opcode_name(opcode));
    found.dedup();
    Ok(found)
}
