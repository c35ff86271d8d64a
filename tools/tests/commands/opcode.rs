//! `rmir opcode`.

use rstest::rstest;
use serde_json::{Value, json};

use crate::Sandbox;

fn described(flags: &str) -> Vec<Value> {
    let ran = Sandbox::with(&[]).rmir(&format!("opcode --json {flags}"));
    assert_eq!(ran.status, 0, "{ran:?}");
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn prints_an_opcodes_facts() {
    let text = Sandbox::with(&[]).rmir("opcode -mtriple=x86_64 -mcpu=skylake ADD32rm").stdout;
    for row in [
        "ADD32rm\n  operands      0: def gr32\n                1: gr32 tied to 0\n",
        "implicit defs $eflags\n",
        "6 cycles on skylake\n",
    ] {
        assert!(text.contains(row), "{text}");
    }
    let json = &described("-mtriple=x86_64 -mcpu=skylake ADD32rm")[0];
    assert_eq!(
        json["operands"][1],
        json!({ "name": null, "def": false, "kind": "register", "class": "gr32", "type_index": null, "tied_to": 0, "early_clobber": false })
    );
    assert_eq!(
        [&json["flags"], &json["latency"], &json["assembly"]],
        [&json!(["mayLoad"]), &json!(6), &json!(["addl <2..6>, %<0,1>"])]
    );
}

#[rstest]
#[case("aarch64 madd", "MADDXrrr", "MSUBXrrr")]
#[case("aarch64 mul", "MADDXrrr", "SMULHrr")]
#[case("aarch64 ldrxui", "LDRXui", "LDRWui")]
#[case("aarch64 '^LDR.ui$'", "LDRWui", "LDRBBui")]
#[case("aarch64 B", "B", "BL")]
#[case("x86_64 addq", "ADD64rr", "ADD32rr")]
#[case("x86_64 add", "ADD32rr", "ADDPSrr")]
#[case("amdgcn -mcpu=gfx900 s_load_dword", "S_LOAD_DWORD_IMM", "S_LOAD_DWORDX2_IMM")]
fn finds_by_name_mnemonic_or_pattern(#[case] query: &str, #[case] wanted: &str, #[case] unwanted: &str) {
    let found = described(&format!("-mtriple={query}"));
    let has = |name| found.iter().any(|opcode| opcode["name"] == name);
    assert!(
        has(wanted) && !has(unwanted),
        "{:?}",
        Vec::from_iter(found.iter().map(|opcode| &opcode["name"]))
    );
}

#[test]
fn a_latency_that_the_model_lacks_is_not_made_up() {
    assert_eq!(described("-mtriple=riscv64 LW")[0]["latency"], Value::Null);
    assert_eq!(described("-mtriple=riscv64 -mcpu=sifive-u74 LW")[0]["latency"], 3);
}

#[rstest]
fn describes_every_opcode_of_a_model_with_itineraries(
    #[values("hexagon", "powerpc -mcpu=e500mc", "lanai -mcpu=v11")] target: &str,
) {
    assert!(
        described(&format!("-mtriple={target} ."))
            .iter()
            .any(|opcode| opcode["latency"].as_u64() > Some(1)
                || opcode["operand_cycles"][0].as_u64() > Some(1))
    );
}

#[test]
fn says_what_is_wrong() {
    let sandbox = Sandbox::with(&[]);
    let ran = sandbox.rmir("opcode -mtriple=aarch64 LDRXuj");
    assert!(ran.status == 1 && ran.stderr.contains("did you mean `LDRXui`?"), "{ran:?}");
    sandbox.rmir("opcode LDRXui").assert_trouble("rmir: error: name the target with -mtriple");
    sandbox.rmir("opcode -mtriple=aarch64 (").assert_trouble("rmir: error: `(` is no regular expression");
}
