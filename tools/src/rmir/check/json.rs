//! What `rmir check --json` prints.

use rllc_mir::Span;
use rllc_passes::motion_check::{Finding, Side};
use rllc_passes::semantic_check::Judgement;
use serde_json::{Value, json};

use super::report::{FileReport, FunctionReport, Totals, Verdict};
use crate::output::lines::Lines;

pub(super) fn file(report: &FileReport) -> Value {
    let lines = report.sources.each_ref().map(|source| Lines::new(source));
    let functions: Vec<Value> = report.functions.iter().map(|own| function(report, own, &lines)).collect();
    json!({"before": report.sources[0].name(), "after": report.sources[1].name(), "functions": functions})
}

fn function(report: &FileReport, function: &FunctionReport, lines: &[Lines<'_>; 2]) -> Value {
    let place = |side, span: Span| match side {
        Side::Before => json!({"side": "before", "line": lines[0].of(span)}),
        Side::After => json!({"side": "after", "line": lines[1].of(span)}),
    };
    let describe = |finding: &Finding| {
        let places: Vec<Value> = finding.notes.iter().map(|note| place(note.side, note.span)).collect();
        json!({"message": finding.message, "places": places})
    };
    let mut object = json!({"name": function.name, "verdict": function.verdict().to_string()});
    match &function.judgement {
        Judgement::Proven => {}
        Judgement::Tested { runs, unproven } => {
            object["runs"] = json!(runs);
            object["unproven"] = describe(unproven);
        }
        Judgement::Undecided { unproven, untested, unrun } => {
            object["unproven"] = describe(unproven);
            object["untested"] = json!(untested.as_ref().map(describe));
            object["never_ran"] = unrun.iter().map(|&(side, span)| place(side, span)).collect();
        }
        Judgement::Refuted(finding, counterexample) => {
            object["difference"] = describe(finding);
            object["counterexample"] = json!(counterexample.as_ref().map(|found| {
                let [before, after] = report.replays(found);
                json!({"function": found.entry, "inputs": found.inputs[0], "before": before, "after": after})
            }));
        }
    }
    object
}

pub(super) fn whole(totals: &Totals, files: Vec<Value>) -> String {
    let mut object = json!({"verdict": totals.verdict().to_string(), "files": files});
    for verdict in [Verdict::Proven, Verdict::Tested, Verdict::Refuted, Verdict::Undecided] {
        object[verdict.to_string()] = json!(totals.count(verdict));
    }
    format!("{object}\n")
}
