use rstest::rstest;

use crate::{Ran, Sandbox};

const MIR: &str = r#"--- |
  source_filename = "private.c"
  target triple = "aarch64"

  define i32 @other(i32 %a) { unreachable }
  define i32 @work(i32 %a, i32 %b, ptr %p) #0 { unreachable }

  attributes #0 = { nounwind "target-features"="+crc" }
...
---
name: other
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w0
    RET_ReallyLR implicit $w0
...
---
name: work
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w0, $w1, $x2
    %0:gpr32 = COPY $w0
    %1:gpr32 = COPY $w1
    %2:gpr64common = COPY $x2
    %3:gpr32 = LDRWui %2, 0 :: (load (s32))
    %4:gpr32 = MADDWrrr %3, %0, %1
    CBZW %4, %bb.2
  bb.1:
    %5:gpr32 = EORWrr %4, %1
    STRWui %5, %2, 1 :: (store (s32))
  bb.2:
    %6:gpr32 = SUBWrr %4, %0
    $w0 = COPY %6
    RET_ReallyLR implicit $w0
...
"#;

const MISCOMPILES: &str = "sed s/SUBWrr/ADDWrr/";
const COMMUTES: &str = r"sed -E 's/EORWrr (%[0-9]+), (%[0-9]+)/EORWrr \2, \1/'";
/// A right change of the frame, which only tests can check.
const ADDS_A_SLOT: &str = "sed 's/^stack: .*/stack: [ { id: 0, size: 4, alignment: 4 } ]/'";
const CRASHES: &str = "tee seen.$$; if grep -q EORWrr seen.$$; then kill -KILL $$; fi";

/// A folder with an llc whose passes run these scripts.
pub fn with_passes(passes: &[(&str, &str)]) -> Sandbox {
    let rllc = shlex::try_quote(env!("CARGO_BIN_EXE_rllc")).unwrap();
    let llc = include_str!("bisect_llc.sh").replacen('\n', &format!("\nRLLC={rllc}\n"), 1);
    let sandbox = Sandbox::with(&[("llc", &llc), ("isel.mir", MIR), ("in.ll", "declare void @f()\n")]);
    for (pass, script) in passes {
        sandbox.write(&format!("{pass}.sh"), script);
    }
    sandbox
}

fn bisect(sandbox: &Sandbox) -> Ran {
    sandbox.rmir("bisect --llc ./llc in.ll -o test.mir -- -mtriple aarch64 -O2")
}

#[track_caller]
pub fn assert_ends(ran: &Ran, status: i32, last_line: &str) {
    assert_eq!((ran.status, ran.stdout.lines().last()), (status, Some(last_line)), "{ran:?}");
}

pub fn has_row(ran: &Ran, row: &str) -> bool {
    ran.stdout.lines().any(|line| line.split_whitespace().eq(row.split(' ')))
}

/// The test fails, and passes once the pass is mended.
#[track_caller]
fn assert_guards(sandbox: &Sandbox, pass: &str) {
    let run = || sandbox.rmir("test --llc ./llc test.mir");
    assert_eq!(run().status, 1, "{:?}", run());
    sandbox.write(&format!("{pass}.sh"), "cat");
    run().assert_one_passed();
}

#[test]
fn names_the_pass_and_writes_a_small_test_without_undef() {
    let sandbox = with_passes(&[("first", COMMUTES), ("copies", MISCOMPILES), ("last", CRASHES)]);
    let ran = bisect(&sandbox);
    assert_ends(&ran, 1, "refuted: copies is refuted on `work`");
    for row in ["instruction selection unchecked", "first proven", "copies refuted work"] {
        assert!(has_row(&ran, row), "{ran:?}");
    }
    assert!(ran.stdout.contains("  input:  $w") && !ran.stdout.contains("earlier pass"), "{ran:?}");
    let test = sandbox.read("test.mir");
    let run = "# RUN: llc -mtriple=aarch64 -O2 -run-pass=copies %s -o - | rmir check --accept=tested -mtriple=aarch64 %s -\n";
    assert!(test.starts_with(run) && test.contains("+crc"), "{test}");
    for gone in ["undef", "other", "private.c", "MADD", "EOR", "bb.1"] {
        assert!(!test.contains(gone), "{test}");
    }
    assert_guards(&sandbox, "copies");
}

#[test]
fn a_physical_register_that_loses_its_definition_becomes_a_live_in() {
    let sandbox = with_passes(&[("last", MISCOMPILES)]);
    let body =
        "  bb.0:\n    liveins: $w0, $w1\n    $w8 = EORWrr $w0, killed $w1\n    $w9 = ANDWrr $w0, $w8\n  bb.1:
    liveins: $w8, $w9\n    $w0 = SUBWrr $w8, $w9\n    RET_ReallyLR implicit $w0\n";
    sandbox.write("isel.mir", &format!("{}body: |\n{body}...\n", MIR.rsplit_once("body:").unwrap().0));
    assert_eq!(bisect(&sandbox).status, 1);
    let test = sandbox.read("test.mir");
    let body: Vec<&str> = test.split("body:").nth(1).unwrap().lines().skip(1).map(str::trim).collect();
    assert_eq!(
        body,
        ["bb.0:", "liveins: $w8, $w9", "", "$w0 = SUBWrr $w8, $w9", "RET_ReallyLR implicit $w0", "..."]
    );
}

#[rstest]
#[case::a_second_instance("copies,1", "copies,1", "-start-before=copies,1 -stop-after=copies,1 ")]
#[case::the_rewriter_needs_its_allocator(
    "virtregrewriter",
    "virtregrewriter",
    "-run-pass=greedy,virtregrewriter "
)]
#[case::an_inserted_pass("attached", "host", "-start-before=host -stop-after=host ")]
#[case::an_unregistered_pass("lazy", "lazy", "-start-after=middle -stop-before=greedy ")]
fn isolates(#[case] faulty: &str, #[case] named: &str, #[case] flags: &str) {
    let sandbox = with_passes(&[(faulty, MISCOMPILES)]);

    let ran = bisect(&sandbox);
    assert_ends(&ran, 1, &format!("refuted: {named} is refuted on `work`"));
    assert_eq!(ran.stdout.contains("llc runs attached as part of host"), faulty == "attached", "{ran:?}");
    assert!(sandbox.read("test.mir").contains(flags), "{}", sandbox.read("test.mir"));
    assert_guards(&sandbox, faulty);
}

#[test]
fn says_which_earlier_passes_are_not_proven() {
    let ran = bisect(&with_passes(&[("first", ADDS_A_SLOT), ("last", MISCOMPILES)]));
    assert_ends(&ran, 1, "refuted: last is refuted on `work`");
    assert!(ran.stdout.contains("Not proven: first (tested)\n"), "{ran:?}");
}

#[rstest]
#[case(COMMUTES, "", 0, "proven: no fault in the passes that were checked")]
#[case(ADDS_A_SLOT, "", 3, "tested: no fault found; there is no proof for first")]
#[case(ADDS_A_SLOT, "--accept tested", 0, "tested: no fault found; there is no proof for first")]
#[case(
    "sed 's/= SUBWrr/= nsw SUBWrr/'",
    "",
    3,
    "undecided: no fault found; the remaining suspects are first"
)]
#[case("sed s/SUBWrr/UNHEARD/", "", 2, "undecided: no fault found; the remaining suspects are first")]
fn without_a_fault_the_output_is_left_alone(
    #[case] script: &str,
    #[case] flags: &str,
    #[case] status: i32,
    #[case] ending: &str,
) {
    let sandbox = with_passes(&[("first", script)]);
    sandbox.write("test.mir", "kept");
    assert_ends(&sandbox.rmir(&format!("bisect --llc ./llc in.ll -o test.mir {flags}")), status, ending);
    assert_eq!(sandbox.read("test.mir"), "kept");
}

#[test]
fn does_not_stop_at_each_pass_of_a_stretch_that_changes_nothing() {
    let sandbox = with_passes(&[]);
    assert_eq!(bisect(&sandbox).status, 0);
    let log = sandbox.read("runs.log");
    assert!(log.contains("-stop-after=last") && !log.contains("=first") && !log.contains("=copies"), "{log}");
}

#[rstest]
#[case("copies", CRASHES, "llc crashes in copies")]
#[case("emit", CRASHES, "llc crashes in code emission")]
#[case(
    "copies",
    r#"tee seen.$$; if [ "$VERIFIES" ] && grep -q EORWrr seen.$$; then
       printf '*** Bad machine code: No ***\n- function:    work\n' >&2; exit 1; fi"#,
    "the verifier fails after copies on `work`"
)]
fn shrinks_a_breakdown(#[case] pass: &str, #[case] script: &str, #[case] headline: &str) {
    let sandbox = with_passes(&[(pass, script)]);
    assert_ends(&bisect(&sandbox), 1, &format!("refuted: {headline}"));
    let test = sandbox.read("test.mir");
    assert!(test.contains("EORWrr") && !test.contains("SUBWrr") && !test.contains("undef"), "{test}");
    assert_guards(&sandbox, pass);
}

#[test]
fn output_that_fails_the_verifier_is_not_blamed_on_the_next_pass() {
    let refuses =
        "tee seen.$$; if grep -q nsw seen.$$; then echo '*** Bad machine code: No ***' >&2; exit 1; fi";
    let sandbox =
        with_passes(&[("first", "sed 's/= SUBWrr/= nsw SUBWrr/'"), ("read", refuses), ("copies", refuses)]);
    assert_ends(&bisect(&sandbox), 1, "refuted: the verifier fails after first");
    assert_guards(&sandbox, "first");
}

#[test]
fn does_not_drift_to_another_crash() {
    let script = "tee seen.$$; grep -q MADD seen.$$ && echo 'Assertion one' >&2 || echo 'Assertion two' >&2; kill -KILL $$";
    let sandbox = with_passes(&[("first", script)]);
    assert_eq!(bisect(&sandbox).status, 1);
    assert!(sandbox.read("test.mir").contains("MADD"));
}

#[test]
fn that_llc_cannot_read_its_own_mir_is_no_fault() {
    for (script, status) in [(COMMUTES, 0), (MISCOMPILES, 1)] {
        let sandbox = with_passes(&[("first", script)]);
        let refusal =
            "case \"$*\" in *.mir*) echo '*** Bad machine code: No ***' >&2; exit 1 ;; esac\npasses=";
        sandbox.write("llc", &sandbox.read("llc").replacen("passes=", refusal, 1));
        let ran = bisect(&sandbox);
        assert_eq!((ran.status, ran.stdout.contains("No test is written")), (status, status == 1), "{ran:?}");
        assert!(!sandbox.path("test.mir").exists());
    }
}

#[rstest]
#[case("exec sleep 100", "--timeout 2", "trouble: llc does not finish in copies")]
#[case("echo 'error: out of registers' >&2; exit 1", "", "trouble: llc reports an error in copies")]
fn a_hang_or_an_orderly_error_is_trouble(#[case] script: &str, #[case] flags: &str, #[case] ending: &str) {
    let sandbox = with_passes(&[("copies", script)]);
    assert_ends(&sandbox.rmir(&format!("bisect --llc ./llc in.ll -o test.mir {flags}")), 2, ending);
    assert!(!sandbox.path("test.mir").exists());
}

#[rstest]
#[case("-start-before copies", 1)]
#[case("-start-after=copies", 0)]
#[case("-start-before=first -stop-before=copies", 0)]
#[case("-run-pass=last,copies", 1)]
fn takes_mir_and_prints_the_test_if_it_has_no_file(#[case] flags: &str, #[case] status: i32) {
    let ran =
        with_passes(&[("copies", MISCOMPILES)]).rmir(&format!("bisect --llc ./llc isel.mir -- {flags}"));
    assert_eq!(
        (ran.status, ran.stdout.contains("# RUN: llc -run-pass=copies ")),
        (status, status == 1),
        "{ran:?}"
    );
    assert!(!ran.stdout.contains("instruction selection"));
}

#[test]
fn a_test_on_standard_output_has_it_to_itself() {
    let ran = with_passes(&[("copies", MISCOMPILES)]).rmir("bisect --llc ./llc in.ll -o -");
    assert!(ran.stdout.starts_with("# RUN:") && ran.stdout.ends_with("...\n"), "{ran:?}");
    assert!(ran.stderr.ends_with("refuted: copies is refuted on `work`\n"), "{ran:?}");
}

#[rstest]
#[case("--llc ./llc isel.mir", "isel.mir is MIR, so say where llc starts")]
#[case("--llc ./llc isel.mir -- -start-before=frist", "with these flags, llc runs no machine pass `frist`")]
#[case("--llc ./llc in.ll -o in.ll", "-o in.ll would replace the input")]
#[case("--llc ./llc in.ll -- -o x.s", "llc's output is not kept")]
#[case("--llc ./llc in.ll -- -run-pass=first", "-run-pass needs MIR")]
#[case("--llc ./absent in.ll", "cannot run ./absent")]
#[case("--llc true in.ll", "true lists no machine passes")]
fn refuses(#[case] arguments: &str, #[case] message: &str) {
    with_passes(&[]).rmir(&format!("bisect {arguments}")).assert_trouble(&format!("rmir: error: {message}"));
}
