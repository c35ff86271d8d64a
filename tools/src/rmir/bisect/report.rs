//! What `rmir bisect` prints: the fault, and the table of the passes.

use std::fmt::Write;

use rllc_passes::semantic_check::{Judgement, Scope};

use super::Session;
use super::llc::{Kind, VERIFY};
use super::recipe::alone;
use super::walk::{Row, Site, Symptom, Walk};
use crate::output::render::printable;
use crate::rmir::check::{self, FileReport, RUN_IR, Verdict};

pub(super) const SELECTION: &str = "instruction selection";
const EMISSION: &str = "code emission";
/// How many functions a row names for each verdict.
const NAMED_FUNCTIONS: usize = 3;

fn site_name(session: &Session, site: Site) -> &str {
    match site {
        Site::Outset => SELECTION,
        Site::Stage(stage) => &session.pipeline.stages[stage].label,
        Site::Emission => EMISSION,
    }
}

/// The pass, the function and what is wrong.
pub(super) fn headline(session: &Session, site: Site, symptom: &Symptom) -> String {
    let place = site_name(session, site);
    let function = symptom.function().map(|name| format!(" on `{}`", printable(name))).unwrap_or_default();
    match symptom {
        Symptom::Refuted(_) => format!("{place} is refuted{function}"),
        Symptom::Broken(breakdown) | Symptom::Malformed(breakdown) => match (breakdown.kind, site) {
            (Kind::Verifier, _) => format!("the verifier fails after {place}{function}"),
            (kind, Site::Outset) => format!("llc {kind} in or before {place}{function}"),
            (kind, _) => format!("llc {kind} in {place}{function}"),
        },
    }
}

/// The evidence from the user's own file, with the commands that show it.
pub(super) fn evidence(
    session: &Session,
    walk: &Walk,
    site: Site,
    symptom: &mut Symptom,
    color: bool,
) -> String {
    let Session { llc, pipeline, subject, .. } = session;
    let count = if let Site::Stage(stage) = site { stage + 1 } else { 0 };
    match symptom {
        Symptom::Refuted(report) if site == Site::Outset => {
            let piped =
                format!("{} | {}", llc.command(&subject.given, &pipeline.through(0)), session.runner("-"));
            if session.given_ir().is_none() {
                report.runners[0] = format!("{piped} {RUN_IR}");
            }
            report.runners[1] = piped;
            counterexample(report, color)
        }
        Symptom::Refuted(report) => {
            // llc may be unable to stop at a pass that has changed nothing.
            let before = walk.rows[..count - 1].iter().rposition(|row| !matches!(row, Row::Unchanged));
            let commands = [before.map_or(0, |stage| stage + 1), count]
                .map(|count| llc.command(&subject.given, &pipeline.through(count)));
            report.runners = commands.map(|command| format!("{command} | {}", session.runner("-")));
            counterexample(report, color)
        }
        Symptom::Broken(breakdown) | Symptom::Malformed(breakdown) => {
            let mut flags = pipeline.whole(&llc.flags);
            flags.extend((breakdown.kind == Kind::Verifier).then(|| VERIFY.to_owned()));
            format!("{}  command: {}\n", breakdown.quote, printable(&llc.command(&subject.given, &flags)))
        }
    }
}

pub(super) fn counterexample(report: &mut FileReport, color: bool) -> String {
    report.functions.retain(|function| function.verdict() == Verdict::Refuted);
    check::text::file(report, color)
}

/// Names the earlier passes that may have handed the guilty one a function that was wrong already.
pub(super) fn caveats(session: &Session, walk: &Walk, site: Site, symptom: &Symptom) -> String {
    let stages = &session.pipeline.stages;
    let guilty = match site {
        Site::Outset => return before_selection(session, walk, symptom).unwrap_or_default(),
        Site::Stage(stage) => stage,
        Site::Emission => stages.len(),
    };
    let concerns = |name: &str| symptom.function().is_none_or(|function| function == name);
    let mut doubted = Vec::new();
    for (row, stage) in walk.rows[..guilty].iter().zip(stages) {
        let verdict = match row {
            Row::Checked(_, unproven) => {
                unproven.iter().find(|(name, _)| concerns(name)).map(|(_, verdict)| *verdict)
            }
            Row::Unread => Some(Verdict::Undecided),
            Row::Unchanged | Row::Broken(_) => None,
        };
        doubted.extend(verdict.map(|verdict| format!("{} ({verdict})", stage.label)));
    }
    let mut out = String::new();
    if !doubted.is_empty() {
        let _ = writeln!(
            out,
            "note: the fault may be that of an earlier pass, if it left a false flag or promise. Not proven: {}",
            doubted.join(", ")
        );
    }
    if let Some(stage) = stages.get(guilty).filter(|stage| !stage.inserted.is_empty()) {
        let _ = writeln!(
            out,
            "note: llc runs {} as part of {}, so the fault may be there",
            stage.inserted.join(" and "),
            stage.label
        );
    }
    if guilty < stages.len() && session.pipeline.resumable_at(guilty) != guilty {
        let allocator = &stages[session.pipeline.resumable_at(guilty)].label;
        let _ = writeln!(
            out,
            "note: the registers that {allocator} assigns first show here, so the fault may be its own"
        );
    }
    out
}

/// Says so if the fault does not show against the IR that llc's own IR passes have left.
fn before_selection(session: &Session, walk: &Walk, symptom: &Symptom) -> Option<String> {
    let Symptom::Refuted(report) = symptom else { return None };
    let (function, selected) = (report.functions.first()?, walk.snapshots.first()?);
    // A fault that needs the whole file would not show in the function alone.
    if !matches!(&function.judgement, Judgement::Refuted(_, Some(found)) if found.scope == Scope::Function) {
        return None;
    }
    let own = alone(selected, &function.name);
    let found = session.check_selection(None, own.as_deref().unwrap_or(selected)).ok()?;
    found.functions.iter().find(|it| it.name == function.name && it.verdict() == Verdict::Tested)?;
    Some("note: the MIR agrees with its embedded IR, so the fault is likely to be in an IR pass\n".to_owned())
}

fn row_text(row: &Row) -> Option<String> {
    Some(match row {
        Row::Unchanged => return None,
        Row::Unread => "unchecked  rmir cannot read the MIR".to_owned(),
        Row::Broken(kind) => kind.to_string(),
        Row::Checked(worst, unproven) => {
            let names =
                unproven.iter().filter(|(_, verdict)| verdict == worst).map(|(name, _)| printable(name));
            let names: Vec<String> = names.collect();
            let mut list = names[..names.len().min(NAMED_FUNCTIONS)].join(", ");
            if names.len() > NAMED_FUNCTIONS {
                let _ = write!(list, " and {} more", names.len() - NAMED_FUNCTIONS);
            }
            format!("{:9}  {list}", worst.to_string())
        }
    })
}

/// A row for each pass that changes the MIR.
pub(super) fn table(session: &Session, walk: &Walk, fault: Option<&(Site, Symptom)>) -> String {
    let stages = &session.pipeline.stages;
    let broken_at = |site| match fault {
        Some((at, Symptom::Broken(breakdown))) if *at == site => Some(breakdown.kind.to_string()),
        _ => None,
    };
    let mut rows = vec![("Pass", "Verdict    Functions".to_owned())];
    if session.pipeline.selects {
        let checked = broken_at(Site::Outset).or_else(|| row_text(walk.selection.as_ref()?));
        rows.push((SELECTION, checked.unwrap_or("unchecked".to_owned())));
    }
    rows.extend(
        stages.iter().zip(&walk.rows).filter_map(|(stage, row)| Some((stage.label.as_str(), row_text(row)?))),
    );
    if session.pipeline.emits && walk.snapshots.len() > stages.len() {
        rows.push((EMISSION, broken_at(Site::Emission).unwrap_or("unchecked".to_owned())));
    }
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or_default();
    let mut out = String::new();
    for (label, text) in rows {
        let _ = writeln!(out, "{label:width$}  {}", text.trim_end());
    }
    let unchanged = walk.rows.iter().filter(|row| matches!(row, Row::Unchanged)).count();
    let unreached = stages.len().saturating_sub(walk.rows.len());
    out + &format!("Other passes: {unchanged} without a change, {unreached} not reached\n")
}

/// The passes whose worst verdict is this one.
pub(super) fn passes_with<'a>(session: &'a Session, walk: &Walk, verdict: Verdict) -> Vec<&'a str> {
    let has_it = |row: &Row| match row {
        Row::Checked(worst, _) => *worst == verdict,
        Row::Unread => verdict == Verdict::Undecided,
        Row::Unchanged | Row::Broken(_) => false,
    };
    let rows = session.pipeline.stages.iter().zip(&walk.rows);
    let selection = walk.selection.iter().filter(|row| has_it(row)).map(|_| SELECTION);
    selection.chain(rows.filter(|(_, row)| has_it(row)).map(|(stage, _)| stage.label.as_str())).collect()
}
