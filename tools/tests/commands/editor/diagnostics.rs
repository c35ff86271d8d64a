//! Diagnostics while typing, and the choice of the target.

use rstest::rstest;
use serde_json::json;

use super::{Editor, NO_FAULTS, SMALL, SUM, assert_has};
use crate::Sandbox;

#[test]
fn the_reader_and_the_verifier_follow_each_edit() {
    let mut editor = Editor::open(SUM);
    assert_eq!(editor.faults(), NO_FAULTS);
    editor.replace("LDRXui", "LDRXuj");
    assert_eq!(editor.faults(), ["LDRXuj: aarch64 has no opcode `LDRXuj`"]);
    editor.replace("LDRXuj", "LDRWui");
    let faults = editor.faults();
    assert!(faults.len() == 1 && faults[0].starts_with("%1: ") && faults[0].contains("gpr32"), "{faults:?}");
    editor.replace("LDRWui", "LDRXui");
    assert_eq!(editor.faults(), NO_FAULTS);
    assert_eq!(editor.quit(), 0);
}

#[test]
fn a_diagnostic_moves_with_the_lines_above_it() {
    let mut editor = Editor::open(&SUM.replace("COPY $x1", "COPY $x99"));
    editor.replace("  bb.2:", "\n\n  bb.2:");
    assert_eq!(editor.faults(), ["$x99: aarch64 has no register `$x99`"]);
}

#[rstest]
#[case("ADDXrr", "ADDXrrr", "ADDXrr")]
#[case("%bb.4", "%bb.44", "%bb.4")]
#[case("COPY $x0", "COPY x0", "$x0")]
#[case("%7:gpr64", "%7:gpr644", "gpr64")]
#[case("tracksRegLiveness", "tracksRegLivenes", "tracksRegLiveness")]
fn did_you_mean_is_a_quick_fix(#[case] right: &str, #[case] wrong: &str, #[case] offered: &str) {
    let mut editor = Editor::open(&SMALL.replace(right, wrong));
    editor.choose(&format!("|{wrong}"), &format!("Change to `{offered}`")).unwrap();
    assert_eq!(editor.text, SMALL);
}

#[rstest]
#[case::a_value("tracksRegLiveness: true", "tracksRegLiveness: maybe")]
#[case::a_key("tracksRegLiveness: true", "tracksRegLivenes: true")]
#[case::no_colon("tracksRegLiveness: true", "tracksReg")]
#[case::open_bracket("size: 8, alignment: 8 }", "size: 8,")]
#[case::a_stack_object("size: 8,", "size: big,")]
#[case::a_register("id: 1, class: gpr64 }", "id: 1, class: }")]
#[case::a_constant("{ id: 0, value", "{ value")]
#[case::the_name("name: sum", "name: sun")]
#[case::no_name("name: sum\n", "")]
fn an_error_in_the_header_neither_hides_nor_makes_up_those_of_the_body(#[case] old: &str, #[case] new: &str) {
    let mut editor = Editor::open(&SUM.replace(old, new).replace("BL @sum", "BL @other"));
    let of_header = editor.faults();
    assert_eq!(of_header.len(), 1, "{of_header:?}");
    editor.replace("CBNZX", "CBNZY");
    assert_eq!(editor.faults(), [&of_header[0], "CBNZY: aarch64 has no opcode `CBNZY`"]);
}

#[test]
fn the_verifier_runs_past_header_errors_unless_it_needs_the_key() {
    let mut editor = Editor::open(
        &SMALL.replace("%5, %5", "%5").replace("name: f", "name: f\nalignment: 3\nlegalized: 7"),
    );
    assert_has(&editor.faults().join("\n"), &["3: an alignment", "7: expected `true`", "ADDXrr"]);
    editor.replace("legalized", "failsVerification");
    assert_eq!(editor.faults().len(), 2);
}

/// The editor reads a long list of registers in a way of its own.
#[rstest]
#[case("", "# a comment\n", 0)]
#[case("id: 150, class: gpr64", "class: gpr64, id: 150", 0)]
#[case("id: 150, class: gpr64", "id: 150,  class: gpr46", 1)]
#[case("id: 150, class: gpr64", "id: 7,  class: gpr64", 1)]
#[case("id: 150, class: gpr64", "id: 150, class: [gpr64", 1)]
#[case("id: 7, class: gpr64", "id: 7,  class: gpr32", 1)]
#[case("body:", "frameInfo:x\nbody:", 1)]
fn a_long_header_has_the_errors_that_rllc_gives(#[case] old: &str, #[case] new: &str, #[case] count: usize) {
    let row = |id| format!("  - {{ id: {id}, class: gpr64, preferred-register: '', flags: [  ] }}\n");
    let text = SMALL.replace("body:", &format!("registers:\n{}body:", String::from_iter((0..300).map(row))));
    let text =
        text.replace("%5:gpr64", "%5").replace("name: f\n", "name: f # edited\n").replacen(old, new, 1);
    let mut expected = Vec::new();
    for line in Sandbox::with(&[("a.mir", &text)]).rmir("mem --error-format=json a.mir").stderr.lines() {
        let error: serde_json::Value = serde_json::from_str(line).unwrap();
        expected.push((error["line"].as_u64().unwrap() - 1, error["message"].as_str().unwrap().to_owned()));
    }
    let mut found = Vec::new();
    for error in Editor::open(&text).diagnostics().as_array().unwrap() {
        let cause = error["message"].as_str().unwrap().lines().next().unwrap().to_owned();
        found.push((error["range"]["start"]["line"].as_u64().unwrap(), cause));
    }
    assert_eq!((found.len(), found), (count, expected));
}

#[test]
fn a_line_that_is_not_indented_is_one_error() {
    let mut editor = Editor::open(&SMALL.replace("  bb.4:", "x\n  bb.4:"));
    assert_has(&editor.faults().concat(), &["invalid YAML"]);
    assert_eq!(editor.faults().len(), 1);
}

#[test]
fn an_edit_of_the_ir_reaches_the_functions_that_depend_on_it() {
    let mut editor = Editor::open(SUM);
    editor.replace("%slot = alloca", "%place = alloca");
    assert_has(&editor.faults().concat(), &["no `alloca` named `%slot`"]);
    editor.replace("%place", "%slot");
    editor.replace("@total = ", "@grand = ");
    assert_eq!(editor.faults(), ["total: the embedded IR has no global `@total`"]);
    // This line is inside another function's body, and still defines a global.
    editor.replace(
        "    ret void\n",
        "    ret void\n  }\n  @total = global i64 0\n  define void @third() {\n    ret void\n",
    );
    assert_eq!(editor.faults(), NO_FAULTS);
}

#[test]
fn without_ir_a_function_is_a_global_for_the_others() {
    let text = format!(
        "{}---\nname: g\n",
        SMALL.replace("    B %bb.4", "    BL @g, implicit-def $lr, implicit $sp\n    B %bb.4")
    );
    let mut editor = Editor::open(&text);
    assert_eq!(editor.faults(), NO_FAULTS);
    editor.replace("name: g", "name: f");
    assert_has(&editor.faults().concat(), &["the global `@g` needs", "two functions named `f`"]);
    assert_eq!(editor.diagnostics()[1]["relatedInformation"][0]["location"]["range"]["start"]["line"], 2);
}

#[test]
fn unnamed_functions_pair_with_those_of_the_ir() {
    let ir = "--- |\n  target triple = \"aarch64\"\n  define void @0() {\n  a:\n    ret void\n  }\n  define void @1() {\n  b:\n    ret void\n  }\n";
    let document = |block| format!("---\nname: ''\nbody: |\n  bb.0.{block}:\n    RET_ReallyLR\n");
    let mut editor = Editor::open(&[ir, &document("a"), &document("b")].concat());
    assert_eq!(editor.faults(), NO_FAULTS);
    editor.replace(&document("b"), "");
    assert_has(&editor.faults().concat(), &["cannot tell which function"]);
}

#[test]
fn the_target_follows_the_run_line_the_opcodes_and_the_flags() {
    let mut editor = Editor::open(SMALL);
    editor.replace("aarch64", "riscv64");
    assert_has(&editor.faults().concat(), &["riscv has no opcode `ADDXrr`"]);
    editor.replace("-mtriple=riscv64", "-mtriple=aarch64 -mattr=+nonesuch");
    assert_has(&editor.faults().concat(), &["has no feature `nonesuch`"]);
    editor.replace("-mtriple=aarch64 -mattr=+nonesuch", "");
    assert_eq!(editor.faults(), NO_FAULTS);
    let mut editor = Editor::open_with(&["-mtriple=x86_64"], json!({}), "file:///a.mir", SMALL);
    assert_has(&editor.faults().concat(), &["x86 has no opcode `ADDXrr`"]);
}

#[test]
fn an_unknown_target_leaves_all_that_needs_none() {
    let mut editor = Editor::open(&SMALL.replace("aarch64", "mips"));
    assert_eq!(editor.diagnostics()[0]["severity"], 2);
    assert_has(&editor.diagnostics().to_string(), &["unknown target `mips`", "only the syntax is checked"]);
    editor.replace("%5, %5", "%5, (");
    assert_has(&editor.faults()[1], &["expected"]);
    assert_has(&editor.hover("ADDXrr %|5"), &["class gpr64", "line 8: %5:gpr64 = COPY $x0"]);
    editor.rename("%|5", "x").unwrap();
    assert_has(&editor.text, &["%x:gpr64 = COPY", "ADDXrr %x, ("]);
}

#[test]
fn llvm_ir_is_named_for_what_it_is() {
    let mut editor = Editor::open("define void @f() {\n  ret void\n}\n");
    assert_has(&editor.faults().concat(), &["this is LLVM IR, not MIR"]);
}

#[test]
fn a_facts_file_gives_its_opcodes() {
    let sandbox = Sandbox::with(&[]);
    std::fs::write(sandbox.path("fork.facts"), crate::facts::fork("DIV")).unwrap();
    let text = "# RUN: llc -mtriple=riscv64\nname: f\nbody: |\n  bb.0:\n    $x10 = XDOT $x10, $x11\n";
    assert_eq!(Editor::open(text).faults(), ["XDOT: riscv has no opcode `XDOT`"]);
    let flag = format!("--facts={}", sandbox.path("fork.facts").display());
    let mut editor = Editor::open_with(&[&flag], json!({}), "file:///a.mir", text);
    assert_eq!(editor.faults(), NO_FAULTS);
    assert_has(&editor.hover("XD|OT"), &["0: def gpr"]);
    let mut editor = Editor::open_with(&["--allow-unknown"], json!({}), "file:///a.mir", text);
    assert_eq!(editor.diagnostics()[0]["severity"], 2);

    // The variable needs a process of its own.
    let open = json!({ "method": "textDocument/didOpen", "params": { "textDocument": { "uri": "a", "text": text } } });
    let messages = [r#"{"id":1,"method":"initialize"}"#, &open.to_string()].map(super::client::frame);
    sandbox.write("session", &messages.concat());
    assert_has(&sandbox.shell("RLLC_FACTS=fork.facts rmir lsp < session || true"), &[r#""diagnostics":[]"#]);
    sandbox.rmir("lsp --facts absent").assert_trouble("rmir: error: cannot read absent");
}

/// The oracle for reading only what has changed is to read everything.
#[rstest]
#[case(SUM)]
#[case(SMALL)]
fn any_edits_give_the_diagnostics_of_the_file_opened_anew(#[case] text: &str) {
    const TYPED: [&str; 14] = [
        "",
        "\n",
        "---\n",
        "\n...\n",
        "-",
        "--- |\n",
        "%1",
        "é😀",
        "name: g\n",
        "}",
        "\"",
        " ",
        "\u{feff}",
        "@total",
    ];
    let (mut editor, mut state) = (Editor::open(text), 1usize);
    let mut random = |limit: usize| {
        state = (state * 1_103_515_245 + 12_345) % (1 << 31);
        (state >> 8) % limit
    };
    for round in 0..240 {
        let start =
            if round % 12 == 1 { 0 } else { editor.text.floor_char_boundary(random(editor.text.len() + 1)) };
        let end = editor.text.floor_char_boundary(start + [0, 1, 4, 60][random(4)]);
        editor.replace_range(start..end, TYPED[random(TYPED.len())]);
        assert_eq!(editor.diagnostics(), Editor::open(&editor.text).diagnostics(), "{}", editor.text);
        if round % 4 == 3 {
            editor.text = text.to_owned();
            editor.send_changes(vec![json!({ "text": text })]);
            assert_eq!(editor.faults(), NO_FAULTS);
        }
    }
}
