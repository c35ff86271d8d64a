use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rllc_mir::{MachineFunction, PrintOptions};
use rllc_passes::{Pass, Pipeline, RemarkKind, Report, passes};

use crate::functions::{DIALECTS, Form, body};
use crate::{file, read, seeded};

fn any_function() -> impl Strategy<Value = (&'static str, String)> {
    (0..DIALECTS.len(), prop::sample::select(&[Form::Ssa, Form::Ssa, Form::Variables, Form::Allocated][..]))
        .prop_flat_map(|(at, form)| {
            (Just(DIALECTS[at].target), body(&DIALECTS[at], form).prop_map(|body| file("", &body)))
        })
}

/// Runs a pass with every remark on, and the verifier after it. False if it refuses the function's form or target.
fn apply(pass: Pass, function: &mut MachineFunction, is_checked: bool) -> bool {
    let mut pipeline = Pipeline::new([pass]);
    pipeline.verify_each = true;
    pipeline.verify_semantics = is_checked;
    for kind in [RemarkKind::Passed, RemarkKind::Missed, RemarkKind::Analysis] {
        pipeline.steps[0].want_remarks(kind);
    }
    match pipeline.run(function, &mut Report::default()) {
        Ok(()) => true,
        Err(errors) if errors[0].message.starts_with(&format!("{} needs", pass.name())) => false,
        Err(errors) if errors[0].message.contains("'s pass, and") => false,
        Err(errors) => panic!("{errors:?}\n{function}"),
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn printing_then_reading_changes_nothing((target, text) in any_function(), simplify in any::<bool>()) {
        let function = read(target, &text).unwrap().remove(0);
        let (mut printed, mut options) = (String::new(), PrintOptions::default());
        options.simplify = simplify;
        function.print(&mut printed, options);
        prop_assert_eq!(read(target, &printed).unwrap()[0].to_string(), function.to_string());
    }

    #[test]
    fn any_passes_leave_a_function_that_verifies_and_reads_back(
        (target, text) in any_function(),
        chosen in prop::collection::vec(prop::sample::select(passes()), 1..8),
    ) {
        let mut function = read(target, &text).unwrap().remove(0);
        for pass in chosen {
            apply(pass, &mut function, true);
        }
        let again = read(target, &function.to_string()).unwrap().remove(0);
        prop_assert_eq!(again.instrs().count(), function.instrs().count());
    }

    #[test]
    fn a_typo_gives_a_function_or_an_error_inside_the_file(
        (target, mut text) in any_function(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..6usize, "[ -~\n\té]{0,2}|killed |undef |%bb.1|4294967296"), 1..3),
    ) {
        for (at, cut, typed) in edits {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.ceil_char_boundary(start + cut), &typed);
        }
        match read(target, &text) {
            Ok(functions) => assert!(functions.iter().all(|function| function.to_string().starts_with("---\nname:"))),
            Err(errors) => prop_assert!(!errors.is_empty() && errors.iter().all(|error| text.get(error.span.range()).is_some())),
        }
    }
}

/// The properties would hold of passes that do nothing.
#[test]
fn the_functions_give_the_passes_work_on_every_target() {
    let mut runner = TestRunner::deterministic();
    let wanted = [
        ("machine-sink", Form::Ssa),
        ("machine-cse", Form::Ssa),
        ("dead-mi-elimination", Form::Ssa),
        ("postra-machine-sink", Form::Allocated),
    ];
    for (dialect, (name, form)) in DIALECTS.iter().flat_map(|dialect| wanted.map(|wanted| (dialect, wanted)))
    {
        // Lanai renames no register after allocation, so no copy is free to sink.
        if dialect.target == "lanai" && form == Form::Allocated {
            continue;
        }
        let changes = (0..200).any(|_| {
            let text = file("", &body(dialect, form).new_tree(&mut runner).unwrap().current());
            let mut function = read(dialect.target, &text).unwrap().remove(0);
            let before = function.to_string();
            apply(*rllc_passes::find_pass(name).unwrap(), &mut function, false)
                && function.to_string() != before
        });
        assert!(changes, "{name} changes nothing on {}", dialect.target);
    }
}

#[test]
fn a_function_past_the_cap_on_liveness_is_left_alone_with_a_remark() {
    let count = 1200;
    let defs = (0..count).map(|at| format!("%{at}:gpr = ADDI $x0, 1"));
    let blocks = (1..=count).map(|at| format!("bb.{at}:"));
    let uses = (0..count).map(|at| format!("$x10 = COPY %{at}"));
    let body: Vec<String> = ["bb.0:".to_owned()].into_iter().chain(defs).chain(blocks).chain(uses).collect();
    let mut function = read("riscv64", &file("", &body.join("\n"))).unwrap().remove(0);
    let (before, mut report) = (function.to_string(), Report::default());
    let mut pipeline = Pipeline::new(rllc_passes::find_pass("machine-scheduler").copied());
    pipeline.steps[0].want_remarks(RemarkKind::Analysis);
    pipeline.run(&mut function, &mut report).unwrap();
    assert_eq!(report.remarks.iter().map(|remark| remark.name).collect::<Vec<_>>(), ["LivenessCap"]);
    assert_eq!(function.to_string(), before);
}
