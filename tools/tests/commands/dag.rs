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

#[test]
fn edges_that_follow_from_others_are_left_out_of_a_dense_graph() {
    const STORES: u64 = 100;
    let objects: String = (0..STORES).map(|id| format!("  - {{ id: {id}, size: 8 }}\n")).collect();
    let store = |id| format!("    STRXui $x0, %stack.{id}, 0 :: (store (s64) into %stack.{id})\n");
    let stores: String = (0..STORES).map(store).collect();
    let sandbox =
        Sandbox::with(&[("a.mir", &format!("name: f\nstack:\n{objects}body: |\n  bb.0:\n{stores}"))]);
    let [thin, all] = ["", "--all-edges"]
        .map(|flag| sandbox.rmir(&format!("dag -mtriple=aarch64 --json {flag} a.mir")).json());
    let [shown, every] = [&thin, &all].map(|graph| graph["edges"].as_array().unwrap());
    assert!(every.len() as u64 >= STORES * (STORES - 1) / 2 && (shown.len() as u64) < 4 * STORES);
    assert_eq!(thin["implied_edges"], every.len() - shown.len());
    assert!((1..STORES).all(|to| shown.iter().any(|edge| edge["from"] == to - 1 && edge["to"] == to)));
    assert_eq!((&thin["nodes"], &thin["critical_path"]), (&all["nodes"], &all["critical_path"]));
}
