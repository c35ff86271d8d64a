//! The checker: on chosen moves, on llc's own work, and on random moves against an interpreter.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rllc_mir::{MachineFunction, Place};
use rllc_passes::motion_check::{Verdict, check_motion};
use rllc_passes::{Pipeline, Report, find_pass};
use rstest::rstest;

use crate::interpreter::run;
use crate::programs::program;
use crate::{lines, read};

pub fn summary(verdict: Verdict) -> String {
    match verdict {
        Verdict::Proven => "proven".to_owned(),
        Verdict::Refuted(finding) => format!("refuted: {}", finding.message),
        Verdict::Undecided(finding) => format!("undecided: {}", finding.message),
    }
}

/// `<1>` and the like mark the places that a line can move to.
const DIAMOND: &str = "
    bb.0:
      liveins: $x0, $x1, $w2
      %p:gpr64common = COPY $x0
      %q:gpr64common = COPY $x1
      %n:gpr32common = COPY $w2
      <1>
      %sum:gpr32common = ADDWri %n, 1, 0
      %first:gpr32 = LDRWui %p, 0 :: (load (s32))
      %second:gpr32 = LDRWui %p, 1 :: (load (s32))
      %flagged:gpr32 = ADDSWri %sum, 2, 0, implicit-def dead $nzcv
      %unused:gpr32 = SUBSWri %n, 7, 0, implicit-def $nzcv
      <2>
      Bcc 0, %bb.2, implicit $nzcv
    bb.1:
      <3>
      STRWui %sum, %p, 0 :: (store (s32))
      STRWui %n, %p, 2 :: (store (s32))
      <4>
      %third:gpr32 = LDRWui %q, 0 :: (load (s32))
      STRWui %third, %p, 5 :: (store (s32))
      <5>
    bb.2:
      <6>
      $w0 = COPY %first
      $w1 = COPY %second
      $w2 = COPY %flagged
      RET_ReallyLR implicit $w0, implicit $w1, implicit $w2";

fn without_marks(text: &str) -> String {
    text.lines().filter(|line| !line.trim_start().starts_with('<')).collect::<Vec<_>>().join("\n")
}

fn check(triple: &str, before: &str, after: &str) -> String {
    let [before, after] = [before, after].map(|body| read(triple, "", "", &without_marks(body)));
    summary(check_motion(&before, &after))
}

#[rstest]
#[case::load_past_stores_elsewhere("%second:", "<6>", "proven")]
#[case::arithmetic_into_the_join("%flagged:", "<6>", "proven")]
#[case::store_past_a_store_elsewhere("STRWui %sum", "<4>", "proven")]
#[case::load_past_a_store_to_its_address(
    "%first:",
    "<6>",
    "refuted: LDRWui has moved across STRWui, and the two may alias"
)]
#[case::load_above_a_store(
    "%third:",
    "<3>",
    "refuted: LDRWui has moved across STRWui, and the two may alias"
)]
#[case::store_past_a_load(
    "STRWui %n",
    "<5>",
    "refuted: LDRWui has moved across STRWui, and the two may alias"
)]
#[case::use_above_its_definition("%flagged:", "<1>", "refuted: ADDSWri uses a register that is not defined")]
#[case::definition_into_one_arm(
    "%second:",
    "<3>",
    "refuted: RET_ReallyLR uses a register that is not defined"
)]
#[case::clobbered_flag("%flagged:", "<2>", "refuted: Bcc does not see the value that it saw before")]
#[case::store_onto_more_paths(
    "STRWui %n",
    "<6>",
    "refuted: STRWui has an effect, and no longer runs on the same paths"
)]
fn judges_a_move(#[case] start: &str, #[case] place: &str, #[case] expected: &str) {
    let line = DIAMOND.lines().find(|line| line.trim_start().starts_with(start)).unwrap();
    let verdict = check("aarch64", DIAMOND, &DIAMOND.replace(line, "").replace(place, line));
    assert!(verdict.starts_with(expected), "{verdict}");
}

#[rstest]
#[case::renamed_registers("%sum", "%total", "proven")]
#[case::other_condition("Bcc 0", "Bcc 10", "undecided: Bcc has changed, not only moved")]
#[case::inverted_without_swapping(
    "Bcc 0",
    "Bcc 1",
    "refuted: STRWui has an effect, and no longer runs on the same paths"
)]
#[case::other_constant(
    "%n, 1, 0",
    "%n, 3, 0",
    "undecided: an operand of STRWui is now computed in another way"
)]
#[case::other_operand("STRWui %n", "STRWui %sum", "undecided: an operand of STRWui is now computed")]
#[case::other_base("STRWui %n, %p", "STRWui %n, %q", "undecided: an operand of STRWui is now computed")]
#[case::lost_store("STRWui %n, %p, 2 :: (store (s32))", "", "undecided: STRWui has an effect, and is gone")]
#[case::unused_copy_above_its_source(
    "<1>",
    "%early:gpr32 = COPY %first",
    "refuted: COPY uses a register that is not defined"
)]
#[case::new_load(
    "<2>",
    "%new:gpr32 = LDRWui %q, 9 :: (load (s32))",
    "undecided: LDRWui may now run where it did not"
)]
fn judges_an_edit(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    let verdict = check("aarch64", DIAMOND, &DIAMOND.replace(old, new));
    assert!(verdict.starts_with(expected), "{verdict}");
}

#[rstest]
#[case::constant("%a:gpr64sp = ADDXri %p, 8, 0", "LDRXui %a, 1", "LDURXi %p, 16", true)]
#[case::wrong_constant("%a:gpr64sp = ADDXri %p, 8, 0", "LDRXui %a, 1", "LDURXi %p, 9", false)]
#[case::shifted("%a:gpr64common = ADDXrs %p, %i, 3", "LDRXui %a, 0", "LDRXroX %p, %i, 0, 1", true)]
#[case::lost_shift("%a:gpr64common = ADDXrs %p, %i, 3", "LDRXui %a, 0", "LDRXroX %p, %i, 0, 0", false)]
#[case::extended("%a:gpr64common = ADDXrx %p, %w, 48", "LDRXui %a, 0", "LDRXroW %p, %w, 1, 0", true)]
#[case::wrong_extension("%a:gpr64common = ADDXrx %p, %w, 48", "LDRXui %a, 0", "LDRXroW %p, %w, 0, 0", false)]
#[case::other_width("%a:gpr64sp = ADDXri %p, 8, 0", "LDRXui %a, 1", "LDURSWi %p, 16", false)]
fn judges_a_fold(#[case] sum: &str, #[case] access: &str, #[case] folded: &str, #[case] is_right: bool) {
    let body = |sum: &str, access: &str| {
        format!(
            "bb.0:\n%p:gpr64common = COPY $x0\n%i:gpr64 = COPY $x1\n%w:gpr32 = COPY $w2\n{sum}\n\
             %v:gpr64 = {access} :: (load (s64))\nRET_ReallyLR implicit %v"
        )
    };
    assert_eq!(check("aarch64", &body(sum, access), &body("", folded)) == "proven", is_right);
}

#[rstest]
#[case::fence("ATOMIC_FENCE 4, 1", "refuted: DS_READ_B32_gfx9 has moved across ATOMIC_FENCE")]
#[case::far_half(
    "DS_WRITE2ST64_B32_gfx9 %p, %p, %p, 0, 1, 0, implicit $exec :: (store (s64), addrspace 3)",
    "refuted"
)]
#[case::near_halves(
    "DS_WRITE2_B32_gfx9 %p, %p, %p, 0, 2, 0, implicit $exec :: (store (s64), addrspace 3)",
    "proven"
)]
#[case::mask("$exec = S_MOV_B64 1", "refuted: DS_READ_B32_gfx9 does not see the value")]
fn judges_a_load_from_the_data_share(#[case] crossed: &str, #[case] expected: &str) {
    let load = "%v:vgpr_32 = DS_READ_B32_gfx9 %p, 256, 0, implicit $exec :: (load (s32), addrspace 3)";
    let body = |a, b| format!("bb.0:\n%p:vgpr_32 = COPY $vgpr0\n{a}\n{b}\nS_ENDPGM 0, implicit %v");
    let verdict = check("amdgcn", &body(load, crossed), &body(crossed, load));
    assert!(verdict.starts_with(expected), "{verdict}");
}

#[rstest]
#[case::same_base("%p, 1", true)]
#[case::same_bytes("%p, 0", false)]
#[case::other_base("$x1, 1", false)]
fn swaps_only_stores_that_cannot_alias(#[case] address: &str, #[case] is_right: bool) {
    let (first, second) =
        ("STRWui $w2, %p, 0 :: (store (s32))", &format!("STRWui $w3, {address} :: (store (s32))")[..]);
    let body = |a, b| format!("bb.0:\n%p:gpr64common = COPY $x0\n{a}\n{b}\nRET_ReallyLR");
    let expected =
        if is_right { "proven" } else { "refuted: STRWui has moved across STRWui, and the two may alias" };
    assert_eq!(check("aarch64", &body(first, second), &body(second, first)), expected);
}

#[test]
fn a_convergent_operation_keeps_its_block() {
    let read_lane = "%s:sreg_32_xm0 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec";
    let body = |top, arm| {
        format!(
            "bb.0:\n{top}\nS_CBRANCH_SCC1 %bb.2, implicit $scc\nbb.1:\n{arm}\nS_NOP 0, implicit %s\nbb.2:\nS_ENDPGM 0"
        )
    };
    let verdict = check("amdgcn", &body(read_lane, ""), &body("", read_lane));
    assert!(verdict.ends_with("its control dependence is broken"), "{verdict}");
}

#[test]
fn a_use_may_lose_only_a_needless_phi() {
    let body = |[first, second]: [&str; 2], join: &str, used: &str| {
        format!(
            "bb.0:\n%n:gpr32 = COPY $w0\n%x:gpr32 = COPY $w1\n%y:gpr32 = COPY $w2\nCBZW %n, %bb.2\n\
             bb.1:\n{first}\nB %bb.3\nbb.2:\n{second}\nbb.3:\n{join}\nRET_ReallyLR implicit {used}"
        )
    };
    let sums = ["%s:gpr32 = ADDWrr %x, %x", "%t:gpr32 = ADDWrr %y, %y"];
    let (needless, choice) = ("%p:gpr32 = PHI %n, %bb.1, %n, %bb.2", "%p:gpr32 = PHI %x, %bb.1, %y, %bb.2");

    let merged = body(["", ""], &format!("{choice}\n%s:gpr32 = ADDWrr %p, %p"), "%n");
    let verdict = check("aarch64", &body(sums, needless, "%p"), &merged);
    assert_eq!(verdict, "proven");
    let verdict = check("aarch64", &body(sums, choice, "%p"), &body(sums, choice, "%n"));
    assert!(verdict.starts_with("undecided"), "{verdict}");
}

/// The outermost header reads what the innermost loop writes.
#[rstest]
#[case(3)]
#[case(4000)]
fn follows_a_register_out_of_nested_loops(#[case] depth: u32) {
    let headers = lines(depth - 1, |n| format!("bb.{}:", n + 2));
    let latches = lines(depth, |n| format!("CBZX $x0, %bb.{}\nbb.{}:", depth - n, depth + 1 + n));
    let body = |source: &str| {
        format!(
            "bb.0:\nbb.1:\nSTRXui $x1, $x0, 0 :: (store (s64))\n{headers}$x1 = COPY {source}\n{latches}RET_ReallyLR"
        )
    };
    assert_eq!(check("aarch64", &body("$x2"), &body("killed $x2")), "proven");
    let verdict = check("aarch64", &body("$x2"), &body("$x3"));
    assert!(verdict.starts_with("undecided: an operand of STRXui is now computed"), "{verdict}");
}

/// A copy that the checker has to prove, since it is not identical.
fn realigned(function: &MachineFunction) -> MachineFunction {
    let mut copy = function.clone();
    copy.header.alignment *= 2;
    copy
}

#[test]
fn proves_a_long_block_of_accesses() {
    let pairs =
        lines(10_000, |_| "$x1 = LDRXui $x0, 0 :: (load (s64))\nSTRXui $x1, $x2, 0 :: (store (s64))".into());
    let function = read("aarch64", "", "", &format!("bb.0:\n{pairs}RET_ReallyLR"));
    assert_eq!(check_motion(&function, &realigned(&function)), Verdict::Proven);
}

#[test]
fn proves_a_wide_phi() {
    let tests = lines(12_000, |n| format!("CBZX %0, %bb.12001\nbb.{}:", n + 1));
    let inputs: String = (0..=12_000).map(|n| format!(", %0, %bb.{n}")).collect();
    let body = format!(
        "bb.0:\n%0:gpr64 = COPY $x0\n{tests}bb.12001:\n%1:gpr64 = PHI {}\nRET_ReallyLR implicit %1",
        &inputs[2..]
    );
    let function = read("aarch64", "", "", &body);
    assert_eq!(check_motion(&function, &realigned(&function)), Verdict::Proven);
}

/// Moves one instruction to a random place. The two functions agree on every call unless the move is wrong.
fn moved(function: &MachineFunction, (which, block, place): (usize, usize, usize)) -> MachineFunction {
    let movable: Vec<_> =
        function.instrs().filter(|instr| !instr.is_phi() && !instr.is_terminator()).collect();
    let instr = movable[which % movable.len()];
    // Near moves are more often right, and more subtly wrong.
    let near =
        std::iter::successors(Some(instr.block().prev().unwrap_or(instr.block())), |block| block.next());
    let block = near.take(1 + block % 4).last().unwrap();
    let places: Vec<_> = block.instrs().filter(|other| !other.is_phi() && *other != instr).collect();
    let mut changed = function.clone();
    let place = places.get(place % (places.len() + 1)).copied().or(block.first_terminator());
    changed.move_to(instr.id(), place.map_or(Place::End(block.id()), |next| block.before(Some(next))));
    changed
}

#[test]
fn proves_no_random_move_that_changes_a_result() {
    let mut runner = TestRunner::deterministic();
    let cases = (program(), any::<[(usize, usize, usize); 8]>(), any::<[[u32; 4]; 12]>());
    let (mut proven, mut refuted) = (0, 0);
    for _ in 0..150 {
        let (body, moves, calls) = cases.new_tree(&mut runner).unwrap().current();
        let before = read("aarch64", "", "", &body);
        let expected = run(&before, &calls);
        for after in moves.map(|choice| moved(&before, choice)) {
            match check_motion(&before, &after) {
                Verdict::Proven => {
                    proven += 1;
                    assert_eq!(expected, run(&after, &calls), "{before}{after}");
                }
                Verdict::Refuted(_) => refuted += 1,
                Verdict::Undecided(_) => {}
            }
        }
    }
    assert!(proven > 100 && refuted > 100, "{proven} proven, {refuted} refuted");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn proves_the_work_of_sinking(body in program()) {
        let before = read("aarch64", "", "", &body);
        let mut after = before.clone();
        Pipeline::new([*find_pass("machine-sink").unwrap()]).run(&mut after, &mut Report::default()).unwrap();
        prop_assert_eq!(summary(check_motion(&before, &after)), "proven", "{}{}", before, after);
    }
}
