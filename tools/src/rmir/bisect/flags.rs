//! The user's flags for llc, sorted into those of every run and those that choose the passes.

use std::ffi::OsString;

use crate::input::target_args::TargetArgs;
use crate::rmir::reduce::shrink::target::in_a_run_line;
use crate::support::failure::Failure;

/// The flags that matter here, and those whose value is often typed as a word of its own.
const WITH_VALUES: [&str; 14] = [
    "start-before",
    "start-after",
    "stop-before",
    "stop-after",
    "run-pass",
    "passes",
    "o",
    "x",
    "filetype",
    "mtriple",
    "march",
    "mcpu",
    "mattr",
    "target-abi",
];

/// A point of the pipeline, next to a pass that is spelled `machine-cp` or `machine-cp,1`.
#[derive(Clone)]
pub(super) struct Boundary {
    pub(super) pass: String,
    pub(super) is_after: bool,
}

impl Boundary {
    pub(super) fn before(pass: &str) -> Self {
        Self { pass: pass.strip_suffix(",0").unwrap_or(pass).to_owned(), is_after: false }
    }

    pub(super) fn after(pass: &str) -> Self {
        Self { is_after: true, ..Self::before(pass) }
    }

    pub(super) fn start_flag(&self) -> String {
        format!("-start-{}={}", self.side(), self.pass)
    }

    pub(super) fn stop_flag(&self) -> String {
        format!("-stop-{}={}", self.side(), self.pass)
    }

    fn side(&self) -> &'static str {
        if self.is_after { "after" } else { "before" }
    }
}

#[derive(Default)]
pub(super) struct Flags {
    /// The target, the optimisation level and so on.
    pub(super) common: Vec<String>,
    pub(super) start: Option<Boundary>,
    pub(super) stop: Option<Boundary>,
    pub(super) run_passes: Vec<String>,
    /// `-filetype`, for the runs that emit code.
    pub(super) emission: Vec<String>,
    /// `-x`, for the runs that read the user's file.
    pub(super) language: Option<String>,
}

impl Flags {
    pub(super) fn parse(words: &[String]) -> Result<Self, Failure> {
        let (mut flags, mut words) = (Self::default(), words.iter());
        while let Some(word) = words.next() {
            let flag = word.strip_prefix('-').map_or("", |flag| flag.trim_start_matches('-'));
            let (name, value) = match flag.split_once('=') {
                Some(joined) => joined,
                None if WITH_VALUES.contains(&flag) => match words.next() {
                    Some(value) => (flag, value.as_str()),
                    None => return Err(Failure::Message(format!("llc's flag `{word}` needs a value"))),
                },
                None => (flag, ""),
            };
            match name {
                "start-before" => flags.start = Some(Boundary::before(value)),
                "start-after" => flags.start = Some(Boundary::after(value)),
                "stop-before" => flags.stop = Some(Boundary::before(value)),
                "stop-after" => flags.stop = Some(Boundary::after(value)),
                "run-pass" => flags.run_passes.extend(value.split(',').map(str::to_owned)),
                "filetype" => flags.emission = vec![format!("-filetype={value}")],
                "x" => flags.language = Some(value.to_owned()),
                "o" => {
                    return Err(Failure::message(
                        "llc's output is not kept; to name the test, put -o before `--`",
                    ));
                }
                "passes" | "enable-new-pm" => {
                    return Err(Failure::Message(format!(
                        "`-{name}` selects llc's new pass manager, whose pipeline cannot be stepped; use -run-pass or leave it out"
                    )));
                }
                // The verifier is turned on where it is needed.
                "verify-machineinstrs" => {}
                _ if WITH_VALUES.contains(&name) => flags.common.push(format!("-{name}={value}")),
                _ => flags.common.push(word.clone()),
            }
        }
        Ok(flags)
    }

    /// The target that these flags name, with the other settings of `base`.
    pub(super) fn target(&self, base: &TargetArgs) -> TargetArgs {
        base.with_run_line(&format!("RUN: llc {}", in_a_run_line(&self.common)))
    }

    /// Takes the target from a file's RUN line, unless these flags name one.
    pub(super) fn complete_from_run_line(&mut self, text: &str) {
        let named = self.target(&TargetArgs::default());
        if named.mtriple.is_none() && named.march.is_none() {
            let stated = TargetArgs { mattr: Vec::new(), ..named }.with_run_line(text).arguments();
            self.common.retain(|flag| !flag.starts_with("-mcpu="));
            self.common.splice(..0, stated.into_iter().flat_map(OsString::into_string));
        }
    }
}
