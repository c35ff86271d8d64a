//! Running RUN lines. Our own commands run in process, and the stages of a pipeline one after another.

use std::ffi::{OsStr, OsString};
use std::io::{ErrorKind, Write};
use std::path::Path;

use rllc_mir::{Diagnostic, Source};

use super::Runner;
use super::builtins::{count, drop_passes, take_word};
use super::report::FailedPipeline;
use super::script::Run;
use super::shell::{self, Command, Redirect, When};
use super::substitutions::Places;
use crate::input::facts::{self, FactsArgs};
use crate::input::io;
use crate::output::message::Message;
use crate::output::{STDERR, STDOUT, descriptor};
use crate::support::cli;
use crate::support::failure::Failure;
use crate::support::process::{Deadline, Finished, Plumbing, Stopped, run_in_process, run_program};
use crate::{FileCheck, Streams};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Test,
    /// Every `-run-pass` and `-passes` is replaced by `-run-pass=none`.
    NoPasses,
    /// FileCheck records its input and passes.
    Capture,
}

/// What one FileCheck of the test's own file was given.
pub(crate) struct Captured {
    pub(crate) options: FileCheck,
    pub(crate) input: Source,
}

#[derive(Default)]
pub(super) struct Record {
    pub(super) captured: Vec<Captured>,
    pub(super) dropped_a_pass: bool,
}

/// Why a test stopped.
pub(super) enum Halt {
    Failed(Failure),
    /// It could not be run to its end, which XFAIL does not excuse.
    Faulty(Failure),
    Unsupported(String),
}

pub(super) struct Session<'a> {
    pub(super) runner: &'a Runner,
    pub(super) source: &'a Source,
    pub(super) mode: Mode,
    pub(super) deadline: Deadline,
    pub(super) record: Record,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sink<'a> {
    Pipe,
    Log,
    File(&'a Path),
}

impl Session<'_> {
    pub(super) fn run_line(&mut self, run: &Run, places: &Places) -> Result<(), Halt> {
        if run.command.is_empty() {
            return Ok(());
        }
        let source = self.source;
        let at_line = |cause: String| Message::of(source, &Diagnostic::error(run.span, cause));
        let pipelines = shell::parse(&run.command, places).map_err(|rest| {
            Halt::Faulty(Failure::Located(vec![at_line(format!("cannot read the command at `{rest}`"))]))
        })?;
        let mut failure = None;
        for (when, pipeline) in &pipelines {
            if matches!((when, &failure), (When::AfterSuccess, Some(_)) | (When::AfterFailure, None)) {
                continue;
            }
            let (mut piped, mut log, mut failed) = (Vec::new(), Vec::new(), None);
            for command in pipeline {
                let (status, output) =
                    self.run_command(command, piped, &mut log, places).map_err(|halt| match halt {
                        Halt::Faulty(Failure::Message(cause)) => {
                            Halt::Faulty(Failure::Located(vec![at_line(cause)]))
                        }
                        other => other,
                    })?;
                piped = output;
                failed = failed.or((status != 0).then_some((command, status)));
            }
            failure = failed.map(|(command, status)| {
                let messages = if log.is_empty() { &piped } else { &log };
                let failed =
                    FailedPipeline { pipeline, command, status, messages, llc: self.runner.llc.as_ref() };
                let mut message = at_line(failed.headline());
                message.add_note(Message::info(&failed.details()));
                Failure::Located(vec![message])
            });
        }
        failure.map_or(Ok(()), |failure| Err(Halt::Failed(failure)))
    }

    /// Runs one stage of a pipeline, and returns its status and what it sends down the pipe.
    fn run_command(
        &mut self,
        command: &Command,
        piped: Vec<u8>,
        log: &mut Vec<u8>,
        places: &Places,
    ) -> Result<(i32, Vec<u8>), Halt> {
        let cannot = |file: &Path, error| {
            Halt::Faulty(Failure::Message(format!("cannot write {}: {error}", file.display())))
        };
        let (mut stdin, mut output, mut errors) = (piped, Sink::Pipe, Sink::Log);
        for (redirect, file) in &command.redirects {
            let file = Path::new(file.as_deref().unwrap_or_default());
            // `/dev/stderr` and its like are the command's streams, not the runner's.
            let (sink, is_file) = match descriptor(file).filter(|_| !io::is_standard(file)) {
                Some(STDOUT) => (output, false),
                Some(STDERR) => (errors, false),
                _ => (Sink::File(file), true),
            };
            match redirect {
                Redirect::Input => stdin = io::read_bytes(file).map_err(Halt::Failed)?,
                Redirect::Output | Redirect::AppendOutput => output = sink,
                Redirect::Errors | Redirect::AppendErrors => errors = sink,
                Redirect::Both => (output, errors) = (sink, sink),
                Redirect::ErrorsToOutput => errors = output,
                Redirect::OutputToErrors => output = errors,
            }
            if is_file && matches!(redirect, Redirect::Output | Redirect::Errors | Redirect::Both) {
                std::fs::File::create(file).map_err(|error| cannot(file, error))?;
            }
        }
        let finished =
            self.run_words(&command.words, Plumbing { stdin, merge_stderr: output == errors }, places)?;
        if finished.status != 0 && errors != Sink::Log {
            // The cause of a failure belongs in the report, wherever else it goes.
            log.extend(if output == errors { &finished.stdout } else { &finished.stderr });
        }
        let mut piped = Vec::new();
        for (sink, bytes) in [(output, finished.stdout), (errors, finished.stderr)] {
            match sink {
                Sink::Pipe => piped.extend(bytes),
                Sink::Log => log.extend(bytes),
                Sink::File(file) => {
                    let opened = std::fs::File::options().create(true).append(true).open(file);
                    opened
                        .and_then(|mut opened| opened.write_all(&bytes))
                        .map_err(|error| cannot(file, error))?;
                }
            }
        }
        Ok((finished.status, piped))
    }

    /// Runs a program behind any `not`, `not --crash` and `env NAME=VALUE`.
    fn run_words(
        &mut self,
        mut words: &[OsString],
        plumbing: Plumbing,
        places: &Places,
    ) -> Result<Finished, Halt> {
        let (mut negations, mut environment) = (Vec::new(), Vec::new());
        let (program, args) = loop {
            let Some((first, rest)) = words.split_first() else { return Ok(Finished::default()) };
            words = rest;
            match first.to_str() {
                Some("not") => negations.push(take_word(&mut words, "--crash")),
                Some("env")
                    if !rest.first().is_some_and(|word| word.as_encoded_bytes().starts_with(b"-")) => {}
                Some(word)
                    if let Some(pair) = word.split_once('=').filter(|(name, _)| !name.contains('/')) =>
                {
                    environment.push(pair);
                }
                _ => break (first, rest.to_vec()),
            }
        };
        let stands_in = (program == "llc" || program == "llvm-mca") && self.runner.llc.is_none();
        if stands_in && negations.contains(&true) {
            return Err(Halt::Unsupported(format!("it expects {} to crash", program.display())));
        }
        let mut finished =
            self.run_program(program, args, &environment, plumbing, !negations.is_empty(), places)?;
        // A test may check that rllc, by that name, refuses something.
        if let Some(cause) = finished.lacked.take().filter(|_| stands_in || negations.is_empty()) {
            return Err(Halt::Unsupported(cause));
        }
        for wants_crash in negations.into_iter().rev() {
            let as_wanted = finished.status != 0 && finished.crashed == wants_crash;
            (finished.status, finished.crashed) = (i32::from(!as_wanted), false);
        }
        Ok(finished)
    }

    fn run_program(
        &mut self,
        program: &OsStr,
        mut args: Vec<OsString>,
        environment: &[(&str, &str)],
        plumbing: Plumbing,
        is_negated: bool,
        places: &Places,
    ) -> Result<Finished, Halt> {
        if self.mode == Mode::NoPasses && (program == "llc" || program == "rllc") {
            self.record.dropped_a_pass |= drop_passes(&mut args);
        }
        if program == "FileCheck" {
            args.insert(0, "filecheck".into());
        }
        let llc = self.runner.llc.as_ref();
        if program == "llvm-mca" && llc.is_none() {
            args.insert(0, "mca".into());
        }
        // Our own commands run in this process, so they get as a flag what `env` would give them.
        let set_here = environment.iter().rfind(|&&(name, _)| name == facts::VARIABLE);
        let facts =
            set_here.map_or(self.runner.facts.clone(), |&(_, path)| FactsArgs { facts: Some(path.into()) });
        let with_facts = |args| facts.argument().into_iter().chain(args).collect();
        let finished = match (program.to_str(), llc) {
            (Some("rllc"), _) | (Some("llc"), None) => {
                run_in_process(crate::rllc, with_facts(args), plumbing, self.deadline)
            }
            (Some("FileCheck" | "rmir"), _) | (Some("llvm-mca"), None) => {
                if self.mode == Mode::Capture
                    && !is_negated
                    && args.first().is_some_and(|arg| arg == "filecheck")
                {
                    return self.capture(&args[1..], &plumbing.stdin, places.test).map_err(Halt::Faulty);
                }
                run_in_process(crate::rmir, with_facts(args), plumbing, self.deadline)
            }
            (Some("count"), _) => Ok(count(&args, &plumbing.stdin)),
            (Some(":"), _) => Ok(Finished::default()),
            (Some(name @ ("cd" | "export")), _) => {
                return Err(Halt::Unsupported(format!("it uses `{name}`")));
            }
            _ => {
                let named = llc.filter(|_| program == "llc").map(|llc| llc.program.as_os_str());
                let mut command = std::process::Command::new(named.unwrap_or(program));
                command
                    .args(args)
                    .envs(llc.map(|llc| ("PATH", &llc.search_path)))
                    .envs(facts.facts.iter().map(|path| (facts::VARIABLE, path)))
                    .envs(environment.iter().copied());
                run_program(&mut command, plumbing, self.deadline)
            }
        };
        finished.map_err(|stopped| match stopped {
            Stopped::Io(error) if error.kind() == ErrorKind::NotFound => {
                Halt::Unsupported(format!("the program `{}` is not on PATH", program.display()))
            }
            _ => Halt::Faulty(Failure::Message(format!("`{}` did not finish: {stopped}", program.display()))),
        })
    }

    fn capture(&mut self, args: &[OsString], mut stdin: &[u8], test: &Path) -> Result<Finished, Failure> {
        let args: crate::rmir::filecheck::command::Args = cli::try_parse(args).map_err(Failure::message)?;
        if args.check_file == test {
            let input =
                args.read_input(&mut Streams::new(&mut stdin, &mut std::io::sink(), &mut std::io::sink()))?;
            self.record.captured.push(Captured { options: args.options(), input });
        }
        Ok(Finished::default())
    }
}
