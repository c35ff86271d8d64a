use rstest::rstest;

use crate::{Ran, Sandbox};

pub const MODULE: &str = include_str!("module.mir");

fn extract(flags: &str) -> Ran {
    Sandbox::with(&[("in.mir", MODULE)]).rmir(&format!("extract in.mir {flags}"))
}

#[rstest]
#[case::function(
    "--function work",
    &["declare dso_local void @helper() #0\n", "%pair = type", "@table =", "DBG_VALUE", "!DILocalVariable"],
    &["name: helper", "@unused", "%spare"],
)]
#[case::other_function("--function helper", &["define internal void @helper", "%spare = type"], &["@work", "@table", "!6"])]
#[case::debug(
    "--strip-debug",
    &["name: helper", "ptr %from, !tbaa !8\n", "!7 = distinct !{!7}", "LW %0, 0 :: (load (s32) from %ir.from, !tbaa !8)"],
    &["dbg", "DBG", "!DI", "debug-location"],
)]
#[case::ir(
    "--function work --strip-ir",
    &[
        "# RUN: llc -mtriple=riscv64-unknown-linux-gnu -mattr=+m -run-pass=none %s -o -\n---\nname: work\n",
        "successors: %bb.1(0x40000000), %bb.2(0x40000000)\n",
        "; Comments stay.",
        "LW %0, 0 :: (load (s32))\n",
        "LUI target-flags(riscv-hi) &table + 4\n",
        "SW %4, %stack.0, 0 :: (store (s32) into %stack.0)\n",
    ],
    &["define", "@", "!", "%ir", "slot", "left"],
)]
fn keeps_what_is_needed_and_stands_alone(#[case] flags: &str, #[case] kept: &[&str], #[case] gone: &[&str]) {
    let text = extract(flags).stdout;
    for part in kept.iter() {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
    for part in gone.iter() {
        assert!(!text.contains(part), "{part:?} in\n{text}");
    }
    let test = format!("# RUN: rllc -mtriple=riscv64 -run-pass=none -verify-machineinstrs %s -o -\n{text}");
    assert_eq!(
        Sandbox::with(&[("t.mir", &test)]).rmir("test t.mir").stdout,
        "1 passed, 0 failed, 0 skipped\n"
    );
}

#[test]
fn the_target_of_an_alias_stays_a_definition() {
    let module = MODULE
        .replace("  @unused =", "  @other = alias void (), ptr @helper\n  @unused =")
        .replace("call) @helper", "call) @other");
    let text = Sandbox::with(&[("in.mir", &module)]).rmir("extract in.mir --function work").stdout;
    assert!(text.contains("define internal void @helper") && text.contains("@unused ="), "{text}");
}

#[test]
fn warns_when_the_pass_needed_the_ir() {
    let warning = "rmir: warning: stripping changes what machine-scheduler does to `f`\n";
    let module = "--- |
  target triple = \"riscv64\"
  define void @f(ptr noalias %a, ptr noalias %b) \"target-cpu\"=\"sifive-u74\" { ret void }
...
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10, $x11
    %0:gpr = COPY $x10
    %1:gpr = COPY $x11
    SW $x0, %0, 0 :: (store (s32) into %ir.a)
    %2:gpr = LW %1, 0 :: (load (s32) from %ir.b)
    $x10 = ADDI %2, 1
    PseudoRET implicit $x10
";
    let sandbox = Sandbox::with(&[("in.mir", module)]);
    assert_eq!(sandbox.rmir("extract in.mir --strip-ir -passes=machine-scheduler").stderr, warning);
    assert_eq!(sandbox.rmir("extract in.mir --strip-debug -passes=machine-scheduler").stderr, "");
    assert_eq!(extract("--strip-ir -run-pass=dead-mi-elimination").stderr, "");
}

#[test]
fn a_mistyped_function_gets_advice() {
    let ran = extract("--function wrok");
    assert_eq!(
        (ran.status, &*ran.stderr),
        (2, "rmir: error: in.mir has no function `wrok`; did you mean `work`?\n")
    );
}

#[test]
fn a_name_is_the_same_however_it_is_escaped() {
    let module = MODULE.replace("name: work", r#"name: "w\x20k""#).replace("@work", r#"@"w\20k""#);
    let text = Sandbox::with(&[("in.mir", &module)]).rmir("extract in.mir --function 'w k'").stdout;
    assert!(text.contains(r#"define void @"w\20k""#) && !text.contains("name: helper"), "{text}");
}

#[test]
fn run_lines_that_left_the_target_to_the_ir_get_it() {
    let sandbox = Sandbox::with(&[("in.mir", &format!("# RUN: llc -run-pass=none %s\n{MODULE}"))]);
    let expected = "# RUN: llc -mtriple=riscv64-unknown-linux-gnu -mattr=+m -run-pass=none %s\n---\n";
    assert!(sandbox.rmir("extract in.mir --strip-ir").stdout.starts_with(expected));
}
