//! LLVM IR as the input of `rllc` and `rmir run`.

use super::Sandbox;

const SUM: &str = include_str!("../../../examples/sum.ll");
const THROWS: &str = "define void @throws() personality ptr null {
  invoke void null() to label %out unwind label %pad
pad:
  %e = landingpad i8 cleanup
  br label %out
out:
  ret void
}
";

#[test]
fn passes_follow_the_translation_and_its_output_is_mir() {
    let sandbox = Sandbox::with(&[("sum.ll", SUM)]);
    let result = sandbox.shell("rllc -run-pass=irtranslator,machine-cse sum.ll -o sum.mir; rmir run sum.mir --args 4; rmir run sum.ll --args 4");
    assert_eq!(result, "result: 30 (0x1e)\n".repeat(2));
    let again = sandbox.shell("rllc -run-pass=irtranslator,machine-cse - < sum.mir");
    assert_eq!(again, sandbox.read("sum.mir"));
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same() {
    let saved = format!("\u{feff}\r\n   {}", SUM.trim_end().replace('\n', "\r\n"));
    let sandbox = Sandbox::with(&[("clean.ll", SUM), ("saved.txt", &saved)]);
    let [clean, saved] =
        ["clean.ll", "saved.txt"].map(|name| sandbox.shell(&format!("rllc -run-pass=irtranslator {name}")));
    assert_eq!(clean, saved);
}

#[test]
fn the_other_functions_go_on_but_no_file_is_replaced() {
    let sandbox = Sandbox::with(&[("both.ll", &format!("{THROWS}{SUM}")), ("out.mir", "kept")]);
    let printed = sandbox.shell("rllc -run-pass=irtranslator both.ll 2> errors || echo failed; ! rllc -run-pass=irtranslator both.ll -o out.mir");
    assert!(printed.contains("name:            sum") && printed.ends_with("...\nfailed\n"), "{printed}");
    assert!(
        sandbox.read("errors").starts_with("both.ll:2:3: error: rllc does not translate exception handling")
    );
    assert_eq!(sandbox.read("out.mir"), "kept");

    let ran = sandbox.rmir("run both.ll --function sum --args 2");
    assert!(
        ran.status == 0
            && ran.stdout == "result: 5 (0x5)\n"
            && ran.stderr.starts_with("both.ll:2:3: warning:")
    );
    sandbox
        .rmir("run both.ll --function throws")
        .assert_trouble("both.ll:2:3: error: rllc does not translate");
}

#[test]
fn a_run_reports_the_line_of_the_ir() {
    let sandbox =
        Sandbox::with(&[("a.ll", "define i32 @f(i32 %a) {\n  %r = udiv i32 1, %a\n  ret i32 %r\n}\n")]);
    sandbox.rmir("run a.ll --args 0").assert_trouble("rmir: error: a.ll has no `target triple`");
    let ran = sandbox.rmir("run -mtriple=riscv64 a.ll --args 0");
    assert!(
        ran.status == 1 && ran.stderr.starts_with("a.ll:2:8: error: a division by zero"),
        "{}",
        ran.stderr
    );
}

#[test]
fn the_translator_comes_first_and_needs_ir() {
    let sandbox = Sandbox::with(&[("sum.ll", SUM), ("bare.mir", "name: f\n")]);
    let messages = sandbox.shell("! rllc -run-pass=machine-cse,irtranslator sum.ll 2>&1; ! rllc -mtriple=aarch64 -run-pass=irtranslator bare.mir 2>&1");
    assert!(
        messages.contains("can only be the first pass") && messages.contains("has no LLVM IR to translate"),
        "{messages}"
    );
}
