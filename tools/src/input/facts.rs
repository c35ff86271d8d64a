//! The facts file that `--facts` or `RLLC_FACTS` names.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use rllc_mir::Target;
use rllc_mir::facts::TargetFacts;
use rllc_targets::{FactsError, FactsFile, Subtargets};

use crate::Streams;
use crate::support::failure::Failure;

pub(crate) const VARIABLE: &str = "RLLC_FACTS";

#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct FactsArgs {
    /// Use the opcodes, registers and models in this file from `rmir facts`, not LLVM 22's [default: $RLLC_FACTS]
    #[arg(long, value_name = "FILE", overrides_with = "facts")]
    pub(crate) facts: Option<PathBuf>,
}

/// An opened facts file.
#[derive(Clone)]
pub(crate) struct Facts {
    path: PathBuf,
    /// With the length, this tells whether the file has been replaced since.
    modified: Option<SystemTime>,
    length: u64,
    file: &'static FactsFile,
}

impl FactsArgs {
    /// The flag that hands the same file to another of our commands.
    pub(crate) fn argument(&self) -> Option<OsString> {
        Some(["--facts=".as_ref(), self.facts.as_ref()?.as_os_str()].into_iter().collect())
    }

    /// Opens the file, if one is named. Its memory is never freed, and a reduction or a test run asks many
    /// times, so each file is opened once.
    pub(crate) fn open(&self, streams: &mut Streams) -> Result<Option<Facts>, Failure> {
        static OPENED: Mutex<Vec<Facts>> = Mutex::new(Vec::new());
        let from_environment =
            || std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let Some(path) = self.facts.clone().or_else(from_environment) else { return Ok(None) };
        let origin = if self.facts.is_some() { "--facts" } else { VARIABLE };
        let unreadable = |error| {
            Failure::Message(format!("cannot read {}, which {origin} names: {error}", path.display()))
        };

        let metadata = fs::metadata(&path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(unreadable(std::io::Error::other("it is not a regular file")));
        }
        let (modified, length) = (metadata.modified().ok(), metadata.len());
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = opened
            .iter()
            .find(|known| (&known.path, known.modified, known.length) == (&path, modified, length))
        {
            return Ok(Some(known.clone()));
        }
        let file =
            FactsFile::new(map(&path).map_err(unreadable)?).map_err(|error| unusable(&path, &error))?;
        if file.is_packed_by_another() {
            streams.warn(&format!(
                "another version of rllc packed {}, which slows every start; `rmir facts --update` mends that",
                path.display()
            ));
        }
        opened.push(Facts { path, modified, length, file: Box::leak(Box::new(file)) });
        Ok(opened.last().cloned())
    }
}

/// The file's bytes, until the process ends. A run reads only those of its target.
fn map(path: &Path) -> std::io::Result<&'static [u8]> {
    // SAFETY: we replace files by renaming, never in place. Nobody else may write to it meanwhile.
    let map = unsafe { memmap2::Mmap::map(&File::open(path)?) }?;
    Ok(Box::leak(Box::new(map)))
}

pub(crate) fn unusable(path: &Path, error: &FactsError) -> Failure {
    Failure::Message(format!("cannot use the facts file {}: {error}", path.display()))
}

impl Facts {
    /// The text of a topic that is read as it is, if the file has it.
    pub(crate) fn topic(&self, target: &str, topic: &str) -> Result<Option<&'static str>, Failure> {
        self.file.topic(target, topic).map_err(|error| unusable(&self.path, &error))
    }

    pub(crate) fn apply_to(&self, subtargets: Subtargets) -> Result<Subtargets, Failure> {
        subtargets.with_facts(self.file).map_err(|error| unusable(&self.path, &error))
    }
}

/// A target's facts in a file if it has them, and otherwise the built-in ones.
pub(crate) fn best_known(file: Option<&Facts>, target: &dyn Target) -> Result<&'static TargetFacts, Failure> {
    match file.filter(|facts| facts.file.has(target)) {
        Some(facts) => facts.file.facts_of(target).map_err(|error| unusable(&facts.path, &error)),
        None => Ok(target.built_in_facts()),
    }
}
