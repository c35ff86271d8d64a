//! Formatting, and the commands.

use serde_json::json;

use super::{Editor, NO_FAULTS, SMALL, SUM, assert_has};
use crate::Sandbox;

fn open_saved(sandbox: &Sandbox, flags: &[&str]) -> Editor {
    let uri =
        format!("file://{}", sandbox.path("é.mir").display()).replace(' ', "%20").replace('é', "%C3%A9");
    Editor::open_with(flags, json!({}), &uri, &sandbox.read("é.mir"))
}

#[test]
fn formatting_is_that_of_rmir_fmt() {
    let untidy = SUM.replace("%0, 2", "%0,2   ");
    let tidy = Sandbox::with(&[("a.mir", &untidy)]).rmir("fmt a.mir").stdout;
    assert_ne!(tidy, untidy);
    for saved_as in [str::to_owned, |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let mut editor = Editor::open(&saved_as(&untidy));
        let edits = editor.ask("formatting", json!({})).unwrap();
        editor.apply(edits);
        assert_eq!(editor.text, saved_as(&tidy));
        assert_eq!(editor.ask("formatting", json!({})).unwrap(), json!([]));
    }
}

#[test]
fn formatting_says_why_it_leaves_a_file() {
    let cause = |text: String| Editor::open(&text).ask("formatting", json!({})).unwrap_err();
    assert_has(&cause(SMALL.replace("%5, %5", "%5, (")), &["9:27: error: expected"]);
    assert_has(&cause(format!("# CHECK: [[@LINE]]\n{SMALL}")), &["where its lines are"]);
}

#[test]
fn renumbers_the_function_at_the_cursor() {
    let second = SMALL.replace("name: f", "name: g");
    let mut editor = Editor::open(&[SMALL, &second].concat());
    editor.choose("name: |g", "Renumber").unwrap();
    assert_eq!(
        editor.text,
        [SMALL, &second.replace("%5", "%0").replace("%7", "%1").replace("bb.4", "bb.1")].concat()
    );
    assert_eq!(editor.faults(), NO_FAULTS);
    editor.replace("%0, %0", "%0, (");
    assert_has(&editor.choose("name: |g", "Renumber").unwrap_err(), &["no errors of syntax"]);
}

#[test]
fn updates_the_checks_in_the_editor_and_runs_the_saved_test() {
    let failing = SMALL.replace("---", "# CHECK: SUBXrr\n---");
    let sandbox = Sandbox::with(&[("é.mir", &failing), ("copy.mir", &failing)]);
    let mut editor = open_saved(&sandbox, &[]);
    assert_eq!(editor.choose("|name", "Run this test").unwrap()["verdict"], "FAIL");
    assert_has(&editor.shown[0], &["FAIL: ", "CHECK: no match"]);

    editor.choose("|name", "Update").unwrap();
    sandbox.rmir("update-checks copy.mir");
    assert_eq!((&editor.text, sandbox.read("é.mir")), (&sandbox.read("copy.mir"), failing));
    assert_has(&editor.choose("|name", "Run this test").unwrap_err(), &["save the file first"]);

    sandbox.write("é.mir", &editor.text);
    assert_eq!(editor.choose("|name", "Run this test").unwrap()["verdict"], "PASS");
    editor.choose("|name", "Update").unwrap();
    assert_eq!(editor.shown.last().unwrap(), "the checks are up to date");
}

#[test]
fn nothing_runs_until_the_user_asks() {
    let llc = "#!/bin/sh\ntouch \"$0.ran\"\n";
    let sandbox =
        Sandbox::with(&[("llc", llc), ("é.mir", &SMALL.replace(" | FileCheck %s", "\n# RUN: touch %s.ran"))]);
    let mut editor = open_saved(&sandbox, &["--llc", sandbox.path("llc").to_str().unwrap()]);
    let have_run = || ["llc.ran", "é.mir.ran"].map(|name| sandbox.path(name).exists());
    editor.replace("name", "name");
    editor.notify("textDocument/didSave", json!({ "textDocument": { "uri": editor.uri } }));
    editor.hover("ADD|Xrr");
    editor.ask("formatting", json!({})).unwrap();
    assert_eq!(editor.actions("|name").len(), 3);
    let range = json!({ "start": editor.at("|name"), "end": editor.at("|name") });
    let on_saving = editor
        .ask("codeAction", json!({ "range": range, "context": { "only": ["source", "quickfix", ""] } }));
    assert_eq!((on_saving.unwrap(), have_run()), (json!([]), [false; 2]));
    editor.choose("|name", "Run this test").unwrap();
    assert_eq!(have_run(), [true; 2]);
}

#[test]
fn only_a_saved_file_with_run_lines_is_a_test() {
    assert_eq!(Editor::open(SUM).actions("|name").len(), 1);
    let mut editor = Editor::open_with(&[], json!({}), "untitled:1", SMALL);
    assert_has(&editor.choose("|name", "Run this test").unwrap_err(), &["save the test as a file"]);
}
