//! Definitions, references, highlights and renaming.

use rstest::rstest;
use serde_json::json;

use super::{Editor, NO_FAULTS, SMALL, SUM, assert_has};

#[rstest]
#[case("LDRXui %|0", &["30: %0"])]
#[case("STRXui |%1", &["37: %1"])]
#[case("%bb.1.lo|op", &["35: bb.1.loop"])]
#[case("%bb.|2(", &["41: bb.2"])]
#[case("%sta|ck.0", &["24: 0"])]
#[case("%con|st.0", &["26: 0"])]
#[case("%ir.|p", &["4: %p"])]
#[case("page) @to|tal", &["3: @total"])]
#[case("BL @s|um", &["4: @sum", "18: sum"])]
#[case("name: sl|ot", &["6: %slot"])]
#[case("label %lo|op", &["8: loop"])]
#[case("; not %|0", &[])]
fn goes_to_the_definition(#[case] place: &str, #[case] expected: &[&str]) {
    let mut editor = Editor::open(SUM);
    let found = editor.ask_at("definition", place);
    assert_eq!(editor.places(&found), expected);
}

#[test]
fn references_stay_in_their_scope() {
    let mut editor = Editor::open(SUM);
    let mut references = |place, with_definitions: bool| {
        let params =
            json!({ "position": editor.at(place), "context": { "includeDeclaration": with_definitions } });
        let found = editor.ask("references", params).unwrap();
        editor.places(&found)
    };
    assert_eq!(references("LDRXui %|0", true), ["21: 0", "30: %0", "33: %0", "37: %0"]);
    assert_eq!(references("LDRXui %|0", false), ["33: %0", "37: %0"]);
    assert_eq!(references("%ir.|p", true), ["4: %p", "9: %p", "37: %ir.p"]);
    assert_eq!(references("@to|tal =", false), ["13: @total", "32: @total"]);
}

#[test]
fn highlights_tell_reads_from_writes() {
    let mut editor = Editor::open(SMALL);
    let found = editor.ask_at("documentHighlight", "%|5");
    assert_eq!(editor.places(&found), ["8: %5", "9: %5", "9: %5"]);
    assert_eq!([0, 1].map(|at| &found[at]["kind"]), [3, 2]);
}

#[rstest]
#[case("%|2:", "%page", &[("%2:", "%page:")])]
#[case("%|1 = ", "9", &[("id: 1", "id: 9"), ("%1", "%9")])]
#[case::the_class_moves_to_the_body("%|1 = ", "v", &[("  - { id: 1, class: gpr64 }\n", ""), ("%1 = ", "%v:gpr64 = "), ("%1", "%v")])]
#[case("%bb.|1.loop", "bb.7", &[("bb.1", "bb.7")])]
#[case("%bb.1.lo|op", "again", &[("loop", "again")])]
#[case("%stack.|0", "3", &[("id: 0, name", "id: 3, name"), ("%stack.0", "%stack.3")])]
#[case("%stack.0.sl|ot", "home", &[("%slot =", "%home ="), ("name: slot", "name: home"), (".slot", ".home")])]
#[case("%const.|0", "%const.4", &[("id: 0, value", "id: 4, value"), ("%const.0", "%const.4")])]
#[case("%ir.|p", "base", &[("sum(ptr %p", "sum(ptr %base"), ("%p ;", "%base ;"), ("%ir.p", "%ir.base")])]
#[case("@to|tal =", "@all", &[("total", "all")])]
#[case("BL @s|um", "add", &[("sum", "add")])]
fn a_rename_changes_every_mention_and_nothing_else(
    #[case] place: &str,
    #[case] name: &str,
    #[case] changes: &[(&str, &str)],
) {
    let mut editor = Editor::open(SUM);
    editor.rename(place, name).unwrap();
    assert_eq!(editor.text, changes.iter().fold(SUM.to_owned(), |text, (old, new)| text.replace(old, new)));
    assert_eq!(editor.faults(), NO_FAULTS);
}

#[test]
fn the_editor_may_send_back_the_placeholder_with_a_new_end() {
    let versioned = json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } });
    let mut editor = Editor::open_with(&[], versioned, "file:///a.mir", SMALL);
    assert_eq!(editor.ask_at("prepareRename", "|%bb.4")["placeholder"], "%bb.4");
    assert_eq!(editor.ask_at("prepareRename", "ADD|Xrr"), json!(null));
    editor.rename("|%bb.4", "%bb.1").unwrap();
    assert_eq!(editor.text, SMALL.replace("bb.4", "bb.1"));
}

#[rstest]
#[case("", "", "%|2:", "03", "`%3` is in use")]
#[case("", "", "%|2:", "a.b", "takes a number, or a name")]
#[case("", "", "%|2:", "stack", "no keyword")]
#[case("", "", "%|2:", "4294967296", "takes a number")]
#[case("", "", "bb.|2:", "exit", "takes a number")]
#[case("", "", "%ir.|p", "loop", "in use")]
#[case("", "", "@to|tal", "other", "in use")]
#[case("", "", "LDR|Xui", "x", "nothing here")]
#[case("class: gpr64 }", "class: gpr64, preferred-register: '$x0' }", "%|1 =", "v", "cannot be left out")]
#[case("stack:", "liveins: [ { reg: '$x0', virtual-reg: '%0' } ]\nstack:", "%|0:", "v", "only a number")]
#[case("%v = ", "%0 = ", "%|0 = load", "v", "unnamed values")]
#[case("  @total", "  %p = type { i8 }\n  @total", "%ir.|p", "q", "a type")]
#[case("load i64", "load %\"a b\"", "%\"a| b", "q", "no such value")]
#[case("global i64 0", "global ptr blockaddress(@sum, %loop)", "%bb.1.l|oop", "q", "blockaddress")]
#[case("  @total", "  $total = comdat any\n  @total", "@to|tal", "q", "comdat")]
#[case("other\nbody: |", "other\nbody: >", "@to|tal", "q", "format the file first")]
fn a_rename_that_could_break_the_file_is_refused(
    #[case] old: &str,
    #[case] new: &str,
    #[case] place: &str,
    #[case] name: &str,
    #[case] cause: &str,
) {
    assert_has(&Editor::open(&SUM.replacen(old, new, 1)).rename(place, name).unwrap_err(), &[cause]);
}
