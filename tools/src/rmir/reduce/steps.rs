//! The reducer's steps (llvm-reduce's delta passes), with those that usually remove most first.

use std::ops::Range;

use rllc_mir::syntax::File;

use crate::input::target_args::TargetArgs;
use crate::rmir::fmt::simplify::simplify;
use crate::rmir::reduce::shrink::instructions::Mending;
use crate::rmir::reduce::shrink::{blocks, details, functions, instructions, ir, strip};

/// Pairs of instructions are tried only among this many, since their number grows with the square.
const MOST_TO_PAIR: usize = 40;

pub(crate) struct Step {
    pub(super) name: &'static str,
    /// Whether a cut can take several neighbouring items at once.
    pub(super) cuts_runs: bool,
    pub(super) list: for<'a> fn(&'a File<'a>, &'a TargetArgs) -> Things<'a>,
}

impl Step {
    pub(crate) const fn one_by_one(self) -> Self {
        Self { cuts_runs: false, ..self }
    }
}

/// The removable items of one kind in a file, and a way to make the file without a chunk of them.
pub(crate) struct Things<'a> {
    pub(super) count: usize,
    pub(super) cut: Box<dyn Fn(Range<usize>) -> Option<String> + Sync + 'a>,
}

pub(crate) fn each<'a, T: Sync + 'a, R: Into<Option<String>>>(
    things: Vec<T>,
    cut: impl Fn(&[T]) -> R + Sync + 'a,
) -> Things<'a> {
    Things { count: things.len(), cut: Box::new(move |run| cut(things.get(run)?).into()) }
}

pub(crate) fn once<'a>(applies: bool, cut: impl Fn() -> String + Sync + 'a) -> Things<'a> {
    each(Vec::from_iter(applies.then_some(())), move |_| cut())
}

pub(crate) fn slices<'a>(file: &'a File, slices: Vec<&'a str>) -> Things<'a> {
    each(slices, |run| details::remove_slices(file.text, run))
}

pub(crate) const fn step(
    name: &'static str,
    list: for<'a> fn(&'a File<'a>, &'a TargetArgs) -> Things<'a>,
) -> Step {
    Step { name, cuts_runs: true, list }
}

pub(super) const STEPS: [Step; 21] = [
    step("all but the instructions", |file, target| once(file.ir().is_some(), || bodies_alone(file, target))),
    step("the IR", |file, target| once(file.ir().is_some(), || strip::ir_removal(file, target).apply())),
    step("the IR's bodies", |file, _| once(file.ir().is_some(), || strip::with_empty_ir(file))),
    step("debug info", |file, _| once(file.ir().is_some(), || strip::without_debug_info(file))),
    step("functions", |file, _| without_functions(file, |text| ir::prune(&text))),
    step("functions, but not their IR", |file, _| without_functions(file, |text| text)),
    step("blocks", |file, _| each(blocks::list(file), |run| blocks::remove(file, run, &[], Mending::Rewire))),
    step("instructions", |file, _| without_instructions(file, Mending::Rewire)),
    step("header defaults", |file, _| once(true, || simplify(file.text))),
    step("header entries", |file, _| slices(file, details::header_entries(file))),
    step("edges", |file, _| each(blocks::edges(file), |run| blocks::remove(file, &[], run, Mending::Rewire))),
    step("jumps", |file, _| each(blocks::list(file), |run| blocks::shortcut(file, run))),
    step("comments", |file, _| slices(file, details::comments(file))),
    step("successors and live-ins", |file, _| slices(file, details::block_lists(file))),
    step("instructions, leaving undef", |file, _| without_instructions(file, Mending::Undef)),
    step("pairs of instructions", |file, _| without_pairs(file, Mending::Rewire)).one_by_one(),
    step("optional operands", |file, _| {
        each(details::optional_parts(file), |run| details::remove_parts(file, run))
    }),
    step("last operands", |file, _| {
        each(details::last_operands(file), |run| details::remove_parts(file, run))
    }),
    step("flags", |file, _| slices(file, details::flag_words(file))),
    step("nested header entries", |file, _| slices(file, details::nested_header_entries(file))),
    step("the IR's settings", |file, _| {
        each(ir::settings(file.ir().unwrap_or_default()), |run| {
            ir::prune(&details::remove_slices(file.text, run))
        })
    }),
];

/// Most faults need only the instructions, and one try shows it.
fn bodies_alone(file: &File, target: &TargetArgs) -> String {
    let mut edits = strip::ir_removal(file, target);
    details::remove_from(&mut edits, details::header_settings(file).chain(details::comments(file)));
    edits.apply()
}

pub(crate) fn without_functions<'a>(file: &'a File, tidy: fn(String) -> String) -> Things<'a> {
    let count = file.functions().count();
    let cut = move |run: Range<usize>| {
        (run.len() < count).then(|| tidy(functions::remove(file, |at| run.contains(&at))))
    };
    Things { count, cut: Box::new(cut) }
}

pub(crate) fn without_instructions<'a>(file: &'a File, mending: Mending) -> Things<'a> {
    each(instructions::list(file), move |run| instructions::remove(file, run, mending))
}

/// Some instructions are valid only together, such as the call frame setup and destroy pseudos.
pub(crate) fn without_pairs<'a>(file: &'a File, mending: Mending) -> Things<'a> {
    let all = Some(instructions::list(file)).filter(|all| all.len() <= MOST_TO_PAIR).unwrap_or_default();
    let pairs =
        all.iter().enumerate().flat_map(|(at, &second)| all[..at].iter().map(move |&first| [first, second]));
    each(pairs.collect(), move |run| instructions::remove(file, run.as_flattened(), mending))
}
