//! Comparing assembly: two files, or two functions of a file or of CHECK lines.

use rayon::prelude::*;
use rllc_mir::Source;
use rllc_mir::llvm_ir::Module;
use rustc_hash::FxHashSet;

use super::by_value::with_fewest_changes;
use super::changes::Changes;
use super::lit::compare_tests;
use super::{Compared, NEW, OLD, Options, paired, status};
use crate::rmir::diff::cycles;
use crate::rmir::diff::read::{Assembler, AssemblyFile, AssemblyFunction, Checked, Listing};
use crate::rmir::diff::report::{Section, SectionKind, Status};
use crate::rmir::diff::targets::{AssemblyTarget, Surroundings, Targets};
use crate::support::failure::Failure;

pub(crate) fn compare_assembly_files(
    sources: [&Source; 2],
    options: &Options,
    targets: &Targets<'_>,
) -> Result<Compared, Failure> {
    let around = Surroundings::new(targets, sources, [None, None]);
    let longer = sources.map(Source::text).into_iter().max_by_key(|text| text.len()).unwrap_or_default();
    let target = around.target_of_assembly(None, longer);
    let assembler = target.assembler();
    let files = sources.map(|source| AssemblyFile::new(source, &assembler));
    let pairs =
        paired(files[OLD].functions.iter().collect(), files[NEW].functions.iter().collect(), |it| it.name);
    let compare = |assembler: &mut Assembler, &pair: &[Option<&AssemblyFunction<'_, '_>>; 2]| {
        let name = pair.iter().flatten().next()?.name;
        let finish = |changes: Changes<'_, '_>| {
            changes.into_section(SectionKind::Function, status(&pair), options.context)
        };
        let section = compare_assembly(pair, &around, &target, assembler, options, finish)?;
        Some(Section { name: if name.is_empty() { "code" } else { name }.to_owned(), ..section })
    };
    let sections: Vec<_> = pairs.par_iter().map_init(|| target.assembler(), compare).collect();

    let shared: FxHashSet<&str> =
        pairs.iter().filter_map(|pair| pair[OLD].and(pair[NEW])).map(|it| it.name).collect();
    let rest = files.each_ref().map(|file| file.rest(&shared).listing(&assembler, None, options.ignored));
    let rest = with_fewest_changes(
        rest,
        |_| None,
        options,
        |changes| changes.into_section(SectionKind::Data, Status::Changed, options.context),
    );
    let sections = sections.into_iter().chain([rest]).flatten().collect();
    compare_tests(
        Compared { sections, functions: pairs.len(), notices: Vec::new() },
        &around,
        Checked::Text,
        options,
    )
}

pub(super) fn compare_assembly<'a>(
    functions: [Option<&AssemblyFunction<'_, 'a>>; 2],
    around: &Surroundings<'a>,
    target: &AssemblyTarget,
    assembler: &Assembler,
    options: &Options,
    finish: impl FnOnce(Changes<'_, '_>) -> Option<Section>,
) -> Option<Section> {
    let plain = [OLD, NEW].map(|side| match functions[side] {
        Some(function) => function.listing(assembler, None, options.ignored),
        None => Listing::empty(around.sources[side]),
    });
    let by_value = |side: usize| {
        let module = Some(around.module(side)).filter(|module: &&Module| module.span().is_some());
        if assembler.known.is_none() {
            around.lacks_target();
        }
        let webs = functions[side]?.webs(assembler, module)?;
        Some(functions[side]?.listing(assembler, Some(&webs), options.ignored))
    };
    let mut section = with_fewest_changes(plain, by_value, options, finish)?;
    let changed_blocks = std::mem::take(&mut section.changed_blocks);
    if options.cycles && !changed_blocks.is_empty() {
        let blocks = functions.map(|function| function.map(AssemblyFunction::blocks).unwrap_or_default());
        match cycles::of_assembly(&blocks, &changed_blocks, assembler, target.cpu.as_deref()) {
            Ok(cycles) => section.cycles = cycles,
            Err(cause) => around.notice(format!("no cycle estimates: {cause}")),
        }
    }
    Some(section)
}
