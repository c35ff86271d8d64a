//! What the commands say to a file, a pass or a flag that is not theirs, and the flags of llc that they take.

use rstest::rstest;

use crate::Sandbox;
use crate::test_runner::SINKABLE;

/// The exit status, the output and the messages.
fn rllc(line: &str, mut input: &[u8]) -> (u8, String, String) {
    let args = Vec::from_iter(line.split(' ').map(Into::into));
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = rllc::rllc(&args, &mut rllc::Streams::new(&mut input, &mut stdout, &mut stderr));
    (status, String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

const ASSEMBLY: &str = "# a comment\n\t.text\nf:\n\tret\n";
const IR: &str = "; a comment\ndefine void @f() {\n  ret void\n}\n";
const LOG: &str = "# *** IR Dump After A (a) ***:\n# Machine code for function f: IsSSA\n\nbb.0:\n  RET 0\n";

#[rstest]
#[case(ASSEMBLY, "2:2: error: this is assembly, not MIR", "rmir mca")]
#[case("f:\n  add x0, x1, x2\n", "1:1: error: this is assembly, not MIR", "rmir mca")]
#[case(IR, "2:1: error: this is LLVM IR, not MIR", "-stop-after")]
#[case(LOG, "2:1: error: this is a log of llc's dumps, not MIR", "rmir trace LOG")]
fn rllc_says_what_a_file_is(#[case] text: &str, #[case] error: &str, #[case] advice: &str) {
    let (status, _, said) = rllc("-run-pass=none", text.as_bytes());
    assert!(status == 1 && said.contains(error) && said.contains(advice), "{said}");
}

#[rstest]
fn rmir_says_what_a_file_is(
    #[values("mem", "dag", "fmt", "cfg", "trace", "extract", "reduce --test true -o b", "update-checks")]
    command: &str,
    #[values((ASSEMBLY, "a:2:2: error: this is assembly"), (IR, "a:2:1: error: this is LLVM IR"))] file: (
        &str,
        &str,
    ),
) {
    let ran = Sandbox::with(&[("a", file.0)]).rmir(&format!("{command} a"));
    assert!(ran.status == 2 && ran.stderr.starts_with(file.1), "{ran:?}");
}

#[rstest]
fn the_commands_that_take_ir_say_what_assembly_is(#[values("run a", "check a a")] command: &str) {
    Sandbox::with(&[("a", ASSEMBLY)]).rmir(command).assert_trouble("a:2:2: error: this is assembly");
}

#[test]
fn extract_hands_the_flags_of_the_target_on() {
    let text = format!("--- |\n  define void @f() {{ ret void }}\n...\n{SINKABLE}");
    let ran = Sandbox::with(&[("a.mir", &text)])
        .rmir("extract a.mir --strip-ir -mtriple=riscv64 -target-abi=lp64e");
    assert!(ran.stdout.starts_with("# RUN: llc -mtriple=riscv64 -target-abi=lp64e "), "{ran:?}");
}

#[test]
fn mir_is_read_whatever_its_name_and_comments() {
    let text = "# Machine code for function f\n{ name: f, body: \"bb.0:\\n  PseudoRET\" }\n";
    assert_eq!(Sandbox::with(&[("a.s", text)]).rmir("mem -mtriple=riscv64 a.s").status, 0);
}

#[rstest]
#[case("-run-pass=branch-folder", "llc has the pass `branch-folder` and rllc does not")]
#[case("-run-pass=si-fold-operands", "llc has the pass `si-fold-operands`")]
#[case("-passes=greedy<all>", "llc has the pass `greedy`")]
#[case("-passes=print<machine-loops>", "llc has the pass `print<machine-loops>`")]
#[case("-passes=verify<machine-trace-metrics>", "llc has the pass `verify<machine-trace-metrics>`")]
#[case("-run-pass=machine-snik", "did you mean `machine-sink`?")]
#[case("-stop-before=greedy", "llc has the flag `-stop-before` and rllc does not")]
#[case("-run-pas=none", "--run-pass")]
#[case("-run-pass=none -relocation-model=pie", "invalid value 'pie'")]
#[case("-run-pass=none -global-isel=maybe", "invalid value 'maybe'")]
#[case("-run-pass=none -mtriple=riscv64 -target-abi lp64q", "RISC-V has no ABI `lp64q`")]
#[case("-run-pass=none -mtriple=powerpc64 -target-abi elfv2", "only the default ABI")]
#[case("-run-pass=none -mtriple=aarch64 -code-model=medium", "has no code model `medium`")]
#[case("-run-pass=none -mtriple=powerpc-aix -relocation-model=static", "has no relocation model")]
#[case("-run-pass=none -mtriple=x86_64 -debugify-and-strip-all-safe", "and rllc does not")]
#[case("-run-pass=machine-scheduler -mtriple=amdgcn -enable-subreg-liveness=0", "and rllc cannot")]
fn a_refusal_names_its_cause(#[case] flags: &str, #[case] cause: &str) {
    let (status, _, said) = rllc(flags, b"name: f\n");
    assert!(status == 1 && said.contains(cause), "{said}");
}

#[rstest]
fn a_test_that_needs_llc_is_skipped(
    #[values("-run-pass=branch-folder", "-run-pass=none -vec-extabi")] flags: &str,
) {
    let ran = Sandbox::with(&[("a.mir", &format!("# RUN: not llc {flags} %s\n"))]).rmir("test a.mir");
    assert!(ran.stdout.starts_with("UNSUPPORTED: a.mir: llc has the "), "{ran:?}");
}

#[test]
fn flags_that_cannot_matter_change_nothing() {
    let flags = "-global-isel -global-isel-abort 2 -code-model=small -code-model=large --relocation-model pic \
                 -enable-subreg-liveness -asm-verbose=0 -dwarf-version 5 -debugify-and-strip-all-safe=0";
    let plain = rllc("-run-pass=machine-sink", SINKABLE.as_bytes());
    assert_eq!(plain.0, 0);
    assert_eq!(rllc(&format!("-run-pass=machine-sink {flags}"), SINKABLE.as_bytes()), plain);
}

/// A write that nothing reads stays only if its register is reserved.
#[rstest]
#[case("-mtriple=riscv64", "-frame-pointer=all", "$x8 = ADDI $x0, 1")]
#[case("-mtriple=x86_64", "-frame-pointer reserved", "$ebp = MOV32ri 1")]
#[case("-mtriple=powerpc-linux", "-relocation-model=pic", "$r30 = LI 1")]
fn a_flag_reserves_a_register(#[case] target: &str, #[case] flag: &str, #[case] write: &str) {
    let text = format!("name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {write}\n");
    let keeps = |flags: &str, text: &str| {
        let (status, printed, said) =
            rllc(format!("-run-pass=dead-mi-elimination {flags}").trim(), text.as_bytes());
        assert_eq!(status, 0, "{said}");
        printed.contains(write)
    };
    assert!(!keeps(target, &text));
    assert!(keeps(&format!("{target} {flag}"), &text));
    assert!(keeps("", &format!("# RUN: llc {target} {flag}\n{text}")));
}

/// Once the frame is laid out, a callee-saved register that it does not save is pristine, and may be read.
#[rstest]
#[case("", "$f8_d", true)]
#[case(" -target-abi=lp64d", "$f8_d", true)]
#[case(" -target-abi=lp64f", "$f8_f", true)]
#[case(" -target-abi=lp64", "$f8_f", false)]
#[case(" -target-abi=lp64", "$x18", true)]
#[case(" -target-abi=lp64e", "$x18", false)]
#[case(" -target-abi=ilp32", "$f8_d", true)]
fn the_abi_says_what_is_callee_saved(#[case] flag: &str, #[case] reg: &str, #[case] is_saved: bool) {
    let text = format!(
        "name: f\ntracksRegLiveness: true\nstack:\n  - {{ id: 0, type: spill-slot, size: 8, callee-saved-register: $x1 }}\n\
         body: |\n  bb.0:\n    PseudoRET implicit {reg}\n"
    );
    let (status, _, said) =
        rllc(&format!("-run-pass=none -mtriple=riscv64 -mattr=+d{flag}"), text.as_bytes());
    assert_eq!(status == 0, is_saved, "{said}");
}

#[test]
fn rmir_takes_the_flags_of_the_target() {
    let sandbox = Sandbox::with(&[("a.mir", SINKABLE)]);
    assert_eq!(sandbox.rmir("mem a.mir -target-abi lp64 -frame-pointer=all").status, 0);
    sandbox.rmir("mem a.mir -target-abi lp65").assert_trouble("rmir: error: RISC-V has no ABI");
    sandbox.rmir("fmt a.mir -target-abi lp64").assert_trouble("error: unexpected argument");
}

const SCHEDULABLE: &str = "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x10, $x11\n    \
    $x12 = LW $x10, 0 :: (load (s32))\n    $x12 = ADDI $x12, 1\n    $x11 = ADDI $x11, 2\n    \
    PseudoRET implicit $x11, implicit $x12\n";

#[rstest]
#[case("machine-scheduler", "-debug-only=machine-scheduler")]
#[case("machine-scheduler", "-debug-only=misched")]
#[case("postmisched", "-debug-only=machine-scheduler")]
#[case("postmisched", "-debug-only=post-RA-sched")]
#[case("postmisched", "-debug")]
fn the_schedulers_trace_their_work(#[case] pass: &str, #[case] flag: &str) {
    let flags = format!("-mtriple=riscv64 -mcpu=sifive-u74 -run-pass={pass}");
    let (_, printed, said) = rllc(&format!("{flags} {flag}"), SCHEDULABLE.as_bytes());
    let mut rest = said.as_str();
    for part in [
        "region in bb.0: 3 instructions, up to PseudoRET",
        "SU(0): $x12 = LW",
        "before SU(1): data ($x12), latency 1",
        "pick SU(",
        if pass == "postmisched" { "new order:" } else { "unchanged order:" },
        "SU(0): ",
        if pass == "postmisched" { "SU(2): " } else { "SU(1): " },
        if pass == "postmisched" { "SU(1): " } else { "SU(2): " },
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in {said}")).1;
    }
    assert_eq!(rllc(&flags, SCHEDULABLE.as_bytes()), (0, printed, String::new()));
}

#[rstest]
#[case("-run-pass=postmisched -debug-only=postmisched", "-enable-post-misched turns it on")]
#[case("-run-pass=none -debug-only=misched", "machine-scheduler does not run")]
fn an_empty_trace_says_why(#[case] flags: &str, #[case] cause: &str) {
    let (status, _, said) = rllc(flags, SCHEDULABLE.as_bytes());
    assert!(status == 0 && said.contains(cause), "{said}");
}

#[test]
fn lit_substitutions_reach_a_command() {
    let test = "# RUN: echo %(line) \\\n# RUN: %(line+1) %if shell %{%{s:basename}%} | FileCheck %/s\n# CHECK: 1 3 a.mir\n";
    Sandbox::with(&[("a.mir", test)]).rmir("test a.mir").assert_one_passed();
}

#[test]
fn a_function_keeps_its_own_frame_pointer_attribute() {
    let text = "--- |\n  define void @f() \"frame-pointer\"=\"none\" { ret void }\n---\nname: f\nbody: |\n  bb.0:\n    \
                $x8 = ADDI $x0, 1\n";
    let (status, printed, _) =
        rllc("-mtriple=riscv64 -frame-pointer=all -run-pass=dead-mi-elimination", text.as_bytes());
    assert!(status == 0 && !printed.contains("ADDI"), "{printed}");
}

#[rstest]
#[case("lp64d", 7)]
#[case("lp64", 0x4000_0000_0000_0000)]
fn the_abi_says_where_arguments_are(#[case] abi: &str, #[case] first_integer: u64) {
    let text = "--- |\n  define i64 @f(double %a, i64 %b) { ret i64 0 }\n---\nname: f\nbody: |\n  bb.0:\n    \
                PseudoRET implicit $x10\n";
    let line =
        format!("run --json -mtriple=riscv64 -mattr=+d -target-abi={abi} a.mir --function f --args 2.0,7");
    let ran = Sandbox::with(&[("a.mir", text)]).rmir(&line);
    assert_eq!(ran.json()["result"], first_integer, "{ran:?}");
}
