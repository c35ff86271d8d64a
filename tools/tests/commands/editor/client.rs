//! An editor of one file, which talks to `rmir lsp` in this process through pipes.

use std::io::{BufReader, PipeReader, PipeWriter, Write};
use std::thread::JoinHandle;

use lsp_server::{Message, ResponseError};
use rllc::Streams;
use serde_json::{Value, json};

pub struct Editor {
    to_server: PipeWriter,
    from_server: BufReader<PipeReader>,
    server: JoinHandle<u8>,
    /// The result of `initialize`.
    pub capabilities: Value,
    pub uri: String,
    pub text: String,
    pub version: i64,
    /// What the server has shown to the user.
    pub shown: Vec<String>,
    published: Value,
}

pub fn frame(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

impl Editor {
    pub fn open(text: &str) -> Self {
        Self::open_with(&[], json!({}), "file:///test.mir", text)
    }

    pub fn open_with(flags: &[&str], capabilities: Value, uri: &str, text: &str) -> Self {
        let ((mut input, to_server), (from_server, mut output)) =
            (std::io::pipe().unwrap(), std::io::pipe().unwrap());
        let args: Vec<_> = ["lsp"].iter().chain(flags).map(Into::into).collect();
        let server = std::thread::spawn(move || {
            rllc::rmir(&args, &mut Streams::new(&mut input, &mut output, &mut std::io::stderr()))
        });
        let mut editor = Self {
            to_server,
            from_server: BufReader::new(from_server),
            server,
            capabilities: Value::Null,
            uri: uri.to_owned(),
            text: text.to_owned(),
            version: 0,
            shown: Vec::new(),
            published: Value::Null,
        };
        editor.capabilities = editor.request("initialize", json!({ "capabilities": capabilities })).unwrap()
            ["capabilities"]
            .take();
        editor.notify("initialized", json!({}));
        editor.notify(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": uri, "languageId": "mir", "version": 0, "text": text } }),
        );
        editor.await_diagnostics();
        editor
    }

    pub fn quit(mut self) -> u8 {
        self.request("shutdown", Value::Null).unwrap();
        self.notify("exit", Value::Null);
        self.server.join().unwrap()
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.to_server.write_all(frame(&message.to_string()).as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Takes one message, and gives it if it is a response.
    fn receive(&mut self) -> Option<Result<Value, ResponseError>> {
        match Message::read(&mut self.from_server).unwrap().expect("the server has ended") {
            Message::Response(response) => return Some(response.response_result),
            Message::Notification(note) if note.method == "textDocument/publishDiagnostics" => {
                self.published = note.params
            }
            Message::Notification(note) => {
                self.shown.push(note.params["message"].as_str().unwrap().to_owned())
            }
            Message::Request(request) => {
                assert_eq!(request.method, "workspace/applyEdit");
                self.send(json!({ "id": request.id, "result": { "applied": true } }));
                let changes = self.changes_of(self.edits_in(&request.params["edit"]));
                self.send_changes(changes);
            }
        }
        None
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.send(json!({ "id": 1, "method": method, "params": params }));
        loop {
            if let Some(response) = self.receive() {
                return response;
            }
        }
    }

    /// A request about the file. A panic in the server is answered as an internal error, and fails the test.
    pub fn ask(&mut self, method: &str, mut params: Value) -> Result<Value, String> {
        params["textDocument"] = json!({ "uri": self.uri });
        self.request(&format!("textDocument/{method}"), params).map_err(|error| {
            assert_ne!(error.code, -32603, "{method} panics on:\n{}", self.text);
            error.message
        })
    }

    /// A request at a place, which is some text of the file with `|` for the cursor.
    pub fn ask_at(&mut self, method: &str, place: &str) -> Value {
        self.ask(method, json!({ "position": self.at(place) })).unwrap()
    }

    pub fn hover(&mut self, place: &str) -> String {
        self.ask_at("hover", place)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    pub fn rename(&mut self, place: &str, name: &str) -> Result<(), String> {
        let edit = self.ask("rename", json!({ "position": self.at(place), "newName": name }))?;
        self.apply(self.edits_in(&edit));
        Ok(())
    }

    pub fn actions(&mut self, place: &str) -> Vec<Value> {
        let range = json!({ "start": self.at(place), "end": self.at(place) });
        let found =
            self.ask("codeAction", json!({ "range": range, "context": { "diagnostics": [] } })).unwrap();
        found.as_array().unwrap().clone()
    }

    /// Chooses the code action whose title starts so.
    pub fn choose(&mut self, place: &str, title: &str) -> Result<Value, String> {
        let actions = self.actions(place);
        let action = actions.iter().find(|action| action["title"].as_str().unwrap().starts_with(title));
        let action = action.unwrap_or_else(|| panic!("{actions:?}"));
        if action["edit"].is_object() {
            self.apply(self.edits_in(&action["edit"]));
            return Ok(Value::Null);
        }
        self.request("workspace/executeCommand", action["command"].clone()).map_err(|error| error.message)
    }

    fn units(&self, text: &str) -> usize {
        match self.capabilities["positionEncoding"].as_str().unwrap() {
            "utf-8" => text.len(),
            "utf-16" => text.encode_utf16().count(),
            _ => text.chars().count(),
        }
    }

    pub fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        json!({ "line": before.matches('\n').count(), "character": self.units(before.rsplit('\n').next().unwrap()) })
    }

    pub fn offset(&self, position: &Value) -> usize {
        let line: usize = self
            .text
            .split_inclusive('\n')
            .take(position["line"].as_u64().unwrap() as usize)
            .map(str::len)
            .sum();
        let mut ends = (line..=self.text.len()).filter(|&end| self.text.is_char_boundary(end));
        ends.find(|&end| position["character"] == self.units(&self.text[line..end])).unwrap()
    }

    pub fn at(&self, place: &str) -> Value {
        let start = self
            .text
            .find(&place.replacen('|', "", 1))
            .unwrap_or_else(|| panic!("no `{place}` in:\n{}", self.text));
        self.position(start + place.find('|').unwrap())
    }

    pub fn text_in(&self, range: &Value) -> &str {
        &self.text[self.offset(&range["start"])..self.offset(&range["end"])]
    }

    /// `LINE: TEXT` for each of some things that have a range. Lines count from 1.
    pub fn places(&self, list: &Value) -> Vec<String> {
        let place = |range: &Value| {
            format!("{}: {}", range["start"]["line"].as_u64().unwrap() + 1, self.text_in(range))
        };
        list.as_array().unwrap().iter().map(|item| place(&item["range"])).collect()
    }

    /// Types `new` in place of the first `old`.
    pub fn replace(&mut self, old: &str, new: &str) {
        let start = self.text.find(old).unwrap_or_else(|| panic!("no `{old}` in:\n{}", self.text));
        self.replace_range(start..start + old.len(), new);
    }

    pub fn replace_range(&mut self, bytes: std::ops::Range<usize>, new: &str) {
        let range = json!({ "start": self.position(bytes.start), "end": self.position(bytes.end) });
        self.apply(json!([{ "range": range, "newText": new }]));
    }

    fn edits_in(&self, edit: &Value) -> Value {
        match edit.get("documentChanges") {
            Some(changes) => {
                assert_eq!(changes[0]["textDocument"], json!({ "uri": self.uri, "version": self.version }));
                changes[0]["edits"].clone()
            }
            None => edit["changes"][&self.uri].clone(),
        }
    }

    pub fn apply(&mut self, edits: Value) {
        let changes = self.changes_of(edits);
        self.send_changes(changes);
        self.await_diagnostics();
    }

    /// Applies edits to our own text, the last first.
    fn changes_of(&mut self, edits: Value) -> Vec<Value> {
        let mut changes = Vec::new();
        for edit in edits.as_array().unwrap().iter().rev() {
            let bytes = self.offset(&edit["range"]["start"])..self.offset(&edit["range"]["end"]);
            self.text.replace_range(bytes, edit["newText"].as_str().unwrap());
            changes.push(json!({ "range": edit["range"], "text": edit["newText"] }));
        }
        changes
    }

    pub fn send_changes(&mut self, changes: Vec<Value>) {
        self.version += 1;
        let params = json!({ "textDocument": { "uri": self.uri, "version": self.version }, "contentChanges": changes });
        self.notify("textDocument/didChange", params);
    }

    fn await_diagnostics(&mut self) {
        while self.published["version"] != self.version {
            assert!(self.receive().is_none());
            assert!(!self.shown.iter().any(|text| text.contains("has a bug")), "a panic on:\n{}", self.text);
        }
    }

    pub fn diagnostics(&mut self) -> Value {
        self.await_diagnostics();
        self.published["diagnostics"].clone()
    }

    /// `TEXT: CAUSE` for each diagnostic, where the text is what it underlines.
    pub fn faults(&mut self) -> Vec<String> {
        let cause = |fault: &Value| fault["message"].as_str().unwrap().lines().next().unwrap().to_owned();
        self.diagnostics()
            .as_array()
            .unwrap()
            .iter()
            .map(|fault| format!("{}: {}", self.text_in(&fault["range"]), cause(fault)))
            .collect()
    }

    /// What `publishDiagnostics` said last, once the server has answered everything so far.
    pub fn last_published(&mut self) -> Value {
        self.request("no such method", Value::Null).unwrap_err();
        self.published.clone()
    }
}
