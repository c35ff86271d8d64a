//! Hover, completion, signature help, the outline and colours.

use rstest::rstest;
use serde_json::{Value, json};

use super::{Editor, SMALL, SUM, assert_has};
use crate::Sandbox;

#[rstest]
#[case("LDR|Xui", &["0: def gpr64 1: gpr64sp 2: immediate", "flags mayLoad", "latency 2 cycles", "ldr <0>, [<1>, #<2>]"])]
#[case("LDRXui %|0", &["class gpr64common, 64 bits", "parts sub_32", "line 30: %0:gpr64common = COPY $x0", "uses 2"])]
#[case("STRXui %|1", &["class gpr64, 64 bits", "line 37: %1 = LDRXui"])]
#[case("implicit $x|0", &["64 bits", "$w0 (sub_32)", "definition line 42: $x0 = COPY %1"])]
#[case("COPY $x|0", &["definition live into this block"])]
#[case("implicit $s|p", &["reserved yes"])]
#[case("%4:gpr|32", &["gpr32, 32 bits", "$w0, $w1"])]
#[case(".sub|_32", &["bits 0 to 31"])]
#[case("%bb.|1.loop", &["predecessors bb.0, bb.1", "bb.1 (75.0%), bb.2 (25.0%)", "loop header bb.1, depth 1", "frequency 4.00 times"])]
#[case("bb.|2:", &["predecessors bb.1", "loop none", "frequency 1.00 times"])]
#[case("%sta|ck.0", &["line 24: - { id: 0, name: slot, size: 8"])]
#[case("page) @to|tal", &["line 3: @total = global i64 0"])]
fn hovers(#[case] place: &str, #[case] facts: &[&str]) {
    assert_has(&Editor::open(SUM).hover(place), facts);
}

#[test]
fn the_hover_on_an_access_has_the_words_of_rmir_mem() {
    const WORDS: &str = "load [%0 + 16], 8 bytes";
    assert_has(&Sandbox::with(&[("sum.mir", SUM)]).rmir("mem sum.mir").stdout, &[WORDS]);
    let mut editor = Editor::open(SUM);
    assert_has(&editor.hover("LDR|Xui"), &[WORDS]);
    editor.replace("STRXui %1, %stack.0.slot, 0", "STRXui %1, (");
    assert_has(&editor.hover("LDR|Xui"), &[WORDS]);
    assert_has(&editor.hover("STR|Xui"), &["mayStore"]);
    assert_has(&editor.hover("bb.|2:"), &["edges may be missing"]);
    editor.replace("STRXui %1, (", "$x3 = LDRWui $x2, 3");
    editor.replace("$x3", "$w3");
    assert_has(&editor.hover("LDR|Wui"), &["here ldr w3, [x2, #12]"]);
}

#[test]
fn the_users_text_stays_text_in_markdown() {
    let markdown = json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } });
    let text = SMALL.replace("COPY $x0", "COPY $x0 ; ```` <b>");
    let hover = Editor::open_with(&[], markdown, "file:///a.mir", &text).hover("%|5");
    assert!(hover.starts_with("`````text\n%5\n") && hover.ends_with("\n`````"), "{hover}");
}

/// Types a line, with `|` for the cursor, in place of one of `SUM`, and gives what completes it.
fn offers(old: &str, typed: &str) -> Vec<String> {
    let mut editor = Editor::open(SUM);
    editor.replace(old, &typed.replace('|', ""));
    let position = editor.position(SUM.find(old).unwrap() + typed.find('|').unwrap());
    let list = editor.ask("completion", json!({ "position": position })).unwrap();
    let mut labels = Vec::new();
    for item in list["items"].as_array().unwrap() {
        let (label, replaced) = (item["label"].as_str().unwrap(), editor.text_in(&item["textEdit"]["range"]));
        assert!(
            label.to_lowercase().starts_with(&replaced.to_lowercase())
                && item["textEdit"]["newText"] == label
        );
        labels.push(label.to_owned());
    }
    labels
}

#[rstest]
#[case("%9:gpr64 = ldrxu|", &["LDRXui"], &["LDRWui"])]
#[case("frame-setup STPX|", &["STPXi"], &["STRXui"])]
#[case("succ|", &["successors:"], &[])]
#[case("%9:gpr64 = ADDXrr %0, %|", &["%0", "%1"], &["%4", "%bb.1", "$x0"])]
#[case("%9:gpr32 = ADDWrr |", &["%4", "$w0", "$wzr"], &["%0", "$x0", "$wsp"])]
#[case("%9:gpr64 = LDRXui killed $|", &["$x0", "$sp"], &["$xzr", "$w0"])]
#[case("$| = ADDWrr %4, %4", &["$w0"], &["$x0"])]
#[case("%9:gpr64 = ADDXrr %0, %0, implicit $nz|", &["$nzcv"], &[])]
#[case("%9:| = ADDWrr %4, %4", &["gpr32", "gpr32common"], &["gpr64"])]
#[case("%9:fpr|", &["fpr64", "fpr128"], &["gpr64"])]
#[case("%9:gpr32 = COPY %0.|", &["sub_32"], &["dsub"])]
#[case("%9:qq = REG_SEQUENCE %0, %subreg.qs|", &["qsub0"], &["sub_32"])]
#[case("B %bb.|", &["%bb.0", "%bb.2"], &["%0"])]
#[case("BL @|", &["@sum", "@total"], &[])]
#[case("STRXui %1, %0, 0 :: (store (s64) into %|", &["%ir.p", "%ir.slot", "%stack.0"], &["%ir.loop", "%0"])]
#[case("; LDRXu|", &[], &["LDRXui"])]
fn completes_in_the_body(#[case] typed: &str, #[case] wanted: &[&str], #[case] unwanted: &[&str]) {
    let found = offers("$x0 = COPY %1", typed);
    assert!(wanted.iter().all(|label| found.iter().any(|it| it == label)), "{found:?}");
    assert!(unwanted.iter().all(|label| found.iter().all(|it| it != label)), "{found:?}");
}

#[rstest]
#[case("tracksRegLiveness: true", "tracks|", &["tracksRegLiveness", "tracksDebugUserValues"])]
#[case("stack:", "tracks|\nstack:", &["tracksDebugUserValues"])]
#[case("tracksRegLiveness: true", "tracksRegLiveness: |", &["true", "false"])]
#[case("stack:", "frameInfo:\n  adj|\nstack:", &["adjustsStack"])]
#[case("stack:", "machineFunctionInfo:\n  hasRed|\nstack:", &["hasRedZone"])]
#[case("size: 8,", "stack-|", &["stack-id"])]
#[case("class: gpr64 }", "class: gpr64ar| }", &["gpr64arg"])]
#[case("stack:", "liveins:\n  - { reg: '$nz|' }\nstack:", &["$nzcv"])]
fn completes_in_the_header(#[case] old: &str, #[case] typed: &str, #[case] expected: &[&str]) {
    assert_eq!(offers(old, typed), expected);
}

#[test]
fn a_long_list_says_that_it_is_cut() {
    let mut editor = Editor::open(SMALL);
    let list = editor.ask_at("completion", "= |ADDXrr");
    assert_eq!((&list["isIncomplete"], list["items"].as_array().unwrap().len()), (&json!(true), 300));
}

#[rstest]
#[case("%|1 = LDRXui", "0: def gpr64")]
#[case("LDRXui |%0", "1: gpr64sp")]
#[case("%0, |2 ::", "2: immediate")]
#[case("(load |(s64)", "...")]
fn signature_help_marks_the_operand(#[case] place: &str, #[case] operand: &str) {
    let help = Editor::open(SUM).ask_at("signatureHelp", place);
    let signature = &help["signatures"][0];
    assert_has(signature["label"].as_str().unwrap(), &["0: def gpr64 = LDRXui 1: gpr64sp, 2: immediate"]);
    assert_eq!(signature["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"], operand);
}

#[test]
fn symbols_are_functions_and_blocks() {
    let names =
        |list: &Value| Value::from_iter(list.as_array().unwrap().iter().map(|symbol| symbol["name"].clone()));
    let flat = Editor::open(SUM).ask("documentSymbol", json!({})).unwrap();
    assert_eq!(names(&flat), json!(["sum", "bb.0.entry", "bb.1.loop", "bb.2", "other", "bb.0"]));
    let nests =
        json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } });
    let mut editor = Editor::open_with(&[], nests, "file:///a.mir", SUM);
    let nested = editor.ask("documentSymbol", json!({})).unwrap();
    assert_eq!(names(&nested), json!(["sum", "other"]));
    assert_eq!(editor.text_in(&nested[0]["selectionRange"]), "sum");
    assert_eq!(
        editor.text_in(&nested[0]["children"][2]["range"]),
        "bb.2:\n    $x0 = COPY %1\n    RET_ReallyLR implicit $x0"
    );
}

#[test]
fn folds_are_the_ir_functions_keys_and_blocks() {
    let folds = Editor::open(SUM).ask("foldingRange", json!({})).unwrap();
    let lines = folds
        .as_array()
        .unwrap()
        .iter()
        .map(|fold| ["startLine", "endLine"].map(|key| fold[key].as_u64().unwrap() + 1));
    assert_eq!(
        Vec::from_iter(lines),
        [[1, 15], [18, 43], [20, 22], [23, 24], [25, 26], [28, 33], [35, 39], [41, 43], [46, 51], [48, 51]]
    );
}

/// `TEXT=TYPE` for each semantic token.
pub fn colors(editor: &Editor, tokens: &Value) -> String {
    let numbers =
        Vec::from_iter(tokens["data"].as_array().unwrap().iter().map(|number| number.as_u64().unwrap()));
    let (mut line, mut start, mut words) = (0, 0, Vec::new());
    for token in numbers.chunks(5) {
        (line, start) = (line + token[0], token[1] + if token[0] == 0 { start } else { 0 });
        let range = json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": start + token[2] } });
        let kind = editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"][token[3] as usize]
            .as_str()
            .unwrap();
        words.push(format!("{}={kind}{}", editor.text_in(&range), if token[4] == 1 { "!" } else { "" }));
    }
    words.join(" ")
}

#[test]
fn colours_the_ir_the_header_and_the_body() {
    let mut editor = Editor::open(SUM);
    let all = editor.ask("semanticTokens/full", json!({})).unwrap();
    assert_has(
        &colors(&editor, &all),
        &[
            "%v=variable load=keyword i64=type ptr=type %p=variable ; not %slot=comment",
            "tracksRegLiveness=property true=keyword",
            "bb.1.loop=namespace! successors=keyword %bb.1=namespace 0x60000000=number",
            "load=keyword s64=type from=keyword %ir.p=property ; not %0=comment",
        ],
    );
    let range = json!({ "start": editor.at("|    %4:"), "end": editor.at("sub_32\n|") });
    let some = editor.ask("semanticTokens/range", json!({ "range": range })).unwrap();
    assert_eq!(colors(&editor, &some), "%4=variable! gpr32=type COPY=function %0=variable sub_32=enumMember");
}
