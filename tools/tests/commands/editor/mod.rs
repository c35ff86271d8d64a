//! `rmir lsp`, driven through the protocol.

mod actions;
mod assistance;
mod client;
mod diagnostics;
mod navigation;
mod protocol;

use client::Editor;

/// A function with a loop, and one of every kind of name.
const SUM: &str = "--- |
  target triple = \"aarch64\"
  @total = global i64 0
  define i64 @sum(ptr %p) {
  entry:
    %slot = alloca i64
    br label %loop
  loop:
    %v = load i64, ptr %p ; not %slot
    br label %loop
  }
  define void @other(ptr %p) {
    store i64 0, ptr @total
    ret void
  }
...
---
name: sum
tracksRegLiveness: true
registers:
  - { id: 0, class: gpr64common }
  - { id: 1, class: gpr64 }
stack:
  - { id: 0, name: slot, size: 8, alignment: 8 }
constants:
  - { id: 0, value: 'double 1.0', alignment: 8 }
body: |
  bb.0.entry:
    liveins: $x0
    %0:gpr64common = COPY $x0
    %2:gpr64common = ADRP target-flags(aarch64-page) %const.0
    %3:gpr64common = ADRP target-flags(aarch64-page) @total
    %4:gpr32 = COPY %0.sub_32

  bb.1.loop:
    successors: %bb.1(0x60000000), %bb.2(0x20000000)
    %1 = LDRXui %0, 2 :: (load (s64) from %ir.p) ; not %0
    STRXui %1, %stack.0.slot, 0
    CBNZX %1, %bb.1.loop

  bb.2:
    $x0 = COPY %1
    RET_ReallyLR implicit $x0
...
---
name: other
body: |
  bb.0:
    %0:gpr64 = COPY $x1
    BL @sum, csr_aarch64_aapcs, implicit-def $lr, implicit $sp
    RET_ReallyLR
...
";

/// It has no IR, and its RUN line names the target.
const SMALL: &str = "# RUN: llc -mtriple=aarch64 -run-pass=none %s -o - | FileCheck %s
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x0
    %5:gpr64 = COPY $x0
    %7:gpr64 = ADDXrr %5, %5
    B %bb.4
  bb.4:
    $x0 = COPY %7
    RET_ReallyLR implicit $x0
...
";

const NO_FAULTS: [&str; 0] = [];

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    for part in parts {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
}
