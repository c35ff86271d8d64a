//! Making the fault show again on MIR, with as few passes as will do.

use rllc_mir::syntax::File;
use rllc_passes::semantic_check::Judgement;

use super::Session;
use super::llc::{Kind, NO_PASS, VERIFY};
use super::pipeline::{Stage, run_pass_flag};
use super::walk::{Site, Symptom, Walk};
use crate::rmir::check::{FileReport, FunctionReport};
use crate::rmir::reduce::shrink::target::in_a_run_line;
use crate::rmir::reduce::shrink::{functions, ir, strip};
use crate::support::failure::Failure;

/// How many more passes are run before the guilty one, in case it needs an analysis that they keep up to date.
const MOST_EARLIER: usize = 2;

/// A way to run llc on MIR.
#[derive(Clone)]
pub(super) struct Recipe {
    pub(super) flags: Vec<String>,
    /// The same without the guilty pass, if there are others. That must not show the fault.
    control: Option<Vec<String>>,
}

/// MIR on which a recipe shows the fault.
pub(super) struct Case {
    pub(super) text: String,
    pub(super) recipe: Recipe,
    /// Whether the pass gives the opcodes that it does in the pipeline, where it may know more than MIR says.
    pub(super) is_faithful: bool,
}

impl Symptom {
    pub(super) fn function(&self) -> Option<&str> {
        match self {
            Self::Refuted(report) => report.functions.first().map(|function| function.name.as_str()),
            Self::Broken(breakdown) | Self::Malformed(breakdown) => breakdown.function.as_deref(),
        }
    }

    /// The output of a run that shows this symptom, which is empty if llc fails.
    fn shown_by(&self, session: &Session, text: &str, flags: &[String]) -> Result<Option<String>, Failure> {
        let reread = |text| session.llc.on_mir(text, &[NO_PASS.to_owned()]);
        Ok(match (self, session.llc.on_mir(text, flags)?) {
            (Self::Refuted(report), Ok(output)) => {
                let found = session.compare(Default::default(), [text, &output]);
                found.is_ok_and(|(found, _)| is_refuted_alike(report, &found)).then_some(output)
            }
            // That llc cannot read the input is no fault of the pass.
            (Self::Broken(expected), Err(found)) if found.is_like(expected) => {
                reread(text)?.ok().map(|_| String::new())
            }
            (Self::Malformed(expected), Ok(output)) => {
                reread(&output)?.is_err_and(|found| found.is_like(expected)).then_some(output.clone())
            }
            _ => None,
        })
    }
}

pub(super) fn is_refuted_alike(expected: &FileReport, found: &FileReport) -> bool {
    let has_counterexample = |function: &FunctionReport| match &function.judgement {
        Judgement::Refuted(_, counterexample) => Some(counterexample.is_some()),
        _ => None,
    };
    expected.functions.iter().all(|expected| {
        found
            .functions
            .iter()
            .any(|it| it.name == expected.name && has_counterexample(it) >= has_counterexample(expected))
    })
}

impl Recipe {
    /// The output, if the guilty pass shows the symptom on this MIR.
    pub(super) fn shows(
        &self,
        session: &Session,
        symptom: &Symptom,
        text: &str,
    ) -> Result<Option<String>, Failure> {
        let output = symptom.shown_by(session, text, &self.flags)?;
        match &self.control {
            Some(control) if output.is_some() && symptom.shown_by(session, text, control)?.is_some() => {
                Ok(None)
            }
            _ => Ok(output),
        }
    }

    /// The lines that fail for as long as llc has the fault.
    pub(super) fn run_lines(&self, session: &Session, symptom: &Symptom) -> String {
        let llc =
            |flags: &[String]| format!("llc {}", in_a_run_line(session.llc.flags.common.iter().chain(flags)));
        let run = llc(&self.flags);
        match symptom {
            Symptom::Refuted(_) => {
                let flags = ["--accept=tested".to_owned()].into_iter().chain(session.check_flags());
                format!("# RUN: {run} %s -o - | rmir check {} %s -\n", in_a_run_line(flags))
            }
            Symptom::Broken(_) => format!("# RUN: {run} %s -o /dev/null\n"),
            Symptom::Malformed(_) => {
                format!("# RUN: {run} %s -o - | {} -x=mir - -o /dev/null\n", llc(&[NO_PASS.to_owned()]))
            }
        }
    }
}

/// The recipes for a site, simplest first, each with the number of the snapshot that it starts from.
fn recipes(session: &Session, site: Site) -> Vec<(usize, Recipe)> {
    let stages = &session.pipeline.stages;
    let by_name = |stages: &[Stage]| Some(vec![run_pass_flag(stages).filter(|_| !stages.is_empty())?]);
    // Unlike -run-pass, this has the alias analysis of a real compile, and the settings that the target gives a pass.
    let in_place = |stages: &[Stage]| {
        let ([start, _], [_, end]) = (stages.first()?.span.as_ref()?, stages.last()?.span.as_ref()?);
        Some(vec![start.start_flag(), end.stop_flag()])
    };
    let mut found = Vec::new();
    match site {
        Site::Outset => {}
        Site::Stage(guilty) => {
            for first in (0..=session.pipeline.resumable_at(guilty)).rev().take(MOST_EARLIER + 1) {
                for way in [by_name, in_place] {
                    let control = way(&stages[first..guilty]);
                    found
                        .extend(way(&stages[first..=guilty]).map(|flags| (first, Recipe { flags, control })));
                }
            }
        }
        Site::Emission => {
            if let Some([_, end]) = stages.last().and_then(|last| last.span.as_ref()) {
                let flags = [&[end.start_flag()], &session.llc.flags.emission[..]].concat();
                found.push((stages.len(), Recipe { flags, control: None }));
            }
        }
    }
    found
}

/// The first recipe that shows the fault just as the pipeline does, or else the first that shows it at all.
pub(super) fn isolate(
    session: &Session,
    walk: &Walk,
    site: Site,
    symptom: &Symptom,
) -> Result<Option<Case>, Failure> {
    let mut unfaithful = None;
    for (first, mut recipe) in recipes(session, site) {
        if matches!(symptom, Symptom::Broken(breakdown) if breakdown.kind == Kind::Verifier) {
            recipe.flags.push(VERIFY.to_owned());
            recipe.control.iter_mut().for_each(|flags| flags.push(VERIFY.to_owned()));
        }
        for text in versions(&walk.snapshots[first], symptom.function()) {
            let Some(output) = recipe.shows(session, symptom, &text)? else { continue };
            let is_faithful = match symptom {
                Symptom::Refuted(report) => {
                    opcodes(&output, symptom.function())
                        == opcodes(report.sources[1].text(), symptom.function())
                }
                _ => true,
            };
            let case = Case { text, recipe: recipe.clone(), is_faithful };
            if is_faithful {
                return Ok(Some(case));
            }
            unfaithful.get_or_insert(case);
            break;
        }
    }
    Ok(unfaithful)
}

/// What is tried of a snapshot: the function alone, all of it, and the least of those without the IR's bodies, to
/// which llc may have printed references that it cannot read.
fn versions(whole: &str, function: Option<&str>) -> Vec<String> {
    let mut versions = Vec::from_iter(function.and_then(|name| alone(whole, name)));
    versions.push(whole.to_owned());
    let bare = strip::with_empty_ir(&File::parse(&versions[0]));
    versions.push(bare);
    versions
}

/// A file with only one of its functions, if it has others.
pub(super) fn alone(text: &str, name: &str) -> Option<String> {
    let file = File::parse(text);
    let kept =
        file.functions().position(|function| functions::name(&function.text).as_deref() == Some(name))?;
    (file.functions().count() > 1).then(|| ir::prune(&functions::remove(&file, |at| at != kept)))
}

/// The opcodes of a function, sorted.
fn opcodes<'a>(text: &'a str, name: Option<&str>) -> Vec<&'a str> {
    let file = File::parse(text);
    let named = file.functions().filter(|function| functions::name(&function.text).as_deref() == name);
    let mut opcodes: Vec<&str> =
        named.flat_map(|it| &it.body.statements).filter_map(|it| it.opcode()).collect();
    opcodes.sort_unstable();
    opcodes
}
