//! The machine passes that an llc runs, and the flags that stop it after each.

use std::sync::LazyLock;

use regex_lite::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::flags::{Boundary, Flags};
use super::llc::{Llc, NO_PASS, VERIFY};
use super::subject::Subject;
use crate::support::failure::Failure;

const END_OF_SELECTION: &str = "finalize-isel";
const VERIFIER: &str = "machineverifier";
const REWRITER: &str = "virtregrewriter";
/// They leave their assignments in the VirtRegMap, which MIR does not hold.
const ALLOCATORS: [&str; 3] = ["greedy", "regallocbasic", "regallocpbqp"];
/// These are added by name, and also run for the passes that need them.
const SHARED_TRANSFORMS: [&str; 2] = ["unreachable-mbb-elimination", "livevars"];

static ANALYSIS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        "(domtree|domfrontier|-freq|-analysis|-info|-emitter|-metrics|-cycles|uniformity|^machine-loops)$",
    )
    .expect("a valid expression")
});

#[derive(Clone)]
pub(super) struct Stage {
    /// What the user reads.
    pub(super) label: String,
    /// The name for `-run-pass`, if there is one.
    pub(super) pass: Option<String>,
    /// Where it starts and ends in the pipeline. A list of `-run-pass` has no such places.
    pub(super) span: Option<[Boundary; 2]>,
}

impl Stage {
    fn named(spelling: &str) -> Self {
        let (before, pass) = (Boundary::before(spelling), spelling.split(',').next().map(str::to_owned));
        Self { label: before.pass.clone(), pass, span: Some([before, Boundary::after(spelling)]) }
    }

    fn is(&self, pass: &str) -> bool {
        self.pass.as_deref() == Some(pass)
    }
}

pub(super) struct Pipeline {
    pub(super) stages: Vec<Stage>,
    /// Whether instruction selection comes before the first stage.
    pub(super) selects: bool,
    /// Whether code is emitted after the last.
    pub(super) emits: bool,
    /// The flags of every run on the user's file, and those that say where it starts.
    language: Vec<String>,
    start: Vec<String>,
}

impl Pipeline {
    pub(super) fn of(llc: &Llc, subject: &Subject) -> Result<Self, Failure> {
        let flags = &llc.flags;
        let language = flags.language.as_deref().or(subject.hidden_language());
        let mut pipeline = Self {
            stages: Vec::new(),
            selects: !subject.is_mir,
            emits: flags.stop.is_none() && flags.run_passes.is_empty(),
            language: Vec::from_iter(language.map(|language| format!("-x={language}"))),
            start: Vec::from_iter(flags.start.as_ref().map(Boundary::start_flag)),
        };
        if flags.run_passes.is_empty() {
            pipeline.stages = chosen(stages(&listing(llc, subject)?), flags, subject)?;
        } else if subject.is_mir {
            let stage = |pass: &String| Stage { label: pass.clone(), pass: Some(pass.clone()), span: None };
            pipeline.stages = flags.run_passes.iter().map(stage).collect();
        } else {
            return Err(Failure::Message(format!("-run-pass needs MIR, which {} is not", subject.name)));
        }
        Ok(pipeline)
    }

    /// The flags that give the MIR after so many stages.
    pub(super) fn through(&self, count: usize) -> Vec<String> {
        let stop = match self.stages[..count].last() {
            None if self.selects => Boundary::after(END_OF_SELECTION).stop_flag(),
            None => return [&self.language[..], &[NO_PASS.to_owned()]].concat(),
            Some(Stage { span: Some([_, end]), .. }) => end.stop_flag(),
            Some(_) => run_pass_flag(&self.stages[..count]).unwrap_or_default(),
        };
        [&self.language[..], &self.start, &[stop]].concat()
    }

    /// The flags of the compile that the user asks about.
    pub(super) fn whole(&self, flags: &Flags) -> Vec<String> {
        if self.emits {
            [&self.language[..], &self.start, &flags.emission].concat()
        } else {
            self.through(self.stages.len())
        }
    }

    /// The last stage from which MIR holds all that a stage needs: itself, or else its register allocator.
    pub(super) fn resumable_at(&self, stage: usize) -> usize {
        let is_allocator = |stage: &Stage| ALLOCATORS.iter().any(|pass| stage.is(pass));
        let last = self.stages[..stage].iter().rposition(|it| is_allocator(it) || it.is(REWRITER));
        last.filter(|&at| is_allocator(&self.stages[at]) && !is_allocator(&self.stages[stage]))
            .unwrap_or(stage)
    }
}

pub(super) fn run_pass_flag(stages: &[Stage]) -> Option<String> {
    let passes: Option<Vec<&str>> = stages.iter().map(|stage| stage.pass.as_deref()).collect();
    Some(format!("-run-pass={}", passes?.join(",")))
}

/// The names of all passes, with the verifier after each machine pass.
fn listing(llc: &Llc, subject: &Subject) -> Result<String, Failure> {
    let (module, program) = (subject.empty_module()?, llc.program.display());
    let flags = ["-debug-pass=Arguments", VERIFY].map(str::to_owned);
    let finished = llc.finish(module.as_deref().unwrap_or(subject.path()), &flags)?.map_err(|breakdown| {
        let cause = format!("{program} {} when asked for its passes\n{}", breakdown.kind, breakdown.quote);
        Failure::message(cause.trim_end())
    })?;
    let said = String::from_utf8_lossy(&finished.stderr);
    let mut lists = said.lines().filter_map(|line| line.strip_prefix("Pass Arguments:"));
    let listing = lists.find(|list| list.contains(VERIFIER)).map(str::to_owned);
    listing.ok_or_else(|| {
        Failure::Message(format!(
            "{program} lists no machine passes for -debug-pass=Arguments; is it an llc?"
        ))
    })
}

/// llc stops only at the passes that the target has added, and counts only those for `,N`. Asked to stop at
/// another, it silently runs to the end. The added passes are those that the verifier follows, but a pass may
/// lack a name, and then the verifier follows an analysis or itself.
fn stages(listing: &str) -> Vec<Stage> {
    let names: Vec<&str> = listing.split_whitespace().map(|word| word.trim_start_matches('-')).collect();
    let groups = || {
        names.split_inclusive(|name| *name == VERIFIER).filter_map(|group| group.strip_suffix(&[VERIFIER]))
    };
    let needed: FxHashSet<&str> =
        groups().skip(1).flat_map(|group| group.iter().rev().skip(1).copied()).collect();
    let is_analysis =
        |name: &str| ANALYSIS.is_match(name) || needed.contains(name) && !SHARED_TRANSFORMS.contains(&name);

    let (mut stages, mut instances, mut has_unnamed) = (Vec::<Stage>::new(), FxHashMap::default(), false);
    for group in groups() {
        let Some(name) = group.last().filter(|name| !is_analysis(name)) else {
            has_unnamed = true;
            continue;
        };
        let instance: &mut usize = instances.entry(name).or_default();
        let stage = Stage::named(&format!("{name},{instance}"));
        *instance += 1;
        if let Some(previous) = stages.last().filter(|_| has_unnamed) {
            let span = Some([Boundary::after(&previous.label), Boundary::before(&stage.label)]);
            stages.push(Stage {
                label: format!("the unnamed passes before {}", stage.label),
                pass: None,
                span,
            });
        }
        has_unnamed = false;
        stages.push(stage);
    }
    stages
}

/// The stages between the user's `-start-…` and `-stop-…`.
fn chosen(mut stages: Vec<Stage>, flags: &Flags, subject: &Subject) -> Result<Vec<Stage>, Failure> {
    let place = |boundary: &Boundary| {
        let at = stages
            .iter()
            .position(|stage| stage.label == boundary.pass)
            .map(|at| at + usize::from(boundary.is_after));
        at.ok_or_else(|| {
            let advice =
                rllc_mir::did_you_mean(&boundary.pass, stages.iter().map(|stage| stage.label.as_str()));
            let advice = advice.map(|advice| format!("; {advice}")).unwrap_or_default();
            Failure::Message(format!(
                "with these flags, llc runs no machine pass `{}`{advice}",
                boundary.pass
            ))
        })
    };
    let first = match &flags.start {
        _ if !subject.is_mir => place(&Boundary::after(END_OF_SELECTION))?,
        Some(start) => place(start)?,
        None => {
            return Err(Failure::Message(format!(
                "{} is MIR, so say where llc starts: put -start-before=PASS, -start-after=PASS or -run-pass=PASS after `--`",
                subject.name
            )));
        }
    };
    let end = flags.stop.as_ref().map_or(Ok(stages.len()), place)?;
    if first >= end {
        return Err(Failure::message("these flags leave no machine pass to check"));
    }
    Ok(stages.drain(first..end).collect())
}

#[cfg(test)]
#[rstest::rstest]
#[case::analyses("-tti -isel -finalize-isel | -slotindexes -cse | -printer", "finalize-isel; cse")]
#[case::instances("-a | -cp | -b | -cp |", "a; cp; b; cp,1")]
#[case::only_added_passes_count("-a | -livevars -b | -livevars |", "a; b; livevars")]
#[case::unnamed(
    "-a | | | -b | -machine-loops | -c |",
    "a; the unnamed passes before b; b; the unnamed passes before c; c"
)]
#[case::an_unknown_analysis("-a | -new | -new -b |", "a; the unnamed passes before b; b")]
fn finds_the_passes_that_llc_can_stop_at(#[case] listing: &str, #[case] expected: &str) {
    let labels: Vec<String> =
        stages(&listing.replace('|', "-machineverifier")).into_iter().map(|it| it.label).collect();
    assert_eq!(labels.join("; "), expected);
}
