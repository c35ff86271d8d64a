//! `rmir run`.

use rstest::rstest;
use serde_json::json;

use crate::{Ran, Sandbox};

const GCD: &str = include_str!("../../../examples/gcd.mir");
const OTHERS: &str = "--- |
  target triple = \"aarch64\"
  define void @swap(ptr %p) { unreachable }
  define double @half(double %x) { unreachable }
  define i128 @wide(i128 %x) { unreachable }
  define void @outer() { unreachable }
  define void @odd() { unreachable }
...
---
name: swap
body: |
  bb.0:
    $w1 = LDRHHui $x0, 0
    $w1 = REV16Wr $w1
    STRHHui $w1, $x0, 0
    RET_ReallyLR
---
name: half
body: |
  bb.0:
    $d1 = FMOVDi 96
    $d0 = FMULDrr $d0, $d1, implicit $fpcr
    RET_ReallyLR implicit $d0
---
name: wide
body: |
  bb.0:
    RET_ReallyLR implicit $x0, implicit $x1
---
name: outer
body: |
  bb.0:
    $x0 = MOVZXi 0, 0
    BL @swap, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit $x0
    RET_ReallyLR
---
name: odd
body: |
  bb.0:
    SVC 0
    HVC 0
    SVC 1
    RET_ReallyLR
";

fn run(words: &str) -> Ran {
    Sandbox::with(&[("gcd.mir", GCD), ("others.mir", OTHERS)]).rmir(&format!("run {words}"))
}

#[rstest]
#[case("gcd.mir --args 12,18", "result: 6 (0x6)\n")]
#[case("gcd.mir --function gcd --args '-2, 0x0e'", "result: 2 (0x2)\n")]
#[case("gcd.mir --set '$w0=12' --set w1=8", "result: 4 (0x4)\n")]
#[case("others.mir --function half --args -3", "result: -1.5 (0xbff8000000000000)\n")]
#[case("others.mir --function swap --args hex:0102ff", "buffer 1: 0201ff\nreturned\n")]
#[case("others.mir --function swap --args text:a", "buffer 1: 0061\nreturned\n")]
#[case("others.mir --function swap --set x0=zeros:2", "buffer 1: 0000\nreturned\n")]
fn prints_the_result(#[case] words: &str, #[case] expected: &str) {
    let ran = run(words);
    assert_eq!((ran.status, ran.stdout.as_str(), ran.stderr.as_str()), (0, expected, ""));
}

#[test]
fn traces_each_instruction_with_its_results() {
    let ran = run("gcd.mir --args 5,0 --trace");
    let expected = "    17  %0:gpr32 = COPY $w0  ; 0x00000005
    18  %1:gpr32 = COPY $w1  ; 0x00000000
    21  %2:gpr32 = PHI %0, %bb.0, %3, %bb.1  ; 0x00000005
    22  %3:gpr32 = PHI %1, %bb.0, %5, %bb.1  ; 0x00000000
    23  %4:gpr32 = UDIVWr %2, %3  ; 0x00000000
    24  %5:gpr32 = MSUBWrrr %4, %3, %2  ; 0x00000005
    25  CBNZW %3, %bb.1
    28  $w0 = COPY %2  ; $w0 = 0x00000005
    29  RET_ReallyLR implicit $w0
result: 5 (0x5)
";
    assert_eq!(ran.stdout, expected);
}

#[test]
fn counts_blocks() {
    let ran = run("gcd.mir --args 12,18 --profile");
    let expected = "       count    line  block
           1      14  gcd: bb.0
           4      20  gcd: bb.1
           1      27  gcd: bb.2
steps: 24
result: 6 (0x6)
";
    assert_eq!(ran.stdout, expected);
    let profile = &run("gcd.mir --args 12,18 --profile --json").json()["profile"];
    assert_eq!(profile[1], json!({"function": "gcd", "block": "bb.1", "line": 20, "count": 4}));
}

#[test]
fn json_has_the_unsigned_result() {
    assert_eq!(
        run("gcd.mir --args -1,0 --json").json(),
        json!({"status": "returned", "result": u32::MAX, "steps": 9, "buffers": []})
    );
    assert!(
        run("others.mir --function wide --args -1 --json")
            .stdout
            .contains(&format!("\"result\":{},", u128::MAX))
    );
}

#[test]
fn a_fault_has_its_line_and_its_callers() {
    let ran = run("others.mir --function outer --json");
    assert_eq!(ran.status, 1);
    assert!(
        ran.stderr.starts_with("others.mir:13:5: error: a load of 2 bytes at 0x0 is outside every object\n"),
        "{ran:?}"
    );
    assert!(ran.stderr.contains("others.mir:34:5: note: called from `outer`"), "{ran:?}");
    let stack = json!([{"function": "swap", "line": 13, "opcode": "LDRHHui"}, {"function": "outer", "line": 34, "opcode": "BL"}]);
    assert_eq!(
        [&ran.json()["status"], &ran.json()["result"], &ran.json()["stack"]],
        [&json!("bad-access"), &json!(null), &stack]
    );
}

#[rstest]
#[case("others.mir --function odd", "others.mir:40:5: error: SVC has no semantics")]
#[case("gcd.mir --args 12,18 --max-steps 10", "gcd.mir:21:5: error: the program takes more than 10 steps")]
#[case(
    "others.mir --function outer --max-depth 1",
    "others.mir:34:5: error: calls are nested more than 1 deep"
)]
#[case(
    "others.mir --function outer --max-memory 0",
    "others.mir:13:5: error: the program needs more than 0 bytes"
)]
fn a_run_that_cannot_go_on_exits_with_3(#[case] words: &str, #[case] expected: &str) {
    let ran = run(words);
    assert!(ran.status == 3 && ran.stderr.starts_with(expected) && ran.stdout.is_empty(), "{ran:?}");
}

#[rstest]
#[case("others.mir", "rmir: error: others.mir has 5 functions; name one with --function")]
#[case("gcd.mir --function gdc", "rmir: error: gcd.mir has no function `gdc`")]
#[case("gcd.mir --args 1", "rmir: error: `gcd` takes 2 arguments, not 1")]
#[case("gcd.mir --set w99=1", "rmir: error: aarch64 has no register $w99")]
#[case("gcd.mir --set =1", "error: invalid value '=1'")]
#[case("gcd.mir --args hex:1,2", "error: invalid value 'hex:1'")]
#[case("gcd.mir others.mir", "rmir: error: only --coverage takes several files")]
fn trouble(#[case] words: &str, #[case] message: &str) {
    run(words).assert_trouble(message);
}

#[test]
fn coverage_lists_what_lacks_semantics_by_frequency() {
    let expected =
        "       2  aarch64  SVC\n       1  aarch64  HVC\n21 of 24 instructions have semantics (87.50%)\n";
    assert_eq!(run("--coverage gcd.mir others.mir").stdout, expected);
    assert_eq!(
        run("--coverage --json gcd.mir").json(),
        json!({"instructions": 9, "with_semantics": 9, "lacking": []})
    );
}
