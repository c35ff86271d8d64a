//! The step before the first MIR: checking it, and shrinking the IR on which it goes wrong.

use std::path::Path;
use std::sync::Arc;

use rllc_mir::llvm_ir::{IrFunction, Module};
use rllc_mir::syntax::{Edits, File};
use rllc_mir::{MirFile, Source, Span};
use rustc_hash::FxHashSet;

use super::Session;
use super::llc::{Answer, Kind, VERIFY, temporary_file};
use super::recipe::is_refuted_alike;
use super::walk::Symptom;
use crate::input::language::Language;
use crate::input::target_args::TargetArgs;
use crate::rmir::check::{FileReport, check_selection};
use crate::rmir::reduce::search::Goal;
use crate::rmir::reduce::shrink::ir_body::{Body, Cut};
use crate::rmir::reduce::shrink::target::in_a_run_line;
use crate::rmir::reduce::shrink::{details, ir};
use crate::rmir::reduce::steps::{Step, Things, each, once, step};
use crate::support::failure::Failure;
use crate::support::streams::quietly;

const SELECTED: &str = "<after instruction selection>";

const STEPS: [Step; 9] = [
    step("functions", |file, _| {
        let names = definitions(file.text);
        each(names.clone(), move |gone| only(file.text, names.iter().filter(|name| !gone.contains(name))))
    }),
    step("debug info", |file, _| once(true, || without_debug_info(file.text))),
    step("metadata", |file, _| cuts(file, |_| vec![Cut::Metadata])),
    step("edges", |file, _| cuts(file, |body| body.edges())),
    step("instructions", |file, _| cuts(file, |body| body.instructions())),
    step("instructions, rewiring their uses", |file, _| cuts(file, |body| body.bypasses())),
    step("parameters", |file, _| cuts(file, |body| body.unused_parameters())),
    step("unused IR", |file, _| once(true, || pruned(file.text))),
    step("the IR's settings", |file, _| {
        let mut settings = ir::settings(file.text);
        // The module flags may name the ABI.
        settings.retain(|line| !line.starts_with("target") && !line.starts_with("!llvm.module.flags"));
        each(settings, |run| pruned(&details::remove_slices(file.text, run)))
    }),
];

fn module_of(text: &str) -> Module {
    Module::new(Arc::new(Source::new("", text)), Some(Span::within(text, text)))
}

fn definitions(text: &str) -> Vec<String> {
    module_of(text).functions().filter(|it| it.is_definition()).map(|it| it.name().into_owned()).collect()
}

/// The IR that some functions need.
fn only<'n>(text: &str, names: impl IntoIterator<Item = &'n String>) -> String {
    ir::prune_for(text, names.into_iter().map(|name| name.clone().into()).collect())
}

fn pruned(text: &str) -> String {
    only(text, &definitions(text))
}

fn without_debug_info(text: &str) -> String {
    let mut edits = Edits::new(text);
    ir::strip_debug_info(text, &mut edits);
    pruned(&edits.apply())
}

/// The cuts of one kind, in all functions.
fn cuts<'a>(file: &'a File<'a>, list: fn(&Body<'_>) -> Vec<Cut>) -> Things<'a> {
    let module = module_of(file.text);
    let of_function = |function: IrFunction<'_>| {
        let (id, cuts) = (function.id(), Body::read(function).map(|body| list(&body)));
        Vec::from_iter(cuts.into_iter().flatten().map(|cut| (id, cut)))
    };
    let all: Vec<_> = module.functions().filter(|it| it.is_definition()).flat_map(of_function).collect();
    each(all, move |run| {
        let mut edits = Edits::new(file.text);
        for own in run.chunk_by(|a, b| a.0 == b.0) {
            let (function, cuts) =
                (module.function(own[0].0), FxHashSet::from_iter(own.iter().map(|it| it.1)));
            let Span { start, end } = function.span();
            edits.replace(&file.text[start as usize..end as usize], Body::read(function)?.without(&cuts)?);
        }
        Some(edits.apply())
    })
}

impl Session {
    /// Tests the first MIR against some IR, or else against its own.
    pub(super) fn check_selection(&self, ir: Option<Source>, mir: &str) -> Result<FileReport, Failure> {
        Ok(quietly(|quiet| check_selection(ir, Source::new(SELECTED, mir), &self.settings(), quiet))?.0)
    }

    /// The user's IR, if it is text that we can read.
    pub(super) fn given_ir(&self) -> Option<Source> {
        let copy = |source: &Source| Source::new(source.name(), source.text());
        self.subject.source.as_ref().filter(|source| MirFile::of_ir(Arc::new(copy(source))).is_ok()).map(copy)
    }
}

/// Keeps a fault that shows in or before instruction selection.
pub(super) struct IrShrinker<'a> {
    session: &'a Session,
    symptom: &'a Symptom,
    flags: Vec<String>,
}

impl<'a> IrShrinker<'a> {
    pub(super) fn new(session: &'a Session, symptom: &'a Symptom) -> Self {
        let mut flags = session.pipeline.through(0);
        flags.retain(|flag| !flag.starts_with("-x="));
        if matches!(symptom, Symptom::Broken(breakdown) if breakdown.kind == Kind::Verifier) {
            flags.push(VERIFY.to_owned());
        }
        Self { session, symptom, flags }
    }

    /// The IR to start from: the function alone if that shows the fault, or else all of it.
    pub(super) fn isolate(&self) -> Result<Option<String>, Failure> {
        let mut whole = String::new();
        // The user's RUN lines must not end up in the test.
        for line in self.session.subject.ir_text(&self.session.llc)?.lines() {
            if !line.trim_start().starts_with(';') {
                whole.extend([line, "\n"]);
            }
        }
        let alone = self.symptom.function().map(|name| only(&whole, [&name.to_owned()]));
        for text in alone.into_iter().chain([whole]) {
            if self.is_interesting(&text)? {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    pub(super) fn select(&self, text: &str) -> Result<Answer, Failure> {
        self.session.llc.on_file(temporary_file(".ll", text.as_bytes())?.as_ref(), &self.flags)
    }

    /// llc's flags for a test in a file of some name.
    pub(super) fn flags_for(&self, name: &Path) -> Vec<String> {
        let language = (Language::of_path(name) == Some(Language::Mir)).then(|| "-x=ir".to_owned());
        language.into_iter().chain(self.flags.iter().cloned()).collect()
    }

    /// The line that fails for as long as llc has the fault.
    pub(super) fn run_line(&self, name: &Path) -> String {
        let llc = in_a_run_line(self.session.llc.flags.common.iter().chain(&self.flags_for(name)));
        if !matches!(self.symptom, Symptom::Refuted(_)) {
            return format!("; RUN: llc {llc} %s -o /dev/null\n");
        }
        let flags = ["--accept=tested".to_owned()].into_iter().chain(self.session.check_flags());
        format!("; RUN: llc {llc} %s -o - | rmir check {} %s -\n", in_a_run_line(flags))
    }
}

impl Goal for IrShrinker<'_> {
    fn steps(&self) -> &[Step] {
        &STEPS
    }

    fn target(&self) -> &TargetArgs {
        &self.session.target
    }

    fn is_interesting(&self, text: &str) -> Result<bool, Failure> {
        Ok(match (self.symptom, self.select(text)?) {
            (Symptom::Refuted(expected), Ok(mir)) => {
                let found = self.session.check_selection(Some(Source::new("", text)), &mir);
                found.is_ok_and(|found| is_refuted_alike(expected, &found))
            }
            (Symptom::Broken(expected), Err(found)) => found.is_like(expected),
            _ => false,
        })
    }
}

/// How many lines lie in the bodies of the functions.
pub(super) fn body_lines(text: &str) -> usize {
    let module = module_of(text);
    let bodies =
        module.functions().filter(|it| it.is_definition()).map(|it| module.source().slice(it.span()));
    bodies.map(|body| body.lines().filter(|line| !line.trim().is_empty()).count().saturating_sub(2)).sum()
}
