//! `rmir mca` on assembly.

use std::collections::BTreeMap;

use rllc_targets::FactsText;
use rstest::rstest;

use crate::Sandbox;

const MCA: &str = "mca -mtriple=x86_64 -mcpu=haswell";
const TWO_LOOPS: &str = ".globl f\nf:\n.Louter: nop\n.Linner: imulq %rax, %rax\njne .Linner\njne .Louter\nret
.globl g\ng: decl %edi\njne g\nret\n";

fn report(flags: &str, text: &str) -> String {
    let ran = Sandbox::with(&[("a.s", text)]).rmir(&format!("{MCA} a.s {flags}"));
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    ran.stdout
}

fn headings(report: &str) -> Vec<&str> {
    report.lines().filter(|line| line.contains("Code Region")).collect()
}

#[test]
fn a_comment_that_quotes_a_dump_does_not_make_assembly_a_log() {
    let code = "imulq %rax, %rax\n";
    assert_eq!(report("", &format!("# Machine code for function f: IsSSA\n{code}")), report("", code));
}

#[rstest]
#[case::plain("imulq %rax, %rax\n")]
#[case::byte_order_mark_and_windows_line_ends("\u{feff}# A square.\r\nIMULQ %RAX,%RAX\r\n")]
#[case::a_label_like_a_key("body:\n\timulq %rax, %rax")]
fn standard_input_is_recognised(#[case] text: &str) {
    let ran = Sandbox::with(&[("in", text)]).shell(&format!("rmir {MCA} < in"));
    assert!(ran.starts_with("Iterations:        100\nInstructions:      100\nTotal Cycles:      303\n"));
    assert!(ran.contains("imulq\t%rax, %rax\n"));
}

#[test]
fn marked_regions_have_headings_and_empty_ones_are_left_out() {
    let text =
        "# LLVM-MCA-BEGIN\nnop\n# LLVM-MCA-END\n# LLVM-MCA-BEGIN a\n# LLVM-MCA-END\n# LLVM-MCA-BEGIN b\nnop";
    assert_eq!(headings(&report("", text)), ["[0] Code Region", "[1] Code Region - b"]);
}

#[test]
fn loops_are_named_by_function_and_label() {
    let expected = ["[0] Code Region - f:loop .Linner", "[1] Code Region - g:loop g"];
    assert_eq!(headings(&report("--loops", TWO_LOOPS)), expected);
    assert!(report("--function g", TWO_LOOPS).contains("Instructions:      300\n"));
}

#[rstest]
#[case("-x86-asm-syntax=intel", "inc rax", "inc\trax")]
#[case("-x86-asm-syntax=intel -output-asm-variant=0", "inc rax", "incq\t%rax")]
#[case("-output-asm-variant=1", "incq %rax", "inc\trax")]
#[case("", "incq %rax\n.intel_syntax", "inc\trax")]
fn flags_and_directives_choose_the_syntax(#[case] flags: &str, #[case] text: &str, #[case] shown: &str) {
    assert!(report(flags, text).contains(shown));
}

#[rstest]
#[case("none", 2, "a.s:2:1: error: x86 has no instruction `frob`")]
#[case("lack-sched", 2, "a.s:2:1: error: x86 has no instruction `frob`")]
#[case("parse-failure", 2, "a.s:3:1: error: btver2 has no scheduling data for VADDPSZrr")]
#[case("any", 0, "a.s:3:1: warning: btver2 has no scheduling data for VADDPSZrr, so it is left out")]
fn unsupported_instructions_are_never_dropped_silently(
    #[case] which: &str,
    #[case] status: i32,
    #[case] said: &str,
) {
    let sandbox = Sandbox::with(&[("a.s", "nop\nfrob\nvaddps %zmm0, %zmm0, %zmm0\n")]);
    let ran = sandbox.rmir(&format!("{MCA} -mcpu=btver2 -skip-unsupported-instructions={which} a.s"));
    assert!(ran.stderr.contains(said), "{}", ran.stderr);
    assert_eq!((ran.status, ran.stdout.contains("Instructions:      100\n")), (status, status == 0));
}

#[rstest]
#[case("-mtriple=hexagon -mcpu=hexagonv68", "rllc knows hexagon only as MIR")]
#[case("-mtriple=lanai", "assembly for lanai needs a CPU")]
#[case("-mtriple=x86_64 -mcpu=haswell -output-asm-variant=2", "this target's assembly has no variant 2")]
#[case("-mtriple=x86_64 -mcpu=haswell --block 1", "--block and --loop name blocks of MIR")]
#[case("-mtriple=x86_64 -mcpu=haswell --loops", "a.s has no loop")]
fn what_cannot_be_done_is_said(#[case] flags: &str, #[case] cause: &str) {
    let ran = Sandbox::with(&[("a.s", "nop\n")]).rmir(&format!("mca {flags} a.s"));
    ran.assert_trouble(&format!("rmir: error: {cause}"));
}

/// Lanai's facts, with this text as the topic `assembly`.
fn lanai_facts(syntax: Option<String>) -> Vec<u8> {
    let mut topics = BTreeMap::from_iter(syntax.map(|text| ("assembly".to_owned(), text)));
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../targets/facts/lanai")).unwrap() {
        let path = file.unwrap().path();
        let topic = path.file_stem().unwrap().to_str().unwrap().to_owned();
        topics.insert(topic, std::fs::read_to_string(path).unwrap());
    }
    let text = FactsText { llvm_version: "22.1.0-fork".into(), targets: [("lanai".into(), topics)].into() };
    text.pack().unwrap().bytes
}

#[test]
fn a_facts_file_brings_its_own_syntax_or_gets_the_built_in_one() {
    let sandbox = Sandbox::with(&[("old.s", "leadz %r3, %r4"), ("new.s", "leadzz %r3, %r4")]);
    let renamed = include_str!("../../../assembly/facts/lanai.txt").replace("\nleadz ", "\nleadzz ");
    std::fs::write(sandbox.path("own.facts"), lanai_facts(Some(renamed))).unwrap();
    std::fs::write(sandbox.path("none.facts"), lanai_facts(None)).unwrap();
    let reads = |facts: &str, file: &str| {
        sandbox.rmir(&format!("mca -mtriple=lanai -mcpu=v11 --facts {facts}.facts {file}.s")).status == 0
    };
    assert_eq!([reads("own", "new"), reads("own", "old")], [true, false]);
    assert_eq!([reads("none", "new"), reads("none", "old")], [false, true]);
}
