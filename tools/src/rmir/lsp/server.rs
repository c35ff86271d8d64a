//! The protocol's life cycle, and which code answers which request.

use std::panic::{AssertUnwindSafe, catch_unwind};

use lsp_server::{ErrorCode, Notification, Request, ResponseError};
use lsp_types::{MessageType, Range, TextDocumentSyncKind};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::open_file::OpenFile;
use super::piece::Encoding;
use super::transport::{Answer, Outbox, failed, parameter, refusal};
use super::{Args, actions, colors, completion, diagnostics, hover, navigation, outline, rename};

/// In a file of this size, the diagnostics wait until every edit that has arrived is applied.
const LARGE_FILE_BYTES: usize = 1 << 20;

/// What the editor has said that it understands.
#[derive(Clone, Copy)]
pub(super) struct Editor {
    pub(super) encoding: Encoding,
    pub(super) shows_markdown: bool,
    pub(super) nests_symbols: bool,
    pub(super) checks_versions: bool,
}

/// Work that answers a request from another thread.
pub(super) type Job<'a> = Box<dyn FnOnce() + Send + 'a>;

pub(super) struct Server<'a, 'o> {
    args: &'a Args,
    outbox: &'a Outbox<'o>,
    /// Known from `initialize` on.
    editor: Option<Editor>,
    is_shut_down: bool,
    files: FxHashMap<String, OpenFile>,
}

impl<'a, 'o> Server<'a, 'o> {
    pub(super) fn new(args: &'a Args, outbox: &'a Outbox<'o>) -> Self {
        Self { args, outbox, editor: None, is_shut_down: false, files: FxHashMap::default() }
    }

    pub(super) fn is_shut_down(&self) -> bool {
        self.is_shut_down
    }

    /// Sends the diagnostics of the files that have changed.
    pub(super) fn publish(&mut self, is_more_waiting: bool) {
        for file in self.files.values_mut() {
            if !file.has_changed || is_more_waiting && file.bytes() >= LARGE_FILE_BYTES {
                continue;
            }
            file.has_changed = false;
            match guarded(&mut || Ok(diagnostics::refresh(file, &self.args.target))) {
                Ok(params) => self.outbox.notify("textDocument/publishDiagnostics", params),
                Err(fault) => self.outbox.tell_the_user(MessageType::ERROR, &fault.message),
            }
        }
    }

    pub(super) fn notified(&mut self, Notification { method, params }: &Notification) {
        let Some(editor) = self.editor.filter(|_| !self.is_shut_down) else { return };
        if let Err(fault) = guarded(&mut || self.follow(method, params, editor).map(|()| Value::Null)) {
            self.outbox
                .tell_the_user(MessageType::WARNING, &format!("rmir ignored `{method}`: {}", fault.message));
        }
    }

    fn follow(&mut self, method: &str, params: &Value, editor: Editor) -> Result<(), ResponseError> {
        let uri = || parameter::<String>(params, "/textDocument/uri");
        let version = params["textDocument"]["version"].as_i64();
        match method {
            "textDocument/didOpen" => {
                let mut file = OpenFile::new(uri()?, version, editor);
                file.edit(None, text_in(&params["textDocument"])?)?;
                self.files.insert(uri()?, file);
            }
            "textDocument/didChange" => {
                let file = self.files.get_mut(&uri()?).ok_or_else(not_open)?;
                let list = params["contentChanges"].as_array();
                let list =
                    list.ok_or_else(|| refusal(ErrorCode::InvalidParams, "it has no list of changes"))?;
                // Either all of the changes are applied, or none.
                let mut changes = Vec::new();
                for change in list {
                    changes.push((parameter::<Option<Range>>(change, "/range")?, text_in(change)?));
                }
                file.version = version;
                for (range, text) in changes {
                    file.edit(range, text)?;
                }
            }
            "textDocument/didClose" => {
                self.files.remove(&uri()?);
                self.outbox
                    .notify("textDocument/publishDiagnostics", json!({ "uri": uri()?, "diagnostics": [] }));
            }
            _ => {}
        }
        Ok(())
    }

    /// Answers a request, or gives the job that will.
    pub(super) fn asked(&mut self, Request { id, method, params }: Request) -> Option<Job<'a>> {
        self.publish(false);
        let answer = match (method.as_str(), self.editor) {
            _ if self.is_shut_down => Err(refusal(ErrorCode::InvalidRequest, "the server is shut down")),
            ("initialize", None) => Ok(self.initialize(&params["capabilities"])),
            ("initialize", Some(_)) => {
                Err(refusal(ErrorCode::InvalidRequest, "the server is initialized already"))
            }
            (_, None) => Err(refusal(ErrorCode::ServerNotInitialized, "`initialize` must come first")),
            ("shutdown", _) => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            ("workspace/executeCommand", _) => {
                let file = self.file(&params, "/arguments/0");
                match file.and_then(|file| actions::prepare(file, &params)) {
                    Ok(command) => {
                        let (args, outbox) = (self.args, self.outbox);
                        return Some(Box::new(move || {
                            outbox.respond(id, guarded(&mut || command.run(args, outbox)))
                        }));
                    }
                    Err(refusal) => Err(refusal),
                }
            }
            _ => guarded(&mut || self.answer(&method, &params)),
        };
        self.outbox.respond(id, answer);
        None
    }

    fn file(&self, params: &Value, pointer: &str) -> Result<&OpenFile, ResponseError> {
        self.files.get(&parameter::<String>(params, pointer)?).ok_or_else(not_open)
    }

    fn answer(&self, method: &str, params: &Value) -> Answer {
        let file = || self.file(params, "/textDocument/uri");
        let cursor = || Ok(file()?.locate(parameter(params, "/position")?));
        let range = || parameter::<Range>(params, "/range");
        match method.strip_prefix("textDocument/").unwrap_or_default() {
            "hover" => Ok(hover::hover(cursor()?, &self.args.target)),
            "definition" => Ok(navigation::definition(cursor()?)),
            "references" => {
                Ok(navigation::references(cursor()?, params["context"]["includeDeclaration"] != false))
            }
            "documentHighlight" => Ok(navigation::highlights(cursor()?)),
            "prepareRename" => Ok(rename::prepare(cursor()?)),
            "rename" => rename::rename(cursor()?, &parameter::<String>(params, "/newName")?),
            "completion" => Ok(completion::complete(cursor()?)),
            "signatureHelp" => Ok(completion::signature(cursor()?).unwrap_or_default()),
            "documentSymbol" => Ok(outline::symbols(file()?)),
            "foldingRange" => Ok(outline::folds(file()?)),
            "semanticTokens/full" => Ok(colors::of_file(file()?)),
            "semanticTokens/range" => Ok(colors::of_range(file()?, range()?)),
            "formatting" => actions::format(file()?),
            "codeAction" => Ok(actions::offer(file()?, range()?, &params["context"]["only"])),
            _ => Err(refusal(ErrorCode::MethodNotFound, &format!("rmir has no method `{method}`"))),
        }
    }

    fn initialize(&mut self, offered: &Value) -> Value {
        let list =
            |pointer| offered.pointer(pointer).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let is_set = |pointer| offered.pointer(pointer) == Some(&Value::Bool(true));
        let encoding = list("/general/positionEncodings").iter().find_map(|name| name.as_str()?.parse().ok());
        let encoding = encoding.unwrap_or(Encoding::Utf16);
        self.editor = Some(Editor {
            encoding,
            shows_markdown: list("/textDocument/hover/contentFormat")
                .iter()
                .any(|format| format == "markdown"),
            nests_symbols: is_set("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            checks_versions: is_set("/workspace/workspaceEdit/documentChanges"),
        });
        json!({
            "serverInfo": { "name": "rmir", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": encoding.to_string(),
                "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::INCREMENTAL },
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "documentHighlightProvider": true,
                "renameProvider": { "prepareProvider": true },
                "completionProvider": { "triggerCharacters": ["%", "$", "@", ":", "."] },
                "signatureHelpProvider": { "triggerCharacters": [" ", ","] },
                "documentSymbolProvider": true,
                "foldingRangeProvider": true,
                "semanticTokensProvider": { "legend": colors::legend(), "full": true, "range": true },
                "documentFormattingProvider": true,
                "codeActionProvider": true,
                "executeCommandProvider": { "commands": actions::COMMANDS },
            },
        })
    }
}

fn text_in(holder: &Value) -> Result<&str, ResponseError> {
    holder["text"].as_str().ok_or_else(|| refusal(ErrorCode::InvalidParams, "the text is missing"))
}

fn not_open() -> ResponseError {
    failed("the file is not open")
}

/// A bug in one answer must not cost the user the whole server.
fn guarded(work: &mut dyn FnMut() -> Answer) -> Answer {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(refusal(ErrorCode::InternalError, "rmir has a bug; the editor's log says where"))
    })
}
