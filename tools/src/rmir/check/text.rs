//! What `rmir check` prints for people.

use std::fmt::Write;

use rllc_mir::Span;
use rllc_passes::motion_check::{Finding, Side};
use rllc_passes::semantic_check::{Counterexample, Judgement, Scope};

use super::report::{FileReport, FunctionReport, Totals, Verdict};
use crate::output::render::{Heading, printable, render_line, render_place};

/// How many of the lines that never ran are listed for each file.
const SHOWN_LINES: usize = 20;

pub(crate) fn file(report: &FileReport, color: bool) -> String {
    let mut out = String::new();
    for function in &report.functions {
        let headline = format!("{} in `{}`", function.verdict(), function.name);
        let show =
            |level, headline: &str, finding| show_finding(report, function, level, headline, finding, color);
        match &function.judgement {
            Judgement::Proven => {}
            Judgement::Tested { runs, unproven } => {
                let plural = if *runs == 1 { "" } else { "s" };
                let message = format!(
                    "{headline}: no difference in {runs} run{plural}; no proof, as {}",
                    unproven.message
                );
                out += &render_line(
                    report.source(function.place.0),
                    function.place.1,
                    Heading::Note,
                    &message,
                    color,
                );
            }
            Judgement::Refuted(finding, counterexample) => {
                out += &show(Heading::Error, &headline, finding);
                out.extend(counterexample.iter().map(|counterexample| show_inputs(report, counterexample)));
            }
            Judgement::Undecided { unproven, untested, unrun } => {
                out += &show(Heading::Warning, &headline, unproven);
                out.extend(untested.iter().map(|untested| show(Heading::Note, "in the tests", untested)));
                out.extend([Side::Before, Side::After].map(|side| show_unrun(report, side, unrun)));
            }
        }
    }
    out
}

fn show_finding(
    report: &FileReport,
    function: &FunctionReport,
    level: Heading,
    headline: &str,
    finding: &Finding,
    color: bool,
) -> String {
    let message = format!("{headline}: {}", finding.message);
    let Some((first, others)) = finding.notes.split_first() else {
        return render_line(report.source(function.place.0), function.place.1, level, &message, color);
    };
    let mut out = render_place(report.source(first.side), first.span, level, &message, None, color);
    for note in others {
        out += &render_place(report.source(note.side), note.span, Heading::Note, note.text, None, color);
    }
    out
}

fn show_inputs(report: &FileReport, counterexample: &Counterexample) -> String {
    let mut inputs = counterexample.inputs[0].join(", ");
    if counterexample.scope == Scope::File {
        let results = if inputs.is_empty() { String::new() } else { format!(", with {inputs}") };
        inputs = format!("the whole file, from `{}`{results}", counterexample.entry);
    } else if inputs.is_empty() {
        inputs += "none is needed; memory and the results of calls are 0";
    }
    let [before, after] = report.replays(counterexample).map(|command| printable(&command));
    format!("  input:  {}\n  before: {before}\n  after:  {after}\n", printable(&inputs))
}

fn show_unrun(report: &FileReport, side: Side, unrun: &[(Side, Span)]) -> String {
    let source = report.source(side);
    let mut starts: Vec<u32> =
        unrun.iter().filter(|place| place.0 == side).map(|place| place.1.start).collect();
    starts.sort_unstable();
    // One line of IR may have become several instructions.
    starts.dedup();
    let lines = starts.iter().take(SHOWN_LINES).map(|&start| source.line_column(start).0.to_string());
    let mut list = lines.collect::<Vec<_>>().join(", ");
    if starts.len() > SHOWN_LINES {
        let _ = write!(list, " and {} more", starts.len() - SHOWN_LINES);
    }
    if list.is_empty() { list } else { format!("  never ran: {}:{list}\n", printable(source.name())) }
}

pub(crate) fn last_line(totals: &Totals) -> String {
    counts(totals, "function") + "\n"
}

/// The worst verdict, and how many of each `unit` got which.
pub(crate) fn counts(totals: &Totals, unit: &str) -> String {
    let order = [Verdict::Proven, Verdict::Refuted, Verdict::Undecided, Verdict::Tested];
    let counts = order.map(|verdict| format!("{} {verdict}", totals.count(verdict)));
    format!("{}: {}, by {unit}", totals.verdict(), counts.join(", "))
}
