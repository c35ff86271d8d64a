//! Running test files by their RUN lines, with the verdicts of LLVM's lit.

mod builtins;
mod condition;
mod execute;
mod llc;
mod report;
mod script;
mod shell;
mod substitutions;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use execute::{Captured, Mode};
pub(crate) use llc::NamedLlc;
use rllc_mir::Source;

use self::execute::{Halt, Session};
use self::script::Script;
use crate::input::facts::FactsArgs;
use crate::input::language::Language;
use crate::input::{io, run_lines};
use crate::support::failure::Failure;
use crate::support::process::Deadline;

/// For `cargo test`, which runs an unoptimised build on a machine that is busy with other tests.
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(120);

/// How a test came out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// It failed, as its XFAIL line says that it does.
    ExpectedFailure,
    /// With the report.
    Failed(String),
    /// With what is missing.
    Unsupported(String),
}

/// What a set of tests is run with.
pub struct Runner {
    pub(crate) llc: Option<NamedLlc>,
    /// For our own commands in RUN lines.
    pub(crate) facts: FactsArgs,
    /// Features for REQUIRES lines, besides those of the llc.
    pub(crate) features: Vec<String>,
    pub(crate) time_limit: Duration,
    pub(crate) color: bool,
}

impl Default for Runner {
    fn default() -> Self {
        Self {
            llc: None,
            facts: FactsArgs::default(),
            features: Vec::new(),
            time_limit: DEFAULT_TIME_LIMIT,
            color: false,
        }
    }
}

impl Runner {
    /// Runs one test file.
    pub fn run(&self, path: &Path) -> Verdict {
        let outcome = io::read_file(path).map_err(Halt::Faulty).and_then(|source| {
            let script = self.script(&source)?;
            Ok((script.expects_failure, self.execute(path, &source, &script, Mode::Test).map(drop)))
        });
        match outcome {
            Ok((false, Ok(()))) => Verdict::Passed,
            Ok((true, Ok(()))) => {
                Verdict::Failed("the test passes, but its XFAIL line says that it fails\n".into())
            }
            Ok((true, Err(Halt::Failed(_)))) => Verdict::ExpectedFailure,
            Ok((_, Err(halt))) | Err(halt) => match halt {
                Halt::Unsupported(cause) => Verdict::Unsupported(cause),
                Halt::Failed(failure) | Halt::Faulty(failure) => {
                    Verdict::Failed(failure.render("rmir", self.color))
                }
            },
        }
    }

    /// Whether a test names a pass, and passes when that pass is not run.
    pub(crate) fn is_vacuous(&self, path: &Path) -> bool {
        let Ok(source) = io::read_file(path) else { return false };
        let session =
            self.script(&source).and_then(|script| self.execute(path, &source, &script, Mode::NoPasses));
        session.is_ok_and(|record| record.dropped_a_pass)
    }

    /// Runs a test, collecting what each FileCheck is given instead of checking it.
    pub(crate) fn capture(&self, path: &Path, source: &Source) -> Result<Vec<Captured>, Failure> {
        if !run_lines::has_run_line(source.text()) {
            Language::Mir.require(source)?;
        }
        let record =
            self.script(source).and_then(|script| self.execute(path, source, &script, Mode::Capture));
        record.map(|record| record.captured).map_err(|halt| match halt {
            Halt::Unsupported(cause) => Failure::Message(format!("{} cannot run: {cause}", source.name())),
            Halt::Failed(failure) | Halt::Faulty(failure) => failure,
        })
    }

    fn script(&self, source: &Source) -> Result<Script, Halt> {
        let features = self.llc.as_ref().map_or_else(llc::own_features, |llc| llc.features.clone());
        let script = Script::read(source, &[features, self.features.clone()].concat())
            .map_err(|diagnostic| Halt::Faulty(Failure::located(source, &[diagnostic])))?;
        match &script.unsupported {
            Some(cause) => Err(Halt::Unsupported(cause.clone())),
            None => Ok(script),
        }
    }

    fn execute(
        &self,
        path: &Path,
        source: &Source,
        script: &Script,
        mode: Mode,
    ) -> Result<execute::Record, Halt> {
        let cannot =
            |error| Halt::Faulty(Failure::Message(format!("cannot set up {}: {error}", path.display())));
        let scratch = tempfile::tempdir().map_err(cannot)?;
        let test = std::path::absolute(path).map_err(cannot)?;
        let places = substitutions::Places { test: &test, scratch: scratch.path() };
        let deadline = Deadline::after(self.time_limit);
        let mut session =
            Session { runner: self, source, mode, deadline, record: execute::Record::default() };
        for run in &script.runs {
            session.run_line(run, &places)?;
        }
        Ok(session.record)
    }
}

/// The named files and, below the named folders, the `.mir` files, the `.s` files whose RUN lines call `llvm-mca` or
/// `rmir mca`, and the `.ll` files whose RUN lines name `irtranslator` or `rmir`. Folders called `Inputs` are left out.
pub fn find_tests(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    let runs_one_of = |path: &Path, words: [&str; 2]| {
        // A file that cannot be read is taken, so that it fails as a test instead of going unnoticed.
        io::read_file(path).ok().is_none_or(|source| {
            let mut commands = run_lines::run_line_texts(source.text());
            commands.any(|command| words.iter().any(|word| command.contains(word)))
        })
    };
    find(paths, |path| {
        has_extension(path, "mir")
            || has_extension(path, "s") && runs_one_of(path, ["llvm-mca", "rmir mca"])
            || has_extension(path, "ll") && runs_one_of(path, ["irtranslator", "rmir "])
    })
}

/// The named files, and the `.mir` files below the named folders, except in folders called `Inputs`.
pub(crate) fn find_mir_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    find(paths, |path| has_extension(path, "mir"))
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension == wanted)
}

fn find(paths: &[PathBuf], is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>, String> {
    let mut tests = Vec::new();
    for path in paths {
        let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || entry.file_name() != "Inputs") {
            let entry = entry.map_err(|error| error.to_string())?;
            if entry.file_type().is_file() && (entry.depth() == 0 || is_wanted(entry.path())) {
                tests.push(entry.into_path());
            }
        }
    }
    let mut seen = rustc_hash::FxHashSet::default();
    tests.retain(|test| seen.insert(test.clone()));
    Ok(tests)
}
