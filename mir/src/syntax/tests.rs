use proptest::prelude::*;
use rstest::rstest;

use super::*;

/// The parts of a line as `Role:text`, with `?` after an unknown one.
fn parts(line: &str) -> String {
    let body = Body::parse(line);
    assert_eq!(body.to_string(), line);
    let parts = body.statements.iter().flat_map(|statement| &statement.parts);
    let shown =
        parts.map(|part| format!("{:?}{}:{}", part.role, if part.is_known { "" } else { "?" }, part.text));
    shown.collect::<Vec<_>>().join("|")
}

#[rstest]
#[case("bb.1.a (align 4, %ir-block.2): ; c", "Label:bb.1.a|Attribute:align 4|Attribute:%ir-block.2|Text:; c")]
#[case("successors: %bb.1.x(0x4), %bb.2", "Keyword:successors|Successor:%bb.1.x|Weight:0x4|Successor:%bb.2")]
#[case("liveins: $a:0x3, $b\r\n", "Keyword:liveins|LiveIn:$a|LaneMask:0x3|LiveIn:$b")]
#[case(
    "%0:c, dead $f = nuw nsw OP %1, 2",
    "Def:%0:c|Def:dead $f|Flag:nuw|Flag:nsw|Opcode:OP|Operand:%1|Operand:2"
)]
#[case("A 1\n  frame-setup B", "Opcode:A|Operand:1|Flag:frame-setup|Opcode:B")]
#[case("A\n$x = B", "Opcode:A|Def:$x|Opcode:B")]
#[case("OP 14 /* CC::al */, debug-location !4", "Opcode:OP|Operand:14|Annotation:debug-location !4")]
#[case(
    "OP #odd(a, b) :: (load (s8)), (new)",
    "Opcode:OP|Operand?:#odd(a, b)|MemOperand:(load (s8))|MemOperand?:(new)"
)]
#[case("%0:_(tf32) = nsw new-flag exact OP", "Def:%0:_(tf32)|Flag:nsw|Flag:new-flag|Flag:exact|Opcode:OP")]
#[case("sticky %0:_(<2 x q8>), %1 = OP", "Def:sticky %0:_(<2 x q8>)|Def:%1|Opcode:OP")]
#[case("OP 1, new-note !{!0, !1} {", "Opcode:OP|Operand:1|Operand?:new-note !{!0, !1}|Text:{")]
#[case("lower implicit $R0", "Opcode:lower|Operand:implicit $R0")]
#[case("EH_LABEL <mcsymbol >", "Opcode:EH_LABEL|Operand:<mcsymbol >")]
#[case("BUNDLE { A }", "Opcode:BUNDLE|Text:{|Opcode:A|Text:}")]
#[case("A\n  %0 %1 = (\nB", "Opcode:A|Text:%0 %1 = (|Opcode:B")]
fn a_line_is_cut_into_parts(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(parts(line), expected);
}

const SAMPLE: &str = "# RUN: x\n--- |\n  define void @f() { ret void }\n...\n---\nname: 'f' # why\n# note\nnew-key:\n  a: 1\n\
    registers:\n- { id: 7, class: gpr,\n    preferred-register: '%9' }\n  # next\n- { id: 9, class: gpr }\n\
    callSites:\n  - { bb: 5, offset: 7 }\nbody: |\n  bb.5:\n    ; CHECK: %9\n    %9 = OP %n, &\"%7\", %bb.2.x\n\n  \
    bb.2.x:\n    OP %7\nisSSA: true\n...\n";

#[test]
fn a_file_keeps_its_keys_and_blocks() {
    let file = File::parse(SAMPLE);
    assert_eq!(file.to_string(), SAMPLE);
    assert_eq!(file.errors(), []);
    let function = file.functions().next().unwrap();
    assert_eq!(function.name(), Some("f"));
    let keys: Vec<_> = function.entries().map(|entry| entry.key).collect();
    assert_eq!(keys, ["name", "new-key", "registers", "callSites", "isSSA"]);
    assert_eq!(function.entry("registers").unwrap().items()[1], "- { id: 9, class: gpr }\n");
    assert_eq!(function.entry("new-key").unwrap().entries()[0].scalar(), "1");
    let labels: Vec<_> = function.body.blocks().map(|block| block.label.unwrap().number).collect();
    assert_eq!(labels, ["5", "2"]);
}

#[test]
fn tabs_may_indent_a_header() {
    let file = File::parse("name: f\nstack:\n\t-\t{ id: 0 }\nframeInfo:\n\thasCalls: true\n");
    assert_eq!(file.errors(), []);
    assert_eq!(file.functions().next().unwrap().entries().count(), 3);
}

#[test]
fn a_dump_loses_its_slot_indexes_and_keeps_its_positions() {
    let text = "# *** IR Dump After X (x) ***:\n# Machine code for function a: b: NoPHIs\nFrame Objects:\n\n\
        0B\tbb.0:\n16B\t  RET\n\n# End machine code for function a: b.\nother\n";
    let masked = without_slot_indexes(text);
    let [dump] = dumps(&masked)[..] else { panic!() };
    assert_eq!((dump.name, dump.properties, dump.header), ("a: b", "NoPHIs", "Frame Objects:\n\n"));
    assert_eq!(dump.body, "  \tbb.0:\n   \t  RET\n\n");
}

#[test]
fn renumbering_reaches_the_header_and_spares_strings_and_comments() {
    let expected = [("id: 7", "id: 1"), ("id: 9", "id: 0"), ("'%9'", "'%0'"), ("bb: 5", "bb: 0")]
        .into_iter()
        .chain([("bb.5", "bb.0"), ("bb.2", "bb.1"), ("%9 =", "%0 ="), ("OP %7", "OP %1")])
        .fold(SAMPLE.to_owned(), |text, (old, new)| text.replace(old, new));
    assert_eq!(renumber(SAMPLE), expected);
}

#[rstest]
#[case("int main() {}\n", "expected a machine function")]
#[case("name: f\nbody: |\n  bb.0:\n    %0 OP\n", "expected `=`")]
#[case("name: f\nstack: [\n", "invalid YAML")]
fn errors_name_the_cause(#[case] text: &str, #[case] cause: &str) {
    assert!(File::parse(text).errors()[0].message.starts_with(cause));
}

#[test]
fn references_are_found_outside_strings() {
    let text = "%1.sub_0, %subreg.x, %stack.2.a.b, @\"a %3\", \"%4\" /* %5 */ !6 !DI(x: !7) %ir.p, %v";
    let found: Vec<_> = references(text).map(|found| (found.text, found.id)).collect();
    let expected = [("%1", "1"), ("%stack.2.a.b", "2"), ("@\"a %3\"", "\"a %3\""), ("!6", "6"), ("!7", "7")];
    assert_eq!(found, [&expected[..], &[("%ir.p", "p"), ("%v", "v")]].concat());
}

#[test]
fn the_outer_of_two_edits_wins() {
    let text = "a\n  b c\nd";
    let mut edits = Edits::new(text);
    edits.replace(&text[4..5], "x");
    edits.remove_line(&text[4..7]);
    edits.replace(&text[8..8], "e");
    assert_eq!(edits.apply(), "a\ned");
}

proptest! {
    #[test]
    fn any_damage_comes_back_byte_for_byte(
        changes in prop::collection::vec((0..SAMPLE.len(), "([ \n\r\t{}():;,=%#\"é.-]|nsw |/\\*|\\*/|bb.1|---){0,3}"), 0..6)
    ) {
        let mut text = SAMPLE.to_owned();
        for (at, new) in changes {
            let start = text.floor_char_boundary(at);
            text.replace_range(start..text.ceil_char_boundary(start + at % 3), &new);
        }
        prop_assert_eq!(&File::parse(&text).to_string(), &text);
        prop_assert_eq!(renumber(&text).lines().count(), text.lines().count());
    }
}
