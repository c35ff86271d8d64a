//! The facts of another LLVM, in one file.
//!
//! For each target the file has the extractor's text, which is what lasts, and the tables that were packed
//! from it. Those depend on the built-in facts and on the packer, so they carry a fingerprint of both. An rllc
//! with another fingerprint packs the text again.

mod container;
mod fit;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rllc_mir::Target;
use rllc_mir::facts::{Blob, TargetFacts};
use zerocopy::IntoBytes;

use crate::TARGETS;
use crate::pack::Topics;
use container::Part;

/// The name of a target's part of tables, if this rllc can use them. The build script computes the fingerprint.
const PACKED: &str = concat!("packed-", env!("RLLC_PACKER_FINGERPRINT"));
const LLVM_VERSION: &str = "llvm-version";

/// Why a facts file cannot be used or made.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct FactsError(String);

/// A file that `rmir facts` wrote: the opcodes, registers, scheduling models and header keys of one LLVM.
/// [`Subtargets::with_facts`](crate::Subtargets::with_facts) puts it in place of the built-in facts.
///
/// Functions refer to their facts for as long as the program runs, so the bytes must last as long, as those
/// of `Vec::leak` do. Open each file once.
pub struct FactsFile {
    parts: Vec<Part<'static>>,
    llvm_version: &'static str,
    /// In the order of `TARGETS`.
    loaded: [OnceLock<Result<&'static TargetFacts, FactsError>>; TARGETS.len()],
}

/// What a facts file is made from.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FactsText {
    pub llvm_version: String,
    /// The text of each topic, by target and topic.
    pub targets: BTreeMap<String, BTreeMap<String, String>>,
}

impl FactsFile {
    /// Checks the file's header and directory. A target's own parts are checked when it is first used.
    pub fn new(bytes: &'static [u8]) -> Result<Self, FactsError> {
        let parts = container::read(bytes).map_err(FactsError)?;
        let version = parts.iter().find(|part| part.name == LLVM_VERSION);
        let llvm_version = version.map_or(Err("it names no LLVM version".to_owned()), Part::text);
        Ok(Self { llvm_version: llvm_version.map_err(FactsError)?, parts, loaded: Default::default() })
    }

    /// The version of the LLVM that the facts are from, such as `19.1.7`.
    pub fn llvm_version(&self) -> &str {
        self.llvm_version
    }

    /// A target's parts, each with its name after the target's.
    fn parts_of(&self, target: &str) -> impl Iterator<Item = (&'static str, &Part<'static>)> {
        self.parts
            .iter()
            .filter_map(move |part| Some((part.name.strip_prefix(target)?.strip_prefix('/')?, part)))
    }

    fn topics_of(&self, target: &str) -> Result<Topics<'static>, String> {
        let texts = self.parts_of(target).filter_map(|(name, part)| Some((name.strip_suffix(".txt")?, part)));
        texts.map(|(topic, part)| Ok((topic, part.text()?))).collect()
    }

    /// The text of a topic that is no part of the packed tables, if the file has it.
    #[doc(hidden)]
    pub fn topic(&self, target: &str, topic: &str) -> Result<Option<&'static str>, FactsError> {
        let part = self.parts_of(target).find(|(name, _)| name.strip_suffix(".txt") == Some(topic));
        part.map(|(_, part)| part.text()).transpose().map_err(FactsError)
    }

    /// Whether the file has facts of a target.
    #[doc(hidden)]
    pub fn has(&self, target: &dyn Target) -> bool {
        self.parts_of(target.built_in_facts().name()).next().is_some()
    }

    /// Whether another version of rllc wrote the file, so that using a target means packing it again.
    #[doc(hidden)]
    pub fn is_packed_by_another(&self) -> bool {
        !self.parts.iter().any(|part| part.name.ends_with(PACKED))
    }

    /// The facts of a target.
    #[doc(hidden)]
    pub fn facts_of(&self, target: &dyn Target) -> Result<&'static TargetFacts, FactsError> {
        let built_in = target.built_in_facts();
        let position = TARGETS.iter().position(|(known, _)| known.built_in_facts().name() == built_in.name());
        let (Some(position), true) = (position, self.has(target)) else {
            let present = TARGETS.iter().filter(|(target, _)| self.has(*target));
            let names: Vec<&str> = present.map(|(target, _)| target.built_in_facts().name()).collect();
            return Err(FactsError(format!(
                "it has no facts of {}, only of {}",
                built_in.name(),
                names.join(", ")
            )));
        };
        self.loaded[position].get_or_init(|| self.load(built_in).map_err(FactsError)).clone()
    }

    fn load(&self, built_in: &'static TargetFacts) -> Result<&'static TargetFacts, String> {
        let name = built_in.name();
        let bytes = match self.parts_of(name).find(|&(part, _)| part == PACKED) {
            Some((_, part)) => part.bytes()?,
            None => aligned_copy(&fit::pack(built_in, &self.topics_of(name)?)?.bytes).leak().as_bytes(),
        };
        let is_aligned = bytes.as_ptr().cast::<u64>().is_aligned();
        let bytes = if is_aligned { bytes } else { aligned_copy(bytes).leak().as_bytes() };
        let blob = Blob::from_file(bytes)
            .ok_or_else(|| format!("it is damaged: the tables of {name} overrun their part"))?;
        Ok(Box::leak(Box::new(built_in.of_other_llvm(blob, self.llvm_version))))
    }

    /// Everything that the file was made from. This checks all of its text.
    #[doc(hidden)]
    pub fn text(&self) -> Result<FactsText, FactsError> {
        let mut text = FactsText { llvm_version: self.llvm_version.to_owned(), targets: BTreeMap::new() };
        for part in &self.parts {
            if let Some((target, topic)) =
                part.name.strip_suffix(".txt").and_then(|name| name.split_once('/'))
            {
                let topics = text.targets.entry(target.to_owned()).or_default();
                topics.insert(topic.to_owned(), part.text().map_err(FactsError)?.to_owned());
            }
        }
        Ok(text)
    }
}

/// A facts file's bytes, and what the user should know of them.
#[doc(hidden)]
pub struct PackedFacts {
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
}

impl FactsText {
    /// Packs each target, and lays out the file. The text of a target that this rllc lacks is only kept.
    pub fn pack(&self) -> Result<PackedFacts, FactsError> {
        let (mut tables, mut warnings) = (Vec::new(), Vec::new());
        for built_in in TARGETS.map(|(target, _)| target.built_in_facts()) {
            let Some(topics) = self.targets.get(built_in.name()) else { continue };
            let topics = topics.iter().map(|(topic, text)| (topic.as_str(), text.as_str())).collect();
            let packed = fit::pack(built_in, &topics).map_err(FactsError)?;
            tables.push((format!("{}/{PACKED}", built_in.name()), packed.bytes));
            warnings.extend(packed.warnings);
        }
        let mut parts = vec![(LLVM_VERSION.to_owned(), self.llvm_version.as_bytes())];
        parts.extend(tables.iter().map(|(name, bytes)| (name.clone(), &bytes[..])));
        for (target, topics) in &self.targets {
            parts.extend(
                topics.iter().map(|(topic, text)| (format!("{target}/{topic}.txt"), text.as_bytes())),
            );
        }
        Ok(PackedFacts { bytes: container::write(&parts).map_err(FactsError)?, warnings })
    }
}

/// The bytes in words, which have the alignment that a blob needs.
fn aligned_copy(bytes: &[u8]) -> Vec<u64> {
    let mut words = vec![0u64; bytes.len().div_ceil(size_of::<u64>())];
    words.as_mut_bytes()[..bytes.len()].copy_from_slice(bytes);
    words
}

impl std::fmt::Debug for FactsFile {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("FactsFile").field("llvm_version", &self.llvm_version).finish_non_exhaustive()
    }
}
