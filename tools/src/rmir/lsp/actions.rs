//! Formatting, quick fixes, and the commands that the user can choose.
//!
//! A test's RUN lines can start any program. Only [`Command::run`] executes them, and only `workspace/executeCommand`
//! leads there.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use lsp_server::{ErrorCode, ResponseError};
use lsp_types::{MessageType, Position, Range, TextEdit, Uri};
use rllc_mir::{Diagnostic, Source, Span, suggested_names, syntax};
use serde_json::{Value, json};

use super::open_file::{OpenFile, changed_lines, workspace_edit};
use super::piece::{Content, Piece};
use super::server::Editor;
use super::transport::{Answer, Outbox, failed, parameter, refusal};
use super::{Args, diagnostics};
use crate::input::io::{self, BYTE_ORDER_MARK};
use crate::rmir::test::lit::{NamedLlc, Runner, Verdict};
use crate::rmir::{fmt, update_checks};
use crate::support::failure::Failure;

const RUN_TEST: &str = "rmir.runTest";
const UPDATE_CHECKS: &str = "rmir.updateChecks";
const RENUMBER: &str = "rmir.renumber";
pub(super) const COMMANDS: [&str; 3] = [RUN_TEST, UPDATE_CHECKS, RENUMBER];

pub(super) fn format(file: &OpenFile) -> Answer {
    let text = file.text();
    let source = Source::new("the file", without_mark(&text));
    let mut tidy = fmt::format(&source, fmt::Style::default()).map_err(|failure| explain(&failure))?;
    // The line ends are the editor's to choose.
    if text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) {
        tidy = tidy.replace('\n', "\r\n");
    }
    if let Some(warning) = fmt::line_dependence(&source, &tidy) {
        return Err(failed(&warning.message));
    }
    Ok(json!(replacement(&text, &tidy, Position::default(), file.editor)))
}

/// The code actions for a range. `only` is the list of the kinds that the editor wants, if it names any.
pub(super) fn offer(file: &OpenFile, range: Range, only: &Value) -> Value {
    let (first, last) = (file.locate(range.start), file.locate(range.end));
    let mut actions = Vec::new();
    for index in first.index..=last.index {
        let piece = &file.pieces[index];
        for diagnostic in piece.diagnostics.iter().flatten() {
            let place = piece.range(diagnostic.span);
            if place.start.line <= range.end.line && range.start.line <= place.end.line {
                actions.extend(quick_fixes(file, index, diagnostic));
            }
        }
    }
    let command = |title: &str, name: &str, arguments: Value| json!({ "title": title, "command": { "title": title, "command": name, "arguments": arguments } });
    // These have no kind, since an editor can be set to apply all actions of a kind on saving.
    if file.pieces.iter().any(|piece| piece.has_run_line) {
        actions.push(command("Run this test", RUN_TEST, json!([file.uri])));
        actions.push(command("Update this test's checks", UPDATE_CHECKS, json!([file.uri])));
    }
    if first.piece.content == Content::Function {
        let mut action = command(
            "Renumber this function's blocks and registers",
            RENUMBER,
            json!([file.uri, range.start]),
        );
        action["kind"] = "refactor.rewrite".into();
        actions.push(action);
    }
    if let Some(wanted) = only.as_array() {
        let is_of_kind = |kind: &str, wanted: &str| {
            kind.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        actions.retain(|action| {
            let kind = action["kind"].as_str();
            kind.is_some_and(|kind| {
                wanted.iter().filter_map(Value::as_str).any(|wanted| is_of_kind(kind, wanted))
            })
        });
    }
    actions.into()
}

fn quick_fixes(file: &OpenFile, index: usize, diagnostic: &Diagnostic) -> Vec<Value> {
    let (piece, mut fixes) = (&file.pieces[index], Vec::new());
    let names = suggested_names(diagnostic.help.as_deref().unwrap_or_default());
    for name in &names {
        // The error for a block points at its number alone.
        let is_after =
            |prefix: &&str| piece.slice(Span { start: 0, end: diagnostic.span.start }).ends_with(prefix);
        let new = Some("%bb.").filter(is_after).and_then(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        fixes.push(json!({
            "title": format!("Change to `{name}`"),
            "kind": "quickfix",
            "isPreferred": names.len() == 1,
            "diagnostics": [diagnostics::converted(file, index, diagnostic)],
            "edit": file.workspace_edit(&[piece.edit(diagnostic.span, new)]),
        }));
    }
    fixes
}

/// A command, with its own copy of all that it needs.
pub(super) struct Command {
    name: &'static str,
    uri: String,
    version: Option<i64>,
    editor: Editor,
    /// The file, or the function to renumber, and where that starts.
    text: String,
    start: Position,
    edit_count: Arc<AtomicU64>,
    edits_before: u64,
}

pub(super) fn prepare(file: &OpenFile, params: &Value) -> Result<Command, ResponseError> {
    let name = COMMANDS.into_iter().find(|&name| params["command"] == name);
    let name = name.ok_or_else(|| refusal(ErrorCode::InvalidParams, "rmir has no such command"))?;
    let (text, start) = if name == RENUMBER {
        let piece = file.locate(parameter(params, "/arguments/1")?).piece;
        if piece.body.is_none() || !syntax::File::parse(piece.text()).errors().is_empty() {
            return Err(failed("only a function with `body: |` and no errors of syntax can be renumbered"));
        }
        (piece.text().to_owned(), piece.start)
    } else {
        (file.text(), Position::default())
    };
    let (edit_count, edits_before) = (file.edit_count.clone(), file.edit_count.load(Ordering::Relaxed));
    Ok(Command {
        name,
        uri: file.uri.clone(),
        version: file.version,
        editor: file.editor,
        text,
        start,
        edit_count,
        edits_before,
    })
}

impl Command {
    pub(super) fn run(&self, args: &Args, outbox: &Outbox<'_>) -> Answer {
        if self.name == RENUMBER {
            return self.apply(&syntax::renumber(&self.text), "the numbers are in order already", outbox);
        }
        let (path, saved) = self.saved_file()?;
        let llc = args.llc.as_deref().map(NamedLlc::new).transpose().map_err(|failure| explain(&failure))?;
        let runner = Runner { llc, facts: args.target.facts.clone(), ..Runner::default() };
        if self.name == UPDATE_CHECKS {
            let update =
                update_checks::new_checks(&path, &saved, &runner).map_err(|failure| explain(&failure))?;
            for warning in &update.warnings {
                outbox.tell_the_user(MessageType::WARNING, warning);
            }
            return self.apply(&update.text, "the checks are up to date", outbox);
        }
        let (kind, verdict, report) = match runner.run(&path) {
            Verdict::Passed => (MessageType::INFO, "PASS", String::new()),
            Verdict::ExpectedFailure => (MessageType::INFO, "XFAIL", String::new()),
            Verdict::Unsupported(cause) => (MessageType::WARNING, "UNSUPPORTED", cause),
            Verdict::Failed(report) => (MessageType::ERROR, "FAIL", report),
        };
        outbox.tell_the_user(kind, format!("{verdict}: {}\n{report}", path.display()).trim_end());
        Ok(json!({ "verdict": verdict, "report": report }))
    }

    /// RUN lines read the file from the disk, so a verdict holds for the editor's text only if the two agree.
    fn saved_file(&self) -> Result<(PathBuf, Source), ResponseError> {
        let uri = self.uri.parse::<Uri>().ok().filter(|_| self.uri.starts_with("file:"));
        let uri = uri.ok_or_else(|| failed("save the test as a file first"))?;
        let path = uri.path().as_estr().decode().into_string_lossy();
        // Windows has a slash before the drive's letter.
        let path = PathBuf::from(if cfg!(windows) { path.trim_start_matches('/') } else { &path });
        let saved = io::read_file(&path).map_err(|failure| explain(&failure))?;
        // An editor may add a last line end on saving, or on sending.
        if saved.text().trim_ascii_end() != without_mark(&self.text).trim_ascii_end() {
            return Err(failed("save the file first, since its RUN lines read it from the disk"));
        }
        Ok((path, saved))
    }

    fn apply(&self, new: &str, if_the_same: &str, outbox: &Outbox<'_>) -> Answer {
        let edits = replacement(&self.text, new, self.start, self.editor);
        if self.edit_count.load(Ordering::Relaxed) != self.edits_before {
            return Err(refusal(
                ErrorCode::RequestFailed,
                "the file changed meanwhile, so it is left as it is",
            ));
        } else if edits.is_empty() {
            outbox.tell_the_user(MessageType::INFO, if_the_same);
        } else {
            outbox.ask(
                "workspace/applyEdit",
                json!({ "edit": workspace_edit(&self.uri, self.version, self.editor, &edits) }),
            );
        }
        Ok(Value::Null)
    }
}

/// The edit, if one is needed, that turns the text at `start` into `new`. A byte-order mark stays.
fn replacement(old: &str, new: &str, start: Position, editor: Editor) -> Vec<TextEdit> {
    let new = [&old[..old.len() - without_mark(old).len()], new].concat();
    if old == new {
        return Vec::new();
    }
    let (span, lines) = changed_lines(old, &new);
    let mut piece = Piece::new(old, editor.encoding);
    piece.start = start;
    vec![piece.edit(span, lines)]
}

fn without_mark(text: &str) -> &str {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)
}

fn explain(failure: &Failure) -> ResponseError {
    failed(failure.render("rmir", false).trim_end())
}
