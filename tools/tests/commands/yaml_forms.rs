//! Every way of writing one function in YAML gives the result of the usual way.

use rstest::rstest;

use crate::Sandbox;

const USUAL: &str = "---
name: f
tracksRegLiveness: true
registers:
  - { id: 8, class: gpr }
stack:
  - { id: 0, size: 8, offset: -16, alignment: 16 }
body: |
  bb.0:
    %8 = ADDI %stack.0, 1
    PseudoRET implicit %8
...
";
const BODY: &str = "body: |\n  bb.0:\n    %8 = ADDI %stack.0, 1\n    PseudoRET implicit %8\n";
const QUOTED_BODY: &str = r#"body: "bb.0:\n  %8 = ADDI %stack.0, 1\n  PseudoRET implicit %8\n" # note
"#;
const IN_BRACES: &str = r#"--- {"name": "f", tracksRegLiveness: true, # note
  registers: [{id: 8, class: gpr}], stack: [{id: 0, size: 8, offset: -16, alignment: 16}],
  "body": "bb.0:\n  %8 = ADDI %stack.0, 1\n  PseudoRET implicit %8"}
"#;

#[rstest]
#[case::quoted_key("body:", "\"body\":")]
#[case::single_quoted_key("body:", "'body' :")]
#[case::tagged_body("body: |", "body: &code !!str |+")]
#[case::folded_body("body: |", "body: >")]
#[case::bar_on_the_next_line("body: |", "body:\n |")]
#[case::explicit_key("body: |", "? body\n: |")]
#[case::quoted_body(BODY, QUOTED_BODY)]
#[case::single_quoted_body(BODY, "body: 'bb.0:\n\n  %8 = ADDI %stack.0, 1\n\n  PseudoRET\n  implicit %8'\n")]
#[case::in_braces(USUAL, IN_BRACES)]
#[case::tags("---\nname: f", "--- !function\nname: !text f")]
#[case::escaped_name("name: f", "name: \"\\x66\"")]
#[case::nulls("name: f", "name: f\nliveins: ~\nconstants: Null\n\"fixedStack\": null\njumpTable: ~")]
#[case::octal("size: 8, offset: -16", "size: 010, offset: -020")]
#[case::other_bases("size: 8, offset: -16", "size: 0b1000, offset: -0X10")]
#[case::octal_id("id: 8, class: gpr }", "id: 010, class: gpr, preferred-register: '', flags: [  ] }")]
#[case::decimal_alignment("alignment: 16", "alignment: 016")]
#[case::truth("Liveness: true", "Liveness: yes")]
fn it_is_read_compared_and_formatted_alike(#[case] usual: &str, #[case] other: &str) {
    assert!(USUAL.contains(usual));
    let sandbox = Sandbox::with(&[("usual.mir", USUAL), ("other.mir", &USUAL.replace(usual, other))]);
    let printed = |name: &str| sandbox.shell(&format!("rllc -mtriple=riscv64 -run-pass=none {name}.mir"));
    sandbox.shell("rmir diff usual.mir other.mir >&2; rmir fmt --renumber --simplify other.mir > tidy.mir");
    assert_eq!([printed("other"), printed("tidy")], [printed("usual"), printed("usual")]);
    assert_eq!(sandbox.read("tidy.mir").contains("# note"), other.contains("# note"));
    sandbox.write("usual.mir", &USUAL.replace("0, 1", "0, 2"));
    assert_eq!(sandbox.rmir("diff usual.mir other.mir").status, 1);
}

#[rstest]
#[case::escapes(r#"&"a\5Cb""#, r#"&"a\\b""#, 0)]
#[case::needless_quotes(r#"&"\61b""#, "&ab", 0)]
#[case::global(r#"@"\61b""#, "@ab", 0)]
#[case::mc_symbol(r#"<mcsymbol ".La">"#, "<mcsymbol .La>", 0)]
#[case::other_byte(r#"&"a\5Cb""#, r#"&"a\5Db""#, 1)]
#[case::bytes_that_are_not_text(r#"&"\FE""#, r#"&"\FF""#, 1)]
#[case::slot_and_name(r#"@"0""#, "@0", 1)]
fn diff_compares_symbols_by_their_bytes(#[case] old: &str, #[case] new: &str, #[case] status: i32) {
    let [old, new] = [old, new].map(|symbol| format!("name: f\nbody: |\n  bb.0:\n    BL {symbol}\n"));
    assert_eq!(Sandbox::with(&[("old", &old), ("new", &new)]).rmir("diff old new").status, status);
}

#[test]
fn an_octal_size_differs_from_the_decimal_one() {
    let [old, new] = ["size: 010", "size: 10"].map(|size| USUAL.replace("size: 8", size));
    assert_eq!(Sandbox::with(&[("old", &old), ("new", &new)]).rmir("diff old new").status, 1);
}

#[rstest]
fn a_fault_in_a_quoted_body_is_placed_at_the_body(
    #[values("rmir fmt", "rmir cfg", "rllc -mtriple=riscv64 -run-pass=none")] command: &str,
) {
    let text = USUAL.replace(BODY, &QUOTED_BODY.replace("= ADDI", "= = ADDI"));
    let said = Sandbox::with(&[("a.mir", &text)]).shell(&format!("! {command} a.mir 2>&1"));
    assert!(said.starts_with("a.mir:8:"), "{said}");
}

#[test]
fn in_a_check_line_the_spelling_of_a_symbol_counts() {
    let [old, new] =
        [r#"&"ab""#, "&ab"].map(|symbol| format!("# RUN: llc | FileCheck %s\n{USUAL}# CHECK: BL {symbol}\n"));
    assert_eq!(Sandbox::with(&[("old", &old), ("new", &new)]).rmir("diff old new").status, 1);
}
