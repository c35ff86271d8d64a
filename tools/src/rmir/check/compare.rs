//! Running the checker on two files.

use std::sync::Arc;

use rayon::prelude::*;
use rllc_mir::{MachineFunction, ModuleComparison, Source};
use rllc_passes::motion_check::{Finding, Note, Side};
use rllc_passes::semantic_check::{Effort, Files, Judgement, Pending};
use rustc_hash::FxHashMap;

use super::report::{FileReport, FunctionReport, quoted};
use super::{check_selection, compare_dumps};
use crate::Streams;
use crate::input::dump::{DumpArgs, DumpTarget, is_log};
use crate::input::language::Language;
use crate::input::pairs::FilePair;
use crate::input::target_args::TargetArgs;
use crate::input::{Input, io};
use crate::support::failure::Failure;

pub(crate) struct Settings<'a> {
    pub target: &'a TargetArgs,
    pub seed: u64,
    pub effort: Effort,
}

/// One file of a pair. It has no functions if only the other one exists.
struct Version {
    source: Arc<Source>,
    input: Option<Input>,
    functions: Vec<MachineFunction>,
    /// The errors of the functions that are left out.
    unread: Option<Failure>,
}

impl Version {
    fn read(
        source: Source,
        exists: bool,
        target: &TargetArgs,
        streams: &mut Streams,
    ) -> Result<Self, Failure> {
        if !exists {
            return Ok(Self { source: source.into(), input: None, functions: Vec::new(), unread: None });
        }
        let source = Arc::new(source);
        let input = Input::new(source.clone(), target, streams)?;
        let (functions, partial) = input.report_on_functions(streams, Ok)?;
        let unread = partial.status(Ok(0)).err();
        Ok(Self { source, input: Some(input), functions, unread })
    }
}

/// The report, and the errors of the functions that it leaves out. Files that the user has not `named` get no report
/// if they are the same.
pub(super) fn compare_files(
    pair: FilePair,
    are_named: bool,
    choice: &DumpArgs,
    settings: &Settings<'_>,
    streams: &mut Streams,
) -> Result<(Option<FileReport>, Vec<Failure>), Failure> {
    let (exist, blobs) = (pair.exist(), pair.blobs());
    let ([old_name, new_name], [old, new]) = pair.load()?;
    if !are_named && old == new {
        return Ok((None, Vec::new()));
    }
    if exist == [true; 2] && (is_log(&old_name, &old) || is_log(&new_name, &new)) {
        let (report, failures) = compare_logs([(old_name, old), (new_name, new)], choice, settings, streams)?;
        return Ok((Some(report), failures));
    }
    choice.refuse_for(&old_name)?;
    let sources = [io::decode(old_name, old)?, io::decode(new_name, new)?];
    let (report, failures) = match sources {
        [ir, mir] if are_named && Language::is_ir(&ir) => check_selection(Some(ir), mir, settings, streams)?,
        _ => compare_versions(sources, exist, blobs, settings, streams)?,
    };
    Ok((Some(report), failures))
}

/// The report on two named inputs, of which at least one is a log.
fn compare_logs(
    inputs: [(String, Vec<u8>); 2],
    choice: &DumpArgs,
    settings: &Settings<'_>,
    streams: &mut Streams,
) -> Result<(FileReport, Vec<Failure>), Failure> {
    if let Some((name, _)) = inputs.iter().find(|(name, bytes)| !is_log(name, bytes)) {
        return Err(Failure::Message(format!(
            "a dump can only be checked against a dump, and {name} is none; `rmir extract LOG` makes MIR of a dump"
        )));
    }
    let [old, new] = inputs.map(|(name, bytes)| choice.choose(name, &bytes, &[]));
    let (old, new) = (old?, new?);
    let excerpts = [old.excerpt(), new.excerpt()];
    let target = DumpTarget::of(&excerpts.each_ref(), settings.target, streams)?;
    let flags = [choice.words(), settings.target.words()].concat();
    let runners = excerpts.each_ref().map(|excerpt| runner(excerpt.log, None, &flags));
    let (report, failures) = compare_dumps(excerpts, &target, settings, streams)?;
    Ok((FileReport { runners, ..report }, failures))
}

/// The report on two texts, and the errors of the functions that it leaves out.
pub(crate) fn compare_sources(
    sources: [Source; 2],
    settings: &Settings<'_>,
    streams: &mut Streams,
) -> Result<(FileReport, Vec<Failure>), Failure> {
    compare_versions(sources, [true; 2], [None, None], settings, streams)
}

fn compare_versions(
    [old, new]: [Source; 2],
    exist: [bool; 2],
    blobs: [Option<String>; 2],
    settings: &Settings<'_>,
    streams: &mut Streams,
) -> Result<(FileReport, Vec<Failure>), Failure> {
    let before = Version::read(old, exist[0], settings.target, streams)?;
    let resolved =
        before.input.as_ref().map(|input| settings.target.as_resolved(&input.file, &input.subtargets));
    let target = resolved.as_ref().unwrap_or(settings.target);
    let after = Version::read(new, exist[1], target, streams)?;

    let functions = judge([&before, &after], settings, streams);
    let triple = |version: &Version| Some(version.input.as_ref()?.file.module().triple()?.to_owned());
    let names_target = triple(&before).is_some() && triple(&before) == triple(&after);
    let flags = if names_target { settings.target } else { target }.words();
    let runners =
        [0, 1].map(|side| runner([&before, &after][side].source.name(), blobs[side].as_deref(), &flags));
    let report = FileReport { sources: [before.source, after.source], runners, functions };
    Ok((report, before.unread.into_iter().chain(after.unread).collect()))
}

/// The start of a shell command that runs a file.
pub(crate) fn runner(name: &str, blob: Option<&str>, flags: &[String]) -> String {
    let (pipe, file) = match blob {
        Some(blob) => (format!("git cat-file blob {blob} | "), "-".to_owned()),
        None if name == io::STANDARD_INPUT => (String::new(), "-".to_owned()),
        None if name.starts_with('-') => (String::new(), format!("./{name}")),
        None => (String::new(), name.to_owned()),
    };
    format!("{pipe}rmir run {}", quoted([file.as_str()].into_iter().chain(flags.iter().map(String::as_str))))
}

fn judge([before, after]: [&Version; 2], settings: &Settings<'_>, streams: &Streams) -> Vec<FunctionReport> {
    // Unnamed functions differ only by their place in the IR.
    fn identity(function: &MachineFunction) -> (&str, Option<rllc_mir::IrFunctionId>) {
        (function.name(), function.ir().filter(|_| function.name().is_empty()).map(|ir| ir.id()))
    }
    let mut unpaired: FxHashMap<_, _> =
        before.functions.iter().map(|function| (identity(function), function)).collect();
    let mut files =
        Files { pairs: Vec::new(), others: Default::default(), seed: settings.seed, effort: settings.effort };
    for function in &after.functions {
        match unpaired.remove(&identity(function)) {
            Some(original) => files.pairs.push([original, function]),
            // llc prints an empty function for each definition of the IR that had no body.
            None => files.others[1].extend(function.entry().map(|_| function)),
        }
    }
    files.others[0]
        .extend(before.functions.iter().filter(|function| unpaired.contains_key(&identity(function))));

    let mut reports = Vec::new();
    if let Some([old, new]) = files.pairs.first() {
        let modules = ModuleComparison::new(old.module(), new.module());
        let pending = (0..files.pairs.len()).into_par_iter().map(|at| files.prove(&modules, at)).collect();
        reports = finish(&files, pending, streams);
    }
    reports.extend(files.others[1].iter().map(|function| only_in(Side::After, function, before)));
    reports.extend(files.others[0].iter().map(|function| only_in(Side::Before, function, after)));
    reports
}

/// Tests the pairs that the first step has left open.
pub(super) fn finish<'f>(
    files: &Files<'f>,
    mut pending: Vec<Pending<'f>>,
    streams: &Streams,
) -> Vec<FunctionReport> {
    let progress = streams.progress_bar("testing {bar:30} {pos}/{len} functions", pending.len());
    files.run_as_programs(&mut pending);
    let finished =
        pending.into_par_iter().zip(&files.pairs).with_max_len(1).map(|(pending, [_, function])| {
            let judgement = files.finish(pending);
            progress.inc(1);
            FunctionReport {
                name: function.name().to_owned(),
                place: (Side::After, function.span()),
                judgement,
            }
        });
    let reports = finished.collect();
    progress.finish_and_clear();
    reports
}

fn only_in(side: Side, function: &MachineFunction, other: &Version) -> FunctionReport {
    let message = match other {
        Version { input: None, .. } => "only one side has this file",
        Version { unread: None, .. } => "the other file has no such function",
        _ => "it is not among the functions of the other file that can be read",
    };
    let finding =
        Finding { message: message.to_owned(), notes: vec![Note { side, span: function.span(), text: "" }] };
    FunctionReport {
        name: function.name().to_owned(),
        place: (side, function.span()),
        judgement: Judgement::undecided(finding),
    }
}
