//! A test's RUN lines: their listing, their prefixes, and what they give FileCheck to read.

use std::collections::BTreeSet;

use rllc_mir::{RegFlags, Source, Span};

use super::Ignored;
use super::listing::{Kind, Listing};
use super::writer::Writer;
use crate::input::run_lines::{Directive, directives, has_run_line};
use crate::rmir::diff::report::Aspect;
use crate::support::failure::Failure;

/// The RUN, REQUIRES, UNSUPPORTED, XFAIL and DEFINE lines, each with its continuations.
pub(crate) fn run_lines(source: &Source) -> Result<Listing<'_>, Failure> {
    let mut writer = Writer::new(source, Ignored::default());
    if !has_run_line(source.text()) {
        return Ok(writer.listing);
    }
    for Directive { keyword, text, span } in
        directives(source.text()).map_err(|fault| Failure::located(source, &[fault]))?
    {
        let (keyword, command) = (keyword.to_string(), text.split_ascii_whitespace().collect::<Vec<_>>());
        let line = format!("{keyword}: {}", command.join(" "));
        for word in line.split_ascii_whitespace() {
            writer.exactly(word);
            writer.end_field(Span::within(&line, word).range(), Aspect::Code, RegFlags::empty());
        }
        writer.end_line((Kind::Instruction, Aspect::Code), &keyword, line, span.start);
    }
    Ok(writer.listing)
}

/// The prefixes that a RUN line gives FileCheck.
pub(crate) fn prefixes(run_line: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for command in run_line.split('|') {
        let lists = command.split("-check-prefix").skip(1).filter_map(|rest| {
            rest.trim_start_matches("es").trim_start_matches(['=', ' ']).split(' ').next()
        });
        let mut named = lists.flat_map(|list| list.trim_matches(['"', '\'']).split(',')).peekable();
        if named.peek().is_none() && command.to_ascii_lowercase().contains("filecheck") {
            found.insert("CHECK".to_owned());
        }
        found.extend(named.filter(|prefix| !prefix.is_empty()).map(str::to_owned));
    }
    found
}

/// What CHECK lines are patterns of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Checked {
    Mir,
    Assembly,
    /// IR, messages, encodings and whatever else, in which every name counts.
    Text,
}

impl Checked {
    /// Goes by the last tool before FileCheck. Nothing if FileCheck reads a file that an earlier line wrote.
    pub(crate) fn by(run_line: &str) -> Option<Self> {
        let commands = run_line.trim_start_matches("RUN:").split('|');
        let tool =
            commands.take_while(|command| !command.to_ascii_lowercase().contains("filecheck")).last()?;
        let prints_mir = ["-run-pass", "-passes", "-stop-", "-print-"].iter().any(|flag| tool.contains(flag));
        Some(match tool.split_ascii_whitespace().next()?.trim_start_matches('%') {
            "llc" | "rllc" if prints_mir => Self::Mir,
            "llc" | "clang" | "clang_cc1" if !tool.contains("-debug") && !tool.contains("-emit-llvm") => {
                Self::Assembly
            }
            _ => Self::Text,
        })
    }
}
