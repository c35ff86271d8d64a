use std::sync::LazyLock;

use proptest::prelude::*;
use rllc_mir::facts::TargetFacts;
use rllc_mir::{MachineFunction, NewInstr, Opcode, Place};
use rllc_targets::{Snippet, TARGETS};
use rstest::rstest;
use rustc_hash::FxHashSet;

use super::*;

/// For each model of each target, an empty function for the target, and one of its CPUs.
static MODELS: LazyLock<Vec<(MachineFunction, &str)>> = LazyLock::new(|| {
    let mut models = Vec::new();
    for (target, triple) in TARGETS {
        let function = Snippet::parse(triple, "KILL").unwrap().function().clone();
        let mut seen = FxHashSet::default();
        let cpus = target
            .built_in_facts()
            .cpu_names()
            .filter(|cpu| seen.insert(SchedModel::of_cpu(target.built_in_facts(), cpu).id()));
        models.extend(cpus.map(|cpu| (function.clone(), cpu)));
    }
    models
});

/// Appends an instruction whose registers come from the first few of their classes, so that many
/// depend on others.
fn append(function: &mut MachineFunction, opcode: Opcode, mut seed: u64) {
    let (facts, mut instr) = (function.facts(), NewInstr::new(opcode));
    for index in 0..facts.opcode(opcode).num_operands() {
        let choice = seed as usize % 3;
        seed = seed.rotate_right(5);
        let members =
            function.subtarget().operand_class(opcode, index).map(|class| facts.class_members(class));
        instr = match members.and_then(|members| members.get(choice).or(members.first())) {
            Some(&reg) if index < facts.opcode(opcode).num_defs() => instr.def(reg),
            Some(&reg) => instr.reg(reg),
            None => instr.operand(choice as i64),
        };
    }
    function.insert(Place::End(function.entry().unwrap().id()), instr);
}

fn assert_each_retires_once(
    function: &MachineFunction,
    cpu: &str,
    settings: Settings,
) -> (u64, Option<Statistics>) {
    let model = SchedModel::of_cpu(function.facts(), cpu);
    let instrs: Vec<Instr<'_>> = function.instrs().collect();
    let run = simulate(&model, &instrs, &Settings { timeline_iterations: u32::MAX, ..settings });
    let length = run.instrs.len() as u64 * u64::from(settings.iterations);
    assert!(run.timeline.iter().map(|times| times.sequence).eq(0..length), "{cpu}");
    assert_eq!(run.retired, length, "{cpu}");

    let mut one_at_a_time = 1;
    for (times, info) in run.timeline.iter().zip(run.instrs.iter().cycle()) {
        let name = info.instr.name();
        let steps =
            [times.dispatched, times.ready, times.issued, times.executed, times.retired, run.cycles - 1];
        assert!(steps.is_sorted(), "{name} on {cpu}: {times:?}");
        let issue_cycles = u64::from(info.micro_ops.div_ceil(run.width).max(1));
        if !model.is_out_of_order() {
            assert!(times.retired >= times.issued + issue_cycles - 1, "{name} on {cpu}: {times:?}");
        }
        let uses = model.timing(info.instr).map_or(&[][..], |timing| timing.uses);
        let held = uses.iter().map(|used| u64::from(used.release_at)).sum::<u64>();
        // No model delays a read, or holds an itinerary's stage, for longer than the margin.
        one_at_a_time += issue_cycles + u64::from(info.latency) + held + 128;
    }
    assert!(run.cycles <= one_at_a_time, "{cpu}: {} cycles", run.cycles);
    if let Some(gathered) = &run.statistics {
        let totals = [&gathered.issued, &gathered.retired].map(Histogram::total);
        assert_eq!(totals, [run.micro_ops, run.retired], "{cpu}");
        assert_eq!(gathered.dispatched.0.values().sum::<u64>(), run.cycles, "{cpu}");
    }
    (run.cycles, run.statistics)
}

/// An opcode for each timing and each itinerary that a model has.
fn distinct_opcodes(facts: &TargetFacts, model: &SchedModel) -> Vec<Opcode> {
    let mut seen = FxHashSet::default();
    let key = |opcode: Opcode| {
        let class = facts.opcode(opcode).sched_class();
        let timing = model.class_timing(class).map(|it| (it.micro_ops, it.uses.as_ptr(), it.writes.as_ptr()));
        (timing, model.class_itinerary(class).map(|itinerary| itinerary.stages.as_ptr()))
    };
    facts.opcodes().filter(|&opcode| seen.insert(key(opcode))).collect()
}

#[test]
fn every_kind_of_instruction_retires_once_on_all_110_models() {
    assert_eq!(MODELS.len(), 110);
    for (function, cpu) in MODELS.iter() {
        let mut function = function.clone();
        for opcode in distinct_opcodes(function.facts(), &SchedModel::of_cpu(function.facts(), cpu)) {
            append(&mut function, opcode, u64::from(opcode.0).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        }
        assert_each_retires_once(&function, cpu, Settings { iterations: 2, ..Settings::default() });
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(16))]

    /// Looking for bottlenecks visits every cycle, so it also checks the skipping of idle ones.
    #[test]
    fn random_blocks_retire_once_and_in_finite_time_on_every_model(
        picks in prop::collection::vec(any::<(u32, u64)>(), 1..12),
        iterations in 1..6u32,
        width in 0..4u32,
        sizes in prop::array::uniform5(0..4u32),
        aliasing in prop::sample::select(vec![Aliasing::Never, Aliasing::Queried, Aliasing::Always]),
    ) {
        let [load_queue, store_queue, register_file, micro_op_queue, decoder_throughput] = sizes;
        let settings = Settings {
            iterations,
            aliasing,
            width: width.try_into().ok(),
            sizes: Sizes { load_queue, store_queue, register_file, micro_op_queue, decoder_throughput },
            gather_statistics: true,
            ..Settings::default()
        };
        for (function, cpu) in MODELS.iter() {
            let mut function = function.clone();
            let count = function.facts().opcode_count() as u32;
            for &(opcode, seed) in &picks {
                append(&mut function, Opcode(opcode % count), seed);
            }
            let counted = assert_each_retires_once(&function, cpu, settings);
            let analysed = assert_each_retires_once(&function, cpu, Settings { find_bottlenecks: true, ..settings });
            let plain = assert_each_retires_once(&function, cpu, Settings { gather_statistics: false, ..settings });
            prop_assert_eq!(plain.0, counted.0, "{}", cpu);
            prop_assert_eq!(counted, analysed, "{}", cpu);
        }
    }
}

#[test]
fn the_tables_lose_no_cycle_of_a_resource_on_any_model() {
    for (function, cpu) in MODELS.iter() {
        let (mut function, model) = (function.clone(), SchedModel::of_cpu(function.facts(), cpu));
        for opcode in distinct_opcodes(function.facts(), &model) {
            append(&mut function, opcode, 0);
        }
        let instrs: Vec<Instr<'_>> = function.instrs().collect();
        let (program, tables) = (
            Program::new(&model, &instrs, &Settings::default()),
            tabulate(&model, &instrs, &Settings::default()),
        );
        for (op, info) in program.ops.iter().zip(&tables.instrs) {
            let claimed: u32 = program.demands[op.demand].claims.iter().map(|claim| claim.cycles).sum();
            let spread: u64 = info.unit_cycles.iter().sum();
            assert_eq!(spread, u64::from(claimed) * u64::from(tables.iterations), "{cpu}");
        }
    }
}

#[test]
fn every_resource_has_a_bit() {
    for (function, cpu) in MODELS.iter() {
        let model = SchedModel::of_cpu(function.facts(), cpu);
        let with_units = model.resources().iter().filter(|resource| resource.units() > 0).count();
        assert_eq!(resource_manager::ResourceTable::new(&model).kinds.len(), with_units, "{cpu}");
    }
}

/// The cycles that one more iteration adds, once the pipeline is full.
fn cycles_per_iteration(target: &str, text: &str, aliasing: Aliasing) -> f64 {
    let snippet = Snippet::parse(target, text).unwrap();
    let model = SchedModel::of(snippet.function().subtarget());
    let instrs: Vec<Instr<'_>> = snippet.function().instrs().collect();
    let cycles = |iterations| {
        simulate(&model, &instrs, &Settings { iterations, aliasing, ..Settings::default() }).cycles
    };
    (cycles(720) - cycles(360)) as f64 / 360.0
}

const SQUARE: &str = "$rax = IMUL64rr $rax, $rax, implicit-def $eflags";

#[rstest]
#[case::a_chain("x86_64 skylake", SQUARE.to_owned(), 3.0)]
#[case::a_zero_idiom_breaks_it("x86_64 skylake", format!("{SQUARE}\n$eax = XOR32rr $eax, $eax, implicit-def $eflags"), 1.0)]
#[case::another_xor_does_not("x86_64 skylake", format!("{SQUARE}\n$eax = XOR32rr $eax, $ecx, implicit-def $eflags"), 4.0)]
#[case::writing_32_bits_replaces_all("x86_64 znver3", format!("{SQUARE}\n$eax = MOV32ri 1"), 1.0)]
#[case::writing_8_bits_merges("x86_64 znver3", format!("{SQUARE}\n$al = MOV8ri 1"), 4.0)]
#[case::moves_take_time("x86_64 skylake", format!("{SQUARE}\n$rcx = MOV64rr $rax\n$rax = MOV64rr $rcx"), 5.0)]
#[case::or_are_removed("x86_64 znver3", format!("{SQUARE}\n$rcx = MOV64rr $rax\n$rax = MOV64rr $rcx"), 3.0)]
#[case::an_accumulator_is_read_late("aarch64 neoverse-v2", "$w0 = MADDWrrr $w1, $w2, $w0".to_owned(), 1.0)]
#[case::a_factor_is_not("aarch64 neoverse-v2", "$w0 = MADDWrrr $w0, $w2, $w1".to_owned(), 2.0)]
#[case::writing_64_bits_of_a_vector_replaces_all(
    "aarch64 neoverse-v2",
    "$d1 = UQXTNv4i16 $q0\n$q1 = UQXTNv8i16 $q1, $q0".to_owned(),
    1.0
)]
#[case::virtual_registers("x86_64 skylake", "%0:gr64 = IMUL64rr %0, %0, implicit-def $eflags".to_owned(), 3.0)]
#[case::lanes_are_apart(
    "amdgcn gfx1030",
    "%0.sub0:vreg_64 = V_MOV_B32_e32 %0.sub1, implicit $exec".to_owned(),
    1.0
)]
#[case::one_lane("amdgcn gfx1030", "%0.sub0:vreg_64 = V_MOV_B32_e32 %0.sub0, implicit $exec".to_owned(), 5.0)]
#[case::two_slots_multiply("hexagon hexagonv68", "$r0 = M2_mpyi $r8, $r8\n".repeat(4), 2.0)]
#[case::four_slots_add("hexagon hexagonv68", "$r0 = A2_add $r8, $r8\n".repeat(4), 1.0)]
#[case::slots_are_matched_whatever_the_order(
    "hexagon hexagonv68",
    "$r0 = A2_add $r8, $r8\n$r1 = A2_add $r8, $r8\n$r2 = L2_loadri_io $r8, 0\n$r3 = L2_loadri_io $r8, 4".to_owned(),
    1.0
)]
fn steady_state(#[case] target: &str, #[case] text: String, #[case] expected: f64) {
    assert_eq!(cycles_per_iteration(target, &text, Aliasing::Never), expected);
}

/// A load and a store, with a change to their base between iterations or without.
#[rstest]
#[case::same_word(0, "", [false, true, true])]
#[case::other_word(1, "", [false, false, true])]
#[case::the_next_iteration_may_reach_it(1, "$x0 = ADDXri $x0, 8, 0", [false, true, true])]
fn memory_dependences(#[case] word: u32, #[case] step: &str, #[case] waits: [bool; 3]) {
    let text =
        format!("$x1 = LDRXui $x0, 0 :: (load (s64))\nSTRXui $x1, $x0, {word} :: (store (s64))\n{step}");
    let cycles = |aliasing| cycles_per_iteration("aarch64 neoverse-n1", &text, aliasing);
    assert_eq!([Aliasing::Never, Aliasing::Queried, Aliasing::Always].map(|it| cycles(it) >= 5.0), waits);
}

#[test]
fn the_greatest_width_is_no_limit() {
    let snippet =
        Snippet::parse("aarch64 cortex-a55", "$x0 = ADDXri $x2, 1, 0\n$x1 = ADDXri $x2, 1, 0").unwrap();
    let model = SchedModel::of(snippet.function().subtarget());
    let instrs: Vec<Instr<'_>> = snippet.function().instrs().collect();
    let cycles = |width: u32| {
        simulate(&model, &instrs, &Settings { width: width.try_into().ok(), ..Settings::default() }).cycles
    };
    assert_eq!(cycles(u32::MAX), cycles(1000));
}

/// A timeline of the whole run makes every iteration run.
#[test]
fn skipping_the_periods_of_a_steady_state_changes_nothing() {
    let mut chance = fastrand::Rng::with_seed(1);
    for (empty, cpu) in MODELS.iter() {
        let (mut function, model) = (empty.clone(), SchedModel::of_cpu(empty.facts(), cpu));
        let opcodes: Vec<Opcode> = function.facts().opcodes().collect();
        for _ in 0..chance.usize(2..24) {
            append(&mut function, opcodes[chance.usize(..opcodes.len())], chance.u64(..));
        }
        let instrs: Vec<Instr<'_>> = function.instrs().collect();
        let aliasing = if chance.bool() { Aliasing::Always } else { Aliasing::Never };
        let iterations = if model.is_out_of_order() { 12_000 / instrs.len() as u32 } else { 1 };
        let [whole, shortened] = [u32::MAX, 0].map(|timeline_iterations| {
            let run = simulate(
                &model,
                &instrs,
                &Settings { iterations, timeline_iterations, aliasing, ..Settings::default() },
            );
            (run.cycles, run.retired, Vec::from_iter(run.instrs.into_iter().map(|info| info.unit_cycles)))
        });
        assert_eq!(whole, shortened, "{cpu}");
    }
}
