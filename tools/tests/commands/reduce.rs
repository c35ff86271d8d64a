use rstest::rstest;

use crate::Sandbox;
use crate::extract::MODULE;
use crate::test_runner::SINKABLE;

/// Reduces with a script that logs each candidate's checksum. Returns the result and the log.
fn reduce(input: &str, condition: &str, flags: &str) -> (String, Vec<String>) {
    let script = format!("#!/bin/sh\ncksum < \"$1\" >> log\n{condition}");
    let sandbox = Sandbox::with(&[("in.mir", input), ("test.sh", &script)]);
    let ran = sandbox.rmir(&format!("reduce --test test.sh in.mir {flags}"));
    assert_eq!(ran.status, 0, "{ran:?}");
    (sandbox.read("reduced.mir"), sandbox.read("log").lines().map(str::to_owned).collect())
}

fn body(text: &str) -> Vec<&str> {
    text.lines()
        .skip_while(|line| !line.starts_with("body:"))
        .skip(1)
        .map(str::trim)
        .filter(|line| *line != "...")
        .collect()
}

#[test]
fn leaves_one_instruction_for_any_number_of_jobs_and_tries_nothing_twice() {
    let expected = "# RUN: llc -mtriple=riscv64-unknown-linux-gnu -mattr=+m -run-pass=none %s -o -
---
name: work
tracksRegLiveness: true
body: |
  bb.0:
    %0:gpr = LW undef %1:gpr, 0
...
";
    for jobs in ["-j1", "-j5"] {
        let (text, log) = reduce(MODULE, "grep -qw LW \"$1\"", jobs);
        assert_eq!(text, expected);
        assert_eq!(log.iter().collect::<std::collections::HashSet<_>>().len(), log.len());
    }
}

#[test]
fn the_script_sees_only_candidates_that_verify() {
    let rllc = shlex::try_quote(env!("CARGO_BIN_EXE_rllc")).unwrap();
    let verify = format!(
        "{rllc} -mtriple=riscv64 -mattr=+m -run-pass=none -verify-machineinstrs \"$1\" -o - || echo invalid >> log"
    );
    let (text, log) = reduce(MODULE, &format!("{verify}\ngrep -q MUL \"$1\" && grep -q PHI \"$1\""), "");
    assert!(!log.contains(&"invalid".to_owned()));
    assert!(body(&text).len() <= 6, "{text}");
}

#[test]
fn rewires_a_use_and_joins_blocks() {
    let (text, _) = reduce(MODULE, "grep -qw LW \"$1\" && grep -q MUL \"$1\"", "");
    assert_eq!(body(&text), ["bb.0:", "%0:gpr = LW undef %1:gpr, 0", "%2:gpr = MUL %0, %0"]);
}

#[test]
fn keeps_as_little_ir_as_the_script_needs() {
    let (text, _) = reduce(MODULE, "grep -q '@table + 4' \"$1\" && grep -q '@table =' \"$1\"", "");
    assert!(
        text.contains("target triple") && text.contains("%pair = type") && !text.contains("alloca"),
        "{text}"
    );
    assert!(text.lines().count() <= 16, "{text}");
}

#[test]
fn works_unverified_on_a_target_that_we_lack() {
    let input =
        "name: f\nbody: |\n  bb.0:\n    %0:gpr32 = ADDiu $zero, 1\n    %1:gpr32 = SLL %0, 2\n    RetRA\n";
    let (text, _) = reduce(input, "grep -q 'SLL .*, 2' \"$1\"", "-mtriple=mips");
    assert_eq!(body(&text), ["bb.0:", "%0:gpr32 = SLL undef %1:gpr32, 2"]);
}

#[test]
fn keeps_a_remark_firing() {
    let sandbox = Sandbox::with(&[("in.mir", SINKABLE)]);
    let ran = sandbox.rmir("reduce in.mir -mtriple=riscv64 -run-pass=machine-sink --remark 'LW' -o -");
    assert!(ran.status == 0 && ran.stdout.contains(" = LW "), "{ran:?}");
    assert!(ran.stdout.lines().count() < SINKABLE.lines().count() - 4, "{ran:?}");
}

#[test]
fn keeps_a_difference_from_another_llc() {
    let rllc = shlex::try_quote(env!("CARGO_BIN_EXE_rllc")).unwrap();
    let sandbox =
        Sandbox::with(&[("in.mir", SINKABLE), ("llc", &format!("#!/bin/sh\n{rllc} \"$@\" | sed s/SW/SH/"))]);
    let ran = sandbox.rmir("reduce in.mir -mtriple=riscv64 -run-pass=machine-sink --differs-from ./llc -o -");
    assert!(matches!(body(&ran.stdout)[..], ["bb.0:", store] if store.starts_with("SW ")), "{ran:?}");
}

#[rstest]
#[case(
    "echo no luck; exit 3",
    "in.mir is not interesting to begin with: test.sh exits with status 3\nno luck"
)]
#[case("sleep 1000", "the time limit of 2 s ran out")]
fn a_dull_input_is_an_error_and_writes_nothing(#[case] script: &str, #[case] cause: &str) {
    let sandbox =
        Sandbox::with(&[("in.mir", MODULE), ("test.sh", &format!("#!/bin/sh\n{script}")), ("out", "old")]);
    let ran = sandbox.rmir("reduce --test test.sh in.mir -o out --timeout 2");
    assert!(ran.status == 2 && ran.stderr.contains(cause), "{ran:?}");
    assert_eq!(sandbox.read("out"), "old");
}

#[test]
fn an_interrupt_leaves_the_best_result_so_far() {
    let script = "#!/bin/sh\ngrep -q 'name: work' \"$1\" || { kill -INT $PPID; sleep 1000; }";
    let sandbox = Sandbox::with(&[("in.mir", MODULE), ("test.sh", script)]);
    assert_eq!(sandbox.rmir("reduce -j1 --test test.sh in.mir").status, 130);
    let text = sandbox.read("reduced.mir");
    assert!(text.contains("name: work") && !text.contains("define") && text.ends_with("...\n"), "{text}");
}

#[rstest]
#[case::tracked("tracksRegLiveness: true\n", "")]
#[case::untracked("", "")]
#[case::untracked_with_an_unlisted_live_in("", "    $x11 = ADDI $x10, 1\n")]
fn a_register_that_is_read_keeps_its_definition(#[case] header: &str, #[case] first: &str) {
    let code = "    $x5 = ADDI $x0, 1, implicit-def %0:gpr\n    %1:gpr = LW %0:gpr, 0\n";
    let input = format!("name: f\n{header}body: |\n  bb.0:\n{first}{code}");
    let (text, _) = reduce(&input, "grep -q 'LW %' \"$1\"", "-mtriple=riscv64");
    assert!(text.contains("implicit-def %0") && text.contains(header), "{text}");
}
