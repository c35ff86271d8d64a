use rstest::rstest;

use crate::Sandbox;

/// A load that machine-sink moves into the one block that uses it.
pub const SINKABLE: &str = "---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10, $x11
    %0:gpr = COPY $x10
    %1:gpr = COPY $x11
    %2:gpr = LW %0, 4 :: (load (s32))
    BEQ %1, $x0, %bb.2
    PseudoBR %bb.1

  bb.1:
    SW %2, %1, 0 :: (store (s32))

  bb.2:
    PseudoRET
...
";

#[rstest]
#[case::pipe("RUN: echo 'a  b' | FileCheck %s\nCHECK: a b", "PASS")]
#[case::mismatch("RUN: echo a | FileCheck %s\nCHECK: b", "FAIL")]
#[case::first_stage_fails("RUN: false | true", "FAIL")]
#[case::later_line_fails("RUN: true\nRUN: false", "FAIL")]
#[case::continuation("RUN: echo a \\\n\nRUN: | count 1", "PASS")]
#[case::open_continuation("RUN: true \\", "FAIL")]
#[case::crlf_and_mark("\u{feff}# RUN: echo a \\\r\n# RUN: | count 1\r\n", "PASS")]
#[case::bare_carriage_returns("RUN: true\rRUN: false\r", "FAIL")]
#[case::not("RUN: not false && not not true", "PASS")]
#[case::not_success("RUN: not true", "FAIL")]
#[case::not_does_not_excuse_a_crash("RUN: not sh -c 'kill -9 $$'", "FAIL")]
#[case::not_crash("RUN: not --crash sh -c 'kill -9 $$'", "PASS")]
#[case::or("RUN: false || true", "PASS")]
#[case::and("RUN: false && true", "FAIL")]
#[case::files("RUN: echo a > %t; echo b >> %t\nRUN: count 2 < %t", "PASS")]
#[case::errors_in_pipe(
    "RUN: sh -c 'echo a; echo b >&2' 2>&1 >/dev/null | FileCheck %s\nCHECK-NOT: a\nCHECK: b",
    "PASS"
)]
#[case::errors_in_file(
    "RUN: not rmir filecheck absent 2> %t\nRUN: FileCheck %s --input-file %t\nCHECK: cannot read absent",
    "PASS"
)]
#[case::folder("RUN: cmp %s %S/t.mir", "PASS")]
#[case::environment("RUN: env A=b sh -c 'test $A = b'", "PASS")]
#[case::define("DEFINE: %{n} = 1\nDEFINE: %{c} = count %{n}\nREDEFINE: %{n} = 0\nRUN: true | %{c}", "PASS")]
#[case::end("RUN: true\nEND.\nRUN: false", "PASS")]
#[case::no_run_line("name: f", "FAIL")]
#[case::requires("REQUIRES: riscv-registered-target, extra\nRUN: true", "PASS")]
#[case::requires_missing("REQUIRES: asserts\nRUN: true", "UNSUPPORTED")]
#[case::unsupported("UNSUPPORTED: asserts || extra\nRUN: false", "UNSUPPORTED")]
#[case::expected_failure("XFAIL: *\nRUN: false", "XFAIL")]
#[case::unexpected_pass("XFAIL: *\nRUN: true", "FAIL")]
#[case::missing_program("RUN: not no-such-program-here", "UNSUPPORTED")]
fn verdicts(#[case] text: &str, #[case] verdict: &str) {
    let ran = Sandbox::with(&[("t.mir", text)]).rmir("test -v --feature extra t.mir");
    assert!(ran.stdout.starts_with(&format!("{verdict}: t.mir")), "{ran:?}");
    assert_eq!(ran.status, i32::from(verdict == "FAIL"));
}

#[rstest]
#[case("llc -mtriple=riscv64 -run-pass=greedy", "greedy")]
#[case("not llc -mtriple=riscv64 -run-pass=greedy", "greedy")]
#[case("rllc -mtriple=riscv64 -run-pass=greedy", "greedy")]
#[case("llc -mtriple=mips -run-pass=none", "mips")]
#[case("llc -mtriple=riscv64 -run-pass=none -stress-regalloc=2", "stress-regalloc")]
#[case("llc -mtriple=riscv64 -start-before=prologepilog", "start-before")]
fn what_we_lack_is_named_and_never_passes(#[case] command: &str, #[case] name: &str) {
    let ran = Sandbox::with(&[("t.mir", &format!("# XFAIL: *\n# RUN: {command} %s -o -\n{SINKABLE}"))])
        .rmir("test .");
    assert!(ran.stdout.starts_with("UNSUPPORTED: ./t.mir: ") && ran.stdout.contains(name), "{ran:?}");
    assert!(ran.stdout.ends_with("\n0 passed, 0 failed, 1 skipped\n"));
}

#[test]
fn a_named_llc_runs_any_pass_with_its_own_features_and_tools() {
    let llc = "#!/bin/sh\n[ $1 = --version ] && echo '  Optimized build with assertions.' || echo \"ran $1\"";
    let test =
        "REQUIRES: asserts\nRUN: llc -run-pass=greedy | sibling | FileCheck %s\nCHECK: RAN -RUN-PASS=GREEDY";
    let sandbox =
        Sandbox::with(&[("my bin/llc", llc), ("my bin/sibling", "#!/bin/sh\ntr a-z A-Z"), ("t.mir", test)]);
    sandbox.rmir("test --llc 'my bin/llc' t.mir").assert_one_passed();
}

#[test]
fn lists_a_test_that_needs_no_pass() {
    let test = |checks| {
        format!(
            "# RUN: llc -mtriple=riscv64 -run-pass machine-sink %s -o - | FileCheck %s\n{checks}{SINKABLE}"
        )
    };
    let sandbox = Sandbox::with(&[
        ("weak.mir", &test("# CHECK: LW\n")),
        ("strong.mir", &test("# CHECK: bb.1:\n# CHECK: LW\n")),
    ]);
    let expected = "VACUOUS: ./weak.mir: it passes when no pass runs\n2 passed, 0 failed, 0 skipped\n";
    assert_eq!(sandbox.rmir("test --vacuous .").stdout, expected);
}

#[test]
fn reports_a_folder() {
    let sandbox = Sandbox::with(&[
        ("a <&>.mir", "RUN: echo '</failure>' | FileCheck %s\nCHECK: b"),
        ("deep/b.mir", "RUN: true"),
        ("deep/Inputs/c.mir", "not a test"),
        ("notes.txt", "not a test"),
    ]);
    let ran = sandbox.rmir("test . --junit out.xml");
    assert!(ran.stdout.contains("a <&>.mir:1:6: error: `FileCheck` exited with status 1"), "{ran:?}");
    assert!(ran.stdout.ends_with("To reproduce: rmir test './a <&>.mir'\n\n1 passed, 1 failed, 0 skipped\n"));
    let xml = sandbox.read("out.xml");
    assert!(xml.contains(r#"tests="2" failures="1""#) && xml.contains("a &#60;&#38;&#62;.mir"), "{xml}");
    assert_eq!(xml.matches("</failure>").count(), 1);
    sandbox.rmir("test . --filter deep").assert_one_passed();
    assert_eq!(sandbox.rmir("test . --filter nothing").status, 2);
}

#[test]
fn a_test_that_runs_out_of_time_fails_even_if_expected_to() {
    let ran = Sandbox::with(&[("t.mir", "XFAIL: *\nRUN: sleep 1000")]).rmir("test --timeout 0.1 t.mir");
    assert!(ran.status == 1 && ran.stdout.contains("the time limit of 0.1 s ran out"), "{ran:?}");
}
