use crate::Sandbox;

fn function(first: &str, second: &str) -> String {
    format!(
        "name: f\nbody: |\n  bb.0:\n    $rcx = MOV64ri32 1\n    {first}\n  bb.4:\n    {second}\n    $rsi = MOV64ri32 2\n  bb.5:\n    RET64\n"
    )
}

/// A multiplication that feeds itself moves from one block to the next.
fn moved() -> Sandbox {
    let square = "$rax = IMUL64rr $rax, $rax, implicit-def $eflags";
    Sandbox::with(&[("old/f.mir", &function(square, "")), ("new/f.mir", &function("", square))])
}

#[rstest::rstest]
#[case("")]
#[case("--stat")]
#[case("--markdown")]
#[case("--html")]
fn each_changed_block_has_its_estimates(#[case] format: &str) {
    let ran =
        moved().rmir(&format!("diff --cycles -mtriple=x86_64 -mcpu=skylake {format} old/f.mir new/f.mir"));
    assert_eq!(ran.status, 1, "{ran:?}");
    assert!(ran.stdout.contains("bb.0 on skylake: 6 → 4 cycles once, 3.03 → 0.28 an iteration"), "{ran:?}");
    assert!(ran.stdout.contains("bb.4 on skylake: 4 → 6 cycles once, 0.28 → 3.03 an iteration"), "{ran:?}");
    assert!(!ran.stdout.contains("bb.5 on"), "{ran:?}");
}

#[test]
fn json_has_the_figures() {
    let report = moved().rmir("diff --cycles -mtriple=x86_64 -mcpu=skylake --json old new").json();
    let first = &report["files"][0]["sections"][0]["cycles"][0];
    assert_eq!((first["old"]["once"].as_u64(), first["new"]["once"].as_u64()), (Some(6), Some(4)));
}

#[test]
fn code_that_cannot_be_simulated_is_trouble_for_a_file_and_a_notice_in_a_folder() {
    let of_files = moved().rmir("diff --cycles -mtriple=riscv64 old/f.mir new/f.mir");
    assert!(of_files.status == 2 && of_files.stderr.contains("f.mir:4:5: error"), "{of_files:?}");
    let of_folders = moved().rmir("diff --cycles -mtriple=riscv64 old new");
    assert!(of_folders.status == 1 && of_folders.stdout.contains("no cycle estimates"), "{of_folders:?}");
}
