//! Deciding whether a candidate is valid and still interesting.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use rllc_mir::text::documents::{Document, documents};
use rllc_mir::{Diagnostic, MachineFunction, Properties, Source};

use super::Args;
use super::search::Goal;
use super::steps::{STEPS, Step};
use crate::input::Input;
use crate::input::target_args::TargetArgs;
use crate::rmir::reduce::shrink::functions::bodies;
use crate::rmir::reduce::shrink::target::run_rllc;
use crate::support::failure::Failure;
use crate::support::process::{Deadline, Finished, Plumbing, Stopped, run_program};
use crate::support::streams::quietly;

const ALL_REMARKS: [&str; 3] = ["-pass-remarks=.*", "-pass-remarks-missed=.*", "-pass-remarks-analysis=.*"];
/// How many characters of a program's messages an objection quotes.
const LONGEST_QUOTE: usize = 2000;

pub(super) struct Judge<'a> {
    args: &'a Args,
    /// The target of a candidate that has IR, and of one that has lost it.
    with_ir: TargetArgs,
    without_ir: TargetArgs,
    scrutiny: Option<Scrutiny>,
}

/// What a candidate must pass. The verifier skips liveness in a function without `tracksRegLiveness`, and
/// llc's passes crash on a register that nothing defines, so the strictest that the input passes is used.
#[derive(Clone, Copy)]
enum Scrutiny {
    /// The verifier, as if every function tracked liveness.
    Liveness,
    /// The verifier, and each virtual register that is read has a definition.
    Definitions,
    AsStated,
}

impl Scrutiny {
    fn apply(self, mut function: MachineFunction) -> Result<(), Vec<Diagnostic>> {
        match self {
            Self::Liveness => function.header.properties.insert(Properties::TRACKS_REG_LIVENESS),
            Self::Definitions => {
                for reg in function.vregs().filter(|&reg| !function.is_defined(reg)) {
                    if let Some(used) =
                        function.uses_of(reg).find(|used| used.operand.reads() && !used.instr.is_debug())
                    {
                        return Err(vec![Diagnostic::error(used.instr.span(), "nothing defines a register")]);
                    }
                }
            }
            Self::AsStated => {}
        }
        rllc_passes::verify(&function)
    }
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
        Self { args, without_ir: with_ir.completed_from(input), with_ir, scrutiny: None }
    }

    /// Makes the verifier see every candidate first, or says why it refuses the input.
    pub(super) fn verify_from_now_on(&mut self, input: &str) -> Option<String> {
        let cause = self.verify(input, Scrutiny::AsStated).err();
        let levels = [Scrutiny::Liveness, Scrutiny::Definitions, Scrutiny::AsStated];
        self.scrutiny = levels.into_iter().find(|&level| self.verify(input, level).is_ok());
        cause.map(|cause| cause.render("rllc", false).lines().next().unwrap_or_default().to_owned())
    }

    /// Why a candidate is of no interest, if it is not.
    pub(super) fn objection(&self, text: &str) -> Result<Option<String>, Failure> {
        match self.examine(text) {
            Ok(()) => Ok(None),
            Err(Objection::Boring(cause)) => Ok(Some(cause)),
            Err(Objection::Fatal(failure)) => Err(failure),
        }
    }

    fn examine(&self, text: &str) -> Result<(), Objection> {
        let deadline = Deadline::after(self.args.timeout);
        if self.scrutiny.is_some_and(|level| self.verify(text, level).is_err()) {
            return Err(Objection::Boring("the verifier refuses it".to_owned()));
        }
        let flags = [self.target_of(text).arguments(), self.args.passes.arguments()].concat();
        let our_flags = Vec::from_iter(self.args.target.facts.argument().into_iter().chain(flags.clone()));
        if let Some(regex) = &self.args.remark {
            let remarks = succeeded("rllc", run_rllc(text, &our_flags, &ALL_REMARKS, deadline))?.stderr;
            let remarks = String::from_utf8_lossy(&remarks);
            if !remarks.lines().any(|line| line.contains("remark: ") && regex.is_match(line)) {
                return Err(Objection::Boring(format!("no remark matches `{regex}`")));
            }
        }
        if let Some(llc) = &self.args.differs_from {
            let ours = succeeded("rllc", run_rllc(text, &our_flags, &[], deadline))?.stdout;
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

    fn target_of(&self, text: &str) -> &TargetArgs {
        let has_ir = matches!(documents(text).first(), Some(Document::Ir(_)));
        if has_ir { &self.with_ir } else { &self.without_ir }
    }

    fn verify(&self, text: &str, scrutiny: Scrutiny) -> Result<(), Failure> {
        let source = Source::new(self.args.file.display().to_string(), text);
        let mut input = quietly(|quiet| Input::new(source, self.target_of(text), quiet))?;
        input.jobs = NonZeroUsize::new(1);
        input.map_functions(|function| scrutiny.apply(function)).map(drop)
    }

    /// Each candidate has a folder of its own, in which the script may leave files beside it.
    fn run_script(&self, script: &Path, text: &str, deadline: Deadline) -> Result<Finished, Stopped> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("candidate.mir");
        std::fs::write(&path, text)?;
        let script: PathBuf = if script.is_file() { std::path::absolute(script)? } else { script.into() };
        let plumbing = Plumbing { stdin: Vec::new(), merge_stderr: true };
        let mut command = Command::new(script);
        command.envs(self.args.target.facts.facts.iter().map(|path| (crate::input::facts::VARIABLE, path)));
        run_program(command.args(&self.args.test_arg).arg(path), plumbing, deadline)
    }
}

impl Goal for Judge<'_> {
    fn steps(&self) -> &[Step] {
        &STEPS
    }

    fn target(&self) -> &TargetArgs {
        &self.without_ir
    }

    fn is_interesting(&self, text: &str) -> Result<bool, Failure> {
        Ok(self.objection(text)?.is_none())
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
