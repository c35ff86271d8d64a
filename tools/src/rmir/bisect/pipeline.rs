//! The machine passes that an llc runs, and the flags that stop it after each.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use tempfile::TempPath;

use super::flags::{Boundary, Flags};
use super::llc::{Breakdown, Llc, NO_PASS, VERIFY, temporary_file};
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

#[derive(Default)]
pub(super) struct Stage {
    /// What the user reads.
    pub(super) label: String,
    /// The name for `-run-pass`, if there is one.
    pub(super) pass: Option<String>,
    /// Where it starts and ends in the pipeline. A list of `-run-pass` has no such places.
    pub(super) span: Option<[Boundary; 2]>,
    /// The passes that are known to run as part of it.
    pub(super) inserted: Vec<String>,
}

impl Stage {
    fn named(spelling: &str) -> Self {
        let (before, pass) = (Boundary::before(spelling), spelling.split(',').next().map(str::to_owned));
        Self {
            label: before.pass.clone(),
            pass,
            span: Some([before, Boundary::after(spelling)]),
            inserted: Vec::new(),
        }
    }

    fn is(&self, pass: &str) -> bool {
        self.pass.as_deref() == Some(pass)
    }
}

/// Why llc cannot be stopped at a pass that it lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Obstacle {
    /// The target has attached it to the previous pass with `insertPass`, so that a stop after that one includes it.
    Inserted,
    /// llc learns its name only when it builds the pipeline, after it has read the flags.
    Unregistered,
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
    /// IR of the same target, on which no pass can fail.
    empty_module: TempPath,
}

impl Pipeline {
    pub(super) fn of(llc: &Llc, subject: &Subject) -> Result<Self, Failure> {
        let flags = &llc.flags;
        let language = flags.language.as_deref().or(subject.hidden_language());
        let mut pipeline = Self {
            stages: Vec::new(),
            empty_module: temporary_file(".ll", subject.triple_line(llc)?.as_bytes())?,
            selects: !subject.is_mir,
            emits: flags.stop.is_none() && flags.run_passes.is_empty(),
            language: Vec::from_iter(language.map(|language| format!("-x={language}"))),
            start: Vec::from_iter(flags.start.as_ref().map(Boundary::start_flag)),
        };
        if flags.run_passes.is_empty() {
            pipeline.stages = chosen(stages(&listing(llc, &pipeline.empty_module)?), flags, subject)?;
        } else if subject.is_mir {
            let stage =
                |pass: &String| Stage { label: pass.clone(), pass: Some(pass.clone()), ..Stage::default() };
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

    /// Asks llc about a stage. That costs a run, so it is done only for the stages that matter.
    pub(super) fn obstacle(&self, llc: &Llc, stage: usize) -> Result<Option<Obstacle>, Failure> {
        let Some(Stage { pass: Some(pass), span: Some([start, _]), .. }) = self.stages.get(stage) else {
            return Ok(None);
        };
        Ok(match ask(llc, &self.empty_module, start.start_flag())? {
            Ok(lists) => {
                let is_listed =
                    lists.iter().flat_map(|list| list.split(" -")).any(|name| name.trim() == pass);
                (!is_listed).then_some(Obstacle::Inserted)
            }
            Err(refusal) => refusal.quote.contains("not registered").then_some(Obstacle::Unregistered),
        })
    }

    /// Changes the stages from `first` on, so that no flag names the pass of `stage`, which is that one or the next.
    pub(super) fn avoid(&mut self, first: usize, stage: usize, obstacle: Obstacle) {
        let next = (stage + 1..self.stages.len()).find(|&at| self.stages[at].pass.is_some());
        let previous = self.stages[..first].iter().rfind(|it| it.pass.is_some());
        let start = Boundary::after(previous.map_or(END_OF_SELECTION, |it| &it.label));
        let end = next.map(|next| Boundary::before(&self.stages[next].label));
        let range = first..next.unwrap_or(self.stages.len());
        let mut labels: Vec<String> = self.stages.drain(range).map(|gone| gone.label).collect();
        if obstacle == Obstacle::Inserted {
            let inserted = labels.drain(..=stage - first).next_back();
            self.stages[..first]
                .last_mut()
                .into_iter()
                .for_each(|host| host.inserted.extend(inserted.clone()));
        }
        if let Some(end) = end.filter(|_| !labels.is_empty()) {
            let label = labels.join(" or ");
            self.stages.insert(first, Stage { label, span: Some([start, end]), ..Stage::default() });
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

/// The lists of passes that llc prints for some flags.
fn ask(llc: &Llc, module: &Path, flag: String) -> Result<Result<Vec<String>, Breakdown>, Failure> {
    let flags = ["-debug-pass=Arguments".to_owned(), flag];
    Ok(llc.finish(module, &flags)?.map(|finished| {
        let said = String::from_utf8_lossy(&finished.stderr);
        said.lines().filter_map(|line| line.strip_prefix("Pass Arguments:")).map(str::to_owned).collect()
    }))
}

/// The names of all passes, with the verifier after each machine pass.
fn listing(llc: &Llc, module: &Path) -> Result<String, Failure> {
    let cause = match ask(llc, module, VERIFY.to_owned())? {
        Ok(lists) => match lists.into_iter().find(|list| list.contains(VERIFIER)) {
            Some(listing) => return Ok(listing),
            None => "lists no machine passes for -debug-pass=Arguments; is it an llc?".to_owned(),
        },
        Err(breakdown) => {
            format!("{} when asked for its passes\n{}", breakdown.kind, breakdown.quote.trim_end())
        }
    };
    Err(Failure::Message(format!("{} {cause}", llc.program.display())))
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
                span,
                ..Stage::default()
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
