//! Comparing two files: their RUN lines, embedded IR, functions and CHECK lines.

use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;

use rayon::prelude::*;
use rllc_mir::syntax::{Body, Function};
use rllc_mir::{Diagnostic, Source, Span};
use rustc_hash::FxHashMap;

use super::changes::Changes;
use super::matching::Matching;
use super::{NEW, OLD, Options};
use crate::input::syntax_input::{SyntaxInput, UnparsedFunction};
use crate::rmir::cfg::Graph;
use crate::rmir::diff::read::{self, Listing, MetadataIds};
use crate::rmir::diff::report::{Section, SectionKind, Status};
use crate::support::failure::Failure;

/// For a smaller function, waking another thread costs more than it saves.
const PARALLEL_BYTES: usize = 32 << 10;

/// The sections that differ.
pub(crate) fn compare_files(inputs: [&SyntaxInput; 2], options: &Options) -> Result<Vec<Section>, Failure> {
    let sources = inputs.map(|input| &input.source);
    let [(old_ir, old_functions), (new_ir, new_functions)] = inputs.map(SyntaxInput::contents);
    let (ir, metadata) =
        compare_ir(sources, [only_ir(sources[OLD], &old_ir)?, only_ir(sources[NEW], &new_ir)?], options);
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
        _ => compare_functions(sources, pair, metadata, options),
    };
    let functions: Vec<_> = pairs.par_iter().map(compare).collect();
    let functions: Vec<Option<Section>> = functions.into_iter().collect::<Result<_, _>>()?;
    let (runs, checks) =
        if options.ignore_checks { (None, Vec::new()) } else { compare_tests(sources, options)? };
    Ok([runs, ir].into_iter().chain(functions).flatten().chain(checks).collect())
}

pub(crate) fn compare_plain_lines(sources: [&Source; 2], options: &Options) -> Option<Section> {
    let listings = sources.map(read::plain_lines);
    let matching = Matching::new(listings.each_ref(), options);
    Changes::new(&matching).into_section(SectionKind::Text, Status::Changed, options.context)
}

pub(crate) fn compare_functions<'a>(
    sources: [&'a Source; 2],
    functions: [Option<UnparsedFunction<'a>>; 2],
    metadata: [Option<&MetadataIds>; 2],
    options: &Options,
) -> Result<Option<Section>, Failure> {
    let read = |side: usize| -> Result<(Listing<'a>, Body<'a>), Failure> {
        Ok(match functions[side] {
            None => (Listing::empty(sources[side]), Body::default()),
            Some(UnparsedFunction::Dump(dump)) => {
                let body = Body::parse(dump.body);
                (read::dump(sources[side], &dump, &body, options.ignored), body)
            }
            Some(UnparsedFunction::Document(text)) => {
                let function = Function::parse(text);
                (read::function(sources[side], &function, metadata[side], options.ignored)?, function.body)
            }
        })
    };
    let is_large = functions.iter().flatten().any(|function| function.size() >= PARALLEL_BYTES);
    let (old, new) = if is_large { rayon::join(|| read(OLD), || read(NEW)) } else { (read(OLD), read(NEW)) };
    let sides = [old?, new?];
    let matching = Matching::new([&sides[OLD].0, &sides[NEW].0], options);
    let changes = Changes::new(&matching);
    let graph = (options.graphs && !changes.changes.is_empty()).then(|| {
        let is_dump = |side: usize| matches!(functions[side], Some(UnparsedFunction::Dump(_)));
        changes.merged_graph([OLD, NEW].map(|side| Graph::read(&sides[side].1, is_dump(side)).0))
    });
    let name = functions[NEW].or(functions[OLD]).map_or("", |function| function.name()).to_owned();
    let changed_blocks = changes.changed_blocks();
    let section = changes.into_section(SectionKind::Function, status(&functions), options.context);
    Ok(section.map(|section| Section { name, graph, changed_blocks, ..section }))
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
    (Changes::new(&matching).into_section(SectionKind::Ir, status(&ir), options.context), Some(ids))
}

/// The RUN lines, and the CHECK lines of each prefix and function.
fn compare_tests(
    sources: [&Source; 2],
    options: &Options,
) -> Result<(Option<Section>, Vec<Section>), Failure> {
    let runs = [read::run_lines(sources[OLD])?, read::run_lines(sources[NEW])?];
    let [old_prefixes, new_prefixes] = runs
        .each_ref()
        .map(|runs| runs.lines.iter().flat_map(|line| read::prefixes(&line.text)).collect::<BTreeSet<_>>());
    let all = old_prefixes.iter().chain(&new_prefixes).cloned().chain(["CHECK".to_owned()]).collect();
    let [old, new] = sources.map(|source| read::check_sections(source, &all, options.ignored));
    let unused: BTreeSet<&str> =
        new.iter().map(|section| section.prefix).filter(|prefix| !new_prefixes.contains(*prefix)).collect();

    let matching = Matching::new(runs.each_ref(), options);
    let mut run_changes = Changes::new(&matching);
    run_changes.mark_weaker_runs(&unused);

    let nothing = sources.map(Listing::empty);
    let pairs = paired(old, new, |section| (section.prefix, section.name));
    let checks = pairs.par_iter().filter_map(|pair| {
        let listing = |side: usize| pair[side].as_ref().map_or(&nothing[side], |section| &section.listing);
        let matching = Matching::new([listing(OLD), listing(NEW)], options);
        let mut changes = Changes::new(&matching);
        changes.mark_weaker_checks();
        let section = changes.into_section(SectionKind::Checks, status(pair), options.context)?;
        let either = pair.iter().flatten().next()?;
        Some(Section { name: either.name.to_owned(), prefix: either.prefix.to_owned(), ..section })
    });
    Ok((run_changes.into_section(SectionKind::RunLines, Status::Changed, options.context), checks.collect()))
}

fn status<T>(sides: &[Option<T>; 2]) -> Status {
    match sides {
        [None, _] => Status::Added,
        [_, None] => Status::Removed,
        _ => Status::Changed,
    }
}

/// Items with the same key, in the order of the new side, and then the old ones that are left.
fn paired<T, K: Hash + Eq>(old: Vec<T>, new: Vec<T>, key: impl Fn(&T) -> K) -> Vec<[Option<T>; 2]> {
    let mut waiting: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
    for (index, item) in old.iter().enumerate() {
        waiting.entry(key(item)).or_default().push_back(index);
    }
    let mut old: Vec<Option<T>> = old.into_iter().map(Some).collect();
    let with_partner = |item: T| {
        let index = waiting.get_mut(&key(&item)).and_then(VecDeque::pop_front);
        [index.and_then(|index| old[index].take()), Some(item)]
    };
    let mut pairs: Vec<_> = new.into_iter().map(with_partner).collect();
    pairs.extend(old.into_iter().flatten().map(|item| [Some(item), None]));
    pairs
}
