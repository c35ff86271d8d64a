//! Turning a printed function into the patterns that check it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

/// Variables are named after opcodes. These get the short names that LLVM's tests use.
const SHORT_NAMES: [(&str, &str); 11] = [
    ("CONSTANT", "C"),
    ("EXTRACT_VECTOR_ELT", "EVEC"),
    ("FCONSTANT", "C"),
    ("GLOBAL_VALUE", "GV"),
    ("IMPLICIT_DEF", "DEF"),
    ("INSERT_VECTOR_ELT", "IVEC"),
    ("INTRINSIC", "INT"),
    ("INTRINSIC_W_SIDE_EFFECTS", "INT"),
    ("MERGE_VALUES", "MV"),
    ("SHUFFLE_VECTOR", "SHUF"),
    ("UNMERGE_VALUES", "UV"),
];

/// LLC-QUIRK: update_mir_test_checks.py shortens an opcode that ends in `_PSEUDO` when it names a variable.
/// This is how much of it is kept, so that LLVM's CHECK lines stay as they are.
const PSEUDO_NAME_LENGTH: usize = 7;

/// A numbered virtual register, an address, or what FileCheck would not read as text.
static SPECIAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"%[0-9]+(?-u:\b)|<0x[0-9a-f]+>|\[\[+|\{\{+").expect("a valid expression"));

/// The lines of a body, with a variable for each virtual register and without their common indentation.
pub(super) fn patterns(body: &str) -> Vec<String> {
    let mut variables: FxHashMap<&str, String> = FxHashMap::default();
    let mut name_counts: FxHashMap<String, usize> = FxHashMap::default();
    let indent = rllc_mir::text::documents::indentation(body);
    let mut lines = Vec::new();
    // LLVM 19 and 20 end a body with an empty line, which belongs to the end of the document.
    for line in body.trim_end().lines() {
        if line.trim().is_empty() {
            lines.push(format!("{{{{{line}$}}}}"));
            continue;
        }
        let line = line.get(indent..).unwrap_or(line).trim_end();
        let (results, opcode) = definition(line).unwrap_or_default();
        lines.push(
            SPECIAL
                .replace_all(line, |found: &Captures| {
                    let found = found.get_match();
                    let text = &line[found.range()];
                    if !text.starts_with('%') {
                        escaped(text)
                    } else if found.start() < results.len() {
                        let name =
                            variables.entry(text).or_insert_with(|| fresh_name(opcode, &mut name_counts));
                        format!("[[{name}:%[0-9]+]]")
                    } else {
                        variables.get(text).map_or_else(|| text.to_owned(), |name| format!("[[{name}]]"))
                    }
                })
                .into_owned(),
        );
    }
    lines
}

/// The results and the opcode of an instruction that defines only numbered virtual registers.
fn definition(line: &str) -> Option<(&str, &str)> {
    let (results, rest) = line.split_once(" = ")?;
    let is_virtual = |result: &str| {
        let register = result.split_whitespace().find(|word| !matches!(*word, "dead" | "undef"));
        register
            .and_then(|word| word.strip_prefix('%'))
            .is_some_and(|n| n.starts_with(|c: char| c.is_ascii_digit()))
    };
    let is_flag = |word: &&str| word.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    let opcode = rest.split(' ').find(|word| !is_flag(word))?;
    let is_name = opcode.starts_with(char::is_alphabetic)
        && opcode.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_name && results.split(", ").all(is_virtual)).then_some((results, opcode))
}

/// `ADD`, `ADD1`, `ADD2`; and `ADD32_`, `ADD32_1`, so that no two opcodes share a name.
fn fresh_name(opcode: &str, counts: &mut FxHashMap<String, usize>) -> String {
    let mut stem =
        opcode.strip_prefix("G_").filter(|rest| rest.starts_with(char::is_alphabetic)).unwrap_or(opcode);
    if opcode.ends_with("_PSEUDO") {
        stem = &stem[..stem.len().min(PSEUDO_NAME_LENGTH)];
    }
    let stem = SHORT_NAMES.iter().find(|(long, _)| *long == stem).map_or(stem, |(_, short)| short);
    let stem =
        if stem.ends_with(|c: char| c.is_ascii_digit()) { format!("{stem}_") } else { stem.to_owned() };
    match counts.entry(stem.clone()).and_modify(|count| *count += 1).or_default() {
        0 => stem,
        count => format!("{stem}{count}"),
    }
}

/// Text as a pattern that matches it.
pub(super) fn escaped(text: &str) -> String {
    let escape = |found: &Captures| match &found[0] {
        register if register.starts_with('%') => register.to_owned(),
        // llc prints a node that has no number by its address, which differs from run to run.
        address if address.starts_with('<') => "<0x{{[0-9a-f]+}}>".to_owned(),
        brackets => format!("{{{{{}}}}}", regex::escape(brackets)),
    };
    SPECIAL.replace_all(text, escape).into_owned()
}

#[test]
fn names_registers_after_the_opcodes_that_define_them() {
    let body = "  bb.0:\n    %1:_(s32) = PHI %10, %bb.1\n  \n    %10:gpr, dead %2:gpr = nsw ADD32 %1, %1.lo\n    \
                undef %1.hi:x = G_CONSTANT &\"[[a{{\", %10, <0x5f0>\n";
    let expected = [
        "bb.0:",
        "  [[PHI:%[0-9]+]]:_(s32) = PHI %10, %bb.1",
        "{{  $}}",
        "  [[ADD32_:%[0-9]+]]:gpr, dead [[ADD32_1:%[0-9]+]]:gpr = nsw ADD32 [[PHI]], [[PHI]].lo",
        r#"  undef [[PHI:%[0-9]+]].hi:x = G_CONSTANT &"{{\[\[}}a{{\{\{}}", [[ADD32_]], <0x{{[0-9a-f]+}}>"#,
    ];
    assert_eq!(patterns(body), expected);
}

#[test]
fn checks_no_empty_line_after_the_last_instruction() {
    assert_eq!(patterns("  bb.0:\n    RET\n\n"), ["bb.0:", "  RET"]);
}
