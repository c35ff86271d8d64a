use crate::Sandbox;

fn sandbox() -> Sandbox {
    let blocks = "  bb.7:\n    %0:gpr = ADDI $x0, 1\n    %1:gpr = ADDI %0, 1\n  bb.0:\n    %2:gpr = XORI %1, 2\n    %3:gpr = XORI %2, 2\n";
    Sandbox::with(&[("a.mir", &format!("name: work\nbody: |\n{blocks}"))])
}

#[rstest::rstest]
#[case(7, "ADDI")]
#[case(0, "XORI")]
fn a_block_is_known_by_its_label(#[case] block: u32, #[case] opcode: &str) {
    let graph = sandbox().rmir(&format!("dag -mtriple=riscv64 --json --block {block} a.mir")).json();
    assert_eq!(graph["block"], block);
    assert!(graph["nodes"][0]["instruction"].as_str().unwrap().contains(opcode), "{graph}");
}

#[test]
fn a_mistyped_function_gets_advice() {
    let ran = sandbox().rmir("dag -mtriple=riscv64 --function wrok a.mir");
    ran.assert_trouble("rmir: error: a.mir has no function `wrok`; did you mean `work`?");
}

#[test]
fn a_warning_names_rmir() {
    let ran = sandbox().rmir("dag -mtriple=riscv64 -mattr=+unheard-of a.mir");
    assert!(ran.stderr.starts_with("rmir: warning: riscv has no feature"), "{ran:?}");
}
