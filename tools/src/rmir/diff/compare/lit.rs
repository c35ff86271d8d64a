//! Comparing the RUN and CHECK lines of two tests.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assembly::compare_assembly;
use super::by_value::with_fewest_changes;
use super::changes::Changes;
use super::matching::Matching;
use super::{Compared, NEW, OLD, Options, paired, status};
use crate::rmir::diff::read::{self, CheckSection, Checked, Listing};
use crate::rmir::diff::report::{Section, SectionKind, Status};
use crate::rmir::diff::targets::Surroundings;
use crate::support::failure::Failure;

type Pair<'s, 'a> = [Option<&'s CheckSection<'a>>; 2];

/// Puts the RUN lines before what has been found in the `code`, and each prefix's checks of each function after it.
/// `usual` is what the checks hold if no RUN line tells.
pub(super) fn compare_tests(
    code: Compared,
    around: &Surroundings<'_>,
    usual: Checked,
    options: &Options,
) -> Result<Compared, Failure> {
    if options.ignore_checks {
        return Ok(Compared { notices: around.notices(options), ..code });
    }
    let runs = [read::run_lines(around.sources[OLD])?, read::run_lines(around.sources[NEW])?];
    let prefixes =
        runs.each_ref().map(|runs| Vec::from_iter(runs.lines.iter().map(|line| read::prefixes(&line.text))));
    let all = prefixes.iter().flatten().flatten().cloned().chain(["CHECK".to_owned()]).collect();
    let [old, new] = around.sources.map(|source| read::check_sections(source, &all));
    let is_unused = |prefix: &&str| !prefixes[NEW].iter().any(|given| given.contains(*prefix));
    let unused: BTreeSet<&str> = new.iter().map(|section| section.prefix).filter(is_unused).collect();

    let matching = Matching::new(runs.each_ref(), options);
    let mut run_changes = Changes::new(&matching, options);
    run_changes.mark_weaker_runs(&unused);
    let run_section = run_changes.into_section(SectionKind::RunLines, Status::Changed, options.context);

    let mut run_of_prefix = FxHashMap::default();
    for side in [NEW, OLD] {
        for (line, given) in runs[side].lines.iter().zip(&prefixes[side]) {
            for prefix in given {
                run_of_prefix.entry(prefix.as_str()).or_insert(&*line.text);
            }
        }
    }
    let pairs = paired(old.iter().collect(), new.iter().collect(), |section| (section.prefix, section.name));
    let pairs = across_prefixes(pairs, &prefixes[NEW]);
    let compare = |&pair: &Pair<'_, '_>| {
        let either = pair[NEW].or(pair[OLD])?;
        let run = run_of_prefix.get(either.prefix).copied();
        let section = compare_checks(pair, run, run.and_then(Checked::by).unwrap_or(usual), around, options)?;
        Some(Section { name: either.name.to_owned(), prefix: either.prefix.to_owned(), ..section })
    };
    let sections = pairs.par_iter().filter_map(compare).collect();
    let functions = pairs.iter().filter(|pair| pair.iter().flatten().any(|it| !it.name.is_empty())).count();

    let mut whole = Compared { sections: Vec::from_iter(run_section), ..Compared::default() };
    whole.add(code);
    whole.add(Compared { sections, functions, notices: around.notices(options) });
    Ok(whole)
}

fn compare_checks<'a>(
    pair: Pair<'_, 'a>,
    run: Option<&str>,
    checked: Checked,
    around: &Surroundings<'a>,
    options: &Options,
) -> Option<Section> {
    if let [Some(old), Some(new)] = pair
        && old.is_written_as(new)
    {
        return None;
    }
    let finish = |mut changes: Changes<'_, '_>| {
        changes.mark_weaker_checks();
        changes.into_section(SectionKind::Checks, status(&pair), options.context)
    };
    if checked == Checked::Assembly {
        let target = around.target_of_assembly(run, &pair[NEW].or(pair[OLD])?.sample());
        let assembler = target.assembler();
        let functions = pair.map(|section| section.map(|section| section.as_assembly(&assembler)));
        return compare_assembly(
            functions.each_ref().map(Option::as_ref),
            around,
            &target,
            &assembler,
            options,
            finish,
        );
    }
    let plain = [OLD, NEW].map(|side| match pair[side] {
        Some(section) => section.listing(checked, None, options.ignored),
        None => Listing::empty(around.sources[side]),
    });
    let by_value = |side: usize| {
        let section = pair[side].filter(|_| checked == Checked::Mir)?;
        let machine = run.and_then(|run| around.stated_machine(Some(run)));
        let webs = section
            .webs_as_mir(machine.as_deref().or_else(|| around.machine_of_mir())?, around.module(side))?;
        Some(section.listing(checked, Some(&webs), options.ignored))
    };
    let section = with_fewest_changes(plain, by_value, options, finish)?;
    Some(Section { changed_blocks: Vec::new(), ..section })
}

/// When the outputs of RUN lines come to differ or to agree, a function's checks move to other prefixes. So checks
/// that only one side has are compared with those that each of their RUN lines uses in their place.
fn across_prefixes<'s, 'a>(pairs: Vec<Pair<'s, 'a>>, runs: &[BTreeSet<String>]) -> Vec<Pair<'s, 'a>> {
    let mut lone: FxHashMap<&str, Vec<(usize, &CheckSection<'_>, usize)>> = FxHashMap::default();
    for (index, pair) in pairs.iter().enumerate() {
        match *pair {
            [Some(old), None] => lone.entry(old.name).or_default().push((OLD, old, index)),
            [None, Some(new)] => lone.entry(new.name).or_default().push((NEW, new, index)),
            _ => {}
        }
    }
    let (mut links, mut unexplained) = (BTreeSet::new(), FxHashSet::default());
    for sections in lone.values() {
        for given in runs {
            match Vec::from_iter(sections.iter().filter(|(_, section, _)| given.contains(section.prefix)))[..]
            {
                [&(NEW, _, new), &(OLD, _, old)] => drop(links.insert((new, old))),
                ref others => unexplained.extend(others.iter().map(|&&(.., index)| index)),
            }
        }
    }
    let explained: FxHashSet<usize> =
        links.iter().flat_map(|&(new, old)| [new, old]).filter(|it| !unexplained.contains(it)).collect();
    let linked: Vec<Pair<'s, 'a>> =
        links.iter().map(|&(new, old)| [pairs[old][OLD], pairs[new][NEW]]).collect();
    let mut kept = Vec::new();
    for (index, pair) in pairs.into_iter().enumerate() {
        if !explained.contains(&index) {
            kept.push(pair);
        }
    }
    kept.extend(linked);
    kept
}
