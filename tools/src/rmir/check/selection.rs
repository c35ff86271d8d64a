//! Testing a MIR file against the IR that it was selected from.

use std::sync::Arc;

use rayon::prelude::*;
use rllc_mir::llvm_ir::{IrFunction, Module};
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{MachineFunction, MirFile, Source, Span, SubtargetSource};
use rllc_passes::motion_check::{Finding, Note, Side};
use rllc_passes::semantic_check::{Files, Judgement};
use rllc_passes::translate::translate;
use rustc_hash::FxHashSet;

use super::compare::{Settings, finish, runner};
use super::report::{FileReport, FunctionReport};
use crate::Streams;
use crate::input::Input;
use crate::input::target_args::TargetArgs;
use crate::support::failure::Failure;

/// The flag with which `rmir run` takes a MIR file's IR in place of its machine functions.
pub(crate) const RUN_IR: &str = "--ir";

/// The subtarget of a selected function. llc's `-mcpu` and `-mattr` are recorded only in the IR that it embeds.
struct Chosen(Arc<Subtarget>);

impl SubtargetSource for Chosen {
    fn for_function(&self, _: Option<IrFunction<'_>>) -> Arc<Subtarget> {
        self.0.clone()
    }
}

/// The report on a MIR file and an IR file, or else its own embedded IR, and the errors of the functions that it
/// leaves out.
pub(crate) fn check_selection(
    ir: Option<Source>,
    mir: Source,
    settings: &Settings<'_>,
    streams: &mut Streams,
) -> Result<(FileReport, Vec<Failure>), Failure> {
    let input = Input::new(mir, settings.target, streams)?;
    let separate = ir
        .map(Arc::new)
        .map(|source| MirFile::of_ir(source.clone()).map_err(|error| Failure::located(&source, &[error])));
    let separate = separate.transpose()?;
    let module = separate.as_ref().unwrap_or(&input.file).module();
    if module.span().is_none() {
        let name = input.source().name();
        return Err(Failure::Message(format!(
            "{name} has no embedded IR to be checked against; name an earlier .ll or .mir file before it"
        )));
    }
    let (selected, partial) = input.report_on_functions(streams, Ok)?;
    let unread = partial.status(Ok(0)).err();

    let translated: Vec<_> = (selected.par_iter())
        .map(|function| {
            let ir = definition(module, function)?;
            Some((ir.id(), translate(module, ir.id(), &Chosen(input.subtargets.for_function(function.ir())))))
        })
        .collect();
    let mut files =
        Files { pairs: Vec::new(), others: Default::default(), seed: settings.seed, effort: settings.effort };
    let mut left_out = Vec::new();
    for (function, translated) in selected.iter().zip(&translated) {
        let place = (Side::After, function.span());
        match translated {
            Some((_, Ok(translation))) => files.pairs.push([translation, function]),
            Some((_, Err(error))) => {
                let why = format!("the IR cannot be translated: {}", error.message);
                left_out.push(undecided(function.name(), place, why, (Side::Before, error.span)));
            }
            None => {
                // The others may call it, if it is an outlined function.
                files.others[1].extend(function.entry().map(|_| function));
                left_out.push(undecided(
                    function.name(),
                    place,
                    "the IR does not define it".to_owned(),
                    place,
                ));
            }
        }
    }
    let paired: FxHashSet<_> = translated.iter().flatten().map(|(id, _)| *id).collect();
    for ir in
        module.functions().filter(|ir| separate.is_some() && ir.is_compiled() && !paired.contains(&ir.id()))
    {
        let (place, why) =
            ((Side::Before, ir.name_span()), "the MIR file has no such function that can be read");
        left_out.push(undecided(&ir.name(), place, why.to_owned(), place));
    }
    let mut functions = finish(&files, files.across_selection(), streams);
    functions.extend(left_out);

    let sources = [module, input.file.module()].map(|module| module.source().clone());
    let flags = settings.target.words();
    let earlier_flags = match &separate {
        Some(file) => target_of_ir(file, &input, files.pairs.first(), settings.target).words(),
        None => [&[RUN_IR.to_owned()], &flags[..]].concat(),
    };
    let runners = [runner(sources[0].name(), None, &earlier_flags), runner(sources[1].name(), None, &flags)];
    Ok((FileReport { sources, runners, functions }, Vec::from_iter(unread)))
}

/// The function of the IR that a machine function was selected from.
fn definition<'m>(module: &'m Module, function: &MachineFunction) -> Option<IrFunction<'m>> {
    let id = match function.ir().filter(|_| function.name().is_empty()) {
        Some(unnamed) => module.global_function(module.global(&unnamed.name())?)?,
        None => module.find_function(function.name())?,
    };
    Some(module.function(id)).filter(|ir| ir.is_definition())
}

fn undecided(name: &str, place: (Side, Span), message: String, (side, span): (Side, Span)) -> FunctionReport {
    let finding = Finding { message, notes: vec![Note { side, span, text: "" }] };
    FunctionReport { name: name.to_owned(), place, judgement: Judgement::undecided(finding) }
}

/// The flags that give an IR file the target which llc has recorded in the MIR file.
fn target_of_ir(
    file: &MirFile,
    selected: &Input,
    pair: Option<&[&MachineFunction; 2]>,
    given: &TargetArgs,
) -> TargetArgs {
    let triple = file.module().triple();
    let is_stated = triple.is_some() && triple == selected.file.module().triple();
    let mut target =
        if is_stated { given.clone() } else { given.as_resolved(&selected.file, &selected.subtargets) };
    let added = |key| {
        let [was, is] = pair?.map(|function| function.ir()?.attribute(key));
        is.filter(|_| was != is).map(str::to_owned)
    };
    target.mcpu = target.mcpu.or(added("target-cpu"));
    if target.mattr.is_empty() {
        target.mattr.extend(added("target-features"));
    }
    target
}
