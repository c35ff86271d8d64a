//! The user's file, which is IR, bitcode or MIR.

use std::path::{Path, PathBuf};

use rllc_mir::Source;
use rllc_mir::syntax::File;
use tempfile::TempPath;

use super::llc::{Llc, temporary_file};
use crate::Streams;
use crate::input::io::{self, BYTE_ORDER_MARK};
use crate::input::language::Language;
use crate::support::failure::Failure;

/// How bitcode starts, bare and in its wrapper.
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

const BEFORE_ALL_PASSES: &str = "-stop-before=pre-isel-intrinsic-lowering";

pub(super) struct Subject {
    pub(super) name: String,
    /// The file as a command names it.
    pub(super) given: PathBuf,
    /// Its text, unless it is bitcode.
    pub(super) source: Option<Source>,
    pub(super) is_mir: bool,
    /// What llc reads, if it cannot read the file itself again and again.
    copy: Option<TempPath>,
}

impl Subject {
    pub(super) fn read(path: &Path, streams: &mut Streams) -> Result<Self, Failure> {
        let (name, bytes) = io::read_input(path, streams)?;
        let unmarked = bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes());
        let needs_copy = io::is_standard(path) || !path.is_file() || unmarked.is_some();
        let copy = needs_copy.then(|| temporary_file("", unmarked.unwrap_or(&bytes))).transpose()?;
        let is_bitcode = BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic));
        let source = (!is_bitcode).then(|| io::decode(name.clone(), bytes)).transpose()?;
        let is_mir = match source.as_ref().map_or(Language::Ir, Language::of) {
            Language::Mir => true,
            Language::Ir => false,
            _ => return Err(Failure::Message(format!("{name} is a log or assembly; llc needs IR or MIR"))),
        };
        let looks_like_flag = path.to_string_lossy().starts_with('-') && !io::is_standard(path);
        let given = if looks_like_flag { Path::new(".").join(path) } else { path.to_owned() };
        Ok(Self { name, given, source, is_mir, copy })
    }

    pub(super) fn path(&self) -> &Path {
        self.copy.as_deref().unwrap_or(&self.given)
    }

    /// The value for `-x`, if llc would take the file for something else by its name.
    pub(super) fn hidden_language(&self) -> Option<&'static str> {
        let is_named_mir = Language::of_path(self.path()) == Some(Language::Mir);
        (self.is_mir != is_named_mir).then_some(if self.is_mir { "mir" } else { "ir" })
    }

    /// The IR's statement of its target, or nothing. Only llc can read that of bitcode.
    pub(super) fn triple_line(&self, llc: &Llc) -> Result<String, Failure> {
        let line = |text| triple_line(text).unwrap_or_default().to_owned();
        if let Some(source) = &self.source {
            return Ok(line(source.text()));
        }
        // If llc cannot read it, the first snapshot says why.
        Ok(line(&llc.on_file(self.path(), &[BEFORE_ALL_PASSES.to_owned()])?.unwrap_or_default()))
    }

    /// The text of IR. Bitcode is printed by llc.
    pub(super) fn ir_text(&self, llc: &Llc) -> Result<String, Failure> {
        if let Some(source) = &self.source {
            return Ok(source.text().to_owned());
        }
        let printed = llc.on_file(self.path(), &[BEFORE_ALL_PASSES.to_owned()])?.unwrap_or_default();
        let lines = File::parse(&printed).ir().unwrap_or_default().split_inclusive('\n');
        Ok(lines.map(|line| line.strip_prefix("  ").unwrap_or(line)).collect())
    }
}

pub(super) fn triple_line(text: &str) -> Option<&str> {
    text.lines().map(str::trim).find(|line| line.starts_with("target triple"))
}
