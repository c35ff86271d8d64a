//! The flags with which `extract` and `reduce` run a file, also once its IR is gone.

use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use rllc_mir::llvm_ir::Module;
use rllc_mir::text::documents::{Document, FunctionText, documents};
use rllc_mir::{Source, Span};

use crate::input::target_args::TargetArgs;
use crate::support::process::{Deadline, Finished, Plumbing, Stopped, run_in_process, shell_quoted};

impl TargetArgs {
    /// These flags, or if they name no target, those of the file's first RUN line.
    pub(crate) fn or_from_run_line(&self, text: &str) -> Self {
        if self.mtriple.is_some() || self.march.is_some() { self.clone() } else { self.with_run_line(text) }
    }

    /// Fills in the missing flags from the IR of the file's first machine function.
    pub(crate) fn completed_from(&self, text: &str) -> Self {
        let (ir, first) = match documents(text)[..] {
            [Document::Ir(ir), Document::Function(first), ..] => (ir, first),
            [Document::Ir(ir), ..] => (ir, ""),
            _ => return self.clone(),
        };
        let module = Module::new(Arc::new(Source::new("", ir)), Some(Span::within(ir, ir)));
        let function =
            super::functions::name(&FunctionText::new(first)).and_then(|name| module.find_function(&name));
        let attribute = |name| module.function(function?).attribute(name).filter(|value| !value.is_empty());
        let triple = self.mtriple.as_deref().or(module.triple());
        // clang lists every RISC-V extension that is off, hundreds of them.
        let is_noise =
            |feature: &&str| feature.starts_with('-') && triple.is_some_and(|t| t.starts_with("riscv"));
        let stated = attribute("target-features")
            .into_iter()
            .flat_map(|list| list.split(','))
            .filter(|f| !is_noise(f));
        let mut features: Vec<String> = stated.map(str::to_owned).collect();
        features
            .retain(|feature| !self.mattr.iter().any(|list| list.split(',').any(|given| given == feature)));
        features.extend(self.mattr.iter().cloned());
        Self {
            mtriple: triple.map(str::to_owned),
            mcpu: self.mcpu.as_deref().or(attribute("target-cpu")).map(str::to_owned),
            mattr: features,
            ..self.clone()
        }
    }

    pub(crate) fn arguments(&self) -> Vec<OsString> {
        let features = Some(self.mattr.join(",")).filter(|list| !list.is_empty());
        let flags =
            [("mtriple", &self.mtriple), ("march", &self.march), ("mcpu", &self.mcpu), ("mattr", &features)];
        let given = flags.iter().filter_map(|(flag, value)| Some(format!("-{flag}={}", value.as_ref()?)));
        let forced = self.force_cpu.then(|| "-force-cpu".to_owned());
        given.chain(self.llc_flags.words()).chain(forced).map(OsString::from).collect()
    }

    pub(super) fn for_a_shell(&self) -> String {
        in_a_run_line(self.arguments())
    }
}

/// Words as a RUN line must spell them: `%` starts a substitution, and a line break would end the comment.
pub(crate) fn in_a_run_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let words: Vec<String> = words.into_iter().map(shell_quoted).collect();
    words.join(" ").replace('%', "%%").replace(['\n', '\r'], " ")
}

#[derive(clap::Args)]
#[command(next_help_heading = "Passes")]
pub(crate) struct PassFlags {
    /// The passes to run, as for rllc
    #[arg(long, value_name = "PASS,…", group = "pass")]
    run_pass: Option<String>,
    /// The same, with the full alias analysis of a real compile
    #[arg(long, value_name = "PASS,…", group = "pass")]
    passes: Option<String>,
    /// Further flags for the passes, after `--`
    #[arg(last = true, value_name = "FLAG", requires = "pass")]
    more: Vec<OsString>,
}

impl PassFlags {
    pub(crate) fn arguments(&self) -> Vec<OsString> {
        let run_pass = self.run_pass.iter().map(|passes| format!("-run-pass={passes}"));
        let passes = self.passes.iter().map(|passes| format!("-passes={passes}"));
        run_pass.chain(passes).map(OsString::from).chain(self.more.iter().cloned()).collect()
    }
}

impl std::fmt::Display for PassFlags {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.run_pass.as_deref().or(self.passes.as_deref()).unwrap_or_default())
    }
}

/// Runs rllc on a text, in process.
pub(crate) fn run_rllc(
    text: &str,
    flags: &[OsString],
    more: &[&str],
    deadline: Deadline,
) -> Result<Finished, Stopped> {
    let rest = more.iter().chain(&["-x=mir", "-", "-o", "-"]).map(OsString::from);
    let plumbing = Plumbing { stdin: text.into(), merge_stderr: false };
    run_in_process(crate::rllc, flags.iter().cloned().chain(rest).collect(), plumbing, deadline)
}
