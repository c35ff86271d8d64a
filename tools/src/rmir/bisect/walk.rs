//! Going down the pipeline until a pass is refuted or llc breaks down.
//!
//! Each snapshot comes from a run that starts at the user's file. Resuming from the previous one would be quicker,
//! but MIR leaves out some of llc's state, so that would not be the compile in question.

use std::sync::Arc;

use indicatif::ProgressBar;
use rayon::prelude::*;
use rllc_passes::semantic_check::Judgement;

use super::Session;
use super::llc::{Breakdown, Kind, NO_PASS, VERIFY};
use super::pipeline::Obstacle;
use super::report::SELECTION;
use crate::rmir::check::{FileReport, FunctionReport, Totals, Verdict};
use crate::support::failure::Failure;
use crate::support::process::interrupted;

/// Most passes change nothing. If a snapshot is the same after so many, those between are not asked for.
const STRIDE: usize = 3;

/// If nothing is refuted, the undecided passes are tested so many times as long,
const HARDER: u32 = 8;
/// as far as that concerns no more than so many functions in all.
const MOST_TESTED_HARDER: usize = 12;

type Snapshot = Result<Arc<str>, Breakdown>;

/// What has been learned of one stage.
pub(super) enum Row {
    Unchanged,
    /// The worst verdict, and that of each function which is not proven.
    Checked(Verdict, Vec<(String, Verdict)>),
    /// The checker cannot read all of the MIR on one side.
    Unread,
    Broken(Kind),
}

pub(super) enum Symptom {
    /// The report has only the function that the test is made of.
    Refuted(FileReport),
    Broken(Breakdown),
    /// The stage's output fails the verifier when it is read, in the way that the compile does later on.
    Malformed(Breakdown),
}

/// Where the walk has ended early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Site {
    /// Instruction selection, or the reading of a MIR file.
    Outset,
    Stage(usize),
    Emission,
}

#[derive(Default)]
pub(super) struct Walk {
    /// None if no function could be tested against its IR.
    pub(super) selection: Option<Row>,
    /// One for each stage that was reached.
    pub(super) rows: Vec<Row>,
    /// The MIR before each of those, and after the last if there is any.
    pub(super) snapshots: Vec<Arc<str>>,
    pub(super) fault: Option<(Site, Symptom)>,
    /// Why the first of the unread rows is so.
    pub(super) unread: Option<Failure>,
}

impl Walk {
    pub(super) fn run(
        session: &mut Session,
        pool: &rayon::ThreadPool,
        progress: &ProgressBar,
    ) -> Result<Self, Failure> {
        let mut walk = Self::default();
        progress.set_message("the whole compile");
        let whole = [session.pipeline.whole(&session.llc.flags), vec![VERIFY.to_owned()]].concat();
        let (whole, first) =
            pool.join(|| session.llc.on_file(session.subject.path(), &whole), || snapshot(session, 0, false));
        let failure = whole?.err();
        // The verifier makes a run much slower, so it is left out if it has nothing to find.
        let verifies = failure.as_ref().is_some_and(|failure| failure.kind == Kind::Verifier);

        match if verifies { snapshot(session, 0, true)? } else { first? } {
            Ok(first) if first.contains("\nbody:") => walk.snapshots.push(first),
            Ok(_) => {
                return Err(Failure::Message(format!(
                    "llc prints no machine function for {}",
                    session.subject.name
                )));
            }
            Err(breakdown) => {
                return Ok(Self { fault: Some((Site::Outset, Symptom::Broken(breakdown))), ..walk });
            }
        }
        if session.pipeline.selects {
            progress.set_message(SELECTION);
            walk.check_selection(session);
        }
        while walk.rows.len() < session.pipeline.stages.len() && walk.fault.is_none() && !interrupted() {
            let (done, total) = (walk.rows.len(), session.pipeline.stages.len());
            let counts: Vec<usize> = (done + 1..=total).take(STRIDE * pool.current_num_threads()).collect();
            let take = |count| snapshot(session, count, verifies);
            for after in pool.install(|| fetch(&counts, &walk.snapshots[done], &take))? {
                let stage = walk.rows.len();
                progress.set_message(session.pipeline.stages[stage].label.clone());
                let is_same = after.as_ref().is_ok_and(|after| *after == walk.snapshots[stage]);
                if walk.fault.is_some() || interrupted() || !is_same && avoids_obstacle(session, stage)? {
                    break;
                }
                walk.advance(session, after)?;
                progress.inc(1);
            }
        }
        if walk.fault.is_none() {
            walk.test_harder(session, progress);
        }
        match walk.fault {
            Some((Site::Stage(guilty), _)) => {
                while session.pipeline.obstacle(&session.llc, guilty + 1)? == Some(Obstacle::Inserted) {
                    session.pipeline.avoid(guilty + 1, guilty + 1, Obstacle::Inserted);
                }
            }
            Some(_) => {}
            None if failure.is_some() && session.pipeline.emits => {
                // It may be only the verifier that made the compile too slow.
                let plain = || {
                    session.llc.on_file(session.subject.path(), &session.pipeline.whole(&session.llc.flags))
                };
                let failure = if verifies { failure } else { plain()?.err() };
                walk.fault = failure.map(|breakdown| (Site::Emission, Symptom::Broken(breakdown)));
            }
            None => {}
        }
        Ok(walk)
    }

    fn advance(&mut self, session: &Session, after: Snapshot) -> Result<(), Failure> {
        let stage = self.rows.len();
        let before = self.snapshots[stage].clone();
        let after = match after {
            Ok(after) => after,
            Err(breakdown) => return self.break_down(session, breakdown),
        };
        if after == before {
            self.snapshots.push(before);
            self.rows.push(Row::Unchanged);
            return Ok(());
        }
        self.snapshots.push(after);
        let row = self.check(session, stage);
        self.rows.push(row);
        Ok(())
    }

    /// A fault in a large function may lie in code that the usual tests do not reach.
    fn test_harder(&mut self, session: &Session, progress: &ProgressBar) {
        let (usual, mut left) = (session.effort(), MOST_TESTED_HARDER);
        session.set_effort(usual.saturating_mul(HARDER));
        for stage in 0..self.rows.len() {
            let Row::Checked(Verdict::Undecided, unproven) = &self.rows[stage] else { continue };
            if unproven.len() > left || interrupted() {
                continue;
            }
            left -= unproven.len();
            progress.set_message(format!("testing {} harder", session.pipeline.stages[stage].label));
            self.rows[stage] = self.check(session, stage);
            if self.fault.is_some() {
                self.rows.truncate(stage + 1);
                self.snapshots.truncate(stage + 2);
                return;
            }
        }
        if let Some(Row::Checked(Verdict::Undecided, unproven)) = &self.selection
            && unproven.iter().filter(|(_, verdict)| *verdict == Verdict::Undecided).count() <= left
            && !interrupted()
        {
            progress.set_message(format!("testing {SELECTION} harder"));
            self.check_selection(session);
            if self.fault.is_some() {
                self.rows.clear();
                self.snapshots.truncate(1);
                return;
            }
        }
        session.set_effort(usual);
    }

    /// Tests the first snapshot against the IR, and notes a refutation.
    fn check_selection(&mut self, session: &Session) {
        // MIR that cannot be read is reported with the first pass that changes it.
        let Ok(report) = session.check_selection(session.given_ir(), &self.snapshots[0]) else { return };
        let has_run = |function: &FunctionReport| {
            !matches!(function.judgement, Judgement::Undecided { untested: None, .. })
        };
        if !report.functions.iter().any(has_run) {
            return;
        }
        let mut totals = Totals::default();
        totals.add(&report);
        let verdicts = report.functions.iter().map(|it| (it.name.clone(), it.verdict())).collect();
        self.selection = Some(Row::Checked(totals.verdict(), verdicts));
        if totals.verdict() == Verdict::Refuted {
            self.fault = Some((Site::Outset, Symptom::Refuted(with_smallest_refuted(report))));
        }
    }

    /// Compares the snapshots around a stage, and notes a refutation.
    fn check(&mut self, session: &Session, stage: usize) -> Row {
        let label = &session.pipeline.stages[stage].label;
        let names = ["before", "after"].map(|side| format!("<{side} {label}>"));
        let (mut report, unread) =
            match session.compare(names, [&self.snapshots[stage], &self.snapshots[stage + 1]]) {
                Ok((report, failures)) => (Some(report), failures.into_iter().next()),
                Err(failure) => (None, Some(failure)),
            };
        let mut totals = Totals::default();
        report.iter().for_each(|report| totals.add(report));
        let verdicts =
            report.iter().flat_map(|report| &report.functions).map(|it| (it.name.clone(), it.verdict()));
        let unproven = verdicts.filter(|(_, verdict)| *verdict != Verdict::Proven).collect();
        let refuted = report.take_if(|_| totals.verdict() == Verdict::Refuted);
        let is_unread = unread.is_some() && refuted.is_none();

        self.unread = self.unread.take().or(unread);
        self.fault =
            refuted.map(|report| (Site::Stage(stage), Symptom::Refuted(with_smallest_refuted(report))));
        if is_unread { Row::Unread } else { Row::Checked(totals.verdict(), unproven) }
    }

    /// llc has failed on the way to the next snapshot.
    fn break_down(&mut self, session: &Session, breakdown: Breakdown) -> Result<(), Failure> {
        let stage = self.rows.len();
        let is_refused_alike = |at: usize| {
            let answer = session.llc.on_mir(&self.snapshots[at], &[NO_PASS.to_owned()])?;
            Ok::<_, Failure>(answer.is_err_and(|refusal| refusal.is_like(&breakdown)))
        };
        if breakdown.kind == Kind::Verifier
            && stage > 0
            && is_refused_alike(stage)?
            && !is_refused_alike(stage - 1)?
        {
            self.rows[stage - 1] = Row::Broken(breakdown.kind);
            self.fault = Some((Site::Stage(stage - 1), Symptom::Malformed(breakdown)));
        } else {
            self.rows.push(Row::Broken(breakdown.kind));
            self.fault = Some((Site::Stage(stage), Symptom::Broken(breakdown)));
        }
        Ok(())
    }
}

/// The MIR after so many stages.
fn snapshot(session: &Session, count: usize, verifies: bool) -> Result<Snapshot, Failure> {
    let mut flags = session.pipeline.through(count);
    flags.extend(verifies.then(|| VERIFY.to_owned()));
    Ok(session.llc.on_file(session.subject.path(), &flags)?.map(Arc::from))
}

/// Whether llc cannot stop at the end of a stage. If so, the pipeline is changed to do without that stop.
fn avoids_obstacle(session: &mut Session, stage: usize) -> Result<bool, Failure> {
    // A stage without a name ends where the next begins.
    let named = stage + usize::from(session.pipeline.stages[stage].pass.is_none());
    let obstacle = session.pipeline.obstacle(&session.llc, named)?;
    if let Some(obstacle) = obstacle {
        session.pipeline.avoid(stage, named, obstacle);
    }
    Ok(obstacle.is_some())
}

/// The snapshots after each of some consecutive numbers of stages, as far as they are needed to find the first
/// failure. `previous` is the one before them.
fn fetch(
    counts: &[usize],
    previous: &Arc<str>,
    snapshot: &(impl Fn(usize) -> Result<Snapshot, Failure> + Sync),
) -> Result<Vec<Snapshot>, Failure> {
    let strides: Vec<&[usize]> = counts.chunks(STRIDE).collect();
    let ends: Vec<Snapshot> =
        strides.par_iter().map(|stride| snapshot(stride[stride.len() - 1])).collect::<Result<_, _>>()?;
    let mut known: Vec<(usize, Option<&Snapshot>)> = Vec::new();
    let mut previous = previous;
    for (stride, end) in strides.iter().zip(&ends) {
        let is_same = end.as_ref().is_ok_and(|end| end == previous);
        known.extend(
            stride
                .iter()
                .map(|count| (*count, Some(end).filter(|_| is_same || stride.last() == Some(count)))),
        );
        let Ok(end) = end else { break };
        previous = end;
    }
    known
        .into_par_iter()
        .map(|(count, known)| known.map_or_else(|| snapshot(count), |it| Ok(it.clone())))
        .collect()
}

/// The smallest function is the quickest to shrink.
fn with_smallest_refuted(mut report: FileReport) -> FileReport {
    let text = report.sources[1].text();
    let size =
        |start: u32| text.get(start as usize..).and_then(|rest| rest.find("\n...")).unwrap_or(usize::MAX);
    report.functions.retain(|function| function.verdict() == Verdict::Refuted);
    report.functions.sort_by_key(|function| size(function.place.1.start));
    report.functions.truncate(1);
    report
}
