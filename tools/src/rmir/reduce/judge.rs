//! Deciding whether a candidate is valid and still interesting.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use rllc_mir::text::documents::{Document, documents};

use super::Args;
use crate::failure::Failure;
use crate::process::{Deadline, Finished, Plumbing, Stopped, run_program};
use crate::shrink::functions::bodies;
use crate::shrink::target::run_rllc;
use crate::target_args::TargetArgs;

const ALL_REMARKS: [&str; 3] = ["-pass-remarks=.*", "-pass-remarks-missed=.*", "-pass-remarks-analysis=.*"];
/// How many characters of a program's messages an objection quotes.
const LONGEST_QUOTE: usize = 2000;

pub(super) struct Judge<'a> {
    args: &'a Args,
    /// The target of a candidate that has IR, and of one that has lost it.
    with_ir: TargetArgs,
    pub(super) without_ir: TargetArgs,
    verifies: bool,
}

/// Why a candidate is turned down.
enum Objection {
    Boring(String),
    /// No candidate can be judged.
    Fatal(Failure),
}

impl<'a> Judge<'a> {
    pub(super) fn new(args: &'a Args, input: &str) -> Self {
        let with_ir = args.target.or_from_run_line(input);
        Self { args, without_ir: with_ir.completed_from(input), with_ir, verifies: false }
    }

    /// Makes the verifier see every candidate first, or says why it refuses the input.
    pub(super) fn verify_from_now_on(&mut self, input: &str) -> Result<Option<String>, Failure> {
        let cause = settled(self.verify(input, Deadline::after(self.args.timeout)))?;
        self.verifies = cause.is_none();
        Ok(cause.map(|cause| cause.lines().take(2).collect::<Vec<_>>().join(" ")))
    }

    /// Why a candidate is of no interest, if it is not.
    pub(super) fn objection(&self, text: &str) -> Result<Option<String>, Failure> {
        settled(self.examine(text))
    }

    fn examine(&self, text: &str) -> Result<(), Objection> {
        let deadline = Deadline::after(self.args.timeout);
        if self.verifies {
            self.verify(text, deadline)?;
        }
        let flags = [self.target_of(text), self.args.passes.arguments()].concat();
        if let Some(regex) = &self.args.remark {
            let remarks = succeeded("rllc", run_rllc(text, &flags, &ALL_REMARKS, deadline))?.stderr;
            let remarks = String::from_utf8_lossy(&remarks);
            if !remarks.lines().any(|line| line.contains("remark: ") && regex.is_match(line)) {
                return Err(Objection::Boring(format!("no remark matches `{regex}`")));
            }
        }
        if let Some(llc) = &self.args.differs_from {
            let ours = succeeded("rllc", run_rllc(text, &flags, &[], deadline))?.stdout;
            let mut command = Command::new(llc);
            command.args(&flags).args(["-verify-machineinstrs", "-x=mir", "-o", "-"]);
            let plumbing = Plumbing { stdin: text.into(), merge_stderr: false };
            let theirs = succeeded(llc.display(), run_program(&mut command, plumbing, deadline))?.stdout;
            if bodies(&String::from_utf8_lossy(&ours)) == bodies(&String::from_utf8_lossy(&theirs)) {
                return Err(Objection::Boring(format!(
                    "rllc and {} print the same instructions",
                    llc.display()
                )));
            }
        }
        if let Some(script) = &self.args.test {
            succeeded(script.display(), self.run_script(script, text, deadline))?;
        }
        Ok(())
    }

    fn target_of(&self, text: &str) -> Vec<OsString> {
        let has_ir = matches!(documents(text).first(), Some(Document::Ir(_)));
        if has_ir { self.with_ir.arguments() } else { self.without_ir.arguments() }
    }

    fn verify(&self, text: &str, deadline: Deadline) -> Result<(), Objection> {
        let flags = ["-run-pass=none", "-verify-machineinstrs"];
        succeeded("the verifier", run_rllc(text, &self.target_of(text), &flags, deadline)).map(drop)
    }

    /// Each candidate has a folder of its own, in which the script may leave files beside it.
    fn run_script(&self, script: &Path, text: &str, deadline: Deadline) -> Result<Finished, Stopped> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("candidate.mir");
        std::fs::write(&path, text)?;
        let script: PathBuf = if script.is_file() { std::path::absolute(script)? } else { script.into() };
        let plumbing = Plumbing { stdin: Vec::new(), merge_stderr: true };
        run_program(Command::new(script).args(&self.args.test_arg).arg(path), plumbing, deadline)
    }
}

fn settled(examined: Result<(), Objection>) -> Result<Option<String>, Failure> {
    match examined {
        Ok(()) => Ok(None),
        Err(Objection::Boring(cause)) => Ok(Some(cause)),
        Err(Objection::Fatal(failure)) => Err(failure),
    }
}

fn succeeded(program: impl std::fmt::Display, run: Result<Finished, Stopped>) -> Result<Finished, Objection> {
    match run {
        Ok(finished) if finished.status == 0 => Ok(finished),
        Ok(Finished { status, stdout, stderr, .. }) => {
            let said = String::from_utf8_lossy(if stderr.is_empty() { &stdout } else { &stderr });
            let said: String = said.chars().take(LONGEST_QUOTE).collect();
            Err(Objection::Boring(
                format!("{program} exits with status {status}\n{said}").trim_end().to_owned(),
            ))
        }
        Err(Stopped::Io(error)) => {
            Err(Objection::Fatal(Failure::Message(format!("cannot run {program}: {error}"))))
        }
        Err(stopped) => Err(Objection::Boring(format!("{program} does not finish: {stopped}"))),
    }
}
