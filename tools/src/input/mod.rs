//! A MIR file with its target, and working through its functions in parallel.

pub(crate) mod as_written;
pub(crate) mod block_form;
pub(crate) mod dump;
pub(crate) mod facts;
pub(crate) mod git;
pub(crate) mod io;
pub(crate) mod language;
pub(crate) mod llc_flags;
pub(crate) mod pairs;
pub(crate) mod run_lines;
pub(crate) mod syntax_input;
pub(crate) mod target_args;

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rllc_mir::{Diagnostic, IrFunctionId, MachineFunction, MirFile, Source, Span};
use rllc_passes::translate::{Purpose, translate_for};
use rllc_targets::Subtargets;
use rustc_hash::FxHashMap;

use crate::Streams;
use crate::input::target_args::TargetArgs;
use crate::support::failure::{Failure, Outcome};
use crate::support::memory;

/// One run shows no more errors than this.
pub(crate) const MAX_ERRORS: usize = 20;
/// Below this size, starting threads costs more than it saves.
const PARALLEL_BYTES: usize = 128 << 10;

pub(crate) struct Input {
    pub(crate) file: MirFile,
    pub(crate) subtargets: Arc<Subtargets>,
    /// How many threads to use; by default one a core.
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Set if the functions are those of the IR, translated, and not those of the file's documents.
    pub(crate) translation: Option<Purpose>,
}

/// The errors of the functions that a report had to leave out, if there were any.
#[must_use]
pub(crate) struct Partial(Option<Failure>);

impl Partial {
    /// How the command ends: with those errors, or else with `outcome`.
    pub(crate) fn status(self, outcome: Outcome) -> Outcome {
        self.0.map_or(outcome, Err)
    }
}

impl Input {
    pub(crate) fn new(
        source: impl Into<Arc<Source>>,
        target: &TargetArgs,
        streams: &mut Streams,
    ) -> Result<Self, Failure> {
        let source = source.into();
        language::Language::Mir.require(&source)?;
        let file = MirFile::new(source.clone()).map_err(|error| Failure::located(&source, &[error]))?;
        let file = file.allowing_unknown(target.allow_unknown);
        if file.function_count() == 0 {
            streams.warn(&format!("{} has no machine function", source.name()));
        }
        Ok(Self {
            subtargets: Arc::new(target.resolve(&file, streams)?),
            file,
            jobs: None,
            translation: None,
        })
    }

    /// As [`Self::new`], but a `.ll` file is taken too, and its functions are translated.
    pub(crate) fn of_mir_or_ir(
        source: impl Into<Arc<Source>>,
        target: &TargetArgs,
        streams: &mut Streams,
    ) -> Result<Self, Failure> {
        let source = source.into();
        if language::Language::is_ir(&source) {
            Self::of_ir(source, target, streams)
        } else {
            Self::new(source, target, streams)
        }
    }

    pub(crate) fn of_ir(
        source: Arc<Source>,
        target: &TargetArgs,
        streams: &mut Streams,
    ) -> Result<Self, Failure> {
        let file = MirFile::of_ir(source.clone()).map_err(|error| Failure::located(&source, &[error]))?;
        let subtargets = Arc::new(target.resolve_for_ir(&file, streams)?);
        let input = Self { subtargets, file, jobs: None, translation: Some(Purpose::Meaning) };
        if input.definitions().is_empty() {
            streams.warn(&format!("{} defines no function", source.name()));
        }
        Ok(input)
    }

    /// The input whose functions are the translations of this one's IR.
    pub(crate) fn translating(&self) -> Self {
        let (file, subtargets) = (self.file.only_ir(), self.subtargets.clone());
        Self { file, subtargets, jobs: self.jobs, translation: Some(Purpose::Meaning) }
    }

    fn definitions(&self) -> Vec<IrFunctionId> {
        self.file.module().functions().filter(|ir| ir.is_compiled()).map(|ir| ir.id()).collect()
    }

    pub(crate) fn source(&self) -> &Source {
        self.file.source()
    }

    /// Every function, unverified, in the order of the file.
    pub(crate) fn functions(&self) -> Result<Vec<MachineFunction>, Failure> {
        self.map_functions(Ok)
    }

    /// Reads each function and hands it, unverified, to `work`. The results are in the order of the
    /// file, whatever the number of threads. If anything fails, the errors of all functions come back.
    pub(crate) fn map_functions<T: Send>(
        &self,
        work: impl Fn(MachineFunction) -> Result<T, Vec<Diagnostic>> + Sync,
    ) -> Result<Vec<T>, Failure> {
        let (results, errors) = self.try_functions(MAX_ERRORS, work)?;
        if errors.is_empty() { Ok(results) } else { Err(self.failure(errors)) }
    }

    /// As [`Self::map_functions`], for a command that only reports: it shows the warnings, and goes on past a
    /// function that fails. The command should show the results, and then end with [`Partial::status`].
    pub(crate) fn report_on_functions<T: Send>(
        &self,
        streams: &mut Streams,
        work: impl Fn(MachineFunction) -> Result<T, Vec<Diagnostic>> + Sync,
    ) -> Result<(Vec<T>, Partial), Failure> {
        let (results, errors) = self.try_functions(usize::MAX, work)?;
        self.report_warnings(streams);
        let failure = (!errors.is_empty()).then(|| self.failure(errors));
        match failure {
            Some(failure) if results.is_empty() => Err(failure),
            failure => Ok((results, Partial(failure))),
        }
    }

    /// Shows the warnings about the functions that have been read.
    pub(crate) fn report_warnings(&self, streams: &mut Streams) {
        streams.report(self.source(), &self.file.take_warnings());
    }

    /// The results of the functions that pass, and the errors of the others. Advice for an error is costly, so a
    /// function is skipped once more than `most_failures` before it have failed.
    pub(crate) fn try_functions<T: Send>(
        &self,
        most_failures: usize,
        work: impl Fn(MachineFunction) -> Result<T, Vec<Diagnostic>> + Sync,
    ) -> Result<(Vec<T>, Vec<Diagnostic>), Failure> {
        let definitions = if self.translation.is_some() { self.definitions() } else { Vec::new() };
        let read = |index: usize| match self.translation {
            Some(purpose) => {
                translate_for(purpose, self.file.module(), definitions[index], &*self.subtargets)
                    .map_err(|error| vec![error])
            }
            None => self.file.read_function(index, &*self.subtargets),
        };
        let failed = Mutex::new(Vec::new());
        let failures = || failed.lock().unwrap_or_else(PoisonError::into_inner);
        let one = |index| {
            let is_past_the_cap = |failed: &[usize]| {
                failed.len() > most_failures
                    && failed.iter().filter(|&&earlier| earlier < index).count() > most_failures
            };
            if is_past_the_cap(&failures()) {
                return Err(Vec::new());
            }
            let done = read(index)
                .and_then(|function| Ok((function.name().to_owned(), function.span(), work(function)?)));
            done.inspect_err(|_| failures().push(index))
        };
        let indices = 0..self.file.function_count().max(definitions.len());
        let is_large = self.source().text().len() >= PARALLEL_BYTES && indices.len() > 1;
        let outcomes: Vec<Result<_, Vec<Diagnostic>>> = if is_large && self.jobs != NonZeroUsize::new(1) {
            self.in_parallel(indices, one)?
        } else {
            indices.map(one).collect()
        };

        let (mut results, mut errors, mut seen) =
            (Vec::new(), Vec::new(), FxHashMap::<String, Span>::default());
        for outcome in outcomes {
            match outcome {
                Ok((name, span, _)) if !name.is_empty() && seen.contains_key(&name) => {
                    let error = Diagnostic::error(span, format!("there are two functions named `{name}`"));
                    errors.push(error.with_related(seen[&name], "the first"));
                }
                Ok((name, span, result)) => {
                    seen.insert(name, span);
                    results.push(result);
                }
                Err(found) => errors.extend(found),
            }
        }
        Ok((results, errors))
    }

    /// The largest functions start first, so that no thread is left with one at the end.
    fn in_parallel<T: Send>(
        &self,
        indices: Range<usize>,
        work: impl Fn(usize) -> T + Sync,
    ) -> Result<Vec<T>, Failure> {
        let mut indices = Vec::from_iter(indices);
        indices.sort_by_key(|&index| Reverse(self.file.document(index).len().checked_ilog2()));
        let threads = self.jobs.map_or(0, NonZeroUsize::get).min(indices.len());
        let bytes = self.source().text().len();
        let builder =
            rayon::ThreadPoolBuilder::new().start_handler(move |_| memory::prefer_huge_pages(bytes));
        let pool = builder.num_threads(threads).build().map_err(Failure::message)?;
        let mut done: Vec<_> =
            pool.install(|| indices.into_iter().par_bridge().map(|index| (index, work(index))).collect());
        done.sort_unstable_by_key(|&(index, _)| index);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }

    pub(crate) fn failure(&self, mut errors: Vec<Diagnostic>) -> Failure {
        if errors.len() > MAX_ERRORS {
            errors.truncate(MAX_ERRORS + 1);
            errors[MAX_ERRORS] = Diagnostic::error(
                errors[MAX_ERRORS].span,
                format!("there are more errors from here on; only {MAX_ERRORS} are shown"),
            );
        }
        Failure::located(self.source(), &errors)
    }
}
