//! Random blocks must compute the same after scheduling, in an order that debug values do not change.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rllc_mir::subtarget::Triple;
use rllc_mir::{MachineFunction, MirFile, Reg, Source};
use rllc_passes::sched::ScheduleDAGMI;
use rllc_passes::{Pipeline, RemarkKind, Report, find_pass};
use rllc_targets::Subtargets;
use rstest::rstest;

/// An operation, its result, its two inputs and an offset.
type Step = (u8, usize, usize, usize, i64);

/// The registers, the memory, and the volatile stores in order.
type Outcome = (Vec<i64>, BTreeMap<i64, u8>, Vec<(i64, u8)>);

const REGISTERS: usize = 6;

fn read(cpu: &str, steps: &[Step], is_allocated: bool, with_debug_values: bool) -> MachineFunction {
    let reg =
        |number: usize| if is_allocated { format!("$x{}", 10 + number) } else { format!("%{number}:gpr") };
    let mut lines: Vec<String> =
        (0..REGISTERS).map(|at| format!("{} = ADDI $x0, {}", reg(at), 4 * at)).collect();
    for &(operation, result, a, b, offset) in steps {
        // Registers 0 and 1 stay small, so that accesses through them overlap.
        let (result, base, a, b) = (reg(2 + result % (REGISTERS - 2)), reg(a % 2), reg(a), reg(b));
        lines.push(match operation {
            0 => format!("{result} = ADD {a}, {b}"),
            1 => format!("{result} = MUL {a}, {b}"),
            2 => format!("{result} = COPY {a}"),
            3 => format!("{base} = XORI {base}, 4"),
            4 | 5 => format!("{result} = LWU {base}, {offset} :: (load (s32))"),
            6 => format!("SW {b}, {base}, {offset} :: (store (s32))"),
            _ => format!("SB {b}, {base}, {offset} :: (volatile store (s8))"),
        });
        if with_debug_values {
            lines.push(format!("DBG_VALUE {b}, $noreg, !0, !DIExpression()"));
        }
    }
    lines.push(format!(
        "PseudoRET {}",
        (0..REGISTERS).map(|at| format!("implicit {}", reg(at))).collect::<Vec<_>>().join(", ")
    ));
    let module = "--- |\n  define void @f() { ret void }\n  !0 = !DILocalVariable(name: \"v\", scope: !1)\n  !1 = distinct !DISubprogram()\n...\n";
    let text = format!(
        "{module}---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {}\n...\n",
        lines.join("\n    ")
    );
    let subtargets = Subtargets::new(Triple::new("riscv64"), cpu, "+m").unwrap();
    MirFile::new(Source::new("test.mir", text)).unwrap().read_function(0, &subtargets).unwrap()
}

/// Schedules, and gives the names of the caps that were met.
fn schedule(function: &mut MachineFunction, is_allocated: bool, direction: &str) -> BTreeSet<&'static str> {
    let mut report = Report::default();
    scheduler(is_allocated, direction).run(function, &mut report).unwrap();
    report.remarks.iter().map(|remark| remark.name).filter(|name| name.ends_with("Cap")).collect()
}

fn scheduler(is_allocated: bool, direction: &str) -> Pipeline {
    let pass = *find_pass(if is_allocated { "postmisched" } else { "machine-scheduler" }).unwrap();
    let mut pipeline = Pipeline::new([pass]);
    for &option in pass.options() {
        match option.name {
            "enable-post-misched" => pipeline.options.set(option, "true").unwrap(),
            name if name.ends_with("direction") => pipeline.options.set(option, direction).unwrap(),
            _ => {}
        }
    }
    pipeline.steps[0].want_remarks(RemarkKind::Analysis);
    pipeline
}

/// The returned values, the memory at the end, and the volatile stores in order.
fn execute(function: &MachineFunction) -> Outcome {
    let mut regs: HashMap<Reg, i64> = HashMap::new();
    let (mut returned, mut memory, mut volatile) = (Vec::new(), BTreeMap::new(), Vec::new());
    for instr in function.instrs().filter(|instr| !instr.is_debug()) {
        let value =
            |index: usize| instr.imm(index).or_else(|| regs.get(&instr.reg(index)?).copied()).unwrap_or(0);
        let sum = value(1).wrapping_add(value(2));
        let result = match instr.name() {
            "ADD" | "ADDI" | "COPY" => sum,
            "MUL" => value(1).wrapping_mul(value(2)),
            "XORI" => value(1) ^ value(2),
            "LWU" => {
                (0..4).map(|byte| i64::from(*memory.get(&(sum + byte)).unwrap_or(&0x5a)) << (8 * byte)).sum()
            }
            name => {
                let width = if name == "SW" { 4 } else { i64::from(name == "SB") };
                memory.extend((0..width).map(|byte| (sum + byte, (value(0) >> (8 * byte)) as u8)));
                if name == "SB" {
                    volatile.push((sum, value(0) as u8));
                }
                returned = (0..instr.operands().len()).map(value).collect();
                continue;
            }
        };
        regs.insert(instr.reg(0).unwrap(), result);
    }
    (returned, memory, volatile)
}

fn code(function: &MachineFunction) -> Vec<String> {
    function.instrs().filter(|instr| !instr.is_debug()).map(|instr| instr.to_string()).collect()
}

/// The properties would hold of a scheduler that moves nothing, so at least a quarter of the blocks must
/// change. The checker must prove each change: a refutation is an error of the pipeline, and
/// "undecided" is a warning.
#[rstest]
fn schedules_keep_meaning_and_ignore_debug_values(
    #[values("generic-rv64", "sifive-u74", "sifive-p670")] cpu: &str,
    #[values("topdown", "bottomup", "bidirectional")] direction: &str,
    #[values(false, true)] is_allocated: bool,
) {
    const CASES: u32 = 24;
    let config =
        Config { cases: CASES, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let blocks = prop::collection::vec((0..8u8, 0..REGISTERS, 0..REGISTERS, 0..REGISTERS, 0..12i64), 1..40);
    let mut checked = scheduler(is_allocated, direction);
    checked.verify_motion = true;
    let reordered = Cell::new(0);
    let outcome = TestRunner::new(config).run(&blocks, |steps| {
        let [mut plain, mut debugged] = [false, true].map(|debug| read(cpu, &steps, is_allocated, debug));
        let (expected, before) = (execute(&plain), code(&plain));
        let mut report = Report::default();
        prop_assert_eq!(checked.run(&mut plain, &mut report), Ok(()));
        prop_assert_eq!(report.warnings, []);
        schedule(&mut debugged, is_allocated, direction);
        prop_assert_eq!(execute(&plain), expected);
        prop_assert_eq!(code(&plain), code(&debugged));
        // A new `dead` or `killed` flag changes the text without any move.
        let without_flags = |lines: &[String]| lines.join("\n").replace("dead ", "").replace("killed ", "");
        if without_flags(&code(&plain)) != without_flags(&before) {
            reordered.set(reordered.get() + 1);
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(reordered.get() >= CASES / 4, "only {} of {CASES} blocks were reordered", reordered.get());
}

/// Enough accesses to go behind a barrier in one region, and enough instructions to be cut into pieces.
#[rstest]
#[case(500, 1, 506, None)]
#[case(1_500, 1, 1_506, Some("AccessCap"))]
#[case(5_000, 39, 128, Some("RegionCap"))]
fn long_blocks_are_bounded_and_keep_meaning(
    #[case] count: usize,
    #[case] regions: usize,
    #[case] largest: usize,
    #[case] cap: Option<&str>,
) {
    let step = |at: usize| ([4, 4, 4, 1, 4, 4, 6][at % 7], at % 5, at % 6, at / 3 % 6, (at * 5 % 64) as i64);
    let mut function = read("sifive-u74", &(0..count).map(step).collect::<Vec<_>>(), false, false);
    let sizes: Vec<usize> = ScheduleDAGMI::regions(&function).iter().map(|region| region.size).collect();
    assert_eq!((sizes.len(), sizes.iter().max()), (regions, Some(&largest)));
    let (expected, before) = (execute(&function), code(&function));
    assert_eq!(schedule(&mut function, false, "bidirectional"), BTreeSet::from_iter(cap));
    assert_ne!(code(&function), before);
    assert_eq!(execute(&function), expected);
}

#[rstest]
#[case(256, None)]
#[case(257, Some("CandidateCap"))]
fn a_remark_says_when_a_pick_leaves_out_candidates(#[case] width: usize, #[case] cap: Option<&str>) {
    let lines: String = (0..width).map(|at| format!("    %{at}:gpr = ADDI $x0, {at}\n")).collect();
    let text = format!("name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{lines}    PseudoRET\n");
    let subtargets = Subtargets::new(Triple::new("riscv64"), "", "").unwrap();
    let mut function =
        MirFile::new(Source::new("test.mir", text)).unwrap().read_function(0, &subtargets).unwrap();
    assert_eq!(schedule(&mut function, false, "topdown"), BTreeSet::from_iter(cap));
}
