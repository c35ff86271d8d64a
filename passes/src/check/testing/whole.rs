//! Runs a file from its functions that take no arguments, with its real globals. That reaches code which made-up
//! inputs do not.

use rllc_mir::MachineFunction;

use super::Case;
use super::bench::{Bench, Judged};
use super::changes::Changed;
use super::chooser::Chooser;
use super::follow::{Certainty, Difference};
use super::inputs::Inputs;
use super::subject::Scope;

/// How many steps the earlier functions may take, from all entries together.
const STEPS: u64 = 100_000_000;
/// Making two machines costs about as much as so many steps for each function.
const STEPS_PER_FUNCTION: u64 = 1000;

fn takes_nothing(function: &MachineFunction) -> bool {
    function.entry().is_some()
        && function.header.live_ins.is_empty()
        && function.ir().is_some_and(|ir| ir.parameters().next().is_none() && !ir.is_variadic())
}

/// `functions` has the two versions of each function at one position, and then those that only one file has.
pub(super) fn test<'f>(functions: [&[&'f MachineFunction]; 2], pairs: usize, cases: &mut [Case<'f>]) {
    let [earlier, later] = functions;
    let mut entries: Vec<usize> = (0..pairs).filter(|&position| takes_nothing(earlier[position])).collect();
    // What other files can call comes first, since it runs the rest.
    entries.sort_by_key(|&position| earlier[position].ir().is_some_and(|ir| ir.has_prefix_word("internal")));
    let (mut left, mut has_run) = (STEPS, vec![false; pairs]);
    let is_by_selection = cases.iter().any(|case| case.changed[0].is_by_selection);
    let unchanged = [0, 1].map(|_| Changed { is_by_selection, ..Changed::default() });
    for entry in entries {
        if has_run[entry] || left == 0 {
            continue;
        }
        let mut bench = Bench::new(functions, entry, Scope::File, (entry, &unchanged), left);
        let chooser = Chooser::new([earlier[entry], later[entry]]);
        let led = bench.lead(Inputs::default(), Some(&chooser), false);
        left = left.saturating_sub(bench.work + STEPS_PER_FUNCTION * pairs as u64);
        let runs = |position: usize| {
            earlier[position]
                .entry()
                .is_some_and(|block| bench.machines[0].block_runs(position, block.id()) > 0)
        };
        let mut involved: Vec<&mut Case<'f>> = cases.iter_mut().filter(|case| runs(case.position)).collect();
        if led.stop.is_some() || involved.is_empty() {
            continue;
        }
        for (position, has_run) in has_run.iter_mut().enumerate() {
            *has_run |= runs(position);
        }
        match bench.follow(&led, None, false).outcome {
            Ok(None) => {
                for case in involved {
                    case.evidence.count(&bench.machines, case.position);
                }
            }
            Ok(Some(difference)) => blame(functions, pairs, entry, &led.inputs, &mut involved, difference),
            Err(_) => {}
        }
    }
}

/// Finds the functions that make a difference if they alone are replaced.
fn blame<'f>(
    [earlier, later]: [&[&'f MachineFunction]; 2],
    pairs: usize,
    entry: usize,
    inputs: &Inputs,
    involved: &mut [&mut Case<'f>],
    difference: Difference<'f>,
) {
    let mut is_explained = false;
    for case in involved.iter_mut().filter(|case| case.evidence.refutation.is_none()) {
        let mut mixed = [&earlier[..pairs], &later[pairs..]].concat();
        mixed[case.position] = later[case.position];
        let mut bench =
            Bench::new([earlier, &mixed], entry, Scope::File, (case.position, &case.changed), STEPS);
        let led = bench.lead(inputs.clone(), None, false);
        if led.stop.is_some() || !matches!(bench.follow(&led, None, false).outcome, Ok(Some(_))) {
            continue;
        }
        is_explained = true;
        match bench.judge(led.inputs) {
            Judged::Discarded => case.evidence.discarded += 1,
            Judged::Doubtful(difference) => _ = case.evidence.doubt.get_or_insert(difference),
            Judged::Refuted(refutation) => {
                case.evidence.refutation = Some((refutation, Some(earlier[entry])))
            }
        }
    }
    if !is_explained && involved.iter().all(|case| case.evidence.refutation.is_none()) {
        let certainty = Certainty::Doubtful("no single function causes that");
        for case in involved {
            case.evidence.doubt.get_or_insert_with(|| Difference { certainty, ..difference.clone() });
        }
    }
}
