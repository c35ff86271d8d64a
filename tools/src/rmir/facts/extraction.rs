//! The steps from an llvm-config to the text of its LLVM's facts.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use rllc_targets::FactsText;

use super::build::{self, Llvm, output_of};
use crate::Streams;

/// The releases whose C++ API `tools/extractor/versions.h` covers.
const SUPPORTED: RangeInclusive<u32> = 19..=22;
/// How many of one topic's warnings are shown.
const SHOWN_WARNINGS: usize = 10;

/// What to extract, and with what.
pub struct Extraction {
    pub llvm_config: PathBuf,
    pub compiler: Option<PathBuf>,
    /// The folder of the extractor's sources, if not the embedded ones.
    pub sources: Option<PathBuf>,
    /// Empty for all.
    pub targets: Vec<String>,
    pub topics: Vec<String>,
}

impl Extraction {
    /// Builds the extractor and runs it. An error says which step failed.
    pub fn run(&self, streams: &mut Streams) -> Result<FactsText, String> {
        let llvm = Llvm::new(&self.llvm_config)?;
        let (targets, back_ends): (Vec<&str>, Vec<&str>) = self.chosen_back_ends(&llvm)?.into_iter().unzip();
        if !llvm.major_version().is_some_and(|major| SUPPORTED.contains(&major)) {
            let (first, last) = SUPPORTED.into_inner();
            streams.warn(&format!(
                "the extractor is written for LLVM {first} to {last}, and this is {}",
                llvm.version
            ));
        }
        let scratch =
            tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
        let sources = self.sources.clone().unwrap_or_else(|| scratch.path().join("sources"));
        if !sources.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            build::write_sources(&sources)?;
        }
        let from_environment = || std::env::var_os("CXX").filter(|name| !name.is_empty()).map(PathBuf::from);
        let compiler = self.compiler.clone().or_else(from_environment).unwrap_or_else(|| "c++".into());

        streams.say(&format!("[1/3] compiling the extractor against LLVM {}\n", llvm.version));
        let object = llvm.compile(&compiler, &sources, &back_ends, scratch.path()).map_err(|cause| {
            format!(
                "compiling the extractor against LLVM {} failed: {cause}\n\
                 It needs a C++ compiler (--compiler) and LLVM's headers. If this LLVM's API has moved, run again \
                 with --extractor FOLDER, and adapt the sources there, starting with versions.h.",
                llvm.version
            )
        })?;
        streams.say("[2/3] linking it\n");
        let extractor = llvm.link(&compiler, &object, &back_ends).map_err(|cause| {
            format!(
                "linking the extractor against LLVM {} failed: {cause}\nIt needs LLVM's libraries.",
                llvm.version
            )
        })?;
        streams.say(&format!("[3/3] extracting {}\n", targets.join(", ")));
        let mut text = FactsText { llvm_version: llvm.version, ..FactsText::default() };
        self.extract(&extractor, &targets, &mut text, streams)?;
        Ok(text)
    }

    fn chosen_back_ends(&self, llvm: &Llvm<'_>) -> Result<Vec<(&'static str, &'static str)>, String> {
        let mut built = llvm.back_ends()?;
        if let Some(missing) =
            self.targets.iter().find(|&wanted| built.iter().all(|(name, _)| name != wanted))
        {
            return Err(format!("this LLVM {} was built without {missing}", llvm.version));
        }
        if built.is_empty() {
            let known = build::BACK_ENDS.map(|(_, name)| name).join(", ");
            return Err(format!("this LLVM {} was built with none of rllc's targets: {known}", llvm.version));
        }
        built.retain(|(name, _)| self.targets.is_empty() || self.targets.iter().any(|wanted| wanted == name));
        Ok(built)
    }

    /// Runs the extractor once for each target and topic.
    fn extract(
        &self,
        extractor: &Path,
        targets: &[&str],
        text: &mut FactsText,
        streams: &mut Streams,
    ) -> Result<(), String> {
        let (listed, _) = output_of(&mut Command::new(extractor))
            .map_err(|cause| format!("starting the extractor failed: {cause}"))?;
        let topics: Vec<&str> = if self.topics.is_empty() {
            listed.lines().collect()
        } else {
            self.topics.iter().map(String::as_str).collect()
        };
        let jobs: Vec<(&str, &str)> =
            targets.iter().flat_map(|&target| topics.iter().map(move |&topic| (target, topic))).collect();
        let progress = streams.progress_bar("{bar:30} {pos}/{len} {wide_msg}", jobs.len());
        let run = |&(target, topic): &(&str, &str)| {
            progress.set_message(format!("{target} {topic}"));
            let printed = output_of(Command::new(extractor).args([target, topic]));
            progress.inc(1);
            printed.map_err(|cause| {
                format!("extracting the topic `{topic}` of {target} failed: {cause}\nWith --target you can still extract the other targets.")
            })
        };
        let printed: Result<Vec<_>, String> = jobs.par_iter().with_max_len(1).map(run).collect();
        progress.finish_and_clear();

        for ((target, topic), (facts, messages)) in jobs.into_iter().zip(printed?) {
            // Any other line is LLVM's own, from a probe that it refused.
            let mut warnings: Vec<&str> =
                messages.lines().filter_map(|line| line.strip_prefix("warning: ")).collect();
            warnings.sort_unstable();
            warnings.dedup();
            for warning in warnings.iter().take(SHOWN_WARNINGS) {
                streams.warn(&format!("{target}: {warning}"));
            }
            if warnings.len() > SHOWN_WARNINGS {
                streams.warn(&format!(
                    "{target}: the topic `{topic}` has {} more such warnings",
                    warnings.len() - SHOWN_WARNINGS
                ));
            }
            if !facts.is_empty() {
                text.targets.entry(target.to_owned()).or_default().insert(topic.to_owned(), facts);
            }
        }
        Ok(())
    }
}
