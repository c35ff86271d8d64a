//! Comparing two files of MIR or of LLVM IR.

use rayon::prelude::*;
use rllc_mir::syntax::{Body, Function};
use rllc_mir::{Diagnostic, Source, Span};

use super::by_value::with_fewest_changes;
use super::changes::Changes;
use super::lit::compare_tests;
use super::matching::Matching;
use super::{Compared, NEW, OLD, Options, paired, status};
use crate::input::syntax_input::{SyntaxInput, UnparsedFunction};
use crate::rmir::cfg::Graph;
use crate::rmir::diff::read::{self, Checked, Listing, MetadataIds};
use crate::rmir::diff::registers::{MirFlow, Webs};
use crate::rmir::diff::report::{Section, SectionKind, Status};
use crate::rmir::diff::targets::{Surroundings, Targets};
use crate::support::failure::Failure;

/// For a smaller function, waking another thread costs more than it saves.
const PARALLEL_BYTES: usize = 32 << 10;

pub(crate) fn compare_files(
    inputs: [&SyntaxInput; 2],
    options: &Options,
    targets: &Targets<'_>,
) -> Result<Compared, Failure> {
    let sources = inputs.map(|input| &input.source);
    let [(old_ir, old_functions), (new_ir, new_functions)] = inputs.map(SyntaxInput::contents);
    let ir = [only_ir(sources[OLD], &old_ir)?, only_ir(sources[NEW], &new_ir)?];
    let around = Surroundings::new(targets, sources, ir);
    let (ir, metadata) = compare_ir(sources, ir, SectionKind::Ir, options);
    let mut pairs = paired(old_functions, new_functions, UnparsedFunction::name);
    if let [[None, new], [old, None]] = pairs[..] {
        pairs = vec![[old, new]];
    }
    let metadata = metadata.as_ref().map_or([None, None], |[old, new]| [Some(old), Some(new)]);
    let compare = |&pair: &[Option<UnparsedFunction<'_>>; 2]| match pair {
        [Some(UnparsedFunction::Document(old)), Some(same @ UnparsedFunction::Document(new))]
            if old == new && metadata[OLD].is_none() =>
        {
            same.body(sources[NEW]).map(|_| None)
        }
        _ => compare_in(sources, pair, metadata, Some(&around), options),
    };
    let functions: Vec<_> = pairs.par_iter().map(compare).collect();
    let functions: Vec<Option<Section>> = functions.into_iter().collect::<Result<_, _>>()?;
    let sections = [ir].into_iter().chain(functions).flatten().collect();
    let code = Compared { sections, functions: pairs.len(), notices: Vec::new() };
    compare_tests(code, &around, Checked::Mir, options)
}

/// Two `.ll` files.
pub(crate) fn compare_ir_files(
    sources: [&Source; 2],
    options: &Options,
    targets: &Targets<'_>,
) -> Result<Compared, Failure> {
    let ir = sources.map(|source| Some(source.text()).filter(|text| !text.is_empty()));
    let (section, _) = compare_ir(sources, ir, SectionKind::Module, options);
    let code = Compared { sections: Vec::from_iter(section), ..Compared::default() };
    compare_tests(code, &Surroundings::new(targets, sources, ir), Checked::Assembly, options)
}

pub(crate) fn compare_plain_lines(sources: [&Source; 2], options: &Options) -> Option<Section> {
    let listings = sources.map(read::plain_lines);
    let matching = Matching::new(listings.each_ref(), options);
    Changes::new(&matching, options).into_section(SectionKind::Text, Status::Changed, options.context)
}

/// Physical registers are compared as text.
pub(crate) fn compare_functions<'a>(
    sources: [&'a Source; 2],
    functions: [Option<UnparsedFunction<'a>>; 2],
    metadata: [Option<&MetadataIds>; 2],
    options: &Options,
) -> Result<Option<Section>, Failure> {
    compare_in(sources, functions, metadata, None, options)
}

fn compare_in<'a>(
    sources: [&'a Source; 2],
    functions: [Option<UnparsedFunction<'a>>; 2],
    metadata: [Option<&MetadataIds>; 2],
    around: Option<&Surroundings<'_>>,
    options: &Options,
) -> Result<Option<Section>, Failure> {
    let read = |side: usize, webs: Option<&Webs>| -> Result<(Listing<'a>, Body<'a>), Failure> {
        Ok(match functions[side] {
            None => (Listing::empty(sources[side]), Body::default()),
            Some(UnparsedFunction::Dump(dump)) => {
                let body = Body::parse(dump.body);
                (read::dump(sources[side], &dump, &body, webs, options.ignored), body)
            }
            Some(UnparsedFunction::Document(text)) => {
                let function = Function::parse(text);
                (
                    read::function(sources[side], &function, metadata[side], webs, options.ignored)?,
                    function.body,
                )
            }
        })
    };
    let is_large = functions.iter().flatten().any(|function| function.size() >= PARALLEL_BYTES);
    let (old, new) = match is_large {
        true => rayon::join(|| read(OLD, None), || read(NEW, None)),
        false => (read(OLD, None), read(NEW, None)),
    };
    let ((old, old_body), (new, new_body)) = (old?, new?);
    let bodies = [old_body, new_body];
    let by_value = |side: usize| {
        let (around, name) = (around?, functions[side]?.name());
        let (machine, module) = (around.machine_of_mir()?, around.module(side));
        let mut flow = MirFlow::new(machine);
        let locate = |part: &str| {
            let Span { start, end } = Span::within(sources[side].text(), part);
            start..end
        };
        for statement in &bodies[side].statements {
            flow.statement(statement, &locate);
        }
        let webs = flow.finish(module.find_function(name).map(|id| module.function(id)))?;
        read(side, Some(&webs)).ok().map(|(listing, _)| listing)
    };
    let name = functions[NEW].or(functions[OLD]).map_or("", |function| function.name());
    Ok(with_fewest_changes([old, new], by_value, options, |changes| {
        let graph = (options.graphs && !changes.changes.is_empty()).then(|| {
            let is_dump = |side: usize| matches!(functions[side], Some(UnparsedFunction::Dump(_)));
            changes.merged_graph([OLD, NEW].map(|side| Graph::read(&bodies[side], is_dump(side)).0))
        });
        let section = changes.into_section(SectionKind::Function, status(&functions), options.context)?;
        Some(Section { name: name.to_owned(), graph, ..section })
    }))
}

fn only_ir<'a>(source: &Source, documents: &[&'a str]) -> Result<Option<&'a str>, Failure> {
    let Some(second) = documents.get(1) else { return Ok(documents.first().copied()) };
    let fault =
        Diagnostic::error(Span::within(source.text(), &second[..0]), "a file has at most one document of IR");
    Err(Failure::located(source, &[fault]))
}

/// Also returns a common numbering of both files' metadata, unless their IR is the same text.
fn compare_ir<'a>(
    sources: [&'a Source; 2],
    ir: [Option<&'a str>; 2],
    kind: SectionKind,
    options: &Options,
) -> (Option<Section>, Option<[MetadataIds; 2]>) {
    if ir[OLD] == ir[NEW] {
        return (None, None);
    }
    let read = |side: usize| read::embedded_ir(sources[side], ir[side].unwrap_or_default(), options.ignored);
    let (old, new) = rayon::join(|| read(OLD), || read(NEW));
    let matching = Matching::new([&old, &new], options);
    let ids = [OLD, NEW].map(|side| {
        let unshared = |name: usize| if side == OLD { name } else { old.names.len() + name };
        let numbers = matching.sides[side].names.iter().enumerate().filter_map(|(index, name)| {
            Some((name.number()?, matching.names.shared(side, index).unwrap_or(unshared(index))))
        });
        numbers.collect()
    });
    let section = || Changes::new(&matching, options).into_section(kind, status(&ir), options.context);
    (if options.ignore_ir { None } else { section() }, Some(ids))
}
