//! Running the user's llc, and telling a crash from a refusal.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use regex_lite::Regex;

use super::flags::Flags;
use crate::output::render::printable;
use crate::support::failure::Failure;
use crate::support::process::{Deadline, Finished, Plumbing, Stopped, run_program, shell_quoted};

pub(super) const VERIFY: &str = "-verify-machineinstrs";
/// Reads MIR, which verifies it, and prints it again.
pub(super) const NO_PASS: &str = "-run-pass=none";
/// How many lines of llc's messages are quoted.
const QUOTED_LINES: usize = 12;
const VERIFIER_MARK: &str = "*** Bad machine code: ";
/// A line with one of these says why llc has died.
const CAUSE_MARKS: [&str; 4] = ["Assertion", "UNREACHABLE", "LLVM ERROR", "Sanitizer: "];
/// A shell reports a signal as a status from here up.
const SIGNALLED: i32 = 128;

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"0x[0-9a-f]+|\d+").expect("a valid expression"));

pub(super) struct Llc {
    pub(super) program: PathBuf,
    pub(super) flags: Flags,
    pub(super) timeout: Duration,
    pub(super) runs: AtomicUsize,
}

/// What llc printed, or how it failed.
pub(super) type Answer = Result<String, Breakdown>;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub(super) enum Kind {
    #[strum(to_string = "crashes")]
    Crash,
    #[strum(to_string = "fails the verifier")]
    Verifier,
    /// An orderly error, such as one about the input or a flag.
    #[strum(to_string = "reports an error")]
    Refusal,
    #[strum(to_string = "does not finish")]
    Unfinished,
}

#[derive(Clone)]
pub(super) struct Breakdown {
    pub(super) kind: Kind,
    /// What tells this failure from another, without the numbers that change as the input shrinks.
    signature: String,
    pub(super) function: Option<String>,
    /// The part of llc's messages that says what happened, indented.
    pub(super) quote: String,
}

impl Breakdown {
    fn of(finished: &Finished) -> Self {
        let said = String::from_utf8_lossy(&finished.stderr);
        let lines: Vec<&str> = said.lines().filter(|line| !line.trim().is_empty()).collect();
        let complaint = lines.iter().position(|line| line.contains(VERIFIER_MARK));
        let cause = lines.iter().position(|line| CAUSE_MARKS.iter().any(|mark| line.contains(mark)));
        let running = lines.iter().rev().find_map(|line| Some(line.split_once("Running pass '")?.1));
        let has_died = finished.crashed
            || finished.status >= SIGNALLED
            || lines.iter().any(|line| *line == "Stack dump:" || line.contains("Sanitizer: "));
        let kind = match complaint {
            Some(_) => Kind::Verifier,
            None if has_died => Kind::Crash,
            None => Kind::Refusal,
        };
        let first = complaint.or(cause);
        let mut signature = NUMBER.replace_all(first.map_or("", |at| lines[at]), "N").into_owned();
        if kind == Kind::Crash {
            signature += running.and_then(|rest| rest.split('\'').next()).unwrap_or_default();
        }
        let verified = lines.iter().find_map(|line| line.strip_prefix("- function:")).map(str::trim);
        let function = verified.or_else(|| running?.split_once("on function '@")?.1.strip_suffix('\''));
        // The stack's frames and the names of temporary files say little.
        let telling =
            lines[first.unwrap_or(0)..].iter().take_while(|line| !line.starts_with("Stack dump without"));
        let telling =
            telling.filter(|line| !line.contains("Program arguments:") && !line.starts_with("PLEASE"));
        let firsts = telling.enumerate().take_while(|(at, line)| *at == 0 || !line.contains(VERIFIER_MARK));
        let mut quote: String = firsts
            .map(|(_, line)| line)
            .take(QUOTED_LINES)
            .map(|line| format!("  {}\n", printable(line)))
            .collect();
        if quote.is_empty() && !finished.crashed {
            quote = format!("  it exits with status {} and says nothing\n", finished.status);
        }
        Self { kind, signature, function: function.map(str::to_owned), quote }
    }

    /// Whether it is llc's own fault beyond doubt. A run that is cut short may only be slow.
    pub(super) fn is_fault(&self) -> bool {
        matches!(self.kind, Kind::Crash | Kind::Verifier)
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.signature == other.signature
    }
}

impl Llc {
    pub(super) fn finish(
        &self,
        file: &Path,
        flags: &[String],
    ) -> Result<Result<Finished, Breakdown>, Failure> {
        self.runs.fetch_add(1, Ordering::Relaxed);
        let mut command = Command::new(&self.program);
        // Looking up the names for a stack trace takes longer than most runs.
        command
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .args(&self.flags.common)
            .args(flags)
            .arg(file)
            .arg("-o=-");
        match run_program(&mut command, Plumbing::default(), Deadline::after(self.timeout)) {
            Ok(finished) if finished.status == 0 => Ok(Ok(finished)),
            Ok(finished) => Ok(Err(Breakdown::of(&finished))),
            Err(Stopped::Io(error)) => {
                Err(Failure::Message(format!("cannot run {}: {error}", self.program.display())))
            }
            Err(stopped) => {
                let quote = format!("  {stopped}; --timeout sets the limit\n");
                Ok(Err(Breakdown { kind: Kind::Unfinished, signature: String::new(), function: None, quote }))
            }
        }
    }

    pub(super) fn on_file(&self, file: &Path, flags: &[String]) -> Result<Answer, Failure> {
        Ok(self.finish(file, flags)?.map(|finished| String::from_utf8_lossy(&finished.stdout).into_owned()))
    }

    pub(super) fn on_mir(&self, text: &str, flags: &[String]) -> Result<Answer, Failure> {
        self.on_file(temporary_file(".mir", text.as_bytes())?.as_ref(), flags)
    }

    /// The shell command for a run.
    pub(super) fn command(&self, file: &Path, flags: &[String]) -> String {
        let flags = self.flags.common.iter().chain(flags).map(shell_quoted).collect::<Vec<_>>().join(" ");
        format!("{} {flags} {} -o -", shell_quoted(&self.program), shell_quoted(file))
    }
}

/// A closed file that lasts as long as its path does.
pub(super) fn temporary_file(ending: &str, bytes: &[u8]) -> Result<tempfile::TempPath, Failure> {
    let write = || {
        let path = tempfile::Builder::new().prefix("bisect-").suffix(ending).tempfile()?.into_temp_path();
        std::fs::write(&path, bytes).map(|()| path)
    };
    write().map_err(|error| Failure::Message(format!("cannot write a temporary file: {error}")))
}
