//! `rmir check`, on a file in which llc has sunk, folded, coalesced, split an edge and inverted a branch.

use rstest::rstest;

use crate::{Ran, Sandbox};

const BEFORE: &str = include_str!("check/before.mir");
const SUNK: &str = include_str!("check/sunk.mir");

fn check(before: &str, after: &str) -> Ran {
    Sandbox::with(&[("a.mir", before), ("b.mir", after)]).rmir("check a.mir b.mir")
}

/// The first load, moved on from before the loop to after it.
fn past_the_loop() -> String {
    let load = "    %13:gpr64 = LDRXui %7, 0 :: (load (s64) from %ir.p)\n";
    SUNK.replace(load, "").replace("  bb.3.after:\n", &format!("  bb.3.after:\n{load}"))
}

#[test]
fn proves_the_work_of_llc() {
    let ran = check(BEFORE, SUNK);
    assert_eq!(
        (ran.status, ran.stdout.as_str()),
        (0, "proven: 1 proven, 0 refuted, 0 undecided, by function\n")
    );
}

#[test]
fn takes_alias_facts_from_the_earlier_file() {
    assert_eq!(check(BEFORE, &past_the_loop()).status, 0);
    let ran = check(&BEFORE.replace(" noalias", ""), &past_the_loop());
    assert_eq!(ran.status, 1, "{ran:?}");
    let line = |text: &str, part| 1 + text.lines().position(|line| line.contains(part)).unwrap();
    for expected in [
        format!(
            "a.mir:{}:5: error: refuted in `pick`: LDRXui has moved across STRXroX, and the two may alias",
            line(BEFORE, "= LDRXui %7")
        ),
        format!("b.mir:{}:5: note: and now stands here", line(&past_the_loop(), "= LDRXui %7")),
        format!("a.mir:{}:5: note: on the other side of this", line(BEFORE, "STRXroX")),
    ] {
        assert!(ran.stdout.contains(&expected), "no {expected} in {}", ran.stdout);
    }
}

#[rstest]
#[case::branch_not_inverted("CBNZX", "CBZX", 3)]
#[case::wrong_fold("LDRXroW %7, %9, 1, 1", "LDRXroW %7, %9, 0, 1", 3)]
#[case::wrong_coalescing("STRXroX %14", "STRXroX %13", 3)]
#[case::not_mir("CBNZX", "CBNZY", 2)]
fn proves_no_spoiled_copy(#[case] old: &str, #[case] new: &str, #[case] status: i32) {
    let ran = check(BEFORE, &SUNK.replace(old, new));
    assert_eq!(ran.status, status, "{ran:?}");
}

#[test]
fn a_lost_function_is_undecided() {
    let ran = check(BEFORE, &SUNK[..SUNK.find("---\nname").unwrap()]);
    assert!(ran.status == 3 && ran.stdout.contains("the other file has no such function"), "{ran:?}");
}
