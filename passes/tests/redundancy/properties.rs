use std::collections::HashSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rllc_mir::{CseMap, InstrId, MachineFunction, VReg};
use rllc_passes::{Pipeline, Report, find_pass, verify};

use crate::interpreter::run;
use crate::programs::program;
use crate::read;

const PASSES: [&str; 5] =
    ["machine-sink", "early-machinelicm", "machine-cse", "machine-gvn-sink", "dead-mi-elimination"];

fn apply(pass: &str, function: &mut MachineFunction, report: &mut Report) {
    let mut pipeline = Pipeline::new([*find_pass(pass).unwrap()]);
    pipeline.verify_semantics = true;
    pipeline.run(function, report).unwrap();
}

/// The instructions that depend on themselves other than through a PHI.
fn on_cycles(function: &MachineFunction) -> HashSet<InstrId> {
    let inputs = |id: InstrId| {
        let instr = function.instr(id);
        instr
            .uses()
            .filter(move |_| !instr.is_phi())
            .filter_map(|used| Some(function.def_of(used.reg.virt()?)?.id()))
    };
    let reaches_itself = |&start: &InstrId| {
        let (mut seen, mut pending) = (HashSet::new(), vec![start]);
        while let Some(id) = pending.pop() {
            pending.extend(inputs(id).filter(|&input| seen.insert(input)));
        }
        seen.contains(&start)
    };
    function.instrs().map(|instr| instr.id()).filter(reaches_itself).collect()
}

proptest! {
    #[test]
    fn passes_in_any_order_keep_the_behaviour(
        body in program(),
        passes in prop::collection::vec(prop::sample::select(&PASSES[..]), 1..5),
        calls in any::<[[u32; 4]; 6]>(),
    ) {
        let mut function = read("aarch64", "", "", &body);
        let (expected, cycles) = (run(&function, &calls), on_cycles(&function));
        for pass in passes {
            apply(pass, &mut function, &mut Report::default());
            prop_assert_eq!(verify(&function), Ok(()));
            prop_assert_eq!(run(&function, &calls), expected.clone(), "after {}", pass);
            prop_assert_eq!(&on_cycles(&function), &cycles);
        }
    }

    #[test]
    fn debug_values_never_change_the_code(body in program(), pass in prop::sample::select(&PASSES[..])) {
        let with_value = |line: &str| match line.split_once(':') {
            Some((reg, rest)) if reg.starts_with('%') && !rest.contains("PHI") => format!("{line}\nDBG_VALUE {reg}, $noreg\n"),
            _ => format!("{line}\n"),
        };
        let code = |body: &str| {
            let mut function = read("aarch64", "", "", body);
            apply(pass, &mut function, &mut Report::default());
            let instrs = function.instrs().filter(|instr| !instr.is_debug());
            instrs.map(|instr| (instr.block_id(), instr.opcode(), instr.operands().to_vec())).collect::<Vec<_>>()
        };
        prop_assert_eq!(code(&body.lines().map(with_value).collect::<String>()), code(&body));
    }

    #[test]
    fn the_map_survives_any_replacements(body in program(), pairs in prop::collection::vec(any::<(u32, u32)>(), 1..12)) {
        let mut function = read("aarch64", "", "", &body);
        let (mut map, cycles) = (CseMap::new(&function), on_cycles(&function));
        for (old, new) in pairs {
            let [old, new] = [old, new].map(|number| VReg(number % function.vreg_count() as u32));
            if let Ok(done) = map.replace_all_uses(&mut function, old, new) {
                let is_merged = |&id: &InstrId| map.dominating_equal(function.instr(id)).is_none();
                prop_assert!(done.changed.iter().filter(|id| !cycles.contains(id)).all(is_merged));
            }
            prop_assert_eq!(&map, &CseMap::new(&function));
            prop_assert!(on_cycles(&function).is_subset(&cycles));
            prop_assert_eq!(verify(&function), Ok(()));
        }
    }
}

/// The properties would hold of passes that do nothing.
#[test]
fn the_programs_give_every_pass_work() {
    let (mut runner, mut report) = (TestRunner::deterministic(), Report::default());
    for _ in 0..64 {
        let function = read("aarch64", "", "", &program().new_tree(&mut runner).unwrap().current());
        for pass in PASSES {
            apply(pass, &mut function.clone(), &mut report);
        }
    }
    // A checker that always says "undecided" would only warn. It cannot prove all of GVN sinking, and some arms of
    // these programs never run.
    let is_beyond_it = |pass: &str| pass.starts_with("machine-gvn-sink");
    assert_eq!(report.warnings.iter().find(|warning| !is_beyond_it(&warning.message)), None);
    let counted: Vec<&str> = report.statistics.keys().map(|&(_, what)| what).collect();
    for what in [
        "common subexpressions eliminated",
        "subexpressions with physical registers eliminated",
        "copies coalesced",
        "instructions removed",
        "blocks added",
        "instructions sunk",
        "dead instructions erased",
    ] {
        assert!(counted.contains(&what), "no {what}");
    }
}
