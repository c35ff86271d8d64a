use crate::Sandbox;

const SQUARE: &str =
    "---\nname: f\nbody: |\n  bb.0:\n    $rax = IMUL64rr $rax, $rax, implicit-def $eflags\n...\n";
const MCA: &str = "mca -mtriple=x86_64 -mcpu=skylake";

#[test]
fn writes_its_report_to_a_file_and_never_over_its_input() {
    let sandbox = Sandbox::with(&[("in", SQUARE), ("out", "old")]);
    assert_eq!(sandbox.rmir(&format!("{MCA} in -o out")).stdout, "");
    assert_eq!(sandbox.read("out"), sandbox.rmir(&format!("{MCA} in")).stdout);
    assert!(sandbox.read("out").contains("Total Cycles:      303\n"));

    assert_ne!(sandbox.rmir(&format!("{MCA} in -o out --function=g")).status, 0);
    assert!(sandbox.read("out").contains("Total Cycles:      303\n"));
    assert!(sandbox.rmir(&format!("{MCA} in -o ./in")).stderr.contains("would replace the input"));
    assert_eq!(sandbox.read("in"), SQUARE);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn native_is_a_cpu_by_name_or_an_error() {
    let sandbox = Sandbox::with(&[("in", SQUARE)]);
    let ran = sandbox.rmir("mca -mtriple=x86_64 -mcpu=native --json in");
    if ran.status != 0 {
        return ran.assert_trouble("rmir: error: cannot tell which of LLVM's CPUs");
    }
    let cpu = ran.json()["TargetInfo"]["CPUName"].to_string();
    assert_ne!(cpu, "\"native\"");
    assert_eq!(ran.stdout, sandbox.rmir(&format!("mca -mtriple=x86_64 -mcpu={cpu} --json in")).stdout);
}

#[test]
fn the_test_runner_takes_only_the_assembly_that_tests_llvm_mca() {
    let test = "# RUN: llvm-mca -mtriple=x86_64 -mcpu=skylake %S/Inputs/f.mir | FileCheck %s\n# CHECK: 303";
    let sandbox = Sandbox::with(&[("a.s", test), ("b.s", "# RUN: llvm-mc %s"), ("Inputs/f.mir", SQUARE)]);
    sandbox.rmir("test .").assert_one_passed();

    sandbox.write("a.s", "# RUN: not llvm-mca -show-encoding %s");
    assert!(
        sandbox.rmir("test .").stdout.starts_with("UNSUPPORTED: ./a.s: there is no flag `--show-encoding`")
    );
}

#[test]
fn a_named_llc_brings_its_own_llvm_mca() {
    let test = "RUN: llvm-mca | FileCheck %s\nCHECK: theirs";
    let sandbox =
        Sandbox::with(&[("bin/llc", "#!/bin/sh"), ("bin/llvm-mca", "#!/bin/sh\necho theirs"), ("t.s", test)]);
    sandbox.rmir("test --llc bin/llc t.s").assert_one_passed();
}

#[test]
fn an_empty_input_has_no_instruction() {
    let ran = Sandbox::with(&[("empty", "")]).rmir("mca -mtriple=x86_64 -mcpu=skylake empty");
    ran.assert_trouble("rmir: error: empty has no instruction to simulate");
}
