//! `rmir diff` on `.ll` tests and on files of assembly.

use rstest::rstest;

use crate::Sandbox;

const TEST: &str = "; RUN: llc -mtriple=aarch64 < %s | FileCheck %s --check-prefixes=CHECK,OLD
; RUN: llc -mtriple=aarch64 -O0 < %s | FileCheck %s --check-prefixes=CHECK,NEW
; RUN: opt -S < %s | FileCheck %s --check-prefix=OPT
define i32 @f(i32 %a, i32 %b) {
; CHECK-LABEL: f:
; CHECK:       // %bb.0:
; CHECK-NEXT:    cbz w0, .LBB3_2
; CHECK-NEXT:  // %bb.1:
; CHECK-NEXT:    ldr w0, [sp, #4] // 4-byte Folded Reload
; CHECK-NEXT:    adrp x8, .LCPI3_0
; CHECK-NEXT:  .LBB3_2:
; CHECK-NEXT:    ret
; OPT: SUB %a, %b
  ret i32 %a
}
";

const PROGRAM: &str = r#"	.text
	.section	.rodata.cst8,"aM",@progbits,8
.LCPI0_0:
	.quad	1
	.text
	.globl	f
	.p2align	4
f:                                      # @f
	.loc	1 3 0
	movsd	.LCPI0_0(%rip), %xmm0
.Ltmp0:
	callq	g
.Ltmp1:
	jne	.LBB0_2
.LBB0_1:
	incl	%eax
.LBB0_2:
	retq
.Lfunc_end0:
	.size	f, .Lfunc_end0-f
	.globl	g
g:
	retq
	.section	.gcc_except_table,"a",@progbits
	.uleb128 .Ltmp1-.Ltmp0
name:
	.asciz	"a\41  b"
"#;

/// The title and the counts of each section. Edits are `OLD => NEW` or `A <=> B`, apart by ` | `.
fn sections(ending: &str, text: &str, edits: &str, flags: &str) -> String {
    let new = edits.split(" | ").fold(text.to_owned(), |text, edit| {
        let (old, new) = edit.split_once(" <=> ").or(edit.split_once(" => ")).unwrap();
        assert!(text.contains(old), "no `{old}`");
        text.replace(old, "\0")
            .replace(new, if edit.contains(" <=> ") { old } else { new })
            .replace('\0', new)
    });
    let sandbox = Sandbox::with(&[(&format!("a.{ending}"), text), (&format!("b.{ending}"), &new)]);
    let ran = sandbox.rmir(&format!("diff {flags} a.{ending} b.{ending}"));
    assert_eq!(ran.status, i32::from(!ran.stdout.is_empty()), "{ran:?}");
    let titles = ran.stdout.lines().filter_map(|line| line.strip_prefix("@@ ").or(line.strip_prefix("  ! ")));
    Vec::from_iter(titles).join(" | ")
}

#[rstest]
#[case::renumbered(
    "LBB3_2 => LBB4_5 | %bb.1 => %bb.4 | LCPI3 => LCPI4 | w0, [ => w0,  [ | \n => \r\n",
    "",
    ""
)]
#[case::other_constant("LCPI3_0 => LCPI3_1", "", "CHECK lines of f: 1 changed")]
#[case::mnemonic("cbz => cbnz", "--ignore-registers", "CHECK lines of f: 1 changed")]
#[case::comment("Folded Reload => Reload", "", "CHECK lines of f: 1 in comments only")]
#[case::names_of_ir("SUB %a, %b => SUB %b, %a", "", "OPT lines: 1 changed")]
#[case::ir("ret i32 %a => ret i32 %b", "", "IR: 1 changed")]
#[case::ir_ignored("ret i32 %a => ret i32 %b", "--ignore-ir", "")]
#[case::loosened(
    "CHECK-NEXT:    ret => CHECK: ret",
    "",
    "CHECK lines of f: 1 in the directive only | weaker test: a check lost its -NEXT, or another hold on its place (new line 12)"
)]
#[case::one_run_is_no_longer_checked(
    "; CHECK => ; OLD",
    "",
    "CHECK lines of f: removed | weaker test: a check is removed (old line 5, and 7 more)"
)]
fn a_test_of_ir(#[case] edits: &str, #[case] flags: &str, #[case] expected: &str) {
    assert_eq!(sections("ll", TEST, edits, flags), expected);
}

#[test]
fn checks_that_move_to_other_prefixes_are_compared_with_what_they_were() {
    let checks = &TEST[TEST.find("; CHECK-LABEL").unwrap()..TEST.find("; OPT").unwrap()];
    let split = checks.replace("CHECK", "OLD") + &checks.replace("CHECK", "NEW").replace("cbz", "cbnz");
    assert_eq!(sections("ll", TEST, &format!("{checks} => {split}"), ""), "NEW lines of f: 1 changed");
}

#[rstest]
#[case::renumbered(
    "LBB0_1 <=> LBB0_2 | LCPI0_0 => LCPI7_1 | func_end0 => func_end7 | # @f => # new | \t =>  ",
    "",
    ""
)]
#[case::other_block("jne\t.LBB0_2 => jne\t.LBB0_1", "", "f: 1 changed")]
#[case::labels_that_a_table_names(".Ltmp0: <=> .Ltmp1:", "--ignore-header", "f: 3 moved")]
#[case::constant(".quad\t1 => .quad\t2", "", "f: 1 in the header")]
#[case::header_ignored("p2align\t4 => p2align\t5", "--ignore-header", "")]
#[case::location("1 3 0 => 1 4 0", "", "f: 1 in debug info only")]
#[case::escape("\\41 => A", "", "directives and data: 1 changed")]
#[case::blanks_in_a_string("  b =>  b", "", "directives and data: 1 changed")]
#[case::new_function("g:\n => g:\n\tnop\n\t.globl h\nh:\n", "", "g: 1 changed | h: added")]
fn a_file_of_assembly(#[case] edits: &str, #[case] flags: &str, #[case] expected: &str) {
    assert_eq!(sections("s", PROGRAM, edits, flags), expected);
}

#[test]
fn no_line_of_assembly_can_be_lost_unnoticed() {
    let gpu = "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\nk:\n\ts_endpgm\n\t.amdgpu_metadata\n  .vgpr_count: 2\n\t.end_amdgpu_metadata\n";
    for text in [PROGRAM, gpu] {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        for lost in 0..lines.len() {
            let shorter = [&lines[..lost], &lines[lost + 1..]].concat().concat();
            let ran = Sandbox::with(&[("a.s", text), ("b.s", &shorter)]).rmir("diff a.s b.s");
            assert_eq!(ran.status, 1, "{}", lines[lost]);
        }
    }
}

#[test]
fn two_languages_are_not_compared() {
    let ran = Sandbox::with(&[("a.s", PROGRAM), ("b.ll", TEST)]).rmir("diff a.s b.ll");
    ran.assert_trouble("rmir: error: a.s is assembly, and b.ll is LLVM IR");
}

#[rstest]
#[case("", "skipped: new/b.cpp\n")]
#[case("--markdown", "- skipped: `new/b.cpp`\n")]
#[case("--html", ">new/b.cpp</p>")]
#[case("--json", r#""skipped":["new/b.cpp"]"#)]
fn each_skipped_file_that_differs_is_named(#[case] format: &str, #[case] expected: &str) {
    let files = [
        ("old/a.s", PROGRAM),
        ("new/a.s", PROGRAM),
        ("old/b.cpp", "1"),
        ("new/b.cpp", "2"),
        ("old/c.txt", ""),
        ("new/c.txt", ""),
    ];
    let ran = Sandbox::with(&files).rmir(&format!("diff {format} old new"));
    assert!(ran.status == 0 && ran.stdout.contains(expected) && !ran.stdout.contains("c.txt"), "{ran:?}");
}
