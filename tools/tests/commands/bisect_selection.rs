//! `rmir bisect` on a fault in or before instruction selection.

use rstest::rstest;

use crate::bisect::{assert_ends, has_row, with_passes};
use crate::{Ran, Sandbox};

const IR: &str = r#"; RUN: false
source_filename = "private.c"
target triple = "aarch64"

@unused = global i32 0

define i32 @other(i32 %a) {
  ret i32 %a
}

define i32 @work(i32 %0, i32 %1, ptr %2) {
  %4 = load i32, ptr %2, !noundef !0
  switch i32 %4, label %9 [
    i32 1, label %5
    i32 2, label %7
  ]
5:
  %6 = mul i32 %0, %1
  br label %9
7:
  %8 = sub i32 %0, %4
  store i32 %1, ptr %2
  br label %9
9:
  %10 = phi i32 [ %6, %5 ], [ %8, %7 ], [ 0, %3 ]
  %11 = xor i32 %10, %1
  ret i32 %11
}

!0 = !{}
"#;

/// An llc whose selection is the translator, followed by a script.
fn selecting(script: &str) -> Sandbox {
    let sandbox = with_passes(&[("finalize-isel", script)]);
    std::fs::remove_file(sandbox.path("isel.mir")).unwrap();
    sandbox.write("in.ll", IR);
    sandbox
}

fn bisect(sandbox: &Sandbox, test: &str) -> Ran {
    sandbox.rmir(&format!("bisect --llc ./llc in.ll -o {test} -- -mtriple aarch64"))
}

#[rstest]
#[case("sed s/G_SUB/G_ADD/", "test.ll", "instruction selection is refuted on `work`")]
#[case("sed s/G_SUB/G_ADD/", "test.mir", "instruction selection is refuted on `work`")]
#[case(
    "tee seen.$$; if grep -q G_SUB seen.$$; then kill -KILL $$; fi",
    "test.ll",
    "llc crashes in or before instruction selection"
)]
fn shrinks_the_ir(#[case] script: &str, #[case] name: &str, #[case] headline: &str) {
    let sandbox = selecting(script);
    let ran = bisect(&sandbox, name);
    assert_ends(&ran, 1, &format!("refuted: {headline}"));
    assert!(!ran.stdout.contains("IR pass"), "{ran:?}");
    let test = sandbox.read(name);
    assert!(test.starts_with("; RUN: llc -mtriple=aarch64 ") && test.contains("sub i32 %v"), "{test}");
    for gone in
        ["false", "private", "unused", "other", "mul", "switch", "phi", "xor", "store", "undef", "poison"]
    {
        assert!(!test.contains(gone), "{test}");
    }
    let run = || sandbox.rmir(&format!("test --llc ./llc {name}"));
    assert_eq!(run().status, 1, "{:?}", run());
    sandbox.write("finalize-isel.sh", "cat");
    run().assert_one_passed();
}

#[test]
fn says_if_the_embedded_ir_has_the_fault_too() {
    let ran = bisect(&selecting("sed 's/G_SUB/G_ADD/; s/= sub /= add /'"), "test.ll");
    assert!(ran.status == 1 && ran.stdout.contains("likely to be in an IR pass"), "{ran:?}");
}

#[test]
fn a_right_selection_is_tested() {
    let ran = bisect(&selecting("cat"), "test.ll");
    assert_ends(&ran, 3, "tested: no fault found; there is no proof for instruction selection");
    assert!(has_row(&ran, "instruction selection tested other, work"), "{ran:?}");
}
