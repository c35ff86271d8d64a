//! The life cycle, malformed messages, positions, and files that are half typed.

use rllc::Streams;
use rstest::rstest;
use serde_json::{Value, json};

use super::assistance::colors;
use super::client::frame;
use super::{Editor, NO_FAULTS, SMALL, SUM, assert_has};

const INITIALIZE: &str = r#"{"id":1,"method":"initialize","params":{"capabilities":7}}"#;
const SHUTDOWN: &str = r#"{"id":"last","method":"shutdown"}"#;
const EXIT: &str = r#"{"method":"exit"}"#;

/// The exit status, and the id and the error code of each response.
fn session(mut input: &[u8]) -> (u8, Value) {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let status = rllc::rmir(
        &["lsp".into(), "--stdio".into()],
        &mut Streams::new(&mut input, &mut output, &mut errors),
    );
    let mut responses = Vec::new();
    for message in String::from_utf8(output).unwrap().split("Content-Length: ").skip(1) {
        let (length, body) = message.split_once("\r\n\r\n").unwrap();
        assert_eq!(length.parse(), Ok(body.len()));
        let message: Value = serde_json::from_str(body).unwrap();
        responses.extend(message.get("id").map(|id| json!([id, message["error"]["code"]])));
    }
    (status, responses.into())
}

#[test]
fn follows_the_life_cycle() {
    let run =
        |messages: &[&str]| session(String::from_iter(messages.iter().map(|body| frame(body))).as_bytes());
    let expected = json!([["last", -32002], [1, null], [1, -32600], ["last", null], [1, -32600]]);
    assert_eq!(run(&[SHUTDOWN, INITIALIZE, INITIALIZE, SHUTDOWN, INITIALIZE, EXIT, SHUTDOWN]), (0, expected));
    assert_eq!(run(&[INITIALIZE, EXIT]), (1, json!([[1, null]])));
    assert_eq!(session(b"Content-Length: 99\r\n\r\n{"), (1, json!([])));
}

#[rstest]
#[case(frame("{"), json!([[null, -32700]]))]
#[case(frame(""), json!([[null, -32700]]))]
#[case(frame(&"[".repeat(100_000)), json!([[null, -32700]]))]
#[case(frame("[1]"), json!([[null, -32600]]))]
#[case(frame(r#"{"id":2}"#), json!([[2, -32600]]))]
#[case(frame(r#"{"id":2.5,"method":"shutdown"}"#), json!([[2.5, -32600]]))]
#[case(frame(r#"{"id":2,"method":"nonesuch"}"#), json!([[2, -32601]]))]
#[case(frame(r#"{"id":2,"method":"textDocument/hover","params":[]}"#), json!([[2, -32602]]))]
#[case(frame(r#"{"id":2,"method":"textDocument/hover","params":{"textDocument":{"uri":"a"}}}"#), json!([[2, -32803]]))]
#[case(frame(r#"{"id":2,"method":"workspace/executeCommand","params":3}"#), json!([[2, -32602]]))]
#[case(frame(r#"{"id":9,"result":null}"#), json!([]))]
#[case(frame(r#"{"method":"textDocument/didOpen","params":{"textDocument":5}}"#), json!([]))]
#[case(frame(r#"{"method":"$/cancelRequest"}"#), json!([]))]
#[case("garbage\r\n\r\nwith no line end".to_owned(), json!([]))]
#[case("Content-Length: -1\r\n\r\n{}".to_owned(), json!([]))]
#[case("Content-Length: 99999999999999999\r\n\r\n{}".to_owned(), json!([]))]
#[case("content-length:3\nContent-Type: text\n\n{\"id\":2}".to_owned(), json!([[null, -32700]]))]
fn no_message_ends_the_server(#[case] message: String, #[case] responses: Value) {
    let input = [frame(INITIALIZE).as_bytes(), b"\xff\xfe\n", message.as_bytes(), frame(SHUTDOWN).as_bytes()]
        .concat();
    let expected =
        [&[json!([1, null])], &responses.as_array().unwrap()[..], &[json!(["last", null])]].concat();
    assert_eq!(session(&input), (0, expected.into()));
}

#[test]
fn a_faulty_change_is_refused_whole_and_a_wild_range_is_clamped() {
    let mut editor = Editor::open(SMALL);
    let changes = json!([{ "text": "" }, { "range": { "start": -1 }, "text": "" }]);
    editor.notify(
        "textDocument/didChange",
        json!({ "textDocument": { "uri": editor.uri }, "contentChanges": changes }),
    );
    assert_has(&editor.hover("ADD|Xrr"), &["gpr64"]);
    assert_has(&editor.shown[0], &["rmir ignored `textDocument/didChange`"]);
    let far = json!({ "line": u32::MAX, "character": u32::MAX });
    editor.text += "---\nname: f\n";
    editor.send_changes(vec![json!({ "range": { "start": far, "end": far }, "text": "---\nname: f\n" })]);
    assert_eq!(editor.faults(), ["f: there are two functions named `f`"]);
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri } }));
    assert_eq!(editor.last_published()["diagnostics"], json!([]));
    assert_eq!(editor.ask("foldingRange", json!({})).unwrap_err(), "the file is not open");
}

#[rstest]
fn positions_are_right_in_any_encoding(
    #[values("", "utf-8", "utf-16", "utf-32")] encoding: &str,
    #[values("\n", "\r\n")] line_end: &str,
    #[values("", "\u{feff}")] mark: &str,
) {
    let text = SMALL.replace("%5, %5", "/* é€😀 */ %5, /* 😀😀 */ %5").replace('\n', line_end);
    let text = [mark, text.split_once('\n').unwrap().1].concat();
    let offered = json!({ "general": { "positionEncodings": ["utf-7", encoding] } });
    let mut editor = Editor::open_with(&[], offered, "file:///a.mir", &text);
    assert_eq!(
        editor.capabilities["positionEncoding"],
        if encoding.is_empty() { "utf-16" } else { encoding }
    );
    assert_eq!(editor.faults(), NO_FAULTS);
    editor.replace("😀😀 */ %5", "😀 */ $x99");
    assert_eq!(editor.faults(), ["$x99: aarch64 has no register `$x99`"]);
    editor.replace("$x99", "%5");
    editor.rename(", /* 😀 */ %|5", "a").unwrap();
    assert_eq!(editor.text, text.replace("😀😀", "😀").replace("%5", "%a"));
    assert_eq!(editor.faults(), NO_FAULTS);
    let tokens = editor.ask("semanticTokens/full", json!({})).unwrap();
    assert_has(&colors(&editor, &tokens), &["---=keyword name=property", "/* é€😀 */=comment %a=variable"]);
}

#[test]
fn a_carriage_return_alone_ends_a_line_for_the_editor() {
    let mut editor = Editor::open(&SMALL.replace("---\n", "# one\r# two\n---\n"));
    let found = editor.ask("definition", json!({ "position": { "line": 10, "character": 23 } })).unwrap();
    assert_eq!(found[0]["range"]["start"], json!({ "line": 9, "character": 4 }));
}

#[test]
fn every_request_is_answered_at_every_keystroke() {
    let text = SUM.replace(
        "; not %0",
        "{ ; é\n    CFI_INSTRUCTION offset $w30, -16\n    %9:_(<2 x s32>) = G_X &\"é\", !{}, @\"😀\" }",
    );
    let mut editor = Editor::open("");
    for character in text.chars() {
        editor.replace_range(editor.text.len()..editor.text.len(), &character.to_string());
        let position = editor.position(editor.text.len());
        let range = json!({ "start": { "line": position["line"], "character": 0 }, "end": position });
        let params = json!({ "position": position, "range": range, "newName": "n" });
        for method in [
            "hover",
            "definition",
            "prepareRename",
            "completion",
            "signatureHelp",
            "documentSymbol",
            "foldingRange",
            "semanticTokens/range",
            "codeAction",
        ] {
            editor.ask(method, params.clone()).unwrap();
        }
        // A refusal is an answer too.
        let _ = editor.ask("rename", params);
    }
    assert_eq!(editor.diagnostics(), Editor::open(&text).diagnostics());
}

#[test]
fn a_large_file_is_coloured_only_by_ranges() {
    let mut editor = Editor::open(&format!("{SMALL}#{}\n", "x".repeat(2 << 20)));
    assert_eq!(editor.ask("semanticTokens/full", json!({})).unwrap(), Value::Null);
    let range = json!({ "start": editor.at("|name"), "end": editor.at("name: f|") });
    let tokens = editor.ask("semanticTokens/range", json!({ "range": range })).unwrap();
    assert_eq!(colors(&editor, &tokens), "name=property f=string");
}
