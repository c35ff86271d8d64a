//! The example that hoists loop invariants.

use rstest::rstest;

use crate::extra_passes::run_on;

// The example's `main` is not called here.
#[allow(dead_code)]
#[path = "../../examples/hoist_invariants.rs"]
mod example;

const LOOP: &str = "\
# RUN: llc -mtriple=riscv64
---
name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 16 }
body: |
  bb.0:
    liveins: $x10
    %0:gpr = COPY $x10
  bb.1:
    %1:gpr = PHI %0, %bb.0, %3, %bb.1
    %2:gpr = CANDIDATE
    %3:gpr = SUB %1, %2
    SD %3, %stack.0, 0 :: (store (s64) into %stack.0)
    BNE %3, $x0, %bb.1
  bb.2:
    PseudoRET
...
";

#[rstest]
#[case::invariant("MUL %0, %0", "", true)]
#[case::changes_in_the_loop("MUL %0, %1", "", false)]
#[case::load_of_other_memory("LD %stack.0, 8 :: (load (s64) from %stack.0 + 8)", "", true)]
#[case::load_when_turned_off(
    "LD %stack.0, 8 :: (load (s64) from %stack.0 + 8)",
    " -hoist-invariant-loads=0",
    false
)]
#[case::load_of_what_is_stored("LD %stack.0, 0 :: (dereferenceable load (s64) from %stack.0)", "", false)]
#[case::volatile_load("LD %stack.0, 8 :: (volatile load (s64) from %stack.0 + 8)", "", false)]
fn hoists_only_what_is_invariant(#[case] candidate: &str, #[case] flags: &str, #[case] is_hoisted: bool) {
    let input = LOOP.replace("CANDIDATE", candidate);
    let line = format!("-run-pass=hoist-invariants -verify-machineinstrs{flags}");
    let ran = run_on(&input, &[example::HOIST], &line);
    assert_eq!(ran.status, 0, "{ran:?}");
    let (preheader, _) = ran.stdout.split_once("bb.1:").unwrap();
    assert_eq!(preheader.contains(candidate.split(' ').next().unwrap()), is_hoisted, "{}", ran.stdout);
}
