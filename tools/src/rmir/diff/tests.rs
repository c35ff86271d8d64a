use rllc_mir::Source;
use rstest::rstest;

use super::compare::{self, Options};
use super::read::Ignored;
use super::report::{Section, Weakening};
use super::targets::Targets;
use crate::input::syntax_input::SyntaxInput;
use crate::input::target_args::TargetArgs;

const FILE: &str = "--- |
  define void @f(ptr %p) {
    store i8 0, ptr %p, !tbaa !0
    ret void
  }
  !0 = !{!1, !1, i64 0}
  !1 = !{!\"char\"}
  !2 = !{!\"int\"}
  !3 = !DILocation(line: 3, scope: !1)
  !4 = !DILocation(line: 4, scope: !1)
...
---
name: f
tracksRegLiveness: true
registers:
  - { id: 7, class: wide }
liveins:
  - { reg: '$a', virtual-reg: '%0' }
stack:
  - { id: 0, size: 4 }
  - { id: 1, size: 8 }
constants:
  - id: 0
    value: '%pair zeroinitializer'
body: |
  bb.0.entry:
    successors: %bb.1(0x10), %bb.2(0x30)
    liveins: $a, $b

    %0:r = COPY $a
    %1:r = COPY $b
    %2:r = CONST 5
    %3:r = nsw SUB %0, %1, debug-location !3
    STORE %3, %stack.0, &\"a  b\" :: (store (s8) into %ir.p, !tbaa !0)
    BRANCH killed %1, %bb.2

  bb.1:
    successors: %bb.2

    DBG_VALUE %3, $noreg
    %7 = LOAD %stack.1, %const.0

  bb.2:
    %4:r = PHI %2, %bb.0, %3, %bb.1
    BUNDLE {
      $a = COPY %4
    }
    RET implicit $a
...
";

/// `OLD => NEW` replacements, apart by ` | `. `A <=> B` swaps.
fn edited(text: &str, edits: &str) -> String {
    edits.split(" | ").fold(text.to_owned(), |text, edit| {
        let (old, new) = edit.split_once(" <=> ").or(edit.split_once(" => ")).unwrap();
        assert!(text.contains(old), "no `{old}`");
        match edit.contains(" <=> ") {
            true => text.replace(old, "\0").replace(new, old).replace('\0', new),
            false => text.replace(old, new),
        }
    })
}

fn sections(old: &str, new: &str, ignored: Ignored) -> Vec<Section> {
    let inputs = [old, new].map(|text| SyntaxInput::new(Source::new("a.mir", text)).unwrap());
    let (options, flags) = (Options { ignored, ..Options::default() }, TargetArgs::default());
    compare::compare_files(inputs.each_ref(), &options, &Targets::new(&flags)).unwrap().sections
}

fn summaries(old: &str, new: &str, ignored: Ignored) -> String {
    let summaries = sections(old, new, ignored)
        .into_iter()
        .map(|found| format!("{}: {}", found.title(), found.summary()));
    summaries.collect::<Vec<_>>().join(" | ")
}

#[rstest]
#[case::registers("%0 <=> %3 | %1 => %name")]
#[case::register_in_the_header("%7 => %70 | id: 7 => id: 70")]
#[case::blocks("bb.1 <=> bb.2")]
#[case::stack_objects("stack.0 <=> stack.1 | size: 4 <=> size: 8")]
#[case::metadata("!0 <=> !2 | !3 <=> !4")]
#[case::class_written_elsewhere("%7 = => %7:wide = | registers:\n  - { id: 7, class: wide }\n => ")]
#[case::header_defaults(
    "size: 4 => type: default, size: 4, name: '' | name: f => name: 'f'\nisSSA: true\nframeInfo:\n  hasCalls: false"
)]
#[case::layout("SUB %0, %1 => SUB  %0 /* x */ ,%1 | COPY $b => COPY $b ; why | \n => \r\n")]
#[case::live_in_order("$a, $b => $b, $a")]
#[case::weight_spelling("0x10 => 16 | successors: %bb.2 => successors: %bb.2(0x80000000)")]
#[case::block_name_in_a_reference("%2, %bb.0 => %2, %bb.0.entry")]
fn equivalent(#[case] edits: &str) {
    assert_eq!(summaries(FILE, &edited(FILE, edits), Ignored::default()), "");
}

#[rstest]
#[case::opcode("SUB => ADD", "f: 1 changed")]
#[case::swapped_operands("%0, %1, d => %1, %0, d", "f: 1 changed")]
#[case::other_register("STORE %3 => STORE %2", "f: 1 changed")]
#[case::two_registers_become_one("%2:r => %1:r | PHI %2 => PHI %1", "f: 2 changed")]
#[case::class_in_the_header("class: wide => class: narrow", "f: 1 changed")]
#[case::other_stack_object("%3, %stack.0 => %3, %stack.1", "f: 1 changed")]
#[case::blanks_in_a_string("a  b => a b", "f: 1 changed")]
#[case::other_metadata("p, !tbaa !0) => p, !tbaa !2)", "f: 1 changed")]
#[case::weights("0x10 <=> 0x30", "f: 1 changed")]
#[case::ir_type_that_looks_like_a_register("%pair => %other", "f: 1 in the header")]
#[case::stack_size("size: 8 => size: 16", "f: 1 in the header")]
#[case::unknown_key("name: f => name: f\nfuture: false", "f: 1 in the header")]
#[case::no_saved_registers("name: f => name: f\ncalleeSavedRegisters: []", "f: 1 in the header")]
#[case::renamed("name: f => name: g", "g: 1 in the header")]
#[case::lost_live_ins("    liveins: $a, $b\n => ", "f: 1 deleted")]
#[case::left_the_bundle("  $a = COPY %4\n    } => }\n    $a = COPY %4", "f: 1 moved")]
#[case::look_alike_and_renumbering(
    "%3 <=> %2 | %3:r = CONST => %9:r = CONST 5\n    %3:r = CONST",
    "f: 1 inserted"
)]
#[case::reordered("%0:r = COPY $a <=> %1:r = COPY $b", "f: 1 moved")]
#[case::flags("killed %1 => %1 | nsw SUB => SUB", "f: 2 in flags only")]
#[case::debug("location !3 => location !4 |     DBG_VALUE %3, $noreg\n => ", "f: 2 in debug info only")]
#[case::ir("i8 0 => i8 1", "embedded IR: 1 changed")]
#[case::metadata_content("\"char\" => \"long\"", "embedded IR: 1 changed")]
#[case::new_function("RET implicit $a\n => RET implicit $a\n---\nname: g\n", "g: added")]
fn different(#[case] edits: &str, #[case] expected: &str) {
    assert_eq!(summaries(FILE, &edited(FILE, edits), Ignored::default()), expected);
}

#[test]
fn options_ignore_flags_and_debug_info() {
    let new = edited(FILE, "killed %1 => %1 | , debug-location !3 =>  | line: 4 => line: 9");
    assert_eq!(summaries(FILE, &new, Ignored { flags: true, debug: true, header: false }), "");
    assert_eq!(
        summaries(FILE, &new, Ignored { flags: false, debug: true, header: false }),
        "f: 1 in flags only"
    );
}

#[test]
fn a_split_edge_is_one_change() {
    let split = "bb.3:\n    successors: %bb.2\n    %2:r = CONST 5\n    JUMP %bb.2\n  bb.1:";
    let edits = format!(
        "    %2:r = CONST 5\n =>  | %bb.2(0x30) => %bb.3(0x30) | %1, %bb.2 => %1, %bb.3 | %2, %bb.0 => %2, %bb.3 | bb.1: => {split}"
    );
    let [section] = &sections(FILE, &edited(FILE, &edits), Ignored::default())[..] else { panic!() };
    let notes: Vec<&str> = section
        .changes
        .iter()
        .filter(|change| !change.aspect.is_minor())
        .map(|change| &*change.note)
        .collect();
    assert_eq!(notes, ["moved from bb.0 to bb.3", "splits the edge from bb.0 to bb.2"]);
}

#[test]
fn an_inverted_branch_is_paired_with_the_branch_and_not_with_the_jump() {
    let text =
        |code: &str| format!("name: f\nbody: |\n  bb.0:\n    {code}\n  bb.1:\n    A\n  bb.2:\n    B\n");
    let found = sections(&text("IF %bb.2, 4\n    JUMP %bb.1"), &text("IF %bb.1, 5"), Ignored::default());
    assert_eq!(found[0].changes[0].note, "%bb.2 → %bb.1, 4 → 5");
}

#[rstest]
#[case("<3 x  s32>", "")]
#[case("<3 x s64>", "f: 1 changed")]
fn a_type_counts_and_its_spacing_does_not(#[case] ty: &str, #[case] expected: &str) {
    let text = |ty: &str| format!("name: f\nbody: |\n  bb.0:\n    %0:_({ty}) = A\n");
    assert_eq!(summaries(&text("<3 x s32>"), &text(ty), Ignored::default()), expected);
}

#[test]
fn a_moved_block_is_one_change() {
    let text = |order: [&str; 3]| format!("name: f\nbody: |\n{}", order.concat());
    let [a, b, c] = ["  bb.0:\n    A %bb.2\n", "  bb.1:\n    B 1\n    B 2\n", "  bb.2:\n    C 1\n    C 2\n"];
    assert_eq!(summaries(&text([a, b, c]), &text([a, c, b]), Ignored::default()), "f: 1 moved");
}

#[rstest]
#[case("A $x, undef $y", "A undef $x, $y")]
#[case("A debug-location !1", "A debug-location !2")]
fn flags_and_locations_tell_which_look_alike_is_new(#[case] first: &str, #[case] second: &str) {
    let text = |lines: &[&str]| format!("name: f\nbody: |\n  bb.0:\n  {}\n", lines.join("\n  "));
    let (old, new) = (text(&[first, second]), text(&[second, first, second]));
    assert_eq!(summaries(&old, &new, Ignored::default()), "f: 1 inserted");
}

#[test]
fn no_line_can_be_lost_unnoticed() {
    let lines: Vec<&str> = FILE.split_inclusive('\n').collect();
    let body = lines.iter().position(|line| line.starts_with("body:")).unwrap() + 1..lines.len() - 1;
    for lost in body.filter(|&at| !lines[at].trim().is_empty()) {
        let shorter = [&lines[..lost], &lines[lost + 1..]].concat().concat();
        assert_ne!(summaries(FILE, &shorter, Ignored::default()), "", "{}", lines[lost]);
    }
}

const TEST: &str = "# RUN: llc -verify-machineinstrs %s | FileCheck --check-prefixes=GCN,OLD %s
# RUN: llc -O0 %s | FileCheck %s
---
name: f
body: |
  bb.0:
    ; GCN-LABEL: name: f
    ; GCN: [[COPY:%[0-9]+]]:r = COPY $a
    ; GCN-NEXT: [[COPY1:%[0-9]+]]:r = COPY $b
    ; GCN-NEXT: [[SUB:%[0-9]+]]:r = SUB [[COPY]].low, [[COPY1]]
    ; GCN-NEXT: RET [[SUB]], 0
    ; OLD: = ADD %1, {{.*}}
    ; CHECK-NOT: MUL
    ; CHECK: DIV
    RET
";

#[rstest]
#[case::renamed("[[COPY: <=> [[COPY1: | [[COPY]] <=> [[COPY1]]", "", None)]
#[case::operands("[[COPY]] <=> [[COPY1]]", "GCN lines of f: 1 changed", None)]
#[case::inserted(
    "COPY1 => COPY2 | ; GCN-NEXT: [[COPY2 => ; GCN-NEXT: [[COPY1:%[0-9]+]]:r = COPY $c\n    ; GCN-NEXT: [[COPY2",
    "GCN lines of f: 1 inserted",
    None
)]
#[case::partial_check_is_text("ADD %1 => ADD %2", "OLD lines: 1 changed", None)]
#[case::gone_before_next(
    "; GCN-NEXT: [[SUB:%[0-9]+]]:r = SUB [[COPY]].low, [[COPY1]] =>  | RET [[SUB]] => RET [[COPY]]",
    "GCN lines of f: 1 changed, 1 deleted",
    None
)]
#[case::next_dropped(
    "GCN-NEXT: RET => GCN: RET",
    "GCN lines of f: 1 in the directive only",
    Some(Weakening::PlaceLoosened)
)]
#[case::last_removed(
    "; GCN-NEXT: RET [[SUB]], 0 => ",
    "GCN lines of f: 1 deleted",
    Some(Weakening::CheckRemoved)
)]
#[case::not_removed("; CHECK-NOT: MUL => ", "CHECK lines: 1 deleted", Some(Weakening::CheckRemoved))]
#[case::negated("CHECK: DIV => CHECK-NOT: DIV", "CHECK lines: 1 changed", None)]
#[case::wildcard("]], 0 => ]], {{.*}}", "GCN lines of f: 1 changed", Some(Weakening::PatternLoosened))]
#[case::cut_short("]], 0 => ]]", "GCN lines of f: 1 changed", Some(Weakening::PatternLoosened))]
#[case::run_gone("RUN: llc -O0 => llc -O0", "RUN lines: 1 deleted", Some(Weakening::RunLineGone))]
#[case::prefix_dropped("GCN,OLD => GCN", "RUN lines: 1 changed", Some(Weakening::RunLineChecksLess))]
#[case::verifier_dropped(
    "-verify-machineinstrs => ",
    "RUN lines: 1 changed",
    Some(Weakening::RunLineChecksLess)
)]
#[case::excused("--- => # XFAIL: *\n---", "RUN lines: 1 inserted", Some(Weakening::Excused))]
fn checks(#[case] edits: &str, #[case] expected: &str, #[case] weakening: Option<Weakening>) {
    let new = edited(TEST, edits);
    assert_eq!(summaries(TEST, &new, Ignored::default()), expected);
    let changes = sections(TEST, &new, Ignored::default()).into_iter().flat_map(|section| section.changes);
    assert_eq!(changes.filter_map(|change| change.weakens).next(), weakening);
}
