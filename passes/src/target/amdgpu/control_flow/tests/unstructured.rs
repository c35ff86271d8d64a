//! Once structurized and annotated, any function gives each lane of a wave what the lane gets alone.

use std::collections::BTreeMap;

use proptest::prelude::*;
use rllc_mir::analysis::Cycles;
use rllc_mir::facts::generic::G_TRAP;
use rllc_mir::{BlockId, MachineFunction};
use rstest::rstest;

use super::super::{ANNOTATE_CONTROL_FLOW, STRUCTURIZE_CFG};
use super::wave::{LANES, Wave};
use super::{annotate, compare_with_lanes_alone, expect_situations, graphs, programs, read};
use crate::{Pipeline, Report};

fn structurized(original: &MachineFunction) -> MachineFunction {
    let mut function = original.clone();
    Pipeline::new([STRUCTURIZE_CFG]).run(&mut function, &mut Report::default()).unwrap();
    function
}

/// Lanes that run a block in the same iteration of every loop around it must run it together.
fn assert_converged(original: &MachineFunction, cycles: &Cycles, wave: &Wave<'_>) {
    let mut time_of: BTreeMap<(BlockId, Vec<usize>), usize> = BTreeMap::new();
    for lane in 0..LANES {
        let (mut iteration, mut previous) = (vec![0; cycles.iter().len()], BlockId(0));
        let visits = wave.traces[lane].iter().zip(&wave.times[lane]);
        for (&block, &time) in visits.filter(|(block, _)| block.index() < original.block_count()) {
            if let Some(cycle) = cycles.cycle_of(block).filter(|_| cycles.is_header(block)) {
                iteration[cycle.index()] =
                    if cycles.contains(cycle, previous) { iteration[cycle.index()] + 1 } else { 0 };
            }
            let instance = (block, cycles.around(block).map(|cycle| iteration[cycle.index()]).collect());
            assert_eq!(*time_of.entry(instance).or_insert(time), time, "lane {lane} runs {block:?} apart");
            previous = block;
        }
    }
}

/// Returns the names of the situations that the function has.
fn check(original: &MachineFunction) -> Vec<String> {
    crate::verify(original).unwrap();
    let structured = structurized(original);
    crate::verify(&structured).unwrap();
    assert_eq!(
        structurized(&structured).to_string(),
        structured.to_string(),
        "a second run finds more to do"
    );
    let mut annotated = structured.clone();
    annotate(&mut annotated);
    crate::verify(&annotated).unwrap();
    let wave = compare_with_lanes_alone(original, &annotated);

    let cycles = Cycles::new(original);
    let is_reducible = cycles.iter().all(|cycle| cycles.is_reducible(cycle));
    if is_reducible {
        assert_converged(original, &cycles, &wave);
    }
    let was_refused =
        Pipeline::new([ANNOTATE_CONTROL_FLOW]).run(&mut original.clone(), &mut Report::default()).is_err();
    let returns =
        |function: &MachineFunction| function.blocks().filter(|block| block.is_return_block()).count();
    let situations = [
        ("loops", is_reducible && cycles.iter().len() > 0 && wave.has_returned),
        ("irreducible", !is_reducible && wave.has_returned),
        ("merged returns", returns(&structured) < returns(original) && wave.has_returned),
        ("trap", structured.instrs().any(|instr| instr.opcode() == G_TRAP && instr.next().is_some())),
        ("endless", !wave.has_returned && !wave.has_trapped),
        ("unreachable", original.blocks().any(|block| !original.dominators().is_reachable(block.id()))),
    ];
    situations
        .into_iter()
        .filter(|&(_, is_met)| is_met && was_refused)
        .map(|(name, _)| name.to_owned())
        .collect()
}

#[rstest]
#[case::wave64("gfx900", 3)]
#[case::wave32("gfx1030", 4)]
fn each_lane_of_a_wave_computes_what_it_computes_alone(#[case] cpu: &str, #[case] seed: u64) {
    let situations = ["loops", "irreducible", "merged returns", "trap", "endless", "unreachable"];
    expect_situations(seed, &graphs::graph(), &situations, |graph| {
        check(&read(&graphs::to_mir(&graph, cpu == "gfx900"), cpu))
    });
}

proptest! {
    #![proptest_config(super::seeded(5, 100))]

    #[test]
    fn structured_functions_keep_their_meaning(program in programs::program()) {
        check(&read(&programs::to_mir(&program), "gfx900"));
    }

    #[test]
    fn a_function_without_divergence_stays_as_it_is(graph in graphs::graph()) {
        let text = graphs::to_mir(&graph, true).replace("workitem.id.x", "workgroup.id.x");
        let function = read(&text, "gfx900");
        prop_assert_eq!(structurized(&function).to_string(), function.to_string());
    }
}
