//! Under the annotations, each lane of a wave runs the blocks, and computes the values, that it would alone.

mod graphs;
mod programs;
mod unstructured;
mod wave;

use std::cell::RefCell;
use std::collections::BTreeMap;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rllc_mir::analysis::{Cycles, DominatorTree};
use rllc_mir::subtarget::Triple;
use rllc_mir::text::MirFile;
use rllc_mir::{BlockId, MachineFunction, Source};
use rllc_targets::Subtargets;
use rllc_targets::amdgpu::uniformity::intrinsic_of;
use rstest::rstest;

use self::wave::{LANES, Wave};
use super::ANNOTATE_CONTROL_FLOW;
use crate::analysis::uniformity::Uniformity;
use crate::utils::budget::Budget;
use crate::{Pipeline, Report};

const BLOCKS_FOR_A_LANE: usize = 300;

fn read(text: &str, cpu: &str) -> MachineFunction {
    let subtargets = Subtargets::new(Triple::new("amdgcn"), cpu, "").unwrap();
    MirFile::new(Source::new("test.mir", text)).unwrap().read_function(0, &subtargets).unwrap()
}

/// Says how many branches were annotated.
fn annotate(function: &mut MachineFunction) -> u64 {
    let mut report = Report::default();
    Pipeline::new([ANNOTATE_CONTROL_FLOW]).run(function, &mut report).unwrap();
    report.statistics.values().sum()
}

/// Runs the annotated function as a wave, and the original one lane by lane.
fn compare_with_lanes_alone<'f>(original: &MachineFunction, annotated: &'f MachineFunction) -> Wave<'f> {
    let alone: Vec<Wave> = (0..LANES).map(|lane| Wave::run(original, 1 << lane, BLOCKS_FOR_A_LANE)).collect();
    let all_end = alone.iter().all(|lane| lane.has_returned || lane.has_trapped);
    let all_return = alone.iter().all(|lane| lane.has_returned);
    let fuel = if all_end { annotated.block_count() * LANES * BLOCKS_FOR_A_LANE } else { BLOCKS_FOR_A_LANE };
    let together = Wave::run(annotated, (1 << LANES) - 1, fuel);
    assert_eq!(together.has_returned, all_return);
    assert!(together.has_trapped || all_return || !all_end, "the wave misses a trap");
    for (lane, alone) in alone.iter().enumerate() {
        let is_original = |block: &BlockId| block.index() < original.block_count();
        let seen: Vec<BlockId> = together.traces[lane].iter().copied().filter(is_original).collect();
        // Where a lane never returns, the wave is stopped early.
        assert_starts(&alone.traces[lane], &seen, all_return, lane);
        assert_starts(&alone.values[lane], &together.values[lane], all_return, lane);
    }
    together
}

fn assert_starts<T: PartialEq + std::fmt::Debug>(expected: &[T], seen: &[T], is_whole: bool, lane: usize) {
    assert_eq!(Some(seen), expected.get(..if is_whole { expected.len() } else { seen.len() }), "lane {lane}");
}

fn seeded(seed: u64, cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}

/// Checks random cases, among which each situation must come up often enough.
fn expect_situations<S: Strategy>(
    seed: u64,
    cases: &S,
    wanted: &[&str],
    check: impl Fn(S::Value) -> Vec<String>,
) {
    let met = RefCell::new(BTreeMap::<String, usize>::new());
    let outcome = TestRunner::new(seeded(seed, 300)).run(cases, |case| {
        for situation in check(case) {
            *met.borrow_mut().entry(situation).or_default() += 1;
        }
        Ok(())
    });
    outcome.unwrap();
    for &situation in wanted {
        assert!(met.borrow().get(situation) >= Some(&10), "too few cases of {situation}: {met:?}");
    }
}

/// Returns the names of the situations that the function has.
fn check(original: &MachineFunction) -> Vec<String> {
    let mut annotated = original.clone();
    annotate(&mut annotated);
    crate::verify(&annotated).unwrap();
    assert_eq!(annotate(&mut annotated.clone()), 0, "a second run finds more to do");

    let all_return = compare_with_lanes_alone(original, &annotated).has_returned;

    let mut situations: Vec<String> =
        annotated.instrs().filter_map(intrinsic_of).map(str::to_owned).collect();
    situations.push(if all_return { "returns" } else { "endless" }.to_owned());
    if annotated.block_count() > original.block_count() {
        situations.push("shared join".to_owned());
    }
    situations
}

#[rstest]
#[case::wave64("gfx900", 1)]
#[case::wave32("gfx1030", 2)]
fn each_lane_of_a_wave_sees_the_blocks_that_it_sees_alone(#[case] cpu: &str, #[case] seed: u64) {
    let situations =
        ["llvm.amdgcn.if", "llvm.amdgcn.else", "llvm.amdgcn.loop", "returns", "endless", "shared join"];
    expect_situations(seed, &programs::program(), &situations, |program| {
        check(&read(&programs::to_mir(&program), cpu))
    });
}

proptest::proptest! {
    #[test]
    fn uniformity_without_steps_misses_no_divergence(program in programs::program()) {
        let function = read(&programs::to_mir(&program), "gfx900");
        let (dominators, cycles) = (DominatorTree::new(&function), Cycles::new(&function));
        let exact = Uniformity::new(&function, &dominators, &cycles);
        let rough = Uniformity::within(&Budget::new(&function, 0, 0), &function, &dominators, &cycles);
        for value in function.vregs().filter(|&value| exact.is_divergent(value)) {
            assert!(rough.is_divergent(value), "{value:?} in {function}");
        }
    }
}
