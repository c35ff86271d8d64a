//! The time from sending an edit to having its diagnostics, with `rmir lsp` as a process of its own.

use std::fs;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use rllc_mir::text::documents::{Document, FunctionText, documents, lines, offset_in};
use serde_json::{Value, json};

use crate::programs::RMIR;

const LIMIT_MILLISECONDS: f64 = 50.0;
const URI: &str = "file:///bench.mir";

#[derive(clap::Args)]
pub struct BenchOptions {
    /// A file that llc wrote, with embedded IR
    file: PathBuf,
    /// How many times each edit is made and undone
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    #[arg(long, value_name = "PATH", default_value = RMIR)]
    rmir: PathBuf,
}

/// A letter that is typed and deleted again.
struct Edit {
    title: String,
    offset: usize,
    /// Whether the letter must give a diagnostic.
    is_mistake: bool,
    /// Whether the edit concerns one function, so that the limit holds for it.
    is_local: bool,
}

struct Server {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    version: u32,
}

impl Server {
    /// Sends a notification, and gives the milliseconds until its diagnostics, and their number.
    fn time(&mut self, method: &str, mut params: Value) -> Result<(f64, usize)> {
        self.version += 1;
        params["textDocument"]["uri"] = URI.into();
        params["textDocument"]["version"] = self.version.into();
        let mut bytes = Vec::new();
        Message::from(Notification { method: method.to_owned(), params }).write(&mut bytes)?;
        let started = Instant::now();
        std::io::Write::write_all(&mut self.input, &bytes)?;
        loop {
            let message = Message::read(&mut self.output)?.context("the server has ended")?;
            if let Message::Notification(Notification { method, params }) = message {
                ensure!(params["version"] == self.version, "the server says {method}: {params}");
                return Ok((
                    started.elapsed().as_secs_f64() * 1e3,
                    params["diagnostics"].as_array().map_or(0, Vec::len),
                ));
            }
        }
    }

    fn replace(&mut self, line: usize, columns: [usize; 2], text: &str) -> Result<(f64, usize)> {
        let [start, end] = columns.map(|character| json!({ "line": line, "character": character }));
        self.time(
            "textDocument/didChange",
            json!({ "contentChanges": [{ "range": { "start": start, "end": end }, "text": text }] }),
        )
    }
}

fn edits(text: &str) -> Option<Vec<Edit>> {
    let (mut ir, mut functions) = ("", Vec::new());
    for document in documents(text) {
        match document {
            Document::Ir(lines) => ir = lines,
            Document::Function(whole) => functions.push(FunctionText::new(whole)),
        }
    }
    functions.sort_by_key(|function| function.whole.len());
    let after = |part: &str, start: &str| Some(offset_in(text, part) + part.find(start)? + start.len());
    let mut edits = Vec::new();
    for (which, function) in [("median", functions.get(functions.len() / 2)?), ("largest", functions.last()?)]
    {
        let name = lines(function.whole).next()?.strip_prefix("name:")?.trim();
        let definition =
            lines(ir).find(|line| line.contains("define ") && line.contains(&format!("@{name}(")))?;
        for (what, offset, is_mistake) in [
            ("an opcode", after(function.body, " = ")?, true),
            ("a value of the header", after(function.before, "tracksRegLiveness: ")?, true),
            ("the YAML of the header", after(function.before, "\nframeInfo:")?, true),
            (
                "the list of registers",
                offset_in(text, function.before) + function.before.rfind("flags: [")?,
                true,
            ),
            ("the IR", after(&ir[offset_in(ir, definition)..], "{\n")?, false),
        ] {
            let title = format!("{what} of the {which} function ({} KB)", function.whole.len() / 1000);
            edits.push(Edit { title, offset, is_mistake, is_local: true });
        }
    }
    let title = "the IR outside any function".to_owned();
    edits.push(Edit {
        title,
        offset: after(ir, "source_filename = \"")?,
        is_mistake: false,
        is_local: false,
    });
    Some(edits)
}

/// Prints the median and the longest time of each edit, and fails if the median of a local one is over the limit.
pub fn bench(options: &BenchOptions) -> Result<()> {
    let text = fs::read_to_string(&options.file)?;
    let edits = edits(&text).context("the file is not laid out as llc writes it")?;
    let mut process =
        Command::new(&options.rmir).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (input, output) =
        process.stdin.take().zip(process.stdout.take()).context("the server has no pipes")?;
    let mut server = Server { input, output: BufReader::new(output), version: 0 };
    Message::from(Request::new(1.into(), "initialize".to_owned(), json!({ "capabilities": {} })))
        .write(&mut server.input)?;
    let (opening, at_rest) =
        server.time("textDocument/didOpen", json!({ "textDocument": { "text": text } }))?;
    println!(
        "opening {:.1} MB: {opening:.0} ms, {at_rest} diagnostics\n median  longest  an edit of",
        text.len() as f64 / 1e6
    );

    let mut too_slow = 0;
    for edit in edits {
        let before = &text[..edit.offset];
        let (line, column) = (
            before.matches('\n').count(),
            before.rsplit('\n').next().unwrap_or_default().encode_utf16().count(),
        );
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..options.rounds {
            let (typing, with_letter) =
                server.replace(line, [column, column], if edit.is_mistake { "Q" } else { " " })?;
            let (undoing, without) = server.replace(line, [column, column + 1], "")?;
            ensure!(
                (with_letter > at_rest) == edit.is_mistake && without == at_rest,
                "wrong diagnostics for {}",
                edit.title
            );
            times[0].push(typing);
            times[1].push(undoing);
        }
        // Typing and undoing can cost very different times, and the slower of the two counts.
        let (mut median, mut longest) = (0.0, 0.0);
        for mut times in times {
            times.sort_by(f64::total_cmp);
            (median, longest) = (times[times.len() / 2].max(median), times[times.len() - 1].max(longest));
        }
        too_slow += usize::from(edit.is_local && median > LIMIT_MILLISECONDS);
        println!("{median:5.1} ms {longest:5.1} ms  {}", edit.title);
    }
    drop(server);
    process.wait()?;
    ensure!(too_slow == 0, "{too_slow} edits take more than {LIMIT_MILLISECONDS} ms");
    Ok(())
}
